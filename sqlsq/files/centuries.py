"""Which hundred years a column's years of two digits stand for."""

from collections.abc import Collection

# Dates of expiry and of plans lie ahead, though seldom further than this.
_YEARS_AHEAD = 10


def first_year_of(short_years: Collection[int], this_year: int) -> int:
    """They form one unbroken span, the latest that ends by this year or soon after.

    The hundred years leave room on both sides of it, for the years of new rows.

    >>> first_year_of(range(45, 95), 2026), first_year_of([98, 99, 0, 1], 2026)
    (1927, 1950)
    """
    years = sorted(short_years)
    following = [*years[1:], years[0] + 100]
    gaps = {year: after - year for year, after in zip(years, following, strict=True)}
    latest = this_year + _YEARS_AHEAD
    # A span ends before a wide gap. Few years may leave several.
    ends = [latest - (latest - year) % 100 for year in years if 2 * gaps[year] > max(gaps.values())]
    end = min(ends, key=lambda end: abs(end - this_year))
    start = end - 100 + gaps[end % 100]
    centred = (start + end + 1) // 2 - 50
    return min(start, max(centred, this_year - 99))
