"""How large a file's parts may be. docs/files.md states the same numbers."""

MEGABYTE = 2**20

# DuckDB takes more than linear time to plan a statement over many columns.
MOST_COLUMNS = 5_000
LONGEST_ROW = 16 * MEGABYTE
LARGEST_WORKBOOK = 1024 * MEGABYTE  # unpacked
LARGEST_JSON_OBJECT = 128 * MEGABYTE  # that holds a whole table
# A gzip file may unpack to this many times its size, and always to the allowance.
GZIP_RATIO = 250
GZIP_ALLOWANCE = 256 * MEGABYTE


def megabytes(size: int) -> str:
    return f"{size // MEGABYTE:,} MB"
