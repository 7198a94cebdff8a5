"""The premises that a cell stands for, and how their counts follow from those of the cells."""

from collections.abc import Iterator
from enum import IntEnum

from sqlsq.training.codebook import IS_NOMINAL, IS_ORDERED, MISSING, slot_of
from sqlsq.training.workspace import Training

# A set of values travels as the bits of a DOUBLE.
MOST_VALUES_FOR_SETS = 52
LONGEST_SET = 10
_STEPS_OF_AN_ORDER = 2**20
_FEW_CELLS = 2000


class PremiseKind(IntEnum):
    """Premises, in the order in which equal ones on one attribute are preferred."""

    EQUAL = 0
    AT_MOST = 1
    ABOVE = 2
    NOT_EQUAL = 3
    IN = 4
    MISSING = 5
    KNOWN = 6


# A premise's count, from the count of its cell, the running count and the attribute's total.
_COUNTS = {
    "{0}_here": (PremiseKind.EQUAL, PremiseKind.MISSING),
    "{0}_up_to": (PremiseKind.AT_MOST, PremiseKind.IN),
    "{0}_known - {0}_up_to": (PremiseKind.ABOVE,),
    "{0}_known - {0}_here": (PremiseKind.NOT_EQUAL,),
    "{0}_known": (PremiseKind.KNOWN,),
}


class Sweep:
    """Parts of the counting query, for just the kinds of premise that the table can offer."""

    def __init__(
        self, training: Training, nodes: int, negation: bool, set_order: str | None
    ) -> None:
        codebook = training.codebook
        varieties = {attribute: codebook.varieties[attribute] for attribute in training.attributes}
        values = {slot_of(a): s.distinct_values for a, s in varieties.items() if not a.ordered}
        # With two values, <> and IN would only repeat an =.
        many = {slot: count for slot, count in values.items() if count > 2}
        too_many = [str(slot) for slot, count in many.items() if count > MOST_VALUES_FOR_SETS]
        self.has_sets = set_order is not None and len(too_many) < len(many)
        self.has_thresholds = len(values) < len(varieties)
        self._has_missing = any(s.known_rows < training.sample.rows for s in varieties.values())
        self._has_places = self.has_sets or (negation and bool(many))
        self.rank, self.span = "code", 2 * codebook.stride
        if self.has_sets:
            step = f"((atan({set_order}) + 2) * {_STEPS_OF_AN_ORDER // 4})::BIGINT"
            self.rank = f"CASE WHEN {IS_NOMINAL} THEN {step} * {codebook.stride} ELSE 0 END + code"
            self.span *= _STEPS_OF_AN_ORDER
        self.up_to = "PARTITION BY node, slot ORDER BY key ROWS UNBOUNDED PRECEDING"
        self.whole = "PARTITION BY node, slot"
        if nodes * sum(map(codebook.estimated_codes, varieties)) <= _FEW_CELLS:
            # Partitions cost more to set up, and key ranges several times more for each cell.
            self.up_to = "ORDER BY key RANGE rank PRECEDING"
            self.whole = f"ORDER BY key RANGE BETWEEN rank PRECEDING AND {self.span // 2} FOLLOWING"

        has_next = f"{IS_ORDERED} AND next_code < {codebook.stride}"
        plain = (
            [PremiseKind.EQUAL, PremiseKind.NOT_EQUAL] if negation and many else [PremiseKind.EQUAL]
        )
        cases: list[tuple[object, str, list[PremiseKind]]] = [
            (self._has_missing, f"code = {MISSING}", [PremiseKind.MISSING, PremiseKind.KNOWN]),
            (self.has_thresholds, has_next, [PremiseKind.AT_MOST, PremiseKind.ABOVE]),
            (self.has_thresholds, IS_ORDERED, []),
            (values, f"code = {codebook.other}", []),
            (self._has_places, "places <= 2", [PremiseKind.EQUAL]),
            (self.has_sets and too_many, f"slot IN ({', '.join(too_many)})", plain),
            (
                self.has_sets,
                f"place BETWEEN 2 AND least(places - 1, {LONGEST_SET})",
                [*plain, PremiseKind.IN],
            ),
            (values, "true", plain),
        ]
        self._cases = [(test, kinds) for applies, test, kinds in cases if applies]

    @property
    def kinds(self) -> str:
        """The list of a cell's premises."""
        return _first_that_holds([(test, str([*map(int, kinds)])) for test, kinds in self._cases])

    def windows(self, name: str, with_total: bool) -> Iterator[str]:
        """A measure's running sum and its totals."""
        known = f"sum({name}_here){self._where_known}"
        if self.has_thresholds or self.has_sets:
            yield f"{known} OVER up_to AS {name}_up_to"
        whole = f"{known} OVER whole"
        yield f"{f'coalesce({whole}, 0)' if self._has_missing else whole} AS {name}_known"
        if with_total:
            total = f"sum({name}_here) OVER whole" if self._has_missing else f"{name}_known"
            yield f"{total} AS all_{name}"

    def positions(self) -> Iterator[str]:
        """Where a cell stands among the known values of its attribute."""
        if self.has_thresholds:
            yield "lead(key) OVER up_to - key + code AS next_code"
        if self._has_places:
            yield f"count(*){self._where_known} OVER whole AS places"
        if self.has_sets:
            yield f"count(*){self._where_known} OVER up_to AS place"
            yield f"sum(pow(2, code)){self._where_known} OVER up_to AS value_set"

    @property
    def _where_known(self) -> str:
        return f" FILTER (code > {MISSING})" if self._has_missing else ""

    def count(self, name: str) -> str:
        """A measure's sum over a premise's rows."""
        offered = {kind for _, kinds in self._cases for kind in kinds}
        cases = [
            (f"kind IN ({', '.join(f'{kind:d}' for kind in kinds)})", count.format(name))
            for count, kinds in _COUNTS.items()
            if offered.intersection(kinds)
        ]
        return _first_that_holds(cases)

    @property
    def named(self) -> str:
        """How many values it takes to state a premise."""
        if not self.has_sets:
            return "1"
        return f"CASE kind WHEN {PremiseKind.IN:d} THEN least(place, places - place) ELSE 1 END"

    @property
    def detail(self) -> str:
        """What it takes, beside its cell, to spell a premise: its set, or else the next code."""
        cases = [
            (f"kind = {PremiseKind.IN:d}", "value_set" if self.has_sets else None),
            ("true", "next_code" if self.has_thresholds else "0"),
        ]
        return _first_that_holds([(test, value) for test, value in cases if value])


def _first_that_holds(cases: list[tuple[str, str]]) -> str:
    """The last case needs no test."""
    *tested, (_, otherwise) = cases
    branches = " ".join(f"WHEN {test} THEN {value}" for test, value in tested)
    return f"CASE {branches} ELSE {otherwise} END" if tested else otherwise
