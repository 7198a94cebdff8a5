"""Small tables for tests, and plain recounts of what a run stored."""

from dataclasses import replace

from hypothesis import strategies as st

from sqlsq.db.catalog import find_table
from sqlsq.db.scratch import Scratch
from sqlsq.engines.local import LocalEngine
from sqlsq.learners.registry import with_defaults
from sqlsq.model.text import rule_text
from sqlsq.rows.options import DataOptions
from sqlsq.rows.population import population_of
from sqlsq.training.options import Settings
from sqlsq.training.preparing import prepare
from tests.support import DATA, execute


def create(db, columns, rows, name="t"):
    execute(db, f"CREATE OR REPLACE TABLE {name} ({columns})")
    for start in range(0, len(rows), 200):
        batch = rows[start : start + 200]
        marks = ", ".join(f"({', '.join('?' * len(row))})" for row in batch)
        execute(db, f"INSERT INTO {name} VALUES {marks}", [cell for row in batch for cell in row])
    return name


def create_planted(db, rows, seed=1, name="planted_rows"):
    execute(db, (DATA / "planted.sql").read_text())
    execute(db, f"CREATE OR REPLACE TABLE {name} AS FROM planted({rows}, {seed})")
    return name


def create_drawn(db, columns, rows, name="t"):
    """A table of `columns` over the row number `i`. `u(i, 'salt')` is a draw between 0 and 1."""
    execute(
        db, "CREATE OR REPLACE MACRO u(i, salt) AS (md5_number(salt || i) % 1000000)::INT / 1e6"
    )
    execute(db, f"CREATE OR REPLACE TABLE {name} AS SELECT {columns} FROM range({rows}) r(i)")
    return name


def notes(run):
    return " ".join(run.record.details["notes"])


def texts(run):
    return [rule.text for rule in run.rules]


def classes_of(run):
    """Its rules as if each only named its class."""
    model = replace(run.model, ranks=False)
    return [rule_text(model, rule) for rule in model.rules]


def predictions(run, source, **options):
    return added(run, source, "prediction", **options)


def added(run, source, name, **options):
    """One of the columns that classify adds."""
    result = run.classify(source, **options)
    at = max(at for at, column in enumerate(result.columns) if column.removeprefix("sq_") == name)
    return [row[at] for row in result.fetchall()]


def recount(db, run, table, count=None):
    """Each rule's covered and correct rows by count(*), from nothing but the public views."""
    count = count or (
        lambda where: execute(db, f"SELECT count(*) FROM {table} WHERE {where}")[0][0]
    )
    target, counts, reaches = run.record.target, [], f'"{run.record.target}" IS NOT NULL'
    rules = "SELECT predicate, class FROM sq.rules WHERE run = ? ORDER BY rule"
    for predicate, label in execute(db, rules, [run.name]):
        where = f"{reaches} AND ({predicate})"
        counts.append((count(where), count(f"{where} AND \"{target}\"::VARCHAR = '{label}'")))
        if run.record.resolution == "first-match":
            reaches += f" AND ({predicate}) IS NOT TRUE"
    return counts


def stored_counts(run):
    return [(rule.covered, rule.correct) for rule in run.rules]


MIXED_COLUMNS = "colour VARCHAR, size INTEGER, load DOUBLE, y VARCHAR"
# Few values, so that rows repeat and contradict each other.
mixed_rows = st.lists(
    st.tuples(
        st.sampled_from(["red", "blue", "O'Neil", None]),
        st.sampled_from([-1, 0, 2, 7, None]),
        st.sampled_from([0.1, 0.30000000000000004, 2.5, float("inf"), float("nan"), None]),
        st.sampled_from(["p", "n", "q"]),
    ),
    min_size=1,
    max_size=14,
)


def training_on(db, columns, rows, bins):
    """What the default learner would search in a new table of these rows."""
    create(db, columns, rows)
    scratch = Scratch(db.session)
    population, _ = population_of(LocalEngine(scratch), find_table(db.session, "t"), DataOptions())
    return prepare(population, with_defaults("sq-pruned", Settings()), bins, scratch)
