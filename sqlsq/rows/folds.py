"""The folds of a cross-validation."""

from dataclasses import dataclass, replace

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db import trees
from sqlsq.db.catalog import Column
from sqlsq.db.statements import identifier
from sqlsq.db.trees import column, named, number, sql_of
from sqlsq.model.attributes import Family, attribute_of, family_of, spell
from sqlsq.model.conditions import Condition, Operator
from sqlsq.rows.population import Population, Split
from sqlsq.rows.profile import Profile
from sqlsq.rows.splitting import numbered

MOST_FOLDS = 1000
_FOLD = "sqlsq fold"


@dataclass(frozen=True)
class Fold:
    """`population` holds this fold out, so nothing that is learned from it has seen the fold."""

    number: int
    value: str
    population: Population


def dealt_folds(population: Population, profile: Profile, folds: int, name: str) -> list[Fold]:
    """Deals the rows into folds, in a copy: the temporary table `name`.

    Single rows are dealt class by class, and groups whole. By time, the rows are cut into one more
    period than there are folds, and each period but the first is tested after those before it.
    """
    if not 2 <= folds <= min(MOST_FOLDS, profile.rows):
        raise SqlsqError(
            f"--folds is from 2 to {min(MOST_FOLDS, profile.rows):,} here, not {folds}."
        )
    source, table = numbered(population, profile), population.table
    columns = [
        *(column(c.name) for c in table.columns),
        named(_fold(source, folds, profile.rows), _FOLD),
    ]
    rows = sql_of(source.select(columns, drawing=True, whole_rows=True))
    population.engine.session.execute(f"CREATE TEMP TABLE {name} AS {rows}", "deal the folds")
    copy = replace(
        table, path=("temp", "main", name), columns=(*table.columns, Column(_FOLD, "BIGINT"))
    )
    options = replace(population.options, where=None)
    original = population.original or table
    dealt = folds_by_column(
        replace(population, table=copy, options=options, original=original), _FOLD
    )
    return [_after_the_earlier(fold) for fold in dealt[1:]] if population.columns.time else dealt


def _fold(population: Population, folds: int, rows: int) -> exp.Expr:
    def place(function: exp.Expr, *order: exp.Expr) -> exp.Expr:
        keys = [
            exp.Ordered(this=key, desc=False, nulls_first=bool(population.columns.time))
            for key in order
        ]
        return exp.Window(this=function, order=exp.Order(expressions=keys))

    if population.columns.time:
        earlier = exp.Paren(
            this=exp.Sub(this=place(exp.Rank(), population.key("folds")), expression=number(1))
        )
        return exp.IntDiv(
            this=exp.Mul(this=earlier, expression=number(folds + 1)), expression=number(rows)
        )
    if population.unit:
        turn = place(exp.DenseRank(), population.key("folds"))
    else:
        stratum = population.target.stratum(population.engine.predicates)
        turn = place(exp.RowNumber(), stratum, population.draw("folds"), population.row_hash())
    return exp.Add(this=exp.Mod(this=turn, expression=number(folds)), expression=number(1))


def _after_the_earlier(fold: Fold) -> Fold:
    options = replace(fold.population.options, where=f"{identifier(_FOLD)} <= {fold.number}")
    return replace(fold, population=replace(fold.population, options=options))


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
        shared = population.columns.group or population.columns.time
        if found.name == _FOLD and shared:
            raise SqlsqError(f"There are no folds, as all rows have the same {shared.name}.")
        raise SqlsqError(
            f"The fold column '{found.name}' must have from 2 to {MOST_FOLDS:,} values."
        )
    folds = []
    for place, value in enumerate(sorted(values), start=1):
        held = sql_of(predicates.condition(Condition(attribute, Operator.EQUAL, value)))
        options = replace(population.options, holdout_where=held)
        tested = replace(
            population, options=options, split=Split(has_copies=population.split.has_copies)
        )
        folds.append(
            Fold(value if attribute.family is Family.INTEGER else place, spell(value), tested)
        )
    return folds
