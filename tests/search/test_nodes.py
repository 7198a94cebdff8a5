"""The rows of conjunctions, as their codes find them, against a test of each row."""

import random

import pytest

import sqlsq
from sqlsq.core.events import Events
from sqlsq.db.spreading import parts_for
from sqlsq.model.conditions import Condition, Operator
from sqlsq.search.nodes import Node, count_nodes
from sqlsq.training import workspace
from tests.tables import training_on

COLOURS = ["red", "it's", "blue", None]


def any_condition(draw, attributes):
    """Thresholds fall between bins and inside them, and values may be rare or in no row."""
    attribute = draw.choice(attributes)
    if draw.random() < 0.15:
        return Condition(attribute, draw.choice([Operator.MISSING, Operator.KNOWN]))
    if attribute.ordered:
        operator = draw.choice([Operator.AT_MOST, Operator.ABOVE, Operator.ABOVE, Operator.EQUAL])
        return Condition(
            attribute, operator, draw.randrange(-2, 14 if attribute.name == "k" else 90)
        )
    values = [*COLOURS[:3], "none"] if attribute.name == "colour" else ["s1", "s2", "s399", "s0"]
    if draw.random() < 0.3:
        return Condition(attribute, Operator.IN, tuple(sorted(draw.sample(values, 2))))
    return Condition(
        attribute, draw.choice([Operator.EQUAL, Operator.NOT_EQUAL]), draw.choice(values)
    )


@pytest.mark.slow
@pytest.mark.parametrize(("threads", "bins"), [(1, 16), (2, 16), (2, None)])
def test_each_node_has_just_its_rows(threads, bins):
    draw, names = random.Random(0), ["x", "k", "colour", "shop", "y"]
    rows = [
        (
            draw.choice([None, *range(88)]),
            draw.randrange(12),
            draw.choice(COLOURS),
            f"s{draw.randrange(draw.choice([3, 400]))}",
            draw.choice("pn"),
        )
        for _ in range(5000)
    ]
    with sqlsq.connect(threads=threads) as db:
        columns = "x INT, k INT, colour VARCHAR, shop VARCHAR, y VARCHAR"
        training = training_on(db, columns, rows, bins)
        training.parts = parts_for(db.session, training.sample.distinct_rows)
        assert training.parts == threads
        nodes = [
            Node(tuple(any_condition(draw, training.attributes) for _ in range(draw.randrange(4))))
            for _ in range(130)
        ]
        found = count_nodes(training, nodes, {"rows": "copies"})
    cells = [dict(zip(names, row, strict=True)) for row in rows]
    assert [each["rows"] for each in found] == [
        sum(all(c.holds(row[c.attribute.name]) for c in node.conditions) for row in cells)
        for node in nodes
    ]


def test_a_threshold_on_a_float_is_taken_in_single_precision(db):
    rows = [(n / 10, "pn"[n % 2]) for n in range(7)]
    training = training_on(db, "x FLOAT, y VARCHAR", rows, 32)
    [x] = training.attributes
    nodes = [Node((Condition(x, Operator.AT_MOST, n / 10),)) for n in range(7)]
    found = count_nodes(training, nodes, {"rows": "copies"})
    assert [each["rows"] for each in found] == [1, 2, 3, 4, 5, 6, 7]


def test_a_search_in_parts_finds_the_rules_of_a_light_one(monkeypatch):
    def learned():
        statements = []
        events = Events(on_sql=lambda _, sql: statements.append(sql))
        with sqlsq.connect(threads=2, events=events) as db:
            cells = "i % 97 AS a, i % 89 AS b, (i % 97 > 60 AND i % 89 < 30) <> (i % 13 = 0) AS y"
            db.sql(f"CREATE TABLE t AS SELECT {cells} FROM range(5000) r(i)")
            return db.induce("t").model.rules, any("(id - 1)" in sql for sql in statements)

    light_rules, was_in_parts = learned()
    assert len(light_rules) > 1
    assert not was_in_parts
    monkeypatch.setattr(workspace, "CELLS_OF_LIGHT_WORK", 0)
    assert learned() == (light_rules, True)
