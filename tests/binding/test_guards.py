"""A user's correct rules get the right value, and faulty ones one line, however rare the fault."""

import random

import numba
import numpy as np
import pytest

import solver
from solver.bits import bit, shift_right, word
from solver.jit import passes
from solver.jit.compiler import compile_function

import oracles


def moves(state, out):
    count = min(3, int(state[0]))
    for index in range(count):
        out[index] = index + 1
    return count


def play(state, move):
    state[0] -= move
    state[1] ^= 1


def take_away(heap, dtype=np.int64, **hooks):
    """Take 1 to 3, and the last to take wins."""
    rules = {"player": lambda state: state[1], "moves": moves, "play": play}
    rules["score"] = lambda state: 1 if state[1] == 1 else -1
    return solver.Game(initial=np.array([heap, 0], dtype), **rules | hooks)


def test_a_key_whose_range_the_compiler_can_see():
    game = take_away(21, np.uint8, key=lambda state: np.int64(state[0]) << 1 | np.int64(state[1]))
    result = solver.solve(game, all_moves=True)
    assert (result.value, result.plies, result.moves) == (1, 11, {"1": 1, "2": -1, "3": -1})


def test_a_small_word_in_a_game_with_cycles():
    """Without a key, the hash sees ``state[0] = x % 3`` as a word of two bits."""

    def step(state, move):
        state[0] = (state[0] + move) % 3
        state[1] ^= 1

    def steps(state, out):
        out[0], out[1] = 1, 2
        return 0 if state[0] == 0 else 2

    game = take_away(2, moves=steps, play=step, repetition=solver.Repetition())
    result = solver.solve(game, all_moves=True)
    assert (result.value, result.plies, result.moves) == (1, 1, {"1": 1, "2": -1})


def test_a_pair_of_no_keys_keeps_a_position_out_of_the_table():
    def key(state):
        return (solver.NO_KEY, solver.NO_KEY) if state[0] >= 150 else (state[0], state[1])

    result = solver.solve(take_away(160, key=key), all_moves=True)
    assert (result.plies, result.moves) == (80, {"1": -1, "2": -1, "3": -1})


def check(state):  # As is one of the package's own functions.
    return state[0] == 0


def test_a_helper_may_share_a_name_with_the_package():
    assert solver.check is not check

    def bounds(state):
        return (-1, 1) if check(state) else (-(10**9), solver.win_in(1))

    def score(state):  # To Numba this may return None.
        if state[1] == 1:
            return 1
        if state[1] == 0:
            return -1

    assert solver.solve(take_away(5, bounds=bounds, score=score)).plies == 3


BIG = word(0xBF58476D1CE4E5B9)
ARITHMETIC = {
    "product": (lambda x, out: (x % 3 + 2) * BIG >> 40, lambda x: word((x % 3 + 2) * BIG) >> 40),
    "sum": (lambda x, out: (x & 7) + (2**63 - 4) < 0, lambda x: x & 7 >= 4),
    "array": (lambda x, out: (out * 0 + (x & 3) + 2**62).sum() < 0, lambda x: True),
    "left": (lambda x, out: (1 << x) ^ bit(x + 1), lambda x: word(3 << x)),
    "right": (lambda x, out: (BIG >> x) + shift_right(7, x), lambda x: (BIG >> x) + (7 >> x)),
}


@pytest.mark.parametrize("name", ARITHMETIC)
def test_arithmetic_wraps(name):
    function, truth = ARITHMETIC[name]
    compiled = compile_function(function, [numba.int64, numba.int64[::1]])
    assert [compiled(x, np.zeros(2, np.int64)) for x in range(70)] == [*map(truth, range(70))]


def test_a_rule_wraps_in_a_users_own_compiled_code():
    kernels = solver.compile(take_away(1, score=lambda state: (state[0] % 3 + 2) * BIG >> 63))
    score = numba.njit(lambda state: kernels.score(state))
    assert [score(np.array([n, 0])) for n in range(3)] == [word(n * BIG) >> 63 for n in (2, 3, 4)]


# The first number chooses a fault, which comes only after seven times the move 7.
FAULT, PLY, PLAYER, SEVENS, SPARE = range(5)
TABLE = np.ones(4, np.int64)


def endless(number):
    return number if number < 0 else endless(number + 1) * 3 % (number + 7)


def rare_moves(state, out):
    fault = state[FAULT] if state[SEVENS] == 7 else 0
    count = 0 if state[PLY] == 8 else 300 if fault == 1 else 10**8 if fault == 2 else 8
    for move in range(count):
        out[move] = move
    return -1 if fault == 3 else count


def rare_play(state, move):
    fault, far = state[FAULT] if state[SEVENS] == 7 else 0, np.int64(state[SEVENS]) * 10**8
    if fault == 4:
        state[SPARE] = TABLE[far]
    elif fault == 5:
        state[far] = 1
    elif fault == 6:
        state[state[SEVENS] - 2] = 1
    elif fault == 7:
        state.flat[far] = 1
    elif fault == 8:
        state[SPARE] = 1 // state[SPARE]
    elif fault == 9:
        raise ValueError("a bad line")
    elif fault == 10:
        state[SEVENS] += 121
    elif fault == 11:
        state[SEVENS:] += 121
    elif fault == 12:
        state[SEVENS:] = TABLE[:2] * 200
    elif fault == 13:
        state[SPARE] = endless(far) % 2
    elif fault == 14:
        state[PLAYER] = 7
    state.flat[SEVENS - len(state)] = state[SEVENS] + 1 if move == 7 else 0
    state[PLY] += 1


def rare_score(state):
    fault = state[FAULT] if state[SEVENS] == 8 else 0
    return 99 if fault == 15 else 0.5 if fault == 16 else -1


RARE = solver.Game(
    name="rare",
    initial=np.zeros(5, np.int8),
    player=lambda state: state[PLAYER],
    moves=rare_moves,
    play=rare_play,
    score=rare_score,
    max_score=5,
)
FAULTS = {
    1: "moves finds too many moves: 300",
    2: "moves finds too many moves: over",
    3: "moves must fill `out` and return how many it wrote, not '-1'",
    **dict.fromkeys((4, 5, 6, 7), "play uses an index out of range"),
    8: "play raises ZeroDivisionError",
    9: "play raises ValueError (a bad line)",
    **dict.fromkeys((10, 11, 12), "play overflows a type that is too small"),
    13: "play raises RecursionError",
    14: "player must return 0 or 1, not '7'",
    15: "score is 99, but max_score is 5",
    16: "score must return an integer, not '0.5'",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_on_one_rare_line(fault):
    with pytest.raises(solver.RulesError) as refusal:
        solver.solve(RARE, [fault, 0, 0, 0, 0])
    message = str(refusal.value)
    assert FAULTS[fault] in message and f'The position is "{fault} ' in message
    assert message.startswith("rare: test_guards.py, line ") and "\n" not in message


@pytest.mark.parametrize(
    "verb",
    [
        solver.count,
        pytest.param(solver.solve_all, marks=pytest.mark.slow),
        pytest.param(lambda *given: solver.search(*given, depth=9), marks=pytest.mark.slow),
        pytest.param(lambda game, state: solver.label(game, [state]), marks=pytest.mark.slow),
    ],
)
def test_every_verb_is_guarded(verb):
    with pytest.raises(solver.RulesError, match=r'index out of range.*"5 7 0 7 0"'):
        verb(RARE, [5, 0, 0, 0, 0])


def test_a_move_that_is_typed_may_not_overflow_the_state():
    with pytest.raises(solver.RulesError, match=r'overflows int8.*"10 7 0 7 0"'):
        solver.read_position(RARE, [10, 7, 0, 7, 0], moves="7")


def test_the_command_gives_status_2(command, tmp_path):
    (tmp_path / "rare.py").write_text("from test_guards import RARE as game")
    assert "player must" in command.error("solve", tmp_path / "rare.py", "--position", "1 0 7 0 0")


def test_crossed_bounds_are_never_a_result():
    def bounds(state):
        if state[0] == 1000:
            return 1, -1
        return (solver.win_in(3), 1) if state[0] == 2001 else (-1, 1)

    game = take_away(9, bounds=bounds)
    with pytest.raises(solver.RulesError, match=r'bounds cross, so what bounds says.*"1000 1"'):
        solver.solve(game, [1001, 0])
    assert solver.solve(game).value == oracles.Oracle().value(solver.read_position(game))


def throw(sides):
    return random.randrange(sides)


GENERATOR, choose = np.random.default_rng(0), np.random.randint


@pytest.mark.parametrize(
    ("score", "source"),
    [
        (lambda state: 2 * np.random.randint(2) - 1, "np.random.randint"),
        (lambda state: throw(2), "random.randrange"),
        (lambda state: GENERATOR.integers(2), "GENERATOR"),
        (lambda state: choose(2), "choose"),
    ],
)
def test_randomness_is_refused_by_name(score, source):
    game = take_away(3, score=score)
    with pytest.raises(solver.RulesError, match=rf"score uses randomness \({source}\)"):
        solver.solve(game)
    assert solver.check(game).fault.kind == "random"


def test_advice_may_be_random():
    assert solver.Solver(take_away(3, priority=lambda state, move: throw(9)))


def test_a_workspace_too_large_for_a_record():
    with pytest.raises(solver.LimitError, match="max_moves times max_plies"):
        solver.solve(take_away(3, max_moves=4096, max_plies=10_000))


def broken(*arguments, **options):
    raise AttributeError("Numba has changed")


def test_a_failure_of_the_compiler_is_not_blamed_on_the_game(monkeypatch):
    monkeypatch.setattr(passes.Pipeline, "compile_extra", broken)
    game = take_away(3, score=lambda state: 0 * 77)  # No other test has compiled this.
    with pytest.raises(solver.SolverError, match="The game is not at fault") as refusal:
        solver.solve(game)
    assert not isinstance(refusal.value, solver.RulesError)
