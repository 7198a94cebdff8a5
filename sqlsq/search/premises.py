"""The counting query: one GROUP BY scores every premise for every node of a beam."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal

from sqlsq.db.plans import Parameters
from sqlsq.db.statements import listed, names_in, statement, where
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator, merged, one_of
from sqlsq.search.nodes import Node, constants_sql, members
from sqlsq.training.codebook import MISSING, Codebook, slot_of
from sqlsq.training.workspace import Training

# DuckDB's max(value, n) sets aside room for all n.
_MOST_IN_A_HEAP = 10_000
# A set of values travels as the bits of a double. A longer one is hard to read.
MOST_VALUES_FOR_SETS, LONGEST_SET = 52, 10
_STEPS_OF_AN_ORDER = 2**20
# Running sums by products cost the square of an attribute's cells. A window is quicker from about
# so many cells on, once it has made up for its slow start.
_CELLS_FOR_A_WINDOW, _START_OF_A_WINDOW = 150, 300_000


class PremiseKind(IntEnum):
    """Premises, in the order in which equal ones on one attribute are preferred."""

    EQUAL = 0
    AT_MOST = 1
    ABOVE = 2
    NOT_EQUAL = 3
    IN = 4
    MISSING = 5
    KNOWN = 6


_KINDS = {kind.name: kind.value for kind in PremiseKind}


@dataclass(frozen=True)
class Heuristic:
    """A heuristic, as SQL.

    `measures` gives each row's part in some sums, such as {"p": "if(y = 0, w, 0)"}. They must add
    up exactly in any order, as `w` does. `score`, `admit` and `coverage` may use a premise's sums
    (`p`), its node's (`all_p`), its own value's (`p_here`), those of all known values (`p_known`),
    the node's constants, `slot`, and `named`: how many values it takes to state the premise. Ties
    go to the greater `coverage`, the earlier node, the earlier column and the smaller value.
    """

    measures: Mapping[str, str]
    score: str
    admit: str = "true"
    coverage: str | None = None
    scope: str = "true"  # the rows that count at all
    own: str = "true"  # those that count for a node, by its constants
    negation: bool = False  # whether <> is a premise
    # If given, IN is a premise: the first few values by this, which may use a value's own `p_here`.
    set_order: str | None = None
    # Of the thresholds that part a node's rows alike, the middle one rather than the least.
    centred: bool = False
    parameters: Parameters = field(default_factory=Parameters)  # that its SQL uses


@dataclass(frozen=True)
class Candidate:
    node: Node
    premise: Condition
    score: float
    counts: Mapping[str, float]

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return merged((*self.node.conditions, self.premise))


def score_premises(
    training: Training,
    nodes: Sequence[Node],
    heuristic: Heuristic,
    limit: int | None = None,
    best_of: Literal["attribute", "node"] | None = None,
    races: Sequence[int] = (),
) -> Iterator[Candidate]:
    """The best refinements, best first. With `best_of`, each node or attribute in it offers one.

    `races` may give each node a number, and the `limit` then holds for each number.

    >>> import sqlsq
    >>> db = sqlsq.connect()
    >>> _ = db.sql("CREATE TABLE t AS SELECT i * 10 AS age, i > 5 AS y FROM range(9) r(i)")
    >>> purity = Heuristic({"p": "if(y = 1, w, 0)", "n": "if(y = 1, 0, w)"}, "p / (n + 1)")
    >>> [best] = score_premises(db.objects("t").training, [Node()], purity, limit=1)
    >>> best.premise.operator.value, best.premise.value, best.counts
    ('>', 55, {'p': 3.0, 'n': 0.0})
    >>> db.close()
    """
    if not nodes or not training.attributes:
        return
    parameters = Parameters("node").beside(heuristic.parameters)
    premises = counting_query(
        training,
        heuristic,
        cell_sums(training, nodes, heuristic, parameters),
        is_window_quicker(map(training.codebook.estimated_codes, training.attributes)),
        lambda names: constants_sql(nodes, names, parameters),
    )
    if best_of:
        keys = "node, slot" if best_of == "attribute" else "node"
        premises = f"SELECT node, max(premise) AS premise FROM ({premises}) GROUP BY {keys}"
    top = f"max(premise, {limit})" if limit and limit <= _MOST_IN_A_HEAP else "list(premise)"
    query = f"SELECT {top} FROM ({premises})"
    if races:
        query += f" GROUP BY {parameters.numbers(races)}[node + 1]"
    found = training.counts(query, "score the premises", parameters)
    best = (each for (own,) in found for each in sorted(own or (), reverse=True)[:limit])
    for score, _, number, detail, *sums in sorted(best, reverse=True):
        node, slot, code, kind = unpacked(training.codebook, -int(number))
        premise = premise_of(training, heuristic, slot, code, PremiseKind(kind), int(detail))
        counts = dict(zip(heuristic.measures, sums, strict=True))
        yield Candidate(nodes[node], premise, score, counts)


def unpacked(codebook: Codebook, number: Any) -> tuple[Any, Any, Any, Any]:
    """The node, slot, code and kind in a premise's number, or in an array of numbers."""
    number, kind = divmod(number, 8)
    number, code = divmod(number, codebook.stride)
    node, slot = divmod(number // 8, codebook.slots)
    return node, slot, code, kind


def cell_sums(
    training: Training, nodes: Sequence[Node], heuristic: Heuristic, parameters: Parameters
) -> str:
    """A query for each node, slot and code with any rows, and their sums such as `p_here`."""
    counted = names_in(*heuristic.measures.values(), heuristic.own)
    twins = _twins(nodes, counted)
    distinct = [nodes[first] for first, *_ in twins]
    rows = members(training, distinct, {"cells", *counted}, parameters, heuristic.scope)
    copies = parameters.numbers(twins, "BIGINT[]")
    return sums_by_cell(training.codebook, heuristic, rows, len(twins), copies)


def sums_by_cell(
    codebook: Codebook, heuristic: Heuristic, rows: str, most_nodes: int, twins: str = ""
) -> str:
    """The same, of a query for `rows` that are each in a `node`."""
    span = 1 << (codebook.slots * codebook.stride).bit_length()
    counted = f"node_cell // {span}"
    return statement(
        "search/cell_sums",
        m=tuple(heuristic.measures),
        members=rows,
        measures=", ".join(f"{value} AS {name}_row" for name, value in heuristic.measures.items()),
        own=where(heuristic.own),
        stride=codebook.stride,
        span=span,
        key_type="INTEGER" if span * most_nodes < 2**31 else "BIGINT",
        node=f"unnest({twins}[{counted} + 1])" if twins else counted,
    )


def is_window_quicker(codes: Iterable[int]) -> bool:
    """For the running sums over attributes with so many codes each."""
    return sum(k * (k - _CELLS_FOR_A_WINDOW) for k in codes) > _START_OF_A_WINDOW


def counting_query(
    training: Training,
    heuristic: Heuristic,
    cells: str,
    by_window: bool,
    constants: Callable[[set[str]], str] = lambda names: "",
) -> str:
    """A query for each `node` and `premise`, from the sums of the nodes' cells.

    `constants` gives the nodes' constants among some names, as more columns.
    """
    codebook = training.codebook
    used = names_in(heuristic.score, heuristic.admit, heuristic.coverage or "")
    codes = {attribute: codebook.estimated_codes(attribute) for attribute in training.attributes}
    # With two values, <> and IN would only repeat an =.
    many = [a for a, values in codes.items() if values > 2 and not a.ordered]
    sets = [a for a in many if heuristic.set_order and codes[a] <= MOST_VALUES_FOR_SETS]
    negation = heuristic.negation and bool(many)
    thresholds = any(attribute.ordered for attribute in codes)
    shape = {
        "m": tuple(heuristic.measures),
        "whole": tuple(name for name in heuristic.measures if f"all_{name}" in used),
        "thresholds": thresholds,
        "centred": thresholds and heuristic.centred,
        "nominal": "named" in used,
        "sets": bool(sets),
        "places": bool(sets) or negation,
    }
    cells = _ranked(training, cells, heuristic, sets, constants)
    swept_sums = (f"{name}_{part}" for name in heuristic.measures for part in ("here", "known"))
    return statement(
        "search/score_premises",
        **shape,
        **_KINDS,
        swept=statement(
            f"search/swept_by_{'window' if by_window else 'products'}", **shape, cells=cells
        ),
        constants=constants(used),
        asked=tuple(name for name in swept_sums if name in used),
        equalities=f"{PremiseKind.EQUAL:d}" + f", {PremiseKind.NOT_EQUAL:d}" * negation,
        score=heuristic.score,
        coverage=heuristic.coverage or 0,
        admit=heuristic.admit,
        other=codebook.other,
        slots=codebook.slots,
        stride=codebook.stride,
        longest_set=LONGEST_SET,
    )


def _ranked(
    training: Training,
    cells: str,
    heuristic: Heuristic,
    sets: Sequence[Attribute],
    constants: Callable[[set[str]], str],
) -> str:
    """The cells with their `rank` in a sweep, and in the slots with `sets` their `bit`."""
    stride = training.codebook.stride
    rank, last, bit = "code", stride, ""
    if sets:
        has_sets = f"{by_attribute(training, dict.fromkeys(sets, 1))} = 1"
        last = stride * _STEPS_OF_AN_ORDER
        step = f"((atan({heuristic.set_order}) + 2) * {_STEPS_OF_AN_ORDER // 4})::BIGINT"
        rank = f"if({has_sets}, {step} * {stride} + code, code)"
        bit = f", if({has_sets}, 1::BIGINT << code, 0)::DOUBLE AS bit"
        if columns := constants(names_in(rank)):
            cells = f"SELECT *{columns} FROM ({cells})"
    # The missing values come last, so no sum runs over them.
    return f"SELECT *, if(code > {MISSING}, {rank}, {last}) AS rank{bit} FROM ({cells})"


def _twins(nodes: Sequence[Node], counted: set[str]) -> list[list[int]]:
    """The nodes, in groups that have the same sums. Each group is counted once."""
    groups: dict[object, list[int]] = defaultdict(list)
    for at, node in enumerate(nodes):
        constants = tuple(value for name, value in node.constants.items() if name in counted)
        groups[node.conditions, node.where, constants].append(at)
    return list(groups.values())


def class_totals(training: Training, condition: str) -> list[float]:
    """Each class's weight among the rows of the work table that meet a condition."""
    query = f"SELECT y, sum(w) FROM {training.table} WHERE {condition} GROUP BY y"
    found: dict[int, float] = dict(training.counts(query, "count the classes"))
    return [found.get(label, 0.0) for label in range(len(training.classes))]


def by_attribute(training: Training, numbers: Mapping[Attribute, float]) -> str:
    """SQL for a number that depends on a premise's attribute."""
    by_slot = {slot_of(attribute): number for attribute, number in numbers.items()}
    every = (by_slot.get(slot, 0) for slot in range(training.codebook.slots))
    return f"{listed(every, 'DOUBLE')}[slot + 1]"


def premise_of(
    training: Training, heuristic: Heuristic, slot: int, code: int, kind: PremiseKind, detail: int
) -> Condition:
    codebook = training.codebook
    attribute = codebook.attributes[slot]
    if kind is PremiseKind.IN:
        codes = (code for code in range(MOST_VALUES_FOR_SETS + 1) if detail >> code & 1)
        return one_of(attribute, (codebook.level(attribute, code).low for code in codes))
    operator = Operator[kind.name]
    if kind in (PremiseKind.AT_MOST, PremiseKind.ABOVE):
        cut = (code + detail - 1) // 2 if heuristic.centred else code
        return Condition(attribute, operator, codebook.threshold_above(attribute, cut))
    value = None if code == MISSING else codebook.level(attribute, code).low
    return Condition(attribute, operator, value)
