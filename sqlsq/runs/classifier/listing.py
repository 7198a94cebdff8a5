"""A classifier's rules as a table, each with its figures."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import Any

from sqlsq.core.errors import listing
from sqlsq.model.bands import ColumnBand, banded_attribute, bands_of
from sqlsq.model.covers import continues_a_cover, has_covers
from sqlsq.model.points import Scorecard
from sqlsq.model.rules import ONE, ZERO, AllOf, AtLeast, Model, Resolution
from sqlsq.model.text import (
    body_parts,
    conclusion_text,
    cuts_text,
    definition_lines,
    effect_of,
    opening_word,
    points_text,
    resolution_text,
    scale_lines,
)
from sqlsq.render.summary import (
    Block,
    Lines,
    Listing,
    Phrase,
    Section,
    Series,
    Swings,
    Words,
    words,
)
from sqlsq.runs.classifier.blocks import BandRow, bands_listing, provenance_hint, provenance_series
from sqlsq.runs.classifier.pictures import (
    effects_section,
    rule_colour,
    rule_effect,
    swing_key,
    swings_among,
)
from sqlsq.runs.classifier.wording.base import Wording, on, rows_name
from sqlsq.targets.class_figures import ClassEvaluation
from sqlsq.targets.figures import Evaluation

_AFTER_A_VOTE = re.compile(r"(?<=\d,) ")


def rules_sections(
    wording: Wording[Any], counted: Evaluation, tested: Evaluation | None
) -> list[Section]:
    """As a terminal prints them, and `import` reads them."""
    model, (bands, others) = wording.model, _parted(wording.model, counted)
    blocks: list[Block] = [Lines(definition_lines(model))] if definition_lines(model) else []
    blocks += [bands_listing(wording, bands, counted, tested)[0]] if bands else []
    blocks += [_rules_listing(wording, counted, tested, others)[0]]
    blocks += [Lines(scale_lines(model))] if scale_lines(model) else []
    blocks += _unreached(model, counted)
    blocks += failures(wording, counted, tested) if tested else []
    return [Section("rules", "The rules", blocks)]


def model_sections(
    wording: Wording[Any], train: Evaluation, tested: Evaluation | None
) -> list[Section]:
    """For a page: a scorecard's blocks or another picture, then all other rules."""
    model, (bands, others) = wording.model, _parted(wording.model, train)
    defined: list[Block] = [Lines(definition_lines(model))] if definition_lines(model) else []
    if any(attribute.special for attribute in model.attributes):
        defined.insert(0, "A special code is a value of its own, and meets no threshold.")
    if not bands:
        table, hint = _rules_listing(wording, train, tested, others)
        rules = Section("rules", "The rules", [*defined, table, *_scale(model, train)], hint)
        if not model.rule_count:
            return [rules]
        is_cumulative = model.resolution.is_cumulative
        return [effects_section(model) if is_cumulative else wording.rule_picture(train), rules]
    others = [at for at in others if not model.rules[at].is_default]
    effects = {at: rule_effect(model, model.rules[at]) for at in others}
    blocks, about = bands_listing(wording, bands, train, tested)
    swing = swings_among(model, [*(row.effect for row in blocks.records), *effects.values()])
    number, band, effect, *figures = blocks.series

    def is_idle(row: BandRow) -> bool:
        is_empty = not row.counted.covered and not (row.tested and row.tested.covered)
        return row.band.is_missing and is_empty and not row.band.rules

    blocks = replace(
        blocks,
        series=[number, band, replace(effect, swing=lambda row: swing(row.effect)), *figures],
        records=[*filterfalse(is_idle, blocks.records)],
        footnote="A missing value changes nothing, unless it has a band here.",
    )
    reading = " ".join([_start(model), *_scale(model, train)])
    card: list[Block] = [reading, *defined, Swings(swing_key(model)), blocks]
    table, hint = _rules_listing(wording, train, tested, others)
    bars = replace(effect, value=effects.__getitem__, swing=lambda at: swing(effects[at]))
    table = replace(table, series=[*table.series[:2], bars, *table.series[2:]], noun=None)
    rest = [Section("rules", "Its other rules", [table], hint)] if others else []
    return [Section("bands", "The scorecard", card, about), *rest]


def _parted(model: Model, counted: Evaluation) -> tuple[list[ColumnBand], list[int]]:
    """A scorecard's bands, and the indexes of all other rules."""
    bands = bands_of(model)
    if [band.text for band in bands] != [score.band for score in counted.band_scores]:
        bands = []  # Its conditions were edited since they were counted.
    banded = {band.attribute for band in bands}
    return bands, [
        at for at, rule in enumerate(model.rules) if banded_attribute(rule) not in banded
    ]


def _start(model: Model) -> str:
    standing = [effect_of(model, rule) for rule in model.rules if rule.is_default]
    if not model.target.ordered:
        return f"Every row starts with {points_text(sum(standing, ZERO))}. Its total is its score."
    multiplies = model.resolution is Resolution.MULTIPLIED_FACTORS
    base = math.prod(standing, start=ONE) if multiplies else sum(standing, ZERO)
    how = "is multiplied by its factors" if multiplies else "its amounts are added to"
    return f"Every row starts at {model.target.name} = {base.normalize() + 0:f}, which {how}."


def _scale(model: Model, train: Evaluation) -> list[str]:
    """How a sum becomes a risk and a flag, in sentences."""
    if scale_lines(model) and not (Scorecard.of(model) and len(model.classes) == 2):
        lead = f"{math.log(2) / model.scale:.3g}{' points' * model.has_points}"
        return [f"Each further lead of {lead} doubles a class's odds against another's."]
    sentences = [f"{line[0].upper()}{line[1:]}." for line in scale_lines(model)]
    return [" ".join([*sentences, *_unreached(model, train)])] if sentences else []


def _unreached(model: Model, counted: Evaluation) -> Iterator[str]:
    if Scorecard.of(model) and isinstance(counted, ClassEvaluation) and not counted.flags.flagged:
        yield f"None of the {rows_name(counted)} reaches that cut-off, so none is flagged."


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
        Series("covered", lambda at: scores[at].covered, whole=largest, counted_on=on(counted)),
        *figures,
        *provenance_series(model, lambda at: at),
    ]
    hint = f"{resolution_text(model)} *Covered* counts the rows that {reach}, and {meaning}."
    hint += provenance_hint(model)
    if any(score.only_covered is not None for score in scores) and not model.has_bands:
        own = [*zip(scores, map(model.flags, model.rules), strict=True)]
        alone = [score.only_covered if flags else None for score, flags in own]
        right = [score.only_correct if flags else None for score, flags in own]
        series.append(Series("alone", alone.__getitem__, counted_on=on(counted)))
        if any(score.only_correct is not None for score in scores):
            series.append(Series("right", right.__getitem__, counted_on=on(counted)))
        hint += (
            " *Alone* counts the rows for which no other rule that flags holds,"
            " and *right* those of them with its class."
        )
    table = Listing(
        series,
        shown,
        noun=None if as_covers else "rules",  # Sorting would tear a cover apart.
        anchor="rule",
        colour=lambda at: rule_colour(model, model.rules[at]),
    )
    return table, hint


def failures(wording: Wording[Any], trained: Evaluation, tested: Evaluation) -> Iterator[str]:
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
