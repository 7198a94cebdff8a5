"""The parts of a summary that tell which columns matter."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from sqlsq.core.errors import listing
from sqlsq.core.presentation import figure
from sqlsq.model.rules import Model, parts_of
from sqlsq.render.summary import Bars, Section
from sqlsq.store.runs import RunRecord

_SCORES = {"auc": "AUC", "accuracy": "accuracy", "r2": "R²"}
_MOST_NAMED = 3
_text = partial(figure, digits=3)


def importances(record: RunRecord) -> dict[str, float]:
    """The score lost when each column is shuffled, largest first. Runs of 0.1.0 have none."""
    stored = record.details.get("importance", {}).get("columns", ())
    return {each["attribute"]: each["lost"] for each in stored}


def importance_sections(record: RunRecord) -> list[Section]:
    if not (lost := importances(record)):
        return []
    largest = listing(f"{name} {_text(amount)}" for name, amount in lost.items())
    return [Section("importance", "Columns that matter", [f"{_measured(record)}: {largest}."])]


def column_sections(record: RunRecord, model: Model) -> list[Section]:
    """For a page. Where no importance was measured, it counts each column's rules."""
    if lost := importances(record):
        hint = f"{_measured(record)}, so that each row has the value of another."
        return [Section("importance", "Columns that matter", [Bars([*lost.items()], _text)], hint)]
    rules = Counter({attribute.name: 0 for attribute in model.attributes})
    for rule in model.rules:
        rules.update({part.attribute.name for part in parts_of(rule.body)})
    bars, hint = Bars(rules.most_common()), "How many rules test each column."
    return [Section("usage", "Columns that the rules use", [bars], hint)] if rules else []


def what_matters(record: RunRecord) -> Iterator[str]:
    if names := [name for name, lost in importances(record).items() if lost > 0][:_MOST_NAMED]:
        first, *rest = names
        yield f"What matters most is {first}{', then ' * bool(rest)}{' and '.join(rest)}."


def _measured(record: RunRecord) -> str:
    score = _SCORES[record.details["importance"]["score"]]
    return f"How far {score} falls on the training rows when a column is shuffled"
