"""Decides which columns of an ordinary table become items, and in what form."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from sqlsq.columns.batching import column_batches
from sqlsq.columns.choosing import Choice
from sqlsq.columns.screening import Useless, Variety, left_out_notes, useless_columns
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.catalog import Column, Table
from sqlsq.db.session import Session
from sqlsq.mining.layouts import (
    ItemColumn,
    RowLayout,
    flag_value,
    known_cell,
    text_cell,
)
from sqlsq.mining.options import ItemChoice
from sqlsq.mining.statements import rows_meeting, sql
from sqlsq.model.attributes import (
    NUMBERS,
    ORDERED,
    Attribute,
    family_of,
    may_be_identifier,
    spell,
)
from sqlsq.model.thresholds import threshold_between


class _Glance(NamedTuple):
    """What a column's first rows look like."""

    is_unique: bool
    is_constant: bool
    is_binary: bool


@dataclass
class ColumnChooser:
    session: Session
    table: Table
    condition: str | None  # SQL that the rows meet
    options: ItemChoice
    notes: list[str]

    def layout(self) -> RowLayout:
        columns, nominal = self.useful_columns(), self._choice.nominal
        if not columns:
            raise SqlsqError(f"{self.table.name} has no column left to make items of.")
        _, useless, binary = self._screening
        plain = [column for column in columns if column.name not in nominal]
        forms: dict[Column, Literal["flag", "count"]]
        forms = dict.fromkeys(self._flags([c for c in plain if c in binary]), "flag")
        forms |= dict.fromkeys(self._counts([c for c in plain if c not in forms]), "count")
        # A few among other columns are attributes like them, whose zeros matter too.
        if 2 * len(forms) <= len(columns):
            forms = {}
        elif len(forms) < len(columns) or "count" in forms.values():
            held = "counts above zero" if "count" in forms.values() else "ones"
            self.notes.append(
                f"Only the {held} are items in {listing(c.name for c in columns if c in forms)}."
                " --nominal keeps a column's zeros too."
            )
        valued = dict(self.valued([column for column in columns if column not in forms]))
        chosen = [
            ItemColumn(c.name, c.type, forms[c]) if c in forms else valued[c] for c in columns
        ]
        key = next((name for name, why in useless.items() if why is Useless.IDENTIFIER), None)
        return RowLayout(tuple(chosen), key, only_flags=len(forms) == len(columns))

    def useful_columns(self) -> list[Column]:
        columns, useless, _ = self._screening
        return [column for column in columns if column.name not in useless]

    @cached_property
    def _choice(self) -> Choice:
        return Choice(self.session, self.table, self.options)

    @cached_property
    def _screening(self) -> tuple[list[Column], dict[str, Useless], list[Column]]:
        columns, notes = self._choice.candidates([])
        useless, binary = self._screened(columns, self._choice.insisted)
        self.notes += notes + left_out_notes(useless)
        return columns, useless, binary

    def _screened(
        self, columns: list[Column], insisted: set[str]
    ) -> tuple[dict[str, Useless], list[Column]]:
        """The useless columns, and those that may be flags.

        The first rows clear most columns, so only the suspects are counted in all rows.
        """
        if not columns:
            return {}, []
        purpose = "profile the columns"
        select = sql("glance", rows=self._rows(), cells=f"[{', '.join(map(text_cell, columns))}]")
        seen = {
            columns[at - 1]: _Glance(*signs) for at, *signs in self.session.rows(select, purpose)
        }
        if not seen:
            return {}, []
        binary = [column for column in columns if seen[column].is_binary]
        keys = [c for c in columns if seen[c].is_unique and may_be_identifier(self.table, c)]
        suspects = [column for column in columns if seen[column].is_constant or column in keys]
        counts = {c: f"[count(DISTINCT {known_cell(c)}), count({known_cell(c)})]" for c in suspects}
        found = self._totals(counts, purpose)
        rows = self.session.value(f"SELECT count(*) FROM {self._rows()}", purpose)
        # A cleared column is neither empty nor constant, and its values are not counted.
        varieties = {column.name: Variety(known_rows=rows) for column in columns}
        varieties |= {c.name: Variety(*each) for c, each in found.items()}
        useless = useless_columns(self.table, rows, varieties, insisted, self.session.rows)
        kept = set(insisted)
        if len(useless) == len(columns):
            kept |= useless.keys()
        elif all(column in binary or column.name in useless for column in columns):
            # Where a table is nothing but flags, one that every row has is an item like the others.
            kept |= {column.name for column in self._flags(binary)}
        return {name: why for name, why in useless.items() if name not in kept}, binary

    def _flags(self, columns: list[Column]) -> list[Column]:
        tests = {c: f"nullif(count({flag_value(c)}), 0) = count({known_cell(c)})" for c in columns}
        found = self._totals(tests, "profile the columns")
        return [column for column, holds in found.items() if holds]

    def _counts(self, columns: list[Column]) -> list[Column]:
        """Quantities: whole numbers that are often zero in each column, and mostly zero in all."""
        cells = {c: known_cell(c) for c in columns if family_of(c.type) in NUMBERS}
        shares = {
            column: f"CASE WHEN bool_and({cell} >= 0 AND {cell} % 1 = 0)"
            f" THEN count_if({cell} > 0) / count(*) END"
            for column, cell in cells.items()
        }
        found = self._totals(shares, "find quantities")
        held = {column: share for column, share in found.items() if share and share <= 0.9}
        return list(held) if 2 * sum(held.values()) < len(held) else []

    def _totals(self, totals: dict[Column, str], purpose: str) -> dict[Column, Any]:
        """The value of each column's aggregate."""
        found: dict[Column, Any] = {}
        for batch in column_batches(list(totals), self.session.events, "Profiling the columns"):
            select = f"SELECT {', '.join(totals[c] for c in batch)} FROM {self._rows(*batch)}"
            found.update(zip(batch, self.session.rows(select, purpose)[0], strict=True))
        return found

    def _rows(self, *columns: Column) -> str:
        return rows_meeting(self.table, self.condition, columns)

    def valued(self, columns: list[Column]) -> Iterator[tuple[Column, ItemColumn]]:
        for batch in column_batches(columns, self.session.events, "Finding ranges"):
            yield from ((column, self._valued(column)) for column in batch)

    def _valued(self, column: Column) -> ItemColumn:
        """Ranges of about equal frequency, unless there are hardly more values than ranges."""
        as_values = ItemColumn(column.name, column.type, "values")
        if column.name in self._choice.nominal or family_of(column.type) not in ORDERED:
            return as_values
        bins = self.options.bins
        gaps = self.session.rows(
            sql("profile_values", rows=self._rows(column), cell=known_cell(column)),
            f"find ranges for {column.name}",
            {"shares": [step / bins for step in range(1, bins)]},
        )
        if not gaps or gaps[0][0] <= bins + 1:
            return as_values
        family = Attribute(column.name, column.type).family
        cuts = dict.fromkeys(spell(threshold_between(low, high, family)) for _, low, high in gaps)
        return ItemColumn(column.name, column.type, "ranges", tuple(cuts))
