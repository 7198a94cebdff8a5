"""CN2's search for the best complex: a beam from general to specific, a statement a level."""

import sys
from collections.abc import Iterator, Sequence
from itertools import islice

from sqlsq.core.events import Step
from sqlsq.learners.classic.cn2.judging import Complex, Judge
from sqlsq.learners.classic.cn2.question import Question
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Heuristic, score_premises
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.workspace import Training

LONGEST_RULE = 5
# Read for each place in the star, because many of the best are pure or repeat each other.
_CANDIDATES_A_PLACE = 20
_READ_FIRST = 2
_MOST_CANDIDATES = 1000
_TRACED_CANDIDATES = 20


class Beam:
    """`scope` is SQL for the rows that count, and `heading` names the search in a trace."""

    def __init__(self, training: Training, judge: Judge, scope: str, heading: str) -> None:
        self.training, self.judge, self.scope, self.heading = training, judge, scope, heading
        self.is_textbook, self.width = training.settings.textbook, training.settings.beam or 1
        usual = sys.maxsize if self.is_textbook else LONGEST_RULE
        self.longest = training.settings.max_conditions or usual

    def best(self, starts: Sequence[Complex] = ()) -> Complex | None:
        """The best acceptable complex among the starts, or else TRUE, and their specialisations."""
        best = max(starts, key=lambda each: each.rank, default=None)
        star = self.going_on(starts, None, best)
        if starts and not star:
            return best
        for depth in range(1, self.longest + 1):
            found = self.specialisations(star, best)
            before, winner = best, next((each for each in found if self.accepts(each)), None)
            if winner and (best is None or winner.rank > best.rank):
                best = winner
            star = self.next_star(self.going_on(found, before, best))
            if self.training.session.events.tracing and found:
                self._trace(depth, found, star, before, best)
            if not any(self.judge.could_beat(each, best) for each in star):
                break
        return best

    def accepts(self, found: Complex) -> bool:
        return self.judge.objection(found) is None

    def allows(self, found: Complex) -> bool:
        """Whether it may be looked at, as a rule or as a step to one."""
        return True

    def going_on(
        self, found: Sequence[Complex], before: Complex | None, best: Complex | None
    ) -> list[Complex]:
        """Those that may enter the star. By default, one that cannot win takes no place there."""
        return [
            each
            for each in found
            if len(each.conditions) < self.longest
            and (self.is_textbook or self.judge.could_beat(each, best))
        ]

    def next_star(self, found: list[Complex]) -> list[Complex]:
        return (found if self.is_textbook else _repeats_last(found))[: self.width]

    def heuristic(self, question: Question, tests: list[str]) -> Heuristic:
        return question.heuristic(self.scope, tests)

    def specialisations(self, star: Sequence[Complex], best: Complex | None) -> list[Complex]:
        """Best first, and far enough down to hold an acceptable one that beats `best`, if any."""
        question = Question(self.training, self.judge, star)
        tests = [] if self.is_textbook else question.hopeful(best)
        limit = _CANDIDATES_A_PLACE * self.width
        while True:
            unread = self._scored(star, question, tests, limit)
            scored = list(islice(unread, _READ_FIRST * self.width))
            if not self.is_textbook and self._fills_the_star(scored, best):
                return self._new(scored, star)
            scored += unread
            found = self._new(scored, star)
            is_enough = len(scored) < limit or (best and scored[-1].rank <= best.rank)
            if is_enough or any(map(self.accepts, found)):
                return found
            if self.is_textbook:
                acceptable = self._scored(star, question, question.acceptable(), limit)
                return self._new([*scored, *acceptable], star)
            if limit > _MOST_CANDIDATES:
                return found
            limit *= _CANDIDATES_A_PLACE

    def _fills_the_star(self, scored: list[Complex], best: Complex | None) -> bool:
        """Whether worse candidates could change nothing, and so need not be spelled."""
        winner = next(filter(self.accepts, scored), None)
        if winner is None:
            return False
        best = max(best or winner, winner, key=lambda each: each.rank)
        return len({each.counts for each in self.going_on(scored, None, best)}) >= self.width

    def _scored(
        self, star: Sequence[Complex], question: Question, tests: list[str], limit: int
    ) -> Iterator[Complex]:
        judge, heuristic = self.judge, self.heuristic(question, tests)
        nodes = [Node(each.conditions) for each in star] or [Node()]
        candidates = score_premises(self.training, nodes, heuristic, limit)
        return (judge.complex(each.conditions, each.counts) for each in candidates)

    def _new(self, scored: list[Complex], star: Sequence[Complex]) -> list[Complex]:
        """Each once. The source also removes those that were in the star already."""
        distinct = {each.conditions: each for each in scored if self.allows(each)}
        for each in star if self.is_textbook else ():
            distinct.pop(each.conditions, None)
        return list(distinct.values())

    def remark(self, found: Complex, before: Complex | None) -> str | None:
        """For a trace: why it cannot be the rule."""
        return None if self.accepts(found) else self.judge.objection(found)

    def _trace(
        self,
        depth: int,
        found: list[Complex],
        star: list[Complex],
        before: Complex | None,
        best: Complex | None,
    ) -> None:
        training, judge = self.training, self.judge
        shown = max(self.width, _TRACED_CANDIDATES if self.is_textbook else 0)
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
                        self.remark(each, before),
                    )
                    if remark
                ),
            )
            for at, each in enumerate(found)
            if at < shown or each in star or each is best
        ]
        columns = ("complex", "p", "n", training.settings.heuristic or "", "likelihood ratio", "")
        training.session.events.step(Step(f"{self.heading}, depth {depth}", columns, rows))


def _repeats_last(found: list[Complex]) -> list[Complex]:
    """Complexes with equal counts mostly cover the same rows."""
    first = {each.counts: each for each in reversed(found)}
    return sorted(found, key=lambda each: first[each.counts] is not each)
