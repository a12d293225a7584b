"""Integers stay exact, masks stay masks, and types are promoted as in NumPy and SciPy."""

import itertools
import subprocess

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import certa

pytestmark = pytest.mark.usefixtures("device")

ODD = 2**53 + 1
FIBONACCI_90 = 2880067194370816120
SCIPY_TYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "c8", "c16"]
PRODUCTS = {"dense": certa.matmul, "sparse": lambda a, b: certa.sparse.matrix(a) @ b}


def test_integers_past_float64_are_not_rounded():
    assert certa.matmul([[ODD]], [[1]]).tolist() == [[ODD]]
    assert certa.matrix_transpose([[ODD, -1]]).tolist() == [[ODD], [-1]]
    # As floating-point numbers, the first two would be signalling NaNs.
    for values in (np.int32([[0x7F800001, 1]]), np.int64([[0x7FF0000000000001, -(2**63)]])):
        assert_array_equal(certa.matrix_transpose(values), values.T, strict=True)


@pytest.mark.parametrize(
    "name", ["intc", "uintc", "long", "ulong", "longlong", "ulonglong", "longdouble", "clongdouble"]
)
def test_a_type_of_c_is_taken_by_its_width_on_this_system(name):
    x = np.array([[3, 1], [2, 4]], name)
    if x.real.itemsize > 8:
        for call in (certa.sum, certa.sparse.matrix(np.eye(2)).__matmul__):
            with pytest.raises(certa.InputError, match=str(x.dtype)):
                call(x)
        return
    assert_array_equal(certa.matrix_transpose(x), x.T, strict=True)
    assert_array_equal(np.asarray(certa.asarray(x) + 1), x + 1, strict=True)
    assert_array_equal(certa.sparse.matrix(x) @ x, x @ x)


@pytest.mark.parametrize("multiply", PRODUCTS.values(), ids=PRODUCTS)
def test_fibonacci_by_matrices(multiply):
    step = power = np.array([[1, 1], [1, 0]])
    for _ in range(89):
        power = multiply(power, step)
    assert power[0, 1] == FIBONACCI_90
    assert certa.last_report().outcome == "passed"
    with pytest.raises(certa.InputError, match="overflow"):
        multiply(power, power)


@given(st.data(), st.sampled_from(list(PRODUCTS)), st.sampled_from([np.int32, np.int64]))
def test_integer_products_are_exact_or_an_overflow_error(data, kind, dtype):
    limits = np.iinfo(dtype)
    random = np.random.default_rng(data.draw(st.integers(0, 1000)))
    inner = data.draw(st.sampled_from([1, 2, 3, 70]))
    a_shift = data.draw(st.integers(0, limits.bits - 1))
    b_shift = min(max(limits.bits - a_shift + data.draw(st.integers(-2, 12)), 0), limits.bits - 1)
    a = random.integers(limits.min, limits.max, (3, inner), dtype) >> a_shift
    b = random.integers(limits.min, limits.max, (inner, 2), dtype) >> b_shift
    exact = a.astype(object) @ b.astype(object)
    if limits.min <= exact.min() and exact.max() <= limits.max:
        assert_array_equal(PRODUCTS[kind](a, b), exact.astype(dtype), strict=True)
    else:
        with pytest.raises(certa.InputError, match="overflow"):
            PRODUCTS[kind](a, b)


@pytest.mark.parametrize("multiply", PRODUCTS.values(), ids=PRODUCTS)
def test_only_the_total_of_an_integer_product_must_fit(multiply):
    top = 2**63 - 1
    assert multiply([[top, top, 1]], [top, -top, -top - 1]).tolist() == [-top - 1]
    # The sum of these terms is 2^128, which wraps to 0 in 128 bits.
    with pytest.raises(certa.InputError, match="overflow"):
        multiply([[-top - 1] * 4], [-top - 1] * 4)


def test_a_product_of_short_integers_has_room_for_its_sums():
    assert certa.matmul(np.uint16([65535, 65535]), np.uint16([65535, 1])) == 65535 * 65536


def test_a_sparse_matrix_keeps_large_integers(tmp_path):
    matrix = certa.sparse.matrix(([2**53, 1, 5, -7], ([1, 1, 0, 1], [2, 2, 1, 0])), shape=(2, 3))
    dense = np.array([[0, 5, 0], [-7, 0, ODD]])
    for layout in ("csr", "csc", "coo"):
        assert_array_equal(matrix.to_scipy(layout).toarray(), dense, strict=True)
    assert_array_equal(matrix.T.to_scipy().toarray(), dense.T, strict=True)
    assert_array_equal([1, 3] @ matrix, [1, 3] @ dense, strict=True)
    matrix.write(tmp_path / "large.mtx")
    assert_array_equal(scipy.io.mmread(tmp_path / "large.mtx", spmatrix=False).toarray(), dense, strict=True)
    scipy.io.mmwrite(tmp_path / "small.mtx", scipy.sparse.coo_array([[1, 2]]))
    assert (certa.sparse.read(tmp_path / "small.mtx") @ [1, 2**52]).tolist() == [ODD]


def test_the_commands_multiply_integers_exactly(tmp_path, device, command):
    (tmp_path / "a.csv").write_text(f"{ODD},1\n2,3\n")
    (tmp_path / "x.csv").write_text("1\n2\n")
    for product in ("matmul", "spmv"):
        line = [command, product, "a.csv", "x.csv", "--device", device]
        assert subprocess.check_output(line, cwd=tmp_path, text=True).split() == [str(ODD + 2), "8"]


@pytest.mark.parametrize("matrix_type", SCIPY_TYPES)
def test_sparse_products_promote_as_scipys(matrix_type):
    def values(whole, dtype):
        return (np.array(whole) * {"f": 1.25, "c": 1.25 + 0.5j}.get(np.dtype(dtype).kind, 1)).astype(dtype)

    theirs = scipy.sparse.csr_array(values([[1, 0, 2], [3, 1, 1], [0, 0, 0]], matrix_type))
    ours = certa.sparse.matrix(theirs)
    assert ours.dtype == ours.T.dtype == ours.to_scipy().dtype == theirs.dtype
    for x in (values([3, 1, 2], dtype) for dtype in [*SCIPY_TYPES, "f2"]):
        # SciPy takes uint64 with a signed integer to float64, which would round.
        rounds = (theirs @ x).dtype.kind == "f" and {theirs.dtype.kind, x.dtype.kind} == {"i", "u"}
        for found, expected in ((ours @ x, theirs @ x), (x @ ours, x @ theirs)):
            assert_array_equal(found, expected.astype(np.int64) if rounds else expected, strict=True)


def test_sparse_sums_of_short_integers_never_wrap():
    with pytest.raises(certa.InputError, match="overflow"):
        certa.sparse.matrix(np.int8([[100, 100]])) @ np.int8([1, 1])
    with pytest.raises(certa.InputError, match="overflow"):
        certa.sparse.matrix((np.int8([100, 100]), ([0, 0], [0, 0])), shape=(1, 1))
    assert (certa.sparse.matrix(([True, True], ([0, 0], [0, 0])), shape=(1, 1)) @ [5]).tolist() == [5]


def test_masks_stay_masks():
    a, b = np.array(list(itertools.product([False, True], repeat=2))).T.reshape(2, 2, 2)
    for name in ("maximum", "minimum", "add", "multiply", "matmul"):
        assert_array_equal(getattr(certa, name)(a, b), getattr(np, name)(a, b), strict=True)
    for name in ("abs", "matrix_transpose", "sort", "min", "max", "sum", "cumsum"):
        assert_array_equal(getattr(certa, name)(a), getattr(np, name)(a), strict=True)
    assert_array_equal(certa.cummax(b, 1), np.maximum.accumulate(b, 1), strict=True)
    assert_array_equal(certa.cummin(b, 1, exclusive=True), [[True, False]] * 2, strict=True)
    assert_array_equal(certa.sort_by_key([2, 1], b[0])[1], [True, False], strict=True)
    assert_array_equal(certa.maximum(a, True), np.maximum(a, True), strict=True)
    for call in (lambda: certa.subtract(a, b), lambda: certa.negative(a)):
        with pytest.raises(certa.InputError, match="holds bool"):
            call()


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "u4", "u8", "f2"])
def test_calls_that_choose_elements_keep_their_type(dtype):
    x = np.array([[3, 1], [0, 127]], dtype)
    for name in ("sort", "max", "matrix_transpose", "floor"):
        assert_array_equal(getattr(certa, name)(x), getattr(np, name)(x), strict=True)
    assert_array_equal(certa.minimum(x, 2), np.minimum(x, 2), strict=True)


def test_mixed_integers_are_not_rounded():
    assert certa.add(np.uint64([2**53]), np.int64([1])).tolist() == [ODD]
    assert certa.divide(np.uint64([2**63]), 2).tolist() == [2.0**62]
    for mixed in ([np.uint64(ODD), np.int64(-1)], [2**63 + 1, -1], pd.Series([ODD, None], dtype="Int64")):
        with pytest.raises(certa.InputError, match="would be rounded"):
            certa.max(mixed)


def test_the_second_argument_of_norm_is_numpys_order():
    vector, matrix = np.array([3.0, -4]), np.array([[3.0, 4], [0, 12]])
    assert certa.norm(vector, 2) == 5
    assert certa.norm(matrix, "fro") == 13
    assert certa.norm(matrix, axis=1).tolist() == certa.norm(matrix, 2, 1).tolist() == [5, 12]
    for array, order in [*itertools.product((vector, matrix), (1, 0, -1, np.inf)), (matrix, 2), (vector, "fro")]:
        with pytest.raises(certa.InputError, match="axis="):
            certa.norm(array, order)


def test_an_axis_is_neither_a_float_nor_a_flag():
    for call in (lambda: certa.max(np.ones(2), 0.0), lambda: certa.sort(np.eye(2), True)):
        with pytest.raises(certa.InputError, match="axis is"):
            call()
