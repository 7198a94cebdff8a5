"""What a run has to say, apart from where it is shown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from sqlsq.core.presentation import figure
from sqlsq.render.plots import Drawing

# A run may hold millions of rules. A page with this many still opens at once.
MOST_ROWS = 5000


@dataclass(frozen=True)
class Phrase:
    """A keyword with the text, or the chips, that follow it."""

    keyword: str
    text: str
    chips: Sequence[str] = ()  # how a page shows the text

    def __str__(self) -> str:
        return f"{self.keyword} {self.text}" if self.keyword else self.text


@dataclass(frozen=True)
class Words:
    """A rule, in the phrases between which it may break across lines."""

    phrases: Sequence[Phrase]
    stacks: Literal["always", "if long", "never"] = "never"  # one phrase a line
    remark: str = ""
    private_remark: str = ""  # in its place, where it may name a row of the source

    def __str__(self) -> str:
        return " ".join(map(str, self.phrases))


class Swing(NamedTuple):
    """A bar to either side of a middle line."""

    reach: float  # from -1 to 1
    raises: bool  # the risk or the number, which on a credit scale a negative reach does


@dataclass(frozen=True)
class Series:
    """A column of a listing. A page sorts by `value`, and draws a bar of its share of `whole`."""

    title: str
    value: Callable[[Any], Any]
    format: Callable[[Any], Any] = figure
    whole: float | None = None
    kind: Literal["number", "words", "figure", "label"] = "figure"
    swing: Callable[[Any], Swing] | None = None  # a record's bar, where figures have signs
    counted_on: str = ""  # the rows behind it, which a page names under the title
    page_title: str = ""  # where `title` only names those rows

    def cell(self, record: Any) -> Any:
        value = self.value(record)
        return value if self.kind == "words" else self.format(value)


def words(title: str, value: Callable[[Any], Words | str]) -> Series:
    return Series(title, value, kind="words")


@dataclass(frozen=True)
class Listing:
    """A table of records. With a `noun` for them, a page can sort, search and page through them."""

    series: Sequence[Series]
    records: Sequence[Any]
    caption: str = ""
    footnote: str = ""
    noun: str | None = None
    anchor: str | None = None  # a plot's points name its rows as anchor-1, anchor-2, …
    colour: Callable[[Any], str] | None = None
    items: Callable[[Any], Sequence[str]] | None = None  # by which a page filters
    group: Callable[[Any], str] | None = None  # the heading under which a record stands

    def anchor_of(self, record: Any, position: int) -> Any:
        """A record's number, if it shows one."""
        return next((s.value(record) for s in self.series if s.kind == "number"), position)


@dataclass(frozen=True)
class Matrix:
    """A confusion matrix. None stands for no prediction."""

    part: str
    actual: Sequence[str]
    predicted: Sequence[str | None]
    cells: Mapping[tuple[str, str | None], int]
    recalls: Mapping[str, float | None]  # by actual class

    def total(self, actual: str) -> int:
        return sum(self.cells.get((actual, guess), 0) for guess in self.predicted)

    def mistakes(self, most: int) -> Listing:
        """For a matrix that would be too wide to read."""
        wrong = [(*cell, rows) for cell, rows in self.cells.items() if cell[0] != cell[1]]
        return Listing(
            [
                words("actual", itemgetter(0)),
                words("predicted", lambda mistake: mistake[1] or "(none)"),
                Series("rows", itemgetter(2)),
            ],
            sorted(wrong, key=lambda mistake: -mistake[2])[:most],
            f"The commonest mistakes ({self.part}); sq.confusion has the whole matrix",
        )


@dataclass(frozen=True)
class Bars(Drawing):
    values: Sequence[tuple[str, float]]
    format: Callable[[Any], str] = figure


@dataclass(frozen=True)
class Swings(Drawing):
    """Labelled figures with signs. Without `bars`, it is only the key to their two colours."""

    key: tuple[str, str]  # what the warm colour stands for, and the cool one
    bars: Sequence[tuple[str, str, Swing]] = ()


@dataclass(frozen=True)
class Code(Drawing):
    text: str


@dataclass(frozen=True)
class Lines:
    """Statements that `import` reads, and that are never wrapped."""

    lines: Sequence[str]


Block = str | Lines | Listing | Matrix | Drawing


@dataclass(frozen=True)
class Section:
    """Only a page shows the title, and the hint, in which *stars* mark terms."""

    name: str
    title: str
    blocks: Sequence[Block]
    hint: str = ""
    is_narrow: bool = False  # a page puts two of these side by side


@dataclass(frozen=True)
class Summary:
    """A terminal and a notebook open with the `headline`, and a page with all from `title` on.

    `data` holds the records that the sections show, and is what --json adds to the run's record.
    """

    headline: Sequence[str]
    sections: Sequence[Section]
    data: dict[str, Any]
    title: str = ""
    lead: str = ""
    tiles: Sequence[tuple[str, str]] = ()
    opening: Sequence[str] = ()  # plain sentences, in which nothing is marked up
    warnings: Sequence[str] = ()
