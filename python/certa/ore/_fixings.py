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

Fixings: TypeAlias = dict[tuple[str, int], float]

_LARGEST_FILE = 256 << 20


def _rows_of_file(path: Path) -> Iterator[tuple[str, list[str]]]:
    try:
        text = read_bytes(path, _LARGEST_FILE).decode("utf-8-sig")
    except UnicodeError as failure:
        raise InputError("invalid_input", f"{path}: {failure}", "Name a file of fixings, saved as UTF-8.") from None
    for place, line in enumerate(io.StringIO(text, newline=None), 1):
        if (row := line.strip(" \t\n,;")) and row[0] != "#":
            yield f"{path}, line {place}", re.split(r"[\s,;]+", row, maxsplit=3)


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
    """From ORE's lines of `date index value`, or from a table with those columns."""
    fixings: Fixings = {}
    if source is None:
        return fixings
    for place, cells in (
        _rows_of_file(Path(source)) if isinstance(source, str | os.PathLike) else _rows_of_table(source)
    ):
        try:
            day, name, text = cells
            key, value = (name.removesuffix("-1D"), date(day).serialNumber()), number(text)
        except (ValueError, RuntimeError, TypeError, OverflowError):
            raise InputError(
                "invalid_input",
                f"{place}: {' '.join(cells)[:80]!r} is no fixing",
                "Write a date, an index and a value, as in 2026-03-12 EUR-EURIBOR-6M 0.021.",
            ) from None
        if fixings.setdefault(key, value) != value:
            raise InputError("invalid_input", f"{place}: {name} has another fixing on {day}", "Keep one of them.")
    return fixings
