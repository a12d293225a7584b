"""How arrays of libraries other than NumPy pass in and out."""

import sys
from typing import Any, TypeAlias

import numpy as np

from certa import _core
from certa._context import current

_ON_GPU = (2, 13)  # DLPack's kDLCUDA and kDLCUDAManaged


class Library:
    """Any array library that follows DLPack's protocol. CuPy and PyTorch have faster equivalents in `_core`."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def gpu_of(self, array: Any) -> int:
        """The index of the array's GPU, or -1 if it is on the host."""
        kind, index = array.__dlpack_device__()
        return int(index) if kind in _ON_GPU else -1

    def send(self, array: Any, session: _core.Session) -> Any:
        """A capsule, which certa may read once the library's pending work on the array is done."""
        if self.gpu_of(array) < 0:
            return array.__dlpack__()
        _core.note_other_streams()
        return array.__dlpack__(stream=session.stream or None)

    def receive(self, result: Any) -> Any:
        return self.module.from_dlpack(_core.as_dlpack(result))


AnyLibrary: TypeAlias = Library | _core.KnownLibrary
_KNOWN = {"cupy": _core.CuPy, "torch": _core.PyTorch}


class _ByClass(dict[type, AnyLibrary | None]):
    """Finds the library of an array's class on its first use, among the modules that are already imported."""

    def __missing__(self, kind: type) -> AnyLibrary | None:
        self[kind] = None
        if hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray):
            for base in kind.__mro__:
                root = base.__module__.partition(".")[0]
                module = sys.modules.get("jax.numpy" if root == "jaxlib" else root)
                if hasattr(module, "from_dlpack"):
                    self[kind] = _KNOWN[root](module, current) if root in _KNOWN else Library(module)
                    break
        return self[kind]


LIBRARIES = _ByClass()
"""The library for each class of array. It is None for every class that NumPy converts."""
