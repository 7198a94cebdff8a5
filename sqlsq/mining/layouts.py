"""How a table holds its transactions: as (basket, item) rows, or as one row each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.db.catalog import Column, Table
from sqlsq.db.statements import identifier, literal
from sqlsq.model.attributes import (
    FLOATS,
    NUMBERS,
    TEXTS,
    Attribute,
    Family,
    family_of,
)
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.text import value_text

# Finds the column's label at the start of an item, in Python and in DuckDB alike.
LABEL_PATTERN = r'^("(?:[^"]|"")*"|[^=<>]*?)(?:=|<=|>| in \()'


def known_cell(column: Column) -> str:
    """The column as SQL, with NULL for NaN."""
    name = identifier(column.name)
    return f"CASE WHEN NOT isnan({name}) THEN {name} END" if _is_float(column) else name


def text_cell(column: Column) -> str:
    return f"CAST({known_cell(column)} AS VARCHAR)"


def item_cell(column: Column) -> str:
    """The text of a cell that names an item. A blank one pads its row."""
    return f"nullif(trim({text_cell(column)}), '')"


def item_cells(columns: Sequence[Column]) -> str:
    return f"[{', '.join(map(item_cell, columns))}]"


def is_list(column: Column) -> bool:
    """Of things that can be items, unlike a list of fractions or of structures."""
    element = re.sub(r"\[\d*\]$", "", column.type)
    return element != column.type and family_of(element) in (*TEXTS, Family.INTEGER, Family.SYMBOL)


def key_cell(column: Column) -> str:
    """A value that groups as the column does, and that Python can hand back as a bound."""
    return known_cell(column) if family_of(column.type) is Family.INTEGER else text_cell(column)


def basket_cell(key: Sequence[Column]) -> str:
    """The same for a key of any number of columns. It is NULL where one of them is."""
    if len(key) == 1:
        return key_cell(key[0])
    # With its length before each text, no two keys are spelled alike.
    return " || ".join(f"strlen({cell}) || ':' || {cell}" for cell in map(text_cell, key))


def scalar_column(table: Table, name: str, option: str) -> Column:
    column = table.column(name)
    if family_of(column.type) is None:
        hint = " Unnest it in a view, one value a row." if column.type.endswith("]") else ""
        raise SqlsqError(f"{option} {column.name} is a {column.type} column, of no use here.{hint}")
    return column


def _is_float(column: Column) -> bool:
    return family_of(column.type) in FLOATS


@dataclass(frozen=True)
class LongLayout:
    transaction: tuple[str, ...]  # the columns that together name a basket
    item: str
    has_values = False

    @property
    def key_outputs(self) -> list[str]:
        """The names under which recommendations list a key of several columns."""
        return [f"basket_{name}" for name in self.transaction] if len(self.transaction) > 1 else []

    def pairs(self, table: Table, rows: str) -> str:
        """The columns basket and item."""
        basket = basket_cell(self.key(table))
        return f"(SELECT {basket} AS basket, {self.item_of(table)} AS item FROM {rows})"

    def key(self, table: Table) -> list[Column]:
        key = [scalar_column(table, name, "--transaction") for name in self.transaction]
        if (item := table.column(self.item)) in key:
            raise SqlsqError(f"--transaction and --item are both '{item.name}'.")
        return key

    def item_of(self, table: Table) -> str:
        """SQL for a row's item, or for each of its list."""
        if is_list(item := table.column(self.item)):
            return f"unnest({identifier(item.name)}::VARCHAR[])"
        return text_cell(scalar_column(table, self.item, "--item"))

    def left_out_note(self, rows: int) -> str:
        return (
            f"Left out {plural(rows, 'row')} with no {', '.join(self.transaction)} or {self.item}."
        )


@dataclass(frozen=True)
class ItemColumn:
    """A column that gives a row an item: a value, a range, or its own name if it is 1 or a count.

    In the form `cell`, it names an item, or lists several.
    """

    name: str
    type: str
    form: Literal["values", "ranges", "flag", "count", "cell"]
    cuts: tuple[str, ...] = ()

    @property
    def attribute(self) -> Attribute:
        return Attribute(self.name, self.type, ordered=self.form == "ranges")

    @property
    def label(self) -> str:
        """Quoted where the column a=b with the value c could be taken for the column a."""
        return identifier(self.name) if re.search(r'[=<>"]| in \(', self.name) else self.name

    def item(self, column: Column, among_flags: bool) -> str:
        """SQL for the row's item, or NULL."""
        if self.form == "values":
            return f"{literal(self.label + '=')} || {text_cell(column)}"
        if self.form == "ranges":
            return self.by_range(self._range_names())
        name = literal(self.name if among_flags else self.label)
        is_counted = self.form == "count" and family_of(column.type) in NUMBERS
        is_held = f"{known_cell(column)} > 0" if is_counted else flag_value(column)
        return f"CASE WHEN {is_held} THEN {name} END"

    def ranges(self) -> list[tuple[Condition, ...]]:
        attribute = self.attribute
        cuts = [attribute.parse(cut) for cut in self.cuts]
        lower = [(), *((Condition(attribute, Operator.ABOVE, cut),) for cut in cuts)]
        upper = [*((Condition(attribute, Operator.AT_MOST, cut),) for cut in cuts), ()]
        return [(*low, *high) for low, high in zip(lower, upper, strict=True)]

    def by_range(self, names: list[str]) -> str:
        """SQL for the one of `names` that belongs to the row's range, or NULL."""
        from sqlsq.db.trees import sql_of
        from sqlsq.dialects.predicates import Predicates

        tests = (sql_of(Predicates().condition(bounds[-1])) for bounds in self.ranges())
        branches = (f"WHEN {t} THEN {literal(name)}" for t, name in zip(tests, names, strict=True))
        return f"CASE {' '.join(branches)} END"

    def _range_names(self) -> list[str]:
        cuts = [value_text(self.attribute.parse(cut)).strip("'") for cut in self.cuts]
        inner = (f"{self.label} in ({cuts[i]}, {cuts[i + 1]}]" for i in range(len(cuts) - 1))
        return [f"{self.label}<={cuts[0]}", *inner, f"{self.label}>{cuts[-1]}"]


def flag_value(column: Column) -> str:
    """SQL that is true for 1 or true, false for 0 or false, and NULL for anything else."""
    name, family = identifier(column.name), family_of(column.type)
    if family is Family.BOOLEAN:
        return name
    if family in NUMBERS:
        return f"CASE {name} WHEN 1 THEN true WHEN 0 THEN false END"
    text = f"lower(CAST({name} AS VARCHAR))"
    return (
        f"CASE WHEN {text} IN ('1', 'true') THEN true WHEN {text} IN ('0', 'false') THEN false END"
    )


@dataclass(frozen=True)
class RowLayout:
    columns: tuple[ItemColumn, ...]
    key: str | None  # an identifier, by which recommend names a row
    only_flags: bool  # then no item needs quoting

    @property
    def has_values(self) -> bool:
        """Whether some items are a column's alternatives, and no goods."""
        return any(column.form in ("values", "ranges") for column in self.columns)

    def items(self, table: Table) -> str:
        """SQL for the list of a row's items. It may hold NULLs."""
        if self.columns[0].form == "cell":
            lists = (
                f"{identifier(column.name)}::VARCHAR[]"
                if is_list(column)
                else f"[{item_cell(column)}]"
                for column in (table.column(each.name) for each in self.columns)
            )
            return f"list_distinct(flatten([{', '.join(lists)}]))"
        items = (c.item(table.column(c.name), self.only_flags) for c in self.columns)
        return f"[{', '.join(items)}]"

    def cells(self, table: Table) -> str:
        return ", ".join(identifier(table.column(column.name).name) for column in self.columns)


BasketLayout = LongLayout | RowLayout


def named_layout(
    table: Table, transaction: Sequence[str], item: Sequence[str]
) -> BasketLayout | None:
    """The named columns, or those of a loaded basket file."""
    if not transaction and not item:
        is_loaded = [column.name for column in table.columns] == ["basket", "item"]
        return LongLayout(("basket",), "item") if is_loaded else None
    if transaction and len(item) == 1:
        key = dict.fromkeys(table.column(name).name for name in transaction)
        return LongLayout(tuple(key), table.column(item[0]).name)
    if not transaction and (len(item) > 1 or is_list(table.column(item[0]))):
        return cell_layout(table, item)
    raise SqlsqError(
        "--transaction and one --item go together. Without --transaction, give --item for each"
        " of a row's columns of items, or for a column of lists."
    )


def cell_layout(table: Table, names: Sequence[str]) -> RowLayout:
    """Each row is a basket of what these columns hold."""
    columns = [table.column(name) for name in names]
    for column in columns:
        if not is_list(column):
            scalar_column(table, column.name, "--item")
    cells = tuple(ItemColumn(column.name, column.type, "cell") for column in dict.fromkeys(columns))
    return RowLayout(cells, None, only_flags=True)


def layout_data(layout: BasketLayout) -> dict[str, Any]:
    """As a run stores it, under `layout` in its details."""
    if isinstance(layout, LongLayout):
        return {"transaction": list(layout.transaction), "item": layout.item}
    columns = [
        {"name": c.name, "type": c.type, "form": c.form, "cuts": list(c.cuts)}
        for c in layout.columns
    ]
    return {"columns": columns, "key": layout.key, "only_flags": layout.only_flags}


def stored_layout(data: dict[str, Any]) -> BasketLayout:
    if "columns" in data:
        return row_layout_of(data)
    key = data["transaction"]
    return LongLayout((key,) if isinstance(key, str) else tuple(key), data["item"])


def row_layout_of(data: dict[str, Any]) -> RowLayout:
    columns = (
        ItemColumn(c["name"], c["type"], c["form"], tuple(c["cuts"])) for c in data["columns"]
    )
    return RowLayout(tuple(columns), data["key"], data["only_flags"])
