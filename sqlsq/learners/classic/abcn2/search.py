"""The search for one argued row's rule: CN2's beam, started from its positive arguments."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlsq.learners.classic.abcn2.examples import Example, leave_out
from sqlsq.learners.classic.abcn2.reasons import Premises
from sqlsq.learners.classic.cn2.beam import Beam
from sqlsq.learners.classic.cn2.judging import Complex, Judge
from sqlsq.learners.classic.cn2.question import Question
from sqlsq.model.attributes import Attribute, spell
from sqlsq.model.conditions import Condition, Operator, merged
from sqlsq.model.parsing import conditions_of
from sqlsq.search.nodes import Node, count_nodes
from sqlsq.search.premises import Heuristic
from sqlsq.search.tracing import count_cell, rule_cell
from sqlsq.training.workspace import Training


class ArguedBeam(Beam):
    """Its complexes hold for the row and contain no negative argument. All rows count in them."""

    def __init__(self, training: Training, example: Example) -> None:
        judge = Judge(training, training.totals, example.label)
        super().__init__(training, judge, "true", "Steps 5.4 to 5.11: NEWSTAR")
        self.judge.waive_the_test()
        self.example = example
        starts = {argument.text: self._start(argument) for argument in example.positives}
        self.starts = {text: start for text, start in starts.items() if start}
        self._reasons = [c for start in self.starts.values() for c in start.conditions]
        self._by_reasons: set[tuple[Condition, ...]] = set()

    @property
    def can_begin(self) -> bool:
        return bool(self.starts) or not self.example.positives

    def order(self) -> tuple[bool, float, float, list[str]]:
        """The row with the best argument is first, and those with only negative ones are last."""
        score, size = max((start.rank for start in self.starts.values()), default=(0, 0))
        texts = [each.text for each in (*self.example.positives, *self.example.negatives)]
        return not self.starts, -score, -size, sorted(texts)

    def argument_behind(self, rule: Complex) -> str:
        contained = [
            text
            for text, start in self.starts.items()
            if merged((*rule.conditions, *start.conditions)) == rule.conditions
        ]
        if not contained:
            return self.example.negatives[0].text
        return max(contained, key=lambda text: self.starts[text].rank)

    def argument_rows(self) -> list[Sequence[object]]:
        """For a trace: each argument, its complex, p, n and score."""
        rows: list[Sequence[object]] = [
            (
                text,
                rule_cell(self.training, start.conditions, start.label),
                count_cell(start.p),
                count_cell(start.size - start.p),
                self.judge.shown_score(start),
            )
            for text, start in self.starts.items()
        ]
        return rows + [(each.text, "", "", "", "") for each in self.example.negatives]

    def going_on(
        self, found: Sequence[Complex], before: Complex | None, best: Complex | None
    ) -> list[Complex]:
        """The source drops all that do not improve. By default, those stay that still could."""
        kept = (each for each in found if not self._is_dropped_in_step_5_6(each, before))
        return super().going_on([*kept], before, best)

    def _is_dropped_in_step_5_6(self, found: Complex, before: Complex | None) -> bool:
        return self.is_textbook and before is not None and found.rank <= before.rank

    def remark(self, found: Complex, before: Complex | None) -> str | None:
        if self._is_dropped_in_step_5_6(found, before):
            return "dropped in 5.6: no better than BEST_CPX"
        return super().remark(found, before)

    def accepts(self, found: Complex) -> bool:
        return bool(self.starts) or super().accepts(found)

    def allows(self, found: Complex) -> bool:
        return not self.example.forbids(found.conditions)

    def heuristic(self, question: Question, tests: list[str]) -> Heuristic:
        heuristic = super().heuristic(question, tests)
        measures = {**heuristic.measures, "own": f"(id = {self.example.id})::INTEGER"}
        return replace(heuristic, measures=measures, admit=f"own > 0 AND {heuristic.admit}")

    def specialisations(self, star: Sequence[Complex], best: Complex | None) -> list[Complex]:
        """By any selector that is true of the row, and by the reasons of its other arguments."""
        refined = (merged((*each.conditions, reason)) for each in star for reason in self._reasons)
        there = {each.conditions for each in star}
        by_reasons = self._counted(each for each in refined if each not in there)
        found = {c.conditions: c for c in (*super().specialisations(star, best), *by_reasons)}
        self._by_reasons = {each.conditions for each in by_reasons}
        return sorted(found.values(), key=lambda each: each.rank, reverse=True)

    def next_star(self, found: list[Complex]) -> list[Complex]:
        """The best, and as many of the best that were specialised by a reason."""
        star = super().next_star(found)
        argued = [each for each in found if each.conditions in self._by_reasons][: self.width]
        return [*star, *(each for each in argued if each not in star)]

    def _counted(self, conjunctions: Iterable[tuple[Condition, ...]]) -> list[Complex]:
        """Those that may be rules for the row, with their counts."""
        training = self.training
        allowed = [each for each in dict.fromkeys(conjunctions) if not self.example.forbids(each)]
        measures = {**self.judge.measures, "size": "amount"}
        fewest = (training.settings.min_coverage or 0) * training.sample.weight_scale
        counts = count_nodes(training, [Node(each) for each in allowed], measures)
        return [
            self.judge.complex(conditions, sums)
            for conditions, sums in zip(allowed, counts, strict=True)
            if sums["p"] and sums["size"] >= fewest
        ]

    def _start(self, argument: Premises) -> Complex | None:
        """Each open threshold is searched given the others. Several get a second round."""
        bounds: dict[tuple[Attribute, Operator], Condition] = {}
        found = None if argument.directions else self._best_of([argument.conditions])
        for direction in argument.directions * min(2, len(argument.directions)):
            others = (*argument.conditions, *(c for at, c in bounds.items() if at != direction))
            options = {merged((*others, bound)): bound for bound in self._bounds(*direction)}
            if (found := self._best_of(options)) is None:
                break
            bounds[direction] = options[found.conditions]
        longest = self.training.settings.max_conditions
        if found is None:
            cause = "It covers fewer rows than --min-coverage, or contains a negative argument."
        elif longest and len(found.conditions) > longest:
            cause = f"It is longer than --max-conditions {longest}."
        else:
            return found
        leave_out(self.training, argument.text, cause)
        return None

    def _best_of(self, conjunctions: Iterable[tuple[Condition, ...]]) -> Complex | None:
        """Of several that are equally good, the middle one."""
        found = self._counted(conjunctions)
        top = max((each.rank for each in found), default=None)
        best = [each for each in found if each.rank == top]
        return best[len(best) // 2] if best else None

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
