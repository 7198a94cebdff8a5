"""Reads the weights of --start: in the order of the trace, or each with its name."""

import re
from collections.abc import Sequence
from fractions import Fraction

from sqlsq.core.errors import SqlsqError, listing, plural, suggestion
from sqlsq.learners.classic.units.features import Feature
from sqlsq.model.attributes import Attribute

_LARGEST = 1e9
# A name may hold any sign, so it ends at the first = that has only a number after it.
_NAMED = re.compile(r"\s*(\S.*?)\s*=\s*([-+−]?[\d.][\d./eE+-]*)\s*(?:[,;]|\Z)")


def given_weights(start: str | Sequence[float], features: Sequence[Feature]) -> tuple[float, ...]:
    if isinstance(start, str) and "=" in start:
        return _by_name(start, features)
    words = re.findall(r"[^\s,;()\[\]]+", start) if isinstance(start, str) else map(str, start)
    weights = tuple(map(_weight, words))
    if len(weights) != len(features):
        raise SqlsqError(
            f"--start has {plural(len(weights), 'weight')}, and the unit takes {len(features)}:"
            f" {listing(feature.name for feature in features)}."
        )
    return weights


def _by_name(text: str, features: Sequence[Feature]) -> tuple[float, ...]:
    if rest := _NAMED.sub("", text).strip():
        raise SqlsqError(f"For iwp, --start has weights such as x=0.5, not '{rest}'.")
    # A column's name needs no quotes, unless it could pass for the threshold.
    places = {
        f.subject.name: at for at, f in enumerate(features) if isinstance(f.subject, Attribute)
    }
    places |= {feature.name: at for at, feature in reversed([*enumerate(features)])}
    weights: dict[int, float] = {}
    for name, word in _NAMED.findall(text):
        if name not in places:
            raise SqlsqError(f"The unit has no weight '{name}'.{suggestion(name, places)}")
        if places[name] in weights:
            raise SqlsqError(f"--start gives the weight of {name} twice.")
        weights[places[name]] = _weight(word)
    if missing := [feature.name for at, feature in enumerate(features) if at not in weights]:
        raise SqlsqError(f"--start lacks the weight of {listing(missing)}.")
    return tuple(weights[at] for at in range(len(features)))


def _weight(word: str) -> float:
    """
    >>> [_weight(word) for word in ("-.5", "1/4", "−2")]
    [-0.5, 0.25, -2.0]
    """
    plain = word.replace("−", "-")
    try:
        weight = float(Fraction(plain) if "/" in plain else plain)
        if abs(weight) <= _LARGEST:
            return weight
    except (ValueError, ArithmeticError):
        pass
    raise SqlsqError(f"A weight of --start is a number within ±{_LARGEST:,.0f}, not '{word}'.")
