"""Option prices, Greeks and implied volatilities."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, overload

import numpy as np

from certa import _books, _core
from certa._arguments import choice
from certa._arrays import Array, Call
from certa._core import PriceStatus
from certa._errors import warn

if TYPE_CHECKING:
    from pandas import DataFrame

GreekSet: TypeAlias = bool | Literal["none", "five", "all"]
Names: TypeAlias = str | Iterable[str]
Solver: TypeAlias = Callable[[Mapping[str, Array], "Request"], list[Array]]

_DEFAULTS = {
    "contract": np.array(int(_core.Contract.european), np.uint8),
    "type": np.array(int(_core.OptionType.call), np.uint8),
}


@dataclass(frozen=True)
class Prices:
    """Each value is within `error_bound` of the exact price. `status` holds `PriceStatus` codes.

    Greeks that were not asked for are None.
    """

    status: Array
    value: Array
    error_bound: Array
    delta: Array = None
    gamma: Array = None
    vega: Array = None
    theta: Array = None
    rho: Array = None
    charm: Array = None
    color: Array = None
    speed: Array = None
    vanna: Array = None
    zomma: Array = None


@dataclass(frozen=True)
class ImpliedVolatilities:
    """The lowest volatility that gives each quote, within `error_bound`.

    It is NaN where `status` is below_floor or above_ceiling, and the quote then breaks `limit`. It is also NaN where
    `status` is undetermined: a wide range of volatilities gives that quote.
    """

    status: Array
    implied_volatility: Array
    error_bound: Array
    limit: Array


@dataclass(frozen=True)
class Request:
    """What is asked of every row. If `implied`, the book has quotes, from which volatilities are to be found."""

    implied: bool
    tolerance: float | None
    keep_going: bool
    greeks: GreekSet = False


def _greek_set(greeks: GreekSet) -> Any:
    if isinstance(greeks, bool):
        return _core.GreekSet.all if greeks else _core.GreekSet.none
    return choice(_core.GreekSet, greeks, "greeks")


def solve(columns: Mapping[str, Array], request: Request) -> list[Array]:
    """The fields of `Prices` or of `ImpliedVolatilities`, in order, for flat columns. A row with no result has NaN."""
    call = Call(list(columns.values()))
    sent = {name: call.send(array) for name, array in columns.items()}
    if request.implied:
        results = _core.implied_volatility(call.session, sent, request.tolerance, request.keep_going)
    else:
        results = _core.price(call.session, sent, request.tolerance, request.keep_going, _greek_set(request.greeks))
    status, *values = map(call.receive, results)
    if request.keep_going or request.implied:
        is_unsolved = (status != int(PriceStatus.ok)) & (status != int(PriceStatus.tolerance_not_met))
        if is_unsolved.any():
            # The last result of an implied volatility is the limit, which only such rows have.
            for array in values[:-1] if request.implied else values:
                array[is_unsolved] = np.nan
    return [status, *values]


def _status_texts(columns: Mapping[str, Array], implied: bool, status: Array, limit: Array) -> Array:
    """The column `status` of a DataFrame: each status's name, with the reason if the row has no result."""
    texts = np.array(list(PriceStatus.__members__), object)[status]
    invalid = np.flatnonzero(status == PriceStatus.invalid)
    if invalid.size > 0:
        packed = {name: np.ascontiguousarray(array) for name, array in columns.items()}
        faults = _core.find_faults(packed, implied, invalid.tolist())
        texts[invalid] = [f"invalid: column {column} {problem}. {remedy}" for column, problem, remedy in faults]
        warn(f"{invalid.size} rows were not priced; their status says why")
    texts[status == PriceStatus.undetermined] = "undetermined: a wide range of volatilities gives this quote"
    for row in np.flatnonzero((status == PriceStatus.below_floor) | (status == PriceStatus.above_ceiling)):
        is_low = status[row] == PriceStatus.below_floor
        extreme = "lowest price at any allowed volatility" if is_low else "highest price at any volatility"
        texts[row] += f": no solution, as the {extreme} is {limit[row]:.12g}"
    return texts


def run(
    book: DataFrame | None,
    inputs: Mapping[str, Array],
    request: Request,
    solver: Solver = solve,
    *,
    pass_through: Names = (),
) -> Any:
    """Reads a DataFrame or else keyword `inputs`, and has `solver` solve their columns, here or on a cluster."""
    reader = _books.BookReader(request.implied, request.keep_going, pass_through)
    if book is None:
        columns, shape = reader.read_keywords({**_DEFAULTS, **inputs})
        results = solver(columns, request)
        if len(shape) != 1:
            results = [array.reshape(shape)[()] for array in results]
        return ImpliedVolatilities(*results) if request.implied else Prices(*results)
    if inputs:
        raise reader.error(
            "invalid_argument",
            f"a DataFrame was given together with the keywords {', '.join(inputs)}",
            "Make each of those a column of the DataFrame.",
        )
    columns = reader.read_frame(book)
    status, *values = solver(columns, request)
    names = ("implied_volatility", "error_bound") if request.implied else ("value", "error_bound", *_core.greek_names())
    texts = _status_texts(columns, request.implied, status, limit=values[-1])
    # zip leaves out the limit, and the Greeks that were not asked for.
    return _books.with_columns(book, {**dict(zip(names, values, strict=False)), "status": texts})


@overload
def price(
    book: DataFrame,
    /,
    *,
    greeks: GreekSet = ...,
    tolerance: float | None = ...,
    keep_going: bool = ...,
    pass_through: Names = ...,
) -> DataFrame: ...
@overload
def price(
    *,
    greeks: GreekSet = ...,
    tolerance: float | None = ...,
    keep_going: bool = ...,
    pass_through: Names = ...,
    **inputs: Array,
) -> Prices: ...
def price(
    book: DataFrame | None = None,
    /,
    *,
    greeks: GreekSet = False,
    tolerance: float | None = None,
    keep_going: bool = False,
    pass_through: Names = (),
    **inputs: Array,
) -> DataFrame | Prices:
    """Prices options, each with an error bound.

    A DataFrame has the columns of `certa price`, and comes back as a copy with value, error_bound and
    status added. Otherwise give those columns as keywords, which broadcast: spot, strike, expiry, rate
    and volatility, and as needed contract ("european"), type ("call"), dividend (0), barrier and so on.
    NaN in an optional input means blank. An unknown column that resembles an absent input, such as
    dividend_yield, is an error unless `pass_through` names it.

    `greeks` is True for all ten, or "five". `tolerance` is a fraction of spot. With `keep_going`, a bad
    row gets NaN and a status, and is no error.
    """
    request = Request(implied=False, tolerance=tolerance, keep_going=bool(keep_going), greeks=greeks)
    result: DataFrame | Prices = run(book, inputs, request, pass_through=pass_through)
    return result


@overload
def implied_volatility(
    book: DataFrame, /, *, tolerance: float | None = ..., keep_going: bool = ..., pass_through: Names = ...
) -> DataFrame: ...
@overload
def implied_volatility(
    *, tolerance: float | None = ..., keep_going: bool = ..., pass_through: Names = ..., **inputs: Array
) -> ImpliedVolatilities: ...
def implied_volatility(
    book: DataFrame | None = None,
    /,
    *,
    tolerance: float | None = None,
    keep_going: bool = False,
    pass_through: Names = (),
    **inputs: Array,
) -> DataFrame | ImpliedVolatilities:
    """The volatilities of Europeans, Americans and Asians. As `price`, with `quote` in place of `volatility`."""
    request = Request(implied=True, tolerance=tolerance, keep_going=bool(keep_going))
    result: DataFrame | ImpliedVolatilities = run(book, inputs, request, pass_through=pass_through)
    return result
