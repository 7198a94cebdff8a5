"""Reads into DuckDB what PostgreSQL's COPY wrote."""

import glob
from collections.abc import Sequence
from pathlib import Path

from sqlsq.db.catalog import Column
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.db.statements import identifier, literal, statement
from sqlsq.model.attributes import CALENDAR, TEXTS, family_of

_USUAL_LONGEST_ROW = 2_000_000


def read_copy(
    scratch: Scratch, file: Path, columns: Sequence[Column], longest_row: int, purpose: str
) -> Temporary:
    rows = statement(
        "postgres/read_copy",
        file=literal(glob.escape(str(file))),
        texts=", ".join(f"c{at}: 'VARCHAR'" for at in range(len(columns))),
        longest=max(_USUAL_LONGEST_ROW, longest_row + 1),
    )

    def typed(text: str, column: Column) -> str:
        if column.type == "INTEGER[]":
            # One such column may hold arrays of any depth and bounds. Then it stays text.
            is_odd = f"SELECT bool_or({text} LIKE '{{{{%' OR {text} LIKE '[%') FROM {rows}"
            if scratch.session.value(is_odd, purpose):
                return text
            return f"translate({text}, '{{}}', '[]')::INTEGER[]"
        family = family_of(column.type)
        if family in CALENDAR:
            text = rf"regexp_replace({text}, '^(\S+)(.*) BC$', '\1 (BC)\2')"
        elif column.type.startswith("DECIMAL"):
            text = f"nullif({text}, 'NaN')"
        is_text = family is None or (family in TEXTS and column.type != "UUID")
        return text if is_text else f"{text}::{column.type}"

    cells = (f"{typed(f'c{at}', c)} AS {identifier(c.name)}" for at, c in enumerate(columns))
    return scratch.create("fetched", f"SELECT {', '.join(cells)} FROM {rows}", purpose)
