"""`induce --from`: finds the starting rules, and sets the result beside them."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from sqlglot import exp

from sqlsq.applying.tallying import MOST_RULES_IN_A_PATTERN
from sqlsq.core.errors import SqlsqError
from sqlsq.core.options import Options, given_in, picked
from sqlsq.db.catalog import Table
from sqlsq.db.expressions import user_condition
from sqlsq.db.session import Session
from sqlsq.engines.base import Engine
from sqlsq.exchange.drafts import Draft, DraftRule
from sqlsq.exchange.importing import repeat_import, stated_kind, stated_model, stated_target
from sqlsq.exchange.reading import draft_of, exported_from, file_text, stated_in
from sqlsq.exchange.writing import bare_document
from sqlsq.learners.fitting import Fit
from sqlsq.learners.registry import LEARNERS, MODERN
from sqlsq.model.attributes import spell
from sqlsq.model.conditions import Conditions
from sqlsq.model.derivations import kind_of
from sqlsq.model.points import Scorecard, shortest
from sqlsq.model.rules import AllOf, Model, Resolution
from sqlsq.related.naming import Related
from sqlsq.related.source import LinkedSource, linked
from sqlsq.rows.options import DataOptions
from sqlsq.rows.population import Population
from sqlsq.runs.classifier.evaluating import learned_from_holdout, lineage
from sqlsq.runs.classifier.stored import StoredClassifier
from sqlsq.store.classifiers import load_model
from sqlsq.store.runs import RunRecord, all_runs, find_run
from sqlsq.targets.classes import OPERATING_POINTS
from sqlsq.training.options import Settings, Starting
from sqlsq.training.start import Start

# Of an earlier run's options, those that name its columns' jobs, and those that split its rows.
_OF_COLUMNS = ("ignore", "nominal", "use", "count", "weight", "survey_weight", "group", "time")
_OF_THE_SPLIT = ("holdout", "holdout_where")
_OF_FLAGGING = (*OPERATING_POINTS, "class_weight")
Induce = TypeVar("Induce", bound=DataOptions)


@dataclass(frozen=True)
class StartingRules:
    """`run` has these rules, or had them before they were edited."""

    draft: Draft
    run: StoredClassifier | None

    def given_then(self, group: type[Options]) -> dict[str, Any]:
        """The earlier run's options of that group. An edit has those of the run that it edits."""
        records = (run.record for run in reversed(lineage(self.run) if self.run else []))
        return {n: v for r in records for n, v in given_in(picked(group, r.parameters)).items()}

    def with_data_options(self, options: Induce) -> Induce:
        """The target, the columns' jobs and the split default to the earlier run's."""
        table, given = self.draft.table, given_in(options)
        then = self.given_then(DataOptions)
        target = options.target or stated_target(self.draft) or table.columns[-1].name
        taken: dict[str, Any] = {
            name: then[name]
            for name in ("seed", "keep_copies", "numeric", "derive")
            if name in then
        }
        if not given.keys() & _OF_THE_SPLIT:
            taken |= {
                n: then[n] for n in _OF_THE_SPLIT if n in then and _applies(then[n], n, table)
            }
        named = {target.lower(), *(name.lower() for name in (*options.ignore, *options.use))}
        for option in then.keys() & _OF_COLUMNS:
            if isinstance(then[option], str):
                taken |= {option: then[option]} if table.find_column(then[option]) else {}
            else:
                own = (n for n in then[option] if table.find_column(n) and n.lower() not in named)
                given[option] = (*own, *given.get(option, ()))
        tested = [
            c.attribute.name
            for rule in self.draft.rules
            for c in _conditions(self.draft, rule)
            if not kind_of(c.attribute)
        ]
        for name in {*tested} & {c.name for c in map(table.find_column, options.ignore) if c}:
            raise SqlsqError(f"The starting rules test '{name}', so it cannot be ignored.")
        given["ignore"] = tuple(
            n for n in given.get("ignore", ()) if n.lower() not in map(str.lower, tested)
        )
        given["use"] = (*given.get("use", ()), *tested)
        stated: dict[str, Any] = {
            "target": options.target or stated_target(self.draft),
            "target_kind": stated_kind(self.draft, target),
        }
        return replace(options, **stated | taken | given)

    def algorithm(self, model: Model) -> str:
        for run in lineage(self.run) if self.run else ():
            learner = LEARNERS.get(run.record.algorithm)
            if learner and learner.is_modern and run.model.resolution is model.resolution:
                return run.record.algorithm
        if not model.resolution.is_cumulative:
            return "sq-pruned"
        return "scorecard" if model.has_points or model.has_bands else "boost"

    def promises(self, settings: Settings, population: Population) -> dict[str, Any]:
        """Where the earlier run's flagging ended and what its rules kept to, unless `settings` say
        otherwise. Refitting must not undo these unasked.
        """
        then, given = self.given_then(Settings), given_in(settings)
        taken = {}
        if not given.keys() & {*_OF_FLAGGING, "only_class"}:
            taken = {name: then[name] for name in _OF_FLAGGING if name in then}
        for options in (("increasing", "decreasing"), ("special",)):
            free = {each.name.lower() for each in population.columns.candidates}
            free -= {_column_of(text) for name in options for text in given.get(name, ())}
            for name in options:
                own = [text for text in then.get(name, ()) if _column_of(text) in free]
                taken |= {name: [*own, *given.get(name, ())]} if own else {}
        return taken


def _column_of(text: str) -> str:
    """Of COL or COL=V1,V2."""
    return (text.rpartition("=")[0] or text).strip().lower()


def starting_rules(
    engine: Engine,
    given: str,
    table: Table,
    options: DataOptions,
    opened: Callable[[Session, RunRecord], StoredClassifier],
) -> StartingRules:
    """`given` is a run's name, a file's path or, if it holds a line break, the rules."""
    session = engine.session
    runs = [record for record in all_runs(session) if record.kind == "classifier"]
    is_run = any(record.run.lower() == given.lower() for record in runs)
    path = Path(given).expanduser()
    if "\n" in given or (not is_run and (path.exists() or path.suffix or path.name != given)):
        text, origin = (given, "The text") if "\n" in given else (file_text(given), given)
        record = exported_from(text, runs)
    else:
        record = find_run(session, given, ["classifier"])
        text, origin = json.dumps(bare_document(load_model(session, record))), f"The run '{given}'"
    run = opened(session, record) if record else None
    return StartingRules(
        draft_of(text, origin, linked_like(run, engine, table, options, text)), run
    )


def linked_like(
    run: StoredClassifier | None, engine: Engine, table: Table, options: DataOptions, rules: str
) -> LinkedSource:
    """With the related tables of the options, then those that the rules state, then their run's."""
    stated = stated_in(rules)
    if run and run.columns.links:
        own = tuple(map(Related.behind, run.columns.links))
        names = {each.stem.lower() for each in own}
        others = (each for each in stated.related if each.stem.lower() not in names)
        time = stated.time or run.record.parameters.get("time")
        stated = replace(stated, related=(*own, *others), time=time)
        if options.holdout_where is None and options.holdout is None:
            then = picked(DataOptions, run.record.parameters)
            options = replace(options, holdout=then.holdout, holdout_where=then.holdout_where)
    return linked(engine, table, options, stated)


def _conditions(draft: Draft, rule: DraftRule) -> Conditions:
    if not isinstance(rule.body, AllOf):
        raise draft.refusal(rule.line, "--from takes only rules whose conditions must all hold.")
    return rule.body.conditions


def _applies(value: Any, option: str, table: Table) -> bool:
    if option != "holdout_where":
        return True
    return all(
        table.find_column(c.name)
        for c in user_condition(value, "--holdout-where").find_all(exp.Column)
    )


def settings_like(model: Model, algorithm: str, settings: Settings) -> Settings:
    """The event, the credit scale and the kind of effects default to the starting rules'."""
    own, card = dict[str, Any](), Scorecard.of(model)
    if model.event is not None:
        own["only_class"] = spell(model.classes[model.event])
    if card and model.base_score is not None and algorithm == "scorecard":
        odds = shortest(math.exp(-card.log_odds(model.base_score)), math.log)
        own |= {"pdo": card.doubling, "base_score": model.base_score, "base_odds": odds}
    if (
        model.target.ordered
        and model.resolution is Resolution.SUMMED_WEIGHTS
        and algorithm != "sq-pruned"
    ):
        own["effects"] = "add"
    return replace(settings, **own | given_in(settings))


def checked_start(model: Model, algorithm: str, settings: Settings, options: Starting) -> Start:
    if not LEARNERS[algorithm].is_modern:
        raise SqlsqError(f"{algorithm} cannot honour --from. It is for: {', '.join(MODERN)}.")
    is_ranked_list = algorithm == "sq-pruned" and (model.event is not None or model.target.ordered)
    limits = {
        "rules that a list of risks or means can hold": (
            model.rule_count,
            is_ranked_list and MOST_RULES_IN_A_PATTERN,
        ),
        "rules of --max-rules": (model.rule_count, not options.tune and settings.max_rules),
        "conditions of --size": (model.condition_count, not options.tune and settings.size),
    }
    for noun, (size, limit) in limits.items():
        if limit and size > limit:
            raise SqlsqError(f"The starting rules have {size:,}, more than the {limit:,} {noun}.")
    return Start.of(model, options.add, options.tune)


def with_start_details(fitted: Fit, rules: StartingRules, model: Model) -> Fit:
    """With the starting rules, and how they do on the rows that judge the result."""
    population, document = fitted.population, bare_document(model)
    unsplit = replace(population.split, numbering="hash", cut=None, after=None)
    with population.engine.session.events.collecting([]):
        judged = bare_document(_for_the_event(model, fitted.model))
        before = repeat_import(replace(population, split=unsplit), {"rules": judged})
    start = {"rules": document, "estimates": before.evaluations[-1].estimates()}
    if rules.run and population.has_holdout and learned_from_holdout(rules.run, population):
        note = (
            f"The starting rules were learned from some of these held-out rows, in"
            f" '{rules.run.name}', so the figures flatter them and this run."
        )
        fitted.details["notes"].append(note)
        population.engine.session.events.note(note)
    return replace(fitted, details=fitted.details | {"start": start})


def _for_the_event(start: Model, result: Model) -> Model:
    """With the same predictions, and the figures of the result's event."""
    event = None if result.event is None else result.classes[result.event]
    if event is None or event not in start.classes or start.classes.index(event) == start.event:
        return start
    return replace(start, event=start.classes.index(event), ranks=False, base_score=None)


def stored_start(population: Population, record: RunRecord) -> Start | None:
    if not (start := record.details.get("start")):
        return None
    draft = draft_of(json.dumps(start["rules"]), "The starting rules", population.source)
    options = picked(Starting, record.parameters)
    return Start.of(stated_model(population, draft), options.add, options.tune)
