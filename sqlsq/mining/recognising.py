"""Finds out how a table holds its baskets, where the options do not say."""

from dataclasses import dataclass, replace
from functools import cached_property

from sqlsq.columns.choosing import Choice
from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.core.options import flag_of, given_in, picked
from sqlsq.db.catalog import Column, Table
from sqlsq.db.session import Session
from sqlsq.mining.columns import ColumnChooser
from sqlsq.mining.layouts import (
    BasketLayout,
    RowLayout,
    cell_layout,
    is_list,
    item_cells,
    key_cell,
    named_layout,
)
from sqlsq.mining.options import AssociateOptions, ItemChoice
from sqlsq.mining.order_lines import OrderLines, either
from sqlsq.mining.statements import sql, where_sql
from sqlsq.model.attributes import TEXTS, family_of, may_be_identifier

_PURPOSE = "recognise the layout"


@dataclass
class Recogniser:
    session: Session
    table: Table
    rows: str
    options: AssociateOptions
    notes: list[str]

    def layout(self) -> BasketLayout:
        layout = self._without_key()
        if isinstance(layout, RowLayout) and layout.columns[0].form == "cell":
            taken = [column.name for column in layout.columns]
            keys = (c.name for c in self.table.columns if c.name not in taken and self._is_key(c))
            return replace(layout, key=next(keys, None))
        return layout

    def _without_key(self) -> BasketLayout:
        options = self.options
        if layout := named_layout(self.table, options.transaction, options.item):
            if given := [flag_of(options, name) for name in given_in(picked(ItemChoice, options))]:
                raise SqlsqError(
                    f"{listing(given)} chooses columns whose values become items, and"
                    f" {self.table.name} names its items. To leave some out, use --where or"
                    f" --exclude."
                )
            return layout
        # These options say that the columns are attributes.
        if not given_in(picked(ItemChoice, options)).keys() - {"ignore"}:
            layout = self._list() or self._cells() or self._order_lines()
        where = where_sql(options.where)
        return (
            layout or ColumnChooser(self.session, self.table, where, options, self.notes).layout()
        )

    @cached_property
    def _columns(self) -> list[Column]:
        choice = Choice(self.session, self.table, self.options)
        aside = choice.ignored | choice.left_out
        return [column for column in self.table.columns if column.name not in aside]

    def _list(self) -> BasketLayout | None:
        lists = [column for column in self._columns if is_list(column)]
        if len(lists) > 1:
            names = either(column.name for column in lists)
            raise SqlsqError(
                f"The baskets of {self.table.name} could be in {names}. Say which with --item."
            )
        if lists:
            self.notes.append(f"Took each list of {lists[0].name} as a basket.")
        return cell_layout(self.table, [lists[0].name]) if lists else None

    def _cells(self) -> BasketLayout | None:
        """Baskets that were padded to one width."""
        columns = self._columns
        if columns and self._is_key(columns[0]):
            columns = columns[1:]
        if len(columns) < 2 or any(family_of(column.type) not in TEXTS for column in columns):
            return None
        cells = f"SELECT {item_cells(columns)} AS cells FROM {self.rows}"
        lines = f"(SELECT cells, list_count(cells) AS filled FROM ({cells}))"
        if not self._are_packed(lines):
            return None
        names, select = [column.name for column in columns], sql("recognise_cells", lines=lines)
        [(padded, shared, named)] = self.session.rows(select, _PURPOSE, {"names": names})
        if not shared:
            return None
        if named >= 0.5 or (named and padded):
            raise SqlsqError(
                f"The header of {self.table.name} looks like a basket itself: {listing(names)}."
                f" Read its file with --baskets, or add {typed('--use', names[0])} to take the"
                f" columns as they are."
            )
        if not padded or shared < 0.5:
            return None
        self.notes.append(f"Took each row as a basket of its cells in {listing(names)}.")
        return cell_layout(self.table, names)

    def _are_packed(self, lines: str) -> bool:
        """Whether in nine of ten the cells all differ, and come before any gap."""
        allowed = self._row_count // 10
        # An ordinary table reaches the limit within its first rows.
        others = f"SELECT 1 FROM {lines} WHERE list_unique(cells[:filled]) <> filled"
        select = f"SELECT count(*) <= {allowed} FROM ({others} LIMIT {allowed + 1})"
        return bool(self.session.value(select, _PURPOSE))

    def _is_key(self, column: Column) -> bool:
        select = f"SELECT count(DISTINCT {key_cell(column)}) = count(*) FROM {self.rows}"
        return may_be_identifier(self.table, column) and self.session.value(select, _PURPOSE)

    def _order_lines(self) -> BasketLayout | None:
        counted = self.rows, self._row_count
        return OrderLines(self.session, self.table, *counted, self._columns, self.notes).layout()

    @cached_property
    def _row_count(self) -> int:
        return int(self.session.value(f"SELECT count(*) FROM {self.rows}", _PURPOSE))
