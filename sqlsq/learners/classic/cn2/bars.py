"""Two more bars that come with CN2's significance test, unless --textbook is given.

Among thousands of rows nearly anything is significant, and the purest complexes are slivers. So a
condition must explain a share of the information in the classes, and a rule must cover a share of
the rows that its class has left.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlsq.core.statistics import information, information_gain
from sqlsq.training.options import Settings

_LEAST_RELEVANCE = 1 / 500
_LEAST_COVERAGE = 1 / 20
# Below so many rows the test is bar enough.
_SMALL_TABLE = 200


@dataclass
class Bars:
    least_gain: float = 0.0
    least_size: float = 0.0
    gains_are_pooled: bool = False

    def pool_the_gains(self) -> bool:
        """Lets conditions be relevant only together, as in an XOR. Returns whether that is news."""
        self.gains_are_pooled = bool(self.least_gain)
        return self.gains_are_pooled

    def explains_too_little(
        self, groups: Sequence[float], counts: Sequence[float], conditions: int
    ) -> bool:
        """Of a whole complex. Until gains are pooled, SQL tests each premise by `gain_sql`."""
        if not self.gains_are_pooled:
            return False
        return information_gain(counts, groups) < self.least_gain * conditions


def bars_for(settings: Settings, whole: Sequence[float], left: float) -> Bars:
    """`whole` are the groups' weights in all training rows, and `left` what a class has left."""
    if settings.textbook or (settings.significance or 1) == 1 or sum(whole) < _SMALL_TABLE:
        return Bars()
    least_gain = _LEAST_RELEVANCE * information(whole) / (len(whole) - 1)
    return Bars(least_gain, 0.0 if settings.min_coverage else _LEAST_COVERAGE * left)


# On a small table, a statement costs what its text does. A lambda spells each count once.
def sum_of_x_ln_x(counts: Sequence[str]) -> str:
    return f"list_sum(list_transform([{', '.join(counts)}], lambda x: x * ln(x + 1e-300)))"


def gain_sql(p: str, n: str, all_p: str, all_n: str) -> str:
    """The information about a class that a premise gives, within its node."""
    cells = [p, n, f"{all_p} - {p}", f"{all_n} - {n}", f"{all_p} + {all_n}"]
    margins = [f"{p} + {n}", f"{all_p} + {all_n} - {p} - {n}", all_p, all_n]
    return f"{sum_of_x_ln_x(cells)} - {sum_of_x_ln_x(margins)}"
