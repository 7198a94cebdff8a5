"""How CN2 judges a complex by its class counts: the heuristic, and what makes it acceptable."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlsq.learners.cn2.bars import bars_for, gain_sql, sum_of_x_ln_x
from sqlsq.learners.cn2.significance import critical_value, information, likelihood_ratio
from sqlsq.model.conditions import Condition
from sqlsq.search.premises import Heuristic, constant
from sqlsq.training.workspace import Training

# Equal scores must tie, however they were rounded on the way.
_PLACES = 10


@dataclass(frozen=True)
class Complex:
    """`counts` are by the judge's groups, and `p` is that of the class `label`."""

    conditions: tuple[Condition, ...]
    counts: tuple[float, ...]
    label: int
    p: float
    score: float

    @property
    def size(self) -> float:
        return sum(self.counts)

    @property
    def rank(self) -> tuple[float, float]:
        return self.score, self.size


@dataclass(frozen=True)
class _Sums:
    """In SQL, a premise's weight in each of the groups that a star has, and in its own class."""

    groups: list[int]
    names: list[str]
    p: str

    @property
    def size(self) -> str:
        return f"({' + '.join(self.names)})"

    @property
    def all_size(self) -> str:
        return f"({' + '.join(f'all_{name}' for name in self.names)})"

    def of_its_class(self, by_group: Sequence[str]) -> str:
        if self.p in self.names:
            return by_group[0]
        chosen = [by_group[at] for at in self.groups]
        if len(set(chosen)) == 1:
            return chosen[0]
        cases = " ".join(f"WHEN {n} THEN {v}" for n, v in zip(self.names, chosen, strict=True))
        return f"CASE {self.p} {cases} END"


class Judge:
    """With a `label`, a complex is for that class and against all others, which are one group.

    Without, each class is a group and a complex is for its majority. `totals` are the classes'
    weights among the rows that count.
    """

    def __init__(self, training: Training, totals: Sequence[float], label: int | None) -> None:
        self._training, self._label, settings = training, label, training.settings
        self._classes = len(training.classes)
        self._heuristic, self._m = settings.heuristic, settings.m or 0.0
        if label is None:
            self._labels = [at for at, weight in enumerate(totals) if weight]
            self.measures = {f"c{at}": f"if(y = {at}, w, 0)" for at in self._labels}
            groups, whole = [totals[at] for at in self._labels], training.totals
            expected = [whole[at] for at in self._labels]
        else:
            self._labels = [label]
            self.measures = {"p": f"if(y = {label}, w, 0)", "n": f"if(y = {label}, 0, w)"}
            groups, whole = (_against_rest(each, label) for each in (totals, training.totals))
            expected = whole
        self._groups = groups
        self._units = [training.units[at] for at in self._labels]

        # The source tests a complex against the whole training set, the default against the rows
        # left.
        if settings.textbook:
            self._shares, degrees = [weight / sum(whole) for weight in expected], len(whole) - 1
        else:
            self._shares, degrees = [weight / sum(groups) for weight in groups], len(groups) - 1
        level = settings.significance or 1
        self._critical = critical_value(level, degrees) if level < 1 else None
        left = groups[0] if label is not None else 2 * sum(groups) / len(groups)
        self.bars = bars_for(settings, whole, left)

    def complex(self, conditions: tuple[Condition, ...], sums: Mapping[str, float]) -> Complex:
        counts = tuple(sums.get(name, 0.0) for name in self.measures)
        group = 0 if self._label is not None else counts.index(max(counts))
        score = self._score(counts, group)
        return Complex(conditions, counts, self._labels[group], counts[group], score)

    def _score(self, counts: Sequence[float], group: int) -> float:
        p, size, unit = counts[group], sum(counts), self._units[group]
        if self._heuristic == "laplace":
            score = (p + unit) / (size + self._classes * unit)
        elif self._heuristic == "m-estimate":
            score = (p + self._m * unit * self._shares[group]) / (size + self._m * unit)
        else:
            score = -information(counts) / size / math.log(2)
            if self._label is not None and 2 * p < size:
                score = -2 - score  # Pure in the other classes is worst.
        return round(score, _PLACES)

    def shown_score(self, found: Complex) -> float:
        return round(abs(found.score), 3)

    def statistic(self, found: Complex) -> float:
        """The likelihood ratio, in rows that were really observed."""
        unit = self._units[self._labels.index(found.label)]
        return likelihood_ratio(found.counts, self._shares) / unit

    def objection(self, found: Complex) -> str | None:
        """Why the complex cannot be a rule, if it cannot."""
        if self._label is not None and found.p <= found.size * max(0.5, self._shares[0]):
            return "too many of other classes"
        if self._critical is not None and self.statistic(found) < self._critical:
            return "not significant"
        if self.bars.explains_too_little(self._groups, found.counts, len(found.conditions)):
            return "explains too little"
        return None

    def could_beat(self, found: Complex, best: Complex | None) -> bool:
        """Whether it would, were it specialised to just its rows of one class."""
        if found.p == found.size:
            return False
        return best is None or any(
            (self._score([count * (at == group) for at in range(len(found.counts))], group), count)
            > best.rank
            for group, count in enumerate(found.counts[: len(self._labels)])
            if count
        )

    def heuristic(self, star: Sequence[Complex], scope: str) -> Heuristic:
        """The same score in SQL, for the premises that specialise the star."""
        sums, settings = self._sums(star), self._training.settings
        measures = {name: self.measures[name] for name in sums.names}
        admit = [f"{sums.size if self._label is None else sums.p} > 0"]
        if settings.textbook and not star:
            # Every selector of the training set is offered, even one that all rows left share.
            measures = {name: f"if({scope}, {value}, 0)" for name, value in measures.items()}
            amount, scope = f"if({scope}, amount, 0)", "true"
        else:
            admit.append(f"{sums.size} < {sums.all_size}")
            amount = "amount"
        if fewest := settings.min_coverage:
            measures["size"] = amount
            admit.append(f"size >= {constant(fewest * self._training.sample.weight_scale)}")
        return Heuristic(
            measures,
            f"round({self._score_sql(sums)}, {_PLACES})",
            " AND ".join(admit),
            coverage=sums.size,
            scope=scope,
            negation=bool(settings.negation),
            centred=True,
        )

    def _sums(self, star: Sequence[Complex]) -> _Sums:
        every = list(self.measures)
        if self._label is not None:
            return _Sums([0, 1], every, "p")
        groups = [at for at in range(len(every)) if not star or any(c.counts[at] for c in star)]
        names = [every[at] for at in groups]
        return _Sums(groups, names, f"greatest({', '.join(names)})")

    def _score_sql(self, sums: _Sums) -> str:
        p, size, unit = sums.p, sums.size, sums.of_its_class([*map(constant, self._units)])
        if self._heuristic == "laplace":
            return f"({p} + {unit}) / ({size} + {self._classes} * {unit})"
        if self._heuristic == "m-estimate":
            m = f"{constant(self._m)} * {unit}"
            share = sums.of_its_class([*map(constant, self._shares)])
            return f"({p} + {m} * {share}) / ({size} + {m})"
        if len(sums.names) <= 2:
            return f"{p} / {size}"  # It ranks two groups as their entropy does.
        return f"{sum_of_x_ln_x(sums.names)} / {size} - ln{size}"

    def acceptable_sql(self, star: Sequence[Complex]) -> list[str]:
        """What `objection` asks under --textbook, and a hair less."""
        sums, tests = self._sums(star), []
        if self._label is not None:
            tests.append(f"p >= {sums.size} * {constant(max(0.5, self._shares[0]))}")
        if self._critical is not None:
            unit = sums.of_its_class([*map(constant, self._units)])
            spread = f"{sum_of_x_ln_x(sums.names)} - {sums.size} * ln{sums.size}"
            least = f"{constant(self._critical * (1 - 1e-9))} * {unit}"
            tests.append(f"2 * ({spread}) + {self._most_significance(sums)} >= {least}")
        return tests

    def _most_significance(self, sums: _Sums) -> str:
        """The statistic of a pure complex; no specialisation of an impure one has more."""
        factors = (constant(-2 * math.log(self._shares[at])) for at in sums.groups)
        return " + ".join(f"{n} * {by}" for n, by in zip(sums.names, factors, strict=True))

    def hopeful_sql(self, star: Sequence[Complex], best: Complex | None) -> list[str]:
        """Tests that a premise must pass if it is ever to lead to a better rule."""
        sums, bars, tests = self._sums(star), self.bars, []
        p, size = sums.p, sums.size
        if best and self._heuristic == "entropy" and best.p == best.size:
            tests.append(f"{p} > {constant(best.size)}")
        if self._critical is not None and bars.least_size:
            tests.append(f"{size if self._label is None else p} >= {constant(bars.least_size)}")
        if self._critical is not None:
            least = constant(self._critical * min(self._units))
            tests.append(f"{self._most_significance(sums)} >= {least}")
        if bars.least_gain and not bars.gains_are_pooled:
            if len(sums.names) == 2:
                gain = gain_sql(*sums.names, *(f"all_{name}" for name in sums.names))
            else:
                all_p = sums.of_its_class([f"all_{name}" for name in self.measures])
                gain = gain_sql(p, f"({size} - {p})", all_p, f"({sums.all_size} - {all_p})")
            tests.append(f"{gain} >= {constant(bars.least_gain)}")
        return tests

    def waive_the_test(self) -> None:
        """For a rule that an expert vouches for: it may be as small as their one example."""
        self._critical = None


def _against_rest(totals: Sequence[float], label: int) -> list[float]:
    return [totals[label], sum(totals) - totals[label]]
