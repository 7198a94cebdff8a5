"""What CN2 asks of the counting query at one depth: a judge's score and tests, in SQL."""

import math
from collections.abc import Iterator, Sequence

from sqlsq.db.plans import Parameters
from sqlsq.learners.classic.cn2.bars import gain_sql, sum_of_x_ln_x
from sqlsq.learners.classic.cn2.judging import PLACES, Complex, Judge
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Heuristic, score_premises
from sqlsq.training.workspace import Training


class Question:
    """Its numbers are parameters, so that one plan serves from rule to rule.

    `scope` is SQL for the rows that count. With the id of a `row`, a selector must be true of it.
    """

    def __init__(
        self,
        training: Training,
        judge: Judge,
        star: Sequence[Complex],
        scope: str,
        row: int | None = None,
    ) -> None:
        self._training, self._judge, self.star = training, judge, star
        self._scope, self._row = scope, row
        self._parameters = Parameters()
        every, is_against_the_rest = list(judge.measures), judge.label is not None
        # A class that the star lacks needs no sum.
        self._groups = [
            at
            for at in range(len(every))
            if is_against_the_rest or not star or any(each.counts[at] for each in star)
        ]
        self._names = [every[at] for at in self._groups]
        self._p = "p" if is_against_the_rest else f"greatest({', '.join(self._names)})"
        self._size = f"({' + '.join(self._names)})"
        self._all_size = f"({' + '.join(f'all_{name}' for name in self._names)})"

    def specialisations(self, tests: Sequence[str], limit: int | None) -> Iterator[Complex]:
        """Those of the star, or else of TRUE, that pass the tests. The best is first."""
        nodes = [Node(each.conditions) for each in self.star] or [Node()]
        candidates = score_premises(self._training, nodes, self._heuristic(tests), limit)
        return (self._judge.complex(each.conditions, each.counts) for each in candidates)

    def _heuristic(self, tests: Sequence[str]) -> Heuristic:
        settings, scope = self._training.settings, self._scope
        measures = {name: self._judge.measures[name] for name in self._names}
        admit = [f"{self._size if self._judge.label is None else 'p'} > 0", *tests]
        if fewest := settings.min_coverage:
            measures["size"] = "amount"
            admit.append(f"size >= {self._real(fewest * self._training.sample.weight_scale)}")
        if self._row is not None:
            measures["own"] = f"(id = {self._row})::INTEGER"
            admit.insert(0, "own > 0")
        if not settings.textbook:
            admit.insert(0, f"{self._size} < {self._all_size}")
        elif not self.star:
            # Every selector of the training set is offered, even one that all rows left share.
            measures = {name: f"if({scope}, {value}, 0)" for name, value in measures.items()}
            scope = "true"
        return Heuristic(
            measures,
            f"round({self._score()}, {PLACES})",
            " AND ".join(admit),
            coverage=self._size,
            scope=scope,
            negation=bool(settings.negation),
            centred=True,
            parameters=self._parameters,
        )

    def acceptable(self) -> list[str]:
        """What the judge asks of a rule under --textbook, and a hair less."""
        judge, size, tests = self._judge, self._size, []
        if judge.label is not None:
            tests.append(f"p >= {size} * {self._real(max(0.5, judge.shares[0]))}")
        if judge.critical is not None:
            spread = f"{sum_of_x_ln_x(self._names)} - {size} * ln{size}"
            least = self._of_its_class([judge.critical * (1 - 1e-9) * u for u in judge.units])
            tests.append(f"2 * ({spread}) + {self._most_significance()} >= {least}")
        return tests

    def hopeful(self, best: Complex | None) -> list[str]:
        """Tests that a premise must pass if it is ever to lead to a better rule."""
        judge, bars, p, size, tests = self._judge, self._judge.bars, self._p, self._size, []
        if judge.heuristic == "entropy":
            tests.append(f"{p} > {self._real(best.size if best and best.p == best.size else 0)}")
        if judge.critical is not None and bars.least_size:
            tests.append(f"{size if judge.label is None else p} >= {self._real(bars.least_size)}")
        if judge.critical is not None:
            least = self._real(judge.critical * min(judge.units))
            tests.append(f"{self._most_significance()} >= {least}")
        if bars.least_gain and not bars.gains_are_pooled:
            wholes = [f"all_{name}" for name in self._names]
            if len(wholes) == 2:
                gain = gain_sql(*self._names, *wholes)
            else:
                all_p = self._by_majority(wholes)
                gain = gain_sql(p, f"({size} - {p})", all_p, f"({self._all_size} - {all_p})")
            tests.append(f"{gain} >= {self._real(bars.least_gain)}")
        return tests

    def _score(self) -> str:
        judge, p, size = self._judge, self._p, self._size
        if judge.heuristic == "laplace":
            unit = self._of_its_class(judge.units)
            return f"({p} + {unit}) / ({size} + {judge.classes} * {unit})"
        if judge.heuristic == "m-estimate":
            m = self._of_its_class([judge.m * unit for unit in judge.units])
            return f"({p} + {m} * {self._of_its_class(judge.shares)}) / ({size} + {m})"
        if len(self._names) <= 2:
            return f"{p} / {size}"  # It ranks two groups as their entropy does.
        return f"{sum_of_x_ln_x(self._names)} / {size} - ln{size}"

    def _most_significance(self) -> str:
        """The statistic of a pure complex; no specialisation of an impure one has more."""
        factors = (self._real(-2 * math.log(self._judge.shares[at])) for at in self._groups)
        return " + ".join(f"{n} * {by}" for n, by in zip(self._names, factors, strict=True))

    def _of_its_class(self, by_group: Sequence[float]) -> str:
        """The number that belongs to the class which a premise predicts."""
        own = (
            by_group[:1] if self._judge.label is not None else [by_group[at] for at in self._groups]
        )
        return (
            self._real(own[0]) if len(set(own)) == 1 else self._by_majority([*map(self._real, own)])
        )

    def _by_majority(self, values: Sequence[str]) -> str:
        cases = (f"WHEN {name} THEN {v}" for name, v in zip(self._names, values, strict=True))
        return f"CASE {self._p} {' '.join(cases)} END"

    def _real(self, number: float) -> str:
        return self._parameters.number(float(number))
