"""The commands that apply a stored classifier: classify, explain, evaluate and monitor."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import typer

from sqlsq.cli.shell import Shell, SqlShell
from sqlsq.cli.show_explanation import show_explanations
from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.options import picked
from sqlsq.core.presentation import figure
from sqlsq.runs.base import RunOption
from sqlsq.runs.classifier import ClassifierRun
from sqlsq.runs.classifier.applying import Classify, Evaluate, Explain
from sqlsq.runs.classifier.monitoring import Monitor
from sqlsq.runs.classifier.summary import evaluation_summary
from sqlsq.runs.classifier.wording import wording_of

_ROWS_SHOWN = 50
_ALARM = 3


def classify(shell: SqlShell, options: Classify, *, run: RunOption = None) -> None:
    out, into, output = shell.out, options.into, options.output
    if into is None and output is None and not out.as_json:
        options.limit = _ROWS_SHOWN + 1
    with shell.open(write=into is not None and options.engine is None) as database:
        classifier = database.classifier(run)
        result = classifier.classify(**vars(options))
        if isinstance(result, int):
            out.document({"run": classifier.name, "rows": result, "into": into, "output": output})
            out.line(
                f"Classified {plural(result, 'row')} with {classifier.name} into {into or output}."
            )
            return
        rows = database.session.fetch(result, "classify the rows")
        columns = result.columns
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    out.document({"run": classifier.name, "columns": columns, "rows": records})
    if not out.as_json:
        out.table(
            columns,
            (
                _with_short_probabilities(row, classifier.columns.target.ordered)
                for row in rows[:_ROWS_SHOWN]
            ),
        )
        if len(rows) > _ROWS_SHOWN:
            out.note(
                f"These are the first {_ROWS_SHOWN} rows. --into TABLE or --output FILE keeps all."
            )


def _with_short_probabilities(row: tuple[Any, ...], is_number: bool) -> list[Any]:
    """They stand on either side of the last list, which is the column of rules."""
    rules = max(at for at, cell in enumerate(row) if isinstance(cell, list))
    first = len(row) if is_number else rules - 1
    return [*row[:first], *(figure(c, 3) if isinstance(c, float) else c for c in row[first:])]


def explain(shell: SqlShell, options: Explain, *, run: RunOption = None) -> None:
    with shell.open() as database:
        classifier = database.classifier(run)
        explanations = classifier.explain(**vars(options))
        shell.out.document({"run": classifier.name, "rows": explanations})
        wording = wording_of(classifier)
        show_explanations(shell.out, wording, classifier.evaluations[0], explanations)


def evaluate(shell: SqlShell, options: Evaluate, *, run: RunOption = None) -> None:
    with _storing_if_possible(shell, run, "evaluation") as classifier:
        evaluation = classifier.evaluate(**vars(options))
        summary = evaluation_summary(classifier, evaluation, options.by)
    shell.out.document(summary.data)
    shell.out.summary(summary)


def monitor(shell: SqlShell, options: Monitor, *, run: RunOption = None) -> None:
    with _storing_if_possible(shell, run, "check") as classifier:
        found = classifier.monitor(**vars(options))
    shell.out.document(found.to_dict())
    shell.out.summary(found.summary())
    if found.alarms:
        raise typer.Exit(_ALARM)


@contextmanager
def _storing_if_possible(shell: SqlShell, run: str | None, noun: str) -> Iterator[ClassifierRun]:
    with picked(Shell, shell).open() as database:
        run = database.classifier(run).name
    with ExitStack() as stack:
        try:
            database = stack.enter_context(shell.open(write=True))
        except SqlsqError:
            database = stack.enter_context(shell.open())
            shell.out.note(f"{shell.db} cannot be written just now, so this {noun} is not stored.")
        yield database.classifier(run)
