"""Checked Fourier transforms, with the names and arguments of `scipy.fft`.

Each transform returns a new array, in single precision if the input has single or half precision, and otherwise in
double. The transforms share these arguments:

- `n`, or `s` for several axes, is the length of the signal. The input is cut or padded with zeros to fit it.
- `axis` or `axes` says where to transform. The functions that end in `n` take every axis by default, or the last
  `len(s)` axes if `s` is given.
- `norm` says which direction is divided by the number of points. It is "backward" (the default) for the inverse,
  "forward" for the forward transform, or "ortho" to divide both by the square root of that number.
- `overwrite_x` and `workers` have no effect, as the input is never overwritten and the context sets the threads.

Long doubles, masked arrays, an axis that is missing or repeated, and a length of 0 raise `InputError`.

`fftfreq`, `rfftfreq`, `fftshift` and `ifftshift` return a `certa.Array`, whatever they are given.

The module is also a backend for SciPy, as in `with scipy.fft.set_backend(certa.fft):`.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from certa import _core
from certa._arguments import choice, optional_module, whole
from certa._array.array import Array, Operand
from certa._array.assembly import roll
from certa._array.conversion import asarray, astype
from certa._array.creation import arange
from certa._array.dtypes import checked_dtype
from certa._array.elementwise import where
from certa._array.shapes import axes_of
from certa._arrays import ArrayLike, apply, as_array, namespace
from certa._errors import InputError
from certa._promotion import FLOATING, FLOATS, on_host

_TRANSFORMS = [kind + rank for kind in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft") for rank in ("", "2", "n")]
__all__ = ["fftfreq", "fftshift", "ifftshift", "rfftfreq"]
__all__ += _TRANSFORMS

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Numbers: TypeAlias = int | Sequence[int] | None

# The most axes that one call of the core transforms.
_MAX_AXES = 3
# The core's axes, norm and real length for a call that leaves every option at its default.
_DEFAULT_OPTIONS = [-1], _core.FftNorm.backward, 0
_RECORD = {kind: getattr(_core, f"record_{kind}") for kind in ("fft", "ifft", "rfft", "irfft")}
# A Hermitian transform is a real transform in the other direction, so its norm turns round too.
_OPPOSITE_NORM: dict[str, Norm] = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def _shape_error(operation: str, cause: str, remedy: str) -> InputError:
    return InputError("shape_mismatch", f"{operation}: {cause}", remedy)


def _integer_list(numbers: Any, what: str) -> list[int] | None:
    if numbers is None:
        return None
    return [whole(number, what) for number in (numbers if np.iterable(numbers) else [numbers])]


def _axes_and_lengths(
    operation: str, shape: Sequence[int], s: Numbers, axes: Numbers
) -> tuple[list[int], list[int] | None]:
    """The axes, counted from 0, and the length along each if any were given. SciPy's -1 means the input's length."""
    lengths = _integer_list(s, "a length")
    named = _integer_list(axes, "an axis")
    rank = len(shape)
    if named is None:
        count = rank if lengths is None else len(lengths)
        named = list(range(-count, 0))
    if any(not -rank <= axis < rank for axis in named) or len({axis % rank for axis in named}) < len(named):
        raise _shape_error(
            operation,
            f"an array of shape {tuple(shape)} cannot be transformed along axes {named}",
            "Name axes that it has, each at most once.",
        )
    along = [axis % rank for axis in named]
    if lengths is None:
        return along, None
    if len(lengths) != len(along) or any(n < 1 and n != -1 for n in lengths):
        raise _shape_error(
            operation, f"the lengths {lengths} do not suit the axes {named}", "Give one positive length for each axis."
        )
    return along, [shape[axis] if n == -1 else n for axis, n in zip(along, lengths, strict=True)]


def _resized(x: ArrayLike, axes: Sequence[int], lengths: Sequence[int]) -> ArrayLike:
    """The array cut, or padded with zeros, to these lengths along these axes."""
    shape = list(x.shape)
    for axis, length in zip(axes, lengths, strict=True):
        shape[axis] = length
    kept = tuple(slice(min(new, old)) for new, old in zip(shape, x.shape, strict=True))
    if all(new <= old for new, old in zip(shape, x.shape, strict=True)):
        return x[kept]
    # In every array library this is a scalar of x's type on x's device, even if x is empty.
    scalar = x.reshape(-1)[:1].sum()
    padded = namespace(x).zeros_like(namespace(x).broadcast_to(scalar, shape))
    padded[kept] = x[kept]
    return padded


def _floating(x: ArrayLike) -> ArrayLike:
    """An `Array` of integers or booleans as one of float64. Anything else stays as it is."""
    return astype(x, np.float64) if type(x) is Array and x._dtype.kind in "biu" else x


def _in_core(kind: str, x: ArrayLike, *options: object) -> ArrayLike:
    """One call of the core's function of that name, which for an `Array` is only recorded."""
    if type(x) is not Array:
        return apply(getattr(_core, kind), FLOATING, (x,), *options)
    return _RECORD[kind](_floating(x), *options)


def _steps(kind: str, axes: list[int]) -> list[tuple[str, list[int]]]:
    """The calls of the core that make up a transform, each with its axes.

    The last axis is the halved one of a real transform, so its call comes first in rfft and last in irfft.
    """
    complex_transform = "ifft" if kind in ("ifft", "irfft") else "fft"
    steps = [(kind, axes[-_MAX_AXES:])]
    remaining = axes[:-_MAX_AXES]
    while remaining:
        steps.append((complex_transform, remaining[-_MAX_AXES:]))
        remaining = remaining[:-_MAX_AXES]
    return steps[::-1] if kind == "irfft" else steps


def _transform(operation: str, kind: str, x: ArrayLike, s: Numbers, axes: Numbers, norm: Norm) -> ArrayLike:
    """`operation` is the function that the user called, and `kind` is its name without any 2 or n."""
    scaling = choice(_core.FftNorm, "backward" if norm is None else norm, "norm")
    given = as_array(x)
    x = on_host(given, FLOATS) if type(given) is np.ndarray else _floating(given)
    if kind == "hfft":
        return _transform(operation, "irfft", _conjugate(x), s, axes, _OPPOSITE_NORM[scaling.name])
    if kind == "ihfft":
        return _conjugate(_transform(operation, "rfft", x, s, axes, _OPPOSITE_NORM[scaling.name]))

    along, lengths = _axes_and_lengths(operation, x.shape, s, axes)
    if not along:
        if kind in ("rfft", "irfft"):
            raise _shape_error(operation, "no axes were named for a real transform", "Name at least one.")
        return given
    real_length = 0
    if lengths is not None:
        if kind == "irfft":
            real_length = lengths[-1]
            lengths[-1] = real_length // 2 + 1
        x = _resized(x, along, lengths)
    for step, step_axes in _steps(kind, along):
        x = _in_core(step, x, step_axes, scaling, real_length)
    return x


def _conjugate(x: ArrayLike) -> ArrayLike:
    """PyTorch's own `conj` only marks the tensor, and leaves its memory as it was."""
    return x.conj_physical() if hasattr(x, "conj_physical") else x.conj()


def _family(
    kind: str, meaning: str, remarks: str
) -> tuple[Callable[..., ArrayLike], Callable[..., ArrayLike], Callable[..., ArrayLike]]:
    """Makes the functions for one axis, two axes and any axes, such as fft, fft2 and fftn.

    Their docstrings say that they return `meaning`, and then give the `remarks`.
    """

    def along_one(
        x: ArrayLike,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
    ) -> ArrayLike:
        # The commonest call skips the planning, which would take as long as a short transform.
        if n is None and norm is None and kind in _RECORD and axis == -1:
            return _in_core(kind, x, *_DEFAULT_OPTIONS)
        if n is not None and whole(n, "n") < 1:
            raise _shape_error(kind, f"n is {n}, but a transform needs at least one point", "Give a positive length.")
        return _transform(kind, kind, x, n, whole(axis, "axis"), norm)

    def along_two(
        x: ArrayLike,
        s: Numbers = None,
        axes: Numbers = (-2, -1),
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
    ) -> ArrayLike:
        return _transform(f"{kind}2", kind, x, s, axes, norm)

    def along_any(
        x: ArrayLike,
        s: Numbers = None,
        axes: Numbers = None,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
    ) -> ArrayLike:
        return _transform(f"{kind}n", kind, x, s, axes, norm)

    for function, suffix, extent in (
        (along_one, "", "one axis"),
        (along_two, "2", "two axes"),
        (along_any, "n", "any number of axes"),
    ):
        function.__name__ = function.__qualname__ = kind + suffix
        function.__doc__ = f"Returns {meaning} along {extent}, as `scipy.fft.{kind}{suffix}` does.\n\n{remarks}"
    return along_one, along_two, along_any


_TO_COMPLEX = "The input may be real or complex, and the result is complex."
_FROM_REAL = (
    "Along the last transformed axis, n points give the `n // 2 + 1` complex terms that symmetry does not repeat. "
    "Complex input raises `InputError`."
)
_TO_REAL = (
    "Along the last transformed axis, m terms give `2 * (m - 1)` real points by default. "
    "For an odd number of points, give the length."
)

fft, fft2, fftn = _family("fft", "the discrete Fourier transform", _TO_COMPLEX)
ifft, ifft2, ifftn = _family("ifft", "the inverse discrete Fourier transform", _TO_COMPLEX)
rfft, rfft2, rfftn = _family("rfft", "the transform of a real signal", _FROM_REAL)
irfft, irfft2, irfftn = _family("irfft", "the real inverse transform of a half spectrum", _TO_REAL)
hfft, hfft2, hfftn = _family("hfft", "the real transform of a Hermitian signal, given its first half,", _TO_REAL)
ihfft, ihfft2, ihfftn = _family("ihfft", "the inverse transform of a real spectrum", _FROM_REAL)


def _frequencies(operation: str, n: int, d: float, dtype: Any, device: str | None) -> Array:
    points = whole(n, f"{operation}: n")
    if points < 1:
        raise _shape_error(operation, f"n is {n}, but a transform needs at least one point", "Give a positive length.")
    spacing = np.asarray(d)
    if spacing.ndim > 0 or spacing.dtype.kind not in "iuf" or spacing == 0 or not math.isfinite(spacing):
        raise InputError("invalid_argument", f"{operation}: d is {d!r}", "Give a finite spacing other than 0.")
    wanted = checked_dtype(operation, dtype)
    if wanted.kind != "f":
        raise InputError("invalid_argument", f"{operation}: the type is {wanted}", "Ask for float32 or float64.")
    if operation == "rfftfreq":
        cycles = arange(points // 2 + 1, device=device)
    else:
        terms = arange(points, device=device)
        cycles = where(terms < (points + 1) // 2, terms, terms - points)
    return astype(cycles / (points * float(spacing)), wanted, copy=False)


def fftfreq(n: int, d: float = 1.0, *, dtype: Any = None, device: str | None = None) -> Array:
    """Returns the frequency of each term of `fft`, for `n` samples that are `d` apart, in cycles per unit of `d`.

    Zero comes first, then the positive frequencies, and then the negative ones in rising order.
    """
    return _frequencies("fftfreq", n, d, dtype, device)


def rfftfreq(n: int, d: float = 1.0, *, dtype: Any = None, device: str | None = None) -> Array:
    """Returns the frequencies of the `n // 2 + 1` terms of `rfft`, for `n` samples that are `d` apart."""
    return _frequencies("rfftfreq", n, d, dtype, device)


def _rolled_halfway(operation: str, x: Operand, axes: Numbers, direction: int) -> Array:
    x = asarray(x)
    named = axes_of(operation, axes, x.ndim)
    return roll(x, [direction * (x.shape[axis] // 2) for axis in named], named)


def fftshift(x: Operand, axes: Numbers = None) -> Array:
    """Returns a spectrum with its zero frequency moved to the middle of `axes`, or by default of every axis."""
    return _rolled_halfway("fftshift", x, axes, 1)


def ifftshift(x: Operand, axes: Numbers = None) -> Array:
    """Undoes `fftshift`. The two differ only along axes of odd length."""
    return _rolled_halfway("ifftshift", x, axes, -1)


__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(method: Callable[..., ArrayLike], args: Sequence[Any], kwargs: dict[str, Any]) -> ArrayLike:
    """The entry point of a SciPy backend.

    Whatever certa lacks or refuses goes back to SciPy, which computes it or raises its own error.
    """
    options = dict(kwargs)
    if method.__name__ not in _TRANSFORMS or options.pop("plan", None) is not None:
        return NotImplemented
    workers_position = 5
    workers = args[workers_position] if len(args) > workers_position else options.get("workers")
    if workers is not None:
        with optional_module("scipy.fft", "scipy").set_workers(workers):
            pass  # SciPy refuses a count that its own backend would.
    try:
        return globals()[method.__name__](*args, **options)
    except InputError:
        return NotImplemented
