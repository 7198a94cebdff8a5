"""A classifier's rules as a table, each with its figures."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from sqlsq.core.errors import listing
from sqlsq.model.bands import banded_attribute, bands_of
from sqlsq.model.covers import continues_a_cover, has_covers
from sqlsq.model.rules import AllOf, AtLeast, Model, Resolution
from sqlsq.model.text import (
    body_parts,
    conclusion_text,
    cuts_text,
    definition_lines,
    opening_word,
    resolution_text,
    scale_lines,
)
from sqlsq.render.plots import category_colour
from sqlsq.render.summary import Block, Lines, Listing, Phrase, Section, Series, Words, words
from sqlsq.runs.classifier.blocks import bands_listing, provenance_series
from sqlsq.runs.classifier.wording.base import Wording, rows_name
from sqlsq.targets.figures import Evaluation

_AFTER_A_VOTE = re.compile(r"(?<=\d,) ")


def rules_sections(
    wording: Wording[Any], counted: Evaluation, tested: Evaluation | None
) -> list[Section]:
    """A scorecard's blocks, and all other rules."""
    model, bands = wording.model, bands_of(wording.model)
    if [band.text for band in bands] != [score.band for score in counted.band_scores]:
        bands = []  # Its conditions were edited since they were counted.
    banded = {band.attribute for band in bands}
    others = [at for at, rule in enumerate(model.rules) if banded_attribute(rule) not in banded]
    definitions = [Lines(definition_lines(model))] if definition_lines(model) else []
    table, hint = _rules_listing(wording, counted, tested, others)
    remarks: list[Block] = [Lines(scale_lines(model))] if scale_lines(model) else []
    remarks += _failures(wording, counted, tested) if tested else []
    if not bands:
        return [Section("rules", "The rules", [*definitions, table, *remarks], hint, is_brief=True)]
    blocks, about = bands_listing(wording, bands, counted, tested)
    return [
        Section("bands", "The scorecard", [*definitions, blocks], about, is_brief=True),
        Section("rules", "Its other rules", [table, *remarks], hint, is_brief=True),
    ]


def _rules_listing(
    wording: Wording[Any], counted: Evaluation, tested: Evaluation | None, shown: Sequence[int]
) -> tuple[Listing, str]:
    record, model = wording.record, wording.model
    scores, is_list = counted.rules, model.resolution is Resolution.FIRST_MATCH
    as_covers = has_covers(model, record.algorithm)
    reach = "reach a rule and meet it" if is_list else "meet a rule"
    figures, meaning = wording.rule_series(counted, tested)

    def text(at: int) -> Words:
        own = (_cover_words if as_covers else _rule_words)(model, at)
        remarks = cuts_text(model.rules[at]), wording.rule_remark(at)
        return replace(own, remark="; ".join(filter(None, remarks)) or own.remark)

    largest = max((score.covered for score in scores), default=0)
    series = [
        Series("#", lambda at: at + 1, int, kind="number"),
        words("rule", text),
        Series("covered", lambda at: scores[at].covered, whole=largest),
        *figures,
        *provenance_series(model, lambda at: at),
    ]
    hint = (
        f"{resolution_text(model)} *Covered* counts the {rows_name(counted)} that {reach},"
        f" and {meaning}."
    )
    if tested:
        hint += f" *{tested.part.capitalize()}* is the same on the {rows_name(tested)}."
    if any(score.only_covered is not None for score in scores) and not model.has_bands:
        own = {at: score for at, score in enumerate(scores) if model.flags(model.rules[at])}
        series.append(Series("alone", lambda at: own[at].only_covered if at in own else None))
        if any(score.only_correct is not None for score in scores):
            series.append(Series("right", lambda at: own[at].only_correct if at in own else None))
        hint += (
            " *Alone* counts the rows for which no other rule that flags holds,"
            " and *right* those of them with its class."
        )
    table = Listing(
        series,
        shown,
        noun=None if as_covers else "rules",  # Sorting would tear a cover apart.
        anchor="rule" if len(shown) == len(scores) else None,
        colour=lambda at: category_colour(model.rules[at].label),
    )
    return table, hint


def _failures(wording: Wording[Any], trained: Evaluation, tested: Evaluation) -> Iterator[str]:
    """Rules that do clearly and much worse on unseen rows, and rules that none of those reach."""
    model, failed, idle = wording.model, [], []
    for rule, then, now in zip(model.rules, trained.rules, tested.rules, strict=True):
        if rule.is_default:
            continue
        if not now.covered:
            idle.append(str(now.rule))
        elif not model.resolution.is_cumulative and (how := wording.decline(then, now)):
            failed.append(f"{now.rule} ({how})")
    if failed:
        yield f"Much worse on the {rows_name(tested)} than in training: rule {listing(failed)}."
    if idle:
        yield f"Untested, as none of the {rows_name(tested)} is covered: rule {listing(idle)}."


def _cover_words(model: Model, at: int) -> Words:
    """A rule as one side of its class's disjunction."""
    phrases = list(_rule_words(model, at).phrases)
    if continues_a_cover(model, at):
        phrases[0] = replace(phrases[0], keyword="OR")
    return Words(phrases[:-1] if continues_a_cover(model, at + 1) else phrases)


def _rule_words(model: Model, at: int) -> Words:
    rule = model.rules[at]
    opening, votes = opening_word(model, rule), [conclusion_text(model, rule)]
    if model.resolution is Resolution.SUMMED_WEIGHTS:
        votes = _AFTER_A_VOTE.split(votes[0])
    phrases = []
    if not rule.is_default:
        first, *rest = body_parts(rule.body)
        joint = "AND" if isinstance(rule.body, AllOf) else ""
        phrases = [Phrase(opening, first), *(Phrase(joint, p.removeprefix("AND ")) for p in rest)]
    phrases.append(Phrase("THEN" if phrases else opening, votes[0], votes[:1]))
    phrases += [Phrase("", vote, [vote]) for vote in votes[1:]]
    words = Words(phrases)
    if not isinstance(rule.body, AllOf):
        words = Words(phrases, "always" if isinstance(rule.body, AtLeast) else "if long")
    if rule.argument:
        own = f"from the argument {rule.argument}"
        return replace(words, remark="from an expert's argument", private_remark=own)
    return words
