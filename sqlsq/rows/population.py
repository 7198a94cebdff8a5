"""The labelled rows of a source, what they weigh, and which of them are held out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, Self

from sqlglot import exp

from sqlsq.columns.scope import Scope
from sqlsq.db import trees
from sqlsq.db.catalog import Column, Table
from sqlsq.db.expressions import user_condition
from sqlsq.db.trees import both, case, column, filled, named, number, select
from sqlsq.dialects.predicates import Predicates
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import TEXTS, Attribute, Columns, attribute_of, family_of
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.derivations import forecast_of
from sqlsq.related.source import LinkedSource, linked
from sqlsq.related.widening import widened
from sqlsq.rows.draws import MODULUS, Draw, drawn_below, remainder
from sqlsq.rows.options import DataOptions
from sqlsq.targets.base import Target
from sqlsq.targets.classes import Classes
from sqlsq.targets.tallies import FIXED_POINT

Numbering = Literal["rank", "hash", "hash and copy"]
_NUMBER, _UNIT, _TIME = "sqlsq row number", "sqlsq unit", "sqlsq time"
_PIECE, _LOW, _HIGH, _DRAW, _SEEN = (f"sqlsq {n}" for n in ("piece", "low", "high", "draw", "seen"))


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
    after: str | None = None  # the time after which a row is held out
    # Where rows are copied: the columns in which copies agree, or True for all.
    copies: tuple[str, ...] | bool = False
    # Runs from before 0.3.0 kept a counted row whole, took all rows without a group for one group,
    # and gave a group the time at which it begins.
    is_coarse: bool = False

    def to_record(self) -> dict[str, Any]:
        """As a run stores it, under `split` in its details."""
        return {
            "numbering": self.numbering,
            "cut": self.cut,
            "of_table": self.is_tables,
            "copies": self.copies,
            "after": self.after,
            "coarse": self.is_coarse,
        }

    @classmethod
    def from_record(cls, stored: Mapping[str, Any]) -> Self:
        copies = stored.get("copies", False)
        return cls(
            stored.get("numbering", "hash"),
            stored.get("cut"),
            stored.get("of_table", False),
            stored.get("after"),
            tuple(copies) if isinstance(copies, list) else copies,
            stored.get("coarse", True),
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
    survey_unit: float = 1.0  # the mean survey weight
    is_labelled_only: bool = True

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
        """Whether a row may stand for other than one observation."""
        return bool(self.columns.count or self.columns.survey_weight)

    @property
    def splits_observations(self) -> bool:
        """Whether a random split divides each row's count, as it would part that many rows."""
        is_whole = self.together or self.columns.time or self.split.is_coarse
        return self.columns.count is not None and not is_whole

    @property
    def is_divided(self) -> bool:
        """Then a row may come twice, with its training and with its held-out observations."""
        return self.splits_observations and self.split.cut is not None

    def select(
        self,
        columns: Iterable[exp.Expr],
        where: Iterable[exp.Expr] = (),
        *,
        drawing: bool = False,
        whole_rows: bool = False,
        labelled: bool = True,
        cuts: Sequence[int] = (),
    ) -> exp.Select:
        """A query over the labelled rows. With `drawing`, its expressions may use `draw` and `key`.

        With `whole_rows`, it is also fixed which of two rows that differ only in an unused column
        is the one held out. `cuts` divide each row into a `piece` for each range of draws.
        """
        source = trees.table(*self.table.path)
        wanted = [*self.filters(), *[self.is_labelled()] * (labelled and self.is_labelled_only)]
        if not (drawing or self._is_cut):
            return select(columns, source, both([*wanted, *where]))
        # Hashes do not depend on the other rows, so for them the filter may come first.
        ranks_all = self.split.is_tables and self.split.numbering == "rank"
        before, after = ([], wanted) if ranks_all else (wanted, [])
        added = self._numbers(whole_rows)
        numbered = select([exp.Star(), *map(named, added.values(), added)], source, both(before))
        if cuts := [self.split.cut or 0] if self.is_divided else cuts:
            numbered = self._in_pieces(numbered, cuts)
        query = select(columns, numbered, both([*after, *where]))
        # Under the table's own name, which --holdout-where may use.
        alias = exp.TableAlias(this=trees.quoted(self.table.path[-1]))
        query.args["from_"].this.set("alias", alias)
        return query

    def _in_pieces(self, numbered: exp.Select, cuts: Sequence[int]) -> exp.Select:
        """A piece without observations is left out, but for the last of a row that has none."""
        ranges = (
            exp.Select(expressions=[*map(named, map(number, (at, *ends)), (_PIECE, _LOW, _HIGH))])
            for at, ends in enumerate(pairwise([0, *cuts, MODULUS]))
        )
        pieces = exp.union(*ranges, distinct=False, copy=False)
        drawn = select([exp.Star(), named(self.draw("holdout"), _DRAW)], numbered)
        count = exp.cast(self._count(), "DOUBLE", copy=False)
        whole = exp.Ceil(this=count.copy())
        low, high = (drawn_below(column(end), column(_DRAW), whole) for end in (_LOW, _HIGH))
        seen = filled("(:high - :low) * (:n / GREATEST(CEIL(:n), 1))", high=high, low=low, n=count)
        crossed = select([exp.Star(), named(seen, _SEEN)], drawn)
        crossed.join(pieces.subquery("pieces", copy=False), join_type="cross", copy=False)
        is_kept = f":seen > 0 OR :n = 0 AND :piece = {len(cuts)}"
        return select(
            [exp.Star()], crossed, filled(is_kept, seen=column(_SEEN), n=count, piece=self.piece())
        )

    def piece(self) -> exp.Expr:
        return column(_PIECE)

    def cells(self, in_pieces: bool = False) -> list[exp.Expr]:
        """The table's columns. A piece of a row has its own part of the count."""
        count = self.columns.count if in_pieces or self.is_divided else None
        return [
            named(exp.cast(column(_SEEN), count.type, dialect="duckdb"), c.name)
            if count and c.name == count.name
            else column(c.name)
            for c in (*self.table.columns, *(Column(name, "") for name in self.table.added))
        ]

    def is_labelled(self) -> exp.Expr:
        return self.engine.predicates.condition(Condition(self.columns.target, Operator.KNOWN))

    def filters(self) -> list[exp.Expr]:
        where = self.options.where
        return [] if where is None else [user_condition(where, "--where", self.engine.dialect.name)]

    def held(self) -> exp.Expr:
        """1 for a row of the holdout and 0 for a training row."""
        time, after, given = self.columns.time, self.split.after, self.options.holdout_where
        test: exp.Expr
        if self.is_divided:
            test = exp.EQ(this=self.piece(), expression=number(0))
        elif self.split.cut is not None:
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
        return Draw(self.options.seed, purpose).tree(self.unit())

    def unit(self) -> exp.Expr:
        """A number that rows which belong together share. A row without a group is on its own."""
        group = self.columns.group
        if not self.together or not group or self.split.is_coarse:
            return column(_UNIT if self.together else _NUMBER)
        own = exp.Sub(this=number(MODULUS), expression=column(_NUMBER))
        is_alone = self.engine.predicates.condition(Condition(group, Operator.MISSING))
        return case([(is_alone, own)], column(_UNIT))

    @property
    def together(self) -> list[Attribute]:
        """The columns in which rows that belong together agree: a group's, or those of copies."""
        copies = self.split.copies
        if self.columns.group or not copies:
            return [self.columns.group] if self.columns.group else []
        return [each for each in self.every_column if copies is True or each.name in copies]

    @property
    def every_column(self) -> list[Attribute]:
        table = self.original or self.table
        return [attribute_of(table, each) for each in table.columns if family_of(each.type)]

    def row_hash(self) -> exp.Expr:
        return self._hash(self.every_column if self.split.is_tables else self.columns.used)

    def _count(self) -> exp.Expr:
        return column(self.columns.count.name) if self.columns.count else number(1)

    def seen(self) -> exp.Expr:
        """How many observations were seen in a row."""
        return column(_SEEN) if self.is_divided else self._count()

    def observations(self, type_: str = FIXED_POINT) -> exp.Expr:
        """How many a row stands for. In fixed point sums do not depend on their order, but DuckDB
        is very slow to make a DOUBLE of that.

        Survey weights are scaled to add up to the observations that were seen.
        """
        seen, survey = self.seen(), self.columns.survey_weight
        if survey:
            scaled = "CAST(:seen AS DOUBLE) * (CAST(:weight AS DOUBLE) / :unit)"
            unit = self.engine.dialect.double(self.survey_unit)
            seen = filled(scaled, seen=seen, weight=column(survey.name), unit=unit)
        return exp.cast(seen, type_, copy=False) if self.is_counted else seen

    def weight(self, type_: str = FIXED_POINT) -> exp.Expr:
        """A row's observations times how much it matters."""
        if self.columns.weight is None:
            return self.observations(type_)
        weight: exp.Expr = exp.cast(column(self.columns.weight.name), "DOUBLE", copy=False)
        for divisor in self.weight_unit:
            weight = exp.Div(
                this=weight, expression=self.engine.dialect.double(divisor), typed=True
            )
        times = self.observations("DOUBLE")
        return exp.cast(exp.Mul(this=weight, expression=times), type_, copy=False)

    def predicting(self, target: Target) -> Self:
        return replace(self, target=target, columns=replace(self.columns, target=target.attribute))

    def having(self, attributes: Iterable[Attribute]) -> Self:
        """With a table that has the aggregates among them."""
        return replace(self, table=widened(self.engine, self.table, attributes, self.columns.links))

    @property
    def source(self) -> LinkedSource:
        columns = self.columns
        return LinkedSource(self.table, columns.zone, columns.links, forecast_of(columns.target))

    @property
    def scope(self) -> Scope:
        scope = self.source.scope
        for each in self.columns.derived:
            scope.change(each)
        return scope

    def _hash(self, attributes: Iterable[Attribute]) -> exp.Expr:
        return self.engine.row_hash([column(attribute.name) for attribute in attributes])

    def _numbers(self, whole_rows: bool) -> dict[str, exp.Expr]:
        numbers, columns = {_NUMBER: self._number(whole_rows)}, self.columns
        if columns.time:
            numbers[_TIME] = self.engine.predicates.cell(columns.time)
        if columns.time and columns.group and self.split.is_coarse:
            first = exp.Min(this=numbers[_TIME])
            numbers[_TIME] = exp.Window(this=first, partition_by=[column(columns.group.name)])
        if self.together and self.split.numbering == "rank":
            numbers[_UNIT] = self._row_number(self.together, function=exp.DenseRank())
        elif self.together:
            numbers[_UNIT] = remainder(self._hash(self.together))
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
    engine: Engine, source: Table | LinkedSource, options: DataOptions
) -> tuple[Population, list[str]]:
    """With the columns that the options and the stored roles choose, and notes on that choice."""
    source = source if isinstance(source, LinkedSource) else linked(engine, source, options)
    options, columns, notes = source.chosen(engine.session, options)
    split = Split(is_tables=options.holdout is not None and columns.time is None)
    return Population(engine, source.table, columns, Classes(columns.target), options, split), notes
