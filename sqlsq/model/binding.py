"""Fits a model to a table whose columns may be reordered, in another letter case or wider."""

from dataclasses import replace

from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.db.catalog import Table
from sqlsq.model.attributes import CALENDAR, NUMBERS, TEXTS, Attribute, family_of
from sqlsq.model.derivations import kind_of, over_leaves
from sqlsq.model.rules import Model


def bind(model: Model, table: Table) -> Model:
    """The model over the table's columns. One that a rule needs must be there, and of its kind."""
    bound = {attribute: bind_attribute(attribute, table) for attribute in model.attributes}
    return model.over(bound.__getitem__)


def bind_attribute(attribute: Attribute, table: Table, need: str = "the rules test") -> Attribute:
    """An aggregate stays as it is: it is bound when the table is widened by it."""
    if kind_of(attribute) is None:
        return _bind_column(attribute, table, need)
    return over_leaves(
        attribute, lambda leaf: leaf if kind_of(leaf) else _bind_column(leaf, table, need)
    )


def _bind_column(attribute: Attribute, table: Table, need: str) -> Attribute:
    column = table.find_column(attribute.name)
    if column is None:
        hint = suggestion(attribute.name, (column.name for column in table.columns))
        raise SqlsqError(f"{table.name} has no column '{attribute.name}', which {need}.{hint}")
    families = {attribute.family, family_of(column.type)}
    if len(families) > 1 and not any(families <= kind for kind in (NUMBERS, TEXTS, CALENDAR)):
        raise SqlsqError(
            f"The column '{column.name}' is {column.type} in {table.name}, but was"
            f" {attribute.type} in training. Cast it in a view."
        )
    return replace(attribute, name=column.name, type=column.type)
