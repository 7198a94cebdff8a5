"""Parquet, which brings its own types."""

from sqlsq.core.errors import SqlsqError
from sqlsq.files.input_file import InputFile, path_literal
from sqlsq.files.typing_step import TypedRows

PARQUET = "Parquet"


def read_parquet(file: InputFile) -> TypedRows:
    query = f"SELECT * FROM read_parquet({path_literal(file.content)}, hive_partitioning = false)"
    try:
        columns = file.probe.rows(f"DESCRIBE {query}", "read the Parquet file")
    except SqlsqError as error:
        raise file.refusal("it is not Parquet, or is truncated or damaged.") from error
    file.check_width(len(columns))
    return TypedRows(PARQUET, query)
