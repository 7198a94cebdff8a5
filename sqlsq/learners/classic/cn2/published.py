"""CN2's search for the best complex, line by line as the source has it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count

from sqlsq.core.events import Step
from sqlsq.learners.classic.cn2.judging import Complex, Judge, standing
from sqlsq.learners.classic.cn2.question import Question
from sqlsq.learners.classic.textbook import MOST_TRACED
from sqlsq.model.text import value_text
from sqlsq.search.tracing import count_cell
from sqlsq.training.workspace import Training

_READ_AHEAD = 10


def best_complex(training: Training, judge: Judge, scope: str, heading: str) -> Complex | None:
    """`scope` is SQL for the rows that count, and `heading` names the search in a trace."""
    settings, events = training.settings, training.session.events

    def is_acceptable(found: Complex) -> bool:
        return judge.objection(found) is None

    star: list[Complex] = []
    best: Complex | None = None
    for depth in count(1):
        question = Question(training, judge, star, scope)
        found = leading(question, places_to_read(training), lambda _: True)
        could_win = found and (best is None or found[-1].rank > best.rank)
        if could_win and not any(map(is_acceptable, found)):
            further = leading(question, 1, is_acceptable, question.acceptable())
            found = best_first([*found, *further])
        winner = next(filter(is_acceptable, found), None)
        if winner and (best is None or winner.rank > best.rank):
            best = winner
        star = with_room(training, found)[: settings.beam]
        # The source goes on until the star is empty, but would find nothing better.
        is_over = not any(judge.could_beat(each, best) for each in star)
        if events.tracing:
            table = _table(training, judge, found, star, best)
            outcome = _outcome(judge, depth, len(found), is_over)
            events.step(Step(f"{heading}, depth {depth}", *table, outcome))
        if is_over:
            break
    return best


def leading(
    question: Question, wanted: int, counts: Callable[[Complex], bool], tests: Sequence[str] = ()
) -> list[Complex]:
    """The best specialisations that are not in the star, until `wanted` of them count.

    SQL settles ties by the star's order, so only complete groups of equals are taken from it.
    """
    old, limit = {each.conditions for each in question.star}, _READ_AHEAD * wanted
    while True:
        scored = list(question.specialisations(tests, limit))
        is_all = len(scored) < limit
        whole = (each for each in scored if is_all or each.rank > scored[-1].rank)
        found = best_first(each for each in whole if each.conditions not in old)
        if is_all or sum(map(counts, found)) >= wanted:
            return found
        limit *= _READ_AHEAD


def best_first(found: Iterable[Complex]) -> list[Complex]:
    """Each once."""
    return sorted({each.conditions: each for each in found}.values(), key=lambda each: each.order)


def places_to_read(training: Training) -> int:
    """Those of the star, and for a trace one more than it lists."""
    return max(training.settings.beam or 1, (MOST_TRACED + 1) * training.session.events.tracing)


def with_room(training: Training, found: Iterable[Complex]) -> list[Complex]:
    """Those that --max-conditions lets grow."""
    longest = training.settings.max_conditions
    return [each for each in found if not longest or len(each.conditions) < longest]


def _table(
    training: Training,
    judge: Judge,
    found: list[Complex],
    star: list[Complex],
    best: Complex | None,
) -> tuple[Sequence[str], list[Sequence[object]]]:
    """Among more than two classes, an entropy takes each one's count."""
    apart = judge.labels if len(judge.labels) > 2 else []
    rows: list[Sequence[object]] = [
        (
            *judge.cells(each),
            *map(count_cell, each.counts[: len(apart)]),
            round(judge.statistic(each), 2),
            standing(each, star, best, judge.objection(each)),
        )
        for at, each in enumerate(found)
        if at < MOST_TRACED or each in star or each is best
    ]
    classes = (value_text(training.classes[label]) for label in apart)
    return (*judge.columns, *classes, "likelihood ratio", ""), rows


def _outcome(judge: Judge, depth: int, found: int, is_over: bool) -> str:
    remarks = []
    if depth == 1 and judge.critical is not None:
        remarks.append(f"A ratio is significant from {judge.critical:.2f}.")
    if found > MOST_TRACED:
        remarks.append("Worse complexes are not shown.")
    if is_over:
        remarks.append("The search ends: nothing in the star can lead to a better complex.")
    return " ".join(remarks)
