"""What a real process does when the world around it goes wrong."""

import os
import resource
import signal
import subprocess

import duckdb
import pytest

from tests.faults.contents import contents
from tests.support import DATA, SQLSQ, program

pytestmark = pytest.mark.slow


def start(*arguments, before=(), **options):
    command = [*before, *SQLSQ, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, **pipes | options)


def refusal(*arguments, **options):
    process = start(*arguments, **options)
    *_, line = lines = process.communicate()[1].splitlines()
    assert process.returncode == 1
    assert [line] == [each for each in lines if "Error" in each or "Traceback" in each]
    return line


@pytest.mark.parametrize(
    ("command", "rest", "purpose"),
    [
        ("induce", ["endless", "--target", "species"], "read endless"),
        ("classify", ["endless", "--into", "scored", "--replace"], "write the table"),
    ],
)
def test_ctrl_c_ends_a_long_statement_with_130(store, command, rest, purpose):
    before = contents(store)
    with start(command, store, *rest, "--show-sql", "--json") as process:
        try:
            assert any(purpose in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert "Traceback" not in process.communicate(timeout=20)[1]
        finally:
            process.kill()
    assert process.returncode == 130
    assert contents(store) == before


def test_a_database_that_another_process_holds(store):
    with duckdb.connect(store):
        assert "in use by another process" in refusal("rules", store)


def test_several_readers_work_at_once(store):
    with duckdb.connect(store, read_only=True):
        commands = (["rules"], ["classify", "iris"], ["evaluate", "iris"], ["sql", "FROM sq.runs"])
        readers = [start(command, store, *rest) for command, *rest in commands]
        for reader in readers:
            output, errors = reader.communicate()
            assert reader.returncode == 0 and output, errors


def test_a_read_only_file_can_be_read_but_not_written(store):
    store.chmod(0o444)
    # Root may write anything, unless it gives up that power.
    before = [program("setpriv"), "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert "read-only" in refusal("induce", store, "iris", before=before)
    assert "setosa" in start("rules", store, before=before).communicate()[0]


@pytest.mark.parametrize("destination", [["--into", "scored"], ["--output", "out.csv"]])
def test_a_failed_write(store, tmp_path, destination):
    before = contents(store)
    (tmp_path / "out.csv").write_text("old")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    arguments = ("classify", store, "many", *destination, "--replace")
    assert "too large" in refusal(*arguments, preexec_fn=limit_files, cwd=tmp_path)
    assert contents(store) == before
    assert (tmp_path / "out.csv").read_text() == "old"


def test_too_low_a_memory_limit(store):
    before = contents(store)
    assert "--memory-limit" in refusal("induce", store, DATA / "flu.csv", "--memory-limit", "1MB")
    assert contents(store) == before


@pytest.mark.parametrize("kept", [0.002, 0.5])
def test_a_truncated_database(store, kept):
    remains = store.read_bytes()[: int(store.stat().st_size * kept)]
    store.write_bytes(remains)
    assert "truncated or damaged" in refusal("induce", store, "iris")
    assert store.read_bytes() == remains


def test_a_closed_pipe_is_no_error_message(store):
    reading, writing = os.pipe()
    os.close(reading)
    process = start("rules", store, stdout=writing)
    os.close(writing)
    assert process.communicate()[1] == ""


def test_no_extension_is_fetched_unasked(db):
    settings = "SELECT DISTINCT value FROM duckdb_settings() WHERE name LIKE 'auto%known_ext%'"
    assert db.session.rows(settings, "read the settings") == [("false",)]
