"""Functions that make arrays. Their results take no memory until a value is needed, and often none then."""

import math
from typing import Any, Literal

import numpy as np

from certa import _core
from certa._arguments import whole
from certa._array.array import DTYPES, Array, Operand
from certa._array.conversion import asarray, astype, device_name, together
from certa._array.dtypes import checked_dtype, result_type
from certa._array.elementwise import floor, where
from certa._array.errstate import errstate
from certa._array.manipulation import broadcast_to, moveaxis, reshape
from certa._array.shapes import Integers, axis_of, common_shape, count_of, lengths_of
from certa._errors import InputError

_PYTHON_NUMBERS = {bool: np.bool, int: np.int64, float: np.float64, complex: np.complex128}


def positions(device: str, *shape: int) -> Array:
    """The int64 array that counts from 0 in row-major order."""
    return _core.positions(device, shape)


def _require_no_imaginary_loss(function: str, own: np.dtype[Any], wanted: np.dtype[Any]) -> None:
    if own.kind == "c" and wanted.kind not in "bc":
        raise InputError(
            "invalid_argument",
            f"{function}: an array of {wanted} cannot hold complex values",
            "Pass their real parts, or ask for a complex type.",
        )


def _filled(function: str, shape: Integers, value: Operand, dtype: Any, device: str | None) -> Array:
    lengths = lengths_of(function, shape)
    is_plain = type(value) in _PYTHON_NUMBERS
    if not is_plain:
        value = asarray(value, device=device)
    own = np.dtype(_PYTHON_NUMBERS[type(value)]) if is_plain else value.dtype
    wanted = own if dtype is None else checked_dtype(function, dtype)
    _require_no_imaginary_loss(function, own, wanted)
    if is_plain:
        return _core.full(device_name(device), lengths, value, DTYPES.index(wanted))
    if common_shape(function, [value.shape, lengths]) != tuple(lengths):
        raise InputError(
            "shape_mismatch",
            f"{function}: a fill value of shape {value.shape} does not broadcast to {tuple(lengths)}",
            "Pass a number, or an array that is no larger than the result.",
        )
    return astype(broadcast_to(value, lengths), wanted)


def _filled_like(
    function: str, x: Operand, value: Operand, dtype: Any, shape: Integers | None, device: str | None
) -> Array:
    # Only the description of a NumPy array is needed, so its elements are not copied in.
    model = x if type(x) is np.ndarray else asarray(x)
    if device is None and type(model) is Array:
        device = model.device
    return _filled(
        function, model.shape if shape is None else shape, value, model.dtype if dtype is None else dtype, device
    )


def full(shape: Integers, fill_value: Operand, dtype: Any = None, *, device: str | None = None) -> Array:
    """Returns an array filled with a number, or with an array that broadcasts to it, by default in its own type."""
    return _filled("full", shape, fill_value, dtype, device)


def zeros(shape: Integers, dtype: Any = None, *, device: str | None = None) -> Array:
    """Returns an array of zeros, by default of float64 and on the current context's device."""
    return _filled("zeros", shape, 0.0, dtype, device)


def ones(shape: Integers, dtype: Any = None, *, device: str | None = None) -> Array:
    """Returns an array of ones, by default of float64 and on the current context's device."""
    return _filled("ones", shape, 1.0, dtype, device)


def empty(shape: Integers, dtype: Any = None, *, device: str | None = None) -> Array:
    """Returns the same as `zeros`, so that no result can depend on what memory held before."""
    return _filled("empty", shape, 0.0, dtype, device)


def full_like(
    x: Operand, /, fill_value: Operand, dtype: Any = None, *, shape: Integers | None = None, device: str | None = None
) -> Array:
    """Returns an array filled with `fill_value`, by default with the shape, type and device of `x`."""
    return _filled_like("full_like", x, fill_value, dtype, shape, device)


def zeros_like(x: Operand, /, dtype: Any = None, *, shape: Integers | None = None, device: str | None = None) -> Array:
    """Returns an array of zeros, by default with the shape, type and device of `x`."""
    return _filled_like("zeros_like", x, 0, dtype, shape, device)


def ones_like(x: Operand, /, dtype: Any = None, *, shape: Integers | None = None, device: str | None = None) -> Array:
    """Returns an array of ones, by default with the shape, type and device of `x`."""
    return _filled_like("ones_like", x, 1, dtype, shape, device)


def empty_like(x: Operand, /, dtype: Any = None, *, shape: Integers | None = None, device: str | None = None) -> Array:
    """Returns the same as `zeros_like`, so that no result can depend on what memory held before."""
    return _filled_like("empty_like", x, 0, dtype, shape, device)


def _finite_real(name: str, given: Any) -> float:
    number = given.item() if getattr(given, "shape", None) == () else given
    if not (isinstance(number, int) or (isinstance(number, float) and math.isfinite(number))):
        raise InputError("invalid_argument", f"arange: {name} is {given!r}", "Give one finite real number.")
    return number


def _range_length(start: float, stop: float, step: float) -> int:
    if step == 0:
        raise InputError("invalid_argument", "arange: the step is 0", "Give a positive or a negative step.")
    if not (start < stop if step > 0 else start > stop):
        return 0
    span = stop - start
    steps = -(-span // step) if isinstance(span, int) and isinstance(step, int) else span / step
    if steps >= 2**60:
        raise InputError(
            "invalid_argument",
            f"arange: the range from {start} to {stop} in steps of {step} is too long for an array",
            "Give a larger step.",
        )
    # The quotient can underflow to 0.
    return max(math.ceil(steps), 1)


def _integer_range(counts: Array, start: int, step: int, dtype: np.dtype[Any]) -> Array:
    limits, last = np.iinfo(dtype), start + (counts.size - 1) * step
    if counts.size > 0 and not (limits.min <= start <= limits.max and limits.min <= last <= limits.max):
        raise InputError(
            "invalid_input", f"arange: the numbers from {start} to {last} do not fit in {dtype}", "Choose a wider type."
        )
    # Every element fits, so arithmetic modulo 2^64 gives it exactly, even where a product on the way does not fit.
    start, step = ((number + 2**63) % 2**64 - 2**63 for number in (start, step))
    with errstate(integer="wrap"):
        scaled = counts if step == 1 else counts * step
        return astype(scaled if start == 0 else scaled + start, dtype, copy=False)


def arange(
    start: float, /, stop: float | None = None, step: float = 1, dtype: Any = None, *, device: str | None = None
) -> Array:
    """Returns the numbers `start + i * step` that come before `stop`. With one argument they run from 0 up to it.

    The type is int64 if all the arguments are integers, and otherwise float64. Integers are exact. Other numbers are
    computed in float64 and then converted. Rounding can change how many there are, so prefer `linspace` for them.
    """
    if stop is None:
        start, stop = 0, start
    start, stop, step = _finite_real("start", start), _finite_real("stop", stop), _finite_real("step", step)
    if dtype is None:
        dtype = np.int64 if all(isinstance(number, int) for number in (start, stop, step)) else np.float64
    wanted = checked_dtype("arange", dtype)
    if wanted.kind == "b":
        raise InputError("invalid_argument", "arange: the type is bool", "Ask for integers, and compare them.")
    counts = positions(device_name(device), _range_length(start, stop, step))
    if wanted.kind in "iu" and start == int(start) and step == int(step):
        return _integer_range(counts, int(start), int(step), wanted)
    return astype(counts * float(step) + float(start), wanted, copy=False)


def _interval(start: Operand, stop: Operand, device: str | None) -> tuple[Any, Any, np.dtype[Any], str]:
    """The ends of an interval in double precision, the default type for points between them, and their device."""
    if type(start) in _PYTHON_NUMBERS and type(stop) in _PYTHON_NUMBERS:
        return 1.0 * start, 1.0 * stop, result_type(start, stop, 1.0), device_name(device)
    first, last = (asarray(end, device=device) for end in together(start, stop))
    common_shape("linspace", [first.shape, last.shape])
    own = result_type(
        *(end if type(end) in _PYTHON_NUMBERS else array for end, array in ((start, first), (stop, last))), 1.0
    )
    wide = result_type(own, np.float64)
    return astype(first, wide), astype(last, wide), own, first.device


def linspace(
    start: Operand,
    stop: Operand,
    /,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: str | None = None,
) -> Any:
    """Returns `num` evenly spaced numbers from `start` to `stop`, which is left out if `endpoint` is false.

    They are computed in double precision, and rounded down for an integer `dtype`. If the ends are arrays, the numbers
    run along a new `axis`. With `retstep` the result is a pair of the numbers and their spacing.
    """
    num = count_of("linspace", num, "num")
    start, stop, own, device = _interval(start, stop, device)
    wanted = own if dtype is None else checked_dtype("linspace", dtype)
    _require_no_imaginary_loss("linspace", own, wanted)
    intervals = num - 1 if endpoint else num
    step = (stop - start) / max(intervals, 1)
    counts = positions(device, num, *[1] * getattr(step, "ndim", 0))
    # An array's arithmetic reports an overflow of the interval's width, which Python's would not.
    is_overflow = type(step) is not Array and not np.isfinite(step)
    points = counts * ((asarray(stop, device=device) - start) / max(intervals, 1) if is_overflow else step) + start
    if endpoint and num > 1:
        points = where(counts == intervals, stop, points)
    points = astype(floor(points) if wanted.kind in "iu" else points, wanted, copy=False)
    points = moveaxis(points, 0, axis_of("linspace", axis, points.ndim))
    return (points, step if intervals > 0 else math.nan) if retstep else points


def _diagonal_numbers(device: str, rows: int, columns: int) -> Array:
    """The diagonal that each element of a matrix lies on. The main one is 0, and those above it are positive."""
    return positions(device, columns) - positions(device, rows, 1)


def eye(
    n_rows: int, n_cols: int | None = None, /, k: int = 0, dtype: Any = None, *, device: str | None = None
) -> Array:
    """Returns a matrix with ones on diagonal `k` and zeros elsewhere. A positive `k` is above the main diagonal."""
    rows = count_of("eye", n_rows, "the number of rows")
    columns = rows if n_cols is None else count_of("eye", n_cols, "the number of columns")
    is_one = _diagonal_numbers(device_name(device), rows, columns) == whole(k, "eye: k")
    return astype(is_one, checked_dtype("eye", dtype), copy=False)


def _diagonal_numbers_of(function: str, x: Array) -> Array:
    if x.ndim < 2:
        raise InputError(
            "shape_mismatch", f"{function}: the array has shape {x.shape}", "Pass a matrix, or a stack of matrices."
        )
    return _diagonal_numbers(x.device, *x.shape[-2:])


def tril(x: Operand, /, k: int = 0) -> Array:
    """Returns a copy of each matrix in the last two axes, with zeros above diagonal `k`."""
    x = asarray(x)
    return where(_diagonal_numbers_of("tril", x) <= whole(k, "tril: k"), x, False)


def triu(x: Operand, /, k: int = 0) -> Array:
    """Returns a copy of each matrix in the last two axes, with zeros below diagonal `k`."""
    x = asarray(x)
    return where(_diagonal_numbers_of("triu", x) >= whole(k, "triu: k"), x, False)


def meshgrid(
    *arrays: Operand, indexing: Literal["xy", "ij"] = "xy", sparse: bool = False, copy: bool = True
) -> list[Array]:
    """Returns the coordinates of a grid's points, as one array for each of the vectors that span it.

    With `indexing="ij"` vector i runs along axis i, and with "xy" the first two axes change places. With `sparse` each
    result has length 1 along the other axes. With `copy=False` the results are views.
    """
    if indexing not in ("xy", "ij"):
        raise InputError("invalid_argument", f"meshgrid: indexing is {indexing!r}", 'Give "xy" or "ij".')
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    grids = [
        reshape(vector, [vector.size if axis == own else 1 for axis in range(len(axes))])
        for vector, own in zip(together(*arrays), axes, strict=True)
    ]
    if not sparse:
        shape = common_shape("meshgrid", [grid.shape for grid in grids])
        grids = [broadcast_to(grid, shape) for grid in grids]
    return [asarray(grid, copy=True) for grid in grids] if copy else grids
