"""CN2's search for the best complex: a beam from general to specific, a statement a level."""

from collections.abc import Sequence

from sqlsq.core.events import Step
from sqlsq.learners.cn2.judging import Complex, Judge
from sqlsq.search.premises import Heuristic, Node, score_premises
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.workspace import Training

LONGEST_RULE = 5
# Read for each place in the star, because many of the best are pure or repeat each other.
_CANDIDATES_A_PLACE = 20
_MOST_CANDIDATES = 1000


class Beam:
    """`scope` is SQL for the rows that count."""

    def __init__(self, training: Training, judge: Judge, scope: str) -> None:
        self.training, self.judge, self.scope = training, judge, scope
        self.width = training.settings.beam or 1
        self.longest = training.settings.max_conditions or LONGEST_RULE

    def best(self, starts: Sequence[Complex] = ()) -> Complex | None:
        """The best acceptable complex among the starts, or else TRUE, and their specialisations."""
        best = max(starts, key=lambda each: each.rank, default=None)
        star = self.promising(starts, best)
        if starts and not star:
            return best
        for _ in range(self.longest):
            found = self.specialisations(star, best)
            winner = next((each for each in found if self.accepts(each)), None)
            if winner and (best is None or winner.rank > best.rank):
                best = winner
            star = self.next_star(self.promising(found, best))
            if self.training.session.events.tracing and found:
                self._trace(found, star, best)
            if not star:
                break
        return best

    def accepts(self, found: Complex) -> bool:
        return self.judge.objection(found) is None

    def allows(self, found: Complex) -> bool:
        """Whether it may be looked at, as a rule or as a step to one."""
        return True

    def heuristic(self, star: Sequence[Complex], best: Complex | None) -> Heuristic:
        return self.judge.heuristic(star, best, self.scope)

    def specialisations(self, star: Sequence[Complex], best: Complex | None) -> list[Complex]:
        """Best first, and far enough down to hold an acceptable one that beats `best`, if any."""
        nodes, heuristic = [Node(each.conditions) for each in star], self.heuristic(star, best)
        limit = _CANDIDATES_A_PLACE * self.width
        while True:
            candidates = score_premises(self.training, nodes or [Node()], heuristic, limit)
            scored = [self.judge.complex(c.conditions, dict(c.counts)) for c in candidates]
            found = list({each.conditions: each for each in scored if self.allows(each)}.values())
            is_enough = len(scored) < limit or (best and scored[-1].rank <= best.rank)
            if is_enough or limit > _MOST_CANDIDATES or any(map(self.accepts, found)):
                return found
            limit *= _CANDIDATES_A_PLACE

    def promising(self, found: Sequence[Complex], best: Complex | None) -> list[Complex]:
        return [
            each
            for each in found
            if len(each.conditions) < self.longest and self.judge.could_beat(each, best)
        ]

    def next_star(self, found: list[Complex]) -> list[Complex]:
        """Complexes with equal counts mostly cover the same rows, so the repeats come last."""
        first = {each.counts: each for each in reversed(found)}
        return sorted(found, key=lambda each: first[each.counts] is not each)[: self.width]

    def _trace(self, found: list[Complex], star: list[Complex], best: Complex | None) -> None:
        training, judge = self.training, self.judge
        rows = [
            (
                rule_cell(training, each.conditions, each.label),
                count_cell(each.p),
                count_cell(each.size - each.p),
                judge.shown_score(each),
                round(judge.statistic(each), 2),
                ", ".join(
                    remark
                    for remark in (
                        "best so far" if each is best else None,
                        "in the star" if each in star else None,
                        None if self.accepts(each) else judge.objection(each),
                    )
                    if remark
                ),
            )
            for at, each in enumerate(found)
            if at < self.width or each in star or each is best
        ]
        columns = ("complex", "p", "n", training.settings.heuristic or "", "likelihood ratio", "")
        training.session.events.step(Step("The best specialisations", columns, rows))
