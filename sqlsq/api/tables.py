"""Tables from files, and to files."""

import os
from dataclasses import KW_ONLY, dataclass, replace
from pathlib import Path
from typing import Annotated

from sqlsq.core.options import Option, Options, Replace, given_in, picked, takes
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.engines.sources import SourceArgument, reading_table, source_files
from sqlsq.files.loading import LoadReport, load_file
from sqlsq.files.options import ReadOptions
from sqlsq.files.writing import WRITTEN_FORMATS, write_file
from sqlsq.store.roles import declarations


@dataclass
class Load(ReadOptions):
    file: Annotated[str | os.PathLike[str], Option("A data file.", "FILE")]
    table: Annotated[
        str | None, Option("The table's name; default the file's stem.", "NAME", flag="--table")
    ] = None
    _: KW_ONLY
    replace: Replace = False
    link: Annotated[bool, Option("Make a view over a Parquet file, and copy nothing.")] = False
    reading: Annotated[
        ReadOptions | None, Option("The same options, as one.", python_only=True)
    ] = None


@dataclass
class Save(Options):
    source: SourceArgument
    file: Annotated[
        str | os.PathLike[str],
        Option("Ends in .csv, .tsv, .parquet, .tab, .arff or .jsonl.", "FILE"),
    ]
    _: KW_ONLY
    replace: Replace = False
    format: Annotated[str | None, Option(f"One of {', '.join(WRITTEN_FORMATS)}.", "NAME")] = None


@takes(Load)
def load(session: Session, options: Load) -> LoadReport:
    """Makes a table of a file, by default under the file's stem."""
    reading = replace(options.reading or ReadOptions(), **given_in(picked(ReadOptions, options)))
    path = Path(options.file).expanduser()
    with session.writing():
        return load_file(
            session,
            path,
            options=reading,
            table=options.table,
            replace=options.replace,
            link=options.link,
        )


@takes(Save)
def save(session: Session, options: Save) -> int:
    """Writes a table in the format that the file's name says. Returns how many rows."""
    with Scratch(session) as scratch:
        table = reading_table(scratch, options.source)
        return write_file(
            session,
            f"SELECT * FROM {table.sql}",
            options.file,
            replace=options.replace,
            protect=source_files(session, options.source),
            format=options.format,
            roles=declarations(session, table),
            notes_losses=True,
        )
