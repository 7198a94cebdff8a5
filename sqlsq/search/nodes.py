"""The conjunctions that a search refines, and their rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlsq.db.plans import Parameters
from sqlsq.db.statements import names_in, statement, where
from sqlsq.model.conditions import Condition
from sqlsq.search.words import BITS_OF_A_WORD, words
from sqlsq.training.workspace import Training


@dataclass(frozen=True)
class Node:
    """A conjunction to refine. `where` narrows its rows further, in SQL over the work table.

    `constants` are numbers that measures and scores may use by name. All nodes have the same ones.
    """

    conditions: tuple[Condition, ...] = ()
    constants: Mapping[str, float] = field(default_factory=dict)
    where: str | None = None
    inherited: int = 0  # further conditions that its rule will have, and that its rows meet
    parent: Any = field(default=None, compare=False)  # the `Candidate` that it was


def constants_sql(
    nodes: Sequence[Node], names: Iterable[str], parameters: Parameters, node: str = "node"
) -> str:
    """More columns for a row of that node."""

    def picked(numbers: list[float]) -> str:
        is_whole = all(isinstance(number, int) for number in numbers)
        return f"{parameters.numbers(numbers, 'BIGINT' if is_whole else 'DOUBLE')}[{node} + 1]"

    return "".join(
        f", {picked([each.constants[name] for each in nodes])} AS {name}"
        for name in sorted(nodes[0].constants.keys() & names)
    )


def members(
    training: Training,
    nodes: Sequence[Node],
    names: set[str],
    parameters: Parameters,
    scope: str = "true",
) -> str:
    """A query for each row in scope and each `node` that holds it, with the named columns."""
    own = words(training, [[*n.conditions, *filter(None, [n.where])] for n in nodes], parameters)
    if len(own) == 1:
        columns, node = f"{own[0]} AS word", "bit"
    else:
        firsts = parameters.numbers(range(0, len(nodes), BITS_OF_A_WORD))
        columns = f"unnest([{', '.join(own)}]) AS word, unnest({firsts}) AS first"
        node = "first + bit"
    return statement(
        "search/members",
        names="|".join(sorted({"y", *names})),
        work=training.rows_for(*names, scope, *own),
        scope=where(scope),
        words=columns,
        bits=parameters.numbers(range(min(len(nodes), BITS_OF_A_WORD))),
        constants=f", {node} AS node{constants_sql(nodes, names, parameters, node)}",
    )


def count_nodes(
    training: Training,
    nodes: Sequence[Node],
    measures: Mapping[str, str],
    scope: str = "true",
    given: Parameters | None = None,
) -> list[dict[str, float]]:
    """The sums of the measures in each node, in one statement. `given` are their parameters."""
    if not nodes:
        return []
    sums = ", ".join(f"sum({value})" for value in measures.values())
    parameters = Parameters("node").beside(given or Parameters())
    rows = members(training, nodes, names_in(*measures.values()), parameters, scope)
    query = f"SELECT node, {sums} FROM ({rows}) GROUP BY node"
    found = {node: counts for node, *counts in training.counts(query, "count rows", parameters)}
    nothing = [0.0] * len(measures)
    return [dict(zip(measures, found.get(at, nothing), strict=True)) for at in range(len(nodes))]
