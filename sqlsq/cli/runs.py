"""The commands that serve runs of every kind."""

import os
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

import typer

from sqlsq.api.notebook import ListedRun
from sqlsq.cli.output import Output
from sqlsq.cli.shell import Shell, SqlShell, TracingShell
from sqlsq.core.advice import typed
from sqlsq.core.options import Option, flags_of, picked, whole
from sqlsq.core.presentation import figure
from sqlsq.engines.remote import secrets_in
from sqlsq.engines.sources import ENGINE_VARIABLE, EngineOption
from sqlsq.runs.base import SHOWN_ROWS, Run, RunArgument, run_class

NamedRun = Annotated[str, Option("A run.", "RUN")]
Top = Annotated[int, Option("How many to print. All are stored.", "N", whole(0))]


def making_a_run(make: Any, finds_many: bool) -> Callable[..., None]:
    """The command for a function of `sqlsq.runs` that makes a run."""
    group = make.options

    def command(shell: TracingShell, options: group, *, top: Top = SHOWN_ROWS) -> None:  # type: ignore[valid-type]
        with shell.open(write=True) as database, shell.out.notes_last():
            run = make(database.session, **vars(options))
            database.session.events.on_sql = None
            _show(shell.out, run, top)
            step = run.next_step()
        if step:
            _hint(shell, getattr(options, "engine", None), *step)

    def without_top(shell: TracingShell, options: group) -> None:  # type: ignore[valid-type]
        command(shell, options)

    return command if finds_many else without_top


def _hint(shell: Shell, engine: str | None, purpose: str, *words: str) -> None:
    """The next command needs the same engine, but its password is never printed."""
    if engine in (None, os.environ.get(ENGINE_VARIABLE)):
        shell.hint(purpose, *words)
    elif engine and not secrets_in(engine):
        shell.hint(purpose, *words, "--engine", engine)
    else:
        shell.hint(f"{purpose}, with the URL in {ENGINE_VARIABLE}", *words)


def _show(out: Output, run: Run, top: int) -> None:
    if out.as_json:
        out.document(run.to_dict())
    else:
        out.summary(run.summary_of(top))


def rules(shell: Shell, run: RunArgument = None, *, top: Top = SHOWN_ROWS) -> None:
    with shell.open() as database:
        _show(shell.out, found := database.run(run), top)
        for note in () if shell.out.as_json else found.notes:
            shell.out.note(note)


def reproduce(shell: SqlShell, run: RunArgument = None, *, engine: EngineOption = None) -> None:
    with picked(Shell, shell).open() as database:
        writes = database.run(run).writes_to_repeat
    with shell.open(write=writes) as database:
        result = database.reproduce(run, engine=engine)
    shell.out.document(asdict(result) | {"reproduced": bool(result), "message": str(result)})
    shell.out.line(str(result))
    if not result:
        raise typer.Exit(1)


def runs(shell: Shell) -> None:
    with shell.open() as database:
        records = database.runs()
    shell.out.document({"runs": [record.to_dict() for record in records]})
    if not records:
        shell.out.line("No runs yet.")
        shell.hint("Learn some rules", "induce", "SOURCE")
        return
    rows = [_listed(record) for record in records]
    titles = [title for title in rows[0] if any(row[title] not in ("", "-") for row in rows)]
    shell.out.table(titles, ([row[title] for title in titles] for row in rows))


def _listed(run: ListedRun) -> dict[str, str]:
    return {
        "run": run.run,
        "algorithm": run.algorithm,
        "source": run.source,
        "target": run.target or "-",
        "rows": figure(run.training_rows),
        "holdout": run.score_text,
        "rules": figure(run.rules),
        "conditions": figure(run.conditions),
        "seconds": figure(run.seconds, 2),
        "created (UTC)": f"{run.created_at:%Y-%m-%d %H:%M}",
        "options": typed(*flags_of(run_class(run.kind).options, run.options)),
        "note": run.note or "",
    }


def note(shell: Shell, run: NamedRun, text: Annotated[str, Option("The note.", "TEXT")]) -> None:
    with shell.open(write=True) as database:
        database.note(run, text)
    shell.out.document({"run": run, "note": text or None})
    shell.out.line(f"{'Set' if text else 'Removed'} the note of {run}.")


def drop(shell: Shell, run: NamedRun) -> None:
    with shell.open(write=True) as database:
        database.drop(run)
    shell.out.document({"dropped": run})
    shell.out.line(f"Dropped the run {run}.")
