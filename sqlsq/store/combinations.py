"""Stores the combinations of rules that vote under covered-rows, and reads them back."""

from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal

from sqlsq.db.session import Session
from sqlsq.model.attributes import spell
from sqlsq.model.rules import ZERO, Combination, Model
from sqlsq.store.runs import insert_rows, rows_of_run


def store_combinations(session: Session, run: str, model: Model) -> None:
    records = (
        {
            "rules": each.rules,
            "class": spell(model.classes[label]),
            "count": spell(each.counts.get(label, ZERO)),
            "weight": spell(each.weights.get(label, ZERO)),
        }
        for each in model.combinations
        for label in sorted({*each.weights, *each.counts})
    )
    insert_rows(session, "stored_combinations", run, records)


def load_combinations(
    session: Session, run: str, labels: Mapping[str, int]
) -> tuple[Combination, ...]:
    """`labels` are the classes' positions, by their stored names."""
    found: dict[tuple[int, ...], dict[str, dict[int, Decimal]]]
    found = defaultdict(lambda: {"weight": {}, "count": {}})
    for row in rows_of_run(session, "stored_combinations", run, "rules, class"):
        for kind, by_class in found[tuple(row["rules"])].items():
            if row[kind]:
                by_class[labels[row["class"]]] = row[kind]
    return tuple(Combination(rules, own["weight"], own["count"]) for rules, own in found.items())
