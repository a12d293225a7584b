"""Checked Fourier transforms with SciPy's names and arguments.

The module is also a backend: `with scipy.fft.set_backend(certa.fft): ...`. Inputs are never
overwritten, and threads come from the context, so `overwrite_x` and `workers` change nothing.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from certa import _core
from certa._arguments import choice, optional_module, whole
from certa._arrays import Array, apply, as_array, namespace
from certa._errors import InputError
from certa._promotion import FLOATING, FLOATS, on_host

__all__ = [f"{kind}{rank}" for kind in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft") for rank in ("", "2", "n")]

Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
Numbers: TypeAlias = int | Sequence[int] | None

_MOST_AXES = 3
_PLAIN = [-1], _core.FftNorm.backward, 0
_OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


def _refuse(message: str, remedy: str) -> InputError:
    return InputError("shape_mismatch", f"fft: {message}", remedy)


def _listed(numbers: Any, what: str) -> list[int] | None:
    if numbers is None:
        return None
    return [whole(number, what) for number in (numbers if np.iterable(numbers) else [numbers])]


def _plan(shape: Sequence[int], s: Numbers, axes: Numbers) -> tuple[list[int], list[int]]:
    """The axes, counted from 0, and the length along each, where -1 is the input's."""
    lengths, along = _listed(s, "a length"), _listed(axes, "an axis")
    rank = len(shape)
    if along is None:
        along = list(range(-(rank if lengths is None else len(lengths)), 0))
    if any(not -rank <= axis < rank for axis in along) or len({axis % rank for axis in along}) < len(along):
        raise _refuse(f"an array of shape {tuple(shape)} has no axes {along}", "Name different axes that it has.")
    if lengths is not None and (len(lengths) != len(along) or any(n < 1 and n != -1 for n in lengths)):
        raise _refuse(f"the lengths {lengths} do not suit the axes {along}", "Give a positive length for each.")
    return [axis % rank for axis in along], lengths or [-1] * len(along)


def _resized(x: Array, axes: Sequence[int], lengths: Sequence[int]) -> Array:
    """Cut, or padded with zeros."""
    shape = list(x.shape)
    for axis, length in zip(axes, lengths, strict=True):
        shape[axis] = length
    kept = tuple(slice(min(pair)) for pair in zip(shape, x.shape, strict=True))
    if all(new <= old for new, old in zip(shape, x.shape, strict=True)):
        return x[kept]
    padded = namespace(x).zeros_like(namespace(x).broadcast_to(x.reshape(-1)[:1].sum(), shape))
    padded[kept] = x[kept]
    return padded


def _transform(kind: str, x: Array, s: Numbers, axes: Numbers, norm: Norm) -> Array:
    scaling = choice(_core.FftNorm, "backward" if norm is None else norm, "norm")
    x = given = as_array(x)
    if type(x) is np.ndarray:
        x = on_host(x, FLOATS)
    if kind in ("hfft", "ihfft"):
        opposite: Any = _OPPOSITE[scaling.name]
        if kind == "hfft":
            return _transform("irfft", _conjugate(x), s, axes, opposite)
        return _conjugate(_transform("rfft", x, s, axes, opposite))
    along, lengths = _plan(x.shape, s, axes)
    if not along:
        if kind in ("rfft", "irfft"):
            raise _refuse("no axes were named for a real transform", "Name at least one.")
        return given
    real_length = 0
    if s is not None:
        lengths = [x.shape[axis] if n == -1 else n for axis, n in zip(along, lengths, strict=True)]
        if kind == "irfft":
            real_length, lengths[-1] = lengths[-1], lengths[-1] // 2 + 1
        x = _resized(x, along, lengths)
    # The library takes three axes at a time. The halved one goes first into a real transform, and last out of one.
    complex_step = _core.ifft if kind.startswith("i") else _core.fft
    steps = [(getattr(_core, kind), along[-_MOST_AXES:])]
    steps += [
        (complex_step, along[max(end - _MOST_AXES, 0) : end]) for end in range(len(along) - _MOST_AXES, 0, -_MOST_AXES)
    ]
    for step, group in reversed(steps) if kind == "irfft" else steps:
        x = apply(step, FLOATING, (x,), group, scaling, real_length)
    return x


def _conjugate(x: Array) -> Array:
    return x.conj_physical() if hasattr(x, "conj_physical") else x.conj()


def _family(kind: str, meaning: str) -> tuple[Callable[..., Array], Callable[..., Array], Callable[..., Array]]:
    direct = getattr(_core, kind, None)

    def one(
        x: Array,
        n: int | None = None,
        axis: int = -1,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
    ) -> Array:
        if n is None and norm is None and direct and axis == -1:
            return apply(direct, FLOATING, (x,), *_PLAIN)
        if n is not None and whole(n, "n") < 1:
            raise _refuse(f"n is {n}", "Give a positive length.")
        return _transform(kind, x, n, whole(axis, "axis"), norm)

    def two(
        x: Array,
        s: Numbers = None,
        axes: Numbers = (-2, -1),
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
    ) -> Array:
        return _transform(kind, x, s, axes, norm)

    def many(
        x: Array,
        s: Numbers = None,
        axes: Numbers = None,
        norm: Norm = None,
        overwrite_x: bool = False,
        workers: int | None = None,
    ) -> Array:
        return _transform(kind, x, s, axes, norm)

    for function, rank, along in ((one, "", "one axis"), (two, "2", "two axes"), (many, "n", "any axes")):
        function.__name__ = function.__qualname__ = kind + rank
        function.__doc__ = f"{meaning}, along {along}, as `scipy.fft.{kind}{rank}`."
    return one, two, many


fft, fft2, fftn = _family("fft", "The discrete Fourier transform")
ifft, ifft2, ifftn = _family("ifft", "The inverse transform")
rfft, rfft2, rfftn = _family("rfft", "The first half of a real array's transform")
irfft, irfft2, irfftn = _family("irfft", "The real array with this half of a transform")
hfft, hfft2, hfftn = _family("hfft", "The real transform of a Hermitian signal, from its first half")
ihfft, ihfft2, ihfftn = _family("ihfft", "The first half of the Hermitian signal with this real transform")

__ua_domain__ = "numpy.scipy.fft"


def __ua_function__(method: Callable[..., Array], args: Sequence[Any], kwargs: dict[str, Any]) -> Array:
    """SciPy's way in. Whatever certa lacks or refuses goes back to SciPy, which computes it or raises its own error."""
    options = dict(kwargs)
    if method.__name__ not in __all__ or options.pop("plan", None) is not None:
        return NotImplemented
    if (workers := args[5] if len(args) > 5 else options.get("workers")) is not None:
        with optional_module("scipy.fft", "scipy").set_workers(workers):
            pass  # SciPy refuses a count that its own backend would.
    try:
        return globals()[method.__name__](*args, **options)
    except InputError:
        return NotImplemented
