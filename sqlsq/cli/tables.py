"""The commands that make, save and query tables: load, save and sql."""

import textwrap
from collections import defaultdict
from typing import Annotated

from sqlsq.api.ad_hoc import SqlResult, only_reads
from sqlsq.api.tables import Load, Save
from sqlsq.cli.output import Output
from sqlsq.cli.shell import Shell
from sqlsq.core.errors import listing, plural
from sqlsq.core.options import Option
from sqlsq.core.presentation import printable
from sqlsq.files import LoadReport

_SHOWN_ROWS = 100
_SHOWN_NAMES = 60
_LINE_WIDTH = 100


def load(shell: Shell, options: Load) -> None:
    with shell.open(write=True) as database:
        report = database.load(**vars(options))
    shell.out.document(report.to_dict())
    _show_load(shell.out, report)
    name = report.table.name
    if report.format == "baskets":
        columns = ("--transaction", "basket", "--item", "item")
        shell.hint("Find associations", "associate", name, *columns)
    elif report.rows:
        shell.hint("Learn rules", "induce", name)


def _show_load(out: Output, report: LoadReport) -> None:
    size = f"{plural(report.rows, 'row')}, {plural(len(report.columns), 'column')}"
    name = report.table.name
    if not report.changed:
        out.line(f"Nothing changed: {report.file} is loaded already, as {name} ({size}).")
        return
    verb = "Linked" if report.linked else "Loaded"
    out.line(f"{verb} {report.file} ({report.format}) as {name}: {size}.")
    facts = defaultdict(list)
    for column in report.columns:
        facts[column.type].append(column.name)
    for label, role in (("class", "target"), ("ignored", "ignore")):
        facts[label] = [column.name for column in report.columns if column.role == role]
    facts["missing"] = [f"{c.missing:,} in {c.name}" for c in report.columns if c.missing] or [
        "none"
    ]
    width = min(max(map(len, facts)), 24)
    for label, items in facts.items():
        lines = textwrap.wrap(
            printable(listing(items, _SHOWN_NAMES)),
            _LINE_WIDTH - width - 4,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for number, line in enumerate(lines):
            out.line(f"  {'' if number else label:<{width}}  {line}")


def save(shell: Shell, options: Save) -> None:
    with shell.open() as database:
        rows = database.save(**vars(options))
    shell.out.document({"source": options.source, "file": options.file, "rows": rows})
    shell.out.line(f"Saved {plural(rows, 'row')} of {options.source} to {options.file}.")


def sql(
    shell: Shell,
    statement: Annotated[str, Option("SQL. Semicolons separate statements.", "STATEMENT")],
    *,
    every_row: Annotated[
        bool, Option(f"Show all rows, not the first {_SHOWN_ROWS}.", flag="--all")
    ] = False,
) -> None:
    most = None if every_row or shell.json else _SHOWN_ROWS
    with shell.open(write=not only_reads(statement)) as database:
        result = database.sql(statement, max_rows=most)
    shell.out.document({"columns": result.columns, "rows": result.rows, "changed": result.changed})
    results = [r for r in (*result.earlier, result) if r.columns or r.changed is not None]
    for number, shown in enumerate(results):
        if number and (shown.columns or results[number - 1].columns):
            shell.out.line()
        _show_result(shell.out, shown)
    if not results:
        shell.out.line("Done.")


def _show_result(out: Output, result: SqlResult) -> None:
    if result.changed is not None:
        out.line(f"{plural(result.changed, 'row')} changed.")
        return
    if result.columns == ("explain_key", "explain_value"):
        out.lines("\n".join(str(plan) for _, plan in result.rows))
        return
    out.table(result.columns, result.rows)
    if result.truncated:
        out.line(f"These are the first {len(result.rows):,} rows. Add --all for the rest.")
    elif not result.rows:
        out.line("No rows.")
