"""A classifier's report: what it is and does, then the model, then the evidence."""

from collections.abc import Iterator
from typing import Any

from sqlsq.applying.audit import CLEARLY
from sqlsq.core.errors import listing, plural
from sqlsq.core.presentation import figure
from sqlsq.exchange.importing import IMPORT
from sqlsq.model.derivations import forecast_of
from sqlsq.model.rules import Model
from sqlsq.model.text import number_text
from sqlsq.render.summary import Summary
from sqlsq.runs.classifier.history import History
from sqlsq.runs.classifier.listing import failures, model_sections
from sqlsq.runs.classifier.of_columns import column_sections, what_matters
from sqlsq.runs.classifier.plane import plane_sections
from sqlsq.runs.classifier.scorer import scorer_sections
from sqlsq.runs.classifier.side_by_side import segment_sections
from sqlsq.runs.classifier.stored import StoredClassifier
from sqlsq.runs.classifier.summary import start_sections
from sqlsq.runs.classifier.wording import wording_of
from sqlsq.runs.classifier.wording.base import Wording, rows_name
from sqlsq.store.evaluations import load_segments
from sqlsq.store.monitoring import load_checks
from sqlsq.store.runs import RunRecord
from sqlsq.targets.figures import Evaluation

_STABLE = 0.5


def classifier_page(run: StoredClassifier) -> Summary:
    wording, evaluations = wording_of(run), run.evaluations
    record, model, train = run.record, wording.model, evaluations[0]
    tested = next((each for each in evaluations if not each.is_seen), None)
    judged, history = tested or train, History(model, load_checks(run.session, run.name))
    verdict, conditions = wording.verdict(judged), plural(model.condition_count, "condition")
    rules = "rule" if model.rule_count == 1 else "rules"
    return Summary(
        headline=[],
        data={},
        title=f"Rules that predict {record.target}",
        lead=_origin(record, train, tested),
        opening=[
            verdict.aim,
            *_outcome(model),
            *what_matters(record),
            verdict.achievement,
            *history.all_clear(),
        ],
        warnings=[*history.warnings(), *_doubts(wording, train, tested)],
        tiles=[*verdict.tiles, (figure(model.rule_count), f"{rules}, with {conditions}")],
        sections=[
            *history.log_sections(),
            *plane_sections(record.details, model),
            *model_sections(wording, train, tested),
            *wording.after_the_rules(train, tested),
            *scorer_sections(model, wording.input),
            *start_sections(record, judged),
            *verdict.drawings,
            *column_sections(record, model),
            *segment_sections(load_segments(run.session, run.name)),
            *wording.totals(evaluations, _rows_title)[:1],
            *wording.breakdown(judged)[-1:],
            *history.chart_sections(),
        ],
    )


def _origin(record: RunRecord, train: Evaluation, tested: Evaluation | None) -> str:
    is_imported = record.algorithm == IMPORT
    made = "Imported, and counted on" if is_imported else f"Learned by {record.algorithm} from"
    origin = f"{made} {plural(train.rows, 'row')} of {record.source}, the training rows."
    if tested is None or tested is train:
        return origin
    kept = ", which were kept aside" * (tested.part == "holdout")
    return f"{origin} Tested on {tested.rows:,} {rows_name(tested)}{kept}."


def _outcome(model: Model) -> Iterator[str]:
    """For a target that was made from later rows."""
    if forecast := forecast_of(model.target):
        name, outcome = model.target.name, forecast.outcome.name
        sign, bound = forecast.comparison or ("", 0)
        meaning = f"yes if {outcome} {sign} {number_text(bound)}" if sign else outcome
        yield f"A row is one entity at one moment, and its {name} is {meaning}."


def _rows_title(evaluation: Evaluation) -> str:
    is_flattered = evaluation.is_seen and evaluation.part == "test"
    return rows_name(evaluation) + ", which it learned from" * is_flattered


def _doubts(wording: Wording[Any], train: Evaluation, tested: Evaluation | None) -> Iterator[str]:
    yield from wording.record.details.get("doubts", ())
    if tested is None:
        yield "The rules have not been tested on other rows, where they may do worse."
    else:
        yield from wording.doubts(tested)
        if off := tested.miscalibration(CLEARLY):
            yield f"On the {rows_name(tested)}, {off}."
        yield from failures(wording, train, tested)
    shaky = [
        str(number)
        for number, rule in enumerate(wording.model.rules, start=1)
        if rule.stability is not None and rule.stability < _STABLE
    ]
    if shaky:
        yield (
            "Seldom found again when learning from a random half of the training rows:"
            f" rule {listing(shaky)}."
        )
