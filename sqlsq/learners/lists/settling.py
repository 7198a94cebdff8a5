"""The third pass over the source: moves each threshold to its best place among all training rows.

The search knew only the edges of bins, and perhaps only a sample.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlglot import exp

from sqlsq.db.trees import both, case, column, grouped, lookup, named, number, one_if, select
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import Attribute, work_name
from sqlsq.model.rules import AllOf, Rule, conditions_in
from sqlsq.search.cuts import Cut, attributes_of, cuts_of, moved, value_name
from sqlsq.targets.losses import Errors, LogLoss
from sqlsq.training.workspace import Training

# Gains are whole multiples of 1 / _GRAINS, so that their sums are exact in any order.
_GRAINS = 1024


def settle(training: Training, loss: Errors | LogLoss, rules: list[Rule]) -> list[Rule]:
    bodies = [tuple(conditions_in(rule.body)) for rule in rules]
    cuts, engine = cuts_of(training, bodies, between_bins=True), training.population.engine
    cuts = [cut for cut in cuts if rules[cut.rule].origin != "kept"]
    if not cuts:
        return rules
    training.session.events.progress("Settling the thresholds on all rows")
    training.population = training.population.having(c.attribute for own in bodies for c in own)
    near = _near_rows(training, rules, cuts, attributes_of(cuts))
    rows = engine.render(_with_gains(training, loss, rules, cuts, near))
    with engine.at_work_on(training.population.table):
        settled = moved(training, bodies, cuts, rows, engine.fetch)
    return [replace(rule, body=AllOf(body)) for rule, body in zip(rules, settled, strict=True)]


def _near_rows(
    training: Training, rules: list[Rule], cuts: list[Cut], attributes: list[Attribute]
) -> exp.Expr:
    """The weight of the rows near each threshold, by class, value and `other` rule that holds."""
    population, predicates = training.population, training.population.engine.predicates
    inner = Predicates(predicates.dialect, lambda a: column(work_name(a)), clean=True)

    def is_one_of(wanted: Iterable[bool]) -> exp.Expr:
        numbers = [number(at) for at, is_wanted in enumerate(wanted) if is_wanted]
        return exp.In(this=column("cut"), expressions=numbers) if numbers else exp.false()

    def holds_beside_the_cut(at: int) -> exp.Expr:
        is_own = is_one_of(cut.rule == at for cut in cuts)
        return both([inner.body(rules[at].body), exp.Not(this=is_own)])

    def value(attribute: Attribute) -> exp.Expr:
        is_cut = is_one_of(cut.condition.attribute == attribute for cut in cuts)
        return case([(is_cut, column(work_name(attribute)))])

    needed = {c.attribute: None for rule in rules for c in conditions_in(rule.body)}
    nearest = case((predicates.body(AllOf(cut.near)), number(at)) for at, cut in enumerate(cuts))
    cells = [
        named(nearest, "cut"),
        *(named(predicates.cell(attribute), work_name(attribute)) for attribute in needed),
        named(predicates.position_of(population.columns.target, training.classes), "y"),
        named(population.weight(), "weight"),
    ]
    default = len(rules) - 1
    other = case(((holds_beside_the_cut(at), number(at)) for at in range(default)), number(default))
    keys = [column("cut"), column("y"), named(other, "other")]
    keys += [named(value(attribute), value_name(attribute)) for attribute in attributes]
    rows = population.select(cells, [population.in_part("train")])
    is_near = exp.GTE(this=column("cut"), expression=number(0))
    weight = named(exp.Sum(this=column("weight")), "weight")
    return grouped(select([*keys, weight], rows, is_near), len(keys))


def _with_gains(
    training: Training, of: Errors | LogLoss, rules: list[Rule], cuts: list[Cut], rows: exp.Expr
) -> exp.Expr:
    """Adds the columns that best_cuts.sql takes."""
    predicates = training.population.engine.predicates
    values = Predicates(predicates.dialect, lambda a: column(value_name(a)), clean=True)

    def by(key: str, numbers: Iterable[int]) -> exp.Expr:
        return lookup(column(key), enumerate(map(number, numbers)))

    def loss(key: str, deciders: list[Rule]) -> exp.Expr:
        """A row's loss under the one of the rules that `key` picks, in whole grains."""
        by_rule = (
            (at, _class_losses(training, of.by_class(rule))) for at, rule in enumerate(deciders)
        )
        weight = exp.cast(column("weight"), "DOUBLE", copy=False)
        return exp.Ceil(this=exp.Mul(this=weight, expression=lookup(column(key), by_rule)))

    gain = exp.Sub(this=loss("other", rules), expression=loss("cut", [rules[c.rule] for c in cuts]))
    # Not a WHERE: DuckDB would push that below the grouping, and find each row's cut many times.
    reaches = exp.GT(this=column("other"), expression=by("cut", (cut.rule for cut in cuts)))
    sides = (cut.side for cut in cuts)
    taken = (one_if(values.condition(cut.condition)) for cut in cuts)
    columns = [
        exp.Star(),
        named(by("cut", sides), "side"),
        named(case([(reaches, gain)], number(0)), "gain"),
        named(lookup(column("cut"), enumerate(taken)), "is_taken"),
    ]
    return select(columns, rows)


def _class_losses(training: Training, by_class: Sequence[float]) -> exp.Expr:
    """The grains that a unit of weight loses by the row's class `y`."""
    dialect, grains = training.population.engine.dialect, training.sample.weight_scale * _GRAINS
    losses = [
        own * share * grains for own, share in zip(by_class, training.class_weights, strict=True)
    ]
    # With many classes, most have the same loss.
    usual = max(losses, key=losses.count)
    others = ((label, dialect.double(loss)) for label, loss in enumerate(losses) if loss != usual)
    return exp.Coalesce(this=lookup(column("y"), others), expressions=[dialect.double(usual)])
