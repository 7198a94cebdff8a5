"""What differs between two runs, as data and as a summary."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from operator import attrgetter, itemgetter
from typing import Any

from sqlsq.core.errors import plural
from sqlsq.core.presentation import Figure, amount, cell_text, figure, fine_percent, percent
from sqlsq.model.pairing import RuleChange
from sqlsq.render.notebook import summary_html
from sqlsq.render.summary import Block, Listing, Section, Series, Summary, words
from sqlsq.runs.classifier.disagreement import Disagreement

Pairs = Mapping[str, tuple[Any, Any]]
_MOST_LINES = 40


@dataclass(frozen=True, repr=False)
class Difference:
    """`options` and `data` hold only what differs, and like `scores` a value for each run."""

    before: str
    after: str
    options: Pairs
    data: Pairs
    scores: Pairs
    rules: Sequence[RuleChange]
    rule_counts: Mapping[str, int]  # by kind of change
    rows: Disagreement | None

    def to_dict(self) -> dict[str, Any]:
        found = asdict(self)
        if self.rows:
            found["rows"]["moves"] = [move._asdict() for move in self.rows.moves]
        return found

    def summary(self) -> Summary:
        same = [name for name in ("options", "data") if not getattr(self, name)]
        agreement = f" The {' and the '.join(same)} are the same." if same else ""
        blocks: list[Block] = [
            self._pairs({**self.options, **self.data}, _option_text),
            self._pairs(self._telling_scores(), _score_text),
            *self._rule_blocks(),
            *(_row_blocks(self.rows) if self.rows else ()),
        ]
        headline = f"From {self.before} to {self.after}.{agreement}"
        return Summary([headline], [Section("diff", "What differs", blocks)], self.to_dict())

    def _telling_scores(self) -> Pairs:
        """Those on training rows only where no others can be compared."""
        unseen = {name: pair for name, pair in self.scores.items() if not name.startswith("train")}
        has_both = any(" " in name and None not in pair for name, pair in unseen.items())
        return unseen if has_both else self.scores

    def _pairs(self, pairs: Pairs, text: Any) -> Listing:
        def side(title: str, at: int) -> Series:
            return words(title, lambda name: text(name, pairs[name][at]))

        title = words("", lambda name: name.replace("_", " "))
        return Listing([title, side(self.before, 0), side(self.after, 1)], list(pairs))

    def _rule_blocks(self) -> Iterator[Block]:
        if not self.rule_counts:
            return
        counts = ", ".join(f"{count:,} {change}" for change, count in self.rule_counts.items())
        lines = [line for rule in self.rules for line in _lines(rule)]
        series = [
            words("change", itemgetter(0)),
            words("", itemgetter(1)),
            Series("#", itemgetter(2)),
            words("rule", itemgetter(3)),
        ]
        more = "--json lists more." if len(lines) > _MOST_LINES else ""
        caption = f"Rules: {counts}."
        yield Listing(series, lines[:_MOST_LINES], caption, more) if lines else caption

    def __repr__(self) -> str:
        return f"<sqlsq difference of {self.before!r} and {self.after!r}>"

    def _repr_html_(self) -> str:
        return summary_html(self.summary())


def _lines(rule: RuleChange) -> list[tuple[Any, ...]]:
    sides = [("-", rule.before, rule.before_text), ("+", rule.after, rule.after_text)]
    shown = [side for side in sides if side[2] is not None and rule.change != "same"]
    return [("" if at else rule.change, *side) for at, side in enumerate(shown)]


def _row_blocks(found: Disagreement) -> Iterator[Block]:
    share = fine_percent(found.changed / found.rows if found.rows else 0)
    by = f", by {amount(found.mean_change)} on average" if found.mean_change else ""
    sentence = (
        f"The prediction changes in {found.changed:,} of {plural(found.rows, 'row')} of"
        f" {found.source} ({share}){by}."
    )
    has_labels = any(move.right_before is not None for move in found.moves)
    counts = ["rows", *["right_before", "right_after"] * has_labels]
    series = [
        words("before", lambda move: move.before or "(none)"),
        words("after", lambda move: move.after or "(none)"),
        *(Series(name.replace("_", " "), attrgetter(name)) for name in counts),
    ]
    yield Listing(series, found.moves[:_MOST_LINES], sentence) if found.moves else sentence
    if found.examples:
        cells = [Series(name, itemgetter(name), _cell) for name in found.examples[0]]
        is_cut = found.changed > len(found.examples)
        rest = "--into TABLE or --output FILE keeps all these rows, with every column." * is_cut
        yield Listing(cells, found.examples, footnote=rest)


def _cell(value: Any) -> Any:
    return Figure(f"{value:.6g}") if isinstance(value, float) else value


def _option_text(name: str, value: Any) -> str:
    if value in (None, []):
        return "-"
    return ", ".join(map(cell_text, value)) if isinstance(value, list) else cell_text(value)


def _score_text(name: str, value: Any) -> Figure:
    measure = name.split()[-1]
    if measure in ("rules", "conditions", "auc", "r2"):
        return figure(value, 3 if measure in ("auc", "r2") else 0)
    return amount(value) if measure == "mae" else percent(value)
