"""Many Parquet files as one table: a folder, or a pattern such as sales/*.parquet."""

import glob
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table, describe_table
from sqlsq.db.scratch import Scratch
from sqlsq.db.statements import identifier, literal

_WILDCARD = re.compile(r"[*?\[]")
_PARTITION = re.compile("([^=]+)=[^=]*")
# Spark and Hive keep markers, checksums and unfinished files under such names.
_ASIDE = ("_", ".")
# In such a table, old files stay beside those that replaced them.
_LOGS = {"_delta_log": "Delta", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}


@dataclass(frozen=True)
class Folder:
    """The files under `root`: those that match `pattern`, or without one all Parquet files."""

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
        return found if _WILDCARD.search(found.pattern) and found._matches(found.pattern) else None

    def __str__(self) -> str:
        return str(self.root / self.pattern)

    def _matches(self, pattern: str) -> list[str]:
        return sorted(set(glob.glob(pattern, root_dir=self.root, recursive=True)))

    @cached_property
    def _whole_pattern(self) -> str:
        """A folder stands for the files in it. Hive gives them no ending."""
        if self.pattern and not all((self.root / m).is_dir() for m in self._matches(self.pattern)):
            return self.pattern
        patterns = [os.path.join(self.pattern, "**", name) for name in ("*.parquet", "*")]
        return patterns[0] if self._matches(patterns[0]) else patterns[1]

    @cached_property
    def files(self) -> list[Path]:
        matches = map(Path, self._matches(self._whole_pattern))
        return [self.root / m for m in matches if (self.root / m).is_file() and not _is_aside(m)]

    def table(self, scratch: Scratch) -> Table:
        """A view of the files that are there now, so one that arrives meanwhile changes nothing."""
        self._check()
        view, name = scratch.name("files", "VIEW"), f"{self.root.name}/{self.pattern}"
        listed = self._reading(f"[{', '.join(literal(glob.escape(str(f))) for f in self.files)}]")
        scratch.session.execute(f"CREATE TEMP VIEW {view} AS {listed}", f"read {name}")
        table = describe_table(scratch.session, name, ("temp", "main", view))
        # An export should follow the folder, if DuckDB's own search finds the same files.
        pattern = literal(os.path.join(glob.escape(str(self.root)), self._whole_pattern))
        found = scratch.session.value(f"SELECT count(*) FROM glob({pattern})", f"read {name}")
        query = self._reading(pattern) if found == len(self.files) else listed
        return replace(table, query=query, folder=str(self))

    def _reading(self, files: str) -> str:
        """By name, or else a column that the first file lacks would be dropped."""
        folders = (folder for file in self.files for folder in file.parent.parts)
        found = (_PARTITION.fullmatch(folder) for folder in folders)
        keys = list(dict.fromkeys(key[1] for key in found if key))
        # The partitions come first, since the last column is taken for the target.
        first = "".join(f"{identifier(key)} AS {identifier(unquote(key))}, " for key in keys)
        columns = f"{first}* EXCLUDE ({', '.join(map(identifier, keys))})" if keys else "*"
        options = f"union_by_name = true, hive_partitioning = {bool(keys)}".lower()
        return f"SELECT {columns} FROM read_parquet({files}, {options})"

    def _check(self) -> None:
        for log, kind in _LOGS.items():
            if not self.pattern and self._matches(log):
                raise SqlsqError(
                    f"{self} is a {kind} table, whose files also hold its deleted rows."
                    " Read it with --engine, or export it as Parquet."
                )
        if not self.files:
            raise SqlsqError(f"The folder {self} holds no Parquet file.")
        for file in self.files:
            if file.suffix != ".parquet" and not _is_parquet(file):
                raise SqlsqError(
                    f"A folder or a pattern as SOURCE holds Parquet files, and {file} is not one."
                )


def _is_aside(path: Path) -> bool:
    return any(part.startswith(_ASIDE) and "=" not in part for part in path.parts)


def _is_parquet(file: Path) -> bool:
    # Closing a second handle on the database would release this process's lock on it.
    if file.suffix in (".duckdb", ".db", ".wal"):
        return False
    with file.open("rb") as stream:
        return stream.read(4) == b"PAR1"
