"""NumPy's comparisons, roundings and other element-wise functions that the standard lacks."""

import math
from typing import Any

import numpy as np

import certa
from certa._arguments import whole
from certa._array.array import Array, Operand
from certa._array.conversion import asarray, together
from certa._array.errstate import errstate
from certa._errors import InputError


def as_floats(x: Operand) -> Any:
    x = asarray(x)
    return x if x.dtype.kind in "fc" else x.astype(np.float64)


def as_reals(function: str, x: Operand) -> Any:
    x = as_floats(x)
    if x.dtype.kind == "c":
        raise InputError("unsupported", f"{function}: the array holds {x.dtype}", "Pass real numbers.")
    return x


def from_parts(real: Operand, imag: Operand) -> Any:
    """The complex numbers with these parts."""
    real, imag = (as_reals("a complex number's part", part) for part in together(real, imag))
    # An infinity or a NaN times 1j would put a NaN in the real part.
    lifted = imag * 1j
    for is_special, value in ((imag == math.inf, math.inf), (imag == -math.inf, -math.inf), (imag != imag, math.nan)):
        lifted = certa.where(is_special, complex(0, value), lifted)
    return real + lifted


def isclose(a: Operand, b: Operand, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False) -> Array:
    """Returns whether `abs(a - b) <= atol + rtol * abs(b)` for each element.

    An infinity is close only to itself. A NaN is close to nothing, or with `equal_nan=True` to a NaN.
    """
    # Python's numbers stay as they are, so that they take the precision of the array beside them.
    x, y = (
        given if type(given) in (int, float, complex) else as_floats(array)
        for given, array in zip((a, b), together(a, b), strict=True)
    )
    x = x if Array in (type(x), type(y)) else as_floats(x)
    is_finite = certa.isfinite(y) if type(y) is Array else bool(np.isfinite(complex(y)))
    with errstate(non_finite="ignore"):
        close = (abs(x - y) <= atol + rtol * abs(y)) & is_finite | (x == y)
    return close | (x != x) & (y != y) if equal_nan else close  # type: ignore[no-any-return]


def allclose(a: Operand, b: Operand, rtol: Operand = 1e-5, atol: Operand = 1e-8, equal_nan: bool = False) -> bool:
    """Returns whether `isclose` holds for every element. It waits for the device."""
    return bool(certa.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: Operand, a2: Operand, equal_nan: bool = False) -> bool:
    """Returns whether the arrays have the same shape and equal elements. It waits for the device."""
    x, y = together(a1, a2)
    return x.shape == y.shape and bool(certa.all((x == y) | (x != x) & (y != y) if equal_nan else x == y))


def _rounded_integers(x: Any, unit: int) -> Any:
    wide = x if x.dtype == np.uint64 else x.astype(np.int64)
    if unit > np.iinfo(wide.dtype).max:
        raise InputError("invalid_argument", f"around: the unit {unit} does not fit {wide.dtype}", "Keep more digits.")
    units, rest = divmod(wide, unit)
    goes_up = (rest > unit // 2) | (rest == unit // 2) & (units % 2 == 1)
    return ((units + goes_up) * unit).astype(x.dtype)


def around(a: Operand, decimals: int = 0) -> Array:
    """Returns `a` rounded to `decimals` decimal places, with ties to the even digit. The method is `Array.round`.

    A negative `decimals` rounds to tens, hundreds and so on. A float is scaled by a power of ten, rounded, and scaled
    back, as in NumPy, so a number very near a tie may go either way.
    """
    x: Any = asarray(a)
    decimals = whole(decimals, "around: decimals")
    if x.dtype.kind in "biu":
        return x.copy() if decimals >= 0 else _rounded_integers(x, 10**-decimals)  # type: ignore[no-any-return]
    if decimals == 0:
        return certa.rint(x)  # type: ignore[no-any-return]
    if x.dtype.kind == "c":
        return from_parts(around(x.real, decimals), around(x.imag, decimals))  # type: ignore[no-any-return]
    limit = int(math.log10(np.finfo(x.dtype).max))
    if abs(decimals) > limit:
        raise InputError("invalid_argument", f"around: decimals is {decimals}", f"Keep within {limit} for {x.dtype}.")
    scale = 10.0 ** abs(decimals)
    if decimals < 0:
        return certa.rint(x / scale) * scale  # type: ignore[no-any-return]
    with errstate(non_finite="ignore"):
        scaled = x * scale
    return certa.where(certa.isinf(scaled), x, certa.rint(scaled) / scale)


def fabs(x: Operand, /) -> Array:
    """Returns the magnitude of each real element, as a floating-point number."""
    return abs(as_reals("fabs", x))  # type: ignore[no-any-return]


def _extreme_of_numbers(extreme: Any, a: Operand, b: Operand) -> Array:
    a = a if Array in (type(a), type(b)) else asarray(a)
    plain = extreme(a, b)
    x, y = (asarray(operand, plain.dtype, device=plain.device) for operand in (a, b))
    return certa.where(x != x, y, certa.where(y != y, x, plain))


def fmax(a: Operand, b: Operand, /) -> Array:
    """Returns the greater of each pair of elements. Beside a NaN it is the other one."""
    return _extreme_of_numbers(certa.maximum, a, b)


def fmin(a: Operand, b: Operand, /) -> Array:
    """Returns the lesser of each pair of elements. Beside a NaN it is the other one."""
    return _extreme_of_numbers(certa.minimum, a, b)


def deg2rad(x: Operand, /) -> Array:
    """Converts angles from degrees to radians."""
    return as_reals("deg2rad", x) * (math.pi / 180)  # type: ignore[no-any-return]


def rad2deg(x: Operand, /) -> Array:
    """Converts angles from radians to degrees."""
    return as_reals("rad2deg", x) * (180 / math.pi)  # type: ignore[no-any-return]


radians, degrees = deg2rad, rad2deg


def angle(z: Operand, deg: bool = False) -> Array:
    """Returns the argument of each complex number, from -pi to pi, or in degrees if `deg` is true."""
    x = as_floats(z)
    argument: Array = certa.atan2(x.imag, x.real)
    return rad2deg(argument) if deg else argument


def nan_to_num(x: Operand, *, nan: float = 0.0, posinf: float | None = None, neginf: float | None = None) -> Array:
    """Returns a copy of `x` with numbers in place of NaNs and infinities.

    By default an infinity becomes the type's finite number of greatest magnitude.
    """
    x = asarray(x, copy=True)
    if x.dtype.kind == "c":
        return from_parts(*(nan_to_num(part, nan=nan, posinf=posinf, neginf=neginf) for part in (x.real, x.imag)))  # type: ignore[no-any-return]
    if x.dtype.kind != "f":
        return x  # type: ignore[no-any-return]
    most = float(np.finfo(x.dtype).max)
    high, low = most if posinf is None else float(posinf), -most if neginf is None else float(neginf)
    return certa.where(x != x, float(nan), certa.where(x == math.inf, high, certa.where(x == -math.inf, low, x)))
