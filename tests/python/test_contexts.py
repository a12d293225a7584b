"""Contexts, errors, reports, threads and signals."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import certa

LONG_EXPONENT = 2976221


def test_importing_starts_no_cuda_and_needs_no_extra(python):
    script = "import certa, sys; print(open('/proc/self/maps').read(), *sys.modules)"
    loaded = python("-c", script).communicate()[0]
    assert "_core" in loaded
    assert not [
        name for name in ("libcuda", "libcublas", "pandas", "matplotlib", "distributed", "QuantLib") if name in loaded
    ]


def test_an_error_has_its_class_code_and_remedy_also_after_pickling():
    with pytest.raises(certa.InputError) as caught:
        certa.matmul(np.ones((2, 3)), np.ones((2, 3)))
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, ValueError)
    assert error.code == "shape_mismatch"
    assert error.remedy.endswith(".")
    assert str(error) == f"{error.message}\n{error.remedy}"
    with pytest.raises(certa.DeviceError):
        certa.Context("cuda:99")
    with pytest.raises(certa.InputError, match="'on', 'off', 'strict'"):
        certa.Context(check="yes")


def test_contexts_nest_and_each_thread_has_its_own_report():
    def outcome():
        certa.matmul([[1.0]], [[2.0]])
        return certa.last_report().outcome

    try:
        certa.use(certa.Context("cpu", check="off"))
        with certa.Context("cpu"), ThreadPoolExecutor(1) as pool:
            assert outcome() == "passed"
            assert pool.submit(certa.last_report).result() is None
            assert pool.submit(outcome).result() == "off"
            assert certa.last_report().outcome == "passed"
        assert outcome() == "off"
    finally:
        certa.use(None)
    assert outcome() == "passed"


def test_other_threads_run_during_a_call_and_can_cancel_it(device):
    begun = threading.Event()
    context = certa.Context(device, progress=lambda *_: begun.set())
    canceller = threading.Thread(target=lambda: begun.wait() and context.cancel())
    canceller.start()
    with context, pytest.raises(certa.Error) as caught:
        certa.mersenne(LONG_EXPONENT)
    canceller.join()
    assert caught.value.code == "cancelled"
    with context:
        assert certa.mersenne(127, "ll").is_prime


def test_eight_threads_share_a_context(device):
    context = certa.Context(device)

    def total(n):
        with context:
            return certa.sum(np.arange(n))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(total, range(200))) == [n * (n - 1) // 2 for n in range(200)]


def test_a_callbacks_exception_ends_the_call(device):
    with certa.Context(device, progress=lambda *_: 1 / 0), pytest.raises(ZeroDivisionError):
        certa.mersenne(LONG_EXPONENT)
    with pytest.raises(certa.InputError, match="callback"):
        certa.mersenne(LONG_EXPONENT, report_every=10, on_report=lambda _: certa.sum([1]))


def test_ctrl_c_interrupts_and_leaves_a_checkpoint(python, tmp_path, device):
    # Windows lets no other process send this signal.
    script = f"""import certa, signal, threading
certa.use(certa.Context({device!r}))
ctrl_c = threading.Timer(0.01, signal.raise_signal, [signal.SIGINT])
certa.mersenne({LONG_EXPONENT}, 'll', directory='.', report_every=100,
               on_report=lambda at: at.iterations == 100 and ctrl_c.start())"""
    run = python("-c", script)
    assert "KeyboardInterrupt" in run.communicate(timeout=60)[0]
    assert list(tmp_path.glob("*.ckpt"))


def test_mersenne_against_pythons_integers(device):
    seen = []
    status = certa.mersenne(9973, iterations=1e3, report_every=500, on_report=seen.append)
    assert (status.res64, status.is_prime) == (pow(3, 2**1000, 2**9973 - 1) % 2**64, None)
    assert seen[0].res64 == pow(3, 2**500, 2**9973 - 1) % 2**64
    assert [certa.mersenne(p, "ll").is_prime for p in (521, 523)] == [True, False]


def test_work_files_and_proofs(device, tmp_path, caplog):
    (tmp_path / "worktodo.txt").write_text('Factor=1277,60,61\nPRP=1,2,1063,-1,"1485761479"\n')
    (result,) = certa.mersenne_work(tmp_path, proof_power=3, user="u")
    assert (result["status"], result["user"]) == ("P", "u")
    assert "line 1 stays" in caplog.text
    res64 = pow(3, 2**1063 - 2, 2**1063 - 1) % 2**64
    assert certa.verify_proof(tmp_path / "proof/1063-3.proof") == certa.VerifiedProof(
        1063, 3, (1485761479,), res64, True
    )
    status = certa.mersenne(1063, directory=tmp_path, proof_power=2, compare_with=tmp_path / "M1063.prp.log")
    assert not certa.verify_proof(status.proof).is_prime
    status.proof.write_bytes(status.proof.read_bytes()[:-1] + b"\xff")
    with pytest.raises(certa.CheckError):
        certa.verify_proof(status.proof)


def test_doctor(device):
    diagnosis = certa.doctor(device)
    assert diagnosis
    assert {"matmul", "cva"} <= {
        found.topic for found in diagnosis.findings if found.subject == device and found.state == "usable"
    }
    assert device in [listed["device"] for listed in certa.devices()]
    broken = certa.doctor("cuda:99")
    assert not broken
    assert broken.error.remedy in str(broken)
