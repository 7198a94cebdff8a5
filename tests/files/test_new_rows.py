"""A run reads new rows as it read its own, and says when they do not fit."""

import csv
from datetime import date
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import sqlsq
from sqlsq import SqlsqError
from sqlsq.store.inputs import Census

CASES = Path(__file__).parent / "cases"
NOTES = []


@pytest.fixture(scope="module")
def db():
    with sqlsq.connect(threads=1, events=sqlsq.Events(on_note=NOTES.append)) as database:
        yield database


@pytest.fixture(scope="module")
def plans(db):
    db.sql(
        "CREATE TABLE plans AS SELECT ['Basic', 'Team', 'Pro'][i % 3 + 1] AS tier, i % 7 AS k,"
        " if(i % 3 = 0, 'leaves', 'stays') AS y FROM range(900) t(i)"
    )
    return db.induce("plans")


def predictions(run, source, **options):
    NOTES.clear()
    result = run.classify(source, **options)
    if isinstance(result, pd.DataFrame):
        return list(result["prediction"])
    return [label for (label,) in result.project("prediction").fetchall()]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "given", "first", "expected"),
    [
        ("comma", {}, [3500, 900], ["p", "n"]),
        ("sentinel", {"missing": ["-999"]}, [None, 30], ["p", "n"]),
        ("day-first", {}, [date(2024, 9, 1), date(2024, 10, 2)], ["b", "b"]),
        ("bool", {}, ["true", "false"], ["p", "n"]),
        ("padded", {}, [9, 40, 3], ["yes", "yes", "no"]),
    ],
)
def test_new_rows_are_read_as_the_loaded_file_was(db, case, given, first, expected):
    db.load(CASES / f"{case}-train.csv", case, **given)
    run, new = db.induce(case), CASES / f"{case}-new.csv"
    assert [row[0] for row in run.classify(new).fetchall()] == first
    assert predictions(run, new) == expected
    assert [each.prediction for each in run.explain(new, "true")] == expected


def test_a_query_over_a_loaded_file_remembers_that_file(db):
    db.load(CASES / "comma-train.csv", "amounts")
    assert predictions(db.induce("FROM amounts WHERE amt > 0"), CASES / "comma-new.csv") == [
        "p",
        "n",
    ]


def test_a_file_of_another_make_is_read_by_its_own_signs(db, write):
    run = db.induce(CASES / "comma-train.csv")
    assert predictions(run, write("amt\n3.500\n")) == ["p"]
    assert predictions(run, write("amt,z\n3.500,a\n")) == ["n"]
    assert predictions(run, write("amt;z\n3.500;a\n"), reading=sqlsq.ReadOptions(decimal=".")) == [
        "n"
    ]


def test_a_stored_fraction_has_a_point_whatever_the_run_remembers(db, write):
    run = db.induce(CASES / "comma-train.csv")
    assert predictions(run, write('{"amt": 3.125}\n{"amt": "NA"}\n', "t.jsonl"))[0] == "n"


def test_an_unused_column_that_was_text_does_not_become_numbers(db, write):
    rows = "".join(f"K{n},{n},{n > 20}\n" for n in range(5, 40))
    run = db.induce(write(f"cust,amt,y\n{rows}", "keys.csv"), ignore="cust")
    assert run.classify(write("cust,amt\n12E3,1\n")).fetchall()[0][0] == "12E3"


def test_a_missing_number_is_missing_in_a_frame_too(db):
    run = db.induce(CASES / "sentinel-train.csv", reading=sqlsq.ReadOptions(missing=["-999"]))
    assert predictions(run, pd.DataFrame({"age": [-999.0, 30]})) == ["p", "n"]


def test_a_table_that_holds_the_missing_number_is_refused(db):
    run = db.induce(CASES / "sentinel-train.csv", reading=sqlsq.ReadOptions(missing=["-999"]))
    with pytest.raises(SqlsqError, match="'age' holds -999 in 1 row"):
        run.classify(db.load(CASES / "sentinel-new.csv").table)


def test_the_choice_of_years_is_remembered(db, write):
    rows = "".join(f"1/15/{year},{'old' if year < 60 else 'young'}\n" for year in range(40, 99))
    run = db.induce(
        write(f"born,y\n{rows}", "born.csv"), reading=sqlsq.ReadOptions(first_year=1930)
    )
    assert predictions(run, write("born\n2/3/45\n2/3/80\n")) == ["old", "young"]


def test_the_span_of_years_is_remembered(db, write):
    run = db.induce(CASES / "births.csv")
    rows = run.classify(write("born\n01-Jan-35\n")).fetchall()
    assert rows[0][0] == date(1935, 1, 1)


def test_compact_dates_and_months_get_thresholds(db):
    assert "sold > 2024-08-31" in db.induce(CASES / "compact.csv").rules[0].text
    assert predictions(db.induce(CASES / "months.csv"), CASES / "months-new.csv") == [
        "late",
        "paid",
    ]


def test_what_is_assumed_of_new_cells_is_said(db, write):
    predictions(db.induce(CASES / "percent.csv"), write("rate\n0.1975\n"))
    assert "to be in '%'" in NOTES[0]
    rows = "SELECT TIMESTAMPTZ '2024-01-01' + to_hours(i) AS t, i > 20 AS y FROM range(40) r(i)"
    predictions(db.induce(rows), write("t\n2024-01-01 20:30:00\n"))
    assert "taken to be in your own" in NOTES[0]


def test_a_unit_must_be_the_trained_one(db, write, tmp_path):
    run = db.induce(CASES / "percent.csv")
    expected = predictions(run, write("rate\n5.5%\n19.75%\n"))
    assert expected == ["paid", "late"]
    book = openpyxl.Workbook()
    for row in (["rate"], [0.055], [0.1975]):
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "0.00%"
    book.save(tmp_path / "shares.xlsx")
    assert predictions(run, tmp_path / "shares.xlsx") == expected
    with pytest.raises(SqlsqError, match="had the unit '%'"):
        run.classify(write("rate\n$5\n"))


@pytest.mark.parametrize(
    "new",
    [CASES / "bool-new.xlsx", pd.DataFrame({"vip": [True, False]}), pd.DataFrame({"vip": [1, 0]})],
    ids=["workbook", "booleans", "numbers"],
)
def test_another_spelling_of_a_value_is_that_value(db, new):
    assert predictions(db.induce(CASES / "bool-train.csv"), new) == ["p", "n"]


def test_a_number_is_the_code_that_it_spells_unless_there_are_two(db):
    codes = ["1", "x", "2.5", "2.50"]
    run = db.induce(pd.DataFrame({"code": codes * 20, "y": [*"pnnp"] * 20}), algorithm="sq")
    new = pd.DataFrame({"code": [1.0, 2.5]})
    assert predictions(run, new) == ["p", "n"]
    run.classify(pd.DataFrame({"code": ["2.500"]}))
    assert "never saw" in NOTES[-1]


def test_a_run_keeps_a_census_of_the_columns_that_it_tests(plans):
    assert plans.input.columns == {"tier": Census(900, 0, {"Basic": 300, "Pro": 300, "Team": 300})}


@pytest.mark.parametrize(
    ("tier", "cause"),
    [
        ("lower(tier)", r"never saw .* 'basic' \(it knows 'Basic'\)"),
        ("NULL::VARCHAR", "is missing"),
    ],
)
def test_a_broken_column_is_refused(db, plans, tier, cause):
    db.sql(f"CREATE OR REPLACE TABLE feed AS SELECT * REPLACE ({tier} AS tier) FROM plans")
    for apply in (plans.classify, plans.evaluate):
        with pytest.raises(SqlsqError, match=f"'tier' .*{cause}.*--force"):
            apply("feed")
    with pytest.raises(SqlsqError, match="--force"):
        plans.classify("feed", limit=5)
    assert len(predictions(plans, "feed", force=True)) == 900
    assert len(predictions(plans, "FROM feed LIMIT 99")) == 99
    assert "99 of 99 rows (100%)" in NOTES[0]


def test_a_smaller_rise_is_noted_with_its_share(plans):
    predictions(plans, "SELECT if(k = 0, NULL, tier) AS tier FROM plans")
    assert NOTES == [
        "The column 'tier' is missing in 129 of 900 rows (14%), against 0% in training."
    ]
    predictions(plans, "plans")
    assert NOTES == []


def test_a_column_that_was_mostly_missing_may_stay_so(db):
    rows = "SELECT if(i % 50 = 0, 'x', NULL) AS flag, i % 50 = 0 AS y FROM range({}) t(i)"
    run = db.induce(rows.format(2000))
    assert sum(predictions(run, rows.format(200))) == 4
    assert NOTES == []


def test_labels_that_were_never_seen(db, write):
    run = db.induce(CASES / "labels-train.csv")
    with pytest.raises(SqlsqError, match=r"never saw in 4 of 4 rows \(100%\): 'high.', 'low.'"):
        run.evaluate(CASES / "labels-test.csv")
    assert len(run.evaluations) == 1
    assert run.evaluate(write("hours,band\n22,LOW\n58,High\n40,middle\n")).correct == 2
    assert "1 of 3 rows (33%): 'middle'" in NOTES[-1]


def test_columns_that_no_rule_uses_come_out_as_they_went_in(db, write, tmp_path):
    run, output = db.induce(CASES / "untouched-train.csv"), tmp_path / "out.csv"
    lines = [*(CASES / "untouched-new.csv").read_text().splitlines(), "?, 1 ,-5%,007,,3"]
    new = write("\n".join(lines))
    run.classify(new, output=output)
    written = output.read_text().splitlines()
    assert [line[: len(own)] for line, own in zip(written, lines, strict=True)] == lines
    run.classify(write("cust,n,amt\n12E3,4,70\n45E2,,10\n"), into="scored")
    assert db.sql("SELECT cust, n FROM scored").rows == (("12E3", 4), ("45E2", None))


def test_a_formula_that_went_in_comes_out_as_text(db, write, tmp_path):
    run, output = db.induce(CASES / "untouched-train.csv"), tmp_path / "out.csv"
    run.classify(write("note,amt\n=1+1,70\n -A1,70\n'=2,70\n"), output=output)
    assert [row[0] for row in csv.reader(output.read_text().splitlines())][1:] == [
        "'=1+1",
        "' -A1",
        "'=2",
    ]


def test_two_spellings_of_a_class_stay_two(db, write):
    rows = "".join(f"{n},{'1.1' if n < 20 else '1.10'}\n" for n in range(5, 40) for _ in "ab")
    path = write(f"size,version\n{rows}", "versions.csv")
    for _ in range(2):
        assert sorted(db.induce(path).model.classes) == ["1.1", "1.10"]


@pytest.mark.parametrize("is_loaded", [False, True])
def test_two_spellings_of_an_item_stay_two(db, is_loaded):
    path = CASES / "item-codes.csv"
    source = db.load(path, "skus").table if is_loaded else path
    run = db.associate(source, transaction="order", item="sku")
    assert {(*rule["antecedent"], *rule["consequent"]) for rule in run.records()} >= {
        ("1.1", "2.1"),
        ("1.10", "3.1"),
    }


@pytest.mark.parametrize(("town", "label"), [("Zürich", "p"), ("Città", "p"), ("Bern", "spät")])
def test_utf8_is_refused_by_a_run_that_learned_another_encoding(db, write, town, label):
    rows = "town,y\n" + f"{town},{label}\nOslo,n\nRoma,n\n" * 9
    old = write(rows.encode("cp1252"), f"{town}.csv")
    run, new = db.induce(old, reading=sqlsq.ReadOptions(encoding="cp1252")), write(rows)
    for apply in (run.evaluate, run.classify) if label == "p" else (run.evaluate,):
        with pytest.raises(SqlsqError, match="--encoding utf-8"):
            apply(new)
    assert run.evaluate(old).wrong == 0
    assert run.evaluate(new, reading=sqlsq.ReadOptions(encoding="utf-8")).wrong == 0
