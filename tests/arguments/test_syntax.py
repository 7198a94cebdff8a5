from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sqlsq import SqlsqError
from sqlsq.learners.classic.abcn2.argument import Argument, Reason
from sqlsq.learners.classic.abcn2.syntax import Claim, Clause, parse_claim, parse_orange
from sqlsq.model.attributes import Attribute
from sqlsq.model.parsing import Written
from tests.tables import create

PIECES = [
    *"':\",{}~=<> \n",
    " because ",
    " despite ",
    " and ",
    " is ",
    "high",
    "null",
    "x",
    "d",
    "c",
]
soup = st.lists(st.sampled_from([*PIECES, "1", "p", "nan", "1e999"]) | st.text(max_size=3)).map(
    "".join
)


def test_words_need_no_quotes():
    text = "Mrs. O'Neil: dark red BECAUSE petal length>2, state = <0 and age <= despite eggs"
    because = (
        Written("petal length", ">", ("2",)),
        Written("state", "=", ("<0",)),
        Written("age", "<="),
    )
    clauses = (Clause(True, because), Clause(False, (Written("eggs"),)))
    assert parse_claim(text) == Claim("Mrs. O'Neil", "dark red", clauses)


def test_orange_cells():
    assert parse_orange("{eggs,breathes}, {age>=50},~{age<=}  ") == (
        Clause(True, (Written("eggs"), Written("breathes"))),
        Clause(True, (Written("age", ">=", ("50",)),)),
        Clause(False, (Written("age", "<="),)),
    )


@pytest.mark.parametrize("cell", ["eggs", "{eggs", "{}", "{a}x", "{a='b}"])
def test_bad_orange_cells(cell):
    with pytest.raises(SqlsqError):
        parse_orange(cell)


@settings(max_examples=100)
@given(soup)
def test_any_text_parses_or_is_refused(text):
    for parse, start in ((parse_claim, ""), (parse_claim, "1: p because "), (parse_orange, "{")):
        with suppress(SqlsqError):
            assert parse(start + text)


@settings(max_examples=60)
@given(*[soup.filter(lambda text: text and "\0" not in text) | st.just("because")] * 4)
def test_an_arguments_text_reads_back(key, label, name, value):
    column = Attribute(name, "VARCHAR")
    claim = parse_claim(Argument(column, key, label, True, (Reason(column, "=", (value,)),)).text)
    [[reason]] = [clause.reasons for clause in claim.clauses]
    assert (claim.key, claim.label, reason.column, *reason.texts) == (key, label, name, value)


@pytest.mark.slow
@given(st.sampled_from(["", "1: p because ", "1: p because x ", "1: p despite d >"]), soup)
def test_any_text_is_stored_or_refused_in_one_line(db, start, text):
    rows = [(1, 2.5, "2020-01-01", "high", "p"), (2, None, None, None, "n")]
    create(db, "id INT, x DOUBLE, d TIMESTAMP, c VARCHAR, y VARCHAR", rows)
    try:
        assert db.argue("t", start + text)
    except SqlsqError as error:
        assert len(str(error).splitlines()) == 1
        assert "Could not" not in str(error)
