"""The command recommend."""

from sqlsq.cli.shell import SqlShell
from sqlsq.core.errors import plural
from sqlsq.core.presentation import figure, percent
from sqlsq.runs.item_rules import RecommendWithRun, items_phrase


def recommend(shell: SqlShell, options: RecommendWithRun) -> None:
    out = shell.out
    with shell.open(write=options.into is not None) as database:
        query, purpose = database.recommend(**vars(options)).sql_query(), "read the recommendations"
        if destination := options.into or options.output:
            count = database.session.value(f"SELECT count(*) FROM ({query})", purpose)
            out.document({"rows": count, "table" if options.into else "file": destination})
            out.line(f"Wrote {plural(count, 'recommendation')} to {destination}.")
            return
        records = database.session.records(query, purpose)
    out.document({"recommendations": records})
    if not records:
        out.line("No recommendations: the run offers no item that these baskets lack.")
        return
    key = [name for name in records[0] if name.startswith("basket_")] or ["basket"]
    rows = (
        (
            *(row[name] for name in (*key, "rank", "item")),
            figure(row["score"], 3),
            percent(row["confidence"]),
            figure(row["lift"], 2),
            items_phrase("", row["antecedent"]).text or "(a bestseller)",
        )
        for row in records
    )
    header = [name.removeprefix("basket_") for name in key]
    out.table((*header, "rank", "item", "score", "confidence", "lift", "because of"), rows)
