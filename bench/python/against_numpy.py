"""Checked calls on the CPU beside NumPy's and SciPy's. Usage: against_numpy.py THREADS"""

import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.fft

import certa


def milliseconds(call: Callable[[], object]) -> float:
    return 1e3 * min(timeit.repeat(call, number=1, repeat=15))


def main() -> None:
    random = np.random.default_rng(1)
    x, y = random.standard_normal((2, 2048, 2048))
    line = random.standard_normal(1 << 20)
    waves = line + 1j * line[::-1]
    rows: list[tuple[str, str, tuple[Any, ...], dict[str, int]]] = [
        ("Sum", "sum", (x,), {}),
        ("Sums of columns", "sum", (x,), {"axis": 0}),
        ("Maximum", "max", (x,), {}),
        ("Maxima of columns", "max", (x,), {"axis": 0}),
        ("Positions of those", "argmax", (x,), {"axis": 0}),
        ("Running sum", "cumsum", (x,), {}),
        ("Running sums of columns", "cumsum", (x,), {"axis": 0}),
        ("Addition", "add", (x, y), {}),
        ("Addition of a transpose", "add", (x, y.T), {}),
        ("Exponential", "exp", (x,), {}),
        ("Sort", "sort", (x.ravel(),), {}),
        ("Complex FFT", "fft", (waves,), {}),
        ("Real FFT", "rfft", (line,), {}),
        ("Complex FFT of 1024 x 1024", "fft2", (waves.reshape(1024, -1),), {}),
        ("1024 real FFTs of 1024", "rfft", (line.reshape(1024, -1),), {}),
        ("65,536 complex FFTs of 16", "fft", (waves.reshape(-1, 16),), {}),
    ]
    with certa.Context("cpu", threads=int(sys.argv[1])):
        for title, name, arrays, options in rows:
            ours, theirs = (
                milliseconds(partial(getattr(library, name), *arrays, **options))
                for library in ((certa.fft, scipy.fft) if "fft" in name else (certa, np))
            )
            print(f"| {title} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
