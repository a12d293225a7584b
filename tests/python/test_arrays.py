"""Array calls against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from numpy.testing import assert_array_equal

import certa
from layouts import FLOATS, INTEGERS, REALS, arrays, assert_close, axis_of, shapes

pytestmark = [
    pytest.mark.usefixtures("device"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore:.*could not be checked"),
]


def assert_same(found, expected):
    assert isinstance(found, np.ndarray) == isinstance(expected, np.ndarray)
    assert np.shape(found) == np.shape(expected)
    assert_array_equal(found, expected)
    if expected.dtype.kind in "fc" or expected.dtype == np.int64:
        assert found.dtype == expected.dtype.newbyteorder("=")


@given(st.data(), arrays(INTEGERS + FLOATS, shapes(), special=True), st.sampled_from(["sum", "cumsum"]))
def test_sums(data, x, name):
    axis = data.draw(axis_of(x))
    assert_same(getattr(certa, name)(x, axis), getattr(np, name)(x, axis))


@given(
    st.data(), arrays(INTEGERS + REALS, shapes(1), special=True), st.sampled_from(["min", "max", "argmin", "argmax"])
)
def test_extremes(data, x, name):
    axis = data.draw(axis_of(x))
    assert_same(getattr(certa, name)(x, axis), getattr(np, name)(x, axis))


@given(st.data(), arrays(INTEGERS + REALS, shapes(min_dims=1), special=True))
def test_sorts_and_running_extremes(data, x):
    axis = data.draw(axis_of(x))
    order = np.argsort(x, axis, stable=True)
    assert_same(certa.sort(x, axis), np.sort(x, axis))
    assert_same(certa.argsort(x, axis), order)
    labels = np.arange(x.size).reshape(x.shape)
    assert_same(
        certa.sort_by_key(x, labels, axis)[1],
        np.take_along_axis(labels.ravel() if axis is None else labels, order, axis or 0),
    )
    assert_same(certa.cummax(x, -1), np.maximum.accumulate(x, -1))
    assert_same(certa.cummin(x, 0), np.minimum.accumulate(x, 0))


@given(arrays(INTEGERS + FLOATS, shapes(min_dims=1, max_side=4)))
def test_products_norms_and_inner_sums(x):
    assert_same(certa.prod(x, 0), np.prod(x, 0))
    assert_same(certa.cumprod(x, 0), np.cumprod(x, 0))
    wide = x.astype(np.int64) if x.dtype.kind in "biu" else x
    assert_same(certa.inner_sum(x, x, -1), np.sum(wide * wide, -1))
    assert_close(certa.norm(x), np.linalg.norm(x.astype(complex).ravel()), 4)


UNARY = [
    "negative",
    "abs",
    "sqrt",
    "exp",
    "log",
    "log10",
    "sin",
    "cos",
    "tan",
    "arcsin",
    "arccos",
    "arctan",
    "sinh",
    "cosh",
    "tanh",
    "ceil",
    "floor",
]


@given(arrays(["i4", "i8", *REALS], shapes(), special=True), st.sampled_from(UNARY))
def test_functions(x, name):
    found = getattr(certa, name)(x)
    assert_close(np.asarray(found, np.result_type(found, np.float32)), getattr(np, name)(x.astype(float)), 4)
    assert not np.shares_memory(found, x)


@given(
    st.data(),
    hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=4),
    st.sampled_from(["add", "subtract", "multiply", "divide", "minimum", "maximum"]),
)
def test_arithmetic_broadcasts_and_promotes(data, pair, name):
    a, b = (data.draw(arrays(["i4", "i8", *REALS], shape, special=True)) for shape in pair.input_shapes)
    b = data.draw(st.sampled_from([b, 3, 0.5]))
    assert_same(getattr(certa, name)(a, b), getattr(np, name)(a, b))


@given(st.data(), hnp.mutually_broadcastable_shapes(signature=np.matmul.signature, min_side=0, max_side=5, max_dims=2))
def test_matmul(data, pair):
    a, b = (data.draw(arrays(["i4", *FLOATS], shape)) for shape in pair.input_shapes)
    assert_same(certa.matmul(a, b), a @ b)


@given(arrays(FLOATS, shapes(min_dims=2)))
def test_matrix_transpose(x):
    assert_same(certa.matrix_transpose(x), np.matrix_transpose(x))


def test_options_and_plain_python_values():
    assert certa.sort([2, np.nan, 3], descending=True)[:2].tolist() == [3, 2]
    assert certa.cumsum(range(1, 4), exclusive=True).tolist() == [0, 1, 3]
    assert certa.add(np.int32([1]), 2**40).tolist() == [2**40 + 1]
    assert certa.add(np.uint8([200]), np.uint8([100])).tolist() == [300]
    assert certa.add(np.int8([100]), 1000).tolist() == [1100]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: certa.sum([2**62, 2**62]), "overflow"),
        (lambda: certa.sum(np.uint64([2**63])), "does not fit"),
        (lambda: certa.add([1], 2**63), "does not fit"),
        (lambda: certa.sum(["1"]), "holds <U1"),
        (lambda: certa.sum([1, None]), "holds object"),
        (lambda: certa.sum([[1], [1, 2]]), "rectangular"),
        (lambda: certa.add([1], ["1"]), "holds|numbers"),
        (lambda: certa.sum(np.ma.masked_array([1, 2], [0, 1])), "masked"),
        (lambda: certa.sum([1], axis=1), "axis"),
        (lambda: certa.sum([[1]], axis=(0, 0)), "repeat"),
        (lambda: certa.sum([1], axis=2**32), "axis"),
        (lambda: certa.max([]), "max"),
        (lambda: certa.sort([1j]), "complex"),
        (lambda: certa.matmul(np.ones((2, 3)), np.ones((2, 3))), r"\(2, 3\)"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(certa.InputError, match=words):
        call()


def test_blas_updates_its_last_array():
    random = np.random.default_rng(1)
    a, b, start = random.normal(size=(3, 4, 4)) + 1j * random.normal(size=(3, 4, 4))
    upper, strict = np.triu(a), np.triu(a, 1)
    hermitian = strict + strict.conj().T + np.diag(a.diagonal().real)
    blas = certa.blas
    cases = [
        (lambda c: blas.gemm(a, b, c, alpha=2j, beta=3, op_b="adjoint"), 2j * a @ b.conj().T + 3 * start),
        (lambda c: blas.symm(a, b, c, side="right"), b @ (upper + strict.T)),
        (lambda c: blas.hemm(a, b, c, beta=1), hermitian @ b + start),
        (lambda c: blas.syrk(a, c, op="transpose"), np.triu(a.T @ a) + np.tril(start, -1)),
        (lambda c: blas.herk(a, c, triangle="lower"), np.tril(a @ a.conj().T) + np.triu(start, 1)),
        (lambda c: blas.syr2k(a, b, c), np.triu(a @ b.T + b @ a.T) + np.tril(start, -1)),
        (lambda c: blas.her2k(a, b, c), np.triu(a @ b.conj().T + b @ a.conj().T) + np.tril(start, -1)),
        (lambda c: blas.trmm(a, c, diagonal="unit"), (strict + np.eye(4)) @ start),
        (lambda c: blas.trsm(a, c, alpha=2), 2 * np.linalg.solve(upper, start)),
    ]
    for update, expected in cases:
        output = np.asfortranarray(start)
        assert update(output) is output
        assert_close(output, expected, 64)


@pytest.mark.parametrize(
    "output", [[[0.0]], np.broadcast_to(0.0, (1, 1)), np.zeros((1, 1), ">f8"), np.zeros((1, 1), "f4")]
)
def test_an_output_is_never_a_copy(output):
    with pytest.raises(certa.InputError):
        certa.blas.gemm([[1.0]], [[1.0]], output)


@pytest.mark.parametrize("name", ["sum", "prod", "cumsum", "cumprod", "cummin", "argmax", "argsort"])
def test_errors_name_the_function_as_python_has_it(name):
    for axis in (1, 0.0):
        with pytest.raises(certa.InputError, match=f"^{name}: "):
            getattr(certa, name)(np.ones(2), axis)


def test_warnings_name_the_function_as_python_has_it():
    huge = np.full(2, 1e308)
    with pytest.warns(certa.CertaWarning, match="^cumsum: overflow"):
        certa.cumsum(huge)
    assert certa.last_report().operation == "scan"
    with pytest.warns(certa.CertaWarning, match="^inner_sum: overflow"):
        certa.inner_sum(huge, huge)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_long_products_with_a_vector(device, dtype, order):
    # Small whole numbers have exact products in any order of summation.
    whole = np.random.default_rng(0).integers(-9, 10, (301, 700))
    matrix = np.asarray(whole, dtype, order)
    for pick in [
        lambda m: (m, m[7].copy()),
        lambda m: (m[:, 3].copy(), m),
        lambda m: (m.ravel(), m.ravel()[::-1].copy()),
        lambda m: (m[:, ::2], m[7, ::2]),
    ]:
        product = certa.matmul(*pick(matrix))
        np.testing.assert_array_equal(product, np.matmul(*pick(whole)).astype(dtype), strict=True)
        report = certa.last_report()
        assert (report.operation, report.device, report.outcome) == ("matmul", device, "passed")


def test_auto_leaves_host_arrays_on_the_cpu_unless_the_work_repays_the_copies(gpu):
    x = np.random.default_rng(0).random((1500, 1500))
    with certa.Context("auto", threads=2):
        for call in [
            certa.exp,
            certa.sum,
            certa.cumsum,
            lambda x: certa.matmul(x, x[0]),
            lambda x: certa.fft.fft(x[0]),
        ]:
            call(x)
            assert certa.last_report().device == "cpu"
            assert "copies" in certa.last_report().device_reason
        for call in [lambda x: certa.matmul(x, x), certa.sort]:
            call(x)
            assert certa.last_report().device == gpu.device
