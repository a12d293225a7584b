"""Clusters of separate processes, on loopback."""

import json
import os
import re
import shutil
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import certa

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
cluster_calls = pytest.importorskip("certa.distributed")

pytestmark = pytest.mark.filterwarnings("ignore::certa.CertaWarning")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture
def book(root):
    return pd.read_csv(root / "tests/data/options.csv")


@pytest.fixture
def run(root):
    """The example's trades, five times over in sets of their own."""
    trades = pd.read_csv(root / "examples/cva/trades.csv")
    sets = trades["netting_set"].fillna(trades["counterparty"])
    copies = [trades.assign(id=trades["id"] + suffix, netting_set=sets + suffix) for suffix in ("", "a", "b", "c", "d")]
    return root / "examples/cva/run.toml", {"trades": pd.concat(copies), "simulation": {"paths": 64}}


def assert_same_bits(found, expected):
    for name in (
        "xva",
        "exposure",
        "sensitivities",
        "total_xva",
        "total_exposure",
        "total_sensitivities",
        "allocation",
        "incremental",
    ):
        pd.testing.assert_frame_equal(found.table(name), expected.table(name), check_exact=True)
    assert found.report.warnings == expected.report.warnings


def test_a_book_has_the_bits_of_one_process(client, device, book):
    seen = []
    found = cluster_calls.price(
        book, client=client, device=device, parts=7, greeks=True, progress=lambda *at: seen.append(at)
    )
    pd.testing.assert_frame_equal(found, certa.price(book, greeks=True), check_exact=True)
    assert seen == [(done, 7) for done in range(1, 8)]


def test_a_bad_row_is_named_by_its_place_in_the_whole_book(client, book):
    book.loc[50, "spot"] = -1
    with pytest.raises(certa.InputError, match=r"row 50 .* spot"):
        cluster_calls.price(book, client=client)


def test_a_cva_has_the_bits_of_one_process_also_when_a_worker_is_killed(client, device, run):
    path, settings = run
    expected = certa.cva(path, **settings)
    assert_same_bits(cluster_calls.cva(path, client=client, device=device, **settings), expected)

    before = client.run(os.getpid)
    killed = []

    def kill_a_busy_worker(done, total):
        busy = [worker for worker, tasks in client.processing().items() if tasks]
        if busy and not killed:
            killed.append(before[busy[0]])
            psutil.Process(killed[0]).kill()

    assert_same_bits(
        cluster_calls.cva(path, client=client, device=device, parts=15, progress=kill_a_busy_worker, **settings),
        expected,
    )
    assert killed
    while len(client.nthreads()) < 2:
        time.sleep(0.1)
    assert killed[0] not in client.run(os.getpid).values()


def test_exponents_come_back_in_their_order(client, device, tmp_path, capsys):
    results = cluster_calls.mersenne(
        [521, 11, 2203, 521], "ll", client=client, device=device, directory=tmp_path, progress=True
    )
    assert [(result.exponent, result.res64) for result in results] == [(521, 0), (11, 1736), (2203, 0), (521, 0)]
    assert "100%" in "".join(capsys.readouterr())
    assert cluster_calls.mersenne([], client=client) == []


def test_without_a_cluster_it_starts_one_that_only_its_owner_can_reach(python, tmp_path):
    (tmp_path / "scratch").mkdir()
    script = python(str(Path(__file__).with_name("private_cluster.py")), TMPDIR=str(tmp_path / "scratch"))
    output = script.communicate(timeout=120)[0]
    assert script.returncode == 0, output
    findings = json.loads(output.splitlines()[-1])
    assert findings["values"] == [10.450584, 10.450584]
    # The scheduler has a port, and so has each worker and its nanny. An HTTP server would be one more.
    ports = 1 + 2 * findings["workers"] if sys.platform == "win32" else 3
    assert findings["hosts"] == ["127.0.0.1"] * ports
    assert findings["answers"] == {"the cluster's key": ports, "another key": 0, "no key": 0, "no TLS": 0}
    # Windows has no such modes, and keeps each user's temporary folder private.
    assert findings["folder_modes"] == ["0o777" if sys.platform == "win32" else "0o700"]
    assert not list((tmp_path / "scratch").iterdir())


def test_a_worker_that_cannot_use_its_gpu_says_why(python, tmp_path, build):
    driver = build / "fixtures/stand_in_driver.so"
    if not driver.exists():
        pytest.skip("the stand-in driver is not built")
    shutil.copy(driver, tmp_path / "libcuda.so.1")
    (tmp_path / "script.py").write_text("""import certa.distributed
if __name__ == "__main__":
    print(certa.distributed.price(spot=[100], strike=100, expiry=1, rate=0.05, volatility=0.2).value.round(6))""")
    libraries = os.pathsep.join([str(tmp_path), os.environ.get("LD_LIBRARY_PATH", "")])
    script = python("script.py", LD_LIBRARY_PATH=libraries, STAND_IN=" cuInit=803")
    output = script.communicate(timeout=120)[0]
    assert re.search("a worker computes on the CPU, not on a GPU: .*Reboot", output), output
    assert "[10.450584]" in output
