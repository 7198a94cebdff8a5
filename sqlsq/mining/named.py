"""The items that --consequent, --antecedent and --exclude name."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlsq.core.errors import SqlsqError, suggestion
from sqlsq.db.scratch import Scratch, Temporary
from sqlsq.mining.layouts import LABEL_PATTERN
from sqlsq.mining.options import Thresholds
from sqlsq.mining.statements import sql

_PURPOSE = "find the named items"


@dataclass(frozen=True)
class NamedItems:
    consequents: int  # they have the first ids
    antecedents: Sequence[int]
    excluded: Sequence[int]

    @property
    def is_kept(self) -> str:
        """A condition on an item's id."""
        return f"NOT list_contains({list(self.excluded)}, id)" if self.excluded else "true"

    @property
    def is_offered(self) -> str:
        """A condition on an item's id."""
        return f"id <= {self.consequents}" if self.consequents else self.is_kept

    @property
    def is_wanted(self) -> str:
        """A condition on a rule."""
        wanted = list(self.antecedents)
        return f"list_has_any(antecedent, {wanted})" if wanted else "true"


def numbered_items(
    work: Scratch, census: Temporary, order: str, options: Thresholds, by_column: bool = False
) -> tuple[Temporary, NamedItems]:
    """With `by_column`, a column's name stands for all its items."""
    leading, antecedents, excluded = (
        {
            item
            for name in getattr(options, option)
            for item in _items(work, census, option, name, by_column)
        }
        for option in ("consequent", "antecedent", "exclude")
    )
    for wanted in (leading, antecedents):
        if wanted and wanted <= excluded:
            raise SqlsqError(f"'{min(wanted)}' is both asked for and given to --exclude.")
    if excluded and len(excluded) == work.row(f"SELECT count(item) FROM {census}", _PURPOSE)[0]:
        raise SqlsqError("--exclude leaves no item.")
    leading -= excluded
    select = sql("number_items", census=census, order=order)
    items = work.create("items", select, "number the items", {"leading": sorted(leading)})

    def ids(names: set[str]) -> list[int]:
        if not names:
            return []
        select = f"SELECT id FROM {items} WHERE item IN (SELECT unnest($names)) ORDER BY id"
        return [id for (id,) in work.session.rows(select, _PURPOSE, {"names": list(names)})]

    return items, NamedItems(len(leading), ids(antecedents), ids(excluded))


def item_lookup(work: Scratch, items: Temporary) -> Temporary:
    """One row: the items' names and keys, as lists that an id indexes."""
    select = f"SELECT list(item ORDER BY id) AS names, list(key ORDER BY id) AS keys FROM {items}"
    return work.create("lookup", select, "list the items")


def _items(work: Scratch, census: Temporary, option: str, name: str, by_column: bool) -> list[str]:
    select, values = f"SELECT item FROM {census} WHERE item = $name", {"name": name}
    matches = work.session.rows(select, _PURPOSE, values)
    if by_column and not matches:
        select = f"SELECT item FROM {census} WHERE regexp_extract(item, $label, 1) = $name"
        matches = work.session.rows(select, _PURPOSE, values | {"label": LABEL_PATTERN})
    if not matches:
        nearest = "jaro_winkler_similarity(lower(item), lower($name)) DESC, item"
        select = f"SELECT item FROM {census} WHERE item IS NOT NULL ORDER BY {nearest} LIMIT 50"
        known = [item for (item,) in work.session.rows(select, _PURPOSE, values)]
        raise SqlsqError(f"--{option} '{name}' is not an item.{suggestion(name, known)}")
    return [item for (item,) in matches]
