"""A GPU compiles an expression that comes again. On rows, its formulas leave rare arguments to a slower path."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import certa

SHAPE = (1000, 4001)
SPECIAL = [0.0, -0.0, 1.0, -2.0, np.inf, -np.inf, np.nan, 5e-324, 2.0**-1022, 1.7e308, -709.0, 710.0, -745.0, 1e22]


def with_special_values(random, values):
    values.flat[random.integers(0, values.size, 2000)] = random.choice(SPECIAL, 2000)
    return values


def repeated(device, expression):
    """Yields the values of the first run and of one that a GPU has compiled. A reduction of rows precedes each run."""
    zeros = certa.asarray(np.zeros(SHAPE))
    for run in range(1 if device == "cpu" else 12):
        result = certa.where(certa.max(zeros, axis=1, keepdims=True) == 0, expression(), 1.0)
        certa.eval(result)
        assert certa.last_report().retries == 0
        if run in (0, 11):
            yield np.asarray(result)


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::certa.CertaWarning")
@pytest.mark.parametrize("operands", ["of any exponent", "of one exponent", "beside a power of two"])
def test_quotients_are_rounded_correctly(device, operands):
    random = np.random.default_rng(5)
    if operands == "of any exponent":
        given = random.integers(0, 2**64, (2, *SHAPE), np.uint64).view(np.float64)
    elif operands == "of one exponent":
        given = 1 + random.random((2, *SHAPE))
    else:
        given = (np.float64(1).view(np.int64) + random.integers(-300, 300, (2, *SHAPE))).view(np.float64)
    a, b = (with_special_values(random, values) for values in given)
    expected = a / b
    x, y = certa.asarray(a), certa.asarray(b)
    for quotients in repeated(device, lambda: x / y):
        assert_array_equal(quotients, expected)
        assert_array_equal(np.signbit(quotients[expected == 0]), np.signbit(expected[expected == 0]))


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::certa.CertaWarning")
@pytest.mark.parametrize("function", ["exp", "log", "sin", "cos"])
def test_functions_take_rare_arguments_among_usual_ones(device, function):
    random = np.random.default_rng(6)
    given = with_special_values(random, 50 * random.random(SHAPE))
    x = certa.asarray(given)
    runs = list(repeated(device, lambda: getattr(certa, function)(x)))
    assert_allclose(runs[0], getattr(np, function)(given), rtol=3 * np.finfo(float).eps, atol=5e-324)
    assert_array_equal(runs[-1], runs[0])
