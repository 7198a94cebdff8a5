"""Which rule of a list decides a row, as columns of the work table."""

import math
from collections.abc import Mapping, Sequence

from sqlsq.db.plans import Parameters
from sqlsq.db.session import Row
from sqlsq.model.rules import Rule
from sqlsq.search.words import BITS_OF_A_WORD, words
from sqlsq.training.workspace import Training


def with_deciders(training: Training, rules: Sequence[Rule], runner_up: bool = False) -> Training:
    """Adds `decider`, the index of the first rule that holds, and perhaps that of the second."""
    holds = [f"holds{at}" for at in range(math.ceil(len(rules) / BITS_OF_A_WORD))]

    def layers(parameters: Parameters) -> list[str]:
        own = words(training, [rule.conditions for rule in rules], parameters)
        return [_named(dict(zip(holds, own, strict=True))), f"{_first_bit(holds)} AS decider"]

    rows = training.with_columns(layers)
    if not runner_up:
        return rows
    later = {
        f"later{at}": f"if(decider // {BITS_OF_A_WORD} = {at}, {name} & ({name} - 1), {name})"
        for at, name in enumerate(holds)
    }
    return rows.with_columns(lambda _: [_named(later), f"{_first_bit(list(later))} AS runner_up"])


def sums_by_decider(
    training: Training,
    rules: Sequence[Rule],
    sums: str,
    purpose: str,
    given: Parameters | None = None,
) -> list[Row]:
    """For each rule that decides some rows: its index, and those sums over them."""
    rows = with_deciders(training, rules)
    return rows.counts(
        f"SELECT decider, {sums} FROM {rows.rows_for(sums)} GROUP BY decider", purpose, given
    )


def _named(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{value} AS {name}" for name, value in columns.items())


def _first_bit(names: Sequence[str]) -> str:
    """The zeros below a word's lowest one give its place."""
    cases = (
        f"WHEN {name} <> 0 THEN {at * BITS_OF_A_WORD} + bit_count(~{name} & ({name} - 1))::BIGINT"
        for at, name in enumerate(names)
    )
    return f"CASE {' '.join(cases)} END"
