"""certa.exe gives the figures that the command gives on Linux, and treats files and the console as it should."""

import re
import shutil

import pytest

from conftest import BUILD, ROOT, linux_certa, windows_path, wine

EXAMPLES = ROOT / "examples"
NUMBER = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
COMMANDS = [
    "price asians.csv",
    "price mixed.csv --greeks",
    "matmul arrays/a.csv arrays/b.csv",
    "fft arrays/x.csv",
    "spmv arrays/sparse.mtx arrays/x.csv",
    "reduce sum arrays/a.csv",
    "scan sum arrays/x.csv",
    "sort arrays/x.csv",
]


def assert_same_figures(found, expected):
    """The two systems' exp and log may differ in the last place."""
    assert re.sub(NUMBER, "#", found) == re.sub(NUMBER, "#", expected)
    numbers = [[float(text) for text in re.findall(NUMBER, output)] for output in (found, expected)]
    assert numbers[0] == pytest.approx(numbers[1], rel=1e-9, abs=1e-10)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_prints_what_it_prints_on_linux(certa_exe, tmp_path, command):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    words = [*command.split(), "--device", "cpu"]
    expected, found = linux_certa(*words, cwd=tmp_path), certa_exe(*words)
    assert (found.status, expected.status) == (0, 0), found.err + expected.err
    assert_same_figures(found.out, expected.out)


def test_a_cva_writes_the_reports_that_it_writes_on_linux(certa_exe, tmp_path):
    shutil.copytree(EXAMPLES / "cva", tmp_path / "données")
    run_file = tmp_path / "données/run.toml"
    run_file.write_text(run_file.read_text().replace("paths = 2048", "paths = 128"))
    words = ["cva", "données/run.toml", "--device", "cpu", "-o"]
    assert linux_certa(*words, "linux", cwd=tmp_path).status == 0
    # The second run replaces the reports of the first.
    assert [certa_exe(*words, "結果").status for _ in range(2)] == [0, 0]
    names = sorted(path.name for path in (tmp_path / "linux").iterdir())
    assert sorted(path.name for path in (tmp_path / "結果").iterdir()) == names
    for name in names:
        assert_same_figures((tmp_path / "結果" / name).read_text(), (tmp_path / "linux" / name).read_text())


def test_doctor_devices_and_bench_run(certa_exe):
    doctor = certa_exe("doctor", "--json")
    assert (doctor.status, doctor.json["device"]) == (0, "cpu")
    assert "OpenBLAS" in certa_exe("devices", "--json").json["devices"][0]["blas"]
    assert certa_exe("bench", "--device", "cpu", "--size", "tiny").status == 0


def residue(exponent, test, iterations):
    modulus = 2**exponent - 1
    value = 4 if test == "ll" else 3
    for _ in range(iterations):
        value = (value * value - (2 if test == "ll" else 0)) % modulus
    return f"{value % 2**64:016x}"


@pytest.mark.parametrize("test", ["ll", "prp"])
@pytest.mark.parametrize("exponent", [1277, 86249])
def test_a_residue_is_right_in_all_64_bits(certa_exe, exponent, test):
    ran = certa_exe("mersenne", str(exponent), "--test", test, "--iterations", "200", "--device", "cpu", "--json")
    assert ran.json["res64"].lower() == residue(exponent, test, 200)


def test_checkpoints_move_between_the_systems(certa_exe, tmp_path):
    words = ["mersenne", "86249", "--device", "cpu", "--json", "--dir", "sauvé", "--iterations"]
    linux_certa(*words, "100", cwd=tmp_path)
    on_windows = certa_exe(*words, "200")
    back_on_linux = linux_certa(*words, "300", cwd=tmp_path)
    assert "100" in re.search("resum.*", on_windows.err, re.IGNORECASE)[0]
    assert "200" in re.search("resum.*", back_on_linux.err, re.IGNORECASE)[0]
    assert back_on_linux.json["res64"].lower() == residue(86249, "prp", 300)


def test_a_proof_from_windows_is_the_one_from_linux(certa_exe, tmp_path):
    words = ["mersenne", "9949", "--proof-power", "4", "--device", "cpu", "--dir"]
    assert (certa_exe(*words, "windows").status, linux_certa(*words, "linux", cwd=tmp_path).status) == (0, 0)
    (ours,), (theirs,) = (list((tmp_path / folder).rglob("*.proof")) for folder in ("windows", "linux"))
    assert ours.read_bytes() == theirs.read_bytes()
    verified = certa_exe("verify-proof", windows_path(theirs), "--json")
    assert verified.json["res64"].lower() == f"{pow(3, 2**9949 - 2, 2**9949 - 1) % 2**64:016x}"


def test_gimps_work_is_done_and_taken_off_the_list(certa_exe, tmp_path):
    (tmp_path / "worktodo.txt").write_bytes(b"Test=9941\r\nTest=9949\r\n")
    ran = certa_exe("mersenne", "--work", ".", "--device", "cpu")
    assert ran.status == 0, ran.err
    assert (tmp_path / "worktodo.txt").read_bytes() == b""
    assert len((tmp_path / "results.txt").read_text().splitlines()) == 2
    assert not [path.name for path in tmp_path.iterdir() if re.search("partial|replaced|lck", path.name)]


def send_event(package, tmp_path, event, signal_file, arguments):
    # The helper takes its command line in the ANSI code page, so the program gets a plain path.
    (tmp_path / "bin").symlink_to(package / "bin")
    helper = BUILD / "windows/bin/send_console_event.exe"
    return wine(helper, str(event), signal_file, rf"bin\certa.exe {arguments}", cwd=tmp_path)


@pytest.mark.parametrize("event", [0, 1, 2], ids=["ctrl_c", "ctrl_break", "close"])
def test_a_console_event_saves_a_checkpoint(package, tmp_path, event):
    ran = send_event(package, tmp_path, event, "saved", "mersenne 1257787 --device cpu --dir saved")
    assert "status 99" not in ran.out
    resumed = linux_certa("mersenne", "1257787", "--device", "cpu", "--dir", "saved", "--iterations", "1", cwd=tmp_path)
    assert list((tmp_path / "saved").glob("*.ckpt")), ran.err + resumed.err
    assert re.search(r"iteration [1-9]", resumed.err + resumed.out)


def test_ctrl_c_leaves_an_output_file_as_it_was(package, tmp_path):
    rows = "".join(f"american,put,30,{20 + row % 20},2,0.03,0.06,0.3\n" for row in range(400_000))
    (tmp_path / "book.csv").write_text("contract,type,spot,strike,expiry,rate,dividend,volatility\n" + rows)
    (tmp_path / "prices.csv").write_text("old")
    ran = send_event(package, tmp_path, 0, "book.csv", "price book.csv --device cpu -o prices.csv")
    assert "status 1" in ran.out
    assert "error (cancelled)" in ran.err
    assert (tmp_path / "prices.csv").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bin", "book.csv", "prices.csv"]


def test_paths_may_have_any_characters(certa_exe, tmp_path):
    (tmp_path / "Мои документы").mkdir()
    (tmp_path / "Мои документы/向量 😀.csv").write_text("3\r\n1\r\n2\r\n", encoding="utf-16")
    for _ in range(2):
        assert certa_exe("sort", "Мои документы\\向量 😀.csv", "-o", "Мои документы/trié 😀.csv").status == 0
    assert (tmp_path / "Мои документы/trié 😀.csv").read_bytes() == b"1\n2\n3\n"
    assert "cannot read 向量.csv" in certa_exe("sort", "向量.csv").err


def test_standard_streams_pass_bytes_unchanged(certa_exe, tmp_path):
    # The bytes 0x0a, 0x0d and 0x1a are those that a stream in text mode would change.
    (tmp_path / "x.csv").write_text(f"{0x1A0D0A}\n5\n")
    assert certa_exe("sort", "x.csv", "-o", "x.npy").status == 0
    assert certa_exe("sort", "-", stdin=(tmp_path / "x.npy").read_bytes()).out == f"5\n{0x1A0D0A}\n"
    assert certa_exe("sort", "x.csv", "-o", "NUL").status == 0


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("X.CSV", "is the same file as"),
        ("locked.csv", "read-only"),
        ("a?b.csv", "Check the path"),
        ("no/y.csv", "folder"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused(certa_exe, tmp_path, output, words):
    (tmp_path / "x.csv").write_text("2\n1\n")
    (tmp_path / "locked.csv").write_text("kept")
    (tmp_path / "locked.csv").chmod(0o444)
    ran = certa_exe("sort", "x.csv", "-o", output)
    assert ran.status != 0
    assert words in ran.err
    assert [(tmp_path / name).read_text() for name in ("x.csv", "locked.csv")] == ["2\n1\n", "kept"]
