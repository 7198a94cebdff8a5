"""Times every learner and command on four shapes of table, from Python and from the command line.

    python -m tests.benchmarks.everything [--shape wide] [--job boost] [--door cli] [--seed 2]

A seed draws the tables and the rules behind their classes, so a new one gives tables that nobody
has tuned to. Each job runs in a process of its own. Python's time leaves the imports out. `silent`
is the longest wait for a sign of progress, and `peer` the time in LightGBM's fits on that table.
"""

import argparse
import multiprocessing
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from itertools import pairwise
from pathlib import Path

import duckdb

import sqlsq
from sqlsq.core.events import Events
from sqlsq.core.options import flags_of
from sqlsq.learners.registry import LEARNERS
from sqlsq.runs.classifier import Induce
from tests.benchmarks.harness import alone, measured, warm_up

# Rows, columns and classes.
SHAPES = {
    "small": (600, 12, 2),
    "large": (500_000, 20, 2),
    "wide": (1000, 2000, 2),
    "classes": (9000, 12, 300),
}
PATIENCE = 120
DB = "job.duckdb"

# A source, and options of `induce`.
FEATURES = {
    "from": ("t", {"from_": "first"}),
    "tune": ("t", {"from_": "first", "tune": True}),
    "stability": ("t", {"stability": 5}),
    "derive": ("t", {"derive": "ratio = c0 / c1"}),
    "texts": ("worded", {}),
    "related": ("visits", {"related": "events ON basket", "time": "day"}),
    "predict": ("buyers", {"related": "events", "predict": "count(events, next 5 days) = 0"}),
}

# Each job's command line after the database, and its call. The run `first` is there already.
JOBS = {
    **{
        name: (f"induce t --algorithm {name}", lambda db, name=name: db.induce("t", algorithm=name))
        for name in LEARNERS
    },
    **{
        name: (
            shlex.join(["induce", source, *flags_of(Induce, options)]),
            lambda db, source=source, options=options: db.induce(source, **options),
        )
        for name, (source, options) in FEATURES.items()
    },
    "reasons": (
        "classify t --with reasons --into c",
        lambda db: db.classifier().classify("t", with_="reasons", into="c"),
    ),
    "segments": ("evaluate t --by c2", lambda db: db.classifier().evaluate("t", by="c2")),
    "load": ("load t.csv --table copy", lambda db: db.load("t.csv", "copy")),
    "save": ("save t copy.csv", lambda db: db.save("t", "copy.csv")),
    "sql": ("sql 'FROM sq.rules'", lambda db: db.sql("FROM sq.rules")),
    "describe": ("describe t", lambda db: db.describe("t")),
    "compare": ("compare t --folds 2", lambda db: db.compare("t", folds=2)),
    "argue": ("argue t --suggest", lambda db: db.suggest("t")),
    "classify": ("classify t --into c", lambda db: db.classifier().classify("t", into="c")),
    "explain": ("explain t --where id=1", lambda db: db.classifier().explain("t", where="id=1")),
    "evaluate": ("evaluate t", lambda db: db.classifier().evaluate("t")),
    "monitor": ("monitor t", lambda db: db.monitor("t")),
    "export": ("export", lambda db: db.export()),
    "import": ("import first.txt --source t", lambda db: db.import_rules("first.txt", "t")),
    "rules": ("rules", lambda db: repr(db.run().rules)),
    "report": ("report --output r.html", lambda db: db.report(output="r.html")),
    "diff": ("diff first first --on t", lambda db: db.diff("first", "first", on="t")),
    "reproduce": ("reproduce", lambda db: db.reproduce()),
    "runs": ("runs", lambda db: db.runs()),
    "note": ("note first seen", lambda db: db.note("first", "seen")),
    "drop": ("drop first", lambda db: db.drop("first")),
    "associate": ("associate t", lambda db: db.associate("t")),
    "recommend": (
        "recommend baskets --into offers",
        lambda db: db.recommend("baskets", into="offers"),
    ),
    "sequences": (
        "sequences events --entity basket --time day --item item",
        lambda db: db.sequences("events", entity="basket", time="day", item="item"),
    ),
    "anomalies": (
        "anomalies dated --time day --since 2025-01-28",
        lambda db: db.anomalies("dated", time="day", since="2025-01-28"),
    ),
}


def table_sql(rows, columns, classes, seed):
    """Two columns in three are numbers. A tenth of the classes are drawn at random."""
    draw = random.Random(seed)

    def share(salt):
        return f"(hash(hash(i, {seed}) + {salt}::UHUGEINT) % 10007 / 10007)"

    cells = [
        f"'v' || floor({share(at)} ** 2 * {draw.randrange(2, 12)})::INT AS c{at}"
        if at % 3 == 2
        else f"round({share(at)} * {draw.choice([10, 100, 5000])}, 1) AS c{at}"
        for at in range(columns - 1)
    ]
    a, b, c, d = map(share, draw.sample([at for at in range(columns - 1) if at % 3 < 2], 4))
    if classes == 2:
        label = f"({a} > 0.7 AND {b} < 0.5 OR {c} + {d} > 1.6)::INT"
    else:
        label = (
            f"(floor({a} * 10) * 100 + floor({b} * 10) * 10 + floor({c} * 10)) * {classes} // 1000"
        )
    label = f"if({share(columns)} < 0.1, {share(columns + 1)} * {classes}, {label})"
    return (
        f"SELECT i AS id, {', '.join(cells)}, 'k' || floor({label})::INT AS y FROM range({rows})"
        f" r(i)"
    )


def make_tables(shape, seed):
    """The table in the forms that the jobs need, and a first run of each kind that they use."""
    day = "DATE '2025-01-01' + (id % 30)::INT AS day"
    with sqlsq.connect("tables.duckdb") as db:
        db.sql(f"CREATE TABLE t AS {table_sql(*SHAPES[shape], seed)}")
        db.sql(f"CREATE TABLE dated AS SELECT {day}, * EXCLUDE (id, c0) FROM t")
        db.sql(
            f"CREATE TABLE events AS SELECT id // 8 AS basket, {day}, name || value AS item"
            " FROM (SELECT id, COLUMNS('^(y|c[258]|c\\d*11)$')::VARCHAR FROM t)"
            " UNPIVOT (value FOR name IN (COLUMNS(* EXCLUDE id)))"
        )
        db.sql("CREATE TABLE baskets AS SELECT basket, item FROM events WHERE day(day) % 4 = 0")
        db.sql(
            "CREATE TABLE worded AS SELECT concat_ws(' ', 'it was', c2, 'at', c0::INT, 'or',"
            " c1::INT)"
            " AS note, TIMESTAMP '2025-01-01' + to_minutes(id * 37) AS seen, y FROM t"
        )
        db.sql(f"CREATE TABLE visits AS SELECT id // 8 AS basket, {day}, y FROM t")
        db.sql("CREATE TABLE buyers AS SELECT DISTINCT basket FROM events")
        db.associate("baskets")
        Path("first.txt").write_text(db.induce("t", name="first").to_text(), encoding="utf-8")
        db.save("t", "t.csv")


def peer_seconds():
    import lightgbm

    with duckdb.connect("tables.duckdb", read_only=True) as connection:
        frame = connection.sql("SELECT * EXCLUDE (id) FROM t").df()
    labels = frame.pop("y")
    frame = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category"))
    return measured(lambda: lightgbm.LGBMClassifier(verbose=-1).fit(frame, labels))[1]


def call(job):
    """What came of it, its seconds, its longest silence, and its peak memory in MB."""
    warm_up()
    signs = []
    events = Events(on_progress=lambda *_: signs.append(time.perf_counter()))

    def work():
        signs.append(time.perf_counter())
        try:
            JOBS[job][1](db)
        except sqlsq.SqlsqError as error:
            return f"refused: {error}"
        finally:
            signs.append(time.perf_counter())
        return "done"

    with sqlsq.connect(DB, events=events) as db:
        outcome, seconds, peak = measured(work)
    return outcome, seconds, max(after - before for before, after in pairwise(signs)), peak


def from_python(job):
    with multiprocessing.get_context("spawn").Pool(1) as process:
        return process.apply_async(call, [job]).get(PATIENCE)


def from_the_command_line(job):
    command, *rest = shlex.split(JOBS[job][0])
    line = [sys.executable, "-m", "sqlsq", command, DB, *rest]
    ended, seconds, _ = measured(
        lambda: subprocess.run(line, capture_output=True, text=True, timeout=PATIENCE, check=False)
    )
    is_done = ended.returncode in (0, 3)
    return "done" if is_done else f"refused: {ended.stderr.splitlines()[-1]}", seconds, None, None


DOORS = {"python": from_python, "cli": from_the_command_line}


def show(shape, job, door, peer):
    shutil.copy("tables.duckdb", DB)
    for leftover in (f"{DB}.wal", "copy.csv", "r.html"):
        Path(leftover).unlink(missing_ok=True)
    try:
        outcome, seconds, silence, peak = DOORS[door](job)
    except (multiprocessing.TimeoutError, subprocess.TimeoutExpired):
        outcome, seconds, silence, peak = "NOT DONE", PATIENCE, None, None
    inside = f"{silence:>8.1f}{peak:>6.0f}" if peak else " " * 14
    print(
        f"{shape:8}{job:15}{door:7}{seconds:>8.2f}{seconds / peer:>7.2f}{inside}  {outcome[:70]}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--job", action="append", choices=JOBS)
    parser.add_argument("--door", action="append", choices=DOORS)
    parser.add_argument("--seed", type=int, default=1)
    asked = parser.parse_args()
    print(f"{'shape':8}{'job':15}{'door':7}{'seconds':>8}{'peer':>7}{'silent':>8}{'MB':>6}")
    for shape in asked.shape or SHAPES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            alone(make_tables, shape, asked.seed)
            peer = alone(peer_seconds)
            for job in asked.job or JOBS:
                for door in asked.door or DOORS:
                    show(shape, job, door, peer)


if __name__ == "__main__":
    main()
