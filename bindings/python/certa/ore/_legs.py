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
class Market:
    """What is known on the valuation date, which is `today`."""

    today: Any
    fixings: Fixings
    conventions: Conventions


@dataclass(frozen=True)
class _Schedule:
    """The dates that bound a leg's accrual periods, with the calendar and the roll convention that adjusted them."""

    dates: list[Any]
    holidays: Any
    roll: Any
    is_daily: bool = False


def _schedule_from_rules(rules: Node) -> _Schedule:
    holidays, roll = rules.get("Calendar", calendar), rules.get("Convention", roll_convention)
    start, end, tenor = rules.get("StartDate", date), rules.get("EndDate", date), rules.get("Tenor", period)
    end_roll = rules.get_or("TermConvention", roll_convention, roll)
    rule = rules.choose("Rule", RULES, "Forward")
    end_of_month = rules.get_or("EndOfMonth", flag, False)
    first_date, last_date = rules.get_or("FirstDate", date, ql.Date()), rules.get_or("LastDate", date, ql.Date())
    for tag in ("RemoveFirstDate", "RemoveLastDate", "AdjustEndDateToPreviousMonthEnd"):
        rules.require_neutral(tag, flag, False)
    try:
        dates = list(
            ql.Schedule(start, end, tenor, holidays, roll, end_roll, rule, end_of_month, first_date, last_date)
        )
    except RuntimeError as failure:
        raise rules.error(str(failure), "Correct the dates.") from None
    return _Schedule(dates, holidays, roll, is_daily=rules.get("Tenor", str) == "1D")


def _schedule_from_dates(stated: Node) -> _Schedule:
    holidays = stated.get_or("Calendar", calendar, ql.NullCalendar())
    # With a calendar the convention must be stated, as ORE's guide and ORE itself disagree on its default.
    roll = stated.get("Convention", roll_convention) if stated.optional("Calendar") else ql.Unadjusted
    stated.skip("Convention")
    stated.skip("Tenor")  # It matters only to ACT/ACT ICMA, which is not read.
    stated.require_neutral("EndOfMonth", flag, False)
    dates = [holidays.adjust(day.value(date), roll) for day in stated.list_items("Dates", "Date")]
    if len(dates) < 2 or any(later <= earlier for earlier, later in pairwise(dates)):
        raise stated.error("it does not hold two or more rising dates", "Correct the dates.")
    return _Schedule(dates, holidays, roll)


def _schedule(leg: Node) -> _Schedule:
    data = leg.child("ScheduleData")
    data.skip("@name")
    rules = data.optional("Rules")
    return _schedule_from_rules(rules) if rules else _schedule_from_dates(data.child("Dates"))


def _by_period(owner: Node, items: list[Node], schedule: _Schedule, default: float | None = None) -> list[float]:
    """Returns a value, such as a notional or a spread, for each period.

    ORE lists one for each period, with the last repeated, or else each with the startDate from which it holds.
    """
    values = [item.value(number) for item in items] or ([] if default is None else [default])
    start_dates = [item.attribute("startDate", date) for item in items]
    changes = [schedule.holidays.adjust(day, schedule.roll) for day in start_dates[1:] if day is not None]
    starts = schedule.dates[:-1]
    if changes and start_dates[0] is None and len(changes) == len(items) - 1 and changes == sorted(changes):
        return [values[bisect_right(changes, start)] for start in starts]
    if any(day is not None for day in start_dates):
        raise owner.error(
            "its startDates are out of place", "Give none for the first value, and rising ones for all others."
        )
    if not 1 <= len(values) <= len(starts):
        raise owner.error(
            f"it has {len(values)} values for {len(starts)} periods",
            "Give at least one, and no more than there are periods.",
        )
    return values + values[-1:] * (len(starts) - len(values))


@dataclass(frozen=True)
class _CouponRate:
    """A coupon's rate is `known + weight * interest`, where one unit earns that interest from `start` to `end`."""

    known: float
    weight: float = 0
    start: Any = None
    end: Any = None


class _FloatingRate:
    """A leg's FloatingLegData. It splits each coupon's rate into what has fixed and what is still to be projected."""

    def __init__(self, data: Node, schedule: _Schedule, market: Market) -> None:
        self.data = data
        self.market = market
        self.index = data.get("Index", market.conventions.rate_index)
        self.name = data.get("Index", str).removesuffix("-1D")
        self.is_overnight = isinstance(self.index, ql.OvernightIndex)
        self.holidays = self.index.fixingCalendar()
        self.spreads = _by_period(data, data.list_items("Spreads", "Spread"), schedule, 0)
        self.gearings = _by_period(data, data.list_items("Gearings", "Gearing"), schedule, 1)
        data.require_neutral("IsInArrears", flag, self.is_overnight)
        for tag in ("IsAveraged", "HasSubPeriods", "IncludeSpread", "NakedOption", "LocalCapFloor"):
            data.require_neutral(tag, flag, False)
        data.require_neutral("RateCutoff", number, 0.0)
        data.require_neutral("Lookback", period, ql.Period("0D"))
        if self.is_overnight:
            data.require_neutral("FixingDays", number, 0.0)
            if schedule.is_daily:
                raise data.unsupported("ORE overrules the calendar of an overnight leg whose <Tenor> is 1D")
        self.fixing_days = data.get_or("FixingDays", time_lag, ql.Period(self.index.fixingDays(), ql.Days))

    def _fixing(self, day: Any) -> float | None:
        """The index's fixing on that day, or None if it is still to come."""
        if has_ceased(self.name, day):
            if day >= self.market.today:
                return None
            raise self.data.error(
                f"ORE ignores the fixing of {self.name} on {day.ISO()}, and compounds a fallback rate in its place",
                "Book the leg on the fallback's overnight index, with the fallback's spread.",
                "unsupported",
            )
        value = self.market.fixings.get((self.name, day.serialNumber())) if day <= self.market.today else None
        if value is None and day < self.market.today:
            raise self.data.error(f"the fixing of {self.name} on {day.ISO()} is missing", "Add it to the fixings.")
        return value

    def _value_date(self, accrual_date: Any, roll: Any) -> tuple[Any, Any]:
        """An accrual date's fixing date, and that fixing's value date. `roll` matters only with no fixing days."""
        fixed_on = self.holidays.advance(accrual_date, -self.fixing_days, roll)
        return fixed_on, self.holidays.advance(fixed_on, self.index.fixingDays(), ql.Days)

    def coupon_rate(self, start: Any, end: Any) -> _CouponRate:
        """The index's rate for an accrual period, before gearing and spread."""
        return self._compounded_rate(start, end) if self.is_overnight else self._term_rate(start, end)

    def _term_rate(self, start: Any, end: Any) -> _CouponRate:
        fixed_on, first = self._value_date(start, ql.Preceding)
        _, last = self._value_date(end, ql.Following)
        known = self._fixing(fixed_on)
        if known is not None:
            return _CouponRate(known)
        return _CouponRate(known=0, weight=1 / self.index.dayCounter().yearFraction(first, last), start=first, end=last)

    def _compounded_rate(self, start: Any, end: Any) -> _CouponRate:
        """Compounds the overnight fixings so far. The days that are left are projected."""
        year_fraction = self.index.dayCounter().yearFraction
        day, growth, span = start, 1.0, year_fraction(start, end)
        # A holiday earns the rate of the business day before it.
        while day < end and (known := self._fixing(self.holidays.adjust(day, ql.Preceding))) is not None:
            following = min(self.holidays.advance(day, 1, ql.Days), end)
            growth *= 1 + known * year_fraction(day, following)
            day = following
        return _CouponRate(known=(growth - 1) / span, weight=growth / span if day < end else 0, start=day, end=end)


def _as_paid(leg: Node, day: Any, roll: Any) -> Any:
    """Adjusts a stated payment date, which moves only if the leg states a payment calendar."""
    return leg.get_or("PaymentCalendar", calendar, ql.NullCalendar()).adjust(day, roll)


def _payment_dates(leg: Node, ends: list[Any], holidays: Any, roll: Any) -> list[Any]:
    """The dates that the leg states, or else the end of each period plus the payment lag."""
    lag = leg.get_or("PaymentLag", time_lag, ql.Period("0D"))
    if lag.length() < 0 or (lag.length() > 0 and lag.units() != ql.Days):
        # ORE counts a week as seven business days, and fails on the others.
        raise leg.error(f"its <PaymentLag> is {lag}", "Give a number of business days, such as 5D.", "unsupported")
    stated = [_as_paid(leg, day.value(date), roll) for day in leg.list_items("PaymentDates", "PaymentDate")]
    if stated and len(stated) != len(ends):
        raise leg.error(f"it has {len(stated)} PaymentDates for {len(ends)} periods", "Give one for each.")
    return stated or [holidays.advance(end, lag, roll) for end in ends]


def _exchanges(amounts: Node, currency: str, dates: list[Any], notionals: list[float]) -> Iterator[Flow]:
    """The exchanges of notional at the start, as it amortises, and at the end."""
    if not amounts.mentions("Exchanges"):
        return
    # The initial and final exchanges must be stated, as ORE's guide and ORE itself disagree on their defaults.
    data = amounts.child("Exchanges")
    if data.get("NotionalInitialExchange", flag):
        yield Flow(currency, dates[0], -notionals[0])
    if data.get_or("NotionalAmortizingExchange", flag, False):
        for day, (before, after) in zip(dates[1:], pairwise(notionals), strict=False):
            yield Flow(currency, day, before - after)
    if data.get("NotionalFinalExchange", flag):
        yield Flow(currency, dates[-1], notionals[-1])


def _accruing_flows(leg: Node, floats: bool, currency: str, market: Market) -> Iterator[Flow]:
    """The coupons of a fixed or floating leg that are still to be paid, and its exchanges of notional."""
    schedule = _schedule(leg)
    dates, holidays = schedule.dates, schedule.holidays
    starts, ends = dates[:-1], dates[1:]
    amounts = leg.child("Notionals")
    notionals = _by_period(amounts, amounts.items("Notional"), schedule)
    if floats:
        floating = _FloatingRate(leg.child("FloatingLegData"), schedule, market)
        rates = floating.spreads
        if floating.is_overnight:
            holidays = floating.holidays
    else:
        fixed = leg.child("FixedLegData")
        rates = _by_period(fixed, fixed.list_items("Rates", "Rate"), schedule)
    holidays = leg.get_or("PaymentCalendar", calendar, holidays)
    roll = leg.get("PaymentConvention", roll_convention)
    year_fraction = leg.get("DayCounter", day_count).yearFraction
    for place, payment in enumerate(_payment_dates(leg, ends, holidays, roll)):
        if payment <= market.today:
            continue
        size = notionals[place] * year_fraction(starts[place], ends[place])
        flow = Flow(currency, payment, size * rates[place], accrues_from=starts[place])
        if floats:
            rate = floating.coupon_rate(starts[place], ends[place])
            size *= floating.gearings[place]
            flow = replace(flow, amount=flow.amount + size * rate.known)
            if size * rate.weight != 0:
                flow = replace(flow, notional=size * rate.weight, index=floating.name, start=rate.start, end=rate.end)
        yield flow
    yield from _exchanges(amounts, currency, [_as_paid(leg, day, roll) for day in dates], notionals)


def _cash_flows(leg: Node, currency: str) -> Iterator[Flow]:
    leg.skip("DayCounter")
    roll = leg.get_or("PaymentConvention", roll_convention, ql.Unadjusted)
    for item in leg.child("CashflowData").list_items("Cashflow", "Amount"):
        day = item.attribute("date", date) or item.attribute("Date", date)
        if day is None:
            raise item.error("it has no date", 'Add one, as in <Amount date="2030-06-28">.')
        yield Flow(currency, _as_paid(leg, day, roll), item.value(number))


def flows_of(leg: Node, market: Market) -> list[Flow]:
    """The leg's flows that are still to be paid. We receive what is positive."""
    kind = leg.choose("LegType", {name: name for name in ("Fixed", "Floating", "Cashflow")})
    sign = -1 if leg.get("Payer", flag) else 1
    currency = leg.get("Currency", currency_code)
    flows = (
        _cash_flows(leg, currency) if kind == "Cashflow" else _accruing_flows(leg, kind == "Floating", currency, market)
    )
    return [
        replace(flow, amount=sign * flow.amount, notional=sign * flow.notional)
        for flow in flows
        if flow.payment > market.today
    ]
