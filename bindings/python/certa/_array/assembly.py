"""Functions that build a new array from the elements of others, by picking, joining or repeating them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from certa import _primitives
from certa._array.array import Array, Operand
from certa._array.conversion import asarray, astype, eval, together
from certa._array.creation import positions, zeros
from certa._array.dtypes import result_type
from certa._array.elementwise import maximum, minimum, where
from certa._array.manipulation import broadcast_to, expand_dims, reshape
from certa._array.shapes import Integers, axis_of, count_of, integers, lengths_of
from certa._errors import InputError

# A lazy join reads every piece for each element of the result. That beats waiting for each piece's copy only while
# the pieces are few and small.
_MAX_LAZY_PIECES = 4
_MAX_LAZY_READS = 2**16


def _with_axis(function: str, x: Operand, axis: int | None) -> tuple[Array, int]:
    """The array and its axis. None stands for the one axis of the flattened array."""
    x = asarray(x)
    return (reshape(x, -1), 0) if axis is None else (x, axis_of(function, axis, x.ndim))


def _with_lengths(shape: tuple[int, ...], axis: int, *lengths: int) -> tuple[int, ...]:
    """The shape with these lengths in place of one axis."""
    return (*shape[:axis], *lengths, *shape[axis + 1 :])


def _positions_along(device: str, length: int, axis: int, rank: int) -> Array:
    return positions(device, *_with_lengths((1,) * rank, axis, length))


def _integer_array(function: str, what: str, given: Operand, device: str) -> Array:
    array = given if type(given) is Array else asarray(given, device=device)
    if array.dtype.kind in "iu":
        return array
    # An empty list has no type of its own.
    if array.size == 0 and isinstance(given, (list, tuple, range)):
        return astype(array, np.int64)
    raise InputError("invalid_input", f"{function}: the {what} hold {array.dtype}", "Give integers.")


def _gathered(x: Array, indices: Array, axis: int) -> Array:
    """What `indices` pick along `axis`, whose place their shape takes."""
    if axis == 0:
        return x._take([indices])
    leading: Any = x._transpose([axis, *range(axis), *range(axis + 1, x.ndim)])
    taken = leading._take([indices])
    rank = indices.ndim
    order = [*range(rank, rank + axis), *range(rank), *range(rank + axis, taken.ndim)]
    # The copy is fused with the gather, and makes it run in the result's row-major order.
    return asarray(taken._transpose(order), copy=True)


def take(x: Operand, indices: Operand, /, axis: int | None = None) -> Array:
    """Returns the elements at `indices` along `axis`, or by default those of the flattened array.

    A negative index counts from the end. One that is out of range raises `InputError` when the result is needed.
    """
    x, axis = _with_axis("take", together(x, indices)[0] if type(indices) is Array else x, axis)
    return _gathered(x, _integer_array("take", "indices", indices, x.device), axis)


def take_along_axis(x: Operand, indices: Operand, /, axis: int | None = -1) -> Array:
    """Returns the elements that each line of `indices` along `axis` picks from the matching line of `x`.

    The two have the same number of axes, and their other axes are broadcast. It suits the results of `argsort`.
    """
    function = "take_along_axis"
    x, axis = _with_axis(function, together(x, indices)[0] if type(indices) is Array else x, axis)
    indices = _integer_array(function, "indices", indices, x.device)
    others = zip(_with_lengths(x.shape, axis, 1), indices.shape, strict=False)
    if indices.ndim != x.ndim or any(m != n and 1 not in (m, n) for m, n in others):
        raise InputError(
            "shape_mismatch",
            f"{function}: the array has shape {x.shape}, and the indices have shape {indices.shape}",
            f"Give them the same number of axes, with lengths that broadcast except along axis {axis}.",
        )
    subscripts = [_positions_along(x.device, length, place, x.ndim) for place, length in enumerate(x.shape)]
    subscripts[axis] = indices
    return x._take(subscripts)  # type: ignore[no-any-return]


def _pieces(function: str, arrays: Iterable[Operand]) -> list[Array]:
    pieces = together(*arrays) if np.iterable(arrays) else []
    if not pieces:
        raise InputError("invalid_argument", f"{function}: there are no arrays to join", "Pass a list of one or more.")
    if len(devices := {piece.device for piece in pieces}) > 1:
        raise InputError(
            "invalid_argument",
            f"{function}: the arrays are on {' and '.join(sorted(devices))}",
            "Move them to one device.",
        )
    return pieces


def _joined_lazily(pieces: list[Array], axis: int, shape: tuple[int, ...]) -> Array:
    """Extends each piece along the whole axis by repeating its ends, and chooses among them by position."""
    device, length = pieces[0].device, shape[axis]
    places = broadcast_to(_positions_along(device, length, axis, len(shape)), shape)
    joined, start = pieces[0], 0
    for piece in pieces:
        count, extended = piece.shape[axis], piece
        if count > 1:
            indices = maximum(positions(device, length) - start, 0) if start > 0 else positions(device, length)
            extended = _gathered(piece, minimum(indices, count - 1) if start + count < length else indices, axis)
        joined = where(places < start, joined, extended) if start > 0 else extended
        start += count
    return joined


def _joined(pieces: list[Array], axis: int) -> Array:
    dtype = result_type(*{piece.dtype for piece in pieces})
    shape = _with_lengths(pieces[0].shape, axis, sum(piece.shape[axis] for piece in pieces))
    filled = [astype(piece, dtype, copy=False) for piece in pieces if piece.size > 0]
    if len(filled) == 1:
        return asarray(filled[0], copy=True)
    if 1 < len(filled) <= _MAX_LAZY_PIECES and len(filled) * math.prod(shape) <= _MAX_LAZY_READS:
        return _joined_lazily(filled, axis, shape)
    joined, start = zeros(shape, dtype, device=pieces[0].device), 0
    for piece in filled:
        joined[(*[slice(None)] * axis, slice(start, start + piece.shape[axis]))] = piece
        start += piece.shape[axis]
    return joined


def _mismatch(function: str, pieces: list[Array], place: int, remedy: str) -> InputError:
    cause = f"array 0 has shape {pieces[0].shape}, and array {place} has shape {pieces[place].shape}"
    return InputError("shape_mismatch", f"{function}: {cause}", remedy)


def concat(arrays: Iterable[Operand], /, axis: int | None = 0) -> Array:
    """Returns the arrays joined along an existing axis, in their promoted type. With `axis=None` they are flattened.

    A join of up to four small arrays is recorded like any other operation. Any other is copied at once.
    """
    pieces = _pieces("concat", arrays)
    if axis is None:
        return _joined([reshape(piece, -1) for piece in pieces], 0)
    first = pieces[0]
    axis = axis_of("concat", axis, first.ndim)
    for place, piece in enumerate(pieces):
        if piece.ndim != first.ndim or _with_lengths(piece.shape, axis) != _with_lengths(first.shape, axis):
            raise _mismatch("concat", pieces, place, f"Make the shapes equal, apart from the length of axis {axis}.")
    return _joined(pieces, axis)


def stack(arrays: Iterable[Operand], /, axis: int = 0) -> Array:
    """Returns arrays of one shape joined along a new axis, in their promoted type."""
    pieces = _pieces("stack", arrays)
    axis = axis_of("stack", axis, pieces[0].ndim + 1)
    for place, piece in enumerate(pieces):
        if piece.shape != pieces[0].shape:
            raise _mismatch("stack", pieces, place, "Give arrays of one shape, or use concat.")
    return _joined([expand_dims(piece, axis) for piece in pieces], axis)


def roll(x: Operand, /, shift: Integers, axis: Integers | None = None) -> Array:
    """Returns `x` with its elements moved `shift` places along `axis`. Those that pass the end come round to the start.

    Either argument may be a tuple. By default the flattened array is rolled, and then given its shape again.
    """
    x = asarray(x)
    if axis is None:
        return reshape(roll(reshape(x, -1), shift, 0), x.shape)
    shifts = integers(shift, "roll: a shift")
    axes = [axis_of("roll", number, x.ndim) for number in integers(axis, "roll: an axis")]
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise InputError(
            "invalid_argument",
            f"roll: the shifts {shift} do not suit the axes {axis}",
            "Give one shift, or one for each axis.",
        )
    totals = [0] * x.ndim
    for place in range(len(axes) if len(shifts) == 1 else len(shifts)):
        totals[axes[place % len(axes)]] += shifts[place % len(shifts)]
    moved = [place for place, total in enumerate(totals) if x.size > 0 and total % x.shape[place]]
    for place in moved:
        # A negative index counts from the end, which is what brings elements round.
        x = _gathered(x, positions(x.device, x.shape[place]) - totals[place] % x.shape[place], place)
    return x if moved else asarray(x, copy=True)


def _repeated(x: Array, count: int, axis: int, *, is_whole: bool) -> Array:
    """A copy with the whole axis, or else each of its elements, `count` times over."""
    length = x.shape[axis]
    lengths = (count, length) if is_whole else (length, count)
    stretched = broadcast_to(expand_dims(x, axis if is_whole else axis + 1), _with_lengths(x.shape, axis, *lengths))
    return reshape(stretched, _with_lengths(x.shape, axis, length * count), copy=True)


def tile(x: Operand, repetitions: Integers, /) -> Array:
    """Returns `x` repeated as a whole, `repetitions[i]` times along axis i.

    Whichever of the shape and the repetitions is shorter gets ones in front.
    """
    x = asarray(x)
    counts = lengths_of("tile", repetitions, "repetitions")
    tiled = reshape(x, [*[1] * (len(counts) - x.ndim), *x.shape], copy=True)
    for axis, count in enumerate(counts, tiled.ndim - len(counts)):
        if count != 1:
            tiled = _repeated(tiled, count, axis, is_whole=True)
    return tiled


def _sources_of_repeats(counts: Array) -> Array:
    """Each position `i`, `counts[i]` times over."""
    counts = astype(counts, np.int64, copy=False)
    least: Any = counts._min(None)
    total: Any = counts._sum(None)
    eval(least, total)
    if least < 0:
        raise InputError("invalid_input", f"repeat: one of the repeats is {least}", "Give no negative number.")
    # Each run's start is marked with its position, which a running maximum then spreads over the run. An empty run
    # starts where the next does, and the later mark wins. Those at the very end fall on a spare element.
    marks = zeros(int(total) + 1, np.int64, device=counts.device)
    marks._put([_primitives.cumsum(counts) - counts], positions(counts.device, counts.size))
    return _primitives.cummax(marks)[:-1]  # type: ignore[no-any-return]


def repeat(x: Operand, repeats: Operand, /, axis: int | None = None) -> Array:
    """Returns `x` with each element repeated along `axis`, or by default along the flattened array.

    `repeats` is one count, or a count for each position. An array of counts is evaluated at once, as it decides the
    result's shape.
    """
    x, axis = _with_axis("repeat", x, axis)
    if isinstance(repeats, (int, np.integer)):
        return _repeated(x, count_of("repeat", int(repeats), "repeats"), axis, is_whole=False)
    counts = _integer_array("repeat", "repeats", repeats, x.device)
    if counts.shape in ((), (1,)):
        return repeat(x, int(counts), axis)
    if counts.shape != (x.shape[axis],):
        raise InputError(
            "shape_mismatch",
            f"repeat: repeats of shape {counts.shape} do not suit an axis of length {x.shape[axis]}",
            "Give one count, or one for each position along the axis.",
        )
    return _gathered(x, _sources_of_repeats(counts) if counts.size > 0 else counts, axis)
