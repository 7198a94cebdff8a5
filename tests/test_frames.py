"""pandas, Polars and Arrow tables in and out, and rules in a notebook."""

from datetime import date
from xml.etree import ElementTree

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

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
