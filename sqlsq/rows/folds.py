"""The folds of a cross-validation."""

from dataclasses import dataclass, replace

from sqlglot import exp

from sqlsq.core.errors import SqlsqError
from sqlsq.db import trees
from sqlsq.db.catalog import Column
from sqlsq.db.statements import identifier
from sqlsq.db.trees import filled, named, sql_of
from sqlsq.model.attributes import Family, attribute_of, family_of, spell
from sqlsq.model.conditions import Condition, Operator
from sqlsq.rows.draws import MODULUS
from sqlsq.rows.population import Population, Split
from sqlsq.rows.profile import Profile
from sqlsq.rows.splitting import numbered, seen_in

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

    Single rows are dealt class by class, groups whole, and a counted row's observations each for
    itself. By time, the rows are cut into one more period than there are folds, and each period but
    the first is tested after those before it.
    """
    most = min(MOST_FOLDS, seen_in(population, profile))
    if not 2 <= folds <= most:
        raise SqlsqError(f"--folds is from 2 to {most:,} here, not {folds}.")
    source, table = numbered(population, profile), population.table
    cuts = [MODULUS * at // folds for at in range(1, folds) if source.splits_observations]
    columns = [*source.cells(in_pieces=bool(cuts)), named(_fold(source, folds), _FOLD)]
    rows = sql_of(source.select(columns, drawing=True, whole_rows=True, cuts=cuts))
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


def _fold(population: Population, folds: int) -> exp.Expr:
    key, seen = population.key("folds"), population.seen()
    if population.columns.time:
        earlier = (
            "SUM(:seen) OVER (ORDER BY :key ASC NULLS FIRST) - SUM(:seen) OVER (PARTITION BY :key)"
        )
        period = f"CAST(FLOOR(({earlier}) * {folds + 1} / (SUM(:seen) OVER ())) AS BIGINT)"
        return filled(f"LEAST({period}, {folds})", seen=seen, key=key)
    if population.splits_observations:
        turn = population.piece()
    elif population.together:
        turn = filled("DENSE_RANK() OVER (ORDER BY :key ASC)", key=key)
    else:
        stratum = population.target.stratum(population.engine.predicates)
        order = "ROW_NUMBER() OVER (ORDER BY :stratum ASC, :key ASC, :hash ASC)"
        turn = filled(order, stratum=stratum, key=key, hash=population.row_hash())
    return filled(f"CAST(:turn % {folds} + 1 AS BIGINT)", turn=turn)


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
        tested = replace(population, options=options, split=Split(copies=population.split.copies))
        folds.append(
            Fold(value if attribute.family is Family.INTEGER else place, spell(value), tested)
        )
    return folds
