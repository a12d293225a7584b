"""What Python adds to a call. Usage: calls.py PATH_OF_certa_calls.so DEVICE"""

import ctypes
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import certa

# A GPU call's time drifts by more than Python adds, so the two languages take many short turns.
TURNS = 101
CALLS_A_TURN = 25


def median_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(CALLS_A_TURN):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def python_calls(device: str) -> dict[tuple[str, str], Callable[[], object]]:
    """By library, and by the name of the same call in C++."""
    arrays: dict[str, Any] = {"numpy": np.ones((4, 4))}
    if device != "cpu":
        arrays["cupy"] = importlib.import_module("cupy").ones((4, 4))
        arrays["torch"] = importlib.import_module("torch").asarray(arrays["numpy"], device="cuda")
    calls: dict[tuple[str, str], Callable[[], object]] = {}
    for library, x in arrays.items():
        place = "host" if library == "numpy" else "device"
        calls[library, f"{place}_sum"] = partial(certa.sum, x)
        calls[library, f"{place}_matmul"] = partial(certa.matmul, x, x)
        calls[library, f"{place}_fft"] = partial(certa.fft.fft, x)
    ranges = {
        "spot": (25, 35),
        "strike": (20, 40),
        "expiry": (0.1, 10),
        "rate": (0.04, 0.1),
        "dividend": (0.02, 0.06),
        "volatility": (0.1, 0.5),
    }
    random = np.random.default_rng(1)
    book: dict[str, Any] = {name: random.uniform(low, high, 100_000) for name, (low, high) in ranges.items()}
    calls["numpy", "host_book"] = partial(certa.price, contract="asian_arithmetic", **book)
    return calls


def main() -> None:
    program, device = sys.argv[1:]
    certa.use(certa.Context(device))
    calls = python_calls(device)
    time_call = ctypes.CDLL(program).time_call
    time_call.restype = ctypes.c_double
    for (library, name), call in calls.items():
        in_cpp = partial(time_call, device.encode(), name.encode(), CALLS_A_TURN)
        ours, bare = 1e6 * np.transpose([(median_seconds(call), in_cpp()) for _ in range(TURNS)])
        low, added, high = np.percentile(ours - bare, [25, 50, 75])
        print(
            f"{library:6} {name:14} C++ {np.median(bare):8.1f} us, Python {added:+6.1f} us "
            f"(quartiles {low:+.1f} and {high:+.1f}), x{np.median(ours / bare):.2f}"
        )


if __name__ == "__main__":
    main()
