"""Prints a table's description, and asks the user about its columns."""

import sys
from collections.abc import Callable
from functools import partial

from sqlsq.cli.output import Output
from sqlsq.columns.declaring import ROLES, checked_allowed, checked_role
from sqlsq.columns.describing import ColumnDescription, Description
from sqlsq.core.errors import SqlsqError, listing, plural
from sqlsq.core.presentation import figure, percent, printable
from sqlsq.model.text import value_text

_VALUES_WIDTH = 48
_ANY = "*"


def show_description(out: Output, description: Description) -> None:
    columns = description.columns
    size = f"{plural(description.rows, 'row')}, {plural(len(columns), 'column')}"
    out.line(f"{description.table.name}: {size}")
    out.line()
    out.table(
        ("column", "type", "role", "missing", "distinct", "values"),
        (
            (
                c.name,
                _short(c.type, 24),
                _role(c),
                figure(c.missing),
                figure(c.distinct),
                _values(c),
            )
            for c in columns
        ),
    )
    if derived := [column for column in columns if column.derived]:
        out.line()
        out.table(("column", "derived"), ((c.name, ", ".join(c.derived)) for c in derived))
    if limited := [column for column in columns if column.allowed]:
        out.line()
        out.table(
            ("column", "rows outside", "allowed"),
            ((c.name, figure(c.outside), listing(c.allowed or ())) for c in limited),
        )
    target = description.column(description.target)
    if description.classes:
        labelled = description.rows - target.missing
        out.line()
        out.table(
            (target.name, "rows", "share"),
            (
                (value_text(each.value), figure(each.rows), percent(each.rows / labelled))
                for each in description.classes
            ),
        )
    if hidden := (target.distinct or 0) - len(description.classes):
        out.line(f"and {plural(hidden, 'rarer value')}")


def _role(column: ColumnDescription) -> str:
    return f"{column.role} ({column.why})" if column.why else column.role


def _short(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def _values(column: ColumnDescription) -> str:
    """The commonest that fit, or the range."""
    if not column.values:
        ends = () if column.least is None else (column.least, column.greatest)
        return " to ".join(map(value_text, dict.fromkeys(ends)))
    shown = [_short(value_text(each.value), _VALUES_WIDTH) for each in column.values]
    while len(shown) > 1 and len(", ".join(shown)) > _VALUES_WIDTH:
        shown.pop()
    return ", ".join(shown) + (", …" if len(shown) < (column.distinct or 0) else "")


def ask_about_columns(
    out: Output, description: Description
) -> tuple[dict[str, str], dict[str, str]]:
    """The roles and allowed values that the user changes."""
    out.note(f"Roles: {', '.join(ROLES)}. Allowed values: a,b,c or 0..120, or {_ANY} for any.")
    out.note("Enter keeps what is in brackets. Nothing is stored until the last answer.")
    roles: dict[str, str] = {}
    allowed, table = {}, description.table
    try:
        for column in description.columns:
            name = column.name
            out.note("")
            out.note(f"{name} ({column.type}): {_values(column)}")
            role = _ask(out, "role", column.role, partial(checked_role, table, name)).lower()
            if role == "target":
                roles = {other: said for other, said in roles.items() if said != role}
            if role:
                roles[name] = role
            if (role or column.role) == "ignore":
                continue
            now = listing(column.allowed or [_ANY])
            if values := _ask(out, "allowed", now, partial(checked_allowed, table, name)):
                allowed[name] = "" if values == _ANY else values
    except EOFError:
        out.note("")
        out.note("The input has ended, so the other columns stay as they are.")
    return roles, allowed


def _ask(out: Output, what: str, now: str, check: Callable[[str], object]) -> str:
    """An answer that passes the check, or nothing."""
    while True:
        print(printable(f"  {what} [{now}]: "), end="", file=sys.stderr, flush=True)
        line = sys.stdin.readline()
        if not line:
            raise EOFError
        answer = line.strip()
        try:
            if answer and (what, answer) != ("allowed", _ANY):
                check(answer)
            return answer
        except SqlsqError as error:
            out.note(str(error))
