"""ORE's names for dates, calendars, day counts and indices, as QuantLib's objects."""

import re
from functools import cache
from typing import Any

from certa._arguments import optional_module

ql: Any = optional_module("QuantLib", "ore")


def _by_name(table: dict[str, Any]) -> dict[str, Any]:
    """Expands keys that list several spellings, such as "GB|GBP", into one key for each."""
    return {name: value for names, value in table.items() for name in names.split("|")}


_CALENDARS = _by_name(
    {
        "TARGET|TGT|EUR": ql.TARGET(),
        "US|USA|USD|NYB|US-SET": ql.UnitedStates(ql.UnitedStates.Settlement),
        "US-GOV": ql.UnitedStates(ql.UnitedStates.GovernmentBond),
        "US-FED": ql.UnitedStates(ql.UnitedStates.FederalReserve),
        "US-SOFR": ql.UnitedStates(ql.UnitedStates.SOFR),
        "GB|GBR|GBP|LNB|UK": ql.UnitedKingdom(),
        "JP|JPN|JPY|TKB": ql.Japan(),
        "CH|CHE|CHF|ZUB": ql.Switzerland(),
        "CA|CAN|CAD|TRB": ql.Canada(),
        "AU|AUS|AUD": ql.Australia(),
        "SE|SWE|SEK": ql.Sweden(),
        "NO|NOR|NOK": ql.Norway(),
        "DK|DNK|DKK": ql.Denmark(),
        "NZ|NZL|NZD": ql.NewZealand(),
        "PL|POL|PLN": ql.Poland(),
        "CZ|CZE|CZK": ql.CzechRepublic(),
        "HU|HUN|HUF": ql.Hungary(),
        "RO|ROU|RON": ql.Romania(),
        "IS|ISL|ISK": ql.Iceland(),
        "TR|TUR|TRY": ql.Turkey(),
        "ZA|ZAF|ZAR": ql.SouthAfrica(),
        "MX|MEX|MXN": ql.Mexico(),
        "BR|BRA|BRL": ql.Brazil(),
        "CL|CHL|CLP": ql.Chile(),
        "CN|CHN|CNY|CNH": ql.China(),
        "HK|HKG|HKD": ql.HongKong(),
        "SG|SGP|SGD": ql.Singapore(),
        "KR|KOR|KRW": ql.SouthKorea(ql.SouthKorea.Settlement),
        "TW|TWN|TWD": ql.Taiwan(),
        "TH|THA|THB": ql.Thailand(),
        "IN|IND|INR": ql.India(),
        "IL|ISR|ILS": ql.Israel(),
        "WeekendsOnly": ql.WeekendsOnly(),
        "NullCalendar": ql.NullCalendar(),
    }
)

_ROLLS = _by_name(
    {
        "F|Following|FOLLOWING": ql.Following,
        "MF|ModifiedFollowing|Modified Following|MODIFIEDF": ql.ModifiedFollowing,
        "P|Preceding|PRECEDING": ql.Preceding,
        "MP|ModifiedPreceding|Modified Preceding|MODIFIEDP": ql.ModifiedPreceding,
        "U|Unadjusted|INDIFF": ql.Unadjusted,
    }
)

_DAY_COUNTS = _by_name(
    {
        "A360|Actual/360|ACT/360|Act/360": ql.Actual360(),
        "A365|A365F|Actual/365 (Fixed)|Actual/365 (fixed)|ACT/365.FIXED|ACT/365|Act/365": ql.Actual365Fixed(),
        "T360|30/360|30/360 US|30U/360|30US/360": ql.Thirty360(ql.Thirty360.USA),
        "30/360 (Bond Basis)": ql.Thirty360(ql.Thirty360.BondBasis),
        "30E/360|30E/360 (Eurobond Basis)": ql.Thirty360(ql.Thirty360.European),
        "ActActISDA|ACT/ACT.ISDA|Actual/Actual (ISDA)|ActualActual (ISDA)|ACT/ACT|Act/Act|ACT": ql.ActualActual(
            ql.ActualActual.ISDA
        ),
    }
)

RULES = {name: getattr(ql.DateGeneration, name) for name in ("Forward", "Backward", "Zero", "ThirdWednesday")}

_TERM_INDICES = {
    "EUR-EURIBOR": ql.Euribor,
    "USD-LIBOR": ql.USDLibor,
    "GBP-LIBOR": ql.GBPLibor,
    "CHF-LIBOR": ql.CHFLibor,
    "JPY-LIBOR": ql.JPYLibor,
    "JPY-TIBOR": ql.Tibor,
    "CAD-CDOR": ql.Cdor,
    "AUD-BBSW": ql.Bbsw,
}

# The first day on which ORE, by default, replaces an index with its fallback rate. A tenor overrules its family.
_FALLBACK_DATES = _by_name(
    {
        "CAD-CDOR-6M|CAD-CDOR-12M": "2021-05-17",
        "GBP-LIBOR|CHF-LIBOR|JPY-LIBOR|EUR-EONIA": "2022-01-01",
        "USD-LIBOR-1W|USD-LIBOR-2M": "2023-01-01",
        "USD-LIBOR": "2023-07-01",
        "CAD-CDOR": "2024-07-01",
        "JPY-TIBOR": "2025-01-01",
    }
)

_OVERNIGHT_INDICES = {
    "USD-SOFR": ql.Sofr,
    "USD-FedFunds": ql.FedFunds,
    "EUR-ESTER": ql.Estr,
    "EUR-EONIA": ql.Eonia,
    "GBP-SONIA": ql.Sonia,
    "CAD-CORRA": ql.Corra,
    "AUD-AONIA": ql.Aonia,
}


def date(text: str) -> Any:
    """Year first, or day first with a four-digit year, or a spreadsheet's serial number."""
    if found := re.fullmatch(r"(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)", text):
        return ql.Date(*map(int, reversed(found.groups())))
    if found := re.fullmatch(r"(\d\d)[-/.](\d\d)[-/.](\d{4})", text):
        return ql.Date(*map(int, found.groups()))
    return ql.Date(int(text))


def period(text: str) -> Any:
    """Whole numbers with units, as in 6M and 1Y6M. QuantLib by itself would read 1.5Y as 1Y."""
    if text in ("0", "1T"):
        return ql.Period("0D")
    if not re.fullmatch("([0-9]+[DWMY])+", text, re.IGNORECASE):
        raise ValueError(text)
    return ql.Period(text)


def time_lag(text: str) -> Any:
    """A period that may be negative, and is in days if it has no unit."""
    size = text.removeprefix("-")
    length = period(f"{size}D" if size.isdigit() else size)
    return length if size == text else -length


@cache
def calendar(text: str) -> Any:
    """Several, separated by commas, join their holidays."""
    # Each name counts once, as QuantLib recurses through the joins.
    joined, *others = (_CALENDARS[name] for name in dict.fromkeys(map(str.strip, text.split(","))))
    for other in others:
        joined = ql.JointCalendar(joined, other)
    return joined


def roll_convention(text: str) -> Any:
    return _ROLLS[text]


def day_count(text: str) -> Any:
    return _DAY_COUNTS[text]


def has_ceased(name: str, day: Any) -> bool:
    """Whether ORE uses a fallback rate in place of the index's fixing on that day."""
    since = _FALLBACK_DATES.get(name) or _FALLBACK_DATES.get(name.rpartition("-")[0])
    return since is not None and day.ISO() >= since


@cache
def rate_index(name: str) -> Any:
    """QuantLib's index for a built-in name, such as USD-SOFR or EUR-EURIBOR-6M."""
    if overnight := _OVERNIGHT_INDICES.get(name.removesuffix("-1D")):
        return overnight()
    family, _, tenor = name.rpartition("-")
    return _TERM_INDICES[family](ql.Period(tenor))
