"""Folders such as year=2024 as columns.

DuckDB's own reading of them also takes the folders above a source, and lets a folder's name
overwrite a column of the files.
"""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from urllib.parse import unquote

from sqlsq.core.errors import SqlsqError
from sqlsq.db.statements import identifier, literal

FILE_COLUMN = "sqlsq file"

_PARTITION = re.compile("([^=]+)=([^=]*)")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def partition_cells(root: Path, files: Sequence[Path]) -> dict[str, str]:
    """By each partition's name, SQL that takes its value from the path in `FILE_COLUMN`."""
    found = [_partitions(file.relative_to(root)) for file in files]
    for file, own in zip(files, found, strict=True):
        if own.keys() != found[0].keys():
            raise SqlsqError(
                f"{file} lies in other partitions than {files[0]}. Move one, or give a pattern."
            )
    below = f"{identifier(FILE_COLUMN)}[{len(str(root))}:]"
    cells = {}
    for key in found[0]:
        folder = literal(rf"[/\\]{re.escape(key)}=([^/\\]*)[/\\]")
        text = f"nullif(regexp_extract({below}, {folder}, 1), '{_NO_VALUE}')"
        decoded = f"url_decode(replace({text}, '+', '%2B'))"
        type_ = _type_of({own[key] for own in found} - {_NO_VALUE})
        cells[unquote(key)] = f"CAST({decoded} AS {type_})"
    return cells


def _partitions(file: Path) -> dict[str, str]:
    matches = map(_PARTITION.fullmatch, file.parent.parts)
    return {match[1]: match[2] for match in matches if match}


def _type_of(values: set[str]) -> str:
    """One that prints each value as its folder does, so 007 stays text."""
    if all(re.fullmatch("0|-?[1-9][0-9]{0,17}", value) for value in values):
        return "BIGINT"
    try:
        are_dates = all(date.fromisoformat(value).isoformat() == value for value in values)
    except ValueError:
        are_dates = False
    return "DATE" if are_dates else "VARCHAR"
