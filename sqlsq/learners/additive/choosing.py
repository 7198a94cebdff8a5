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
    helps[0] = 0
    yield from ((at,) for at in _best_first(helps))
    for column in np.flatnonzero(np.bincount(tariff.columns[fit.chosen] + 1)[1:] > 1):
        own, without = np.flatnonzero(fit.chosen & (tariff.columns == column)), copy(fit)
        without.chosen = fit.chosen & (tariff.columns != column)
        if fit.worth_of(own) < tariff.total(fit) - tariff.total(without):
            yield tuple(own.tolist())
    new, old = np.flatnonzero(is_open), np.flatnonzero(fit.chosen)[1:]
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
    fits: Sequence[Quadratic], tariffs: Sequence[Tariff], most_rules: int, size: float
) -> None:
    """Drops the rules that are worth least for their length."""

    def weakest(of: int) -> tuple[float, int, int]:
        fit, lengths = fits[of], tariffs[of].lengths
        worths = np.where(fit.chosen & (lengths > 0), fit.worths / np.maximum(lengths, 1), np.inf)
        return float(worths.min()), of, int(worths.argmin())

    def is_too_large() -> bool:
        lengths = np.concatenate([t.lengths[f.chosen] for f, t in zip(fits, tariffs, strict=True)])
        return bool(np.count_nonzero(lengths) > most_rules or lengths.sum() > size)

    candidates = [*map(weakest, range(len(fits)))]
    while is_too_large():
        _, of, at = min(candidates)
        fits[of].toggle(at)
        _allowed(fits[of], tariffs[of])
        candidates[of] = weakest(of)
