"""Offers the single conditions that would part a column's bands, from the sums of its cells."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from sqlsq.learners.additive.pricing import Pricing, noise_of
from sqlsq.learners.additive.score import Score
from sqlsq.model.attributes import Attribute
from sqlsq.model.conditions import Condition, Conditions, Operator, one_of
from sqlsq.search.premises import LONGEST_SET
from sqlsq.search.quadratic import Indices, Numbers, first_best
from sqlsq.training.codebook import MISSING
from sqlsq.training.workspace import Training

# Other rules can add to an offer's gain, so this share of its price will do.
OFFER_SHARE = 0.5
_OFFERS_A_COLUMN, _NEW_COLUMNS = 3, 16


class Bands:
    """One attribute's codes under one score. Codes that meet the same rules are a band."""

    def __init__(
        self,
        training: Training,
        pricing: Pricing,
        score: Score,
        attribute: Attribute,
        histogram: Numbers,
    ) -> None:
        self._codebook, self._pricing, self.attribute = training.codebook, pricing, attribute
        self._sums = histogram.copy()
        self._g, self._h, self._s, self._amounts = self._sums
        self.noise = float(self._s.sum() / (self._h.sum() or 1))
        self._ridge, self._least = (
            pricing.ridge(score, self.noise),
            pricing.least(score.label),
        )
        self._typical = (pricing.constraints.typical or {})[attribute]
        self._levels = {level.code: level for level in self._codebook.levels(attribute)}
        self.rules = {
            b: w
            for b, w in score.weights.items()
            if len(b) == 1 and b[0].attribute == attribute and b not in score.given
        }
        self._weights = np.zeros(len(self._g))
        for (condition,), weight in self.rules.items():
            self._weights[self._codes(condition)] += weight

    def _codes(self, condition: Condition) -> list[int]:
        if condition.operator is Operator.MISSING:
            return [MISSING]
        return [code for code, level in self._levels.items() if condition.holds(level.low)]

    def regrouped(self) -> dict[Conditions, float]:
        """A nominal attribute's rules as sets that do not overlap. Each value goes to the set that
        suits it best, if it has the evidence to be in any.
        """
        named = [code for code in self._levels if code != self._typical]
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
            and (self._amounts[codes].sum() >= fewest or (self._set(codes),) in self.rules)
        }
        return kept | {(self._set(codes),): float(weight) for weight, codes in large.items()}

    def offers(self) -> list[tuple[float, Condition]]:
        """The best few, each with its gain as a share of its price."""
        attribute, found = self.attribute, list[tuple[float, Condition]]()
        for weight in np.unique(self._weights[self._h > 0]):
            band = np.flatnonzero((self._weights == weight) & (self._h > 0))
            found += self._steps(band) if attribute.ordered else self._sets(band)
            is_own = attribute.ordered and attribute.special
            if band[0] == MISSING and not weight and not is_own:
                [share] = self._shares(
                    band, self._sums[:, [MISSING]], self._pricing.value(attribute)
                )
                found.append((share, Condition(attribute, Operator.MISSING)))
        found = [each for each in found if each[0] > OFFER_SHARE and (each[1],) not in self.rules]
        return sorted(found, key=lambda each: -round(each[0], 6))[:_OFFERS_A_COLUMN]

    def _shares(
        self,
        band: Indices,
        sums: Numbers,
        own: float | Numbers,
    ) -> Numbers:
        """For some parts of a band: what each gains by a weight of its own, over its price."""
        g, h, s, amounts = sums
        inside = h / self._h[band].sum()
        gains = (g - inside * self._g[band].sum()) ** 2 / (h * (1 - inside) + self._ridge + 1e-12)
        price = own if self.rules else np.maximum(own, self._pricing.entry(self.attribute))
        shares = gains / np.maximum(noise_of(s, h, self.noise) * price, self._least)
        return np.where(
            (amounts >= self._pricing.constraints.fewest) & (inside < 1 - 1e-9), shares, 0
        )

    def _steps(self, band: Indices) -> Iterator[tuple[float, Condition]]:
        """On each side of the median, the best step up and the best step down."""
        attribute, pricing = self.attribute, self._pricing
        ways = {np.sign(weight) * body[0].slope for body, weight in self.rules.items()} - {0}
        for slope, outer in (
            (1, band[band > self._typical][::-1]),
            (-1, band[(band < self._typical) & (band > MISSING)]),
        ):
            if not len(outer):
                continue
            g, h, *_ = sums = self._sums[:, outer].cumsum(axis=1)
            signs = np.sign(g - h * self._g[band].sum() / self._h[band].sum())
            step = pricing.own((self._step(slope, int(outer[0])),))
            for sign in (1, -1):
                if pricing.constraints.directions.get(attribute.name, 0) == -sign * slope:
                    continue
                price = step + pricing.turn(attribute) * (ways == {-sign * slope})
                shares = self._shares(band, sums, price) * (signs == sign)
                best = first_best(shares)
                yield shares[best], self._step(slope, int(outer[best]))

    def _step(self, slope: int, code: int) -> Condition:
        """It holds for the code, and for those that are further from the median."""
        threshold = self._codebook.threshold_above(self.attribute, code - (slope > 0))
        return Condition(
            self.attribute, Operator.ABOVE if slope > 0 else Operator.AT_MOST, threshold
        )

    def _sets(self, band: Indices) -> Iterator[tuple[float, Condition]]:
        """For and against: the values that most clearly differ from their band."""
        named = np.array(
            [c for c in band.tolist() if c in self._levels and c != self._typical], dtype=np.intp
        )
        pulls = self._g[named] - self._h[named] * self._g[band].sum() / self._h[band].sum()
        deviations = np.round(pulls / np.sqrt(self._h[named] + self._ridge / 4 + 1e-12), 9)
        for sign in (1, -1):
            order = np.argsort(-sign * deviations, kind="stable")[
                : min(LONGEST_SET, (sign * deviations > 0).sum())
            ]
            if not len(order):
                continue
            sums = self._sums[:, named[order]].cumsum(axis=1)
            prices = self._pricing.value(self.attribute) * np.arange(
                1, len(order) + 1, dtype=np.float64
            )
            shares = self._shares(band, sums, prices)
            # Each further value must pay for itself.
            whole = np.maximum(prices, 0 if self.rules else self._pricing.entry(self.attribute))
            best = (
                first_best(np.where(shares > 0, shares * whole - prices, -np.inf))
                if shares.any()
                else 0
            )
            yield shares[best], self._set(named[order[: best + 1]].tolist())

    def _set(self, codes: Iterable[int]) -> Condition:
        return one_of(self.attribute, (self._levels[code].low for code in codes))


def band_offers(bands: Iterable[Bands]) -> list[Conditions]:
    """For every column that has rules, and for the most promising others."""
    offers = [(each.offers(), bool(each.rules)) for each in bands]
    new = sorted(
        (own for own, has_rules in offers if own and not has_rules),
        key=lambda own: -round(own[0][0], 6),
    )
    taken = [*(own for own, has_rules in offers if has_rules), *new[:_NEW_COLUMNS]]
    return [(condition,) for own in taken for _, condition in own]
