"""Inputs that are easy to get wrong: some files, and the tables of tables.sql."""

import re
from pathlib import Path

from tests.support import execute

CASES = Path(__file__).parent


def create_case(db, name):
    """One table of tables.sql, with what it is made from."""
    made = re.findall(
        r"^(CREATE (?:TABLE|MACRO) (\w+).*?;)$", (CASES / "tables.sql").read_text(), re.M | re.S
    )
    needed, statements = {name}, []
    for statement, own in reversed(made):
        if own in needed:
            needed.update(re.findall(r"\w+", statement))
            statements.insert(0, statement.replace("CREATE", "CREATE OR REPLACE", 1))
    execute(db, "".join(statements))
    return name
