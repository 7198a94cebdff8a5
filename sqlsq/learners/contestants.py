"""What a comparison tries: each algorithm, with each combination of the swept values."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from sqlsq.core.advice import typed
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.core.options import Declared, declared, flags_of, given_in
from sqlsq.learners.registry import TEXTBOOK, choose_algorithm, learner_of, with_defaults
from sqlsq.training.options import Search, Settings

MOST_CONTESTANTS = 200
ALGORITHM = "algorithm"
_DEFAULT = "default"
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


@dataclass(frozen=True)
class Contestant:
    algorithm: str
    swept: dict[str, Any]  # None is the algorithm's default
    settings: Settings

    @property
    def name(self) -> str:
        return contestant_name(self.algorithm, self.swept)


def contestant_name(algorithm: str, swept: Mapping[str, Any]) -> str:
    """
    >>> contestant_name("cn2", {"beam": 3, "negation": True, "max_rules": None})
    'cn2 --beam 3'
    """
    return typed(algorithm, *flags_of(Search, flagged(swept)))


def flagged(swept: Mapping[str, Any]) -> dict[str, Any]:
    """The values that take a flag. A switch has one for only one of its positions."""
    switches = {name: not each.flag.startswith("--no-") for name, each in declared(Search).items()}
    return {
        name: value
        for name, value in swept.items()
        if value is not None and (not isinstance(value, bool) or value == switches[name])
    }


def sweep_texts(sweep: Mapping[str, Any]) -> list[str]:
    """
    >>> sweep_texts({"size": [5, None], "beam": 2})
    ['size=5,default', 'beam=2']
    """

    def text(values: Any) -> str:
        is_one = isinstance(values, str) or not isinstance(values, Iterable)
        return ",".join(_DEFAULT if v is None else str(v) for v in ([values] if is_one else values))

    return [f"{name}={text(values)}" for name, values in sweep.items()]


def swept_values(texts: Iterable[str]) -> dict[str, list[Any]]:
    """By each option's Python keyword, or `algorithm`."""
    options = {
        spelling: each
        for name, each in declared(Search).items()
        for spelling in (name, each.flag.removeprefix("--").replace("-", "_"))
    }
    found: dict[str, list[Any]] = {}
    for text in texts:
        spelled, _, listed = text.partition("=")
        spelled = spelled.strip().removeprefix("--").replace("-", "_")
        words = [word.strip() for word in listed.split(",")]
        if not all(words):
            raise SqlsqError(f"--sweep is OPTION=V1,V2, as in size=5,10,20, not {text!r}.")
        if spelled == ALGORITHM:
            found.setdefault(ALGORITHM, []).extend(words)
        elif option := options.get(spelled):
            values = (_value(option, word, spelled.startswith("no_")) for word in words)
            found.setdefault(option.name, []).extend(values)
        else:
            names = listing((name.replace("_", "-") for name in declared(Search)), len(options))
            raise SqlsqError(f"--sweep cannot vary '{spelled}'. It takes algorithm, {names}.")
    return {name: list(dict.fromkeys(values)) for name, values in found.items()}


def _value(option: Declared, word: str, is_negated: bool) -> Any:
    if word.lower() in (_DEFAULT, "none"):
        return None
    try:
        if option.type is bool:
            return _TRUTHS[word.lower()] != is_negated
        value = option.type(word) if option.type in (int, float) else word
    except (KeyError, ValueError):
        expected = option.option.check.expected if option.option.check else "true or false"
        raise SqlsqError(f"{option.flag} is {expected}, not {word!r}.") from None
    return option.checked(value)


def contestants_of(
    algorithms: Sequence[str], given: Settings, sweep: Mapping[str, Sequence[Any]]
) -> list[Contestant]:
    """An algorithm must honour all that is `given`, and skips the swept options that it cannot."""
    flags = {name: each.flag for name, each in declared(Search).items()}
    for name in sorted(sweep.keys() & given_in(given).keys()):
        raise SqlsqError(f"Give either {flags[name]} or a --sweep of it, not both.")
    combinations = math.prod(map(len, sweep.values()))
    if combinations > MOST_CONTESTANTS:
        raise SqlsqError(
            f"--sweep makes {combinations:,} combinations; the most is {MOST_CONTESTANTS}."
        )
    found: dict[str, Contestant] = {}
    for algorithm, values in product(algorithms, product(*sweep.values())):
        each = _contestant(
            choose_algorithm(algorithm, given), given, dict(zip(sweep, values, strict=True))
        )
        found.setdefault(each.name, each)
    for name in sweep:
        if not any(name in each.swept for each in found.values()):
            raise SqlsqError(f"{listing(algorithms)} cannot honour {flags[name]}, which is swept.")
    return list(found.values())


def _contestant(algorithm: str, given: Settings, values: dict[str, Any]) -> Contestant:
    mode = replace(given, textbook=bool(values.get("textbook", given.textbook)))
    honours = {*learner_of(algorithm, mode).defaults, *["textbook"] * (algorithm in TEXTBOOK)}
    if values.get("heuristic", "m-estimate") not in ("m-estimate", None):
        # Only that heuristic has an m.
        honours.discard("m")
    swept = {name: value for name, value in values.items() if name in honours}
    # Only the slow algorithms need --force, and the others may run beside them.
    asked = replace(replace(given, force=given.force and "force" in honours), **swept)
    # As the settings hold them: 10% is 0.1.
    swept = {name: getattr(asked, name) for name in swept}
    return Contestant(algorithm, swept, with_defaults(algorithm, asked))
