"""Counts imported rules on a source."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from sqlsq.applying.audit import audited
from sqlsq.applying.tallying import HOLDOUT, TRAIN, Tallying
from sqlsq.columns.choosing import with_codes, with_derived
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db import trees
from sqlsq.engines.base import Engine
from sqlsq.exchange.assembly import assemble
from sqlsq.exchange.drafts import Draft
from sqlsq.exchange.reading import draft_of
from sqlsq.learners.covered_rows import with_stated_votes
from sqlsq.learners.finishing import counted
from sqlsq.learners.fitting import Fit, evaluated, tallying_of
from sqlsq.model.attributes import TEXTS, Attribute, Columns, spell
from sqlsq.model.conditions import one_of
from sqlsq.model.derivations import aggregates_in, kind_of
from sqlsq.model.rules import Model, Resolution, conditions_in
from sqlsq.model.scanner import Mistake, excerpt
from sqlsq.model.text import attribute_text, value_text
from sqlsq.rows.kind import with_target_kind
from sqlsq.rows.options import DataOptions
from sqlsq.rows.population import Population, Split, population_of
from sqlsq.rows.profile import Profile
from sqlsq.rows.sampling import draw_sample
from sqlsq.rows.splitting import surveyed, with_split
from sqlsq.targets import target_of
from sqlsq.training.importance import ROWS_TO_SCORE
from sqlsq.training.preparing import with_copies_known

IMPORT = "import"  # in the place of an algorithm's name


def count_imported(
    engine: Engine,
    draft: Draft,
    options: DataOptions,
    like: Split | None,
    split_by: Columns | None = None,
) -> tuple[Model, Fit]:
    """The model as the file states it, and with fresh counts.

    The rows are split `like` those of a run, if given. `split_by` are the columns of a run whose
    split followed from those alone, as in 0.1.0.
    """
    tested = {each.name for each in draft.attributes if not kind_of(each)}
    looked_up = [
        f"{a.link.name}.{a.column.name}" for a in aggregates_in(draft.attributes) if a.column
    ]
    options = replace(
        options, target=options.target or stated_target(draft), use=sorted({*tested, *looked_up})
    )
    population, _ = population_of(engine, draft.source, options)
    if split_by:
        known = {attribute.name for attribute in split_by.candidates}
        for name in sorted(tested - known):
            raise SqlsqError(
                f"The held-out rows of the earlier run depend on its columns, and '{name}' is none"
                " of them. Give --holdout to hold out other rows."
            )
        population = replace(population, columns=split_by, split=Split())
    population = with_attributes_of(draft.attributes, population)
    kind = stated_kind(draft, population.columns.target.name)
    if kind == "number":
        as_number = replace(options, target_kind=options.target_kind or kind)
        population = replace(population, options=as_number)
    population, notes = with_target_kind(population, is_class=kind == "class")
    if like:
        own = replace(population.split, copies=like.copies, is_coarse=like.is_coarse)
        population = replace(population, split=own)
    else:
        population = with_copies_known(population)
    population, profile, stated, on_rows = _stated_model(population, draft)
    population = population.having(draft.attributes)
    unseen = _unseen_values(population, draft)
    fit = with_audit(_count(population, profile, stated))
    findings = fit.details["doubts"] = [*fit.evaluations[0].findings]
    fit.details["notes"] = [*notes, *on_rows, *_notes(draft, fit.model, unseen), *findings]
    for note in fit.details["notes"]:
        engine.session.events.note(note)
    return stated, fit


def stated_model(population: Population, draft: Draft) -> Model:
    """As the file states it, over the population's columns and classes."""
    with population.engine.session.events.collecting([]):
        return _stated_model(population, draft)[2]


def with_audit(fit: Fit) -> Fit:
    parts = dict(zip((TRAIN, HOLDOUT), fit.evaluations, strict=False))
    return replace(fit, evaluations=audited(Tallying(fit.population), fit.model, parts))


def with_attributes_of(given: Sequence[Attribute], population: Population) -> Population:
    """With the derived ones among them, and with their special codes."""
    for own in (each for each in aggregates_in(given) if each.column):
        [link] = (each for each in population.columns.links if each.name == own.link.name)
        if own.column and own.column not in link.columns:
            raise SqlsqError(
                f"The rules use {link.name}.{own.column.name}, which is left out here."
            )
    columns = with_derived(population.columns, population.table, given)
    codes = {each.name: each.special for each in given if each.special}
    return replace(population, columns=with_codes(columns, codes))


def repeat_import(population: Population, parameters: Mapping[str, Any]) -> Fit:
    """Counts a stored import's rules again. As for `fit`, the population has no split yet."""
    draft = draft_of(json.dumps(parameters["rules"]), "The stored rules", population.source)
    population, profile, stated, _ = _stated_model(population, draft)
    return _count(population, profile, stated)


def stated_target(draft: Draft) -> str | None:
    try:
        return None if draft.target is None else draft.attribute(draft.target).name
    except Mistake as mistake:
        raise draft.refusal(draft.target_line, f"{mistake} --target names the class.") from None


def stated_kind(draft: Draft, target: str) -> Literal["class", "number"] | None:
    voted = {name.lower() for rule in draft.rules for name, _ in rule.votes or ()}
    effects = {rule.effect[0] for rule in draft.rules if rule.effect}
    multiplies = "factor" in effects or draft.resolution is Resolution.MULTIPLIED_FACTORS
    if (draft.states_a_number or multiplies or voted == {target.lower()}) and not draft.classes:
        return "number"
    return "class" if draft.classes or voted or effects else None


def _stated_model(
    population: Population, draft: Draft
) -> tuple[Population, Profile, Model, list[str]]:
    population.engine.session.events.progress(f"Reading {population.table.name}")
    population, profile, notes = surveyed(population)
    sizes = profile.classes
    present = sorted(sizes, key=lambda value: (-sizes[value].observations, value))
    return population, profile, assemble(draft, population.columns, present), notes


def _count(population: Population, profile: Profile, stated: Model) -> Fit:
    """Counts are fresh. Votes that the file states are kept, so that predictions stay the same."""
    known = population.target.of(stated)
    population = with_attributes_of(stated.attributes, population).having(stated.attributes)
    derived = {each.name: each for each in population.columns.derived}
    stated = stated.over(lambda each: derived.get(each.name, each))
    population = with_split(population.predicting(known), profile)
    tallying = tallying_of(population, profile)
    fresh = counted(stated, tallying)
    pairs = zip(fresh.rules, stated.rules, strict=True)
    rules = tuple(replace(rule, weights=given.weights or rule.weights) for rule, given in pairs)
    model = replace(fresh, rules=rules)
    if model.resolution is Resolution.COVERED_ROWS:
        model = with_stated_votes(model, stated.combinations)
    details: dict[str, Any] = {
        "attributes": [attribute.name for attribute in model.attributes],
        "notes": [],
        "ranks": model.ranks,
    }
    details |= population.target.details()
    name = population.engine.scratch.name("sample")
    sample = draw_sample(population, profile, ROWS_TO_SCORE, name)
    return Fit(population, model, evaluated(tallying, model), profile.fingerprint, details, sample)


def _unseen_values(population: Population, draft: Draft) -> list[str]:
    """The texts that rules name and no row holds: most are typing errors."""
    named: dict[Attribute, set[str]] = defaultdict(set)
    for rule in draft.rules:
        for condition in conditions_in(rule.body):
            if (
                condition.attribute.family in TEXTS
                and condition.values
                and not condition.is_on_a_word
            ):
                named[condition.attribute].update(condition.values)
    for _, attribute, text in draft.guesses:
        named[attribute].add(text)
    engine, source = population.engine, population.table
    for attribute, values in named.items():
        is_named = engine.predicates.condition(one_of(attribute, values))
        cells = trees.select(
            [engine.predicates.cell(attribute)], trees.table(*source.path), is_named
        )
        values -= {value for (value,) in engine.rows(trees.grouped(cells, 1), "find the values")}
    for line, attribute, text in draft.guesses:
        if text in named[attribute]:
            raise draft.refusal(
                line,
                f"no row has the value '{excerpt(text)}' in '{attribute.name}'."
                " Put it in quotes if it is one value.",
            )
    return [
        f"{attribute_text(attribute)} = {value_text(value)}"
        for attribute, values in named.items()
        for value in sorted(values)
    ]


def _notes(draft: Draft, model: Model, unseen: list[str]) -> list[str]:
    source, notes = draft.table.name, []
    stated = list(zip(draft.rules, model.rules, strict=False))
    if draft.rewritten:
        examples = listing(dict.fromkeys(draft.rewritten), 3)
        notes.append(f"Rules are stored with <= and >. For these columns' types, {examples}.")
    if unseen:
        notes.append(f"No row of {source} has {listing(unseen)}.")
    if idle := [str(given.line) for given, rule in stated if not (rule.covered or rule.is_default)]:
        notes.append(f"No row of {source} is covered by the {_on_lines(idle)}.")
    if not target_of(model).has_learned_votes(model):
        for given, rule in stated:
            if given.votes and rule.label not in rule.weights:
                favoured = spell(model.classes[rule.winning_label])
                notes.append(
                    f"The rule on line {given.line} has no vote for its own class, and favours"
                    f" {favoured}. Delete its votes to have them counted afresh."
                )
                break
    return notes


def _on_lines(lines: list[str]) -> str:
    return f"rule on line {lines[0]}" if len(lines) == 1 else f"rules on lines {listing(lines)}"
