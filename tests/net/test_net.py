"""Each learner's rules for some seeded tables are kept as text, so that a change shows in a diff.

SQLSQ_KEEP=1 pytest -m slow tests/net writes them anew. The floors and ceilings hold either way.
"""

import os
from pathlib import Path

import pytest

from tests.net.tables import CASES
from tests.tables import create_drawn

KEPT = Path(__file__).parent / "kept"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "algorithm"), [(name, each) for name, case in CASES.items() for each in case.learners]
)
def test_the_rules_are_the_kept_ones_and_good_enough(db, name, algorithm):
    case, file = CASES[name], KEPT / f"{name}.{algorithm}.txt"
    create_drawn(db, ", ".join(case.columns), case.rows)
    run = db.induce("t", algorithm=algorithm, holdout="1/3", name=name, **case.options)
    [listed] = db.runs()
    figures = f"{listed.measure} {listed.score:.3f} with {listed.conditions} conditions"
    text = f"{run.to_text()}\n\n# {figures}\n"
    if os.environ.get("SQLSQ_KEEP"):
        file.write_text(text, encoding="utf-8")
    floor, ceiling = case.learners[algorithm]
    assert listed.score >= floor
    assert listed.conditions <= ceiling
    assert text == file.read_text(encoding="utf-8")
