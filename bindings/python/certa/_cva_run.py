"""Turns Python's description of a CVA run into a run file's text, so that one reader checks both."""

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
from certa._arguments import optional_module
from certa._errors import InputError

Decimal: TypeAlias = Literal["point", "comma"] | None
RunFile: TypeAlias = str | os.PathLike[str] | None

_TABLES = ("trades", "flows", "counterparties", "collateral", "fixings")
_MARKS = {None: "", "point": ".", "comma": ","}


def _plain(value: Any, key: str) -> Any:
    """In the types that TOML has."""
    if isinstance(value, Mapping):
        return {str(name): _plain(item, f"{key}.{name}") for name, item in value.items() if item is not None}
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[D]").item()
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, datetime.datetime):
        return value.date()
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        with suppress(ValueError):
            return datetime.date.fromisoformat(value)
    if isinstance(value, str | int | float | datetime.date):
        return value
    if np.iterable(value):
        return [_plain(item, key) for item in value]
    raise InputError("invalid_argument", f"cva: {key} is {value!r}", "Give numbers, text, dates, lists or dicts.")


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """None removes a key."""
    merged = dict(base)
    for key, value in changes.items():
        is_nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merged(base[key], value) if is_nested else value
    return {key: value for key, value in merged.items() if value is not None}


def _csv(table: Any, key: str) -> str:
    try:
        frame = optional_module("pandas", "pandas").DataFrame(table)
    except ValueError as failure:
        raise InputError(
            "invalid_argument", f"cva: {key} is no table: {failure}", "Give a path or a DataFrame."
        ) from None
    for place, title in enumerate(frame.columns):
        if _core.keyword(str(title)) == "notionals":
            frame = frame.copy()
            frame.isetitem(place, frame.iloc[:, place].map(_joined))
    text: str = frame.to_csv(index=any(name is not None for name in frame.index.names))
    return text


def _joined(cell: Any) -> Any:
    return ";".join(map(str, cell)) if isinstance(cell, list | tuple | np.ndarray) else cell


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as failure:
        raise InputError("invalid_input", f"{path}: {failure}", "Name a run file in TOML, saved as UTF-8.") from None
    return settings | {key: path.parent / settings[key] for key in _TABLES if isinstance(settings.get(key), str)}


def make_run(run: RunFile, decimal: Decimal, changes: Mapping[str, Any]) -> _core.CvaRun:
    if decimal not in _MARKS:
        raise InputError("invalid_argument", f"decimal is {decimal!r}", "Give 'point' or 'comma'.")
    if not isinstance(run, str | os.PathLike | None):
        raise InputError("invalid_argument", f"cva: the run is a {type(run).__name__}", "Give a path, or keywords.")
    if run is not None and not changes:
        return _core.CvaRun.read(run, _MARKS[decimal])
    settings = _merged({} if run is None else _read_settings(Path(run)), changes)
    texts = {}
    for key in settings.keys() & _TABLES:
        if isinstance(settings[key], str | os.PathLike):
            settings[key] = os.fspath(settings[key])
        else:
            texts[f"<{key}>"], settings[key] = _csv(settings[key], key), f"<{key}>"
    text = tomli_w.dumps({key: _plain(value, key) for key, value in settings.items()})
    return _core.CvaRun.parse(text, texts, _MARKS[decimal])
