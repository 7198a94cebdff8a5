"""Spares work that makes many lasting objects the passes of Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_A_PASS = 200_000


@contextmanager
def rarely_collected() -> Iterator[None]:
    usual = gc.get_threshold()
    if not 0 < usual[0] < _OBJECTS_A_PASS:
        yield
        return
    gc.set_threshold(_OBJECTS_A_PASS, *usual[1:])
    try:
        yield
    finally:
        gc.set_threshold(*usual)
