"""Any few rows of a file, saved as it was, get the predictions of the same rows in its table."""

import csv
import json
import random
from dataclasses import dataclass
from datetime import date, timedelta

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlsq

NAMES = ["amount", "day", "code", "y"]
NUMBERS = {
    "point": str,
    "comma": lambda x: str(x).replace(".", ","),
    "grouped": lambda x: f"{x:,}",
    "grouped with dots": lambda x: f"{x:,}".translate(str.maketrans(",.", ".,")),
    "dollars": lambda x: f"${x:,}",
    "percent": lambda x: f"{x}%",
    "kilograms": lambda x: f"{x} kg".replace(".", ","),
}
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%y", "%d %b %Y", "%Y%m%d"]


def table():
    """The class needs every column, and many a cell alone could be read in two ways."""
    rng = random.Random(0)
    for _ in range(240):
        amount = rng.choice([None, 1.125, 12.5, 900, 2500, 3500, 7250.5])
        day = date(1965, 1, 1) + timedelta(rng.choice([1, 33, 20, 2000, 2195, 2300]))
        code = rng.choice(["007", "12", "é", "NA"])
        is_event = ((amount or 2000) > 1000 and day.year < 1970) or code in ("007", "é")
        yield amount, day, code, "p" if is_event else "n"


ROWS = list(table())


@dataclass(frozen=True)
class Style:
    kind: str
    number: str
    date: str
    missing: str
    encoding: str
    top: str

    def options(self):
        is_grid, is_text = self.kind != "jsonl", self.kind != "xlsx"
        return sqlsq.ReadOptions(
            missing=["-999"] * (self.missing == "-999"),
            date_format=self.date if self.date == "%Y%m%d" else None,
            first_year=1950,
            encoding="cp1252" if self.encoding == "cp1252" and is_text else None,
            no_header=self.top == "no header" and is_grid,
        )

    def save(self, rows, stem):
        cells = [
            [self.missing if x is None else NUMBERS[self.number](x), f"{day:{self.date}}", *rest]
            for x, day, *rest in rows
        ]
        tops = {"title": [["Visits by day"], [], NAMES], "no header": [], "names": [NAMES]}
        lines = [*tops.get(self.top, [NAMES, ["(units)", "", "", ""]]), *cells]
        path = stem.with_suffix(f".{self.kind}" if self.kind.isalpha() else ".csv")
        if self.kind == "xlsx":
            book = openpyxl.Workbook()
            for line in lines:
                book.active.append(line)
            book.save(path)
            return path
        with path.open("w", encoding=self.encoding, newline="") as stream:
            if self.kind != "jsonl":
                csv.writer(stream, delimiter=self.kind).writerows(lines)
                return path
            for (amount, *_), (_, *rest) in zip(rows, cells, strict=True):
                row = dict(zip(NAMES, [amount, *rest], strict=True))
                stream.write(json.dumps(row, ensure_ascii=False) + "\n")
        return path


STYLES = st.builds(
    Style,
    *map(
        st.sampled_from,
        (
            [";", ",", "\t", "|", "xlsx", "jsonl"],
            [*NUMBERS],
            DATES,
            ["", "?", "NA", "-999"],
            ["utf-8", "utf-16", "cp1252"],
            ["names", "title", "units", "no header"],
        ),
    ),
)
FEW = st.lists(st.integers(0, len(ROWS) - 1), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("styles")


@pytest.mark.slow
@settings(max_examples=8)
@given(STYLES, st.lists(FEW, min_size=2, max_size=2))
def test_a_few_rows_are_predicted_as_in_the_table(shared, folder, style, picks):
    shared.load(style.save(ROWS, folder / "all"), "styled", replace=True, reading=style.options())
    assert list(shared.sql("FROM styled").rows) == ROWS
    run = shared.induce("styled", algorithm="sq")
    assert len(run.model.attributes) == 3
    whole = [row[:5] for row in run.classify("styled").fetchall()]
    for pick in picks:
        few = style.save([ROWS[at] for at in pick], folder / "few")
        assert [row[:5] for row in run.classify(few).fetchall()] == [whole[at] for at in pick]
