"""pandas, Polars and Arrow tables in and out, and rules in a notebook."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from xml.etree import ElementTree

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sqlsq
from tests.support import execute

COLUMNS = {
    "colour": ["<b>$red$", "blue", None, "blue"] * 2,
    "size": [1, None, 3, 2**53 + 1] * 2,
    "day": [date(2024, 1, day) for day in (1, 2, 3, 4)] * 2,
    "prediction": [True, False, False, False] * 2,
}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_gives_a_frame_of_its_kind(db, make):
    frame = make(COLUMNS)
    run = db.induce(frame, algorithm="sq")
    result = run.classify(frame)
    assert type(result) is type(frame)
    classified = pa.table(result)
    assert classified.column_names == [*COLUMNS, "sq_prediction", "probability", "rules", "risk"]
    assert classified.select([*COLUMNS]).equals(pa.table(frame))
    assert classified["sq_prediction"].to_pylist() == COLUMNS["prediction"]
    assert run.evaluate(frame).accuracy == 1
    assert execute(db, "FROM duckdb_tables() WHERE temporary") == []


def test_ranges_and_columns_without_a_value(db):
    frame = pd.DataFrame(COLUMNS)
    run = db.induce(frame.assign(band=pd.cut(range(8), 2)), target="prediction", algorithm="sq")
    for missing in (None, float("nan")):
        row = pd.DataFrame([dict.fromkeys([*COLUMNS, "band"], missing)])
        assert len(run.classify(row)) == 1
    assert len(run.classify(frame[:0].assign(band=None))) == 0


def test_pandas_keeps_its_index_and_its_types(db):
    class Sheet(pd.DataFrame):
        pass

    frame = Sheet(COLUMNS, index=[*"zzyxwvut"]).astype({"colour": "category", "size": "Float32"})
    frame[0] = 1
    result = db.induce(frame, target="prediction", algorithm="sq").classify(frame)
    pd.testing.assert_frame_equal(pd.DataFrame(result).iloc[:, :5], pd.DataFrame(frame))
    assert [*result["sq_prediction"]] == COLUMNS["prediction"]


@pytest.mark.filterwarnings("ignore:Determining the column names")
def test_a_part_of_a_frame_and_a_lazy_frame(db):
    frame = pl.DataFrame(COLUMNS)
    run = db.induce(frame, algorithm="sq", holdout=0.25)
    assert run.classify(frame, part="holdout").shape == (2, 8)
    assert run.classify(frame.lazy()).equals(run.classify(frame))


def test_rules_as_frames_and_in_a_notebook(db):
    rules = db.induce(pa.table(COLUMNS), algorithm="sq").rules
    assert rules.to_arrow().to_pylist() == rules.to_polars().to_dicts() == rules.records()
    assert [*rules.to_pandas()["text"]] == [rule.text for rule in rules]
    rows = ElementTree.fromstring(rules._repr_html_()).findall("tbody/tr")
    assert [row[1].text for row in rows] == [rule.text for rule in rules]
    assert any("<b>$red$" in rule.text for rule in rules)


def one_among(usual, odd):
    """A column of objects whose one odd cell is in no sample."""
    return pd.DataFrame({"x": pd.Series([usual] * 7 + [odd] + [usual] * 5000, dtype=object)})


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        (Decimal(12), Decimal("12.49")),
        (0, 0.6),
        (True, 2),
        (0.5, 2**60 + 1),
        (np.int8(1), np.float32(1.5)),
        (Decimal("NaN"), Decimal("0.123456789012345678")),
        (date(2020, 1, 1), datetime(2020, 1, 1, 5)),
    ],
    ids=str,
)
def test_every_object_is_read_exactly(db, tmp_path, usual, odd):
    db.save(one_among(usual, odd), tmp_path / "x.parquet")
    assert execute(db, f"FROM '{tmp_path}/x.parquet' LIMIT 1 OFFSET 7") == [(odd,)]


def test_one_odd_object_gets_its_own_prediction_and_the_setting_is_put_back():
    connection = duckdb.connect(config={"threads": 1})
    rows = "SELECT i / 2 AS x, x > 12.2 AS y FROM range(50) r(i)"
    run = sqlsq.connect(connection).import_rules("IF x > 12.2 THEN true\nELSE false", rows)
    assert run.classify(one_among(Decimal(12), Decimal("12.49")))["prediction"].sum() == 1
    assert connection.sql("SELECT current_setting('pandas_analyze_sample')").fetchall() == [(1000,)]


STEPS = range(40)
ORDERED_COLUMNS = {
    "period": pd.DataFrame({"x": pd.period_range("2020-01", periods=40, freq="M")}),
    "pandas float16": pd.DataFrame({"x": np.array(STEPS, "float16")}),
    "big-endian": pd.DataFrame({"x": np.array(STEPS, ">i4")}),
    "Polars time": pl.DataFrame({"x": [time(9, step) for step in STEPS]}),
    "Polars zone": pl.DataFrame({"x": STEPS})
    .cast(pl.Datetime("ms"))
    .cast(pl.Datetime("ns", "UTC")),
    "Arrow float16": pa.table({"x": np.array(STEPS, "float16")}),
    "Arrow decimal": pa.table({"x": pa.array(map(Decimal, STEPS), pa.decimal256(9, 2))}),
}


def with_column(frame, name, cells):
    if isinstance(frame, pa.Table):
        return frame.append_column(name, [cells])
    if isinstance(frame, pl.DataFrame):
        return frame.with_columns(pl.Series(name, cells))
    return frame.assign(**{name: cells})


@pytest.mark.parametrize("frame", ORDERED_COLUMNS.values(), ids=ORDERED_COLUMNS)
def test_a_type_that_duckdb_lacks_is_used(db, frame):
    labels = [step > 24 for step in STEPS]
    run = db.induce(with_column(frame, "y", labels), use="x", algorithm="sq")
    assert {rule.conditions for rule in run.rules} == {1}
    assert np.array(run.classify(frame)["prediction"]).tolist() == labels


def test_columns_that_no_rule_can_test_are_carried_along(db):
    waits = [timedelta(hours=step) for step in STEPS]
    frame = pl.DataFrame({"wait": waits, "x": [1, 2] * 20, "y": [*"pn"] * 20})
    run = db.induce(frame, holdout=0.25)
    assert "wait (INTERVAL)" in " ".join(run.notes)
    assert run.classify(frame)["wait"].to_list() == waits
    assert set(run.classify(frame, part="holdout")["wait"]) < set(waits)
    odd = pd.DataFrame({"x": [1, 2], "z": [1j, 2j], "span": pd.interval_range(0, 2)})
    assert run.classify(odd)[[*odd]].equals(odd)
