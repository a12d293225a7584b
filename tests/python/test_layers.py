"""The check of includes that scripts/lint makes."""

import subprocess
import sys

import pytest


@pytest.fixture
def check(root, tmp_path):
    """Checks a tree that has one source file, with one #include."""

    def run(source, header):
        for folder in ("core", "fft", "io", "sparse"):
            (tmp_path / "src" / folder).mkdir(parents=True)
        (tmp_path / source).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / source).write_text(f"// A file.\n#include {header}\n")
        script = root / "scripts/check_includes.py"
        return subprocess.run([sys.executable, script, tmp_path], text=True, capture_output=True)

    return run


@pytest.mark.parametrize(
    ("source", "header", "words"),
    [
        ("src/core/a.cpp", '"io/text.hpp"', "a.cpp:2: io/text.hpp belongs to io, which is above core"),
        ("src/io/a.hpp", '"certa/pricing.hpp"', "above io"),
        ("src/fft/a.cu", '"certa/certa.hpp"', "above fft"),
        ("include/certa/array.hpp", '"certa/fft.hpp"', "above core"),
        ("src/cva/files/a.cpp", '"fft/tasks.hpp"', "private to fft"),
        ("python/core/a.cpp", '"sparse/file.hpp"', "private to sparse"),
        ("src/cva/a.cpp", '"../fft/tasks.hpp"', "must be named from"),
        ("src/io/a.cpp", "<sys/mman.h>", "only src/platform"),
        ("include/certa/fft.hpp", "<fmt/core.h>", "every user"),
        ("include/certa/fft.hpp", '"core/worker.hpp"', "every user"),
        ("src/novelty/a.cpp", "<vector>", "has no layer"),
    ],
)
def test_an_include_against_the_layers_fails(check, source, header, words):
    ran = check(source, header)
    assert ran.returncode == 1
    assert words in ran.stderr


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("src/fft/a.cpp", '"core/worker.hpp"'),
        ("src/sparse/a.cpp", '"certa/dense.hpp"'),
        ("src/cli/a.cpp", '"sparse/file.hpp"'),
        ("src/platform/a.cpp", "<unistd.h>"),
    ],
)
def test_an_include_along_the_layers_passes(check, source, header):
    ran = check(source, header)
    assert (ran.returncode, ran.stderr) == (0, "")
