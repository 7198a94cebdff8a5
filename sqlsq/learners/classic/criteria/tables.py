"""A class's prototype, and the heuristic of criteria tables at every m."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlsq.columns.screening import Variety
from sqlsq.db.statements import double, statement
from sqlsq.learners.classic.concepts import Concept, chance
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.rules import AtLeast
from sqlsq.model.text import condition_text
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Candidate, Heuristic, PremiseKind, score_premises
from sqlsq.search.tracing import count_cell
from sqlsq.training.codebook import IS_NOMINAL, slot_of
from sqlsq.training.workspace import Training

Conditions = frozenset[Condition]
ErrorCounts = dict[int, float]  # by m, from 1 to n
# A set of conditions travels as the bits of a BIGINT.
LARGEST_POOL = 63


@dataclass(frozen=True)
class CriteriaTable:
    needed: int
    conditions: Conditions
    errors: float

    @property
    def body(self) -> AtLeast:
        return AtLeast(self.needed, in_order(self.conditions))

    @property
    def cost(self) -> tuple[float, int]:
        """Mild, so that a search can pass through tables whose parts only pay off together."""
        return self.errors + len(self.conditions) * chance(self.errors), len(self.conditions)


def in_order(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(sorted(conditions, key=lambda condition: condition.sort_key))


def class_measures(concept: Concept) -> dict[str, str]:
    return {"p": f"if(y = {concept.label}, w, 0)", "n": f"if(y = {concept.label}, 0, w)"}


def prototype(concept: Concept, limit: int | None) -> tuple[Condition, ...]:
    """Each attribute's commonest value among the positives, or its best threshold.

    A condition is the better, the more its share of the positives exceeds its share of the
    negatives. That picks the thresholds, and the attributes that stay within the limit.
    """
    kinds = (PremiseKind.EQUAL, PremiseKind.AT_MOST, PremiseKind.ABOVE)
    training, codebook, has_values = concept.training, concept.training.codebook, IS_NOMINAL
    if training.settings.textbook:
        # The source knows only values, and a threshold between two numbers names one of them.
        varieties = codebook.varieties.items()
        slots = [slot_of(a) for a, variety in varieties if variety.distinct_values == 2]
        has_values += f" OR list_contains({slots}::INTEGER[], slot)"
    heuristic = Heuristic(
        class_measures(concept),
        score=f"if({has_values}, p, p / all_p - n / all_n)",
        admit=f"p > 0 AND kind IN {tuple(map(int, kinds))}",
        coverage="-n",
    )
    found = list(score_premises(training, [Node()], heuristic, best_of="attribute"))
    # Only --textbook keeps a constant number, and no threshold can name it.
    everyone = {"p": concept.positives, "n": concept.negatives}
    found += [
        Candidate(Node(), Condition(a, Operator.EQUAL, codebook.levels(a)[0].low), 0, everyone)
        for a in training.attributes
        if a.ordered and codebook.varieties[a] == Variety(1, training.sample.rows)
    ]
    found.sort(
        key=lambda each: (
            each.counts["n"] / concept.negatives - each.counts["p"] / concept.positives,
            each.premise.sort_key,
        )
    )
    kept = sorted(found[:limit], key=lambda each: each.premise.sort_key)
    rows = [(condition_text(each.premise), *map(count_cell, each.counts.values())) for each in kept]
    title = (
        f"the prototype is {', '.join(condition_text(each.premise) for each in kept) or 'empty'}"
    )
    totals = (
        f"of {count_cell(concept.positives)} positives",
        f"of {count_cell(concept.negatives)} negatives",
    )
    concept.trace(title, ("condition", *totals), rows)
    return tuple(each.premise for each in kept)


def met_sql(training: Training, conditions: Iterable[Condition]) -> str:
    """How many of the conditions a row of the work table meets."""
    tests = ", ".join(training.where([condition]) for condition in in_order(conditions))
    return f"coalesce(list_sum([{tests}]::TINYINT[]), 0)::INTEGER" if tests else "0"


def errors_by_needed(concept: Concept, conditions: Sequence[Condition]) -> ErrorCounts:
    met, table = met_sql(concept.training, conditions), concept.training.table
    rows = f"SELECT 0 AS candidate, {met} AS met, {_cost_sql(concept)} AS cost FROM {table}"
    return _scored(concept, rows, [len(conditions)])[0]


def _cost_sql(concept: Concept) -> str:
    """What covering a row adds to the weight of the wrong rows."""
    return f"if(y = {concept.label}, -w, w)"


def _scored(concept: Concept, rows: str, sizes: Sequence[int]) -> list[ErrorCounts]:
    query = statement("concepts/score_tables", rows=rows, positives=double(concept.positives))
    found = concept.training.session.rows(query, "score the criteria tables")
    results = []
    for (met, wrong), size in zip(found, sizes, strict=True):
        # An m that no row meets exactly does as the next greater one. Past them all, no row is in.
        errors = [weight / concept.row_weight for weight in (*wrong, concept.positives)]
        results.append({m: errors[bisect_left(met, m)] for m in range(1, size + 1)})
    return results


class Pool:
    """The conditions that a search may combine. One statement scores any number of their sets."""

    def __init__(self, concept: Concept, conditions: Iterable[Condition]) -> None:
        self.concept, self.conditions = concept, in_order(conditions)
        self._bits = {condition: 1 << at for at, condition in enumerate(self.conditions)}
        self._known: dict[Conditions, ErrorCounts] = {}
        training = concept.training
        self._patterns = training.scratch.name("patterns")
        bits = " + ".join(
            f"CASE WHEN {training.where([condition])} THEN {bit}::BIGINT ELSE 0 END"
            for condition, bit in self._bits.items()
        )
        create = (
            f"CREATE TEMP TABLE {self._patterns} AS SELECT ({bits})::BIGINT AS bits,"
            f" sum({_cost_sql(concept)}) AS cost FROM {training.table} GROUP BY ALL"
        )
        training.session.execute(create, "note the criteria that rows meet")

    def bits(self, conditions: Conditions) -> int:
        return sum(self._bits[condition] for condition in conditions)

    def errors(self, sets: Sequence[Conditions]) -> list[ErrorCounts]:
        new = [conditions for conditions in dict.fromkeys(sets) if conditions not in self._known]
        if new:
            candidates = ", ".join(str(self.bits(conditions)) for conditions in new)
            rows = statement("concepts/beam_rows", patterns=self._patterns, candidates=candidates)
            self._known.update(zip(new, _scored(self.concept, rows, [*map(len, new)]), strict=True))
        return [self._known[conditions] for conditions in sets]
