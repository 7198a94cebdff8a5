"""Adds to a sample the parts of its times and texts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlglot import exp

from sqlsq.columns.choosing import placed
from sqlsq.columns.parts import FEWEST_ROWS_OF_A_NAME, ON_WORK_NAMES, free_texts, time_parts
from sqlsq.db import trees
from sqlsq.db.catalog import describe_table
from sqlsq.db.scratch import Scratch
from sqlsq.db.session import Session
from sqlsq.db.statements import statement
from sqlsq.db.trees import column, named, select, shared, sql_of
from sqlsq.dialects.predicates import WORK
from sqlsq.model.attributes import CALENDAR, Attribute, work_name
from sqlsq.model.derivations import kind_of, leaves
from sqlsq.model.derived import part_of, word_in
from sqlsq.rows.evidence import unit_sql
from sqlsq.rows.population import Population
from sqlsq.rows.sampling import Sample

_WORDS_TO_KEEP = 150
# A word is tested as a part of the text. If most texts have it only inside others, it misleads.
_MOST_INSIDE_OTHERS = 2


class Vocabulary(NamedTuple):
    """Of a text: the words that were tried, and those that beat what the best would by chance."""

    tried: int = 0
    telling: int = 0


@dataclass(frozen=True)
class Derived:
    """`sample` has the `attributes` too."""

    sample: Sample
    attributes: Sequence[Attribute] = ()
    worded: Collection[str] = ()  # the texts that are tested by their words alone
    words: Mapping[Attribute, Vocabulary] = field(default_factory=dict)


def derived_in(population: Population, sample: Sample, parts: bool, scratch: Scratch) -> Derived:
    """Without `parts`, it has only the aggregates that came with the sample."""
    session, columns, new = scratch.session, population.columns, list[Attribute]()
    texts, among = free_texts(session, sample.table, columns) if parts else {}, {}
    if parts and any(each.family in CALENDAR for each in columns.used):
        new += time_parts(session, sample.table, columns, columns.zone)
    for text in texts:
        words, among[text.name] = _telling_words(population, sample, text)
        new += [part_of("length", [text]), *(word_in(text, word) for word in words)]
    known = replace(columns, derived=(*columns.derived, *sample.aggregates))
    names = {each.name.lower() for each in (*known.derived, *population.every_column)}
    new = placed(known, population.table, (a for a in new if a.name.lower() not in names))
    if new:
        cells = (named(ON_WORK_NAMES.cell(each), work_name(each)) for each in new)
        query = shared(
            select(
                [*map(column, _names(session, sample)), *cells],
                select([exp.Star()], trees.table(sample.table)),
            )
        )
        sample = replace(
            sample, table=scratch.create("sample", sql_of(query), "derive attributes").name
        )
    found = {each: among[leaves([each])[0].name] for each in new if kind_of(each) == "word"}
    new = [each for each in new if not _only_shows_a_word(session, sample, each, found)]
    worded = [text.name for text, is_whole_too in texts.items() if not is_whole_too]
    return Derived(sample, _unlike(session, sample, [*sample.aggregates, *new]), worded, found)


def _names(session: Session, sample: Sample) -> list[str]:
    return [each.name for each in describe_table(session, "sample", (sample.table,)).columns]


def _telling_words(
    population: Population, sample: Sample, text: Attribute
) -> tuple[list[str], Vocabulary]:
    """Those with the greatest χ²."""
    target = population.target
    query = statement(
        "training/telling_words",
        sample=sample.table,
        text=work_name(text),
        unit=unit_sql(population) if population.columns.group else "NULL",
        stratum=sql_of(target.stratum(WORK)),
        outcome=sql_of(target.outcome(WORK)) if target.attribute.ordered else "1",
        fewest=FEWEST_ROWS_OF_A_NAME,
        fewest_units=FEWEST_ROWS_OF_A_NAME if population.columns.group else 1,
        most=_WORDS_TO_KEEP,
        inside=_MOST_INSIDE_OTHERS,
    )
    found = population.engine.session.rows(query, f"find the words of {text.name}")
    return [word for word, *_ in found], Vocabulary(*found[0][1:]) if found else Vocabulary()


def _only_shows_a_word(
    session: Session, sample: Sample, length: Attribute, words: Iterable[Attribute]
) -> bool:
    """Whether the longest texts are just those with some word, which is then the thing to name."""
    if kind_of(length) != "length":
        return False
    if not (own := [work_name(each) for each in words if leaves([each]) == leaves([length])]):
        return False
    size = work_name(length)
    parts = (f"min(if({word}, {size}, NULL)) > max(if({word}, NULL, {size}))" for word in own)
    return any(
        session.rows(f"SELECT {', '.join(parts)} FROM {sample.table}", "compare attributes")[0]
    )


def _unlike(session: Session, sample: Sample, attributes: Sequence[Attribute]) -> list[Attribute]:
    """Of those that are equal in every row, the first."""
    if not attributes:
        return []
    hashes = (f"bit_xor(hash(hash(rowid, {work_name(each)})))" for each in attributes)
    [found] = session.rows(f"SELECT {', '.join(hashes)} FROM {sample.table}", "compare attributes")
    first: dict[int, Attribute] = {}
    return [a for a, own in zip(attributes, found, strict=True) if first.setdefault(own, a) is a]
