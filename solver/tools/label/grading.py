"""``solver.grade``: how an agent's moves compare with perfect play."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from games.base.contract import CHANCE
from games.base.errors import InputError
from games.base.position import Position
from games.base.text import AsJson, InWords, whole_number
from solver.binding.chance import cannot_serve
from solver.graph.expectation_table import margin_of_error
from solver.jit.records import Words
from solver.support.watch import shows_bars
from solver.tools.agents import ask
from solver.tools.label.labels import Labels


@dataclass(frozen=True)
class Blunder:
    position: str
    move: str
    best_move: str
    regret: float


@dataclass(frozen=True, kw_only=True)
class Grade(InWords, AsJson):
    """A move's regret is how much of the position's value it gives away."""

    positions: int
    """Those that had a move to make."""
    optimal_share: float
    mean_regret: float
    blunders: tuple[Blunder, ...]
    """The worst first."""

    def __str__(self) -> str:
        summary = (
            f"{self.optimal_share:.1%} of {self.positions:,} moves were optimal, "
            f"and the mean regret is {self.mean_regret:.4g}."
        )
        worst = (
            f"  In {each.position}, {each.move} is {each.regret:.10g} worse than {each.best_move}"
            for each in self.blunders
        )
        return "\n".join([summary, *worst])


def grade(
    agent: Callable[[Position], str | int],
    labels: Labels,
    *,
    blunders: int = 5,
    progress: bool = True,
) -> Grade:
    """Ask an agent, a function from a ``Position`` to a move's name, about each labelled position.

    >>> from solver import label, load
    >>> labels = label(load("tictactoe"), ["X........", "XO......."])
    >>> grade(lambda position: min(position.moves), labels).mean_regret
    1.0
    """
    if not callable(agent) or not isinstance(labels, Labels):
        raise InputError("grade takes a function of a position, and what solver.label returned")
    if labels.game.is_simultaneous:  # Each move of a mix is as good, but only as a part of it.
        raise cannot_serve(labels.game, "grade")
    live = _valued_choices(labels)
    if not len(live) or not labels.move_values.size:
        raise InputError(
            "grading needs labels with all_moves, and a position with a move to choose"
        )
    shown, columns = whole_number(blunders, "blunders", 0, 10**9), np.zeros(len(labels), np.int64)
    column_of = {name: column for column, name in enumerate(labels.move_names)}
    for row in tqdm(live, "grading", leave=False, delay=0.5, disable=not shows_bars(progress)):
        history = labels._histories.get(int(row), ())
        position = Position(labels.game, labels.states[row].copy(), history)
        columns[row] = column_of[ask(agent, position)]

    regrets = labels.values[live] - labels.move_values[live, columns[live]]
    regrets[regrets <= margin_of_error(labels.game)] = 0
    worst = [index for index in np.argsort(-regrets, kind="stable")[:shown] if regrets[index]]
    return Grade(
        positions=len(live),
        optimal_share=float(np.mean(regrets == 0)),
        mean_regret=float(regrets.mean()),
        blunders=tuple(
            Blunder(
                position=str(Position(labels.game, labels.states[row])),
                move=labels.move_names[columns[row]],
                best_move=labels.move_names[labels.move_values[row].argmax()],
                regret=regret.item(),
            )
            for row, regret in zip(live[worst], regrets[worst], strict=True)
        ),
    )


def _valued_choices(labels: Labels) -> Words:
    """The rows where a player is to move, and the bounds have met on the position and its moves."""
    is_open = np.isnan(labels.values) | np.isnan(labels.move_values).any(axis=1)
    rows = np.flatnonzero(labels.legal.any(axis=1) & ~is_open)
    return rows[[Position(labels.game, state).player != CHANCE for state in labels.states[rows]]]
