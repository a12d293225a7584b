"""Whole array programs in certa, beside NumPy on one CPU thread or CuPy on a GPU. Usage: array_programs.py cpu|cuda

certa's times include its checks and their verdict. Each row gives the median in milliseconds, and certa's first call.
The first four programs also run under numexpr on the CPU, or under torch.compile on a GPU, if that is installed
and --no-compiler is not given.
"""

import importlib
import importlib.util
import resource
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

import certa


def haversine(xp: Any, lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> list[Any]:
    across, along = xp.sin(0.5 * (lat2 - lat1)), xp.sin(0.5 * (lon2 - lon1))
    return [xp.sum(xp.sqrt(across * across + xp.cos(lat1) * xp.cos(lat2) * (along * along)))]


def softmax(xp: Any, scores: Any) -> list[Any]:
    weights = xp.exp(scores - xp.max(scores, axis=1, keepdims=True))
    return [weights / xp.sum(weights, axis=1, keepdims=True)]


def stencil(_xp: Any, grid: Any) -> list[Any]:
    return [0.25 * ((grid[:-2, 1:-1] + grid[2:, 1:-1]) + (grid[1:-1, :-2] + grid[1:-1, 2:]))]


def pendulums(xp: Any, angle: Any, speed: Any) -> list[Any]:
    for _ in range(100):
        speed = speed - 0.01 * xp.sin(angle)
        angle = angle + 0.01 * speed
    return [angle]


def programs(side: int) -> list[tuple[str, Callable[..., list[Any]], list[tuple[int, ...]]]]:
    """Returns each program with the shapes of its operands. The large ones have `side` squared elements."""
    return [
        ("Haversine", haversine, [(side * side,)] * 4),
        ("Softmax", softmax, [(2 * side, side // 2)]),
        ("Five-point stencil", stencil, [(side, side)]),
        ("100 steps of 10,000 pendulums", pendulums, [(10_000,)] * 2),
        ("1,000 sums of 64 x 64", lambda xp, x: [xp.sum(x) for _ in range(1000)], [(64, 64)]),
        ("1,000 products of 64 x 64", lambda _xp, x: [x @ x for _ in range(1000)], [(64, 64)]),
        ("1,000 FFTs of 64 x 64", lambda xp, x: [xp.fft.fft(x) for _ in range(1000)], [(64, 64)]),
        ("1,000 sorts of 64 x 64", lambda xp, x: [xp.sort(x) for _ in range(1000)], [(64, 64)]),
        ("Product of two vectors", lambda _xp, x, y: [x @ y], [(side * side,)] * 2),
        ("Matrix times vector", lambda _xp, a, x: [a @ x], [(side, side), (side,)]),
    ]


def run_to_the_end(xp: Any, program: Callable[..., list[Any]], operands: list[Any]) -> Any:
    results = program(xp, *operands)
    if xp is certa:
        certa.eval(*results)
    elif xp is not np:
        xp.cuda.Device().synchronize()
    return results[-1]


def with_numexpr(program: Callable[..., list[Any]], operands: list[Any]) -> Callable[[], object]:
    numexpr = importlib.import_module("numexpr")
    numexpr.set_num_threads(1)

    def evaluate(expression: str, *arrays: Any) -> Any:
        return numexpr.evaluate(expression, dict(zip("abcd", arrays, strict=False)))

    def run_softmax(scores: Any) -> Any:
        weights = evaluate("exp(a - b)", scores, scores.max(axis=1, keepdims=True))
        return evaluate("a / b", weights, weights.sum(axis=1, keepdims=True))

    def run_pendulums(angle: Any, speed: Any) -> Any:
        for _ in range(100):
            speed = evaluate("b - 0.01 * sin(a)", angle, speed)
            angle = evaluate("a + 0.01 * b", angle, speed)
        return angle

    distance = "sqrt(sin(0.5 * (c - a)) ** 2 + cos(a) * cos(c) * sin(0.5 * (d - b)) ** 2)"
    versions: dict[object, Callable[..., Any]] = {
        haversine: lambda a, b, c, d: evaluate(distance, a, b, c, d).sum(),
        softmax: run_softmax,
        stencil: lambda u: evaluate("0.25 * ((a + b) + (c + d))", u[:-2, 1:-1], u[2:, 1:-1], u[1:-1, :-2], u[1:-1, 2:]),
        pendulums: run_pendulums,
    }
    return partial(versions[program], *operands)


def with_torch_compile(program: Callable[..., list[Any]], operands: list[Any]) -> Callable[[], object]:
    torch = importlib.import_module("torch")
    names = SimpleNamespace(sin=torch.sin, cos=torch.cos, exp=torch.exp, sqrt=torch.sqrt, sum=torch.sum, max=torch.amax)
    compiled, tensors = torch.compile(partial(program, names)), [torch.from_dlpack(x) for x in operands]
    return lambda: (compiled(*tensors), torch.cuda.synchronize())


def memory_growth(operations: int) -> float:
    """The megabytes by which a loop of this many operations raises the host's peak, after a tenth as many have run."""
    total, peaks = certa.zeros(1000), []
    for steps in (operations // 20, operations // 2):
        for _ in range(steps):
            total = total * 0.5 + 1
        certa.eval(total)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return peaks[1] - peaks[0]


def milliseconds(call: Callable[[], object]) -> list[float]:
    times = []
    for _ in range(11):
        began = time.perf_counter()
        call()
        times.append(1e3 * (time.perf_counter() - began))
    return times


def main() -> None:
    device = sys.argv[1]
    peer = importlib.import_module("numpy" if device == "cpu" else "cupy")
    rival, with_rival = ("numexpr", with_numexpr) if device == "cpu" else ("torch", with_torch_compile)
    has_rival = importlib.util.find_spec(rival) is not None and "--no-compiler" not in sys.argv
    with certa.Context(device, threads=1) as context:
        growth = memory_growth(10**6)
        print(
            f"A million operations raise the peak by {growth:.1f} MB, and the device's is {context.peak_memory} bytes."
        )
        print(f"| Work | certa | {peer.__name__} | Times as fast | {rival} | certa's first call |")
        for number, (title, program, shapes) in enumerate(programs(4096 if device == "cpu" else 8192)):
            operands = [peer.random.default_rng(seed).random(shape) for seed, shape in enumerate(shapes)]
            ours = partial(run_to_the_end, certa, program, [certa.asarray(x, copy=True) for x in operands])
            theirs = partial(run_to_the_end, peer, program, operands)
            our_times, their_times = milliseconds(ours), milliseconds(theirs)
            peer.testing.assert_allclose(peer.from_dlpack(ours()), theirs(), rtol=1e-9, atol=1e-9)
            our_time, their_time = statistics.median(our_times), statistics.median(their_times)
            rivals = ""
            if has_rival and number < 4:
                rivals = f"{statistics.median(milliseconds(with_rival(program, operands))):.3g}"
            cells = [
                f"{our_time:.3g}",
                f"{their_time:.3g}",
                f"{their_time / our_time:.2f}",
                rivals,
                f"{our_times[0]:.3g}",
            ]
            print(f"| {title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
