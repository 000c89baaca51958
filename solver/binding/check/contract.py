"""The game contract, checked at one position: the rules and hooks, their claims, the notation."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from games.base.bits import word
from games.base.contract import (
    CHANCE,
    NO_KEY,
    NO_OUTCOME,
    PLIES_LIMIT,
    WIN,
    Game,
    State,
    weight_fault,
)
from games.base.text import quoted
from solver.binding.chance import ChanceFound, has_chance, trait_of
from solver.binding.check.callers import UNWRITTEN, Caller, Function, Plain, too_many_moves
from solver.binding.faults import MOST_ESTIMATE, Mistake, definition, raised_by
from solver.binding.guards import sees_child
from solver.binding.referee import PART_LIST, array_for
from solver.jit.refereeing import StateChanged

_NUMBER = Real | np.bool_


@dataclass
class Facts:
    """What a game's functions say of one position."""

    player: int
    moves: list[int]
    """None are left once a rule has drawn the game."""
    score: int = 0
    banked: int = 0
    key: tuple[int, ...] | None = None
    twin: State | None = None
    bounds: tuple[int, ...] | None = None
    candidates: list[int] | None = None


class Contract:
    """Calls a game's functions, and raises a ``Mistake`` at an answer of the wrong form.

    ``is_strict`` adds faults that the kernels would survive.
    """

    def __init__(
        self, game: Game, functions: Mapping[str, Function], call: Caller, is_strict: bool
    ) -> None:
        self._game, self._functions, self._call, self._is_strict = game, functions, call, is_strict
        self._sees_child = "priority" in functions and sees_child(functions["priority"])
        self.has_chance = has_chance(game)

    def check_history(self) -> None:
        """An expected score is of a position alone, so nothing may depend on the way to it."""
        for name in ("repetition", "counters") if self.has_chance else ():
            if getattr(self._game, name):
                kind = f"a game with {trait_of(self._game)}"
                message = f"{name} cannot serve {kind}, where play may cycle without it"
                raise Mistake("history", "player", message)

    def facts(self, state: State) -> Facts:
        game, facts = self._game, Facts(self._player(state), self._listed("moves", state))
        if facts.player == CHANCE:
            self._check_outcomes(state, facts.moves)
        if game.candidates and not game.repetition:
            facts.candidates = self._candidates(state, facts.moves)
        if game.has_move and self._ask("has_move", state) and not facts.moves:
            raise Mistake("has_move", "has_move", "has_move is true, but there is no legal move")
        if not facts.moves:
            facts.score = self.score(state)
        elif game.is_drawn and self._ask("is_drawn", state):
            facts.moves = []
        else:
            self._try_the_rest(state)
        if game.banked:
            facts.banked = _whole("banked", self._ask("banked", state))
        if game.bounds:
            facts.bounds = self._bounds(state)
        if game.key:
            facts.key = self._key(state)
        if game.canonical:
            facts.twin = self._changed("canonical", state)
        if game.parts:
            self._check_parts(state)
        if game.swap_players and facts.player != CHANCE:
            self._check_exchange(self._changed("swap_players", state), facts.player)
        return facts

    def _check_exchange(self, twin: State, mover: int) -> None:
        """That the twin plays the same is for ``graph/twins.py`` to test."""
        if self._player(twin) != 1 - mover:
            message = "swap_players must give the turn to the other player"
            raise Mistake("swap_players", "swap_players", message)

    def _check_parts(self, state: State) -> None:
        """That they add up to the position is for ``engine/methods/nimbers.py`` to test."""
        count = self._ask("parts", state, out := array_for(self._game, PART_LIST))
        if not isinstance(count, int | np.integer) or not 0 <= count <= len(out):
            wanted = f"fill rows of `out` and return how many, from 0 to {len(out)}"
            raise Mistake("type", "parts", f"parts must {wanted}, not {quoted(count)}")

    def _player(self, state: State) -> int:
        player = self._ask("player", state)
        if not isinstance(player, _NUMBER) or player not in (0, 1, CHANCE):
            message = f"player must return 0 or 1, not {quoted(player)}; for dice, solver.CHANCE"
            raise Mistake("player", "player", message)
        if player == CHANCE and not self.has_chance:
            raise ChanceFound.of(self._game)
        return int(float(player))

    def _check_outcomes(self, state: State, moves: list[int]) -> None:
        if not moves:
            raise Mistake("chance", "moves", NO_OUTCOME)
        for move in moves if self._game.weight else ():
            if fault := weight_fault(self._ask("weight", state, np.int64(move))):
                raise Mistake("chance", "weight", f"for the move {move}, {fault}")

    def after(self, state: State, move: int) -> State:
        child = self._changed("play", state, np.int64(move))
        if self._game.priority:
            extra = [child] * self._sees_child
            priority = self._ask("priority", state, np.int64(move), *extra)
            if not isinstance(priority, int | np.integer | np.bool_):
                message = f"priority must return an integer, not {quoted(priority)}"
                raise Mistake("type", "priority", message)
        if self._game.is_noisy:
            self._ask("is_noisy", state, np.int64(move))
        return child

    def _ask(self, name: str, state: State, *others: Any) -> Any:
        """Call a function that may only read its states."""
        states = [state, *others[1:]]
        copies = [given.copy() for given in states]
        answer = self._call(name, copies[0], *others[:1], *copies[1:])
        if any(a.tobytes() != b.tobytes() for a, b in zip(states, copies, strict=True)):
            raise raised_by(name, StateChanged(), None)
        return answer

    def _changed(self, name: str, state: State, *others: Any) -> State:
        """Call a function that works in place."""
        copy = state.copy()
        returned = self._call(name, copy, *others)
        is_state = isinstance(returned, np.ndarray | list | tuple)
        if is_state and np.array_equal(copy, state) and not np.array_equal(returned, state):
            message = f"{name} returns a new state; it must change the one it is given, in place"
            raise Mistake("in_place", name, message)
        return copy

    def _listed(self, name: str, state: State) -> list[int]:
        limit = self._game.max_moves
        out = np.full(limit, UNWRITTEN)
        count = self._ask(name, state, out)
        if not isinstance(count, int | np.integer) or count < 0:
            message = f"{name} must fill `out` and return how many it wrote, not {quoted(count)}"
            raise Mistake("type", name, message)
        if count > limit:
            raise too_many_moves(name, int(count), limit)
        listed: list[int] = out[:count].tolist()
        if UNWRITTEN in listed:
            message = f"{name} returns {count}, but never writes out[{listed.index(UNWRITTEN)}]"
            raise Mistake("type", name, message)
        return listed

    def _candidates(self, state: State, moves: list[int]) -> list[int]:
        candidates = self._listed("candidates", state)
        if illegal := set(candidates) - set(moves):
            message = f"candidates lists {min(illegal)}, which is not a legal move"
            raise Mistake("candidates", "candidates", message)
        if moves and not candidates:
            message = "candidates lists nothing, which would end a game that is not over"
            raise Mistake("candidates", "candidates", message)
        return candidates

    def score(self, state: State) -> int:
        score, limit = _whole("score", self._ask("score", state)), self._game.max_score
        if abs(score) > limit:
            raise Mistake("max_score", "score", f"score is {score}, but max_score is {limit}")
        return score

    def _bounds(self, state: State) -> tuple[int, ...]:
        bounds = self._ask("bounds", state)
        if not isinstance(bounds, tuple) or len(bounds) != 2:
            message = f"bounds must return a tuple (least, most), not {quoted(bounds)}"
            raise Mistake("type", "bounds", message)
        return tuple(_whole("bounds", bound) for bound in bounds)

    def _key(self, state: State) -> tuple[int, ...] | None:
        key = self._ask("key", state)
        parts = key if isinstance(key, tuple) and len(key) == 2 else (key,)
        numbers = [_whole("key", part) for part in parts]
        if wide := [number for number in numbers if not -(2**63) <= number < 2**64]:
            message = f"key returns {wide[0].bit_length()} bits, and a word has 64; return a pair"
            raise Mistake("overflow", "key", message)
        words = tuple(map(word, numbers))
        return None if words in ((NO_KEY,), (NO_KEY, NO_KEY), (NO_KEY, 0)) else words

    def _try_the_rest(self, state: State) -> None:
        """The hooks whose answers cannot make a proof wrong, or cannot be tested here."""
        for name in self._functions:
            if name in ("is_forced", "reversible", "is_simultaneous"):
                self._ask(name, state)
            elif name.startswith("heuristic"):
                self.check_estimate(name, state)

    def check_estimate(self, name: str, state: State) -> None:
        estimate = self._ask(name, state)
        size = abs(float(estimate)) if isinstance(estimate, _NUMBER) else math.inf
        if size > MOST_ESTIMATE or (self._is_strict and math.isnan(size)):
            message = (
                f"{name} must return a number from -1 to 1, not {quoted(estimate)}; divide it by "
                "the most that it can be, or use solver.share(own, other)"
            )
            raise Mistake("heuristic", name, message)


def _whole(name: str, number: Any) -> int:
    if isinstance(number, int | np.integer | np.bool_):
        return int(number)
    if isinstance(number, float | np.floating) and number.is_integer():
        return int(number)
    advice = "; for half points, set score_scale=2" * (name == "score" and number is not None)
    raise Mistake("type", name, f"{name} must return an integer, not {quoted(number)}{advice}")


# What can be checked once the value is known. Values are the mover's, and in a win/loss game they
# carry the distance, as ``win_in`` gives it.


def final_value(game: Game, facts: Facts) -> int:
    return facts.score * (1 - 2 * facts.player) * (WIN if game.is_win_loss else 1)


def one_ply_earlier(game: Game, value: int) -> int:
    return value - (value > 0) + (value < 0) if game.is_win_loss else value


def value_in_words(game: Game, value: int) -> str:
    if not game.is_win_loss:
        return f"{value:+}"
    if abs(value) < WIN - PLIES_LIMIT:
        return {-1: "a loss", 0: "a draw", 1: "a win"}.get(value, f"{value:+}")
    plies = WIN - abs(value)
    return f"a {'win' if value > 0 else 'loss'} in {plies} {'ply' if plies == 1 else 'plies'}"


def check_bounds(game: Game, facts: Facts, value: int) -> None:
    if facts.bounds is None:
        return
    lower, upper = facts.bounds
    if game.is_win_loss:  # A plain 1 or -1 allows any distance.
        lower, upper = {-1: -WIN}.get(lower, lower), {1: WIN}.get(upper, upper)
    if not lower <= value <= upper:
        least, most, worth = (value_in_words(game, v) for v in (*facts.bounds, value))
        message = f"bounds says from {least} to {most}, but the mover's value is {worth}"
        raise Mistake("bounds", "bounds", message)


def check_candidates(
    game: Game, facts: Facts, values: Mapping[int, int], name_of: Callable[[int], str]
) -> None:
    best = max(values, key=values.__getitem__)
    kept = max(values[move] for move in facts.candidates or values)
    if kept < values[best]:
        worth, rest = value_in_words(game, values[best]), value_in_words(game, kept)
        message = f"candidates leaves out the best move: {name_of(best)} gives {worth}"
        raise Mistake("candidates", "candidates", f"{message}, and those it keeps at best {rest}")


def false_merger(game: Game, hook: str, value: int, other: str, other_value: int) -> Mistake:
    """Two positions that ``key`` or ``canonical`` treats as one have different values."""
    what = "key merges different positions" if hook == "key" else "canonical is a false symmetry"
    values = f"{value_in_words(game, value)} for the mover, but {other} is"
    banked = ", leaving out what is banked" * bool(game.banked)
    message = f"{what}: this one is {values} {value_in_words(game, other_value)}{banked}"
    return Mistake(hook, hook, message)


# Whether people can read and write the position and its moves.


def check_notation(game: Game, state: State, moves: list[int]) -> None:
    notation = game.notation
    if len(set(moves)) < len(moves):
        raise Mistake("duplicate", "moves", "moves lists the same move twice")
    if notation.move_name:
        names = [_notation_text(game, "move_name", state.copy(), move) for move in moves]
        if len(set(names)) < len(names):
            twice = quoted(max(names, key=names.count))
            raise _notation_mistake(game, "move_name", f"move_name calls two moves {twice}")
    if notation.draw:
        _notation_text(game, "draw", state.copy())
    if notation.board:
        _call_notation(game, "board", state.copy())
    if notation.format:
        text = _notation_text(game, "format", state.copy())
        if notation.parse and not np.array_equal(_call_notation(game, "parse", text), state):
            raise _notation_mistake(game, "parse", "parse does not read back what format writes")


def _call_notation(game: Game, name: str, *arguments: Any) -> Any:
    return Plain({name: getattr(game.notation, name)})(name, *arguments)


def _notation_text(game: Game, name: str, *arguments: Any) -> str:
    if not isinstance(text := _call_notation(game, name, *arguments), str):
        raise _notation_mistake(game, name, f"{name} must return text, not {type(text).__name__}")
    return text


def _notation_mistake(game: Game, name: str, message: str) -> Mistake:
    return Mistake("notation", name, message, definition(getattr(game.notation, name)))
