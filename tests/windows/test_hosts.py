"""Programs of 32 and 64 bits, built against the zip's header and import libraries."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from conftest import BUILD, ROOT, WINE, wine

COMPILERS = {32: "i686-w64-mingw32-gcc-posix", 64: BUILD / "windows-tools/gcc/bin/x86_64-w64-mingw32-gcc"}
both_widths = pytest.mark.parametrize("bits", [32, 64])
PRODUCT = "[2, 2] -7\nok\n"


@pytest.fixture(scope="module")
def programs(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    for bits, compiler in COMPILERS.items():
        library = package / "lib" / ("certa32.lib" if bits == 32 else "certa.lib")
        flags = ["-Wall", "-Wextra", "-Werror", "-static", "-I", package / "include"]
        source = Path(__file__).with_name("host.c")
        subprocess.run([compiler, *flags, source, library, "-o", folder / f"host{bits}.exe"], check=True)
    return folder


@pytest.fixture
def folder(package, programs, tmp_path):
    """The test's folder, with the two programs and links to the zip's binaries."""
    for file in [*(package / "bin").iterdir(), *programs.iterdir()]:
        os.link(file, tmp_path / file.name)
    return tmp_path


def host(folder, bits, *words):
    return wine(folder / f"host{bits}.exe", *words, cwd=folder).out.replace("\r\n", "\n")


@both_widths
def test_a_product_is_two_and_two(folder, bits):
    assert host(folder, bits, "multiply") == PRODUCT


@pytest.mark.parametrize(
    ("part", "device", "code", "words"),
    [
        ("certa.exe", "auto", "bridge_failed", "certa.exe, which did not start"),
        ("openblas.dll", "auto", "library_missing", "Keep openblas.dll"),
        ("vcruntime140.dll", "auto", "library_missing", "vcruntime140.dll"),
        ("nvcuda.dll", "cuda", "no_driver", "Install NVIDIA's driver"),
    ],
)
def test_a_missing_part_gives_an_error_and_no_zeros(folder, part, device, code, words):
    (folder / part).unlink(missing_ok=True)
    out = host(folder, 32, "multiply", device)
    assert out.startswith(f"[-7, -7] -7\n{code}\n")
    assert words in out


def test_certa_dll_computes_without_the_command(folder):
    (folder / "certa.exe").unlink()
    assert host(folder, 64, "multiply") == PRODUCT
    assert host(folder, 64, "doctor").startswith("0\n")
    assert host(folder, 32, "doctor").startswith('328\n{"error":{"code":"bridge_failed"')


def test_a_server_of_another_release_is_refused(folder):
    digest = (BUILD / "windows/generated/bridge/digest.hpp").read_text().split('"')[1].encode()
    image = (folder / "certa.exe").read_bytes()
    assert digest in image
    (folder / "certa.exe").unlink()
    (folder / "certa.exe").write_bytes(image.replace(digest, b"0" * len(digest)))
    assert "is of another release" in host(folder, 32, "multiply")


@both_widths
def test_large_buffers_arrive_whole(folder, bits):
    assert host(folder, bits, "sort") == "ok\n5000001 in place\n"


def test_every_kind_of_argument_means_the_same_through_the_bridge(folder):
    (folder / "inner").mkdir()
    shutil.copy(ROOT / "examples/arrays/sparse.mtx", folder / "inner/matrice é.mtx")
    value = 4
    for _ in range(1275):
        value = (value * value - 2) % (2**1277 - 1)
    out = host(folder, 32, "arguments")
    # The price is the example of Hull's "Options, Futures, and Other Derivatives".
    assert out.startswith(f"4.759422\n{value % 2**64:016x} 0\nok\ninvalid_argument\n")
    assert "buffer_too_small" in out
    assert out == host(folder, 64, "arguments")


@both_widths
def test_another_thread_can_cancel_a_call(folder, bits):
    assert host(folder, bits, "cancel", "cpu").startswith("cancelled\n")


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def server_in(folder):
    """The process number of the server that this test's program started, which has the test's folder as its own."""
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").resolve() == folder and b"--helper" in (process / "cmdline").read_bytes():
                return int(process.name)
        except OSError:
            continue
    return None


def start_long_test(folder):
    with (folder / "out").open("w") as out:
        program = subprocess.Popen([WINE, "host32.exe", "survive", "cpu"], cwd=folder, stdout=out)
    wait_for((folder / "saved").exists)
    time.sleep(1)
    return program


def test_a_server_that_dies_gives_an_error_and_a_new_context_works(folder):
    program = start_long_test(folder)
    os.kill(wait_for(lambda: server_in(folder)), signal.SIGKILL)
    assert program.wait(60) == 0
    failed, _, stale = (folder / "out").read_text().partition(PRODUCT)
    assert failed.startswith("bridge_failed\n")
    assert "which has ended" in failed
    assert failed.endswith("verdict -1\n")
    assert stale.startswith("[-7, -7] -7\nbridge_failed\n")


def test_the_server_saves_its_work_and_ends_with_the_program(folder):
    program = start_long_test(folder)
    assert server_in(folder)
    program.kill()
    program.wait()
    wait_for(lambda: not server_in(folder))
    assert list((folder / "saved").glob("*.ckpt"))
