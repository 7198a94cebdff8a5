"""A run's rules as a list that shows itself as a table, in a terminal and in a notebook."""

from dataclasses import asdict, dataclass, fields
from importlib import import_module
from operator import attrgetter
from typing import Any, Self

from sqlsq.core.presentation import amount, percent
from sqlsq.model.rules import Model, Resolution
from sqlsq.model.text import effect_of
from sqlsq.render.notebook import listing_html
from sqlsq.render.summary import Listing, Series, words
from sqlsq.render.terminal import listing_lines
from sqlsq.store.classifiers import rule_records


@dataclass(frozen=True)
class StoredRule:
    """A row of sq.rules. `label` is its column `class`."""

    rule: int
    label: str
    text: str
    predicate: str
    conditions: int
    covered: int
    correct: int | None
    precision: float | None
    argument: str | None
    points: float | None = None
    mean: float | None = None
    factor: float | None = None
    stability: float | None = None
    origin: str | None = None

    def __str__(self) -> str:
        return self.text


class RuleTable(list[StoredRule]):
    @classmethod
    def of(cls, model: Model) -> Self:
        shared = (
            "rule",
            "text",
            "predicate",
            "conditions",
            "covered",
            "correct",
            "argument",
            "mean",
            "stability",
            "origin",
        )
        multiplies = model.resolution is Resolution.MULTIPLIED_FACTORS
        return cls(
            StoredRule(
                label=row["class"],
                precision=rule.precision,
                points=float(effect_of(model, rule)) if model.has_points else None,
                factor=float(effect_of(model, rule)) if multiplies else None,
                **{k: row[k] for k in shared},
            )
            for row, rule in zip(rule_records(model), model.rules, strict=True)
        )

    def records(self) -> list[dict[str, Any]]:
        """With the column names of sq.rules: ready for a data frame or for JSON."""
        return [
            {"class" if key == "label" else key: value for key, value in asdict(rule).items()}
            for rule in self
        ]

    def to_pandas(self) -> Any:
        return import_module("pandas").DataFrame(self._columns())

    def to_polars(self) -> Any:
        return import_module("polars").DataFrame(self._columns())

    def to_arrow(self) -> Any:
        return import_module("pyarrow").table(self._columns())

    def _columns(self) -> dict[str, list[Any]]:
        return {
            "class" if name == "label" else name: [getattr(rule, name) for rule in self]
            for name in (field.name for field in fields(StoredRule))
        }

    def _listing(self) -> Listing:
        if any(rule.correct is None for rule in self):
            own = (
                Series("covered", attrgetter("covered")),
                Series("mean", attrgetter("mean"), amount),
            )
            return Listing([Series("#", attrgetter("rule")), words("rule", str), *own], self)
        figures = (Series(name, attrgetter(name)) for name in ("covered", "correct"))
        precision = Series("precision", attrgetter("precision"), percent)
        return Listing(
            [Series("#", attrgetter("rule")), words("rule", str), *figures, precision], self
        )

    def __repr__(self) -> str:
        return "\n".join(listing_lines(self._listing()))

    def _repr_html_(self) -> str:
        return listing_html(self._listing())
