import datetime
import warnings

import matplotlib
import numpy as np
import pandas as pd
import pytest

import certa

matplotlib.use("agg")
pytestmark = [pytest.mark.usefixtures("device"), pytest.mark.filterwarnings("ignore:.*no path has exposure")]

SWAP = {
    "id": "1",
    "counterparty": "A",
    "type": "swap",
    "direction": "payer",
    "currency": "USD",
    "notional": 1e7,
    "fixed_rate": 0.03,
    "maturity": 10,
    "payments_per_year": 1,
}


def settings(**changes):
    return {
        "currency": "USD",
        "trades": pd.DataFrame([SWAP]),
        "counterparties": {"id": ["A"], "hazard_rate": [0.02], "recovery": [0.4]},
        "simulation": {"times": np.arange(1, 11), "paths": np.int64(4096), "integration": "grid"},
        "rates": {"USD": {"zero_rate": 0.03, "mean_reversion": 0.03, "volatility": 0.01}},
    } | changes


def test_a_run_without_files_gives_jamshidians_exposure(root):
    reference = pd.read_csv(root / "tests/data/swap_exposure.csv", index_col="id").loc["par_10y"]
    results = certa.cva(**settings())
    assert abs(results.cva - reference["cva"]) < 4 * results.cva_error < 0.01 * results.cva
    later = results.exposure.iloc[1:]
    assert (
        abs(later["discounted_ee"] - np.array(reference["discounted_ee"].split(";"), float))
        <= 4 * later["discounted_ee_error"]
    ).all()
    assert results.report == certa.last_report()


def test_tables_are_the_written_reports_and_keywords_change_a_run_file(root, tmp_path):
    run = root / "examples/cva/run.toml"
    trades = pd.read_csv(run.with_name("trades.csv"), index_col="id")
    trades["notionals"] = trades["notionals"].map(lambda cell: cell.split(";"), na_action="ignore")
    results = certa.cva(run, trades=trades.set_index("spread", append=True), simulation={"paths": 512})
    assert results.paths == 512
    assert results.cva == certa.cva(str(run), simulation={"paths": 512}).cva
    names = results.write(tmp_path)
    assert {"xva.csv", "sensitivities.csv", "allocation.csv", "incremental.csv"} <= set(names)
    for name in names:
        table = results.table(name.removesuffix(".csv")).replace("", np.nan)
        written = pd.read_csv(tmp_path / name, dtype=object).astype(table.dtypes)
        pd.testing.assert_frame_equal(table, written, check_dtype=False, check_exact=True)


def test_dates_of_every_kind():
    day = datetime.date(2026, 3, 16)
    trades = pd.DataFrame([SWAP | {"maturity": pd.Timestamp("2028-03-16")}])
    values = {
        certa.cva(**settings(trades=trades, valuation_date=today, simulation={"times": times, "paths": 1024})).cva
        for today, times in [
            (day, [datetime.date(2027, 3, 16), datetime.date(2028, 3, 16)]),
            (pd.Timestamp(day), pd.to_datetime(["2027-03-16", "2028-03-16"])),
            (np.datetime64(day), np.array(["2027-03-16", "2028-03-16"], "datetime64[ns]")),
            ("2026-03-16", ["2027-03-16", "2028-03-16"]),
        ]
    }
    assert len(values) == 1


def outcome(**changes):
    """The xva table and the warnings of a run, or else its error."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            results = certa.cva(
                **settings(valuation_date="2026-03-16", simulation={"times": [1], "paths": 32}, **changes)
            )
        except certa.InputError as error:
            return f"{error.code} {error.message} {error.remedy}"
    return results.xva.to_csv() + "\n".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize(
    "columns",
    [
        {"fixed_rate": np.array([0.03, 0.031], "float32")},
        {"fixed_rate": pd.array([0.03, 0.031], "Float32"), "spread": pd.array([None, 0.001], "Float64")},
        {"fixed_rate": ["3%", 0.031], "float_payments_per_year": pd.array([None, 4], "Int64")},
        {"fixed_rate": [0.03, np.nan]},
        {"notional": [1e7, np.inf]},
        {"netting_set": [2**62 + 1, 2**62 + 2]},
        {"netting_set": [1.0, np.nan]},
        {"netting_set": pd.Categorical(["X", None]), "proposed": [False, True]},
        {"netting_set": pd.to_datetime(["2031-03-16", None])},
        {"proposed": [1.0, np.nan], "resets": [0, 0], "day_count": [0, "ACT/360"]},
        {"maturity": pd.to_datetime(["2031-03-16", "2032-03-16"]), "start": pd.to_datetime([None, "2027-03-16"])},
        {"maturity": pd.to_datetime(["2031-03-16", "2032-03-16"]).tz_localize("Asia/Tokyo")},
        {"maturity": pd.to_datetime(["2031-03-16 00:00", "2032-03-16 09:30"])},
        {"maturity": [datetime.date(2031, 3, 16), 5.5]},
        {"maturity": [20310316.0, 7]},
        {"maturity": [5, 47923]},
        {"maturity": ["3/4/2031", "5/6/2031"], "trade_date": ["16/03/2026", None]},
        {"maturity": ["3/4/2031", "5/6/2031"]},
        {"start": [1, None], "start_date": [None, 1.5]},
        {"Desk": ["rates", "a note\nof two lines"], "": [None, 1]},
        {"Fixed Rate": [0.03, 0.03]},
    ],
    ids=lambda columns: "+".join(columns),
)
def test_a_frame_gives_the_results_warnings_and_errors_of_its_csv_file(columns, tmp_path):
    frame = pd.DataFrame([SWAP, SWAP | {"id": "2"}]).assign(**columns)
    path = tmp_path / "trades.csv"
    frame.to_csv(path, index=False)
    assert outcome(trades=frame) == outcome(trades=path).replace(str(path), "<trades>")


def test_a_title_that_looks_like_a_date_can_be_ignored():
    trades = pd.DataFrame([SWAP | {"2026-03-16": 1}])
    assert outcome(trades=trades, ignore_columns=["2026-03-16"]) == outcome()


@pytest.mark.parametrize("name", ["=1+1", "$\\frac$", "007", 'a,"b"', "Zürich"])
def test_a_sets_name_stays_text_in_tables_and_plots(name, tmp_path):
    results = certa.cva(**settings(trades=pd.DataFrame([SWAP | {"netting_set": name}]), outputs={"pfe_quantile": 0.95}))
    assert results.xva["netting_set"].tolist() == [name]
    axes = results.plot(name)
    axes.figure.savefig(tmp_path / "exposure.svg")
    assert axes.get_title() == name
    assert [line.get_label() for line in axes.lines] == ["EE", "Discounted EE", "Discounted ENE", "PFE"]
    np.testing.assert_array_equal(axes.lines[3].get_ydata(), results.exposure["pfe"])
    assert results.plot(ax=axes) is axes


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: certa.cva(), "currency is missing"),
        (lambda: certa.cva("absent.toml", currency="USD"), "absent.toml"),
        (lambda: certa.cva(**settings(paths=10)), "paths. is unknown"),
        (lambda: certa.cva(**settings(currency=object())), "currency"),
        (lambda: certa.cva(**settings(trades=7)), "trades cannot be made into a table"),
        (lambda: certa.cva(**settings(trades=[])), "<trades>: the table has no columns"),
        (lambda: certa.cva(pd.DataFrame([SWAP])), "must be the path of a run file, but it is a DataFrame"),
        (
            lambda: certa.cva(**settings(trades=[SWAP | {"currency": "EUR"}])),
            "<trades>, line 2: trade .1.: there is no curve",
        ),
        (
            lambda: certa.cva(**settings(flows=[{"trade": 2, "currency": "USD", "payment": 1}])),
            "not in the table of trades",
        ),
        (lambda: certa.cva(**settings()).table("allocation"), "outputs"),
        (lambda: certa.cva(**settings()).plot("B"), "no netting set 'B'"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(certa.InputError, match=words):
        call()
