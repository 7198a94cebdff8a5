"""The parts of a summary that tell which columns matter."""

from collections import Counter
from functools import partial

from sqlsq.core.errors import listing
from sqlsq.core.presentation import figure
from sqlsq.model.rules import Model, parts_of
from sqlsq.render.summary import Bars, Block, Section
from sqlsq.store.runs import RunRecord

_SCORES = {"auc": "AUC", "accuracy": "accuracy", "r2": "R²"}


def importances(record: RunRecord) -> dict[str, float]:
    """The score lost without each column, largest first. Runs of 0.1.0 have none."""
    stored = record.details.get("importance", {}).get("columns", ())
    return {each["attribute"]: each["lost"] for each in stored}


def column_sections(record: RunRecord, model: Model) -> list[Section]:
    rules = Counter({attribute.name: 0 for attribute in model.attributes})
    for rule in model.rules:
        rules.update({part.attribute.name for part in parts_of(rule.body)})
    bars, hint = Bars(rules.most_common()), "How many rules test each column."
    usage = Section("usage", "Columns that the rules use", [bars], hint, is_narrow=True)
    lost = importances(record)
    if not lost:
        return [usage]
    score, text = _SCORES[record.details["importance"]["score"]], partial(figure, digits=3)
    largest = listing(f"{name} {text(amount)}" for name, amount in lost.items())
    blocks: list[Block] = [
        Bars([*lost.items()], text),
        f"How far {score} falls on the training rows when a column is shuffled: {largest}.",
    ]
    hint = "Its conditions are answered by another row, drawn at random from the training rows."
    return [
        Section("importance", "Columns that matter", blocks, hint, is_narrow=True, is_brief=True),
        usage,
    ]
