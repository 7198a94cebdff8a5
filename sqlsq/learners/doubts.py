"""Says when a model is no better than a guess or too good to be true, and what to do about it."""

import math
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from sqlsq.core.advice import typed
from sqlsq.core.errors import listing, plural
from sqlsq.core.presentation import fine_percent
from sqlsq.db.statements import listed, statement
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import WORK
from sqlsq.model.attributes import NUMBERS, is_named_like_an_id, work_name
from sqlsq.model.bands import bands_of
from sqlsq.model.derivations import Aggregate, kind_of, leaves
from sqlsq.model.rules import Model, Resolution
from sqlsq.model.text import body_text, condition_text, name_text
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Heuristic, score_premises
from sqlsq.targets.class_figures import ClassEvaluation
from sqlsq.targets.figures import Evaluation
from sqlsq.training.workspace import Training

# A column that gives the target of this many rows, this surely, may be a result of it.
_ROWS_OF_A_LEAK, _SURENESS_OF_A_LEAK = 500, 0.98
# A column with so many values may name things, such as planes, whose rows are this much alike.
_MANY_VALUES, _MUCH_ALIKE = 50, 0.3
_NOTABLE_SHARE, _CLEAR_DEVIATIONS = 0.05, 5
# A block runs against its bands' figures if their correlation is below minus this.
_CONTRARY = 0.5


def doubts(training: Training, model: Model, train: Evaluation, can_balance: bool) -> Iterator[str]:
    if training.target.is_constant:
        return
    if isinstance(train, ClassEvaluation):
        yield from _on_guessing(training, model, train, can_balance)
    elif not model.rule_count:
        yield f"No rule tells more about {model.target.name} than chance would."
    yield from _on_many_values(training, model)
    yield from _on_the_start(training, model)
    yield from _on_contrary_blocks(model, train)
    if train.size >= _ROWS_OF_A_LEAK and (leak := _leak(training, model, train)):
        name, finding = leak
        yield (
            f"{finding} Is it known in advance, when you need the prediction?"
            f" If not, add {typed('--ignore', _column_behind(training, name))}."
        )


def _column_behind(training: Training, name: str) -> str:
    attributes = {each.name: each for each in training.population.columns.attributes}
    leaf = leaves([attributes[name]])[-1]
    own = leaf.derivation
    return (
        f"{own.link.name}.{own.column.name}"
        if isinstance(own, Aggregate) and own.column
        else leaf.name
    )


def _on_guessing(
    training: Training, model: Model, train: ClassEvaluation, can_balance: bool
) -> Iterator[str]:
    settings, said = training.settings, [score.name for score in train.classes if score.predicted]
    has_point = settings.is_judged or settings.budget
    if not model.rules:
        yield "No rule was found, so every row stays unclassified."
    elif said != [train.majority_class] or train.unclassified or (has_point and model.rule_count):
        return
    elif model.ranks and model.rule_count:
        yield (
            f"No row is likelier {train.event} than not, so none is flagged. To flag the riskiest,"
            " add --budget 10%, --min-precision or --cost."
        )
    else:
        advice = ""
        if model.target.family in NUMBERS and len(model.classes) > 2 and model.event is None:
            advice = f" If {model.target.name} is a count or an amount, add --target-kind number."
        elif can_balance and not model.ranks and not settings.class_weight:
            advice = " To find rules for a rare class, add --class-weight balanced."
        yield f"No rule beats always guessing the majority, {train.majority_class}.{advice}"


def _on_the_start(training: Training, model: Model) -> Iterator[str]:
    given, budget = training.start.rules, training.settings.budget
    if dropped := [f"IF {body_text(rule.body)}" for rule in training.start.dropped(model)]:
        yield (
            f"Dropped {plural(len(dropped), 'starting rule')} for not earning a place:"
            f" {listing(dropped)}."
        )
    kept = [(str(at), r) for at, r in enumerate(model.rules, start=1) if r.origin == "kept"]
    if untried := [at for at, rule in kept if not rule.covered]:
        yield f"Kept, but not fitted, as it covers no training row: rule {listing(untried)}."
    if model.resolution.is_cumulative and (
        idle := [at for at, rule in kept if rule.covered and not model.effect(rule)]
    ):
        yield f"Kept, but without effect beside the other rules: rule {listing(idle)}."
    flagging = [r for r in given if r.label == model.event and r.origin == "kept"]
    if budget and flagging and model.resolution is Resolution.FIRST_MATCH:
        holds = " OR ".join(f"({training.where(rule.conditions)})" for rule in flagging)
        query = f"SELECT sum(if({holds}, amount, 0)) / sum(amount) FROM {training.table}"
        if (flagged := training.session.value(query, "count the kept rules")) > budget:
            yield (
                f"The kept rules alone hold for {fine_percent(flagged)} of the rows, which exceeds"
                f" the budget of {budget * 100:g}%. Only the riskiest tiers are flagged."
            )


def _on_contrary_blocks(model: Model, train: Evaluation) -> Iterator[str]:
    """Of a scorecard's attributes whose effects mostly run against their own bands' figures."""
    pairs = zip(bands_of(model), train.band_scores, strict=True)
    for attribute, block in groupby(pairs, key=lambda pair: pair[0].attribute):
        bands, scores = zip(*block, strict=True)
        sizes = [score.observations or score.covered for score in scores]
        effects = [sum(model.effect(model.rules[at - 1]) for at in band.rules) for band in bands]
        outcomes = [score.rate or score.mean or 0 for score in scores]
        (own, shared), (_, other) = np.cov(effects, outcomes, ddof=0, aweights=sizes)
        if shared < -_CONTRARY * math.sqrt(own * other):
            noun = "means" if model.target.ordered else "rates"
            forbidding = "--increasing, --decreasing or " * attribute.ordered
            yield (
                f"The effects of {name_text(attribute.name)} run against its bands' {noun}: they"
                f" are what it adds once the other attributes are known. To rule that out, use"
                f" {forbidding}--ignore."
            )


def _on_many_values(training: Training, model: Model) -> Iterator[str]:
    """Of columns that name things whose rows are alike, or whose rarer values no rule can name."""
    codebook, population = training.codebook, training.population
    for place, attribute in enumerate(training.attributes, start=1):
        name, lumps = attribute.name, codebook.lumps(attribute)
        names_things = not (attribute.ordered or attribute.special) or is_named_like_an_id(name)
        is_many = (
            _MANY_VALUES
            <= codebook.varieties[attribute].distinct_values
            <= training.sample.rows / 2
        )
        if kind_of(attribute) or not (
            names_things and is_many and (lumps or attribute in model.attributes)
        ):
            continue
        query = statement(
            "training/alike_by_value",
            work=training.table,
            value=work_name(attribute),
            outcome=sql_of(training.target.outcome(WORK)),
            is_lumped=f"cells[{place}] % {codebook.stride} = {codebook.other}",
        )
        [(alike, deviations, lumped)] = training.session.rows(query, "compare rows with one value")
        if (deviations or 0) <= _CLEAR_DEVIATIONS:
            continue
        limit = f"rules can name only its {codebook.stride - 2} commonest values"
        if alike >= _MUCH_ALIKE and not population.together:
            sides = " and are on both sides of the split" * population.has_holdout
            yield (
                f"Rows of one {name} are much alike in {model.target.name}{sides}, so the figures"
                f" hold only for a {name} that is known{f', and {limit}' * lumps}. To learn what"
                f" holds for a new one, add {typed('--group', name)}."
            )
        elif lumped >= _NOTABLE_SHARE:
            yield (
                f"{name} tells much about the target, but {limit}. The others are in {lumped:.0%}"
                " of the rows. Join in a column that groups them."
            )


def _leak(training: Training, model: Model, train: Evaluation) -> tuple[str, str] | None:
    """A column that gives the target away, and a sentence on that."""
    if not isinstance(train, ClassEvaluation):
        return _giving_the_number(training, model)
    if len(model.attributes) == 1 and (train.balanced_accuracy or 0) >= _SURENESS_OF_A_LEAK:
        return model.attributes[0].name, f"{model.attributes[0].name} alone gives the class."
    if (event := training.target.event) is None or (train.auc or 0) < 0.75:
        return None
    sure = f"p > all_p / 2 AND n < {1 - _SURENESS_OF_A_LEAK} * p AND n < all_n / 10"
    measures = {"p": f"if(y = {event}, amount, 0)", "n": f"if(y = {event}, 0, amount)"}
    for best in score_premises(
        training, [Node()], Heuristic(measures, "p / all_p", sure, centred=True), 1
    ):
        return best.premise.attribute.name, (
            f"{condition_text(best.premise)} holds for {best.score:.0%} of the rows with"
            f" {training.class_text(event)}, and for hardly any other."
        )
    return None


def _giving_the_number(training: Training, model: Model) -> tuple[str, str] | None:
    """By the share of the variance of the target's ranks that lies between an attribute's codes."""
    places = [
        at for at, each in enumerate(training.attributes, start=1) if each in model.attributes
    ]
    query = statement(
        "training/ranks_by_code",
        work=training.table,
        value=work_name(model.target),
        places=listed(places),
    )
    for place, explained in training.session.rows(query, "look for a leak"):
        if (explained or 0) >= _SURENESS_OF_A_LEAK:
            name = training.attributes[place - 1].name
            return name, f"{name} alone nearly gives {model.target.name}."
    return None
