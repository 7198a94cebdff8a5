"""Chooses the rules that gain more than their price, on the loss's quadratic approximation."""

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import islice

import numpy as np

from sqlsq.learners.additive.pricing import Tariff
from sqlsq.search.quadratic import Numbers, Quadratic, first_best

# Moves that are tried in vain before the choice is taken to be the best.
_PATIENCE = 8


def chosen(fit: Quadratic, tariff: Tariff, may_add: bool) -> Quadratic:
    """Makes the move that helps most, again and again: adds a rule, drops one or a whole column, or
    swaps one for another.
    """
    fit, failed = _allowed(fit, tariff), set[tuple[int, ...]]()
    profit, least = fit.gain - tariff.total(fit), 1e-9 * abs(fit.gain) + 1e-300
    while True:
        for move in islice((m for m in _moves(fit, tariff, may_add) if m not in failed), _PATIENCE):
            trial = fit.copy()
            for at in move:
                trial.toggle(at)
            trial = _allowed(trial, tariff)
            if (own := trial.gain - tariff.total(trial)) > profit + least:
                fit, profit = trial, own
                break
            failed.add(move)
        else:
            return fit


def _allowed(fit: Quadratic, tariff: Tariff) -> Quadratic:
    while (barred := tariff.barred(fit) & fit.chosen).any():
        fit.toggle(first_best(np.where(barred, -fit.worths, -np.inf)))
    return fit


def _moves(fit: Quadratic, tariff: Tariff, may_add: bool) -> Iterator[tuple[int, ...]]:
    """The entries to toggle, the simpler kinds of move first."""
    prices, worths = tariff.each(fit), fit.worths
    is_open = ~fit.chosen & ~tariff.barred(fit) & may_add
    helps = np.where(fit.chosen, prices - worths, np.where(is_open, worths - prices, 0))
    helps[0] = helps[tariff.is_kept & fit.chosen] = 0
    yield from ((at,) for at in _best_first(helps))
    for column in np.flatnonzero(np.bincount(tariff.columns[fit.chosen] + 1)[1:] > 1):
        is_own, without = fit.chosen & (tariff.columns == column) & ~tariff.is_kept, copy(fit)
        own, without.chosen = np.flatnonzero(is_own), fit.chosen & ~is_own
        if fit.worth_of(own) < tariff.total(fit) - tariff.total(without):
            yield tuple(own.tolist())
    new, old = np.flatnonzero(is_open), np.flatnonzero(fit.chosen & ~tariff.is_kept)[1:]
    helps = (worths - prices)[new, None] + prices[old] - fit.worths_beside(new, old)
    # Beside the rule that it replaces, one of the same column does not pay for the entry.
    same = (tariff.columns[new, None] == tariff.columns[old]) & (tariff.columns[old] >= 0)
    helps -= same * np.maximum(0, prices[old] - prices[new, None])
    yield from (
        (int(new[at // len(old)]), int(old[at % len(old)])) for at in _best_first(helps.ravel())
    )


def _best_first(helps: Numbers) -> Iterator[int]:
    """Those above 0."""
    helps = helps.copy()
    while helps.size and helps.max() > 0:
        yield (best := first_best(helps))
        helps[best] = 0


def within_limits(
    fits: Sequence[Quadratic], tariffs: Sequence[Tariff], limits: tuple[float, float, float]
) -> None:
    """Drops the rules that are worth least for their length. `limits` are on the new rules, on all
    rules and on their conditions.
    """
    pairs = list(zip(fits, tariffs, strict=True))
    while True:
        lengths = np.concatenate([tariff.lengths[fit.chosen] for fit, tariff in pairs])
        new = sum(np.count_nonzero(fit.chosen & tariff.is_new) for fit, tariff in pairs)
        excess = np.array([new, np.count_nonzero(lengths), lengths.sum()]) > limits
        if not excess.any():
            return
        worths = [
            np.where(
                fit.chosen & (own.is_new if excess[0] else (own.lengths > 0) & ~own.is_kept),
                fit.worths / np.maximum(own.lengths, 1),
                np.inf,
            )
            for fit, own in pairs
        ]
        of = int(np.argmin([*map(np.min, worths)]))
        if worths[of].min() == np.inf:
            return  # Starting rules stay until they are tuned.
        fits[of].toggle(int(worths[of].argmin()))
        _allowed(*pairs[of])
