"""The sources' pseudocode in plain Python, with nothing of sqlsq's.

A row is a tuple of values with its class last, and a conjunction a set of (column, value) pairs.
Where a source leaves a tie open, it is settled as docs/textbook.md says. Each function yields its
steps.
"""

import math
from collections import Counter
from itertools import pairwise

from scipy.stats import chi2


def classes_of(rows):
    counts = Counter(row[-1] for row in rows)
    return sorted(counts, key=lambda label: (-counts[label], label))


def satisfying(formula, rows):
    return [row for row in rows if all(row[column] == value for column, value in formula)]


def pairs_of(rows):
    return sorted({pair for row in rows for pair in enumerate(row[:-1])})


def by_worth(complexes, worth):
    """Each once and best first. Of equals the shorter, then by column and value."""
    ties = sorted(set(complexes), key=lambda complex_: (len(complex_), sorted(complex_)))
    return sorted(ties, key=worth, reverse=True)


def sq(rows, label):
    """Yields each premise that is added, and each rule with whether it is pure."""
    c, nc = [r for r in rows if r[-1] == label], [r for r in rows if r[-1] != label]
    while c:
        phi = set()
        while satisfying(phi, nc):
            best, value = None, 0
            # The source's worked example leaves out the premises that φ has already.
            for premise in (pair for pair in pairs_of(satisfying(phi, c)) if pair not in phi):
                p, n = (len(satisfying(phi | {premise}, objects)) for objects in (c, nc))
                if p / (n + 1) > value:
                    best, value = premise, p / (n + 1)
            if best is None or satisfying(phi | {best}, nc) == satisfying(phi, nc):
                break
            phi.add(best)
            yield best
        yield phi, not satisfying(phi, nc)
        c = [row for row in c if row not in satisfying(phi, c)]


def aq_star(seed, positives, negatives, others, maxstar):
    """A complex is the set of the (column, value) pairs that it excludes. Yields each star.

    The `others` are the rows that are covered already. Their values decide only ties.
    """

    def covered(complex_, rows):
        return [row for row in rows if not complex_ & set(enumerate(row))]

    def worth(complex_):
        p, n = len(covered(complex_, positives)), len(covered(complex_, negatives))
        return p - n, p

    def distance(row):
        return sum(a != b for a, b in zip(row[:-1], seed, strict=False)), row[:-1]

    def as_printed(complex_):
        """Each attribute that it tests, with the values that it allows."""
        every = pairs_of([seed, *positives, *negatives, *others])
        columns = sorted({column for column, _ in complex_})
        allowed = [
            (at, [v for c, v in every if c == at and (c, v) not in complex_]) for at in columns
        ]
        return len(allowed), allowed

    star = [frozenset()]
    while left := [row for x in star for row in covered(x, negatives)]:
        negative = min(left, key=distance)
        selectors = [pair for pair in enumerate(negative[:-1]) if pair[1] != seed[pair[0]]]
        star = sorted({x | {y} for x in star for y in selectors}, key=as_printed)
        star = [x for x in star if not any(other < x for other in star)]
        star = sorted(star, key=worth, reverse=True)[:maxstar]
        yield negative, [(covered(x, positives), covered(x, negatives), x) for x in star]


def best_complex(rows, selectors, score, is_acceptable, maxstar):
    """CN2's search. Returns the best complex, and the star of each depth."""

    def worth(complex_):
        covered = satisfying(complex_, rows)
        return round(score(covered), 10), len(covered)

    star, best, stars = [frozenset()], None, []
    while star:
        new = [x | {y} for x in star for y in selectors]
        new = [c for c in new if c not in star and score(satisfying(c, rows)) is not None]
        new = by_worth(new, worth)
        for c in new:
            if (best is None or worth(c) > worth(best)) and is_acceptable(satisfying(c, rows)):
                best = c
        stars.append(star := new[:maxstar])
    return best, stars


def is_significant(covered, whole, level):
    """`covered` and `whole` list the rows' classes."""
    counts, totals = Counter(covered), Counter(whole)
    expected = {label: len(covered) * totals[label] / len(whole) for label in counts}
    ratio = 2 * sum(f * math.log(f / expected[label]) for label, f in counts.items())
    return level == 1 or ratio >= chi2.isf(level, len(totals) - 1)


def cn2(rows, maxstar, level):
    """Yields each search's stars, and its rule or None."""

    def negative_entropy(covered):
        shares = [n / len(covered) for n in Counter(row[-1] for row in covered).values()]
        return sum(share * math.log2(share) for share in shares) if covered else None

    def is_acceptable(covered):
        return is_significant([r[-1] for r in covered], [r[-1] for r in rows], level)

    left = rows
    while left:
        best, stars = best_complex(left, pairs_of(rows), negative_entropy, is_acceptable, maxstar)
        if best is None:
            yield stars, None
            return
        covered = satisfying(best, left)
        yield stars, (best, max(classes_of(rows), key=[row[-1] for row in covered].count))
        left = [row for row in left if row not in covered]


def cn2_unordered(rows, label, maxstar, level):
    whole = [row[-1] == label for row in rows]

    def laplace(covered):
        p = sum(row[-1] == label for row in covered)
        return (p + 1) / (len(covered) + len(classes_of(rows))) if p else None

    def is_acceptable(covered):
        own = [row[-1] == label for row in covered]
        is_mostly_right = sum(own) > len(own) * max(0.5, sum(whole) / len(whole))
        return is_mostly_right and is_significant(own, whole, level)

    left = rows
    while any(row[-1] == label for row in left):
        best, stars = best_complex(left, pairs_of(rows), laplace, is_acceptable, maxstar)
        yield stars, None if best is None else (best, label)
        if best is None:
            return
        left = [row for row in left if row[-1] != label or not satisfying(best, [row])]


def abcn2(rows, argued, size):
    """`argued` lists a row with its positive and its negative arguments.

    Yields each rule, with the STAR of step 5.10 in each round of its search.
    """

    def worth(complex_, label):
        covered = satisfying(complex_, rows)
        share = sum(row[-1] == label for row in rows) / len(rows)
        p = sum(row[-1] == label for row in covered)
        return round((p + 2 * share) / (len(covered) + 2), 10), len(covered)

    def best_argument(example):
        row, positives, _ = example
        best = by_worth(positives, lambda argument: worth(argument, row[-1]))[0]
        return [-part for part in worth(best, row[-1])], len(best), sorted(best)

    aes = sorted(argued, key=best_argument)
    while aes:
        row, positives, negatives = aes[0]

        def rank(complex_, label=row[-1]):
            return worth(complex_, label)

        star, best, stars = positives, by_worth(positives, rank)[0], []
        reasons = set().union(*positives)
        while star:
            new = [(x | {y}, y in reasons) for x in star for y in enumerate(row[:-1])]
            new = [(c, by) for c, by in new if not any(against <= c for against in negatives)]
            new = [(c, by) for c, by in new if rank(c) > rank(best)]
            newstar = by_worth((c for c, _ in new), rank)
            best = newstar[0] if new else best
            abstar = by_worth((c for c, by in new if by), rank)[:size]
            stars.append(star := by_worth([*newstar[:size], *abstar], rank))
        yield stars, (best, row[-1])
        aes = [
            (other, pro, contra)
            for other, pro, contra in aes
            if other[-1] != row[-1]
            or not satisfying(best, [other])
            or not any(argument <= best for argument in pro)
            or any(argument <= best for argument in contra)
        ]


def prototype(rows, label):
    def commonest(column):
        def counts(pair):
            covered = [row[-1] == label for row in satisfying({pair}, rows)]
            return sum(covered), -len(covered)

        return max((pair for pair in pairs_of(rows) if pair[0] == column), key=counts)

    return [commonest(column) for column in range(len(rows[0]) - 1)]


def table_score(rows, label, needed, conditions):
    def holds(row):
        return sum(row[column] == value for column, value in conditions) >= needed

    return sum(holds(row) == (row[-1] == label) for row in rows)


def hct(rows, label, beam_size):
    """Yields the open and the closed set after each round. A concept is (m, conditions)."""
    e = prototype(rows, label)

    def score(concept):
        return table_score(rows, label, *concept)

    def order(concept):
        needed, conditions = concept
        return -score(concept), len(conditions), sorted(conditions, reverse=True), needed

    closed, opened = [], [(len(e), frozenset(e))]
    while opened:
        hset, opened = opened, []
        for h in hset:
            m, conditions = h
            specs = [(m - 1, conditions - {c}) for c in conditions if m > 1]
            specs += [(m, conditions | {c}) for c in e if c not in conditions]
            new = [s for s in specs if score(s) > score(h)]
            opened += new
            closed += [] if new else [h]
        best = sorted({*opened, *closed}, key=order)[:beam_size]
        closed = [concept for concept in best if concept in closed]
        opened = [concept for concept in best if concept not in closed]
        yield list(opened), list(closed)


def iwp(rows, label, weights, max_iterations):
    """The first weight is the threshold, with x0 = -1. Yields each step's U, weight and score."""
    examples = [((-1, *row[:-1]), row[-1] == label) for row in rows]

    def score(h):
        sums = ((sum(w * v for w, v in zip(h, x, strict=True)), y) for x, y in examples)
        return sum(v > 1e-9 if y else v < -1e-9 for v, y in sums) / len(examples)

    h = list(weights)
    for _ in range(max_iterations):
        for k in range(len(h)):
            others = [*h[:k], 0, *h[k + 1 :]]
            sums = ((sum(w * v for w, v in zip(others, x, strict=True)), x[k]) for x, _ in examples)
            u = sorted({round(total / own, 7) for total, own in sums if own}, reverse=True)
            candidates = [-u[0] - 1, *(-(a + b) / 2 for a, b in pairwise(u)), -u[-1] + 1]
            units = ([*h[:k], w, *h[k + 1 :]] for w in candidates)
            h = max(units, key=lambda unit, k=k, h=h: (score(unit), abs(unit[k] - h[k])))
            yield u, h[k], score(h)
            if score(h) == 1:
                return
