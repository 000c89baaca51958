"""Games whose positions are Python objects: easyAI's, alpha-zero-general's, AIMA's and CS50's."""

import contextlib
import copy
import inspect
import io
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import lru_cache
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from xxhash import xxh3_64_intdigest

from games.base.errors import InputError, RulesError
from solver.binding.frameworks.framework import Choose, Framework, beyond
from solver.binding.frameworks.freezing import Freezer, has_identity, is_flat

_HASHED = 1 << 61  # The least number of a move that is not its own number.
_ORDER_READ = (
    "a rule goes through a dict, but so late in the game that positions have been merged whatever "
    "their dicts' order; make it a collections.OrderedDict"
)


class PythonGame(Framework):
    """``rules`` is the user's object or module. A copy of an object is played with, never it."""

    needs: ClassVar[tuple[str, ...]]
    """The functions by which the framework is recognised. The first is ``rule``."""
    may_have: ClassVar[tuple[str, ...]] = ()

    def __init__(self, rules: Any) -> None:
        self.rule = getattr(_home(rules), self.needs[0])
        self._constants = dict(self._known_by_identity(rules))
        self._original, self._rules = self._copied(rules), self._copied(rules)
        self._freezer = Freezer(self._constants)
        self.start = self._start()

    @classmethod
    def fits(cls, rules: Any) -> bool:
        return all(callable(getattr(rules, name, None)) for name in cls.needs)

    def _known_by_identity(self, rules: Any) -> Iterator[tuple[str, Any]]:
        """Objects such as ``EMPTY = object()``, which the rules would not know in a copy."""
        homes = [rules, *type(rules).__mro__[:-1]] if _home(rules) is not rules else []
        spaces = [getattr(home, "__dict__", {}) for home in homes]
        for depth, space in enumerate([*spaces, getattr(self.rule, "__globals__", {})]):
            for name, value in space.items():
                parts = [*value.values()] if type(value) is dict else value
                for place, part in enumerate(parts if type(parts) in (list, tuple) else [value]):
                    is_data = not (callable(part) or inspect.ismodule(part) or part is None)
                    if is_data and has_identity(part) and name[:2] != "__" and name != "initial":
                        yield f"{depth}.{name}.{place}", part

    def _copied(self, value: Any) -> Any:
        shared = {id(each): each for each in self._constants.values()}
        return value if inspect.ismodule(value) else copy.deepcopy(value, shared)

    def _start(self) -> Any:
        raise NotImplementedError

    def _show(self, position: Any) -> Any:
        """Print the board, or return it."""
        return position

    def setting(self) -> Any:
        home = _home(self._original)
        functions = [getattr(home, name, None) for name in (*self.needs, *self.may_have)]
        owner = None if home is self._original else self._original
        return functions, owner, self.start, self._freezer.keeps_order

    def keep(self, position: Any) -> tuple[bytes, Any]:
        frozen = self._freezer.freeze(position)
        return frozen, frozen

    def copy(self, kept: Any, *, is_for_rules: bool = True) -> Any:
        return self._freezer.thaw(kept, is_watched=is_for_rules)

    def children(self, position: Any, moves: Sequence[Any]) -> Callable[[int], Any]:
        # Together, since a move may refer to a part of its position.
        frozen = self._freezer.freeze((position, [*moves]))

        def child(place: int) -> Any:
            twin, its_moves = self._freezer.thaw(frozen)
            return self.play(twin, its_moves[place])

        return child

    def number(self, move: Any) -> int:
        if type(move) is str:
            return _number_of_text(move)
        if isinstance(move, int | np.integer) and abs(int(move)) < _HASHED:
            return int(move)
        return _number_of(self._freezer.freeze(move, is_guest=True))

    def _listed(self, moves: Iterable[Any]) -> list[Any]:
        """The moves of an unfinished game. A set's order can differ between processes."""
        listed = [*moves]
        if isinstance(moves, Set):
            listed.sort(key=self.number)
            with contextlib.suppress(TypeError):
                listed = sorted(listed) if is_flat(listed) else listed
        if not listed:
            raise RulesError("the game is not over, but there is no move; let a pass be a move")
        return listed

    def check(self) -> None:
        if self._freezer.order_was_read:
            raise RulesError(_ORDER_READ)

    def merge_less(self) -> bool:
        freezer, was_read = self._freezer, self._freezer.order_was_read
        freezer.keeps_order, freezer.order_was_read = freezer.keeps_order or was_read, False
        return was_read

    def fresh_start(self) -> Any:
        return self._copied(self.start)

    def admit(self, given: Any) -> Any:
        if type(given).__name__ != type(self.start).__name__:
            return None
        return self._ours(given)

    def _ours(self, given: Any) -> Any:
        return self._freezer.thaw(self._freezer.freeze(given, is_guest=True), is_watched=False)

    def name(self, position: Any, move: Any) -> str:
        with np.printoptions(legacy="1.25"):  # Not (np.int64(1), np.int64(2)).
            return str(move)

    def draw(self, position: Any) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            shown = self._show(position)
        return printed.getvalue() or ("" if shown is None else str(shown))


def _home(rules: Any) -> Any:
    return rules if isinstance(rules, ModuleType) else type(rules)


def _number_of(frozen: bytes) -> int:
    return _HASHED + xxh3_64_intdigest(frozen) % _HASHED


@lru_cache(1 << 16)
def _number_of_text(text: str) -> int:
    return _number_of(text.encode(errors="surrogatepass"))


def _sign(number: Any) -> int:
    return int(number > 0) - int(number < 0)


class Seat:
    """An easyAI player that does not think. Games keep scores and pieces in their players."""

    name = "Player"


class EasyAI(PythonGame):
    """The game's object is the position."""

    title, needs = "easyAI", ("make_move", "possible_moves", "is_over")
    may_have = ("switch_player", "scoring", "lose", "win")
    players, max_score = ("player 1", "player 2"), 1

    def __init__(self, rules: Any) -> None:
        if not any(hasattr(rules, name) for name in ("scoring", "lose", "win")):
            raise RulesError("nothing says who has won; give it a method scoring, lose or win")
        super().__init__(self._seated(rules, counts_moves=True))

    def _known_by_identity(self, rules: Any) -> Iterator[tuple[str, Any]]:
        return iter(())  # easyAI copies everything.

    def _start(self) -> Any:
        return self._rules

    @staticmethod
    def _seated(game: Any, counts_moves: bool) -> Any:
        """A copy, less what easyAI adds as it plays."""
        minds = [getattr(each, "AI_algo", None) for each in getattr(game, "players", None) or ()]
        game = copy.deepcopy(game, {id(mind): None for mind in minds})
        game.players = getattr(game, "players", None) or [Seat(), Seat()]
        if len(game.players) > 2:
            raise beyond(f"{len(game.players)} players")
        for name in ("ai_move", *([] if counts_moves else ["nmove"])):
            vars(game).pop(name, None)
        for player in game.players:
            attributes = getattr(player, "__dict__", {})
            for name, idle in (("AI_algo", None), ("move", {}), ("name", "AI"), ("name", "Human")):
                if type(attributes.get(name, ...)) is type(idle) and attributes[name] == idle:
                    del attributes[name]
            if type(player).__module__ == "easyAI.Player":
                player.__class__ = Seat
        return game

    def admit(self, given: Any) -> Any:
        if type(given).__name__ != type(self.start).__name__:
            return None
        return self._ours(self._seated(given, hasattr(self.start, "nmove")))

    def player(self, position: Any) -> int:
        if position.current_player not in (1, 2):
            raise RulesError(f"current_player must be 1 or 2, not {position.current_player!r}")
        return int(position.current_player) - 1

    def moves(self, position: Any) -> Sequence[Any]:
        return () if position.is_over() else self._listed(position.possible_moves())

    def play(self, position: Any, move: Any) -> Any:
        position.make_move(move)
        position.switch_player()
        return position

    def score(self, position: Any) -> Any:
        if hasattr(position, "scoring"):
            result = _sign(position.scoring())
        else:
            has_won, has_lost = (bool(getattr(position, n, bool)()) for n in ("win", "lose"))
            result = has_won - has_lost
        return -result if self.player(position) else result

    def _show(self, position: Any) -> Any:
        if hasattr(position, "show"):
            return position.show()
        if any("__str__" in vars(kind) for kind in type(position).__mro__[:-1]):
            return position
        return "\n".join(f"{n} = {v}" for n, v in vars(position).items() if n != "players")


class AlphaZeroGeneral(PythonGame):
    """A position is a board and a player, 1 or -1. The rules are called as ``Arena`` calls them."""

    title = "alpha-zero-general"
    needs = ("getNextState", "getValidMoves", "getGameEnded", "getInitBoard", "getCanonicalForm")
    players, max_score, names_moves = ("player 1", "player -1"), 1, False

    def _start(self) -> Any:
        board = self._rules.getInitBoard()
        self.max_moves = len(self._valid(self._copied(board), 1))
        return self._copied(board), 1

    def _valid(self, board: Any, player: int) -> Any:
        return self._rules.getValidMoves(self._rules.getCanonicalForm(board, player), 1)

    def admit(self, given: Any) -> Any:
        """A board alone is canonical: player 1 is to move."""
        like = self.start[0]
        for pair in (given, (given, 1)):
            match pair:
                case tuple((board, int() | np.integer() as player)) if player in (1, -1):
                    if type(board).__name__ != type(like).__name__:
                        continue
                    if not isinstance(board, np.ndarray):
                        return self._ours((board, int(player)))
                    if board.shape == like.shape and np.all(board.astype(like.dtype) == board):
                        return board.astype(like.dtype), int(player)
        return None

    def player(self, position: Any) -> int:
        if position[1] not in (1, -1):
            raise RulesError(f"the next player must be 1 or -1, not {position[1]!r}")
        return int(position[1] == -1)

    def moves(self, position: Any) -> Sequence[Any]:
        if self._rules.getGameEnded(*position) != 0:
            return ()
        return self._listed(np.flatnonzero(self._valid(*position)).tolist())

    def play(self, position: Any, move: Any) -> Any:
        return (*self._rules.getNextState(*position, move),)

    def score(self, position: Any) -> Any:
        result = position[1] * self._rules.getGameEnded(*position)
        return _sign(result) if abs(result) >= 1 else 0

    def _show(self, position: Any) -> Any:
        display = getattr(self._rules, "display", None)
        return display(position[0]) if display else position[0]


class Aima(PythonGame):
    """As in ``games.py`` of aima-python, or in its notebook for the fourth edition."""

    title = "AIMA"
    needs: ClassVar[tuple[str, ...]] = ("result", "actions", "utility")
    may_have: ClassVar[tuple[str, ...]] = ("terminal_test", "is_terminal", "to_move")

    @classmethod
    def fits(cls, rules: Any) -> bool:
        return super().fits(rules) and any(hasattr(rules, name) for name in cls.may_have[:2])

    def _start(self) -> Any:
        if hasattr(self._rules, "chances"):
            raise RulesError("it is a StochasticGame; write its dice as moves of solver.CHANCE")
        if not hasattr(self._rules, "initial"):
            raise InputError("it has no attribute `initial`, the starting state")
        self._sides = [self._to_move(start := self._copied(self._rules.initial))]
        self._is_over = getattr(self._rules, "terminal_test", None) or self._rules.is_terminal
        return start

    def _to_move(self, position: Any) -> Any:
        to_move = getattr(self._rules, "to_move", None)
        return to_move(position) if to_move else position.to_move

    def player(self, position: Any) -> int:
        try:
            return int(self._to_move(position) != self._sides[0])
        except Exception:
            if self._is_over(position):  # Then nobody need be to move.
                return 0
            raise

    def moves(self, position: Any) -> Sequence[Any]:
        if self._is_over(position):
            return ()
        if (mover := self._to_move(position)) not in self._sides:
            if len(self._sides) == 2:
                raise beyond("more than two players")
            self._sides.append(mover)
        return self._listed(self._rules.actions(position))

    def play(self, position: Any, move: Any) -> Any:
        return self._rules.result(position, move)

    def score(self, position: Any) -> Any:
        first, *second = (self._rules.utility(position, side) for side in self._sides)
        if second and second[0] != -first:
            raise beyond(f"a general sum: one game is worth {first} and {second[0]} to its players")
        return first

    def _show(self, position: Any) -> Any:
        return getattr(self._rules, "display", str)(position)

    def agent(self, choose: Choose) -> Any:
        return lambda *game_and_state: choose(game_and_state[-1])


class Cs50(Aima):
    """The same interface, as the functions of a module. ``utility`` speaks for X."""

    title, may_have = "CS50", ("X",)
    needs = ("result", "actions", "utility", "initial_state", "player", "terminal")
    players = ("X", "O")

    @classmethod
    def fits(cls, rules: Any) -> bool:
        return all(callable(getattr(rules, name, None)) for name in cls.needs)

    def _start(self) -> Any:
        mover = self._to_move(start := self._copied(self._rules.initial_state()))
        self._sides = [getattr(self._rules, "X", "X" if mover == "O" else mover)]
        self._is_over = self._rules.terminal
        return start

    def _to_move(self, position: Any) -> Any:
        return self._rules.player(position)

    def score(self, position: Any) -> Any:
        return self._rules.utility(position)

    def _show(self, position: Any) -> Any:
        if type(position) is not list:
            return position
        rows = position if all(type(row) is list for row in position) else [position]
        return "\n".join(" ".join("." if c is None else str(c) for c in row) for row in rows)


def framework_of(rules: Any) -> type[PythonGame] | None:
    """For an object, a class or a module."""
    return next((each for each in (EasyAI, AlphaZeroGeneral, Cs50, Aima) if each.fits(rules)), None)
