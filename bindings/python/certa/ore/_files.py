"""The bytes of a file that is read at once."""

import os
from pathlib import Path

from certa._errors import InputError


def read_bytes(path: str | os.PathLike[str], max_bytes: int) -> bytes:
    """A file of more than `max_bytes` is refused unread."""
    try:
        if Path(path).stat().st_size > max_bytes:
            raise InputError(
                "invalid_input", f"{path} has over {max_bytes} bytes", "Split it, and read each part by itself."
            )
        return Path(path).read_bytes()
    except OSError as failure:
        raise InputError("invalid_input", f"cannot read {path}: {failure.strerror}", "Check its name.") from None
