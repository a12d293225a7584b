"""Where calls run, and what they report."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, Self

from certa import _core
from certa._arguments import choice, whole
from certa._errors import InputError


@dataclass(frozen=True)
class Report:
    """How an answer was computed and checked. The check accepts `residual <= bound`."""

    operation: str
    device: str
    device_name: str
    device_reason: str
    method: str
    check: str
    outcome: Literal["passed", "inconclusive", "off", "none"]
    residual: float
    bound: float
    retries: int
    seconds: float
    warnings: tuple[str, ...]


def last_report() -> Report | None:
    """The report of this thread's last call that gave a result."""
    fields = _core.last_report()
    return None if fields is None else Report(*fields)


class Context:
    """A device and the settings for work on it. Calls inside `with context:` use it.

    `device` is "auto", "cpu", "cuda" or "cuda:N". A device asked for by name is never swapped for
    another. `threads` = 0 takes one per core, and `memory_limit` is in bytes, with 0 for none.
    A GPU works on the default stream, as CuPy and PyTorch do, or on the cudaStream_t `stream`.
    `progress(operation, done, total)` is called between slices of work.

    Threads may share a context, and then take turns.
    """

    def __init__(
        self,
        device: str = "auto",
        *,
        threads: int = 0,
        memory_limit: int = 0,
        check: Literal["on", "off", "strict"] = "on",
        stream: int = 0,
        progress: Callable[[str, int, int], object] | None = None,
    ) -> None:
        if progress is not None and not callable(progress):
            raise InputError("invalid_argument", f"progress is {progress!r}", "Pass a function of three arguments.")
        self._session = _core.Session(
            str(device),
            whole(threads, "threads", 32),
            whole(memory_limit, "memory_limit"),
            choice(_core.Check, check, "check"),
            whole(stream, "stream"),
            progress,
        )

    @property
    def device(self) -> str:
        """The CPU or one GPU, never "auto"."""
        return self._session.device

    @property
    def peak_memory(self) -> int:
        """The most working memory that it has held, in bytes."""
        return self._session.peak_memory

    def cancel(self) -> None:
        """Stops the call in flight on another thread, which raises an Error with the code "cancelled"."""
        self._session.cancel()

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self._session))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])

    def __repr__(self) -> str:
        return f"<certa.Context on {self.device} ({self._session.device_name})>"


class _ThreadDefaults(threading.local):
    """The sessions that a thread uses when the user has chosen no context."""

    def __init__(self) -> None:
        self.by_device: dict[str, _core.Session] = {}


_entered: ContextVar[tuple[_core.Session, ...]] = ContextVar("certa_contexts", default=())
_chosen: _core.Session | None = None
_defaults = _ThreadDefaults()


def use(context: Context | None) -> None:
    """Makes every thread use `context` outside `with` blocks. None goes back to one "auto" context each."""
    global _chosen
    if not isinstance(context, Context | None):
        raise InputError("invalid_argument", f"use: {context!r} is not a Context", "Pass one, such as Context('cpu').")
    _chosen = None if context is None else context._session


def current(device: str = "auto") -> _core.Session:
    """The context that the user chose or, failing that, this thread's own for the operands' device."""
    if entered := _entered.get():
        return entered[-1]
    if _chosen is not None:
        return _chosen
    sessions = _defaults.by_device
    if device not in sessions:
        session = Context(device)._session
        # "auto" shares its session with the device that it turns out to be.
        sessions[device] = sessions.setdefault(session.device, session)
    return sessions[device]
