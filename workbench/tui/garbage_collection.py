"""Keeps Python's full garbage collections, which take 50 ms or more, for moments when no key is waiting."""

import gc

LULL = 3.0  # seconds without input
_DUE = 10  # collections of the middle generation; Python's own rule
_OVERDUE = 200


def defer() -> None:
    gc.freeze()  # or each would walk every imported module
    gc.set_threshold(*gc.get_threshold()[:2], _OVERDUE)


def catch_up() -> None:
    if gc.get_count()[2] >= _DUE:
        gc.collect()
