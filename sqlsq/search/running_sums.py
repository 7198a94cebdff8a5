"""The counting query's sums along an attribute's cells, in the form that is quickest for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# A window costs as much as so many products: to start, and for each cell.
_START_OF_A_WINDOW, _CELL_OF_A_WINDOW = 300_000, 150
_MOST_CELLS_IN_RANGES = 20_000


@dataclass(frozen=True)
class RunningSums:
    rank: str  # orders an attribute's cells
    ranks: int  # more than any
    slots: int  # more than any
    codes: Sequence[int]  # how many each attribute has

    def query_slots(
        self, carried: Sequence[str], sums: Mapping[str, str], with_next_code: bool, nodes: int
    ) -> dict[str, str]:
        """They gather an attribute's cells in lists, and give each back with its code, its
        `carried` columns, and the `sums` of some values over the cells up to it.
        """
        unlisted = dict.fromkeys(["code", *carried, *([self.rank] if sums else [])])
        values = unlisted | dict.fromkeys(sums.values())
        names = {v: v if v.isidentifier() else f"value{at}" for at, v in enumerate(values)}
        lists, rank = ", ".join(f"{name}_list" for name in names.values()), names.get(self.rank)
        if sums and sum(k * (k - _CELL_OF_A_WINDOW) for k in self.codes) <= _START_OF_A_WINDOW:
            # A sum is the product of a list with one of 1s and 0s.
            ones = f"list_transform({rank}_list, lambda other: (other <= {rank})::DOUBLE)"
            beside, kept = f"*, {ones} AS up_to", f"* EXCLUDE ({lists}, up_to)"
            total = "list_inner_product({}_list, up_to)"
            next_code = "list_min(list_filter(code_list, lambda other: other > code))"
        else:
            # It orders all cells, with a gap between two attributes that is wider than any rank.
            key = f"(node * {self.slots} + slot) * {2 * self.ranks} + {rank or 0}"
            beside, kept, unlisted = f"* EXCLUDE ({lists}), {key} AS key", "* EXCLUDE (key)", values
            up_to = self._frame(rank, nodes)
            total, next_code = f"sum({{}}) OVER ({up_to})", f"lead(key) OVER ({up_to}) - key + code"
        running = [kept, *(f"{total.format(names[v])} AS {name}" for name, v in sums.items())]
        return {
            "lists": ", ".join(f"list({value}) AS {name}_list" for value, name in names.items()),
            "unlisted": ", ".join(f"unnest({names[v]}_list) AS {names[v]}" for v in unlisted),
            "beside": beside,
            "running": ", ".join(running + [f"{next_code} AS next_code"] * with_next_code),
        }

    def _frame(self, rank: str | None, nodes: int) -> str:
        """Partitions cost more to set up, and ranges more a cell."""
        if nodes * sum(self.codes) <= _MOST_CELLS_IN_RANGES:
            return f"ORDER BY key RANGE {rank} PRECEDING"
        return "PARTITION BY node, slot ORDER BY key ROWS UNBOUNDED PRECEDING"
