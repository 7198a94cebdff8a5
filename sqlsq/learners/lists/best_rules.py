"""A beam search for the rule that tells most about its class for each row that it takes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from operator import truediv

from sqlsq.core.events import Step
from sqlsq.core.statistics import information_gain
from sqlsq.learners.lists.ledger import Objective
from sqlsq.model.conditions import Condition
from sqlsq.search.beam import Beam
from sqlsq.search.covering import Covering
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Candidate, Heuristic
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.workspace import Training

# The share of its description length that a rule must pay, in the score and to be kept at all.
_PENALTY = 0.5
_LEAST_PAYMENT = 0.4
# The share of its price in errors that a new rule must save at once. Revising may add to that.
_ENTRY_SHARE = 0.5
# Dividing by coverage^1 would prefer the purest rule, and by coverage^0 the broadest.
_PURITY = 0.7
# Rows imagined into every rule, for each square root of the rows left. They hold back tiny rules.
_DAMPING = 0.7
# To beat chance is to tell the classes apart by a share of one's own bits: all of them where each
# class has about 55 rows or more, and less where too few are left to show that much.
_EVIDENCE = 0.3
_EVIDENCE_GROWTH = 0.3
# A class that is searched on its own needs only this share of the beam that several would share.
_OWN_BEAM = 2 / 3
# For each place in the beam, as some refinements fail the tests.
_OFFERS_A_PLACE = 4

_INFORMATION = "p * log2(p / (p + n) / prior) + n * log2((n + 1e-99) / (p + n) / (1 - prior))"
_SIGN = "sign(p / (p + n) - prior)"


def label_of(candidate: Candidate) -> int:
    return int(candidate.node.constants["label"])


def beam_for(training: Training, objective: Objective, has_races: bool) -> Beam:
    """With races, each class is searched for a rule of its own. Without, all compete for one."""
    penalty = f"{_PENALTY} * unit * (bits + {objective.bits.premise_sql})"
    heuristic = Heuristic(
        {"p": "if(y = label, w, 0)", "n": "if(y = label, 0, w)"},
        f"({_SIGN} * ({_INFORMATION}) - {penalty}) / pow(p + n + damping, {_PURITY})",
        "p > 0 AND n < all_n",
        coverage="p",
        scope="uncovered",
        set_order="-p_here / (p_here + n_here)",
    )
    bits, constraints = objective.bits, objective.constraints
    offers = _OFFERS_A_PLACE * _width(training, has_races)
    return Beam(training, heuristic, bits, constraints, "label", offers, has_races=has_races)


def _width(training: Training, has_races: bool) -> int:
    return math.ceil((training.settings.beam or 1) * (_OWN_BEAM if has_races else 1))


def _gain(p: float, n: float, all_p: float, all_n: float) -> float:
    """The bits saved by parting these rows from the rest."""
    return information_gain((p, n), (all_p, all_n)) / math.log(2)


class Stakes:
    """What a rule for one class must achieve on the rows that are uncovered now."""

    def __init__(self, covering: Covering, objective: Objective, label: int) -> None:
        units, uncovered = covering.training.units, covering.uncovered
        self._bits, self._longest = objective.bits, objective.constraints.longest
        self._label, self._unit, self._is_first = label, units[label], not covering.rules
        others = [*uncovered[:label], 0.0, *uncovered[label + 1 :]]
        self._positives, self._negatives = uncovered[label], sum(others)
        self._other_unit = self._negatives / sum(map(truediv, others, units))
        # The other classes are supposed to be mixed in a rule as they are in all rows left.
        self._rival = max(others) / self._negatives
        self._prior = uncovered[label] / sum(uncovered)
        self._damping = _DAMPING * math.sqrt(sum(uncovered) * self._unit)
        errors = sum(uncovered) - max(uncovered)
        price = objective.price.of_a_bit(objective.loss.chance(errors, self._unit), errors)
        # The errors that a rule must save for each bit, to have a chance of surviving the pruning.
        self._least_worth = _ENTRY_SHARE * price

    def start(self) -> Node:
        own = {"prior": self._prior, "unit": self._unit, "damping": self._damping}
        return Node((), own | {"label": self._label, "bits": self._bits.of_rule(())})

    def could_pay(self) -> bool:
        return self._pays((), self._positives, 0)

    def is_paid_by(self, rule: Candidate) -> bool:
        return self._pays(rule.conditions, rule.counts["p"], rule.counts["n"])

    def _pays(self, conditions: Iterable[Condition], p: float, n: float) -> bool:
        gain = _gain(p, n, self._positives, self._negatives)
        return gain > _LEAST_PAYMENT * self._unit * self._bits.of_rule(conditions)

    def is_evident(self, candidate: Candidate) -> bool:
        """Whether its last premise does more than chance would."""
        parent, bits = candidate.node.parent, self._bits.of_condition(candidate.premise)
        return not parent or self._beats_chance(
            candidate, parent.counts["p"], parent.counts["n"], bits
        )

    def _beats_chance(self, candidate: Candidate, all_p: float, all_n: float, bits: float) -> bool:
        """Judged on observed rows. Their weights would make chance in a thinned class look real."""
        p, all_p = candidate.counts["p"] / self._unit, all_p / self._unit
        n, all_n = candidate.counts["n"] / self._other_unit, all_n / self._other_unit
        share: float = min(1.0, _EVIDENCE * min(all_p, all_n) ** _EVIDENCE_GROWTH)
        return _gain(p, n, all_p, all_n) > share * bits

    def is_worthwhile(self, candidate: Candidate) -> bool:
        # Only a first rule that beats chance as a whole shows that the table is more than noise.
        if self._is_first:
            bits = sum(map(self._bits.of_condition, candidate.conditions))
            if not self._beats_chance(candidate, self._positives, self._negatives, bits):
                return False
        saved = candidate.counts["p"] - candidate.counts["n"] * self._rival
        return saved > self._least_worth * self._bits.of_rule(candidate.conditions)

    def could_beat(self, candidate: Candidate, best: Candidate | None) -> bool:
        """Whether one more premise, if it removed just the negatives, would score higher."""
        if not candidate.counts["n"] or len(candidate.conditions) >= self._longest:
            return False
        p = candidate.counts["p"]
        bits = self._bits.of_rule(candidate.conditions) + self._bits.cheapest_premise
        information = -p * math.log2(self._prior) - _PENALTY * self._unit * bits
        bound: float = information / (p + self._damping) ** _PURITY
        return p > self._least_worth * bits and bound > (best.score if best else 0)


@dataclass
class Race:
    """The search for one rule among some classes. `label` is that of its best rule, or else of its
    most promising one.
    """

    stakes: Mapping[int, Stakes]
    label: int
    best: Candidate | None = None

    def going_on(self, found: Sequence[Candidate], width: int) -> list[Candidate]:
        """Of a step's refinements, best first."""
        own = [(each, self.stakes[label_of(each)]) for each in found]
        is_evident = cache(lambda at: own[at][1].is_evident(own[at][0]))
        least = self.best.score if self.best else -math.inf
        better = [at for at, each in enumerate(found) if each.score > least]
        worthwhile = (at for at in better if is_evident(at) and own[at][1].is_worthwhile(found[at]))
        self.best = next((found[at] for at in worthwhile), self.best)
        self.label = label_of(self.best or found[0])
        if not any(map(is_evident, better)):
            return []
        hopeful = (
            each
            for at, (each, stakes) in enumerate(own)
            if stakes.could_beat(each, self.best) and is_evident(at)
        )
        return [*islice(hopeful, width)]


def run_races(beam: Beam, stakes: Mapping[int, Stakes], number: int) -> list[Race]:
    """They run in lockstep, so one statement takes a step for all. `number` is the next rule's."""
    fields = [{label: own} for label, own in stakes.items()] if beam.has_races else [stakes]
    races = [Race(own, next(iter(own))) for own in fields]
    width = _width(beam.rows, beam.has_races)
    place_of = {label: at for at, race in enumerate(races) for label in race.stakes}

    def promising(found: list[Candidate]) -> Iterator[Candidate]:
        _trace(beam.rows, found, number)
        by_race = defaultdict[int, list[Candidate]](list)
        for each in found:
            by_race[place_of[label_of(each)]].append(each)
        for at, own in by_race.items():
            yield from races[at].going_on(own, width)

    beam.search((own.start() for own in stakes.values()), promising)
    return races


def _trace(training: Training, found: list[Candidate], number: int) -> None:
    if not training.session.events.tracing:
        return
    rows = [
        (
            rule_cell(training, candidate.conditions, label_of(candidate)),
            count_cell(candidate.counts["p"]),
            count_cell(candidate.counts["n"]),
            round(candidate.score, 3),
        )
        for candidate in found
    ]
    title = f"Refinements for rule {number}"
    training.session.events.step(Step(title, ("candidate", "p", "n", "score"), rows))
