"""Which parts of times and texts are worth deriving, by a look at some rows in DuckDB.

The rows are in a table whose columns have their `work_name`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, compress

from sqlglot import exp

from sqlsq.db.session import Row, Session
from sqlsq.db.statements import statement
from sqlsq.dialects.predicates import Predicates
from sqlsq.model.attributes import (
    CALENDAR,
    TEXTS,
    Attribute,
    Columns,
    Family,
    is_named_like_an_id,
    work_name,
)
from sqlsq.model.derivations import forecast_of
from sqlsq.model.derived import TIME_PARTS, part_of

# On average, each value of a part must come round so often, or it would only name a period.
_CYCLES = {"hour": 3.0, "weekday": 3.0, "day": 3.0, "month": 1.9}
_MOST_TIMES_TO_PAIR = 8
# With fewer different texts, they are labels.
_FEWEST_TEXTS = 30
# Names and addresses are short, and their words begin with capitals.
_WORDS_OF_A_PHRASE, _WORDS_OF_A_SENTENCE = 2.5, 8
_NAMED_LIKE_A_NAME = re.compile(r"(?i:(name|address|street|author|authors)s?(_?\d)?$|^name)")

# A word or a value in fewer rows may point at a person, and could only be memorised.
FEWEST_ROWS_OF_A_NAME = 10

ON_WORK_NAMES = Predicates(column_of=lambda attribute: exp.column(work_name(attribute)))


def time_parts(session: Session, rows: str, columns: Columns, zone: str) -> list[Attribute]:
    """A time after a row's moment is left alone: it is not known when the rules are used."""
    moment = columns.moment
    dates = (a for a in (*columns.candidates, *columns.dates) if a.family in CALENDAR)
    own = [] if moment is None or forecast_of(columns.target) else [moment]
    times = [each for each in dates if each.ordered and not (moment and each.name == moment.name)]
    if moment and times:
        ahead = [_value(part_of("days", [moment, each], zone)) for each in times]
        latest = _of_each(session, rows, [f"max({days})" for days in ahead])
        times = [each for each, days in zip(times, latest, strict=True) if (days or 0) <= 0]
    paired = [*times, *filter(None, [moment])][-_MOST_TIMES_TO_PAIR:]
    return [*_cycling(session, rows, [*own, *times], zone), *_between(session, rows, paired, zone)]


def _cycling(session: Session, rows: str, times: Sequence[Attribute], zone: str) -> list[Attribute]:
    parts, enough = [], []
    for each in times:
        clock = f"CAST({ON_WORK_NAMES.cells.clock(each, zone)} AS TIMESTAMP)"
        for kind in TIME_PARTS:
            parts.append(part := part_of(kind, [each], zone))
            period = f"date_trunc('{'day' if kind == 'weekday' else kind}', {clock})"
            values = f"count(DISTINCT {_value(part)})"
            enough.append(
                f"{values} > 1 AND count(DISTINCT {period}) >= {_CYCLES[kind]} * {values}"
            )
    return [*compress(parts, _of_each(session, rows, enough))]


def _between(
    session: Session, rows: str, times: Sequence[Attribute], zone: str
) -> Iterator[Attribute]:
    """From the time that is usually earlier."""
    pairs = [*combinations(times, 2)]
    signs = [f"sum(sign({_value(part_of('days', pair, zone))}))" for pair in pairs]
    for pair, sign in zip(pairs, _of_each(session, rows, signs), strict=True):
        yield part_of("days", pair if (sign or 0) >= 0 else pair[::-1], zone)


def free_texts(session: Session, rows: str, columns: Columns) -> dict[Attribute, bool]:
    """Each with whether its values repeat enough to be tested as a whole too."""
    texts = [
        each
        for each in columns.candidates
        if each.family is Family.TEXT
        and each.name not in (*columns.texts, *columns.symbols)
        and not (is_named_like_an_id(each.name) or _NAMED_LIKE_A_NAME.search(each.name))
    ]
    spaced = [f"avg(contains({work_name(each)}, ' ')::INT) > 0.5" for each in texts]
    found = {a: False for a in columns.candidates if a.name in columns.texts and a.family in TEXTS}
    for each in compress(texts, _of_each(session, rows, spaced)):
        query = statement("columns/wordiness", rows=rows, text=work_name(each))
        [(known, different, words, in_lower_case)] = session.rows(query, "look for free text")
        is_phrase = words >= _WORDS_OF_A_PHRASE and in_lower_case >= words / 2
        if different > _FEWEST_TEXTS and (is_phrase or words >= _WORDS_OF_A_SENTENCE):
            found[each] = different * FEWEST_ROWS_OF_A_NAME <= known
    return found


def _value(attribute: Attribute) -> str:
    return ON_WORK_NAMES.cells.plain(attribute)


def _of_each(session: Session, rows: str, sums: Sequence[str]) -> Row:
    query = f"SELECT {', '.join(sums)} FROM {rows}"
    return session.rows(query, "see what can be derived")[0] if sums else ()
