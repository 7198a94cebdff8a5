"""Every command, in the order of use. Only the one that is run is imported."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar

import typer
from typer.core import TyperGroup

from sqlsq.cli.building import Command
from sqlsq.version import __version__

COMMANDS = {
    "Prepare a table": [
        Command(
            "load",
            "cli.tables:load",
            "Make a table of a file.",
            "It reads CSV, TSV, Parquet, Excel, JSON Lines, ARFF, C4.5, Orange and RSES .tab"
            " and basket"
            " files, also gzipped.",
        ),
        Command(
            "describe",
            "cli.describing:describe",
            "Show and set what each column is for.",
            "Roles and allowed values that are set are stored, and later runs use them.",
        ),
        Command(
            "sql",
            "cli.tables:sql",
            "Run SQL on tables and on stored rules.",
            "Several statements are one transaction.",
            takes_dashes=True,
        ),
        Command("save", "cli.tables:save", "Write a table to a file that loads again."),
    ],
    "Learn rules that predict": [
        Command(
            "induce", "runs.classifier:induce", "Learn rules, store them as a run and print them."
        ),
        Command(
            "compare", "runs.comparison:compare", "Cross-validate algorithms on the same folds."
        ),
        Command(
            "argue",
            "cli.arguing:argue",
            "Store an expert's arguments, and suggest rows to argue.",
            "induce --algorithm abcn2 learns from them.",
        ),
        Command("import", "runs.imported:import_rules", "Store typed or edited rules as a run."),
    ],
    "Use them": [
        Command("evaluate", "cli.applying:evaluate", "Score a run on labelled rows."),
        Command("classify", "cli.applying:classify", "Add a prediction and its rules to each row."),
        Command("explain", "cli.applying:explain", "Show why some rows get their prediction."),
        Command("export", "cli.exchange:export", "Write a run's rules as SQL, text or JSON."),
        Command(
            "monitor",
            "cli.applying:monitor",
            "Check whether the rules still fit new rows.",
            "Labels are optional. It exits with 3 on an alarm.",
        ),
    ],
    "Find patterns": [
        Command(
            "associate",
            "runs.associations:associate",
            "Find frequent itemsets and association rules.",
            "SOURCE has one item a row (--transaction and --item), is a basket file"
            " (--baskets), or has"
            " one transaction a row, with items column=value.",
            finds_many=True,
        ),
        Command(
            "sequences",
            "runs.sequences:sequences",
            'Find rules "X, and later Y" among events.',
            finds_many=True,
        ),
        Command(
            "recommend", "cli.recommending:recommend", "List the best items that each basket lacks."
        ),
        Command("anomalies", "runs.anomalies:anomalies", "Find what is strange about recent rows."),
    ],
    "Keep track of runs": [
        Command("runs", "cli.runs:runs", "List the stored runs, with their scores and options."),
        Command("note", "cli.runs:note", "Set a run's note.", "An empty TEXT removes it."),
        Command("diff", "cli.diffing:diff", "Show what differs between two runs."),
        Command("rules", "cli.runs:rules", "Print a stored run."),
        Command(
            "report", "cli.reporting:report", "Write a run as one web page that works offline."
        ),
        Command(
            "reproduce",
            "cli.runs:reproduce",
            "Repeat a run, and say whether anything differs.",
            "It exits with 1 if the data or the rules do.",
        ),
        Command("drop", "cli.runs:drop", "Remove a run and keep its source."),
    ],
}


class _LazyCommands(Mapping[str, Any]):
    _by_name: ClassVar = {each.name: each for group in COMMANDS.values() for each in group}

    def __getitem__(self, name: str) -> Any:
        return self._by_name[name].build()

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)


class _Root(TyperGroup):
    def __init__(self, **settings: Any) -> None:
        settings["commands"] = _LazyCommands()
        super().__init__(**settings)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, commands in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(each.name.ljust(width), each.summary) for each in commands])


app = typer.Typer(
    cls=_Root,
    help="Learn readable if-then rules from data where it already is: in a database.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"sqlsq {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass
