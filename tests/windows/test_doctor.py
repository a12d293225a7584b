"""Each diagnosis on Windows, with a stand-in for nvcuda.dll."""

import re
import shutil

import pytest

from conftest import BUILD, ROOT, windows_path, wine

FIXTURES = BUILD / "windows/fixtures"
OF_LINUX = re.compile(
    r"ulimit|dmesg|apt-get|LD_LIBRARY|/dev/|/proc|/usr|/var|\.so\b|systemctl|nvidia_uvm|docker|libcuda"
)
HAS_KERNELS = "built_with_cuda = true" in (BUILD / "windows/generated/cuda/build.hpp").read_text()
needs_kernels = pytest.mark.skipif(not HAS_KERNELS, reason="built without CUDA")


def situations():
    """The faults of tests/doctor, with their codes. The statuses 804 to 810 belong to features that Windows lacks."""
    text = (ROOT / "tests/doctor/doctor_test.cpp").read_text()
    rows = re.findall(r'\{"(\w+=[^"]*)", "(\w+)", "[^"]*"(, true)?\}', text)
    assert len(rows) > 40
    return [
        pytest.param(faults, code, marks=[needs_kernels] if needs_code else [])
        for faults, code, needs_code in rows
        if not re.search(r"=8(0[4-9]|10)\b", faults)
    ]


@pytest.fixture
def with_stand_in(certa_exe, tmp_path):
    (tmp_path / "driver").mkdir()
    shutil.copy(FIXTURES / "stand_in_driver.dll", tmp_path / "driver/nvcuda.dll")
    return lambda faults, *words, **variables: certa_exe(
        *words, WINEPATH=windows_path(tmp_path / "driver"), STAND_IN=f" {faults}", **variables
    )


@pytest.mark.parametrize(("faults", "code"), situations())
def test_a_fault_gets_its_cause_and_a_remedy_for_windows(with_stand_in, faults, code):
    timeout = 2 if code == "driver_hung" else 60
    ran = with_stand_in(faults, "doctor", "--device", "cuda", "--json", CERTA_DRIVER_TIMEOUT=timeout)
    assert (ran.status, ran.json["error"]["code"]) == (3, code)
    assert not OF_LINUX.search(ran.out + ran.err)


@pytest.mark.parametrize(
    ("faults", "words"),
    [
        ("cuInit=crash", "an access violation"),
        ("count=0", "Remote Desktop"),
        pytest.param("cuStreamSynchronize=702", "TdrDelay", marks=needs_kernels),
    ],
)
def test_a_job_names_what_is_particular_to_windows(with_stand_in, faults, words):
    book = windows_path(ROOT / "examples/asians.csv")
    assert words in with_stand_in(faults, "price", book, "--device", "cuda").err
    assert with_stand_in(faults, "price", book, "--json").json["device"] == "cpu"


@needs_kernels
def test_doctor_gives_the_driver_model_and_the_timeout(with_stand_in):
    key = r"HKLM\SYSTEM\CurrentControlSet\Control\GraphicsDrivers"
    assert re.search(r"display .*WDDM.* 2 s \(TDR\)", with_stand_in("tcc=0", "doctor").out)
    assert re.search(r"display .*TCC.*no time limit", with_stand_in("tcc=1", "doctor").out)
    for name, value, words in [("TdrDelay", "60", "60 s (TDR)"), ("TdrLevel", "0", "(TDR) is switched off")]:
        wine("reg", "add", key, "/v", name, "/t", "REG_DWORD", "/d", value, "/f")
        try:
            assert words in with_stand_in("tcc=0", "doctor").out
        finally:
            wine("reg", "delete", key, "/v", name, "/f")


@needs_kernels
def test_doctor_knows_a_remote_desktop_session(package, tmp_path):
    shutil.copy(FIXTURES / "stand_in_driver.dll", tmp_path / "nvcuda.dll")
    # Wine sets this variable itself, so only a Windows program can change it.
    folders = f"{windows_path(tmp_path)};{windows_path(package / 'bin')}"
    ran = wine("cmd", "/c", "set SESSIONNAME=RDP-Tcp#3& certa doctor", WINEPATH=folders)
    assert "Remote Desktop session" in ran.out


def test_a_missing_driver_names_the_folders_searched(certa_exe, tmp_path):
    # A DLL in the working folder must never be loaded.
    shutil.copy(FIXTURES / "stand_in_driver.dll", tmp_path / "nvcuda.dll")
    error = certa_exe("doctor", "--device", "cuda", "--json").json["error"]
    assert error["code"] == "no_driver"
    assert re.search(r"nvcuda.dll was not found \(searched .*数学.*system32", error["message"])
    assert not OF_LINUX.search(error["remedy"])


def test_a_32_bit_dll_is_named(certa_exe, package, tmp_path):
    shutil.copy(package / "bin/certa32.dll", tmp_path / "nvcuda.dll")
    error = certa_exe("doctor", "--device", "cuda", "--json", WINEPATH=windows_path(tmp_path)).json["error"]
    assert error["code"] == "library_wrong_bitness"
    assert "nvcuda.dll is 32-bit" in error["message"]


@pytest.mark.parametrize(
    ("faults", "file", "words"),
    [
        ("capability=86", "cublas64_13.dll", "it reports 11.4, but 13 is needed"),
        ("capability=50", "cublas64_12.dll", "it reports 11.4, but 12 is needed"),
        ("capability=50", "cublas64_13.dll", "but cublas64_12.dll is needed"),
    ],
)
def test_a_card_gets_the_library_that_suits_it(with_stand_in, tmp_path, faults, file, words):
    shutil.copy(FIXTURES / "stand_in_vendor.dll", tmp_path / file)
    assert words in with_stand_in(faults, "doctor", "--device", "cpu", CERTA_LIBRARY_PATH=windows_path(tmp_path)).out
