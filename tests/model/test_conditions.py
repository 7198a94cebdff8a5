import math
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import Attribute, Family
from sqlsq.model.conditions import Condition, Operator, merged, one_of
from sqlsq.model.thresholds import threshold_between

X = Attribute("x", "INTEGER", ordered=True)
values = st.integers(0, 4)
conditions = st.one_of(
    st.builds(Condition, st.just(X), st.sampled_from([Operator.MISSING, Operator.KNOWN])),
    st.builds(one_of, st.just(X), st.lists(values, min_size=1)),
    *(
        st.builds(Condition, st.just(X), st.just(operator), values)
        for operator in (Operator.NOT_EQUAL, Operator.AT_MOST, Operator.ABOVE)
    ),
)


@given(st.lists(conditions, max_size=4))
def test_merging_keeps_the_meaning(conjunction):
    for cell in (None, *range(-1, 6)):
        assert all(c.holds(cell) for c in merged(conjunction)) == all(
            c.holds(cell) for c in conjunction
        )


def test_merging_keeps_the_tighter_bound():
    above = [Condition(X, Operator.ABOVE, bound) for bound in (35, 30)]
    assert merged(above) == (above[0],)


@pytest.mark.parametrize(
    ("low", "high", "family", "expected"),
    [
        (1.9, 3.0, Family.DOUBLE, 2.4),
        (2.4, 2.5, Family.DOUBLE, 2.45),
        (-3.0, 2.0, Family.DOUBLE, 0.0),
        (87.0, 131.0, Family.DOUBLE, 100.0),
        (1.0, math.nextafter(1, 2), Family.DOUBLE, 1.0),
        (5.0, math.inf, Family.DOUBLE, 5.0),
        (-4, -3, Family.INTEGER, -4),
        (2**60, 2**60 + 5, Family.INTEGER, 2**60 + 2),
        (Decimal("1.10"), Decimal("1.30"), Family.DECIMAL, Decimal("1.2")),
        (date(2026, 1, 1), date(2026, 1, 4), Family.DATE, date(2026, 1, 2)),
        (datetime(2026, 1, 1, 9), datetime(2026, 1, 3), Family.TIMESTAMP, datetime(2026, 1, 2)),
    ],
)
def test_a_threshold_is_short(low, high, family, expected):
    assert threshold_between(low, high, family) == expected


@pytest.mark.parametrize(("type_", "width"), [("DOUBLE", 64), ("FLOAT", 32)])
@given(st.data())
def test_a_threshold_parts_its_neighbours_in_sql(type_, width, data):
    low, high = sorted(data.draw(st.floats(allow_nan=False, width=width)) for _ in "ab")
    assume(low < high)
    x = Attribute("x", type_, ordered=True)
    threshold = threshold_between(low, high, x.family)
    for operator, expected in ((Operator.AT_MOST, low), (Operator.ABOVE, high)):
        where = sql_of(Predicates().condition(Condition(x, operator, threshold)))
        query = f"SELECT x FROM (SELECT unnest([?, ?, 'NaN', NULL]::{type_}[]) AS x) WHERE {where}"
        assert duckdb.execute(query, [low, high]).fetchall() == [(expected,)]
