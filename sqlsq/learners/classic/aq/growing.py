"""Grows many stars in step, so that one statement counts for them all."""

from collections.abc import Callable, Iterator

from sqlsq.learners.classic.aq.complexes import StarComplex
from sqlsq.learners.classic.aq.counting import StarCounter
from sqlsq.learners.classic.aq.star import Star


class Stars:
    """Those that wait for their turn, by their seed's id. New ones join while others still grow."""

    def __init__(self, counter: StarCounter) -> None:
        self._counter = counter
        self.waiting: dict[int, Star] = {}
        self.growing: dict[int, Iterator[list[StarComplex]]] = {}
        self._grown: set[int] = set()  # whose positives have not been found yet

    def add(self, star: Star) -> None:
        seed = star.seed
        self.waiting[seed.id] = star
        if seed.majority == seed.label:
            self.growing[seed.id] = star.grow()

    def keep(self, is_needed: Callable[[Star], bool]) -> None:
        for seed in [seed for seed, star in self.waiting.items() if not is_needed(star)]:
            del self.waiting[seed]
            self.growing.pop(seed, None)
            self._grown.discard(seed)

    def finished(self, seed: int) -> Star:
        """The others grow for as long as this one does."""
        while seed in self.growing:
            self._step()
        if seed in self._grown:
            stars, self._grown = [self.waiting[each] for each in self._grown], set()
            if asked := [(s.seed, c) for s in stars for c in s.complexes if c.parent]:
                self._counter.cover(asked)
        return self.waiting.pop(seed)

    def _step(self) -> None:
        asked = []
        for seed, steps in [*self.growing.items()]:
            if uncounted := next(steps, None):
                asked += [(self.waiting[seed].seed, each) for each in uncounted]
            else:
                del self.growing[seed]
                self._grown.add(seed)
        if asked:
            self._counter.specialise(asked)
