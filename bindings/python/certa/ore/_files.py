"""The bytes of a file that is read at once."""

import os
from pathlib import Path

from certa._errors import InputError


def read_bytes(path: str | os.PathLike[str], most: int) -> bytes:
    """A larger file is refused unread."""
    try:
        if Path(path).stat().st_size > most:
            raise InputError(
                "invalid_input", f"{path} has over {most} bytes", "Split it, and read each part by itself."
            )
        return Path(path).read_bytes()
    except OSError as failure:
        raise InputError("invalid_input", f"cannot read {path}: {failure.strerror}", "Check its name.") from None
