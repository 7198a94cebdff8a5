"""What is worked out from a row's cells, as SQL text that gives the same on every engine."""

import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from sqlglot import exp

from sqlsq.dialects.base import Dialect
from sqlsq.model.attributes import FLOATS, Attribute, Family
from sqlsq.model.derivations import MONTHS, ONE_DAY, WEEKDAYS, Computed, folded_case

_NAMES = {"weekday": WEEKDAYS, "month": MONTHS}
# No alphabet with two cases lies beyond this code point.
_LAST_CASED = min(0x1F000, sys.maxunicode)


@dataclass(frozen=True)
class Cells:
    dialect: Dialect
    value_of: Callable[[Attribute], exp.Expr]

    def plain(self, attribute: Attribute) -> str:
        return self.dialect.sql(self.value_of(attribute))

    def comparable(self, attribute: Attribute) -> str:
        return self.dialect.sql(self.dialect.comparable(attribute, self.value_of(attribute)))

    def number(self, attribute: Attribute) -> str:
        """A double, or NULL for NaN and the infinities, which every engine sorts above the rest."""
        value = self.dialect.as_double(self.plain(attribute))
        may_be_odd = attribute.family in FLOATS and self.dialect.nan_families
        return f"CASE WHEN ABS({value}) < 1e300 THEN {value} END" if may_be_odd else value

    def clock(self, attribute: Attribute, zone: str | None) -> str:
        """A date, or a time without a zone."""
        if attribute.family is not Family.INSTANT:
            return self.comparable(attribute)
        return self.dialect.in_zone(self.comparable(attribute), zone or "UTC", attribute.name)

    def micros(self, attribute: Attribute, zone: str | None) -> str:
        """Since 1970 on that zone's clocks. Without a zone, a zoned time is taken as it is."""
        is_instant = attribute.family is Family.INSTANT and zone in (None, "UTC")
        if is_instant and "instant_micros" in self.dialect.spellings:
            return self.dialect.spelled("instant_micros", self.comparable(attribute))
        return self.dialect.spelled("micros", self.clock(attribute, zone))

    def part(self, computed: Computed) -> str:
        kind, dialect, first = computed.kind, self.dialect, computed.inputs[0]
        if kind == "length":
            return dialect.spelled(kind, self.plain(first))
        if kind == "days":
            are_instants = all(each.family is Family.INSTANT for each in computed.inputs)
            zone = None if are_instants else computed.zone
            earlier, later = (self.micros(each, zone) for each in computed.inputs)
            return in_days(dialect, f"{later} - {earlier}")
        time = self.clock(first, computed.zone)
        time = dialect.spelled("timestamp", time) if first.family is Family.DATE else time
        if kind in dialect.spellings:
            return dialect.spelled(kind, time)
        names = " ".join(f"WHEN {at} THEN '{name}'" for at, name in enumerate(_NAMES[kind], 1))
        return f"CASE {dialect.spelled(f'{kind}_number', time)} {names} END"

    def lowered(self, attribute: Attribute, word: str) -> str:
        """A text, in lower case as far as that word is concerned.

        Beyond ASCII, engines and their locales differ on that, so those letters are spelled out.
        """
        text, dialect = self.comparable(attribute), self.dialect
        if dialect.name != "duckdb":
            for upper in sorted({each for letter in word for each in _capitals()[letter]}):
                pair = (dialect.sql(dialect.text(each)) for each in (upper, folded_case(upper)))
                text = f"REPLACE({text}, {', '.join(pair)})"
        return dialect.spelled("lower", text)


def in_days(dialect: Dialect, micros: str) -> str:
    return f"({dialect.as_double(micros)} / {ONE_DAY})"


@cache
def _capitals() -> dict[str, list[str]]:
    """For each letter, the capitals beyond ASCII that some engine turns into it."""
    found = defaultdict(list, {"ς": ["Σ"]})
    for capital in map(chr, range(128, _LAST_CASED)):
        if capital.lower() != capital:
            found[folded_case(capital)].append(capital)
    return found
