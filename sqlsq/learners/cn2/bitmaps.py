"""The counting query for small tables, where planning it costs far more than counting.

Each premise's rows are kept as a bitmap. The statement then needs no window and its text hardly
changes, so it is planned once. It gives the same candidates as `score_premises`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice, pairwise

from sqlsq.db.prepared import Prepared
from sqlsq.db.session import Row
from sqlsq.db.statements import listed, statement
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Operator
from sqlsq.search.premises import Candidate, Heuristic, Node
from sqlsq.training.codebook import MISSING, slot_of
from sqlsq.training.workspace import Training

_ROWS_OF_A_WORD = 126
# With more words in all premises together, grouping the rows' cells is as fast.
_MOST_WORDS = 20_000
# Read for each candidate that is wanted, because some turn out to repeat others.
_READ_AHEAD = 4


@dataclass(frozen=True)
class _Premise:
    """It holds for the codes from `low` to `high`, but for the `exception`."""

    condition: Condition
    low: int
    high: int
    exception: int = -1
    between: tuple[int, int] = (0, 0)  # for a threshold, the codes on its two sides


def bitmaps_if_small(training: Training, prepared: Prepared) -> "Bitmaps | None":
    codebook = training.codebook
    codes = [codebook.estimated_codes(attribute) for attribute in training.attributes]
    if not codes or max(codes) >= codebook.other - 1:
        return None
    query = (
        f"SELECT sum(ceil(n / {_ROWS_OF_A_WORD}))"
        f" FROM (SELECT count(*) AS n FROM {training.table} GROUP BY y, w, amount)"
    )
    words = training.session.value(query, "index the rows")
    return Bitmaps(training, prepared) if 2 * sum(codes) * words <= _MOST_WORDS else None


class Bitmaps:
    def __init__(self, training: Training, prepared: Prepared) -> None:
        self._training, self._prepared, stride = training, prepared, training.codebook.stride
        self._premises = [each for a in training.attributes for each in _premises_of(training, a)]
        self._numbers = {each.condition: at for at, each in enumerate(self._premises, start=1)}
        self._tables = {name: training.scratch.name(name) for name in ("words", "bitmaps")}
        self._tables["work"] = training.table

        def cells(code_of: Callable[[_Premise], int]) -> str:
            return listed(
                slot_of(p.condition.attribute) * stride + code_of(p) for p in self._premises
            )

        words = statement("cn2/create_words", **self._tables, width=_ROWS_OF_A_WORD)
        bitmaps = statement(
            "cn2/create_bitmaps",
            **self._tables,
            stride=stride,
            lows=cells(lambda premise: premise.low),
            highs=cells(lambda premise: premise.high),
            exceptions=cells(lambda premise: premise.exception),
        )
        training.session.execute(f"{words};\n{bitmaps}", "index the rows")

    def look_at(self, scope: str) -> None:
        """From now on, only the rows that meet this count."""
        update = statement("cn2/set_scope", **self._tables, scope=scope)
        self._prepared.rows(update, "note the rows that are left")

    def candidates(
        self,
        nodes: Sequence[Node],
        wholes: Sequence[Mapping[str, float]],
        heuristic: Heuristic,
        limit: int,
    ) -> Iterator[Candidate]:
        """Best first, but without their scores. The nodes share their constants, and `wholes` are
        their sums.
        """
        numbers = [[self._numbers[each] for each in node.conditions] for node in nodes]
        shared = nodes[0].constants
        summed = [name for name in heuristic.measures if name in wholes[0]]
        values = [numbers, *shared.values(), *([each[name] for each in wholes] for name in summed)]
        most = limit
        while True:
            most *= _READ_AHEAD
            query = self._query(heuristic, list(shared), summed, most)
            rows = self._prepared.rows(query, "score the premises", values)
            if len(rows) < most:
                return islice(self._distinct(nodes, heuristic, rows), limit)
            found = list(self._distinct(nodes, heuristic, rows))
            # The last few may have equals that were not read.
            if len(found) > limit and sum(found[limit - 1].counts.values()) != sum(rows[-1][2:]):
                return iter(found[:limit])

    def _query(self, heuristic: Heuristic, shared: list[str], summed: list[str], limit: int) -> str:
        names, parameters = list(heuristic.measures), count(2)
        constants = [f"${next(parameters)}::VARCHAR::DOUBLE AS {name}" for name in shared]
        constants += [
            f"(${next(parameters)}::VARCHAR::DOUBLE[])[node + 1] AS all_{name}" for name in summed
        ]
        return statement(
            "cn2/score_bitmaps",
            **self._tables,
            names=", ".join(names),
            measures=", ".join(f"{value} AS {n}_row" for n, value in heuristic.measures.items()),
            sums=", ".join(f"sum({n}_row * rows) AS {n}" for n in names),
            constants=", ".join(constants),
            admit=heuristic.admit,
            score=heuristic.score,
            coverage=heuristic.coverage,
            limit=limit,
        )

    def _distinct(
        self, nodes: Sequence[Node], heuristic: Heuristic, rows: list[Row]
    ) -> Iterator[Candidate]:
        """Within a node, several premises on an attribute may select the same rows."""
        alike: dict[tuple[object, ...], list[_Premise]] = defaultdict(list)
        keyed = []
        for node, number, *counts in rows:
            premise = self._premises[number]
            equals = alike[node, premise.condition.attribute.position, *counts]
            equals.append(premise)
            keyed.append((nodes[node], premise, equals, counts))
        for node, premise, equals, counts in keyed:
            if condition := self._offered(premise, equals):
                sums = dict(zip(heuristic.measures, counts, strict=True))
                yield Candidate(node, condition, 0.0, sums)

    def _offered(self, premise: _Premise, equals: list[_Premise]) -> Condition | None:
        """Of equal thresholds the middle one, and no <> or threshold where there is plainer."""
        condition = premise.condition
        if len(equals) == 1 and not condition.is_threshold:
            return condition
        others = [each.condition for each in equals]
        is_all_known = any(each.operator is Operator.KNOWN for each in others)
        if condition.operator is Operator.NOT_EQUAL:
            named = (c.operator is Operator.EQUAL and c.value != condition.value for c in others)
            return None if is_all_known or any(named) else condition
        if not condition.is_threshold:
            return condition
        run = [each for each in equals if each.condition.operator is condition.operator]
        if is_all_known or premise is not run[0]:
            return None
        cut = (run[0].between[0] + run[-1].between[1] - 1) // 2
        threshold = self._training.codebook.threshold_above(condition.attribute, cut)
        return Condition(condition.attribute, condition.operator, threshold)


def _premises_of(training: Training, attribute: Attribute) -> Iterator[_Premise]:
    """In the order in which equal ones are preferred."""
    codebook = training.codebook
    levels, last = codebook.levels(attribute), codebook.stride - 1
    if attribute.ordered:
        for between in pairwise(level.code for level in levels):
            below, above = between
            threshold = codebook.threshold_above(attribute, below)
            yield _Premise(
                Condition(attribute, Operator.AT_MOST, threshold), 1, below, between=between
            )
            yield _Premise(
                Condition(attribute, Operator.ABOVE, threshold), above, last, between=between
            )
    else:
        for level in levels:
            yield _Premise(Condition(attribute, Operator.EQUAL, level.low), level.code, level.code)
        for level in levels if training.settings.negation and len(levels) > 2 else ():
            yield _Premise(Condition(attribute, Operator.NOT_EQUAL, level.low), 1, last, level.code)
    if codebook.varieties[attribute].known_rows < training.sample.rows:
        yield _Premise(Condition(attribute, Operator.MISSING), MISSING, MISSING)
        yield _Premise(Condition(attribute, Operator.KNOWN), 1, last)
