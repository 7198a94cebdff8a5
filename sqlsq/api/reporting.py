"""A run as a web page."""

import os
from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any

from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Option, Options, Replace, declared, takes
from sqlsq.db.session import Session
from sqlsq.dialects import dialect_named
from sqlsq.files.atomic import atomic_output
from sqlsq.model.attributes import spell
from sqlsq.render.page import page_of
from sqlsq.render.summary import MOST_ROWS, Code, Section
from sqlsq.runs.base import DialectOption, Exporting, Run, RunArgument, open_run

_WITHHELD = "given, but not shown"


@dataclass
class Reporting(Options):
    run: RunArgument = None
    _: KW_ONLY
    output: Annotated[str | os.PathLike[str] | None, Option("The page to write.", "FILE.html")] = (
        None
    )
    title: Annotated[str | None, Option("The page's heading.", "TEXT")] = None
    dialect: DialectOption = None
    replace: Replace = False


@dataclass(frozen=True)
class Report:
    run: str
    html: str

    def __repr__(self) -> str:
        return f"<sqlsq report of {self.run!r}: {len(self.html):,} characters>"


@takes(Reporting)
def report(session: Session, options: Reporting) -> Report:
    """One self-contained page on a run of any kind. `dialect` is that of the SQL that it shows."""
    run = open_run(session, options.run)
    summary = run.page_summary(MOST_ROWS)
    summary = replace(summary, title=(options.title or "").strip() or summary.title)
    if run.has_sql_to_show:
        dialect = dialect_named(options.dialect or "duckdb").name
        # A query may quote a row, and a folder's path is of this machine.
        table = "your_table" if run.record.query else None
        code = Code(run.exported(Exporting(dialect=dialect, table=table)))
        hint = f"This query, in the dialect {dialect}, applies the rules to a table."
        section = Section("sql", "The rules as SQL", [code], hint)
        summary = replace(summary, sections=[*summary.sections, section])
    elif options.dialect is not None:
        raise SqlsqError(
            f"--dialect is for the SQL in a report, and that of '{run.name}' has none."
        )
    html = page_of(summary, run.name, _how_it_was_made(run))
    if options.output is not None:
        with atomic_output(session, options.output, replace=options.replace) as draft:
            draft.write_bytes(html.encode())
    return Report(run.name, html)


def _how_it_was_made(run: Run) -> list[tuple[str, str]]:
    """Free text is withheld, as it may quote a row."""
    record = run.record
    chosen = {key: value for key, value in record.details.items() if key.startswith("min_")}
    options = declared(run.options).items()
    public = {
        name for name, each in options if each.option.is_stored and not each.option.is_private
    }
    parameters = [
        (name.replace("_", " "), _text(value) if name in public else _WITHHELD)
        for name, value in (record.parameters | chosen).items()
        if name != "rules" and value not in (None, [], "")
    ]
    return [
        *parameters,
        ("source", record.source),
        ("made (UTC)", f"{record.created_at:%Y-%m-%d %H:%M}"),
        ("sqlsq", record.version),
        ("engine", record.engine),
        ("data fingerprint", record.fingerprint),
    ]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}"
    return ", ".join(map(spell, value)) if isinstance(value, list) else spell(value)
