"""The command report."""

import typer

from sqlsq.api.reporting import Reporting
from sqlsq.cli.shell import Shell


def report(shell: Shell, options: Reporting) -> None:
    if options.output is None:
        raise typer.BadParameter("name the page to write.", param_hint="--output")
    with shell.open() as database:
        written = database.report(**vars(options))
    shell.out.document({"run": written.run, "output": options.output})
    shell.out.line(f"Wrote the report of {written.run} to {options.output}. Open it in a browser.")
