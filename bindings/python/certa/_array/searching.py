"""Sorting, and finding where elements are."""

from collections.abc import Callable
from typing import Literal

import numpy as np

import certa
from certa import _core, _primitives
from certa._array.array import Array, Operand
from certa._array.conversion import asarray, together
from certa._array.reduced_axes import kept_shape, one_axis, several_axes
from certa._array.routines import from_order_keys, order_keys, require_real
from certa._arrays import ArrayLike, namespace, shape_of
from certa._errors import InputError


def _place_of_extreme(routine: Callable[..., ArrayLike], a: Operand, axis: int | None, keepdims: bool) -> ArrayLike:
    places = routine(order_keys(routine.__name__, a) if type(a) is Array else a, axis)
    if not keepdims:
        return places
    shape = shape_of(a)
    return namespace(a).reshape(places, kept_shape(shape, several_axes(routine.__name__, axis, len(shape))))


def argmin(a: Operand, axis: int | None = None, *, keepdims: bool = False) -> ArrayLike:
    """Returns the index of the first least element along `axis`, or of the first NaN if there is one.

    By default the index is into the flattened array. Complex numbers and an empty axis raise `InputError`.
    """
    return _place_of_extreme(_primitives.argmin, a, axis, keepdims)


def argmax(a: Operand, axis: int | None = None, *, keepdims: bool = False) -> ArrayLike:
    """Returns the index of the first greatest element along `axis`, or of the first NaN if there is one.

    By default the index is into the flattened array. Complex numbers and an empty axis raise `InputError`.
    """
    return _place_of_extreme(_primitives.argmax, a, axis, keepdims)


def _recorded_sort(function: str, record: Callable[..., Array], x: Array, axis: int | None, descending: bool) -> Array:
    along = None if axis is None else one_axis(function, axis, len(x._shape))
    return record(order_keys(function, x), along, bool(descending))


def sort(a: Operand, axis: int | None = -1, *, descending: bool = False, stable: bool = True) -> ArrayLike:
    """Returns a copy that is sorted along `axis`, in ascending order unless `descending` is true.

    `axis=None` sorts the flattened array. NaN comes last in either direction. Complex numbers raise `InputError`. The
    sort is stable even where `stable=False` would allow another.
    """
    if type(a) is not Array:
        return _primitives.sort(a, axis, descending=descending)
    return from_order_keys(_recorded_sort("sort", _core.record_sort, a, axis, descending), a._dtype)


def argsort(a: Operand, axis: int | None = -1, *, descending: bool = False, stable: bool = True) -> ArrayLike:
    """Returns the indices that put the array in the order that `sort` gives for the same arguments.

    The sort is always stable: equal elements keep their order, also when `descending` is true.
    """
    if type(a) is not Array:
        return _primitives.argsort(a, axis, descending=descending)
    return _recorded_sort("argsort", _core.record_argsort, a, axis, descending)


def _true_places(mask: Array) -> Array:
    """The places of a vector's true elements, by a prefix sum and a stable partition."""
    places = _core.positions(mask.device, mask.shape)
    if mask.size == 0:
        return places
    ranks = certa.cumsum(mask)
    count = int(ranks[-1])
    if count * ranks.size.bit_length() < ranks.size:
        # A binary search for each of a few places reads less than one more pass would.
        return searchsorted(ranks, places[:count] + 1)
    # The false elements go behind the true ones. If they shared one spare place, a GPU's threads would queue for it.
    partition = certa.zeros(mask.shape, dtype=np.int64, device=mask.device)
    partition._put([certa.where(mask, ranks - 1, count + places - ranks)], places)
    return +partition[:count]


def nonzero(x: Operand, /) -> tuple[Array, ...]:
    """Returns the indices of the elements that are not zero, as one vector for each axis, in row-major order.

    It waits for the device, because their number depends on the data.
    """
    mask = asarray(x, np.bool)
    if mask.ndim == 0:
        raise InputError("invalid_argument", "nonzero: the array has no axes", "Test it with bool(), or reshape it.")
    places = _true_places(mask._reshape([mask.size]))
    indices = []
    for length in reversed(mask.shape[1:]):
        indices.append(places % length)
        places = places // length
    return places, *reversed(indices)


def _precedes(elements: Array, values: Array, side: str) -> Array:
    """Whether each element stays before its value when that is inserted. NaN is the greatest, as it is in `sort`."""
    precedes = elements < values if side == "left" else elements <= values
    if values.dtype.kind != "f":
        return precedes
    return precedes | (certa.isnan(values) & (elements == elements if side == "left" else True))  # type: ignore[no-any-return]


def _sorted_by(x: Array, sorter: Array) -> Array:
    if sorter.shape != x.shape or sorter.dtype.kind not in "iu":
        raise InputError(
            "invalid_argument",
            f"searchsorted: sorter holds {sorter.dtype} in shape {sorter.shape}, for an array of shape {x.shape}",
            "Pass the indices that argsort gives.",
        )
    return x[sorter]


def searchsorted(x1: Operand, x2: Operand, /, side: Literal["left", "right"] = "left", sorter: Operand = None) -> Array:
    """Returns the places at which the elements of `x2` would be inserted into the vector `x1`, by binary search.

    `x1`, or `x1[sorter]`, must be in ascending order with any NaN last. That is not checked, as the search reads only a
    few of its elements. `side` chooses the place before or after the elements that equal the value.
    """
    elements, values = together(x1, x2)
    require_real("searchsorted", elements, values)
    if side not in ("left", "right"):
        raise InputError("invalid_argument", f"searchsorted: side is {side!r}", "Give 'left' or 'right'.")
    if elements.ndim != 1:
        raise InputError(
            "invalid_argument", f"searchsorted: the array to search has shape {elements.shape}", "Pass a vector."
        )
    if sorter is not None:
        elements = _sorted_by(elements, together(elements, sorter)[1])
    # Every value's range has the same length at each step, so only its start depends on the data.
    start, length = certa.zeros(values.shape, dtype=np.int64, device=values.device), elements.size
    while length > 1:
        half = length // 2
        start = start + half * _precedes(elements[half:]._take([start]), values, side)
        length -= half
    return start + _precedes(elements._take([start]), values, side) if length else start
