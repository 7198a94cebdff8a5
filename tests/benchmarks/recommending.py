"""How often recommend finds an item hidden in a held-out basket, beside the bestsellers.

    python tests/benchmarks/recommending.py DATA [--seeds 10]

DATA holds baskets/groceries.csv and baskets/T10I4D100K.dat. Every run has no option but
--holdout 1/5 and its seed. Exits 1 below a floor.
"""

import argparse
import statistics
import sys
from pathlib import Path

import sqlsq

BASKETS = sqlsq.ReadOptions(baskets=True)


def hit_rates(db, file, seeds):
    """The mean at 5 of the rules, and of the bestsellers."""
    rates = []
    for seed in range(seeds):
        run = db.associate(file, reading=BASKETS, holdout="1/5", seed=seed)
        rates.append(dict(run.hit_rates.filter("top = 5").select("method, hit_rate").fetchall()))
        db.drop(run.name)
    rules, bestsellers = (
        statistics.mean(r[name] for r in rates) for name in ("rules", "bestsellers")
    )
    wins = sum(rate["rules"] >= rate["bestsellers"] for rate in rates)
    print(
        f"{file.stem}: rules {rules:.1%}, bestsellers {bestsellers:.1%}; as good or better"
        f" with {wins} of {seeds} seeds"
    )
    return rules, bestsellers


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10, help="for groceries; T10I4D100K takes one")
    arguments = parser.parse_args()
    groceries, synthetic = (
        arguments.data / "baskets" / name for name in ("groceries.csv", "T10I4D100K.dat")
    )
    with sqlsq.connect() as db:
        first = db.associate(groceries, reading=BASKETS).records(limit=20)
        consequents = len({tuple(rule["consequent"]) for rule in first})
        print(f"groceries: {consequents} different consequents in the first 20 rules")
        rules, bestsellers = hit_rates(db, groceries, arguments.seeds)
        synthetic_rules, _ = hit_rates(db, synthetic, 1)
    sys.exit(0 if consequents >= 12 and rules >= bestsellers and synthetic_rules >= 0.45 else 1)


if __name__ == "__main__":
    main()
