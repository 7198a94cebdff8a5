"""The last passes over a source: exact counts for every rule, and how the model does."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from functools import partial
from operator import itemgetter

from sqlglot import exp

from sqlsq.applying.covered_rows import verdicts_of, with_combinations
from sqlsq.applying.flat_votes import FlatVotes
from sqlsq.applying.ranking import Finish, ranked_list, settled_scores, with_falling_risk
from sqlsq.applying.tallies import Counting, Size, Tally, regrouped
from sqlsq.db.trees import column, number
from sqlsq.model.attributes import Value, spell
from sqlsq.model.evaluation import Evaluation, Part, RuleScore, share
from sqlsq.model.gains import Band, Gains
from sqlsq.model.rules import ONE, VOTE_PLACES, AllOf, Model, Resolution, Rule
from sqlsq.rows.population import Population

# Risks that are not sums of weights may all differ, and are told apart this finely.
_RISK_STEPS = 10_000
# Up to so many, grouping rows by the rules that fire costs less than spelling every vote in SQL.
_FEW_FIRINGS = 100_000


def counted(counting: Counting, model: Model, finish: Finish) -> tuple[Model, list[Evaluation]]:
    """The model with its counts and votes, and how it does on the training and held-out rows."""
    while True:
        if finish.ranks and model.resolution is Resolution.FIRST_MATCH:
            model, by_rule = ranked_list(counting, model, finish)
        else:
            by_rule = _count_rules(counting, model)
        model = _with_counts(model, by_rule[0], finish)
        # Only now is a rule's coverage known for certain: the search may have seen a sample.
        kept = [
            r for r in model.rules if r.is_default or sum(r.counts.values()) >= finish.min_coverage
        ]
        if len(kept) == len(model.rules):
            break
        model = replace(model, rules=tuple(kept))
    if finish.ranks and model.resolution is Resolution.FIRST_MATCH:
        model = with_falling_risk(model)
    if model.resolution is Resolution.COVERED_ROWS:
        model = with_combinations(model, counting.by_fired(model)[0], finish)
    if finish.ranks and model.resolution is Resolution.SUMMED_WEIGHTS:
        model, verdicts = settled_scores(counting, model, finish)
        model = _with_counts(model, by_rule[0], finish)
    else:
        verdicts = _count_verdicts(counting, model, by_rule)
    parts: list[Part] = ["train", "holdout"] if counting.population.has_holdout else ["train"]
    return model, [
        _evaluation(counting.population, model, by_rule[held], verdicts[held], part)
        for held, part in enumerate(parts)
    ]


def evaluated(counting: Counting, model: Model, parts: Mapping[int, Part]) -> list[Evaluation]:
    """How a finished model does. `parts` names the rows that are not held out (0) and are (1)."""
    by_rule = _count_rules(counting, model)
    verdicts = _count_verdicts(counting, model, by_rule)
    return [
        _evaluation(counting.population, model, by_rule[held], verdicts[held], part)
        for held, part in parts.items()
    ]


def _count_rules(counting: Counting, model: Model) -> list[Tally]:
    if model.resolution is Resolution.FIRST_MATCH:
        return counting.by_decider(model)
    return counting.by_rule(model.rules)


def _count_verdicts(counting: Counting, model: Model, by_rule: list[Tally]) -> list[Tally]:
    """By the predicted class and the risk. A list needs no such pass: its rules' counts tell."""
    if model.resolution.one_rule_decides:
        is_list = model.resolution is Resolution.FIRST_MATCH
        by_decider = by_rule if is_list else counting.by_decider(model)
        return [regrouped(tally, partial(_verdict_of, model)) for tally in by_decider]
    firings = sum(size.rows for tally in by_rule for size in tally.values())
    has_few_patterns = firings <= _FEW_FIRINGS and model.resolution is not Resolution.SUMMED_WEIGHTS
    if has_few_patterns or model.resolution is Resolution.COVERED_ROWS:
        by_fired = counting.by_fired(model)
        patterns = (fired for tally in by_fired for fired, _ in tally)
        found = verdicts_of(counting.population.engine.session, model, patterns)
        rounded = {
            fired: (label, risk and math.floor(risk * _RISK_STEPS + 0.5) / _RISK_STEPS)
            for fired, (label, risk) in found.items()
        }
        return [regrouped(tally, rounded.__getitem__) for tally in by_fired]
    votes = FlatVotes(model, counting.predicates)
    cells: dict[str, exp.Expr] = {"label": exp.cast(votes.verdict(), "INT", copy=False)}
    if model.event is None:
        return counting.by_key(cells, [column("label")], lambda key: (key[0], None))
    risk = votes.shares(votes.class_sums())[model.event]
    if model.resolution is not Resolution.SUMMED_WEIGHTS:
        steps = exp.Round(this=exp.Mul(this=risk, expression=number(_RISK_STEPS)))
        risk = exp.Div(this=steps, expression=number(_RISK_STEPS), typed=True)
    return counting.by_key(cells | {"risk": risk}, [column("label"), column("risk")])


def _verdict_of(model: Model, at: int | None) -> tuple[int | None, float | None]:
    rule = Rule(AllOf(), 0) if at is None else model.rules[at]
    risk = None if model.event is None else model.chance(rule, model.event)
    return None if at is None else rule.winning_label, risk


def _by_class(model: Model, tally: Tally) -> list[dict[Value, Size]]:
    """For each rule."""
    sizes: list[dict[Value, Size]] = [defaultdict(Size) for _ in model.rules]
    for (at, actual), size in tally.items():
        if at is not None:
            sizes[at][actual] = size
    return sizes


def _with_counts(model: Model, tally: Tally, finish: Finish) -> Model:
    def weights(rule: Rule, sizes: Mapping[int, Size]) -> Mapping[int, Decimal]:
        if model.resolution is Resolution.SUMMED_WEIGHTS:
            return rule.weights
        weighed = {label: size.weight for label, size in sizes.items() if size.weight}
        if model.resolution is Resolution.SUMMED_COUNTS and weighed and not rule.is_default:
            return {
                label: round(weight * Decimal(finish.class_weight(label)), VOTE_PLACES)
                for label, weight in weighed.items()
            }
        return {rule.label: ONE}

    rules = []
    for rule, by_class in zip(model.rules, _by_class(model, tally), strict=True):
        covered = sum(size.rows for size in by_class.values())
        sizes = {label: by_class[value] for label, value in enumerate(model.classes)}
        counts = {
            at: round(size.observations, VOTE_PLACES)
            for at, size in sizes.items()
            if size.observations
        }
        correct = sizes[rule.label].rows
        rules.append(
            replace(
                rule, counts=counts, weights=weights(rule, sizes), covered=covered, correct=correct
            )
        )
    return replace(model, rules=tuple(rules))


def _rule_scores(model: Model, tally: Tally, is_weighted: bool) -> Iterator[RuleScore]:
    for at, by_class in enumerate(_by_class(model, tally)):
        every, own = sum(by_class.values(), Size()), by_class[model.classes[model.rules[at].label]]
        events = None if model.event is None else by_class[model.classes[model.event]].observations
        yield RuleScore(
            at + 1,
            every.rows,
            own.rows,
            float(every.observations),
            None if events is None else float(events),
            share(float(own.weight), float(every.weight)) if is_weighted else None,
        )


def _evaluation(
    population: Population, model: Model, by_rule: Tally, verdicts: Tally, part: Part
) -> Evaluation:
    # A class keeps its training name when the column has since become wider, as from 1 to 1.0.
    names = {value: spell(value) for value in model.classes}
    known = tuple(names.values())
    cells = {
        (names.get(actual, spell(actual)), None if label is None else known[label]): size
        for (label, actual), size in regrouped(verdicts, itemgetter(0)).items()
    }
    in_order = sorted(cells.items(), key=lambda cell: (cell[0][0], cell[0][1] or ""))
    is_weighted = bool(population.columns.weight or population.columns.count)
    return Evaluation(
        population.table.name,
        part,
        {cell: size.rows for cell, size in in_order},
        tuple(_rule_scores(model, by_rule, is_weighted)),
        known,
        is_seen=part == "train",
        event=None if model.event is None else known[model.event],
        gains=None if model.event is None else _gains(verdicts, model.classes[model.event]),
        observations={c: float(s.observations) for c, s in in_order}
        if population.is_counted
        else None,
        weights={cell: float(size.weight) for cell, size in in_order} if is_weighted else None,
    )


def _gains(verdicts: Tally, event: Value) -> Gains | None:
    rows: dict[float, Decimal] = defaultdict(Decimal)
    events: dict[float, Decimal] = defaultdict(Decimal)
    for ((_, risk), actual), size in verdicts.items():
        # Engines and Python differ in the last digits of an exponential.
        score = float(f"{risk:.12g}")
        rows[score] += size.observations
        events[score] += size.observations if actual == event else 0
    bands = (
        Band(score, float(rows[score]), float(events[score]))
        for score in sorted(rows, reverse=True)
    )
    return Gains(tuple(bands)) if rows else None
