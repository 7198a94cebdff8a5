"""Seeded random numbers for rows, in arithmetic on which every engine and Python agree."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, reduce

from sqlglot import exp

from sqlsq.db.trees import filled, number

# A prime small enough for the product of two remainders to fit a BIGINT.
MODULUS = 2**31 - 1
_OWN_DRAWS = 16


def remainder(value: exp.Expr) -> exp.Expr:
    return exp.Paren(this=exp.Mod(this=exp.Paren(this=value), expression=number(MODULUS)))


@dataclass(frozen=True)
class Draw:
    """A random cubic modulo MODULUS. It maps a row's number to a number below MODULUS."""

    seed: int
    purpose: str

    @cached_property
    def _factors(self) -> list[tuple[int, int]]:
        digest = hashlib.sha256(f"{self.purpose}:{self.seed}".encode()).digest()
        words = [int.from_bytes(digest[at : at + 4]) % (MODULUS - 1) + 1 for at in range(0, 24, 4)]
        return list(zip(words[:3], words[3:], strict=True))

    def of(self, row_number: int) -> int:
        (a, b), (c, d), (e, f) = self._factors
        return (row_number * a + b) * (row_number * c + d) * (row_number * e + f) % MODULUS

    def line(self, draw: str) -> str:
        """SQL for a further draw that follows from one. It is cheaper than a cubic."""
        slope, offset = self._factors[0]
        return f"({draw} * {slope} + {offset}) % {MODULUS}"

    def tree(self, row_number: exp.Expr) -> exp.Expr:
        def factor(slope: int, offset: int) -> exp.Expr:
            scaled = exp.Mul(this=row_number.copy(), expression=number(slope))
            return remainder(exp.Add(this=scaled, expression=number(offset)))

        return reduce(
            lambda left, right: remainder(exp.Mul(this=left, expression=right)),
            (factor(*pair) for pair in self._factors),
        )


def drawn_below(cut: exp.Expr, draw: exp.Expr, observations: exp.Expr) -> exp.Expr:
    """How many of a row's whole number of observations draw less than `cut`, each for itself.

    The first few do draw. The others follow them, scaled to keep the binomial mean and variance.
    It never falls as `cut` rises, so any cuts divide the observations exactly.
    """
    *own, rounding = (Draw(at, "observation").line(":draw") for at in range(_OWN_DRAWS + 1))
    hits = " + ".join(
        f"CASE WHEN :n > {at} AND {each} < :cut THEN 1 ELSE 0 END" for at, each in enumerate(own)
    )
    scale, whole = f"SQRT(GREATEST(:n / {_OWN_DRAWS}e0, 1))", f"{MODULUS}e0"
    followers = f":cut / {whole} * (:n - LEAST(:n, {_OWN_DRAWS}) * {scale})"
    drawn = f"LEAST(:n, FLOOR({followers} + ({hits}) * {scale} + {rounding} / {whole}))"
    return filled(drawn, cut=cut, draw=draw, n=observations)
