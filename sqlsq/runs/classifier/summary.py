"""A classifier's rules, and how well they do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import attrgetter, itemgetter
from typing import Any

from sqlsq.core.errors import listing, plural
from sqlsq.core.presentation import figure, fine_percent, percent
from sqlsq.exchange.importing import IMPORT
from sqlsq.model.attributes import spell
from sqlsq.model.covers import continues_a_cover, has_covers
from sqlsq.model.evaluation import AnyEvaluation, Evaluation, NumberEvaluation, share
from sqlsq.model.gains import interval
from sqlsq.model.rules import AllOf, AtLeast, Model, Resolution, Rule
from sqlsq.model.text import (
    RESOLUTION_TEXT,
    body_parts,
    conclusion_text,
    log_odds_text,
    opening_word,
    rule_text,
)
from sqlsq.render.plots import Plot, Point, amount_axis, amount_text, category_colour, share_axis
from sqlsq.render.summary import (
    Listing,
    Matrix,
    Phrase,
    Section,
    Series,
    Summary,
    Words,
    words,
)
from sqlsq.runs.classifier.of_columns import column_sections, importances
from sqlsq.runs.classifier.of_events import (
    calibration,
    calibration_section,
    event_sentence,
    event_tiles,
    event_totals,
    gains_section,
    points_section,
    rate_series,
    tier_series,
)
from sqlsq.runs.classifier.of_numbers import (
    effects_section,
    mean_series,
    number_sentence,
    number_tiles,
    number_totals,
)
from sqlsq.runs.classifier.plane import plane_sections
from sqlsq.runs.classifier.rule_table import RuleTable
from sqlsq.store.runs import RunRecord
from sqlsq.training.options import OPERATING_POINTS

_LONGEST_TITLE = 160
_MUCH_WORSE = 0.75  # of a rule's precision in training
_AFTER_A_VOTE = re.compile(r"(?<=\d,) ")


def classifier_summary(record: RunRecord, model: Model, evaluations: Sequence[Any]) -> Summary:
    train = evaluations[0]
    tested = next((each for each in evaluations if not each.is_seen), None)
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
    sentences, tiles, drawings = _verdict(record, model, judged)
    if model.attributes:
        drawings += [
            effects_section(model, train) if model.is_number else _plot(model),
            *column_sections(record, model),
        ]
    has_points = model.scale != 1 and model.event is not None
    return Summary(
        headline=[
            f"Run {record.run}: {record.algorithm} for {record.target},"
            f" on {rows} of {record.source}{sampled}, in {record.seconds:.2f} s",
            f"{plural(model.rule_count, 'rule')} with {conditions}."
            f" {RESOLUTION_TEXT[model.resolution]}",
            *sentences,
        ],
        title=f"Rules that predict {record.target}",
        lead=f"{origin} {rows} of {record.source}.{untested}",
        tiles=[
            *tiles,
            (
                figure(model.rule_count),
                f"{'rule' if model.rule_count == 1 else 'rules'}, with {conditions}",
            ),
        ],
        sections=[
            _rules(record, model, train, tested),
            *([points_section(model, train, tested)] if has_points else []),
            *plane_sections(record.details, model),
            *drawings,
            *_totals(evaluations),
            *([] if model.is_number else [_confusion(judged)]),
        ],
        data={
            "rules": RuleTable.of(model).records(),
            "importances": importances(record),
            "evaluations": [evaluation.to_dict() for evaluation in evaluations],
        },
    )


def evaluation_summary(record: RunRecord, model: Model, evaluation: AnyEvaluation) -> Summary:
    sections = _totals([evaluation])
    if isinstance(evaluation, Evaluation):
        by_class = [
            words("class", attrgetter("name")),
            *(Series(name, attrgetter(name)) for name in ("rows", "predicted")),
            *(Series(name, attrgetter(name), percent) for name in ("precision", "recall")),
            Series("lift", attrgetter("lift"), partial(figure, digits=2)),
        ]
        sections += [
            Section("classes", "Class by class", [Listing(by_class, evaluation.classes)]),
            _confusion(evaluation),
        ]
    return Summary(
        [f"Run {record.run} on {evaluation.source}", *_verdict(record, model, evaluation)[0]],
        [*sections, _rules(record, model, evaluation, None)],
        {"run": record.run, **evaluation.to_dict()},
    )


def _verdict(
    record: RunRecord, model: Model, judged: AnyEvaluation
) -> tuple[list[str], list[tuple[str, str]], list[Section]]:
    """The figures that fit the question: as a sentence, as tiles and as drawings."""
    name = _rows_name(judged)
    if isinstance(judged, NumberEvaluation):
        plot = calibration(judged.bands, "Predicted", "Actual mean", amount_text, f"On the {name},")
        return [number_sentence(judged, name)], number_tiles(judged, name), [plot]
    if (gains := judged.gains) and gains.auc is not None:
        has_point = any(record.parameters.get(option) for option in OPERATING_POINTS)
        about = judged, gains, has_point, name
        return (
            [event_sentence(*about)],
            event_tiles(*about),
            [gains_section(*about), calibration_section(gains, name)],
        )
    low, high = interval(judged.correct, judged.rows)
    tiles: list[tuple[str, str]] = [
        (percent(judged.accuracy), f"right on {judged.rows:,} {name} ({low:.0%} to {high:.0%})"),
        (percent(judged.baseline), f"right by always guessing {judged.majority_class}"),
    ]
    return [], tiles, []


def _rules(record: RunRecord, model: Model, counted: Any, tested: Any) -> Section:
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
        hint += f" *{tested.part.capitalize()}* is the same on the {_rows_name(tested)}."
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
        yield f"Much worse on the {_rows_name(tested)} than in training: rule {listing(failed)}."
    if idle:
        yield f"Untested, as none of the {_rows_name(tested)} is covered: rule {listing(idle)}."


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


def _totals(evaluations: Sequence[Any]) -> list[Section]:
    if isinstance(evaluations[0], NumberEvaluation):
        return [number_totals(evaluations, _part_name)]

    def share_of(title: str, rows: str) -> Series:
        return Series(title, lambda line: share(getattr(line[1], rows), line[1].rows), percent)

    # A name, the figures, and the number of rows behind them.
    lines = [(_part_name(each), each, each.rows) for each in evaluations]
    lines += [(f"{_part_name(e)}, weighted", e.weighted, e.rows) for e in evaluations if e.weighted]
    series = [
        words("", itemgetter(0)),
        Series("rows", itemgetter(2)),
        share_of("right", "correct"),
        share_of("wrong", "wrong"),
        share_of("unclassified", "unclassified"),
        Series("balanced", lambda line: line[1].balanced_accuracy, percent),
        Series(
            f"baseline: always {evaluations[0].majority_class}",
            lambda line: line[1].baseline,
            percent,
        ),
    ]
    hint = "*Balanced* gives every class the same say, however rare."
    accuracy = Section("accuracy", "How often it is right", [Listing(series, lines)], hint)
    return [event_totals(evaluations, _part_name), accuracy] if evaluations[0].gains else [accuracy]


def _confusion(evaluation: Evaluation) -> Section:
    guesses = [*evaluation.known_classes, *([None] if evaluation.unclassified else [])]
    actual = [score.name for score in evaluation.classes]
    matrix = Matrix(_part_name(evaluation), actual, guesses, evaluation.confusion)
    hint = f"The {_rows_name(evaluation)}, by their actual class and their prediction."
    return Section("confusion", "What is taken for what", [matrix], hint)


def _part_name(evaluation: AnyEvaluation) -> str:
    return f"test: {evaluation.source}" if evaluation.part == "test" else evaluation.part


def _rows_name(evaluation: AnyEvaluation) -> str:
    own = {"train": "training rows", "holdout": "held-out rows"}
    return own.get(evaluation.part, f"rows of {evaluation.source}")
