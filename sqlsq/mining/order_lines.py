"""Finds the basket and the item of a table with one item a row."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.catalog import Column, Table
from sqlsq.db.session import Session
from sqlsq.mining.layouts import LongLayout, basket_cell, item_cells, key_cell
from sqlsq.mining.statements import sql
from sqlsq.model.attributes import CALENDAR, TEXTS, Family, family_of

_NUMBERED = r"(id|no|nr|num|number|key|code|ref)"
_PEOPLE = r"(customer|client|member|user|visitor)"
# A column such as sales or visits holds an amount, so those words need a number after them.
_BASKET = re.compile(
    rf".*(transaction|txn|order|invoice|basket|receipt|ticket|cart|session){_NUMBERED}?"
    rf"|.*(trans|bill|visit|purchase|sale)s?{_NUMBERED}|tid"
)
_OWNER = re.compile(rf"{_PEOPLE}|.*{_NUMBERED}")
_ITEM = re.compile(
    rf".*(item|product|article|sku|stock|goods)s?({_NUMBERED}|name|desc|description)?|description"
)
# Who, where and when: these may be needed to tell one basket from the next.
_OCCASION = re.compile(
    rf".*({_PEOPLE}|cust|patient|household|account|card|store|shop|branch|outlet|till|register"
    rf"|terminal|visit|trip|date|day|week|month|year|time|timestamp)({_NUMBERED}|name)?"
)
# In a table of so few columns, the values alone can tell order lines.
_FEW_COLUMNS = 4
_SAMPLED_ROWS = 200_000
# A difference of less than this share of the baskets or rows is put down to untidy data.
_UNTIDY = 0.05
_PURPOSE = "recognise the layout"

Key = tuple[Column, ...]


class _Lines(NamedTuple):
    """What some columns would give as the basket, and another as the item."""

    baskets: int = 0
    rows: int = 0
    pairs: int = 0
    items: int = 0

    @property
    def are_possible(self) -> bool:
        """Baskets hold several items, and items come up again."""
        return self.baskets > 1 and self.pairs >= (1 + _UNTIDY) * max(self.baskets, self.items)

    @property
    def are_evident(self) -> bool:
        """Unlike an attribute's values, items hardly ever repeat within a basket."""
        is_varied = self.baskets >= 20 and 5 <= self.items <= self.pairs / 2
        is_grid = self.pairs >= (1 - _UNTIDY) * self.baskets * self.items
        least = max((1 - _UNTIDY) * self.rows, 1.5 * self.baskets)
        return is_varied and not is_grid and self.pairs >= least


class _Split(NamedTuple):
    """The rows that have a further column, without it in their key and with it."""

    column: Column
    coarse: _Lines
    fine: _Lines

    @property
    def parts_repeats(self) -> bool:
        """An item comes again on another visit, but hardly in another parcel of one order."""
        return self.fine.pairs > self.coarse.pairs

    def multiplies_baskets(self, factor: float) -> bool:
        return self.fine.baskets >= factor * self.coarse.baskets > 0


class _Reading(NamedTuple):
    key: Key
    item: Column
    lines: _Lines
    doubts: Sequence[Column] = ()  # they divide its baskets, and may yet belong to the key
    is_lossy: bool = False  # many rows lack a column that was added to the key

    def options(self, *more: Column) -> str:
        keys = " ".join(typed("--transaction", column.name) for column in (*self.key, *more))
        return f"{keys} {typed('--item', self.item.name)}"


@dataclass
class OrderLines:
    session: Session
    table: Table
    rows: str
    row_count: int
    columns: Sequence[Column]
    notes: list[str]

    def layout(self) -> LongLayout | None:
        found = self._likeliest()
        if not found:
            return None
        reading, item = found[0], found[0].item.name
        if len(found) > 1 or reading.is_lossy:
            keys = (" with ".join(column.name for column in each.key) for each in found)
            raise SqlsqError(
                f"{self.table.name} seems to have one item a row, with the basket in"
                f" {either(keys)}{', which many rows lack,' * reading.is_lossy} and the item in"
                f" {either(each.item.name for each in found)}. Say which, as in"
                f" {reading.options()}, or add {typed('--use', item)} if each row is a transaction."
            )
        self.notes.append(
            f"Took the rows as order lines: {reading.options()}."
            f" If each row is a transaction, add {typed('--use', item)}."
        )
        if reading.doubts:
            has_hours = family_of(reading.doubts[0].type) in CALENDAR - {Family.DATE}
            self.notes.append(
                f"A basket holds rows that differ in {listing(c.name for c in reading.doubts)}."
                f" If those are different baskets, give {reading.options(reading.doubts[0])}."
                + " For a basket a day, first cast it to DATE in a query."
                * has_hours
            )
        return LongLayout(tuple(column.name for column in reading.key), item)

    def _likeliest(self) -> list[_Reading]:
        codes = [c for c in self.columns if family_of(c.type) in {*TEXTS, Family.INTEGER}]
        texts = [column for column in codes if family_of(column.type) in TEXTS]
        items, keys = _named(_ITEM, codes), _named(_BASKET, codes)
        owners = [column for column in _named(_OWNER, codes) if column not in items]
        is_narrow = len(self.columns) <= _FEW_COLUMNS
        return (
            self._readings(keys, items)
            or self._readings(keys, texts, evident=True)
            or self._readings(owners, items, evident=not is_narrow)
            or (self._readings(codes, texts, evident=True) if is_narrow else [])
        )

    def _readings(
        self, keys: Sequence[Column], items: Sequence[Column], evident: bool = False
    ) -> list[_Reading]:
        """The columns that could be a basket and its item."""
        found: list[_Reading] = []
        for key in keys if items else ():
            for item, lines in zip(items, self._lines((key,), items), strict=True):
                if lines.are_possible:
                    reading = self._completed(_Reading((key,), item, lines))
                    if not evident or lines.are_evident or reading.lines.are_evident:
                        found.append(reading)
        # Two columns may lead to one key, or to a key and the same with a needless column.
        kept: list[_Reading] = []
        for each in sorted(found, key=lambda reading: len(reading.key)):
            if not any(each.item == other.item and {*other.key} <= {*each.key} for other in kept):
                kept.append(each)
        return kept

    def _completed(self, reading: _Reading) -> _Reading:
        """A member comes on many days, and each shop or day may number its receipts anew."""
        key, item = reading.key, reading.item
        occasions = (c for c in self.columns if _is_occasion(c) and c not in (*key, item))
        splits = [self._split(key, column, item) for column in occasions]
        splits = [split for split in splits if split.multiplies_baskets(1 + _UNTIDY)]
        # What may name a basket by itself is overruled only by clear evidence.
        is_basket = _named(_BASKET, key) or any(family_of(c.type) in CALENDAR for c in key)
        sure = [
            split
            for split in splits
            if split.fine.are_possible
            and split.parts_repeats
            and (not is_basket or split.multiplies_baskets(1.5))
        ]
        if not sure:
            doubts = [
                each.column for each in splits if each.fine.are_possible or each.parts_repeats
            ]
            return reading._replace(doubts=doubts)
        column, _, lines = min(sure, key=lambda split: split.fine.baskets)
        is_lossy = reading.is_lossy or lines.rows < (1 - _UNTIDY) * reading.lines.rows
        return self._completed(_Reading((*key, column), item, lines, is_lossy=is_lossy))

    def _split(self, key: Key, column: Column, item: Column) -> _Split:
        [coarse] = self._lines(key, [item], f"{key_cell(column)} IS NOT NULL")
        [fine] = self._lines((*key, column), [item])
        return _Split(column, coarse, fine)

    def _lines(self, key: Key, items: Sequence[Column], condition: str = "true") -> list[_Lines]:
        """For each of the items, on the rows of some values of the key's first column."""
        one_in = self.row_count // _SAMPLED_ROWS + 1
        sampled = f"hash({key_cell(key[0])}) % {one_in} = 0 AND {condition}"
        slots = {"key": basket_cell(key), "cells": item_cells(items), "sampled": sampled}
        rows = self.session.rows(sql("recognise_lines", rows=self.rows, **slots), _PURPOSE)
        found = {position: _Lines(*counts) for position, *counts in rows}
        return [found.get(position + 1, _Lines()) for position in range(len(items))]


def _is_occasion(column: Column) -> bool:
    family = family_of(column.type)
    is_named = _named(_OCCASION, [column]) or _named(_BASKET, [column])
    return family in (*CALENDAR, Family.TIME) or (
        family in (*TEXTS, Family.INTEGER) and bool(is_named)
    )


def _named(pattern: re.Pattern[str], columns: Sequence[Column]) -> list[Column]:
    return [c for c in columns if pattern.fullmatch(re.sub(r"[\W_]", "", c.name.lower()))]


def either(names: Iterable[str]) -> str:
    return " or ".join(dict.fromkeys(names))
