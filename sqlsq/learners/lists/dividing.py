"""Grows a list of rates or means: takes a part out of the rows of some rule, and puts it before
that rule.

A part repeats its parent's conditions at first. Pruning then drops those that it does not need.
"""

from dataclasses import replace

from sqlsq.applying.tallying import MOST_RULES_IN_A_PATTERN
from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.db.plans import Parameters
from sqlsq.db.statements import double
from sqlsq.learners.finishing import falling_order
from sqlsq.learners.lists.deciding import with_deciders
from sqlsq.learners.lists.ledger import WHOLE_RULE, Ledger, Objective, ledger_of
from sqlsq.learners.lists.pruning import conditions_of_all, prune
from sqlsq.model.attributes import Attribute
from sqlsq.model.rules import AllOf, Rule, all_of, conditions_in
from sqlsq.model.text import body_text
from sqlsq.search.beam import Beam
from sqlsq.search.covering import MOST_RULES
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Candidate, Heuristic, score_premises
from sqlsq.search.prices import SURE_BITS, Bits
from sqlsq.search.tracing import count_cell
from sqlsq.search.words import word
from sqlsq.targets.losses import MeanLoss
from sqlsq.training.workspace import Training

_DEPTH = 3
_MOST_ROUNDS = 16
# Pruning will probably drop some of the conditions that a part repeats, and shorten the rule.
_REPEATED_SHARE = 0.5


def divided(
    training: Training,
    objective: Objective,
    loss: MeanLoss,
    least_progress: float,
    start: list[Rule],
) -> Ledger:
    """It ends when a round saves under `least_progress` of all savings, and of what is left."""
    first = ledger_of(training, objective, start[-1:])
    ledger = prune(training, objective, start) if start[1:] else first
    rises_only = loss.rises_only or bool(objective.constraints.directions)

    def in_order(rules: list[Rule]) -> list[Rule]:
        return riskiest_first(training, loss, rules) if rises_only else rules

    for done in range(_MOST_ROUNDS):
        training.session.events.progress(plural(len(ledger.rules) - 1, "rule"), done / _MOST_ROUNDS)
        room = room_in(training, ledger)
        parts = _best_parts(training, ledger, loss, rises_only)[:room] if room else []
        if not parts:
            break
        rules = list(ledger.rules)
        for part in sorted(parts, key=_parent, reverse=True):
            parent = rules[_parent(part)]
            body = all_of([*parent.conditions, *part.conditions])
            rules.insert(_parent(part), replace(parent, body=body, origin=None))
        before, ledger = ledger, prune(training, objective, in_order(rules))
        if ledger.loss >= before.loss - least_progress * min(first.loss - ledger.loss, ledger.loss):
            break
    if ledger is not first and (rules := in_order(ledger.rules)) != ledger.rules:
        ledger = prune(training, objective, rules)
    return ledger


def telling(training: Training, loss: MeanLoss) -> list[Attribute]:
    """The attributes that tell more about all rows than the best of them would by chance. None do
    unless one does so surely.
    """
    chance = loss.chance(loss.fixed, training.units[0])
    measures = {"t": loss.row_total, "m": loss.weight}
    score = f"{_gain(loss, 'all_t', 'all_m')} - {double(chance)} * ({Bits(training).premise_sql})"
    admit = f"m < all_m AND {score} > 0"
    heuristic = Heuristic(measures, score, admit, set_order="t_here / m_here")
    found = [*score_premises(training, [Node()], heuristic, None, "attribute")]
    is_sure = any(each.score > SURE_BITS * chance for each in found)
    return [each.premise.attribute for each in found if is_sure]


def without_a_chance_tail(training: Training, ledger: Ledger, loss: MeanLoss) -> Ledger:
    """A telling attribute is cheap, though the last rule may test it in a way that tells nothing.
    So that rule must pay the full price, in its place or, in the same direction, on all rows.
    """
    bits = Bits(training)

    def pays(own: Ledger) -> bool:
        price = loss.chance(own.loss, training.units[0]) * bits.of_rule(own.rules[-2].conditions)
        return own.worth[len(own.rules) - 2, WHOLE_RULE] > price

    def rises(own: Ledger) -> bool:
        return loss.output(own.rules[-2]) > loss.output(own.rules[-1])

    while ledger.rules[1:] and not ledger.rules[-2].origin and not pays(ledger):
        *earlier, last, default = ledger.rules
        alone = ledger_of(training, ledger.objective, [last, default])
        if pays(alone) and rises(alone) == rises(ledger):
            break
        ledger = ledger_of(training, ledger.objective, [*earlier, default])
    return ledger


def riskiest_first(training: Training, loss: MeanLoss, rules: list[Rule]) -> list[Rule]:
    (*own, default), parameters = rules, Parameters()
    holds = word(training, [conditions_in(rule.body) for rule in own], parameters)
    cells = f"{holds} AS holds, {loss.row_total} AS total, {loss.weight} AS mass"
    rows = f"SELECT {cells} FROM {training.rows_for(cells)}"
    query = f"SELECT holds, sum(total), sum(mass) FROM ({rows}) GROUP BY holds"
    patterns = {
        pattern: (total, mass)
        for pattern, total, mass in training.counts(query, "order the rules", parameters)
    }
    return [*(own[at] for at in falling_order(patterns, dict(enumerate(own)))), default]


def room_in(training: Training, ledger: Ledger) -> int:
    """How many more rules there may be."""
    settings = training.settings
    if settings.size and conditions_of_all(ledger.rules) > 1.5 * settings.size + 2:
        return 0
    most = min(settings.max_rules or MOST_RULES, MOST_RULES_IN_A_PATTERN)
    return int(max(0, min(most - len(ledger.rules) + 1, training.start.room(ledger.rules))))


def _best_parts(
    training: Training, ledger: Ledger, loss: MeanLoss, rises_only: bool
) -> list[Candidate]:
    """At most one for each rule, best first. One statement searches the rows of all rules."""
    rules, bits, constraints = ledger.rules, ledger.objective.bits, ledger.objective.constraints
    rows, heuristic = with_deciders(training, rules), _heuristic(training, ledger, loss)
    width = training.settings.beam or 1
    beam = Beam(rows, heuristic, bits, constraints, "rule", 3 * width)
    best: dict[int, Candidate] = {}
    depth = 0

    def start(at: int, side: int) -> Node:
        repeated, (total, mass) = sum(map(bits.of_condition, rules[at].conditions)), ledger.sums[at]
        own = {"rule": at, "side": side, "total": total, "mass": mass, "mean": total / mass}
        own["bits"] = bits.of_rule(()) + _REPEATED_SHARE * repeated
        return Node((), own, inherited=len(rules[at].body))

    def promising(found: list[Candidate]) -> list[Candidate]:
        nonlocal depth
        depth += 1
        better = [
            c for c in found if c.score > (best[_parent(c)].score if _parent(c) in best else 0)
        ]
        best.update({_parent(each): each for each in reversed(better)})
        return found[:width] if depth < _DEPTH and (better or depth == 1) else []

    sides = (1,) if rises_only else (1, -1)
    beam.search((start(at, side) for at in sorted(ledger.sums) for side in sides), promising)
    parts = sorted(best.values(), key=lambda part: (-part.score, _parent(part)))
    _trace(training, rules, parts)
    return parts


def _heuristic(training: Training, ledger: Ledger, loss: MeanLoss) -> Heuristic:
    """`t` is the total of a part's values and `m` its weight. Its parent's are constants."""
    objective, parameters, unit = ledger.objective, Parameters(), training.units[0]
    gain, bits = _gain(loss, "total", "mass"), f"(bits + {objective.bits.premise_sql})"
    measures = {"t": loss.row_total, "m": loss.weight}
    admit = "m > 0 AND m < all_m AND side * (t - m * mean) > 0"
    if loss.observation:
        # Judged by its own rows' scatter, one far value is no evidence.
        measures["scatter"] = loss.weighed(f"{loss.observation} * (v - mean) * (v - mean)")
        least = f"{parameters.number(objective.price.evidence)} * {bits} * scatter"
        admit += f" AND pow(t - m * mean, 2) * mass / (mass - m) > {least}"
    return Heuristic(
        measures,
        f"{gain} - {parameters.number(ledger.price_of_a_bit(unit))} * {bits}",
        admit,
        coverage="m",
        own="decider = rule",
        set_order="-side * t_here / m_here",
        parameters=parameters,
    )


def _gain(loss: MeanLoss, total: str, mass: str) -> str:
    """SQL for what parting `t` and `m` from the rest of a whole saves."""
    rest = loss.fit(f"{total} - t", f"{mass} - m")
    return f"{loss.fit('t', 'm')} + {rest} - {loss.fit(total, mass)}"


def _parent(part: Candidate) -> int:
    return int(part.node.constants["rule"])


def _trace(training: Training, rules: list[Rule], parts: list[Candidate]) -> None:
    if parts and training.session.events.tracing:
        rows = [
            (
                body_text(rules[_parent(p)].body),
                body_text(AllOf(p.conditions)),
                count_cell(p.counts["m"]),
                round(p.score, 3),
            )
            for p in parts
        ]
        training.session.events.step(Step("Dividing", ("rows of", "part", "weight", "score"), rows))
