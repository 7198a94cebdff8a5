"""SQ's statements. A formula travels as ranges of cells, so that a few plans serve a whole run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from sqlsq.db.plans import Parameters
from sqlsq.db.session import Row
from sqlsq.db.statements import statement, where
from sqlsq.learners.classic.objects import SCORE, admitted
from sqlsq.learners.classic.sq.shortlist import Shortlist
from sqlsq.search.premises import (
    Heuristic,
    PremiseKind,
    counting_query,
    is_window_quicker,
    sums_by_cell,
)
from sqlsq.training.workspace import Training

SHORTLISTED = 64
_MOST_NODES = 256
_FEWEST_RANGES = 4
# A threshold is beaten by its neighbour unless it has a positive on its side and a negative beyond.
# That lasts while positives are taken away, so it needs no place in a shortlist.
_IS_AT_A_BORDER = (
    f"CASE kind WHEN {PremiseKind.AT_MOST:d} THEN p_here > 0 AND n < n_known"
    f" WHEN {PremiseKind.ABOVE:d} THEN n_here > 0 ELSE true END"
)

# An attribute's place in a row's cells, and the least and the greatest cell there.
Range = tuple[int, int, int]


@dataclass(eq=False)
class Region:
    """The rows that a formula holds for, of which `p` are uncovered positives and `n` negatives."""

    label: int
    ranges: tuple[Range, ...]
    p: float
    n: float
    shortlist: Shortlist | None = None
    round: int = 0  # for which the shortlist's counts hold
    children: dict[int, "Region"] = field(default_factory=dict)  # by their place in the shortlist


class RegionCounter:
    """In each `round`, some classes find a rule. A row remembers in which it was taken away."""

    def __init__(self, training: Training) -> None:
        self._training, self.round = training, 1
        admit = f"{admitted(training, not training.settings.textbook)} AND {_IS_AT_A_BORDER}"
        measures = {"p": "if(y = label, w, 0)", "n": "if(y = label, 0, w)"}
        self.heuristic = Heuristic(measures, SCORE, admit)
        self._codes = [*map(training.codebook.estimated_codes, training.attributes)]
        self._queries: dict[object, str] = {}
        add = f"ALTER TABLE {training.table} ADD COLUMN taken_in INTEGER DEFAULT 0"
        training.session.execute(add, "prepare the search")

    def score(self, regions: Sequence[Region]) -> None:
        """Gives each a new shortlist."""
        training = self._training
        rows = int(max(each.p + each.n for each in regions) / training.sample.weight_scale)
        by_window = is_window_quicker(min(codes, rows) for codes in self._codes)
        for batch in _batches(regions):
            found = self._run(self._scored, "score the premises", batch, by_window)
            scored: dict[int, list[float]] = dict(found)
            length = SHORTLISTED + _most_ranges(batch)
            for node, each in enumerate(batch):
                each.shortlist = Shortlist(training.codebook, scored.get(node, []), length)
                each.round, each.children = self.round, {}
                if training.settings.textbook:
                    # Only there may a premise remove no negative, as the formula's own do.
                    each.shortlist.strike([low for _, low, _ in each.ranges])

    def recount(self, regions: Sequence[Region]) -> None:
        """Brings their shortlists up to date, by adding up only the rows that they have lost."""
        for batch in _batches(regions):
            since = min(each.round for each in batch)
            for node, *lost in self._run(self._lost, "count the lost rows", batch, number=since):
                shortlist = batch[node].shortlist
                assert shortlist
                shortlist.lose(*lost)
            for each in batch:
                each.round = self.round

    def take_away(self, regions: Sequence[Region]) -> None:
        """Their positives, which ends the round."""
        for batch in _batches(regions):
            self._run(self._taken, "take away the covered rows", batch, number=self.round)
        self.round += 1

    def _run(
        self,
        query: Callable[..., str],
        purpose: str,
        regions: Sequence[Region],
        *shape: bool,
        number: int | None = None,
    ) -> list[Row]:
        """`query` takes the count of ranges, SQL for the nodes, and the `shape` or `number`."""
        codebook, ranges, parameters = self._training.codebook, _most_ranges(regions), Parameters()
        nodes, anything = [], [1, 0, codebook.slots * codebook.stride]
        for node, each in enumerate(regions):
            padding = anything * (ranges - len(each.ranges))
            nodes.append([node, each.label, each.round, *chain(*each.ranges), *padding])
        last = shape if number is None else (parameters.number(number),)
        slots = (ranges, parameters.numbers(nodes, "BIGINT[]"), *last)
        if (query, slots) not in self._queries:
            self._queries[query, slots] = query(*slots)
        return self._training.session.repeated(self._queries[query, slots], purpose, parameters)

    def _joined(self, ranges: int, nodes: str) -> tuple[str, str]:
        """The nodes as a table, and the test of whether one holds a row."""
        each = tuple(str(k + 1) for k in range(ranges if self._codes else 0))
        holds = " AND ".join(f"cells[place_{k}] BETWEEN low_{k} AND high_{k}" for k in each)
        return f"({statement('sq/nodes', k=each, nodes=nodes)})", holds or "true"

    def _members(self, ranges: int, nodes: str, own: str, rows: str = "true") -> str:
        table, holds = self._joined(ranges, nodes)
        work = f"(FROM (SELECT y, w, cells, taken_in FROM {self._training.table}){where(rows)})"
        return f"SELECT node, label, y, w, cells FROM {work}, {table} WHERE {holds} AND {own}"

    def _scored(self, ranges: int, nodes: str, by_window: bool) -> str:
        training, heuristic = self._training, self.heuristic
        rows = self._members(ranges, nodes, "(y <> label OR taken_in = 0)")
        cells = sums_by_cell(training.codebook, heuristic, rows, _MOST_NODES)
        premises = counting_query(training, heuristic, cells, by_window)
        best = f"flatten(max(premise, {SHORTLISTED + ranges + 1}))"
        return f"SELECT node, {best} FROM ({premises}) GROUP BY node"

    def _lost(self, ranges: int, nodes: str, since: str) -> str:
        codebook, own = self._training.codebook, "y = label AND taken_in >= since"
        rows = self._members(ranges, nodes, own, f"taken_in >= {since}::INTEGER")
        cells = sums_by_cell(codebook, Heuristic({"p": "w"}, ""), rows, _MOST_NODES)
        lists = f"list(slot * {codebook.stride} + code), list(p_here)"
        return f"SELECT node, {lists} FROM ({cells}) GROUP BY node"

    def _taken(self, ranges: int, nodes: str, this_round: str) -> str:
        table, holds = self._joined(ranges, nodes)
        return (
            f"UPDATE {self._training.table} SET uncovered = false, taken_in = {this_round}"
            f" FROM {table} WHERE y = label AND uncovered AND {holds}"
        )


def _batches(regions: Sequence[Region]) -> Iterator[Sequence[Region]]:
    return (regions[first : first + _MOST_NODES] for first in range(0, len(regions), _MOST_NODES))


def _most_ranges(regions: Sequence[Region]) -> int:
    """Rounded up, as each count takes a plan of its own."""
    most = max(_FEWEST_RANGES, *(len(each.ranges) for each in regions))
    return 1 << (most - 1).bit_length()
