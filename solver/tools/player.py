"""Choosing a move: by proof where there is time for one, and otherwise by search."""

from games.base.contract import Game, Heuristic
from games.base.errors import InputError
from games.base.position import Position
from games.base.text import whole_number
from solver.core.results import Result
from solver.core.values import MAX_DEPTH
from solver.db.solutions import StoredAnswers
from solver.engine.search import Searcher
from solver.engine.solve import Solver
from solver.support.watch import checked_seconds

USUAL_SECONDS = 1.0
_PROOF_SHARE = 0.5


class Player:
    """Plays one game with ``seconds`` for each move, or by looking ``depth`` moves ahead.

    On a clock it plays perfectly wherever it can solve the position in half of its time. At a
    fixed depth it never tries to, so that a small depth makes an easy opponent.
    """

    def __init__(
        self,
        game: Game,
        *,
        seconds: float | None = None,
        depth: int | None = None,
        heuristic: str | Heuristic | None = None,
        threads: int | None = None,
    ) -> None:
        if seconds is not None and depth is not None:
            raise InputError("give a player either seconds or a depth, not both")
        self._depth = None if depth is None else whole_number(depth, "depth", 1, MAX_DEPTH)
        self._seconds = USUAL_SECONDS if seconds is None else checked_seconds(seconds)
        self._searcher = Searcher(game, heuristic=heuristic)
        self._prover, self._stored = Solver(game, threads=threads), StoredAnswers(game)

    def choose(self, position: Position, *, progress: bool = False) -> Result:
        """A result with a ``best_move``, unless the game is over. A proof has no ``depth``."""
        if self._depth is not None:
            return self._searcher.search(position, depth=self._depth, progress=progress)
        seconds = self._seconds
        if known := self._stored.look_up(position):
            return known
        # Where positions can repeat, a short solve proves little that the search would not.
        if position.game.repetition is None:
            proof = self._prover.solve(position, seconds=seconds * _PROOF_SHARE, progress=progress)
            if proof.best_move is not None and (proof.exact or proof.outcome == "win"):
                return proof
            seconds *= 1 - _PROOF_SHARE
        return self._searcher.search(position, seconds=seconds, progress=progress)
