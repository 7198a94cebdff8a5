"""The folds of a cross-validation."""

from dataclasses import dataclass, replace

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db import trees
from sqlsq.db.catalog import Column
from sqlsq.db.trees import column, named, number, sql_of
from sqlsq.model.attributes import Family, attribute_of, family_of, spell
from sqlsq.model.conditions import Condition, Operator
from sqlsq.rows.population import Population
from sqlsq.training.profile import Profile, numbering_for

MOST_FOLDS = 1000
_FOLD = "sqlsq fold"


@dataclass(frozen=True)
class Fold:
    """`population` holds this fold out, so nothing that is learned from it has seen the fold."""

    number: int
    value: str
    population: Population


def stratified_folds(population: Population, profile: Profile, folds: int, name: str) -> list[Fold]:
    """Deals the rows into folds class by class, in a copy: the temporary table `name`."""
    if not 2 <= folds <= min(MOST_FOLDS, profile.rows):
        raise SqlsqError(
            f"--folds is from 2 to {min(MOST_FOLDS, profile.rows):,} here, not {folds}."
        )
    numbered = replace(population, split=numbering_for(profile))
    order = [column(population.columns.target.name), numbered.draw("folds"), numbered.row_hash()]
    place = exp.Window(this=exp.RowNumber(), order=exp.Order(expressions=order))
    fold = exp.Add(this=exp.Mod(this=place, expression=number(folds)), expression=number(1))
    table = population.table
    columns = [*(column(c.name) for c in table.columns), named(fold, _FOLD)]
    rows = sql_of(numbered.select(columns, drawing=True, whole_rows=True))
    population.engine.session.execute(f"CREATE TEMP TABLE {name} AS {rows}", "deal the folds")
    copy = replace(
        table, path=("temp", "main", name), columns=(*table.columns, Column(_FOLD, "BIGINT"))
    )
    options = replace(population.options, where=None)
    return folds_by_column(replace(population, table=copy, options=options, original=table), _FOLD)


def folds_by_column(population: Population, fold_column: str) -> list[Fold]:
    table, predicates = population.table, population.engine.predicates
    found = table.column(fold_column)
    if family_of(found.type) is None:
        raise SqlsqError(f"The column '{found.name}' is a {found.type} and cannot hold folds.")
    attribute = attribute_of(table, found)
    query = trees.grouped(population.select([predicates.cell(attribute)]), 1).limit(MOST_FOLDS + 1)
    values = [value for (value,) in population.engine.rows(query, "list the folds")]
    if None in values:
        raise SqlsqError(f"The fold column '{found.name}' is missing in some rows.")
    if not 2 <= len(values) <= MOST_FOLDS:
        raise SqlsqError(
            f"The fold column '{found.name}' must have from 2 to {MOST_FOLDS:,} values."
        )
    folds = []
    for place, value in enumerate(sorted(values), start=1):
        held = sql_of(predicates.condition(Condition(attribute, Operator.EQUAL, value)))
        tested = replace(population, options=replace(population.options, holdout_where=held))
        folds.append(
            Fold(value if attribute.family is Family.INTEGER else place, spell(value), tested)
        )
    return folds
