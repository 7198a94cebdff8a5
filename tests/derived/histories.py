"""Related rows with ties, gaps and missing cells, and their aggregates by brute force."""

from datetime import datetime, timedelta
from random import Random

from tests.support import execute

START = datetime(1969, 12, 20)
WINDOWS = {"": None, ", 6 hours": "6 HOUR", ", 7 days": "7 DAY"}
_OVER_A_WINDOW = {
    "count(events{})": "count(*)",
    "count(events.kind = 'a b'{})": "count(*) FILTER (kind = 'a b')",
    "share(events.kind = A{})": "count(*) FILTER (kind = 'A') / nullif(count(*), 0)",
    "distinct(events.kind{})": "count(DISTINCT kind)",
    "sum(events.size{})": "coalesce(sum(size), 0)",
    **{f"{kind}(events.size{{}})": f"{kind}(size)" for kind in ("avg", "min", "max")},
}


def by_subquery(is_daily):
    """Each aggregate's name, and a correlated subquery for it."""
    now = "date_trunc('day', t.moment)" if is_daily else "t.moment"
    before = f'FROM events WHERE events.who = t.who AND "at" < {now}'
    found = {
        name.format(window): f"SELECT {sql} {before}"
        + (f' AND "at" >= {now} - INTERVAL {span}' if span else "")
        for name, sql in _OVER_A_WINDOW.items()
        for window, span in WINDOWS.items()
    }
    return found | {
        "days_since_last(events)": f'SELECT epoch({now} - max("at")) / 86400 {before}',
        "days_since_first(events)": f'SELECT epoch({now} - min("at")) / 86400 {before}',
        "last(events.size)": f'SELECT avg(size) {before} AND "at" = (SELECT max("at") {before})',
    }


def create_histories(db, seed, is_daily=False, is_crowded=False):
    draw, rows = Random(seed), 220 if is_crowded else 60

    def time(in_days=False):
        steps = timedelta(days=draw.randrange(24), hours=0 if in_days else 3 * draw.randrange(8))
        nudge = timedelta(microseconds=0 if in_days else draw.choice([0, 0, 0, 1, -1]))
        return START + steps + nudge

    def or_missing(value):
        return None if draw.random() < 0.1 else value

    keys = [*"xxxxxX"] if is_crowded else ["x", "X", "x ", "é", "e", "y", "z", "w", "v", "u"]
    events = [
        (
            or_missing(draw.choice(keys)),
            or_missing(time(is_daily)),
            or_missing(draw.choice(["a", "A", "a b"])),
            or_missing(draw.randrange(-50, 500) / 10),
        )
        for _ in range(max(120, rows))
    ]
    own = [
        (at, or_missing(draw.choice([*keys, "new"])), time(), draw.choice("pq"))
        for at in range(rows)
    ]
    tables = {
        'events (who VARCHAR, "at" TIMESTAMP, kind VARCHAR, size DOUBLE)': events,
        "t (id INTEGER, who VARCHAR, moment TIMESTAMP, y VARCHAR)": own,
    }
    for table, cells in tables.items():
        execute(db, f"CREATE OR REPLACE TABLE {table}")
        values = ", ".join(["(?, ?, ?, ?)"] * len(cells))
        execute(db, f"INSERT INTO {table.split()[0]} VALUES {values}", [*sum(cells, ())])


def with_every_aggregate(db, engine=None):
    """A run whose rules test them all."""
    rules = "".join(f"IF {name} > {at % 3} THEN p +1\n" for at, name in enumerate(by_subquery(0)))
    text = f"related: events ON who AT at\ntime: moment\ntarget: y\n{rules}ALWAYS q +8.5\n"
    return db.import_rules(text, "t", engine=engine)


def expected_aggregates(db, is_daily):
    wanted = by_subquery(is_daily)
    rows = execute(db, f"SELECT {', '.join(f'({q})' for q in wanted.values())} FROM t ORDER BY id")
    return [dict(zip(wanted, row, strict=True)) for row in rows]


def exported_aggregates(run, dialect, rows_of):
    """As that dialect's export computes them."""
    own = {each.name: each.derivation.column_name for each in run.model.attributes}
    query = f"SELECT {', '.join(own.values())} FROM ({run.to_sql(dialect)}) AS scored ORDER BY id"
    numbers = ([None if c in (None, "NULL") else float(c) for c in row] for row in rows_of(query))
    return [dict(zip(own, row, strict=True)) for row in numbers]
