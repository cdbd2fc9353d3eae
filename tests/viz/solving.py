"""A student who solves worksheets from the text of their SVG alone, with plain `math`."""

import functools
import math
import re
from xml.etree import ElementTree

KEYS = {"exp": math.exp, "ln": math.log, "tanh": math.tanh, "sqrt": math.sqrt, "π": math.pi}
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


class Sheet:
    """`texts` has the lines of each node and edge, and `rows` the formulas under the task."""

    def __init__(self, diagram):
        graph = ElementTree.fromstring(diagram._repr_svg_()).find("{*}g")
        self.texts = {
            part.get("id"): [x.text for x in part.iterfind(".//{*}text")]
            for part in graph.iterfind("{*}g")
        }
        legend = [x.text for x in graph.iterfind("{*}text") if x.text.strip()]
        task = [i for i, words in enumerate(legend) if words.startswith("Fill in the boxes")]
        self.rows, self.functions = [], dict(KEYS)
        if task:
            self.digits = int(re.search(r"to (\d) significant", legend[task[0]])[1])
            for words in legend[task[0] + 1 :]:
                self._read(words.split(": ")[-1])

    def _read(self, words):
        pairs = [x.split(" = ", 1) for x in words.split("; ") if " = " in x]
        self.rows.append(dict(pairs))
        helpers = {}
        for name, formula in pairs:
            if name.endswith("(z)"):
                formula, *rest = re.split(", (?=where|with)", formula)
                for clause in rest:
                    if found := re.match(r"where (\w) = (.*?)( unless.*)?$", clause):
                        helpers[found[1]] = found[2]
                    else:
                        self.functions[f"slope_of_{name[:-3]}"] = last_number(clause)
                function = functools.partial(self._function, formula, helpers)
                self.functions[in_python(name[:-3])] = function

    def _function(self, formula, helpers, z):
        known = {name: eval(in_python(x), KEYS | {"z": z}) for name, x in helpers.items()}
        return eval(in_python(formula), KEYS | known | {"z": z})

    def calculate(self, formula, known):
        return eval(in_python(formula), self.functions | {in_python(k): known[k] for k in known})

    def row(self, name, about=""):
        """The first row with a formula for `name` that mentions the neuron `about`."""
        return next(row for row in self.rows if name in row and about in str(row))


def solve_network(sheet):
    """The answers for the boxes of each part, from top to bottom."""
    texts, answers = sheet.texts, {}
    columns = []  # a dict for each neuron, with what the student knows of it
    while f"n{len(columns)}_0" in texts:
        c = len(columns)
        unders = [", ".join(texts[name]) for name in texts if name.startswith(f"under{c}_")]
        columns.append([{"name": words.split(",")[0], "under": words} for words in unders])
    for j, neuron in enumerate(columns[0]):
        neuron["output"] = float(texts[f"n0_{j}"][0])

    def example(c):
        """The neuron of a column that the formulas are written for."""
        return next(x["name"] for x in columns[c] if any(x["name"] in row for row in sheet.rows))

    def weight(c, j, i):
        return float(texts[f"w{c}_{j}_{i}"][0])

    for c, column in list(enumerate(columns))[1:]:
        name, before = example(c), columns[c - 1]
        for j, neuron in enumerate(column):
            given = re.findall(r", (b|mean|std)[ =]+([^,]+)", neuron["under"])
            neuron |= {word: float(x) for word, x in given}
            if "mean" in neuron:
                neuron[before[0]["name"]] = before[j]["output"]
            else:
                terms = [weight(c, j, i) * x["output"] for i, x in enumerate(before)]
                neuron["weighted"] = sum(terms)
                neuron["z"] = sheet.calculate(sheet.row("z")["z"], neuron)
        for j, neuron in enumerate(column):
            row = sheet.row(name)
            if "total" in row:
                neuron["exponentials"] = sum(math.exp(x["z"]) for x in column)
                neuron["total"] = sheet.calculate(row["total"], neuron)
            neuron["output"] = neuron[name] = sheet.calculate(row[name], neuron)
            boxes = ["z", "output"] if texts[f"n{c}_{j}"] == ["z"] else ["output"]
            answers[f"n{c}_{j}"] = [neuron[box] for box in boxes]
    if "loss" not in texts:
        return answers

    outputs, row, known = columns[-1], sheet.row("loss"), {}
    for j, neuron in enumerate(outputs):
        neuron["target"] = known[f"target{j + 1}"] = last_number(texts[f"target{j}"][-1])
        known[neuron["name"]] = neuron["output"]
        if "p" in row:  # the loss makes probabilities first
            total = sum(math.exp(x["output"]) for x in outputs)
            formula = row["softmax(z)"] if row["p"] == "softmax(y)" else row["p"]
            y = neuron["output"]
            p = sheet.calculate(formula, {"y": y, "z": y, "exponentials": total})
            known[f"p{j + 1}"] = neuron[example(-1).replace("y", "p")] = p
    # A target is that of the output in its term.
    formula = re.sub(r"([yp](\d) − )target", r"\1target\2", row["loss"])
    formula = re.sub(r"target(?=\)? × ln\((?:1 − )?[yp](\d))", r"target\1", formula)
    answers["loss"] = [sheet.calculate(formula, known)]

    for c, column in reversed(list(enumerate(columns))):
        if "weighted" not in column[0]:
            continue
        name = example(c)
        row, back = sheet.row("δ", name), f"∂loss/∂{name}"
        for j, neuron in enumerate(column):
            if column is not outputs:
                terms = [weight(c + 1, k, j) * x["δ"] for k, x in enumerate(columns[c + 1])]
                neuron["coming_back"] = sum(terms)
            if back in row:
                neuron[back] = sheet.calculate(row[back], neuron)
        for j, neuron in enumerate(column):
            if "m" in row:
                neuron["mixed"] = sum(x["output"] * x[back] for x in column)
                neuron["m"] = sheet.calculate(row["m"], neuron)
            elif "slope" in row["δ"]:
                activation = sheet.row(name)[name].removesuffix("(z)")
                formula = row.get(f"slope of {activation}", f"slope_of_{activation}")
                neuron["slope"] = sheet.calculate(formula, neuron)
            neuron["δ"] = sheet.calculate(row["δ"], neuron)
            answers[f"under{c}_{j}"] = [neuron["δ"]]
            formula = sheet.row("∂loss/∂weight", f"δ of {name}")["∂loss/∂weight"]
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
