"""Prints arguments, and the rows that are worth arguing."""

from collections.abc import Sequence

from sqlsq.cli.output import Output
from sqlsq.core.errors import plural
from sqlsq.core.presentation import cell_text
from sqlsq.learners.classic.abcn2.stored import Listed
from sqlsq.learners.classic.abcn2.suggesting import CounterExamples, Suggestions
from sqlsq.learners.classic.single_rows import Cells


def show_arguments(out: Output, source: str, arguments: Sequence[Listed]) -> None:
    if not arguments:
        out.line(f"{source} has no arguments.")
        return
    rows = ((each.number or "-", each.key_column, each.target, each.text) for each in arguments)
    out.table(("#", "key", "target", "argument"), rows)
    if any(each.number is None for each in arguments):
        out.line("Those without a number stand in the table's column Arguments.")


def show_suggestions(out: Output, suggestions: Suggestions) -> None:
    critical = suggestions.critical
    out.line()
    if critical:
        out.line("Critical examples: the rows most often misclassified in cross-validation")
        summary = [
            ("mistaken for", *(cell_text(each.mistaken_for) for each in critical)),
            ("wrong", *(f"{each.wrong} of {each.tests}" for each in critical)),
        ]
        _show_rows(out, suggestions, [each.row for each in critical], summary)
    else:
        out.line("Cross-validation misclassifies no row that is still without an argument.")
    for each in suggestions.counter_examples:
        out.line()
        out.line(f"The argument {each.argument}")
        out.line(f"  {_verdict(each)}")
        if each.rows:
            _show_rows(out, suggestions, each.rows, [])


def _verdict(each: CounterExamples) -> str:
    if each.rule is None:
        return "No rule holds it: another argument of its row is better."
    if not each.count:
        return f"{each.rule} has no counter-example."
    shown = ", such as" if each.count > len(each.rows) else ""
    return f"{each.rule} has {plural(each.count, 'counter-example')}{shown}:"


def _show_rows(
    out: Output, suggestions: Suggestions, rows: Sequence[Cells], summary: list[tuple[str, ...]]
) -> None:
    """Side by side, because they are few and may be wide."""

    def across(name: str) -> tuple[str, ...]:
        return name, *(cell_text(row[name]) for row in rows)

    key, target = suggestions.key_column, suggestions.target
    others = [across(name) for name in rows[0] if name not in (key, target)]
    out.table(across(key), [across(target), *summary, *others], indent=2)
