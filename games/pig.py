"""Pig: a race with one die.

On a turn a player rolls, and may hold after any roll. Holding banks the turn's total, and a 1 loses
it. Either ends the turn. Whoever reaches the goal, counting the turn's total, wins at once.
"""

import re
from functools import partial

import numpy as np

from games.base.contract import CHANCE, FIRST, SECOND, Game, MoveList, Notation, State
from games.base.errors import InputError
from games.base.text import quoted, whole_number

MAX_GOAL = 1000
FACES = 6

# A state is the points that each player has banked, and then these.
TURN_TOTAL, MOVER, IS_ROLLING = 2, 3, 4
ROLL, HOLD = 0, FACES + 1  # The other moves are the faces of the die.

_PLAYERS = ("first", "second")
_STATE = re.compile(r"(\d+) (\d+) (\d+) (first|second)( rolling)?")
_DRAWING = re.compile(r"goal \d+ first (\d+) second (\d+) turn total (\d+) for (.*)")


def pig(goal: int = 100) -> Game:
    """The game to ``goal`` points."""
    goal = whole_number(goal, "the goal", 1, MAX_GOAL)

    def has_won(state: State) -> bool:
        return bool(state[state[MOVER]] + state[TURN_TOTAL] >= goal)

    def moves(state: State, out: MoveList) -> int:
        if state[IS_ROLLING]:
            for face in range(FACES):
                out[face] = face + 1
            return FACES
        if has_won(state):
            return 0
        out[0], out[1] = ROLL, HOLD
        return 2 if state[TURN_TOTAL] else 1

    def lead(state: State) -> float:
        """The lead as a share of the goal, if the turn's total were banked now."""
        turn_total = state[TURN_TOTAL] * (1 - 2 * state[MOVER])
        first_lead = (state[FIRST] - state[SECOND] + turn_total) / (goal + FACES)
        return float(-first_lead if player(state) == SECOND else first_lead)

    return Game(
        name=f"pig:{goal}",
        initial=np.zeros(5, np.int16),
        player=player,
        moves=moves,
        play=play,
        score=score,
        max_moves=FACES,
        max_plies=max(1024, 8 * goal),
        heuristics={"lead": lead},
        notation=Notation(
            parse=partial(_parse, goal),
            format=_format,
            draw=partial(_draw, goal),
            board=partial(_board, goal),
            move_name=_move_name,
        ),
        position_bound=4 * goal**2 * (goal + FACES),
    )


def player(state: State) -> int:
    return CHANCE if state[IS_ROLLING] else int(state[MOVER])


def play(state: State, move: int) -> None:
    state[IS_ROLLING] = move == ROLL
    if move == HOLD:
        state[state[MOVER]] += state[TURN_TOTAL]
    if move == HOLD or move == 1:
        state[TURN_TOTAL], state[MOVER] = 0, 1 - state[MOVER]
    else:
        state[TURN_TOTAL] += move


def score(state: State) -> int:
    return 1 if state[MOVER] == FIRST else -1


def _move_name(state: State, move: int) -> str:
    return {ROLL: "roll", HOLD: "hold"}.get(move, str(move))


def _turn(state: State) -> str:
    return _PLAYERS[bool(state[MOVER])] + " rolling" * bool(state[IS_ROLLING])


def _format(state: State) -> str:
    return f"{state[FIRST]} {state[SECOND]} {state[TURN_TOTAL]} {_turn(state)}"


def _board(goal: int, state: State) -> list[list[object]]:
    rows: list[list[object]] = [[None, (None, "banked"), (None, "at stake"), (None, "to go")]]
    for who, name in enumerate(_PLAYERS):
        stake = int(state[TURN_TOTAL]) * (who == int(state[MOVER]))
        left = max(0, goal - int(state[who]) - stake)
        shown = (who, stake) if who == state[MOVER] else ""
        rows.append([(None, name), str(state[who]), shown, str(left)])
    return rows


def _draw(goal: int, state: State) -> str:
    banked = f"Goal {goal}. First: {state[FIRST]}. Second: {state[SECOND]}."
    return f"{banked}\nTurn total: {state[TURN_TOTAL]}, for {_turn(state)}"


def _parse(goal: int, text: str) -> State:
    plain = " ".join(re.findall(r"[^\s,.:;]+", text.lower()))
    if drawn := _DRAWING.fullmatch(plain):
        plain = " ".join(drawn.groups())
    if not (found := _STATE.fullmatch(plain)):
        raise InputError(
            "a position of Pig is each player's points, the turn's total and whose turn it is, "
            f"such as '12 30 8 second', not {quoted(text)}"
        )
    banked = [
        whole_number(points, "a player's points", 0, goal - 1) for points in found.group(1, 2)
    ]
    mover, is_rolling = _PLAYERS.index(found[4]), bool(found[5])
    most = goal - 1 - banked[mover] + (0 if is_rolling else FACES)
    total = whole_number(found[3], "the turn's total", 0, most)
    return np.array([*banked, total, mover, is_rolling], np.int16)
