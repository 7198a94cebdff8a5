"""ABCN2: a rule from an expert's arguments for each argued row, then unordered CN2 for the rest."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from sqlsq.core.events import Step
from sqlsq.learners.classic.abcn2.argued_rows import key_of
from sqlsq.learners.classic.abcn2.argument import with_reasons
from sqlsq.learners.classic.abcn2.beam import ArguedBeam
from sqlsq.learners.classic.abcn2.examples import Example, argued_examples
from sqlsq.learners.classic.abcn2.published import best_cpx
from sqlsq.learners.classic.abcn2.starts import Starts
from sqlsq.learners.classic.abcn2.stored import all_arguments, checked, listed
from sqlsq.learners.classic.abcn2.syntax import parse_claim
from sqlsq.learners.classic.cn2 import complete, cover_each_class
from sqlsq.learners.classic.cn2.judging import Complex
from sqlsq.learners.classic.single_rows import ObjectSets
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


def widen(population: Population, settings: Settings) -> Population:
    claims = (parse_claim(each["text"]) for each in settings.arguments or ())
    return with_reasons(population, claims)


def learn(training: Training) -> Model:
    is_textbook = training.settings.textbook
    if not training.settings.arguments:
        result = "there is only a default rule" if is_textbook else "this is unordered CN2"
        training.note(f"There are no arguments, so {result}. Add some with argue.")
    covering = Covering(training)
    examples = argued_examples(training)
    _cover_argued_rows(covering, examples)
    if not is_textbook:
        training.session.events.step(Step("Unordered CN2 covers the rows that are left."))
        cover_each_class(covering, partial(_objection, [e for e in examples if e.negatives]))
    model = covering.as_set()
    training.details["argued_rules"] = _rules_by_argument(model, examples)
    return model


def _cover_argued_rows(covering: Covering, examples: list[Example]) -> None:
    """The source's steps, by their numbers. `waiting` is its AES."""
    training, step = covering.training, covering.training.session.events.step
    columns = ("argument", "complex", "p", "n", training.settings.heuristic or "")
    step(Step(f"Steps 1 and 2: the argued rows are AES = {_names(examples)}"))
    if not any(argument.directions for each in examples for argument in each.positives):
        step(Step("Step 3: no argument leaves a threshold open"))
    every = (Starts(training, example) for example in examples)
    waiting = sorted((each for each in every if each.can_begin), key=Starts.order)

    def aes() -> str:
        return f"AES = {_names(each.example for each in waiting)}"

    rows = [row for each in waiting for row in each.rows()]
    step(Step("Step 4: score the arguments, and sort AES", columns, rows, aes()))
    while waiting and not covering.is_full:
        starts, *waiting = waiting
        title = f"Steps 5 and 5.1: STAR starts from the arguments on {starts.example.name}"
        step(Step(title, columns, starts.rows()))
        if best := _best_complex(starts):
            found = Found(best.conditions, best.label, argument=starts.argument_behind(best))
            rule = rule_cell(training, found.conditions, found.label)
            step(Step(f"Steps 6 and 7: BEST_RULE is {rule}"))
            covering.add([found], only_its_class=True)
            waiting = [each for each in waiting if not each.example.is_ab_covered(found)]
        else:
            step(Step("Steps 6 and 7: no complex is acceptable, so the row gets no rule"))
        step(Step(f"Steps 8 and 9: without the rows that it AB-covers, {aes()}"))
    if waiting:
        training.note("--max-rules leaves some argued rows without a rule.")
    if training.session.events.tracing:
        covered = (f"({training.where(conditions_in(rule.body))})" for rule in covering.rules)
        left = ObjectSets(training).text(f"({' OR '.join(covered) or 'false'}) IS NOT TRUE")
        step(Step(f"Steps 10 and 11: without the covered rows, ES = {left}. The end."))


def _best_complex(starts: Starts) -> Complex | None:
    if starts.training.settings.textbook:
        return best_cpx(starts)
    return ArguedBeam(starts).best(list(starts.complexes.values()))


def _objection(examples: list[Example], found: Complex) -> str | None:
    """A later rule is built for no row, but may not explain one by a negative argument either."""
    covered = (e for e in examples if e.label == found.label and e.satisfies(found.conditions))
    return next(filter(None, (each.objection(found.conditions) for each in covered)), None)


def _names(examples: Iterable[Example]) -> str:
    return f"{{{', '.join(each.name for each in examples)}}}"


def _rules_by_argument(model: Model, examples: list[Example]) -> dict[str, str | None]:
    """For each positive argument, the rule built from it, or else one that holds it for its row."""
    argued = [rule for rule in model.rules if rule.argument]
    rules = {}
    for example in examples:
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
