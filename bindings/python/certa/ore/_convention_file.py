"""ORE's conventions.xml. Of its entries only FX, IborIndex and OvernightIndex affect the trades that certa reads."""

import os
from dataclasses import dataclass
from typing import Any

from certa.ore._conventions import calendar, day_count, period, ql, rate_index, roll_convention
from certa.ore._xml import Node, flag, whole_number

# What ORE assumes for a pair of currencies that has no convention.
_DEFAULT_SPOT_DAYS = 2


@dataclass(frozen=True)
class FxSettlement:
    """A forward pays `lag` after its value date. `holidays` is None if certa has no calendar for the pair."""

    lag: Any
    holidays: Any
    roll: Any


class Conventions:
    """An entry is parsed only when a trade needs it, so the file may hold calendars that certa does not know."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.defaulted_pairs: set[str] = set()
        """The pairs of currencies whose forwards took ORE's default for some part of their payment date."""
        self._entries: dict[str, dict[str, Node]] = {"FX": {}, "IborIndex": {}, "OvernightIndex": {}}
        if path is None:
            return
        root = Node.of_file(path, "Conventions")
        for kind, entries in self._entries.items():
            for entry in root.children(kind):
                name = entry.get("Id", str)
                entry.place = f"{root.place}, convention {name!r}"
                # ORE too keeps the first of two entries with one Id.
                entries.setdefault(name, entry)

    def _fx_entry(self, first: str, second: str, source: str) -> Node | None:
        """In ORE's order: the entry named after the fixing source, or else the pair's first entry by Id."""
        entries = self._entries["FX"]
        if named := entries.get(f"FX-{source}-{first}-{second}") or entries.get(f"FX-{source}-{second}-{first}"):
            return named
        for name in sorted(entries):
            if {entries[name].peek("SourceCurrency"), entries[name].peek("TargetCurrency")} == {first, second}:
                return entries[name]
        return None

    def fx_settlement(self, first: str, second: str, source: str) -> FxSettlement:
        """For two currencies, and the source of their fixings, such as ECB."""
        if first == second:
            return FxSettlement(lag=ql.Period("0D"), holidays=ql.NullCalendar(), roll=ql.Unadjusted)
        entry = self._fx_entry(first, second, source)
        if entry is None:
            self.defaulted_pairs.add("/".join(sorted((first, second))))
            try:
                holidays = calendar(f"{first},{second}")
            except KeyError:
                holidays = None
            return FxSettlement(lag=ql.Period(_DEFAULT_SPOT_DAYS, ql.Days), holidays=holidays, roll=ql.Following)
        settlement = FxSettlement(
            lag=ql.Period(entry.get("SpotDays", whole_number), ql.Days),
            holidays=entry.get_or("AdvanceCalendar", calendar, ql.NullCalendar()),
            roll=entry.get_or("Convention", roll_convention, ql.Following),
        )
        # The last three describe quotes of forward points, which certa does not read.
        entry.skip("SourceCurrency", "TargetCurrency", "PointsFactor", "SpotRelative", "EOM")
        entry.refuse_unread()
        return settlement

    def rate_index(self, name: str) -> Any:
        """QuantLib's index. As in ORE, an entry overrides the built-in index of the same name."""
        overnight = self._entries["OvernightIndex"].get(name)
        entry = overnight or self._entries["IborIndex"].get(name)
        if entry is None:
            return rate_index(name)
        # An index's currency has no effect on its dates.
        days, no_currency = entry.get("SettlementDays", whole_number), ql.Currency()
        holidays, year = entry.get("FixingCalendar", calendar), entry.get("DayCounter", day_count)
        if overnight:
            entry.require_neutral("SettlementDays", whole_number, 0)
            index = ql.OvernightIndex(name, days, no_currency, holidays, year)
        else:
            family, _, tenor = name.rpartition("-")
            roll, end_of_month = entry.get("BusinessDayConvention", roll_convention), entry.get("EndOfMonth", flag)
            index = ql.IborIndex(family, period(tenor), days, no_currency, holidays, roll, end_of_month, year)
        entry.refuse_unread()
        return index
