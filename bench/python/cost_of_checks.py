"""What the checks add to array programs and to single calls. Usage: cost_of_checks.py cpu|cuda [THREADS]

Each row gives the median milliseconds with checks on and off. The two take turns, on operands that certa has made.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from array_programs import programs, run_to_the_end

import certa

Row = tuple[str, Callable[..., list[Any]], list[tuple[int, ...]]]


def single_calls(side: int) -> list[Row]:
    square = (side, side)
    return [
        ("Addition", lambda _xp, x, y: [x + y], [square, square]),
        ("Exponential", lambda xp, x: [xp.exp(x)], [square]),
        ("Sum", lambda xp, x: [xp.sum(x)], [square]),
        ("Maximum", lambda xp, x: [xp.max(x)], [square]),
        ("Running sum", lambda xp, x: [xp.cumulative_sum(x)], [(side * side,)]),
        ("Sort", lambda xp, x: [xp.sort(x)], [(side * side // 4,)]),
        ("Real FFT", lambda xp, x: [xp.fft.rfft(x)], [(side * side // 4,)]),
        ("Matrix product", lambda _xp, x: [x @ x], [(side // 4, side // 4)]),
    ]


def main() -> None:
    device = sys.argv[1]
    threads = int(sys.argv[2]) if len(sys.argv) > 2 else 0
    side = 4096 if device == "cpu" else 8192
    print("| Work | Checked | Unchecked | Added |")
    for title, program, shapes in programs(side) + single_calls(side):
        contexts = [certa.Context(device, threads=threads), certa.Context(device, threads=threads, check="off")]
        with contexts[0]:
            operands = [certa.asarray(np.random.default_rng(1).random(shape), device=device) * 1.0 for shape in shapes]
            certa.eval(*operands)
        times: list[list[float]] = [[], []]
        for _ in range(11):
            for context, own_times in zip(contexts, times, strict=True):
                with context:
                    began = time.perf_counter()
                    run_to_the_end(certa, program, operands)
                    own_times.append(1e3 * (time.perf_counter() - began))
        checked, unchecked = (statistics.median(own_times) for own_times in times)
        print(f"| {title} | {checked:.3g} | {unchecked:.3g} | {checked / unchecked - 1:.0%} |", flush=True)


if __name__ == "__main__":
    main()
