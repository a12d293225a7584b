"""Exceptions and warnings."""

import os
import sys
import warnings
from contextvars import ContextVar
from types import FrameType


class Error(Exception):
    """Anything that certa refuses or fails to do.

    `code` is a stable name such as "shape_mismatch", `message` says what was attempted and found,
    and `remedy` what to do about it.
    """

    __module__ = "certa"

    def __init__(self, code: str, message: str, remedy: str) -> None:
        super().__init__(code, message, remedy)
        self.code = code
        self.message = message
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.message}\n{self.remedy}"


class InputError(Error, ValueError):
    """The arguments or a file are wrong."""

    __module__ = "certa"


class DeviceError(Error, RuntimeError):
    """The device, its driver or a library cannot be used."""

    __module__ = "certa"


class CheckError(Error, ArithmeticError):
    """A result failed its check, and so did the retry."""

    __module__ = "certa"


class CertaWarning(UserWarning):
    """Something in a call's report that the caller should know."""

    __module__ = "certa"


def from_library(number: int, code: str, message: str, remedy: str) -> Error:
    """Makes the exception for an error of the library. The first digit of its number gives its class."""
    family = {2: InputError, 3: DeviceError, 4: CheckError}.get(number // 100, Error)
    return family(code, message, remedy)


is_quiet = ContextVar("certa_is_quiet", default=False)
"""Set on a cluster's workers, whose client issues the warnings."""


def warn(text: str) -> None:
    """Warns at the line that called into certa."""
    if is_quiet.get():
        return
    package = os.path.dirname(__file__) + os.sep
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, CertaWarning, stacklevel=level)
