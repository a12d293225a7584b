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
    """A record of how one call computed and checked its result. `last_report` returns the latest.

    Attributes:
        operation: The library's name for the operation, such as "matmul". Every element-wise function has "map".
        device: The device that did the work, which is "cpu" or "cuda:N".
        device_name: The model of that CPU or GPU.
        device_reason: Why that device was chosen.
        method: The algorithm or library that computed the result.
        check: The check that was applied to the result.
        outcome: What the check found. It is "passed"; "inconclusive" if the check could not judge the result, and
            `warnings` then says why; "off" if the context turned checks off; or "none" if no check covers the
            result. A failed check is never an outcome, as it ends in a retry that passes or in a `CheckError`.
        residual: The discrepancy that the check measured. The check passes if `residual <= bound`.
        bound: The largest residual that the check accepts.
        retries: The number of times that work was repeated after a failed check.
        seconds: The elapsed time of the call.
        warnings: The call's warnings, each of which was also issued as a `CertaWarning`.
        coverage: The share of the result's arithmetic that the check covered. It is 1 for certa's own arithmetic, and
            0 if the outcome is "off" or "none".
    """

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
    coverage: float


def last_report() -> Report | None:
    """Returns the `Report` of this thread's last call that gave a result, or None if there has been no such call."""
    fields = _core.last_report()
    return None if fields is None else Report(*fields)


class Context:
    """A device and the settings for work on it. Calls inside `with context:` use it.

    Threads may share a context, in which case their calls run one at a time.

    Args:
        device: "cpu", "cuda", "cuda:N", or "auto", which takes a working GPU if there is one and otherwise the CPU.
            A device that you name is never replaced by another.
        threads: The number of CPU threads, up to 1024. The default, 0, takes one for each core.
        memory_limit: The most working memory to hold on the device at once, in bytes. The default, 0, sets no limit.
        check: "on" checks results, and "off" does not. "strict" checks them too, and checks each FFT by a pass of
            its own.
        stream: The `cudaStream_t` to work on, as an integer. It must stay alive during calls. The default, 0, is
            CUDA's default stream, which CuPy and PyTorch use too.
        progress: A function that is called as `progress(operation, done, total)` between slices of long work, which
            last about 50 ms each. If it raises an exception, the call stops with that exception. It must not call
            certa through the same context.

    Raises:
        DeviceError: The device was named, but cannot compute a known answer.
        InputError: An argument is out of range or of the wrong kind.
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
        """The device in use, as "cpu" or "cuda:N". It is never "auto"."""
        return self._session.device

    @property
    def peak_memory(self) -> int:
        """The most working memory that the context has held at once, in bytes."""
        return self._session.peak_memory

    def cancel(self) -> None:
        """Stops the call that another thread is running in this context.

        That call raises an `Error` with the code "cancelled". Later calls are not affected.
        """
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
    """Makes `context` the one that every thread uses outside `with` blocks.

    `use(None)` restores the default, in which each thread has contexts of its own and a call runs on its operands'
    GPU, or else on "auto". Any other argument raises `InputError`.
    """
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
    return _own_session(device)


def _own_session(device: str) -> _core.Session:
    sessions = _defaults.by_device
    if device not in sessions:
        session = Context(device)._session
        # "auto" shares its session with the device that it turns out to be.
        sessions[device] = sessions.setdefault(session.device, session)
    return sessions[device]


def session_on(device: str) -> _core.Session:
    """The context that computes on an `Array`. Any context can compute on the CPU, but a GPU needs one of its own."""
    session = current(device)
    return session if device == "cpu" or session.device == device else _own_session(device)
