"""Reductions over any axes: sums, products, extremes, moments and counts."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

import certa
from certa import _primitives
from certa._array.array import Array, Operand
from certa._array.conversion import asarray
from certa._array.reduced_axes import Axes, kept_shape, moved, reduce_merged, several_axes
from certa._array.routines import converted, in_kind_of, run, total_type, widened, wraps_integers
from certa._arrays import ArrayLike
from certa._errors import InputError


def _recorded(function: str, reduction: Callable[..., Array], x: Array, axis: Axes, keepdims: bool) -> Array:
    """Records one of the engine's own reductions."""
    if axis is None and not keepdims:
        return reduction(x, None)
    axes = several_axes(function, axis, x.ndim)
    result = reduction(x, axes)
    return result._reshape(kept_shape(x.shape, axes)) if keepdims else result


def _direct(routine: Callable[..., ArrayLike], a: ArrayLike, axis: Axes, keepdims: bool) -> ArrayLike:
    """Reduces another library's array at once."""
    if keepdims or isinstance(axis, (tuple, list, range)):
        return reduce_merged(routine.__name__, routine, a, axis, keepdims)
    return routine(a, axis)


def sum(a: Operand, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> ArrayLike:
    """Returns the sum along `axis`, which may be several axes, or by default of all elements.

    The result has the same bits on every device and for any number of threads. Single precision is accumulated in
    double. Integers give an exact int64, or uint64 for an unsigned `Array`, and raise `InputError` if the total does
    not fit. With a `dtype`, the elements and their sum are converted to it.
    """
    if dtype is not None:
        x = asarray(a, dtype)
        return in_kind_of(a, converted(_recorded("sum", Array._sum, x, axis, keepdims), x.dtype))
    if type(a) is Array:
        return _recorded("sum", Array._sum, a, axis, keepdims)
    return _direct(_primitives.sum, a, axis, keepdims)


def _product_by_halves(x: Array, axis: int) -> Array:
    """The product of 64-bit integers by element-wise operations, which can wrap round and which have uint64."""
    # Without this, the other factors of a product that is 0 could overflow.
    factors = moved(x * all(x, axis, keepdims=True), axis, 0)
    product = certa.ones(factors.shape[1:], dtype=x.dtype, device=x.device)
    while len(factors) > 0:
        half, is_odd = divmod(len(factors), 2)
        if is_odd:
            product = product * factors[-1]
        factors = factors[:half] * factors[half : 2 * half]
    return product


def _product(x: Array, axis: int) -> Array:
    if x.dtype.kind == "u" or (x.dtype.kind == "i" and wraps_integers()):
        return _product_by_halves(converted(x, total_type(x.dtype)), axis)
    return run("prod", _primitives.prod, widened(x), axis)


def prod(a: Operand, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> ArrayLike:
    """Returns the product along `axis`, which may be several axes, or by default of all elements.

    Integers give an exact int64, or uint64 for an unsigned `Array`, and raise `InputError` if the product overflows.
    With a `dtype`, the elements and their product are converted to it.
    """
    if type(a) is not Array and dtype is None:
        return _direct(_primitives.prod, a, axis, keepdims)
    x = asarray(a, dtype)
    product = reduce_merged("prod", _product, x, axis, keepdims)
    return product if dtype is None else in_kind_of(a, converted(product, x.dtype))


def min(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> ArrayLike:
    """Returns the least element along `axis`, or by default of the whole array. It is NaN if any element is NaN.

    `axis` may be several axes. Complex numbers and an empty axis raise `InputError`.
    """
    if type(a) is Array:
        return _recorded("min", Array._min, a, axis, keepdims)
    return _direct(_primitives.min, a, axis, keepdims)


def max(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> ArrayLike:
    """Returns the greatest element along `axis`, or by default of the whole array. It is NaN if any element is NaN.

    `axis` may be several axes. Complex numbers and an empty axis raise `InputError`.
    """
    if type(a) is Array:
        return _recorded("max", Array._max, a, axis, keepdims)
    return _direct(_primitives.max, a, axis, keepdims)


def _fractional(function: str, operand: Operand, dtype: Any) -> Array:
    """The operand in the floating-point type that its moments have."""
    x = asarray(operand)
    if dtype is None:
        return converted(x, np.float64) if x.dtype.kind in "biu" else x
    result = asarray(x, dtype)
    if result.dtype.kind not in ("c" if x.dtype.kind == "c" else "fc"):
        raise InputError(
            "invalid_argument",
            f"{function}: dtype is {result.dtype}, which cannot hold a mean of {x.dtype}",
            "Give a floating-point type, which must be complex for complex numbers.",
        )
    return result


def _in_double(x: Array) -> Array:
    return converted(x, np.complex128 if x.dtype.kind == "c" else np.float64)


def _count(function: str, x: Array, axis: Axes) -> int:
    return x.size if axis is None else math.prod(x.shape[each] for each in several_axes(function, axis, x.ndim))


def _mean(function: str, x: Array, axis: Axes, keepdims: bool) -> Array:
    return _recorded(function, Array._sum, x, axis, keepdims) / _count(function, x, axis)


def mean(x: Operand, /, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Array:
    """Returns the arithmetic mean along `axis`, or by default of all elements.

    It is computed in double precision. Integers and booleans give float64, and the mean of no elements is NaN.
    """
    x = _fractional("mean", x, dtype)
    return converted(_mean("mean", _in_double(x), axis, keepdims), x.dtype)


def _correction(function: str, correction: float | None, ddof: float | None) -> float:
    if correction is not None and ddof is not None:
        raise InputError(
            "invalid_argument", f"{function}: correction is {correction!r}, and ddof is {ddof!r}", "Give one of them."
        )
    given = ddof if correction is None else correction
    if given is not None and not isinstance(given, Real):
        raise InputError("invalid_argument", f"{function}: the correction is {given!r}", "Give a number, such as 1.")
    return float(given or 0)


def _variance(function: str, x: Array, axis: Axes, correction: float, keepdims: bool) -> Array:
    """The variance as float64."""
    x = _in_double(x)
    deviations = x - _mean(function, x, axis, keepdims=True)
    squares = certa.real(deviations * certa.conj(deviations)) if x.dtype.kind == "c" else deviations * deviations
    total = _recorded(function, Array._sum, squares, axis, keepdims)
    degrees_of_freedom = _count(function, x, axis) - correction
    # Unlike a constant NaN, 0 / 0 is reported by the rule of `errstate`.
    return total / degrees_of_freedom if degrees_of_freedom > 0 else total * 0 / 0


def var(
    x: Operand,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    correction: float | None = None,
    ddof: float | None = None,
    keepdims: bool = False,
) -> Array:
    """Returns the variance along `axis`, or by default of all elements, by the two-pass method in double precision.

    The squared deviations of n elements are divided by `n - correction`, and the result is NaN unless that is positive.
    The correction is 0 by default, and 1 gives the sample variance. `ddof` is NumPy's name for it.
    """
    x = _fractional("var", x, dtype)
    variance = _variance("var", x, axis, _correction("var", correction, ddof), keepdims)
    return converted(variance, np.finfo(x.dtype).dtype)


def std(
    x: Operand,
    /,
    axis: Axes = None,
    dtype: Any = None,
    *,
    correction: float | None = None,
    ddof: float | None = None,
    keepdims: bool = False,
) -> Array:
    """Returns the standard deviation, which is the square root of what `var` gives for the same arguments."""
    x = _fractional("std", x, dtype)
    variance = _variance("std", x, axis, _correction("std", correction, ddof), keepdims)
    return converted(certa.sqrt(variance), np.finfo(x.dtype).dtype)


def count_nonzero(x: Operand, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Returns the number of elements that are not zero along `axis`, or by default in the whole array."""
    return _recorded("count_nonzero", Array._sum, asarray(x, np.bool), axis, keepdims)


def any(x: Operand, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Returns whether any element along `axis` is not zero. NaN counts as true, and no elements give False."""
    return _recorded("any", Array._sum, asarray(x, np.bool), axis, keepdims) != 0


def all(x: Operand, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """Returns whether no element along `axis` is zero. NaN counts as true, and no elements give True."""
    return _recorded("all", Array._sum, ~asarray(x, np.bool), axis, keepdims) == 0
