"""The manual is run: its ```sh and ```python blocks, a page at a time, beside a copy of data/."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

from sqlsq.cli.commands import app
from tests.support import DATA, ROOT, documented_commands

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    namespace = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, f"{code}\n{done.stderr}"


def test_the_readmes_assignment_and_the_prompt_run(cli):
    shutil.copytree(DATA, "data")
    [_, assignment], [prompt] = map(documented_commands, ("README.md", "docs/columns.md"))
    assert "Of the 50 held-out rows" in cli.ok(*assignment).stdout
    assert "petal_width" in cli.ok(*prompt, input="\n" * 20).stdout


def test_the_readme_shows_the_rules_that_are_learned(cli):
    shutil.copytree(DATA, "data")
    [shown] = re.findall(r"```text\n(.*?)```", PAGES[0].read_text(), re.DOTALL)
    learned = cli.ok(*documented_commands("README.md")[0]).stdout
    # The sample, and so a threshold's last digit, follows DuckDB's hash, which may change.
    assert attributes_named(shown) == attributes_named(learned)
    assert "only to fit the budget" not in learned


@pytest.mark.slow
def test_the_file_of_payments_holds_the_made_up_ones(db):
    db.sql(f"{(DATA / 'payments.sql').read_text()} CREATE TABLE made AS FROM payments(200000)")
    db.load(DATA / "payments.parquet")
    differing = (
        "(FROM made EXCEPT ALL FROM payments) UNION ALL (FROM payments EXCEPT ALL FROM made)"
    )
    assert not db.sql(differing).rows


def attributes_named(output):
    return sorted(re.findall(r"(?:IF|AND) (\w+)", output))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_every_command_and_option_is_documented():
    reference = (ROOT / "docs" / "commands.md").read_text()
    manual = "".join(page.read_text() for page in PAGES)
    for name, command in typer.main.get_command(app).commands.items():
        assert f"`{name} DB" in reference
        for option in (spelling for parameter in command.params for spelling in parameter.opts):
            assert not option.startswith("--") or re.search(rf"{option}(?![\w-])", manual), (
                name,
                option,
            )
