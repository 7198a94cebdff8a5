"""A classifier's rules, and how well they do."""

from collections.abc import Sequence
from typing import Any

from sqlsq.core.errors import plural
from sqlsq.core.presentation import figure
from sqlsq.exchange.importing import IMPORT
from sqlsq.model.rules import Model
from sqlsq.model.text import (
    RESOLUTION_TEXT,
)
from sqlsq.render.summary import (
    Summary,
)
from sqlsq.runs.classifier.listing import rules_section
from sqlsq.runs.classifier.of_columns import column_sections, importances
from sqlsq.runs.classifier.plane import plane_sections
from sqlsq.runs.classifier.rule_table import RuleTable
from sqlsq.runs.classifier.wording import wording_of
from sqlsq.store.runs import RunRecord
from sqlsq.targets.figures import Evaluation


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
    wording = wording_of(record, model)
    sentences, tiles, drawings = wording.verdict(judged)
    if model.attributes:
        drawings += [wording.rule_picture(train), *column_sections(record, model)]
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
            rules_section(wording, train, tested),
            *wording.after_the_rules(train, tested),
            *plane_sections(record.details, model),
            *drawings,
            *wording.totals(evaluations),
            *wording.breakdown(judged)[-1:],
        ],
        data={
            "rules": RuleTable.of(model).records(),
            "importances": importances(record),
            "evaluations": [evaluation.to_dict() for evaluation in evaluations],
        },
    )


def evaluation_summary(record: RunRecord, model: Model, evaluation: Evaluation) -> Summary:
    wording = wording_of(record, model)
    sections = [*wording.totals([evaluation]), *wording.breakdown(evaluation)]
    return Summary(
        [f"Run {record.run} on {evaluation.source}", *wording.verdict(evaluation).sentences],
        [*sections, rules_section(wording, evaluation, None)],
        {"run": record.run, **evaluation.to_dict()},
    )
