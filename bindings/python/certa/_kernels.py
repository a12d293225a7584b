"""CUDA C kernels that are compiled while the program runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from certa import _core
from certa._arguments import whole
from certa._arrays import Array, Call
from certa._context import current
from certa._errors import InputError


def _counts(given: int | Sequence[int], what: str) -> list[int]:
    counts = [whole(count, what) for count in np.atleast_1d(given).tolist()]
    if not 1 <= len(counts) <= 3:
        raise InputError("invalid_argument", f"{what} is {given!r}", "Give one to three counts.")
    return counts + [1] * (3 - len(counts))


def _argument(call: Call, given: Array) -> Any:
    if isinstance(given, np.integer | np.floating | np.bool_):
        given = given.item()
    if isinstance(given, int):
        return whole(given, "an argument")
    return call.send(given)


class Kernel:
    """Compiles the kernel `name`, such as "scale" or "scale<float>", for the current context's GPU.

    `flags` are NVRTC's. Compiled kernels are cached on disk.
    """

    def __init__(self, source: str, name: str, flags: Sequence[str] = ()) -> None:
        session = current()
        self._device = session.device
        self._held = _core.UserKernel(session, source, name, list(flags))

    @property
    def parameters(self) -> list[str]:
        """Their types, such as "double const*"."""
        return self._held.parameters

    def launch(
        self, blocks: int | Sequence[int], threads: int | Sequence[int], *arguments: Array, shared_bytes: int = 0
    ) -> None:
        """Returns when the kernel has ended. A NumPy array is copied to the GPU, and back unless it is const."""
        call = Call(arguments, self._device)
        size = _counts(blocks, "blocks"), _counts(threads, "threads"), whole(shared_bytes, "shared_bytes")
        self._held.launch(call.session, *size, [_argument(call, given) for given in arguments])
