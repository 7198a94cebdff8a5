"""The one place where a model becomes final, on exact counts of all training rows: its order, its
counts and votes, its risks, and where flagging ends. Nothing changes it afterwards.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_FLOOR, Decimal
from functools import partial
from itertools import accumulate, takewhile

import numpy as np
from sqlglot import exp

from sqlsq.applying.tallying import TRAIN, Tallying
from sqlsq.core.presentation import fine_percent
from sqlsq.core.statistics import log_odds, logistic, share
from sqlsq.db.trees import number, sql_of
from sqlsq.dialects.predicates import WORK, Predicates
from sqlsq.learners.covered_rows import with_combinations
from sqlsq.learners.naming_values import as_it_reads
from sqlsq.model.points import LOG_ODDS_STEP, Scorecard
from sqlsq.model.rules import AMOUNT_PLACES, ONE, VOTE_PLACES, ZERO, AllOf, Model, Resolution, Rule
from sqlsq.search.constraints import directions_of
from sqlsq.search.quadratic import first_best
from sqlsq.targets.base import VerdictKey
from sqlsq.targets.classes import Event
from sqlsq.targets.gains import Band
from sqlsq.targets.number import Number
from sqlsq.targets.tallies import EVERY_ROW, Size, Strata, Tally, whole_of
from sqlsq.targets.values import Values
from sqlsq.training.workspace import Training
from sqlsq.voting.flat import FlatVotes

# The held-back rows must reach the least precision with this many standard errors to spare.
_CAUTION = 1


def finished(
    draft: Model, training: Training, tallying: Tallying, is_modern: bool, judge: Training | None
) -> Model:
    """A modern learner's draft is made to rank an event's risk. `judge` has the held-back rows."""
    event, ranks = training.target, is_modern and training.target.event is not None
    model = replace(as_it_reads(draft, training, is_modern), ranks=ranks)
    ranking = (
        _Ranking(training, tallying, event, judge) if ranks and isinstance(event, Event) else None
    )
    is_list = model.resolution is Resolution.FIRST_MATCH
    while True:
        model = ranking.in_order(model) if ranking and is_list else model
        model = counted(model, tallying, training.class_weights)
        # Only now is a rule's coverage known for certain: the search may have seen a sample.
        fewest = training.settings.min_coverage or 0
        kept = [
            r
            for r in model.rules
            if r.is_default or r.origin == "kept" or sum(r.counts.values()) >= fewest
        ]
        if len(kept) == len(model.rules):
            break
        model = replace(model, rules=tuple(kept))
    if ranking and is_list:
        return _with_falling_risk(model, ranking.event, _falling_from(model, training))
    if ranking:
        return counted(ranking.calibrated(model), tallying, training.class_weights)
    if isinstance(training.target, Number):
        return _with_exact_amounts(model, training, training.target, tallying)
    return model


def _falling_from(model: Model, training: Training) -> int:
    """The place from which a list's risks must fall. An exception among starting rules keeps its
    low risk in a high place, unless it follows a rule on an attribute that has a direction.
    """
    if not training.start.rules:
        return 0
    directions = directions_of(training)
    is_bound = (
        rule.is_default or any(each.attribute.name in directions for each in rule.conditions)
        for rule in model.rules
    )
    return next(at for at, own in enumerate(is_bound) if own)


def counted(model: Model, tallying: Tallying, class_weights: Sequence[float] = ()) -> Model:
    """With each rule's rows, and with the votes that follow from those."""
    by_rule, target = tallying.by_rule(model)[TRAIN], tallying.population.target

    def weighed(strata: Strata) -> dict[int, Decimal]:
        sizes = ((at, strata.get(value, Size())) for at, value in enumerate(model.classes))
        return {
            at: round(size.weight * Decimal(class_weights[at] if class_weights else 1), VOTE_PLACES)
            for at, size in sizes
            if size.weight
        }

    def votes(rule: Rule, strata: Strata) -> Mapping[int, Decimal]:
        if model.resolution is Resolution.SUMMED_COUNTS and not rule.is_default:
            return weighed(strata) or {rule.label: ONE}
        return rule.weights if target.has_learned_votes(model) else {rule.label: ONE}

    rules = (
        replace(target.counted(rule, by_rule[at]), weights=votes(rule, by_rule[at]))
        for at, rule in enumerate(model.rules)
    )
    model = replace(model, rules=tuple(rules))
    if model.resolution is Resolution.COVERED_ROWS:
        return with_combinations(model, tallying.by_fired(model)[TRAIN], weighed)
    return model


def falling_order(
    patterns: Mapping[int, tuple[float, float]], rules: Mapping[int, Rule], taken: int = 0
) -> list[int]:
    """Each next rule is the riskiest in the rows that are left. One with no rows is left out.

    `patterns` gives the events and the size of the rows on which just those rules hold, as bits.
    The rules of `taken` come before all these. Starting rules all stay, and in their order.

    >>> rules = dict.fromkeys([0, 1], Rule(AllOf(), 0))
    >>> falling_order({0b01: (1, 10), 0b10: (5, 10), 0b11: (4, 5)}, rules)
    [1, 0]
    """
    bits, sums = (
        np.array([*patterns], dtype=np.int64),
        np.array([*patterns.values()]).reshape(-1, 2),
    )
    numbers, order = np.array([*rules], dtype=np.int64), list[int]()
    holds = (bits >> numbers[:, None] & 1).astype(bool) & (bits & taken == 0)
    given = [
        place for place, (at, r) in enumerate(rules.items()) if r.origin and not taken >> at & 1
    ]
    while True:
        events, sizes = (holds @ sums).T
        rates = np.divide(events, sizes, out=np.full(len(sizes), -np.inf), where=sizes > 0)
        rates[given[1:]] = -np.inf
        if given and not sizes[given[0]]:
            rates[given[0]] = np.finfo(float).max
        if not np.isfinite(rates).any():
            return order
        order.append(int(numbers[best := first_best(rates)]))
        holds &= ~holds[best]
        given = given[best in given :]


def with_flags(event: Event, rules: Sequence[Rule], flagged: Collection[int]) -> list[Rule]:
    """Those rules conclude the event. The rest get the default rule's class, or another."""
    other = rules[-1].label if rules[-1].label != event.label else event.other
    return [replace(r, label=event.label if at in flagged else other) for at, r in enumerate(rules)]


@dataclass(frozen=True)
class _Ranking:
    training: Training
    tallying: Tallying
    event: Event
    judge: Training | None

    def in_order(self, model: Model) -> Model:
        """A list with the riskiest rule first, flagged from the top."""
        settings, (*rules, default) = self.training.settings, model.rules
        by_pattern = self.tallying.by_pattern(model.rules)[TRAIN]
        patterns = {bits: self._weights(strata) for bits, strata in by_pattern.items()}
        # The rules that were chosen to fill a budget stay first.
        first = {
            at: r for at, r in enumerate(rules) if settings.budget and r.label == self.event.label
        }
        if first and self.training.start.rules:
            # Bringing them forward could change the order of the starting rules.
            deciding = {bits & -bits for bits in patterns}
            order = [at for at, rule in enumerate(rules) if rule.origin or 1 << at in deciding]
        else:
            order = falling_order(patterns, first)
            order += falling_order(patterns, dict(enumerate(rules)), sum(1 << at for at in order))
        model = replace(model, rules=(*(rules[at] for at in order), default))
        by_rule = self.tallying.by_rule(model)[TRAIN]
        ranking, free = list(range(len(model.rules))), _falling_from(model, self.training)
        if free:
            events, sizes = zip(*(self._weights(by_rule[at]) for at in ranking), strict=True)
            rates = _pooled([own or 0 for own in map(share, events, sizes)], sizes, free)
            ranking.sort(key=lambda at: (model.rules[at] not in first.values(), -rates[at]))
        # Nothing speaks against a starting rule that flagged and that no row reaches.
        given = {r.body for r in self.training.start.rules if r.label == self.event.label}
        untried = [at for at in range(free) if model.rules[at].body in given and not by_rule[at]]
        tiers = [by_rule[at] for at in ranking]
        if settings.budget:
            flagged = _within_budget(tiers, settings.budget)
        elif self.judge:
            place = FlatVotes(model, WORK).deciding_rule(
                lambda at: number(-1 - ranking.index(at - 1))
            )
            flagged = -int(self._least_judged(self.judge, place) or 0)
        else:
            likelier = (2 * events > size for events, size in map(self._weights, tiers))
            flagged = len([*takewhile(bool, likelier)])
        *rules, default = with_flags(self.event, model.rules, [*ranking[:flagged], *untried])
        # A sample aims below the budget, so a tier that it cut to size may fit whole after all.
        fitting = {frozenset(r.conditions) for r in rules if r.label == self.event.label}
        uncut = [r for r in rules if not (r.cuts and frozenset(r.conditions) - r.cuts in fitting)]
        if len(uncut) < len(rules):
            return self.in_order(replace(model, rules=(*uncut, default)))
        if not settings.tiers:
            needed = (
                at for at, r in enumerate(rules, start=1) if r.label == self.event.label or r.origin
            )
            rules = rules[: max(needed, default=0)]
        return replace(model, rules=(*rules, default))

    def calibrated(self, model: Model) -> Model:
        """Summed votes whose mean risk is the event's rate, and whose default rule's vote flags."""
        (*rules, default), event, other = model.rules, self.event.label, self.event.other
        lead, scale = self._lead(replace(model, rules=tuple(rules)), self.tallying.predicates)
        by_lead = self.tallying.by_value(lead, lambda whole: Decimal(whole) / scale)[TRAIN]
        bias, leads = self._bias(model, by_lead), sorted(by_lead, reverse=True)
        step, budget = ONE if model.has_points else LOG_ODDS_STEP, self.training.settings.budget
        is_weighted = self.tallying.population.columns.weight or {*self.training.class_weights} - {
            1
        }
        # The greatest lead that is not flagged.
        if budget:
            bar = leads[min(_within_budget([by_lead[n] for n in leads], budget), len(leads) - 1)]
        elif self.judge:
            on_work, _ = self._lead(replace(model, rules=tuple(rules)), WORK)
            least = self._least_judged(self.judge, on_work)
            highest = sum(abs(vote) for rule in rules for vote in rule.weights.values())
            bar = ZERO + highest if least is None else Decimal(int(least)) / scale - step
        elif is_weighted:
            bar = -default.weights.get(event, ZERO) - (ZERO if other < event else step)
        else:
            bar = (Decimal(-bias / model.scale) / step).to_integral_value(ROUND_FLOOR) * step
        # A tie goes to the earlier class.
        vote = -bar if other < event else -bar - step
        default = Rule(AllOf(), event, {event: vote} if vote else {})
        if vote < 0 and not model.has_points:
            # Points are all the event's, but a weight reads better as one for the other class.
            default = Rule(AllOf(), other, {other: -vote})
        model = replace(model, rules=(*rules, default))
        if model.has_points and len(model.classes) == 2:
            return self._on_a_round_scale(model, bias)
        is_plain = not (budget or self.judge or is_weighted)
        if is_plain and not model.has_points and len(model.classes) == 2:
            return model  # The votes themselves are the log-odds, to their last digit.
        return replace(model, shifts=self._shifts(model, bias))

    def _on_a_round_scale(self, model: Model, bias: float) -> Model:
        """`bias` is the log-odds of a row for which no rule holds."""
        card, settings = Scorecard(model, self.event.label), self.training.settings
        if not settings.credit_scale:
            least = min(logistic(bias), logistic(-bias))
            risk = round(logistic(bias), 2 - math.floor(math.log10(least)))
            return card.with_scale(float(card.base), log_odds(risk), card.doubling)
        pdo, score, odds = settings.credit_scale
        base, other = (
            Decimal(round(score - (bias + math.log(odds)) / model.scale)),
            self.event.other,
        )
        votes = [{other: -card.points(rule)} for rule in model.rules[:-1]]
        votes.append({other: base, self.event.label: base + card.base})
        rules = (
            replace(rule, label=other, weights={at: vote for at, vote in own.items() if vote})
            for rule, own in zip(model.rules, votes, strict=True)
        )
        card = replace(card, model=replace(model, rules=tuple(rules), base_score=score))
        return card.with_scale(score, -math.log(odds), pdo)

    def _lead(self, model: Model, predicates: Predicates) -> tuple[exp.Expr, int]:
        """The event's votes less the other class's, as a whole number, and what made it whole."""
        votes = FlatVotes(model, predicates)
        sums = votes.class_sums()
        lead = exp.Sub(this=sums[self.event.label], expression=exp.paren(sums[self.event.other]))
        return exp.cast(lead, "BIGINT", copy=False), votes.scale

    def _bias(self, model: Model, by_lead: Tally) -> float:
        """The log-odds at a lead of 0 that make the mean risk the event's rate, by bisection."""
        odds = model.scale * np.array([*map(float, by_lead)])
        sizes = np.array([float(whole_of(strata).observations) for strata in by_lead.values()])
        events = float(sum(self.event.events_in(own).observations for own in by_lead.values()))
        low, high = float(-odds.max() - 30), float(-odds.min() + 30)
        while high - low > 1e-5:
            middle = (low + high) / 2
            expected = sizes @ (1 + np.tanh((odds + middle) / 2)) / 2
            low, high = (middle, high) if expected < events else (low, middle)
        return round(low, 4)

    def _shifts(self, model: Model, bias: float) -> dict[int, float]:
        """They take back the default rule's votes, and share the rest among the other classes."""
        every, standing = self.tallying.by_rule(model)[TRAIN][EVERY_ROW], model.rules[-1].weights
        sizes = [float(every.get(value, Size()).observations) + 0.5 for value in model.classes]
        others = sum(sizes) - sizes[self.event.label]
        odds = [
            bias if at == self.event.label else math.log(n / others) for at, n in enumerate(sizes)
        ]
        shifts = [own - model.scale * float(standing.get(at, 0)) for at, own in enumerate(odds)]
        gaps = (round(shift - shifts[self.event.other], 10) for shift in shifts)
        return {at: gap for at, gap in enumerate(gaps) if gap}

    def _weights(self, strata: Strata) -> tuple[float, float]:
        """Of the events and of all rows."""
        pairs = zip(self.event.classes, self.training.class_weights, strict=True)
        weights = [
            float(strata[value].weight) * by if value in strata else 0 for value, by in pairs
        ]
        return weights[self.event.label], sum(weights)

    def _least_judged(self, judge: Training, score: exp.Expr) -> float | None:
        """The least score that the held-back rows say to flag, if any."""
        sums = f"sum(amount), sum(if(y = {self.event.label}, amount, 0))"
        query = f"SELECT {sql_of(score)}, {sums} FROM {judge.table} GROUP BY 1 ORDER BY 1 DESC"
        bands = [Band(*row) for row in judge.session.rows(query, "judge the scores")]
        cut = self._judged_cut(bands)
        return bands[cut - 1].score if cut else None

    def _judged_cut(self, bands: Sequence[Band]) -> int:
        """How many of the held-back rows' bands to flag, riskiest first."""
        settings = self.training.settings
        rows = [0.0, *accumulate(band.rows for band in bands)]
        events = [0.0, *accumulate(band.total for band in bands)]
        cuts = range(len(rows))
        if settings.cost:
            cost = settings.cost
            return max(cuts, key=lambda cut: (cost * events[cut] - (rows[cut] - events[cut]), -cut))
        reached = {cut: self._sure_precision(events[cut], rows[cut]) for cut in cuts if events[cut]}
        if enough := [
            cut for cut, precision in reached.items() if precision >= settings.min_precision
        ]:
            return max(enough, key=lambda cut: (events[cut], -cut))
        best = max(reached, key=reached.__getitem__, default=None)
        reachable = "No rule finds the event on them."
        if best is not None and best < len(bands):
            reachable = (
                f"The most that holds there is {fine_percent(reached[best])}, flagging"
                f" {rows[best] / rows[-1]:.1%} of the rows and catching"
                f" {events[best] / events[-1]:.0%}."
            )
        self.training.note(
            f"--min-precision {settings.min_precision * 100:g}% is not reached on held-back"
            f" training rows, so nothing is flagged. {reachable}"
        )
        return 0

    def _sure_precision(self, events: float, rows: float) -> float:
        training, event = self.training, self.event.label
        unit = training.units[event] / training.class_weights[event] * training.dearness()
        precision, observed = events / rows, rows / unit
        smoothed = (precision * observed + 1) / (observed + 2)
        return (
            precision - _CAUTION * math.sqrt(smoothed * (1 - smoothed) / observed)
            if precision < 1 or observed < 10
            else 1.0
        )


def _within_budget(tiers: Sequence[Strata], budget: float) -> int:
    """How many of the first tiers together hold at most that share of the observations."""
    sizes = [whole_of(strata).observations for strata in tiers]
    room = float(sum(sizes)) * budget * (1 + 1e-12)
    return sum(so_far <= room for so_far in accumulate(sizes))


def _with_falling_risk(model: Model, event: Event, first: int) -> Model:
    """Where no order gives falling rates, neighbours pool their counts, and so share one risk."""
    pools: list[tuple[Rule, int]] = []
    risk = partial(model.chance, label=event.label)
    for rule in model.rules:
        pool, members = rule, 1
        while pools[first:] and risk(pool) > risk(pools[-1][0]):
            earlier, more = pools.pop()
            labels = sorted({*earlier.counts, *pool.counts})
            counts = {at: earlier.counts.get(at, ZERO) + pool.counts.get(at, ZERO) for at in labels}
            pool, members = replace(pool, counts=counts), members + more
        pools.append((pool, members))
    shared = (pool.counts for pool, members in pools for _ in range(members))
    rules = (replace(rule, counts=counts) for rule, counts in zip(model.rules, shared, strict=True))
    return replace(model, rules=tuple(rules))


def _with_exact_amounts(
    model: Model, training: Training, target: Number, tallying: Tallying
) -> Model:
    """The means of all rows are more exact than the sample's, unless wild values bend them."""
    is_tamed, directions = (
        "tamed" in training.details,
        training.settings.increasing or training.settings.decreasing,
    )
    values = Values(*training.details.get("tamed", target.scale))
    if model.resolution is Resolution.FIRST_MATCH:
        amounts = [
            r.weights[0] if is_tamed or r.mean is None else values.amount(r.mean)
            for r in model.rules
        ]
        if directions:
            sizes = [float(rule.counts[0]) for rule in model.rules]
            means = _pooled([*map(float, amounts)], sizes, _falling_from(model, training))
            amounts = [*map(values.amount, means)]
        rules = (
            replace(rule, weights={0: own}) for rule, own in zip(model.rules, amounts, strict=True)
        )
        return replace(model, rules=tuple(rules))
    if model.resolution is not Resolution.MULTIPLIED_FACTORS:
        return model
    *others, default = model.rules
    base = float(default.weights[0])
    if not is_tamed:
        predicted = target.standardised(
            FlatVotes(model, tallying.predicates).amount(), tallying.predicates.dialect
        )
        [every] = tallying.by_verdict(VerdictKey({}, [], [predicted]))[TRAIN].values()
        base *= (default.mean or 1) / (target.mean_of(every) or 1)
    rounded = round(
        Decimal(base), min(values.factor_places + 1 - Decimal(base).adjusted(), AMOUNT_PLACES)
    )
    return replace(model, rules=(*others, replace(default, weights={0: rounded})))


def _pooled(means: Sequence[float], sizes: Sequence[float], first: int) -> list[float]:
    """From the `first` on, neighbours that do not fall share their mean."""
    pools: list[tuple[float, float, int]] = []
    for mean, size in zip(means, sizes, strict=True):
        members = 1
        while pools[first:] and mean > pools[-1][0]:
            earlier, more, before = pools.pop()
            mean, size, members = (
                (mean * size + earlier * more) / (size + more or 1),
                size + more,
                members + before,
            )
        pools.append((mean, size, members))
    return [mean for mean, _, members in pools for _ in range(members)]
