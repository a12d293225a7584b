"""Running sums, products and extremes, and differences."""

from collections.abc import Callable
from typing import Any

import numpy as np

import certa
from certa import _core, _primitives
from certa._arguments import whole
from certa._array.array import Array, Operand
from certa._array.conversion import asarray, together
from certa._array.reduced_axes import along, kept_shape, moved, one_axis
from certa._array.routines import (
    converted,
    from_order_keys,
    in_kind_of,
    order_keys,
    run,
    total_type,
    widened,
    wraps_integers,
)
from certa._arrays import ArrayLike
from certa._errors import InputError

_Scan = Callable[[str, Array, int], Array]
_HALF_WORD = 1 << 32


def delayed(x: Array, steps: int, fill: Any) -> Array:
    """`x` moved on along its first axis by at most its length, with `fill` in the places that this leaves."""
    sources = _core.positions(x.device, [len(x)]) - steps
    return certa.where((sources >= 0)[(..., *[None] * (x.ndim - 1))], x._take([sources]), fill)


def _running_sums(function: str, x: Array, axis: int) -> Array:
    dtype = total_type(x.dtype)

    def scanned(terms: Array) -> Array:
        return converted(run(function, _primitives.cumsum, widened(terms), axis), dtype)

    if x.dtype == np.uint64 or (x.dtype == np.int64 and wraps_integers()):
        # The routine neither wraps nor has uint64. Sums of half words fit it, and joining them obeys `errstate`.
        return scanned(x >> 32) * _HALF_WORD + scanned(x & (_HALF_WORD - 1))
    return scanned(x)


def _running_products(function: str, x: Array, axis: int) -> Array:
    if not (x.dtype.kind == "u" or (x.dtype.kind == "i" and wraps_integers())):
        return run(function, _primitives.cumprod, widened(x), axis)
    # This is Hillis and Steele's scan. Factors that follow a zero are cleared, as they could overflow among themselves.
    products = moved(converted(x, total_type(x.dtype)) * cummin(x != 0, axis), axis, 0)
    steps = 1
    while steps < len(products):
        products = products * delayed(products, steps, 1)
        steps *= 2
    return moved(products, 0, axis)


def _line(function: str, x: Array, axis: int | None) -> tuple[Array, int]:
    """The array and the axis to scan, which by default is that of the flattened array."""
    return (x._reshape([-1]), 0) if axis is None else (x, one_axis(function, axis, x.ndim))


def _accumulated(
    function: str, scan: _Scan, a: Operand, axis: int | None, dtype: Any, initial: int | None, keeps_last: bool
) -> Array:
    """Scans the elements, with `initial` before them unless it is None."""
    x, axis = _line(function, asarray(a, dtype), axis)
    if initial is not None:
        first = certa.full(kept_shape(x.shape, [axis]), initial, dtype=x.dtype, device=x.device)
        x = certa.concat([first, x], axis=axis)[along(axis, slice(None if keeps_last else -1))]
    result = scan(function, x, axis)
    return result if dtype is None else converted(result, x.dtype)


def _with_axis(function: str, operand: Operand, axis: int | None) -> Array:
    x = asarray(operand)
    if axis is None and x.ndim > 1:
        raise InputError(
            "invalid_argument", f"{function}: an array of shape {x.shape} was given no axis", "Give one, or flatten it."
        )
    return x if x.ndim else x[None]


def cumulative_sum(
    x: Operand, /, axis: int | None = None, dtype: Any = None, *, include_initial: bool = False
) -> Array:
    """Returns the running sums along `axis`, which only a vector may leave out. Their type is that of `sum`.

    With `include_initial=True` they begin with 0, so the axis is longer by one.
    """
    x = _with_axis("cumulative_sum", x, axis)
    return _accumulated("cumulative_sum", _running_sums, x, axis, dtype, 0 if include_initial else None, True)


def cumulative_prod(
    x: Operand, /, axis: int | None = None, dtype: Any = None, *, include_initial: bool = False
) -> Array:
    """Returns the running products along `axis`, which only a vector may leave out. Their type is that of `prod`.

    With `include_initial=True` they begin with 1, so the axis is longer by one.
    """
    x = _with_axis("cumulative_prod", x, axis)
    return _accumulated("cumulative_prod", _running_products, x, axis, dtype, 1 if include_initial else None, True)


def cumsum(a: Operand, axis: int | None = None, dtype: Any = None, *, exclusive: bool = False) -> ArrayLike:
    """Returns the running sums along `axis`, or by default along the flattened array.

    With `exclusive=True`, each result covers only the elements before it, so the first is 0. The type is that of `sum`,
    and integers raise `InputError` on overflow.
    """
    if type(a) is not Array and dtype is None:
        return _primitives.cumsum(a, axis, exclusive=exclusive)
    return in_kind_of(a, _accumulated("cumsum", _running_sums, a, axis, dtype, 0 if exclusive else None, False))


def cumprod(a: Operand, axis: int | None = None, dtype: Any = None, *, exclusive: bool = False) -> ArrayLike:
    """Returns the running products along `axis`, or by default along the flattened array.

    With `exclusive=True`, each result covers only the elements before it, so the first is 1. The type is that of
    `prod`, and integers raise `InputError` on overflow.
    """
    if type(a) is not Array and dtype is None:
        return _primitives.cumprod(a, axis, exclusive=exclusive)
    return in_kind_of(a, _accumulated("cumprod", _running_products, a, axis, dtype, 1 if exclusive else None, False))


def _running_extremes(routine: Callable[..., Array], x: Array, axis: int | None, exclusive: bool) -> Array:
    keys = routine(order_keys(routine.__name__, x), axis, exclusive=exclusive)
    if exclusive and keys.dtype.itemsize > x.dtype.itemsize:
        # The first result is a limit of the keys' type, and must become that of the narrower one.
        limits = (0, 1) if x.dtype.kind == "b" else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
        keys = certa.clip(keys, *limits)
    return from_order_keys(keys, x.dtype)


def cummin(a: Operand, axis: int | None = None, *, exclusive: bool = False) -> ArrayLike:
    """Returns the running minima along `axis`, or by default along the flattened array.

    As in `numpy.minimum.accumulate`, every result from a NaN onwards is NaN. With `exclusive=True`, each result covers
    only the elements before it, and the first is infinity or the type's greatest integer. Complex numbers raise
    `InputError`.
    """
    if type(a) is Array:
        return _running_extremes(_primitives.cummin, a, axis, exclusive)
    return _primitives.cummin(a, axis, exclusive=exclusive)


def cummax(a: Operand, axis: int | None = None, *, exclusive: bool = False) -> ArrayLike:
    """Returns the running maxima along `axis`, or by default along the flattened array.

    As in `numpy.maximum.accumulate`, every result from a NaN onwards is NaN. With `exclusive=True`, each result covers
    only the elements before it, and the first is minus infinity or the type's least integer. Complex numbers raise
    `InputError`.
    """
    if type(a) is Array:
        return _running_extremes(_primitives.cummax, a, axis, exclusive)
    return _primitives.cummax(a, axis, exclusive=exclusive)


def _extension(part: Array, x: Array, axis: int) -> Array:
    """What `diff` joins to `x`. A single number is repeated over the other axes."""
    layer = kept_shape(x.shape, [axis])
    if part.ndim == 0:
        return part._broadcast_to(layer)
    if part.ndim != x.ndim or kept_shape(part.shape, [axis]) != layer:
        raise InputError(
            "shape_mismatch",
            f"diff: an array of shape {part.shape} cannot extend one of shape {x.shape} along axis {axis}",
            "Give a number, or an array whose other axes have the same lengths.",
        )
    return part


def diff(x: Operand, /, n: int = 1, axis: int = -1, prepend: Operand = None, append: Operand = None) -> Array:
    """Returns the forward differences of order `n` along `axis`, after joining `prepend` and `append` to its ends.

    For booleans they say where neighbours differ. A negative difference of unsigned integers raises `InputError`.
    """
    x = asarray(x)
    axis, order = one_axis("diff", axis, x.ndim), whole(n, "diff: n")
    if order < 0:
        raise InputError("invalid_argument", f"diff: n is {n}", "Give an order of at least 0.")
    parts = together(*(part for part in (prepend, x, append) if part is not None))
    x = certa.concat([_extension(part, x, axis) for part in parts], axis=axis) if len(parts) > 1 else +x
    for _ in range(min(order, x.shape[axis])):
        later, earlier = x[along(axis, slice(1, None))], x[along(axis, slice(-1))]
        x = later != earlier if x.dtype.kind == "b" else later - earlier
    return x  # type: ignore[no-any-return]
