"""The rows on which two classifiers disagree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sqlglot import exp

from sqlsq.applying.classification import free_names
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Destination
from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.db.trees import case, column, named, number, select
from sqlsq.engines.base import Engine
from sqlsq.engines.sources import Source, source_files
from sqlsq.files.options import ReadOptions
from sqlsq.files.writing import write_file
from sqlsq.model.attributes import spell
from sqlsq.model.binding import bind, bind_attribute
from sqlsq.model.derivations import columns_read
from sqlsq.model.rules import Model
from sqlsq.runs.classifier.new_rows import NewRows
from sqlsq.runs.classifier.stored import StoredClassifier
from sqlsq.voting.flat import FlatVotes

EXAMPLES = 10


class Move(NamedTuple):
    """Rows by their two predictions. With labels, how many of them each run has right."""

    before: str | None
    after: str | None
    rows: int
    right_before: int | None = None
    right_after: int | None = None


@dataclass(frozen=True)
class Disagreement:
    """`examples` are the first rows that change: the tested columns, and both predictions."""

    source: str
    rows: int
    changed: int
    moves: Sequence[Move]  # for classes
    mean_change: float | None  # for a number: its size in the rows that change
    examples: Sequence[dict[str, Any]]


def disagreement(
    runs: Sequence[StoredClassifier],
    source: Source,
    reading: ReadOptions | None,
    engine_url: Any,
    destination: Destination,
) -> Disagreement:
    """All the rows that change go to the destination, if it names one."""
    first, second = runs
    session, models = first.session, [run.model for run in runs]
    is_number = models[0].target.ordered
    if is_number != models[1].target.ordered:
        raise SqlsqError("One run predicts a number and the other a class, so --on cannot compare.")
    # A file is read for the columns of both.
    both = replace(models[0], rules=models[0].rules + models[1].rules)
    known = replace(first.input, columns={**second.input.columns, **first.input.columns})
    new = NewRows(session, both, first.columns, known)
    with new.located(source, reading, engine_url, labelled=True) as (engine, table):
        names = free_names(table, ["before", "after"])
        predictions = (_prediction(engine, bind(model, table)) for model in models)
        rows = select([exp.Star(), *map(named, predictions, names)], trees.table(*table.path))
        differs = exp.NullSafeNEQ(this=column(names[0]), expression=column(names[1]))
        if is_number:
            found = _of_numbers(engine, table, rows, names, differs)
        else:
            found = _of_classes(engine, table, rows, names, models)
        changed = select([exp.Star()], rows, differs)
        if destination.into is not None:
            engine.write_table(destination.into, engine.render(changed), table, destination.replace)
        elif destination.output is not None:
            query = engine.local_query(engine.render(changed), "find the rows that change")
            own = [] if engine_url else source_files(session, source)
            write_file(session, query, destination.output, replace=destination.replace, protect=own)
        shown = [*(each.name for each in columns_read(bind(both, table).attributes)), *names]
        some = changed.select(*map(column, shown), append=False).limit(EXAMPLES)
        examples = engine.rows(some, "find the rows that change") if found.changed else []
    return replace(found, examples=[dict(zip(shown, row, strict=True)) for row in examples])


def _prediction(engine: Engine, model: Model) -> exp.Expr:
    """A class as text, since the two targets may be of different types."""
    votes = FlatVotes(model, engine.predicates)
    if model.target.ordered:
        return votes.amount()
    verdict = votes.verdict(lambda label: engine.dialect.text(spell(model.classes[label])))
    return exp.cast(verdict, "TEXT", copy=False)


def _of_classes(
    engine: Engine, table: Table, rows: exp.Select, names: list[str], models: list[Model]
) -> Disagreement:
    first, second = (model.target for model in models)
    classes = list(dict.fromkeys(value for model in models for value in model.classes))
    actual: exp.Expr = exp.cast(exp.Null(), "INT")
    if (first.name, first.family) == (second.name, second.family) and table.find_column(first.name):
        target = bind_attribute(first, table, "holds the target")
        actual = engine.predicates.position_of(target, classes)
    query = select([*map(column, names), actual, exp.Count(this=exp.Star())], rows.copy())
    groups = engine.rows(trees.grouped(query, 3), "count the rows that change")
    has_labels = any(label is not None for _, _, label, _ in groups)
    sums: dict[tuple[str | None, str | None], list[int]] = {}
    for before, after, label, count in groups:
        truth = spell(classes[label]) if label is not None and label >= 0 else object()
        own = sums.setdefault((before, after), [0, 0, 0])
        for at, counts in enumerate((True, before == truth, after == truth)):
            own[at] += count * counts
    moves = [
        Move(*pair, *own[: 3 if has_labels else 1])
        for pair, own in sums.items()
        if pair[0] != pair[1]
    ]
    moves.sort(key=lambda move: (-move.rows, move.before or "", move.after or ""))
    total, changed = sum(own[0] for own in sums.values()), sum(move.rows for move in moves)
    return Disagreement(table.name, total, changed, moves, None, [])


def _of_numbers(
    engine: Engine, table: Table, rows: exp.Select, names: list[str], differs: exp.Expr
) -> Disagreement:
    gap = exp.Abs(this=exp.Sub(this=column(names[1]), expression=column(names[0])))
    sums = [
        exp.Count(this=exp.Star()),
        exp.Count(this=case([(differs.copy(), number(1))])),
        exp.Avg(this=case([(differs.copy(), gap)])),
    ]
    [(total, changed, mean)] = engine.rows(select(sums, rows.copy()), "count the rows that change")
    # Rounded, a sum of doubles does not show the order in which it was taken.
    return Disagreement(table.name, total, changed, [], mean and float(f"{mean:.6g}"), [])
