"""A classifier's rules, and how well they do."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter

from sqlsq.core.errors import plural
from sqlsq.core.presentation import figure, percent
from sqlsq.exchange.importing import IMPORT
from sqlsq.model.attributes import spell
from sqlsq.model.covers import continues_a_cover, has_covers
from sqlsq.model.evaluation import Evaluation, share
from sqlsq.model.rules import AllOf, AtLeast, Model, Resolution, Rule, parts_of
from sqlsq.model.text import RESOLUTION_TEXT, body_parts, conclusion_text, opening_word, rule_text
from sqlsq.render.plots import Plot, Point, amount_axis, category_colour, share_axis
from sqlsq.render.summary import (
    Bars,
    Listing,
    Matrix,
    Phrase,
    Section,
    Series,
    Summary,
    Words,
    words,
)
from sqlsq.runs.classifier.plane import plane_sections
from sqlsq.runs.classifier.rule_table import RuleTable
from sqlsq.store.runs import RunRecord

_LONGEST_TITLE = 160
_AFTER_A_VOTE = re.compile(r"(?<=\d,) ")


def classifier_summary(
    record: RunRecord, model: Model, evaluations: Sequence[Evaluation]
) -> Summary:
    train, *others = evaluations
    # Rows that the run learned from are no test, even if they were given to `evaluate`.
    tested = next((e for e in others if e.part == "holdout" or e.source != record.source), None)
    judged, rows = tested or train, plural(train.rows, "row")
    searched = record.details.get("searched_rows", train.rows)
    sampled = f" (a sample of {searched:,} searched)" if record.details.get("is_sampled") else ""
    conditions = plural(model.condition_count, "condition")
    origin = (
        "Imported, and counted on"
        if record.algorithm == IMPORT
        else f"Learned by {record.algorithm} from"
    )
    untested = (
        "" if tested else " They have not been tested on other rows, where they may do worse."
    )
    used = len(model.attributes)
    return Summary(
        headline=[
            f"Run {record.run}: {record.algorithm} for {record.target},"
            f" on {rows} of {record.source}{sampled}, in {record.seconds:.2f} s",
            f"{plural(model.rule_count, 'rule')} with {conditions}."
            f" {RESOLUTION_TEXT[model.resolution]}",
        ],
        title=f"Rules that predict {record.target}",
        lead=f"{origin} {rows} of {record.source}.{untested}",
        tiles=[
            (percent(judged.accuracy), f"right on {judged.rows:,} {_rows_name(judged)}"),
            (percent(judged.baseline), f"right by always guessing {judged.majority_class}"),
            (
                figure(model.rule_count),
                f"{'rule' if model.rule_count == 1 else 'rules'}, with {conditions}",
            ),
            (figure(used), "column is used" if used == 1 else "columns are used"),
        ],
        sections=[
            _rules(model, train, tested, has_covers(model, record.algorithm)),
            *plane_sections(record.details, model),
            *([_plot(model), _usage(model)] if used else []),
            _totals(evaluations),
            _confusion(judged),
        ],
        data={
            "rules": RuleTable.of(model).records(),
            "evaluations": [evaluation.to_dict() for evaluation in evaluations],
        },
    )


def evaluation_summary(run: str, model: Model, evaluation: Evaluation) -> Summary:
    by_class = Listing(
        [
            words("class", attrgetter("name")),
            *(Series(name, attrgetter(name)) for name in ("rows", "predicted")),
            *(Series(name, attrgetter(name), percent) for name in ("precision", "recall")),
            Series("lift", attrgetter("lift"), partial(figure, digits=2)),
        ],
        evaluation.classes,
    )
    sections = [
        _totals([evaluation]),
        Section("classes", "Class by class", [by_class]),
        _confusion(evaluation),
        _rules(model, evaluation, None),
    ]
    return Summary(
        [f"Run {run} on {evaluation.source}"], sections, {"run": run, **evaluation.to_dict()}
    )


def _rules(
    model: Model, counted: Evaluation, tested: Evaluation | None, as_covers: bool = False
) -> Section:
    scores = counted.rules
    series = [
        Series("#", lambda at: at + 1, int, kind="number"),
        words("rule", partial(_cover_words if as_covers else _rule_words, model)),
        Series(
            "covered",
            lambda at: scores[at].covered,
            whole=max((s.covered for s in scores), default=0),
        ),
        Series("correct", lambda at: scores[at].correct),
        Series("precision", lambda at: scores[at].precision, percent, whole=1),
    ]
    reach = (
        "reach a rule and meet it" if model.resolution is Resolution.FIRST_MATCH else "meet a rule"
    )
    hint = (
        f"{RESOLUTION_TEXT[model.resolution]} *Covered* counts the training rows that {reach},"
        " and *precision* is the share of them that have its class."
    )
    if tested:
        series.append(Series(tested.part, lambda at: tested.rules[at].precision, percent, whole=1))
        hint += f" *{tested.part.capitalize()}* is the same share on the {_rows_name(tested)}."
    listing = Listing(
        series,
        range(len(scores)),
        noun=None if as_covers else "rules",  # Sorting would tear a cover apart.
        anchor="rule",
        colour=lambda at: category_colour(model.rules[at].label),
    )
    return Section("rules", "The rules", [listing], hint)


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


def _plot(model: Model) -> Section:
    def title(number: int, rule: Rule) -> str:
        text = rule_text(model, rule)
        short = text if len(text) <= _LONGEST_TITLE else f"{text[:_LONGEST_TITLE]}…"
        return (
            f"Rule {number}: {plural(rule.covered, 'row')}, {percent(rule.precision)} right."
            f" {short}"
        )

    points = [
        Point(
            rule.covered, rule.precision, title(at, rule), f"rule-{at}", category_colour(rule.label)
        )
        for at, rule in enumerate(model.rules, start=1)
        if rule.precision is not None
    ]
    x = amount_axis("Rows covered", (point.x for point in points))
    y = share_axis("Precision", (point.y for point in points))
    plot = Plot(x, y, points, legend=[*map(spell, model.classes)])
    hint = "Each dot is a rule, and the best are at the top right. Click one to find it above."
    return Section("plot", "Coverage against precision", [plot], hint, is_narrow=True)


def _usage(model: Model) -> Section:
    rules = Counter({attribute.name: 0 for attribute in model.attributes})
    for rule in model.rules:
        rules.update({part.attribute.name for part in parts_of(rule.body)})
    bars, hint = Bars(rules.most_common()), "How many rules test each column."
    return Section("usage", "Columns that the rules use", [bars], hint, is_narrow=True)


def _totals(evaluations: Sequence[Evaluation]) -> Section:
    def share_of(title: str, rows: str) -> Series:
        return Series(title, lambda each: share(getattr(each, rows), each.rows), percent)

    series = [
        words("", _part_name),
        Series("rows", attrgetter("rows")),
        share_of("right", "correct"),
        share_of("wrong", "wrong"),
        share_of("unclassified", "unclassified"),
        Series("balanced", attrgetter("balanced_accuracy"), percent),
        Series(
            f"baseline: always {evaluations[0].majority_class}", attrgetter("baseline"), percent
        ),
    ]
    hint = "*Balanced* gives every class the same say, however rare."
    return Section("accuracy", "How often it is right", [Listing(series, evaluations)], hint)


def _confusion(evaluation: Evaluation) -> Section:
    guesses = [*evaluation.known_classes, *([None] if evaluation.unclassified else [])]
    actual = [score.name for score in evaluation.classes]
    matrix = Matrix(_part_name(evaluation), actual, guesses, evaluation.confusion)
    hint = f"The {_rows_name(evaluation)}, by their actual class and their prediction."
    return Section("confusion", "What is taken for what", [matrix], hint)


def _part_name(evaluation: Evaluation) -> str:
    return f"test: {evaluation.source}" if evaluation.part == "test" else evaluation.part


def _rows_name(evaluation: Evaluation) -> str:
    own = {"train": "training rows", "holdout": "held-out rows"}
    return own.get(evaluation.part, f"rows of {evaluation.source}")
