"""The few things that the package asks of the operating system, on Linux and on Windows."""

import os
import socket
import sys
from multiprocessing.connection import Listener


def usable_cores() -> int:
    """The number of cores that this process may run on."""
    if sys.platform == "win32":
        return os.cpu_count() or 1
    return len(os.sched_getaffinity(0))


def claim_name(name: str) -> object:
    """Holds a name of this machine for as long as the result lives, or raises OSError if another process does.

    It is a pipe's name on Windows, and one in the abstract namespace of sockets on Linux. Nothing is read from either.
    """
    if sys.platform == "win32":
        return Listener(rf"\\.\pipe\{name}")
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0{name}")
    except OSError:
        claim.close()
        raise
    return claim
