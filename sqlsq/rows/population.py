"""The labelled rows of a source, and which of them are held out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from sqlglot import exp

from sqlsq.columns.choosing import choose_columns
from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.db.expressions import user_condition
from sqlsq.db.trees import both, case, column, named, number, select
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import TEXTS, Attribute, Columns, attribute_of, family_of
from sqlsq.model.conditions import Condition, Operator
from sqlsq.rows.draws import Draw, remainder
from sqlsq.rows.options import DataOptions

Numbering = Literal["rank", "hash", "hash and copy"]
_NUMBER = "sqlsq row number"


@dataclass(frozen=True)
class Split:
    """How rows get the number from which they draw, and the draw below which they are held out.

    A number depends on content alone. `rank` is the place among the sorted rows, the same on every
    engine. `hash` needs no sort. `hash and copy` also numbers equal rows, so that they part.
    """

    numbering: Numbering = "hash"
    cut: int | None = None

    def to_record(self) -> dict[str, Any]:
        """As a run stores it, under `split` in its details."""
        return {"numbering": self.numbering, "cut": self.cut}

    @classmethod
    def from_record(cls, stored: Mapping[str, Any]) -> Self:
        return cls(stored["numbering"], stored["cut"])


@dataclass(frozen=True)
class Population:
    engine: Engine
    table: Table
    columns: Columns
    options: DataOptions
    split: Split = Split()
    original: Table | None = None  # the source, where `table` is a copy of some of its rows

    @property
    def has_holdout(self) -> bool:
        return self.split.cut is not None or self.options.holdout_where is not None

    def select(
        self,
        columns: Iterable[exp.Expr],
        where: Iterable[exp.Expr] = (),
        *,
        drawing: bool = False,
        whole_rows: bool = False,
    ) -> exp.Select:
        """A query over the labelled rows. With `drawing`, its expressions may use `draw`.

        With `whole_rows`, it is also fixed which of two rows that differ only in an unused column
        is the one held out.
        """
        has_class = self.engine.predicates.condition(Condition(self.columns.target, Operator.KNOWN))
        source, wanted = trees.table(*self.table.path), [*self.filters(), has_class]
        if not drawing and self.split.cut is None:
            return select(columns, source, both([*wanted, *where]))
        numbered = select(
            [exp.Star(), named(self._number(whole_rows), _NUMBER)], source, both(wanted)
        )
        query = select(columns, numbered, both(where))
        # Under the table's own name, which --holdout-where may use.
        query.args["from_"].this.set(
            "alias", exp.TableAlias(this=trees.quoted(self.table.path[-1]))
        )
        return query

    def filters(self) -> list[exp.Expr]:
        where = self.options.where
        return [] if where is None else [user_condition(where, "--where", self.engine.dialect.name)]

    def held(self) -> exp.Expr:
        """1 for a row of the holdout and 0 for a training row."""
        if self.split.cut is not None:
            test: exp.Expr = exp.LT(this=self.draw("holdout"), expression=number(self.split.cut))
        elif self.options.holdout_where is not None:
            test = user_condition(
                self.options.holdout_where, "--holdout-where", self.engine.dialect.name
            )
        else:
            return exp.cast(number(0), "INT", copy=False)
        return case([(test, number(1))], number(0))

    def in_part(self, part: Literal["train", "holdout"]) -> exp.Expr:
        return exp.EQ(this=self.held(), expression=number(int(part == "holdout")))

    def draw(self, purpose: str) -> exp.Expr:
        return Draw(self.options.seed, purpose).tree(column(_NUMBER))

    def row_hash(self) -> exp.Expr:
        return self.engine.row_hash([column(attribute.name) for attribute in self.columns.used])

    def _number(self, whole_rows: bool) -> exp.Expr:
        if self.split.numbering == "hash":
            return remainder(self.row_hash())
        used = {attribute.name for attribute in self.columns.used}
        unused = [c for c in self.table.columns if c.name not in used and family_of(c.type)]
        tie_breakers = [attribute_of(self.table, c) for c in unused] if whole_rows else []
        if self.split.numbering == "rank":
            return self._row_number([*self.columns.used, *tie_breakers])
        copy = self._row_number(tie_breakers or [self.columns.target], self.row_hash())
        return remainder(exp.Add(this=remainder(self.row_hash()), expression=copy))

    def _row_number(self, order: list[Attribute], within: exp.Expr | None = None) -> exp.Expr:
        def key(attribute: Attribute) -> exp.Expr:
            cell = self.engine.predicates.cell(attribute)
            value = self.engine.sortable(cell) if attribute.family in TEXTS else cell
            return exp.Ordered(this=value, nulls_first=False)

        window = exp.Window(
            this=exp.RowNumber(),
            partition_by=[within] if within else None,
            order=exp.Order(expressions=[key(attribute) for attribute in order]),
        )
        return exp.cast(window, "BIGINT", copy=False)

    def weight(self) -> exp.Expr:
        """A row's weight, in fixed point so that its sums do not depend on their order."""
        weight = self.columns.weight
        if weight is None:
            return number(1)
        return exp.cast(column(weight.name), "DECIMAL(38, 12)", copy=False)


def population_of(
    engine: Engine, table: Table, options: DataOptions
) -> tuple[Population, list[str]]:
    """With the columns that the options and the stored roles choose, and notes on that choice."""
    columns, notes = choose_columns(engine.session, table, options)
    return Population(engine, table, columns, options), notes
