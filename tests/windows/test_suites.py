"""The library's own tests, and the Python package's, as Windows programs."""

import os
import re
import shutil

import pytest

from conftest import BUILD, PYTHON, ROOT, download, install_wheel, windows_path, wine

outside_ci = pytest.mark.skipif("CERTA_ALL_ON_WINDOWS" not in os.environ, reason="scripts/windows/test --all runs it")


def passed_in(program, **variables):
    ran = wine(BUILD / "windows/bin" / program, "--gtest_brief=1", "--gtest_filter=-*gpu*", **variables)
    assert ran.status == 0, ran.out
    return int(re.search(r"PASSED  \] (\d+)", ran.out)[1])


def test_the_tests_of_the_c_interface_pass():
    assert passed_in("certa_c_tests.exe") >= 30


@outside_ci
def test_the_whole_library_passes(tmp_path):
    # NVIDIA's compiler for Windows needs no GPU, so the kernels that are generated at run time can be compiled.
    download(tmp_path, "nvidia-cuda-nvrtc-cu12")
    assert passed_in("certa_tests.exe", CERTA_LIBRARY_PATH=windows_path(tmp_path / "nvidia/cuda_nvrtc/bin")) >= 385


def test_the_wheel_runs_the_readme_and_the_command(tmp_path, wheel_variables):
    (tmp_path / "example.py").write_text(re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1])
    ran = wine(PYTHON, "example.py", cwd=tmp_path, **wheel_variables)
    assert "[5.763" in ran.out, ran.err
    ran = wine(PYTHON, "-c", "import certa_command; certa_command.main()", "doctor", **wheel_variables)
    assert "usable" in ran.out


@outside_ci
def test_the_python_tests_pass_from_the_wheel(tmp_path):
    # Later versions of cryptography need a DLL of Windows that Wine 8 lacks.
    needed = "colorama cryptography<43 distributed hypothesis matplotlib pandas pytest QuantLib scipy tzdata"
    variables = install_wheel(tmp_path / "site", *needed.split())
    for part in ("bench/python", "docs", "examples", "tests/data", "tests/python"):
        shutil.copytree(ROOT / part, tmp_path / part)
    for file in ("README.md", "pyproject.toml"):
        shutil.copy(ROOT / file, tmp_path)
    shutil.copy(ROOT / "tests/windows/coarse_clock.py", tmp_path / "site/sitecustomize.py")
    ran = wine(PYTHON, "-m", "pytest", "-k", "not gpu", cwd=tmp_path, **variables)
    print(ran.out[-20000:])
    assert ran.status == 0
