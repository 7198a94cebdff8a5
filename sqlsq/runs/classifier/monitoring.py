"""`monitor`: whether a stored classifier still fits new rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated

from sqlglot import exp

from sqlsq.applying.census import census_of
from sqlsq.applying.fitness import beside_known, unknown_values
from sqlsq.columns.options import NewerTables
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.core.options import Option, Where, takes
from sqlsq.db import trees
from sqlsq.db.expressions import user_condition, user_expression
from sqlsq.engines.sources import EngineOption
from sqlsq.files.input_file import quoted_excerpt
from sqlsq.model.derivations import forecast_of
from sqlsq.monitoring.expecting import Baseline
from sqlsq.monitoring.judging import checks_of
from sqlsq.monitoring.matching import Match
from sqlsq.monitoring.observing import Observer
from sqlsq.related.moments import AS_OF
from sqlsq.runs.base import OnSource
from sqlsq.runs.classifier.evaluating import population_like, source_name, training_population
from sqlsq.runs.classifier.monitoring_summary import Monitoring, times_the_size
from sqlsq.runs.classifier.new_rows import NewRows, input_of
from sqlsq.runs.classifier.stored import StoredClassifier
from sqlsq.runs.labelled import population_again
from sqlsq.store.inputs import Census, RunInput
from sqlsq.store.monitoring import Check, store_checks

_EXAMPLE = "date_trunc('week', day)"


@dataclass(kw_only=True)
class Monitor(NewerTables, OnSource):
    by: Annotated[str | None, Option(f"Check each period, as in {_EXAMPLE}.", "SQL")] = None
    where: Where = None
    engine: EngineOption = None


class Monitored(StoredClassifier):
    @takes(Monitor)
    def monitor(self, options: Monitor) -> Monitoring:
        """Checks new rows, with or without labels, and stores that unless it is read-only."""
        session, model, remembered = self.session, self.model, self.input
        baseline = Baseline(
            model,
            self.columns,
            self.evaluations,
            remembered if remembered.columns or not model.attributes else self._recounted_input(),
            self.record.details,
        )
        new = NewRows(session, model, self.columns, remembered, options.related)
        found = new.located(
            options.source, options.reading, options.engine, labelled=True, moments="later"
        )
        with found as (engine, table):
            session.events.progress(f"Checking {table.name}")
            dialect, by, where = engine.dialect.name, options.by, options.where
            by = by or (AS_OF if forecast_of(model.target) else None)
            period = (
                None if by is None else user_expression(by, "--by", dialect, "expression", _EXAMPLE)
            )
            wanted = None if where is None else user_condition(where, "--where", dialect)
            rows = trees.select([exp.Star()], trees.table(*table.path), wanted)
            match = Match(engine, table, baseline)
            population = population_like(self, engine, table, match.target, where, labelled=False)
            periods = Observer(baseline, match).periods(population, period)
            if not periods:
                raise SqlsqError(f"{table.name} has no row{' that passes --where' * bool(where)}.")
            source, expected = source_name(table, where), baseline.expectations()
            checks = [
                replace(check, alarm=True) if _is_of_lost(check, match) else check
                for check in checks_of(source, periods, expected)
            ]
            causes = [*match.lost.values(), *_causes(match, rows, checks)]
        if not session.read_only:
            with session.writing():
                store_checks(session, self.name, by, checks)
        sizes = {name: each.rows for name, each in periods.items()}
        return Monitoring(self.name, source, sizes, checks, causes, model, baseline.judged.part)

    def _recounted_input(self) -> RunInput:
        """For a run that remembers none, from its source if that is unchanged."""
        with suppress(SqlsqError), population_again(self, None, None) as now:
            if population := training_population(self, now.engine, now.table):
                return input_of(population, self.model)
        self.session.events.note(
            f"'{self.name}' does not remember its columns' values, and its rows are not at hand,"
            " so only its rules can raise an alarm. Learn it again to check the columns too."
        )
        return RunInput()


def _is_of_lost(check: Check, match: Match) -> bool:
    """The rules cannot even be applied without it, so this needs no test."""
    return check.measure == "missing" and check.subject in match.lost


def _causes(match: Match, rows: exp.Select, checks: Sequence[Check]) -> Iterator[str]:
    """What the alarms on columns mean. Naming unknown values takes a second scan."""
    baseline = match.baseline
    latest = {(check.subject, check.measure): check for check in checks if check.alarm}
    columns = {trained.name: bound for trained, bound in match.attributes.items()}
    trained = dict(baseline.input.columns)
    if match.labels and baseline.train.class_sizes:
        name, classes = baseline.model.target.name, baseline.train.classes
        columns[name] = match.labels
        trained[name.lower()] = Census(baseline.train.rows, 0, {c.name: c.rows for c in classes})
    odd = [replace(a, ordered=False) for name, a in columns.items() if (name, "unknown") in latest]
    for attribute, now in zip(odd, census_of(match.engine, rows, odd).values(), strict=True):
        then = trained[attribute.name.lower()]
        unknown = beside_known(unknown_values(attribute, then, now), then.values or ())
        text = f"The column '{attribute.name}' has values that the run never saw: {unknown}."
        rarer = listing(map(quoted_excerpt, _dwindled(then, now)), 3)
        yield f"{text} Much rarer than in training: {rarer}." if rarer else text
    for (name, measure), check in latest.items():
        if measure == "magnitude" and check.expected:
            yield (
                f"The numbers in '{name}' are {times_the_size(check)} than in training."
                " Has their unit changed?"
            )


def _dwindled(then: Census, now: Census) -> list[str]:
    """The values that lost the most rows, and about as many as the unknown ones have."""
    counts, before = now.values or {}, then.values or {}
    gained = max((rows for value, rows in counts.items() if value not in before), default=0)
    lost = {v: rows * now.rows / then.rows - counts.get(v, 0) for v, rows in before.items()}
    likely = (value for value in lost if gained and lost[value] > gained / 2)
    return sorted(likely, key=lambda value: -lost[value])
