"""AQ's statements. They count on bitmaps, so that one operation tests a selector on 126 rows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from sqlsq.db.plans import Parameters
from sqlsq.db.session import Row
from sqlsq.db.statements import listed, statement
from sqlsq.learners.classic.aq.complexes import Negative, StarComplex
from sqlsq.learners.classic.aq.selectors import condition_of, everything
from sqlsq.search.nodes import Node, count_nodes
from sqlsq.training.workspace import Training

_ROWS_OF_A_WORD = 126
_TABLES = ("places", "planes", "seeds", "negatives", "sides")
# From the lowest digit up. Starting from no row finds the smaller codes, and from all also the
# equal.
_COMPARE = (
    "list_reduce(zeros, lambda so_far, zero, digit:"
    " if((code >> (digit - 1)) & 1 = 1, so_far | zero, so_far & zero), ({})::HUGEINT)"
)


@dataclass(frozen=True)
class Seed:
    id: int
    label: int
    cells: list[int]
    majority: int  # the class of most rows with these cells
    inseparable: float  # the weight of those that have another class


class StarCounter:
    def __init__(self, training: Training) -> None:
        self._training, codebook = training, training.codebook
        self._slots = {name: training.scratch.name(name) for name in _TABLES}
        self._slots |= {"work": training.table, "stride": str(codebook.stride)}
        values = {a: codebook.varieties[a].distinct_values for a in training.attributes}
        # An attribute adds up to 1 to a distance: for another symbol, or by the ranks in between.
        self._steps = listed((1 / n if a.ordered else 1 for a, n in values.items()), "DOUBLE")
        self._run("create_places", "index the rows", seed=training.seed, width=_ROWS_OF_A_WORD)
        digits = listed(count.bit_length() for count in values.values())
        self._run("create_planes", "index the rows", digits=digits)
        self._passing = {
            f"passing_{asked}": statement(
                "aq/passing",
                **self._slots,
                asked=asked,
                below=_COMPARE.format(0),
                up_to=_COMPARE.format(-1),
            )
            for asked in ("own", "offered")
        }

    def _run(self, name: str, purpose: str, **slots: object) -> list[Row]:
        query = statement(f"aq/{name}", **self._slots, **slots)
        return self._training.session.rows(query, purpose)

    def next_seed(self, label: int, among: Collection[int] = ()) -> int | None:
        """One of the class's uncovered rows, and of those with these ids if any are given."""
        uncovered = f"SELECT id FROM {self._training.table} WHERE uncovered AND y = {label}"
        uncovered += f" AND list_contains({listed(among)}, id)" if among else ""
        query = (
            f"SELECT min([draw, id])[2] FROM {self._slots['places']} JOIN ({uncovered}) USING (id)"
        )
        [(seed,)] = self._training.counts(query, "draw a seed")
        return None if seed is None else int(seed)

    def next_seeds(self, labels: Iterable[int], depth: int) -> list[int]:
        classes = ", ".join(map(str, labels))
        query = statement("aq/next_seeds", **self._slots, labels=classes, depth=depth)
        return [seed for (seed,) in self._training.session.rows(query, "draw a seed")]

    def begin_stars(self, ids: Sequence[int], positive: str) -> list[Seed]:
        """Ranks each seed's negatives. `positive` is SQL for the rows of its class that count."""
        purpose = "rank the negatives"
        self._run("create_rivals", purpose, ids=listed(ids), positive=positive, steps=self._steps)
        seeds = []
        for seed, rows in groupby(self._run("seeds", purpose), itemgetter(0)):
            (_, label, cells, majority, _), *others = rows
            seeds.append(Seed(seed, label, cells, majority, sum(row[-1] for row in others)))
        return seeds

    def specialise(self, asked: Sequence[tuple[Seed, StarComplex]]) -> None:
        """Fills in each complex's `nearest` and `offers`, in one statement."""
        seeds = [seed.id for seed, _ in asked]
        selectors = [[*each.selectors] or [everything(seed.cells[0])] for seed, each in asked]
        parameters = Parameters()
        query = statement(
            "aq/specialise",
            **self._slots,
            **self._passing,
            ids=parameters.numbers(seeds),
            selectors=parameters.numbers(selectors, "BIGINT[]"),
        )
        found = self._training.session.repeated(query, "specialise the star", parameters)
        for at, rank, row, offered, p, n in found:
            _, each = asked[at]
            each.nearest, each.offers = Negative(rank, row), (offered, p, n)

    def uncovered_in(self, complexes: Sequence[StarComplex], label: int) -> list[float]:
        """The weight of the class's uncovered rows in each."""
        training = self._training
        nodes = [
            Node(tuple(condition_of(training, s) for s in each.selectors)) for each in complexes
        ]
        found = count_nodes(training, nodes, {"p": "w"}, f"y = {label} AND uncovered")
        return [sums["p"] for sums in found]

    def cells_and_distance(self, seed: Seed, negative: Negative) -> tuple[list[int], float]:
        query = (
            f"SELECT cells, distance FROM {self._training.table} JOIN {self._slots['negatives']}"
            f" USING (id) WHERE id = {negative.id} AND seed = {seed.id}"
        )
        [(cells, distance)] = self._training.session.rows(query, "describe a negative")
        return cells, distance
