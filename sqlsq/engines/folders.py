"""Many Parquet files as one table: a folder, or a pattern such as sales/*.parquet."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sqlsq.core.errors import SqlsqError, listing, plural
from sqlsq.db.catalog import Table, describe_table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import literal
from sqlsq.engines.partitions import FILE_COLUMN, partition_cells
from sqlsq.files.input_file import path_literal
from sqlsq.files.parquet import columns_of, parquet_cells, selected

_WILDCARD = re.compile(r"[*?\[]")
# Spark and Hive keep unfinished files under such names.
_ASIDE = ("_", ".")
# These hold no rows, and are not worth a note.
_MARKERS = re.compile(r"_SUCCESS|_(common_)?metadata|_(started|committed)_.*|\..*\.crc|\.DS_Store")
# In such a table, old files stay beside those that replaced them.
_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


@dataclass(frozen=True)
class Folder:
    """The files under `root`, or those of them that `pattern` matches or holds."""

    root: Path
    pattern: str = ""

    @classmethod
    def at(cls, path: Path) -> "Folder | None":
        """None for a file, and for a path that neither exists nor matches anything."""
        path = path.absolute()
        if os.path.exists(path):
            return cls(Path(os.path.abspath(path))) if path.is_dir() else None
        root = next(parent for parent in path.parents if os.path.isdir(parent))
        found = cls(Path(os.path.abspath(root)), str(path.relative_to(root)))
        return found if _WILDCARD.search(found.pattern) and found._matches else None

    def __str__(self) -> str:
        return str(self.root / self.pattern)

    @cached_property
    def _matches(self) -> list[Path]:
        if not self.pattern:
            return [self.root]
        found = glob.glob(self.pattern, root_dir=self.root, recursive=True, include_hidden=True)
        return [self.root / match for match in found]

    @cached_property
    def _every_file(self) -> list[Path]:
        return sorted({file for match in self._matches for file in _files_at(match)})

    @cached_property
    def files(self) -> list[Path]:
        """The Parquet files, whatever their names, and each once even if a link leads to it."""
        wanted = (file for file in self._every_file if not _is_aside(file.relative_to(self.root)))
        by_target: dict[Path, Path] = {}
        for file in sorted(filter(_is_parquet, wanted), key=lambda file: file != file.resolve()):
            by_target.setdefault(file.resolve(), file)
        return sorted(by_target.values())

    def table(self, scratch: Scratch) -> Table:
        """A view of the files that are there now, so one that arrives meanwhile changes nothing."""
        self._check()
        session, view = scratch.session, scratch.name("files", "VIEW")
        name, listed = f"{self.root.name}/{self.pattern}", _listed(self.files)
        columns, notes = self._columns(session, listed)
        for note in (*self._unread_notes(), *notes):
            session.events.note(note)
        query = f"SELECT {columns} FROM {_rows(listed, named=columns != '*')}"
        session.execute(f"CREATE TEMP VIEW {view} AS {query}", f"read {name}")
        table = describe_table(session, name, ("temp", "main", view))
        query = query.replace(listed, self._following(session) or listed)
        return replace(table, query=query, folder=str(self))

    def _columns(self, session: Session, listed: str) -> tuple[str, list[str]]:
        """The partitions come first, since the last column is taken for the target."""
        partitions, rows = partition_cells(self.root, self.files), _rows(listed)
        columns = columns_of(session, rows)
        cells, notes = parquet_cells(session, listed, rows, columns)
        own = {column.name.lower(): column for column in columns}
        first = {}
        for name, cell in partitions.items():
            if column := own.get(name.lower()):
                name, stored = column.name, cells.pop(column.name)
                cell = f"coalesce({stored}, try(cast_to_type({cell}, {stored})))"
            first[name] = cell
        return selected(first | cells, columns), notes

    def _following(self, session: Session) -> str | None:
        """A pattern by which an export follows the folder, if DuckDB finds these files by it."""
        start = os.path.join(glob.escape(str(self.root)), self.pattern)
        for pattern in (start, *(os.path.join(start, "**", name) for name in ("*.parquet", "*"))):
            found = session.rows(f"FROM glob({literal(pattern)})", f"read {self}")
            if sorted(Path(file) for (file,) in found) == self.files:
                return literal(pattern)
        return None

    def _unread_notes(self) -> list[str]:
        unread = sorted(set(self._every_file) - set(self.files))
        names = [str(f.relative_to(self.root)) for f in unread if not _MARKERS.fullmatch(f.name)]
        if not names:
            return []
        return [
            f"Left out {plural(len(names), 'file')} in {self}, as not Parquet, hidden, or a second"
            f" link to a file: {listing(names, 5)}."
        ]

    def _check(self) -> None:
        folders = {file.resolve().parent for file in self.files} | {self.root.resolve()}
        for folder in sorted({above for each in folders for above in (each, *each.parents)}):
            for log, kind in _LOGS.items():
                if glob.glob(log, root_dir=folder):
                    raise SqlsqError(
                        f"{folder} is a {kind} table, whose files also hold its deleted rows."
                        " Read it with --engine, or export it as Parquet."
                    )
        if not self.files:
            others = "".join(f", and {file.name} is not one" for file in self._every_file[:1])
            raise SqlsqError(f"{self} holds no Parquet file{others}.")


def _listed(files: list[Path]) -> str:
    return f"[{', '.join(map(path_literal, files))}]"


def _rows(paths: str, named: bool = False) -> str:
    """By name, or else a column that the first file lacks would be dropped."""
    filename = f", filename = {literal(FILE_COLUMN)}" if named else ""
    return f"read_parquet({paths}, union_by_name = true, hive_partitioning = false{filename})"


def _files_at(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Unlike a glob, it fails at a folder that it may not read."""
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in above:
        try:
            inside = list(path.iterdir())
        except OSError as error:
            raise SqlsqError(f"Could not read {path}: {error.strerror}.") from error
        for each in inside:
            yield from _files_at(each, above | {real})


def _is_aside(path: Path) -> bool:
    return any(part.startswith(_ASIDE) and "=" not in part for part in path.parts)


def _is_parquet(file: Path) -> bool:
    """One that is named so counts even if it is damaged, so that reading it fails."""
    if file.suffix.lower() == ".parquet":
        return True
    # Closing a second handle on the database would release this process's lock on it.
    if file.suffix in (".duckdb", ".ddb", ".db", ".wal") or not file.is_file():
        return False
    try:
        with file.open("rb") as stream:
            return stream.read(4) == b"PAR1"
    except OSError as error:
        raise SqlsqError(f"Could not read {file}: {error.strerror}.") from error
