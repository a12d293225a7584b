"""Turns keyword arrays and DataFrames into the columns of a book of options."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from certa import _core
from certa._arguments import optional_module
from certa._arrays import ArrayLike, as_array, namespace
from certa._errors import InputError, warn
from certa._labels import require_same_labels
from certa._promotion import on_host, types

_REALS = types(float64="bBhHiIqQefd")
# The columns that hold codes, each with its parser and its enumeration.
_CODES = {
    "contract": (_core.parse_contract, _core.Contract),
    "type": (_core.parse_option_type, _core.OptionType),
}
# The library marks a row that has this code as invalid.
_UNKNOWN_CODE = 255
# These are keyed by whether volatilities are to be implied.
_KNOWN_COLUMNS = {implied: _core.option_columns(implied) for implied in (False, True)}
_REQUIRED_COLUMNS = {
    implied: [name for name in names if _core.is_required_column(name)] for implied, names in _KNOWN_COLUMNS.items()
}


def _keyword(title: object) -> str:
    """A title in the form in which names are compared: in lower case, and with underscores for spaces."""
    keyword: str = _core.keyword(str(title))
    return keyword


def _is_blank(cell: Any) -> bool:
    """True for None, for empty text, and for NA and NaN as text or as pandas' and NumPy's own values."""
    return cell is None or _core.is_blank_cell(str(cell))


def _blanks(series: Any) -> ArrayLike:
    return (series.isna() if series.dtype.kind in "iuf" else series.astype(object).map(_is_blank)).to_numpy(bool)


def _code_of(column: str, value: Any) -> int:
    """The code of a name or of a member of the column's enumeration. Any other value is unknown."""
    parse, enumeration = _CODES[column]
    member = parse(value) if isinstance(value, str) else value
    return int(member) if isinstance(member, enumeration) else _UNKNOWN_CODE


class BookReader:
    """Reads the inputs of one call.

    With `keep_going`, a bad cell is no error, but becomes a value that makes the library mark its row as invalid.
    `pass_through` names the columns that the caller says are not inputs, although they may resemble one.
    """

    def __init__(self, implied: bool, keep_going: bool, pass_through: str | Iterable[str]) -> None:
        self._operation = "implied_volatility" if implied else "price"
        self._keep_going = keep_going
        self._known = _KNOWN_COLUMNS[implied]
        self._required = _REQUIRED_COLUMNS[implied]
        titles = [pass_through] if isinstance(pass_through, str) or not np.iterable(pass_through) else pass_through
        self._unrelated = {_keyword(title) for title in titles}
        if inputs := sorted(self._unrelated.intersection(self._known)):
            raise self.error(
                "invalid_argument",
                f"pass_through names {inputs[0]}, which is an input",
                "If the column holds something else, give it another name.",
            )

    def error(self, code: str, problem: str, remedy: str) -> InputError:
        return InputError(code, f"{self._operation}: {problem}", remedy)

    def read_keywords(self, inputs: Mapping[str, ArrayLike]) -> tuple[dict[str, ArrayLike], tuple[int, ...]]:
        """Flat columns, each of one row or of all rows, and the shape that the inputs broadcast to."""
        inputs = self._known_keywords(inputs)
        require_same_labels(inputs)
        columns = {
            name: np.asarray(value, object) if name in _CODES and not hasattr(value, "dtype") else as_array(value)
            for name, value in inputs.items()
            if value is not None
        }
        shape = self._broadcast_shape(columns)
        for name, array in columns.items():
            if type(array) is np.ndarray:
                array = self._host_codes(name, array) if name in _CODES else self._host_numbers(name, array)
            if tuple(array.shape) != shape and math.prod(array.shape) != 1:
                array = namespace(array).broadcast_to(array, shape)
            columns[name] = array if len(array.shape) <= 1 else array.reshape(-1)
        self._require_columns(columns)
        return columns, shape

    def read_frame(self, frame: Any) -> dict[str, ArrayLike]:
        """The columns and index levels that are inputs, whatever their letter case."""
        if not isinstance(frame, optional_module("pandas", "pandas").DataFrame):
            raise self.error(
                "invalid_argument", f"the book is a {type(frame).__name__}", "Pass a DataFrame, or keywords."
            )
        if levels := [name for name in frame.index.names if _keyword(name) in self._known and name not in frame]:
            frame = frame.reset_index(levels)
        positions = self._positions_of_inputs(frame)
        self._refuse_misnamed_columns(frame, positions)
        self._require_columns(positions)
        # A header among the rows has no valid contract, so a book whose contracts are all valid is not searched.
        contracts = self._frame_codes("contract", frame.iloc[:, positions["contract"]], allows_unknown=True)
        unknown_rows = np.flatnonzero(contracts == _UNKNOWN_CODE)
        if unknown_rows.size > 0:
            self._refuse_second_header(frame, unknown_rows)

        columns = {}
        for name, position in positions.items():
            if name == "contract" and unknown_rows.size == 0:
                columns[name] = contracts
            elif name in _CODES:
                columns[name] = self._frame_codes(name, frame.iloc[:, position], allows_unknown=self._keep_going)
            else:
                columns[name] = self._frame_numbers(name, frame.iloc[:, position])
        return columns

    def _require_columns(self, names: Mapping[str, object]) -> None:
        if missing := [name for name in self._required if name not in names]:
            raise self.error("invalid_input", f"the book has no {', '.join(missing)}", "Add it.")

    def _code(self, column: str, value: Any, allows_unknown: bool) -> int:
        code = _code_of(column, value)
        if code == _UNKNOWN_CODE and not allows_unknown:
            names = ", ".join(_CODES[column][1].__members__)
            raise self.error("invalid_input", f"column {column}: {value!r} is unknown", f"Write one of {names}.")
        return code

    def _known_keywords(self, inputs: Mapping[str, ArrayLike]) -> dict[str, ArrayLike]:
        """The keywords that are inputs. Any other is an error, unless it is None or the caller passes it through."""
        for name, value in inputs.items():
            if name not in self._known and _keyword(name) not in self._unrelated and value is not None:
                meant = _core.find_resemblance(name, self._known, [])
                raise self.error(
                    "invalid_argument",
                    f"there is no column {name!r}",
                    f"Did you mean {meant[0]}?" if meant else f"The columns are {', '.join(self._known)}.",
                )
        return {name: value for name, value in inputs.items() if name in self._known}

    def _broadcast_shape(self, columns: Mapping[str, ArrayLike]) -> tuple[int, ...]:
        shapes = {tuple(array.shape) for array in columns.values()} - {()}
        try:
            # NumPy's function is slow, and most calls have only one shape.
            return shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        except ValueError:
            listed = ", ".join(f"{name} {tuple(array.shape)}" for name, array in columns.items() if array.shape)
            raise self.error("shape_mismatch", f"these do not broadcast: {listed}", "Give them one shape.") from None

    def _host_numbers(self, name: str, array: ArrayLike) -> ArrayLike:
        if array.dtype == object:
            cells = [np.nan if _is_blank(cell) else cell for cell in array.ravel().tolist()]
            if all(map(np.isscalar, cells)):
                array = as_array(cells).reshape(array.shape)
        try:
            return on_host(array, _REALS)
        except InputError as error:
            raise self.error(error.code, f"column {name}: {error.message}", error.remedy) from None

    def _host_codes(self, name: str, array: ArrayLike) -> ArrayLike:
        if array.dtype == np.uint8:
            return array
        # Each distinct value is parsed once. Its type is part of its key, because True, 1 and a member compare equal.
        keys = [(type(value), value) for value in array.ravel().tolist()]
        codes = {key: self._code(name, key[1], self._keep_going) for key in dict.fromkeys(keys)}
        return np.fromiter(map(codes.__getitem__, keys), np.uint8, len(keys)).reshape(array.shape)

    def _frame_codes(self, name: str, series: Any, allows_unknown: bool) -> ArrayLike:
        if series.dtype == np.uint8:
            return series.to_numpy()
        pandas = optional_module("pandas", "pandas")
        indices, distinct = pandas.factorize(series, use_na_sentinel=False)
        codes = [self._code(name, "" if pandas.isna(value) else value, allows_unknown) for value in distinct]
        return np.array(codes, np.uint8)[indices]

    def _frame_numbers(self, name: str, series: Any) -> ArrayLike:
        if series.dtype.kind in "iuf":
            return series.to_numpy(np.float64, na_value=np.nan)
        cells = series.astype(object)
        numbers = optional_module("pandas", "pandas").to_numeric(cells.map(str), errors="coerce")
        is_blank = _blanks(cells)
        is_bad = numbers.isna() & ~is_blank
        if is_bad.any() and not self._keep_going:
            row = int(np.argmax(is_bad))
            raise self.error(
                "invalid_input",
                f"row {row} (from 0), column {name}: {cells.iloc[row]!r} is not a number",
                "Give numbers, with expiries in years and 0.05 for 5%.",
            )
        # An infinity makes the library refuse the row.
        return cells.mask(is_blank, np.nan).mask(is_bad, np.inf).to_numpy(np.float64)

    def _positions_of_inputs(self, frame: Any) -> dict[str, int]:
        names = [_keyword(title) for title in frame.columns]
        # read_csv renames a repeated column to NAME.1.
        originals = [name if name in self._unrelated else re.sub(r"\.[0-9]+$", "", name) for name in names]
        if twice := [name for name in self._known if name in names and originals.count(name) > 1]:
            raise self.error("invalid_input", f"the column {twice[0]} appears twice", "Remove or rename one.")
        return {name: position for position, name in enumerate(names) if name in self._known}

    def _refuse_misnamed_columns(self, frame: Any, positions: Mapping[str, int]) -> None:
        """Refuses an unknown column or index level that resembles an input which the book, or a row of it, lacks."""
        absent = [name for name in self._known if name not in positions]
        levels = [title for title in frame.index.names if title is not None]
        misnamed = {}
        for position, title in enumerate([*frame.columns, *levels]):
            if _keyword(title) in (*self._known, *self._unrelated):
                continue
            resemblance = _core.find_resemblance(str(title), absent, list(positions))
            if resemblance is None:
                continue
            name, is_close = resemblance
            is_column = position < frame.shape[1]
            if name in absent:
                misnamed[str(title)] = name
            elif is_close and is_column and name not in self._required:
                # pandas.concat makes such a pair of columns from books that name an input differently.
                is_lost = _blanks(frame.iloc[:, positions[name]]) & ~_blanks(frame.iloc[:, position])
                if is_lost.any():
                    raise self.error(
                        "invalid_input",
                        f"row {np.argmax(is_lost)} (from 0), column {name}: it is blank, but the unknown column "
                        f"{title!r}, which resembles it, is not",
                        f"Move its values to {name}. If it is not an input, add pass_through={[str(title)]}.",
                    )
        if misnamed:
            findings = ", and ".join(
                f"the unknown column {title!r} resembles {name}" for title, name in misnamed.items()
            )
            raise self.error(
                "invalid_input",
                f"{findings}, which the book lacks",
                f"Rename with book.rename(columns={misnamed}). If such a column is not an input, add "
                f"pass_through={list(misnamed)}.",
            )

    def _refuse_second_header(self, frame: Any, rows: ArrayLike) -> None:
        """Refuses a header among these rows, which read_csv leaves where files were joined.

        The rows below it may have their columns in another order, so `keep_going` passes only a repeat of the book's
        own header.
        """
        own_names = [_keyword(title) for title in frame.columns]
        rows = rows if self._keep_going else rows[:1]
        for row, cells in zip(rows, frame.iloc[rows].to_numpy(object), strict=True):
            names = [_keyword(cell) for cell in cells]
            is_header = 2 * len(set(names).intersection(self._required)) > len(self._required)
            if is_header and not (self._keep_going and names == own_names):
                raise self.error(
                    "invalid_input",
                    f"row {row} (from 0) is a second header",
                    "If files were joined, read each by itself and join them with pandas.concat.",
                )


def with_columns(frame: Any, added: Mapping[str, ArrayLike]) -> Any:
    """A copy of the frame with more columns. One of its own that has such a name is kept as input_NAME."""
    taken = {_keyword(title) for title in frame.columns}
    renamed = {}
    for title in frame.columns:
        if (name := _keyword(title)) in added:
            while name in taken:
                name = f"input_{name}"
            renamed[title] = name
            warn(f"the book's own column {title!r} is passed through as {name}")
    return frame.rename(columns=renamed).assign(**added)
