"""The labelled rows of a source, what they weigh, and which of them are held out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from sqlglot import exp

from sqlsq.columns.choosing import choose_columns
from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.db.expressions import user_condition
from sqlsq.db.trees import both, case, column, named, number, select
from sqlsq.dialects.predicates import Predicates
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import TEXTS, Attribute, Columns, attribute_of, family_of
from sqlsq.model.conditions import Condition, Operator
from sqlsq.rows.draws import Draw, remainder
from sqlsq.rows.options import DataOptions
from sqlsq.targets.base import Target
from sqlsq.targets.classes import Classes
from sqlsq.targets.tallies import FIXED_POINT

Numbering = Literal["rank", "hash", "hash and copy"]
_NUMBER, _UNIT, _COPY, _TIME = "sqlsq row number", "sqlsq unit", "sqlsq copy", "sqlsq time"


@dataclass(frozen=True)
class Split:
    """How rows get the number from which they draw, and which of them are held out.

    A number depends on content alone. `rank` is the place among the sorted rows, the same on every
    engine. `hash` needs no sort. `hash and copy` also numbers equal rows, so that they part.
    """

    numbering: Numbering = "hash"
    cut: int | None = None  # the draw below which a row is held out
    # Whether numbers come from all columns and rows of the table, and not only from the run's.
    is_tables: bool = False
    has_copies: bool = False  # equal rows stay together, and count once
    after: str | None = None  # the time after which a row is held out

    def to_record(self) -> dict[str, Any]:
        """As a run stores it, under `split` in its details."""
        return {
            "numbering": self.numbering,
            "cut": self.cut,
            "of_table": self.is_tables,
            "copies": self.has_copies,
            "after": self.after,
        }

    @classmethod
    def from_record(cls, stored: Mapping[str, Any]) -> Self:
        return cls(
            stored.get("numbering", "hash"),
            stored.get("cut"),
            stored.get("of_table", False),
            stored.get("copies", False),
            stored.get("after"),
        )


@dataclass(frozen=True)
class Population:
    engine: Engine
    table: Table
    columns: Columns
    target: Target
    options: DataOptions
    split: Split = Split()
    original: Table | None = None  # the source, where `table` is a copy of some of its rows
    # Weights are divided by the largest and then by this share of it: see `with_scales`.
    weight_unit: tuple[float, float] = (1.0, 1.0)

    @property
    def has_holdout(self) -> bool:
        return self._is_cut or self.options.holdout_where is not None

    @property
    def _is_cut(self) -> bool:
        return self.split.cut is not None or self.split.after is not None

    @property
    def is_weighted(self) -> bool:
        return bool(self.columns.weight) or self.is_counted

    @property
    def is_counted(self) -> bool:
        """Whether a row may be other than one observation."""
        return bool(self.columns.count) or self.split.has_copies

    def select(
        self,
        columns: Iterable[exp.Expr],
        where: Iterable[exp.Expr] = (),
        *,
        drawing: bool = False,
        whole_rows: bool = False,
        labelled: bool = True,
    ) -> exp.Select:
        """A query over the labelled rows. With `drawing`, its expressions may use `draw` and `key`.

        With `whole_rows`, it is also fixed which of two rows that differ only in an unused column
        is the one held out.
        """
        source = trees.table(*self.table.path)
        wanted = [*self.filters(), *([self.is_labelled()] if labelled else [])]
        added = self._numbers(whole_rows) if drawing or self._is_cut else {}
        if self.split.has_copies:
            added[_COPY] = self._row_number([self.columns.target], self._hash(self.every_column))
        if not added:
            return select(columns, source, both([*wanted, *where]))
        # Hashes do not depend on the other rows, so for them the filter may come first.
        ranks_all = self.split.is_tables and self.split.numbering == "rank"
        before, after = ([], wanted) if ranks_all else (wanted, [])
        numbered = select([exp.Star(), *map(named, added.values(), added)], source, both(before))
        query = select(columns, numbered, both([*after, *where]))
        # Under the table's own name, which --holdout-where may use.
        alias = exp.TableAlias(this=trees.quoted(self.table.path[-1]))
        query.args["from_"].this.set("alias", alias)
        return query

    def is_labelled(self) -> exp.Expr:
        return self.engine.predicates.condition(Condition(self.columns.target, Operator.KNOWN))

    def filters(self) -> list[exp.Expr]:
        where = self.options.where
        return [] if where is None else [user_condition(where, "--where", self.engine.dialect.name)]

    def held(self) -> exp.Expr:
        """1 for a row of the holdout and 0 for a training row."""
        time, after, given = self.columns.time, self.split.after, self.options.holdout_where
        test: exp.Expr
        if self.split.cut is not None:
            test = exp.LT(this=self.key("holdout"), expression=number(self.split.cut))
        elif time and after is not None:
            of_key = Predicates(self.engine.dialect, lambda _: column(_TIME))
            test = of_key.condition(Condition(time, Operator.ABOVE, time.parse(after)))
        elif given is not None:
            test = user_condition(given, "--holdout-where", self.engine.dialect.name)
        else:
            return exp.cast(number(0), "INT", copy=False)
        return case([(test, number(1))], number(0))

    def in_part(self, part: Literal["train", "holdout"]) -> exp.Expr:
        return exp.EQ(this=self.held(), expression=number(int(part == "holdout")))

    def draw(self, purpose: str) -> exp.Expr:
        """A random number for each row."""
        return Draw(self.options.seed, purpose).tree(column(_NUMBER))

    def key(self, purpose: str) -> exp.Expr:
        """What rows are split by: their time, or a draw that rows which belong together share."""
        if self.columns.time:
            return column(_TIME)
        return Draw(self.options.seed, purpose).tree(column(_UNIT if self.unit else _NUMBER))

    @property
    def unit(self) -> list[Attribute]:
        """The columns in which rows that belong together agree."""
        if self.columns.group:
            return [self.columns.group]
        return self.every_column if self.split.has_copies else []

    @property
    def every_column(self) -> list[Attribute]:
        table = self.original or self.table
        return [attribute_of(table, each) for each in table.columns if family_of(each.type)]

    def row_hash(self) -> exp.Expr:
        return self._hash(self.every_column if self.split.is_tables else self.columns.used)

    def observations(self) -> exp.Expr:
        """How many a row stands for, in fixed point so that sums do not depend on their order."""
        count = self.columns.count
        own = exp.cast(column(count.name), FIXED_POINT, copy=False) if count else number(1)
        if not self.split.has_copies:
            return own
        return case([(exp.EQ(this=column(_COPY), expression=number(1)), own)], number(0))

    def weight(self) -> exp.Expr:
        """A row's observations times how much it matters, in fixed point too."""
        if self.columns.weight is None:
            return self.observations()
        weight: exp.Expr = exp.cast(column(self.columns.weight.name), "DOUBLE", copy=False)
        for divisor in self.weight_unit:
            weight = exp.Div(
                this=weight, expression=self.engine.dialect.double(divisor), typed=True
            )
        times = exp.cast(self.observations(), "DOUBLE", copy=False)
        return exp.cast(exp.Mul(this=weight, expression=times), FIXED_POINT, copy=False)

    def predicting(self, target: Target) -> Self:
        return replace(self, target=target, columns=replace(self.columns, target=target.attribute))

    def _hash(self, attributes: Iterable[Attribute]) -> exp.Expr:
        return self.engine.row_hash([column(attribute.name) for attribute in attributes])

    def _numbers(self, whole_rows: bool) -> dict[str, exp.Expr]:
        numbers, group, time = (
            {_NUMBER: self._number(whole_rows)},
            self.columns.group,
            self.columns.time,
        )
        if time and group:
            # A group belongs to the time at which it begins.
            first = exp.Min(this=self.engine.predicates.cell(time))
            numbers[_TIME] = exp.Window(this=first, partition_by=[column(group.name)])
        elif time:
            numbers[_TIME] = self.engine.predicates.cell(time)
        elif self.unit and self.split.numbering == "rank":
            numbers[_UNIT] = self._row_number(self.unit, function=exp.DenseRank())
        elif self.unit:
            numbers[_UNIT] = remainder(self._hash(self.unit))
        return numbers

    def _number(self, whole_rows: bool) -> exp.Expr:
        if self.split.numbering == "hash":
            return remainder(self.row_hash())
        used = {attribute.name for attribute in self.columns.used}
        unused = [each for each in self.every_column if each.name not in used]
        tie_breakers = unused if whole_rows and not self.split.is_tables else []
        if self.split.numbering == "rank":
            own = self.every_column if self.split.is_tables else self.columns.used
            return self._row_number([*own, *tie_breakers])
        copy = self._row_number(tie_breakers or [self.columns.target], self.row_hash())
        if self.split.is_tables:
            # So that a row without an equal has the number that `hash` gives it.
            copy = exp.Paren(this=exp.Sub(this=copy, expression=number(1)))
        return remainder(exp.Add(this=remainder(self.row_hash()), expression=copy))

    def _row_number(
        self,
        order: list[Attribute],
        within: exp.Expr | None = None,
        function: exp.Expr | None = None,
    ) -> exp.Expr:
        def key(attribute: Attribute) -> exp.Expr:
            cell = self.engine.predicates.cell(attribute)
            value = self.engine.sortable(cell) if attribute.family in TEXTS else cell
            return exp.Ordered(this=value, desc=False, nulls_first=False)

        window = exp.Window(
            this=function or exp.RowNumber(),
            partition_by=[within] if within else None,
            order=exp.Order(expressions=[key(attribute) for attribute in order]),
        )
        return exp.cast(window, "BIGINT", copy=False)


def population_of(
    engine: Engine, table: Table, options: DataOptions
) -> tuple[Population, list[str]]:
    """With the columns that the options and the stored roles choose, and notes on that choice."""
    columns, notes = choose_columns(engine.session, table, options)
    split = Split(is_tables=options.holdout is not None and columns.time is None)
    return Population(engine, table, columns, Classes(columns.target), options, split), notes
