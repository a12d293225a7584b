"""Random arrays that are lazy, and have the same bits on every device.

Word k of a generator is the first 64 bits of Philox4x32-10, with the seed as its key and k as the upper half of its
counter. An element depends only on its own words, so a draw is fused with the operations that use it and needs no
memory. The methods take NumPy's arguments, but give other numbers than NumPy's do.
"""

from __future__ import annotations

import hashlib
import math
import operator
import secrets
import threading
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

import certa
from certa import _core
from certa._array.array import OPERATIONS, Array, Operand
from certa._array.conversion import asarray, device_name
from certa._array.errstate import errstate
from certa._arrays import as_array
from certa._errors import InputError

__all__ = ["Generator", "default_rng"]

Size: TypeAlias = int | Sequence[int] | None
Seed: TypeAlias = int | Sequence[int] | None

_LOW_HALF = 2**32 - 1
# Dask and threads may share a generator. One lock serves them all, so that a generator can be pickled.
_counting = threading.Lock()


def _bad(function: str, cause: str, remedy: str) -> InputError:
    return InputError("invalid_argument", f"{function}: {cause}", remedy)


def _natural_numbers(function: str, name: str, given: Any) -> tuple[int, ...]:
    try:
        numbers = tuple(map(operator.index, given if np.iterable(given) else (given,)))
        if all(number >= 0 for number in numbers):
            return numbers
    except TypeError:
        pass
    raise _bad(function, f"{name} is {given!r}", "Give an integer that is not negative, or a sequence of them.")


def _key(seed: Seed) -> int:
    if seed is None:
        return secrets.randbits(64)
    numbers = _natural_numbers("default_rng", "seed", seed)
    if len(numbers) == 1 and numbers[0] < 2**64:
        return numbers[0]
    digest = hashlib.blake2b(" ".join(map(str, numbers)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def _float_type(function: str, dtype: Any) -> np.dtype[Any]:
    if np.dtype(dtype) not in (np.float32, np.float64):
        raise _bad(function, f"dtype is {np.dtype(dtype)}", "Use float32 or float64.")
    return np.dtype(dtype)  # type: ignore[no-any-return]


def _unit_interval(words: Array, bits: int = 52) -> Any:
    """The midpoints of 2^bits equal parts of the interval from 0 to 1."""
    return ((words >> (64 - bits)).astype(np.float64) + 0.5) * 2.0**-bits


def _high_product(words: Any, factor: int) -> Any:
    """The upper 64 bits of each word times `factor`, from products of their halves."""
    upper, lower = words >> 32, words & _LOW_HALF
    middle = upper * (factor & _LOW_HALF) + (lower * (factor & _LOW_HALF) >> 32)
    if factor <= _LOW_HALF:
        return middle >> 32
    return upper * (factor >> 32) + (middle >> 32) + (lower * (factor >> 32) + (middle & _LOW_HALF) >> 32)


def _scale(function: str, name: str, scale: Any) -> Any:
    """Refuses a negative scale. Testing an Array would wait for its device, so there it gives NaN and a warning."""
    if type(scale) is Array:
        return certa.where(scale < 0, certa.sqrt(scale), scale)
    if np.any(scale < 0):
        raise _bad(function, f"{name} is {np.min(scale)}", "It must not be negative.")
    return scale


def _parameter(function: str, given: Operand) -> Any:
    """A distribution's parameter as a float, or as float64 of its own kind of array."""
    is_on_host = type(given) is not Array and not hasattr(given, "__cuda_array_interface__")
    values = np.asarray(as_array(given)) if is_on_host else asarray(given)
    if values.dtype.kind not in "biuf":
        raise _bad(function, f"a parameter holds {values.dtype}", "Give real numbers.")
    return float(values) if is_on_host and values.ndim == 0 else values.astype(np.float64)


class Generator:
    """A stream of random numbers. Make one with `default_rng`.

    Each method returns an `Array` of shape `size`. Without a `size` it has the shape of the parameters, broadcast
    together. Drawing m numbers and then n more from a distribution gives the same as drawing m + n at once.
    """

    def __init__(self, seed: Seed = None, *, device: str | None = None) -> None:
        self._key = _key(seed)
        self._device = device
        self._words_drawn = 0

    def __repr__(self) -> str:
        return f"<certa.random.Generator with key {self._key}, at word {self._words_drawn}>"

    def _words(self, function: str, size: Size, *parameters: Any, each: int = 1) -> list[Array]:
        """Takes `each` consecutive words for every element, and returns an array of the first, one of the second..."""
        shape = self._shape(function, size, [np.shape(parameter) for parameter in parameters])
        device = self._device_beside(*parameters)
        places = _core.positions(device, list(shape))
        with _counting:
            first = self._words_drawn
            self._words_drawn += each * math.prod(shape)
        counters = asarray(places, np.uint64) * each
        key = asarray(self._key, np.uint64, device=device)
        return [_core.apply_to_two(OPERATIONS["random_word"], key, counters + (first + k)) for k in range(each)]

    def _device_beside(self, *operands: Any) -> str:
        return next((x.device for x in operands if type(x) is Array), None) or device_name(self._device)

    @staticmethod
    def _shape(function: str, size: Size, shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
        wanted = () if size is None else _natural_numbers(function, "size", size)
        try:
            shape = np.broadcast_shapes(wanted, *shapes) if any(shapes) else wanted
            if size is None or shape == wanted:
                return shape
        except ValueError:
            pass
        raise InputError(
            "shape_mismatch",
            f"{function}: size is {size}, and the parameters have shapes {', '.join(map(str, shapes))}",
            "The parameters must broadcast together, and to the size.",
        )

    def random(self, size: Size = None, dtype: Any = np.float64) -> Array:
        """Returns uniform numbers strictly between 0 and 1. A float64 has 52 random bits, and a float32 has 23."""
        dtype = _float_type("random", dtype)
        (words,) = self._words("random", size)
        return asarray(_unit_interval(words, np.finfo(dtype).nmant), dtype)

    def uniform(self, low: Operand = 0.0, high: Operand = 1.0, size: Size = None) -> Array:
        """Returns uniform numbers between `low` and `high`. Rounding may give either limit."""
        low, high = _parameter("uniform", low), _parameter("uniform", high)
        (words,) = self._words("uniform", size, low, high)
        return _unit_interval(words) * _scale("uniform", "high - low", high - low) + low  # type: ignore[no-any-return]

    def _normals(self, function: str, size: Size, *parameters: Any) -> Any:
        radial, angular = self._words(function, size, *parameters, each=2)
        radius = certa.sqrt(-2 * certa.log(_unit_interval(radial)))
        return radius * certa.cos(math.tau * _unit_interval(angular))

    def standard_normal(self, size: Size = None, dtype: Any = np.float64) -> Array:
        """Returns normal numbers with mean 0 and variance 1, by the Box-Muller method. None is beyond 8.6."""
        dtype = _float_type("standard_normal", dtype)
        return asarray(self._normals("standard_normal", size), dtype)

    def normal(self, loc: Operand = 0.0, scale: Operand = 1.0, size: Size = None) -> Array:
        """Returns normal numbers with mean `loc` and standard deviation `scale`, by the Box-Muller method."""
        loc, scale = _parameter("normal", loc), _scale("normal", "scale", _parameter("normal", scale))
        return self._normals("normal", size, loc, scale) * scale + loc  # type: ignore[no-any-return]

    def exponential(self, scale: Operand = 1.0, size: Size = None) -> Array:
        """Returns exponential numbers with mean `scale`, by inverting the distribution function."""
        scale = _scale("exponential", "scale", _parameter("exponential", scale))
        (words,) = self._words("exponential", size, scale)
        return -certa.log(_unit_interval(words)) * scale  # type: ignore[no-any-return]

    def _below(self, function: str, count: int, size: Size, *beside: Array) -> Any:
        """Uniform uint64 below `count`: the whole part of `count` times a fraction of 64 bits, or of 128."""
        if count <= _LOW_HALF or count == 2**64:
            (words,) = self._words(function, size, *beside)
            return words if count == 2**64 else _high_product(words, count)
        upper, lower = self._words(function, size, *beside, each=2)
        with errstate(integer="wrap"):
            fraction = upper * count
            carries = fraction + _high_product(lower, count) < fraction
        return _high_product(upper, count) + carries

    def integers(
        self, low: int, high: int | None = None, size: Size = None, dtype: Any = np.int64, endpoint: bool = False
    ) -> Array:
        """Returns uniform integers from `low` up to `high`, which is included only if `endpoint` is true.

        Given one limit, they start from 0. The limits are single integers. Each value's probability is right to one
        part in 2^32.
        """
        dtype = np.dtype(dtype)
        if dtype.kind not in "biu":
            raise _bad("integers", f"dtype is {dtype}", "Use an integer type, or bool.")
        try:
            first, limit = (0, operator.index(low)) if high is None else (operator.index(low), operator.index(high))
        except TypeError:
            raise _bad("integers", f"the limits are {low!r} and {high!r}", "Give single integers.") from None
        last = limit if endpoint else limit - 1
        least, greatest = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if not least <= first <= last <= greatest:
            raise _bad(
                "integers",
                f"the range is from {first} to {last}, inclusive",
                f"Give one that is not empty, and that {dtype} can hold.",
            )
        offsets = self._below("integers", last - first + 1, size)
        with errstate(integer="wrap"):
            return asarray(offsets + first % 2**64, dtype)

    def _population(self, function: str, given: Operand, axis: int) -> tuple[Array | None, int]:
        """The array to draw from, or None for the integers from 0, and the number of its items."""
        if np.ndim(given) == 0:
            return None, _natural_numbers(function, "the population", given)[0]
        items = asarray(given, device=self._device_beside(given))
        if not -items.ndim <= axis < items.ndim:
            raise _bad(function, f"axis is {axis}, and the array has shape {items.shape}", "Give one of its axes.")
        return items, items.shape[axis]

    def _order(self, function: str, count: int, *beside: Array) -> Any:
        (words,) = self._words(function, count, *beside)
        return certa.argsort((words >> 1).astype(np.int64))

    def permutation(self, x: Operand, axis: int = 0) -> Array:
        """Returns a copy of `x` in a random order along `axis`, or for an integer the numbers below it.

        The order comes from sorting random keys.
        """
        items, count = self._population("permutation", x, axis)
        return _picked(items, self._order("permutation", count, *_marker(items)), axis)

    def shuffle(self, x: Array, axis: int = 0) -> None:
        """Puts `x` itself in the order that `permutation` would give."""
        if type(x) is not Array or x.ndim == 0:
            raise _bad(
                "shuffle", f"x is a {type(x).__name__} of shape {np.shape(x)}", "Pass an Array that has an axis."
            )
        x[...] = self.permutation(x, axis)

    def _weighted_places(self, weights: Array, shape: tuple[int, ...], replace: bool) -> Any:
        if replace:
            # Running sums of integers are exact, and so the same on every device.
            limits = certa.cumsum(asarray(certa.ceil(weights * 2.0**62), np.int64))
            draws = self._below("choice", int(limits[-1]), shape, *_marker(weights))
            return certa.searchsorted(limits, draws.astype(np.int64), side="right")
        (words,) = self._words("choice", weights.size, *_marker(weights))
        keys = certa.where(weights > 0, weights / certa.log(_unit_interval(words)), 1.0)
        return certa.argsort(keys)[: math.prod(shape)].reshape(shape)

    def choice(self, a: Operand, size: Size = None, replace: bool = True, p: Operand = None, axis: int = 0) -> Array:
        """Returns items of `a` along `axis`, or for an integer some numbers below it.

        `p` gives the items' probabilities, which are equal by default. Checking it waits for the device. With
        `replace=False` no item comes twice, and the whole population is sorted by random keys, which with `p` are
        those of Efraimidis and Spirakis.
        """
        items, count = self._population("choice", a, axis)
        shape = self._shape("choice", size, [])
        wanted = math.prod(shape)
        weights = None if p is None else _probabilities(asarray(p, device=self._device_beside(items, p)), count)
        available = count if weights is None or replace else int(certa.sum(weights > 0))
        if available < (min(wanted, 1) if replace else wanted):
            raise _bad(
                "choice",
                f"{wanted} items are wanted, and {available} can be chosen",
                "Give more items." if replace else "Ask for fewer, or allow replacement.",
            )
        if weights is not None:
            places = self._weighted_places(weights, shape, replace)
        elif replace:
            places = self._below("choice", count, shape, *_marker(items)).astype(np.int64)
        else:
            places = self._order("choice", count, *_marker(items))[:wanted].reshape(shape)
        return _picked(items, places, axis)


def _marker(array: Array | None) -> list[Array]:
    """A parameter that sends a draw to the array's device, and leaves its shape alone."""
    return [] if array is None else [asarray(0, device=array.device)]


def _picked(items: Array | None, places: Array, axis: int) -> Array:
    return places if items is None else items[(*[slice(None)] * (axis % items.ndim), places)]


def _probabilities(p: Array, count: int) -> Any:
    if p.shape != (count,) or p.dtype.kind == "c":
        raise InputError(
            "shape_mismatch",
            f"choice: p has shape {p.shape} and holds {p.dtype}, and there are {count} items",
            "Give one real probability for each item.",
        )
    tolerance = math.sqrt(np.finfo(p.dtype if p.dtype.kind == "f" else np.float64).eps)
    p = p.astype(np.float64)
    total, least = float(certa.sum(p)), float(certa.min(p)) if count else 0.0
    if not (least >= 0 and abs(total - 1) <= tolerance):
        raise InputError(
            "invalid_input",
            f"choice: the probabilities add up to {total}, and the least is {least}",
            "They must add up to 1, and none may be negative.",
        )
    return p


def default_rng(seed: Seed | Generator = None, *, device: str | None = None) -> Generator:
    """Returns a generator. The same seed gives the same numbers on every device.

    Args:
        seed: An integer that is not negative, or a sequence of them such as `[seed, worker]`. Different seeds give
            independent streams. By default it comes from the operating system. A generator is returned as it is.
        device: Where the arrays are made. By default it is the current context's device at each draw. A draw that is
            given an `Array` is made on that array's device.
    """
    if not isinstance(seed, Generator):
        return Generator(seed, device=device)
    if device is not None:
        raise _bad("default_rng", "both a generator and a device were given", "Pass a seed, or leave the device out.")
    return seed
