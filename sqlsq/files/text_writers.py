"""The header of each text format, and SQL that spells each cell of it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlsq.core.advice import typed
from sqlsq.db.catalog import Column
from sqlsq.db.session import Session
from sqlsq.db.statements import literal, statement
from sqlsq.files import orange
from sqlsq.files.amounts import AMOUNT
from sqlsq.files.arff import ROLE_COMMENT
from sqlsq.files.cells import BOOLEAN_VALUES
from sqlsq.files.date_spellings import RARE_DATE
from sqlsq.files.escapes import TOTAL_LABEL, cleaned_name, escaped_name, is_formula, is_fragile
from sqlsq.files.shapes import ABSENT
from sqlsq.model.attributes import CALENDAR, NUMBERS, Family, family_of
from sqlsq.store.roles import Declaration

# A text column with more values than this is a string attribute in ARFF, not a nominal one.
_MOST_NOMINAL_VALUES = 10_000
_NOT_TEXT = NUMBERS | CALENDAR | {Family.BOOLEAN, Family.TIME}
_ARFF_ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
_ARFF_BARE = r"[A-Za-z0-9_.+-]+"


@dataclass(frozen=True)
class Outgoing:
    """The rows to write."""

    session: Session
    query: str
    name: str
    columns: Sequence[Column]
    roles: Mapping[str, Declaration]
    verbatim: Collection[str] = ()  # columns of cells as another file spelled them

    @property
    def numbered(self) -> str:
        """The query, with its columns named c0, c1, …"""
        names = ", ".join(f"c{position}" for position in range(len(self.columns)))
        return f"SELECT * FROM ({self.query}) AS outgoing({names})"

    def said(self, column: Column) -> Declaration:
        return self.roles.get(column.name, Declaration())


@dataclass(frozen=True)
class Text:
    header: str
    cells: list[str]
    delimiter: str
    missing: str = ""
    has_roles: bool = False
    values: Mapping[int, Sequence[str]] = field(default_factory=dict)  # declared, by position


def csv_text(rows: Outgoing, delimiter: str = ",") -> Text:
    """A quoted name marks a column of booleans, or of text that looks like something else."""
    disguised = _disguised_text(rows)
    names = [
        _quoted_name(
            column.name,
            delimiter,
            position in disguised
            or column.type == "BOOLEAN"
            or re.match(r"[\d.+-]|\w{1,5}#", column.name) is not None,
        )
        for position, column in enumerate(rows.columns)
    ]
    if disguised and all(name.startswith('"') for name in names):
        # Quotes around all names mark nothing.
        flags = (word for at in sorted(disguised) for word in ("--text", rows.columns[at].name))
        rows.session.events.note(f"To keep its text as it is, load the file with {typed(*flags)}.")
    return Text(delimiter.join(names) + "\n", _delimited_cells(rows, disguised), delimiter)


def tsv_text(rows: Outgoing) -> Text:
    return csv_text(rows, "\t")


def _is_text(column: Column) -> bool:
    return family_of(column.type) not in _NOT_TEXT


def _disguised_text(rows: Outgoing) -> set[int]:
    """The text columns whose first rows hold no word, so that they might load as numbers."""
    texts = [position for position, column in enumerate(rows.columns) if _is_text(column)]
    texts = [position for position in texts if family_of(rows.columns[position].type)]
    texts = [position for position in texts if rows.columns[position].name not in rows.verbatim]
    if not texts:
        return set()
    query = statement(
        "files/disguised_text",
        rows=rows.numbered,
        positions=", ".join(map(str, texts)),
        columns=", ".join(f"c{position}::VARCHAR" for position in texts),
        absent=literal(ABSENT),
        amount=literal(AMOUNT),
        rare_date=literal(RARE_DATE),
    )
    return {position for (position,) in rows.session.rows(query, "look at the text columns")}


def _quoted_name(name: str, delimiter: str, always: bool = False) -> str:
    name = escaped_name(name)
    if always or re.search(f"[{delimiter},;|\"'\t\r\n]", name):
        return '"' + name.replace('"', '""') + '"'
    return name


def _delimited_cells(
    rows: Outgoing, always_quoted: set[int], missing: Sequence[str] = ()
) -> list[str]:
    # Other delimiters too: a spreadsheet may split at them, and find a formula behind one.
    # Apostrophes, because Orange would guess that they are the quotes.
    needs_quotes = literal(f"[,;|\t\"'\r\n]|^(?:{TOTAL_LABEL})$")
    cells = []
    for position, column in enumerate(rows.columns):
        cell = f"c{position}::VARCHAR"
        if _is_text(column):
            test = f"regexp_matches({cell}, {needs_quotes})"
            inside = f"""replace({cell}, '"', '""') || '"'"""
            is_verbatim = column.name in rows.verbatim
            needs_escape = is_formula(cell) if is_verbatim else is_fragile(cell, missing)
            cell = (
                f"""CASE WHEN {needs_escape} THEN '"''' || {inside}"""
                f""" WHEN {"true" if position in always_quoted else test} THEN '"' || {inside}"""
                f" ELSE {cell} END"
            )
        elif family_of(column.type) is Family.INSTANT:
            # Orange wants the minutes of a zone's offset.
            cell = rf"regexp_replace({cell}, '([+-]\d\d)$', '\1:00')"
        cells.append(cell)
    # A row of nothing but empty cells would be skipped as an empty line.
    nothing = " AND ".join(f"c{position} IS NULL" for position in range(len(cells)))
    cells[0] = f"if({nothing}, '?', {cells[0]})"
    return cells


def orange_text(rows: Outgoing) -> Text:
    names, types, flags = [], [], []
    has_target = any(rows.said(column).role == "target" for column in rows.columns)
    limited = (at for at, column in enumerate(rows.columns) if rows.said(column).allowed)
    values = {at: v for at, v in _nominal_values(rows, limited).items() if _is_orange_list(v)}
    for position, column in enumerate(rows.columns):
        said = rows.said(column)
        listed = " ".join(value.replace(" ", "\\ ") for value in values.get(position, ()))
        type_ = listed or _orange_type(column, said)
        is_class = said.role == "target" or (
            not has_target and column is rows.columns[-1] and said.role != "ignore"
        )
        names.append(_quoted_name(column.name, "\t"))
        types.append(type_)
        flags.append("meta" if said.role == "ignore" or type_ == "string" else "class" * is_class)
    header = "".join("\t".join(row) + "\n" for row in (names, types, flags))
    return Text(header, _delimited_cells(rows, set(), orange.MISSING), "\t", "", True, values)


def _is_orange_list(values: Sequence[str]) -> bool:
    """One value would pass for a type, and the row of types has no quotes and no escape."""
    return len(values) > 1 and all(
        value not in orange.MISSING
        and escaped_name(value) == cleaned_name(value) == value
        and not re.search(r'["\\\x00-\x1f]', value)
        for value in values
    )


def _orange_type(column: Column, said: Declaration) -> str:
    family = family_of(column.type)
    if family is Family.BOOLEAN:
        return " ".join(BOOLEAN_VALUES)
    if family is None or (_is_text(column) and said.role == "ignore"):
        return "string"
    if _is_text(column) or said.role == "nominal":
        return "discrete"
    return "continuous" if family in NUMBERS else "time"


def arff_text(rows: Outgoing) -> Text:
    values = _nominal_values(rows, range(len(rows.columns)))
    lines = [f"@relation {_arff_word(rows.name)}", ""]
    cells = []
    for position, column in enumerate(rows.columns):
        type_, cell = _arff_column(column, f"c{position}", values.get(position))
        lines.append(f"@attribute {_arff_word(column.name)} {type_}")
        cells.append(cell)
        role = rows.said(column).role
        if role == "ignore" or (role == "target" and column is not rows.columns[-1]):
            lines.append(f"{ROLE_COMMENT} {role} {_arff_word(column.name)}")
    return Text("\n".join([*lines, "", "@data", ""]), cells, ",", "?", True, values)


def _nominal_values(rows: Outgoing, positions: Iterable[int]) -> dict[int, list[str]]:
    """The value list of each nominal column among these: those allowed, and then the rest."""
    nominal = [
        position
        for position in positions
        if family_of((column := rows.columns[position]).type) not in (None, Family.BOOLEAN)
        and (role := rows.said(column).role) != "ignore"
        and (_is_text(column) or role == "nominal")
    ]
    if not nominal:
        return {}
    query = statement(
        "files/nominal_values",
        rows=rows.numbered,
        positions=", ".join(map(str, nominal)),
        columns=", ".join(f"c{position}::VARCHAR" for position in nominal),
        most=_MOST_NOMINAL_VALUES + 1,
    )
    found: dict[int, list[str]] = dict(rows.session.rows(query, "list the nominal values"))
    values = {}
    for position in nominal:
        column, present = rows.columns[position], found.get(position, [])
        allowed = rows.said(column).allowed or ()
        # A range, such as 1..5, is no value.
        single = (value for value in allowed if _is_text(column) or ".." not in value)
        listed = list(dict.fromkeys([*single, *present]))
        if listed and len(present) <= _MOST_NOMINAL_VALUES:
            # In this order the two words would load as booleans.
            values[position] = listed[::-1] if tuple(listed) == BOOLEAN_VALUES else listed
    return values


def _arff_column(column: Column, cell: str, values: list[str] | None) -> tuple[str, str]:
    """The attribute's type, and SQL for its cell."""
    family = family_of(column.type)
    text = f"{cell}::VARCHAR"
    if values:
        return "{" + ",".join(map(_arff_word, values)) + "}", _arff_cell(text)
    if family is Family.BOOLEAN:
        return "{" + ",".join(BOOLEAN_VALUES) + "}", text
    if family in (Family.FLOAT, Family.DOUBLE):
        return "numeric", f"replace(nullif({text}, 'nan'), 'inf', 'Infinity')"
    if family in NUMBERS:
        return "numeric", text
    if family is Family.DATE:
        return "date 'yyyy-MM-dd'", text
    if family in CALENDAR:
        # Weka reads up to the seconds and lets a fraction or a zone after them pass.
        return "date 'yyyy-MM-dd HH:mm:ss'", _arff_cell(text)
    return "string", _arff_cell(text)


def _arff_word(text: str) -> str:
    if re.fullmatch(_ARFF_BARE, text):
        return text
    return "'" + text.translate(str.maketrans(_ARFF_ESCAPES)) + "'"


def _arff_cell(text: str) -> str:
    quoted = text
    for character, escape in _ARFF_ESCAPES.items():
        quoted = f"replace({quoted}, {literal(character)}, {literal(escape)})"
    return f"if(regexp_full_match({text}, '{_ARFF_BARE}'), {text}, '''' || {quoted} || '''')"
