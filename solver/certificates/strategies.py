"""Looking up the moves of a certificate, to play them or to draw them."""

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Game, State
from games.base.errors import InputError
from games.base.position import Position
from games.base.text import quoted
from solver.certificates.exporting import first_proven, move_in_slot
from solver.certificates.trust import Names
from solver.certificates.verifying import Replay
from solver.support.files import PathLike

MAX_FOLLOWED = 20_000_000


class Strategy:
    """The certified move in each state that a certificate covers. It is checked first."""

    def __init__(self, game: Game, path: PathLike, trust: Names, *, progress: bool) -> None:
        replay = Replay(game, path, trust, keeps_moves=True)
        verdict = replay.run(progress, max_moves=MAX_FOLLOWED)
        if verdict.untrusted:
            needed = ",".join(verdict.trusted + verdict.untrusted)
            raise InputError(
                f"{quoted(path)} leans on more than the rules; to take that on trust, give "
                f"--trust {needed}, or for an agent trust={needed},certificate=FILE"
            )
        if verdict.value is None:
            raise InputError(f"{quoted(path)} does not prove its claim by the rules of {game.name}")
        self.start, self.value, self.trusted = verdict.position, verdict.value, verdict.trusted
        self.players = (*replay.played,)
        """Those who have a strategy, the mover first. The loser of a win/loss game has none."""
        self._game, self._played = game, replay.played
        self._weights = np.random.default_rng(0).integers(2**63, size=game.initial.size) | 1
        self._indexes = {player: self._index(self._played[player][0]) for player in self.players}

    def move(self, position: Position) -> str | None:
        """The name of the certified move, if there is one."""
        if position.player not in self.players:
            return None
        states, slots = self._played[position.player]
        hashes, order = self._indexes[position.player]
        (hashed,) = self._hashes(position.state[np.newaxis])
        alike = order[hashes.searchsorted(hashed, "left") : hashes.searchsorted(hashed, "right")]
        rows = [row for row in alike if np.array_equal(states[row], position.state)]
        return move_in_slot(position, slots[first_proven(self._game, rows)]) if rows else None

    def _index(self, states: State) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        """The states' hashes in order, and the row that each came from."""
        hashes = self._hashes(states)
        order = hashes.argsort()
        return hashes[order], order

    def _hashes(self, states: State) -> NDArray[np.int64]:
        """Unlike ``@``, ``einsum`` makes no 64-bit copy of narrow states."""
        cells = states.reshape(len(states), len(self._weights))
        hashes: NDArray[np.int64] = np.einsum(
            "sc,c->s", cells, self._weights, dtype=np.int64, casting="unsafe"
        )
        return hashes
