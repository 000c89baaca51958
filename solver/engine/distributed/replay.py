"""Replaying a checkpoint against the rules as they are now, which run as plain Python."""

import random
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from xxhash import xxh3_128

from games.base.contract import WIN
from games.base.position import Position
from solver.binding.check.contract import one_ply_earlier
from solver.engine.distributed.jobs import Answer
from solver.engine.distributed.planner import key_of, representative

Answers = Mapping[str, Sequence[Answer]]

_SAMPLE_MOVES = 1000  # Part of the stored format.
_WALKED, _SEARCHED = 200, 500  # Positions. Few enough to take a few tens of milliseconds.
_CHEAP = 150  # The most positions for one answer, and so the deepest that its search recurses.


def sample_of(root: Position) -> str:
    """A digest of what the rules do in some random games, which are the same in every version.

    An answer that took millions of nodes cannot be checked, but an edited rule may show here.
    """
    seen, chance, position, left = xxh3_128(), random.Random(0), root, _SAMPLE_MOVES
    while left > 0:
        moves = [] if position.is_over else sorted(map(int, position.moves.values()))
        facts = position.state.tolist(), position.player, moves, position.score
        seen.update(repr(facts).encode())
        position = position.after(moves[int(chance.random() * len(moves))]) if moves else root
        left -= 1 + len(moves)
    return seen.hexdigest()


def contradicted(root: Position, answers: Answers) -> Position | None:
    """A position whose recorded moves or bounds the rules deny, if a sample has one."""
    minimax = _Minimax()
    for position, answer in _some_answers(root, answers):
        if answer.children and not _are_its_moves(position, answer):
            return position
        value = minimax.value(position) if answer.nodes <= _CHEAP else None
        if value is not None and not answer.lower <= value <= answer.upper:
            return position
    return None


def _some_answers(root: Position, answers: Answers) -> Iterator[tuple[Position, Answer]]:
    """Depth first, since the cheap ones lie deep. A solve of every move starts from each child."""
    waiting = [*map(root.after, root.moves.values()), root]
    seen, chance = set[str](), random.Random(0)
    while waiting and len(seen) < _WALKED:
        position = representative(waiting.pop())
        if (key := key_of(position)) not in seen:
            seen.add(key)
            found = answers.get(key, ())
            yield from ((position, answer) for answer in found)
            moves = sorted({move for answer in found for move, _, _ in answer.children})
            waiting += map(position.after, chance.sample(moves, len(moves)))


def _are_its_moves(position: Position, answer: Answer) -> bool:
    listed, legal = {move for move, _, _ in answer.children}, {*position.moves.values()}
    return listed <= legal if position.game.candidates else listed == legal


class _TooDear(Exception):
    """A search has used up its positions."""


class _Minimax:
    """Values on the kernels' scale, from the bare rules, for as long as its allowance lasts."""

    def __init__(self) -> None:
        self._known: dict[str, int] = {}
        self._spent = 0

    def value(self, position: Position) -> int | None:
        try:
            return self._search(position, min(self._spent + _CHEAP, _SEARCHED))
        except _TooDear:
            return None

    def _search(self, position: Position, limit: int) -> int:
        if (key := key_of(position)) in self._known:
            return self._known[key]
        if self._spent >= limit:
            raise _TooDear
        self._spent += 1
        if (score := position.score) is not None:
            value = int(np.sign(score)) * WIN if position.game.is_win_loss else score
            value *= 1 - 2 * position.player
        else:
            values = []
            for child in map(position.after, position.moves.values()):
                side = 1 if child.player == position.player else -1
                values.append(one_ply_earlier(child.game, side * self._search(child, limit)))
            value = max(values)
        self._known[key] = value
        return value
