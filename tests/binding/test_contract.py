"""``Repetition(compared=)`` and ``counters``, against a solver that plays the rules as written."""

import contextlib
import dataclasses
import random

import numpy as np
import pytest

import solver
from solver.binding.check import checks
from solver.engine.proof import Proof
from solver.graph import solution_table

from helpers import run_python

SEED, NODE, EXTRA = range(3)
NODES = 4


def literal(game, state, earlier=()):
    """The first player's score, and the plies left. The third appearance is a draw."""
    out, repetition = np.zeros(game.max_moves, np.int64), game.repetition
    count = game.moves(state, out)
    if count == 0:
        return int(game.score(state)), 0
    here = tuple(state[: (repetition and repetition.compared) or len(state) - game.counters])
    if (repetition and earlier.count(here) >= 2) or (game.is_drawn and game.is_drawn(state)):
        return 0, 0
    ends, side = [], 1 - 2 * game.player(state)
    for move in out[:count]:
        game.play(child := state.copy(), move)
        score, plies = literal(game, child, (*earlier, here))
        ends.append((score, plies + 1))
    return max(ends, key=lambda end: side * end[0] * (1000 - end[1] * game.is_win_loss))


def expected(position):
    """The mover's value, and the distance that a result should have."""
    game = position.game
    size = (game.repetition and game.repetition.compared) or position.state.size - game.counters
    score, plies = literal(game, position.state, tuple(tuple(s[:size]) for s in position.history))
    return score * (1 - 2 * position.player), plies if score and game.is_win_loss else None


def assert_right(result):
    root = result.position
    assert (result.value, result.plies) == expected(root), (str(root), root.history)
    for name, value in result.moves.items():
        child = root.play(name)
        assert value == expected(child)[0] * (1 if child.player == root.player else -1)
    end = solver.read_position(root.game, root, moves=result.line)
    assert (end.score or 0) * (1 - 2 * root.player) == result.value


def scramble(state, salt):
    mixed = (state[SEED] * 7919 + state[NODE] * 613 + salt * 37) % 1_000_003
    return (mixed * mixed + 12_345) % 1_000_003 * 48_271 % 999_983


def graphs(extra, most=1, **settings):
    """Random graphs with cycles. The last number ``matters`` to the moves, or is a ``clock``."""
    weight, is_clock = 50 * (extra == "matters"), extra == "clock"

    def moves(state, out):
        out[0], out[1] = 0, 1
        salt = weight * state[EXTRA]
        return 0 if scramble(state, salt + 1) % 5 == 0 else 1 + scramble(state, salt + 2) % 2

    def play(state, move):
        luck = scramble(state, weight * state[EXTRA] + 3 + move)
        state[NODE] = luck % NODES
        if is_clock:  # It jumps, and a move that can be undone may reset it.
            state[EXTRA] = 0 if luck % 7 < 2 else state[EXTRA] + 1 + luck % 3 // 2
        elif weight:
            state[EXTRA] = luck // 11 % (2 + state[SEED] % 2)

    return solver.Game(
        initial=np.zeros(3, np.int64),
        player=lambda state: scramble(state, weight * state[EXTRA] + 9) % 2,
        moves=moves,
        play=play,
        score=lambda state: scramble(state, 0) % (2 * most + 1) - most,
        max_moves=2,
        max_plies=40,
        max_score=most,
        heuristics={"none": lambda state: 0.0},
        **{"repetition": solver.Repetition(), **settings},
    )


IN_PART = {"repetition": solver.Repetition(compared=2)}
CLOCKED = {"counters": 1, "is_drawn": lambda state: state[EXTRA] >= 2 + state[NODE]}
FAMILIES = [
    pytest.param(graphs("matters", **IN_PART), id="compared"),
    pytest.param(graphs("clock", **CLOCKED), id="clock"),
    pytest.param(graphs("unused", 5), id="margins"),
    pytest.param(graphs("matters", 5, **IN_PART), id="compared margins", marks=pytest.mark.slow),
    pytest.param(graphs("clock", 5, **CLOCKED), id="clock margins", marks=pytest.mark.slow),
    pytest.param(graphs("matters", counters=1), id="false counters", marks=pytest.mark.slow),
]


def random_game(game, seed):
    """The first positions of one, each with its history."""
    position, chance = solver.read_position(game, [seed, 0, 0]), random.Random(seed)
    for _ in range(6):
        yield position
        if position.is_over:
            return
        position = position.play(chance.choice([*position.moves]))


@pytest.mark.parametrize("game", FAMILIES)
def test_solve_plays_the_rule_as_written(game):
    prover = solver.Solver(game)
    for seed in range(150):
        for position in random_game(game, seed):
            assert_right(prover.solve(position, all_moves=True))


@pytest.mark.parametrize("game", FAMILIES)
@pytest.mark.parametrize("seeds", [50, pytest.param(150, marks=pytest.mark.slow)])
def test_a_solution_is_right_or_refuses(game, seeds):
    wins = 0
    for seed in range(seeds):
        with contextlib.suppress(solver.InputError, solver.RulesError):
            solution = solver.solve_all(game, [seed, 0, 0])
            for position in random_game(game, seed):
                with contextlib.suppress(solver.InputError):
                    assert_right(result := solution.solve(position, all_moves=seed % 2))
                    wins += bool(result.value and result.line)
    assert wins > seeds // 30  # Refusing everything would pass otherwise.


@pytest.mark.slow
def test_an_exact_search_plays_the_rule_as_written():
    searcher = solver.Searcher(game := graphs("matters", **IN_PART))
    for seed in range(150):
        for position in random_game(game, seed):
            result = searcher.search(position, depth=2 * NODES + 1)
            assert result.exact and (result.value, result.plies) == expected(position)


def one_move(state, out):
    out[0] = 0
    return int(state[0] != 3)


def go_round(state, move):
    state[0] = 3 if state[0] == 0 and state[1] == 1 else (state[0] + 1) % 3
    state[1] ^= 1


# The first board comes back with the other player to move, and then the game is won.
ONE_LAP = solver.Game(
    initial=np.array([0, 0]),
    player=lambda state: state[1],
    moves=one_move,
    play=go_round,
    score=lambda state: 1,
    repetition=solver.Repetition(compared=1),
)


def test_a_second_appearance_is_no_draw():
    for result in (solver.solve(ONE_LAP), solver.solve_all(ONE_LAP).solve()):
        assert (result.value, result.plies) == (1, 4)
    assert solver.check(ONE_LAP, effort=100).solved == 5


def test_going_round_may_win_by_resetting_a_counter():
    """From 0 the way out is 2 and 3, but the count runs out unless a visit to 1 resets it."""

    def moves(state, out):
        out[0], out[1] = (1, 0, 3, 0)[state[0]], 2
        return (2, 1, 1, 0)[state[0]]

    def play(state, move):
        state[0], state[1] = move, 0 if move == 1 else state[1] + 1

    game = solver.Game(
        initial=np.array([0, 3]),
        player=lambda state: 0,
        moves=moves,
        play=play,
        score=lambda state: 1,
        repetition=solver.Repetition(),
        is_drawn=lambda state: state[1] >= 4,
        counters=1,
    )
    assert solver.solve(game).line == ("1", "0", "2", "3")
    solver.db.build(game)
    assert solver.solve(game).line == ("1", "0", "2", "3")


def test_check_compares_the_search_with_minimax(monkeypatch):
    prove = Proof.run

    def slower(*arguments):
        result = prove(*arguments)
        return dataclasses.replace(result, plies=result.plies + (result.plies == 3))

    monkeypatch.setattr(Proof, "run", slower)
    fault = solver.check(ONE_LAP, effort=100).fault
    assert (fault.kind, fault.moves) == ("search", ("0",))
    assert "a loss in 4 plies for the mover, but plain minimax finds a loss in 3" in fault.message


def test_check_finds_a_false_reversible():
    forgetful = solver.Repetition(compared=1, reversible=lambda state: 2)
    assert (
        solver.check(dataclasses.replace(ONE_LAP, repetition=forgetful)).fault.kind == "reversible"
    )


def test_a_stored_margin_survives_a_pass_by_each_player():
    def moves(state, out):
        out[0], out[1] = min(state[0], 1), 1
        return 0 if state[0] == 3 else 1 + (state[0] + state[1] == 0)

    def play(state, move):
        state[0] += move
        state[1] ^= 1

    rules = {"moves": moves, "play": play, "score": lambda state: 2, "max_score": 2}
    solver.db.build(game := dataclasses.replace(ONE_LAP, repetition=solver.Repetition(), **rules))
    result = solver.solve(game, moves="0 0")
    assert (result.value, result.line, result.nodes) == (2, ("1", "1", "1"), 0)


def take_away(misuse):
    """Take 1 or 2 from 10, which is won in 7 plies. The last number counts moves."""
    in_moves, in_play, is_down = misuse == "moves", misuse == "play", misuse == "is_drawn"
    limit = 4 if misuse == "limit" else 20

    def moves(state, out):
        out[0], out[1] = 1, 2
        return 0 if in_moves and state[2] >= 4 else min(2, state[0])

    def play(state, move):
        state[0] -= move + (in_play and state[0] == 3 and state[2] == 7)
        state[1] ^= 1
        state[2] += -1 if is_down else 1

    return solver.Game(
        initial=np.array([10, 0, 20 * is_down]),
        player=lambda state: state[1],
        moves=moves,
        play=play,
        score=lambda state: 0 if state[0] else 2 * state[1] - 1,
        counters=1,
        is_drawn=lambda state: state[2] <= 0 if is_down else state[2] >= limit,
    )


@pytest.mark.parametrize(
    "function", ["moves", *(pytest.param(f, marks=pytest.mark.slow) for f in ("play", "is_drawn"))]
)
def test_misused_counters_are_refused_and_never_change_an_answer(function, monkeypatch):
    game = take_away(function)
    for verb in (solver.db.build, solver.solve_all, solver.count):
        with pytest.raises(solver.RulesError, match=f"{function} .* counters"):
            verb(game)
    fault = solver.check(game, effort=1000).fault
    assert (fault.kind, fault.function) == ("counters", function)

    with monkeypatch.context() as patch:  # Stored files need not have been audited.
        patch.setattr(solution_table, "has_unproven_counters", lambda game: False)
        solver.db.build(game)
    assert_right(solver.solve(game, all_moves=True))


def test_sound_counters_are_counted_and_stored():
    game = take_away(None)
    assert (solver.count(game).total, solver.db.build(game).entries) == (20, 20)
    assert_right(result := solver.solve(game, all_moves=True))
    assert (result.plies, result.nodes) == (7, 0)


@pytest.mark.slow
def test_counts_allow_for_a_draw_by_counters():
    game = take_away("limit")
    assert solver.count(game, tree=True).by_ply == (1, 2, 4, 8, 16)
    with pytest.raises(solver.RulesError, match="out of reach"):
        solver.count(game)


def test_built_in_games_keep_the_first_return_as_a_draw():
    assert not any(checks.counts_appearances(solver.load(name)) for name in ("chess", "checkers"))


def test_rows_work_as_plain_python():
    script = (
        "import solver; game = solver.load('kalah:2,2'); start = solver.read_position(game);"
        "print(solver.count(game).total, solver.db.build(game, start).entries,"
        "solver.solve_all(game).solve().value, solver.label(game, [start]).values[0]);"
        "assert solver.check(game, effort=100).passed"
    )
    game = solver.load("kalah:2,2")
    positions, value = str(solver.count(game).total), str(solver.solve(game).value)
    assert run_python("-c", script, NUMBA_DISABLE_JIT=1).split() == [*[positions] * 2, *[value] * 2]
