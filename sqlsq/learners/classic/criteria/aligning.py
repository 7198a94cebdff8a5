"""Makes the margins of several classes' criteria tables comparable."""

from dataclasses import replace

from sqlsq.core.events import Step
from sqlsq.db.statements import statement
from sqlsq.learners.classic.concepts import Learned, chance
from sqlsq.learners.classic.criteria.tables import met_sql
from sqlsq.model.rules import AtLeast, Rule


def aligned_tables(found: list[Learned]) -> list[Rule]:
    """Moves one m at a time while that makes the tables together more accurate.

    Margins are whole numbers, so they often tie. A tie goes to the first rule, which is why the
    table that errs least for the size of its class comes first.
    """
    ordered = sorted(found, key=lambda learned: learned.errors / learned.concept.positives)
    concepts = [learned.concept for learned in ordered]
    tables = [learned.body for learned in ordered if isinstance(learned.body, AtLeast)]
    training = concepts[0].training
    session, tallies = training.session, training.scratch.name("tallies")
    met = ", ".join(met_sql(training, table.conditions) for table in tables)
    rows = f"SELECT y, [{met}] AS met, sum(w) AS w FROM {training.table} GROUP BY ALL"
    session.execute(f"CREATE TEMP TABLE {tallies} AS {rows}", "count the criteria that rows meet")
    # A table that moves away from its own best m reads worse alone, so one row is no reason.
    least_gain = max(1, chance(sum(learned.errors for learned in found))) * concepts[0].row_weight
    while True:
        query = statement(
            "concepts/shift_tables",
            tallies=tallies,
            tables=len(tables),
            needed=", ".join(str(table.needed) for table in tables),
            labels=", ".join(str(concept.label) for concept in concepts),
        )
        moves = (
            (place - 1, tables[place - 1].needed + shift, gain)
            for place, shift, gain in session.rows(query, "align the criteria tables")
            if gain > least_gain
        )
        best = next((m for m in moves if 1 <= m[1] <= len(tables[m[0]])), None)
        if best is None:
            return [Rule(table, c.label) for table, c in zip(tables, concepts, strict=True)]
        at, needed, gain = best
        session.events.progress(f"Aligning {concepts[at].name} with the other classes")
        session.events.step(
            Step(
                f"{concepts[at].name}: m goes from {tables[at].needed} to {needed}, which raises"
                f" the score of all tables together by {gain / concepts[at].total:.4f}"
            )
        )
        tables[at] = replace(tables[at], needed=needed)
