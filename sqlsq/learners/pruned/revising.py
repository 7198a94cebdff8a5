"""Revises each rule in the light of the whole list: swaps one of its conditions, or adds one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sqlsq.core.events import Step
from sqlsq.db.statements import statement
from sqlsq.learners.pruned.pruning import (
    WHOLE_RULE,
    Ledger,
    cut_to_size,
    ledger_of,
    outputs_sql,
    prune,
)
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf, Rule, conditions_in
from sqlsq.search.costs import Costs, fewest_rows, longest_rule
from sqlsq.search.cuts import settled_on_sample
from sqlsq.search.objective import MeanLoss, Objective
from sqlsq.search.premises import Heuristic, Node, constant, score_premises
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.workspace import Training

# What the later rules would give a row. A rule is judged on where it differs from that.
_OTHERWISE = "outputs[if(decider > rule, decider, runner_up) + 1]"


_REVISIONS = 2


def polished(
    training: Training,
    costs: Costs,
    objective: Objective,
    rules: list[Rule],
    rounds: int = _REVISIONS,
) -> Ledger:
    """Prunes and revises in turn."""
    ledger = prune(training, costs, objective, rules)
    for _ in range(rounds):
        revised = revise(training, costs, ledger)
        if revised == ledger.rules:
            break
        ledger = prune(training, costs, objective, revised)
    return ledger


def with_settled_means(training: Training, costs: Costs, ledger: Ledger) -> Ledger:
    """Moves the thresholds of a list of means, and drops the rules that only patched their edges.

    Two rules on either side of one edge hold each other in place, so it is tried with one too.
    """
    rules, price = ledger.rules, ledger.price_of_a_bit(max(training.units))
    alone = rules[:1] + [
        rule
        for before, rule in pairwise(rules)
        if rule.body in ledger.objective.settled or not _is_near_copy(training, before, rule)
    ]
    ledgers = [ledger] if alone == rules else [ledger, ledger_of(training, ledger.objective, alone)]

    def cost(settled: Ledger) -> float:
        bits = sum(costs.of_rule(conditions_in(rule.body)) for rule in settled.rules)
        return settled.loss + price * bits

    return min((_settled(training, costs, each) for each in ledgers), key=cost)


def _is_near_copy(training: Training, rule: Rule, other: Rule) -> bool:
    """Whether they differ only in thresholds that are neighbours among the bins."""

    def are_near(one: Condition, two: Condition) -> bool:
        if not one.is_threshold or (one.attribute, one.operator) != (two.attribute, two.operator):
            return one == two
        low, high = sorted((one.value, two.value))
        return (
            sum(low < level.low <= high for level in training.codebook.levels(one.attribute)) <= 1
        )

    own, others = conditions_in(rule.body), conditions_in(other.body)
    return len(own) == len(others) and all(map(are_near, own, others))


def _settled(training: Training, costs: Costs, ledger: Ledger) -> Ledger:
    rules, objective = ledger.rules, ledger.objective

    def gain(at: int, is_taken: str) -> str:
        otherwise = objective.loss(f"outputs[if(decider > {at}, decider, runner_up) + 1]")
        return (
            f"if(decider >= {at}, {otherwise} -"
            f" {objective.loss(constant(objective.output(rules[at])))}, 0)"
        )

    stays = [at for at, rule in enumerate(rules) if rule.body in objective.settled]
    bodies = [tuple(conditions_in(rule.body)) for rule in rules]
    settled = settled_on_sample(_with_deciders(training, objective, rules), bodies, gain, stays)
    if settled == bodies:
        return ledger
    return prune(
        training,
        costs,
        objective,
        [replace(r, body=AllOf(b)) for r, b in zip(rules, settled, strict=True)],
    )


def of_size(training: Training, costs: Costs, ledger: Ledger, size: int) -> Ledger:
    """The rules that are left after a cut are revised to do without the others."""
    best = cut_to_size(training, costs, ledger, size)
    for _ in range(_REVISIONS if best is not ledger else 0):
        revised = ledger_of(training, best.objective, revise(training, costs, best))
        revised = cut_to_size(training, costs, revised, size)
        if revised.loss >= best.loss or len(revised.rules) == 1:
            break
        best = revised
    return prune(training, costs, best.objective, best.rules)


def revise(training: Training, costs: Costs, ledger: Ledger) -> list[Rule]:
    """One statement tries every such change of every rule."""
    rules, objective = ledger.rules, ledger.objective
    price = ledger.price_of_a_bit(max(training.units))
    saved = f"{objective.loss(_OTHERWISE)} - {objective.loss('output')}"
    measures = {"p": f"greatest({saved}, 0)", "n": f"greatest(-({saved}), 0)"}
    admit = "p > 0"
    if isinstance(objective, MeanLoss):
        # A rule that shrinks onto a few far values would seem to save much.
        measures["size"], admit = "amount", f"p > 0 AND size >= {fewest_rows(training)}"
    heuristic = Heuristic(
        measures,
        f"p - n - {constant(price)} * ({costs.premise_sql})",
        admit=admit,
        coverage="p",
        negation=bool(training.settings.negation),
        set_order="(n_here - p_here) / greatest(p_here + n_here, 1e-9)",
        centred=True,
    )
    nodes = list(_nodes(training, objective, rules))
    values = [
        ledger.worth[at, WHOLE_RULE] - price * costs.of_rule(conditions_in(rule.body))
        for at, rule in enumerate(rules)
    ]
    revised, gains = list(rules), {}
    for found in score_premises(
        _with_deciders(training, objective, rules), nodes, heuristic, best_of="node"
    ):
        at, worth = int(found.node.constants["rule"]), found.counts["p"] - found.counts["n"]
        value = worth - price * costs.of_rule(found.conditions)
        if value > values[at] + price / 100:
            revised[at], values[at] = replace(rules[at], body=AllOf(found.conditions)), value
            gains[at] = worth - ledger.worth[at, WHOLE_RULE]
    _trace(training, rules, revised, gains)
    return revised


def _nodes(training: Training, objective: Objective, rules: list[Rule]) -> Iterator[Node]:
    longest = longest_rule(training)
    for at, rule in enumerate(rules[:-1]):
        if rule.body in objective.settled:
            continue
        conditions = tuple(conditions_in(rule.body))
        stems = [conditions[:place] + conditions[place + 1 :] for place in range(len(conditions))]
        for stem in [*stems, conditions] if len(conditions) < longest else stems:
            yield Node(stem, {"rule": at, "output": objective.output(rule)}, f"decider >= {at}")


def _with_deciders(training: Training, objective: Objective, rules: list[Rule]) -> Training:
    """The work table with the first and the second rule that hold for each row."""
    holds = ", ".join(training.where(conditions_in(rule.body)) for rule in rules)
    rows = statement(
        "search/deciders", work=training.table, holds=holds, outputs=outputs_sql(objective, rules)
    )
    return training.over(rows)


def _trace(training: Training, old: list[Rule], new: list[Rule], gains: dict[int, float]) -> None:
    def cell(rule: Rule) -> str:
        return rule_cell(training, conditions_in(rule.body), rule.label)

    if gains:
        rows = [(cell(old[at]), cell(new[at]), count_cell(gains[at])) for at in sorted(gains)]
        training.session.events.step(Step("Revising", ("rule", "becomes", "errors saved"), rows))
