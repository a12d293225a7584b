"""Complex numbers at the ends of the range, and the right values of functions there, from NumPy on Linux."""

import itertools

import numpy as np
from numpy.testing import assert_allclose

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


def assert_overflows_only_with_its_results(name, function, dtype):
    """`function` is the one under test, and `name` is NumPy's for it."""
    threshold = np.log(float(np.finfo(dtype).max))
    z = grid(dtype, [*extreme_sizes(dtype), 1e-9, np.pi / 4, 25, threshold + 0.2, threshold + 0.9, 2 * threshold])
    assert_rounded(function(z), getattr(np, name)(z.astype(np.clongdouble)), z)


def assert_follows_c99_at_infinities_and_nan(name, function):
    z = grid("c16", [0, 0.5, 2, np.inf, np.nan])
    z = z[~np.isfinite(z)]
    found, expected = function(z), getattr(np, name)(z)
    for part in (np.real, np.imag):
        # C99 leaves some signs open where the other part is NaN.
        signs = np.where(np.isnan(expected) | np.isnan(z), np.sign(part(found) * part(expected)), 1)
        assert_allclose(np.where(signs < 0, -part(found), part(found)), part(expected), rtol=1e-15)


def assert_arithmetic_overflows_only_with_its_results(name, function, dtype):
    z = grid(dtype, extreme_sizes(dtype))
    a, b = (side.ravel() for side in np.meshgrid(z, z[z != 0]))
    exact = getattr(np, name)(a.astype(np.clongdouble), b.astype(np.clongdouble))
    assert_rounded(function(a, b), exact, np.stack([a, b], 1))
