"""Products, transforms and sorts of arrays are recorded, and small ones that are independent run as one batch."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import certa

CALLS = {
    "matmul": lambda xp, x: x @ x.T.copy(),
    "fft": lambda xp, x: xp.fft.fft(x),
    "ifft along columns": lambda xp, x: xp.fft.ifft(x, axis=0),
    "rfft2": lambda xp, x: xp.fft.rfft2(x, norm="ortho"),
    "irfft": lambda xp, x: xp.fft.irfft(x, n=9),
    "sort": lambda xp, x: xp.sort(x),
    "sort along columns": lambda xp, x: xp.sort(x, axis=0),
    "flat argsort": lambda xp, x: xp.argsort(x, axis=None),
}


def samples(count, shape=(4, 5), dtype="float64"):
    return list(np.random.default_rng(3).standard_normal((count, *shape)).astype(dtype))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", CALLS)
def test_independent_calls_run_as_one_batch(device, name, dtype):
    given = samples(7, dtype=dtype)
    results = [CALLS[name](certa, certa.asarray(x) * 2) for x in given]
    certa.eval(*results)
    report = certa.last_report()
    assert (report.outcome, report.retries) == ("passed", 0)
    assert "in a batch" in report.method
    for result, x in zip(results, given, strict=True):
        assert_allclose(np.asarray(result), CALLS[name](np, x * 2), rtol=0, atol=200 * np.finfo(dtype).eps, strict=True)


def test_calls_that_differ_in_their_options_or_shapes_keep_their_own_results(device):
    given = samples(3) + samples(3, (5, 4))
    results = [[call(certa, certa.asarray(x)) + 1 for call in CALLS.values()] for x in given]
    certa.eval(*(result for row in results for result in row))
    for row, x in zip(results, given, strict=True):
        for result, call in zip(row, CALLS.values(), strict=True):
            assert_allclose(np.asarray(result), call(np, x) + 1, rtol=0, atol=1e-13, strict=True)


def test_a_chain_of_calls_waits_until_its_value_is_needed(device):
    def program(xp, sparse, matrix, x):
        for _ in range(10):
            x = xp.sort(xp.fft.irfft(xp.fft.rfft(sparse @ (matrix @ x)) / 7), axis=0)
        return x

    matrix, x = samples(2, (6, 6))
    sparse = scipy.sparse.csr_array(np.triu(matrix))
    operands = certa.sparse.matrix(sparse), certa.asarray(matrix), certa.asarray(x)
    before = certa.last_report()
    result = program(certa, *operands)
    assert certa.last_report() == before
    assert_allclose(np.asarray(result), program(np, sparse, matrix, x), rtol=1e-9)
    assert certa.last_report().outcome == "passed"


def test_a_call_sees_its_operands_as_they_were(device):
    x = certa.asarray([[3.0, 1.0], [2.0, 0.0]])
    ordered, square = certa.sort(x), x @ x
    x[0, 0] = -5
    assert_array_equal(np.asarray(ordered), [[1, 3], [0, 2]])
    assert_array_equal(np.asarray(square), [[11, 3], [6, 2]])
    x[:, 1:] = (x @ x)[:, :1]
    assert_array_equal(np.asarray(x), [[-5, 27], [2, -10]])


def test_bad_arguments_are_refused_when_the_call_is_written(device):
    x = certa.ones((2, 3))
    for call, message in [
        (lambda: x @ x, "matmul"),
        (lambda: certa.fft.rfft(x * 1j), "must be real"),
        (lambda: certa.fft.fft(x[:, :0]), "length 0"),
        (lambda: certa.fft.fft(x[0, 0]), "cannot be transformed"),
        (lambda: certa.sort(x, axis=2), "axis 2"),
        (lambda: certa.sparse.matrix(scipy.sparse.eye_array(3)) @ x, "needs a length of 3"),
    ]:
        with pytest.raises(certa.InputError, match=message):
            call()


def test_an_overflow_in_a_product_of_integers_names_the_line_and_leaves_the_target(device):
    x = certa.full((2, 2), 2**40)
    with pytest.raises(certa.InputError, match=r"overflow.*test_array_routines.py, line \d+"):
        x @= x
    assert_array_equal(np.asarray(x), np.full((2, 2), 2**40))
    with pytest.raises(certa.InputError, match=r"multiply.*does not fit"):
        certa.eval((x * x) @ x)


def test_a_nan_that_reaches_a_call_is_traced_to_its_operation(device):
    x = certa.asarray([[1.0, 4.0], [-1.0, 9.0]])
    with pytest.warns(certa.CertaWarning, match=r"sqrt\(-1\) gives nan, at element \[1, 0\]"):
        assert_array_equal(np.asarray(certa.sort(certa.sort(certa.sqrt(x)) * 2)), [[2, 4], [6, np.nan]])
    with certa.errstate(non_finite="raise"):
        spectrum = certa.fft.fft(certa.log(x @ certa.eye(2)))
    for _ in range(2):
        with pytest.raises(certa.InputError, match=r"log\(-1\)"):
            certa.eval(spectrum)


def test_one_bad_member_of_a_batch_is_named_and_spoils_no_other(device):
    given = samples(5, (3, 3))
    given[2] = np.diag([1, 1e200, 1])
    arrays = [certa.asarray(x) for x in given]
    results = [x @ x for x in arrays]
    with pytest.warns(certa.CertaWarning) as caught:
        certa.eval(*results)
    assert any("the matmul gives inf, at element [1, 1]" in str(warning.message) for warning in caught)
    assert certa.last_report().outcome == "inconclusive"
    with np.errstate(over="ignore"):
        assert_allclose([np.asarray(result) for result in results], [x @ x for x in given], rtol=1e-13)
    with certa.errstate(non_finite="raise"), pytest.raises(certa.InputError, match="the matmul gives inf"):
        certa.eval(arrays[2] @ arrays[2])


def test_an_overflow_in_a_product_warns_once(device):
    x = certa.full((3, 3), 1e200)
    with pytest.warns(certa.CertaWarning, match="the matmul gives inf") as caught:
        certa.eval(x @ x)
    assert len(caught) == 1


def test_a_loop_of_sparse_products_does_not_keep_all_its_matrices(device):
    matrix, x = certa.sparse.matrix(scipy.sparse.csr_array(np.full((600, 600), 1 / 600))), certa.ones(600)
    before = certa.last_report()
    for _ in range(60):
        x = matrix @ x
    assert certa.last_report() != before
    assert_allclose(np.asarray(x), 1, rtol=1e-10)


def test_a_nan_that_only_warns_does_not_hide_one_that_is_an_error(device):
    warned = certa.log(certa.asarray([-1.0, 1.0]))
    with certa.errstate(non_finite="raise"):
        refused = certa.sqrt(certa.asarray([1.0, -4.0]))
    with pytest.raises(certa.InputError, match=r"sqrt\(-4\)"):
        certa.eval(warned + refused)


@pytest.mark.filterwarnings("ignore::certa.CertaWarning")
@pytest.mark.parametrize("name", ["cumsum", "cumprod", "prod", "norm"])
def test_an_overflow_is_an_error_on_request_in_calls_that_run_at_once(device, name):
    with certa.errstate(non_finite="raise"), pytest.raises(certa.InputError, match=f"{name}: overflow"):
        getattr(certa, name)(certa.full(4, 1e308))


def test_an_assignment_fails_whole_under_the_rule_that_its_source_was_written_with(device):
    target = certa.zeros(3)
    with certa.errstate(non_finite="raise"):
        roots = certa.sqrt(certa.asarray([4.0, -1.0]))
    with pytest.raises(certa.InputError, match="sqrt"):
        target[1:] = roots
    assert_array_equal(np.asarray(target), [0, 0, 0])
