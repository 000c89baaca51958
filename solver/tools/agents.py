"""Choosing moves: the agents that a short text describes, and the opponent in ``solver play``.

An agent is a function from a position to the name of a move.
"""

import dataclasses
import inspect
import math
import random
import re
from collections.abc import Callable
from functools import cached_property, partial
from itertools import takewhile
from typing import Any

from games.base.contract import CHANCE, FIRST, SECOND, Game, Heuristic
from games.base.errors import InputError, LimitError
from games.base.foreign import ForeignNotation
from games.base.position import Position, as_seen, checked_game
from games.base.reading import read_position
from games.base.text import quoted, whole_number, words
from games.base.user_files import describe_error, run_file
from solver.binding.chance import ChanceFound, restarting_for_chance
from solver.certificates.strategies import Strategy
from solver.certificates.trust import Names
from solver.core.table import Table
from solver.core.values import MAX_DEPTH
from solver.engine.algorithms import AlgorithmLike, choose_algorithm
from solver.engine.methods.base import Request, Settings
from solver.engine.methods.chooser import Chooser
from solver.engine.search import Searcher
from solver.graph.expectation_table import margin_of_error
from solver.results import Result
from solver.solving import Solver
from solver.support.watch import Watch, checked_seconds
from solver.tools.mcts import MAX_PLAYOUTS, MonteCarloTreeSearch

Agent = Callable[[Position], str | int]

MAX_SEED = 2**64 - 1
PROOF_SECONDS = 30.0
_FIRST_TURN_SECONDS = 0.05
_PLAYOUTS, _EXPLORATION = 1000, math.sqrt(2)
_FORMS = (
    "random, perfect, mcts, search options such as depth=4 or seconds=0.1, certificate=FILE, "
    "or FILE.py:function"
)
_CERTIFIED = re.compile(r"(?is)(trust\s*=(?P<trust>[\w\s,]*)[\s,])?certificate\s*=\s*(?P<path>.*)")
_TABLE = "16MB"
_SEARCH_OPTIONS = (
    *("depth", "turns", "seconds", "heuristic"),
    *("algorithm", "selective", "reuse", "table"),
)
_PERFECT_OPTIONS = ("seconds", "ties")
_MCTS_OPTIONS = ("playouts", "seconds", "exploration")
_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

DEFAULT_SECONDS = 1.0
_PROOF_SHARE = 0.5


@restarting_for_chance
def agent(
    game: Game, spec: str | Agent, *, seed: int = 0, algorithm: AlgorithmLike | None = None
) -> Agent:
    """A function from a ``Position`` to the name of the move that it plays there.

    ``spec`` is ``random``, ``perfect``, ``perfect,ties=random``, ``mcts,playouts=1000``,
    ``certificate=FILE``, ``trust=key,certificate=FILE``, ``FILE.py:function``, or search options
    such as ``depth=4,heuristic=material,king=3``. A function is returned as it is. ``seed`` fixes
    whatever the agent does at random. ``algorithm`` is a kernel of your own, for the search options
    to use.

    For a game from another framework, the agent is also one of that framework's players.

    >>> from solver import load, read_position
    >>> game = load("tictactoe")
    >>> agent(game, "perfect")(read_position(game, "XX.OO...."))
    '3'
    """
    notation, seed = checked_game(game).notation, whole_number(seed, "seed", 0, MAX_SEED)
    if callable(spec) and algorithm is None:
        return spec
    player = _described(game, spec, seed, algorithm)
    if not isinstance(notation, ForeignNotation):
        return player

    def choose(given: Any) -> Any:
        if isinstance(given, Position):
            return player(given)
        if (position := read_position(game, given)).is_simultaneous:
            raise InputError(
                "a player of another framework cannot tell whose simultaneous move to make"
            )
        return position.native_moves[position.name_of(position.read_move(player(position)))]

    at_home: Agent = notation.agent(choose)
    vars(at_home)["__wrapped__"] = player
    return at_home


def _described(game: Game, spec: object, seed: int, algorithm: AlgorithmLike | None) -> Agent:
    if not isinstance(spec, str) or not spec.strip():
        raise InputError(f"an agent is a function or one of: {_FORMS}; not {quoted(spec)}")
    if algorithm is None and (found := _CERTIFIED.fullmatch(spec.strip())):
        return _certified(game, found["path"], found["trust"] or ())
    has_kernel = algorithm is not None or re.search(r"(?i)\balgorithm\s*=", spec)
    if not has_kernel and (found := re.fullmatch(r"(?i)(.+\.py)(?::(\w*))?", spec.strip())):
        return _from_file(found[1], found[2])
    parts = words("=".join(map(str.strip, spec.split("="))))
    kind = parts.pop(0).lower() if parts and "=" not in parts[0] else "search"
    options = {name.lower(): value for name, _, value in (part.partition("=") for part in parts)}
    if algorithm is not None and (kind != "search" or "algorithm" in options):
        raise InputError(f"an algorithm goes with options such as depth=4, not {quoted(spec)}")
    if len(options) == len(parts):
        if kind == "random" and not options:
            return _random(seed)
        if kind == "perfect":
            return _perfect(game, options, seed)
        if kind == "mcts":
            return _mcts(game, options, seed)
        if kind == "search" and (has_kernel or options.keys() & {"depth", "seconds"}):
            algorithm = algorithm or options.get("algorithm")
            return _SearchAgent(game, options, algorithm)
    raise InputError(f"unknown agent {quoted(spec)}; an agent is {_FORMS}")


def ask(player: Agent, position: Position) -> str:
    """The name of the legal move that an agent picks, whatever form its answer takes.

    An illegal answer or an exception is an ``InputError``. The agent sees only a copy, and
    never a hidden move.
    """
    try:
        answer = player(as_seen(position))
    except (LimitError, MemoryError, ChanceFound):
        raise
    except (Exception, SystemExit) as error:
        file = getattr(getattr(player, "__code__", None), "co_filename", None)
        raise InputError(describe_error(error, file)) from error
    return position.name_of(position.read_move(answer))


def forget(player: Agent) -> None:
    """Call this before each game, so that no game depends on the table left by the last."""
    if isinstance(player := inspect.unwrap(player), _SearchAgent):
        player.table.clear()


def _random(seed: int) -> Agent:
    generator = random.Random(seed)
    return lambda position: generator.choice([*_unfinished(position).moves])


def _mcts(game: Game, options: dict[str, str], seed: int) -> Agent:
    _check_names("mcts", options, _MCTS_OPTIONS)
    seconds = _seconds(options["seconds"]) if "seconds" in options else None
    playouts = options.get("playouts", _PLAYOUTS if seconds is None else MAX_PLAYOUTS)
    exploration = _number(options.get("exploration", _EXPLORATION), "exploration")
    if not 0 <= exploration < math.inf:
        raise InputError(f"exploration must be finite and 0 or more, not {exploration:g}")
    search = MonteCarloTreeSearch(
        game,
        playouts=whole_number(playouts, "playouts", 1, MAX_PLAYOUTS),
        seconds=seconds,
        exploration=exploration,
        seed=seed,
    )
    # Compiled code checks nothing, so a position of another game must not reach it.
    return lambda position: search.choose(read_position(game, _unfinished(position)))


def _perfect(game: Game, options: dict[str, str], seed: int) -> Agent:
    _check_names("perfect", options, _PERFECT_OPTIONS)
    ties = options.get("ties", "first")
    if ties.lower() not in ("first", "random"):
        raise InputError(f"ties must be first or random, not {quoted(ties)}")
    player = _PerfectPlayer(game, _seconds(options.get("seconds", PROOF_SECONDS)), seed)
    if ties.lower() == "first":
        return player.first_best
    return partial(player.random_best, chance=random.Random(seed))


def _certified(game: Game, path: str, trust: Names) -> Agent:
    strategy = Strategy(game, path, trust, progress=False)
    perfect = _PerfectPlayer(game, PROOF_SECONDS, 0)

    def choose(position: Position) -> str:
        move = strategy.move(read_position(game, _unfinished(position)))
        return perfect.first_best(position) if move is None else move

    return choose


def _check_names(kind: str, options: dict[str, str], known: tuple[str, ...]) -> None:
    for name in options:
        if name not in known:
            raise InputError(f"{kind} has no option {quoted(name)}; it has {', '.join(known)}")


class _Mixer:
    """Draws a move from the mover's mix. Each side has its own dice, even under the same seed."""

    def __init__(self, seed: int) -> None:
        self._dice = [random.Random(f"{seed} {player}") for player in (FIRST, SECOND)]

    def __call__(self, result: Result) -> str:
        assert result.strategies
        mix = result.strategies[mover := result.position.player]
        return self._dice[mover].choices([*mix], [*mix.values()])[0]


class _PerfectPlayer:
    """Plays a move that keeps the value, and in a win/loss game the distance too.

    The move that ``solve`` names can depend on threads and stored databases. So the moves are put
    in an order, and those before the named one are solved too.
    """

    def __init__(self, game: Game, seconds: float, seed: int) -> None:
        self._game, self._seconds, self._draw = game, seconds, _Mixer(seed)
        solver = Solver(game, threads=1 if game.repetition else None)
        self._solve = partial(solver.solve, seconds=seconds, progress=False)

    def first_best(self, position: Position) -> str:
        """In the game's own order. Where play can cycle, the one that one thread proves."""
        if (proof := self._prove(position)).strategies:
            return self._draw(proof)
        is_settled = proof.moves or self._game.repetition  # With every move valued, it is too.
        return self._first_of([] if is_settled else [*position.moves], proof)

    def random_best(self, position: Position, chance: random.Random) -> str:
        if (proof := self._prove(position)).strategies:
            return self._draw(proof)
        names = chance.sample([*position.moves], len(position.moves))
        if proof.moves:  # The method has valued every move, unasked.
            least = proof.lower - margin_of_error(self._game)
            best = (name for name in names if proof.moves.get(name, -math.inf) >= least)
            return next(best, str(proof.best_move))
        if self._game.repetition and not self._game.is_win_loss and proof.lower > 0:
            # A margin has no distance to keep the winner from going round in circles.
            names.sort(key=lambda name: position.appearances(position.play(name).state))
        return self._first_of(names, proof)

    def _prove(self, position: Position) -> Result:
        proof = self._solve(_unfinished(position))
        if not proof.exact or (proof.best_move is None and not proof.strategies):
            raise LimitError(
                f"perfect could not solve {quoted(position)} of {self._game.name} in"
                f" {self._seconds:g} s; allow more, as in perfect,seconds=600, or search, as in"
                " seconds=1"
            )
        return proof

    def _first_of(self, names: list[str], proof: Result) -> str:
        """The first of these moves that is proven best, or else the proof's own."""
        assert proof.best_move is not None
        for name in takewhile(lambda name: name != proof.best_move, names):
            child = proof.position.play(name)
            if self._game.repetition and proof.plies and proof.lower > 0:
                after = self._look_for_win(child, proof.plies - 1)
            else:
                after = self._solve(child)
            if _keeps_value(proof, after):
                return name
        return proof.best_move

    def _look_for_win(self, position: Position, plies: int) -> Result:
        """A result that is exact if either side wins within ``plies``, unless time runs out.

        Where positions can repeat, a move that spoils a short win may be far too hard to solve,
        but a search to the win's depth rules it out. A long win is beyond a search, and not
        beyond retrograde analysis. So the two take turns, each twice as long as its last.
        """
        seconds = _FIRST_TURN_SECONDS
        while True:
            found = self._searcher.search(
                position, depth=min(plies, MAX_DEPTH), seconds=seconds, progress=False
            )
            if found.exact or found.depth == plies:
                return found
            found = self._solve(position, seconds=seconds)
            if found.exact or seconds >= self._seconds:
                return found
            seconds = min(2 * seconds, self._seconds)

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self._game, selective=False, table=_TABLE)


def _keeps_value(before: Result, after: Result) -> bool:
    """Whether a move keeps the value, and the number of plies to a win or a loss."""
    side = 1 if after.position.player == before.position.player else -1
    is_as_quick = before.plies is None or before.plies - 1 == (after.plies or 0)
    return after.exact and side * after.lower == before.lower and is_as_quick


class _SearchAgent:
    def __init__(
        self, game: Game, options: dict[str, str], algorithm: AlgorithmLike | None
    ) -> None:
        takes_depth = algorithm is None or choose_algorithm(algorithm).takes_depth
        if takes_depth and not options.keys() & {"depth", "seconds"}:
            raise InputError("a searching agent needs depth=D or seconds=S")
        self._depth = self._seconds = None
        if "depth" in options:
            self._depth = whole_number(options["depth"], "depth", 1, MAX_DEPTH)
        if "seconds" in options:
            self._seconds = _seconds(options["seconds"])
        self.table = Table(options.get("table", _TABLE))
        self._searcher = Searcher(
            game,
            heuristic=options.get("heuristic"),
            weights=_weights(options),
            algorithm=algorithm,
            selective=_switch(options, "selective"),
            turns=bool(_switch(options, "turns")),
            reuse=options.get("reuse"),
            table=self.table,
        )

    def __call__(self, position: Position) -> str:
        found = self._searcher.search(
            _unfinished(position), depth=self._depth, seconds=self._seconds, progress=False
        )
        if found.best_move is None:  # Our own kernels always name one.
            raise InputError("the kernel named no move: it must finish, and call note_best")
        return found.best_move


def _switch(options: dict[str, str], name: str) -> bool | None:
    if name in options and options[name].lower() not in _SWITCH:
        raise InputError(f"{name} must be true or false, not {quoted(options[name])}")
    return _SWITCH[options[name].lower()] if name in options else None


def _weights(options: dict[str, str]) -> dict[str, float]:
    known = ", ".join(_SEARCH_OPTIONS)
    return {
        name: _number(value, f"{quoted(name)} is none of {known}, so it is a weight and")
        for name, value in options.items()
        if name not in _SEARCH_OPTIONS
    }


def _from_file(path: str, name: str | None) -> Agent:
    if not name:
        raise InputError(f"name the agent's function too, as in {quoted(path + ':choose')}")
    function: Agent | None = run_file(path).get(name)
    if not callable(function):
        raise InputError(f"{quoted(path)} has no function named {quoted(name)}")
    return function


def _unfinished(position: Position) -> Position:
    if not isinstance(position, Position):
        raise InputError(f"an agent takes a Position from read_position, not {quoted(position)}")
    if position.is_over:
        raise InputError(f"there is no move to choose in {quoted(position)}: the game is over")
    if position.player == CHANCE:
        raise InputError(f"there is no move to choose in {quoted(position)}: chance is to move")
    return position


def _seconds(text: str | float) -> float:
    return checked_seconds(_number(text, "seconds"))


def _number(text: str | float, what: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{what} must be a number, not {quoted(text)}") from None


class Player:
    """Plays one game with ``seconds`` for each move, or by looking ``depth`` moves ahead.

    On a clock it plays perfectly wherever it can solve the position in half of its time. At a
    fixed depth it never tries to, so that a small depth makes an easy opponent. A game with
    simultaneous moves cannot be searched, so it is solved, by default with no limit.
    """

    def __init__(
        self,
        game: Game,
        *,
        seconds: float | None = None,
        depth: int | None = None,
        heuristic: str | Heuristic | None = None,
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        if seconds is not None and depth is not None:
            raise InputError("give a player either seconds or a depth, not both")
        self._depth = None if depth is None else whole_number(depth, "depth", 1, MAX_DEPTH)
        only_solves = game.is_simultaneous and depth is None and heuristic is None
        is_usual = seconds is None and not only_solves
        self._seconds = DEFAULT_SECONDS if is_usual else checked_seconds(seconds)
        self._searcher = None if only_solves else Searcher(game, heuristic=heuristic)
        self._chooser, self._draw = Chooser(game, Settings(threads=threads)), _Mixer(seed)

    def choose(self, position: Position, *, progress: bool = False) -> Result:
        """A result with a ``best_move``, unless the game is over. A proof has no ``depth``."""
        if self._searcher is None:
            return self._solve(position, Watch(seconds=self._seconds, progress=progress))
        if self._depth is not None:
            return self._searcher.search(position, depth=self._depth, progress=progress)
        seconds, watch = (
            self._seconds,
            Watch(seconds=self._seconds * _PROOF_SHARE, progress=progress),
        )
        if proof := self._chooser.solve(position, Request(is_hurried=True), watch):
            if proof.best_move is not None and (proof.exact or proof.outcome == "win"):
                return proof
            seconds *= 1 - _PROOF_SHARE
        return self._searcher.search(position, seconds=seconds, progress=progress)

    def _solve(self, position: Position, watch: Watch) -> Result:
        proof = self._chooser.solve(position, Request(), watch)
        if not proof or watch.stopped:
            raise LimitError(
                f"{position.game.name} could not be solved in time; allow more seconds"
            )
        return (
            dataclasses.replace(proof, best_move=self._draw(proof)) if proof.strategies else proof
        )
