"""How CN2 judges a complex by its class counts: the heuristic, and what makes it acceptable."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlsq.learners.cn2.significance import critical_value, information, likelihood_ratio
from sqlsq.model.conditions import Condition
from sqlsq.search.premises import Heuristic, constant
from sqlsq.training.workspace import Training

# Among thousands of rows nearly anything is significant, and the purest complexes are slivers. So
# with the test come two bars that grow with the table: a condition must explain this share of the
# information in the classes, and a rule must cover this share of the rows that its class has left.
_LEAST_RELEVANCE = 1 / 500
_LEAST_COVERAGE = 1 / 20
# Below so many rows the test is bar enough.
_SMALL_TABLE = 200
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
        else:
            self._labels = [label]
            self.measures = {"p": f"if(y = {label}, w, 0)", "n": f"if(y = {label}, 0, w)"}
            groups, whole = (_against_rest(each, label) for each in (totals, training.totals))
        self._groups = groups
        self._shares = [weight / sum(groups) for weight in groups]
        self._units = [training.units[at] for at in self._labels]

        level = settings.significance or 1
        self._critical = critical_value(level, len(groups) - 1) if level < 1 else None
        self._least_gain = self._least_size = 0.0
        self._gains_are_pooled = False
        if level < 1 and sum(whole) >= _SMALL_TABLE:
            self._least_gain = _LEAST_RELEVANCE * information(whole) / (len(whole) - 1)
            left = groups[0] if label is not None else 2 * sum(groups) / len(groups)
            self._least_size = 0.0 if settings.min_coverage else _LEAST_COVERAGE * left

    def complex(self, conditions: tuple[Condition, ...], sums: dict[str, float]) -> Complex:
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
        if self._gains_are_pooled and self._gain(found) < self._least_gain * len(found.conditions):
            return "explains too little"
        return None

    def _gain(self, found: Complex) -> float:
        pairs = zip(self._groups, found.counts, strict=True)
        rest = [max(0, whole - part) for whole, part in pairs]
        return information(self._groups) - information(found.counts) - information(rest)

    def pool_the_gains(self) -> bool:
        """Lets conditions be relevant only together, as in an XOR. Returns whether that is news."""
        self._gains_are_pooled = bool(self._least_gain)
        return self._gains_are_pooled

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

    def heuristic(self, star: Sequence[Complex], best: Complex | None, scope: str) -> Heuristic:
        """The same score in SQL. It admits no premise that could never lead to a rule."""
        groups = [
            at
            for at in range(len(self.measures))
            if self._label is not None or not star or any(each.counts[at] for each in star)
        ]
        every = list(self.measures)
        names = [every[at] for at in groups]
        measures = {name: self.measures[name] for name in names}
        size, all_size = (f"({' + '.join(part + n for n in names)})" for part in ("", "all_"))
        p = "p" if self._label is not None else f"greatest({', '.join(names)})"

        def of_its_class(values: Sequence[str]) -> str:
            chosen = [values[at] for at in groups if at < len(self._labels)]
            if len(set(chosen)) == 1:
                return chosen[0]
            cases = " ".join(f"WHEN {n} THEN {v}" for n, v in zip(names, chosen, strict=True))
            return f"CASE {p} {cases} END"

        unit = of_its_class([constant(unit) for unit in self._units])
        if self._heuristic == "laplace":
            score = f"({p} + {unit}) / ({size} + {self._classes} * {unit})"
        elif self._heuristic == "m-estimate":
            m, share = f"{constant(self._m)} * {unit}", of_its_class([*map(constant, self._shares)])
            score = f"({p} + {m} * {share}) / ({size} + {m})"
        elif len(names) <= 2:
            score = f"{p} / {size}"  # It ranks two groups as their entropy does.
        else:
            score = f"list_sum({_x_ln_x(names)}) / {size} - ln{size}"

        admit = [f"{size} < {all_size}", f"{size if self._label is None else p} > 0"]
        if best and self._heuristic == "entropy" and best.p == best.size:
            admit.append(f"{p} > {constant(best.size)}")
        if self._critical is not None and self._least_size:
            admit.append(f"{size if self._label is None else p} >= {constant(self._least_size)}")
        if self._critical is not None:
            # The statistic of a pure complex; no specialisation of an impure one has more.
            most = (f"{every[at]} * {constant(-2 * math.log(self._shares[at]))}" for at in groups)
            admit.append(f"{' + '.join(most)} >= {constant(self._critical * min(self._units))}")
        if self._least_gain and not self._gains_are_pooled:
            if len(names) == 2:
                gain = _gain_sql(names[0], names[1], f"all_{names[0]}", f"all_{names[1]}")
            else:
                all_p = of_its_class([f"all_{name}" for name in every])
                gain = _gain_sql(p, f"({size} - {p})", all_p, f"({all_size} - {all_p})")
            admit.append(f"{gain} >= {constant(self._least_gain)}")
        if fewest := self._training.settings.min_coverage:
            measures["size"] = "amount"
            admit.append(f"size >= {constant(fewest * self._training.sample.weight_scale)}")
        return Heuristic(
            measures,
            f"round({score}, {_PLACES})",
            " AND ".join(admit),
            coverage=size,
            scope=scope,
            negation=bool(self._training.settings.negation),
            centred=True,
        )

    def waive_the_test(self) -> None:
        """For a rule that an expert vouches for: it may be as small as their one example."""
        self._critical = None


def _against_rest(totals: Sequence[float], label: int) -> list[float]:
    return [totals[label], sum(totals) - totals[label]]


# On a small table, a statement costs what its text does. A lambda spells each count once.
def _x_ln_x(counts: Sequence[str]) -> str:
    return f"list_transform([{', '.join(counts)}], lambda x: x * ln(x + 1e-300))"


def _gain_sql(p: str, n: str, all_p: str, all_n: str) -> str:
    """The information about a class that a premise gives, within its node."""
    cells = [p, n, f"{all_p} - {p}", f"{all_n} - {n}", f"{all_p} + {all_n}"]
    margins = [f"{p} + {n}", f"{all_p} + {all_n} - {p} - {n}", all_p, all_n]
    return f"list_sum({_x_ln_x(cells)}) - list_sum({_x_ln_x(margins)})"
