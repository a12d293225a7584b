"""The check of includes that scripts/lint makes."""

import subprocess
import sys

import pytest


@pytest.fixture
def check(root, tmp_path):
    """Checks a tree that has one source file, with one line of code."""

    def run(source, line):
        (tmp_path / source).parent.mkdir(parents=True)
        (tmp_path / source).write_text(f"// A file.\n{line}\n")
        script = root / "scripts/check_includes.py"
        return subprocess.run([sys.executable, script, tmp_path], text=True, capture_output=True)

    return run


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        (
            "src/cuda/a.cpp",
            '#include "runtime/queue.hpp"',
            "a.cpp:2: runtime/queue.hpp belongs to runtime, which is not",
        ),
        ("src/io/a.hpp", '#include "certa/pricing.hpp"', "not below io"),
        ("src/arrays/fft/a.cu", '#include "certa/dense.hpp"', "not below arrays/fft"),
        ("include/certa/array.hpp", '#include "certa/fft.hpp"', "not below base"),
        ("src/xva/files/a.cpp", '#include "arrays/fft/tasks.hpp"', "private to arrays/fft"),
        ("bindings/python/core/a.cpp", '#include "arrays/sparse/file.hpp"', "private to arrays/sparse"),
        ("src/xva/a.cpp", '#include "../io/text/text.hpp"', "must be named from"),
        ("src/io/a.cpp", "#include <sys/mman.h>", "only src/platform"),
        ("include/certa/fft.hpp", "#include <fmt/core.h>", "every user"),
        ("include/certa/fft.hpp", '#include "runtime/queue.hpp"', "every user"),
        ("src/novelty/a.cpp", "#include <vector>", "has no layer"),
        ("src/pricing/a.cpp", '#include "cuda/stream.hpp"', "belongs in pricing/cuda/"),
        ("src/pricing/a.cpp", "if (device.is_cuda()) {", "must not branch on the device"),
        ("src/arrays/fft/a.cpp", "namespace certa::fourier {", "is certa::arrays::fft"),
    ],
)
def test_a_line_against_the_architecture_fails(check, source, line, words):
    ran = check(source, line)
    assert ran.returncode == 1
    assert words in ran.stderr


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("src/arrays/fft/a.cpp", '#include "runtime/queue.hpp"'),
        ("src/arrays/sparse/a.cpp", '#include "certa/dense.hpp"'),
        ("src/platform/a.cpp", "#include <unistd.h>"),
        ("src/pricing/cuda/a.cpp", '#include "cuda/stream.hpp"'),
        ("src/runtime/a.cpp", "if (device.is_cuda()) {"),
        ("src/arrays/fft/cpu/a.cpp", "namespace certa::arrays::fft {"),
    ],
)
def test_a_line_along_the_architecture_passes(check, source, line):
    ran = check(source, line)
    assert (ran.returncode, ran.stderr) == (0, "")
