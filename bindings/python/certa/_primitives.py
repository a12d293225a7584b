"""Maps, reductions, scans, sorts and products, with NumPy's names and meanings."""

from collections.abc import Callable
from typing import Any, Literal

from certa import _core
from certa._arguments import whole
from certa._arrays import Array, Call, apply, shape_of
from certa._errors import InputError
from certa._labels import require_same_labels
from certa._promotion import FRACTIONAL, LOGICAL, NUMBERS, PRODUCT, SELECTING, SIGNED, WIDENED, Rule, restore


def _axis(function: str, axis: int | None) -> int | None:
    """Validates the `axis` argument of the function of that name."""
    if axis is None:
        return None
    # NumPy refuses these too. They come from mistakes such as max(x, 0.0) for maximum, or sort(x, True) for descending.
    # The first test only spares the usual case the slower second one.
    if type(axis) is not int and isinstance(axis, (bool, float)):
        raise InputError(
            "invalid_argument",
            f"{function}: axis is {axis!r}, which is not an integer",
            "Give an integer, or None for the whole array.",
        )
    return whole(axis, "axis", 32)


def matmul(a: Array, b: Array, *, allow_tf32: bool = False) -> Array:
    """The matrix product. Leading dimensions broadcast. Integers are exact, and their overflow is an error.

    `allow_tf32` lets a GPU round float32 operands to 10 bits.
    """
    return apply(_core.matmul, PRODUCT, (a, b), bool(allow_tf32))


def matrix_transpose(a: Array) -> Array:
    """A row-major copy with the last two dimensions swapped."""
    return apply(_core.transpose, SELECTING, (a,))


def sum(a: Array, axis: int | None = None) -> Array:
    """The sum, with the same bits on every device. Integers give int64, and overflow is an error."""
    return apply(_core.sum, WIDENED, (a,), _axis("sum", axis))


def prod(a: Array, axis: int | None = None) -> Array:
    """The product. Integers give int64, and overflow is an error."""
    return apply(_core.product, WIDENED, (a,), _axis("prod", axis))


def _euclidean_order(a: Array, axis: int | None) -> int | str | None:
    """The `ord` by which NumPy names the Euclidean norm of this array or axis, or None if it has no name for it."""
    dimensions = len(shape_of(a)) if axis is None else 1
    orders: dict[int, int | str] = {1: 2, 2: "fro"}
    return orders.get(dimensions)


def norm(a: Array, ord: Literal[2, "fro"] | None = None, axis: int | None = None) -> Array:
    """The Euclidean norm, free of overflow and underflow in its squares.

    The arguments are those of `numpy.linalg.norm`. `ord` must name this norm: 2 for vectors, or "fro" for a matrix.
    """
    if ord is not None and ord != _euclidean_order(a, axis):
        raise InputError(
            "invalid_argument",
            f"norm: the second argument is the order, as in NumPy, and {ord!r} is not the Euclidean norm of this array",
            "For the Euclidean norm along an axis, write norm(a, axis=...). For a vector's norms of order 1 and "
            "infinity, take sum(abs(a)) and max(abs(a)).",
        )
    return apply(_core.norm, FRACTIONAL, (a,), _axis("norm", axis))


def inner_sum(a: Array, b: Array, axis: int | None = None) -> Array:
    """`sum(a * b, axis)` in one pass, for arrays of one shape. Nothing is conjugated."""
    return apply(_core.dot, WIDENED, (a, b), _axis("inner_sum", axis))


def min(a: Array, axis: int | None = None) -> Array:
    """The least element, or NaN if there is one."""
    return apply(_core.min, SELECTING, (a,), _axis("min", axis))


def max(a: Array, axis: int | None = None) -> Array:
    """The greatest element, or NaN if there is one."""
    return apply(_core.max, SELECTING, (a,), _axis("max", axis))


def argmin(a: Array, axis: int | None = None) -> Array:
    """The position of the first NaN, or else of the first least element."""
    return apply(_core.argmin, WIDENED, (a,), _axis("argmin", axis))


def argmax(a: Array, axis: int | None = None) -> Array:
    """The position of the first NaN, or else of the first greatest element."""
    return apply(_core.argmax, WIDENED, (a,), _axis("argmax", axis))


def cumsum(a: Array, axis: int | None = None, *, exclusive: bool = False) -> Array:
    """Running sums. With `exclusive`, each element is left out of its own."""
    return apply(_core.scan, WIDENED, (a,), _core.Scan.sum, _axis("cumsum", axis), bool(exclusive))


def cumprod(a: Array, axis: int | None = None, *, exclusive: bool = False) -> Array:
    """Running products. With `exclusive`, each element is left out of its own."""
    return apply(_core.scan, WIDENED, (a,), _core.Scan.product, _axis("cumprod", axis), bool(exclusive))


def cummin(a: Array, axis: int | None = None, *, exclusive: bool = False) -> Array:
    """Running minima, as `numpy.minimum.accumulate` gives."""
    return apply(_core.scan, SELECTING, (a,), _core.Scan.min, _axis("cummin", axis), bool(exclusive))


def cummax(a: Array, axis: int | None = None, *, exclusive: bool = False) -> Array:
    """Running maxima, as `numpy.maximum.accumulate` gives."""
    return apply(_core.scan, SELECTING, (a,), _core.Scan.max, _axis("cummax", axis), bool(exclusive))


def sort(a: Array, axis: int | None = -1, *, descending: bool = False) -> Array:
    """A sorted copy. NaN comes last in either direction."""
    return apply(_core.sort, SELECTING, (a,), _axis("sort", axis), bool(descending))


def argsort(a: Array, axis: int | None = -1, *, descending: bool = False) -> Array:
    """The positions that would sort it. Equal elements keep their order."""
    return apply(_core.argsort, WIDENED, (a,), _axis("argsort", axis), bool(descending))


def sort_by_key(keys: Array, values: Array, axis: int | None = -1, *, descending: bool = False) -> tuple[Array, Array]:
    """Both arrays in the order of the keys. Equal keys keep their order."""
    require_same_labels({"keys": keys, "values": values})
    call = Call((keys, values))
    (sent_keys,), key_type = call.typed_operands((keys,), NUMBERS)
    (sent_values,), value_type = call.typed_operands((values,), NUMBERS)
    results = _core.sort_by_key(call.session, sent_keys, sent_values, _axis("sort_by_key", axis), bool(descending))
    sorted_keys, sorted_values = map(call.receive, results)
    if call.library:
        return sorted_keys, sorted_values
    # NumPy's narrower types were widened for the library, and are given back as they came.
    return restore(sorted_keys, key_type, SELECTING), restore(sorted_values, value_type, SELECTING)


def _set_name_and_docstring(function: Callable[..., Any], name: str) -> None:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"As `numpy.{name}`, element by element. Integer overflow is an error."


def _unary(operation: _core.Function, rule: Rule = FRACTIONAL) -> Callable[[Array], Array]:
    """Makes the public function for an operation of one array. `rule` gives NumPy's promotion of its types."""

    def function(x: Array) -> Array:
        return apply(_core.map, rule, (x,), operation)

    _set_name_and_docstring(function, operation.name)
    return function


def _binary(operation: _core.Arithmetic, rule: Rule) -> Callable[[Array, Array], Array]:
    """Makes the public function for an operation of two arrays."""

    def function(a: Array, b: Array) -> Array:
        return apply(_core.combine, rule, (a, b), operation)

    _set_name_and_docstring(function, operation.name)
    return function


negative = _unary(_core.Function.negative, SIGNED)
abs = _unary(_core.Function.abs, LOGICAL)
ceil = _unary(_core.Function.ceil, SELECTING)
floor = _unary(_core.Function.floor, SELECTING)
sqrt = _unary(_core.Function.sqrt)
exp = _unary(_core.Function.exp)
log = _unary(_core.Function.log)
log10 = _unary(_core.Function.log10)
sin = _unary(_core.Function.sin)
cos = _unary(_core.Function.cos)
tan = _unary(_core.Function.tan)
arcsin = _unary(_core.Function.arcsin)
arccos = _unary(_core.Function.arccos)
arctan = _unary(_core.Function.arctan)
sinh = _unary(_core.Function.sinh)
cosh = _unary(_core.Function.cosh)
tanh = _unary(_core.Function.tanh)
add = _binary(_core.Arithmetic.add, LOGICAL)
subtract = _binary(_core.Arithmetic.subtract, SIGNED)
multiply = _binary(_core.Arithmetic.multiply, LOGICAL)
divide = _binary(_core.Arithmetic.divide, FRACTIONAL)
minimum = _binary(_core.Arithmetic.minimum, SELECTING)
maximum = _binary(_core.Arithmetic.maximum, SELECTING)
