"""A numeric target as the search sees it: without wild values, centred and scaled."""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Protocol

from sqlsq.core.errors import plural
from sqlsq.db.session import Session
from sqlsq.db.statements import double, statement
from sqlsq.model.attributes import Attribute, work_name
from sqlsq.model.rules import AMOUNT_PLACES

# A value is wild if it is this many times as far from the median as the next nearer one.
_WILD_GAP = 8
# More rows than this share, and than this number, are a group of their own and no slips.
_MOST_WILD_SHARE, _FEW_WILD_ROWS = 0.005, 3
_STEPS_OF_A_VALUE = 2**20
# Amounts are rounded to a power of ten that fits into the spread at least this often.
_STEPS_OF_A_SPREAD = 50


class Work(Protocol):
    """What a loss needs of `Training`."""

    table: str
    is_whole: bool
    details: dict[str, Any]

    @property
    def session(self) -> Session: ...

    @property
    def totals(self) -> list[float]: ...

    @property
    def units(self) -> list[float]: ...

    def exact(self, part: str) -> str: ...

    def note(self, text: str) -> None: ...


@dataclass(frozen=True)
class Values:
    """The work table's column `v` is (value - centre) / spread, with wild values capped."""

    centre: float
    spread: float

    def amount(self, mean: float) -> Decimal:
        """Rounded to a step."""
        return round(Decimal(mean) / self.step) * self.step

    @property
    def factor_places(self) -> int:
        """The decimal places of a factor. A number that varies little needs more."""
        return max(2, math.ceil(math.log10(self.centre / self.spread * _STEPS_OF_A_SPREAD / 3)))

    @property
    def step(self) -> Decimal:
        """To which an amount is rounded."""
        power = math.floor(math.log10(self.spread / _STEPS_OF_A_SPREAD))
        return Decimal(1).scaleb(max(power, -AMOUNT_PLACES))


def add_values(work: Work, target: Attribute) -> Values:
    session, table = work.session, work.table
    value, purpose = f"{work_name(target)}::DOUBLE", "look for wild values"
    query = statement(
        "targets/far_values",
        work=table,
        value=value,
        gap=_WILD_GAP,
        share=_MOST_WILD_SHARE,
        few=_FEW_WILD_ROWS,
    )
    [(median, least, greatest, below, above)] = session.rows(query, purpose)

    def end(gaps: list[float] | None, side: str, last: float) -> float:
        unexplained = (
            at for at in gaps or () if not _is_explained(work, f"{value} {side} {double(at)}")
        )
        return next(unexplained, last)

    low, high = end(below, "<", least), end(above, ">", greatest)
    capped = f"least(greatest({value}, {double(low)}), {double(high)})"
    # In steps of the range first, so that the sums are exact.
    reach = max(high - median, median - low) or 1.0
    share = f"(({capped} - {double(median)}) / {double(reach)})"
    sums = ", ".join(
        f"sum((w * {term})::DECIMAL(38, 14))::DOUBLE / sum(w)"
        for term in (share, f"{share} * {share}")
    )
    wild_rows = f"coalesce(sum(copies) FILTER ({capped} <> {value}), 0)"
    [(mean, square, wild)] = session.rows(f"SELECT {sums}, {wild_rows} FROM {table}", purpose)
    values = Values(median + reach * mean, reach * math.sqrt(max(square - mean**2, 0)) or 1.0)
    scaled = f"({capped} - {double(values.centre)}) / {double(values.spread)}"
    rounded = f"round({scaled} * {_STEPS_OF_A_VALUE}) / {_STEPS_OF_A_VALUE}"
    add = f"ALTER TABLE {table} ADD COLUMN IF NOT EXISTS v DOUBLE; UPDATE {table} SET v = {rounded}"
    session.execute(add, "scale the values")
    if wild and work.is_whole:
        work.details["tamed"] = [values.centre, values.spread]
        work.note(
            f"{plural(wild, 'value')} of {target.name} lay far beyond all others. The rules take"
            f" such values as the nearest usual one, from {low:g} to {high:g}; the figures do not."
        )
    return values


def _is_explained(work: Work, is_far: str) -> bool:
    """Whether far values gather under one value or band of some attribute."""
    query = statement("targets/far_by_cell", work=work.table, is_far=is_far)
    return bool(work.session.value(query, "see whether far values have a cause"))
