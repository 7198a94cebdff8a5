"""What --show-sql prints is a script."""

import gzip
import shutil
from pathlib import Path

import duckdb
import pytest

from tests.support import DATA

DB = "db.duckdb"
ROWS = "".join(
    f" {n}\t{'tr' if n % 3 else 'NA'}\t{'it’s $run' if n > 9 else 'n'} \n" for n in range(20)
)


@pytest.fixture(autouse=True)
def files(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    Path("t.tsv.gz").write_bytes(gzip.compress(f"Title\n\nx\tz\ty\n{ROWS}".encode()))


def replayed(cli, command, *arguments, stream="stdout"):
    """Runs the command, and its script on the database as it was. Both must end up alike."""
    if Path(DB).exists():
        shutil.copy(DB, "before.duckdb")
    script = getattr(cli.ok(command, DB, *arguments, "--show-sql"), stream)
    with duckdb.connect("before.duckdb") as client:
        client.execute(script)
        client.execute(f"ATTACH '{DB}' (READ_ONLY)")
        names = (
            "SELECT schema_name || '.\"' || table_name || '\"' FROM duckdb_tables()"
            " WHERE database_name = 'db'"
        )
        for (table,) in client.execute(names).fetchall():
            cells = f"SELECT COLUMNS(lambda name: name NOT LIKE '%ed_at') FROM {{}}.{table}"
            own, other = (client.sql(cells.format(db)).fetchall() for db in ("before", "db"))
            assert sorted(own, key=str) == sorted(other, key=str), table


@pytest.mark.slow
def test_a_script_repeats_what_its_command_did(cli):
    replayed(cli, "induce", "t.tsv.gz", "--trace")
    replayed(cli, "classify", "t.tsv.gz", "--into", "scored")
    replayed(cli, "evaluate", "t", "--json", stream="stderr")
    replayed(cli, "associate", DATA / "nine-baskets.csv", "--baskets", "--min-count", "2")
