"""Why a search unwinds before it has an answer. A halted kernel's result means nothing."""

from games.errors import LimitError, RulesError
from solver.steps.workspace import Workspace

RUNNING, STOPPED, OUT_OF_NODES, OVERTAKEN, TOO_DEEP, TOO_MANY_MOVES, BAD_SCORE = range(7)
TOO_LONG = "a line of play is longer than the game's max_plies; can it last for ever?"


def raise_any_fault(work: Workspace) -> None:
    if work.halted == TOO_DEEP:
        raise LimitError(TOO_LONG)
    if work.halted == TOO_MANY_MOVES:
        raise RulesError("the game's moves returned a count that is not from 0 to max_moves")
    if work.halted == BAD_SCORE:
        raise RulesError("the game's score went beyond its max_score, which is 1 unless it is set")
