"""Products of vectors, matrices and tensors.

A product of two matrices goes to the checked `matmul`. One with a vector reads each element of the other operand once,
so it gains nothing from that, and is recorded as a multiplication and a sum that fuse with their neighbours.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

import certa
from certa import _core, _primitives
from certa._arguments import whole
from certa._array.array import Array, Operand
from certa._array.conversion import asarray, together
from certa._array.reduced_axes import moved, one_axis, other_axes, several_axes
from certa._array.routines import converted, total_type, wraps_integers
from certa._arrays import ArrayLike
from certa._errors import InputError
from certa._promotion import PRODUCT


def promoted(function: str, *operands: Operand) -> list[Array]:
    """The operands as arrays of one type, on one device."""
    arrays = together(*operands)
    first, last = arrays[0], arrays[-1]
    if first.device != last.device:
        raise InputError(
            "invalid_argument",
            f"{function}: one array is on {first.device}, and another on {last.device}",
            "Move one of them to the other's device.",
        )
    if first.dtype is last.dtype:
        return arrays
    return [converted(x, np.promote_types(first.dtype, last.dtype)) for x in arrays]


def _mismatch(function: str, a: Array, b: Array, remedy: str) -> InputError:
    return InputError("shape_mismatch", f"{function}: the shapes {a.shape} and {b.shape} do not match", remedy)


def _require_stacks(function: str, a: Array, b: Array, rank: int) -> None:
    """Requires all but the last `rank` axes to broadcast."""
    if any(
        m != n and 1 not in (m, n) for m, n in zip(a.shape[-rank - 1 :: -1], b.shape[-rank - 1 :: -1], strict=False)
    ):
        raise _mismatch(function, a, b, "Give the other axes equal lengths, or a length of 1.")


def _sum_of_products(a: Array, b: Array, axes: Sequence[int]) -> Array:
    """The operands have one type, and broadcast. Only the total has to fit a narrow integer type."""
    wide = total_type(a.dtype)
    return converted((converted(a, wide) * converted(b, wide))._sum(axes), a.dtype)


def _matrix_product(a: Array, b: Array, allow_tf32: bool = False) -> Array:
    """The product of two stacks of matrices of one type, whose shapes match."""
    is_thin = a.shape[-2] == 1 or b.shape[-1] == 1 or a.size == 0 or b.size == 0
    # The routine neither wraps nor has uint64. Products of 8 or 16 bits cannot overflow the int64 that it gets.
    may_wrap = a.dtype.kind in "iu" and a.dtype.itemsize > 2 and wraps_integers()
    if is_thin or may_wrap or a.dtype == np.uint64:
        return _sum_of_products(a[..., None], b[..., None, :, :], [-2])
    wide = PRODUCT.types[a.dtype.char]
    return converted(_core.record_matmul(converted(a, wide), converted(b, wide), allow_tf32), a.dtype)


def _are_plain_matrices(a: Array, b: Array) -> bool:
    """Whether the product needs none of the rules for types and vectors, which take longer than recording it."""
    left, right = a._shape, b._shape
    are_matrices = len(left) == len(right) == 2 and min(left + right) > 1
    return are_matrices and a._dtype is b._dtype and a._dtype.kind in "fc"


def contracted(a: Array, b: Array, shared: int, summed: int) -> Array:
    """Sums products over the last `summed` axes of `a`, and as many of `b` that follow its first `shared` axes.

    Both operands begin with the shared axes. The result has those, then the rest of a's, and then the rest of b's.
    """
    stack, left, right = a.shape[:shared], a.shape[shared : a.ndim - summed], b.shape[shared + summed :]
    terms = a.shape[a.ndim - summed :]
    if not (left and right and terms):
        a = a._reshape([*a.shape, *[1] * len(right)])
        b = b._reshape([*stack, *[1] * len(left), *terms, *right])
        return _sum_of_products(a, b, range(shared + len(left), a.ndim - len(right))) if terms else a * b
    a = a._reshape([*stack, math.prod(left), math.prod(terms)])
    b = b._reshape([*stack, math.prod(terms), math.prod(right)])
    return _matrix_product(a, b)._reshape([*stack, *left, *right])


def matmul(a: Operand, b: Operand, *, allow_tf32: bool = False) -> ArrayLike:
    """Returns the matrix product of `a` and `b`, as `numpy.matmul` does. Leading dimensions broadcast.

    A product of integers is exact, and raises `InputError` if it overflows. `allow_tf32=True` lets a GPU round float32
    operands to TF32, which keeps 10 of their 23 fraction bits. A product with an `Array` is recorded, and runs when
    its value is needed.
    """
    if type(a) is not Array and type(b) is not Array:
        return _primitives.matmul(a, b, allow_tf32=allow_tf32)
    if type(a) is type(b) and _are_plain_matrices(a, b):
        return _core.record_matmul(a, b, bool(allow_tf32))
    a, b = promoted("matmul", a, b)
    if a.ndim == 0 or b.ndim == 0:
        raise _mismatch("matmul", a, b, "To multiply by a number, use *.")
    if a.shape[-1] != b.shape[-2 if b.ndim > 1 else 0]:
        raise _mismatch("matmul", a, b, "Give the first as many columns as the second has rows.")
    if b.ndim == 1:
        return _sum_of_products(a, b, [-1])
    if a.ndim == 1:
        return _sum_of_products(a[:, None], b, [-2])
    _require_stacks("matmul", a, b, 2)
    return _matrix_product(a, b, bool(allow_tf32))


def matrix_transpose(a: Operand) -> ArrayLike:
    """Swaps the last two dimensions. An `Array` gives a view, and another library's array gives a row-major copy."""
    if type(a) is not Array:
        return _primitives.matrix_transpose(a)
    if a.ndim < 2:
        raise InputError(
            "invalid_argument", f"matrix_transpose: the array has shape {a.shape}", "Pass one with at least two axes."
        )
    return moved(a, a.ndim - 1, a.ndim - 2)


def _tensor_product(function: str, a: Array, b: Array, a_axis: Any, b_axis: Any) -> Array:
    a_axes, b_axes = several_axes(function, a_axis, a.ndim), several_axes(function, b_axis, b.ndim)
    if [a.shape[axis] for axis in a_axes] != [b.shape[axis] for axis in b_axes]:
        raise _mismatch(function, a, b, f"Give the first's axes {a_axes} the lengths of the second's axes {b_axes}.")
    a, b = a._transpose(other_axes(a_axes, a.ndim) + a_axes), b._transpose(b_axes + other_axes(b_axes, b.ndim))
    return contracted(a, b, 0, len(a_axes))


def tensordot(x1: Operand, x2: Operand, /, axes: int | Sequence[Any] = 2) -> Array:
    """Returns the sums of products over pairs of axes, and keeps the other axes of `x1` and then those of `x2`.

    A number n pairs the last n axes of `x1` with the first n of `x2`. Two sequences name the axes of each.
    """
    a, b = promoted("tensordot", x1, x2)
    if isinstance(axes, Sequence):
        if len(axes) == 2 and not any(each is None for each in axes):
            return _tensor_product("tensordot", a, b, *axes)
    elif 0 <= (count := whole(axes, "tensordot: axes")) <= min(a.ndim, b.ndim):
        return _tensor_product("tensordot", a, b, range(-count, 0), range(count))
    raise InputError(
        "invalid_argument",
        f"tensordot: axes is {axes!r}, for the shapes {a.shape} and {b.shape}",
        "Give a number of axes that both arrays have, or a sequence of axes for each.",
    )


def vecdot(x1: Operand, x2: Operand, /, *, axis: int = -1) -> Array:
    """Returns the dot products of the vectors along `axis`, with those of `x1` conjugated. Other axes broadcast."""
    a, b = (moved(x, one_axis("vecdot", axis, x.ndim), x.ndim - 1) for x in promoted("vecdot", x1, x2))
    if a.shape[-1] != b.shape[-1]:
        raise InputError(
            "shape_mismatch",
            f"vecdot: the vectors along axis {axis} have the lengths {a.shape[-1]} and {b.shape[-1]}",
            "Give them one length, as that axis does not broadcast.",
        )
    _require_stacks("vecdot", a, b, 1)
    return _sum_of_products(certa.conj(a), b, [-1])


def dot(a: Operand, b: Operand, /) -> Array:
    """Returns the sums of products over the last axis of `a` and the last but one of `b`, or a vector's only axis.

    For vectors and matrices this is `matmul`. If either operand is a single number, it is `a * b`.
    """
    a, b = promoted("dot", a, b)
    return _tensor_product("dot", a, b, -1, max(b.ndim - 2, 0)) if a.ndim and b.ndim else a * b


def inner(a: Operand, b: Operand, /) -> Array:
    """Returns the sums of products over the last axes of both operands, or `a * b` if either is a single number."""
    a, b = promoted("inner", a, b)
    return _tensor_product("inner", a, b, -1, -1) if a.ndim and b.ndim else a * b


def vdot(a: Operand, b: Operand, /) -> Array:
    """Returns the dot product of the flattened arrays, with `a` conjugated."""
    a, b = promoted("vdot", a, b)
    if a.size != b.size:
        raise _mismatch("vdot", a, b, "Give them the same number of elements.")
    return _sum_of_products(certa.conj(a._reshape([a.size])), b._reshape([b.size]), [0])


def outer(a: Operand, b: Operand, /) -> Array:
    """Returns the matrix of each element of `a` times each element of `b`. Both are flattened first."""
    a, b = promoted("outer", a, b)
    return a._reshape([a.size, 1]) * b._reshape([b.size])  # type: ignore[no-any-return]


def trace(a: Operand, /, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Array:
    """Returns the sums along the diagonal of two axes, in the type that `sum` gives.

    A positive `offset` chooses a diagonal above the main one, and a negative one a diagonal below it.
    """
    x, offset = asarray(a), whole(offset, "trace: offset")
    axes = several_axes("trace", (axis1, axis2), x.ndim)
    x = x._transpose(other_axes(axes, x.ndim) + axes)[..., max(-offset, 0) :, max(offset, 0) :]
    diagonal = x._with_strides([*x.shape[:-2], min(x.shape[-2:])], [*x._strides[:-2], sum(x._strides[-2:])])
    total: Array = certa.sum(diagonal, -1, dtype)
    return total
