"""Whether new rows are like those that a run learned from."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from sqlglot import exp

from sqlsq.applying.respelling import folded
from sqlsq.core.errors import listing, plural
from sqlsq.db.trees import case, number, select
from sqlsq.engines.base import Engine
from sqlsq.files.input_file import quoted_excerpt
from sqlsq.files.numbers import numbers_among
from sqlsq.model.attributes import NUMBERS, Attribute
from sqlsq.model.conditions import one_of
from sqlsq.model.derivations import aggregates_in
from sqlsq.store.inputs import Census
from sqlsq.targets.figures import Evaluation

# A column is broken if, of enough rows, it has at most this share of the usable cells expected.
_FEWEST_ROWS, _FEWEST_EXPECTED, _BROKEN_SHARE = 100, 20, 0.1
# A share has risen if it did so by this much, and by more than chance.
_LEAST_RISE, _DEVIATIONS = 0.02, 3


@dataclass(frozen=True)
class Misfit:
    text: str
    is_broken: bool


def column_misfit(attribute: Attribute, trained: Census, new: Census) -> Misfit | None:
    """None unless more of the column is missing or unknown than training lets one expect."""
    if not new.rows or not trained.rows:
        return None
    known, expected_unknown = trained.values or {}, trained.unknown_share
    unknown = unknown_values(attribute, trained, new)
    unknown_rows = sum(unknown.values()) + new.unlisted
    causes = []
    if _has_risen(new.missing, new.rows, trained.missing_share):
        causes.append(
            f"is missing in {_part(new.missing, new.rows)}, against"
            f" {_percent(trained.missing_share)} in training"
        )
    if _has_risen(unknown_rows, new.rows, expected_unknown):
        causes.append(
            f"has a value that the run never saw in {_part(unknown_rows, new.rows)}:"
            f" {beside_known(unknown, known)}"
        )
    usable = new.rows - new.missing - unknown_rows
    expected = new.rows * (1 - trained.missing_share - expected_unknown)
    is_telling = new.rows >= _FEWEST_ROWS and expected >= _FEWEST_EXPECTED
    is_broken = is_telling and usable <= _BROKEN_SHARE * expected
    text = f"The column '{attribute.name}' {', and '.join(causes)}."
    if aggregates_in([attribute]) and attribute.ordered:
        # It is missing by right for an entity that has been idle.
        return Misfit(f"{text} Are the related rows up to date?", False) if is_broken else None
    return Misfit(text, is_broken) if causes else None


def unknown_values(attribute: Attribute, trained: Census, new: Census) -> dict[str, int]:
    """With their rows, commonest first."""
    # A column of numbers may have become wider since, as from 1 to 1.0.
    same = folded if attribute.family in NUMBERS else str
    seen = set(map(same, trained.values or {}))
    return {value: rows for value, rows in (new.values or {}).items() if same(value) not in seen}


def sentinel_misfits(
    engine: Engine, rows: exp.Select, attributes: Iterable[Attribute], missing: Iterable[str]
) -> list[Misfit]:
    """Of the columns that hold a number, such as -999, which stood for no value in training."""
    sentinels = numbers_among(missing)
    numbers = [attribute for attribute in attributes if attribute.family in NUMBERS]
    if not sentinels or not numbers:
        return []
    tests = (engine.predicates.condition(one_of(a, map(a.parse, sentinels))) for a in numbers)
    counts = (exp.Count(this=case([(test, number(1))])) for test in tests)
    [found] = engine.rows(select(counts, rows.copy()), "look for missing numbers")
    return [
        Misfit(
            f"The column '{attribute.name}' holds {' or '.join(sentinels)} in"
            f" {plural(count, 'row')}. That meant a missing value in training, and is NULL in"
            f" a table.",
            is_broken=True,
        )
        for attribute, count in zip(numbers, found, strict=True)
        if count
    ]


def label_misfit(name: str, evaluation: Evaluation) -> Misfit | None:
    """None unless some rows have a class that the run cannot predict."""
    known, unseen = evaluation.class_sizes, evaluation.unknown_rows
    if not unseen:
        return None
    rows = sum(unseen.values())
    return Misfit(
        f"The column '{name}' has a class that the run never saw in"
        f" {_part(rows, evaluation.rows)}: {listing(map(quoted_excerpt, unseen))}. It knows"
        f" {listing(map(quoted_excerpt, known))}.",
        is_broken=2 * rows > evaluation.rows,
    )


def _has_risen(count: int, rows: int, expected: float) -> bool:
    chance = _DEVIATIONS * math.sqrt(expected * (1 - expected) / rows)
    return count / rows - expected > max(chance, _LEAST_RISE) if expected else count > 0


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else f"{share:.0%}"


def _part(count: int, rows: int) -> str:
    return f"{count:,} of {plural(rows, 'row')} ({_percent(count / rows)})"


def beside_known(unknown: Iterable[str], known: Iterable[str]) -> str:
    alike = {folded(value): value for value in known}

    def shown(value: str) -> str:
        other = alike.get(folded(value))
        return quoted_excerpt(value) + (f" (it knows {quoted_excerpt(other)})" if other else "")

    return listing(map(shown, unknown), 3)
