"""A run's rules, out of the database."""

from dataclasses import dataclass

from sqlsq.core.options import takes
from sqlsq.db.session import Session
from sqlsq.files.atomic import atomic_output
from sqlsq.runs.base import Exporting, open_run, run_class
from sqlsq.store.runs import all_runs, find_run


@dataclass(frozen=True)
class Export:
    run: str
    format: str
    text: str

    def __str__(self) -> str:
        return self.text


@takes(Exporting)
def export(session: Session, options: Exporting) -> Export:
    """A run's rules as `sql`, `dbt`, `text` or `json`. They also go to a `view` or to `output`."""
    name = options.run
    if name is None:
        latest_first = all_runs(session)[::-1]
        if options.format == "sql":
            # Mining a table must not change what a script exports as its classifier.
            latest_first.sort(key=lambda record: record.kind != "classifier")
        fitting = (
            r.run for r in latest_first if options.format in run_class(r.kind).export_formats
        )
        name = next(fitting, None) or find_run(session, None, ["classifier"]).run
    text = open_run(session, name).exported(options)
    if options.output is not None:
        with atomic_output(session, options.output, replace=options.replace) as draft:
            draft.write_bytes(f"{text}\n".encode())
    return Export(name, options.format, text)
