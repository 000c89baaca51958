"""The steps that a kernel is made of, for writing your own. See ``docs/guide/kernels.md``."""

from solver.core.nodes import (
    child_depth,
    evaluate,
    final_score,
    is_chance,
    list_legal,
    list_moves,
    make_child,
    note_best,
    side,
    visit,
    weight,
    window,
)
from solver.core.probing import probe, store
from solver.core.values import CERTAIN, INFINITY, FirstPlayerValue
from solver.core.workspace import Node, Workspace

__all__ = [
    "CERTAIN",
    "INFINITY",
    "FirstPlayerValue",
    "Node",
    "Workspace",
    "child_depth",
    "evaluate",
    "final_score",
    "is_chance",
    "list_legal",
    "list_moves",
    "make_child",
    "note_best",
    "probe",
    "side",
    "store",
    "visit",
    "weight",
    "window",
]
