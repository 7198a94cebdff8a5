"""Finds a run's columns in new rows. One that is gone is a finding, where elsewhere it is an
error.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db.catalog import Table
from sqlsq.db.trees import column
from sqlsq.dialects.predicates import Predicates
from sqlsq.engines.base import Engine
from sqlsq.model.attributes import NUMBERS, TEXTS, Attribute
from sqlsq.model.binding import bind_attribute
from sqlsq.model.derivations import leaves, over_leaves
from sqlsq.model.rules import Model
from sqlsq.monitoring.expecting import Baseline
from sqlsq.targets.base import Target


@dataclass(frozen=True)
class Match:
    engine: Engine
    table: Table
    baseline: Baseline

    @cached_property
    def lost(self) -> dict[str, str]:
        """The tested columns that are absent or of another kind, each with a sentence on that."""
        lost = {}
        for attribute in leaves(self.baseline.model.attributes):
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
            for each in leaves(self.baseline.model.attributes)
        }

    @cached_property
    def model(self) -> Model:
        found = {trained.name: own for trained, own in self.attributes.items()}

        def in_table(leaf: Attribute) -> Attribute:
            return replace(leaf, name=found[leaf.name].name, type=found[leaf.name].type)

        return self.baseline.model.over(lambda attribute: over_leaves(attribute, in_table))

    @cached_property
    def predicates(self) -> Predicates:
        """They read a lost column, and a target that cannot be checked, as missing in every row."""
        absent = {*self.lost, *[self.baseline.model.target.name] * (self.labels is None)}

        def column_of(attribute: Attribute) -> exp.Expr:
            if attribute.name in absent:
                return exp.cast(exp.Null(), attribute.type, dialect="duckdb")
            return column(attribute.name)

        return Predicates(self.engine.dialect, column_of)

    @cached_property
    def target(self) -> Target:
        target = self.baseline.target
        return replace(target, attribute=self.labels or _stand_in(target.attribute))

    @cached_property
    def labels(self) -> Attribute | None:
        """None without any, and for a weighted mean without the weights."""
        target, weight = self.baseline.model.target, self.baseline.columns.weight
        note = self.engine.session.events.note
        if not self.table.find_column(target.name):
            return None
        if (
            weight
            and not self.table.find_column(weight.name)
            and not self.baseline.train.class_sizes
        ):
            note(f"Means are not checked, as they are weighted by the absent '{weight.name}'.")
            return None
        try:
            return bind_attribute(target, self.table, "holds the target")
        except SqlsqError as error:
            # A column that waits for its labels is often of no particular type.
            note(f"Labels are not checked. {error}")
            return None


def _stand_in(attribute: Attribute) -> Attribute:
    """Of a type that every engine has."""
    if attribute.family in TEXTS:
        return replace(attribute, type="VARCHAR")
    return replace(attribute, type="DOUBLE") if attribute.family in NUMBERS else attribute
