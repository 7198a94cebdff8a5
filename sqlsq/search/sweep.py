"""The premises that a cell stands for, and how their counts follow from those of the cells."""

from collections.abc import Iterator
from enum import IntEnum

from sqlsq.db.statements import listed
from sqlsq.search.running_sums import RunningSums
from sqlsq.training.codebook import IS_NOMINAL, IS_ORDERED, MISSING, slot_of
from sqlsq.training.workspace import Training

# A set of values travels as the bits of a number.
MOST_VALUES_FOR_SETS = 52
LONGEST_SET = 10
_STEPS_OF_AN_ORDER = 2**20
_VALUE_SET = "value_bits::BIGINT"


class PremiseKind(IntEnum):
    """Premises, in the order in which equal ones on one attribute are preferred."""

    EQUAL = 0
    AT_MOST = 1
    ABOVE = 2
    NOT_EQUAL = 3
    IN = 4
    MISSING = 5
    KNOWN = 6


_KINDS = len(PremiseKind)
# A premise's count, from the count of its cell, the running count and the attribute's total.
_COUNTS = {
    PremiseKind.AT_MOST: "{0}_up_to",
    PremiseKind.ABOVE: "{0}_known - {0}_up_to",
    PremiseKind.NOT_EQUAL: "{0}_known - {0}_here",
    PremiseKind.IN: "{0}_up_to",
    PremiseKind.KNOWN: "{0}_known",
}


class Sweep:
    """Parts of the counting query, for just the kinds of premise that the table can offer."""

    def __init__(self, training: Training, negation: bool, set_order: str | None) -> None:
        codebook = training.codebook
        varieties = {attribute: codebook.varieties[attribute] for attribute in training.attributes}
        values = {slot_of(a): s.distinct_values for a, s in varieties.items() if not a.ordered}
        # With two values, <> and IN would only repeat an =.
        many = {slot: count for slot, count in values.items() if count > 2}
        too_many = [str(slot) for slot, count in many.items() if count > MOST_VALUES_FOR_SETS]
        self._has_sets = set_order is not None and len(too_many) < len(many)
        self._has_thresholds = len(values) < len(varieties)
        self._has_missing = any(s.known_rows < training.sample.rows for s in varieties.values())
        self._has_places = self._has_sets or (negation and bool(many))
        self._slots, self._stride = max(codebook.attributes) + 1, codebook.stride
        rank, last = "code", codebook.stride
        if self._has_sets:
            step = f"((atan({set_order}) + 2) * {_STEPS_OF_AN_ORDER // 4})::BIGINT"
            rank = f"if({IS_NOMINAL}, {step} * {codebook.stride} + code, code)"
            last *= _STEPS_OF_AN_ORDER
        # The missing values come last, so no sum runs over them.
        self.rank, codes = self._if_known(rank, f"{last}"), map(codebook.estimated_codes, varieties)
        self._running = RunningSums(self.rank, last + 1, self._slots, [*codes])

        has_next = f"{IS_ORDERED} AND next_code < {codebook.stride}"
        plain = (
            [PremiseKind.EQUAL, PremiseKind.NOT_EQUAL] if negation and many else [PremiseKind.EQUAL]
        )
        cases: list[tuple[object, str, list[PremiseKind]]] = [
            (self._has_missing, f"code = {MISSING}", [PremiseKind.MISSING, PremiseKind.KNOWN]),
            (self._has_thresholds, has_next, [PremiseKind.AT_MOST, PremiseKind.ABOVE]),
            (self._has_thresholds, IS_ORDERED, []),
            (values, f"code = {codebook.other}", []),
            (self._has_places, "places <= 2", [PremiseKind.EQUAL]),
            (self._has_sets and too_many, f"slot IN ({', '.join(too_many)})", plain),
            (
                self._has_sets,
                f"bit_count({_VALUE_SET}) BETWEEN 2 AND least(places - 1, {LONGEST_SET})",
                [*plain, PremiseKind.IN],
            ),
            (values, "true", plain),
        ]
        self._cases = [(test, kinds) for applies, test, kinds in cases if applies]

    @property
    def kinds(self) -> str:
        """The list of a cell's premises."""
        case = _first_that_holds([(test, f"{at + 1}") for at, (test, _) in enumerate(self._cases)])
        kinds = listed(([*map(int, own)] for _, own in self._cases), "BIGINT[]", fixed=True)
        return f"{kinds}[{case}]"

    def totals(self, names: list[str], used: set[str]) -> Iterator[str]:
        """Sums over a whole attribute."""
        for name in names:
            yield f"sum({self._if_known(f'{name}_here')}) AS {name}_known"
            if f"all_{name}" in used and self._has_missing:
                yield f"sum({name}_here) AS {self.whole(name)}"
        if self._has_places:
            yield f"count({self._if_known('1', 'NULL')}) AS places"

    def whole(self, name: str) -> str:
        """The one of the `totals` that is a measure's sum over a whole node."""
        return f"{name}_whole" if self._has_missing else f"{name}_known"

    def running(self, names: list[str], nodes: int) -> dict[str, str]:
        """For the sums along an attribute, and a cell's next code."""
        here = [f"{name}_here" for name in names]
        is_swept = self._has_thresholds or self._has_sets
        sums = {f"{name}_up_to": f"{name}_here" for name in names if is_swept}
        if self._has_sets:
            bit = f"1::BIGINT << least(code, {MOST_VALUES_FOR_SETS})"
            sums["value_bits"] = f"if({IS_NOMINAL}, {bit}, 0)::DOUBLE"
        return self._running.query_slots(here, sums, self._has_thresholds, nodes)

    def _if_known(self, value: str, otherwise: str = "0") -> str:
        return f"if(code > {MISSING}, {value}, {otherwise})" if self._has_missing else value

    def count(self, name: str) -> str:
        """A measure's sum over a premise's rows."""
        offered = {kind for _, kinds in self._cases for kind in kinds}
        cases = [(f"kind = {kind:d}", sum_) for kind, sum_ in _COUNTS.items() if kind in offered]
        return _first_that_holds([*cases, ("true", "{0}_here")]).format(name)

    @property
    def number(self) -> str:
        """A premise and its node as one number. Of equally good ones, the least is preferred."""
        group = f"(node * {self._slots} + slot) * {_KINDS} + greatest(kind, {PremiseKind.ABOVE:d})"
        return f"((({group}) * {self._stride} + code) * {_KINDS} + kind)"

    def parts_of(self, number: int) -> tuple[int, int, int, PremiseKind]:
        """Its node, slot, code and kind."""
        number, kind = divmod(number, _KINDS)
        number, code = divmod(number, self._stride)
        return *divmod(number // _KINDS, self._slots), code, PremiseKind(kind)

    @property
    def named(self) -> str:
        """How many values it takes to state a premise."""
        if not self._has_sets:
            return "1"
        place = f"bit_count({_VALUE_SET})"
        return f"if(kind = {PremiseKind.IN:d}, least({place}, places - {place}), 1)"

    @property
    def detail(self) -> str:
        """What it takes, beside its cell, to spell a premise: its set, or else the next code."""
        cases = [
            (f"kind = {PremiseKind.IN:d}", _VALUE_SET if self._has_sets else None),
            ("true", "next_code" if self._has_thresholds else "0"),
        ]
        return _first_that_holds([(test, value) for test, value in cases if value])


def _first_that_holds(cases: list[tuple[str, str]]) -> str:
    """The last case needs no test."""
    *tested, (_, otherwise) = cases
    branches = " ".join(f"WHEN {test} THEN {value}" for test, value in tested)
    return f"CASE {branches} ELSE {otherwise} END" if tested else otherwise
