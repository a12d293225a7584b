"""ORE's netting sets as rows of the table `collateral`."""

import math
import os
from typing import Any

from certa.ore._conventions import period, ql
from certa.ore._xml import Node, flag, number

_CALLS_AND_POSTS = {"Bilateral": (True, True), "CallOnly": (True, False), "PostOnly": (False, True)}


def _collateral(terms: Node, currency: str, today: Any) -> dict[str, float]:
    """The cells for one <CSADetails>. A side that never posts has an infinite threshold."""
    calls, posts = terms.choose("Bilateral", _CALLS_AND_POSTS, "Bilateral")
    terms.require_neutral("CSACurrency", str, currency)
    minimum = terms.get_or("MinimumTransferAmountReceive", number, 0.0)
    if terms.get_or("MinimumTransferAmountPay", number, 0.0) != minimum:
        raise terms.unsupported("its two minimum transfer amounts differ")
    independent = terms.optional("IndependentAmount")
    if independent:
        independent.require_neutral("IndependentAmountType", str, "FIXED")
    if frequency := terms.optional("MarginingFrequency"):
        for tag in ("CallFrequency", "PostFrequency"):
            frequency.require_neutral(tag, period, ql.Period("1D"))
    for side in ("Receive", "Pay"):
        terms.require_neutral(f"CollateralCompoundingSpread{side}", number, 0.0)
    terms.require_neutral("ApplyInitialMargin", flag, False)
    # Collateral is cash in the master currency, and its interest over a margin period is left out.
    terms.skip("Index", "EligibleCollaterals", "InitialMarginType", "CalculateIMAmount", "CalculateVMAmount")
    receive, pay = terms.get_or("ThresholdReceive", number, 0.0), terms.get_or("ThresholdPay", number, 0.0)
    return {
        "threshold_receive": receive if calls else math.inf,
        "threshold_pay": pay if posts else math.inf,
        "minimum_transfer": minimum,
        "independent_amount": independent.get_or("IndependentAmountHeld", number, 0.0) if independent else 0,
        "margin_period_days": today + terms.get("MarginPeriodOfRisk", period) - today,
    }


def read_netting(path: str | os.PathLike[str], used: set[str], currency: str, today: Any) -> list[dict[str, Any]]:
    """A row for each of the `used` sets that has an active CSA."""
    root = Node.of_file(path, "NettingSetDefinitions")
    rows: list[dict[str, Any]] = []
    defined = set()
    for definition in root.children("NettingSet"):
        name = definition.get("NettingSetId", str)
        definition.place = f"{root.place}, netting set {name!r}"
        if name in defined:
            raise definition.error("it is defined twice", "Keep one of them.")
        defined.add(name)
        definition.skip("Counterparty", "CSADetails")
        if definition.get_or("ActiveCSAFlag", flag, True) and name in used:
            rows.append({"netting_set": name} | _collateral(definition.child("CSADetails"), currency, today))
    root.refuse_unread()
    if missing := sorted(used - defined):
        raise root.error(f"the portfolio's netting set {missing[0]!r} is not defined", "Add it.")
    return rows
