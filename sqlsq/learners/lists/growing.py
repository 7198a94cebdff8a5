"""Grows a list for classes, the best rules first."""

import math
from collections.abc import Sequence

from sqlsq.core.events import Step
from sqlsq.db.plans import Parameters
from sqlsq.learners.lists.best_rules import Stakes, beam_for, label_of, run_races
from sqlsq.learners.lists.deciding import sums_by_decider
from sqlsq.learners.lists.ledger import Objective
from sqlsq.model.rules import AllOf, Rule
from sqlsq.search.covering import Covering, Found
from sqlsq.search.premises import Candidate
from sqlsq.search.tracing import rule_cell
from sqlsq.training.workspace import Training

# More classes are each searched for a rule of their own.
_MOST_CLASSES_IN_A_RACE = 4
# A class is searched, and its rule is taken, once its score is this share of the best.
_NEARLY_THE_BEST = 0.7
# Their beams fill one word, and their sums stay in the processor's cache.
_MOST_RACES = 15


def grow_list(training: Training, objective: Objective, first: Sequence[Rule]) -> list[Rule]:
    """Its new rules follow the `first`."""
    covering, most = Covering(training), len(first) + training.start.add
    if first:
        covering.add([Found(rule.conditions, rule.label) for rule in first], only_its_class=False)
    grower = _Grower(covering, objective)
    covering.as_list(lambda: grower.next_rules(most - len(covering.rules)))
    return [*first, *covering.rules[len(first) :], covering.default_rule(among_uncovered=True)]


class _Grower:
    def __init__(self, covering: Covering, objective: Objective) -> None:
        training = covering.training
        self._covering, self._training, self._objective = covering, training, objective
        labels = training.labels if training.target.event is None else [training.target.event]
        self._beam = beam_for(training, objective, len(labels) > _MOST_CLASSES_IN_A_RACE)
        # For each class that is not given up, the score of its last best rule. The next one is
        # seldom much better.
        self._scores = dict.fromkeys(labels, math.inf)
        self._waiting: dict[int, Candidate] = {}
        self._fresh = list[Candidate]()  # found since rows were last taken away

    def next_rules(self, room: float) -> list[Found]:
        taken, events = list[Candidate](), self._training.session.events
        while self._scores and room > 0 and not taken:
            self._search()
            taken = self._taken()[: int(min(room, len(self._scores)))]
        self._fresh.clear()
        for each in taken:
            events.step(Step(f"Rule: {rule_cell(self._training, each.conditions, label_of(each))}"))
        return [Found(each.conditions, label_of(each)) for each in taken]

    def _search(self) -> None:
        """Finds rules to wait their turn. A class is given up when its best rule does not pay."""
        if not (stakes := self._due()):
            return
        for race in run_races(self._beam, stakes, len(self._covering.rules) + 1):
            if race.best and stakes[race.label].is_paid_by(race.best):
                self._waiting[race.label] = race.best
                self._fresh.append(race.best)
                self._scores |= dict.fromkeys(race.stakes, race.best.score)
            else:
                del self._scores[race.label]

    def _due(self) -> dict[int, Stakes]:
        """The classes to search now."""
        uncovered, bar = self._covering.uncovered, self._bar()
        due = [at for at, own in self._scores.items() if own >= bar and at not in self._waiting]
        due.sort(key=lambda at: (-self._scores[at], -uncovered[at], at))
        stakes = {}
        for label in due[:_MOST_RACES]:
            is_mixed = 0 < uncovered[label] < sum(uncovered)
            if is_mixed and (own := Stakes(self._covering, self._objective, label)).could_pay():
                stakes[label] = own
            else:
                del self._scores[label]
        return stakes

    def _bar(self) -> float:
        best = max(self._scores.values(), default=0)
        return min(best, _NEARLY_THE_BEST * best)

    def _taken(self) -> list[Candidate]:
        """The rules whose turn it is, unless others have taken some of their class's rows."""
        bar = self._bar()
        ready = [each for each in self._waiting.values() if each.score >= bar]
        ready.sort(key=lambda each: -each.score)
        for each in ready:
            del self._waiting[label_of(each)]
        sure = [each for each in ready[:1] if each in self._fresh]
        if sure == ready:
            return ready
        rules, labels = [Rule(AllOf(c.conditions), label_of(c)) for c in ready], Parameters("label")
        is_own = f"uncovered AND y = {labels.numbers(map(label_of, ready))}[decider + 1]"
        sums = f"sum(if({is_own}, w, 0))"
        found = sums_by_decider(self._training, rules, sums, "count the rows left", labels)
        return [c for at, c in enumerate(ready) if c in sure or (at, c.counts["p"]) in found]
