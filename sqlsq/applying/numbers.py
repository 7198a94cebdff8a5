"""Counts the rules for a number, and measures how far off its predictions are."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from operator import add
from typing import Any, NamedTuple

from sqlglot import exp, parse_one

from sqlsq.applying.flat_votes import FlatVotes
from sqlsq.applying.ranking import Finish
from sqlsq.applying.tallies import Counting, size_of
from sqlsq.db.trees import call, case, column, number
from sqlsq.model.evaluation import NumberEvaluation, Part, RuleScore
from sqlsq.model.gains import Band
from sqlsq.model.rules import VOTE_PLACES, AllOf, Model, Resolution, Rule
from sqlsq.rows.population import FIXED_POINT

# Predictions are told apart in steps of this many to a spread, for a plot against the actual ones.
_BANDS_A_SPREAD = 10
# Keeps a wild value within fixed point.
_FARTHEST = 1e9
_RULES_A_STATEMENT = 500


def counted_number(
    counting: Counting, model: Model, finish: Finish
) -> tuple[Model, list[NumberEvaluation]]:
    """The model with its rules' rows and means, and how it does on training and held-out rows."""
    parts: dict[int, Part] = (
        {0: "train", 1: "holdout"} if counting.population.has_holdout else {0: "train"}
    )
    while True:
        scores = _rule_scores(counting, model)
        rules = [
            _with_score(rule, score, finish.step)
            for rule, score in zip(model.rules, scores[0], strict=False)
        ]
        kept = [rule for rule in rules if rule.is_default or rule.counts[0] >= finish.min_coverage]
        model = replace(model, rules=tuple(kept))
        if len(kept) == len(rules):
            return model, _evaluations(counting, model, scores, parts, scores[0][-1].mean or 0)


def evaluated_number(counting: Counting, model: Model, trained_mean: float) -> NumberEvaluation:
    return _evaluations(counting, model, _rule_scores(counting, model), {0: "test"}, trained_mean)[
        0
    ]


def _with_score(rule: Rule, score: RuleScore, step: Decimal | None) -> Rule:
    counts = {0: round(Decimal(score.observations or 0), VOTE_PLACES)}
    rule = replace(rule, covered=score.covered, counts=counts, mean=score.mean)
    if step is None or score.mean is None:
        return rule
    return replace(rule, weights={0: round(Decimal(score.mean) / step) * step})


class _Sums(NamedTuple):
    """Weighted, of standardised values. `plain` errors are those of the mean of training."""

    rows: float
    weight: float
    value: float
    predicted: float
    error: float
    square: float
    plain_error: float
    plain_square: float


def _evaluations(
    counting: Counting,
    model: Model,
    scores: list[list[RuleScore]],
    parts: Mapping[int, Part],
    trained_mean: float,
) -> list[NumberEvaluation]:
    population = counting.population
    centre, spread = population.centre, population.spread
    predicted: exp.Expr = FlatVotes(model, counting.predicates).prediction()
    if not any(rule.is_default for rule in model.rules):
        # A list without a default leaves some rows to the mean.
        predicted = exp.Coalesce(
            this=predicted, expressions=[population.engine.dialect.double(trained_mean)]
        )
    cells = {
        "value": _value(counting),
        "predicted": _capped(counting, population.standardised(predicted)),
    }
    mean = (trained_mean - centre) / spread
    error, plain = '("value" - "predicted")', f'("value" - ({mean:.17e}))'
    terms = (
        "1",
        '"value"',
        '"predicted"',
        f"ABS{error}",
        f"{error} * {error}",
        f"ABS{plain}",
        f"{plain} * {plain}",
    )
    sums = [exp.Count(this=exp.Star()), *(_weighted_sum(counting, term) for term in terms)]
    groups = counting.groups(
        cells, [parse_one(f'FLOOR("predicted" * {_BANDS_A_SPREAD})', read="duckdb")], sums
    )

    def evaluation(held: int, part: Part) -> NumberEvaluation:
        own = sorted((group[2:] for group in groups if group[0] == held), reverse=True)
        bands = [_Sums(*map(float, group[1:])) for group in own]
        every = _Sums(*(math.fsum(band[at] for band in bands) for at in range(len(_Sums._fields))))
        weight = every.weight or 1
        variation = every.plain_square - (every.value - weight * mean) ** 2 / weight
        return NumberEvaluation(
            population.table.name,
            part,
            int(every.rows),
            r2=1 - every.square / variation if variation > 1e-9 * weight else None,
            mae=spread * every.error / weight,
            rmse=spread * math.sqrt(every.square / weight),
            baseline_mae=spread * every.plain_error / weight,
            baseline_rmse=spread * math.sqrt(every.plain_square / weight),
            rules=tuple(scores[held][:-1]),
            bands=tuple(
                Band(
                    centre + spread * b.predicted / b.weight,
                    b.weight,
                    centre * b.weight + spread * b.value,
                )
                for b in bands
                if b.weight
            ),
            is_seen=part == "train",
        )

    return [evaluation(held, part) for held, part in parts.items()]


def _rule_scores(counting: Counting, model: Model) -> list[list[RuleScore]]:
    """For each part: each rule's score, and last that of all rows."""
    population, predicates = counting.population, counting.predicates
    width = len(counting.sizes(None, "value"))
    sums: dict[tuple[int, int], list[Any]] = defaultdict(lambda: [0] * width)
    weighted = _value(counting)
    if population.is_weighted:
        weight = exp.cast(population.weight(), "DOUBLE", copy=False)
        weighted = exp.Mul(this=weight, expression=weighted)
    value, everyone = {"value": exp.cast(weighted, FIXED_POINT, copy=False)}, len(model.rules)

    if model.resolution is Resolution.FIRST_MATCH:
        decider = FlatVotes(model, predicates).deciding_rule(lambda at: number(at - 1))
        cells = value | {"rule": exp.cast(decider, "INT", copy=False)}
        for held, _, at, *found in counting.groups(
            cells, [column("rule")], counting.sizes(None, "value")
        ):
            sums[held, at] = found
            sums[held, everyone] = [*map(add, sums[held, everyone], found)]
    else:
        bodies = [*(rule.body for rule in model.rules), AllOf()]
        for start in range(0, len(bodies), _RULES_A_STATEMENT // 2):
            batch = range(start, min(start + _RULES_A_STATEMENT // 2, len(bodies)))
            marks = {f"r{at}": case([(predicates.body(bodies[at]), number(1))]) for at in batch}
            every = [each for name in marks for each in counting.sizes(column(name), "value")]
            for held, _, *found in counting.groups(value | marks, [], every):
                for place, at in enumerate(batch):
                    sums[held, at] = found[width * place : width * (place + 1)]

    def score(held: int, at: int) -> RuleScore:
        *sizes, values = sums[held, at]
        size = size_of(sizes)
        mean = None
        if size.weight:
            mean = population.centre + population.spread * float(values) / float(size.weight)
        return RuleScore(at + 1, size.rows, 0, float(size.observations), mean=mean)

    return [[score(held, at) for at in range(everyone + 1)] for held in (0, 1)]


def _value(counting: Counting) -> exp.Expr:
    population = counting.population
    return _capped(
        counting, population.standardised(counting.predicates.cell(population.columns.target))
    )


def _capped(counting: Counting, value: exp.Expr) -> exp.Expr:
    return counting.predicates.dialect.greatest(
        [call("LEAST", value, number(_FARTHEST)), number(-_FARTHEST)]
    )


def _weighted_sum(counting: Counting, term: str) -> exp.Expr:
    weighted = f'CAST("weight" AS DOUBLE) * ({term})' if counting.population.is_weighted else term
    return parse_one(f"SUM(CAST({weighted} AS {FIXED_POINT}))", read="duckdb")
