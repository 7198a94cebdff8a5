"""A form for one case, with all that the page's script needs to score it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlsq.render.plots import Drawing

# How a cell is entered and compared. An `exact` number has more digits than a double may hold.
FieldKind = Literal["choice", "text", "exact", "double", "single", "date", "time", "timestamp"]


@dataclass(frozen=True)
class Field:
    name: str
    kind: FieldKind
    start: str
    choices: Sequence[str] = ()
    has_others: bool = False  # whether a value may be none of the choices
    special: Sequence[str] = ()  # codes that meet no threshold
    remark: str = ""


@dataclass(frozen=True)
class Scorer(Drawing):
    """`results` are the titles of what it shows, by their names in scorer.js."""

    fields: Sequence[Field]
    results: Mapping[str, str]
    model: Mapping[str, Any]

    @property
    def data(self) -> dict[str, Any]:
        return {"fields": [*map(vars, self.fields)], **self.model}
