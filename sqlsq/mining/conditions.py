"""The conditions that anomalies may use, numbered, and each row as the list of those it meets."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sqlsq.columns.choosing import Choice
from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.catalog import Table
from sqlsq.db.scratch import Temporary
from sqlsq.db.statements import identifier
from sqlsq.db.trees import sql_of
from sqlsq.dialects.predicates import Predicates
from sqlsq.mining import limits
from sqlsq.mining.baskets import coded_rows, fingerprint
from sqlsq.mining.clock import Clock
from sqlsq.mining.columns import ColumnChooser
from sqlsq.mining.layouts import ItemColumn, RowLayout, text_cell
from sqlsq.mining.periods import Periods
from sqlsq.mining.restating import restating_columns
from sqlsq.mining.statements import count_and_checksum, sql
from sqlsq.model.conditions import Condition, Operator
from sqlsq.model.rules import AllOf

RAREST = 3
FEWER_SEGMENTS = (
    "Leave out columns, above all those with many values, with --ignore, or lower --bins."
)
_MOST_MET_BY_A_ROW = 4_000
_PURPOSE = "list the conditions"
_SIDES = {"<": Operator.AT_MOST, ">": Operator.ABOVE}


def condition_columns(
    table: Table, clock: Clock, notes: list[str], taken: Collection[str] = ()
) -> RowLayout:
    """All but the time, the `taken` columns, identifiers, and those that are bound to change."""
    periods = clock.periods
    session, options, time = periods.work.session, periods.options, periods.column.name
    choice = Choice(session, table, options)
    for name in choice.insisted & {time, *taken}:
        option = "--time" if name == time else "--metric"
        raise SqlsqError(f"The column '{name}' is given to both {option} and --use.")
    options = replace(options, ignore=(*options.ignore, time, *taken))
    chooser = ColumnChooser(session, table, periods.is_compared, options, notes)
    columns = chooser.useful_columns()
    valued, met = {}, 0
    for column, form in chooser.valued(columns):
        valued[column] = form
        # Checked as it grows, so that a refusal does not wait for all columns.
        if options.metric:
            met += len(form.cuts) or 1
            limits.check(met, _MOST_MET_BY_A_ROW, "conditions met by one row", FEWER_SEGMENTS)
    bound = restating_columns(clock, [c for c in columns if c.name not in choice.insisted])
    if bound:
        notes.append(
            f"Left out as bound to change with {time}, like a key or another date:"
            f" {listing(column.name for column in bound)}. --use brings one back."
        )
    return RowLayout(tuple(valued[c] for c in columns if c not in bound), None, False)


class ConditionCodes:
    """A number meets one of its ranges or, with `one_sided`, one side of each of its cuts.

    A condition is spelled by its column's number and then, unless it is IS NULL, by =value,
    =range, <cut or >cut.
    """

    def __init__(
        self, table: Table, periods: Periods, layout: RowLayout, one_sided: bool = False
    ) -> None:
        self.table, self.periods, self.layout, self.work = table, periods, layout, periods.work
        self.work.events.progress("Coding the rows")
        spelled = (
            cell
            for at, column in enumerate(layout.columns)
            for cell in self._spelled(at, column, one_sided)
        )
        self._met = f"[{', '.join(spelled)}]::VARCHAR[]"
        if one_sided:
            self._met = f"list_distinct({self._met})"
        select = sql("census_of_rows", rows=periods.rows, items=self._met)
        census = self.work.create("census", select, _PURPOSE)
        select = sql("number_items", census=census, order=f"count < {RAREST}, item")
        self.items = self.work.create("items", select, _PURPOSE, {"leading": []})
        select = f"SELECT count(*) FROM {self.items} WHERE count >= {RAREST} GROUP BY item[:5]"
        # How many conditions each column has that enough rows meet. They have the first ids.
        self.by_column = [count for (count,) in self.work.session.rows(select, _PURPOSE)]

    @property
    def column_names(self) -> str:
        return listing(column.name for column in self.layout.columns)

    def _spelled(self, at: int, column: ItemColumn, one_sided: bool) -> list[str]:
        number = f"{at:05}"
        if one_sided and column.cuts:
            return [
                f"concat('{number}', {replace(column, cuts=(cut,)).by_range([f'<{n}', f'>{n}'])})"
                for n, cut in enumerate(column.cuts)
            ]
        value = text_cell(self.table.column(column.name))
        if column.cuts:
            value = column.by_range([str(index) for index in range(len(column.cuts) + 1)])
        return [f"concat('{number}', '=' || {value})"]

    def coded(self, more: str) -> Temporary:
        """The column items, of ids, and `more` columns."""
        if not self.items.rows:
            select = f"SELECT []::INTEGER[] AS items, {more} FROM {self.periods.rows}"
            return self.work.create("baskets", select, _PURPOSE)
        return coded_rows(self.work, self.periods.rows, self._met, self.items, f", {more}")

    def body(self, ids: Sequence[int]) -> AllOf:
        select = f"SELECT item FROM {self.items} WHERE id IN (SELECT unnest($ids)) ORDER BY id"
        items = [
            item for (item,) in self.work.session.rows(select, "name a rule", {"ids": list(ids)})
        ]
        conditions: list[Condition] = []
        # A lower bound is read before an upper one.
        for item in sorted(items, key=lambda item: (item[:5], item[5:6] == "<")):
            column, sign, value = self.layout.columns[int(item[:5])], item[5:6], item[6:]
            attribute = column.attribute
            if not sign:
                conditions.append(Condition(attribute, Operator.MISSING))
            elif sign in _SIDES:
                cut = attribute.parse(column.cuts[int(value)])
                conditions.append(Condition(attribute, _SIDES[sign], cut))
            elif column.cuts:
                conditions += column.ranges()[int(value)]
            else:
                conditions.append(Condition(attribute, Operator.EQUAL, attribute.parse(value)))
        return AllOf(tuple(conditions))

    def fingerprint(self, *more: str) -> str:
        """Of the columns of the conditions, the time, and `more` columns."""
        names = [*(column.name for column in self.layout.columns), self.periods.column.name, *more]
        cells = ", ".join(map(identifier, names))
        _, checksum = count_and_checksum(self.work, self.periods.rows, cells)
        return fingerprint(checksum)


def predicate(body: AllOf) -> str:
    return sql_of(Predicates().body(body))
