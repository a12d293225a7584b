"""Checks of plain arguments."""

import importlib
import operator
from enum import Enum
from types import ModuleType
from typing import Any, TypeVar

from certa._errors import Error, InputError

Choice = TypeVar("Choice", bound=Enum)


def choice(choices: type[Choice], value: object, what: str) -> Choice:
    """Returns the member that `value` names. `what` is the parameter's name, for the error."""
    try:
        return choices[str(value)]
    except KeyError:
        names = ", ".join(map(repr, choices.__members__))
        raise InputError("invalid_argument", f"{what} is {value!r}", f"Give one of {names}.") from None


def whole(value: Any, what: str, bits: int = 64) -> int:
    """Converts to an integer that fits a signed parameter of `bits` bits. A float such as 1e6 is accepted."""
    try:
        number = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    except TypeError:
        raise InputError("invalid_argument", f"{what} is {value!r}", "Give a whole number.") from None
    if number.bit_length() >= bits:
        raise InputError("invalid_argument", f"{what} is {value!r}", f"Give a number of less than {bits} bits.")
    return number


def optional_module(name: str, extra: str) -> ModuleType:
    """Imports a package that only the pip extra `extra` installs."""
    try:
        return importlib.import_module(name)
    except ImportError as failure:
        raise Error("library_missing", f"{name} cannot be imported", f"Run: pip install 'certa[{extra}]'") from failure
