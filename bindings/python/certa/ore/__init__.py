"""Reads the portfolios of Open Source Risk Engine, for `certa.cva`."""

import datetime
import os
from typing import Any

from certa import _core
from certa._arguments import optional_module
from certa._errors import InputError, warn
from certa.ore._convention_file import Conventions
from certa.ore._conventions import date, has_ceased
from certa.ore._fixings import read_fixings
from certa.ore._legs import Flow, Today
from certa.ore._netting import read_netting
from certa.ore._trades import Booking, book, listed
from certa.ore._xml import Node

__all__ = ["read"]

_FLOW_COLUMNS = ["trade", "currency", "payment", "amount", "notional", "index", "start", "end"]
_COLLATERAL_COLUMNS = ["netting_set", "threshold_receive", "threshold_pay"]

# ORE reads these of a trade's AdditionalFields when it values a swap, a forward or an option. The others are labels.
_VALUE_FIELDS = {
    "discount_curve": "makes ORE discount the trade on that curve, and certa has one discount curve for each currency",
    "security_spread": "makes ORE add that spread to the trade's discount curve, and certa has no such spread",
    "pricing_product_type": "makes ORE value the trade with another pricing engine, and certa has no such choice",
}


def _refuse_value_fields(envelope: Node) -> None:
    for name, effect in _VALUE_FIELDS.items():
        if (text := envelope.peek(f"AdditionalFields/{name}")) is not None:
            raise envelope.refusal(
                f"the additional field <{name}> is {text!r}. It {effect}",
                "Remove the field to value the trade as if it had none, or leave the trade out.",
                "unsupported",
            )
    envelope.skip("AdditionalFields")


def _flow_row(trade: str, flow: Flow) -> list[Any]:
    period = [flow.notional, flow.index, flow.start.ISO(), flow.end.ISO()] if flow.notional else [None] * 4
    return [trade, flow.currency, flow.payment.ISO(), flow.amount, *period]


def _read_trade(trade: Node, portfolio: str, today: Today) -> tuple[dict[str, str], Booking]:
    name = trade.attribute("id", str)
    if name is None:
        raise trade.refusal("it has no id", 'Give it one, as in <Trade id="Swap_1">.')
    trade.place = f"{portfolio}, trade {name!r}"
    envelope = trade.child("Envelope")
    envelope.skip("PortfolioIds")
    _refuse_value_fields(envelope)
    counterparty = envelope.get("CounterParty", str)
    owners = {"id": name, "counterparty": counterparty, "netting_set": envelope.get("NettingSetId", str)}
    try:
        return owners, book(trade, today)
    except (RuntimeError, ZeroDivisionError) as failure:
        raise trade.refusal(f"its schedule cannot be made: {failure}", "Correct its dates.") from None


def read(
    portfolio: str | os.PathLike[str],
    netting: str | os.PathLike[str] | None = None,
    *,
    valuation_date: datetime.date | str,
    currency: str,
    fixings: Any = None,
    conventions: str | os.PathLike[str] | None = None,
) -> dict[str, Any]:
    """Gives keywords for `certa.cva`: the date, the currency, and the DataFrames trades, flows and collateral.

    It reads Swap, FxForward, and European FxOption and Swaption. An element that may affect value and is
    not understood is an error. `fixings` is ORE's file, or a table of date, index and value. Without
    `netting`, no set has collateral. `conventions` is ORE's conventions.xml, which says when FX forwards
    pay and may define rate indices.
    """
    try:
        day = date(datetime.date.fromisoformat(str(valuation_date)[:10]).isoformat())
    except (ValueError, RuntimeError, TypeError):
        raise InputError("invalid_argument", f"valuation_date is {valuation_date!r}", "Give a date.") from None
    today = Today(date=day, fixings=read_fixings(fixings), conventions=Conventions(conventions))
    root = Node.of_file(portfolio, "Portfolio")
    pandas = optional_module("pandas", "ore")
    trades, flows, matured, ceased = [], [], [], set()
    ids: set[str] = set()
    for trade in root.items("Trade"):
        owners, booking = _read_trade(trade, root.place, today)
        if owners["id"] in ids:
            raise trade.refusal("its id is a duplicate", "Give each trade an id of its own.")
        ids.add(owners["id"])
        if booking.terms is None:
            matured.append(owners["id"])
        for name, part in ((owners["id"], booking), (f"{owners['id']}:premium", listed(booking.premiums))):
            if part.terms is not None:
                trades.append(owners | {"id": name} | part.terms)
                flows += [_flow_row(name, flow) for flow in part.flows]
                ceased |= {flow.index for flow in part.flows if flow.index and has_ceased(flow.index, flow.start)}
    root.finish()
    if not trades:
        raise root.refusal(f"it has no trade that lasts beyond {day.ISO()}", "Check the valuation date.")
    if matured:
        warn(f"{root.place}: {len(matured)} trades have matured, and are left out: {', '.join(matured[:10])}")
    for pair in sorted(today.conventions.defaulted_pairs):
        warn(
            f"{root.place}: there is no FX convention for {pair}, so its forwards pay two business days after their "
            'ValueDate, which is ORE\'s default. Pass conventions="conventions.xml", with an <FX> entry for that pair'
        )
    for index in sorted(ceased):
        warn(f"{root.place}: ORE replaces {index} with a fallback rate. Give that rate's curve under the name {index}")
    netting_sets = {row["netting_set"] for row in trades}
    collateral = [] if netting is None else read_netting(netting, netting_sets, currency, day)
    for name in sorted(netting_sets - {row["netting_set"] for row in collateral}):
        if name and _core.is_blank_cell(name):
            raise root.refusal(f"a table would read the netting set {name!r} as a missing value", "Rename the set.")
    return {
        "currency": currency,
        "valuation_date": day.to_date(),
        "trades": pandas.DataFrame(trades),
        "flows": pandas.DataFrame(flows, columns=_FLOW_COLUMNS),
        "collateral": pandas.DataFrame(collateral, columns=None if collateral else _COLLATERAL_COLUMNS),
    }
