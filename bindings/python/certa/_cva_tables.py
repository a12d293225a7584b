"""Hands the DataFrames of a CVA run to the library as columns of numbers, dates or texts.

Each cell means what it would in the file that `DataFrame.to_csv` writes. The library checks the
columns exactly as it checks such a file.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from certa import _core
from certa._arguments import optional_module
from certa._errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

_TEXT_COLUMNS = frozenset(_core.cva_text_columns())


def _as_frame(table: Any, key: str) -> DataFrame:
    try:
        frame: DataFrame = optional_module("pandas", "pandas").DataFrame(table)
    except ValueError as failure:
        raise InputError(
            "invalid_argument",
            f"cva: {key} cannot be made into a table: {failure}",
            "Give a path, a DataFrame, a dict of columns or a list of rows.",
        ) from None
    return frame


def _named_columns(frame: DataFrame) -> list[tuple[str, Any]]:
    """Each column with its title. If the index has a name, its levels come first as columns too."""
    columns = [(str(title), frame.iloc[:, place]) for place, title in enumerate(frame.columns)]
    if all(name is None for name in frame.index.names):
        return columns
    levels = [
        ("" if name is None else str(name), frame.index.get_level_values(level).to_series())
        for level, name in enumerate(frame.index.names)
    ]
    return levels + columns


def _floats(column: Any) -> Any:
    """A column of floats as an array of their own precision, with NaN for a missing value."""
    return column.to_numpy(getattr(column.dtype, "numpy_dtype", None), na_value=np.nan)


def _as_numbers(column: Any) -> Any | None:
    """None unless the column holds integers or doubles.

    Single precision goes as text, so that 0.03 stays 0.03 and does not become 0.029999999329.
    """
    if column.dtype.kind in "iu":
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind == "f" and (numbers := _floats(column)).dtype == np.float64:
        return numbers
    return None


def _as_days(column: Any) -> Any | None:
    """None unless the column holds dates with no time of day. A date stays the one of its own time zone."""
    if column.dtype.kind != "M" or not hasattr(column.array, "tz_localize"):
        return None
    moments = column.array.tz_localize(None).to_numpy()
    days = moments.astype("datetime64[D]")
    is_plain_date = (days == moments) & (days >= np.datetime64("1000-01-01")) & (days <= np.datetime64("9999-12-31"))
    return days.view(np.int64) if (is_plain_date | np.isnat(moments)).all() else None


def _as_texts(column: Any, holds_lists: bool) -> list[Any]:
    """The cells as objects that `str` spells, with "" for a missing value."""
    cells = _floats(column).astype(str).astype(object) if column.dtype.kind == "f" else column.to_numpy(object)
    texts: list[Any] = np.where(column.isna().to_numpy(), "", cells).tolist()
    if holds_lists:
        return [";".join(map(str, cell)) if isinstance(cell, list | tuple | np.ndarray) else cell for cell in texts]
    return texts


def _add_column(tables: _core.CvaTables, title: str, column: Any) -> None:
    name = _core.keyword(title)
    # A number that serves as a name keeps its spelling, such as all the digits of a long id.
    if name not in _TEXT_COLUMNS and (numbers := _as_numbers(column)) is not None:
        tables.add_numbers(title, np.ascontiguousarray(numbers))
    elif (days := _as_days(column)) is not None:
        tables.add_dates(title, np.ascontiguousarray(days))
    else:
        tables.add_texts(title, _as_texts(column, holds_lists=name == "notionals"))


def as_columns(frames: Mapping[str, Any]) -> _core.CvaTables:
    """Converts tables by their keys, such as "trades". Each may be anything from which pandas makes a DataFrame."""
    tables = _core.CvaTables()
    for key, table in frames.items():
        tables.begin_table(key)
        for title, column in _named_columns(_as_frame(table, key)):
            _add_column(tables, title, column)
    return tables
