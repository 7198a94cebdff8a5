"""One run of sequences: rules "X, and strictly later Y", counted once an entity."""

import math
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation

from sqlsq.core.errors import SqlsqError, plural
from sqlsq.core.events import Step
from sqlsq.db.catalog import Column, Table
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.db.statements import literal
from sqlsq.mining import defaults, limits
from sqlsq.mining.baskets import fingerprint, wanted_items
from sqlsq.mining.defaults import Support, Trial
from sqlsq.mining.findings import Findings, best_measures, no_rule_because, threshold_details
from sqlsq.mining.layouts import known_cell, scalar_column, text_cell
from sqlsq.mining.options import SequenceOptions, confident, lifted
from sqlsq.mining.statements import chosen_rows, sql
from sqlsq.mining.trace import SHOWN
from sqlsq.model.attributes import FLOATS, NUMBERS, ORDERED, Family, family_of

_REMEDY = "Raise --min-support or --min-count, set --consequent, or set a shorter --max-gap."
_MOST_EVENT_PAIRS = 2_000_000_000


@dataclass(frozen=True)
class Gap:
    """--max-gap as SQL. Close events lie in the same period, or in neighbouring ones."""

    close: str
    period: str


@dataclass
class Sequences:
    work: Scratch
    run: str
    options: SequenceOptions
    notes: list[str] = field(default_factory=list)

    def mine(self, table: Table) -> Findings:
        work, options = self.work, self.options
        entities, checksum = self._read(table)
        given = options.count_among(entities)
        if given:
            support = Support(given, options.min_support)
        else:
            support = defaults.choose_support(entities, lambda count: self._try(count, entities))
        frequent = self._frequent(support.count)
        confidence = options.min_confidence
        if confidence is None:
            rules = self._rules(frequent, None, entities)
            confidence = defaults.choose_confidence(work, rules, entities)
        lookup = work.create("lookup", sql("lookup", items=self.items), "list the items")
        if work.events.tracing:
            self._trace(frequent, lookup, support.count)
        rules = self._rules(frequent, confidence, entities)
        insert = sql("store_rules", rules=rules, lookup=lookup, transactions=entities)
        stored = work.session.value(insert, "store the run", {"run": self.run})
        chosen = confidence if options.min_confidence is None else None
        self.notes += defaults.chosen_note(None if given else support, chosen)
        details = {
            "layout": {"transaction": options.entity, "item": options.item},
            "item_type": table.column(options.item).type,
            "items": self.items.rows,
            **threshold_details(options, support, confidence, entities),
            "rules": stored,
            "notes": self.notes,
        }
        if not frequent.rows:
            often = plural(support.count, "entity", "entities")
            details["empty"] = f"No rule: no item follows another in {often} or more."
        elif not stored:
            best = work.row(best_measures(frequent.name, entities), "explain the empty result")
            details["empty"] = no_rule_because(*best)
        return Findings(entities, fingerprint(checksum), details)

    def _read(self, table: Table) -> tuple[int, int]:
        """Numbers the items and lists the events. Returns the entities and the checksum."""
        work, options, purpose = self.work, self.options, "read the events"
        work.events.progress("Reading events")
        entity = scalar_column(table, options.entity, "--entity")
        item = scalar_column(table, options.item, "--item")
        time = time_column(table, options.time)
        if len({entity, item, time}) < 3:
            raise SqlsqError("--entity, --time and --item must be three different columns.")
        self.gap = None if options.max_gap is None else self._gap(time, str(options.max_gap))
        moment = known_cell(time)
        if family_of(time.type) is Family.TIME:
            # A time of day plus a gap would wrap around at midnight.
            moment = f"DATE '2000-01-01' + {moment}"
        events = (
            f"(SELECT {known_cell(entity)} AS entity, {moment} AS time, {text_cell(item)} AS item"
            f" FROM {chosen_rows(table, options.where)})"
        )
        census = work.create("census", sql("census_of_events", events=events), purpose)
        totals = f"SELECT sum(rows) FILTER (item IS NULL), sum(checksum) FROM {census}"
        left_out, checksum = work.row(totals, purpose)
        if left_out:
            lacking = f"{entity.name}, {time.name} or {item.name}"
            self.notes.append(f"Left out {plural(left_out, 'row')} with no {lacking}.")
        if census.rows == bool(left_out):
            raise SqlsqError(f"{table.name} has no rows with an entity, a time and an item.")
        leading = wanted_items(work, census, options.consequent)
        select = sql("number_items", census=census, order="item")
        self.items = work.create("items", select, purpose, {"leading": leading})
        self.last_consequent = len(leading) or self.items.rows
        if self.gap:
            select = sql("moments", events=events, items=self.items, period=self.gap.period)
        else:
            select = sql("spans", events=events, items=self.items)
        self.events = work.create("events", select, purpose)
        [entities] = work.row(f"SELECT count(DISTINCT entity) FROM {self.events}", purpose)
        return entities, checksum

    def _gap(self, time: Column, text: str) -> Gap:
        family, number = family_of(time.type), _number(text)
        if number is not None and number <= 0:
            raise SqlsqError(f"--max-gap must be above 0, not {text}.")
        if family in NUMBERS:
            if number is None:
                raise SqlsqError(f"--max-gap is a number, as {time.name} is one, not '{text}'.")
            # Through their text, floats are compared as they are written: 0.4 - 0.1 is 0.3.
            exact = "try_cast({}::VARCHAR AS DECIMAL(38, 18))" if family in FLOATS else "{}"
            exact = "{}::HUGEINT" if family is Family.INTEGER else exact
            gap = f"{exact.format('later.last')} - {exact.format('earlier.first')}"
            return Gap(f"{gap} <= {number:f}", _period("time::DOUBLE", float(number)))
        if number is not None and family is not Family.DATE:
            raise SqlsqError(f"--max-gap needs a unit, as in '{text} days' or '{text} minutes'.")
        interval = (
            f"try_cast({literal(text if number is None else f'{number:f} days')} AS INTERVAL)"
        )
        [seconds] = self.work.row(f"SELECT epoch({interval})", "read --max-gap")
        if seconds is None or seconds <= 0:
            raise SqlsqError(f"--max-gap is a length of time such as '7 days', not '{text}'.")
        return Gap(f"later.last <= earlier.first + {interval}", _period("epoch(time)", seconds))

    def _frequent(self, min_count: int, limit: int = limits.RULES) -> Temporary:
        work, purpose = self.work, "count the sequences"
        work.events.progress("Counting sequences")
        frequent = f"SELECT id FROM {self.items} WHERE count >= {min_count}"
        earlier = f"(FROM {self.events} WHERE id IN ({frequent}))"
        later = f"(FROM {earlier} WHERE id <= {self.last_consequent})"
        if self.gap:
            later = f"(SELECT * REPLACE (unnest([period, period - 1]) AS period) FROM {later})"
        [pairs] = work.row(sql("sequence_work", earlier=earlier, later=later), purpose)
        limits.check(pairs, _MOST_EVENT_PAIRS, "pairs of events compared", _REMEDY)
        select = sql(
            "count_sequences",
            earlier=earlier,
            later=later,
            close=self.gap.close if self.gap else "true",
            entities="count(DISTINCT entity)" if self.gap else "count(*)",
            items=self.items,
            min_count=min_count,
            limit=limit + 1,
        )
        found = work.create("sequences", select, purpose)
        limits.check(found.rows, limit, "rules", _REMEDY)
        return found

    def _rules(self, frequent: Temporary, confidence: float | None, entities: int) -> str:
        tests = f"{confident(confidence)} AND {lifted(self.options.min_lift, entities)}"
        return f"(FROM {frequent} WHERE {tests})"

    def _try(self, min_count: int, entities: int) -> Trial:
        frequent = self._frequent(min_count, defaults.TOO_MANY_ITEMSETS)
        rules = self._rules(frequent, self.options.min_confidence, entities)
        [count] = self.work.row(f"SELECT count(*) FROM {rules}", "choose a support")
        enough = frequent.rows >= defaults.ENOUGH_ITEMSETS and count >= defaults.ENOUGH_RULES
        return Trial(frequent.rows > 0, enough)

    def _trace(self, frequent: Temporary, lookup: Temporary, min_count: int) -> None:
        session, purpose = self.work.session, "trace the search"
        verdict = f"CASE WHEN count >= {min_count} THEN 'frequent' ELSE 'infrequent' END"
        select = f"SELECT item, count, {verdict} FROM {self.items} ORDER BY id LIMIT {SHOWN}"
        items = session.rows(select, purpose)
        select = (
            f"SELECT count(*), count(*) FILTER (id <= {self.last_consequent}) FROM {self.items}"
        )
        firsts, seconds = self.work.row(f"{select} WHERE count >= {min_count}", purpose)
        select = (
            f"SELECT names[antecedent[1]], names[consequent[1]], count FROM {frequent}, {lookup}"
        )
        pairs = session.rows(f"{select} ORDER BY ALL LIMIT {SHOWN}", purpose)
        every = self.items.rows * self.last_consequent
        for level, header, rows, candidates, pruned, kept, listed in (
            (
                1,
                ("item", "entities", "verdict"),
                items,
                self.items.rows,
                0,
                firsts,
                self.items.rows,
            ),
            (
                2,
                ("first", "later", "entities"),
                pairs,
                every,
                every - firsts * seconds,
                frequent.rows,
                frequent.rows,
            ),
        ):
            title = f"Level {level}" + (f" (the first {SHOWN})" if listed > SHOWN else "")
            outcome = f"{plural(candidates, 'candidate')}, {pruned:,} pruned, {kept:,} frequent"
            self.work.events.step(Step(title, header, rows, outcome))


def time_column(table: Table, name: str) -> Column:
    column = table.column(name)
    if family_of(column.type) not in ORDERED:
        raise SqlsqError(
            f"--time needs dates, times or numbers, and {column.name} is {column.type}."
            " Load it with --date-format, or cast it in a view."
        )
    return column


def _number(text: str) -> Decimal | None:
    try:
        number = Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 19 else None


def _period(position: str, gap: float) -> str:
    # A tenth to spare covers long months, clock changes and rounding.
    return f"floor({position} / {math.nextafter(gap * 1.1, math.inf)!r}::DOUBLE)"
