"""CUDA C kernels that are compiled while the program runs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from certa import _core
from certa._arguments import whole
from certa._arrays import Array, Call
from certa._context import current
from certa._errors import InputError


def _three_counts(given: int | Sequence[int], what: str) -> list[int]:
    """The counts along x, y and z, where an axis that was left out has 1."""
    counts = [whole(count, what) for count in np.atleast_1d(given).tolist()]
    if not 1 <= len(counts) <= 3:
        raise InputError("invalid_argument", f"launch: {what} is {given!r}", "Give one to three counts.")
    return counts + [1] * (3 - len(counts))


def _kernel_argument(call: Call, given: Array) -> Any:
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
        self._native = _core.UserKernel(session, source, name, list(flags))

    @property
    def parameters(self) -> list[str]:
        """The types of the kernel's parameters, such as "double const*"."""
        return self._native.parameters

    def launch(
        self, blocks: int | Sequence[int], threads: int | Sequence[int], *arguments: Array, shared_bytes: int = 0
    ) -> None:
        """Returns when the kernel has ended. A NumPy array is copied to the GPU, and back unless it is const."""
        call = Call(arguments, self._device)
        self._native.launch(
            call.session,
            _three_counts(blocks, "blocks"),
            _three_counts(threads, "threads"),
            whole(shared_bytes, "shared_bytes"),
            [_kernel_argument(call, given) for given in arguments],
        )
