"""Past fixings, by index and date."""

import io
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

from certa._arguments import optional_module
from certa._errors import InputError
from certa.ore._conventions import date
from certa.ore._files import read_bytes
from certa.ore._xml import number

# The key is an index's name and QuantLib's serial number of a date.
Fixings: TypeAlias = dict[tuple[str, int], float]

_MAX_FILE_BYTES = 256 << 20

# As in ORE, spaces, tabs, commas and semicolons all separate cells. Spreadsheets add quotes.
_CELL = re.compile(r'"([^"]*)"|([^\s,;]+)')
# A comma is a decimal mark in a line whose cells are all separated by semicolons or tabs.
_SEPARATED_WITHOUT_COMMAS = re.compile(r"[^,;\t]+[;\t][^,;\t]+[;\t] *-?\d+,\d+([eE][-+]?\d+)?")
_COLUMNS = ("date", "index", "value")
_COLUMN_OF_HEADING = (
    dict.fromkeys(("date", "fixingdate", "asofdate", "day"), "date")
    | dict.fromkeys(("index", "indexname", "indexid", "name", "id", "fixingid", "key"), "index")
    | dict.fromkeys(("value", "fixing", "fixingvalue", "indexvalue", "rate"), "value")
)


def _cells(line: str) -> list[str]:
    if _SEPARATED_WITHOUT_COMMAS.fullmatch(line):
        line = line.replace(",", ".")
    return [cell for quoted, bare in _CELL.findall(line) if (cell := quoted.strip() or bare)]


def _column_order(line: str) -> list[int] | None:
    """The places of the date, the index and the value, if the line is a header that names all three and no more."""
    headings = re.split(r"[,;\t]" if re.search(r"[,;\t]", line) else " +", line)
    names = [re.sub(r'[\s"_]', "", heading).casefold() for heading in headings]
    columns = [_COLUMN_OF_HEADING.get(name, "") for name in names]
    return [columns.index(column) for column in _COLUMNS] if sorted(columns) == sorted(_COLUMNS) else None


def _rows_of_file(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yields each line's place for errors, and its cells in the order date, index, value."""
    try:
        text = read_bytes(path, _MAX_FILE_BYTES).decode("utf-8-sig")
    except UnicodeError as failure:
        raise InputError("invalid_input", f"{path}: {failure}", "Name a file of fixings, saved as UTF-8.") from None
    order = [0, 1, 2]
    for place, line in enumerate(io.StringIO(text, newline=None), 1):
        row = line.strip(" \t\n,;")
        cells = _cells(row)
        if not cells or cells[0].startswith("#"):
            continue
        if not cells[0][0].isdigit() and (named := _column_order(row)):
            order = named
        else:
            yield f"{path}, line {place}", [cells[column] for column in order] if len(cells) == len(order) else cells


def _rows_of_table(table: Any) -> list[tuple[str, list[str]]]:
    frame = optional_module("pandas", "ore").DataFrame(table)
    if not {"date", "index", "value"} <= set(frame.columns):
        raise InputError(
            "invalid_input", f"the fixings have the columns {list(frame.columns)}", "Give date, index and value."
        )
    rows = frame[["date", "index", "value"]].itertuples(index=False)
    return [
        (f"fixings, row {place}", [str(day)[:10], str(name), str(value)])
        for place, (day, name, value) in enumerate(rows)
    ]


def read_fixings(source: Any) -> Fixings:
    """From ORE's lines of `date index value` with or without a header, or from a table with those columns."""
    fixings: Fixings = {}
    if source is None:
        return fixings
    rows = _rows_of_file(Path(source)) if isinstance(source, str | os.PathLike) else _rows_of_table(source)
    for place, cells in rows:
        try:
            day, name, text = cells
            key, value = (name.removesuffix("-1D"), date(day).serialNumber()), number(text)
        except (ValueError, RuntimeError, TypeError, OverflowError):
            raise InputError(
                "invalid_input",
                f"{place}: {' '.join(cells)[:80]!r} is not a fixing",
                "Write a date, an index and a value, as in 2026-03-12 EUR-EURIBOR-6M 0.021. Start other lines with #.",
            ) from None
        if fixings.setdefault(key, value) != value:
            raise InputError("invalid_input", f"{place}: {name} has another fixing on {day}", "Keep one of them.")
    return fixings
