"""The class of certa's own arrays, and its connection to `_core`."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Iterator
from typing import Any, Self, TypeAlias

import numpy as np

import certa
from certa import _core
from certa._array.errstate import NON_FINITE_RULES, rules
from certa._array.methods import Methods
from certa._context import last_report, session_on
from certa._errors import InputError
from certa._libraries import LIBRARIES, Library

Operand: TypeAlias = Any
"""An `Array`, a Python number, or anything that `asarray` takes."""

DTYPES = [np.dtype(name) for name in _core.dtype_names]
"""The types that an array can hold. `_core` knows each by its place here."""
OPERATIONS = {name: number for number, name in enumerate(_core.operation_names)}
"""`_core`'s number for each element-wise operation."""

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12")
_DLPACK_CPU, _DLPACK_CUDA = 1, 2


def _unary(name: str) -> Callable[[Array], Array]:
    number = OPERATIONS[name]
    return lambda x: _core.apply_to_one(number, x)


def _binary(name: str) -> tuple[Callable[[Array, Operand], Array], ...]:
    """Makes an operator's three methods: the plain one, the reflected one, and the one that assigns."""
    number, apply = OPERATIONS[name], _core.apply_to_two

    def in_place(x: Array, other: Operand) -> Array:
        return assign_result(name, x, apply(number, x, other))

    return _core.operator_method(number, False, _takes_over), _core.operator_method(number, True, _takes_over), in_place


_NEVER_TAKE_OVER = {bool, int, float, complex, list, tuple, np.ndarray}


def _takes_over(other: object) -> bool:
    """Whether an operator is for its other operand to handle, as it is for a Dask array, a string or None."""
    kind = type(other)
    return not (
        kind is Array or kind in _NEVER_TAKE_OVER or isinstance(other, (np.ndarray, np.number, np.bool, int, float))
    )


def assign_result(name: str, target: Array, result: Any) -> Array:
    """Stores a result in the operation's first operand or its `out`. As in NumPy, a float never becomes an integer."""
    if result._dtype is not target._dtype and not np.can_cast(result._dtype, target._dtype, "same_kind"):
        raise InputError(
            "invalid_argument",
            f"{name}: the result holds {result._dtype}, and cannot be stored in an array of {target._dtype}",
            "Write `a = a + b` in place of `a += b`, or convert the array with astype first.",
        )
    target._assign(result)
    return target


class Array(Methods, _core.LazyArray):
    """An n-dimensional array on the CPU or on one GPU, whose operations are recorded, fused and checked.

    It follows the Python array API standard, and NumPy where the standard is silent. Make one with `asarray` or with a
    function such as `zeros`. Operations run when a value is needed, as in `float(a)`, `print(a)` or `numpy.asarray(a)`,
    or on `eval`. No value leaves certa before its checks have passed.
    """

    __slots__ = ()
    __module__ = "certa"

    def __new__(cls, *arguments: object) -> Self:
        raise InputError("invalid_argument", "certa.Array cannot be called", "Use certa.asarray, or certa.zeros.")

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self._shape

    @shape.setter
    def shape(self, shape: int | tuple[int, ...]) -> None:
        view = certa.reshape(self, shape)
        if not view._shares_memory_with(self):
            raise AttributeError(f"a view with these strides cannot take the shape {shape}; use reshape, which copies")
        self._become(view)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._size

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the elements, as NumPy's dtype."""
        return self._dtype  # type: ignore[no-any-return]

    @property
    def device(self) -> str:
        """The device that holds the elements, as "cpu" or "cuda:N"."""
        return self._device

    def to_device(self, device: str, /, *, stream: None = None) -> Array:
        """Returns the array on another device, or the array itself if it is there already. `stream` must be None."""
        if stream is not None:
            raise InputError(
                "unsupported", "to_device: a stream was given", "Leave it out, as the copy has ended on return."
            )
        return certa.asarray(self, device=device)

    __neg__, __abs__, __invert__ = _unary("negative"), _unary("abs"), _unary("bitwise_invert")
    __add__, __radd__, __iadd__ = _binary("add")
    __sub__, __rsub__, __isub__ = _binary("subtract")
    __mul__, __rmul__, __imul__ = _binary("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _binary("divide")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary("floor_divide")
    __mod__, __rmod__, __imod__ = _binary("remainder")
    __pow__, __rpow__, __ipow__ = _binary("pow")
    __and__, __rand__, __iand__ = _binary("bitwise_and")
    __or__, __ror__, __ior__ = _binary("bitwise_or")
    __xor__, __rxor__, __ixor__ = _binary("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _binary("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = _binary("bitwise_right_shift")
    __eq__, __ne__ = _binary("equal")[0], _binary("not_equal")[0]  # type: ignore[assignment]
    __lt__, __le__ = _binary("less")[0], _binary("less_equal")[0]
    __gt__, __ge__ = _binary("greater")[0], _binary("greater_equal")[0]
    __hash__ = None  # type: ignore[assignment]

    def __pos__(self) -> Array:
        return self.__copy__()

    def __matmul__(self, other: Operand) -> Any:
        return NotImplemented if _takes_over(other) else certa.matmul(self, other)

    def __rmatmul__(self, other: Operand) -> Any:
        return NotImplemented if _takes_over(other) else certa.matmul(other, self)

    def __imatmul__(self, other: Operand) -> Array:
        return assign_result("matmul", self, certa.matmul(self, other))

    def __getitem__(self, key: Any) -> Array:
        basic = self._get_basic(key)
        return certa._array.indexing.get_advanced(self, key) if basic is None else basic

    def __setitem__(self, key: Any, values: Operand) -> None:
        if not self._set_basic(key, values):
            certa._array.indexing.set_advanced(self, key, values)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def item(self) -> Any:
        """Returns the array's one element as a Python number."""
        if self._size != 1:
            raise InputError(
                "invalid_argument",
                f"an array of shape {self._shape} was used as one number or one truth value",
                "Pick an element, or reduce it with any() or all().",
            )
        return self._item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __index__(self) -> int:
        if self._shape or self.dtype.kind not in "iu":
            raise TypeError(f"an array of shape {self._shape} and type {self.dtype} is not an integer")
        return operator.index(self._item())  # type: ignore[arg-type]

    def __repr__(self) -> str:
        elements = np.array2string(np.asarray(self), separator=", ", prefix="Array(")
        return f"Array({elements}, dtype={self.dtype}, device={self.device!r})"

    def __str__(self) -> str:
        return str(np.asarray(self))

    def __format__(self, specification: str) -> str:
        return format(np.asarray(self), specification)

    def __copy__(self) -> Array:
        return self._astype(DTYPES.index(self.dtype))

    def __deepcopy__(self, memo: object) -> Array:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        # A GPU's number means nothing to another process, so its array goes to that process's own device.
        return certa._array.conversion.unpickle, (np.asarray(self), self.device == "cpu")

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is not False:
            return np.asarray(self._to_numpy(), dtype)
        if self.device != "cpu":
            raise InputError(
                "invalid_argument", f"an array on {self.device} was asked for without a copy", "Allow one."
            )
        return np.asarray(np.from_dlpack(self), dtype, copy=False)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> Any:
        if api_version is not None and api_version not in API_VERSIONS:
            raise InputError("unsupported", f"certa lacks version {api_version} of the array API", "Ask for 2024.12.")
        return certa

    def __dlpack_device__(self) -> tuple[int, int]:
        return (_DLPACK_CPU, 0) if self.device == "cpu" else (_DLPACK_CUDA, int(self.device.partition(":")[2]))

    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        # The array's kernels have ended when it is shared, so the consumer's stream need not wait for anything.
        if stream not in (None, 1):
            _core.note_other_streams()
        exported = self
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            exported = self.to_device("cpu" if dl_device[0] == _DLPACK_CPU else f"cuda:{dl_device[1]}")
        elif copy or not self._is_writable:
            exported = self.__copy__()
        if copy is False and exported is not self:
            raise BufferError("the array can be exported only as a copy")
        return exported._share().__dlpack__(max_version=max_version)  # type: ignore[attr-defined]


class _OwnLibrary(Library):
    """Lets every function of the package take an `Array`, and give its results as arrays."""

    def send(self, array: Any, session: _core.Session) -> Any:
        return array

    def receive(self, result: Any) -> Any:
        report = last_report() if rules.get()[0] == NON_FINITE_RULES.index("raise") else None
        for warning in report.warnings if report else ():
            if ": overflow: " in warning:
                cause, _, remedy = warning.rpartition(". ")
                raise InputError("invalid_input", cause, remedy + ".")
        return _core.adopt_result(result)


def _coerce(value: object, device: str) -> Array:
    return certa.asarray(value, device=device)


LIBRARIES[Array] = _OwnLibrary(certa)
_core.set_front_end(Array, DTYPES, session_on, _coerce, rules, os.path.dirname(certa.__file__) + os.sep)
