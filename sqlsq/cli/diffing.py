"""The command diff."""

from sqlsq.api.diff import Diff
from sqlsq.cli.shell import SqlShell


def diff(shell: SqlShell, options: Diff) -> None:
    with shell.open(write=options.into is not None and options.engine is None) as database:
        found = database.diff(**vars(options))
    shell.out.document(found.to_dict())
    shell.out.summary(found.summary())
    if place := options.into or options.output:
        shell.out.note(f"The rows that change are in {place}.")
