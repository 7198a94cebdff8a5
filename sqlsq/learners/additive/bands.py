"""Offers the single conditions that would part a column's bands, from the sums of its cells."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from sqlsq.learners.additive.pricing import Pricing, noise_of
from sqlsq.learners.additive.score import Score
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Conditions, Operator, one_of
from sqlsq.search.premises import LONGEST_SET
from sqlsq.search.quadratic import Indices, Mask, Numbers, first_best
from sqlsq.training.codebook import MISSING, Codebook

# Other rules can add to an offer's gain, so this share of its price will do.
OFFER_SHARE = 0.5
_OFFERS_A_COLUMN, _NEW_COLUMNS = 3, 16


class Scale:
    """An attribute's codes, and the conditions that they stand for."""

    def __init__(self, codebook: Codebook, attribute: Attribute, typical: int) -> None:
        self._codebook, self.attribute, self.typical = codebook, attribute, typical
        self._values = {level.code: level.low for level in codebook.levels(attribute)}
        self.named = [code for code in self._values if code != typical]
        self.codes = cache(self._codes)

    def _codes(self, condition: Condition) -> list[int]:
        if condition.operator is Operator.MISSING:
            return [MISSING]
        return [code for code, value in self._values.items() if condition.holds(value)]

    def step(self, code: int) -> Condition:
        """It holds for the code, and for those that are further from the median."""
        rises = code > self.typical
        threshold = self._codebook.threshold_above(self.attribute, code - rises)
        return Condition(self.attribute, Operator.ABOVE if rises else Operator.AT_MOST, threshold)

    def set_of(self, codes: Iterable[int]) -> Condition:
        return one_of(self.attribute, (self._values[code] for code in codes))


class Bands:
    """One attribute's codes under one score. Codes that meet the same rules are a band."""

    def __init__(self, scale: Scale, pricing: Pricing, score: Score, histogram: Numbers) -> None:
        self._scale, self._pricing, self.attribute = scale, pricing, scale.attribute
        self._sums = histogram.copy()
        self._g, self._h, self._s, self._amounts = self._sums
        self.noise = float(self._s.sum() / (self._h.sum() or 1))
        self._ridge, self._least = pricing.ridge(score, self.noise), pricing.least(score.label)
        own = score.singles.get(self.attribute, {})
        self.rules = {body: weight for body, weight in own.items() if body not in score.given}
        self._weights = np.zeros(len(self._g))
        for (condition,), weight in self.rules.items():
            self._weights[scale.codes(condition)] += weight

    def regrouped(self) -> dict[Conditions, float]:
        """A nominal attribute's rules as sets that do not overlap. Each value goes to the set that
        suits it best, if it has the evidence to be in any.
        """
        named = self._scale.named
        options = np.unique([0, *self._weights[named]])
        moves = options - self._weights[named, None]
        g, h, s = self._g[named, None], self._h[named, None], self._s[named, None]
        price = noise_of(s, h, self.noise) * self._pricing.value(self.attribute)
        worths = 2 * moves * g - moves**2 * h - np.where(options == 0, 0, price)
        # A value that is a set of its own is judged with all other rules.
        alone = [code for code in named if (self._weights == self._weights[code]).sum() == 1]
        # The sums leave out rows that are fitted well, so a value with none left is in its place.
        fitted = [code for code in named if not self._amounts[code]]
        sets: dict[float, list[int]] = defaultdict(list)
        for at, code in enumerate(named):
            stays = code in alone or code in fitted
            best = self._weights[code] if stays else options[worths[at].argmax()]
            if best and len(sets[best]) >= LONGEST_SET and best != self._weights[code]:
                best = self._weights[code]
            self._g[code] -= (best - self._weights[code]) * self._h[code]
            self._weights[code] = best
            sets[best].append(code)
        kept = {body: w for body, w in self.rules.items() if body[0].operator is Operator.MISSING}
        fewest = self._pricing.constraints.fewest
        large = {
            w: codes
            for w, codes in sets.items()
            if w
            and codes
            and (self._amounts[codes].sum() >= fewest or (self._scale.set_of(codes),) in self.rules)
        }
        return kept | {
            (self._scale.set_of(codes),): float(weight) for weight, codes in large.items()
        }

    def offers(self) -> list[tuple[float, Condition]]:
        """The best few, each with its gain as a share of its price."""
        attribute, is_used = self.attribute, self._h > 0
        # For each two codes, whether they are in one band.
        together = (self._weights[:, None] == self._weights) & is_used
        wholes = self._sums[:2] @ together.T
        named = np.array(self._scale.named, dtype=np.intp)
        named = named[is_used[named]]
        found = [*self._steps(named, together, wholes)] if attribute.ordered else []
        for weight in () if attribute.ordered else np.unique(self._weights[named]):
            band = named[self._weights[named] == weight]
            found += self._sets(band, wholes[:, band[0]])
        is_own = attribute.ordered and attribute.special
        if is_used[MISSING] and not self._weights[MISSING] and not is_own:
            price = self._pricing.value(attribute)
            [share] = self._shares(wholes[:, MISSING], self._sums[:, [MISSING]], price)
            found.append((share, Condition(attribute, Operator.MISSING)))
        found = [each for each in found if each[0] > OFFER_SHARE and (each[1],) not in self.rules]
        return sorted(found, key=lambda each: -round(each[0], 6))[:_OFFERS_A_COLUMN]

    def _shares(self, wholes: Numbers, sums: Numbers, own: float | Numbers) -> Numbers:
        """For some parts of bands: what each gains by a weight of its own, over its price."""
        (whole_g, whole_h), (g, h, s, amounts) = wholes, sums
        inside = h / whole_h
        gains = (g - inside * whole_g) ** 2 / (h * (1 - inside) + self._ridge + 1e-12)
        price = own if self.rules else np.maximum(own, self._pricing.entry(self.attribute))
        shares = gains / np.maximum(noise_of(s, h, self.noise) * price, self._least)
        is_part = (amounts >= self._pricing.constraints.fewest) & (inside < 1 - 1e-9)
        return np.where(is_part, shares, 0)

    def _steps(
        self, named: Indices, together: Mask, wholes: Numbers
    ) -> Iterator[tuple[float, Condition]]:
        """In each band and on each side of the median, the best step up and the best step down."""
        attribute, pricing, codes = self.attribute, self._pricing, np.arange(len(self._h))
        sides, wholes = np.sign(named - self._scale.typical), wholes[:, named]
        is_further = (sides[:, None] * (codes - named[:, None]) >= 0) & (codes > MISSING)
        g, h, *_ = sums = self._sums @ (together[named] & is_further).T
        ways = sides * np.sign(g - h * wholes[0] / wholes[1])
        so_far = {np.sign(weight) * body[0].slope for body, weight in self.rules.items()} - {0}
        turns = (len(so_far) == 1) & (ways != sum(so_far))
        prices = pricing.step(attribute) + pricing.turn(attribute) * turns
        is_allowed = (ways != 0) & (ways != -pricing.constraints.directions.get(attribute.name, 0))
        shares, best = self._shares(wholes, sums, prices) * is_allowed, dict[object, int]()
        order = np.lexsort((-sides * named, -shares.round(9)))
        for at in order[shares[order] > OFFER_SHARE].tolist():
            best.setdefault((self._weights[named[at]], sides[at], ways[at]), at)
        return ((shares[at], self._scale.step(int(named[at]))) for at in best.values())

    def _sets(self, band: Indices, whole: Numbers) -> Iterator[tuple[float, Condition]]:
        """For and against: the values that most clearly differ from their band."""
        pulls = self._g[band] - self._h[band] * whole[0] / whole[1]
        deviations = np.round(pulls / np.sqrt(self._h[band] + self._ridge / 4 + 1e-12), 9)
        entry = 0 if self.rules else self._pricing.entry(self.attribute)
        for leaning in (deviations, -deviations):
            codes = band[np.argsort(-leaning, kind="stable")[: min(LONGEST_SET, sum(leaning > 0))]]
            prices = self._pricing.value(self.attribute) * np.arange(1.0, len(codes) + 1)
            shares = self._shares(whole, self._sums[:, codes].cumsum(axis=1), prices)
            if shares.any():
                # Each further value must pay for itself.
                profits = shares * np.maximum(prices, entry) - prices
                best = first_best(np.where(shares > 0, profits, -np.inf))
                yield shares[best], self._scale.set_of(codes[: best + 1].tolist())


def band_offers(bands: Iterable[Bands]) -> list[Conditions]:
    """For every column that has rules, and for the most promising others."""
    offers = [(each.offers(), bool(each.rules)) for each in bands]
    new = sorted(
        (own for own, has_rules in offers if own and not has_rules),
        key=lambda own: -round(own[0][0], 6),
    )
    taken = [*(own for own, has_rules in offers if has_rules), *new[:_NEW_COLUMNS]]
    return [(condition,) for own in taken for _, condition in own]
