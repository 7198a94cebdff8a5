"""The command argue."""

import os
from dataclasses import asdict
from typing import Annotated, Any

from sqlsq.api.arguing import Argue
from sqlsq.cli.shell import Shell
from sqlsq.cli.show_arguments import show_arguments, show_suggestions
from sqlsq.columns.options import Ignore
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Option
from sqlsq.learners.classic.abcn2.argument import key_text


def argue(
    shell: Shell,
    options: Argue,
    *,
    suggest: Annotated[bool, Option("Show critical examples and counter-examples.")] = False,
    top: Annotated[int | None, Option("Rows to suggest; default 5.", "N")] = None,
    ignore: Ignore = (),
    seed: Annotated[int | None, Option("Fixes the folds of --suggest.", "N")] = None,
    force: Annotated[bool, Option("Suggest although it would take minutes.")] = False,
) -> None:
    asked = {"top": top, "ignore": ignore or None, "seed": seed, "force": force or None}
    given: dict[str, Any] = {name: value for name, value in asked.items() if value is not None}
    if given and not suggest:
        raise SqlsqError(f"--{next(iter(given))} is for --suggest.")
    source, key, target = options.source, options.key, options.target
    writes = bool(options.add or options.remove) or os.path.exists(source)
    with shell.open(write=writes) as database, database.session.transaction():
        arguments, suggestions = database.argue(**vars(options)), None
        if suggest:
            suggestions = database.suggest(
                source, key=key, target=target, reading=options.reading, **given
            )
    shell.out.document({"arguments": arguments, **(asdict(suggestions) if suggestions else {})})
    show_arguments(shell.out, source, arguments)
    if suggestions:
        show_suggestions(shell.out, suggestions)
    targeted = ("--target", target) if target else ()
    if suggestions and suggestions.critical:
        first = suggestions.critical[0]
        opening = f"{key_text(first.key)}: {key_text(first.actual)} because …"
        keyed = ("--key", key) if key else ()
        shell.hint("Argue", "argue", source, *targeted, *keyed, "--add", opening)
    elif arguments:
        shell.hint("Learn from them", "induce", source, *targeted, "--algorithm", "abcn2")
    elif not suggest:
        shell.hint("See what is worth arguing", "argue", source, *targeted, "--suggest")
