"""Where the search for an argued row's rule starts: its positive arguments, as complexes."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlsq.core.events import Step
from sqlsq.learners.classic.abcn2.examples import Example, leave_out
from sqlsq.learners.classic.abcn2.reasons import Premises
from sqlsq.learners.classic.cn2.judging import Complex, Judge
from sqlsq.learners.classic.textbook import MOST_TRACED
from sqlsq.model.attributes import Attribute, spell
from sqlsq.model.conditions import Condition, Operator, merged
from sqlsq.model.parsing import conditions_of
from sqlsq.model.text import condition_text
from sqlsq.search.nodes import Node, count_nodes
from sqlsq.training.workspace import Training


class Starts:
    """`complexes` are by their argument's text, best first. All rows count in them."""

    def __init__(self, training: Training, example: Example) -> None:
        self.training, self.example = training, example
        self.judge = Judge(training, training.totals, example.label)
        self.judge.waive_the_test()
        starts = ((argument.text, self._start(argument)) for argument in example.positives)
        usable = [(text, start) for text, start in starts if start]
        self.complexes = dict(sorted(usable, key=lambda pair: pair[1].order))
        conditions = (each for start in self.complexes.values() for each in start.conditions)
        self.reasons = list(dict.fromkeys(conditions))

    @property
    def can_begin(self) -> bool:
        return bool(self.complexes) or not self.example.positives

    def order(self) -> tuple[Any, ...]:
        """The row with the best argument is first, and those with only negative ones are last."""
        best = [start.order for start in self.complexes.values()][:1]
        texts = [each.text for each in (*self.example.positives, *self.example.negatives)]
        return not best, best, sorted(texts)

    def veto(self, found: Complex) -> str | None:
        return self.example.objection(found.conditions)

    def objection(self, found: Complex) -> str | None:
        """Why it cannot be the row's rule. A positive argument vouches for any counts."""
        return self.veto(found) or (None if self.complexes else self.judge.objection(found))

    def argument_behind(self, rule: Complex) -> str:
        contained = (
            text
            for text, start in self.complexes.items()
            if merged((*rule.conditions, *start.conditions)) == rule.conditions
        )
        return next(contained, None) or self.example.negatives[0].text

    def rows(self) -> list[Sequence[object]]:
        """For a trace: each argument, with the judge's cells."""
        rows: list[Sequence[object]] = [
            (text, *self.judge.cells(start)) for text, start in self.complexes.items()
        ]
        return rows + [(each.text, "", "", "", "") for each in self.example.negatives]

    def by_reasons(self, star: Sequence[Complex]) -> list[Complex]:
        """The star's specialisations by the reasons of the row's arguments."""
        refined = (merged((*each.conditions, reason)) for each in star for reason in self.reasons)
        there = {each.conditions for each in star}
        return self._counted(each for each in refined if each not in there)

    def _counted(self, conjunctions: Iterable[tuple[Condition, ...]]) -> list[Complex]:
        """Those that cover enough rows, with their counts."""
        training, distinct = self.training, list(dict.fromkeys(conjunctions))
        measures = {**self.judge.measures, "size": "amount"}
        fewest = (training.settings.min_coverage or 0) * training.sample.weight_scale
        counts = count_nodes(training, [Node(each) for each in distinct], measures)
        return [
            self.judge.complex(conditions, sums)
            for conditions, sums in zip(distinct, counts, strict=True)
            if sums["p"] and sums["size"] >= fewest
        ]

    def _start(self, argument: Premises) -> Complex | None:
        """Each open threshold is searched given the others. Several get a second round."""
        bounds: dict[tuple[Attribute, Operator], Condition] = {}
        found = None if argument.directions else _best_of(self._allowed([argument.conditions]))
        for direction in argument.directions * min(2, len(argument.directions)):
            others = (*argument.conditions, *(c for at, c in bounds.items() if at != direction))
            options = {merged((*others, bound)): bound for bound in self._bounds(*direction)}
            scored = self._allowed(options)
            if (found := _best_of(scored)) is None:
                break
            bounds[direction] = options[found.conditions]
            if self.training.session.events.tracing:
                self._trace_thresholds(argument, scored, bounds[direction])
        longest = self.training.settings.max_conditions
        if found is None:
            cause = "It covers fewer rows than --min-coverage, or contains a negative argument."
        elif longest and len(found.conditions) > longest:
            cause = f"It is longer than --max-conditions {longest}."
        else:
            return found
        leave_out(self.training, argument.text, cause)
        return None

    def _allowed(self, conjunctions: Iterable[tuple[Condition, ...]]) -> list[Complex]:
        return [each for each in self._counted(conjunctions) if not self.veto(each)]

    def _trace_thresholds(self, argument: Premises, scored: list[Complex], best: Condition) -> None:
        shown = sorted(scored, key=lambda each: each.order)[:MOST_TRACED]
        title = f"Step 3: the thresholds for the argument {argument.text}"
        title += f", {len(shown)} of {len(scored):,}" if len(scored) > len(shown) else ""
        rows = [self.judge.cells(each) for each in shown]
        outcome = f"{condition_text(best)}, the middle one of the best"
        self.training.session.events.step(Step(title, self.judge.columns, rows, outcome))

    def _bounds(self, attribute: Attribute, side: Operator) -> list[Condition]:
        """Those that keep the row covered. If no cut does, the row's own value is the bound."""
        codebook = self.training.codebook
        levels = codebook.levels(attribute)[:-1] if attribute.ordered else []
        cuts = (codebook.threshold_above(attribute, level.code) for level in levels)
        bounds = [Condition(attribute, side, cut) for cut in cuts]
        if true := [bound for bound in bounds if self.example.satisfies((bound,))]:
            return true
        symbol = ">=" if side is Operator.ABOVE else "<="
        return conditions_of(attribute, symbol, [spell(self.example.row[attribute.name])])


def _best_of(found: list[Complex]) -> Complex | None:
    """Of several that are equally good, the middle one."""
    top = max((each.rank for each in found), default=None)
    best = [each for each in found if each.rank == top]
    return best[len(best) // 2] if best else None
