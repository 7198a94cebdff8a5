"""A run's choice of columns, as it is stored under `columns` in its details."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from typing import Any

from sqlsq.db.statements import identifier
from sqlsq.dialects.aggregates import RowSource, subquery_of
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import HELPERS, Attribute, Columns, spell
from sqlsq.model.derivations import Aggregate, Computed, Derivation, Forecast, Link, Span
from sqlsq.store.runs import RunRecord

Record = dict[str, Any]
_LISTS = ("candidates", "derived", "dates", "inputs")
_NAMES = ("insisted", "texts", "symbols")
_OF_A_LINK = ("name", "source", "is_daily", "zone", "crowding")


def columns_record(columns: Columns) -> Record:
    record: Record = {
        "target": _attribute_record(columns.target),
        **{name: [*map(_attribute_record, getattr(columns, name))] for name in _LISTS},
        **{role: _attribute_record(attribute) for role, attribute in columns.helpers.items()},
        **{name: list(getattr(columns, name)) for name in _NAMES},
        "zone": columns.zone,
        "links": [*map(_link_record, columns.links)],
    }
    for stored, attribute in zip(record["derived"], columns.derived, strict=True):
        stored["expression"] = _expression(attribute)
    return record


def stored_columns(record: RunRecord) -> Columns:
    stored = record.details["columns"]
    reader = _Reader({})
    reader.links |= {link["name"]: reader.link(link) for link in stored.get("links", ())}
    parts: Record = {
        **{
            role: reader.attribute(stored[role])
            for role in ("target", *HELPERS)
            if stored.get(role)
        },
        **{name: tuple(map(reader.attribute, stored.get(name, ()))) for name in _LISTS},
        **{name: tuple(stored.get(name, ())) for name in _NAMES},
    }
    return Columns(**parts, links=tuple(reader.links.values()), zone=stored.get("zone", "UTC"))


def _expression(attribute: Attribute) -> str:
    """In DuckDB's SQL, over a row of the source."""
    if not isinstance(own := attribute.derivation, Aggregate):
        return Predicates().cells.plain(attribute)
    related = RowSource(identifier(own.link.name), Predicates())
    return subquery_of(own, RowSource("", Predicates()), related)


def _attribute_record(attribute: Attribute) -> Record:
    return {
        "name": attribute.name,
        "type": attribute.type,
        "position": attribute.position,
        "ordered": attribute.ordered,
        **({"special": [*map(spell, attribute.special)]} if attribute.special else {}),
        **(_derivation_record(attribute.derivation) if attribute.derivation else {}),
    }


def _derivation_record(own: Derivation) -> Record:
    if isinstance(own, Computed):
        inputs = [*map(_attribute_record, own.inputs)]
        return {"kind": own.kind, "inputs": inputs, "text": own.text, "zone": own.zone}
    if isinstance(own, Aggregate):
        return {
            "kind": own.kind,
            "link": own.link.name,
            "column": own.column and _attribute_record(own.column),
            "value": None if own.value is None else spell(own.value),
            "window": own.window and astuple(own.window),
            "is_ahead": own.is_ahead,
        }
    return {
        "outcome": _attribute_record(own.outcome),
        "comparison": own.comparison,
        "every": astuple(own.every),
        "history": [link.name for link in own.history],
        "moments": [*map(spell, own.moments)],
        "trained": own.trained,
    }


def _link_record(link: Link) -> Record:
    attributes = {name: getattr(link, name) for name in ("key", "own", "time", "moment")}
    return {
        **{name: getattr(link, name) for name in _OF_A_LINK},
        **{name: each and _attribute_record(each) for name, each in attributes.items()},
        "columns": [*map(_attribute_record, link.columns)],
    }


@dataclass
class _Reader:
    links: dict[str, Link]

    def attribute(self, stored: Mapping[str, Any]) -> Attribute:
        plain = Attribute(stored["name"], stored["type"], stored["position"], stored["ordered"])
        special = tuple(map(plain.parse, stored.get("special", ())))
        return replace(plain, special=special, derivation=self._derivation(stored))

    def link(self, stored: Mapping[str, Any]) -> Link:
        names = ("key", "own", "time", "moment")
        attributes: Record = {n: stored[n] and self.attribute(stored[n]) for n in names}
        columns = tuple(map(self.attribute, stored["columns"]))
        return Link(**{name: stored[name] for name in _OF_A_LINK}, **attributes, columns=columns)

    def _derivation(self, own: Mapping[str, Any]) -> Derivation | None:
        if "inputs" in own:
            inputs = tuple(map(self.attribute, own["inputs"]))
            return Computed(own["kind"], inputs, own["text"], own["zone"])
        if "link" in own:
            column = own["column"] and self.attribute(own["column"])
            value = None if own["value"] is None else column.parse(own["value"])
            link, window = self.links[own["link"]], own["window"] and Span(*own["window"])
            return Aggregate(own["kind"], link, column, value, window, own["is_ahead"])
        if "outcome" not in own:
            return None
        return Forecast(
            self.attribute(own["outcome"]),
            own["comparison"] and tuple(own["comparison"]),
            Span(*own["every"]),
            tuple(self.links[name] for name in own["history"]),
            tuple(map(datetime.fromisoformat, own["moments"])),
            own["trained"],
        )
