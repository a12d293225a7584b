"""Monte Carlo estimates of a payoff that is written with arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from certa import _core
from certa._arguments import whole
from certa._array.array import Array
from certa._array.conversion import device_name
from certa._errors import InputError


@dataclass(frozen=True)
class Estimate:
    """What `monte_carlo` found for one quantity.

    Attributes:
        mean: The average of the payoff over all paths.
        standard_error: One standard error of `mean`, widened if the sample is skewed. A `CertaWarning` says if it
            cannot be relied on.
    """

    mean: float
    standard_error: float


class Draws:
    """The random numbers that `monte_carlo` passes to a payoff. Each is a vector with one element for each path.

    Draw k is the same however often it is asked for. The numbers are those of C++'s `certa::Draws`.
    """

    def __init__(self, native: _core.Draws) -> None:
        self._native = native

    @property
    def path(self) -> Array:
        """The number of each path, counted from 0 over the whole run."""
        return self._native.path()

    def uniform(self, k: int) -> Array:
        """Returns draw k as uniform numbers strictly between 0 and 1. Draws are numbered from 0 to 2^20 - 1."""
        return self._native.uniform(whole(k, "uniform: k"))

    def normal(self, k: int) -> Array:
        """Returns draw k as standard normal numbers. They are a function of `uniform(k)`, so use each k once."""
        return self._native.normal(whole(k, "normal: k"))


def monte_carlo(
    payoff: Callable[[Draws], Any],
    paths: int = 65536,
    *,
    seed: int = 0,
    sobol_dimensions: int = 0,
    scrambles: int = 16,
    device: str | None = None,
) -> Estimate | list[Estimate]:
    """Estimates the mean of `payoff(draws)`, with a standard error. The draws are fused with the payoff's operations.

    The payoff is called for one slice of the paths after another, of up to 2^22 paths and about 2^26 draws. It
    must treat each path on its own, and must not reduce or sort over the paths.

    Args:
        payoff: A function that takes `Draws`, and returns an `Array` with a real value for each path. If it returns a
            tuple or a list of them, the result is a list of estimates from the same draws.
        paths: The number of samples, over all scrambles.
        seed: The same seed gives the same draws, and another gives independent ones.
        sobol_dimensions: This many of each path's first draws come from scrambled Sobol points, up to 3667. The rest
            come from the Philox generator.
        scrambles: With Sobol points, the standard error comes from the spread of this many independent scrambles. It
            must divide `paths`.
        device: Where to run. By default it is the current context's device.

    Raises:
        InputError: An argument is out of range, or a path's value is not a finite real number.
    """
    has_several = False

    def values_of(native: _core.Draws) -> list[Array]:
        nonlocal has_several
        given = payoff(Draws(native))
        has_several = isinstance(given, (tuple, list))
        items = given if has_several else [given]
        if not all(type(item) is Array for item in items):
            raise InputError(
                "invalid_argument",
                f"monte_carlo: the payoff gave a {', '.join(type(item).__name__ for item in items)}",
                "Compute an Array from the draws, and return it.",
            )
        return list(items)

    if not callable(payoff):
        raise InputError("invalid_argument", f"monte_carlo: payoff is {payoff!r}", "Pass a function of the draws.")
    if not 0 <= (key := whole(seed, "monte_carlo: seed", 65)) < 2**64:
        raise InputError("invalid_argument", f"monte_carlo: seed is {seed}", "Give an integer from 0 to 2^64 - 1.")
    found = _core.monte_carlo(
        device_name(device),
        values_of,
        whole(paths, "monte_carlo: paths"),
        key,
        whole(sobol_dimensions, "monte_carlo: sobol_dimensions", 32),
        whole(scrambles, "monte_carlo: scrambles", 32),
    )
    estimates = [Estimate(*pair) for pair in found]
    return estimates if has_several else estimates[0]
