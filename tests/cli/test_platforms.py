"""The command line in other locales, and on Windows."""

import os
import subprocess
from pathlib import Path

import pytest

from sqlsq.cli import commands, main
from tests.support import SQLSQ


@pytest.mark.slow
@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_redirected_output_is_utf8(tmp_path, encoding):
    Path(tmp_path, "t.csv").write_text("Łódź ±,y\n1,p\nNA,n\n", encoding="utf-8")
    done = subprocess.run(
        [*SQLSQ, "load", "t.duckdb", "t.csv"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": encoding},
        capture_output=True,
        check=True,
    )
    assert "Łódź ±" in done.stdout.decode()
    assert "Łódź ±" in done.stderr.decode()


def test_windows_is_told_to_leave_a_pattern_alone(monkeypatch):
    settings = {}
    monkeypatch.setattr(commands, "app", settings.update)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("sqlsq.cli._use_utf8", lambda: None)
    main()
    assert settings["windows_expand_args"] is False
