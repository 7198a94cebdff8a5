"""The counting query: one GROUP BY scores every premise for every node of a beam."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from sqlsq.db.statements import statement
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator, merged, one_of
from sqlsq.search.sweep import MOST_VALUES_FOR_SETS, PremiseKind, Sweep
from sqlsq.training.codebook import MISSING, POSITION
from sqlsq.training.workspace import Training


@dataclass(frozen=True)
class Node:
    """A conjunction to refine. `where` narrows its rows further, in SQL over the work table.

    `constants` are numbers that measures and scores may use by name. All nodes have the same ones.
    """

    conditions: tuple[Condition, ...] = ()
    constants: Mapping[str, float] = field(default_factory=dict)
    where: str | None = None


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

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return merged((*self.node.conditions, self.premise))


def score_premises(
    training: Training,
    nodes: Sequence[Node],
    heuristic: Heuristic,
    limit: int | None = None,
    best_of: Literal["attribute", "node"] | None = None,
    each_node: int | None = None,
) -> list[Candidate]:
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
        return []
    query = _query(training, nodes, heuristic, limit, best_of)
    if each_node:
        ranked = "row_number() OVER (PARTITION BY premise[3] ORDER BY premise DESC)"
        query = f"FROM ({query}) QUALIFY {ranked} <= {each_node} ORDER BY premise DESC"
    found = []
    for (premise,) in training.counts(query, "score the premises"):
        score, _, node, slot, _, code, kind, detail, *counts = premise
        found.append(
            Candidate(
                nodes[-node],
                _premise(training, heuristic, -slot, -code, PremiseKind(-kind), detail),
                score,
                dict(zip(heuristic.measures, counts, strict=True)),
            )
        )
    return found


def _query(
    training: Training,
    nodes: Sequence[Node],
    heuristic: Heuristic,
    limit: int | None,
    best_of: Literal["attribute", "node"] | None,
) -> str:
    sweep = Sweep(training, len(nodes), heuristic.negation, heuristic.set_order)
    names = [*heuristic.measures]
    used = _words([heuristic.score, heuristic.admit, heuristic.coverage or ""])
    windows = [window for name in names for window in sweep.windows(name, f"all_{name}" in used)]
    counts = [f"{sweep.count(name)} AS {name}" for name in names]
    counts += [f"{sweep.named} AS named"] if "named" in used else []
    # The greatest wins, so what should be small is negated.
    premise = (
        f"({heuristic.score}, {heuristic.coverage or 0}, -node, -slot,"
        f" -greatest(kind, {PremiseKind.ABOVE:d}), -code, -kind, {sweep.detail},"
        f" {', '.join(names)})"
    )
    return statement(
        "search/score_premises",
        members=_members(training, nodes, heuristic.measures, heuristic.scope),
        stride=training.codebook.stride,
        measures=", ".join(f"{value} AS {name}_row" for name, value in heuristic.measures.items()),
        sums=", ".join(f"sum({name}_row) AS {name}_here" for name in names)
        + _constants(nodes, used | _words([sweep.rank])),
        windows=", ".join([*windows, *sweep.positions()]),
        rank=sweep.rank,
        span=sweep.span,
        up_to=sweep.up_to,
        whole=sweep.whole,
        slots=max(training.codebook.attributes) + 1,
        kinds=sweep.kinds,
        counts=", ".join(counts),
        admit=heuristic.admit,
        best=f"max({premise})" if best_of else premise,
        best_of={None: "", "attribute": "GROUP BY node, slot", "node": "GROUP BY node"}[best_of],
        limit="" if limit is None else f"LIMIT {min(limit, 2**62)}",
    )


def count_nodes(
    training: Training, nodes: Sequence[Node], measures: Mapping[str, str], scope: str = "true"
) -> list[dict[str, float]]:
    """The sums of the measures in each node, in one statement."""
    if not nodes:
        return []
    sums = ", ".join(f"sum({value})" for value in measures.values())
    members = _members(training, nodes, measures, scope)
    query = f"SELECT node, {sums} FROM ({members}) GROUP BY node"
    found = {node: counts for node, *counts in training.session.rows(query, "count rows")}
    nothing = [0.0] * len(measures)
    return [dict(zip(measures, found.get(at, nothing), strict=True)) for at in range(len(nodes))]


def class_totals(training: Training, condition: str) -> list[float]:
    """Each class's weight among the rows of the work table that meet a condition."""
    query = f"SELECT y, sum(w) FROM {training.table} WHERE {condition} GROUP BY y"
    found: dict[int, float] = dict(training.counts(query, "count the classes"))
    return [found.get(label, 0.0) for label in range(len(training.classes))]


def constant(number: float) -> str:
    """A number as SQL. A float is spelled as a DOUBLE, which reads back exactly."""
    text = repr(number)
    return text if isinstance(number, int) or "e" in text else f"{text}e0"


def by_attribute(training: Training, numbers: Mapping[Attribute, float]) -> str:
    """SQL for a number that depends on a premise's attribute."""
    by_position = {attribute.position: number for attribute, number in numbers.items()}
    positions = range(max(by_position, default=0) + 1)
    return _picked([float(by_position.get(at, 0)) for at in positions], POSITION)


def _picked(numbers: Sequence[float], index: str) -> str:
    """SQL for one of some numbers. A list is read from one text faster than from many literals."""
    if len(set(numbers)) == 1:
        return constant(numbers[0])
    type_ = "BIGINT" if all(isinstance(number, int) for number in numbers) else "DOUBLE"
    return f"('{[*numbers]}'::{type_}[])[{index} + 1]"


def _words(expressions: Iterable[str]) -> set[str]:
    return set(re.findall(r"\w+", " ".join(expressions)))


def _constants(nodes: Sequence[Node], used: set[str]) -> str:
    return "".join(
        f", {_picked([node.constants[name] for node in nodes], 'node')} AS {name}"
        for name in nodes[0].constants
        if name in used
    )


def _members(
    training: Training, nodes: Sequence[Node], measures: Mapping[str, str], scope: str
) -> str:
    """What all nodes share is tested once, in the scan."""
    tests = [
        [*([f"({node.where})"] if node.where else []), *map(training.test, node.conditions)]
        for node in nodes
    ]
    shared = [test for test in tests[0] if all(test in others for others in tests)]
    own = (" AND ".join(test for test in each if test not in shared) for each in tests)
    listed = ", ".join(f"CASE WHEN {test or 'true'} THEN {at} END" for at, test in enumerate(own))
    used = _words(measures.values())
    return statement(
        "search/members",
        names="|".join(sorted({"cells", *filter(str.isidentifier, used)})),
        work=training.table,
        scope=" AND ".join([f"({scope})", *shared]),
        node=f"unnest(list_filter([{listed}], lambda n: n >= 0))" if len(nodes) > 1 else "0",
        constants=_constants(nodes, used),
    )


def _premise(
    training: Training, heuristic: Heuristic, slot: int, code: int, kind: PremiseKind, detail: float
) -> Condition:
    codebook = training.codebook
    attribute = codebook.attributes[slot]
    if kind is PremiseKind.IN:
        codes = (code for code in range(MOST_VALUES_FOR_SETS + 1) if int(detail) >> code & 1)
        return one_of(attribute, (codebook.level(attribute, code).low for code in codes))
    operator = Operator[kind.name]
    if kind in (PremiseKind.AT_MOST, PremiseKind.ABOVE):
        cut = (code + int(detail) - 1) // 2 if heuristic.centred else code
        return Condition(attribute, operator, codebook.threshold_above(attribute, cut))
    value = None if code == MISSING else codebook.level(attribute, code).low
    return Condition(attribute, operator, value)
