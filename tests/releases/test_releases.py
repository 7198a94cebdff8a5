"""A database of any release opens whole, and classifies as it did."""

import gzip
import json
from pathlib import Path

import pytest

import sqlsq
from tests.releases.make import observed

FIXTURES = sorted(Path(__file__).parent.glob("*.duckdb.gz"))


def test_this_release_has_a_fixture():
    assert f"{sqlsq.__version__}.duckdb.gz" in [fixture.name for fixture in FIXTURES]


@pytest.mark.slow
@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda fixture: fixture.name)
def test_it_opens_whole_and_classifies(fixture, tmp_path, cli):
    path = tmp_path / "old.duckdb"
    path.write_bytes(gzip.decompress(fixture.read_bytes()))
    then = json.loads(
        gzip.decompress(fixture.with_name(fixture.name.replace("duckdb", "json")).read_bytes())
    )
    with sqlsq.connect(path, read_only=True) as db:
        now, runs = observed(db), db.runs()
    assert now["predictions"] == then["predictions"]
    for view, rows in then["views"].items():
        # A later release may add columns.
        assert [{key: row[key] for key in rows[0]} for row in now["views"][view]] == rows, view
    assert len({run.kind for run in runs}) >= 5
    for run in runs:
        assert run.run in cli.ok("rules", path, run.run).stdout
    assert cli.json("recommend", path, "nine-baskets")["recommendations"]
    cli.ok("reproduce", path, "baskets")
    cli.ok("induce", path, "iris")
