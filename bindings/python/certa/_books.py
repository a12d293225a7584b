"""Turns keyword arrays and DataFrames into the columns of a book of options."""

import math
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np

from certa import _core
from certa._arguments import optional_module
from certa._arrays import Array, as_array, namespace
from certa._errors import InputError, warn
from certa._labels import require_same_labels
from certa._promotion import on_host, types

_REALS = types(float64="bBhHiIlLqQefd")
_CODES = {
    "contract": (_core.parse_contract, _core.Contract),
    "type": (_core.parse_option_type, _core.OptionType),
}
_UNKNOWN_CODE = 255


def _code(column: str, value: Any, keep_going: bool) -> int:
    parse, members = _CODES[column]
    found = parse(value) if isinstance(value, str) else value if isinstance(value, members) else None
    if found is not None:
        return int(found)
    if keep_going:
        return _UNKNOWN_CODE
    names = ", ".join(members.__members__)
    raise InputError("invalid_input", f"price: column {column}: {value!r} is unknown", f"Write one of {names}.")


def _is_blank(cell: Any) -> bool:
    """True for None, for empty text, and for NA and NaN as text or as pandas' and NumPy's own values."""
    return cell is None or _core.is_blank_cell(str(cell))


def _blanks(series: Any) -> Array:
    return (series.isna() if series.dtype.kind in "iuf" else series.astype(object).map(_is_blank)).to_numpy(bool)


def _host_column(name: str, array: Array, keep_going: bool) -> Array:
    if name not in _CODES:
        if array.dtype == object:
            cells = [np.nan if _is_blank(cell) else cell for cell in array.ravel().tolist()]
            array = as_array(cells).reshape(array.shape) if all(map(np.isscalar, cells)) else array
        try:
            return on_host(array, _REALS)
        except InputError as error:
            raise InputError(error.code, f"price: column {name}: {error.message}", error.remedy) from None
    if array.dtype == np.uint8:
        return array
    # With their classes, as True, 1 and a member are equal.
    values = [(type(value), value) for value in array.ravel().tolist()]
    codes = {key: _code(name, key[1], keep_going) for key in dict.fromkeys(values)}
    return np.fromiter(map(codes.__getitem__, values), np.uint8, len(values)).reshape(array.shape)


def require_columns(names: Mapping[str, object], implied: bool) -> None:
    if missing := [
        name for name in _core.option_columns(implied) if _core.is_required_column(name) and name not in names
    ]:
        raise InputError("invalid_input", f"price: the book has no {', '.join(missing)}", "Add it.")


def unrelated_names(pass_through: str | Iterable[str], implied: bool) -> set[str]:
    """The columns that the caller says are not inputs, in the form in which names are compared."""
    titles = [pass_through] if isinstance(pass_through, str) or not np.iterable(pass_through) else pass_through
    names = {_core.keyword(str(title)) for title in titles}
    if inputs := sorted(names.intersection(_core.option_columns(implied))):
        raise InputError(
            "invalid_argument",
            f"price: pass_through names {inputs[0]}, which is an input",
            "If the column holds something else, give it another name.",
        )
    return names


def known_keywords(inputs: Mapping[str, Array], implied: bool, unrelated: Collection[str]) -> dict[str, Array]:
    """The keywords that are inputs. Any other is an error, unless the caller says that it is unrelated."""
    known = _core.option_columns(implied)
    for name in inputs:
        if name not in known and _core.keyword(name) not in unrelated and inputs[name] is not None:
            meant = _core.find_resemblance(name, known, [])
            raise InputError(
                "invalid_argument",
                f"price: there is no column {name!r}",
                f"Did you mean {meant[0]}?" if meant else f"The columns are {', '.join(known)}.",
            )
    return {name: value for name, value in inputs.items() if name in known}


def flatten(inputs: Mapping[str, Array], keep_going: bool) -> tuple[dict[str, Array], tuple[int, ...]]:
    """Columns of one row or of all rows, and the shape that the inputs broadcast to."""
    require_same_labels(inputs)
    columns = {
        name: np.asarray(value, object) if name in _CODES and not hasattr(value, "dtype") else as_array(value)
        for name, value in inputs.items()
        if value is not None
    }
    shapes = {tuple(array.shape) for array in columns.values()} - {()}
    try:
        shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    except ValueError:
        listed = ", ".join(f"{name} {tuple(array.shape)}" for name, array in columns.items() if array.shape)
        raise InputError("shape_mismatch", f"price: these do not broadcast: {listed}", "Give them one shape.") from None
    for name, array in columns.items():
        if type(array) is np.ndarray:
            array = _host_column(name, array, keep_going)
        if tuple(array.shape) != shape and math.prod(array.shape) != 1:
            array = namespace(array).broadcast_to(array, shape)
        columns[name] = array if len(array.shape) <= 1 else array.reshape(-1)
    return columns, shape


def _frame_column(name: str, series: Any, keep_going: bool) -> Array:
    pandas = optional_module("pandas", "pandas")
    if name in _CODES and series.dtype == np.uint8:
        return series.to_numpy()
    if name in _CODES:
        places, values = pandas.factorize(series, use_na_sentinel=False)
        known = ["" if pandas.isna(value) else value for value in values]
        return np.array([_code(name, value, keep_going) for value in known], np.uint8)[places]
    if series.dtype.kind in "iuf":
        return series.to_numpy(np.float64, na_value=np.nan)
    cells = series.astype(object)
    numbers = pandas.to_numeric(cells.map(str), errors="coerce")
    is_blank = _blanks(cells)
    if (is_bad := numbers.isna() & ~is_blank).any() and not keep_going:
        row = int(np.argmax(is_bad))
        raise InputError(
            "invalid_input",
            f"price: row {row} (from 0), column {name}: {cells.iloc[row]!r} is not a number",
            "Give numbers, with expiries in years and 0.05 for 5%.",
        )
    # An infinity makes the library refuse the row.
    return cells.mask(is_blank, np.nan).mask(is_bad, np.inf).to_numpy(np.float64)


def _check_unknown_columns(frame: Any, places: Mapping[str, int], implied: bool, unrelated: Collection[str]) -> None:
    """Refuses an unknown column or index level that resembles an input which the book, or a row of it, lacks."""
    known = _core.option_columns(implied)
    absent = [name for name in known if name not in places]
    levels = [title for title in frame.index.names if title is not None]
    misnamed = {}
    for place, title in enumerate([*frame.columns, *levels]):
        if _core.keyword(str(title)) in (*known, *unrelated):
            continue
        if (resemblance := _core.find_resemblance(str(title), absent, list(places))) is None:
            continue
        name, is_close = resemblance
        if name in absent:
            misnamed[str(title)] = name
        elif is_close and not _core.is_required_column(name) and place < frame.shape[1]:
            # pandas.concat makes such a pair of columns from books that name an input differently.
            is_lost = _blanks(frame.iloc[:, places[name]]) & ~_blanks(frame.iloc[:, place])
            if is_lost.any():
                raise InputError(
                    "invalid_input",
                    f"price: row {np.argmax(is_lost)} (from 0), column {name}: it is blank, but the unknown column "
                    f"{title!r}, which resembles it, is not",
                    f"Move its values to {name}. If it is not an input, add pass_through={[str(title)]}.",
                )
    if misnamed:
        findings = ", and ".join(f"the unknown column {title!r} resembles {name}" for title, name in misnamed.items())
        raise InputError(
            "invalid_input",
            f"price: {findings}, which the book lacks",
            f"Rename with book.rename(columns={misnamed}). If such a column is not an input, add "
            f"pass_through={list(misnamed)}.",
        )


def _check_for_second_header(frame: Any, rows: Array, implied: bool, keep_going: bool) -> None:
    """Refuses a header among these rows, as read_csv leaves where files were joined.

    The rows below it may have their columns in another order, so `keep_going` passes only a repeat of the book's own.
    """
    own_names = [_core.keyword(str(title)) for title in frame.columns]
    required = {name for name in _core.option_columns(implied) if _core.is_required_column(name)}
    rows = rows if keep_going else rows[:1]
    for row, cells in zip(rows, frame.iloc[rows].to_numpy(object), strict=True):
        names = [_core.keyword(str(cell)) for cell in cells]
        if 2 * len(required.intersection(names)) > len(required) and not (keep_going and names == own_names):
            raise InputError(
                "invalid_input",
                f"price: row {row} (from 0) is a second header",
                "If files were joined, read each by itself and join them with pandas.concat.",
            )


def columns_of(frame: Any, implied: bool, keep_going: bool, unrelated: Collection[str]) -> dict[str, Array]:
    """The columns that certa knows, whatever their letter case."""
    if not isinstance(frame, optional_module("pandas", "pandas").DataFrame):
        raise InputError("invalid_argument", f"the book is a {type(frame).__name__}", "Pass a DataFrame, or keywords.")
    known = _core.option_columns(implied)
    if levels := [name for name in frame.index.names if _core.keyword(str(name)) in known and name not in frame]:
        frame = frame.reset_index(levels)
    names = [_core.keyword(str(title)) for title in frame.columns]
    # read_csv renames a repeated column to NAME.1.
    originals = [name if name in unrelated else re.sub(r"\.[0-9]+$", "", name) for name in names]
    if twice := [name for name in known if name in names and originals.count(name) > 1]:
        raise InputError("invalid_input", f"price: the column {twice[0]} appears twice", "Remove or rename one.")
    places = {name: place for place, name in enumerate(names) if name in known}
    _check_unknown_columns(frame, places, implied, unrelated)
    require_columns(places, implied)
    # A header among the rows has no valid contract, so a book whose contracts are all valid is not searched.
    contracts = _frame_column("contract", frame.iloc[:, places["contract"]], keep_going=True)
    if (is_unknown := contracts == _UNKNOWN_CODE).any():
        _check_for_second_header(frame, np.flatnonzero(is_unknown), implied, keep_going)
    return {
        name: contracts
        if name == "contract" and not is_unknown.any()
        else _frame_column(name, frame.iloc[:, place], keep_going)
        for name, place in places.items()
    }


def with_columns(frame: Any, added: Mapping[str, Array]) -> Any:
    """A copy of the frame with more columns. One of its own that has such a name is kept as input_NAME."""
    taken = {_core.keyword(str(title)) for title in frame.columns}
    renamed = {}
    for title in frame.columns:
        if (name := _core.keyword(str(title))) in added:
            while name in taken:
                name = f"input_{name}"
            renamed[title] = name
            warn(f"the book's own column {title!r} is passed through as {name}")
    return frame.rename(columns=renamed).assign(**added)
