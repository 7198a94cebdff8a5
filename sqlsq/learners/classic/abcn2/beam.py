"""The default search for an argued row's rule: CN2's beam, started from its positive arguments."""

from collections.abc import Sequence

from sqlsq.learners.classic.abcn2.starts import Starts
from sqlsq.learners.classic.cn2.beam import Beam
from sqlsq.learners.classic.cn2.judging import Complex
from sqlsq.model.conditions import Condition


class ArguedBeam(Beam):
    """The source drops a complex that does not improve. Here it stays if it still could."""

    def __init__(self, starts: Starts) -> None:
        heading = "Steps 5.4 to 5.11: NEWSTAR"
        super().__init__(starts.training, starts.judge, "true", heading, starts.veto)
        self._starts, self.row = starts, starts.example.id
        self._by_reasons: set[tuple[Condition, ...]] = set()

    def objection(self, found: Complex) -> str | None:
        return self._starts.objection(found)

    def specialisations(self, star: Sequence[Complex], best: Complex | None) -> list[Complex]:
        """By any selector that is true of the row, and by the reasons of its other arguments."""
        by_reasons = self._starts.by_reasons(star)
        found = {c.conditions: c for c in (*super().specialisations(star, best), *by_reasons)}
        self._by_reasons = {each.conditions for each in by_reasons}
        return sorted(found.values(), key=lambda each: each.rank, reverse=True)

    def next_star(self, found: list[Complex]) -> list[Complex]:
        """The best, and as many of the best that were specialised by a reason."""
        star = super().next_star(found)
        argued = [each for each in found if each.conditions in self._by_reasons][: self.width]
        return [*star, *(each for each in argued if each not in star)]
