"""The beam search of the modern learners."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Literal

from sqlsq.search.constraints import Constraints
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Candidate, Heuristic, score_premises
from sqlsq.search.prices import Bits
from sqlsq.training.workspace import Training


@dataclass(frozen=True)
class Beam:
    """Refines some nodes one premise at a time. Each step is one statement.

    A heuristic may use a node's `bits`, which are those of its start and of the premises since.
    Nodes that differ in the constant `lane` look for different things, such as different classes.
    """

    rows: Training
    heuristic: Heuristic
    bits: Bits
    constraints: Constraints
    lane: str
    offers: int | None = None  # the most refinements of a step
    best_of: Literal["attribute", "node"] = "attribute"
    has_races: bool = False  # whether each lane gets that many offers of its own

    def search(
        self, starts: Iterable[Node], promising: Callable[[list[Candidate]], Iterable[Candidate]]
    ) -> None:
        """`promising` sees each step's refinements, and returns those that go on."""
        nodes: Iterable[Node] = starts
        while found := self.refinements(nodes):
            nodes = map(self.node_of, promising(found))

    def refinements(self, nodes: Iterable[Node]) -> list[Candidate]:
        """Best first: at most one for each node and attribute, and one for each outcome."""
        longest = self.constraints.longest
        open_ = [node for node in nodes if len(node.conditions) + node.inherited < longest]
        heuristic, distinct = self.constraints.upon(self.heuristic), dict[object, Candidate]()
        races = [int(node.constants[self.lane]) for node in open_ if self.has_races]
        for each in score_premises(self.rows, open_, heuristic, self.offers, self.best_of, races):
            distinct.setdefault((self.lane_of(each), *each.counts.values()), each)
        return list(distinct.values())

    def node_of(self, candidate: Candidate) -> Node:
        node, of_rule = candidate.node, self.bits.of_rule
        added = of_rule(candidate.conditions) - of_rule(node.conditions)
        constants = {**node.constants, "bits": round(node.constants["bits"] + added, 6)}
        return replace(node, conditions=candidate.conditions, constants=constants, parent=candidate)

    def lane_of(self, candidate: Candidate) -> int:
        return int(candidate.node.constants[self.lane])
