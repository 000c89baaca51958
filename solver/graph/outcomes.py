"""Looking a position up in a solution from compiled code, one at a time."""

from typing import NamedTuple

import numpy as np

from games.base.contract import State
from solver.core import rules
from solver.core.workspace import Workspace
from solver.graph.key_tables import Buckets, row_of, scramble
from solver.graph.packing import Keys, normalise, start_keys, update_keys, write_least
from solver.graph.solved import Part
from solver.jit.intrinsics import copy_state, exact_word
from solver.jit.records import Words


class Outcomes(NamedTuple):
    """One part. The code must be linked with the constants of its packing."""

    table: Buckets
    palette: Words
    fields: Words
    twins: Words
    key: Keys


def outcomes_of(part: Part | None) -> Outcomes:
    if part is None:
        none = np.zeros(0, np.int64)
        table = Buckets(np.zeros(0, np.uint32), np.zeros((0, 0), np.uint8), none, 0, 0)
        return Outcomes(table, none, none, none, np.zeros((0, 0), np.int64))
    packing, key = part.packing, np.zeros((1, part.packing.words), np.int64)
    twins = np.zeros(len(packing.twins) * packing.words, np.int64)
    return Outcomes(part.table.buckets, part.palette, packing.fields, twins, key)


def merit_in(work: Workspace, outcomes: Outcomes, state: State) -> int:
    """For the mover. It is 0 for a position that is absent. It uses a node of the third ply."""
    table, form, before = outcomes.table, work.tree[2, 0].state, work.scratch.state
    copy_state(form, state, rules.STATE_WORDS)
    normalise(work, form)
    start_keys(outcomes.fields, outcomes.twins, before)
    fits = update_keys(outcomes.fields, outcomes.twins, before, form)
    write_least(outcomes.twins, outcomes.key[0], 0)
    row = row_of(table, outcomes.key, 0, scramble(table, outcomes.key, 0))
    if row < 0 or not fits:
        return 0
    code = 0
    for index in range(table.records.shape[1] - 1, len(table.places) - 1, -1):
        code = code << 8 | exact_word(table.records[row, index])
    return int(outcomes.palette[code])
