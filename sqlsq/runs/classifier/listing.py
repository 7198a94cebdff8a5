"""A classifier's rules as a table, each with its figures."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from sqlsq.core.errors import listing
from sqlsq.core.presentation import fine_percent, percent
from sqlsq.model.covers import continues_a_cover, has_covers
from sqlsq.model.evaluation import AnyEvaluation, Evaluation
from sqlsq.model.gains import interval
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
from sqlsq.runs.classifier.of_events import rate_series, tier_series
from sqlsq.runs.classifier.of_numbers import mean_series
from sqlsq.runs.classifier.parts import rows_name
from sqlsq.store.runs import RunRecord

_MUCH_WORSE = 0.75  # of a rule's precision in training
_AFTER_A_VOTE = re.compile(r"(?<=\d,) ")


def rules_section(record: RunRecord, model: Model, counted: Any, tested: Any) -> Section:
    scores, is_list = counted.rules, model.resolution is Resolution.FIRST_MATCH
    as_covers = has_covers(model, record.algorithm)
    is_ranked = bool(record.details.get("ranks"))
    reach = "reach a rule and meet it" if is_list else "meet a rule"
    if model.is_number:
        figures, meaning = mean_series(counted, tested), "*mean* is that of the target in them"
    elif is_ranked:
        figures = (tier_series if is_list else rate_series)(counted, tested)
        meaning = f"*rate* is the share of them that are {counted.event}"
        meaning += (
            ". *Flagged* and *caught* are the shares of all rows and all events down to a rule"
            if is_list
            else ""
        )
    else:
        figures, meaning = (
            _precision_series(counted, tested),
            "*precision* is the share of them that have its class",
        )
    flagged = (
        [at for at, rule in enumerate(model.rules) if rule.label == model.event]
        if is_ranked and is_list
        else []
    )

    def text(at: int) -> Words:
        own = (_cover_words if as_covers else _rule_words)(model, at)
        return replace(own, remark="flagging ends here") if at in flagged[-1:] else own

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
        *(_failures(model, counted, tested, is_ranked) if tested else []),
    ]
    return Section("rules", "The rules", [table, *filter(None, remarks)], hint)


def _precision_series(counted: Evaluation, tested: Evaluation | None) -> list[Series]:
    series = [
        Series("correct", lambda at: counted.rules[at].correct),
        Series("precision", lambda at: counted.rules[at].precision, percent, whole=1),
    ]
    if counted.weights:
        series.append(
            Series("weighted", lambda at: counted.rules[at].weighted_precision, percent, whole=1)
        )
    if tested:
        series.append(Series(tested.part, lambda at: tested.rules[at].precision, percent, whole=1))
    return series


def _failures(
    model: Model, trained: AnyEvaluation, tested: AnyEvaluation, is_ranked: bool
) -> Iterator[str]:
    """Rules that do clearly and much worse on unseen rows, and rules that none of those reach."""
    failed, idle = [], []
    for rule, then, now in zip(model.rules, trained.rules, tested.rules, strict=True):
        hits, rows, expected = float(now.correct), float(now.covered), then.precision or 0
        if is_ranked:
            hits, rows, expected = now.events or 0, now.observations or 0, then.rate or 0
        is_judged = not (
            rule.is_default or model.resolution is Resolution.SUMMED_WEIGHTS or model.is_number
        )
        if not now.covered and not rule.is_default:
            idle.append(str(now.rule))
        elif (
            is_judged
            and rows
            and interval(hits, rows)[1] < expected
            and hits < _MUCH_WORSE * expected * rows
        ):
            failed.append(
                f"{now.rule} ({fine_percent(hits / rows)} against {fine_percent(expected)})"
            )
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
