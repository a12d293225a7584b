"""The rules for overflows, NaNs and infinities."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from certa._errors import InputError

# These are in the order of `_core`'s own enumeration.
NON_FINITE_RULES = ("warn", "raise", "ignore")
_INTEGER_RULES = ("raise", "wrap")

rules = ContextVar("certa_errstate", default=(0, False))
"""The place of the rule for NaNs in its list, and whether integers wrap round. `_core` reads it for each operation."""


def _place(name: str, given: str, choices: tuple[str, ...]) -> int:
    if given not in choices:
        raise InputError("invalid_argument", f"errstate: {name} is {given!r}", f"Choose from {', '.join(choices)}.")
    return choices.index(given)


@contextmanager
def errstate(
    *, non_finite: Literal["warn", "raise", "ignore"] | None = None, integer: Literal["raise", "wrap"] | None = None
) -> Iterator[None]:
    """Sets the rules for the operations on `Array` that are recorded inside a `with` block, whenever they later run.

    Args:
        non_finite: What to do when an operation makes a NaN or an infinity from finite operands, and that reaches a
            result. "warn", the default, issues a `CertaWarning`. "raise" raises `InputError`, and "ignore" does
            nothing.
        integer: What to do when an integer result does not fit its type, or does not exist. "raise", the default,
            raises `InputError`. With "wrap" the result wraps round as in NumPy, and a division by zero gives 0. An
            index out of range is an error under either rule.
    """
    non_finite_rule, wraps = rules.get()
    if non_finite is not None:
        non_finite_rule = _place("non_finite", non_finite, NON_FINITE_RULES)
    if integer is not None:
        wraps = bool(_place("integer", integer, _INTEGER_RULES))
    token = rules.set((non_finite_rule, wraps))
    try:
        yield
    finally:
        rules.reset(token)
