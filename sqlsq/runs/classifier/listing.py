"""A classifier's rules as a table, each with its figures."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sqlsq.core.errors import listing
from sqlsq.model.covers import continues_a_cover, has_covers
from sqlsq.model.rules import AllOf, AtLeast, Model, Resolution
from sqlsq.model.text import (
    RESOLUTION_TEXT,
    body_parts,
    conclusion_text,
    log_odds_text,
    opening_word,
)
from sqlsq.render.plots import category_colour
from sqlsq.render.summary import Listing, Phrase, Section, Series, Words, words
from sqlsq.runs.classifier.wording.base import Wording, rows_name
from sqlsq.targets.figures import Evaluation

_AFTER_A_VOTE = re.compile(r"(?<=\d,) ")


def rules_section(wording: Wording[Any], counted: Evaluation, tested: Evaluation | None) -> Section:
    record, model = wording.record, wording.model
    scores, is_list = counted.rules, model.resolution is Resolution.FIRST_MATCH
    as_covers = has_covers(model, record.algorithm)
    reach = "reach a rule and meet it" if is_list else "meet a rule"
    figures, meaning = wording.rule_series(counted, tested)

    def text(at: int) -> Words:
        own = (_cover_words if as_covers else _rule_words)(model, at)
        return replace(own, remark=wording.rule_remark(at) or own.remark)

    series = [
        Series("#", lambda at: at + 1, int, kind="number"),
        words("rule", text),
        Series(
            "covered",
            lambda at: scores[at].covered,
            whole=max((s.covered for s in scores), default=0),
        ),
        *figures,
    ]
    hint = (
        f"{RESOLUTION_TEXT[model.resolution]} *Covered* counts the training rows that {reach},"
        f" and {meaning}."
    )
    if tested:
        series.insert(-1, Series(f"{tested.part} rows", lambda at: tested.rules[at].covered))
        hint += f" *{tested.part.capitalize()}* is the same on the {rows_name(tested)}."
    table = Listing(
        series,
        range(len(scores)),
        noun=None if as_covers else "rules",  # Sorting would tear a cover apart.
        anchor="rule",
        colour=lambda at: category_colour(model.rules[at].label),
    )
    remarks = [
        log_odds_text(model),
        *(_failures(wording, counted, tested) if tested else []),
    ]
    return Section("rules", "The rules", [table, *filter(None, remarks)], hint)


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
