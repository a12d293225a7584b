"""Hands operands to the library, and gives results back as the kind of array that came in."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from certa._context import current
from certa._core import KnownLibrary
from certa._errors import InputError
from certa._libraries import LIBRARIES, AnyLibrary

Array: TypeAlias = Any
"""A NumPy array or what converts to one, or an array with DLPack, such as CuPy's or PyTorch's."""

Types: TypeAlias = dict[str, np.dtype[Any]]
"""What a call computes in, by NumPy's character for the type of its host operands."""


def types(**sources: str) -> Types:
    return {char: np.dtype(target) for target, chars in sources.items() for char in chars}


NUMBERS = types(int32="?bBhHi", int64="IlLqQ", float32="ef", float64="d", complex64="F", complex128="D")
FLOATS = types(float32="ef", float64="?bBhHiIlLqQd", complex64="F", complex128="D")


def namespace(value: Array) -> Any:
    library = LIBRARIES[type(value)]
    return library.module if library else np


def shape_of(value: Array) -> tuple[int, ...]:
    return tuple(value.shape) if hasattr(value, "shape") else np.shape(value)


def as_array(value: Array) -> Array:
    """Another library's array as it is, and anything else as NumPy's."""
    if type(value) is np.ndarray or LIBRARIES[type(value)]:
        return value
    if isinstance(value, np.ma.MaskedArray):
        raise InputError("unsupported", "an array is masked", "Pass its filled() or its compressed().")
    try:
        return np.asarray(value)
    except ValueError as failure:
        raise InputError(
            "invalid_argument", f"an array is not rectangular: {failure}", "Give rows of one length."
        ) from None


def dtype_of(array: Array) -> np.dtype[Any]:
    name = str(array.dtype).rpartition(".")[2]
    if name not in np.sctypeDict:
        raise InputError("unsupported", f"an array holds {name}", "Convert it to float32 or float64.")
    return np.dtype(name)


def on_host(array: Array, table: Types, common: np.dtype[Any] | None = None) -> Array:
    """A NumPy array in the type that `table` gives for its own, or for `common`."""
    given = common or array.dtype
    target = table.get(given.char)
    if target is None:
        names = ", ".join(dict.fromkeys(map(str, table.values())))
        raise InputError("unsupported", f"an array holds {given}", f"Convert it to one of {names}.")
    if array.dtype is target:
        return array
    if array.dtype.char in "LQ" and target.kind == "i" and array.size > 0 and array.max() > np.iinfo(target).max:
        raise InputError("invalid_input", f"{array.max()} does not fit in {target}", "Convert the array to float64.")
    return array.astype(target, copy=False)


def _common_type(values: Sequence[Array], arrays: Sequence[Array]) -> np.dtype[Any] | None:
    """As NumPy promotes, where Python's own numbers take the arrays' precision. None if nothing needs promoting."""
    if len(arrays) == 1 or all(array.dtype == arrays[0].dtype for array in arrays):
        return None
    kinds = [
        value if type(value) in (int, float, complex) else array.dtype if type(array) is np.ndarray else dtype_of(array)
        for value, array in zip(values, arrays, strict=True)
    ]
    try:
        common = np.result_type(*kinds)
    except TypeError as failure:
        raise InputError("unsupported", f"the operands are not all numbers: {failure}", "Convert them.") from None
    # Narrowing a large Python integer would wrap it.
    is_large = common.kind in "biu" and any(type(kind) is int and abs(kind) >= 2**31 for kind in kinds)
    return np.dtype(np.int64) if is_large else common


class Call:
    """The context for some operands, and the way to pass them in and results out."""

    __slots__ = ("library", "session")

    def __init__(self, values: Sequence[Array], device: str = "auto") -> None:
        self.library: AnyLibrary | None = None
        for value in values:
            if library := LIBRARIES[type(value)]:
                self.library = library
                if (gpu := library.gpu_of(value)) >= 0:
                    device = f"cuda:{gpu}"
                    break
        self.session = current(device)

    def send(self, array: Array) -> Any:
        library = LIBRARIES[type(array)]
        return library.send(array, self.session) if library else array

    def receive(self, result: Any) -> Array:
        if self.library:
            return self.library.receive(result)
        return result if result.ndim else result[()]

    def operands(self, values: Sequence[Array], table: Types) -> list[Any]:
        """Host operands are converted to one type. Another library's are never copied."""
        arrays = [as_array(value) for value in values]
        common = _common_type(values, arrays)
        return [on_host(array, table, common) if type(array) is np.ndarray else self.send(array) for array in arrays]


def apply(function: Callable[..., Any], table: Types, values: tuple[Array, ...], *options: object) -> Array:
    """Calls a function of `_core` that takes a session, operands and options, and gives one array."""
    # One or two operands that are alike need no conversion, and take a shorter way.
    first, last = values[0], values[-1]
    kind = type(first)
    if kind is type(last) is np.ndarray and first.dtype is last.dtype is table.get(first.dtype.char):
        result = function(current(), *values, *options)
        return result if result.ndim else result[()]
    if kind is type(last) and isinstance(library := LIBRARIES[kind], KnownLibrary):
        return library.apply(function, values, options)
    call = Call(values)
    return call.receive(function(call.session, *call.operands(values, table), *options))
