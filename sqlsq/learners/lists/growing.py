"""Grows the list: a beam search for the rule that tells most about its class for each row."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlsq.core.events import Step
from sqlsq.core.statistics import information_gain
from sqlsq.learners.lists.ledger import Objective
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import Rule
from sqlsq.search.beam import Beam
from sqlsq.search.covering import Covering, Found
from sqlsq.search.nodes import Node, count_nodes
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
# More classes are searched one at a time, and only when their last score makes them the likeliest.
_MOST_CLASSES_AT_ONCE = 4
_NEARLY_AS_GOOD = 0.9
_INFORMATION = "p * log2(p / (p + n) / prior) + n * log2((n + 1e-99) / (p + n) / (1 - prior))"
_SIGN = "sign(p / (p + n) - prior)"


def grow_list(training: Training, objective: Objective, first: Sequence[Rule]) -> list[Rule]:
    """Its new rules follow the `first`."""
    covering = Covering(training)
    for rule in first:
        covering.add(Found(rule.conditions, rule.label), only_its_class=False)
    grower, most = _Grower(covering, objective), len(first) + training.start.add
    covering.as_list(lambda: grower.next_rule() if len(covering.rules) < most else None)
    return [*first, *covering.rules[len(first) :], covering.default_rule(among_uncovered=True)]


def _gain(p: float, n: float, all_p: float, all_n: float) -> float:
    """The bits saved by parting these rows from the rest."""
    return information_gain((p, n), (all_p, all_n)) / math.log(2)


class _Grower:
    def __init__(self, covering: Covering, objective: Objective) -> None:
        training = covering.training
        self._covering, self._training, self._bits = covering, training, objective.bits
        self._objective, self._units = objective, training.units
        self._last_scores: dict[int, float] = {}
        self._waiting: dict[int, Candidate] = {}
        self._beam_width = training.settings.beam or 1
        self._labels = training.labels if training.target.event is None else [training.target.event]
        measures = {"p": "if(y = label, w, 0)", "n": "if(y = label, 0, w)"}
        penalty = f"{_PENALTY} * unit * (bits + {self._bits.premise_sql})"
        heuristic = Heuristic(
            measures,
            f"({_SIGN} * ({_INFORMATION}) - {penalty}) / pow(p + n + damping, {_PURITY})",
            "p > 0 AND n < all_n",
            coverage="p",
            scope="uncovered",
            set_order="-p_here / (p_here + n_here)",
        )
        constraints, offers = objective.constraints, 4 * self._beam_width
        self._beam = Beam(training, heuristic, self._bits, constraints, "label", offers)

    def next_rule(self) -> Found | None:
        """A class is given up when its best rule does not pay."""
        uncovered, searched = self._covering.uncovered, dict[int, Candidate]()
        events = self._training.session.events
        hopeful = sorted(filter(self._could_pay, self._labels), key=lambda at: -uncovered[at])
        while labels := hopeful:
            if len(self._training.labels) > _MOST_CLASSES_AT_ONCE:
                labels = [max(labels, key=lambda label: self._promise(label, label in searched))]
            best, label = searched.get(labels[0]), labels[0]
            if best is None and (best := self._still_whole(label)):
                searched[label] = best
            if best is None:
                best, label = self._search(labels)
            if not best or not self._pays(
                label, best.conditions, best.counts["p"], best.counts["n"]
            ):
                self._labels.remove(label)
                hopeful.remove(label)
            elif label in searched or len(self._training.labels) <= _MOST_CLASSES_AT_ONCE:
                self._waiting.pop(label, None)
                rule = rule_cell(self._training, best.conditions, label)
                events.step(Step(f"Rule: {rule}"))
                return Found(best.conditions, label)
            else:
                searched[label] = self._waiting[label] = best
                self._last_scores[label] = best.score
                if not self._covering.rules:
                    events.progress(
                        f"A first look at {len(searched)} of {len(self._labels)} classes"
                    )
        return None

    def _still_whole(self, label: int) -> Candidate | None:
        """The class's last best rule, unless other rules have since taken some of its rows."""
        if (waiting := self._waiting.get(label)) is None:
            return None
        node = self._beam.node_of(waiting)
        heuristic = self._beam.constraints.upon(self._beam.heuristic)
        [counts] = count_nodes(self._training, [node], heuristic.measures, heuristic.scope)
        return replace(waiting, counts=counts) if counts["p"] == waiting.counts["p"] else None

    def _promise(self, label: int, is_fresh: bool) -> float:
        """A class's best rule seldom gets much better as other rules take rows away."""
        return self._last_scores.get(label, math.inf) * (1 if is_fresh else _NEARLY_AS_GOOD)

    def _could_pay(self, label: int) -> bool:
        uncovered = self._covering.uncovered
        return 0 < uncovered[label] < sum(uncovered) and self._pays(label, (), uncovered[label], 0)

    def _pays(self, label: int, conditions: Iterable[Condition], p: float, n: float) -> bool:
        positives = self._covering.uncovered[label]
        gain = _gain(p, n, positives, sum(self._covering.uncovered) - positives)
        return gain > _LEAST_PAYMENT * self._units[label] * self._bits.of_rule(conditions)

    def _start(self, label: int) -> Node:
        uncovered, unit = self._covering.uncovered, self._units[label]
        constants = {
            "label": label,
            "prior": uncovered[label] / sum(uncovered),
            "unit": unit,
            "damping": _DAMPING * math.sqrt(sum(uncovered) * unit),
            "bits": self._bits.of_rule(()),
        }
        return Node((), constants)

    def _search(self, labels: list[int]) -> tuple[Candidate | None, int]:
        """The best rule that saves enough errors, and its class or else the most promising."""
        best: Candidate | None = None
        leader = labels[0]

        def promising(found: list[Candidate]) -> list[Candidate]:
            nonlocal best, leader
            self._trace(found)
            leader = _label(found[0])
            found = [*filter(self._is_evident, found)]
            if not found or (best and found[0].score <= best.score):
                return []
            winner = next(filter(self._is_worthwhile, found), None)
            if winner and (best is None or winner.score > best.score):
                best = winner
            return [each for each in found if self._could_beat(each, best)][: self._beam_width]

        self._beam.search(map(self._start, labels), promising)
        return best, _label(best) if best else leader

    def _is_evident(self, candidate: Candidate) -> bool:
        """Whether its last premise does more than chance would."""
        parent, bits = candidate.node.parent, self._bits.of_condition(candidate.premise)
        return not parent or self._beats_chance(
            candidate, parent.counts["p"], parent.counts["n"], bits
        )

    def _beats_chance(self, candidate: Candidate, all_p: float, all_n: float, bits: float) -> bool:
        """Judged on observed rows. Their weights would make chance in a thinned class look real."""
        label = _label(candidate)
        left = zip(self._covering.uncovered, self._units, strict=True)
        others = [pair for at, pair in enumerate(left) if at != label]
        other_unit = sum(w for w, _ in others) / sum(w / unit for w, unit in others)
        p, all_p = (weight / self._units[label] for weight in (candidate.counts["p"], all_p))
        n, all_n = (weight / other_unit for weight in (candidate.counts["n"], all_n))
        share: float = min(1.0, _EVIDENCE * min(all_p, all_n) ** _EVIDENCE_GROWTH)
        return _gain(p, n, all_p, all_n) > share * bits

    def _least_worth(self, label: int, bits: float) -> float:
        """The errors that a rule must save to have a chance of surviving the pruning."""
        uncovered, unit = self._covering.uncovered, self._units[label]
        errors, objective = sum(uncovered) - max(uncovered), self._objective
        price = objective.price.of_a_bit(objective.loss.chance(errors, unit), errors)
        return _ENTRY_SHARE * price * bits

    def _is_worthwhile(self, candidate: Candidate) -> bool:
        """Supposes that the other classes are mixed in the rule as they are in all rows left."""
        label, counts, uncovered = _label(candidate), candidate.counts, self._covering.uncovered
        others = [weight for at, weight in enumerate(uncovered) if at != label]
        # Only a first rule that beats chance as a whole shows that the table is more than noise.
        bits = sum(map(self._bits.of_condition, candidate.conditions))
        if not (
            self._covering.rules
            or self._beats_chance(candidate, uncovered[label], sum(others), bits)
        ):
            return False
        rival = max(others) / sum(others)
        least = self._least_worth(label, self._bits.of_rule(candidate.conditions))
        return counts["p"] - counts["n"] * rival > least

    def _could_beat(self, candidate: Candidate, best: Candidate | None) -> bool:
        """Whether one more premise, if it removed just the negatives, would score higher."""
        conditions, p, given = candidate.conditions, candidate.counts["p"], candidate.node.constants
        bits = self._bits.of_rule(conditions) + self._bits.cheapest_premise
        is_spent = not candidate.counts["n"] or p <= self._least_worth(_label(candidate), bits)
        if is_spent or len(conditions) >= self._beam.constraints.longest:
            return False
        information = -p * math.log2(given["prior"]) - _PENALTY * given["unit"] * bits
        bound: float = information / (p + given["damping"]) ** _PURITY
        return bound > (best.score if best else 0)

    def _trace(self, found: list[Candidate]) -> None:
        if not self._training.session.events.tracing:
            return
        rows = [
            (
                rule_cell(self._training, candidate.conditions, _label(candidate)),
                count_cell(candidate.counts["p"]),
                count_cell(candidate.counts["n"]),
                round(candidate.score, 3),
            )
            for candidate in found
        ]
        title = f"Refinements for rule {len(self._covering.rules) + 1}"
        self._training.session.events.step(Step(title, ("candidate", "p", "n", "score"), rows))


def _label(candidate: Candidate) -> int:
    return int(candidate.node.constants["label"])
