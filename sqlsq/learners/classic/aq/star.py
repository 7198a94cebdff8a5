"""The star of a seed: complexes that cover it and no negative, as many as the beam holds."""

from collections.abc import Iterable, Iterator

from sqlsq.learners.classic.aq.complexes import StarComplex
from sqlsq.learners.classic.aq.counting import Seed
from sqlsq.learners.classic.aq.tracing import Trace
from sqlsq.learners.classic.textbook import tie_order


class Star:
    def __init__(self, seed: Seed, empty: StarComplex, trace: Trace | None) -> None:
        self.seed, self.complexes = seed, [empty]
        self._training, self._trace = empty.training, trace

    def grow(self) -> Iterator[list[StarComplex]]:
        """The source's procedure. It pauses to yield the complexes that it needs counted."""
        while impure := [each for each in self.complexes if each.n]:
            if uncounted := [each for each in impure if each.nearest is None]:
                yield uncounted
            negatives = [each.nearest for each in impure if each.nearest]
            if not negatives:
                return
            negative = min(negatives)
            # Negatives come nearest first, so a complex that covers this one has no nearer one.
            covering = [c for c in impure if c.nearest and c.nearest.rank == negative.rank]
            untouched = [each for each in self.complexes if each not in covering]
            ranked: Iterable[StarComplex] = _by_rank(untouched, covering)
            if self._training.settings.textbook:
                ranked = sorted(ranked, key=lambda c: (c.n - c.p, -c.p, tie_order(c.conditions)))
            elif self._trace:
                ranked = list(ranked)
            kept = self._best(untouched, ranked)
            if self._trace:
                self._trace.negative(self.seed, negative, covering[0])
                self._trace.star(list(ranked), kept)
            if not kept:
                return
            self.complexes = kept

    def _best(self, rivals: list[StarComplex], ranked: Iterable[StarComplex]) -> list[StarComplex]:
        """As many as the beam holds, without the subsumed ones.

        The source drops a complex that any other subsumes. By default a new complex that is too
        poor for the beam is never looked at, and so takes no better one with it.
        """
        settings = self._training.settings
        if settings.textbook:
            rivals = ranked = list(ranked)
        kept: list[StarComplex] = []
        for each in ranked:
            if len(kept) == settings.beam:
                break
            if settings.max_conditions and len(each.conditions) > settings.max_conditions:
                continue
            # Those that were in the star together have been compared before.
            is_new = settings.textbook or each not in rivals
            if each.subsumers(kept):
                continue
            if is_new and not all(map(each.subsumes, each.subsumers(rivals))):
                continue
            # Those before it rank at least as high, so it seldom has the counts to subsume one.
            kept = [other for other in kept if other.p > each.p or not each.subsumes(other)]
            kept.append(each)
        return kept


def _by_rank(untouched: list[StarComplex], covering: list[StarComplex]) -> Iterator[StarComplex]:
    """With the specialisations in the place of `covering`, which are made only as they are read.

    The best has the most positives covered plus negatives excluded. Of equals, the older is first,
    and then the one on the earlier column.
    """
    sources = [*untouched, *covering]
    ranks = [(each.n - each.p, -each.p, at, 0, each.n) for at, each in enumerate(untouched)]
    for at, parent in enumerate(covering, start=len(untouched)):
        offers = zip(*parent.offers, strict=True)
        ranks += [(n - p, -p, at, selector, n) for selector, p, n in offers]
    for _, minus_p, at, selector, n in sorted(ranks):
        if at < len(untouched):
            yield sources[at]
        else:
            yield StarComplex(sources[at].training, sources[at], selector, -minus_p, n)
