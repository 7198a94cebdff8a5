"""How a finished model does on labelled rows."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlsq.applying.tallying import TRAIN, Tallies, Tallying, each_regrouped
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.bands import ColumnBand, bands_of
from sqlsq.model.rules import AllOf, Model, Resolution, Rule
from sqlsq.targets.classes import Classes
from sqlsq.targets.figures import BandScore, Counted, Evaluation, Part
from sqlsq.targets.tallies import EVERY_ROW, whole_of
from sqlsq.voting.flat import FlatVotes
from sqlsq.voting.joined import verdicts_of

# Up to so many, grouping rows by the rules that fire costs less than spelling every vote in SQL.
_FEW_FIRINGS = 100_000


def evaluations_of(
    tallying: Tallying,
    model: Model,
    parts: Mapping[Any, Part],
    trained: Evaluation | None = None,
    scores_rules: bool = True,
) -> list[Evaluation]:
    """Of those parts of the tally. Without `trained`, one of them is the training rows."""
    population = tallying.population
    target, scored = population.target, model
    if not scores_rules and model.resolution.is_cumulative:
        by_rule, scored = tallying.by_test({EVERY_ROW: AllOf()}), replace(model, rules=())
    elif not scores_rules and tallying.has_few_patterns(model):
        by_rule = each_regrouped(tallying.by_fired(model), lambda _: [EVERY_ROW])
        scored = replace(model, rules=())
    else:
        by_rule = tallying.by_rule(model)
    guess = trained or by_rule[TRAIN][EVERY_ROW]
    votes = FlatVotes(model, tallying.predicates)
    by_verdict = _from_the_rules(tallying, model, target) if isinstance(target, Classes) else None
    if by_verdict is None:
        by_verdict = tallying.by_verdict(target.verdict_key(votes, guess))
    evidence = tallying.evidence(lambda: target.uncertain(votes))
    counted = (
        Counted(
            population.table.name,
            name,
            by_rule[part],
            by_verdict[part],
            population.is_counted,
            population.is_weighted,
            evidence.get(part, {}),
        )
        for part, name in parts.items()
    )
    bands = [(band, sql_of(Predicates().body(band.body))) for band in bands_of(model)]

    def score(rows: Counted, band: ColumnBand, predicate: str) -> BandScore:
        own = target.rule_score(0, Rule(band.body, 0), rows.by_rule[band.body], rows.is_weighted)
        figures = own.covered, own.observations, own.events, own.mean
        return BandScore(band.attribute.name, band.text, predicate, list(band.rules), *figures)

    return [
        replace(
            target.evaluation(scored, rows, guess),
            band_scores=tuple(score(rows, *each) for each in bands),
        )
        for rows in counted
    ]


def _from_the_rules(tallying: Tallying, model: Model, target: Classes) -> Tallies | None:
    """Where it is quicker to learn which rules vote, and to add up their votes afterwards."""
    resolution, labels = model.resolution, range(len(model.classes))
    if resolution.one_rule_decides:
        verdicts = {
            at: target.verdict(rule.winning_label, [model.chance(rule, c) for c in labels])
            for at, rule in enumerate(model.rules)
        }
        is_list = resolution is Resolution.FIRST_MATCH
        # Rules that only flag leave the safest rows without a class.
        only_flags = is_list and all(rule.label == model.event for rule in model.rules)
        unvoted = target.verdict(None, [0.0] * len(labels) if only_flags else None)
        by_decider = tallying.by_rule(model) if is_list else tallying.by_decider(model)
        return each_regrouped(
            by_decider, lambda at: [verdicts.get(at, unvoted)] * (at != EVERY_ROW)
        )
    if resolution is Resolution.SUMMED_WEIGHTS:
        return None
    if resolution is not Resolution.COVERED_ROWS and not tallying.has_few_patterns(model):
        sizes = (own for tally in tallying.by_rule(model).values() for own in tally.values())
        if sum(whole_of(own).rows for own in sizes) > _FEW_FIRINGS:
            return None
    by_fired = tallying.by_fired(model)
    patterns = (fired for tally in by_fired.values() for fired in tally)
    found = verdicts_of(tallying.population.engine.session, model, patterns)
    return each_regrouped(
        by_fired, lambda fired: [target.verdict(found[fired].label, found[fired].shares)]
    )
