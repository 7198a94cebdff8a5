"""This checkout's speed beside an earlier release's, and whether both find the same rules.

    python -m tests.benchmarks.releases EARLIER DATA [--job sq] [--repeats 3] [--threads 1]

EARLIER is a checkout of that release. DATA has tables/adult.csv and real/classes/letter.parquet.
Each run has a process of its own, with its table loaded. The run of median time counts.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.everything import SHAPES, table_sql

# Run by either release, so it uses only what both have.
_RUN = """
import hashlib, json, sys, time
import sqlsq
rows, command, options, threads = json.loads(sys.argv[1])
with sqlsq.connect(threads=threads) as db:
    db.sql("CREATE TABLE warm AS SELECT i AS x, i > 4 AS y FROM range(9) r(i)")
    db.induce("warm")
    db.sql(f"CREATE TABLE t AS {rows}")
    start = time.perf_counter()
    run = getattr(db, command)("t", **options)
    seconds = time.perf_counter() - start
    rules = [(r.predicate, r.label) for r in run.rules] if command == "induce" else run.records()
    print(json.dumps([seconds, len(rules), hashlib.md5(repr(rules).encode()).hexdigest()]))
"""


def jobs(data):
    adult = f"SELECT * EXCLUDE (fold) FROM read_csv('{data}/tables/adult.csv', sample_size = -1)"
    letter = f"SELECT * EXCLUDE (test) FROM '{data}/real/classes/letter.parquet' WHERE NOT test"
    return {
        "sq": (f"{adult} LIMIT 10000", "induce", {"algorithm": "sq"}),
        "aq": (f"{adult} LIMIT 3000", "induce", {"algorithm": "aq"}),
        "associate": (table_sql(*SHAPES["large"], 1), "associate", {}),
        "letter": (letter, "induce", {"target": "target"}),
        "classes": (table_sql(*SHAPES["classes"], 1), "induce", {}),
    }


def run_in(checkout, job, threads):
    command = [sys.executable, "-c", _RUN, json.dumps([*job, threads])]
    variables = os.environ | {"PYTHONPATH": str(checkout)}
    return json.loads(subprocess.check_output(command, cwd=checkout, env=variables))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("earlier", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--job", action="append", choices=list(jobs("")))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    checkouts = given.earlier.resolve(), Path(__file__).resolve().parents[2]
    print(f"{'job':10}{'earlier':>9}{'now':>9}{'ratio':>8}{'rules':>7}  same rules")
    for name, job in jobs(given.data.resolve()).items():
        if name in (given.job or [name]):
            rounds = [
                [run_in(checkout, job, given.threads) for checkout in checkouts]
                for _ in range(given.repeats)
            ]
            then, now = (sorted(runs)[len(runs) // 2] for runs in zip(*rounds, strict=True))
            times = f"{then[0]:9.2f}{now[0]:9.2f}{then[0] / now[0]:8.1f}"
            print(f"{name:10}{times}{now[1]:7}  {'yes' if then[2] == now[2] else 'no'}", flush=True)


if __name__ == "__main__":
    main()
