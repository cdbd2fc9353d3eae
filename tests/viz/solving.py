"""A student who solves worksheets from the text of their SVG alone, with a calculator."""

import functools
import re
from xml.etree import ElementTree

import numpy as np

from tinygrad_edu.viz.labels import BOX

KEYS = {"ln": np.log, "π": np.pi, "where": np.where, "array": np.array}
KEYS |= {
    name: getattr(np, name) for name in ("exp", "tanh", "sqrt", "sum", "mean", "sign", "maximum")
}
IN_PYTHON = {
    "Σ weight × input": "weighted",
    "Σ weight × next δ": "coming_back",
    "Σ exp(z)": "exponentials",
    "Σ output × ∂loss/∂output": "mixed",
    "∂loss/∂": "d_",
    "δ of ": "δ_",
    "'": "_",
    "×": "*",
    "−": "-",
    "²": "**2",
    "³": "**3",
    "√": "sqrt",
    "≤": "<=",
    "≥": ">=",
}


def in_python(words):
    for sign, spelling in IN_PYTHON.items():
        words = words.replace(sign, spelling)
    return words


def last_number(words):
    return float(words.split()[-1].strip("()"))


def count_boxes(diagram):
    return diagram.digraph.source.count(BOX.partition("{")[0])


def check_against_the_key(solve, make):
    """Every box is solved, and each answer has the key's digits."""
    diagram = make(blank=True)
    sheet, key = Sheet(diagram), Sheet(make())
    answers = solve(sheet)
    assert sum(map(len, answers.values())) == count_boxes(diagram)
    for part, numbers in answers.items():
        printed = [last_number(x) for x in key.texts[part][-len(numbers) :]]
        assert [float(f"{x:.{sheet.digits}g}") for x in numbers] == printed, part


class Sheet:
    """`texts` has the lines of each node and edge, and `formulas` the pairs under the task."""

    def __init__(self, diagram):
        graph = ElementTree.fromstring(diagram._repr_svg_()).find("{*}g")
        self.texts = {
            part.get("id"): [x.text for x in part.iterfind(".//{*}text")]
            for part in graph.iterfind("{*}g")
        }
        legend = [x.text for x in graph.iterfind("{*}text") if x.text.strip()]
        task = [i for i, words in enumerate(legend) if words.startswith("Fill in the boxes")]
        self.formulas, self.functions = [], dict(KEYS)
        if task:
            self.digits = int(re.search(r"to (\d) significant", legend[task[0]])[1])
            for words in "; ".join(legend[task[0] + 1 :]).split("; "):
                if " = " in words:
                    self.formulas.append(words.split(": ")[-1].split(" = ", 1))
        for name, formula in self.formulas:
            self._define(name, formula, {})

    def _define(self, name, words, helpers):
        if not (call := re.fullmatch(r"([\w']+)\((.*)\)", name)):
            return
        formula, *rest = re.split(", (?=where |with )", words)
        for clause in rest:
            if found := re.match(r"where (\w) = (.*?)( unless.*)?$", clause):
                helpers[found[1]] = found[2]
            elif " = " in clause:
                self._define(*clause.removeprefix("with ").split(" = ", 1), helpers)
            else:
                self.functions[f"slope_of_{call[1]}"] = last_number(clause)
        formula = re.sub("the mean of (.*)", r"mean(\1)", formula)
        function = functools.partial(self._function, call[2].split(", "), formula, helpers)
        self.functions.setdefault(in_python(call[1]), function)

    def _function(self, names, formula, helpers, *numbers):
        known = dict(zip(names, numbers, strict=False))
        known |= {name: self.calculate(x, known) for name, x in helpers.items()}
        known |= dict(zip(helpers, numbers[len(names) :], strict=False))  # those that are given
        if " if " in formula and np.ndim(numbers[0]):
            function = functools.partial(self._function, names, formula, helpers)
            return np.vectorize(function)(*numbers)
        return self.calculate(formula, known)

    def calculate(self, formula, known):
        formula = re.sub(r"(?<![\w)\[])\[+(-?\d|True|False)[^\]]*\]+", r"array(\g<0>)", formula)
        return eval(in_python(formula), self.functions | {in_python(k): known[k] for k in known})

    def formula(self, name, about=""):
        """The first formula for `name` that mentions `about`, if there is one."""
        return next((x for left, x in self.formulas if left == name and about in x), None)


def softmax(z, axis=-1):
    return np.exp(z) / np.exp(z).sum(axis, keepdims=True)


class Steps:
    """A formula of the user's, which the sheet writes out for a whole layer at once."""

    def __init__(self, sheet, first, result, known):
        """It is defined between the row of the neuron `first` and `result`."""
        self.sheet, self.known, self.steps = sheet, known | {"softmax": softmax}, []
        names = [name for name, _ in sheet.formulas]
        rows = [i for i, (_, formula) in enumerate(sheet.formulas) if f"[[{first}" in formula]
        start = rows[-1 if result == "loss" else 0]
        end = names.index(result, start + 1)
        for name, formula in sheet.formulas[start + 1 : end + 1]:
            if found := re.fullmatch(r"cross_entropy\(z, \[(\d)\]\)", formula):
                self.known["one_hot"] = np.arange(known["z"].size) == int(found[1])
                formula = f"−ln(softmax(z)[0, {found[1]}])"
            if found := re.match(r"where\((.*\]), ", formula):
                self.known["mask"] = np.array(eval(found[1]))
            if "(" not in name:
                self.known[name] = sheet.calculate(formula, self.known)
                self.steps.append(name)

    def back_to(self, start, known=()):
        """The gradient at `start`. Each formula that has its makings is worked out in turn."""
        known = self.known | dict(known)
        for name, formula in self.sheet.formulas:
            x = name.removeprefix("∂loss/∂")
            uses = re.findall(r"∂loss/∂\w+", formula)
            is_wanted = x != name and x in (*self.steps, start) and name not in known
            if is_wanted and all(word in known for word in uses):
                shares = formula.split(", plus ")
                known[name] = sum(self._share(words, known[x], known) for words in shares)
        return np.ravel(known[f"∂loss/∂{start}"])

    def _share(self, words, value, known):
        share = np.zeros(np.shape(value))
        if found := re.fullmatch(r"(.*) at \[(.*)\], else 0", words):
            share[eval(found[2])] = self.sheet.calculate(found[1], known)
            return share
        formula, summed, _ = words.partition(" with any repeats summed")
        share = share + self.sheet.calculate(formula.replace(" = ", " == "), known)
        return share.sum() if summed else share


def solve_network(sheet):
    """The answers for the boxes of each part, from top to bottom."""
    texts, answers = sheet.texts, {}
    columns = []  # a dict for each neuron, with what the student knows of it
    while f"n{len(columns)}_0" in texts:
        c = len(columns)
        columns.append([])
        while under := texts.get(f"under{c}_{len(columns[c])}"):
            name = texts[f"n{c}_{len(columns[c])}"][-1] if c else under[0]  # beside the last box
            columns[c].append({"name": name, "under": ", ".join(under)})
    for j, neuron in enumerate(columns[0]):
        neuron["output"] = float(texts[f"n0_{j}"][0])

    def example(c):
        """The neuron of a column that the formulas are written for."""
        names = [x["name"] for x in columns[c]]
        return next(
            (x for x in names if sheet.formula(x) or sheet.formula(f"∂loss/∂{x}")), names[0]
        )

    def row(c, key):
        return np.array([[x[key] for x in columns[c]]])

    def weight(c, j, i):
        return float(texts[f"w{c}_{j}_{i}"][0])

    activations = {}  # of the user's
    for c, column in list(enumerate(columns))[1:]:
        name, before = example(c), columns[c - 1]
        for j, neuron in enumerate(column):
            given = re.findall(r"(b|mean|std)[ =]+([^,]+)", neuron["under"])
            neuron |= {word: float(x) for word, x in given}
            if "mean" in neuron:
                neuron[before[0]["name"]] = before[j]["output"]
            else:
                terms = [weight(c, j, i) * x["output"] for i, x in enumerate(before)]
                neuron["weighted"] = sum(terms)
                neuron["z"] = sheet.calculate(sheet.formula("z"), neuron)
        formula = sheet.formula(name)
        if not formula:
            activations[c] = Steps(sheet, column[0]["name"], name[0], {"z": row(c, "z")})
        for j, neuron in enumerate(column):
            if not formula:
                neuron["output"] = activations[c].known[name[0]][0, j]
            elif "total" in formula:
                neuron["exponentials"] = np.exp(row(c, "z")).sum()
                neuron["total"] = sheet.calculate(sheet.formula("total"), neuron)
            if formula:
                neuron["output"] = neuron[name] = sheet.calculate(formula, neuron)
            boxes = ["z", "output"] if texts[f"n{c}_{j}"][0] == "z" else ["output"]
            answers[f"n{c}_{j}"] = [neuron[box] for box in boxes]
    if "loss" not in texts:
        return answers

    outputs, known, own = columns[-1], {}, None
    for j, neuron in enumerate(outputs):
        neuron["target"] = known[f"target{j + 1}"] = last_number(texts[f"target{j}"][-1])
        known[neuron["name"]] = neuron["output"]
        if formula := sheet.formula("p"):  # the loss makes probabilities first
            total = np.exp(row(-1, "output")).sum()
            formula = sheet.formula("softmax(z)") if formula == "softmax(y)" else formula
            y = neuron["output"]
            p = sheet.calculate(formula, {"y": y, "z": y, "exponentials": total})
            known[f"p{j + 1}"] = neuron[example(-1).replace("y", "p")] = p
    if re.search(r"[yp]\d", formula := sheet.formula("loss")):
        # A target is that of the output in its term.
        formula = re.sub(r"([yp](\d) − )target", r"\1target\2", formula)
        formula = re.sub(r"target(?=\)? × ln\((?:1 − )?[yp](\d))", r"target\1", formula)
        answers["loss"] = [sheet.calculate(formula, known)]
    else:
        known = {"y": row(-1, "output"), "z": row(-1, "z"), "target": row(-1, "target")}
        own = Steps(sheet, "y1", "loss", known)
        answers["loss"] = [own.known["loss"]]

    for c, column in reversed(list(enumerate(columns))):
        if "weighted" not in column[0]:
            continue
        name = example(c)
        back = f"∂loss/∂{name}"
        comes_back, deltas = sheet.formula(back), None
        for j, neuron in enumerate(column):
            if column is not outputs:
                terms = [weight(c + 1, k, j) * x["δ"] for k, x in enumerate(columns[c + 1])]
                neuron["coming_back"] = sum(terms)
            if comes_back == "its element of ∂loss/∂y":
                neuron[back] = own.back_to("y")[j]
            elif comes_back:
                neuron[back] = sheet.calculate(comes_back, neuron | {name: neuron["output"]})
        if c in activations:
            deltas = activations[c].back_to("z", {f"∂loss/∂{name[0]}": row(c, back)})
        elif own and not comes_back:
            deltas = own.back_to("z")
        for j, neuron in enumerate(column):
            rule = sheet.formula("δ", back if comes_back else "target")
            if deltas is not None:
                assert sheet.formula("δ", "its element of ∂loss/∂z")
            elif "− m" in rule:
                neuron["mixed"] = sum(x["output"] * x[back] for x in column)
                neuron["m"] = sheet.calculate(sheet.formula("m"), neuron)
            elif "slope" in rule:
                activation = sheet.formula(name).removesuffix("(z)")
                slope = f"slope of {activation}"
                formula = sheet.formula(slope, name) or sheet.formula(slope, "z")
                neuron["slope"] = sheet.calculate(formula or f"slope_of_{activation}", neuron)
            neuron["δ"] = sheet.calculate(rule, neuron) if deltas is None else deltas[j]
            answers[f"under{c}_{j}"] = [neuron["δ"]]
            formula = sheet.formula("∂loss/∂weight", f"δ of {name}")
            for i, source in enumerate(columns[c - 1]):
                known = {f"δ of {name}": neuron["δ"], formula.split()[-1]: source["output"]}
                answers[f"w{c}_{j}_{i}"] = [sheet.calculate(formula, known)]
    return answers


def solve_graph(sheet):
    """The answers for the nodes of a graph of scalars, whose ids run from left to right."""
    nodes = [f"n{i}" for i in range(len(sheet.texts)) if f"n{i}" in sheet.texts]
    known, formulas = {}, {}
    for node in nodes:
        heading, *rest = sheet.texts[node]
        name, _, formulas[node] = heading.partition(" = ")
        if formulas[node]:
            known[name] = sheet.calculate(formulas[node], known)
        elif rest:  # else it is a constant, named by its number
            known[name] = float(rest[0])
    names = {node: sheet.texts[node][0].split(" = ")[0] for node in nodes}
    grads = dict.fromkeys(known, 0) | {names[nodes[-1]]: 1}
    answers = {}
    for node in reversed(nodes):
        name, formula = names[node], formulas[node]
        if name in known:
            answers[node] = [known[name]] * bool(formula) + [grads[name]]
        for i, operand in enumerate(re.findall(r"[\w.]+(?![\w(])", formula)):
            if words := sheet.texts[f"{node}_{i}"]:
                if words == ["×"]:  # no formula, as the op is linear in this input
                    moved = known | {operand: known[operand] + 1}
                    slope = sheet.calculate(formula, moved) - known[name]
                else:
                    slope = sheet.calculate(" ".join(words[:-1]).removeprefix("× "), known)
                answers[f"{node}_{i}"] = [slope]
                grads[operand] += grads[name] * slope
    return answers
