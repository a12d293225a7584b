"""The element-wise functions of the array API standard, and a few of NumPy's and SciPy's."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from certa import _core, _primitives
from certa._array.array import OPERATIONS, Array, Operand, assign_result
from certa._array.conversion import asarray, astype
from certa._errors import InputError

Function: TypeAlias = Callable[..., Any]

_PYTHON_NUMBERS = (bool, int, float, complex)
_MEANINGS = {
    "acos": "the inverse cosine of `x`, in radians",
    "acosh": "the inverse hyperbolic cosine of `x`",
    "asin": "the inverse sine of `x`, in radians",
    "asinh": "the inverse hyperbolic sine of `x`",
    "atan": "the inverse tangent of `x`, in radians",
    "atan2": "the angle of the point (`b`, `a`), from -pi to pi",
    "atanh": "the inverse hyperbolic tangent of `x`",
    "bitwise_and": "`a & b`, for integers or booleans",
    "bitwise_invert": "`~x`, for integers or booleans",
    "bitwise_left_shift": "`a << b`. Bits that leave the type are lost, with no error",
    "bitwise_or": "`a | b`, for integers or booleans",
    "bitwise_right_shift": "`a >> b`, which keeps the sign",
    "bitwise_xor": "`a ^ b`, for integers or booleans",
    "conj": "the complex conjugate of `x`",
    "copysign": "the magnitude of `a` with the sign of `b`",
    "equal": "`a == b`",
    "erf": "the error function of a real `x`",
    "erfc": "`1 - erf(x)`, without cancellation for a large `x`",
    "expm1": "`exp(x) - 1`, without cancellation near 0",
    "floor_divide": "`a // b`. Dividing integers by zero raises `InputError`",
    "greater": "`a > b`",
    "greater_equal": "`a >= b`",
    "hypot": "`sqrt(a**2 + b**2)`, without overflow on the way",
    "imag": "a copy of the imaginary part of `x`",
    "isfinite": "whether `x` is neither NaN nor infinite",
    "isinf": "whether either part of `x` is infinite",
    "isnan": "whether either part of `x` is NaN",
    "less": "`a < b`",
    "less_equal": "`a <= b`",
    "log1p": "`log(1 + x)`, without cancellation near 0",
    "log2": "the logarithm of `x` to base 2",
    "logaddexp": "`log(exp(a) + exp(b))`, without overflow on the way",
    "logical_and": "whether both `a` and `b` are non-zero",
    "logical_not": "whether `x` is zero",
    "logical_or": "whether `a` or `b` is non-zero",
    "logical_xor": "whether just one of `a` and `b` is non-zero",
    "nextafter": "the floating-point number next to `a` in the direction of `b`",
    "not_equal": "`a != b`",
    "pow": "`a ** b`. An integer to a negative integer power raises `InputError`",
    "real": "a copy of the real part of `x`",
    "remainder": "`a % b`, which has the sign of `b`",
    "rint": "`x` rounded to the nearest whole number, with ties to the even one",
    "sign": "-1, 0 or 1, or `x / abs(x)` for a complex `x`",
    "signbit": "whether the sign bit of `x` is set, as it is for -0.0",
    "trunc": "`x` rounded towards zero",
}


def _described(function: Any, name: str, direct: Callable[..., Any] | None) -> Any:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = direct.__doc__ if direct else f"Returns, for each element, {_MEANINGS[name]}."
    return function


def _stored(name: str, result: Any, out: Array) -> Array:
    if type(out) is not Array:
        raise InputError(
            "invalid_argument", f"{name}: out is a {type(out).__name__}", "Pass a certa.Array, or leave it out."
        )
    return assign_result(name, out, result)


def _unary(name: str, operation: str = "") -> Function:
    """Makes a public function. One that `_primitives` has too gives other libraries' arrays back as their own kind."""
    number, apply, direct = OPERATIONS[operation or name], _core.apply_to_one, getattr(_primitives, name, None)

    def function(x: Operand, out: Array | None = None) -> Any:
        if type(x) is not Array:
            if direct and out is None:
                return direct(x)
            x = asarray(x, device=getattr(out, "device", None))
        return apply(number, x) if out is None else _stored(name, apply(number, x), out)

    return _described(function, name, direct)  # type: ignore[no-any-return]


def _binary(name: str) -> Function:
    number, apply, direct = OPERATIONS[name], _core.apply_to_two, getattr(_primitives, name, None)

    def function(a: Operand, b: Operand, out: Array | None = None) -> Any:
        if type(a) is not Array and type(b) is not Array:
            if direct and out is None:
                return direct(a, b)
            device = getattr(out, "device", None)
            a, b = (a, asarray(b, device=device)) if type(a) in _PYTHON_NUMBERS else (asarray(a, device=device), b)
        return apply(number, a, b) if out is None else _stored(name, apply(number, a, b), out)

    return _described(function, name, direct)  # type: ignore[no-any-return]


abs: Function = _unary("abs")
acos: Function = _unary("acos")
acosh: Function = _unary("acosh")
asin: Function = _unary("asin")
asinh: Function = _unary("asinh")
atan: Function = _unary("atan")
atanh: Function = _unary("atanh")
bitwise_invert: Function = _unary("bitwise_invert")
ceil: Function = _unary("ceil")
conj: Function = _unary("conj")
cos: Function = _unary("cos")
cosh: Function = _unary("cosh")
erf: Function = _unary("erf")
erfc: Function = _unary("erfc")
exp: Function = _unary("exp")
expm1: Function = _unary("expm1")
floor: Function = _unary("floor")
imag: Function = _unary("imag")
isfinite: Function = _unary("isfinite")
isinf: Function = _unary("isinf")
isnan: Function = _unary("isnan")
log: Function = _unary("log")
log10: Function = _unary("log10")
log1p: Function = _unary("log1p")
log2: Function = _unary("log2")
logical_not: Function = _unary("logical_not")
negative: Function = _unary("negative")
real: Function = _unary("real")
rint: Function = _unary("rint", "round")
sign: Function = _unary("sign")
signbit: Function = _unary("signbit")
sin: Function = _unary("sin")
sinh: Function = _unary("sinh")
sqrt: Function = _unary("sqrt")
tan: Function = _unary("tan")
tanh: Function = _unary("tanh")
trunc: Function = _unary("trunc")
arcsin: Function = _unary("arcsin", "asin")
arccos: Function = _unary("arccos", "acos")
arctan: Function = _unary("arctan", "atan")
add: Function = _binary("add")
atan2: Function = _binary("atan2")
bitwise_and: Function = _binary("bitwise_and")
bitwise_left_shift: Function = _binary("bitwise_left_shift")
bitwise_or: Function = _binary("bitwise_or")
bitwise_right_shift: Function = _binary("bitwise_right_shift")
bitwise_xor: Function = _binary("bitwise_xor")
copysign: Function = _binary("copysign")
divide: Function = _binary("divide")
equal: Function = _binary("equal")
floor_divide: Function = _binary("floor_divide")
greater: Function = _binary("greater")
greater_equal: Function = _binary("greater_equal")
hypot: Function = _binary("hypot")
less: Function = _binary("less")
less_equal: Function = _binary("less_equal")
logaddexp: Function = _binary("logaddexp")
logical_and: Function = _binary("logical_and")
logical_or: Function = _binary("logical_or")
logical_xor: Function = _binary("logical_xor")
maximum: Function = _binary("maximum")
minimum: Function = _binary("minimum")
multiply: Function = _binary("multiply")
nextafter: Function = _binary("nextafter")
not_equal: Function = _binary("not_equal")
pow: Function = _binary("pow")
remainder: Function = _binary("remainder")
subtract: Function = _binary("subtract")


def positive(x: Operand, /) -> Array:
    """Returns a copy of `x`."""
    return +asarray(x)


def square(x: Operand, /) -> Array:
    """Returns `x * x` for each element."""
    x = asarray(x)
    return x * x  # type: ignore[no-any-return]


def reciprocal(x: Operand, /) -> Array:
    """Returns `1 / x` for each element. Integers become floating-point numbers."""
    return 1 / asarray(x)


def clip(x: Operand, /, min: Operand = None, max: Operand = None) -> Array:
    """Returns `x` with its elements limited to the range from `min` to `max`, either of which may be left out.

    The result is NaN where any operand is. An integer `x` keeps its type unless a limit is a floating-point number.
    """
    x = clipped = +asarray(x)
    for limit, bounded in ((min, maximum), (max, minimum)):
        if type(limit) is int and x.dtype.kind in "iu":
            # A limit beyond the type's range has no effect, so it need not fit.
            limit = sorted((np.iinfo(x.dtype).min, limit, np.iinfo(x.dtype).max))[1]
        if limit is not None:
            clipped = bounded(clipped, limit)
    keeps_type = clipped.dtype.kind == x.dtype.kind or clipped.dtype.kind in "iu"
    return astype(clipped, x.dtype, copy=False) if keeps_type and x.dtype.kind != "b" else clipped


def where(condition: Operand, a: Operand, b: Operand, /) -> Array:
    """Returns `a` where `condition` is true, and `b` elsewhere. A NaN that is not chosen gives no warning."""
    device = next((operand.device for operand in (condition, a, b) if type(operand) is Array), None)
    return _core.where(asarray(condition, device=device), a, b)
