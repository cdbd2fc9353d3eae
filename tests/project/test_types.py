"""What an editor knows of the public names."""

import inspect
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

import tinygrad_edu as tg
from tinygrad_edu import viz

# A user's own forward, and so calling any Module, may take and return anything. So may an Op.
FREE = {"Module.forward", "Module.__call__", "Op.__call__", "to_code"}
# These name matplotlib's Axes, which is imported only for editors, and is Any when they run.
FREE |= {"plot_boundary", "plot_fit", "plot_hidden", "plot_history"}


def public_functions():
    for module in tg, viz, tg.losses, tg.datasets:
        for thing in (getattr(module, name) for name in module.__all__):
            if inspect.isclass(thing):
                for name, member in inspect.getmembers(thing):
                    if not name.startswith("_") or name in ("__init__", "__call__"):
                        yield member.fget if isinstance(member, property) else member
            else:
                yield thing


def test_no_public_function_takes_or_gives_a_bare_any():
    functions = {f.__qualname__: f for f in public_functions() if inspect.isfunction(f)}
    assert {"Value.backward", "stack", "Layer.forward", "load"} <= set(functions)
    vague = []
    for name, function in functions.items():
        signature = inspect.signature(function)
        named = [x for x in signature.parameters.values() if x.kind is not x.VAR_KEYWORD]
        if Any in (signature.return_annotation, *(x.annotation for x in named)):
            vague.append(name)
    assert set(vague) - FREE == set()


@pytest.mark.parametrize("layer", [tg.Neuron, tg.Layer, tg.Sequential, tg.Standardize, tg.Dropout])
def test_calling_a_layer_is_known_to_give_a_value(layer):
    assert inspect.get_annotations(layer)["__call__"].__args__[-1] is tg.Value


IDIOMS = """
import pandas as pd
import polars as pl

from tinygrad_edu import MLP, Module, Standardize, Value, diagnose, fit, load, losses
from tinygrad_edu.viz import plot_boundary, plot_fit, plot_hidden, plot_history


class Reader(Module):
    def forward(self, text: str, start: int) -> Value:
        return Value(len(text) - start)


table, model = pd.read_csv("table.csv"), MLP([2, 1])
X, y = table[["a", "b"]].values, table["y"].values
history = fit(model, X, y, validation=(pl.DataFrame(), pl.Series()))
print(diagnose(model, X, y), model.predict(y), Standardize(y), losses.mse(Value(y), y))
print(load("model.safetensors").layers[0].weight)
plot_history(history).figure.savefig("a.png")
for plot in plot_boundary(model, X, y), plot_fit(model, X, y), plot_hidden(model, X, y):
    plot.figure.savefig("a.png")
fit(model, X, None)
"""


def test_a_type_checker_flags_a_slip_and_none_of_the_idioms(tmp_path):
    (tmp_path / "program.py").write_text(IDIOMS)
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "program.py"]
    env = os.environ | {"MYPYPATH": str(Path(tg.__file__).parents[1])}
    checked = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    flagged = [line.split(":")[1] for line in checked.stdout.splitlines() if ": error:" in line]
    assert flagged == [str(IDIOMS.count("\n"))], checked.stdout
