from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest

from sqlsq import SqlsqError
from sqlsq.db.scratch import Scratch
from sqlsq.files import ReadOptions, read_temporary

JAN_15, FEB_3 = date(2026, 1, 15), date(2026, 2, 3)
APRIL, AT_3 = date(2026, 4, 1), datetime(2026, 1, 15, 3, 4, 5)


def column(*cells):
    return "v;other\n" + "".join(f"{cell};x\n" for cell in cells)


@pytest.mark.parametrize(
    ("cells", "type_", "values"),
    [
        (["1", "-2", "+3", "−4"], "BIGINT", [1, -2, 3, -4]),
        (["１２．５", "－３", "4"], "DOUBLE", [12.5, -3, 4]),
        (["２０２６／１／１５"], "DATE", [JAN_15]),
        (["9007199254740993", "1"], "BIGINT", [9007199254740993, 1]),
        (["1", "NA", "None", "n/a", "#DIV/0!", "?", ""], "BIGINT", [1, *[None] * 6]),
        (["1", ".5", "1e3", "-inf", "NaN"], "DOUBLE", [1, 0.5, 1000, float("-inf"), None]),
        (["1.234", "2.50"], "DOUBLE", [1.234, 2.5]),
        (["11.5%", "7 %", "-2%", "0"], "DOUBLE", [11.5, 7, -2, 0]),
        (["$2,301", "-$5", "$-6", "($7)", "$(8)", "9"], "BIGINT", [2301, -5, -6, -7, -8, 9]),
        (["1.234,50 €", "€3,00"], "DOUBLE", [1234.5, 3]),
        (["(45.00)", "1,200.10", "3.50-"], "DOUBLE", [-45, 1200.1, -3.5]),
        (["5 kg", "6.5kg", "NA"], "DOUBLE", [5, 6.5, None]),
        (["EUR 5", "6 EUR"], "BIGINT", [5, 6]),
        (["0", "01", "09", "40"], "BIGINT", [0, 1, 9, 40]),
        (["9:05", "23:59"], "TIME", [time(9, 5), time(23, 59)]),
        (["12:05 AM", "1:30pm"], "TIME", [time(0, 5), time(13, 30)]),
        (["0.30000000000000004"], "DOUBLE", [0.1 + 0.2]),
        (["1,5", "1,234", "1.234,5", "1 000,25"], "DOUBLE", [1.5, 1.234, 1234.5, 1000.25]),
        (["1,234", "1,234.5", "1'000"], "DOUBLE", [1234, 1234.5, 1000]),
        (["1,234", "1,234,567"], "BIGINT", [1234, 1234567]),
        (["12345678901234567.89"], "DECIMAL(38,2)", [Decimal("12345678901234567.89")]),
        (["9007199254740993", "0.5"], "DECIMAL(38,1)", [9007199254740993, Decimal("0.5")]),
        (["15/01/2026", "3/2/2026"], "DATE", [JAN_15, FEB_3]),
        (["1/15/26", "2/3/26"], "DATE", [JAN_15, FEB_3]),
        (["3. 2. 2026", "2026-01-15", "2026/01/15"], "DATE", [FEB_3, JAN_15, JAN_15]),
        (["15 Jan 2026", "February 3rd, 2026", "03-Feb-26"], "DATE", [JAN_15, FEB_3, FEB_3]),
        (["1/15/2026 3:04 PM"], "TIMESTAMP", [datetime(2026, 1, 15, 15, 4)]),
        (["2026-01-15T03:04"], "TIMESTAMP", [datetime(2026, 1, 15, 3, 4)]),
        (
            ["2026-01-15 03:04:05+02:00"],
            "TIMESTAMP WITH TIME ZONE",
            [datetime(2026, 1, 15, 1, 4, 5, tzinfo=UTC)],
        ),
        (["20260115T000000", "20260203T000000"], "DATE", [JAN_15, FEB_3]),
        (["20260115T030405", "20260115T0304"], "TIMESTAMP", [AT_3, AT_3.replace(second=0)]),
        (["Thu, 15 Jan 2026", "03FEB2026", "2026-Feb-3"], "DATE", [JAN_15, FEB_3, FEB_3]),
        (["Apr-2026", "April 2026", "2026 Apr", "2026-04", "4/2026"], "DATE", [APRIL] * 5),
        (["2026M04", "2026-Q2", "Q2 2026", "NA"], "DATE", [APRIL, APRIL, APRIL, None]),
        (["Sept 2026", "3 Sept 2026"], "DATE", [date(2026, 9, 1), date(2026, 9, 3)]),
        (
            ["20260115T030405Z", "2026-01-15 03:04:05 UTC", "2026-01-15 04:04:05.000000001 +0100"],
            "TIMESTAMP WITH TIME ZONE",
            [AT_3.replace(tzinfo=UTC)] * 3,
        ),
        (["03:04:05"], "TIME", [time(3, 4, 5)]),
    ],
)
def test_a_column_is_typed_from_its_values(load, cells, type_, values):
    table = load(column(*cells))
    assert (table.types[0], table.first) == (type_, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["yes", "no"],
        ["t", "f"],
        ["true", "false"],
        ["007", "7"],
        ["007", "0123", "45", "0"],
        ["01", "02", "12"],
        ["0", "01", "1"],
        ["$5", "€6"],
        ["5 kg", "6 lb"],
        ["1.2 million", "500"],
        ["5%", "0.07"],
        ["12A", "14A"],
        ["25:10", "3:10"],
        ["NA", "DE", "None"],
        ["NA", "None"],
        ["0x10", "1_000"],
        ["1e400", "1"],
        ["+420601123456", "+48601123456"],
        ["601 123 456", "602 123 456"],
        ["192.168.100.200", "10.100.100.100"],
        ["1.2.10", "1.3.11"],
        ["10-19", "20-29"],
        ["2009-10", "2010-11"],
        ["1000-01", "2000-02"],
        ["Nov-2022", "later"],
        ["12345678901234567890123", "1"],
        ["1.5", "2,5"],
        ["2026-02-30", "2026-01-01"],
        ["13/01/2026", "01/13/2026"],
        ["2026-01-15 03:04:05Z", "2026-01-15 03:04:05"],
    ],
    ids=" ".join,
)
def test_what_only_looks_like_a_type_stays_text(load, cells):
    table = load(column(*cells))
    assert (table.types[0], table.first) == ("VARCHAR", cells)


@pytest.mark.parametrize(
    ("usual", "late", "type_", "value"),
    [
        ("1", "1.6", "DOUBLE", 1.6),
        ("1", "007", "VARCHAR", "007"),
        ("1", "NA", "BIGINT", None),
        ("1", '""', "BIGINT", None),
        ("1.5", "about 2", "VARCHAR", "about 2"),
        ("1.5", "0.12345678901234567891", "DECIMAL(38,20)", Decimal("0.12345678901234567891")),
        ("", "5", "BIGINT", 5),
        ("word", " padded ", "VARCHAR", "padded"),
        ("word", "?", "VARCHAR", None),
        ("2026-01-15", "2026-01-15 03:04:00", "TIMESTAMP", datetime(2026, 1, 15, 3, 4)),
        ("2026-01-15", "2026-13-01", "VARCHAR", "2026-13-01"),
    ],
)
def test_a_late_cell_counts_as_much_as_an_early_one(load, usual, late, type_, value):
    table = load(column(*[usual] * 2500, late))
    assert (table.types[0], table.first[-1], len(table.rows)) == (type_, value, 2501)


def test_a_thousand_or_a_fraction_needs_an_option(load, refusal):
    content = column("12", "1,234")
    assert "column v, data row 2: '1,234' may be 1234 (--decimal point)" in refusal(content)
    assert load(content, decimal="point").first == [12, 1234]
    assert load(content, decimal="comma").first == [12, 1.234]
    assert load(content, text=["V"]).first == ["12", "1,234"]


def test_a_point_among_decimal_commas_needs_an_option(load, refusal):
    content = "a;b\n1.500;2,5\n"
    assert "--decimal" in refusal(content)
    assert load(content, decimal="comma").rows == [(1500, 2.5)]


def test_day_or_month_first_needs_an_option_or_another_column(load, refusal):
    content = column("03/02/2026")
    assert "--date-format %d/%m/%Y or --date-format %m/%d/%Y" in refusal(content)
    assert load(content, date_format="%d/%m/%Y").first == [FEB_3]
    assert load("a,b\n02/03/2026,01/15/2026\n").rows == [(FEB_3, JAN_15)]


def test_a_date_format_gives_its_order_to_other_spellings(load):
    table = load("a,b\n03/02/2026 3:04,3-2-2026\n03/02/26,3-2-2026\n", date_format="%d/%m/%Y")
    assert table.rows == [(datetime(2026, 2, 3, 3, 4), FEB_3), (datetime(2026, 2, 3), FEB_3)]


def test_a_date_format_reads_the_columns_that_fit_it(load, refusal):
    assert load("d,n\n20260115,5\n", date_format="%Y%m%d").rows == [(JAN_15, 5)]
    assert "no column" in refusal("d,n\n20260115,5\n", date_format="%d.%m.%Y")


def test_missing_names_further_spellings(load):
    assert load("a,b\n-999,unknown\n5,x\n", missing=["-999", "unknown"]).rows == [
        (None, None),
        (5, "x"),
    ]


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["1", "2", "3", "about 4"], "'about 4' is not a number"),
        (["$5", "$6"], "without the unit '$'"),
        (["$5", "$6", "€7"], "'€7' does not fit"),
        (["007", "45"], "'007' looks like a code. --number v reads numbers"),
        (["Nov-2022"], "Read 'Nov-2022' in v as 2022-11-01."),
        (["Nov-22", "Dec-22"], "if 'Dec-22' is a date, spell it out with --date-format"),
        (["1", "NA"], "Read as missing: 'NA' in v"),
        (["0.12345678901234567891", "1e100"], "rounded"),
    ],
)
def test_a_surprise_is_noted(load, cells, said):
    assert said in load(column(*cells)).notes


@pytest.fixture
def read_as(shared, write):
    def read_as(type_, *cells):
        path = write(column(*cells))
        table = read_temporary(
            Scratch(shared.session), path, options=ReadOptions(), types={"V": type_}
        )
        return table.columns[0].type, [row[0] for row in shared.sql(f"FROM {table.sql}").rows]

    return read_as


@pytest.mark.parametrize(
    ("trained", "cells", "type_", "values"),
    [
        ("VARCHAR", ["7", "10"], "VARCHAR", ["7", "10"]),
        ("ENUM('1', '2')", ["1"], "VARCHAR", ["1"]),
        ("BOOLEAN", ["TRUE", "no", "1", "NA"], "BOOLEAN", [True, False, True, None]),
        ("DATE", ["15.01.2026"], "DATE", [JAN_15]),
        ("TIMESTAMP", ["2026-01-15"], "TIMESTAMP", [datetime(2026, 1, 15)]),
        ("INTEGER", ["2", "2.5"], "DOUBLE", [2, 2.5]),
        ("TINYINT", ["007", "3000"], "BIGINT", [7, 3000]),
        ("FLOAT", ["1"], "FLOAT", [1]),
        ("DECIMAL(4,1)", ["0.125"], "DECIMAL(38,3)", [Decimal("0.125")]),
        ("SMALLINT", ["", "NA"], "SMALLINT", [None, None]),
    ],
)
def test_a_file_is_read_with_a_runs_types(read_as, trained, cells, type_, values):
    assert read_as(trained, *cells) == (type_, values)


@pytest.mark.parametrize("trained", ["BIGINT", "DOUBLE", "BOOLEAN", "DATE"])
def test_a_cell_that_cannot_be_of_the_runs_type_is_refused(read_as, trained):
    with pytest.raises(SqlsqError, match="column v, data row 2: 'old' is not"):
        read_as(trained, "", "old")


def test_codes_can_be_read_as_numbers(load):
    assert load(column("007", "45"), number=["v"]).first == [7, 45]


def test_a_missing_number_is_missing_in_any_spelling(load):
    assert load(column("-999,00", "1,5"), missing=["-999"]).first == [None, 1.5]
