import shutil

import pytest

import sqlsq
from tests.support import DATA, execute


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "shop.duckdb"
    with sqlsq.connect(path) as db:
        db.induce(DATA / "iris.tab", name="earlier")
        execute(db, "CREATE TABLE scored AS SELECT 'mine' AS whose")
        execute(db, "CREATE VIEW many AS SELECT iris.*, i FROM iris, range(2000) r(i)")
        # Only its last column is slow, so that the check of the rules' columns ends.
        slow = "md5(repeat(species || i, 2000)) AS slow"
        execute(db, f"CREATE VIEW endless AS SELECT iris.*, {slow} FROM iris, range(40000) r(i)")
    return path


@pytest.fixture
def store(original, tmp_path):
    """A database with a run, a table of the user's, a large view and an endless one."""
    return shutil.copy(original, tmp_path / "shop.duckdb")
