from functools import cache

import pytest

import sqlsq
from tests.service.applicants import KINDS, create_applicants, learn


@pytest.fixture(scope="session")
def bank():
    with sqlsq.connect(threads=1) as db:
        create_applicants(db)
        yield db


@pytest.fixture(scope="session")
def learned(bank):
    """The run of one of the KINDS, which is learned once."""
    return cache(lambda kind: learn(bank, **KINDS[kind], name=kind))
