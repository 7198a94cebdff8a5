"""The command describe."""

import os
from collections.abc import Sequence
from typing import Annotated, Any

from sqlsq.cli.shell import Shell
from sqlsq.cli.show_description import ask_about_columns, show_description
from sqlsq.columns.describing import Description
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Option
from sqlsq.engines.sources import EngineOption
from sqlsq.runs.base import OnSource


def describe(
    shell: Shell,
    options: OnSource,
    *,
    roles: Annotated[
        Sequence[str], Option("nominal, numeric, target, ignore or auto.", "COL=ROLE", flag="--set")
    ] = (),
    allow: Annotated[
        Sequence[str], Option("The allowed values, as in red,green or 0..120.", "COL=VALUES")
    ] = (),
    from_file: Annotated[
        str | None,
        Option("A file with the columns column, role and allowed.", "FILE", flag="--from"),
    ] = None,
    interactive: Annotated[bool, Option("Ask for each column's role and values.")] = False,
    engine: EngineOption = None,
) -> None:
    def described(**changes: Any) -> Description:
        # An engine's table needs no DB yet, and a file is loaded into it.
        writes = any(changes.values()) or os.path.exists(options.source)
        with shell.open(write=writes or bool(engine and not os.path.exists(shell.db))) as database:
            return database.describe(**vars(options), engine=engine, **changes)

    description = described(
        roles=_pairs("--set", "COL=ROLE", roles, at_last=True),
        allowed=_pairs("--allow", "COL=VALUES", allow, at_last=False),
        from_file=from_file,
    )
    if interactive:
        new_roles, allowed = ask_about_columns(shell.out, description)
        if new_roles or allowed:
            description = described(roles=new_roles, allowed=allowed)
    shell.out.document(description.to_dict())
    show_description(shell.out, description)


def _pairs(option: str, form: str, given: Sequence[str], at_last: bool) -> dict[str, str]:
    """A column whose name holds = is in double quotes, unless only a role can follow it."""
    pairs = {}
    for text in given:
        name, equals, value = text.rpartition("=") if at_last else text.partition("=")
        if text.startswith('"') and '"=' in text:
            name, equals, value = text[1:].partition('"=')
        if not equals or not name.strip():
            raise SqlsqError(f"{option} takes {form}, not '{text}'.")
        if name.strip() in pairs:
            raise SqlsqError(f"{option} is given twice for {name.strip()}.")
        pairs[name.strip()] = value
    return pairs
