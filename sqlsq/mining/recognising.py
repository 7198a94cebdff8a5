"""Finds out how a table holds its baskets, where the options do not say."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from sqlsq.columns.choosing import Choice
from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.core.options import flag_of, given_in, picked
from sqlsq.db.catalog import Column, Table
from sqlsq.db.session import Session
from sqlsq.mining.columns import ColumnChooser
from sqlsq.mining.layouts import (
    BasketLayout,
    LongLayout,
    RowLayout,
    cell_layout,
    is_list,
    item_cell,
    key_cell,
    named_layout,
)
from sqlsq.mining.options import AssociateOptions, ItemChoice
from sqlsq.mining.statements import sql, where_sql
from sqlsq.model.attributes import TEXTS, Family, family_of, may_be_identifier

_NUMBERED = r"(id|no|nr|num|number|key|code|ref)"
# A column such as sales or visits holds an amount, so those words need a number after them.
_BASKET = re.compile(
    rf".*(transaction|txn|order|invoice|basket|receipt|ticket|cart|session){_NUMBERED}?"
    rf"|.*(trans|bill|visit|purchase|sale)s?{_NUMBERED}|tid"
)
_OWNER = re.compile(rf"(customer|client|member|user|visitor)|.*{_NUMBERED}")
_ITEM = re.compile(
    rf".*(item|product|article|sku|stock|goods)s?({_NUMBERED}|name|desc|description)?|description"
)
# In a table of so few columns, the values alone can tell order lines.
_FEW_COLUMNS = 4
_SAMPLED_ROWS = 200_000
_PURPOSE = "recognise the layout"


class _Lines(NamedTuple):
    """What two columns would give as the basket and the item."""

    baskets: int
    rows: int
    pairs: int
    items: int

    @property
    def are_possible(self) -> bool:
        """Baskets hold several items, and items come up again."""
        return self.baskets > 1 and self.pairs >= 1.05 * max(self.baskets, self.items)

    @property
    def are_evident(self) -> bool:
        """Unlike an attribute's values, items hardly ever repeat within a basket."""
        is_varied = self.baskets >= 20 and 5 <= self.items <= self.pairs / 2
        return is_varied and self.pairs >= max(0.95 * self.rows, 1.5 * self.baskets)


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
            raise SqlsqError(
                f"The baskets of {self.table.name} could be in {_either(lists)}. Say which"
                f" with --item."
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
        cells = f"SELECT {_texts(columns)} AS cells FROM {self.rows}"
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
        kinds = {*TEXTS, Family.INTEGER, Family.SYMBOL}
        codes = [column for column in self._columns if family_of(column.type) in kinds]
        texts = [column for column in codes if family_of(column.type) is not Family.INTEGER]
        items, keys = _named(_ITEM, codes), _named(_BASKET, codes)
        owners = [column for column in _named(_OWNER, codes) if column not in items]
        is_narrow = len(self._columns) <= _FEW_COLUMNS
        found = (
            self._pairs(keys, items)
            or self._pairs(keys, texts, evident=True)
            or self._pairs(owners, items, evident=not is_narrow)
            or (self._pairs(codes, texts, evident=True) if is_narrow else [])
        )
        if not found:
            return None
        key, item = found[0]
        options = typed("--transaction", key.name, "--item", item.name)
        if len(found) > 1:
            raise SqlsqError(
                f"{self.table.name} seems to have one item a row, with the basket in"
                f" {_either([key for key, _ in found])} and the item in"
                f" {_either([item for _, item in found])}. Say which, as in {options},"
                f" or add {typed('--use', item.name)} if each row is a transaction."
            )
        self.notes.append(
            f"Took the rows as order lines: {options}."
            f" If each row is a transaction, add {typed('--use', item.name)}."
        )
        return LongLayout(key.name, item.name)

    def _pairs(
        self, keys: Sequence[Column], items: Sequence[Column], evident: bool = False
    ) -> list[tuple[Column, Column]]:
        """The columns that could be a basket and its item."""
        found = []
        for key in keys if items else ():
            one_in = self._row_count // _SAMPLED_ROWS + 1
            slots = {"key": key_cell(key), "cells": _texts(items), "one_in": one_in}
            select = sql("recognise_lines", rows=self.rows, **slots)
            for position, *counts in sorted(self.session.rows(select, _PURPOSE)):
                lines = _Lines(*counts)
                if lines.are_evident if evident else lines.are_possible:
                    found.append((key, items[position - 1]))
        return found

    @cached_property
    def _row_count(self) -> int:
        return int(self.session.value(f"SELECT count(*) FROM {self.rows}", _PURPOSE))


def _named(pattern: re.Pattern[str], columns: Sequence[Column]) -> list[Column]:
    return [c for c in columns if pattern.fullmatch(re.sub(r"[\W_]", "", c.name.lower()))]


def _texts(columns: Sequence[Column]) -> str:
    return f"[{', '.join(map(item_cell, columns))}]"


def _either(columns: Sequence[Column]) -> str:
    return " or ".join(dict.fromkeys(column.name for column in columns))
