"""What the benchmarks share: a process for each side, its time and memory, and planted tables."""

import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

PLANTED = Path(__file__).resolve().parents[2] / "data" / "planted.sql"


def alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def warm_up():
    """Imports what sqlsq defers, as a peer's imports are not timed either."""
    import sqlsq

    with sqlsq.connect() as db:
        db.sql("CREATE TABLE t AS SELECT i AS x, i > 4 AS y FROM range(9) r(i)")
        db.induce("t")


def measured(work):
    """The result, its seconds, and the process's peak memory so far in MB."""
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    unit = 1 if sys.platform == "darwin" else 1024
    return result, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def median_of(runs):
    """Of runs that are as `measured` returns them, the one of median time."""
    by_time = sorted(runs, key=lambda run: run[1])
    return by_time[len(by_time) // 2]


def median_run(repeats, function, *arguments):
    """Each in a process of its own."""
    return median_of(alone(function, *arguments) for _ in range(repeats))


def run_sql(database, statements):
    """With the macro `planted` defined."""
    import duckdb

    with duckdb.connect(database) as connection:
        connection.execute(PLANTED.read_text())
        connection.execute(statements)
