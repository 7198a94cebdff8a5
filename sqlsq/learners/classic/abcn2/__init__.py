"""ABCN2: a rule from an expert's arguments for each argued row, then unordered CN2 for the rest."""

from dataclasses import replace
from typing import Any

from sqlsq.core.events import Step
from sqlsq.learners.classic.abcn2.argued_rows import key_of
from sqlsq.learners.classic.abcn2.examples import argued_examples
from sqlsq.learners.classic.abcn2.search import ArguedBeam
from sqlsq.learners.classic.abcn2.stored import all_arguments, checked, listed
from sqlsq.learners.classic.cn2 import complete, cover_each_class, rule_set
from sqlsq.model.rules import Model, conditions_in
from sqlsq.model.text import rule_text
from sqlsq.rows.population import Population
from sqlsq.search.covering import Covering, Found
from sqlsq.search.tracing import count_cell, rule_cell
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
    is_textbook = training.settings.textbook
    if not training.settings.arguments:
        result = "there is only a default rule" if is_textbook else "this is unordered CN2"
        training.note(f"There are no arguments, so {result}. Add some with argue.")
    covering = Covering(training)
    searches = [ArguedBeam(training, example) for example in argued_examples(training)]
    _cover_argued_rows(covering, searches)
    if not is_textbook:
        training.session.events.step(Step("Unordered CN2 covers the rows that are left."))
        cover_each_class(covering)
    model = rule_set(covering)
    training.details["argued_rules"] = _rules_by_argument(model, searches)
    return model


def _cover_argued_rows(covering: Covering, searches: list[ArguedBeam]) -> None:
    """The source's steps, by their numbers. `waiting` is its AES."""
    training, step = covering.training, covering.training.session.events.step
    columns = ("argument", "complex", "p", "n", training.settings.heuristic or "")
    step(Step(f"Steps 1 and 2: the argued rows are AES = {_names(searches)}"))
    waiting = sorted((each for each in searches if each.can_begin), key=ArguedBeam.order)
    rows = [row for each in waiting for row in each.argument_rows()]
    title = "Steps 3 and 4: find the open thresholds, score the arguments, and sort AES"
    step(Step(title, columns, rows, f"AES = {_names(waiting)}"))
    while waiting and not covering.is_full:
        search, *waiting = waiting
        title = f"Steps 5 to 5.3: STAR starts from the arguments on {search.example.name}"
        step(Step(title, columns, search.argument_rows()))
        if best := search.best(list(search.starts.values())):
            found = Found(best.conditions, best.label, argument=search.argument_behind(best))
            rule = rule_cell(training, found.conditions, found.label)
            step(Step(f"Steps 6 and 7: BEST_RULE is {rule}"))
            covering.add(found, only_its_class=True)
            waiting = [each for each in waiting if not each.example.is_ab_covered(found)]
        step(Step(f"Steps 8 and 9: without the rows that it AB-covers, AES = {_names(waiting)}"))
    if waiting:
        training.note("--max-rules leaves some argued rows without a rule.")
    left = count_cell(sum(covering.uncovered))
    step(Step(f"Steps 10 and 11: without the covered rows, ES has {left:,} left. The end."))


def _names(searches: list[ArguedBeam]) -> str:
    return f"{{{', '.join(each.example.name for each in searches)}}}"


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
