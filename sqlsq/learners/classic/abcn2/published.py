"""ABCN2's search for an argued row's rule: the source's steps 5.2 to 5.11, under its names."""

from collections.abc import Iterable, Sequence

from sqlsq.core.errors import listing
from sqlsq.core.events import Step
from sqlsq.learners.classic.abcn2.starts import Starts
from sqlsq.learners.classic.cn2.judging import Complex
from sqlsq.learners.classic.cn2.published import best_first, leading, places_to_read, with_room
from sqlsq.learners.classic.cn2.question import Question
from sqlsq.learners.classic.textbook import MOST_TRACED, tie_order
from sqlsq.model.conditions import Condition
from sqlsq.model.rules import AllOf
from sqlsq.model.text import body_text


def best_cpx(starts: Starts) -> Complex | None:
    """A row with only negative arguments starts from TRUE."""
    training, size = starts.training, starts.training.settings.beam
    trace = _Trace(starts) if training.session.events.tracing else None
    best = next(iter(starts.complexes.values()), None)
    star = with_room(training, starts.complexes.values())
    if trace:
        trace.selectors(best)
    if best and not star:
        return best
    while True:
        by_reasons, before = starts.by_reasons(star), best
        question = Question(training, starts.judge, star, "true", starts.example.id)
        by_selectors = leading(
            question, places_to_read(training), lambda c: not starts.objection(c)
        )
        made = best_first([*by_selectors, *by_reasons])
        newstar = [each for each in made if not _cause_to_drop(starts, each, before)]
        best = next((each for each in newstar if not starts.objection(each)), before)
        growing = with_room(training, newstar)
        abnewstar = [each for each in growing if each in by_reasons]
        leaders, abstar = growing[:size], abnewstar[:size]
        star = best_first([*leaders, *abstar])
        if trace:
            trace.newstar(made, before, best)
            trace.stars(leaders, abnewstar, abstar, star)
        if not star:
            return best


def _cause_to_drop(starts: Starts, found: Complex, best: Complex | None) -> str | None:
    if veto := starts.veto(found):
        return f"dropped in 5.5: {veto}"
    if best and found.rank <= best.rank:
        return "dropped in 5.6: no better than BEST_CPX"
    return None


class _Trace:
    def __init__(self, starts: Starts) -> None:
        self._starts, self._step = starts, starts.training.session.events.step

    def selectors(self, best: Complex | None) -> None:
        starts = self._starts
        question = Question(starts.training, starts.judge, [], "true", starts.example.id)
        offered = (each.conditions for each in question.specialisations([], None))
        reasons = sorted(((reason,) for reason in starts.reasons), key=tie_order)
        selectors = sorted({*offered, *reasons}, key=tie_order)
        self._step(Step(f"Step 5.2: {_best_text(best)}"))
        self._step(
            Step(f"Step 5.3: SELECTORS = {_set(selectors)} and ARG_REASONS = {_set(reasons)}")
        )

    def newstar(self, made: list[Complex], before: Complex | None, best: Complex | None) -> None:
        starts = self._starts
        rows = [
            (
                *starts.judge.cells(each),
                _cause_to_drop(starts, each, before)
                or ", ".join(filter(None, ("stays", starts.objection(each)))),
            )
            for each in made[:MOST_TRACED]
        ]
        outcome = _best_text(best) + ". Worse complexes are not shown." * (len(made) > len(rows))
        self._step(Step("Steps 5.4 to 5.6: NEWSTAR", (*starts.judge.columns, ""), rows, outcome))

    def stars(self, *sets: Sequence[Complex]) -> None:
        size = self._starts.training.settings.beam
        meanings = (
            ("5.7", "STAR", f"the best {size} of NEWSTAR"),
            ("5.8", "ABNEWSTAR", "those made with one of ARG_REASONS"),
            ("5.9", "ABSTAR", f"the best {size} of ABNEWSTAR"),
            ("5.10", "STAR", "with ABSTAR"),
        )
        rows = [
            (*meaning, _set(each.conditions for each in members))
            for meaning, members in zip(meanings, sets, strict=True)
        ]
        outcome = "back to step 5.4" if sets[-1] else "STAR is empty, so on to step 6"
        self._step(Step("Steps 5.7 to 5.11", ("step", "set", "is", "members"), rows, outcome))


def _best_text(best: Complex | None) -> str:
    return (
        f"BEST_CPX is {body_text(AllOf(best.conditions))}" if best else "there is no BEST_CPX yet"
    )


def _set(conjunctions: Iterable[tuple[Condition, ...]]) -> str:
    return f"{{{listing((body_text(AllOf(each)) for each in conjunctions), MOST_TRACED)}}}"
