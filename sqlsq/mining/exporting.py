"""A run's rules as one query that recommends, in any dialect and without the schema sq."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import find_table, table_path
from sqlsq.db.session import Session
from sqlsq.db.trees import verbatim
from sqlsq.dialects.base import Dialect
from sqlsq.mining.layouts import BasketLayout, ItemColumn, LongLayout
from sqlsq.mining.statements import sql, subquery
from sqlsq.model.attributes import NUMBERS, Attribute, Family, family_of
from sqlsq.store.runs import RunRecord

_PURPOSE = "export the rules"


@dataclass
class RecommendingQuery:
    session: Session
    record: RunRecord
    dialect: Dialect

    def over(self, table: str | None, layout: BasketLayout, lists_items: bool, top: int) -> str:
        """By default over the run's own source. With `lists_items`, a column holds a LIST of
        them.
        """
        read, run = self.session.rows, {"run": self.record.run}
        stock = read(f"SELECT item, points FROM {subquery('stock')} ORDER BY place", _PURPOSE, run)
        evidence = subquery("evidence", stock=subquery("stock"))
        rules = read(
            f"SELECT antecedent, place, points FROM {evidence} ORDER BY ALL", _PURPOSE, run
        )
        select = "SELECT item, ancestor FROM sq.stored_ancestors WHERE run = $run ORDER BY ALL"
        ancestors = read(select, _PURPOSE, run)

        # Offered items keep their places as numbers, and the others are numbered as they come up.
        ids: dict[str, int] = defaultdict(lambda: len(ids) + 1)
        points = {ids[item]: own for item, own in stock}
        later = range(2, max((len(antecedent) for antecedent, _, _ in rules), default=0) + 1)
        numbered = [
            [*(ids[item] for item in antecedent), *[0] * (len(later) + 1 - len(antecedent)), *rest]
            for antecedent, *rest in rules
        ]
        links = [(ids[item], ids[ancestor]) for item, ancestor in ancestors]
        items = [(id, self._text(item), points.get(id, -1)) for item, id in ids.items()]
        conditions = [f"if_{n}" for n in (1, *later)]
        outputs = layout.key_outputs if isinstance(layout, LongLayout) else []
        key = "".join(f", {self.dialect.identifier(name)}" for name in outputs)
        keys = f"\nJOIN (SELECT DISTINCT basket{key} FROM sq_lines) AS sq_keys USING (basket)"
        return sql(
            "exported_recommendations",
            items=self._list("sq_items", ("id", "item", "points"), items),
            rules=self._list("sq_rules", (*conditions, "then_id", "points"), numbered),
            ancestors=self._list("sq_ancestors", ("id", "ancestor"), links or [(0, 0)]),
            lines=self._lines(self._source(table), layout, lists_items),
            item=self.dialect.sql(
                self.dialect.comparable(Attribute("item", "VARCHAR"), verbatim("sq_items.item"))
            ),
            joins="".join(
                f"\n  LEFT JOIN sq_held AS h{n} ON h{n}.basket = h1.basket AND h{n}.id = if_{n}"
                for n in later
            ),
            holds=" AND ".join(f"(if_{n} = 0 OR h{n}.id IS NOT NULL)" for n in later) or "1 = 1",
            rank=self.dialect.identifier("rank"),
            top=top,
            key=key,
            keys=keys if key else "",
        )

    def _source(self, table: str | None) -> str:
        """SQL for a FROM clause."""
        record, dialect = self.record, self.dialect
        if table is None and record.query:
            if dialect.name != "duckdb":
                raise SqlsqError(
                    f"The run read a query of DuckDB. Name a table of {dialect.name} with --table."
                )
            return f"({record.query}\n) AS sq_source"
        name = record.source if table is None else table
        found = find_table(self.session, name)
        path = (found.name,) if found and found.name == found.path[-1] else table_path(name)
        return ".".join(map(dialect.identifier, path))

    def _list(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
        lines = [", ".join(map(str, row)) for row in rows]
        if self.dialect.has_values_lists:
            values = ",\n".join(f"  ({line})" for line in lines)
            return f"{name} ({', '.join(columns)}) AS (VALUES\n{values}\n)"
        first = ", ".join(f"{v} AS {c}" for v, c in zip(rows[0], columns, strict=True))
        selects = "\n  UNION ALL SELECT ".join([first, *lines[1:]])
        return f"{name} AS (\n  SELECT {selects}\n)"

    def _lines(self, source: str, layout: BasketLayout, lists_items: bool) -> str:
        if lists_items and self.dialect.name != "duckdb":
            raise SqlsqError(
                "The run's items are in a LIST column, which only the dialect duckdb exports."
                " For another, mine a view with one item a row."
            )
        name = self.dialect.identifier
        if isinstance(layout, LongLayout):
            item = name(layout.item)
            cell = self._as_text(f"UNNEST({item})" if lists_items else item)
            basket, source = self._basket(layout, source)
            known = (f"{name(each)} IS NOT NULL" for each in (*layout.transaction, layout.item))
            return f"  SELECT {basket}, {cell} AS item FROM {source} WHERE {' AND '.join(known)}"
        if layout.key is None and self.dialect.name != "duckdb":
            raise SqlsqError(
                "The run's rows have no identifier to name a basket by, and only the dialect duckdb"
                " numbers them. Mine a view with a column id."
            )
        key = name(layout.key) if layout.key else "ROW_NUMBER() OVER ()"
        rows = (
            f"(SELECT {key} AS sq_basket, sq_row.* FROM (SELECT * FROM {source}) AS sq_row) AS"
            f" sq_rows"
        )
        if lists_items:
            cells = (
                f"{name(c.name)}::VARCHAR[]" if c.type.endswith("]") else f"[{self._item(c)}]"
                for c in layout.columns
            )
            every = f"FLATTEN([{', '.join(cells)}, [NULL]])"
            return f"  SELECT sq_basket AS basket, UNNEST({every}) AS item FROM {rows}"
        # Each row meets the number of each column, so that the source is read once.
        numbered = list(enumerate(layout.columns, start=1))
        numbers = self._list("sq_columns", ["sq_column"], [[number] for number, _ in numbered])
        cases = "".join(f"\n    WHEN {number} THEN {self._item(c)}" for number, c in numbered)
        return (
            f"  WITH {numbers}\n  SELECT sq_basket AS basket, CASE sq_column{cases}\n  END AS item"
            f"\n  FROM {rows} CROSS JOIN sq_columns"
        )

    def _basket(self, layout: LongLayout, source: str) -> tuple[str, str]:
        """The columns that name a line's basket, and the FROM clause that they need."""
        name = self.dialect.identifier
        if not layout.key_outputs:
            return f"{name(layout.transaction[0])} AS basket", source
        # Qualified, as one of them may itself be called basket.
        key = [f"sq_row.{name(column)}" for column in layout.transaction]
        outputs = (f"{a} AS {name(b)}" for a, b in zip(key, layout.key_outputs, strict=True))
        number = f"DENSE_RANK() OVER (ORDER BY {', '.join(key)}) AS basket"
        return ", ".join([number, *outputs]), f"(SELECT * FROM {source}) AS sq_row"

    def _item(self, column: ItemColumn) -> str:
        cell, family = self.dialect.identifier(column.name), family_of(column.type)
        if column.form == "cell":
            return f"TRIM({self._as_text(cell)})"
        if family in NUMBERS:
            is_held = f"{cell} > 0"
            if family in self.dialect.nan_families:
                is_held += f" AND NOT {self.dialect.sql(self.dialect.is_nan(verbatim(cell)))}"
        else:
            is_held = cell if family is Family.BOOLEAN else f"LOWER({cell}) IN ('1', 'true')"
        return f"CASE WHEN {is_held} THEN {self._text(column.name)} END"

    def _as_text(self, cell: str) -> str:
        return self.dialect.sql(exp.cast(verbatim(cell), "TEXT"))

    def _text(self, text: str) -> str:
        return self.dialect.sql(self.dialect.text(text))
