"""The command export."""

import json

from sqlsq.api.exchange import Export
from sqlsq.cli.output import Output
from sqlsq.cli.shell import Shell
from sqlsq.core.errors import SqlsqError
from sqlsq.core.presentation import printable
from sqlsq.runs.base import Exporting


def export(shell: Shell, options: Exporting) -> None:
    out, format, view, output = shell.out, options.format, options.view, options.output
    with shell.open(write=view is not None) as database:
        exported = database.export(**vars(options))
    if format == "json" and output is None:
        out.document(json.loads(exported.text))
    else:
        where = {"view": view, "output": output}
        out.document({"run": exported.run, "format": format, format: exported.text, **where})
    if view is not None:
        out.line(f"The view {view} now classifies with {exported.run}.")
    elif output is not None:
        out.line(f"Wrote the rules of {exported.run} to {output}.")
    elif not out.as_json:
        _print_exactly(out, exported)


def _print_exactly(out: Output, exported: Export) -> None:
    """Values are always escaped, but most dialects have no escapes for a name."""
    if any(printable(line) != line for line in exported.text.split("\n")):
        raise SqlsqError(
            "A name in these rules holds a control character, which cannot be printed as it is."
            " Write them to a file with --output."
        )
    out.lines(exported.text)
