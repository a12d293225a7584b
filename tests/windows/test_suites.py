"""The library's own tests, and the Python package's, as Windows programs."""

import os
import re
import shutil
import sys

import pytest

from conftest import BUILD, ROOT, run, windows_path, wine

outside_ci = pytest.mark.skipif("CERTA_ALL_ON_WINDOWS" not in os.environ, reason="scripts/windows/test --all runs it")


def passed_in(program, **variables):
    ran = wine(BUILD / "windows/bin" / program, "--gtest_brief=1", "--gtest_filter=-*gpu*", **variables)
    assert ran.status == 0, ran.out
    return int(re.search(r"PASSED  \] (\d+)", ran.out)[1])


def test_the_tests_of_the_c_interface_pass():
    assert passed_in("certa_c_tests.exe") >= 30


def download(folder, *requirements):
    target = ["--platform", "win_amd64", "--python-version", "3.11", "--only-binary=:all:", "--target", folder]
    installed = run(sys.executable, "-m", "pip", "install", "-q", "--no-compile", *target, *requirements)
    assert installed.status == 0, installed.err


@outside_ci
def test_the_whole_library_passes(tmp_path):
    # NVIDIA's compiler for Windows needs no GPU, so the kernels that are generated at run time can be compiled.
    download(tmp_path, "nvidia-cuda-nvrtc-cu12")
    assert passed_in("certa_tests.exe", CERTA_LIBRARY_PATH=windows_path(tmp_path / "nvidia/cuda_nvrtc/bin")) >= 385


def install(folder, *requirements):
    """Installs the wheel for the Windows Python among the tools, and returns a function that runs that Python."""
    (wheel,) = (BUILD / "dist").glob("certa-*-win_amd64.whl")
    download(folder / "site", wheel, *requirements)
    home = BUILD / "windows-tools/python"
    variables = {"PYTHONPATH": windows_path(folder / "site"), "WINEPATH": windows_path(home / "Library/bin")}
    return lambda *words: wine(home / "python.exe", "-X", "utf8", *words, cwd=folder, **variables)


def test_the_wheel_runs_the_readme_and_the_command(tmp_path):
    python = install(tmp_path)
    (tmp_path / "example.py").write_text(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    ran = python("example.py")
    assert "[5.763" in ran.out, ran.err
    assert "usable" in python("-c", "import certa_command; certa_command.main()", "doctor").out


@outside_ci
def test_the_python_tests_pass_from_the_wheel(tmp_path):
    needed = "colorama cryptography distributed hypothesis matplotlib pandas pytest QuantLib scipy tzdata"
    python = install(tmp_path, *needed.split())
    for part in ("bench/python", "bindings/wolfram", "docs", "examples", "include", "tests/data", "tests/python"):
        shutil.copytree(ROOT / part, tmp_path / part)
    for file in ("README.md", "pyproject.toml"):
        shutil.copy(ROOT / file, tmp_path)
    # These are about forks, POSIX signals, and the installation on Linux.
    of_linux = [
        f"--ignore=tests/python/test_{name}.py" for name in ("exit", "installation", "mersenne_stops", "processes")
    ]
    ran = python("-m", "pytest", "-k", "not gpu", *of_linux)
    assert ran.status == 0, ran.out[-20000:]
