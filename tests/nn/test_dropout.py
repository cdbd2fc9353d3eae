from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tinygrad_edu import Dropout, Layer, Sequential, Value, datasets, fit
from tinygrad_edu.nn import evaluating

X, Y = datasets.moons(50)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("p", [0, 0.25, 0.9])
def test_it_drops_a_share_p_and_keeps_the_mean(p, dtype):
    x = Value(np.ones((200, 100), dtype))
    y = Dropout(p, seed=0)(x)
    y.sum().backward()
    assert y.dtype == dtype and np.mean(y.data == 0) == pytest.approx(p, abs=0.01)
    assert_allclose(y.data[y.data != 0], 1 / (1 - p), rtol=1e-6)
    assert_array_equal(x.grad, y.data)


def test_each_call_has_a_new_mask_and_a_seed_repeats_them():
    first, again = Dropout(0.5, seed=1), Dropout(0.5, seed=1)
    masks = [layer(X).data for layer in (first, first, again)]
    assert (masks[0] != masks[1]).any() and (masks[0] == masks[2]).all()


def test_its_limits():
    assert not Dropout(1)(X).data.any()
    for p, cause in (-0.1, "0 <= p"), (20, "probability from 0 to 1, got 20"):
        with pytest.raises(ValueError, match=cause):
            Dropout(p)


def test_train_and_eval_reach_every_module():
    model = Sequential(Sequential(Dropout(0.5)))
    assert model.training and model.eval() is model
    assert_array_equal(model(X).data, X)
    assert not model.train()(X).data.all()
    with pytest.raises(TypeError, match=r"fit\(model, X, y\)"):
        model.train(X)


def test_predictions_and_validation_need_no_eval():
    hidden = Dropout(0.5, seed=0)  # which no search of the attributes would find
    model = Sequential(Layer(2, 20, seed=0), lambda h: hidden(h), Layer(20, 1, "identity", seed=0))
    history = fit(model, X, Y, epochs=3, validation=(X, Y), seed=0)
    assert history.val_loss[-1] == pytest.approx(np.mean((model.predict(X) - Y) ** 2))
    assert model.training and hidden.training


def test_evaluating_in_one_thread_leaves_the_others_training():
    layer = Dropout(0.5)
    with evaluating(), ThreadPoolExecutor() as pool:
        assert not layer.training and pool.submit(lambda: layer.training).result()
