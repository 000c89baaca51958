"""Making a small game take the paths of a large one."""

import contextlib
from unittest.mock import patch

from solver.db import building, store
from solver.graph import components, key_tables, position_sets, retrograde, state_space

_SETTINGS = (
    (state_space, "_RANDOM_PLIES", 0),  # With no samples, the packing has to widen as it goes.
    (state_space, "_WORDS_A_CALL", 64),
    (position_sets, "_LEAST_BATCH", 3),
    (key_tables, "_ROWS_A_REGION", 16),
    (retrograde, "_WORTH_SWEEPING", 0),
    (retrograde, "_WORTH_ANOTHER", 1),
    (components, "_WORTH_THREADS", 2),
    (building, "_WORTH_LAYERS", 0),
    (store, "_WORTH_WAITING_FOR", 0),
)


@contextlib.contextmanager
def as_if_large():
    with contextlib.ExitStack() as stack:
        for setting in _SETTINGS:
            stack.enter_context(patch.object(*setting))
        yield
