"""What fills the places in ``rules`` for one game: its functions, wrapped, and its constants."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from games.base.contract import (
    CHANCE,
    FIRST,
    SMALL_SCORE_LIMIT,
    Endgames,
    Game,
    Heuristic,
    Repetition,
    State,
    compared_size,
    values_ends,
)
from solver.binding.chance import has_chance
from solver.binding.check.callers import Function, functions_of, has_users_rules
from solver.binding.check.checks import (
    can_forget_history,
    counts_appearances,
)
from solver.binding.guards import (
    FORMS,
    guarded,
    is_wide_key,
    key_as_pair,
    on_zeros,
    sees_child,
    with_child,
)
from solver.core import rules
from solver.core.workspace import (
    POLICY_FEATURES,
    learns_order,
    needs_horizon,
    state_words,
)
from solver.jit.idioms.rewriting import cut_short
from solver.jit.intrinsics import copy_state, exact_word


def places_of(
    game: Game, heuristic: Heuristic | None, users: Mapping[str, Function]
) -> dict[str, Any]:
    """For a proof, or with a ``heuristic`` for a search. The ``users`` functions are guarded."""
    special = _estimating(game, heuristic) if heuristic else _proving(game)
    if with_chance := has_chance(game):  # A proof's hooks speak of sure values, not of means.
        special = special if heuristic else {"LEARNS_ORDER": learns_order(game)}
    if game.is_simultaneous:
        special |= _hooks(game, "is_simultaneous", "banked") | {"HAS_ROUNDS": True}
    if game.max_score > SMALL_SCORE_LIMIT and not heuristic:
        special |= {"HAS_LARGE_SCORES": True, "KEY_WORDS": 2}
    names = _required(game) | special
    names["IS_GUARDED"] = bool(users)
    for name, function in users.items():
        if (place := "successor" if name == "play" else name) in names:
            copies = FORMS[name].answer is None
            names[place] = guarded(game, name, function, names[place], copies=copies)
    if "moves" in users and _only_asks_if_over(game, names):
        some_moves = guarded(game, "moves", game.moves, cut_short(game.moves), is_cut_short=True)
        names |= {"HAS_SOME_MOVES": True, "some_moves": some_moves}
    return names | _chance(names["player"]) if with_chance else names


def _only_asks_if_over(game: Game, names: dict[str, Any]) -> bool:
    """Whether a proof will often need to know no more of a position than if it has a move."""
    is_filtered = names.get("HAS_CANDIDATES") or names.get("REPETITION_IS_FORBIDDEN")
    return game.is_win_loss and names.get("LEARNS_ORDER", False) and not is_filtered


def _cells(state: State) -> dict[str, Any]:
    weights_a_cell = max(4, min(POLICY_FEATURES // 2 // state.size, 32))
    is_board_of_words = state.itemsize == 8 and state.size > 4
    return {
        "CELLS": state.size,
        "CELL_BITS": 8 * state.itemsize,
        "CELL_VALUES": 1 << weights_a_cell.bit_length() - 1,
        "HAS_SMALL_CELLS": is_board_of_words and np.array_equal(state, state.astype(np.int8)),
    }


def _required(game: Game) -> dict[str, Any]:
    words, play = state_words(game), game.play

    def successor(state: State, move: int, child: State) -> None:
        copy_state(child, state, words)
        play(child, move)

    return {
        "MAX_MOVES": game.max_moves,
        "MAX_PLIES": game.max_plies,
        "MAX_SCORE": game.max_score,
        "STATE_WORDS": words,
        "KEY_WORDS": min(2, words),
        **_cells(game.initial),
        "player": game.player,
        "moves": game.moves,
        "successor": successor,
        "score": game.score,
        "bounds": game.bounds or rules.bounds,
        "is_drawn": game.is_drawn or rules.is_drawn,
        **{
            name: _on_a_copy(hook, words)
            for name, hook in _hooks(game, "canonical", "swap_players").items()
        },
        **(_counters(game) if game.counters else {}),
        "HAS_BOUNDS": game.bounds is not None,
        "IS_WIN_LOSS": game.is_win_loss,
        **_hooks(game, "weight"),
        **({"parts": on_zeros(game.parts)} if game.parts else {}),
        **(_priority(game.priority) if game.priority else {}),
        **(_repetition(game, game.repetition) if game.repetition else {}),
    }


def _on_a_copy(change: Callable[[State], None], words: int) -> Callable[[State, State], None]:
    def make_twin(state: State, twin: State) -> None:
        copy_state(twin, state, words)
        change(twin)

    return make_twin


def _chance(player: Callable[[State], int]) -> dict[str, Any]:
    def viewpoint(state: State) -> int:
        mover = player(state)
        return FIRST if mover == CHANCE else mover

    def is_chance(state: State) -> bool:
        return player(state) == CHANCE

    return {"HAS_CHANCE": True, "player": viewpoint, "is_chance": is_chance}


def _priority(priority: Callable[..., int]) -> dict[str, Any]:
    hook = with_child(priority)
    return {"HAS_PRIORITY": True, "PRIORITY_SEES_CHILD": sees_child(priority), "priority": hook}


def _counters(game: Game) -> dict[str, Any]:
    first, end = game.initial.size - game.counters, game.initial.size

    def zero_counters(state: State) -> None:
        for index in range(first, end):
            state.flat[index] = 0

    return {"zero_counters": zero_counters, "is_same_position": _starts_alike(first)}


def _starts_alike(size: int) -> Callable[[State, State], bool]:
    def compare(state: State, other: State) -> bool:
        difference = 0  # Neighbours differ in a cell or two, so stopping there would mispredict.
        for index in range(size):
            difference |= exact_word(state.flat[index] ^ other.flat[index])
        return difference == 0

    return compare


def _repetition(game: Game, repetition: Repetition) -> dict[str, Any]:
    return {
        "is_repetition": _starts_alike(compared_size(game)),
        "REPETITION_DRAWS": repetition.rule == "draw",
        "REPETITION_IS_FORBIDDEN": repetition.rule == "forbidden",
        "NEEDS_HORIZON": needs_horizon(game),
        "KEY_WORDS": 2,
        "reversible": repetition.reversible or rules.reversible,
        **({"COUNTS_APPEARANCES": True} if counts_appearances(game) else {}),
    }


def _hooks(game: Game, *names: str) -> dict[str, Any]:
    return {name: getattr(game, name) for name in names if getattr(game, name)}


def _proving(game: Game) -> dict[str, Any]:
    names: dict[str, Any] = {"LEARNS_ORDER": learns_order(game)}
    if game.repetition:  # A key may leave out what history needs, and a candidate may repeat.
        return names | {"HAS_SYMMETRY": bool(game.canonical) and can_forget_history(game)}
    names |= _hooks(game, "banked", "candidates") | {"HAS_CANDIDATES": game.candidates is not None}
    if game.key:
        names |= {"HAS_KEY": True, "KEY_WORDS": 1 + is_wide_key(game), "key": key_as_pair(game)}
    elif game.canonical:
        names |= {"HAS_SYMMETRY": True}
    if game.endgames:
        level, index = _endgame_level(game.endgames), game.endgames.index
        names |= {"HAS_ENDGAMES": True, "endgame_level": level, "endgame_index": index}
    return names


def _endgame_level(endgames: Endgames) -> Callable[[State], int]:
    """A position that the database does not cover lies beyond its last layer."""
    level, covers, beyond = endgames.level, endgames.covers, endgames.max_level + 1
    if covers is None:
        return level

    def covered_level(state: State) -> int:
        return level(state) if covers(state) else beyond

    return covered_level


def _estimating(game: Game, heuristic: Heuristic) -> dict[str, Any]:
    """A heuristic need not respect a game's key or symmetry, so only whole states are compared.

    Bounds would recognise wins, which a search calls exact, and it confirms no claim of a user's.
    """
    is_claim = has_users_rules(game) or "bounds" in functions_of(game, {}, only_users=True)
    return {
        "IS_ESTIMATING": True,
        "heuristic": heuristic,
        "HEURISTIC_VALUES_ENDS": values_ends(heuristic),
        **({"HAS_BOUNDS": False} if values_ends(heuristic) or is_claim else {}),
        **_hooks(game, "has_move", "is_noisy", "is_forced"),
    }
