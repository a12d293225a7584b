"""ORE's trades as rows of certa's tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from certa.ore._conventions import calendar, date, roll_convention, time_lag
from certa.ore._legs import Flow, Market, flows_of
from certa.ore._xml import Node, currency_code, flag, number


@dataclass
class Booking:
    """A trade in certa's terms: the cells of its row, its listed flows, and any premiums that are still due.

    `terms` is None if the trade has matured.
    """

    terms: dict[str, Any] | None
    flows: list[Flow] = field(default_factory=list)
    premiums: list[Flow] = field(default_factory=list)


def listed_trade(flows: list[Flow]) -> Booking:
    """A trade that is nothing but these flows."""
    return Booking({"type": "listed", "direction": "long"} if flows else None, flows)


def _positive_amount(text: str) -> float:
    if number(text) <= 0:
        raise ValueError(text)
    return number(text)


def _swap(data: Node, market: Market) -> Booking:
    data.require_neutral("Settlement", str, "Physical")
    legs = data.children("LegData") or [data.child("LegData")]
    return listed_trade([flow for leg in legs for flow in flows_of(leg, market)])


def _fx_sides(data: Node) -> list[tuple[str, float]]:
    """The currency and the amount that are bought, and then those that are sold."""
    return [
        (data.get(f"{side}Currency", currency_code), data.get(f"{side}Amount", _positive_amount))
        for side in ("Bought", "Sold")
    ]


def _settlement_index(text: str) -> tuple[str, str, str]:
    """The two currencies and the source of a name such as FX-ECB-EUR-USD."""
    found = re.fullmatch("FX-([^-]+)-([A-Z]{3})-([A-Z]{3})", text)
    if found is None:
        raise ValueError(text)
    return found[2], found[3], found[1]


def _forward_payment_date(data: Node, bought: str, sold: str, market: Market) -> Any:
    """The stated date, or else the value date plus a lag. What the trade's rules leave open, the FX convention says."""
    value_date = data.get("ValueDate", date)
    settlement = data.optional_or_empty("SettlementData")
    settlement.choose("Currency", dict.fromkeys((bought, sold)), sold)  # Both amounts are paid, whichever it names.
    index = settlement.get_or("FXIndex", _settlement_index, (bought, sold, "GENERIC"))
    if stated := settlement.get_or("Date", date, None):
        if stated < value_date:
            raise settlement.error(f"it pays on {stated.ISO()}, before its ValueDate", "Correct the dates.")
        settlement.skip("Rules")  # ORE too lets the date overrule them.
        return stated

    rules = settlement.optional_or_empty("Rules")
    lag = rules.get_or("PaymentLag", time_lag, None)
    holidays = rules.get_or("PaymentCalendar", calendar, None)
    roll = rules.get_or("PaymentConvention", roll_convention, None)
    if lag is None or holidays is None or roll is None:
        usual = market.conventions.fx_settlement(*index)
        lag = usual.lag if lag is None else lag
        holidays = usual.holidays if holidays is None else holidays
        roll = usual.roll if roll is None else roll
    if holidays is None:
        raise data.error(
            f"its payment date depends on the holidays of {index[0]} and {index[1]}, and certa lacks one of the two",
            "State the payment date in <SettlementData><Date>.",
            "unsupported",
        )
    return holidays.advance(value_date, lag, roll)


def _fx_forward(data: Node, market: Market) -> Booking:
    data.require_neutral("Settlement", str, "Physical")
    (bought, received), (sold, paid) = _fx_sides(data)
    day = _forward_payment_date(data, bought, sold, market)
    return listed_trade([Flow(bought, day, received), Flow(sold, day, -paid)] if day > market.today else [])


def _premiums(option: Node, sign: int, market: Market) -> list[Flow]:
    """The premiums that are still due. `sign` is 1 if we hold the option, and so pay them."""
    # Each is a node, with the prefix that the tags of its amount, currency and date have there.
    stated = [(item, "") for item in option.list_items("Premiums", "Premium")]
    option.skip("PremiumCurrency", "PremiumPayDate")
    if option.get_or("PremiumAmount", number, 0.0) != 0:
        if stated:
            raise option.error("it has both <PremiumAmount> and <Premiums>", "Keep one of them, as ORE demands.")
        stated = [(option, "Premium")]
    flows = [
        Flow(
            node.get(f"{prefix}Currency", currency_code),
            node.get(f"{prefix}PayDate", date),
            -sign * node.get(f"{prefix}Amount", number),
        )
        for node, prefix in stated
    ]
    return [flow for flow in flows if flow.payment > market.today and flow.amount != 0]


def _european(option: Node, market: Market) -> tuple[Booking, Any]:
    """Reads the terms that all options have. Returns a booking of the direction and the premiums, and the expiry."""
    direction = option.choose("LongShort", {"Long": "long", "L": "long", "Short": "short", "S": "short"})
    option.choose("Style", {"European": None})
    option.skip("PayOffAtExpiry")  # It is for early exercise.
    option.require_neutral("AutomaticExercise", flag, False)
    expiry = option.child("ExerciseDates").get("ExerciseDate", date)
    return Booking({"direction": direction}, [], _premiums(option, 1 if direction == "long" else -1, market)), expiry


def _fx_option(data: Node, market: Market) -> Booking:
    option = data.child("OptionData")
    booking, expiry = _european(option, market)
    option.choose("Settlement", {"Cash": None, "Physical": None}, "Cash")  # Either settles at expiry.
    (currency, notional), (other, price) = _fx_sides(data)
    terms = {
        "type": "fx_option",
        "option": option.choose("OptionType", {"Call": "call", "Put": "put"}),
        "currency": currency,
        "notional": notional,
        "other_currency": other,
        "strike": price / notional,
        "maturity": expiry.ISO(),
    }
    return Booking((booking.terms or {}) | terms if expiry > market.today else None, [], booking.premiums)


def _swaption(data: Node, market: Market) -> Booking:
    option = data.child("OptionData")
    booking, expiry = _european(option, market)
    option.skip("OptionType")  # The legs say who pays.
    settlement = option.choose("Settlement", {"Physical": "physical", "Cash": "cash"})
    if settlement == "cash":
        option.choose("SettlementMethod", {"CollateralizedCashPrice": None}, "ParYieldCurve")
    else:
        option.choose("SettlementMethod", {"PhysicalOTC": None}, "PhysicalOTC")
    if expiry <= market.today:
        raise option.error(f"it expired on {expiry.ISO()}", "Remove it, and book the swap if it was exercised.")
    flows = [flow for leg in data.children("LegData") for flow in flows_of(leg, market)]
    delivered = [flow for flow in flows if (flow.accrues_from or flow.payment) >= expiry]
    if not delivered:
        raise option.error(f"no period of its swap starts on or after {expiry.ISO()}", "Correct the dates.")
    terms = {"type": "listed_swaption", "expiry": expiry.ISO(), "settlement": settlement}
    return Booking((booking.terms or {}) | terms, delivered, booking.premiums)


_READERS: dict[str, Callable[[Node, Market], Booking]] = {
    "Swap": _swap,
    "FxForward": _fx_forward,
    "FxOption": _fx_option,
    "Swaption": _swaption,
}


def book(trade: Node, market: Market) -> Booking:
    """Reads a <Trade> of any type that certa supports."""
    kind = trade.choose("TradeType", {name: name for name in _READERS})
    return _READERS[kind](trade.child(f"{kind}Data"), market)
