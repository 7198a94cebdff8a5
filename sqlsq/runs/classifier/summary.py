"""A classifier's rules, and how well they do."""

from collections.abc import Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from sqlsq.core.errors import plural
from sqlsq.core.presentation import figure, percent
from sqlsq.exchange.importing import IMPORT
from sqlsq.model.evaluation import AnyEvaluation, Evaluation, NumberEvaluation
from sqlsq.model.gains import interval
from sqlsq.model.rules import Model
from sqlsq.model.text import (
    RESOLUTION_TEXT,
)
from sqlsq.render.plots import amount_text
from sqlsq.render.summary import (
    Listing,
    Section,
    Series,
    Summary,
    words,
)
from sqlsq.runs.classifier.listing import rules_section
from sqlsq.runs.classifier.of_classes import confusion_section, precision_plot, totals
from sqlsq.runs.classifier.of_columns import column_sections, importances
from sqlsq.runs.classifier.of_events import (
    calibration,
    calibration_section,
    event_sentence,
    event_tiles,
    gains_section,
    points_section,
)
from sqlsq.runs.classifier.of_numbers import (
    effects_section,
    number_sentence,
    number_tiles,
)
from sqlsq.runs.classifier.parts import rows_name
from sqlsq.runs.classifier.plane import plane_sections
from sqlsq.runs.classifier.rule_table import RuleTable
from sqlsq.store.runs import RunRecord
from sqlsq.training.options import OPERATING_POINTS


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
            effects_section(model, train) if model.is_number else precision_plot(model),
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
            rules_section(record, model, train, tested),
            *([points_section(model, train, tested)] if has_points else []),
            *plane_sections(record.details, model),
            *drawings,
            *totals(evaluations),
            *([] if model.is_number else [confusion_section(judged)]),
        ],
        data={
            "rules": RuleTable.of(model).records(),
            "importances": importances(record),
            "evaluations": [evaluation.to_dict() for evaluation in evaluations],
        },
    )


def evaluation_summary(record: RunRecord, model: Model, evaluation: AnyEvaluation) -> Summary:
    sections = totals([evaluation])
    if isinstance(evaluation, Evaluation):
        by_class = [
            words("class", attrgetter("name")),
            *(Series(name, attrgetter(name)) for name in ("rows", "predicted")),
            *(Series(name, attrgetter(name), percent) for name in ("precision", "recall")),
            Series("lift", attrgetter("lift"), partial(figure, digits=2)),
        ]
        sections += [
            Section("classes", "Class by class", [Listing(by_class, evaluation.classes)]),
            confusion_section(evaluation),
        ]
    return Summary(
        [f"Run {record.run} on {evaluation.source}", *_verdict(record, model, evaluation)[0]],
        [*sections, rules_section(record, model, evaluation, None)],
        {"run": record.run, **evaluation.to_dict()},
    )


def _verdict(
    record: RunRecord, model: Model, judged: AnyEvaluation
) -> tuple[list[str], list[tuple[str, str]], list[Section]]:
    """The figures that fit the question: as a sentence, as tiles and as drawings."""
    name = rows_name(judged)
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
