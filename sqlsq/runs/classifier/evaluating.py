"""Scores a stored classifier on labelled rows, and knows the rows that it learned from."""

import hashlib
import math
from dataclasses import replace
from typing import Any, cast

from sqlglot import exp

from sqlsq.applying.audit import audited
from sqlsq.applying.evaluating import evaluations_of
from sqlsq.applying.segments import SegmentTallying, evaluated_by
from sqlsq.applying.tallying import TRAIN, Tallying
from sqlsq.columns.choosing import columns_now, testable
from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.options import picked
from sqlsq.db.catalog import Table
from sqlsq.db.expressions import user_condition, user_expression
from sqlsq.engines.base import Engine
from sqlsq.engines.sources import FRAME
from sqlsq.exchange.importing import IMPORT
from sqlsq.model.attributes import Columns
from sqlsq.model.binding import bind_attribute
from sqlsq.model.derivations import forecast_of
from sqlsq.model.rules import Model
from sqlsq.model.text import PLAIN_NAME
from sqlsq.rows.options import DataOptions
from sqlsq.rows.population import Population, Split
from sqlsq.rows.profile import profile_of
from sqlsq.rows.scales import with_scales
from sqlsq.runs.classifier.stored import StoredClassifier
from sqlsq.runs.labelled import stored_split
from sqlsq.store.runs import all_runs
from sqlsq.targets import target_on
from sqlsq.targets.base import Target
from sqlsq.targets.figures import Evaluation


def evaluation_on(
    run: StoredClassifier,
    engine: Engine,
    table: Table,
    model: Model,
    where: str | None,
    by: str | None = None,
    audits: bool = False,
) -> Evaluation:
    """`model` is bound to the table."""
    events, trained = run.session.events, run.evaluations[0]
    target = bind_attribute(model.target, table, "holds the target")
    population = population_like(run, engine, table, target_on(target).of(model), where)
    events.progress(f"Evaluating on {table.name}")
    if by is None:
        [evaluation] = evaluations_of(Tallying(population), model, {TRAIN: "test"}, trained)
    else:
        tallying = SegmentTallying(population, _segment(by, engine, table))
        evaluation = evaluated_by(tallying, by, model, trained)
    noun = population.target.noun
    if not evaluation.rows:
        raise SqlsqError(
            f"{table.name} has no row with a {noun} in"
            f" '{target.name}'{' that passes --where' if where else ''}."
        )
    if audits and by is None:
        [evaluation] = audited(Tallying(population), model, {TRAIN: evaluation})
    [(rows,)] = engine.rows(
        population.select([exp.Count(this=exp.Star())], labelled=False), "count the rows"
    )
    if unlabelled := rows - evaluation.rows:
        events.note(f"Left out {plural(unlabelled, 'row')} without a {noun}.")
    is_seen = _is_seen(run, engine, table, evaluation.rows, where)
    if is_seen:
        events.note(f"The run learned from {table.name}, so these figures flatter it.")
    return replace(evaluation, source=source_name(table, where), is_seen=is_seen)


def _segment(by: str, engine: Engine, table: Table) -> exp.Expr:
    if found := table.find_column(by):
        return engine.predicates.cell(testable(table, found.name, "a segment"))
    if PLAIN_NAME.fullmatch(by):
        table.column(by)
    return user_expression(by, "--by", engine.dialect.name, "expression", "age // 10")


def population_like(
    run: StoredClassifier,
    engine: Engine,
    table: Table,
    target: Target,
    where: str | None,
    labelled: bool = True,
) -> Population:
    """New rows count, weigh and belong together as in training, if they have those columns."""
    helpers: dict[str, Any] = {
        role: bind_attribute(each, table, f"holds the {role}")
        for role, each in run.columns.helpers.items()
        if role != "time" and table.find_column(each.name)
    }
    copies = stored_split(run.record).copies
    if isinstance(copies, tuple):
        found = [*map(table.find_column, copies)]
        copies = all(found) and tuple(each.name for each in found if each)
    columns, split = Columns(target.attribute, (), **helpers), Split(is_tables=True, copies=copies)
    options = DataOptions(where=where)
    return with_scales(
        Population(engine, table, columns, target, options, split, is_labelled_only=labelled)
    )[0]


def source_name(table: Table, where: str | None) -> str:
    """The condition itself may quote a row, and a report shows this name."""
    if where is None:
        return table.name
    return f"{table.name}, part {hashlib.sha256(where.encode()).hexdigest()[:4]}"


def training_population(run: StoredClassifier, engine: Engine, table: Table) -> Population | None:
    """The run's own rows and split. None if the table does not hold the same data."""
    split, options = stored_split(run.record), picked(DataOptions, run.record.parameters)
    columns = columns_now(run.columns, table)
    population = Population(
        engine, table, columns, target_on(columns.target), options, Split(is_tables=split.is_tables)
    )
    # Only the fingerprint is wanted, and these weights have no scale yet.
    unweighted = profile_of(
        replace(population, weight_unit=(math.inf, 1.0), survey_unit=math.inf), distinct=False
    )
    return (
        replace(population, split=split)
        if unweighted.fingerprint == run.record.fingerprint
        else None
    )


def _is_seen(
    run: StoredClassifier, engine: Engine, table: Table, rows: int, where: str | None
) -> bool:
    """Whether these are the run's training rows: by being its very table, or by their content."""
    if forecast_of(run.columns.target):
        return False
    is_its_table = table.origin.path[0] != "temp" and table.name == run.record.source
    own_rows = sum(each.rows for each in run.evaluations if each.part != "test")
    may_be = rows == own_rows or run.record.parameters["where"] is not None or where is not None
    if not (is_its_table or (may_be and has_own_data(run, engine, table))):
        return False
    return where is None or not _is_unseen_part(run, engine, table, where)


def has_own_data(run: StoredClassifier, engine: Engine, table: Table) -> bool:
    if not all(table.find_column(each.name) for each in run.columns.used):
        return False
    try:
        return training_population(run, engine, table) is not None
    except SqlsqError:
        # The run's own conditions do not even apply to these rows.
        return False


def _is_unseen_part(run: StoredClassifier, engine: Engine, table: Table, where: str) -> bool:
    population = training_population(run, engine, table)
    if population is None:
        return False
    wanted = [population.in_part("train"), user_condition(where, "--where", engine.dialect.name)]
    [(rows,)] = engine.rows(
        population.select([exp.Count(this=exp.Star())], wanted), "count the training rows"
    )
    return not rows


def lineage(run: StoredClassifier) -> list[StoredClassifier]:
    """The run and, if it was imported, those that it is an edit of, back to the oldest."""
    records, runs = {each.run: each for each in all_runs(run.session)}, [run]
    records.pop(run.name, None)
    while earlier := records.pop(runs[-1].record.details.get("like", ""), None):
        runs.append(type(run)(run.session, earlier))
    return runs


def learned_from_holdout(run: StoredClassifier, population: Population) -> bool:
    """Whether the run's rules may have been learned from rows that the population holds out."""
    if run.record.algorithm == IMPORT:
        first = lineage(run)[-1]
        return first.record.algorithm != IMPORT and learned_from_holdout(first, population)
    engine, table = population.engine, population.table
    if not has_own_data(run, engine, table):
        return table.name == run.record.source != FRAME
    then = cast(Population, training_population(run, engine, table))
    if then.split.cut is None and then.split.after is None:
        overlap = [population.in_part("holdout"), then.in_part("train"), *then.filters()]
        [(rows,)] = engine.rows(
            population.select([exp.Count(this=exp.Star())], overlap), "count the rows"
        )
        return bool(rows)
    splits = (
        (each.split, each.options.seed, each.options.where, each.together)
        for each in (then, population)
    )
    return next(splits) != next(splits)
