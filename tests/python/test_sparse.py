import numpy as np
import pytest
import scipy.io
import scipy.sparse
import scipy.sparse.linalg
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import certa
from layouts import FLOATS, arrays, assert_close

pytestmark = pytest.mark.usefixtures("device")


@given(st.data(), st.integers(1, 7), st.integers(1, 7), st.integers(0, 30), st.sampled_from(["i2", "i4", "i8", "u8"]))
def test_triplets_with_duplicates_act_as_scipys(data, height, width, count, index_type):
    values = data.draw(arrays(["i4", *FLOATS], (count,)))
    rows, columns = (
        np.array(data.draw(st.lists(st.integers(0, n - 1), min_size=count, max_size=count)), index_type)
        for n in (height, width)
    )
    matrix = certa.sparse.matrix((values, (rows, columns)), shape=(height, width))
    dense = scipy.sparse.coo_array((values.astype(matrix.dtype), (rows, columns)), shape=(height, width)).toarray()
    x = data.draw(arrays(["i4", matrix.dtype], data.draw(st.sampled_from([(width,), (width, 3)]))))
    y = data.draw(arrays(["i4", matrix.dtype], data.draw(st.sampled_from([(height,), (2, height)]))))
    assert_array_equal(matrix @ x, dense @ x)
    assert_array_equal(y @ matrix, y @ dense)
    assert_array_equal(matrix.matmul(y.T, "adjoint"), dense.conj().T @ y.T)
    assert_array_equal(matrix.T.to_scipy().toarray(), dense.T)
    assert (matrix.shape, matrix.nnz) == (dense.shape, len(set(zip(rows, columns, strict=True))))
    for layout in ("csr", "csc", "coo"):
        copy = matrix.to_scipy(layout)
        assert copy.format == layout
        assert_array_equal(certa.sparse.matrix(copy).to_scipy().toarray(), dense)


def test_other_sources_and_files(tmp_path):
    dense = np.array([[1.0, 0, 2], [0, 0, 5]])
    scipy.io.mmwrite(tmp_path / "theirs.mtx", scipy.sparse.coo_array(dense))
    for matrix in (
        certa.sparse.matrix(dense),
        certa.sparse.matrix(scipy.sparse.lil_array(dense)),
        certa.sparse.matrix(([1, 2, 5], [1, 3, 3], [1, 3, 4]), shape=(2, 3), base=1),
        certa.sparse.read(tmp_path / "theirs.mtx"),
    ):
        matrix.write(tmp_path / "ours.mtx")
        assert_array_equal(scipy.io.mmread(tmp_path / "ours.mtx", spmatrix=False).toarray(), dense)


def test_a_matrix_keeps_its_own_copy():
    values = np.ones(2)
    matrix = certa.sparse.matrix((values, ([0, 1], [0, 1])), shape=(2, 2))
    values[:] = 7
    assert (matrix @ [1, 2]).tolist() == [1, 2]


def test_scipys_solvers_take_it():
    system = scipy.sparse.diags_array([-1.0, 4, -1], offsets=[-1, 0, 1], shape=(30, 30))
    solution, failure = scipy.sparse.linalg.cg(certa.sparse.matrix(system), system @ np.arange(30.0), rtol=1e-14)
    assert failure == 0
    assert_close(solution, np.arange(30.0), 1000)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: certa.sparse.matrix(([1, 1], ([0, 4], [0, 1])), shape=(2, 5)), "swapped"),
        (lambda: certa.sparse.matrix(([1], ([0], [0]))), "no shape"),
        (lambda: np.asarray(certa.sparse.matrix(np.eye(2))), "dense array is needed"),
        (lambda: certa.sparse.matrix(([1], ([0.5], [0])), shape=(1, 1)), "float64"),
        (lambda: certa.sparse.matrix(([1], 2), shape=(1, 1)), "source"),
        (lambda: certa.sparse.matrix(np.eye(2), shape=(3, 3)), "shape"),
        (lambda: certa.sparse.matrix(np.eye(2)) @ ["1", "0"], "holds|numbers"),
        (lambda: certa.sparse.matrix(np.eye(2)) @ scipy.sparse.eye_array(2), "sparse"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(certa.InputError, match=words):
        call()
