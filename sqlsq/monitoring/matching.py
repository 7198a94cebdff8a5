"""Finds a run's columns in new rows. One that is gone is a finding, where elsewhere it is an
error.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from sqlglot import exp

from sqlsq.applying.binding import bind_attribute
from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.db.trees import column, grouped, named, select
from sqlsq.dialects.predicates import Predicates
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import NUMBERS, TEXTS, Attribute
from sqlsq.model.rules import Model
from sqlsq.monitoring.expecting import Baseline

# However few the groups, rows are worth this many independent ones, or nothing could alarm.
_FEWEST_INDEPENDENT = 100


@dataclass(frozen=True)
class Match:
    engine: Engine
    table: Table
    baseline: Baseline

    @cached_property
    def lost(self) -> dict[str, str]:
        """The tested columns that are absent or of another kind, each with a sentence on that."""
        lost = {}
        for attribute in self.baseline.model.attributes:
            try:
                bind_attribute(attribute, self.table)
            except SqlsqError as error:
                lost[attribute.name] = str(error)
        return lost

    @cached_property
    def attributes(self) -> dict[Attribute, Attribute]:
        """Each tested column, as the table has it."""
        return {
            each: _stand_in(each) if each.name in self.lost else bind_attribute(each, self.table)
            for each in self.baseline.model.attributes
        }

    @cached_property
    def model(self) -> Model:
        return self.baseline.model.over(self.attributes.__getitem__)

    @cached_property
    def predicates(self) -> Predicates:
        """They read a lost column as missing in every row."""

        def column_of(attribute: Attribute) -> exp.Expr:
            if attribute.name in self.lost:
                return exp.cast(exp.Null(), attribute.type, dialect="duckdb")
            return column(attribute.name)

        return Predicates(self.engine.dialect, column_of)

    @cached_property
    def target(self) -> Attribute | None:
        """None without labels, and for a weighted mean without the weights."""
        model, weight = self.baseline.model, self.baseline.columns.weight
        note = self.engine.session.events.note
        try:
            target = self._if_present(model.target, "holds the target")
        except SqlsqError as error:
            # A column that waits for its labels is often of no particular type.
            note(f"Labels are not checked. {error}")
            return None
        if target and model.target.ordered and weight and not self.weight:
            note(f"Means are not checked, as they are weighted by the absent '{weight.name}'.")
            return None
        return target

    @property
    def count(self) -> Attribute | None:
        count = self.baseline.columns.count if self.baseline.is_counted else None
        return self._if_present(count, "holds the count")

    @property
    def weight(self) -> Attribute | None:
        return self._if_present(self.baseline.columns.weight, "holds the weight")

    def _if_present(self, attribute: Attribute | None, need: str) -> Attribute | None:
        if attribute is None or not self.table.find_column(attribute.name):
            return None
        return bind_attribute(attribute, self.table, need)

    def dependence(self, rows: exp.Select) -> float:
        """How many rows are worth one, if copies and the rows of a group say the same."""
        train, columns = self.baseline.train, self.baseline.columns
        found = self.table.find_column(columns.group.name) if columns.group else None
        if found is None:
            # Without a count, observations are fewer than rows only by the copies.
            cells = None if columns.count else getattr(train, "observations", None)
            return float(train.rows / sum(cells.values())) if cells else 1
        size = named(exp.cast(exp.Count(this=exp.Star()), "DOUBLE"), "size")
        sizes = grouped(rows.select(column(found.name), size, append=False), 1)
        squares = exp.Sum(this=exp.Mul(this=column("size"), expression=column("size")))
        query = select([squares, exp.Sum(this=column("size"))], sizes)
        [(pairs, total)] = self.engine.rows(query, "count the groups")
        return float(max(1, min(pairs / total, min(total, train.rows) / _FEWEST_INDEPENDENT)))


def _stand_in(attribute: Attribute) -> Attribute:
    """Of a type that every engine has."""
    if attribute.family in TEXTS:
        return replace(attribute, type="VARCHAR")
    return replace(attribute, type="DOUBLE") if attribute.family in NUMBERS else attribute
