"""Surveys a source, and chooses which of its rows are held out."""

from dataclasses import replace
from fractions import Fraction

from sqlglot import exp, parse_one

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.options import holdout_size
from sqlsq.db import trees
from sqlsq.db.statements import double, statement
from sqlsq.db.trees import named, sql_of
from sqlsq.model.attributes import Value, spell
from sqlsq.model.derivations import forecast_of
from sqlsq.rows.draws import MODULUS, Draw
from sqlsq.rows.population import Numbering, Population
from sqlsq.rows.profile import Profile, check_learnable, profile_of
from sqlsq.rows.scales import with_scales

MOST_ROWS_RANKED = 100_000


def surveyed(
    population: Population, distinct: bool = True
) -> tuple[Population, Profile, list[str]]:
    """With its scales known, and not yet split. Returns notes too.

    Without `distinct`, the different rows are counted only if many rows seem to be equal.
    """
    population, notes = with_scales(population)
    profile = profile_of(population, distinct)
    check_learnable(population, profile)
    if profile.has_equal_rows and not distinct:
        profile = profile_of(population)
    if profile.unlabelled_rows:
        notes.append(
            f"Left out {plural(profile.unlabelled_rows, 'row')} without a {population.target.noun}."
        )
    return population, profile, notes


def with_split(population: Population, profile: Profile) -> Population:
    options, forecast = population.options, forecast_of(population.columns.target)
    if forecast and forecast.trained < len(forecast.moments):
        after = spell(forecast.moments[forecast.trained - 1])
        population = replace(population, split=replace(population.split, after=after))
    if options.holdout is None or forecast:
        numbering: Numbering = "hash and copy" if profile.has_equal_rows else "hash"
        return replace(population, split=replace(population.split, numbering=numbering))
    size, rows = holdout_size(options.holdout), seen_in(population, profile)
    wanted = int(size) if size >= 1 else round(rows * size)
    if not 0 < wanted < rows:
        raise SqlsqError(
            f"--holdout {options.holdout} of {rows:,} rows leaves no row"
            f" {'to learn from' if wanted else 'to test on'}."
        )
    population = numbered(population, profile)
    if population.columns.time:
        after = _last_key(population, Fraction(rows - wanted, rows))
        split = replace(population.split, after=spell(after))
    elif population.splits_observations:
        split = replace(population.split, cut=round(MODULUS * (size / rows if size >= 1 else size)))
    elif size >= 1:
        split = replace(population.split, cut=_last_key(population, Fraction(wanted, rows)) + 1)
    else:
        split = replace(population.split, cut=_cut_of_share(population, profile, size))
    return replace(population, split=split)


def seen_in(population: Population, profile: Profile) -> int:
    """The rows, or with a count their observations."""
    return round(profile.observations) if population.columns.count else profile.rows


def numbered(population: Population, profile: Profile) -> Population:
    """With a numbering in which every row draws for itself, equal rows too."""
    numbering: Numbering = "hash and copy" if profile.distinct_rows < profile.rows else "hash"
    if _numbered_rows(population, profile) <= MOST_ROWS_RANKED:
        numbering = "rank"
    return replace(population, split=replace(population.split, numbering=numbering))


def _numbered_rows(population: Population, profile: Profile) -> int:
    if not population.split.is_tables:
        return profile.rows
    if population.options.where is None:
        return profile.rows + profile.held_rows + profile.unlabelled_rows
    return population.engine.count(population.table)


def _cut_of_share(population: Population, profile: Profile, share: Fraction) -> int:
    """The same for every run on the table, whatever rows it leaves out."""
    rows = _numbered_rows(population, profile)
    if population.together:
        everything = replace(population, options=replace(population.options, where=None))
        return int(_last_key(everything, share, labelled=False)) + 1
    if population.split.numbering != "rank":
        return round(MODULUS * share)
    # The ranks are 1 to n whatever the rows hold, so the exact cut needs no look at them.
    draws = map(Draw(population.options.seed, "holdout").of, range(1, rows + 1))
    return sorted(draws)[round(rows * share)]


def _last_key(population: Population, wanted: Fraction, labelled: bool = True) -> Value:
    """The key up to which there are as nearly that share of what was seen as equal keys allow."""
    keys = population.select(
        [named(population.key("holdout"), "key"), named(population.seen(), "seen")],
        drawing=True,
        labelled=labelled,
    )
    query = statement(
        "rows/last_key", keys=sql_of(trees.table("keys")), wanted=double(float(wanted))
    )
    tree = parse_one(query, read="duckdb")
    next(table for table in tree.find_all(exp.Table) if table.name == "keys").replace(
        keys.subquery("keys")
    )
    found = population.engine.rows(tree, "split the rows")
    if not found:
        shared = population.columns.group or population.columns.time
        cause = f"all rows have the same {shared.name}" if shared else "all rows are equal"
        raise SqlsqError(f"No row can be held out, as {cause}.")
    return found[0][0]
