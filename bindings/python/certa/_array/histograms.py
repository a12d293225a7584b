"""Counting and weighing elements by bin. The bins are found by sorting, so the results never depend on timing."""

from typing import Any

import numpy as np

import certa
from certa import _core, _primitives
from certa._arguments import whole
from certa._array.array import Array, Operand
from certa._array.conversion import asarray, together
from certa._array.routines import converted, require_real, total_type
from certa._array.scans import delayed, diff
from certa._array.searching import searchsorted, sort
from certa._errors import InputError


def _weights_for(function: str, x: Array, weights: Operand) -> Array:
    """The weights as a vector."""
    array = together(x, weights)[1]
    if array.shape != x.shape:
        raise InputError(
            "shape_mismatch",
            f"{function}: the weights have shape {array.shape}, and the array has shape {x.shape}",
            "Give one weight for each element.",
        )
    return array._reshape([array.size])


def _bounds(sorted_bins: Array, count: int) -> Array:
    """Where each of the bins from 0 to `count` begins."""
    return searchsorted(sorted_bins, _core.positions(sorted_bins.device, [count + 1]))


def _total_weights(bins: Array, weights: Array, count: int) -> Array:
    """The sum of the weights in each of `count` bins, by a segmented scan. Elements of other bins are left out.

    Differences of one running sum would be quicker, but a large weight or a NaN would spoil the bins after its own.
    """
    if bins.size == 0 or count == 0:
        return certa.zeros(count, dtype=weights.dtype, device=weights.device)
    order = _primitives.argsort(bins)
    bins, totals = bins[order], weights[order]
    bounds = _bounds(bins, count)
    sizes = diff(bounds)
    longest, steps = int(certa.max(sizes)), 1
    totals = certa.where((bins >= 0) & (bins < count), totals, 0)
    while steps < longest:
        totals = totals + certa.where(delayed(bins, steps, -1) == bins, delayed(totals, steps, 0), 0)
        steps *= 2
    return certa.where(sizes > 0, totals[bounds[1:] - 1], 0)


def _extremes(x: Array) -> tuple[Any, Any]:
    least, greatest = certa.min(x), certa.max(x)
    certa.eval(least, greatest)
    return least.item(), greatest.item()


def bincount(x: Operand, /, weights: Operand = None, minlength: int = 0) -> Array:
    """Returns how often each integer from 0 to the greatest occurs in a vector, or the sum of its `weights`.

    The result has at least `minlength` elements. Counts are int64, and weights are summed pairwise in double precision.
    """
    x, count = asarray(x), whole(minlength, "bincount: minlength")
    if x.ndim != 1 or (x.dtype.kind not in "biu" and x.size > 0):
        raise InputError(
            "invalid_argument", f"bincount: the array holds {x.dtype} in shape {x.shape}", "Pass a vector of integers."
        )
    if count < 0:
        raise InputError("invalid_argument", f"bincount: minlength is {count}", "Give at least 0.")
    if x.size > 0:
        least, greatest = _extremes(x)
        if least < 0:
            raise InputError(
                "invalid_input", f"bincount: the array holds {least}", "Shift it, so that none is below 0."
            )
        count = max(count, greatest + 1)
    bins = converted(x, np.int32 if count < 2**31 else np.int64)
    if weights is None:
        return diff(_bounds(sort(bins), count))
    weights = _weights_for("bincount", x, weights)
    return _total_weights(bins, converted(weights, np.promote_types(weights.dtype, np.float64)), count)


def _ascends(edges: Array) -> bool:
    return bool(certa.all(edges[:-1] <= edges[1:]))


def digitize(x: Operand, bins: Operand, right: bool = False) -> Array:
    """Returns the number of the bin that each element is in, where bin i lies between `bins[i - 1]` and `bins[i]`.

    The edges may ascend or descend. A bin includes its lesser edge, or with `right=True` its greater one.
    """
    x, edges = together(x, bins)
    require_real("digitize", x, edges)
    if edges.ndim != 1:
        raise InputError("invalid_argument", f"digitize: bins has shape {edges.shape}", "Pass a vector of edges.")
    if _ascends(edges):
        return searchsorted(edges, x, "left" if right else "right")
    if not _ascends(edges[::-1]):
        raise InputError("invalid_input", "digitize: the edges neither ascend nor descend", "Sort them, without NaN.")
    return edges.size - searchsorted(edges[::-1], x, "left" if right else "right")


def _limits(x: Array, given: Any) -> tuple[Any, Any]:
    """The ends of the range that is divided into bins."""
    if given is None:
        # Single precision is kept, so that the edges are rounded as NumPy's are.
        low, high = map(x.dtype.type if x.dtype.kind == "f" else float, _extremes(x) if x.size else (0, 1))
    else:
        try:
            low, high = map(float, given)
        except (TypeError, ValueError):
            raise InputError("invalid_argument", f"histogram: range is {given!r}", "Give two numbers.") from None
    if not -np.inf < low <= high < np.inf:
        raise InputError(
            "invalid_input", f"histogram: the range is from {low} to {high}", "Give a finite range, least end first."
        )
    return (low, high) if low < high else (low - 0.5, high + 0.5)


def _equal_edges(x: Array, bins: Any, limits: Any) -> Array:
    count = whole(bins, "histogram: bins")
    if count < 1:
        raise InputError("invalid_argument", f"histogram: bins is {count}", "Ask for at least one.")
    low, high = _limits(x, limits)
    with np.errstate(all="ignore"):
        edges = np.linspace(low, high, count + 1, dtype=x.dtype if x.dtype.kind == "f" else np.float64)
    if not (edges[:-1] < edges[1:]).all():
        raise InputError(
            "invalid_input",
            f"histogram: {edges.dtype} cannot divide the range from {low} to {high} into {count} bins",
            "Ask for fewer bins, or give another range.",
        )
    return asarray(edges, device=x.device)


def _edges(x: Array, bins: Operand, limits: Any) -> Array:
    if isinstance(bins, str):
        raise InputError("unsupported", f"histogram: bins is {bins!r}", "Give the number of bins, or their edges.")
    if not isinstance(bins, (list, tuple, range)) and getattr(bins, "ndim", 0) == 0:
        return _equal_edges(x, bins, limits)
    edges = together(x, bins)[1]
    require_real("histogram", edges)
    if edges.ndim != 1 or edges.size < 2 or not _ascends(edges):
        raise InputError(
            "invalid_input",
            f"histogram: bins, of shape {edges.shape}, is not a vector of two or more ascending edges",
            "Give sorted edges without NaN, or the number of bins.",
        )
    if limits is not None:
        raise InputError("invalid_argument", "histogram: both edges and a range were given", "Leave the range out.")
    return +edges


def histogram(
    a: Operand, bins: Operand = 10, range: Any = None, density: bool = False, weights: Operand = None
) -> tuple[Array, Array]:
    """Returns the number of elements in each bin, and the edges of the bins.

    A bin includes its lesser edge, and the last includes both. NaN and elements outside the edges are not counted.

    Args:
        a: The elements, in an array of any shape.
        bins: The number of equal bins, or a vector of ascending edges.
        range: The least and the greatest edge of equal bins. By default they are the least and the greatest element.
        density: Whether to divide by the total and by each bin's width, so that the histogram's integral is 1.
        weights: An array of the shape of `a`, whose elements are summed in place of ones, in the type that `sum` gives.
    """
    x = asarray(a)
    require_real("histogram", x)
    edges = _edges(x, bins, range)
    if weights is None:
        ordered = sort(x, axis=None)
        totals = diff(searchsorted(ordered, edges[:-1]), append=searchsorted(ordered, edges[-1:], "right"))
    else:
        weights, vector = _weights_for("histogram", x, weights), x._reshape([x.size])
        places = certa.where(vector == edges[-1], edges.size - 1, searchsorted(edges, vector, "right")) - 1
        dtype = total_type(weights.dtype)
        wide = np.promote_types(dtype, np.float64) if dtype.kind in "fc" else dtype
        totals = converted(_total_weights(places, converted(weights, wide), edges.size - 1), dtype)
    return (totals / diff(converted(edges, np.float64)) / certa.sum(totals) if density else totals), edges
