"""One declaration of an option serves the command line, Python, the estimator and the store."""

import inspect

import pytest
import typer.main

from sqlsq.cli.commands import app
from sqlsq.core.options import declared
from sqlsq.sklearn import RuleClassifier
from sqlsq.training.options import Search
from tests.support import DATA


def test_every_search_option_is_everywhere(db):
    command = typer.main.get_command(app).commands["induce"]
    flags = {flag for parameter in command.params for flag in parameter.opts}
    for name, each in declared(Search).items():
        assert each.flag in flags
        assert name in inspect.signature(db.induce).parameters
        assert name in RuleClassifier().get_params()


def test_a_runs_parameters_ask_for_it_again(db):
    run = db.induce(DATA / "iris.tab", algorithm="cn2", ignore="sepal_width", beam=2, holdout=0.2)
    again = db.induce("iris", **run.record.parameters)
    assert again.record.parameters == run.record.parameters
    assert again.rules == run.rules


def test_a_single_valued_option_is_given_once(cli):
    result = cli("induce", "db.duckdb", DATA / "iris.tab", "--beam", 1, "--beam", 5)
    assert result.exit_code == 2
    assert "--beam takes one value" in result.stderr


def test_an_unknown_keyword_is_named(db):
    with pytest.raises(TypeError, match="max_rulez"):
        db.induce(DATA / "iris.tab", max_rulez=3)


def test_the_help_lists_whole_sentences(cli):
    listed = cli.ok("--help").stdout.partition("Prepare a table:")[2]
    lines = [line for line in listed.splitlines() if line.startswith("  ")]
    assert len(lines) == len(typer.main.get_command(app).commands)
    assert all(line.endswith(".") and not line.endswith("...") for line in lines)


def test_a_notebook_shows_the_summary(db):
    run = db.induce(DATA / "flu.csv", algorithm="sq")
    assert "bol_glowy = tak" in run._repr_html_()
