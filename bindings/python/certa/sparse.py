"""Sparse matrices that are built as SciPy's are. certa validates their indices and checks their products."""

from __future__ import annotations

import os
from typing import Any, Literal, NoReturn

import numpy as np

from certa import _core
from certa._arguments import choice, optional_module, whole
from certa._array.array import Array
from certa._array.routines import widened
from certa._arrays import ArrayLike, Call, as_array, exact_array, shape_of
from certa._context import current
from certa._errors import InputError
from certa._labels import labels_of, require_equal_labels, require_same_labels
from certa._promotion import NUMBERS, common_type, on_host, types

__all__ = ["Matrix", "matrix", "read"]

_INDICES = types(int32="bBhHi", int64="IqQ")


def _narrowed(array: Any, dtype: np.dtype[Any]) -> Any:
    """Converts a result to the caller's type, such as int8 or bool, which the library computes in a wider one.

    An integer that does not fit is an error. For bool, any sum above 0 becomes True, as in SciPy.
    """
    if array.dtype != dtype and dtype.kind in "iu" and array.size > 0:
        limits = np.iinfo(dtype)
        if int(array.min()) < limits.min or int(array.max()) > limits.max:
            raise InputError(
                "invalid_input",
                f"sparse matrix: integer overflow: a result does not fit in {dtype}",
                "Convert the integers to int64.",
            )
    return array.astype(dtype, copy=False)


def _product_type(a: np.dtype[Any], b: np.dtype[Any]) -> np.dtype[Any]:
    """NumPy's promotion, but without float16, which SciPy's sparse matrices lack."""
    dtype = common_type((a, b), NUMBERS)
    return np.dtype(np.float32) if dtype == np.float16 else dtype


class Matrix:
    """An immutable sparse matrix on one device. Make one with `certa.sparse.matrix` or `certa.sparse.read`.

    `matrix @ x` and `x @ matrix` multiply it by a dense vector or matrix, and return a dense array. Passing it where a
    dense array is needed raises `InputError`.

    Attributes:
        ndim: The number of dimensions, which is always 2.
    """

    __array_ufunc__ = None  # So that NumPy leaves `x @ matrix` to this class.
    ndim = 2

    def __init__(self, native: _core.SparseMatrix, dtype: np.dtype[Any] | None = None) -> None:
        self._native = native
        self._dtype = np.dtype(native.dtype) if dtype is None else dtype
        # The labels of the rows and of the columns, if it was made from a DataFrame.
        self._labels: list[Any] = []

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self._native.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """The NumPy type of the matrix's values."""
        return self._dtype

    @property
    def nnz(self) -> int:
        """The number of stored entries, including any explicit zeros."""
        return self._native.entries

    @property
    def device(self) -> str:
        """The device that holds the matrix, as "cpu" or "cuda:N"."""
        return self._native.device

    @property
    def T(self) -> Matrix:  # noqa: N802
        """The transpose, which is built anew on each access. To multiply by it, prefer `matmul(x, "transpose")`."""
        transposed = Matrix(self._native.transposed(current(self.device)), self._dtype)
        transposed._labels = self._labels[::-1]
        return transposed

    def _require_labels(self, own_axis: int, x: ArrayLike, x_axis: int) -> None:
        """If both operands have pandas labels, those of the two axes that are summed over must be equal."""
        if self._labels and (labels := labels_of(x)):
            require_equal_labels("the matrix", self._labels[own_axis], "x", labels[x_axis])

    def matmul(self, x: ArrayLike, op: Literal["none", "transpose", "adjoint"] = "none") -> ArrayLike:
        """Returns `op(matrix) @ x` for a dense vector or matrix `x`.

        `op` is "none", "transpose", or "adjoint" for the conjugate transpose. Types are promoted as in SciPy, and a
        product of integers is exact. Integer overflow, a sparse `x` and shapes that do not fit raise `InputError`.
        """
        if isinstance(x, Matrix) or hasattr(x, "tocsr"):
            raise InputError("unsupported", "matmul: both operands are sparse", "Make one of them dense.")
        operation = choice(_core.Op, op, "op")
        if type(x) is Array and x.device == self.device:
            return _core.record_sparse_matmul(self._native, widened(x), operation)
        call = Call((x,), self.device)
        self._require_labels(1 if operation == _core.Op.none else 0, x, 0)
        if call.library:
            # x belongs to another array library, such as CuPy, which also gets the result.
            return call.receive(self._native.matmul(call.session, call.send(x), operation))
        array = exact_array(x, NUMBERS)
        dtype = self._dtype if array.dtype is self._dtype else _product_type(self._dtype, array.dtype)
        return _narrowed(self._native.matmul(call.session, on_host(array, NUMBERS, dtype), operation), dtype)

    def matvec(self, x: ArrayLike) -> ArrayLike:
        """Returns `matrix @ x`. This method and `rmatvec` let SciPy's iterative solvers take the matrix."""
        return self.matmul(x)

    def rmatvec(self, x: ArrayLike) -> ArrayLike:
        """Returns the product of the matrix's conjugate transpose with `x`."""
        return self.matmul(x, "adjoint")

    def __matmul__(self, x: ArrayLike) -> ArrayLike:
        return self.matmul(x)

    def __rmatmul__(self, x: ArrayLike) -> ArrayLike:
        self._require_labels(0, x, -1)
        array = exact_array(x, NUMBERS)
        return self.matmul(array.T, "transpose").T if len(array.shape) > 1 else self.matmul(array, "transpose")

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        """NumPy and pandas would otherwise take the matrix for a single object."""
        raise InputError(
            "unsupported",
            "a sparse matrix was passed where a dense array is needed",
            "Use matrix.to_scipy().toarray(). For a pandas Series x, write `x @ matrix` as `matrix.T @ x`.",
        )

    def to_scipy(self, format: Literal["csr", "csc", "coo"] = "csr") -> Any:
        """Returns a copy as a SciPy sparse array, whose `format` is "csr", "csc" or "coo". It needs SciPy."""
        sparse = optional_module("scipy.sparse", "scipy")
        session = current(self.device)
        if format == "coo":
            rows, columns, values = self._native.to_triplets(session)
            return sparse.coo_array((_narrowed(values, self._dtype), (rows, columns)), shape=self.shape)
        if format not in ("csr", "csc"):
            raise InputError(
                "invalid_argument", f"to_scipy: the format {format!r} is unknown", "Give 'csr', 'csc' or 'coo'."
            )
        if format == "csr":
            offsets, indices, values = self._native.to_csr(session)
            array_type = sparse.csr_array
        else:
            offsets, indices, values = self._native.to_csc(session)
            array_type = sparse.csc_array
        return array_type((_narrowed(values, self._dtype), indices, offsets), shape=self.shape)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Saves the matrix as a Matrix Market file. An existing file is replaced whole or not at all."""
        self._native.write(current(self.device), path)

    def __repr__(self) -> str:
        return f"<certa.sparse.Matrix {self.shape} of {self.dtype}, with {self.nnz} entries, on {self.device}>"


def _shape(shape: Any) -> list[int]:
    return [whole(length, "a length in shape") for length in shape]


def _indices(call: Call, given: ArrayLike) -> Any:
    array = as_array(given)
    if type(array) is np.ndarray and array.size == 0:
        # NumPy gives an empty list the type float64, which would be refused.
        return array.astype(np.int32)
    return call.operands((array,), _INDICES)[0]


def _is_pair_of_vectors(given: Any) -> bool:
    return hasattr(given, "__len__") and len(given) == 2 and len(shape_of(given[0])) == 1


def _with_given_type(call: Call, native: _core.SparseMatrix, given: Any, count: int) -> Matrix:
    """Wraps a matrix that was made from `count` values of the NumPy type `given`.

    The library widens bool and short or unsigned integers. The wrapper keeps their type, as SciPy does.
    """
    if call.library or given.kind not in "biu" or given == native.dtype:
        return Matrix(native)
    dtype = np.dtype(given.char)
    if native.entries < count:
        # The sums of duplicates must fit that type too.
        rows, columns, sums = native.to_triplets(call.session)
        values = _narrowed(sums, dtype).astype(sums.dtype)
        if (values != sums).any():
            native = _core.SparseMatrix.from_triplets(call.session, rows, columns, values, list(native.shape), 0)
    return Matrix(native, dtype)


def _build(form: str, values: ArrayLike, first: ArrayLike, second: ArrayLike, shape: Any, base: int) -> Matrix:
    """`first` and `second` are rows and columns for "triplets", and offsets and indices for "csr" or "csc"."""
    if shape is None:
        raise InputError("invalid_argument", "sparse.matrix: no shape was given", "Pass shape=(rows, columns).")
    call = Call((values, first, second))
    make = getattr(_core.SparseMatrix, f"from_{form}")
    (sent,), given = call.typed_operands((values,), NUMBERS)
    native = make(
        call.session, _indices(call, first), _indices(call, second), sent, _shape(shape), whole(base, "base", 32)
    )
    return _with_given_type(call, native, given, shape_of(values)[0])


def matrix(source: Any, shape: tuple[int, int] | None = None, *, base: int = 0) -> Matrix:
    """Builds a `Matrix` on the current device.

    Entries may come in any order. Duplicates are summed, and integers stay integers.

    Args:
        source: Triplets as `(values, (rows, columns))`, CSR arrays as `(values, columns, offsets)`, a sparse matrix of
            SciPy's or CuPy's, or a dense matrix, whose zeros are left out.
        shape: The numbers of rows and of columns. Triplets and CSR arrays require it. certa does not infer it from
            the indices, because swapped rows and columns would then go unnoticed.
        base: The first index, 0 or 1, of triplets or CSR arrays.

    Raises:
        InputError: The source has none of these forms, the shape is missing, or an index lies outside it.
    """
    if isinstance(source, tuple) and len(source) == 2 and _is_pair_of_vectors(source[1]):
        values, (rows, columns) = source
        require_same_labels({"values": values, "rows": rows, "columns": columns})
        return _build("triplets", values, rows, columns, shape, base)
    if isinstance(source, tuple) and len(source) == 3:
        values, columns, offsets = source
        require_same_labels({"values": values, "columns": columns})
        return _build("csr", values, offsets, columns, shape, base)
    if isinstance(source, tuple) or (shape is not None and tuple(shape) != shape_of(source)) or base != 0:
        raise InputError(
            "invalid_argument",
            "sparse.matrix: the source is in no known form, or does not suit the shape or the base",
            "Pass (values, (rows, columns)) or (values, columns, offsets) with a shape, or a matrix alone.",
        )
    if getattr(source, "format", None) in ("csr", "csc"):
        return _build(source.format, source.data, source.indptr, source.indices, source.shape, 0)
    if hasattr(source, "tocoo"):
        entries = source.tocoo()
        return _build("triplets", entries.data, entries.row, entries.col, source.shape, 0)
    call = Call((source,))
    (sent,), given = call.typed_operands((source,), NUMBERS)
    native = _core.SparseMatrix.from_dense(call.session, sent)
    made = _with_given_type(call, native, given, native.entries)
    made._labels = labels_of(source)
    return made


def read(path: str | os.PathLike[str], shape: tuple[int, int] | None = None) -> Matrix:
    """Reads a Matrix Market file, and returns a `Matrix` on the current device.

    The values are int64, float64 or complex128, as the file declares. `shape`, if given, overrides the numbers of rows
    and columns on the file's size line. A file that is unreadable or malformed raises `InputError`.
    """
    return Matrix(_core.SparseMatrix.read(current(), path, None if shape is None else _shape(shape)))
