"""Arithmetic near the ends of the floating-point range, against NumPy's long doubles, which do not overflow there."""

import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import certa
import extremes

pytestmark = [
    pytest.mark.usefixtures("device"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:.*could not be checked"),
]

needs_linux_numpy = pytest.mark.skipif(
    sys.platform == "win32",
    reason="NumPy is no reference here, so tests/windows/test_extremes.py runs this test",
)


@needs_linux_numpy
@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("name", extremes.FUNCTIONS)
def test_complex_functions_overflow_only_with_their_results(name, dtype):
    extremes.assert_overflows_only_with_its_results(name, getattr(certa, name), dtype)


@needs_linux_numpy
@pytest.mark.parametrize("name", extremes.FUNCTIONS)
def test_complex_functions_of_infinities_and_nan_are_c99s(name):
    extremes.assert_follows_c99_at_infinities_and_nan(name, getattr(certa, name))


@needs_linux_numpy
@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("name", ["multiply", "divide"])
def test_complex_arithmetic_overflows_only_with_its_results(name, dtype):
    extremes.assert_arithmetic_overflows_only_with_its_results(name, getattr(certa, name), dtype)


def test_a_huge_number_over_itself_is_one():
    assert certa.divide(1e308 + 1e308j, 1e308 + 1e308j) == 1


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
@pytest.mark.parametrize("name", ["sum", "prod", "norm", "cumsum", "cumprod", "inner_sum"])
def test_a_result_that_overflows_has_not_passed(name, dtype):
    x = np.full(100, np.finfo(dtype).max / 2, dtype)
    with pytest.warns(certa.CertaWarning, match="overflow"):
        result = getattr(certa, name)(*[x] * (2 if name == "inner_sum" else 1))
    assert np.isinf(np.ravel(result)[-1])
    assert certa.last_report().outcome == "inconclusive"


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "call",
    [
        lambda x: certa.matmul(x, np.ones_like(x)),
        lambda x: certa.sparse.matrix(x[None]) @ np.ones_like(x),
        lambda x: certa.fft.fft(x),
    ],
)
def test_a_product_or_transform_that_overflows_has_not_passed(call, dtype):
    assert not np.isfinite(call(np.full(8, np.finfo(dtype).max / 2, dtype))).all()
    assert certa.last_report().outcome == "inconclusive"


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
@pytest.mark.parametrize("length", [2, 5000])
def test_sums_do_not_overflow_on_the_way(dtype, length):
    large = 2.0 ** (np.finfo(dtype).maxexp - 1)
    x = np.repeat(np.array([large, -large], dtype), length)[:-1]
    assert certa.sum(x) == large
    assert certa.last_report().outcome == "passed"
    assert certa.sum(np.stack([x, np.ones_like(x)], 1), 0).tolist() == [large, len(x)]
    assert certa.inner_sum(x, np.append(np.full(len(x) - 1, 2), 3).astype(dtype)) == large
    with pytest.warns(certa.CertaWarning, match="overflow"):
        assert_array_equal(certa.cumsum(x), (np.cumsum(x.real / large) * large).astype(dtype))


def test_a_running_product_may_fade_to_zero():
    assert_array_equal(certa.cumprod(np.full(3000, 0.5)), np.ldexp(1.0, -np.arange(1, 3001)))


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("axis", [0, 1])
def test_running_products_keep_their_exponents(axis, exclusive):
    # The running exponent sinks far below the range and comes back.
    steps = np.repeat([-3, 3], 1100)
    exponents = np.cumsum(steps) - (steps if exclusive else 0)
    x, expected = (np.stack([np.ldexp(1.0, powers)] * 3, 1 - axis) for powers in (steps, exponents))
    assert_array_equal(certa.cumprod(x, axis, exclusive=exclusive), expected)
    assert certa.last_report().outcome == "passed"
