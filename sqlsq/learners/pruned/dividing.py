"""Grows a list of rates or means: takes a part out of the rows of some rule, and puts it before
that rule.

A part repeats its parent's conditions at first. Pruning then drops those that it does not need.
"""

from copy import copy
from dataclasses import replace

from sqlsq.applying.ranking import falling_order
from sqlsq.applying.tallies import MOST_RULES_IN_A_PATTERN
from sqlsq.core.errors import plural
from sqlsq.core.events import Step
from sqlsq.db.statements import constant
from sqlsq.learners.pruned.deciding import with_deciders
from sqlsq.learners.pruned.ledger import Ledger, ledger_of
from sqlsq.learners.pruned.pruning import conditions_of_all, prune
from sqlsq.learners.pruned.revising import with_settled_means
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf, Rule, all_of, conditions_in
from sqlsq.model.text import body_text
from sqlsq.search.costs import FIRST_EVIDENCE, Costs, longest_rule, with_fewest_rows
from sqlsq.search.covering import MOST_RULES
from sqlsq.search.nodes import Node
from sqlsq.search.objective import MeanLoss
from sqlsq.search.premises import Candidate, Heuristic, score_premises
from sqlsq.search.tracing import count_cell
from sqlsq.search.words import word
from sqlsq.training.workspace import Training

_BEAM = 6
_DEPTH = 3
_MOST_ROUNDS = 12
# Parts of different rules are taken in one round, if they save at least this share of the best.
_NEARLY_AS_GOOD = 0.1
# Once one part has beaten chance, the rows are known to be more than noise, and less will do.
_LATER_EVIDENCE = 0.6

# Pruning will probably drop some of the conditions that a part repeats.
_REPEATED_SHARE = 0.5


def divided(training: Training, costs: Costs, objective: MeanLoss, rules: list[Rule]) -> Ledger:
    objective = copy(objective)
    objective.evidence = FIRST_EVIDENCE
    least_progress = 0 if training.settings.size else objective.least_progress
    ledger = first = ledger_of(training, objective, rules)

    def in_order(rules: list[Rule]) -> list[Rule]:
        return riskiest_first(training, objective, rules) if objective.rises_only else rules

    for done in range(_MOST_ROUNDS):
        training.session.events.progress(plural(len(ledger.rules) - 1, "rule"), done / _MOST_ROUNDS)
        parts = _best_parts(training, costs, ledger, objective)[: _room(training, ledger)]
        if not parts:
            break
        objective.evidence, rules = _LATER_EVIDENCE, list(ledger.rules)
        for part in sorted(parts, key=_parent, reverse=True):
            parent = rules[_parent(part)]
            rules.insert(
                _parent(part),
                replace(parent, body=all_of([*conditions_in(parent.body), *part.conditions])),
            )
        before, ledger = ledger, prune(training, costs, objective, in_order(rules))
        if ledger.loss > before.loss - least_progress * (first.loss - ledger.loss):
            break
    if ledger is first:
        return ledger
    if (rules := in_order(ledger.rules)) != ledger.rules:
        ledger = prune(training, costs, objective, rules)
    return with_settled_means(training, costs, ledger)


def riskiest_first(training: Training, objective: MeanLoss, rules: list[Rule]) -> list[Rule]:
    *own, default = rules
    holds = word(training, [conditions_in(rule.body) for rule in own])
    cells = f"{holds} AS holds, {objective.row_total} AS total, w"
    rows = f"SELECT {cells} FROM {training.rows_for(cells)}"
    query = f"SELECT holds, sum(total), sum(w) FROM ({rows}) GROUP BY holds"
    patterns = {
        pattern: (total, mass) for pattern, total, mass in training.counts(query, "order the rules")
    }
    return [*(own[at] for at in falling_order(patterns, range(len(own)))), default]


def _room(training: Training, ledger: Ledger) -> int:
    """How many more rules there may be."""
    settings = training.settings
    if settings.size and conditions_of_all(ledger.rules) > 1.5 * settings.size + 2:
        return 0
    return max(
        0, min(settings.max_rules or MOST_RULES, MOST_RULES_IN_A_PATTERN) - len(ledger.rules) + 1
    )


def _best_parts(
    training: Training, costs: Costs, ledger: Ledger, objective: MeanLoss
) -> list[Candidate]:
    """At most one for each rule, best first. One statement searches the rows of all rules."""
    rules = ledger.rules
    sums, price, rows = ledger.sums, ledger.price_of_a_bit(1), with_deciders(training, rules)
    heuristic = with_fewest_rows(training, _heuristic(training, costs, objective, price))
    longest = longest_rule(training)

    def node(at: int, conditions: tuple[Condition, ...], side: float) -> Node:
        repeated = sum(map(costs.of_condition, conditions_in(rules[at].body)))
        bits = costs.of_rule(conditions) + _REPEATED_SHARE * repeated
        total, mass = sums[at]
        constants = {
            "rule": at,
            "total": total,
            "mass": mass,
            "mean": total / mass,
            "bits": bits,
            "side": side,
        }
        return Node(conditions, constants)

    sides = (1,) if objective.rises_only else (1, -1)
    beam = [node(at, (), side) for at in sorted(sums) for side in sides]
    best: dict[int, Candidate] = {}
    for depth in range(_DEPTH):
        beam = [
            each for each in beam if len(rules[int(each.constants["rule"])].body) + depth < longest
        ]
        found = list(score_premises(rows, beam, heuristic, 3 * _BEAM, "attribute"))
        found = list({(_parent(c), *c.counts.values()): c for c in reversed(found)}.values())[::-1]
        better = [
            c for c in found if c.score > (best[_parent(c)].score if _parent(c) in best else 0)
        ]
        best |= {_parent(candidate): candidate for candidate in reversed(better)}
        if depth and not better:
            break
        beam = [node(_parent(c), c.conditions, c.node.constants["side"]) for c in found[:_BEAM]]
    parts = sorted(best.values(), key=lambda part: (-part.score, _parent(part)))
    parts = [part for part in parts if part.score >= _NEARLY_AS_GOOD * parts[0].score]
    _trace(training, rules, parts)
    return parts


def _heuristic(training: Training, costs: Costs, objective: MeanLoss, price: float) -> Heuristic:
    """`t` is the total of a part's values and `m` its weight. Its parent's are constants."""
    fit, bits = objective.fit, f"(bits + {costs.premise_sql})"
    gain = f"{fit('t', 'm')} + {fit('total - t', 'mass - m')} - {fit('total', 'mass')}"
    measures = {"t": objective.row_total, "m": "w"}
    admit = "m > 0 AND m < all_m AND side * (t - m * mean) > 0"

    if training.is_number:
        # Judged by its own rows' scatter, one far value is no evidence.
        measures["scatter"] = objective.exact("w / amount * (v - mean) * (v - mean)")
        admit += (
            f" AND pow(t - m * mean, 2) * mass / (mass - m) >"
            f" {constant(objective.evidence * training.units[0])} * {bits} * scatter"
        )
    return Heuristic(
        measures,
        f"{gain} - {constant(price)} * {bits}",
        admit,
        coverage="m",
        own="decider = rule",
        negation=bool(training.settings.negation),
        set_order="-side * t_here / m_here",
        centred=True,
    )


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
