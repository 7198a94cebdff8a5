"""CN2's default search for the best complex: a beam that specialises, a statement a level."""

from collections.abc import Callable, Sequence
from itertools import islice

from sqlsq.core.events import Step
from sqlsq.learners.classic.cn2.judging import Complex, Judge, standing
from sqlsq.learners.classic.cn2.question import Question
from sqlsq.training.workspace import Training

LONGEST_RULE = 5
# Read for each place in the star, because many of the best are pure or repeat each other.
_CANDIDATES_A_PLACE = 20
_READ_FIRST = 2
_MOST_CANDIDATES = 1000

# Why a complex may be neither a rule nor a step to one, if it may not.
Veto = Callable[[Complex], str | None]


def no_veto(found: Complex) -> None:
    return None


class Beam:
    """`scope` is SQL for the rows that count, and `heading` names the search in a trace."""

    row: int | None = None  # the id of a row for which every complex must hold

    def __init__(
        self, training: Training, judge: Judge, scope: str, heading: str, veto: Veto
    ) -> None:
        self.training, self.judge, self.scope, self.heading = training, judge, scope, heading
        self.veto, self.width = veto, training.settings.beam or 1
        self.longest = training.settings.max_conditions or LONGEST_RULE

    def best(self, starts: Sequence[Complex] = ()) -> Complex | None:
        """The best acceptable complex among the starts, or else TRUE, and their specialisations."""
        best = max(starts, key=lambda each: each.rank, default=None)
        star = self._going_on(starts, best)
        if starts and not star:
            return best
        for depth in range(1, self.longest + 1):
            found = self.specialisations(star, best)
            winner = next(filter(self._accepts, found), None)
            if winner and (best is None or winner.rank > best.rank):
                best = winner
            star = self.next_star(self._going_on(found, best))
            if self.training.session.events.tracing and found:
                self._trace(depth, found, star, best)
            if not star:
                break
        return best

    def objection(self, found: Complex) -> str | None:
        """Why it cannot be the rule, if it cannot."""
        return self.veto(found) or self.judge.objection(found)

    def _accepts(self, found: Complex) -> bool:
        return self.objection(found) is None

    def _going_on(self, found: Sequence[Complex], best: Complex | None) -> list[Complex]:
        """Those that may enter the star. One that cannot win takes no place there."""
        return [
            each
            for each in found
            if len(each.conditions) < self.longest
            and self.judge.could_beat(each, best)
            and not self.veto(each)
        ]

    def next_star(self, found: list[Complex]) -> list[Complex]:
        return _repeats_last(found)[: self.width]

    def specialisations(self, star: Sequence[Complex], best: Complex | None) -> list[Complex]:
        """Best first, and far enough down to hold an acceptable one that beats `best`, if any."""
        question = Question(self.training, self.judge, star, self.scope, self.row)
        tests, limit = question.hopeful(best), _CANDIDATES_A_PLACE * self.width
        while True:
            unread = question.specialisations(tests, limit)
            scored = list(islice(unread, _READ_FIRST * self.width))
            if self._fills_the_star(scored, best):
                break
            scored += unread
            is_enough = len(scored) < limit or (best and scored[-1].rank <= best.rank)
            if is_enough or any(map(self._accepts, scored)) or limit > _MOST_CANDIDATES:
                break
            limit *= _CANDIDATES_A_PLACE
        return list({each.conditions: each for each in scored}.values())

    def _fills_the_star(self, scored: list[Complex], best: Complex | None) -> bool:
        """Whether worse candidates could change nothing, and so need not be spelled."""
        winner = next(filter(self._accepts, scored), None)
        if winner is None:
            return False
        best = max(best or winner, winner, key=lambda each: each.rank)
        return len({each.counts for each in self._going_on(scored, best)}) >= self.width

    def _trace(
        self, depth: int, found: list[Complex], star: list[Complex], best: Complex | None
    ) -> None:
        judge = self.judge
        rows = [
            (
                *judge.cells(each),
                round(judge.statistic(each), 2),
                standing(each, star, best, self.objection(each)),
            )
            for at, each in enumerate(found)
            if at < self.width or each in star or each is best
        ]
        columns = (*judge.columns, "likelihood ratio", "")
        self.training.session.events.step(Step(f"{self.heading}, depth {depth}", columns, rows))


def _repeats_last(found: list[Complex]) -> list[Complex]:
    """Complexes with equal counts mostly cover the same rows."""
    first = {each.counts: each for each in reversed(found)}
    return sorted(found, key=lambda each: first[each.counts] is not each)
