"""CN2: an ordered list, or a set of rules for each class in turn."""

from dataclasses import replace

from sqlsq.core.errors import SqlsqError
from sqlsq.core.events import Step
from sqlsq.learners.classic.cn2.beam import Beam, Veto, no_veto
from sqlsq.learners.classic.cn2.judging import Complex, Judge
from sqlsq.learners.classic.cn2.published import best_complex
from sqlsq.learners.classic.single_rows import ObjectSets
from sqlsq.model.rules import Model, Resolution
from sqlsq.rows.population import Population
from sqlsq.search.covering import Covering, Found
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.options import Settings
from sqlsq.training.workspace import Training

DEFAULT_M = 2.0
# The counting query slows with each class that it keeps apart.
_MOST_CLASSES_APART = 24
_MOST_CLASSES_OF_THE_TEXTBOOK = 50


def complete(population: Population, settings: Settings) -> Settings:
    """Only the m-estimate has an m."""
    if settings.heuristic == "m-estimate":
        return replace(settings, m=DEFAULT_M if settings.m is None else settings.m)
    if settings.m is not None:
        raise SqlsqError(f"--m is for --heuristic m-estimate, not for {settings.heuristic}.")
    return settings


def ordered(training: Training) -> Model:
    covering, is_textbook = Covering(training), training.settings.textbook
    if is_textbook and len(training.labels) > _MOST_CLASSES_OF_THE_TEXTBOOK:
        raise SqlsqError(
            f"With --textbook, cn2 takes at most {_MOST_CLASSES_OF_THE_TEXTBOOK} classes, and there"
            f" are {len(training.labels):,}. Leave out --textbook, or name one with --class."
        )
    search = _Search(covering)
    next_rule = search.as_published if is_textbook else search.next_in_list
    covering.as_list(lambda: [*filter(None, [next_rule()])])
    rules = [*covering.rules, covering.default_rule(among_uncovered=not is_textbook)]
    return training.model(rules, Resolution.FIRST_MATCH)


def unordered(training: Training) -> Model:
    covering = Covering(training)
    cover_each_class(covering)
    return covering.as_set()


def cover_each_class(covering: Covering, veto: Veto = no_veto) -> None:
    """Adds rules, class by class, for the rows that are still uncovered."""
    covering.class_by_class(_Search(covering, veto).next_in_set, covering.training.labels)


class _Search:
    """Finds the next rule, for a list or for a set."""

    def __init__(self, covering: Covering, veto: Veto = no_veto) -> None:
        self._covering, self._training, self._veto = covering, covering.training, veto
        self._objects = ObjectSets(covering.training)
        self._given_up: set[int] = set()

    def as_published(self) -> Found | None:
        return self._best_rule(self._covering.uncovered, self._training.only_label)

    def next_in_list(self) -> Found | None:
        """The last class is left to the default rule.

        Among very many classes, the commonest one left is set against all the others.
        """
        uncovered, only = self._covering.uncovered, self._training.only_label
        left = [label for label, weight in enumerate(uncovered) if weight]
        if len(left) < 2:
            return None
        if only is not None:
            return self._best_rule(uncovered, only) if only in left else None
        if len(left) <= _MOST_CLASSES_APART:
            return self._best_rule(uncovered, None)
        for label in sorted(set(left) - self._given_up, key=lambda at: (-uncovered[at], at)):
            if found := self._best_rule(uncovered, label):
                return found
            self._given_up.add(label)
        return None

    def next_in_set(self, label: int) -> Found | None:
        """Against all rows of the other classes, whether their own rules cover them or not."""
        totals = list(self._training.totals)
        totals[label] = self._covering.uncovered[label]
        if totals[label] == sum(totals):
            return None
        return self._best_rule(totals, label, f"(uncovered OR y <> {label})")

    def _best_rule(
        self, totals: list[float], label: int | None, scope: str = "uncovered"
    ) -> Found | None:
        training, number = self._training, len(self._covering.rules) + 1
        step = training.session.events.step
        heading = f"Rule {number}, {count_cell(sum(totals)):,} rows left"
        if label is not None:
            heading += f", {count_cell(totals[label]):,} with {training.class_text(label)}"
        best = self._best_complex(Judge(training, totals, label), scope, heading)
        if best is None:
            wanted = "" if label is None else f" for {training.class_text(label)}"
            step(Step(f"No acceptable complex is left{wanted}."))
            return None
        if training.session.events.tracing:
            covered = f"{scope} AND {training.where(best.conditions)}"
            title = f"Rule {number}: {rule_cell(training, best.conditions, best.label)}"
            step(Step(title, outcome=f"Of the rows left it covers {self._objects.text(covered)}"))
        return Found(best.conditions, best.label)

    def _best_complex(self, judge: Judge, scope: str, heading: str) -> Complex | None:
        if self._training.settings.textbook:
            return best_complex(self._training, judge, scope, heading)
        beam = Beam(self._training, judge, scope, heading, self._veto)
        return beam.best() or (beam.best() if judge.bars.pool_the_gains() else None)
