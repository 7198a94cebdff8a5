"""Files as people publish them: with units, notes, merged cells and other programs' habits."""

import json
import re
import zipfile
from datetime import date, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from sqlsq import SqlsqError

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize(
    ("name", "first", "said"),
    [
        ("percent.csv", [11.5, 19.75], "rate as numbers, without the unit '%'"),
        ("currency.csv", [2301, 4279], "balance as numbers, without the unit '$'"),
        ("padded-train.csv", [0, 1], ""),
        ("footnote.csv", [1, 3], "1 line under the table, from 'Source: office"),
        ("wrapped.json", [1, 2], "the rows under 'data'"),
        ("by-column.json", [1, 2], ""),
        ("two-digit-years.csv", [date(1955, 1, 15), date(1968, 3, 20)], "as 1955 to 1972"),
    ],
)
def test_a_file_is_read_as_it_was_meant(load, name, first, said):
    table = load(CASES / name)
    assert table.first[:2] == first
    assert said in table.notes


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("semicolon-thousands.csv", r"may be 1234 \(--decimal comma\)"),
        ("no-header.data", "line 1: this looks like data.* --no-header"),
        (
            "ragged.txt",
            "line 2: the row has 4 cells, but the first row has 5, so the file is ragged",
        ),
    ],
)
def test_a_file_that_cannot_tell_is_refused(refusal, name, cause):
    assert re.search(cause, refusal(CASES / name))


def test_a_point_among_semicolons_is_settled_by_another_column(load):
    assert load("a;b\n1.234;2.5\n").rows == [(1.234, 2.5)]
    assert load("a,b\n1.234,2\n").rows == [(1.234, 2)]


def test_a_column_that_holds_its_own_name_has_a_header(load):
    assert load("tea,jam\ntea,\n,jam\ntea,jam\n").names == ["tea", "jam"]
    assert load("a,b,y\n" + "a,b,p\nb,a,n\n" * 2).names == ["a", "b", "y"]


def test_a_key_that_the_first_object_lacks_keeps_its_place(load):
    assert load('{"a": 1, "y": 2}\n{"a": 1, "b": 3, "y": 2}\n', "t.jsonl").names == ["a", "b", "y"]


def test_saved_text_that_looks_like_an_amount_or_a_note_stays_text(load, shared, tmp_path):
    frame = pd.DataFrame({"dose": ["5 mg", "10 mg"], "at": ["9:05", "9:10"], "q": "2024Q1", "n": 1})
    for saved in (frame, pd.DataFrame({"remark": ["fine", "Note: see above"]})):
        shared.save(saved, tmp_path / "saved.csv", replace=True)
        assert load(tmp_path / "saved.csv").rows == list(saved.itertuples(index=False, name=None))


def test_saving_says_how_to_load_text_that_it_cannot_mark(shared, tmp_path):
    notes = []
    with shared.session.events.collecting(notes):
        shared.save(pd.DataFrame({"a b": ["1.1", "1.10"]}), tmp_path / "saved.csv")
    assert notes == ["To keep its text as it is, load the file with --text 'a b'."]


@pytest.mark.parametrize(
    "ending",
    [
        ",,\nFigures for 2024 are provisional,,\n",
        "Note: a, b, c and d are estimates\n* see above\n",
    ],
)
def test_notes_under_a_table_are_no_rows(load, ending):
    table = load(f"a,b,y\n1,2,x\n3,4,z\n{ending}")
    assert table.rows == [(1, 2, "x"), (3, 4, "z")]
    assert "under the table" in table.notes


def test_a_last_row_with_one_cell_is_data(load):
    assert load("name,n\nAnn Lee,1\nBob Ray,\n").first == ["Ann Lee", "Bob Ray"]


def test_two_digit_years_can_be_moved(load):
    table = load(CASES / "two-digit-years.csv", first_year=1969)
    assert [day.year for day in table.first] == [2055, 2068, 1972]
    assert load("d\n3.2.1890\n03.02.55\n", first_year=1900).first == [
        date(1890, 2, 3),
        date(1955, 2, 3),
    ]


def test_births_are_not_in_the_future(load):
    years = [day.year for day in load(CASES / "births.csv").first]
    assert (min(years), max(years)) == (1945, 1994)


@pytest.mark.parametrize(
    ("first", "last", "step"), [(-97, -30, 1), (-99, 0, 1), (-35, -20, 1), (0, 8, 1), (-61, -6, 55)]
)
def test_two_digit_years_form_one_span(load, first, last, step):
    years = [date.today().year + ahead for ahead in range(first, last + 1, step)]
    rows = "d\n" + "".join(f"15/01/{year % 100:02}\n" for year in years)
    for options in ({}, {"date_format": "%d/%m/%y"}):
        assert [day.year for day in load(rows, **options).first] == years


def test_arff_counts_two_digit_years_as_java_does(load):
    years = [date.today().year - 79, date.today().year + 19]
    rows = "".join(f"{year % 100:02}-01-15\n" for year in years)
    table = load(f"@relation r\n@attribute born date yy-MM-dd\n@data\n{rows}", "t.arff")
    assert [day.year for day in table.first] == years


def test_keel_is_read_as_arff(load):
    table = load(CASES / "keel.dat")
    assert (table.rows[0], table.roles) == ((0.1, "ok"), {"State": "target"})
    header = (
        "@relation r\n@attribute y{a,b}\n@attribute n integer[0,9]\n@inputs n\n@output y\n@data"
    )
    table = load(f"{header}\na, <null>\n", "t.dat")
    assert (table.rows, table.roles) == ([("a", None)], {"y": "target"})


def test_orange_has_more_words_for_missing(load, shared, tmp_path):
    assert load("a\ty\nd\td\n\tclass\nNA\tp\nnan\tp\n.\tn\nx\tn\n", "t.tab").first == [
        *[None] * 3,
        "x",
    ]
    shared.save(pd.DataFrame({"a": ["NA", "'NA", "."], "y": "p"}), tmp_path / "saved.tab")
    assert load(tmp_path / "saved.tab").first == ["NA", "'NA", "."]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "list"])
def test_a_table_in_one_json_object(load, orient):
    frame = pd.DataFrame({"a": [1, 2], "y": ["x", "z"]})
    if orient == "list":
        content = json.dumps(frame.to_dict(orient))
    else:
        content = frame.to_json(orient=orient, index=False if orient == "table" else None)
    assert load(content, "t.json").rows == [(1, "x"), (2, "z")]


@pytest.mark.parametrize("form", ["{}", "[{}]", '{{"rows": [{}]}}'])
def test_json_says_when_it_rounds(load, form):
    assert "rounded" in load(form.format('{"a": 12345678901234567.89}'), "t.json").notes
    assert "rounded" not in load(form.format('{"a": 0.30000000000000004}'), "t.json").notes


def test_several_tables_in_one_json_object_are_named(refusal):
    assert "'a', 'b'" in refusal('{"a": [{"x": 1}], "b": [{"x": 2}]}', "t.json")


def test_a_merged_cell_fills_its_range(load):
    table = load(CASES / "merged-cells.xlsx")
    assert [row[:2] for row in table.rows] == [("n0", "N"), ("n1", "N"), ("n2", "S"), ("n3", "S")]


def test_two_rows_of_names_are_joined(load):
    table = load(CASES / "two-header-rows.xlsx")
    assert (table.names, len(table.rows)) == (["name", "Money q1", "Money q2", "y"], 4)
    table = load(",In,,Out,\nname,q1,q2,q1,q2\na,1,2,3,4\nb,5,6,7,8\n")
    assert table.names == ["name", "In q1", "In q2", "Out q1", "Out q2"]


def test_a_second_row_of_names_is_no_class(load, refusal):
    assert "--header-line 2" in refusal(CASES / "two-headers.csv")
    lower, upper = (load(CASES / "two-headers.csv", header_line=line) for line in (2, 1))
    assert (lower.names[-1], upper.names[-1]) == ("outcome", "T")
    assert lower.rows == upper.rows
    assert {row[-1] for row in lower.rows} == {"paid", "lost"}


@pytest.mark.parametrize(
    "content",
    [
        "Q1,Q2,Q3\nAge,Income,Bought\n{id:a},{id:b},{id:c}\n" + "1,2,x\n3,4,z\n" * 2,
        "V1,V2\ncolour,outcome\n" + "red,p\nblue,n\n" * 20,
    ],
)
def test_further_names_are_seen_over_numbers_and_over_words(load, refusal, content):
    assert "second row of names" in refusal(content)
    assert len(set(load(content, header_line=1).rows)) == 2


def test_a_first_row_with_one_stray_word_is_data(load):
    assert len(load("name,age,y\nAnn,unknown,rare\nBob,1,p\nCy,2,p\nDi,3,n\n").rows) == 4


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_the_header_of_a_joined_file_is_no_row(load, mark):
    part = "n,y\n1,p\n2,n\n"
    table = load(part + mark + part)
    assert (table.first, table.notes) == (
        [1, 2, 1, 2],
        "Skipped 1 repeat of the header among the rows.",
    )


def test_a_title_among_the_rows_is_quoted(refusal, tmp_path):
    said = "'Older loans' looks like a title"
    assert f"line 65: {said}" in refusal(CASES / "sections.csv")
    many = "".join(f"{n},a,p\n" for n in range(3000))
    assert f"line 3002: {said}" in refusal(f"id,x,y\n{many}Older loans,,\n{many}")
    assert said in refusal("name,x,y\nAnn,1,p\n,,\nOlder loans,,\nBob,2,n\n")
    rows = ["id", "y"], [1, "p"], ["Older loans"], [2, "n"]
    assert said in refusal(workbook(tmp_path / "t.xlsx", *rows))


def test_an_orange_file_has_no_row_of_totals(load):
    assert len(load("a\tn\nd\tc\nclass\t\nx\t1\nz\t2\nTotal\t3\n", "t.tab").rows) == 3


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_a_workbooks_own_spellings(load, tmp_path):
    rows = [["#N/A", "a_x000D_\nb", -timedelta(minutes=90)], ["x", "c", timedelta(minutes=30)]]
    table = load(workbook(tmp_path / "t.xlsx", ["a", "b", "c"], *rows))
    assert table.rows[0] == (None, "a\r\nb", "-1:30:00")


def test_a_duration_keeps_its_hours_and_its_fraction(load, tmp_path):
    rows = ["d"], [timedelta(hours=36)], [timedelta(seconds=1.5)]
    assert load(workbook(tmp_path / "t.xlsx", *rows)).first == ["36:00:00", "0:00:01.500000"]


@pytest.mark.parametrize("result", [b"0", b"2"])
def test_formulas_whose_results_are_all_placeholders_are_refused(load, tmp_path, result):
    path = tmp_path / "t.xlsx"
    with (
        zipfile.ZipFile(workbook(tmp_path / "bare.xlsx", ["a", "b"], [1, "=A2*2"])) as bare,
        zipfile.ZipFile(path, "w") as filled,
    ):
        for name in bare.namelist():
            filled.writestr(name, re.sub(b"<v ?/>|<v></v>", b"<v>%b</v>" % result, bare.read(name)))
    if result == b"2":
        assert load(path).rows == [(1, 2)]
    else:
        with pytest.raises(SqlsqError, match="cell B2: the formula has no stored result"):
            load(path)
