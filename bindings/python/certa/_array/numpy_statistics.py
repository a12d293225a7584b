"""NumPy's statistics that the standard lacks."""

import math
from typing import Any

import numpy as np

import certa
from certa._arguments import whole
from certa._array.array import Array, Operand
from certa._array.conversion import asarray, together
from certa._array.errstate import errstate
from certa._array.methods import Axes
from certa._array.numpy_math import as_floats, as_reals, from_parts
from certa._array.shapes import axes_of
from certa._errors import InputError


def _without_nans(x: Any, stand_in: float) -> Any:
    return certa.where(x != x, stand_in, x) if x.dtype.kind in "fc" else x


def nansum(a: Operand, axis: Axes = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    """Returns the sum along `axis`, or by default of the whole array, of the elements that are not NaN."""
    return certa.sum(_without_nans(asarray(a), 0), axis, dtype, keepdims=keepdims)


def nanmean(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """Returns the mean along `axis` of the elements that are not NaN. It is NaN, with a warning, if there are none."""
    x = as_floats(a)
    total = nansum(x, axis, np.promote_types(x.dtype, np.float64), keepdims=keepdims)
    return asarray(total / certa.sum(x == x, axis, keepdims=keepdims), x.dtype)


def _nan_extreme(extreme: Any, stand_in: float, a: Operand, axis: Axes, keepdims: bool) -> Any:
    x = asarray(a)
    found = extreme(_without_nans(x, stand_in), axis, keepdims=keepdims)
    return certa.where(certa.any(x == x, axis, keepdims=keepdims), found, math.nan) if x.dtype.kind == "f" else found


def nanmax(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """Returns the greatest element along `axis` that is not NaN, or NaN if there is none."""
    return _nan_extreme(certa.max, -math.inf, a, axis, keepdims)


def nanmin(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """Returns the least element along `axis` that is not NaN, or NaN if there is none."""
    return _nan_extreme(certa.min, math.inf, a, axis, keepdims)


def average(a: Operand, axis: Axes = None, weights: Operand = None, *, keepdims: bool = False) -> Any:
    """Returns the weighted mean along `axis`, or by default of all elements.

    `weights` has the shape of `a`, or that of the axes named. Weights that add up to 0 give a warning.
    """
    if weights is None:
        return certa.mean(a, axis, keepdims=keepdims)
    x, w = map(as_floats, together(a, weights))
    axes = axes_of("average", axis, x.ndim)
    if w.shape != x.shape:
        if w.shape != tuple(x.shape[place] for place in axes):
            raise InputError(
                "shape_mismatch",
                f"average: the array has shape {x.shape}, axis is {axis}, and the weights have shape {w.shape}",
                "Give the weights the array's shape, or that of the axes named.",
            )
        w = certa.moveaxis(w[(..., *[None] * (x.ndim - w.ndim))], range(w.ndim), axes)
    return certa.sum(x * w, axis, keepdims=keepdims) / certa.sum(w, axis, keepdims=keepdims)


def median(a: Operand, axis: Axes = None, *, keepdims: bool = False) -> Any:
    """Returns the median along `axis`, or by default of all elements, by sorting. It is NaN if any element is."""
    x = as_reals("median", a)
    axes = axes_of("median", axis, x.ndim)
    count = math.prod(x.shape[place] for place in axes)
    if count == 0:
        raise InputError("shape_mismatch", f"median: axis is {axis}, and the shape is {x.shape}", "Give it an element.")
    lines = certa.moveaxis(x, axes, range(-len(axes), 0))
    ordered = certa.sort(lines.reshape((*lines.shape[: x.ndim - len(axes)], count)))
    low, high, last = ordered[..., (count - 1) // 2], ordered[..., count // 2], ordered[..., -1]
    with errstate(non_finite="ignore"):
        middle = (low + high) / 2
    middle = certa.where(last != last, last, certa.where(certa.isfinite(middle), middle, low / 2 + high / 2))
    return certa.expand_dims(middle, axes) if keepdims else middle


def _variables(function: str, x: Operand, y: Operand, rowvar: bool) -> Any:
    """A matrix in double precision, with one variable in each row."""
    rows = []
    for given in together(x) if y is None else together(x, y):
        if given.ndim > 2:
            raise InputError(
                "shape_mismatch", f"{function}: an array has shape {given.shape}", "Pass a vector or a matrix."
            )
        matrix = given.T if given.ndim == 2 and not rowvar else certa.atleast_2d(given)
        rows.append(asarray(matrix, np.promote_types(given.dtype, np.float64)))
    if rows[0].shape[1] != rows[-1].shape[1]:
        raise InputError(
            "shape_mismatch",
            f"{function}: the arrays have {rows[0].shape[1]} and {rows[-1].shape[1]} observations",
            "Give them the same number.",
        )
    return rows[0] if y is None else certa.concat(rows)


def _scatter(variables: Any) -> Any:
    """The sums of products of deviations from the means."""
    deviations = variables - certa.mean(variables, 1, keepdims=True)
    return deviations @ (deviations.conj() if deviations.dtype.kind == "c" else deviations).T


def cov(m: Operand, y: Operand = None, rowvar: bool = True, bias: bool = False, ddof: int | None = None) -> Any:
    """Returns the covariance matrix, in double precision, of the variables in `m` and `y`.

    Each row is a variable, or with `rowvar=False` each column. The divisor is the number of observations less `ddof`,
    which by default is 1, or 0 if `bias` is true. One variable gives a result with no axes.
    """
    variables = _variables("cov", m, y, rowvar)
    count, lost = variables.shape[1], int(not bias) if ddof is None else whole(ddof, "cov: ddof")
    if count <= max(lost, 0):
        raise InputError("invalid_input", f"cov: there are {count} observations, and ddof is {lost}", "Give more.")
    return certa.squeeze(_scatter(variables) / (count - lost))


def corrcoef(x: Operand, y: Operand = None, rowvar: bool = True) -> Any:
    """Returns the matrix of Pearson's correlations between the variables, which are given as for `cov`."""
    scatter = _scatter(_variables("corrcoef", x, y, rowvar))
    spread = certa.sqrt(scatter.diagonal().real)
    ratios = certa.squeeze(scatter / spread[:, None] / spread)
    # Rounding can carry a ratio just past 1.
    if ratios.dtype.kind == "c":
        return from_parts(ratios.real.clip(-1, 1), ratios.imag.clip(-1, 1))
    return ratios.clip(-1, 1)


def unique(ar: Operand, return_index: bool = False, return_inverse: bool = False, return_counts: bool = False) -> Any:
    """Returns the distinct elements in ascending order. All NaNs count as one element, unlike in `unique_values`.

    On request a tuple also has each one's first index, the indices that rebuild `ar` from them, and their counts.
    """
    x = asarray(ar)
    if not (return_index or return_inverse or return_counts):
        values = certa.unique_values(x)
        return values[: _count_with_one_nan(values)]
    values, index, inverse, counts = certa.unique_all(x)
    if (kept := _count_with_one_nan(values)) < values.size:
        counts = certa.concat([counts[: kept - 1], counts[kept - 1 :].sum(keepdims=True)])
        values, index, inverse = values[:kept], index[:kept], certa.minimum(inverse, kept - 1)
    extras = zip((index, inverse, counts), (return_index, return_inverse, return_counts), strict=True)
    return values, *(extra for extra, is_wanted in extras if is_wanted)


def _count_with_one_nan(values: Array) -> int:
    """The number of sorted values up to and including the first NaN."""
    nans = int(certa.sum(values != values)) if values.dtype.kind in "fc" else 0
    return values.size - max(nans - 1, 0)
