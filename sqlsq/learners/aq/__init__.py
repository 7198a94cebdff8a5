"""AQ: covers each class with the best complexes of stars, each grown around one seed."""

from functools import partial

from sqlsq.core.events import Step
from sqlsq.db.statements import statement
from sqlsq.learners.aq.selectors import description
from sqlsq.learners.aq.star import Star, StarComplex
from sqlsq.model.rules import AllOf, Model, Resolution
from sqlsq.model.text import body_text
from sqlsq.search.covering import Covering, Found
from sqlsq.search.premises import class_totals
from sqlsq.search.tracing import rule_cell
from sqlsq.training.workspace import Training


def learn(training: Training) -> Model:
    covering = Covering(training, exact=True)
    covering.class_by_class(partial(_cover_a_seed, covering), training.labels)
    rules = [*covering.rules, covering.default_rule(among_uncovered=False)]
    return training.model(rules, Resolution.SUMMED_COUNTS)


def _cover_a_seed(covering: Covering, label: int) -> Found:
    training, events = covering.training, covering.training.session.events
    draw = statement("aq/seed", work=training.table, label=label, seed=training.seed)
    equal_rows = training.session.rows(draw, "draw a seed")
    seed, majority, _ = equal_rows[0]
    if events.tracing:
        itself = body_text(AllOf(description(training, seed)))
        events.step(Step(f"Seed for {training.class_text(label)}: {itself}"))
    if majority != label:
        events.step(Step("The seed is skipped: the rows equal to it are mostly of another class."))
        return Found(description(training, seed), label, keep=False)

    # No selector parts the seed from a negative that is equal to it.
    positives, inseparable = training.totals[label], sum(w for *_, w in equal_rows[1:])
    negatives = sum(training.totals) - positives - inseparable
    empty = StarComplex(tuple, positives, negatives, covering.uncovered[label])
    star = Star(training, label, seed).grown_from(empty)
    # Only --max-conditions can leave a complex that still covers a negative.
    best = max(star, key=lambda c: (not c.n, c.p > c.n, c.new, c.p - c.n, -len(c.conditions)))
    keep = bool(best.conditions) and best.p > best.n and _is_wide_enough(training, best)
    verdict = "Rule" if keep else "Rule, dropped"
    events.step(Step(f"{verdict}: {rule_cell(training, best.conditions, label)}"))
    return Found(best.conditions, label, keep)


def _is_wide_enough(training: Training, best: StarComplex) -> bool:
    fewest = training.settings.min_coverage
    if not fewest:
        return True
    covered = sum(class_totals(training, training.where(best.conditions)))
    return covered >= fewest * training.sample.weight_scale
