"""Functions that show an array's elements in another arrangement. They give views, which cost no memory."""

from typing import Any

from certa._array.array import Array, Operand
from certa._array.conversion import asarray, together
from certa._array.shapes import Integers, axes_of, axis_of, common_shape, integers, lengths_of
from certa._errors import InputError


def broadcast_shapes(*shapes: Integers) -> tuple[int, ...]:
    """Returns the shape that arrays of these shapes broadcast to."""
    return common_shape("broadcast_shapes", shapes)


def broadcast_to(x: Operand, /, shape: Integers) -> Array:
    """Returns a view of `x` with new leading axes, and with axes of length 1 stretched.

    A view that shows an element twice cannot be assigned to.
    """
    return asarray(x)._broadcast_to(lengths_of("broadcast_to", shape))


def broadcast_arrays(*arrays: Operand) -> list[Array]:
    """Returns views of the arrays, all broadcast to one shape."""
    given = together(*arrays)
    shape = common_shape("broadcast_arrays", [array.shape for array in given])
    return [broadcast_to(array, shape) for array in given]


def reshape(x: Operand, /, shape: Integers, *, copy: bool | None = None) -> Array:
    """Returns the elements of `x`, in row-major order, under another shape. One length may be -1, and is then inferred.

    The result is a view wherever strides allow that. `copy=True` always copies, and `copy=False` raises `InputError`
    in place of copying. The method is `Array.reshape`.
    """
    x = asarray(x, copy=True if copy else None)
    reshaped: Any = x._reshape(integers(shape, "reshape: a length"))
    if copy is False and not reshaped._shares_memory_with(x):
        raise InputError(
            "invalid_argument",
            f"reshape: copy is False, but no view gives this array of shape {x.shape} the shape {reshaped.shape}",
            "Allow a copy.",
        )
    return reshaped  # type: ignore[no-any-return]


def expand_dims(x: Operand, /, axis: Integers = 0) -> Array:
    """Returns a view of `x` with a new axis of length 1 at each place that `axis` names in the result."""
    x = asarray(x)
    named = integers(axis, "expand_dims: an axis")
    shape = list(x.shape)
    for place in sorted(axes_of("expand_dims", named, x.ndim + len(named))):
        shape.insert(place, 1)
    return reshape(x, shape)


def squeeze(x: Operand, /, axis: Integers | None = None) -> Array:
    """Returns a view of `x` without the named axes of length 1, or by default without any such axis.

    The method is `Array.squeeze`.
    """
    x = asarray(x)
    named = axes_of("squeeze", axis, x.ndim)
    if axis is not None and any(x.shape[place] != 1 for place in named):
        raise InputError(
            "shape_mismatch",
            f"squeeze: axis {axis} cannot be removed from the shape {x.shape}",
            "Name only axes of length 1.",
        )
    return reshape(x, [length for place, length in enumerate(x.shape) if length != 1 or place not in named])


def permute_dims(x: Operand, /, axes: Integers | None = None) -> Array:
    """Returns a view whose axis i is axis `axes[i]` of `x`. By default the axes are reversed.

    The method is `Array.transpose`.
    """
    x = asarray(x)
    order = list(reversed(range(x.ndim))) if axes is None else axes_of("permute_dims", axes, x.ndim)
    if len(order) != x.ndim:
        raise InputError(
            "invalid_argument", f"permute_dims: the axes {axes} do not suit the shape {x.shape}", "Name each axis once."
        )
    return x._transpose(order)  # type: ignore[no-any-return]


def moveaxis(x: Operand, source: Integers, destination: Integers, /) -> Array:
    """Returns a view of `x` with the axes `source` at the places `destination`. The others keep their order."""
    x = asarray(x)
    moved, places = axes_of("moveaxis", source, x.ndim), axes_of("moveaxis", destination, x.ndim)
    if len(moved) != len(places):
        raise InputError(
            "invalid_argument",
            f"moveaxis: the axes {source} cannot go to the places {destination}",
            "Give one place for each axis.",
        )
    order = [axis for axis in range(x.ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return x._transpose(order)  # type: ignore[no-any-return]


def flip(x: Operand, /, axis: Integers | None = None) -> Array:
    """Returns a view of `x` with its elements in reverse order along the named axes, or by default along all."""
    x = asarray(x)
    named = axes_of("flip", axis, x.ndim)
    steps = [slice(None, None, -1 if place in named else 1) for place in range(x.ndim)]
    return x[(*steps, ...)]  # type: ignore[no-any-return]


def unstack(x: Operand, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Returns a view of `x` for each position along `axis`, without that axis."""
    x = asarray(x)
    rows = moveaxis(x, axis_of("unstack", axis, x.ndim), 0)
    return tuple(rows[place, ...] for place in range(len(rows)))
