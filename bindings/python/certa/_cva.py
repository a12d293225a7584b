"""Exposure and valuation adjustments."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from certa import _core
from certa._arguments import optional_module
from certa._context import Report, current
from certa._cva_run import Decimal, RunFile, make_run
from certa._errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

_CURVES = {"ee": "EE", "discounted_ee": "Discounted EE", "discounted_ene": "Discounted ENE", "pfe": "PFE"}


class CvaResults:
    """A run's figures. The tables are the command's reports, where `_error` is one standard error.

    `cva` and `cva_error` are the total's, in `currency`.
    """

    def __init__(self, held: _core.CvaResults, currency: str) -> None:
        self._held = held
        self.currency = currency
        self.cva, self.cva_error = held.cva
        self.paths = held.paths
        self.report = Report(*held.report)

    def table(self, name: str) -> DataFrame:
        """The report of that name, such as "allocation" or "total_sensitivities"."""
        columns = self._held.table(f"{name}.csv")
        if not columns:
            raise InputError(
                "invalid_argument",
                f"this run has no report {name!r}",
                "Ask for it in outputs, or name one of xva, exposure, sensitivities (each also with total_), "
                "counterparty_pfe, allocation, incremental and calibration.",
            )
        frame: DataFrame = optional_module("pandas", "pandas").DataFrame(columns)
        return frame

    @cached_property
    def xva(self) -> DataFrame:
        """A row for each netting set, with its npv, cva, dva, fva and eepe."""
        return self.table("xva")

    @cached_property
    def exposure(self) -> DataFrame:
        """A row for each netting set and time."""
        return self.table("exposure")

    def write(self, folder: str | os.PathLike[str]) -> list[str]:
        """Writes every report as the command does, and returns the files' names."""
        return self._held.write(folder)

    def plot(self, netting_set: str | None = None, ax: Axes | None = None) -> Axes:
        """Draws the exposure profiles of one netting set, or of the total, with bands of two standard errors."""
        rows = self.table("total_exposure") if netting_set is None else self.exposure
        if netting_set is not None:
            rows = rows[rows["netting_set"] == str(netting_set)]
        if rows.empty:
            raise InputError(
                "invalid_argument", f"there is no netting set {netting_set!r}", "Name one that is in .xva."
            )
        axes: Axes = ax or optional_module("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
        for column, label in _CURVES.items():
            if column in rows:
                value, margin = rows[column], 2 * rows[f"{column}_error"]
                (line,) = axes.plot(rows["time"], value, label=label)
                axes.fill_between(rows["time"], value - margin, value + margin, color=line.get_color(), alpha=0.2)
        axes.set_title("All netting sets" if netting_set is None else str(netting_set), parse_math=False)
        axes.set_ylabel(f"Exposure ({self.currency})", parse_math=False)
        axes.set_xlabel("Years")
        axes.yaxis.set_major_formatter("{x:,.10g}")
        axes.set_ylim(bottom=0)
        axes.legend()
        return axes

    def __repr__(self) -> str:
        return f"<certa.CvaResults: CVA {self.cva:,.2f} {self.currency}, standard error {self.cva_error:,.2f}>"


def cva(run: RunFile = None, /, *, decimal: Decimal = None, **settings: Any) -> CvaResults:
    """Simulates a book's exposure, and finds its CVA, DVA and FVA with standard errors.

    `run` is a run file. Keywords are such a file's keys: they change it, or stand in its place. Its
    tables are dicts, as in `simulation={"paths": 4096}`, and None removes a key. trades, flows,
    counterparties, collateral and fixings are paths or DataFrames. `decimal` settles the decimal mark
    of CSV files, and `date_order` ("day_first" or "month_first") their dates. `ignore_columns` lists
    columns that are not inputs, although their names resemble one.
    """
    described = make_run(run, decimal, settings)
    return CvaResults(_core.cva(current(), described), described.currency)
