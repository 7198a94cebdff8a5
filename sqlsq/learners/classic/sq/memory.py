"""What SQ remembers from rule to rule: most rules begin with premises that it has scored."""

from collections.abc import Generator, Mapping, Sequence

from sqlsq.learners.classic.exact import Taken
from sqlsq.learners.classic.objects import score
from sqlsq.learners.classic.sq.counting import Range, Region, RegionCounter
from sqlsq.learners.classic.sq.shortlist import cell_range
from sqlsq.model.conditions import Condition, Conditions
from sqlsq.search.covering import Found
from sqlsq.search.nodes import Node
from sqlsq.search.premises import Candidate, PremiseKind, premise_of, unpacked
from sqlsq.training.codebook import slot_of
from sqlsq.training.workspace import Training

# Yields each formula before it asks for that formula's best premise.
Growth = Generator[Conditions, None, Found]
# A region is recounted along with those that so many of its best premises lead to, and so on down.
_LIKELY_PREMISES = 3


class Memory:
    def __init__(self, training: Training, totals: Sequence[float]) -> None:
        self._training, self._counter = training, RegionCounter(training)
        self._places = {slot_of(a): place for place, a in enumerate(training.attributes, start=1)}
        self._roots = {
            c: Region(c, (), totals[c], sum(totals) - totals[c]) for c in training.labels
        }
        self._regions: dict[tuple[int, frozenset[Range]], Region] = {}
        self._premises: dict[tuple[int, int, int], Condition] = {}
        # For each class: the regions of its growing rule, with their formulas.
        self._paths: dict[int, list[tuple[Conditions, Region]]] = {}

    def negatives(self, label: int) -> float:
        return self._roots[label].n

    def grow_together(self, growths: Mapping[int, Growth]) -> list[Taken]:
        """A rule for each of these classes, in step, so that one statement counts for them all."""
        self._paths = {label: [((), self._roots[label])] for label in growths}
        found: dict[int, Found] = {}
        waiting: dict[int, Region | None] = dict.fromkeys(growths)
        while waiting:
            for label, region in [*waiting.items()]:
                try:
                    while region is None or self._is_ready(region):
                        waiting[label] = region = self._region_of(label, next(growths[label]))
                except StopIteration as end:
                    found[label] = end.value
                    del waiting[label]
            self._prepare([*filter(None, waiting.values())])
        ends = [self._region_of(label, found[label].conditions) for label in growths]
        self._counter.take_away(ends)
        taken = [Taken(found[end.label], end.p) for end in ends]
        for each in taken:
            self._roots[each.found.label].p -= each.weight
        return taken

    def best(self, label: int, formula: Conditions) -> Candidate | None:
        region = self._region_of(label, formula)
        assert region.shortlist
        if (at := region.shortlist.best) is None:
            return None
        number, (p, n) = region.shortlist.number(at), region.shortlist.counts(at)
        if at not in region.children:
            ranges = self._narrowed(region.ranges, number)
            key = label, frozenset(ranges)
            region.children[at] = self._regions.setdefault(key, Region(label, ranges, p, n))
        region.children[at].p = p
        best = Candidate(Node(formula), self._premise(number), score(p, n), {"p": p, "n": n})
        self._paths[label].append((best.conditions, region.children[at]))
        return best

    def _region_of(self, label: int, formula: Conditions) -> Region:
        return next(region for own, region in reversed(self._paths[label]) if own == formula)

    def _is_ready(self, region: Region) -> bool:
        is_current = region.round == self._counter.round
        return bool(is_current and region.shortlist and region.shortlist.is_sure)

    def _prepare(self, regions: Sequence[Region]) -> None:
        """Recounts come first. They are cheap, and let more classes share the dear statement."""
        now, likely = self._counter.round, dict[Region, None]()
        for region in regions:
            if region.round < now:
                _add_likely(region, likely)
        if likely:
            self._counter.recount([each for each in likely if each.round < now])
        elif regions:
            self._counter.score(regions)

    def _narrowed(self, ranges: Sequence[Range], number: int) -> tuple[Range, ...]:
        codebook = self._training.codebook
        low, high = cell_range(codebook, number)
        place = self._places[low // codebook.stride]
        for own, least, greatest in ranges:
            if own == place:
                low, high = max(low, least), min(high, greatest)
        # The latest premise is likely to fail the most rows, so it is tested first.
        return (place, low, high), *(each for each in ranges if each[0] != place)

    def _premise(self, number: int) -> Condition:
        key = slot, code, kind = unpacked(self._training.codebook, number)[1:]
        if key not in self._premises:
            heuristic = self._counter.heuristic
            self._premises[key] = premise_of(
                self._training, heuristic, slot, code, PremiseKind(kind), detail=0
            )
        return self._premises[key]


def _add_likely(region: Region, likely: dict[Region, None]) -> None:
    waiting = [region]
    while waiting:
        region = waiting.pop()
        if region.shortlist and region not in likely:
            likely[region] = None
            if children := region.children:
                leaders = region.shortlist.leaders(_LIKELY_PREMISES)
                waiting += [children[at] for at in leaders if at in children]
