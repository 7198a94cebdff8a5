"""Frequent itemsets beside mlxtend and pyfim: equal results, time, peak memory, and scaling.

    python tests/benchmarks/associations.py DATA [--only peers|defaults|scale|alarms] [--repeats 3]

DATA holds baskets/groceries.csv, baskets/T10I4D100K.dat and tables/mushroom.csv. Each side runs in
a process of its own, from loaded data to itemsets: for sqlsq a table in a database file, to a
committed run; for the peers a list of lists, to their result in memory. `defaults` times a run
with no options, rules included. Exits 1 below a floor.
"""

import argparse
import csv
import hashlib
import importlib.util
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import alone, measured, median_run, warm_up

CASES = [("groceries", 0.001), ("T10I4D100K", 0.005), ("T10I4D100K", 0.001), ("mushroom", 0.2)]
FILES = {
    "groceries": "baskets/groceries.csv",
    "T10I4D100K": "baskets/T10I4D100K.dat",
    "mushroom": "tables/mushroom.csv",
}


def digest(itemsets):
    listed = sorted((sorted(items), int(count)) for items, count in itemsets)
    return len(listed), hashlib.sha256(repr(listed).encode()).hexdigest()


def transactions(data, name):
    with open(data / FILES[name], newline="") as file:
        if name == "mushroom":
            # sqlsq leaves out veil-type, as it is constant.
            aside = ("fold", "veil-type")
            return [
                [f"{c}={v}" for c, v in row.items() if c not in aside and v not in ("", "?")]
                for row in csv.DictReader(file)
            ]
        lines = csv.reader(file, delimiter="," if name == "groceries" else " ")
        return [[item.strip() for item in line if item.strip()] for line in lines]


def load(database, data):
    import sqlsq
    from sqlsq.files import ReadOptions

    with sqlsq.connect(database) as db:
        for name, file in FILES.items():
            reading = ReadOptions(baskets=name != "mushroom")
            db.drop(db.associate(data / file, reading=reading, min_support=1).name)


def with_sqlsq(database, name, support, memory_limit=None, divisor=1):
    import sqlsq

    warm_up()
    options = {"min_support": support, "ignore": ["fold"] * (name == "mushroom")}
    with sqlsq.connect(database, memory_limit=memory_limit) as db:
        run, seconds, peak = measured(lambda: db.associate(name, itemsets_only=True, **options))
        found = digest((row["items"], row["count"] / divisor) for row in run.records("itemsets"))
        db.drop(run.name)
    return found, seconds, peak


def with_mlxtend(data, name, support):
    import pandas
    from mlxtend.frequent_patterns import fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    baskets = transactions(data, name)

    def mine():
        encoder = TransactionEncoder()
        one_hot = pandas.DataFrame(encoder.fit_transform(baskets), columns=encoder.columns_)
        return fpgrowth(one_hot, min_support=support, use_colnames=True)

    found, seconds, peak = measured(mine)
    counts = (found["support"] * len(baskets)).round()
    return digest(zip(found["itemsets"], counts, strict=True)), seconds, peak


def with_pyfim(data, name, support):
    import fim

    baskets = transactions(data, name)
    found, seconds, peak = measured(lambda: fim.fpgrowth(baskets, supp=100 * support))
    return digest(found), seconds, peak


def peers(database, arguments):
    sides = {"mlxtend": with_mlxtend}
    if importlib.util.find_spec("fim"):
        sides["pyfim"] = with_pyfim
    print(
        f"{'data':12}{'support':>8}{'side':>9}{'itemsets':>10}{'seconds':>9}{'peak MB':>9}  ratio"
    )
    ratios, equal = {side: [] for side in sides}, True
    for name, support in CASES:
        ours = median_run(arguments.repeats, with_sqlsq, database, name, support)
        results = {"sqlsq": ours} | {
            side: median_run(arguments.repeats, function, arguments.data, name, support)
            for side, function in sides.items()
        }
        for side, (found, seconds, peak) in results.items():
            print(
                f"{name:12}{support:>8}{side:>9}{found[0]:>10,}{seconds:>9.3f}{peak:>9.0f}"
                f"  {seconds / ours[1]:.2f}{'' if found == ours[0] else '  other itemsets'}"
            )
            ratios.get(side, []).append(seconds / ours[1])
        equal &= results["mlxtend"][0] == ours[0]
    print(f"Itemsets and counts equal mlxtend's: {equal}")
    for side, each in ratios.items():
        mean = statistics.geometric_mean(each)
        print(f"{side}'s time over sqlsq's: geometric mean {mean:.2f}, lowest {min(each):.2f}")
    speedups = ratios["mlxtend"]
    return equal and statistics.geometric_mean(speedups) >= 3 and min(speedups) >= 1 / 1.5


def by_default(database, name):
    import sqlsq

    with sqlsq.connect(database) as db:
        run, seconds, peak = measured(lambda: db.associate(name))
        db.drop(run.name)
    return run.record.details, seconds, peak


def defaults(database, arguments):
    """Within the time allowed or, on a slow machine, quicker than mlxtend's itemsets alone."""
    passed = True
    for name, allowed in (("groceries", 2), ("T10I4D100K", 5)):
        details, seconds, peak = median_run(arguments.repeats, by_default, database, name)
        support = details["min_support"]
        _, peer, _ = alone(with_mlxtend, arguments.data, name, support)
        print(
            f"{name}: {details['rules']:,} rules at support {support:.3g} in {seconds:.2f} s"
            f" (at most {allowed}), peak {peak:.0f} MB; mlxtend's fpgrowth {peer:.2f} s"
        )
        passed &= seconds <= allowed or seconds < peer
    return passed


def multiply(database, copies):
    import duckdb

    with duckdb.connect(database) as connection:
        connection.execute(f"CREATE TABLE copies_{copies} AS FROM T10I4D100K LIMIT 0")
        for copy in range(copies):
            rows = f"SELECT basket + {copy * 100_000}, item FROM T10I4D100K"
            connection.execute(f"INSERT INTO copies_{copies} {rows}")


def scale(database, arguments):
    expected, *_ = alone(with_sqlsq, database, "T10I4D100K", 0.005)
    times, equal = [], True
    for copies in (arguments.copies // 10, arguments.copies):
        alone(multiply, database, copies)
        found, seconds, peak = alone(with_sqlsq, database, f"copies_{copies}", 0.005, "1GB", copies)
        print(f"{copies * 100_000:>11,} baskets under 1GB: {seconds:.1f} s, peak {peak:.0f} MB")
        times.append(seconds)
        equal &= found == expected
    print(
        f"Same itemsets: {equal}. Ten times the baskets: {times[1] / times[0]:.1f} times the time"
    )
    return equal and times[1] <= 12 * times[0]


def alarms(database, arguments):
    """How often something is found where there is nothing to find."""
    import sqlsq

    def draw(trial, what, values):
        return f"md5_number_lower('{trial} {what} ' || i) % {values}"

    periods, raised = {"time": "day", "since": 25}, Counter()
    with sqlsq.connect() as db:
        for trial in range(arguments.trials):
            sizes = enumerate((2, 3, 4, 5, 8, 90))
            cells = ", ".join(f"{draw(trial, n, values)} AS c{n}" for n, values in sizes)
            amount = f"100 / (1 + {draw(trial, 'amount', 1000)}) ** 0.5 AS amount"
            tables = {
                "t": (
                    f"SELECT {draw(trial, 'day', 30)} AS day, {cells}, {amount} FROM range(3000)"
                    f" t(i)"
                ),
                "b": "SELECT i // 50 AS basket, i % 50 AS item FROM range(100000) t(i)"
                f" WHERE {draw(trial, 'b', '(3 + i % 50)')} = 0 OR item = 0",
            }
            for name, rows in tables.items():
                db.session.execute(f"CREATE OR REPLACE TABLE {name} AS {rows}", "make the rows")
            metric = ("count", "sum(amount)", "avg(amount)")[trial % 3]
            runs = {
                "anomalies": db.anomalies("t", **periods, ignore="amount", seed=trial),
                "anomalies --metric": db.anomalies("t", **periods, metric=metric),
                "associate": db.associate("b"),
                "sequences": db.sequences("t", entity="c5", time="day", item="c4", max_gap=1),
            }
            for command, run in runs.items():
                is_surge = run.record.details.get("volume", {}).get("is_strange")
                raised[command] += bool(run.records() or is_surge)
                db.drop(run.name)
    for command, times in raised.items():
        print(f"False alarms of {command} at 0.05: {times} of {arguments.trials} trials")
    # Three standard errors above the nominal rate.
    return (
        max(raised.values())
        <= 0.05 * arguments.trials + 3 * (0.05 * 0.95 * arguments.trials) ** 0.5
    )


def main():
    parts = {"peers": peers, "defaults": defaults, "scale": scale, "alarms": alarms}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--repeats", type=int, default=3, help="runs a side; the median counts")
    parser.add_argument("--copies", type=int, default=100, help="of T10I4D100K, a multiple of 10")
    parser.add_argument("--trials", type=int, default=400, help="for false alarms")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        database = str(Path(folder) / "benchmark.duckdb")
        alone(load, database, arguments.data)
        chosen = [arguments.only] if arguments.only else parts
        passed = [parts[name](database, arguments) for name in chosen]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
