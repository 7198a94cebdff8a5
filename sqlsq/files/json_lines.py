"""JSON Lines: one object a line. A file that is one array or one object is read too."""

import json

from sqlsq.core.errors import SqlsqError, listing
from sqlsq.db.statements import literal, statement
from sqlsq.files import limits
from sqlsq.files.cells import Cells, Field, FieldKind, UnreadableError, probe_rows
from sqlsq.files.input_file import InputFile, path_literal, quoted_excerpt
from sqlsq.files.json_documents import unwrap

_NUMBERS = {"BIGINT", "UBIGINT", "HUGEINT", "DOUBLE"}
_NESTED = {"OBJECT", "ARRAY"}


def read_json_lines(file: InputFile) -> Cells:
    # DuckDB takes neither a byte-order mark nor a bare carriage return.
    file.copy_as_utf8()
    is_array = file.start(4_096).lstrip().startswith(b"[")
    written = file.content
    if not is_array:
        unwrap(file)
    objects = statement(
        "files/read_json",
        path=path_literal(file.content),
        format=literal("array" if is_array else "newline_delimited"),
        longest=min(limits.LONGEST_ROW, file.content.stat().st_size + 1024),
    )
    query = statement("files/json_keys", objects=objects, most=limits.MOST_COLUMNS + 1)
    try:
        keys = probe_rows(file, query, "read the JSON keys")
    except UnreadableError as error:
        raise _first_fault(file, is_array) from error
    if any(key is None or repeated for key, _, repeated in keys):
        raise _first_fault(file, is_array)
    if not keys:
        raise file.refusal("it is empty.")
    file.check_width(len(keys))
    fields = [_field(key, set(types) - {"NULL"}) for key, types, _ in keys]
    if nested := [field.name for field in fields if field.role == "ignore"]:
        file.notes.append(f"Kept as JSON text, and ignored when learning: {listing(nested)}.")
    if any("DOUBLE" in types for _, types, _ in keys):
        whole = f"SELECT content FROM read_text({path_literal(written)})"
        _note_rounding(file, objects if file.content == written else whole)
    pointers = ("/" + field.name.replace("~", "~0").replace("/", "~1") for field in fields)
    cells = statement(
        "files/json_cells",
        objects=objects,
        pointers=", ".join(map(literal, pointers)),
        cells=", ".join(f"cells[{index + 1}] AS c{index}" for index in range(len(fields))),
    )
    return Cells("JSON Lines", fields, cells)


def _note_rounding(file: InputFile, texts: str) -> None:
    query = statement("files/json_rounded", texts=texts)
    for (number,) in probe_rows(file, query, "look at the JSON numbers"):
        file.notes.append(
            f"JSON fractions are rounded to 17 digits, as is {quoted_excerpt(number)}."
        )


def _field(key: str, types: set[str]) -> Field:
    if types & _NESTED:
        return Field(key, "text", "ignore", exact=True)
    if types == {"BOOLEAN"}:
        return Field(key, "boolean", exact=True)
    if types and types <= _NUMBERS:
        return Field(key, "number", exact=True, decimal=".")
    kind: FieldKind = "string" if types == {"VARCHAR"} else "any"
    return Field(key, kind, exact=True, has_fractions="DOUBLE" in types)


def _first_fault(file: InputFile, is_array: bool) -> SqlsqError:
    """DuckDB does not say reliably in which line it failed."""
    if is_array:
        return file.refusal("it is neither one JSON object a line nor one array of objects.")
    for number, line in file.lines():
        try:
            pairs = json.loads(line.strip() or "{}", object_pairs_hook=tuple)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too long")
            return file.refusal(f"the line is not one whole JSON object ({cause}).", number)
        if not isinstance(pairs, tuple):
            return file.refusal("the line is not a JSON object.", number)
        if len({key for key, _ in pairs}) < len(pairs):
            return file.refusal("a key occurs twice in the object.", number)
    return file.refusal("it is not valid JSON Lines.")
