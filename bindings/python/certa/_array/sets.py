"""Distinct elements, and membership. Both are found by sorting."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

import certa
from certa import _core
from certa._array.array import Array, Operand
from certa._array.conversion import asarray, together
from certa._array.searching import argsort, nonzero, searchsorted, sort


class UniqueAll(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    values: Array
    inverse_indices: Array


def _sorting_order(vector: Array) -> Array:
    """Complex numbers are ordered by their real parts, and then by their imaginary parts."""
    is_complex = vector.dtype.kind == "c"
    order: Array = argsort(certa.imag(vector) if is_complex else vector)
    return order[argsort(certa.real(vector)[order])] if is_complex else order


class _Runs:
    """The runs of equal elements in a sorted copy of an array. Only `indices` and `inverse` need `keeps_order`."""

    def __init__(self, operand: Operand, *, keeps_order: bool) -> None:
        x = asarray(operand)
        self.shape, self.vector = x.shape, x._reshape([x.size])
        ordered = self.vector[self.order] if keeps_order or x.dtype.kind == "c" else sort(self.vector)
        places = _core.positions(x.device, [x.size])
        self.is_first = (places == 0) | (ordered != ordered[places - 1])
        (self.starts,) = nonzero(self.is_first)
        self.values: Array = ordered[self.starts]

    @cached_property
    def order(self) -> Array:
        return _sorting_order(self.vector)

    def indices(self) -> Array:
        return self.order[self.starts]

    def inverse(self) -> Array:
        inverse = certa.zeros(self.vector.shape, dtype=np.int64, device=self.vector.device)
        inverse[self.order] = certa.cumsum(self.is_first) - 1
        return inverse._reshape(self.shape)

    def counts(self) -> Array:
        return certa.diff(self.starts, append=self.vector.size)


def unique_values(x: Operand, /) -> Array:
    """Returns the distinct elements as a vector, in ascending order.

    Every NaN is distinct, and the two zeros are one. Complex numbers are ordered by their real parts first. Like the
    other `unique` functions it waits for the device, because the result's length depends on the data.
    """
    return _Runs(x, keeps_order=False).values


def unique_counts(x: Operand, /) -> UniqueCounts:
    """Returns a named tuple of the `values` that `unique_values` gives, and the `counts` of their occurrences."""
    runs = _Runs(x, keeps_order=False)
    return UniqueCounts(runs.values, runs.counts())


def unique_inverse(x: Operand, /) -> UniqueInverse:
    """Returns a named tuple of the `values` that `unique_values` gives, and `inverse_indices`.

    The indices have the shape of `x`, and `values[inverse_indices]` is `x` again.
    """
    runs = _Runs(x, keeps_order=True)
    return UniqueInverse(runs.values, runs.inverse())


def unique_all(x: Operand, /) -> UniqueAll:
    """Returns a named tuple of `values`, `indices`, `inverse_indices` and `counts`.

    `indices` has the place of each value's first occurrence in the flattened array. The others are as in
    `unique_inverse` and `unique_counts`.
    """
    runs = _Runs(x, keeps_order=True)
    return UniqueAll(runs.values, runs.indices(), runs.inverse(), runs.counts())


def isin(x1: Operand, x2: Operand, /, *, invert: bool = False) -> Array:
    """Returns whether each element of `x1` equals any element of `x2`, or with `invert=True` whether it equals none."""
    x, members = together(x1, list(x2) if isinstance(x2, (set, frozenset)) else x2)
    if members.size == 0:
        return certa.full(x.shape, bool(invert), device=x.device)
    if "c" in (x.dtype.kind, members.dtype.kind):
        # A binary search needs an order, so each distinct number is replaced by an integer.
        labels = _Runs(certa.concat([x, members], axis=None), keeps_order=True).inverse()
        x, members = labels[: x.size]._reshape(x.shape), labels[x.size :]
    members = sort(members, axis=None)
    nearest: Array = members[searchsorted(members[:-1], x)]
    return nearest != x if invert else nearest == x
