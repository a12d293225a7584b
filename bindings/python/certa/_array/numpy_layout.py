"""NumPy's functions that rearrange, join, split and pad arrays, in terms of the standard's."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

import certa
from certa._arguments import whole
from certa._array.array import Array, Operand
from certa._array.conversion import asarray, together
from certa._array.methods import read_only, require_row_major
from certa._array.shapes import Integers, axes_of, axis_of, integers, lengths_of
from certa._errors import InputError


def transpose(a: Operand, axes: Integers | None = None) -> Array:
    """Returns a view with the axes in the given order, or by default reversed. The method is `Array.transpose`."""
    x = asarray(a)
    order = list(range(x.ndim))[::-1] if axes is None else axes_of("transpose", axes, x.ndim)
    if len(order) != x.ndim:
        raise InputError(
            "invalid_argument", f"transpose: the axes {axes} do not suit the shape {x.shape}", "Name each axis once."
        )
    return certa.permute_dims(x, order)


def swapaxes(a: Operand, axis1: int, axis2: int) -> Array:
    """Returns a view with two axes swapped. The method is `Array.swapaxes`."""
    x = asarray(a)
    first, second = axis_of("swapaxes", axis1, x.ndim), axis_of("swapaxes", axis2, x.ndim)
    order = list(range(x.ndim))
    order[first], order[second] = second, first
    return certa.permute_dims(x, order)


def ravel(a: Operand, order: str = "C") -> Array:
    """Returns the elements along one axis in row-major order. The method is `Array.ravel`.

    As in NumPy, it is a view if they lie in that order without gaps, and otherwise a copy.
    """
    require_row_major("ravel", order)
    x = certa.ascontiguousarray(a)
    return certa.reshape(x, x.size)


def flipud(m: Operand) -> Array:
    """Returns a view with the first axis reversed."""
    return certa.flip(m, axis_of("flipud", 0, certa.ndim(m)))


def fliplr(m: Operand) -> Array:
    """Returns a view with the second axis reversed."""
    return certa.flip(m, axis_of("fliplr", 1, certa.ndim(m)))


def _with_rank(arrays: Iterable[Operand], rank: int) -> list[Array]:
    return [certa.array(x, copy=None, ndmin=rank) for x in together(*arrays)]


def atleast_1d(*arrays: Operand) -> Any:
    """Returns each array as a view with one axis or more. Several come as a tuple."""
    views = _with_rank(arrays, 1)
    return views[0] if len(views) == 1 else tuple(views)


def atleast_2d(*arrays: Operand) -> Any:
    """Returns each array as a view with two axes or more, the new ones first. Several come as a tuple."""
    views = _with_rank(arrays, 2)
    return views[0] if len(views) == 1 else tuple(views)


def concatenate(arrays: Iterable[Operand], /, axis: int | None = 0) -> Array:
    """Joins arrays along an axis that they have, as `concat` does. `axis=None` flattens them first."""
    return certa.concat(arrays, axis=axis)


def append(arr: Operand, values: Operand, axis: int | None = None) -> Array:
    """Returns `arr` followed by `values` along `axis`. By default both are flattened."""
    return certa.concat([arr, values], axis=axis)


def hstack(arrays: Iterable[Operand], /) -> Array:
    """Joins arrays along their second axis, and vectors end to end."""
    pieces = _with_rank(arrays, 1)
    return certa.concat(pieces, axis=int(any(piece.ndim > 1 for piece in pieces)))


def vstack(arrays: Iterable[Operand], /) -> Array:
    """Joins arrays along their first axis. A vector counts as one row."""
    return certa.concat(_with_rank(arrays, 2), axis=0)


def dstack(arrays: Iterable[Operand], /) -> Array:
    """Joins arrays along their third axis. A matrix counts as one layer, and a vector as one row of a layer."""
    return certa.concat([x[..., None] if x.ndim == 2 else x for x in _with_rank(arrays, 2)], axis=2)


def column_stack(arrays: Iterable[Operand], /) -> Array:
    """Joins arrays along their second axis. A vector counts as one column."""
    return certa.concat([x[:, None] if x.ndim == 1 else x for x in _with_rank(arrays, 1)], axis=1)


def _split(function: str, given: Operand, sections: Integers, axis: int) -> list[Array]:
    x = asarray(given)
    axis = axis_of(function, axis, x.ndim)
    length, cuts = x.shape[axis], integers(sections, f"{function}: a place or a number of sections")
    if not np.iterable(sections):
        count = cuts[0]
        if count < 1 or (function == "split" and length % count):
            raise InputError(
                "invalid_argument",
                f"{function}: an axis of length {length} cannot be cut into {count} sections",
                "Give a positive number, and use array_split if it does not divide the length.",
            )
        cuts = [k * (length // count) + min(k, length % count) for k in range(1, count)]
    return [x[(*[slice(None)] * axis, slice(*bounds))] for bounds in pairwise([0, *cuts, length])]


def split(ary: Operand, indices_or_sections: Integers, axis: int = 0) -> list[Array]:
    """Returns views of a number of equal sections along `axis`, or of the sections between a list of places."""
    return _split("split", ary, indices_or_sections, axis)


def array_split(ary: Operand, indices_or_sections: Integers, axis: int = 0) -> list[Array]:
    """Does what `split` does, but makes the first sections longer by one if they cannot all be equal."""
    return _split("array_split", ary, indices_or_sections, axis)


def diagonal(a: Operand, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """Returns a read-only view of a diagonal of two axes, as the last axis. The method is `Array.diagonal`.

    A positive `offset` chooses a diagonal above the main one.
    """
    x, offset = asarray(a), whole(offset, "diagonal: offset")
    x = certa.moveaxis(x, axes_of("diagonal", (axis1, axis2), x.ndim), (-2, -1))
    x = x[..., max(-offset, 0) :, max(offset, 0) :]
    return read_only(x._with_strides([*x.shape[:-2], min(x.shape[-2:])], [*x._strides[:-2], sum(x._strides[-2:])]))  # type: ignore[no-any-return]


def diag(v: Operand, k: int = 0) -> Array:
    """Returns diagonal `k` of a matrix, or for a vector the square matrix that has it there and zeros elsewhere."""
    x, k = asarray(v), whole(k, "diag: k")
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise InputError("shape_mismatch", f"diag: the array has shape {x.shape}", "Pass a vector or a matrix.")
    by_column = pad(x, (max(k, 0), max(-k, 0)))
    is_on_diagonal = certa.eye(by_column.size, k=k, dtype=np.bool, device=x.device)
    return certa.where(is_on_diagonal, by_column, certa.zeros((), x.dtype, device=x.device))


def flatnonzero(a: Operand) -> Array:
    """Returns the indices of the non-zero elements of the flattened array. It waits for their number."""
    return certa.nonzero(ravel(a))[0]


def argwhere(a: Operand) -> Array:
    """Returns a matrix with the indices of one non-zero element in each row. It waits for their number."""
    x = asarray(a)
    return certa.stack(certa.nonzero(atleast_1d(x)), axis=1)[:, : x.ndim]


def _pair_for_each_axis(name: str, given: Any, rank: int) -> Any:
    try:
        return np.broadcast_to(np.asarray(given), (rank, 2)).tolist()
    except ValueError:
        raise InputError(
            "shape_mismatch",
            f"pad: {name} is {given!r}, and the array has {rank} axes",
            "Give one number, one pair (before, after), or a pair for each axis.",
        ) from None


def _folded(places: Any, period: int, mirror: int) -> Any:
    within = places % period
    return certa.minimum(within, mirror - within)


# For each mode, the index inside an axis of length n from which a place outside it takes its value.
_PAD_SOURCES: dict[str, Any] = {
    "edge": lambda places, n: certa.clip(places, 0, n - 1),
    "wrap": lambda places, n: places % n,
    "reflect": lambda places, n: _folded(places, max(2 * n - 2, 1), 2 * n - 2),
    "symmetric": lambda places, n: _folded(places, 2 * n, 2 * n - 1),
}


def _padded_with_constants(x: Array, axis: int, widths: Sequence[int], values: Sequence[Any]) -> Array:
    before, after = (
        certa.full((*x.shape[:axis], width, *x.shape[axis + 1 :]), value, x.dtype, device=x.device)
        for width, value in zip(widths, values, strict=True)
    )
    return certa.concat([before, x, after], axis=axis)


def pad(array: Operand, pad_width: Any, mode: str = "constant", *, constant_values: Any = None) -> Array:
    """Returns `array` with a border around it.

    Args:
        array: The array.
        pad_width: The border's width, as one number, one pair (before, after), or a pair for each axis.
        mode: "constant" fills the border with `constant_values`, and "edge" with the nearest element. "wrap" repeats
            the array. "reflect" mirrors it about its outermost elements, and "symmetric" about its edges.
        constant_values: The constants, in any form that `pad_width` may have. By default they are 0.
    """
    x = asarray(array, copy=True)
    if mode != "constant" and (mode not in _PAD_SOURCES or constant_values is not None):
        raise InputError(
            "unsupported",
            f"pad: mode is {mode!r}, and constant_values is {constant_values!r}",
            f"Choose from constant, {', '.join(_PAD_SOURCES)}. Only the first takes constant_values.",
        )
    constants = _pair_for_each_axis("constant_values", 0 if constant_values is None else constant_values, x.ndim)
    for axis, pair in enumerate(_pair_for_each_axis("pad_width", pad_width, x.ndim)):
        before, after = lengths_of("pad", pair, "pad_width")
        if before == after == 0:
            continue
        if mode == "constant":
            x = _padded_with_constants(x, axis, (before, after), constants[axis])
        elif length := x.shape[axis]:
            places = certa.arange(-before, length + after, device=x.device)
            x = certa.take(x, _PAD_SOURCES[mode](places, length), axis=axis)
        else:
            raise InputError("shape_mismatch", f"pad: axis {axis} is empty", 'Use the mode "constant".')
    return x
