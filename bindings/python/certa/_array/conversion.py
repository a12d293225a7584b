"""Bringing data into an `Array`, changing its type, and running what is pending."""

from typing import Any

import numpy as np

from certa import _core
from certa._array.array import DTYPES, Array, Operand
from certa._arrays import as_array
from certa._context import current
from certa._errors import InputError
from certa._libraries import LIBRARIES

_NUMBER_TYPES = {bool: np.bool, int: np.int64, float: np.float64, complex: np.complex128}


def dtype_number(dtype: Any) -> int:
    """`_core`'s number for anything that NumPy takes as a type."""
    try:
        return DTYPES.index(np.dtype(dtype).newbyteorder("="))
    except (TypeError, ValueError):
        names = ", ".join(map(str, DTYPES))
        raise InputError("unsupported", f"an Array cannot hold {dtype}", f"Use one of {names}.") from None


def device_name(device: str | None) -> str:
    """The device's full name. By default it is the current context's device."""
    if device is None or device == "auto":
        return current().device
    return "cuda:0" if device == "cuda" else str(device)


def _sent(other: Any) -> tuple[Any, str]:
    """Another library's array in a form that `_core` takes, and its device."""
    library = LIBRARIES[type(other)]
    if library is None:
        return other, "cpu"
    device = f"cuda:{gpu}" if (gpu := library.gpu_of(other)) >= 0 else "cpu"
    return library.send(other, current(device)), device


def _refuse_copy(function: str, reason: str) -> InputError:
    return InputError("invalid_argument", f"{function}: copy is False, but {reason}", "Allow a copy.")


def _share(function: str, other: Any, device: str | None) -> Array:
    sent, own_device = _sent(other)
    if device is not None and device_name(device) != own_device:
        raise _refuse_copy(function, f"the data are on {own_device}")
    if isinstance(other, np.ndarray) and not (other.dtype.isnative and other.flags.aligned):
        raise _refuse_copy(function, "the data are misaligned, or in another byte order")
    return _core.share_from(sent, not isinstance(other, np.ndarray) or other.flags.writeable)


def _from_host(values: Any, dtype: Any) -> np.ndarray[Any, Any]:
    # Converting a list straight to the wanted type keeps large integers exact.
    is_plain = isinstance(values, (list, tuple)) and dtype is not None and np.dtype(dtype).kind in "iu"
    try:
        array = np.asarray(values, dtype) if is_plain else np.asarray(as_array(values))
    except OverflowError as failure:
        raise InputError("invalid_input", f"asarray: {failure}", "Choose a wider type.") from None
    if array.dtype.char in "eO" and dtype is not None:
        array = array.astype(dtype)
    return array.astype(DTYPES[dtype_number(array.dtype)], copy=False)


def asarray(obj: Operand, /, dtype: Any = None, *, device: str | None = None, copy: bool | None = None) -> Array:
    """Returns `obj` as an `Array`. It may be a number, nested lists, or an array of any library with DLPack.

    Other libraries' data are copied, so that changing them later cannot change a pending result. Data from the host go
    to the current context's device, and data on a GPU stay there, unless `device` says otherwise.

    With `copy=False` the array shares the other library's memory, and stays on its device. Operations that read shared
    memory run at once, so they are not fused with those that follow.
    """
    if type(obj) is Array:
        array = obj
        if device is not None and (target := device_name(device)) != obj.device:
            array = obj._copy_to(target)
    elif type(obj) in _NUMBER_TYPES or isinstance(obj, (np.number, np.bool)):
        if copy is False:
            raise _refuse_copy("asarray", "a number has no memory to share")
        number, own = (obj.item(), obj.dtype) if isinstance(obj, np.generic) else (obj, _NUMBER_TYPES[type(obj)])
        return _core.full(device_name(device), [], number, dtype_number(own if dtype is None else dtype))
    elif copy is False:
        if not hasattr(obj, "__dlpack__"):
            raise _refuse_copy("asarray", f"a {type(obj).__name__} has no memory to share")
        obj = array = _share("asarray", obj, device)
    else:
        sent, own_device = _sent(obj if LIBRARIES[type(obj)] else _from_host(obj, dtype))
        array = _core.copy_from(sent, own_device if device is None and own_device != "cpu" else device_name(device))
    if dtype is not None:
        array = astype(array, dtype, copy=False)
    if copy is False and array is not obj:
        raise _refuse_copy("asarray", "the type or the device must change")
    return array.__copy__() if copy and array is obj else array


def from_dlpack(x: Any, /, *, device: str | None = None, copy: bool | None = None) -> Array:
    """Returns an `Array` that shares the memory of another library's, unless `copy` or `device` needs a copy.

    Operations that read shared memory run at once. For them to be fused, copy the data in with `asarray`.
    """
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: a {type(x).__name__} does not support DLPack")
    return asarray(x if type(x) is Array else _share("from_dlpack", x, None), device=device, copy=copy)


def astype(x: Operand, dtype: Any, /, *, copy: bool = True, device: str | None = None) -> Array:
    """Returns `x` converted to `dtype`. With `copy=False` it is `x` itself if nothing changes.

    Floats are rounded towards zero, and a value that does not fit an integer type raises `InputError`. A real type
    takes a complex number's real part.
    """
    array = asarray(x, device=device)
    number = dtype_number(dtype)
    return array if DTYPES[number] is array.dtype and not copy else array._astype(number)


def eval(*arrays: Array) -> None:
    """Runs the operations that the arrays still need, and waits once for all their checks.

    It is never required, as any use of a value does the same. Call it to time work, or to have an error raised at a
    known place.
    """
    by_device: dict[str, list[Array]] = {}
    for array in arrays:
        if type(array) is not Array:
            raise InputError(
                "invalid_argument", f"eval: a {type(array).__name__} is not an Array", "Pass arrays one by one."
            )
        by_device.setdefault(array._device, []).append(array)
    for together in by_device.values():
        _core.evaluate(together)


def together(*operands: Operand) -> list[Array]:
    """The operands as arrays, on the device of the first that is one."""
    device = next((operand.device for operand in operands if type(operand) is Array), None)
    return [operand if type(operand) is Array else asarray(operand, device=device) for operand in operands]


def unpickle(elements: np.ndarray[Any, Any], is_on_cpu: bool) -> Array:
    return asarray(elements, device="cpu" if is_on_cpu else None)
