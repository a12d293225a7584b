"""Turns the arguments of `certa.cva` into a run.

The settings are small, and go to the library as the text of a run file, so that one reader checks
files and keywords alike. The tables may be large, and go as columns.
"""

import datetime
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import tomli_w

from certa import _core
from certa._cva_tables import as_columns
from certa._errors import InputError

Decimal: TypeAlias = Literal["point", "comma"] | None
RunFile: TypeAlias = str | os.PathLike[str] | None

_TABLE_KEYS = ("trades", "flows", "counterparties", "collateral", "fixings")
_DECIMAL_MARKS = {None: "", "point": ".", "comma": ","}
# The values of these keys are paths or titles, which stay text even if they look like a date.
_TEXT_KEYS = (*_TABLE_KEYS, "ignore_columns")


def _as_toml(value: Any, key: str) -> Any:
    """Converts a setting to the types that TOML has. `key` is its whole path, such as rates.USD.times."""
    if isinstance(value, Mapping):
        return {str(name): _as_toml(item, f"{key}.{name}") for name, item in value.items() if item is not None}
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[D]").item()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, datetime.datetime):
        return value.date()
    if isinstance(value, str) and key not in _TEXT_KEYS and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            return datetime.date.fromisoformat(value)
    if isinstance(value, str | int | float | datetime.date):
        return value
    if np.iterable(value):
        return [_as_toml(item, key) for item in value]
    raise InputError(
        "invalid_argument",
        f"cva: {key} is {value!r}, which a run file cannot hold",
        "Give numbers, text, dates, lists or dicts.",
    )


def _with_changes(settings: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merges nested dicts key by key. A change to None removes its key."""
    merged = dict(settings)
    for key, value in changes.items():
        is_nested = isinstance(value, Mapping) and isinstance(settings.get(key), Mapping)
        merged[key] = _with_changes(settings[key], value) if is_nested else value
    return {key: value for key, value in merged.items() if value is not None}


def _read_settings(path: Path) -> dict[str, Any]:
    """The keys of a run file, with the paths of its tables no longer relative to it."""
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as failure:
        raise InputError("invalid_input", f"{path}: {failure}", "Name a run file in TOML, saved as UTF-8.") from None
    return settings | {key: path.parent / settings[key] for key in _TABLE_KEYS if isinstance(settings.get(key), str)}


def make_run(run: RunFile, decimal: Decimal, changes: Mapping[str, Any]) -> _core.CvaRun:
    """Reads the run file, if there is one, with `changes` applied to its keys."""
    if decimal not in _DECIMAL_MARKS:
        raise InputError("invalid_argument", f"cva: decimal is {decimal!r}", "Give 'point' or 'comma'.")
    if not isinstance(run, str | os.PathLike | None):
        raise InputError(
            "invalid_argument",
            f"cva: the first argument must be the path of a run file, but it is a {type(run).__name__}",
            "Give a path, or pass settings and tables as keywords, as in trades=frame.",
        )
    if run is not None and not changes:
        return _core.CvaRun.read(run, _DECIMAL_MARKS[decimal])

    settings = _with_changes({} if run is None else _read_settings(Path(run)), changes)
    frames = {}
    for key in _TABLE_KEYS:
        if isinstance(settings.get(key), str | os.PathLike):
            settings[key] = os.fspath(settings[key])
        elif key in settings:
            frames[key] = settings.pop(key)
    text = tomli_w.dumps({key: _as_toml(value, key) for key, value in settings.items()})
    return _core.CvaRun.parse(text, as_columns(frames), _DECIMAL_MARKS[decimal])
