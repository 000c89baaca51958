"""A small game that is drawn at a distant horizon, as OpenSpiel's Pig is after 1,000 moves.

The count of moves is part of a position, so each of a few thousand positions comes a thousand
times. That is too many to ask Python about. So the game without its horizon is asked about each
once, and compiled rules read the answers from arrays. A state is a row, the count and the player.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from games.base.contract import CHANCE, MoveList, State
from solver.binding.frameworks.open_spiel import OpenSpiel, moves_made
from solver.binding.frameworks.positions import Key, Positions

_NONE = -1


class Tabulated(Positions):
    def __init__(self, framework: OpenSpiel) -> None:
        positions = [framework.start_without_horizon()]
        self._rows, self._horizon = {str(positions[0]): 0}, framework.horizon
        self._parents = defaultdict[int, list[tuple[int, int]]](list)
        weights = {}
        for row, position in enumerate(positions):  # It grows.
            moves = framework.moves(position)
            if position.is_chance_node():
                weights[row] = moves, framework.weights(position)
            for move in moves:
                if (text := str(child := position.child(move))) not in self._rows:
                    self._rows[text] = len(positions)
                    positions.append(child)
                self._parents[self._rows[text]].append((row, move))

        self._players = np.array([*map(framework.player, positions)])
        self._scores = np.array([*map(framework.score, positions)], np.int64)
        self._after = np.full((len(positions), framework.max_moves or 0), _NONE)
        self._weights = np.zeros_like(self._after)
        for row, parents in self._parents.items():
            self._after[*np.transpose(parents)] = row
        for row, (moves, each) in weights.items():
            self._weights[row, moves] = each
        super().__init__(framework)

    def rules(self) -> dict[str, Callable[..., Any]]:
        after, players, horizon = self._after, self._players, self._horizon
        scores, weights = self._scores, self._weights

        def moves(state: State, out: MoveList) -> int:
            count = 0
            for move in range(after.shape[1]):
                if state[1] < horizon and after[state[0], move] != _NONE:
                    out[count] = move
                    count += 1
            return count

        def play(state: State, move: int) -> None:
            if state[2] != CHANCE:
                state[1] += 1
            state[0] = after[state[0], move]
            state[2] = players[state[0]] if state[1] < horizon else 0

        return {
            "moves": moves,
            "play": play,
            "score": lambda state: scores[state[0]],
            "weight": lambda state, move: weights[state[0], move],
        }

    def key_of(self, position: Any) -> tuple[Key, Any]:
        words = self._rows[str(position)], moves_made(position), self.framework.player(position)
        return np.array(words, np.int64).tobytes(), position

    def require(self, key: Key) -> None:
        """Compiled rules record nothing, so search backwards for a line with the right count."""
        if key in self._origins:
            return
        start, end = ((*np.frombuffer(each, np.int64)[:2].tolist(),) for each in (self.start, key))
        onward, waiting = {end: (end, _NONE)}, [end] if end[1] <= self._horizon else []
        while waiting and start not in onward:
            row, count = later = waiting.pop()
            for parent, move in reversed(self._parents[row]):  # The nearest to the start goes next.
                earlier = parent, count - int(self._players[parent] != CHANCE)
                if earlier not in onward and start[1] <= earlier[1] < self._horizon:
                    onward[earlier] = later, move
                    waiting.append(earlier)
        reached = self.start
        while start in onward and start != end:
            start, move = onward[start]
            reached = self.child(reached, move)
        super().require(key)
