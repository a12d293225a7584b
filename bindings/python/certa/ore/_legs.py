"""ORE's LegData as listed flows. QuantLib gives every date and accrual."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from certa.ore._convention_file import Conventions
from certa.ore._conventions import (
    RULES,
    calendar,
    date,
    day_count,
    has_ceased,
    period,
    ql,
    roll_convention,
    time_lag,
)
from certa.ore._fixings import Fixings
from certa.ore._xml import Node, currency_code, flag, number


@dataclass(frozen=True)
class Flow:
    """A row of the table `flows`, with QuantLib's dates."""

    currency: str
    payment: Any
    amount: float
    notional: float = 0
    index: str = ""
    start: Any = None
    end: Any = None
    accrues_from: Any = None
    """A swaption delivers the flows that accrue from its expiry on."""


@dataclass(frozen=True)
class Today:
    date: Any
    fixings: Fixings
    conventions: Conventions


@dataclass(frozen=True)
class _Schedule:
    dates: list[Any]
    holidays: Any
    roll: Any
    is_daily: bool = False


def _schedule(leg: Node) -> _Schedule:
    data = leg.child("ScheduleData")
    data.skip("@name")
    if rules := data.optional("Rules"):
        holidays, roll = rules.get("Calendar", calendar), rules.get("Convention", roll_convention)
        arguments = (
            *(rules.get("StartDate", date), rules.get("EndDate", date), rules.get("Tenor", period), holidays, roll),
            rules.get_or("TermConvention", roll_convention, roll),
            rules.choose("Rule", RULES, "Forward"),
            rules.get_or("EndOfMonth", flag, False),
            *(rules.get_or("FirstDate", date, ql.Date()), rules.get_or("LastDate", date, ql.Date())),
        )
        for tag in ("RemoveFirstDate", "RemoveLastDate", "AdjustEndDateToPreviousMonthEnd"):
            rules.require(tag, flag, False)
        try:
            return _Schedule(list(ql.Schedule(*arguments)), holidays, roll, is_daily=rules.get("Tenor", str) == "1D")
        except RuntimeError as failure:
            raise rules.refusal(str(failure), "Correct the dates.") from None
    listed = data.child("Dates")
    holidays = listed.get_or("Calendar", calendar, ql.NullCalendar())
    # ORE's guide and ORE itself disagree on the default.
    roll = listed.get("Convention", roll_convention) if listed.optional("Calendar") else ql.Unadjusted
    listed.skip("Convention")
    listed.skip("Tenor")  # It matters only to ACT/ACT ICMA, which is not read.
    listed.require("EndOfMonth", flag, False)
    dates = [holidays.adjust(day.value(date), roll) for day in listed.listed("Dates", "Date")]
    if len(dates) < 2 or any(later <= earlier for earlier, later in pairwise(dates)):
        raise listed.refusal("it does not hold two or more rising dates", "Correct the dates.")
    return _Schedule(dates, holidays, roll)


def _by_period(owner: Node, items: list[Node], schedule: _Schedule, default: float | None = None) -> list[float]:
    """Values come one for each period, with the last repeated, or each from its startDate on."""
    values = [item.value(number) for item in items] or ([] if default is None else [default])
    since = [item.attribute("startDate", date) for item in items]
    dated = [schedule.holidays.adjust(day, schedule.roll) for day in since[1:] if day is not None]
    starts = schedule.dates[:-1]
    if dated and since[0] is None and len(dated) == len(items) - 1 and dated == sorted(dated):
        return [values[bisect_right(dated, start)] for start in starts]
    if any(day is not None for day in since):
        raise owner.refusal(
            "its startDates are out of place", "Give none for the first value, and rising ones for all others."
        )
    if not 1 <= len(values) <= len(starts):
        raise owner.refusal(
            f"it has {len(values)} values for {len(starts)} periods",
            "Give at least one, and no more than there are periods.",
        )
    return values + values[-1:] * (len(starts) - len(values))


class _Floating:
    """Turns a coupon's floating part into what is known of it, and what is still to be projected."""

    def __init__(self, data: Node, schedule: _Schedule, today: Today) -> None:
        self.data, self.today = data, today
        self.index = data.get("Index", today.conventions.rate_index)
        self.name = data.get("Index", str).removesuffix("-1D")
        self.is_overnight = isinstance(self.index, ql.OvernightIndex)
        self.holidays = self.index.fixingCalendar()
        self.spreads = _by_period(data, data.listed("Spreads", "Spread"), schedule, 0)
        self.gearings = _by_period(data, data.listed("Gearings", "Gearing"), schedule, 1)
        data.require("IsInArrears", flag, self.is_overnight)
        for tag in ("IsAveraged", "HasSubPeriods", "IncludeSpread", "NakedOption", "LocalCapFloor"):
            data.require(tag, flag, False)
        data.require("RateCutoff", number, 0.0)
        data.require("Lookback", period, ql.Period("0D"))
        if self.is_overnight:
            data.require("FixingDays", number, 0.0)
            if schedule.is_daily:
                raise data.unsupported("ORE overrules the calendar of an overnight leg whose <Tenor> is 1D")
        self.fixing_days = data.get_or("FixingDays", time_lag, ql.Period(self.index.fixingDays(), ql.Days))

    def _fixing(self, day: Any) -> float | None:
        """None if it is still to come."""
        if has_ceased(self.name, day):
            if day >= self.today.date:
                return None
            raise self.data.refusal(
                f"ORE ignores the fixing of {self.name} on {day.ISO()}, and compounds a fallback rate in its place",
                "Book the leg on the fallback's overnight index, with the fallback's spread.",
                "unsupported",
            )
        value = self.today.fixings.get((self.name, day.serialNumber())) if day <= self.today.date else None
        if value is None and day < self.today.date:
            raise self.data.refusal(f"the fixing of {self.name} on {day.ISO()} is missing", "Add it to the fixings.")
        return value

    def _value_date(self, accrual_date: Any, roll: Any) -> tuple[Any, Any]:
        """The fixing date and its value date. `roll` matters only with no fixing days."""
        fixed_on = self.holidays.advance(accrual_date, -self.fixing_days, roll)
        return fixed_on, self.holidays.advance(fixed_on, self.index.fixingDays(), ql.Days)

    def interest(self, start: Any, end: Any) -> tuple[float, float, Any, Any]:
        """The rate is the first number, plus the second times the index's interest between the two dates."""
        year_fraction = self.index.dayCounter().yearFraction
        if not self.is_overnight:
            (fixed_on, first), (_, last) = self._value_date(start, ql.Preceding), self._value_date(end, ql.Following)
            known = self._fixing(fixed_on)
            return (0, 1 / year_fraction(first, last), first, last) if known is None else (known, 0, None, None)
        day, growth, span = start, 1.0, year_fraction(start, end)
        # A holiday earns the rate of the business day before it.
        while day < end and (known := self._fixing(self.holidays.adjust(day, ql.Preceding))) is not None:
            following = min(self.holidays.advance(day, 1, ql.Days), end)
            growth *= 1 + known * year_fraction(day, following)
            day = following
        return (growth - 1) / span, growth / span if day < end else 0, day, end


def _as_paid(leg: Node, day: Any, roll: Any) -> Any:
    """A stated date moves only for a stated calendar."""
    return leg.get_or("PaymentCalendar", calendar, ql.NullCalendar()).adjust(day, roll)


def _payment_dates(leg: Node, ends: list[Any], holidays: Any, roll: Any) -> list[Any]:
    lag = leg.get_or("PaymentLag", time_lag, ql.Period("0D"))
    if lag.length() < 0 or (lag.length() > 0 and lag.units() != ql.Days):
        # ORE counts a week as seven business days, and fails on the others.
        raise leg.refusal(f"its <PaymentLag> is {lag}", "Give a number of business days, such as 5D.", "unsupported")
    listed = [_as_paid(leg, day.value(date), roll) for day in leg.listed("PaymentDates", "PaymentDate")]
    if listed and len(listed) != len(ends):
        raise leg.refusal(f"it has {len(listed)} PaymentDates for {len(ends)} periods", "Give one for each.")
    return listed or [holidays.advance(end, lag, roll) for end in ends]


def _exchanges(amounts: Node, currency: str, dates: list[Any], notionals: list[float]) -> Iterator[Flow]:
    if not amounts.mentions("Exchanges"):
        return
    # ORE's guide and ORE itself disagree on the defaults of the first and the last.
    data = amounts.child("Exchanges")
    if data.get("NotionalInitialExchange", flag):
        yield Flow(currency, dates[0], -notionals[0])
    if data.get_or("NotionalAmortizingExchange", flag, False):
        for day, (before, after) in zip(dates[1:], pairwise(notionals), strict=False):
            yield Flow(currency, day, before - after)
    if data.get("NotionalFinalExchange", flag):
        yield Flow(currency, dates[-1], notionals[-1])


def _accruing_flows(leg: Node, floats: bool, currency: str, today: Today) -> Iterator[Flow]:
    schedule = _schedule(leg)
    dates, holidays = schedule.dates, schedule.holidays
    starts, ends = dates[:-1], dates[1:]
    amounts = leg.child("Notionals")
    notionals = _by_period(amounts, amounts.items("Notional"), schedule)
    if floats:
        floating = _Floating(leg.child("FloatingLegData"), schedule, today)
        rates, holidays = floating.spreads, floating.holidays if floating.is_overnight else holidays
    else:
        fixed = leg.child("FixedLegData")
        rates = _by_period(fixed, fixed.listed("Rates", "Rate"), schedule)
    holidays = leg.get_or("PaymentCalendar", calendar, holidays)
    roll, year_fraction = (
        leg.get("PaymentConvention", roll_convention),
        leg.get("DayCounter", day_count).yearFraction,
    )
    for place, payment in enumerate(_payment_dates(leg, ends, holidays, roll)):
        if payment <= today.date:
            continue
        size = notionals[place] * year_fraction(starts[place], ends[place])
        flow = Flow(currency, payment, size * rates[place], accrues_from=starts[place])
        if floats:
            known, weight, first, last = floating.interest(starts[place], ends[place])
            size *= floating.gearings[place]
            flow = replace(flow, amount=flow.amount + size * known)
            if size * weight != 0:
                flow = replace(flow, notional=size * weight, index=floating.name, start=first, end=last)
        yield flow
    yield from _exchanges(amounts, currency, [_as_paid(leg, day, roll) for day in dates], notionals)


def _cash_flows(leg: Node, currency: str) -> Iterator[Flow]:
    leg.skip("DayCounter")
    roll = leg.get_or("PaymentConvention", roll_convention, ql.Unadjusted)
    for item in leg.child("CashflowData").listed("Cashflow", "Amount"):
        day = item.attribute("date", date) or item.attribute("Date", date)
        if day is None:
            raise item.refusal("it has no date", 'Add one, as in <Amount date="2030-06-28">.')
        yield Flow(currency, _as_paid(leg, day, roll), item.value(number))


def flows_of(leg: Node, today: Today) -> list[Flow]:
    """Those that are still to be paid. We receive what is positive."""
    kind = leg.choose("LegType", {name: name for name in ("Fixed", "Floating", "Cashflow")})
    sign, currency = -1 if leg.get("Payer", flag) else 1, leg.get("Currency", currency_code)
    flows = (
        _cash_flows(leg, currency) if kind == "Cashflow" else _accruing_flows(leg, kind == "Floating", currency, today)
    )
    return [
        replace(flow, amount=sign * flow.amount, notional=sign * flow.notional)
        for flow in flows
        if flow.payment > today.date
    ]
