"""False alarms of monitor: python -m tests.benchmarks.alarms [ROWS] [TRIALS]

Each trial learns from new planted rows, and checks other rows of the same kind.
"""

import sys

import sqlsq
from tests.tables import create_planted

LEARNERS = [{}, {"holdout": "1/3"}, {"algorithm": "cn2"}, {"algorithm": "scorecard"}]
TRAINING_ROWS = (500, 1000, 5000)


def main(rows: int = 1000, trials: int = 120) -> None:
    alarmed = 0
    with sqlsq.connect() as db:
        for trial in range(trials):
            # Among very many new rows it is the training rows' luck that decides.
            if trial == 0 or rows <= 100_000:
                create_planted(db, rows, seed=-1 - trial, name="fresh")
            size, options = (
                TRAINING_ROWS[trial % len(TRAINING_ROWS)],
                LEARNERS[trial % len(LEARNERS)],
            )
            run = db.induce(create_planted(db, size, seed=trial), **options)
            alarmed += bool(run.monitor("fresh").alarms)
    print(f"{alarmed} of {trials} trials on {rows:,} fresh rows raised an alarm.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
