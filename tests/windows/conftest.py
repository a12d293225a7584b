"""Runs the Windows packages of build/dist under Wine."""

import json
import os
import subprocess
import sys
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"
WINE = ROOT / "scripts/windows/wine"
PYTHON = BUILD / "windows-tools/python/python.exe"


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out.splitlines()[-1])


def run(*words, cwd=None, stdin=b"", **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    ran = subprocess.run(words, cwd=cwd, env=environment, input=stdin, capture_output=True, timeout=3000)
    return Ran(ran.returncode, ran.stdout.decode(), ran.stderr.decode())


def wine(*words, **options):
    return run(WINE, *words, **options)


def linux_certa(*words, **options):
    return run(BUILD / "bin/certa", *words, **options)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def download(folder, *requirements):
    target = ["--platform", "win_amd64", "--python-version", "3.11", "--only-binary=:all:", "--target", folder]
    installed = run(sys.executable, "-m", "pip", "install", "-q", "--no-compile", *target, *requirements)
    assert installed.status == 0, installed.err


def install_wheel(site, *requirements):
    """Installs the wheel in the folder `site`, and returns the environment variables with which PYTHON finds it."""
    (wheel,) = (BUILD / "dist").glob("certa-*-win_amd64.whl")
    download(site, wheel, *requirements)
    return {
        "PYTHONPATH": windows_path(site),
        "WINEPATH": windows_path(PYTHON.parent / "Library/bin"),
        "PYTHONUTF8": "1",
    }


@pytest.fixture(scope="session", autouse=True)
def _wine_stays_up():
    """Wine's services start with its first program, and keep its output open. So an idle one is started first."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([WINE, "cmd"], stdin=subprocess.PIPE, **quiet):
        time.sleep(2)
        yield


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """The zip, unpacked in a folder whose name no single code page can spell."""
    folder = tmp_path_factory.mktemp("zip") / "Programme é 数学"
    (archive,) = (BUILD / "dist").glob("certa-*-windows-x64.zip")
    zipfile.ZipFile(archive).extractall(folder)
    return folder / archive.stem


@pytest.fixture(scope="session")
def wheel_variables(tmp_path_factory):
    return install_wheel(tmp_path_factory.mktemp("site"))


@pytest.fixture
def certa_exe(package, tmp_path):
    """Runs the zip's certa.exe in the test's own folder."""
    return lambda *words, **options: wine(package / "bin/certa.exe", *words, cwd=tmp_path, **options)
