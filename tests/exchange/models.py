"""A table of awkward names, types and values, and models of every form over it."""

import json
import math
import random
from datetime import UTC, date, datetime, time
from decimal import Decimal

from hypothesis import strategies as st

from sqlsq.db.statements import identifier
from sqlsq.exchange.writing import bare_document
from sqlsq.model.attributes import NUMBERS, ORDERED, Attribute, spell
from sqlsq.model.conditions import Condition, Operator, one_of
from sqlsq.model.rules import AtLeast, Model, Resolution, Rule, Term, WeightedSum, all_of
from sqlsq.model.thresholds import single_precision
from tests.support import execute

TEXTS = [
    *("c:d", "c.d", "O'Neil", "007", "7", "'); DROP TABLE t; --", "[red]", "<b>", "red", "Red"),
    *("red ", "", "a\\", "a\\nb", "a\nb", "\x1b[31m\u202e", "żółć 😀", "${x} %s ?", "NULL", "and"),
]
NUDGED = math.nextafter(0.3, 1)
# Name, type and values. Thresholds come from the same values, so rows lie exactly on them.
COLUMNS = [
    ("order", "VARCHAR", TEXTS),
    ("width (cm)", "DOUBLE", [0.1, 0.3, NUDGED, -2.5, 0.7, 1.0, 0.002877, 1e-300, 1e22]),
    ("a=b", "DOUBLE", [0.0, 1.0, 0.8, math.inf, -math.inf]),
    ("2nd", "FLOAT", [*map(single_precision, (0.1, 0.7, 1.5, 16777216.0))]),
    ('say "hi"', "BIGINT", [-1, 0, 1, 2**53, 2**53 + 1]),
    ("rowid", "DECIMAL(9, 3)", [Decimal(text) for text in ("0.100", "-1.005", "12.000")]),
    ("prediction", "BOOLEAN", [True, False]),
    ("true", "DATE", [date(2020, 1, 10), date(2020, 1, 11), date(1999, 12, 31)]),
    ("back`tick\\", "TIMESTAMP", [datetime(2020, 1, 10, 0, 0, 0, m) for m in (0, 1, 999_999)]),
    ("two\nlines", "TIMESTAMPTZ", [datetime(2020, 1, 10, 0, 0, 0, m, UTC) for m in (0, 1, 500)]),
    ("*/ {0}", "TIME", [time(0), time(8, 30), time(8, 30, 0, 1)]),
    ("żółć", "ENUM('low', 'it''s')", ["low", "it's"]),
    ("else", "UUID", [f"00000000-0000-0000-0000-00000000000{digit}" for digit in "1a"]),
]
CLASSES = ["p", "O'Neil", "<=50K", "a\\\tb", "-1", "if"]
TARGET = Attribute("my class", "VARCHAR")
VALUES = {
    Attribute(name, kind.replace("TZ", " WITH TIME ZONE"), position): values
    for position, (name, kind, values) in enumerate(COLUMNS, start=1)
}
ON_VALUES = [each for each in Operator if not each.value.endswith("CONTAINS")]
OF_CLASSES = [each for each in Resolution if each is not Resolution.MULTIPLIED_FACTORS]


def create_awkward(db, name="odd table", rows=80, classes=CLASSES[:2], seed=0):
    draw = random.Random(seed)

    def cell(kind, values):
        missing = [None, "nan"] if kind in ("DOUBLE", "FLOAT") else [None]
        value = draw.choice([*values, *missing])
        return None if value is None else spell(value)

    columns = ", ".join(f"{identifier(column)} {kind}" for column, kind, _ in COLUMNS)
    table = identifier(name)
    execute(db, f'CREATE OR REPLACE TABLE {table} (id INTEGER, {columns}, "my class" VARCHAR)')
    cells = [
        [str(at), *(cell(kind, values) for _, kind, values in COLUMNS), draw.choice(classes)]
        for at in range(rows)
    ]
    picks = ", ".join(f"cells[{at + 1}]" for at in range(len(cells[0])))
    insert = f"INSERT INTO {table} SELECT {picks} FROM (SELECT unnest(?::VARCHAR[][]) AS cells)"
    execute(db, insert, [cells])
    return name


@st.composite
def conditions(draw):
    attribute = draw(st.sampled_from(list(VALUES)))
    unordered = set() if attribute.family in ORDERED else {Operator.ABOVE, Operator.AT_MOST}
    operator = draw(st.sampled_from([known for known in ON_VALUES if known not in unordered]))
    values = st.sampled_from(VALUES[attribute])
    if operator is Operator.IN:
        return one_of(attribute, draw(st.lists(values, min_size=2, max_size=3)))
    if operator in (Operator.MISSING, Operator.KNOWN):
        return Condition(attribute, operator)
    return Condition(attribute, operator, draw(values))


FACTORS = st.sampled_from([0.1, 0.7, 0.8, -0.3, 1.0, 0.0, 1 / 3, -2e-07])
NUMERIC = st.sampled_from([attribute for attribute in VALUES if attribute.family in NUMBERS])
TERMS = st.builds(Term, FACTORS, NUMERIC | conditions(), st.none() | FACTORS)
BODIES = st.one_of(
    st.lists(conditions(), min_size=1, max_size=2).map(all_of),
    st.builds(
        AtLeast, st.integers(1, 2), st.lists(conditions(), min_size=2, max_size=4).map(tuple)
    ),
    st.builds(
        WeightedSum,
        st.lists(TERMS, min_size=1, max_size=3).map(tuple),
        st.sampled_from([">=", "<="]),
        FACTORS,
    ),
)


@st.composite
def models(draw, resolution):
    classes = CLASSES[: draw(st.sampled_from([3, 2, 6]))]
    labels = st.integers(0, len(classes) - 1)
    # Few values, so that sums tie.
    amounts = ["0.1", "0.2", "0.3", "3000000000.5"]
    amounts += ["-0.1", "-7"] if resolution is Resolution.SUMMED_WEIGHTS else []
    votes = st.dictionaries(labels, st.sampled_from([*map(Decimal, amounts)]), min_size=1)
    bodies = draw(st.lists(BODIES, min_size=3, max_size=7))
    bodies += [all_of([])] * draw(st.integers(0, 1))
    has_votes = resolution in (Resolution.SUMMED_WEIGHTS, Resolution.SUMMED_COUNTS)
    rules = [Rule(body, draw(labels), draw(votes) if has_votes else {}) for body in bodies]
    return Model(TARGET, tuple(classes), tuple(rules), resolution)


def stored(db, model, source):
    return db.import_rules(json.dumps(bare_document(model)) + "\n", source)
