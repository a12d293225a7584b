"""Runs tasks on Dask's workers, each of which claims a GPU."""

from __future__ import annotations

import itertools
import json
import threading
import uuid
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeAlias

from certa import _core, _system
from certa._arguments import optional_module, whole
from certa._context import Context, Report, last_report
from certa._errors import DeviceError, InputError, is_quiet, warn
from certa._local_cluster import local_client

if TYPE_CHECKING:
    from distributed import Client

distributed = optional_module("distributed", "distributed")

Progress: TypeAlias = bool | Callable[[int, int], object]

_PARTS_PER_WORKER = 2
_MAX_WORKERS_PER_GPU = 1024
_setup_lock = threading.Lock()
# A host that gives one of these errors is not meant to have a GPU.
_CPU_HOST_CODES = ("no_driver", "no_device", "built_without_cuda")


def _gpus() -> tuple[list[dict[str, Any]], dict[str, Any] | None]:
    """This host's GPUs, and the error that ended their listing, if one did."""
    listing = json.loads(_core.devices())
    return [device for device in listing["devices"] if device["device"] != "cpu"], listing.get("cuda_problem")


@cache
def _claim_gpu(gpus: tuple[tuple[str, str], ...]) -> tuple[str, object]:
    """Claims the first GPU that the fewest of this host's workers hold. Each is given as its device and its UUID.

    A claim ends with the process, so a worker that is restarted takes its own GPU back. The cache keeps it alive.
    """
    for sharers, (device, identity) in itertools.product(range(_MAX_WORKERS_PER_GPU), gpus):
        try:
            return device, _system.claim_name(f"certa-{identity}-{sharers}")
        except OSError:
            continue
    return gpus[0][0], None


@dataclass(frozen=True)
class _CpuFallback:
    """Why a worker computes on the CPU under "auto", and whether its own host seems meant to have a GPU."""

    reason: str
    host_has_gpu: bool


@cache
def _choose_context(device: str, check: Any, threads: int) -> tuple[Context, _CpuFallback | None]:
    """Makes this worker's context once, and says why if it is on the CPU although a GPU was preferred."""
    if device not in ("auto", "cuda"):
        return Context(device, threads=threads, check=check), None
    gpus, problem = _gpus()
    if gpus:
        claimed, _ = _claim_gpu(tuple((gpu["device"], gpu["uuid"]) for gpu in gpus))
        try:
            return Context(claimed, check=check), None
        except DeviceError as error:
            if device == "cuda":
                raise
            fallback = _CpuFallback(reason=f"{error.message}. {error.remedy}", host_has_gpu=True)
    elif problem:
        fallback = _CpuFallback(
            reason=f"{problem['message']}. {problem['remedy']}", host_has_gpu=problem["code"] not in _CPU_HOST_CODES
        )
    else:
        fallback = _CpuFallback(reason="it sees no GPU.", host_has_gpu=False)
    context = Context(device, threads=threads, check=check)
    return context, fallback if context.device == "cpu" else None


def _worker_context(device: str, check: str, worker: Any) -> tuple[Context, _CpuFallback | None]:
    with _setup_lock:
        return _choose_context(device, check, worker.state.nthreads)


def _set_up_worker(device: str, check: str, dask_worker: Any) -> _CpuFallback | None:
    """Makes a worker's context before any task. `Client.run` passes the worker as `dask_worker`."""
    return _worker_context(device, check, dask_worker)[1]


def _run_task(
    device: str, check: str, function: Callable[..., Any], arguments: Sequence[Any]
) -> tuple[Any, Report | None, _CpuFallback | None]:
    """Runs on a worker. Its warnings go back in the report, so that the client issues them."""
    context, fallback = _worker_context(device, check, distributed.get_worker())
    token = is_quiet.set(True)
    try:
        with context:
            return function(*arguments), last_report(), fallback
    finally:
        is_quiet.reset(token)


class Cluster:
    """Runs tasks on the user's Dask cluster, or on a local one that it starts for each `map`."""

    def __init__(
        self,
        client: Client | None,
        parts: int | None,
        progress: Progress,
        device: str,
        check: str,
        repeats_warnings: bool = True,
    ) -> None:
        if client is not None and not hasattr(client, "submit"):
            raise InputError(
                "invalid_argument",
                f"client is {client!r}, which is not a Dask client",
                "For a cluster or an address, pass distributed.Client(cluster_or_address).",
            )
        try:
            self._client = client or distributed.default_client()
        except ValueError:
            self._client = None
        self._progress = progress
        self._device = device
        self._check = check
        self._repeats_warnings = repeats_warnings
        self._local_gpus = len(_gpus()[0]) if self._client is None and device in ("auto", "cuda") else 0
        self._reported_fallbacks: set[_CpuFallback] = set()
        self._workers = self._count_workers()
        self.parts = max(_PARTS_PER_WORKER * self._workers, 1) if parts is None else whole(parts, "parts", 32)
        if self.parts < 1:
            raise InputError("invalid_argument", f"parts is {parts}", "Give at least 1.")

    def map(self, function: Callable[..., Any], tasks: Sequence[Sequence[Any]]) -> list[Any]:
        """Returns `function(*task)` for each task. The scheduler keeps the inputs, so a lost task runs again."""
        with local_client(self._workers) if self._client is None else nullcontext(self._client) as client:
            if tasks and self._device == "auto":
                # A task can take days on a CPU, so the user hears of that before any starts.
                for fallback in client.run(_set_up_worker, self._device, self._check, on_error="ignore").values():
                    self._report_fallback(fallback)
            futures = self._submit(client, function, tasks)
            try:
                outcomes = self._gather(client, futures)
            finally:
                client.cancel(futures)
        self._warn_from([report for _, report in outcomes])
        return [result for result, _ in outcomes]

    def _count_workers(self) -> int:
        """A local cluster gets a worker for each GPU, or else for each core."""
        if self._client is not None:
            return len(self._client.nthreads())
        if self._local_gpus:
            return self._local_gpus
        return 1 if self._device.startswith("cuda") else _system.usable_cores()

    def _submit(self, client: Any, function: Callable[..., Any], tasks: Sequence[Sequence[Any]]) -> list[Any]:
        """Returns a future for each task. Earlier tasks have priority."""
        name = f"certa-{uuid.uuid4().hex}"
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return [
                client.submit(_run_task, self._device, self._check, function, task, key=(name, place), priority=-place)
                for place, task in enumerate(tasks)
            ]

    def _gather(self, client: Any, futures: Sequence[Any]) -> list[tuple[Any, Report]]:
        """Waits for the futures while it shows progress, and returns each one's result and report in their order."""
        if self._progress is True:
            with client.as_current():
                distributed.progress(futures, notebook=False)
        finished = {}
        for future in distributed.as_completed(futures, loop=client.loop):
            result, report, fallback = future.result()
            finished[future.key] = result, report
            self._report_fallback(fallback)  # The worker may have joined or restarted since it was set up.
            if callable(self._progress):
                self._progress(len(finished), len(futures))
        return [finished[future.key] for future in futures]

    def _report_fallback(self, fallback: _CpuFallback | None) -> None:
        if fallback and (fallback.host_has_gpu or self._local_gpus) and fallback not in self._reported_fallbacks:
            self._reported_fallbacks.add(fallback)
            warn(f'a worker computes on the CPU, not on a GPU: {fallback.reason} With device="cuda" this is an error.')

    def _warn_from(self, reports: Sequence[Report]) -> None:
        """Issues on the client what the workers' reports have to say, each warning once."""
        if len(kinds := {report.device.partition(":")[0] for report in reports}) > 1:
            warn(f"the parts ran on both {' and '.join(sorted(kinds))}, so the last digits depend on which ran where")
        if self._repeats_warnings:
            for text in dict.fromkeys(text for report in reports for text in report.warnings):
                warn(f"in one part, {text}")
