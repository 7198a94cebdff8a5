"""A classifier's rules, and how well they do."""

from sqlsq.core.errors import plural
from sqlsq.core.presentation import figure
from sqlsq.exchange.importing import IMPORT
from sqlsq.exchange.writing import bare_document
from sqlsq.model.text import (
    definition_lines,
    event_text,
    resolution_text,
    scale_lines,
)
from sqlsq.render.summary import (
    Section,
    Summary,
)
from sqlsq.runs.classifier.listing import rules_sections
from sqlsq.runs.classifier.of_columns import column_sections, importances
from sqlsq.runs.classifier.plane import plane_sections
from sqlsq.runs.classifier.rule_table import RuleTable
from sqlsq.runs.classifier.side_by_side import estimates_listing, segment_sections
from sqlsq.runs.classifier.stored import StoredClassifier
from sqlsq.runs.classifier.wording import wording_of
from sqlsq.runs.classifier.wording.base import rows_name
from sqlsq.store.evaluations import StoredSegment, load_segments
from sqlsq.store.runs import RunRecord
from sqlsq.targets.figures import Estimate, Evaluation

_FOR_IMPORT = ("classes", "event", "target_kind")


def classifier_summary(run: StoredClassifier) -> Summary:
    wording, evaluations = wording_of(run), run.evaluations
    record, model, segments = run.record, wording.model, load_segments(run.session, run.name)
    train = evaluations[0]
    tested = next((each for each in evaluations if not each.is_seen), None)
    judged, rows = tested or train, plural(train.rows, "row")
    searched = record.details.get("searched_rows", train.rows)
    sampled = (
        f" A sample of {searched:,} rows was searched." if record.details.get("is_sampled") else ""
    )
    conditions = plural(model.condition_count, "condition")
    origin = (
        "Imported, and counted on"
        if record.algorithm == IMPORT
        else f"Learned by {record.algorithm} from"
    )
    untested = (
        "" if tested else " They have not been tested on other rows, where they may do worse."
    )
    sentences, tiles, drawings = wording.verdict(judged)
    if model.attributes:
        drawings += [wording.rule_picture(train), *column_sections(record, model)]
    return Summary(
        headline=[
            f"Run {record.run}: {record.algorithm} for {event_text(model)},"
            f" on {rows} of {record.source}, in {record.seconds:.2f} s",
            f"{plural(model.rule_count, 'rule')} with {conditions}."
            f" {resolution_text(model)}{sampled}",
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
            *rules_sections(wording, train, tested),
            *start_sections(record, judged),
            *wording.after_the_rules(train, tested),
            *plane_sections(record.details, model),
            *drawings,
            *segment_sections(segments),
            *wording.totals(evaluations),
            *wording.breakdown(judged)[-1:],
        ],
        is_brief=True,
        data={
            **{key: said for key, said in bare_document(model).items() if key in _FOR_IMPORT},
            "definitions": [*definition_lines(model), *scale_lines(model)],
            "bands": [vars(score) | {"rate": score.rate} for score in train.band_scores],
            "rules": RuleTable.of(model).records(),
            "importances": importances(record),
            "evaluations": [evaluation.to_dict() for evaluation in evaluations],
        },
    )


def start_sections(record: RunRecord, judged: Evaluation) -> list[Section]:
    """The result beside the rules that it started from."""
    if not (start := record.details.get("start")):
        return []
    before = {name: Estimate(*each) for name, each in start["estimates"].items()}
    lines = [("starting rules", judged.rows, before), ("this run", judged.rows, judged.estimates())]
    table = estimates_listing(f"on the {rows_name(judged)}", lines)
    return [Section("start", "Beside the starting rules", [table], is_brief=True)]


def evaluation_summary(run: StoredClassifier, evaluation: Evaluation, by: str | None) -> Summary:
    """By segments, it shows only those."""
    wording, record = wording_of(run), run.record
    segments = [
        StoredSegment(evaluation.source, by or "", name, own.rows, own.estimates())
        for name, own in evaluation.segments.items()
    ]
    sections = segment_sections(segments) or [
        *wording.totals([evaluation]),
        *wording.breakdown(evaluation),
        *rules_sections(wording, evaluation, None),
    ]
    return Summary(
        [f"Run {record.run} on {evaluation.source}", *wording.verdict(evaluation).sentences],
        [*sections, Section("findings", "What stands out", evaluation.findings)],
        {"run": record.run, **evaluation.with_segments()},
    )
