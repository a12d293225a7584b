"""Arithmetic near the ends of the floating-point range, against NumPy's long doubles, which do not overflow there."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import certa

pytestmark = [
    pytest.mark.usefixtures("device"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:.*could not be checked"),
]

FUNCTIONS = ["abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan"]
FUNCTIONS += ["arcsin", "arccos", "arctan", "sinh", "cosh", "tanh"]


def grid(dtype, sizes):
    """Every complex number whose parts have these sizes, with either sign."""
    parts = [sign * size for size in sizes for sign in (1.0, -1.0)]
    return np.array([complex(*pair) for pair in itertools.product(parts, parts)], dtype)


def extreme_sizes(dtype):
    limits = np.finfo(dtype)
    largest, smallest = float(limits.max), float(limits.smallest_normal)
    small = [0, float(limits.smallest_subnormal), 3 * smallest, smallest**0.5]
    return [*small, 0.7, 1, 3, 1.2 * largest**0.5, largest / 1.7, largest]


def assert_rounded(found, exact, arguments):
    """Each part overflows only if the exact one does, and is otherwise within 16 roundings of the larger part."""
    limits = np.finfo(found.dtype)
    size = np.maximum(*(np.where(np.isfinite(part), abs(part), 0) for part in (exact.real, exact.imag)))
    bound = 8 * limits.eps * size + 2 * limits.smallest_subnormal
    for part, expected in ((found.real, exact.real), (found.imag, exact.imag)):
        rounded = expected.astype(part.dtype)
        nearest = np.where(np.isinf(part), np.clip(expected, -limits.max, limits.max), part)
        is_close = (abs(nearest - expected) <= bound) & (np.isfinite(part) | (abs(expected) + bound >= limits.max))
        is_right = is_close | (part == rounded) | (np.isnan(part) & np.isnan(expected))
        assert is_right.all(), list(zip(arguments[~is_right], found[~is_right], exact[~is_right], strict=True))[:5]


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_complex_functions_overflow_only_with_their_results(name, dtype):
    threshold = np.log(float(np.finfo(dtype).max))
    z = grid(dtype, [*extreme_sizes(dtype), 1e-9, np.pi / 4, 25, threshold + 0.2, threshold + 0.9, 2 * threshold])
    assert_rounded(getattr(certa, name)(z), getattr(np, name)(z.astype(np.clongdouble)), z)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_complex_functions_of_infinities_and_nan_are_c99s(name):
    z = grid("c16", [0, 0.5, 2, np.inf, np.nan])
    z = z[~np.isfinite(z)]
    found, expected = getattr(certa, name)(z), getattr(np, name)(z)
    for part in (np.real, np.imag):
        # C99 leaves some signs open where the other part is NaN.
        signs = np.where(np.isnan(expected) | np.isnan(z), np.sign(part(found) * part(expected)), 1)
        assert_allclose(np.where(signs < 0, -part(found), part(found)), part(expected), rtol=1e-15)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@pytest.mark.parametrize("name", ["multiply", "divide"])
def test_complex_arithmetic_overflows_only_with_its_results(name, dtype):
    z = grid(dtype, extreme_sizes(dtype))
    a, b = (side.ravel() for side in np.meshgrid(z, z[z != 0]))
    exact = getattr(np, name)(a.astype(np.clongdouble), b.astype(np.clongdouble))
    assert_rounded(getattr(certa, name)(a, b), exact, np.stack([a, b], 1))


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
        assert_array_equal(certa.cumsum(x), np.cumsum(x.astype(np.clongdouble)).real.astype(dtype))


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
