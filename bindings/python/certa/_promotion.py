"""The types that calls compute in, and the types of their results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from certa._errors import InputError

Types: TypeAlias = dict[str, np.dtype[Any]]
"""Maps the type of a host operand, by its `dtype.char`, to the type that a call computes in."""


def characters(fixed_widths: str) -> str:
    """NumPy's characters for those types, under each of their names on this system.

    The argument has ? for bool; b, h, i and q for signed integers from 8 to 64 bits, with capitals for unsigned ones;
    e, f and d for floats of 16, 32 and 64 bits; and F and D for complex numbers. NumPy also has l and L for C's `long`,
    which has 64 bits on Linux and 32 on Windows, and g and G for `long double`, which on Windows is a `double`.
    """
    layouts = {np.dtype(char).str for char in fixed_widths}
    return fixed_widths + "".join(char for char in "lLgG" if np.dtype(char).str in layouts)


def types(**sources: str) -> Types:
    """Each keyword is a type to compute in, and its value lists the characters of the types converted to it."""
    return {char: np.dtype(target) for target, chars in sources.items() for char in characters(chars)}


NUMBERS = types(int32="?bBhHi", int64="IqQ", float32="ef", float64="d", complex64="F", complex128="D")
FLOATS = types(float32="ef", float64="?bBhHiIqQd", complex64="F", complex128="D")


@dataclass(frozen=True, slots=True)
class Rule:
    """How one kind of call treats the types that the library lacks."""

    types: Types
    restored: str = ""
    """The characters of the operands' types that the result is given back in."""


WIDENED = Rule(NUMBERS)
"""Sums and positions, which need more room than their operands."""
FRACTIONAL = Rule(NUMBERS | types(float64="Q"))
"""Calls whose results are floating-point numbers anyway, and which therefore take any uint64."""
FLOATING = Rule(FLOATS)
"""Calls that the library has for floating-point numbers alone."""
SELECTING = Rule(NUMBERS, restored=characters("?bBhHIQe"))
"""Calls that choose or move elements, whose results always fit the operands' type."""
LOGICAL = Rule(NUMBERS, restored="?")
"""Arithmetic that NumPy defines for masks, where a sum is `or` and a product is `and`."""
PRODUCT = Rule(NUMBERS | types(int64="bBhH"), restored="?")
"""Matrix products. Two products of 16-bit integers can already add up to more than int32 holds."""
SIGNED = Rule({char: dtype for char, dtype in NUMBERS.items() if char != "?"})
"""Arithmetic that NumPy refuses for masks."""


def keeps_integers(table: Types) -> bool:
    """Whether the call computes with every integer type exactly."""
    return table["Q"].kind == "i"


def common_type(kinds: Sequence[Any], table: Types) -> np.dtype[Any]:
    """NumPy's promotion of dtypes and Python numbers, except that no integer is wrapped or needlessly rounded."""
    try:
        common = np.result_type(*kinds)
    except TypeError as failure:
        raise InputError("unsupported", f"the operands are not all numbers: {failure}", "Convert them.") from None
    if common.kind in "iu":
        for kind in kinds:
            # NumPy would wrap or refuse a Python integer that the arrays' type cannot hold.
            if type(kind) is int and not np.iinfo(common).min <= kind <= np.iinfo(common).max:
                if abs(kind) < 2**31 and common.itemsize < 4:
                    return np.dtype(np.int32)
                return np.dtype(np.int64 if keeps_integers(table) else np.float64)
    elif common.kind == "f" and keeps_integers(table):
        for kind in kinds:
            if type(kind) is float or (type(kind) is not int and kind.kind == "f"):
                return common
        return np.dtype(np.int64)  # NumPy takes uint64 with a signed type to float64.
    return common


def on_host(array: Any, table: Types, common: np.dtype[Any] | None = None) -> Any:
    """A NumPy array in the type that `table` gives for its own, or for `common`."""
    given = common or array.dtype
    target = table.get(given.char)
    if target is None:
        names = ", ".join(dict.fromkeys(map(str, table.values())))
        raise InputError("unsupported", f"an array holds {given}", f"Convert it to one of {names}.")
    if array.dtype is target:
        return array
    is_uint64 = array.dtype.kind == "u" and array.itemsize == 8
    if is_uint64 and target.kind == "i" and array.size > 0 and array.max() > np.iinfo(target).max:
        raise InputError("invalid_input", f"{array.max()} does not fit in {target}", "Convert the array to float64.")
    try:
        return array.astype(target, copy=False)
    except OverflowError:
        raise InputError(
            "invalid_input", f"a Python integer does not fit in {target}", "Pass a smaller one, or a float."
        ) from None


def restore(result: Any, dtype: np.dtype[Any], rule: Rule) -> Any:
    """A NumPy result in `dtype`, the type of its operands, if the rule gives that type back."""
    if dtype.char not in rule.restored:
        return result
    # Clipping turns a count into `or`, and the identity that starts an exclusive scan into that of the narrow type.
    if dtype.kind == "b":
        return result > 0
    if dtype.kind in "iu":
        result = np.clip(result, np.iinfo(dtype).min, min(np.iinfo(dtype).max, np.iinfo(result.dtype).max))
    return result.astype(dtype.char)
