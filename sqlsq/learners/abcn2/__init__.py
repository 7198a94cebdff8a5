"""ABCN2: a rule from an expert's arguments for each argued row, then unordered CN2 for the rest."""

from dataclasses import replace
from typing import Any

from sqlsq.core.events import Step
from sqlsq.learners.abcn2.argued_rows import key_of
from sqlsq.learners.abcn2.examples import argued_examples
from sqlsq.learners.abcn2.search import ArguedBeam
from sqlsq.learners.abcn2.stored import all_arguments, checked, listed
from sqlsq.learners.cn2 import complete, finished_set
from sqlsq.model.rules import Model, conditions_in
from sqlsq.model.text import rule_text
from sqlsq.rows.population import Population
from sqlsq.search.covering import Covering, Found
from sqlsq.search.tracing import rule_cell
from sqlsq.training.options import Settings
from sqlsq.training.workspace import Training


def gather(population: Population, settings: Settings) -> Settings:
    """Arguments as plain data: the table's own, unless the caller gives some, as data or text."""
    given: Any = settings.arguments
    if given is None:
        target = population.columns.target.name
        found = [each for each in all_arguments(population) if each.target == target]
        given = []
    else:
        given = [given] if isinstance(given, str) else given
        texts = [each for each in given if isinstance(each, str)]
        found = listed(population, checked(population, key_of(population), texts) if texts else [])
    arguments = [each for each in given if not isinstance(each, str)]
    arguments += [{"key_column": each.key_column, "text": each.text} for each in found]
    return complete(population, replace(settings, arguments=arguments))


def learn(training: Training) -> Model:
    if not training.settings.arguments:
        training.note("There are no arguments, so this is unordered CN2. Add some with argue.")
    examples = argued_examples(training)
    searches = [ArguedBeam(training, example) for example in examples]
    waiting = sorted((each for each in searches if each.can_begin), key=ArguedBeam.order)
    covering = Covering(training)
    while waiting and not covering.is_full:
        search, *waiting = waiting
        if found := _argued_rule(search):
            covering.add(found, only_its_class=True)
            waiting = [each for each in waiting if not each.example.is_ab_covered(found)]
    if waiting:
        training.note("--max-rules leaves some argued rows without a rule.")
    model = finished_set(covering)
    training.details["argued_rules"] = _rules_by_argument(model, searches)
    return model


def _argued_rule(search: ArguedBeam) -> Found | None:
    training, example, step = search.training, search.example, search.training.session.events.step
    step(search.opening())
    best = search.best(list(search.starts.values()))
    if best is None:
        return None
    step(Step(f"Rule: {rule_cell(training, best.conditions, example.label)}"))
    return Found(best.conditions, example.label, argument=search.argument_behind(best))


def _rules_by_argument(model: Model, searches: list[ArguedBeam]) -> dict[str, str | None]:
    """For each positive argument, the rule built from it, or else one that holds it for its row."""
    argued = [rule for rule in model.rules if rule.argument]
    rules = {}
    for example in (search.example for search in searches):
        for argument in example.positives:
            holding = (
                rule
                for rule in argued
                if rule.argument == argument.text
                or example.is_ab_covered(
                    Found(tuple(conditions_in(rule.body)), rule.label), argument
                )
            )
            own = min(holding, key=lambda rule: rule.argument != argument.text, default=None)
            rules[argument.text] = rule_text(model, own) if own else None
    return rules
