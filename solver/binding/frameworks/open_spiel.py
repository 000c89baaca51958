"""OpenSpiel's games. A state need not print all that it holds, so most go by their history."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from importlib import import_module
from typing import Any

from games.base.contract import CHANCE, WEIGHT_LIMIT
from games.base.errors import InputError, RulesError
from games.base.text import quoted
from solver.binding.frameworks.framework import Choose, Framework, beyond

_CHANCE_PLAYER, _NOBODY = -1, -4
_ROUNDING = 1e-15
_NO_HORIZON, _SMALL_GOAL = 1_000_000, 25


def _less_last_move(state: Any) -> str:
    """The last move is printed in brackets. Only a swap depends on it, as the only stone."""
    return str(state).replace("[", " ").replace("]\n", "\n").replace("]", " ")


def moves_made(state: Any) -> int:
    """By the players. A game with a horizon is drawn after so many, and does not print them."""
    return sum(each.player >= 0 for each in state.full_history())


# For these, the source shows that this text and the player to move are the whole position.
COMPLETE: dict[str, Callable[[Any], str]] = {
    **dict.fromkeys(("breakthrough", "catch", "clobber", "connect_four", "dots_and_boxes"), str),
    **dict.fromkeys(("hex", "mancala", "mnk", "nim", "othello", "pentago", "tic_tac_toe"), str),
    **dict.fromkeys(("havannah", "y"), _less_last_move),
    "pig": lambda state: f"{state}{moves_made(state)}",
}


def is_from_open_spiel(given: object) -> bool:
    return any(kind.__module__ == "pyspiel" for kind in type(given).__mro__)


def game_named(text: str) -> Any:
    """OpenSpiel prints its own errors, at length, so the usual ones are found first."""
    try:
        pyspiel = import_module("pyspiel")
    except ImportError:
        raise InputError("OpenSpiel is not installed; run `pip install open_spiel`") from None
    text = "".join(text.split())
    if (name := text.partition("(")[0]).startswith("python_"):
        import_module("open_spiel.python.games")
    kinds = {kind.short_name: kind for kind in pyspiel.registered_games()}
    if name not in kinds:
        known = ", ".join(n for n, kind in sorted(kinds.items()) if not _obstacle(kind))
        raise InputError(f"OpenSpiel has no game {quoted(name)}; those that suit are {known}")
    try:
        usual = kinds[name].parameter_specification
        for key, value in pyspiel.game_parameters_from_string(text).items():
            if key != "name" and (key not in usual or type(value) is not type(usual[key])):
                listed = ",".join(f"{key}={value}" for key, value in usual.items())
                raise InputError(f"expected parameters like {name}({listed}), not {quoted(text)}")
        return pyspiel.load_game(text)
    except (RuntimeError, IndexError) as error:
        raise InputError(f"OpenSpiel cannot load {quoted(text)}: {quoted(error)}") from None


def _obstacle(kind: Any, players: int = 0) -> str | None:
    faults = {
        f"{players} players": players > 2,
        "a mean field of players": kind.dynamics.name == "MEAN_FIELD",
        "hidden information": kind.information.name == "IMPERFECT_INFORMATION",
        "sampled chance, whose odds it hides": kind.chance_mode.name == "SAMPLED_STOCHASTIC",
        "a general sum": players == 2 and kind.utility.name != "ZERO_SUM",
    }
    return " and ".join(what for what, is_so in faults.items() if is_so)


class OpenSpiel(Framework):
    title, rule = "OpenSpiel", None
    players = ("player 0", "player 1")

    def __init__(self, given: Any) -> None:
        """From a game, or from a state to start at."""
        is_state = hasattr(given, "get_game")
        self.game = game = given.get_game() if is_state else given
        kind = game.get_type()
        if obstacle := _obstacle(kind, game.num_players()):
            raise beyond(obstacle)
        parameters = game.get_parameters()
        is_oblong = parameters.get("num_rows") != parameters.get("num_cols")
        if kind.short_name == "hex" and parameters.get("swap") and is_oblong:
            raise InputError("a swap needs a square board; on any other, OpenSpiel crashes")
        self.start = given.clone() if is_state else game.new_initial_state()
        self.text = COMPLETE.get(kind.short_name)
        self.has_chance = kind.chance_mode.name != "DETERMINISTIC"
        self.max_moves = max(game.num_distinct_actions(), game.max_chance_outcomes())
        self.max_plies = 2 * game.max_history_length()  # Some leave out a swap or a pass.
        self.max_score = max(-game.min_utility(), game.max_utility())
        self.horizon = 0
        """If it is not 0, the game is small but for its count of moves: see ``horizons.py``."""
        if kind.short_name == "pig":
            if parameters["horizon"] >= _NO_HORIZON:
                self.text, self.max_plies = str, None
            elif parameters["winscore"] <= _SMALL_GOAL:
                self.horizon = parameters["horizon"]

    def start_without_horizon(self) -> Any:
        parameters = self.game.get_parameters() | {"horizon": _NO_HORIZON}
        state = import_module("pyspiel").load_game("pig", parameters).new_initial_state()
        for move in self.start.history():
            state.apply_action(move)
        return state

    def setting(self) -> Any:
        # A game in C++ changes only with the version. One in Python is read as any user's is.
        kinds = type(self.game), type(self.start)
        written = [
            (name, member)
            for kind in kinds
            for base in kind.__mro__
            if not base.__module__.startswith(("pyspiel", "pybind11", "builtins"))
            for name, member in vars(base).items()
            if name[:2] != "__" or name in ("__init__", "__str__")
        ]
        version = import_module("pyspiel").__version__
        return version, str(self.game), written, getattr(self.game, "__dict__", None)

    def keep(self, position: Any) -> tuple[bytes, Any]:
        player = position.current_player()
        if not self.text:  # With the board, since a state may have been set up with no history.
            return f"{player} {position.history()} {position}".encode(), position
        result = position.returns() if player == _NOBODY else player
        return f"{result} {self.text(position)}".encode(), position

    def copy(self, kept: Any, *, is_for_rules: bool = True) -> Any:
        return kept if is_for_rules else kept.clone()  # No rule changes a state.

    def player(self, position: Any) -> int:
        player: int = position.current_player()
        return CHANCE if player == _CHANCE_PLAYER else max(player, 0)

    def moves(self, position: Any) -> Sequence[Any]:
        if self.has_chance and position.is_chance_node():
            return [move for move, odds in position.chance_outcomes() if odds]
        return () if position.is_terminal() else position.legal_actions()

    def weights(self, position: Any) -> Sequence[int]:
        return _whole_numbers(*(odds for _, odds in position.chance_outcomes() if odds))

    def play(self, position: Any, move: Any) -> Any:
        return position.child(move)

    def children(self, position: Any, moves: Sequence[Any]) -> Callable[[int], Any]:
        return lambda place: position.child(moves[place])

    def score(self, position: Any) -> Any:
        return position.returns()[0]

    def number(self, move: Any) -> int:
        return int(move)

    def name(self, position: Any, move: Any) -> str:
        return str(position.action_to_string(position.current_player(), move))

    def draw(self, position: Any) -> str:
        return str(position)

    def admit(self, given: Any) -> Any:
        if not is_from_open_spiel(given) or not hasattr(given, "get_game"):
            return None
        if _described(game := given.get_game()) != _described(self.game):
            raise InputError(f"the state is one of {game}, not of {self.game}")
        return given.clone()

    def history(self, position: Any) -> Sequence[int]:
        return [*position.history()][len(self.start.history()) :]

    def agent(self, choose: Choose) -> Any:
        class Bot(import_module("pyspiel").Bot):  # type: ignore[misc]
            step = __call__ = staticmethod(choose)

            def restart_at(self, state: Any) -> None:
                """It keeps no track of the game."""

        return Bot()


def _described(game: Any) -> object:
    return game.get_type().short_name, game.get_parameters()


@lru_cache
def _whole_numbers(*odds: float) -> list[int]:
    """The weights of the simplest fractions that these probabilities are roundings of."""
    fractions = [Fraction(each).limit_denominator(WEIGHT_LIMIT // 100) for each in odds]
    common = math.lcm(*(each.denominator for each in fractions))
    errors = (abs(float(exact) - each) for exact, each in zip(fractions, odds, strict=True))
    if sum(fractions) != 1 or common > WEIGHT_LIMIT or max(errors) > _ROUNDING:
        raise RulesError(f"the probabilities {quoted(odds)} are not simple fractions of 1")
    return [int(each * common) for each in fractions]
