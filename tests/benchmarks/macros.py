"""sq.classify against `classify --into`, in CPU time: python -m tests.benchmarks.macros [ROWS]"""

import sys
import time

import sqlsq
from tests.support import execute
from tests.tables import create_planted


def cpu_seconds(work, *arguments, **keywords):
    start = time.process_time()
    work(*arguments, **keywords)
    return time.process_time() - start


if __name__ == "__main__":
    with sqlsq.connect(threads=1) as db:
        create_planted(db, int(sys.argv[1]) if sys.argv[1:] else 1_000_000, name="t")
        execute(db, "CREATE TABLE few AS FROM t LIMIT 2000")
        for algorithm in ("sq-pruned", "boost", "hct", "sphere"):
            run = db.induce("few", algorithm=algorithm)
            own = cpu_seconds(run.classify, "t", into="scored", replace=True)
            by_macro = f"CREATE OR REPLACE TABLE joined AS FROM sq.classify('{run.name}', 't')"
            macro = cpu_seconds(execute, db, by_macro)
            size = run.model.condition_count
            print(f"{algorithm}, {size} conditions: {own:.1f} s, {macro:.1f} s, x{macro / own:.1f}")
