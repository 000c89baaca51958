"""Agents: functions from a position to a move's name, and the short texts that describe them."""

import random
import re
from collections.abc import Callable
from typing import Any

from games.errors import InputError, LimitError
from games.game import Game
from games.position import Position, checked_game
from games.text import quoted, whole_number, words
from games.user_files import describe_error, run_file
from solver.engine.results import Result
from solver.engine.searching import Searcher
from solver.engine.solving import Solver
from solver.steps.values import MOST_DEPTH
from solver.watch import checked_seconds

Agent = Callable[[Position], str | int]

MOST_SEED = 2**64 - 1
PROOF_SECONDS = 30.0
_FORMS = "random, perfect, search options such as depth=4 or seconds=0.1, or FILE.py:function"
_SEARCHER_OPTIONS = ("heuristic", "algorithm", "reuse", "table")
_SEARCH_OPTIONS = ("depth", "seconds", "selective", *_SEARCHER_OPTIONS)
_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def agent(game: Game, spec: str | Agent, *, seed: int = 0) -> Agent:
    """A function from a ``Position`` to the name of the move that it plays there.

    ``spec`` is ``random`` (which uses ``seed``), ``perfect``, ``FILE.py:function``, or search
    options such as ``depth=4,heuristic=material,king=3``. A function is returned as it is.

    >>> from solver import load, read_position
    >>> game = load("tictactoe")
    >>> agent(game, "perfect")(read_position(game, "XX.OO...."))
    '3'
    """
    checked_game(game)
    seed = whole_number(seed, "seed", 0, MOST_SEED)
    if callable(spec):
        return spec
    if not isinstance(spec, str) or not spec.strip():
        raise InputError(f"an agent is a function or one of: {_FORMS}; not {quoted(spec)}")
    if found := re.fullmatch(r"(.+\.py)(?::(\w*))?", spec.strip(), re.IGNORECASE):
        return _from_file(found[1], found[2])
    parts = words("=".join(map(str.strip, spec.split("="))))
    kind = parts.pop(0).lower() if parts and "=" not in parts[0] else "search"
    options = {name.lower(): value for name, _, value in (part.partition("=") for part in parts)}
    if len(options) == len(parts):
        if kind == "random" and not options:
            return _random(seed)
        if kind == "perfect" and options.keys() <= {"seconds"}:
            return _perfect(game, _seconds(options.get("seconds", PROOF_SECONDS)))
        if kind == "search" and options.keys() & {"depth", "seconds"}:
            return _searching(game, options)
    raise InputError(f"unknown agent {quoted(spec)}; an agent is {_FORMS}")


def ask(player: Agent, position: Position) -> str:
    """The name of the legal move that an agent picks, whatever form its answer takes.

    An illegal answer or an exception is an ``InputError``. The agent sees only a copy.
    """
    history = tuple(state.copy() for state in position.history)
    try:
        answer = player(Position(position.game, position.state.copy(), history))
    except (LimitError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        file = getattr(getattr(player, "__code__", None), "co_filename", None)
        raise InputError(describe_error(error, file)) from error
    if isinstance(answer, str) and answer in position.moves:
        return str(answer)
    reached = position.play(answer).state
    return next(
        name
        for name, move in position.moves.items()
        if (position.after(move).state == reached).all()
    )


def _random(seed: int) -> Agent:
    generator = random.Random(seed)
    return lambda position: generator.choice([*_unfinished(position).moves])


def _perfect(game: Game, seconds: float) -> Agent:
    prover = Solver(game, threads=1)  # Threads would race to choose among equal moves.

    def choose(position: Position) -> str:
        proof = prover.solve(_unfinished(position), seconds=seconds, progress=False)
        if not proof.exact or proof.best_move is None:
            raise LimitError(
                f"perfect could not solve {quoted(position)} of {game.name} in {seconds:g} s;"
                " allow more, as in perfect,seconds=600, or search, as in seconds=1"
            )
        return proof.best_move

    return choose


def _searching(game: Game, options: dict[str, str]) -> Agent:
    limits: dict[str, Any] = {}
    if "depth" in options:
        limits["depth"] = whole_number(options["depth"], "depth", 1, MOST_DEPTH)
    if "seconds" in options:
        limits["seconds"] = _seconds(options["seconds"])
    settings: dict[str, Any] = {
        name: options[name] for name in _SEARCHER_OPTIONS if name in options
    }
    if (switch := options.get("selective")) is not None:
        if switch.lower() not in _SWITCH:
            raise InputError(f"selective must be true or false, not {quoted(switch)}")
        settings["selective"] = _SWITCH[switch.lower()]
    weights = {
        name: _number(value, f"{quoted(name)} is none of {', '.join(_SEARCH_OPTIONS)}; a weight")
        for name, value in options.items()
        if name not in _SEARCH_OPTIONS
    }
    searcher = Searcher(game, weights=weights, **settings)
    return lambda position: _move(searcher.search(_unfinished(position), progress=False, **limits))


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
    return position


def _move(result: Result) -> str:
    assert result.best_move is not None  # A search of an unfinished game always has one.
    return result.best_move


def _seconds(text: str | float) -> float:
    return checked_seconds(_number(text, "seconds"))


def _number(text: str | float, what: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"{what} must be a number, not {quoted(text)}") from None
