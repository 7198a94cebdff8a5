"""AQ's statements. They count on bitmaps, so that one operation tests a selector on all rows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from sqlsq.db.plans import Parameters
from sqlsq.db.session import Row
from sqlsq.db.statements import double, listed, statement
from sqlsq.learners.classic.aq.complexes import Negative, StarComplex
from sqlsq.learners.classic.aq.planes import comparisons, digits_for
from sqlsq.learners.classic.aq.selectors import everything
from sqlsq.training.workspace import Training

_TABLES = ("places", "units", "planes", "sides")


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
        rows = training.sample.distinct_rows
        self._slots |= {"last": str(rows - 1), "nobody": f"bitstring('0', {rows})"}
        # Ranks count from 1.
        self._rank_digits = tuple(map(str, reversed(range(rows.bit_length()))))
        values = {a: codebook.varieties[a].distinct_values for a in training.attributes}
        # An attribute adds up to 1 to a distance: for another symbol, or by the ranks in between.
        self._steps = listed((1 / n if a.ordered else 1 for a, n in values.items()), "DOUBLE")
        grain = double(training.sample.grain)
        self._run("create_places", "index the rows", seed=training.seed, grain=grain)
        digits, bases = digits_for(values.values())
        self._comparisons = comparisons(digits)
        self._run(
            "create_planes", "index the rows", bases=listed(bases), positions=listed(range(digits))
        )
        self._weights = self._weighing()

    def _weighing(self) -> dict[str, str]:
        """SQL for the weight of a bitmap of positives, and of one of negatives."""
        query = f"SELECT worth, [bits IS NULL FOR bits IN weighing] FROM {self._slots['units']}"
        [(worths, are_whole)] = self._training.session.rows(query, "index the rows")
        masks = ["" if whole else f" & weighing[{at + 1}]" for at, whole in enumerate(are_whole)]
        units = [*zip(map(double, worths), masks, strict=True)]
        return {
            name: " + ".join(f"{worth} * bit_count({side}{mask})" for worth, mask in units)
            for name, side in (("p", "positives"), ("n", "negatives"))
        }

    def _sql(self, name: str, **slots: object) -> str:
        return statement(f"aq/{name}", **self._slots, **slots)

    def _run(self, name: str, purpose: str, **slots: object) -> list[Row]:
        return self._training.session.rows(self._sql(name, **slots), purpose)

    def rows_by_draw(self) -> list[Row]:
        """The id, class, draw and weight of each row that needs a rule."""
        query = (
            f"SELECT id, y, draw, w FROM {self._slots['places']}"
            f" WHERE list_contains({listed(self._training.labels)}, y) ORDER BY draw, id"
        )
        return self._training.session.rows(query, "draw the seeds")

    def begin_stars(self, ids: Sequence[int], positive: str, kept: Iterable[int]) -> list[Seed]:
        """Ranks each seed's negatives, and forgets those of all earlier seeds but the `kept`.

        `positive` is SQL for the rows of a seed's class that count.
        """
        purpose, negatives = "rank the negatives", self._negatives(ids)
        slots = {"negatives": negatives, "positive": positive, "kept": listed(kept)}
        self._run("add_sides", purpose, **slots, digit=self._rank_digits)
        seeds = []
        for seed, rows in groupby(self._run("seeds", purpose, ids=listed(ids)), itemgetter(0)):
            (_, label, cells, majority, _), *others = rows
            seeds.append(Seed(seed, label, cells, majority, sum(row[-1] for row in others)))
        return seeds

    def specialise(self, asked: Sequence[tuple[Seed, StarComplex]]) -> None:
        """Fills in each complex's `nearest` and `offers`, in one statement."""
        parameters = Parameters()
        offered = self._sql("offered", complexes=self._complexes(asked, parameters))
        query = self._sql("specialise", offered=self._passing(offered), **self._weights)
        found = self._training.session.repeated(query, "specialise the star", parameters)
        for at, rank, row, selectors, p, n in found:
            _, each = asked[at]
            each.nearest, each.offers = Negative(rank, row), (selectors, p, n)

    def cover(self, asked: Sequence[tuple[Seed, StarComplex]]) -> None:
        """Fills in each complex's `positives`, in one statement."""
        parameters = Parameters()
        query = self._sql("cover", complexes=self._complexes(asked, parameters))
        for at, ids in self._training.session.repeated(query, "find the covered rows", parameters):
            asked[at][1].positives = ids

    def _complexes(self, asked: Sequence[tuple[Seed, StarComplex]], parameters: Parameters) -> str:
        having = defaultdict(list)
        for at, (seed, each) in enumerate(asked):
            for selector in each.selectors or [everything(seed.cells[0])]:
                having[selector].append(at)
        selectors = (
            f"SELECT unnest({parameters.numbers(having)}) AS selector,"
            f" unnest({parameters.numbers(having.values(), 'BIGINT[]')}) AS complexes"
        )
        seeds = parameters.numbers((seed.id for seed, _ in asked), "INTEGER")
        return self._sql("complexes", passing=self._passing(selectors), seeds=seeds)

    def _negatives(self, seeds: Sequence[int]) -> str:
        return self._sql("negatives", ids=listed(seeds), steps=self._steps)

    def _passing(self, asked: str) -> str:
        return self._sql("passing", asked=f"({asked})", **self._comparisons)

    def cells_and_distance(self, seed: Seed, negative: Negative) -> tuple[list[int], float]:
        query = (
            f"SELECT cells, distance FROM ({self._negatives([seed.id])})"
            f" JOIN {self._slots['places']} USING (id) WHERE id = {negative.id}"
        )
        [(cells, distance)] = self._training.session.rows(query, "describe a negative")
        return cells, distance
