import gzip
import io
from datetime import date, datetime

import openpyxl
import pytest

ORANGE = (
    "name\tsize\tlegs\tlook\tkind\tw\tseen\n"
    "string\tc\td\tvery\\ dark light\tdiscrete\tcontinuous\tt\n"
    "meta\tunit=cm\t\t\tclass\tweight\ti\n"
    "ant\t0.5\t6\tvery dark\tNA\t1\t2026-01-15\n"
    "eel\t~\t?\tlight\tfish\t2\n"
)
RSES = """% a comment
TABLE "two rows"
ATTRIBUTES 3
 size numeric 1
 "eye colour" symbolic
 kind symbolic
OBJECTS 2
 1.5, 'dark blue', 1
# another
 MISSING\t"NULL" NULL
"""
ARFF = r"""% a comment
@RELATION 'a b'
@attribute 'the size' REAL % to the line's end
@attribute note string
@attribute seen date "dd.MM.yyyy 'at' HH:mm"
@attribute kind{ ' a', "b,c",
    007 }

@DATA
1.5, 'it\'s\n?', "15.01.2026 at 03:04", ' a'
?,'?',?,007 % a comment
"""
NAMES = """| classes
good, very  bad.
size: continuous. id: ignore.
colour: red, blue\\, light,
   v1.5.   | values
legs: discrete 9
"""


def test_orange_declares_types_roles_and_values(load):
    table = load(ORANGE, "t.tab")
    assert table.rows == [
        ("ant", 0.5, "6", "very dark", None, 1, date(2026, 1, 15)),
        ("eel", None, None, "light", "fish", 2, None),
    ]
    assert table.roles == {
        **dict.fromkeys(("name", "w", "seen"), "ignore"),
        "legs": "nominal",
        "look": "nominal",
        "kind": "target",
    }
    assert table.declared["look"].allowed == ("very dark", "light")


@pytest.mark.parametrize(
    "content", ["a\tb\nd\tc\n\t\n1\t2\n", "a\tb\nd\tc\n\n1\t2\n", "a\tb\n\nd\tc\n\nclass\n1\t2\n"]
)
def test_empty_lines_in_an_orange_header_cost_no_row(load, content):
    assert load(content, "t.tab").rows == [("1", 2)]


def test_orange_flags_in_one_row(load):
    table = load("C#a\tmS#b\tcD#c\td\n1\t2\t3\t4\n")
    assert (table.names, table.rows) == (list("abcd"), [(1, "2", "3", 4)])
    assert table.roles == {"b": "ignore", "c": "target"}


def test_plain_data_is_not_taken_for_orange(load):
    assert load("C#skill,b\nc,d\nc,m\n").rows == [("c", "d"), ("c", "m")]
    assert load("a\tb\nx\t1\ny\t2\n", "t.tab").first == ["x", "y"]


def test_a_file_with_arguments_gains_a_key_unless_it_has_one(load):
    header = "name\ty\tArguments\nstring\td\tstring\nmeta\tclass\tmeta\n"
    table = load(header + "frog\tp\t{legs}\nfrog\tn\n", "t.tab")
    assert table.rows == [(1, "frog", "p", "{legs}"), (2, "frog", "n", None)]
    assert table.roles == {"row": "ignore", "name": "ignore", "y": "target", "Arguments": "ignore"}
    assert load(header + "frog\tp\t{legs}\ntoad\tn\n", "t.tab").first == ["frog", "toad"]


def test_rses(load):
    table = load(RSES, "t.tab")
    assert table.names == ["size", "eye colour", "kind"]
    assert table.rows == [(1.5, "dark blue", "1"), (None, "NULL", None)]
    assert table.roles == {"eye colour": "nominal", "kind": "target"}


def test_arff(load):
    table = load(ARFF, "t.arff")
    assert table.rows == [
        (1.5, "it's\n?", datetime(2026, 1, 15, 3, 4), " a"),
        (None, "?", None, "007"),
    ]
    assert table.roles == {"note": "ignore", "kind": "target"}
    assert load(gzip.compress(ARFF.encode()), "t.txt.gz").rows == table.rows


def test_sparse_arff_means_zero_or_the_first_value_and_keeps_weights(load):
    table = load(
        "@relation r\n@attribute n numeric\n@attribute k {u,v}\n@data\n"
        "{1 v}\n{0 3, 1 ?}, {2.5}\n{}\n",
        "t.arff",
    )
    assert table.names == ["instance_weight", "n", "k"]
    assert table.rows == [(1, 0, "v"), (2.5, 3, None), (1, 0, "u")]


def test_an_undeclared_value_is_kept_and_pointed_out(load):
    table = load("@relation r\n@attribute k {u,v}\n@data\nw\n", "t.arff")
    assert table.first == ["w"]
    assert "does not declare: 'w'" in table.notes


@pytest.mark.parametrize("given", ["t.names", "t.data"])
def test_c45_loads_from_either_file(load, write, tmp_path, given):
    write(NAMES, "t.names")
    write("| rows\n1.5, 07, blue\\, light, 4, very bad.\n?,8,v1.5,?,good\n", "t.data")
    table = load(tmp_path / given)
    assert table.names == ["size", "id", "colour", "legs", "class"]
    assert table.rows == [
        (1.5, "07", "blue, light", "4", "very bad"),
        (None, "8", "v1.5", None, "good"),
    ]
    assert (table.roles["class"], table.roles["id"], table.notes) == ("target", "ignore", "")


def test_c50_names_its_class_among_the_attributes(load, write):
    write("y.\ny: p, n.\nx: continuous.\n", "t.names")
    table = load("p,1\n", "t.data")
    assert (table.rows, table.roles) == ([("p", 1)], {"y": "target"})


def test_json_lines_keeps_what_json_says(load):
    table = load(
        '\ufeff{"n": 9007199254740993, "code": "7", "ok": true, "a/b": "2026-01-15"}\r\n\n'
        '{"code": "?", "n": null, "tags": {"x": [1]}, "N": 1.5}',
        "t.jsonl",
    )
    assert table.names == ["n", "code", "ok", "a/b", "tags", "N_2"]
    assert table.rows == [
        (9007199254740993, "7", True, date(2026, 1, 15), None, None),
        (None, "?", None, None, '{"x":[1]}', 1.5),
    ]
    assert table.roles == {"tags": "ignore"}
    assert load('[{"a": 1},\n {"a": 2}]', "t.json").first == [1, 2]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def test_a_workbook_gives_its_table(load, refusal):
    rows = [
        ["Visits"],
        [],
        ["code", "kg", "seen", "ok", "text number"],
        ["007", 1.234, date(2026, 1, 15), True, "2,5"],
        [],
        [12, "#N/A", datetime(2026, 2, 3), False],
    ]
    content = workbook(cover=[["Read me"]], visits=rows, other=[["a", "b"], [1, 2]])
    table = load(content, "t.xlsx", decimal="comma")
    assert table.rows == [
        ("007", 1.234, date(2026, 1, 15), True, 2.5),
        ("12", None, date(2026, 2, 3), False, None),
    ]
    assert "--sheet names another: other, cover" in table.notes
    assert load(content, "t.xlsx", sheet="Other").rows == [(1, 2)]
    assert load(content, "t.xlsx", sheet="3").rows == [(1, 2)]
    assert "Did you mean 'visits'" in refusal(content, "t.xlsx", sheet="visit")


@pytest.mark.parametrize(
    ("content", "name", "baskets"),
    [
        ("a,b,,\na, b\n\nwhole milk\n", "t.csv", [["a", "b"], ["a", "b"], ["whole milk"]]),
        ("25 52 \r\n007\t1\n", "t.dat", [["25", "52"], ["007", "1"]]),
        ("whole milk\nrye bread\n", "t.csv", [["whole milk"], ["rye bread"]]),
        (
            '"nuts, salted";5" nail\nx;"a;""b"""\n',
            "t.txt",
            [["nuts, salted", '5" nail'], ["x", 'a;"b"']],
        ),
    ],
)
def test_baskets_load_as_a_long_table(load, content, name, baskets):
    table = load(content, name, baskets=True)
    assert (table.names, table.types) == (["basket", "item"], ["BIGINT", "VARCHAR"])
    assert table.rows == [(n, item) for n, items in enumerate(baskets, 1) for item in items]


BROKEN = [
    (ORANGE.replace("0.5", "big"), "t.tab", "column size, data row 1: 'big' is not a number"),
    (RSES.replace("OBJECTS 2", "OBJECTS 3"), "t.tab", "2 rows, but OBJECTS says 3"),
    (RSES.replace("1.5, ", ""), "t.tab", "line 8: the row has 2 values"),
    (ARFF + "1,2\n", "t.arff", "line 12: the row has 2 values"),
    (ARFF + "1,'x\n", "t.arff", "line 12: a quote"),
    (ARFF + "{9 1}\n", "t.arff", "line 12: '9' is no index"),
    (ARFF.replace("string", "relational"), "t.arff", "line 4: note is relational"),
    (ARFF.replace("15.01", "31.02"), "t.arff", "is not a date"),
    (ARFF.partition("@DATA")[0], "t.arff", "no @data"),
    (NAMES, "alone.names", "side by side"),
    ('{"a": 1}\n{"a": \n', "t.jsonl", "line 2"),
    ('{"a": 1}\n[2]\n', "t.jsonl", "line 2: the line is not a JSON object"),
    ('{"a": 1, "a": 2}\n', "t.jsonl", "line 1: a key occurs twice"),
    (workbook(s=[["a"], ["=1+1"]]), "t.xlsx", "cell A2: the formula has no stored result"),
    (workbook(s=[["a"]])[:900], "t.xlsx", "damaged"),
    (workbook(s=[]), "t.xlsx", "empty"),
    (b"PAR1\0\0\0", "t.parquet", "damaged"),
    ('a,b\nc,"d\n', "t.basket", "line 2: a quote"),
]


@pytest.mark.parametrize(("content", "name", "cause"), BROKEN, ids=[case[2] for case in BROKEN])
def test_a_broken_file_is_refused_with_its_cause(refusal, content, name, cause):
    assert cause in refusal(content, name)
