"""A classifier's rules and how well they do, for a terminal and a notebook."""

from sqlsq.core.errors import plural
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
from sqlsq.runs.classifier.of_columns import importance_sections, importances
from sqlsq.runs.classifier.rule_table import RuleTable
from sqlsq.runs.classifier.side_by_side import estimates_listing, segment_sections
from sqlsq.runs.classifier.stored import StoredClassifier
from sqlsq.runs.classifier.wording import wording_of
from sqlsq.runs.classifier.wording.base import part_name, rows_name
from sqlsq.store.evaluations import StoredSegment
from sqlsq.store.runs import RunRecord
from sqlsq.targets.figures import Estimate, Evaluation

_FOR_IMPORT = ("classes", "event", "target_kind")


def classifier_summary(run: StoredClassifier) -> Summary:
    wording, evaluations = wording_of(run), run.evaluations
    record, model = run.record, wording.model
    train = evaluations[0]
    tested = next((each for each in evaluations if not each.is_seen), None)
    judged, rows = tested or train, plural(train.rows, "row")
    searched = record.details.get("searched_rows", train.rows)
    sampled = (
        f" A sample of {searched:,} rows was searched." if record.details.get("is_sampled") else ""
    )
    conditions = plural(model.condition_count, "condition")
    return Summary(
        headline=[
            f"Run {record.run}: {record.algorithm} for {event_text(model)},"
            f" on {rows} of {record.source}, in {record.seconds:.2f} s",
            f"{plural(model.rule_count, 'rule')} with {conditions}."
            f" {resolution_text(model)}{sampled}",
            wording.headline(judged),
        ],
        sections=[
            *rules_sections(wording, train, tested),
            *start_sections(record, judged),
            *importance_sections(record),
        ],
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
    return [Section("start", "Beside the starting rules", [table], "With 95% intervals.")]


def evaluation_summary(run: StoredClassifier, evaluation: Evaluation, by: str | None) -> Summary:
    """By segments, it shows only those."""
    wording, record = wording_of(run), run.record
    segments = [
        StoredSegment(evaluation.source, by or "", name, own.rows, own.estimates())
        for name, own in evaluation.segments.items()
    ]
    sections = segment_sections(segments) or [
        *wording.totals([evaluation], part_name),
        *wording.breakdown(evaluation),
        *rules_sections(wording, evaluation, None),
    ]
    return Summary(
        [f"Run {record.run} on {evaluation.source}", wording.headline(evaluation)],
        [*sections, Section("findings", "What stands out", evaluation.findings)],
        {"run": record.run, **evaluation.with_segments()},
    )
