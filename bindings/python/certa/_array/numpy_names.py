"""NumPy's spellings of the standard's functions, and its other ways to make an array or to ask about one."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import certa
from certa._array import elementwise, numpy_math, statistics
from certa._array.array import Array, Operand
from certa._array.conversion import asarray
from certa._array.shapes import Integers, axes_of, count_of, lengths_of
from certa._arrays import as_array, dtype_of, shape_of
from certa._errors import InputError

absolute = elementwise.abs
arccosh = elementwise.acosh
arcsinh = elementwise.asinh
arctan2 = elementwise.atan2
arctanh = elementwise.atanh
bitwise_not = elementwise.bitwise_invert
conjugate = elementwise.conj
invert = elementwise.bitwise_invert
left_shift = elementwise.bitwise_left_shift
mod = elementwise.remainder
power = elementwise.pow
right_shift = elementwise.bitwise_right_shift
round = numpy_math.around
true_divide = elementwise.divide
amax = statistics.max
amin = statistics.min


def _holds_an_array(obj: object) -> bool:
    if not isinstance(obj, (list, tuple)):
        return type(obj) is Array
    kinds = set(map(type, obj))
    return Array in kinds or (not kinds.isdisjoint((list, tuple)) and any(map(_holds_an_array, obj)))


def array(
    obj: Operand, /, dtype: Any = None, *, copy: bool | None = True, ndmin: int = 0, device: str | None = None
) -> Array:
    """Returns a copy of `obj` as an `Array`, with leading axes of length 1 added until it has `ndmin`.

    Lists that hold arrays are stacked on the arrays' device. The other arguments are those of `asarray`.
    """
    if type(obj) is not Array and copy is not False and _holds_an_array(obj):
        obj = certa.stack([array(item, dtype) if _holds_an_array(item) else item for item in obj])
    made = asarray(obj, dtype, device=device, copy=copy)
    missing = count_of("array", ndmin, "ndmin") - made.ndim
    return made[(*[None] * missing, ...)] if missing > 0 else made


class _StandsForArray(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return type(instance) is Array

    def __subclasscheck__(cls, kind: type) -> bool:
        return kind in (Array, cls)


class ndarray(metaclass=_StandsForArray):  # noqa: N801
    """Stands for `Array` in `isinstance`. Calling it with a shape and a type gives the same as `empty`."""

    __module__ = "certa"

    def __new__(cls, shape: Integers, dtype: Any = None) -> Any:
        return certa.empty(shape, dtype)


def copy(a: Operand, order: str = "K") -> Array:
    """Returns a copy of `a`. The method is `Array.copy`."""
    return asarray(a).copy(order)


def ascontiguousarray(a: Operand, dtype: Any = None) -> Array:
    """Returns `a` with at least one axis, and copies it unless its elements lie in row-major order without gaps."""
    x = array(a, dtype, copy=None, ndmin=1)
    steps = [math.prod(x.shape[axis + 1 :]) for axis in range(x.ndim)]
    is_dense = all(length == 1 or found == step for length, found, step in zip(x.shape, x._strides, steps, strict=True))
    return x if is_dense else x.copy()


def shape(a: Operand) -> tuple[int, ...]:
    """Returns the length of each axis of `a`."""
    return shape_of(a)


def ndim(a: Operand) -> int:
    """Returns the number of axes of `a`."""
    return len(shape_of(a))


def size(a: Operand, axis: Integers | None = None) -> int:
    """Returns the number of elements of `a` along `axis`, or by default in all."""
    lengths = shape_of(a)
    return math.prod(lengths[place] for place in axes_of("size", axis, len(lengths)))


def iscomplexobj(x: Operand) -> bool:
    """Returns whether the type of `x` is complex, whatever its values are."""
    return dtype_of(as_array(x)).kind == "c"


def isrealobj(x: Operand) -> bool:
    """Returns whether the type of `x` is not complex."""
    return not iscomplexobj(x)


def identity(n: int, dtype: Any = None, *, device: str | None = None) -> Array:
    """Returns the identity matrix with `n` rows."""
    return certa.eye(count_of("identity", n, "n"), dtype=dtype, device=device)


def _coordinates(lines: list[Array], is_sparse: bool) -> tuple[Array, ...]:
    """Each line along an axis of its own, and unless `is_sparse` repeated along the others."""
    return tuple(certa.meshgrid(*lines, indexing="ij", sparse=is_sparse))


def _counting_lines(function: str, lengths: Integers, dtype: Any, device: str | None) -> list[Array]:
    return [certa.arange(length, dtype=dtype, device=device) for length in lengths_of(function, lengths)]


def indices(dimensions: Integers, dtype: Any = np.int64, sparse: bool = False, *, device: str | None = None) -> Any:
    """Returns an array whose item k holds each element's index along axis k of the shape `dimensions`.

    With `sparse=True` the items come as a tuple, and each has length 1 along the other axes.
    """
    grids = _coordinates(_counting_lines("indices", dimensions, dtype, device), sparse)
    if sparse:
        return grids
    return certa.stack(grids) if grids else certa.empty(0, dtype, device=device)


def fromfunction(
    function: Callable[..., Any], shape: Integers, *, dtype: Any = np.float64, device: str | None = None, **options: Any
) -> Any:
    """Calls `function` once, with an array of indices for each axis of `shape` and with `options`.

    The indices are lazy, so they take no memory.
    """
    return function(*_coordinates(_counting_lines("fromfunction", shape, dtype, device), False), **options)


class _Grid:
    """Makes coordinates from the slices that it is indexed with."""

    def __init__(self, name: str, *, is_sparse: bool) -> None:
        self._name = name
        self._is_sparse = is_sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if not isinstance(key, tuple):
            return self._line(key)
        lines = [self._line(part) for part in key]
        dtype = certa.result_type(np.int64, *lines)
        grids = _coordinates([asarray(line, dtype) for line in lines], self._is_sparse)
        return grids if self._is_sparse else certa.stack(grids)

    def _line(self, part: object) -> Any:
        if not isinstance(part, slice) or part.stop is None:
            raise InputError("invalid_argument", f"{self._name}: a subscript is {part!r}", "Give slices with a stop.")
        start = 0 if part.start is None else part.start
        if isinstance(part.step, (complex, np.complexfloating)):
            return certa.linspace(start, part.stop, int(abs(complex(part.step))))
        return certa.arange(start, part.stop, 1 if part.step is None else part.step)


mgrid = _Grid("mgrid", is_sparse=False)
mgrid.__doc__ = """Stacks the coordinates of a grid into one array, when it is indexed with slices.

An example is `mgrid[0:4, 0:1:5j]`. An imaginary step is a number of points, and then the stop is included.
"""
ogrid = _Grid("ogrid", is_sparse=True)
ogrid.__doc__ = """Is like `mgrid`, but gives a tuple of arrays, each of which has length 1 along the other axes."""
