"""A run's choice of columns, as it is stored under `columns` in its details."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlsq.model.attributes import HELPERS, Attribute, Columns, spell
from sqlsq.store.runs import RunRecord


def columns_record(columns: Columns) -> dict[str, Any]:
    return {
        "target": _attribute_record(columns.target),
        "candidates": [*map(_attribute_record, columns.candidates)],
        **{role: _attribute_record(attribute) for role, attribute in columns.helpers.items()},
        "insisted": list(columns.insisted),
    }


def stored_columns(record: RunRecord) -> Columns:
    stored = record.details["columns"]

    helpers: dict[str, Any] = {
        role: _attribute(stored[role]) for role in HELPERS if stored.get(role)
    }
    return Columns(
        target=_attribute(stored["target"]),
        candidates=tuple(map(_attribute, stored["candidates"])),
        **helpers,
        insisted=tuple(stored["insisted"]),
    )


def _attribute_record(attribute: Attribute) -> dict[str, Any]:
    return {
        "name": attribute.name,
        "type": attribute.type,
        "position": attribute.position,
        "ordered": attribute.ordered,
        **({"special": [*map(spell, attribute.special)]} if attribute.special else {}),
    }


def _attribute(stored: Mapping[str, Any]) -> Attribute:
    plain = Attribute(stored["name"], stored["type"], stored["position"], stored["ordered"])
    return replace(plain, special=tuple(map(plain.parse, stored.get("special", ()))))
