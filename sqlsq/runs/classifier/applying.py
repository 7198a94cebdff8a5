"""Classifying, explaining and evaluating with a stored classifier."""

from contextlib import AbstractContextManager
from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any, Literal

from sqlglot import exp

from sqlsq.applying.binding import bind, bind_attribute
from sqlsq.applying.classification import Classification
from sqlsq.applying.counting import evaluated
from sqlsq.applying.explanation import Explanation, explain_rows
from sqlsq.columns.choosing import columns_now
from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.options import Destination, Option, picked, takes, whole
from sqlsq.db import trees
from sqlsq.db.catalog import Table
from sqlsq.db.expressions import user_condition
from sqlsq.engines.base import Engine
from sqlsq.engines.locating import located
from sqlsq.engines.results import result_like
from sqlsq.engines.sources import EngineOption, is_frame, source_files
from sqlsq.files.writing import write_file
from sqlsq.model.attributes import TEXTS, Columns
from sqlsq.model.evaluation import Evaluation
from sqlsq.model.rules import Model
from sqlsq.rows.options import DataOptions
from sqlsq.rows.population import Population, Split
from sqlsq.runs.base import OnSource
from sqlsq.runs.classifier.stored import StoredClassifier
from sqlsq.store.classifiers import forget_evaluation, store_evaluations
from sqlsq.store.roles import Declaration
from sqlsq.training.profile import profile_of


@dataclass(kw_only=True)
class Classify(Destination, OnSource):
    fallback: Annotated[Literal["majority"] | None, Option("Fill in where the model abstains.")] = (
        None
    )
    probabilities: Annotated[bool, Option("Add a column for each class.")] = False
    part: Annotated[
        Literal["train", "holdout"] | None, Option("Those rows of the run's own source.")
    ] = None
    limit: Annotated[
        int | None, Option("Only the first rows.", "N", whole(0), python_only=True)
    ] = None
    engine: EngineOption = None


@dataclass
class Explain(OnSource):
    where: Annotated[str, Option("The rows to explain.", "SQL", flag="--where")]
    _: KW_ONLY
    limit: Annotated[int | None, Option("The most rows to show.", "N", whole(1))] = 20


@dataclass(kw_only=True)
class Evaluate(OnSource):
    engine: EngineOption = None


class Applicable(StoredClassifier):
    @takes(Classify)
    def classify(self, options: Classify) -> Any:
        """The source's rows with `prediction`, `probability` and `rules` added.

        A data frame gives a frame of its kind, and anything else a DuckDB relation. With `into` or
        `output` the rows go to that table or file, and their number is returned.
        """
        session, model, source = self.session, self.model, options.source
        with self._located(model, options, options.engine) as (engine, table):
            rows = self._rows(engine, table, options.part)
            rows = rows if options.limit is None else rows.limit(options.limit)
            priors = self._priors() if options.fallback else None
            query = Classification(
                engine, self.name, bind(model, table), table, rows, priors, options.probabilities
            ).sql()
            session.events.progress(f"Classifying {table.name}")
            if options.into is not None:
                return engine.write_table(options.into, query, table, options.replace)
            query = engine.local_query(query, "classify the rows")
            if options.output is not None:
                protected = source_files(session, source) if options.engine is None else []
                found = table.find_column(model.target.name)
                roles = {found.name: Declaration("target")} if found else None
                return write_file(
                    session,
                    query,
                    options.output,
                    replace=options.replace,
                    protect=protected,
                    roles=roles,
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
        with self._located(model, options) as (engine, table):
            rows = trees.select([exp.Star()], trees.table(*table.path), condition)
            rows = rows.limit(limit + 1) if limit else rows
            explained = explain_rows(
                Classification(engine, self.name, bind(model, table), table, rows)
            )
        if limit and len(explained) > limit:
            self.session.events.note(f"More rows match than the {limit:,} shown. Raise --limit.")
        return explained[: limit or None]

    @takes(Evaluate)
    def evaluate(self, options: Evaluate) -> Evaluation:
        """Scores the run on labelled rows, and stores that unless the database is read-only."""
        session, model = self.session, self.model
        with self._located(model, options, options.engine) as (where, table):
            target = bind_attribute(model.target, table, "holds the class")
            population = Population(where, table, Columns(target, ()), DataOptions())
            session.events.progress(f"Evaluating on {table.name}")
            [evaluation] = evaluated(population, bind(model, table), {0: "test"})
            unlabelled = where.count(table) - evaluation.rows
        if not evaluation.rows:
            raise SqlsqError(f"{table.name} has no row with a class in '{target.name}'.")
        if unlabelled:
            session.events.note(f"Left out {plural(unlabelled, 'row')} without a class.")
        if table.name == self.record.source:
            session.events.note(f"The run learned from {table.name}, so these figures flatter it.")
        if not session.read_only:
            with session.writing():
                forget_evaluation(session, self.name, evaluation)
                store_evaluations(session, self.name, [evaluation])
        return evaluation

    def training_population(self, engine: Engine, table: Table) -> Population:
        """The run's own rows and split, on a table that must still hold the same data."""
        population = Population(
            engine,
            table,
            columns_now(self.columns, table),
            picked(DataOptions, self.record.parameters),
        )
        if profile_of(population, distinct=False).fingerprint != self.record.fingerprint:
            raise SqlsqError(
                f"{table.name} does not hold the rows that '{self.name}' learned from in"
                f" {self.record.source}, so its parts are not known."
            )
        return replace(population, split=Split.from_record(self.record.details["split"]))

    def _rows(
        self, engine: Engine, table: Table, part: Literal["train", "holdout"] | None
    ) -> exp.Select:
        if part is None:
            return trees.select([exp.Star()], trees.table(*table.path))
        population = self.training_population(engine, table)
        if part == "holdout" and not population.has_holdout:
            raise SqlsqError(f"The run '{self.name}' has no holdout. Learn one with --holdout 1/3.")
        columns = [trees.column(column.name) for column in table.columns]
        in_part = population.in_part(part)
        return population.select(columns, [in_part], whole_rows=True)

    def _located(
        self, model: Model, options: OnSource, engine: Any = None
    ) -> AbstractContextManager[tuple[Engine, Table]]:
        """In a file, only the columns that the rules need must be as in training."""
        texts = [attribute for attribute in self.columns.used if attribute.family in TEXTS]
        types = {a.name: a.type for a in (*texts, *model.attributes, model.target)}
        return located(self.session, options.source, engine, options.reading, types=types)

    def _priors(self) -> list[float]:
        train = self.evaluations[0]
        return [score.rows / train.rows for score in train.classes[: len(train.known_classes)]]
