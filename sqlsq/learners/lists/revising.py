"""Revises each rule in the light of the whole list: swaps one of its conditions, or adds one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from sqlsq.core.events import Step
from sqlsq.db.plans import Parameters
from sqlsq.learners.lists.deciding import with_deciders
from sqlsq.learners.lists.ledger import Ledger, Objective, ledger_of
from sqlsq.learners.lists.pruning import cut_to_number, prune
from sqlsq.model.rules import AllOf, Rule, conditions_in
from sqlsq.search.cuts import TUNING_ROUNDS, settled_on_sample
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Heuristic, score_premises
from sqlsq.search.tracing import count_cell, list_rule_cell
from sqlsq.targets.losses import MeanLoss
from sqlsq.training.workspace import Training

# What the later rules would give a row. A rule is judged on where it differs from that.
_OTHERWISE = "if(decider > rule, decided, second)"


def tuned(training: Training, objective: Objective, rules: list[Rule]) -> list[Rule]:
    """The starting rules with their thresholds in the best places, if those may move."""
    for _ in range(TUNING_ROUNDS * training.start.tune):
        ledger = ledger_of(training, objective, rules)
        if (rules := settled_on_its_sample(training, ledger, anywhere=True)) == ledger.rules:
            break
    if training.start.tune:
        return cut_to_number(training, ledger_of(training, objective, rules)).rules
    return rules


def settled_on_its_sample(training: Training, ledger: Ledger, anywhere: bool = False) -> list[Rule]:
    """With the thresholds in their best places among the searched rows."""
    rules, objective = ledger.rules, ledger.objective
    movable = {
        at: {"rule": at, "output": objective.loss.output(rule)}
        for at, rule in enumerate(rules)
        if rule.origin != "kept"
    }
    gain = f"if(decider >= rule, {_saved(objective)}, 0)"
    bodies = [tuple(conditions_in(rule.body)) for rule in rules]
    settled = settled_on_sample(
        _with_outputs(training, objective, rules), bodies, gain, movable, Parameters(), anywhere
    )
    return [replace(rule, body=AllOf(body)) for rule, body in zip(rules, settled, strict=True)]


def revise(training: Training, ledger: Ledger, left_over: float = 0) -> Ledger:
    """Pruned again, or else the same ledger. Each rule is revised as if the others stayed, so two
    may both give up the rows that they share, and the list may be the worse for it.
    """
    if (rules := _revised(training, ledger)) == ledger.rules:
        return ledger
    price, bits = ledger.price_of_a_bit(max(training.units)), ledger.objective.bits

    def cost(own: Ledger) -> float:
        return own.loss + price * sum(bits.of_rule(rule.conditions) for rule in own.rules[:-1])

    return min(prune(training, ledger.objective, rules, left_over), ledger, key=cost)


def _revised(training: Training, ledger: Ledger) -> list[Rule]:
    """One statement tries every such change of every rule."""
    rules, objective = ledger.rules, ledger.objective
    price = ledger.price_of_a_bit(max(training.units))
    parameters, constraints = Parameters(), ledger.objective.constraints
    heuristic = Heuristic(
        {"saved": _saved(objective), "size": "amount"},
        f"saved - {parameters.number(price)} * ({objective.bits.premise_sql})",
        admit="saved > 0",
        coverage="size",
        own=f"decider >= rule AND {_OTHERWISE} <> output",
        set_order="-saved_here / size_here",
        parameters=parameters,
    )
    # Only the rows whose output changes are counted. Those of a mean are nearly all of its rows.
    if not isinstance(objective.loss, MeanLoss):
        constraints = replace(constraints, fewest=0)
    if not (nodes := list(_nodes(objective, rules, constraints.longest))):
        return rules
    values = [
        ledger.saved[at] - price * objective.bits.of_rule(rule.conditions)
        for at, rule in enumerate(rules)
    ]
    revised, gains = list(rules), {}
    for found in score_premises(
        _with_outputs(training, objective, rules),
        nodes,
        constraints.upon(heuristic),
        best_of="node",
    ):
        at, worth = int(found.node.constants["rule"]), found.counts["saved"]
        value = worth - price * ledger.objective.bits.of_rule(found.conditions)
        if value > values[at] + price / 100:
            revised[at], values[at] = replace(rules[at], body=AllOf(found.conditions)), value
            gains[at] = worth - ledger.saved[at]
    _trace(training, ledger, revised, gains)
    return revised


def _saved(objective: Objective) -> str:
    """SQL for what a row gains from the `rule` with that `output`."""
    return f"{objective.loss.of_row(_OTHERWISE)} - {objective.loss.of_row('output')}"


def _nodes(objective: Objective, rules: list[Rule], longest: int) -> Iterator[Node]:
    for at, rule in enumerate(rules[:-1]):
        if rule.origin:
            continue
        conditions = tuple(conditions_in(rule.body))
        stems = [conditions[:place] + conditions[place + 1 :] for place in range(len(conditions))]
        for stem in [*stems, conditions] if len(conditions) < longest else stems:
            yield Node(stem, {"rule": at, "output": objective.loss.output(rule)})


def _with_outputs(training: Training, objective: Objective, rules: list[Rule]) -> Training:
    """The work table with the outputs of the first and the second rule that hold for each row."""

    def layers(parameters: Parameters) -> list[str]:
        outputs = parameters.numbers(map(objective.loss.output, rules), "DOUBLE")
        return [f"{outputs}[decider + 1] AS decided, {outputs}[runner_up + 1] AS second"]

    return with_deciders(training, rules, runner_up=True).with_columns(layers)


def _trace(training: Training, ledger: Ledger, new: list[Rule], gains: dict[int, float]) -> None:
    cell, saved = partial(list_rule_cell, training), f"{ledger.objective.loss.noun} saved"
    rows = [(cell(ledger.rules[at]), cell(new[at]), count_cell(gains[at])) for at in sorted(gains)]
    if rows:
        training.session.events.step(Step("Revising", ("rule", "becomes", saved), rows))
