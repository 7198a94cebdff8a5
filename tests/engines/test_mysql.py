"""The export for MySQL, executed on MariaDB, against `classify`."""

import math
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlsq
from sqlsq.model.attributes import spell
from tests.exchange.engines import classified, more_by_classify
from tests.exchange.models import OF_CLASSES, create_awkward, models, stored
from tests.servers import mysql_server
from tests.support import execute

TYPES = {"VARCHAR": "TEXT", "ENUM": "TEXT", "UUID": "TEXT", "TIME": "TIME(6)"}


@pytest.fixture(scope="module")
def mysql():
    with mysql_server() as rows:
        yield rows


def literal(cell):
    if cell is None or cell != cell:
        return "NULL"
    if isinstance(cell, bool | float):
        return repr(cell)
    text = spell(cell).removesuffix("+00") if isinstance(cell, datetime) else spell(cell)
    return f"CONVERT(X'{text.encode().hex()}' USING utf8mb4)"


@pytest.fixture(scope="module")
def awkward(mysql):
    with sqlsq.connect(threads=1) as db:
        table = create_awkward(db, "t")
        execute(db, 'UPDATE t SET "a=b" = 7 WHERE isinf("a=b")')
        columns = (
            "`{}` {}".format(
                name.replace("`", "``"),
                "DATETIME(6)" if "TIMESTAMP" in kind else TYPES.get(kind.split("(")[0], kind),
            )
            for name, kind, *_ in execute(db, "DESCRIBE t")
        )
        rows = (f"({', '.join(map(literal, row))})" for row in execute(db, "FROM t"))
        mysql(f"CREATE TABLE t ({', '.join(columns)}); INSERT INTO t VALUES {', '.join(rows)}")
        yield db, table


@pytest.mark.parametrize("resolution", [r for r in OF_CLASSES if r.value != "covered-rows"])
@settings(max_examples=math.ceil(settings().max_examples / 3))
@given(st.data())
def test_any_model_predicts_as_classify_does(mysql, awkward, resolution, data):
    db, table = awkward
    run = stored(db, data.draw(models(resolution)), table)
    query = f"SELECT hex(sq_prediction) FROM ({run.to_sql('mysql')}) AS scored ORDER BY id"
    found = mysql(f"SET time_zone = '+05:30'; {query}")
    expected = ["NULL" if c is None else c.encode().hex().upper() for c in classified(run, table)]
    assert [cell for (cell,) in found] == expected
    with_, more = more_by_classify(run, table)
    found = mysql(
        f"SELECT {', '.join(with_)}, id FROM ({run.to_sql('mysql', with_=with_)}) AS s ORDER BY id"
    )
    shares = ([None if cell == "NULL" else float(cell) for cell in row[:-2]] for row in found)
    assert [(*own, row[-2]) for own, row in zip(shares, found, strict=True)] == more


@pytest.mark.parametrize(
    ("learned_as", "kept_as", "cells", "condition"),
    [
        ("DOUBLE", "FLOAT", ["0.1", "0.11"], "x <= 0.1"),
        ("DOUBLE", "FLOAT", ["0.7", "0.69"], "x >= 0.7"),
        ("DOUBLE", "FLOAT", ["0.1", "0.2"], "x = 0.1"),
        ("DOUBLE", "DOUBLE", ["0.1", "0.100000001"], "x <= 0.1"),
        ("TIME", "TIME", ["09:59:59", "10:00:00"], "x < '10:00:00'"),
        (
            "TIMESTAMP",
            "DATETIME",
            ["2024-01-01 09:59:59", "2024-01-01 10:00:00"],
            "x < '2024-01-01 10:00'",
        ),
        (
            "TIMESTAMPTZ",
            "DATETIME",
            ["2024-01-01 09:59:59", "2024-01-01 10:00:00"],
            "x < '2024-01-01 10:00Z'",
        ),
        (
            "TIMESTAMPTZ",
            "TIMESTAMP",
            ["2024-01-01 09:59:59", "2024-01-01 10:00:00"],
            "x < '2024-01-01 10:00Z'",
        ),
    ],
)
def test_a_rule_parts_two_neighbours_in_any_time_zone(
    db, mysql, learned_as, kept_as, cells, condition
):
    values = "(1, '{}', 'p'), (2, '{}', 'n')".format(*cells)
    execute(db, f"SET TimeZone = 'UTC'; CREATE TABLE two (id INT, x {learned_as}, y TEXT)")
    execute(db, f"INSERT INTO two VALUES {values}")
    mysql(
        f"SET time_zone = '+00:00'; CREATE OR REPLACE TABLE two (id INT, x {kept_as}, y TEXT);"
        f" INSERT INTO two VALUES {values}"
    )
    sql = db.import_rules(f"IF {condition} THEN p\nELSE n", "two").to_sql("mysql")
    for zone in ("+00:00", "-05:00", "+02:00"):
        assert [row[-1] for row in mysql(f"SET time_zone = '{zone}'; {sql}")] == ["p", "n"]
