"""However a Module is defined and called, its input is read as by `forward` and `model(X)`."""

import functools
import gc
import pickle
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import MLP, Layer, Module, Value, fit, load, no_grad, save, stack, to_code

TABLE = pd.DataFrame({"red": [0.0, 200, 90, 255], "blue": [255.0, 10, 30, 120]})
X, Y = TABLE.to_numpy(), [0, 1, 1, 0]


class Base(Module):
    def __init__(self):
        self.layer = Layer(2, 1, seed=0)


def scaled(self, x):
    return self.layer(x / 255)


class Usual(Base):
    forward = scaled


class OwnCall(Base):
    __call__ = scaled


class Both(Usual):
    def __call__(self, x):
        return self.forward(x)


class Upwards(Usual):
    def __call__(self, x):
        return super().__call__(x)


class Alias(Base):
    forward = __call__ = scaled


class Scaling:
    forward = scaled


class Mixed(Scaling, Base):
    pass


class Patched(Base):
    pass


Patched.forward = scaled


def assigned():
    model = Base()
    model.forward = lambda x: scaled(model, x)
    return model


class Decorated(Usual):
    forward = functools.wraps(Usual.forward)(lambda self, x: Usual.forward(self, x))


def delegating():
    model, other = Usual(), Usual()
    other.layer, model.forward = model.layer, other.forward
    return model


def called(model):
    return model


def directly(model):
    return model.forward


WAYS = [
    *((make, called) for make in (Usual, OwnCall, Both, Upwards, Alias, Mixed, Patched, assigned)),
    *((make, called) for make in (Decorated, delegating)),
    *((make, directly) for make in (Usual, Both, Upwards, Alias, Mixed, Decorated)),
]


@pytest.mark.parametrize(("make", "way"), WAYS)
def test_to_code_sees_what_is_done_to_the_input(make, way):
    model = make()
    code = to_code(lambda: way(model)(X).sum())
    assert_allclose(
        code.function(**code.inputs | {"x": X[::-1] / 2})[0], model(X[::-1] / 2).sum().item()
    )


@pytest.mark.parametrize(("make", "way"), [*WAYS, (lambda: MLP([2, 1], seed=0), directly)])
def test_columns_go_by_name(make, way):
    model = make()
    fit(model, TABLE, Y, epochs=1)
    assert_array_equal(way(model)(TABLE[["blue", "red"]]).data, model(X).data)
    with pytest.raises(ValueError, match="Missing: 'blue'"):
        way(model)(TABLE.rename(columns={"blue": "green"}))


@pytest.mark.parametrize(("name", "way"), [("__call__", called), ("forward", directly)])
def test_a_sum_under_no_grad_changes_no_weight(name, way):
    def add_up(self, x):
        total = Value(0.0)
        first = total
        total += x
        return first, total

    model = type("Adding", (Module,), {name: add_up})()
    with no_grad():
        assert [x.item() for x in way(model)(2)] == [0, 2]


def test_what_goes_to_the_base_class_is_not_read_as_the_user_s_data():
    class Polynomial(MLP):
        def forward(self, x):
            return super().forward(stack([x, x**2], -1).squeeze())

    class OneColumn(MLP):
        def forward(self, x):
            return super().forward(pd.DataFrame({"sum": np.asarray(x).sum(1)}))

    curve, summing = Polynomial([2, 1]), OneColumn([1, 1])
    fit(curve, [1, 2, 3], [1, 4, 9], epochs=1)
    fit(summing, TABLE, Y, epochs=1)
    assert_allclose(curve(2.0).data, curve.layers[0]([2, 4]).data)
    assert_array_equal(summing(TABLE).data, summing(X).data)


def test_other_arguments_and_kinds_of_method_stay_as_they_are():
    class Static(Module):
        @staticmethod
        def forward(x, *, model, self=1):
            """Its own words."""
            return x * model * self

    assert Static()(2, model=3) == Static.forward(2, model=3) == 6
    assert Static.forward.__doc__ == "Its own words."
    assert Usual.forward.__name__ == "scaled"


def test_a_class_that_is_dropped_frees_what_its_forward_holds():
    def table_of_a_dropped_class():
        table = np.ones(3)

        class Lookup(Module):
            def forward(self, ids):
                return table[ids]

        return weakref.ref(table)

    table = table_of_a_dropped_class()
    gc.collect()
    assert table() is None


def test_a_model_with_its_own_call_is_saved_and_pickled(tmp_path):
    model = OwnCall()
    fit(model, TABLE, Y, epochs=1)
    save(model, tmp_path / "model")
    for copy in load(tmp_path / "model", into=OwnCall()), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy(TABLE[["blue", "red"]]).data, model(X).data)
