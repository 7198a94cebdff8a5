"""The counting query: one GROUP BY scores every premise for every node of a beam."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from sqlsq.db.statements import listed, names_in, statement, where
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator, merged, one_of
from sqlsq.search.nodes import Node, constants_sql, members
from sqlsq.search.sweep import MOST_VALUES_FOR_SETS, PremiseKind, Sweep
from sqlsq.training.codebook import MISSING, POSITION
from sqlsq.training.workspace import Training

# DuckDB's max(value, n) sets aside room for all n.
_MOST_IN_A_HEAP = 10_000


@dataclass(frozen=True)
class Heuristic:
    """A heuristic, as SQL.

    `measures` gives each row's part in some sums, such as {"p": "if(y = 0, w, 0)"}. They must add
    up exactly in any order, as `w` does. `score`, `admit` and `coverage` may use a premise's sums
    (`p`), its node's (`all_p`), the node's constants, `slot`, and `named`: how many values it takes
    to state the premise. Ties go to the greater `coverage`, the earlier node, the earlier column
    and the smaller value.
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
    each_node: int | None = None,
) -> Iterator[Candidate]:
    """The best refinements, best first. With `best_of`, each node or attribute in it offers one.

    With `each_node`, no node has more than that many of them.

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
    sweep, offered = Sweep(training, heuristic.negation, heuristic.set_order), Counter[int]()
    query = _query(training, nodes, heuristic, sweep, limit, best_of)
    [(best,)] = training.counts(query, "score the premises")
    for score, _, number, detail, *sums in (best or [])[:limit]:
        node, slot, code, kind = sweep.parts_of(-int(number))
        offered[node] += 1
        if offered[node] <= (each_node or math.inf):
            premise = _premise(training, heuristic, slot, code, kind, int(detail or 0))
            counts = dict(zip(heuristic.measures, sums, strict=True))
            yield Candidate(nodes[node], premise, score, counts)


def _query(
    training: Training,
    nodes: Sequence[Node],
    heuristic: Heuristic,
    sweep: Sweep,
    limit: int | None,
    best_of: Literal["attribute", "node"] | None,
) -> str:
    names = [*heuristic.measures]
    used = names_in(heuristic.score, heuristic.admit, heuristic.coverage or "")
    counted, ranking = names_in(*heuristic.measures.values(), heuristic.own), names_in(sweep.rank)
    twins, codebook = _twins(nodes, counted), training.codebook
    span = 1 << ((max(codebook.attributes) + 1) * codebook.stride).bit_length()
    counts = [f"{sweep.count(name)} AS {name}" for name in names]
    counts += [f"{sweep.whole(name)} AS all_{name}" for name in names if f"all_{name}" in used]
    counts += [f"{sweep.named} AS named"] if "named" in used else []
    # The greatest wins, so the number is negated.
    premise = (
        f"[{heuristic.score}, {heuristic.coverage or 0}, -{sweep.number}, detail,"
        f" {', '.join(names)}]"
    )

    is_few = limit is not None and limit <= _MOST_IN_A_HEAP

    def each(form: str) -> str:
        return ", ".join(form.format(name, value) for name, value in heuristic.measures.items())

    return statement(
        "search/score_premises",
        members=members(
            training, [nodes[first] for first, *_ in twins], {"cells", *counted}, heuristic.scope
        ),
        measures=each("{1} AS {0}_row"),
        own=where(heuristic.own),
        stride=codebook.stride,
        span=span,
        key_type="INTEGER" if span * len(twins) < 2**31 else "BIGINT",
        sums=each("sum({0}_row) AS {0}_here"),
        twins=listed(twins, "BIGINT[]"),
        totals=", ".join(sweep.totals(names, used)),
        ranking=constants_sql(nodes, ranking),
        **sweep.running(names, len(nodes)),
        kinds=sweep.kinds,
        counts=", ".join([*counts, f"{sweep.detail} AS detail"]),
        constants=constants_sql(nodes, used),
        admit=heuristic.admit,
        best=f"max({premise})" if best_of else premise,
        best_of={None: "", "attribute": "GROUP BY node, slot", "node": "GROUP BY node"}[best_of],
        top=f"max(premise, {limit})" if is_few else "list_reverse_sort(list(premise))",
    )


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
    by_position = {attribute.position: number for attribute, number in numbers.items()}
    positions = range(max(by_position, default=0) + 1)
    every = listed((by_position.get(at, 0) for at in positions), "DOUBLE", fixed=True)
    return f"{every}[{POSITION} + 1]"


def _premise(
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
