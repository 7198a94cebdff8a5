"""Classifying, explaining and evaluating with a stored classifier."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any, Literal

from sqlglot import exp

from sqlsq.applying.audit import CLEARLY, refit_advice
from sqlsq.applying.classification import Classification, free_names
from sqlsq.applying.explanation import Explanation, explain_rows
from sqlsq.applying.fitness import Misfit, label_misfit
from sqlsq.columns.options import AsOf, NewerTables
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Destination, Option, Where, takes, whole
from sqlsq.db import trees
from sqlsq.db.catalog import Column, Table
from sqlsq.db.expressions import user_condition
from sqlsq.engines.base import Engine
from sqlsq.engines.results import result_like
from sqlsq.engines.sources import EngineOption, is_file, is_frame, source_files
from sqlsq.files.options import OtherColumns
from sqlsq.files.writing import is_delimited, write_file
from sqlsq.model.attributes import spell
from sqlsq.model.binding import bind
from sqlsq.model.derivations import columns_read
from sqlsq.model.rules import Model
from sqlsq.runs.base import OnSource, With, more_columns
from sqlsq.runs.classifier.evaluating import evaluation_on, training_population
from sqlsq.runs.classifier.new_rows import NewRows
from sqlsq.runs.classifier.stored import StoredClassifier
from sqlsq.store.evaluations import forget_evaluation, store_evaluations, store_segments
from sqlsq.store.roles import Declaration

Force = Annotated[bool, Option("Go on although a column that the rules need looks broken.")]
# A look at the first rows of a large table checks only so many.
_ROWS_CHECKED = 100_000


@dataclass(kw_only=True)
class Classify(AsOf, Destination, OnSource):
    fallback: Annotated[Literal["majority"] | None, Option("Fill in where the model abstains.")] = (
        None
    )
    probabilities: Annotated[bool, Option("Add a column for each class.")] = False
    with_: With = ()
    part: Annotated[
        Literal["train", "holdout", "both"] | None, Option("Those rows of the run's own source.")
    ] = None
    limit: Annotated[
        int | None, Option("Only the first rows.", "N", whole(0), python_only=True)
    ] = None
    force: Force = False
    engine: EngineOption = None


@dataclass
class Explain(AsOf, OnSource):
    where: Annotated[str, Option("The rows to explain.", "SQL", flag="--where")]
    _: KW_ONLY
    limit: Annotated[int | None, Option("The most rows to show.", "N", whole(1))] = 20


@dataclass(kw_only=True)
class Evaluate(NewerTables, OnSource):
    where: Where = None
    by: Annotated[str | None, Option("The figures for each value of this.", "SQL")] = None
    force: Force = False
    engine: EngineOption = None


class Applicable(StoredClassifier):
    @takes(Classify)
    def classify(self, options: Classify) -> Any:
        """The source's rows with `prediction`, `probability` and `rules` added.

        A data frame gives a frame of its kind, and anything else a DuckDB relation. With `into` or
        `output` the rows go to that table or file, and their number is returned.
        """
        session, model, source = self.session, self.model, options.source
        new, is_own, others = (
            self._new_rows(model, options),
            options.part is not None,
            _others(options),
        )
        found = new.located(
            source,
            options.reading,
            options.engine,
            labelled=is_own,
            others=others,
            moments="own" if is_own else "now",
        )
        with found as (engine, table):
            rows, shown = self._rows(engine, table, options.part)
            if not is_own:
                new.report(_misfits(new, engine, table, rows, options.limit), options.force)
            rows = rows if options.limit is None else rows.limit(options.limit)
            priors = self.priors if options.fallback else None
            query = Classification(
                engine,
                self.name,
                bind(model, table),
                shown,
                rows,
                priors,
                options.probabilities,
                more_columns(options.with_),
            ).sql()
            session.events.progress(f"Classifying {table.name}")
            if options.into is not None:
                return engine.write_table(options.into, query, table, options.replace)
            query = engine.local_query(query, "classify the rows")
            if options.output is not None:
                protected = source_files(session, source) if options.engine is None else []
                target = table.find_column(model.target.name)
                roles = {target.name: Declaration("target")} if target else None
                tested = {
                    attribute.name for attribute in columns_read(bind(model, table).attributes)
                }
                is_copied = others == "text" and not options.engine and is_file(session, source)
                return write_file(
                    session,
                    query,
                    options.output,
                    replace=options.replace,
                    protect=protected,
                    roles=roles,
                    verbatim={c.name for c in table.columns if is_copied} - tested,
                )
            if not is_frame(source):
                engine.scratch.keep()
            return result_like(session, source, query, "classify the rows")

    @takes(Explain)
    def explain(self, options: Explain) -> list[Explanation]:
        """For the first rows that meet `where`: the rules that fired, the votes and the verdict."""
        model, limit, condition = (
            self.model,
            options.limit,
            user_condition(options.where, "--where"),
        )
        new = self._new_rows(model, options)
        with new.located(options.source, options.reading) as (engine, table):
            rows = trees.select([exp.Star()], trees.table(*table.path), condition)
            rows = rows.limit(limit + 1) if limit else rows
            # Never a refusal: explaining is how one finds out what is wrong with some rows.
            new.report(new.misfits(engine, table, rows), force=True)
            explained = explain_rows(
                Classification(engine, self.name, bind(model, table), table, rows)
            )
        if limit and len(explained) > limit:
            self.session.events.note(f"More rows match than the {limit:,} shown. Raise --limit.")
        return explained[: limit or None]

    @takes(Evaluate)
    def evaluate(self, options: Evaluate) -> Any:
        """Scores the run on labelled rows, and stores that unless the database is read-only."""
        session, model = self.session, self.model
        new = self._new_rows(model, options)
        found = new.located(
            options.source, options.reading, options.engine, labelled=True, moments="later"
        )
        with found as (engine, table):
            new.report(
                new.misfits(engine, table, self._rows(engine, table, None)[0]), options.force
            )
            evaluation = evaluation_on(
                self, engine, table, bind(model, table), options.where, options.by, audits=True
            )
        known = [*map(spell, model.classes)]
        new.report(new.garbled(model.target.name, evaluation.unknown_rows, known), options.force)
        new.report(filter(None, [label_misfit(model.target.name, evaluation)]), options.force)
        if not session.read_only:
            with session.writing():
                forget_evaluation(session, self.name, evaluation)
                store_evaluations(session, self.name, [evaluation])
                store_segments(session, self.name, options.by or "", evaluation)
        if off := evaluation.miscalibration(CLEARLY):
            source = str(options.source) if is_file(session, options.source) else table.name
            is_held_out = options.where == self.record.parameters.get("holdout_where")
            advice = refit_advice(
                session, self.name, source, None if is_held_out else options.where
            )
            finding = f"On these rows {off}. {advice}"
            evaluation = replace(evaluation, findings=(*evaluation.findings, finding))
        return evaluation

    def _rows(self, engine: Engine, table: Table, part: Any) -> tuple[exp.Select, Table]:
        """A query for the rows to classify, and the table with that query's columns."""
        if part is None:
            return trees.select([exp.Star()], trees.table(*table.path)), table
        population = training_population(self, engine, table)
        if population is None:
            raise SqlsqError(
                f"{table.name} does not hold the rows that '{self.name}' learned from in"
                f" {self.record.source}, so its parts are not known."
            )
        if part == "holdout" and not population.has_holdout:
            raise SqlsqError(f"The run '{self.name}' has no holdout. Learn one with --holdout 1/3.")
        columns = population.cells()
        if part != "both":
            return population.select(columns, [population.in_part(part)], whole_rows=True), table
        [name], text = free_names(table, ["part"]), engine.dialect.text
        which = trees.case([(population.in_part("train"), text("train"))], text("holdout"))
        rows = population.select([*columns, trees.named(which, name)], whole_rows=True)
        return rows, replace(table, columns=(*table.columns, Column(name, "VARCHAR")))

    def _new_rows(self, model: Model, options: NewerTables) -> NewRows:
        as_of, is_strict = getattr(options, "as_of", None), not getattr(options, "force", True)
        return NewRows(
            self.session, model, self.columns, self.input, options.related, as_of, is_strict
        )

    @property
    def priors(self) -> list[float]:
        """The classes' shares of the training rows."""
        train = self.evaluations[0]
        return [size / train.size for size in train.class_sizes.values()]


def _others(options: Classify) -> OtherColumns:
    """A run's own rows are found by all their typed cells. Other rows come out as they went in."""
    if options.part is not None:
        return "typed"
    return "text" if options.output is not None and is_delimited(options.output) else "lossless"


def _misfits(
    new: NewRows, engine: Engine, table: Table, rows: exp.Select, limit: int | None
) -> list[Misfit]:
    if limit is not None:
        first = new.misfits(engine, table, rows.limit(max(limit, _ROWS_CHECKED)))
        # The first rows of a sorted table are not like the others, so all must confirm a fault.
        if not first:
            return first
    return new.misfits(engine, table, rows)
