"""The third pass over the source: moves each threshold to its best place among all training rows.

The search knew only the edges of bins, and perhaps only a sample. A threshold may move within the
two bins that it parts. The rows that matter are those for which it alone decides.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from sqlsq.core.events import Step
from sqlsq.db.statements import statement
from sqlsq.db.trees import both, case, column, grouped, lookup, named, number, select
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.rules import AllOf, Rule, all_of, conditions_in
from sqlsq.model.text import condition_text
from sqlsq.model.thresholds import threshold_between
from sqlsq.search.objective import Objective
from sqlsq.training.sampling import work_name
from sqlsq.training.workspace import Training

# With fewer rows, the best place within a bin is mostly chance.
_FEWEST_ROWS = 3000
# Gains are whole multiples of 1 / _GRAINS, so that their sums are exact in any order.
_GRAINS = 1024


@dataclass(frozen=True)
class _Cut:
    rule: int
    condition: Condition
    near: tuple[Condition, ...]  # the range open to this condition, and the rule's other ones


def settle(training: Training, objective: Objective, rules: list[Rule]) -> list[Rule]:
    is_small = training.sample.is_complete and training.sample.rows < _FEWEST_ROWS
    cuts = [] if is_small else list(_cuts(training, rules))
    if not cuts:
        return rules
    engine = training.population.engine
    attributes = list({cut.condition.attribute: None for cut in cuts})
    names = [*map(_value_name, attributes)]
    near = _near_rows(training, rules, cuts, attributes)
    query = statement(
        "training/best_cuts",
        rows=engine.render(_with_gains(training, objective, rules, cuts, near)),
        values=", ".join(names),
        next_values=", ".join(f"next_{name}" for name in names),
        leads=", ".join(f"LEAD({name}) OVER up_to AS next_{name}" for name in names),
    )
    moved = {}
    for at, *values in engine.fetch(query, "settle the thresholds"):
        old = cuts[at].condition
        low, high = values[attributes.index(old.attribute) :: len(attributes)]
        threshold = threshold_between(low, high, old.attribute.family)
        moved[cuts[at].rule, old] = replace(old, value=threshold)
    _trace(training, moved)
    return [
        replace(rule, body=all_of(moved.get((at, c), c) for c in conditions_in(rule.body)))
        for at, rule in enumerate(rules)
    ]


def _cuts(training: Training, rules: list[Rule]) -> Iterator[_Cut]:
    codebook = training.codebook
    for at, rule in enumerate(rules):
        conditions = conditions_in(rule.body)
        for condition in filter(lambda condition: condition.is_threshold, conditions):
            attribute, levels = condition.attribute, codebook.levels(condition.attribute)
            if training.sample.is_complete and codebook.varieties[attribute].distinct_values == len(
                levels
            ):
                continue
            near = []
            above = bisect_right(levels, condition.value, key=lambda level: level.low)
            if above >= 2:
                near.append(Condition(attribute, Operator.ABOVE, levels[above - 2].high))
            if above + 1 < len(levels):
                near.append(Condition(attribute, Operator.AT_MOST, levels[above + 1].low))
            near = near or [Condition(attribute, Operator.KNOWN)]
            yield _Cut(at, condition, (*near, *(c for c in conditions if c != condition)))


def _near_rows(
    training: Training, rules: list[Rule], cuts: list[_Cut], attributes: list[Attribute]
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
    keys += [named(value(attribute), _value_name(attribute)) for attribute in attributes]
    rows = population.select(cells, [population.in_part("train")])
    is_near = exp.GTE(this=column("cut"), expression=number(0))
    weight = named(exp.Sum(this=column("weight")), "weight")
    return grouped(select([*keys, weight], rows, is_near), len(keys))


def _with_gains(
    training: Training, objective: Objective, rules: list[Rule], cuts: list[_Cut], rows: exp.Expr
) -> exp.Expr:
    """Adds the columns that best_cuts.sql takes."""
    predicates = training.population.engine.predicates
    values = Predicates(predicates.dialect, lambda a: column(_value_name(a)), clean=True)

    def by(key: str, numbers: Iterable[int]) -> exp.Expr:
        return lookup(column(key), enumerate(map(number, numbers)))

    def one_if(test: exp.Expr) -> exp.Expr:
        return case([(test, number(1))], number(0))

    def loss(key: str, deciders: list[Rule]) -> exp.Expr:
        """A row's loss under the one of the rules that `key` picks, in whole grains."""
        by_rule = (
            (at, _class_losses(training, objective, rule)) for at, rule in enumerate(deciders)
        )
        weight = exp.cast(column("weight"), "DOUBLE", copy=False)
        return exp.Ceil(this=exp.Mul(this=weight, expression=lookup(column(key), by_rule)))

    gain = exp.Sub(this=loss("other", rules), expression=loss("cut", [rules[c.rule] for c in cuts]))
    # Not a WHERE: DuckDB would push that below the grouping, and find each row's cut many times.
    reaches = exp.GT(this=column("other"), expression=by("cut", (cut.rule for cut in cuts)))
    sides = (1 if cut.condition.operator is Operator.AT_MOST else -1 for cut in cuts)
    taken = (one_if(values.condition(cut.condition)) for cut in cuts)
    columns = [
        exp.Star(),
        named(by("cut", sides), "side"),
        named(case([(reaches, gain)], number(0)), "gain"),
        named(lookup(column("cut"), enumerate(taken)), "is_taken"),
    ]
    return select(columns, rows)


def _class_losses(training: Training, objective: Objective, rule: Rule) -> exp.Expr:
    """The grains that a unit of weight loses under the rule, by the row's class `y`."""
    dialect, grains = training.population.engine.dialect, training.sample.weight_scale * _GRAINS
    losses = [
        objective.class_loss(label, rule) * share * grains
        for label, share in enumerate(training.class_weights)
    ]
    # With many classes, most have the same loss.
    usual = max(losses, key=losses.count)
    others = ((label, dialect.double(loss)) for label, loss in enumerate(losses) if loss != usual)
    return exp.Coalesce(this=lookup(column("y"), others), expressions=[dialect.double(usual)])


def _value_name(attribute: Attribute) -> str:
    return f"v{attribute.position}"


def _trace(training: Training, moved: dict[tuple[int, Condition], Condition]) -> None:
    rows = sorted(
        (at + 1, condition_text(old), condition_text(new))
        for (at, old), new in moved.items()
        if old != new
    )
    if rows:
        training.session.events.step(Step("Settling on all rows", ("rule", "was", "is"), rows))
