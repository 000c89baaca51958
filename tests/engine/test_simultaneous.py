"""Simultaneous moves: values against a linear program at each position, and what stays hidden."""

import io
import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import solver
from solver.graph import matrices

from helpers import ROOT, random_game
from simultaneous_games import (
    backed_up,
    cells,
    generated,
    linear_program,
    naive_solver,
    one_round,
)

RPS = [[0, -1, 1], [1, 0, -1], [-1, 1, 0]]
GOOFSPIEL = solver.load("goofspiel:4")
SLOW_SEEDS = [pytest.param(seed, marks=pytest.mark.slow) for seed in range(100, 160)]


def for_first(result):
    return -result.value if result.position.player == 1 else result.value


def positions_of(game, games=8):
    met = (each for seed in range(games) for each in random_game(game, seed, 40))
    return [*{each.state.tobytes(): each for each in met if not each.hidden_from}.values()]


def assert_right(result, value_of):
    position = result.position
    assert result.exact and for_first(result) == pytest.approx(value_of(position), abs=1e-9)
    assert (result.strategies is not None) == position.is_simultaneous
    if result.strategies:
        payoffs = cells(position, value_of) * (1 - 2 * position.player)
        half = position.play(next(iter(position.moves)))
        own, other = ([result.strategies[p.player][n] for n in p.moves] for p in (position, half))
        assert min(own + other) >= 0 and [sum(own), sum(other)] == pytest.approx([1, 1], abs=1e-12)
        assert (own @ payoffs).min() >= result.lower - 1e-9
        assert (payoffs @ other).max() <= result.upper + 1e-9
        assert [*result.moves.values()] == pytest.approx(payoffs @ other, abs=1e-9)


@pytest.mark.parametrize("seed", [0, 3, 4, *SLOW_SEEDS])
def test_generated_games(seed):
    game = generated(seed, banks=seed % 2)
    value_of, prover, positions = naive_solver(game), solver.Solver(game), positions_of(game)
    for position in positions:
        assert_right(result := prover.solve(position), value_of)
        assert not result.trusted
    labels = solver.label(game, positions)
    for position, row in zip(positions, labels.as_dicts(), strict=True):
        assert row["value"] == pytest.approx(prover.solve(position).value, abs=1e-9)
        assert row["moves"] == pytest.approx(prover.solve(position).moves, abs=1e-9)


@pytest.mark.parametrize("seed", [2, *SLOW_SEEDS[:20]])
def test_generated_games_with_cycles(seed):
    """Every cycle may end by chance, so only the true values follow from each other."""
    prover = solver.Solver(game := generated(seed, can_cycle=True))

    def value_of(position):
        return for_first(prover.solve(position))

    for position in positions_of(game):
        assert_right(prover.solve(position), value_of)
        assert value_of(position) == pytest.approx(backed_up(position, value_of), abs=1e-9)


def replaying(payoffs):
    """A cell worth 0 starts the round again."""
    payoffs = np.array(payoffs)

    def play(state, move):
        state[int(state[0] >= 0)] = move
        if state[1] >= 0 and payoffs[state[0], state[1]] == 0:
            state[:] = -1

    return one_round(payoffs, play=play)


def test_a_round_that_is_played_again():
    value = solver.solve(replaying([[0, 2, -1], [-3, 0, 1], [1, -1, 0]])).value
    assert linear_program(np.array([[0, 2, -1], [-3, 0, 1], [1, -1, 0]]) + value * np.eye(3)) == (
        pytest.approx(value, abs=1e-9)
    )
    assert solver.solve(replaying(RPS)).value == 0
    assert solver.solve(replaying([[0, 0], [1, 1]])).strategies[0] == {"0": 0, "1": 1}
    with pytest.warns(RuntimeWarning, match="cannot meet"):
        result = solver.solve(replaying([[0, 0], [0, 0]]))
    assert (result.lower, result.upper, result.exact) == (-1, 1, False)


@pytest.mark.parametrize(
    ("name", "position", "value"),
    [
        ("goofspiel:13", "first 2 4, second 1 3, deck 12 13", 313 / 25),
        ("goofspiel:4", "first 2 3 4, second 1 2 3, deck 1 2 3", 161291 / 43560),
        ("goofspiel:5", "first 2 3 4 5, second 1 2 3 4, deck 1 2 3 4", 5.125285017453476),
        (
            "goofspiel:4,order=ascending",
            "first 1 2 3 second 2 3 4 deck 2 3 4 lead 1",
            -4.306846999155,
        ),
    ],
)
def test_known_values_of_goofspiel(name, position, value):
    assert solver.solve(solver.load(name), position).value == pytest.approx(value, abs=1e-11)


@pytest.mark.parametrize("name", ["goofspiel:4", "oshi-zumo:7,1"])
def test_the_built_in_games(name):
    game = solver.load(name)
    value_of, prover = naive_solver(game), solver.Solver(game)
    for position in positions_of(game, 4)[1:]:
        assert_right(prover.solve(position), value_of)
        assert str(solver.read_position(game, position.draw())) == str(position)
    assert solver.check(game, effort=300).passed


def test_matrices_against_a_linear_program():
    chance = np.random.default_rng(0)
    for trial in range(150):
        shape, spread = chance.integers(1, 4 + trial // 6, 2), chance.choice([1, 2, 1000])
        payoffs = chance.integers(-spread, spread + 1, shape) / spread
        mixes, value = matrices.mixes_of(payoffs, payoffs), linear_program(payoffs)
        assert [mixes.lower, mixes.upper] == pytest.approx([value] * 2, abs=1e-9)
        assert mixes.lower <= mixes.upper


def test_a_matrix_that_the_simplex_fails_goes_to_highs(monkeypatch):
    monkeypatch.setattr(matrices, "_PIVOTS_A_STRATEGY", 0)
    matrices.compiled.cache_clear()
    try:
        position = "first 2 3 4, second 1 2 3, deck 1 2 3"
        assert solver.solve(GOOFSPIEL, position).value == pytest.approx(161291 / 43560, abs=1e-9)
    finally:
        matrices.compiled.cache_clear()


def test_a_false_canonical_is_left_out():
    game = generated(3, banks=True)
    value_of, game = naive_solver(game), replace(game, banked=None)
    with pytest.warns(RuntimeWarning, match="canonical says is false"):
        assert_right(solver.solve(game), value_of)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ({"player": lambda state: 0}, "the opponent is not to move"),
        ({"moves": lambda state: range((3 - (state[0] == 2)) * (state[1] < 0))}, "other moves"),
    ],
)
def test_moves_that_make_no_matrix(rule, words):
    with pytest.raises(solver.RulesError, match=f'{words}.* The position is "-1 -1"'):
        solver.solve(one_round(RPS, **rule))


# What is hidden.


def test_the_second_mover_is_told_nothing():
    start = solver.read_position(GOOFSPIEL, moves="3 4 1 2")
    results = [solver.solve(GOOFSPIEL, start.play(card)) for card in start.moves]
    assert all((each.moves, each.value) == (results[0].moves, results[0].value) for each in results)
    assert results[0].value == pytest.approx(-solver.solve(GOOFSPIEL, start).value)
    replies = [solver.agent(GOOFSPIEL, "perfect", seed=5) for _ in start.moves]
    lines = [
        [reply(start.play(c)) for _ in range(9)]
        for reply, c in zip(replies, start.moves, strict=True)
    ]
    assert len({*map(tuple, lines)}) == 1 < len({*lines[0]})
    with pytest.raises(solver.InputError, match="give both"):
        solver.label(GOOFSPIEL, [start.play("1")])


def test_peeking_gains_nothing_in_a_match():
    game, seen = one_round(RPS), Counter()

    def cheat(position):
        seen[str(position)] += 1
        return (position.state[0] + 1) % 3

    match = solver.match(game, cheat, "perfect", games=300)
    assert seen.keys() == {"-1 -1", "0 -1"} and abs(match.mean_margin) < 0.2


def test_play_shows_the_engines_move_only_afterwards(command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n1\nquit\n"))
    before, after = command.text("play", "oshi-zumo:9,2", "--side", "second").split("expect")
    assert "has chosen" in before and "bid" not in before and "plays" not in before
    assert "The engine plays" in after


def test_samples_are_of_whole_rounds():
    assert not solver.sample(GOOFSPIEL, 200)[:, 4].any()


@pytest.mark.parametrize(
    "arguments",
    [
        "search --depth 2",
        "search --algorithm expectiminimax --depth 2",
        "solve --outcome-only",
        "solve --certificate FILE",
        "solve --checkpoint FILE",
        "solve --profile",
        "tree --depth 2",
        "play --depth 2",
        "match mcts random",
        "match depth=2 random",
    ],
)
def test_what_cannot_serve_says_so(command, tmp_path, arguments):
    verb, *rest = arguments.replace("FILE", str(tmp_path / "file")).split()
    assert "which has simultaneous moves" in command.error(verb, "goofspiel:3", *rest)


def test_nor_can_the_kernels_or_grading():
    for call in (
        lambda: solver.compile(GOOFSPIEL),
        lambda: solver.grade(solver.agent(GOOFSPIEL, "random"), solver.label(GOOFSPIEL, [None])),
    ):
        with pytest.raises(solver.InputError, match="simultaneous moves"):
            call()


# Stored solutions.


def test_a_stored_solution_answers_and_notices_an_edit():
    game = generated(3, banks=True)
    solver.db.build(game)
    for position in positions_of(game, 2):
        assert_right(result := solver.solve(game, position), naive_solver(game))
        assert result.nodes == 0
    in_turns = replace(game, is_simultaneous=lambda state: False)
    assert solver.solve(in_turns).nodes > 0 and solver.db.verify(game)


def test_the_fixture_keeps_opening(command, tmp_path):
    shutil.copytree(ROOT / "tests" / "fixtures" / "rounds-3", tmp_path / "databases")
    for name, moves in ("goofspiel:3", "1 3 1"), ("oshi-zumo:4,1", "3 1"):
        found, game = command.json("solve", name, "--moves", moves), solver.load(name)
        right = naive_solver(game)(solver.read_position(game, moves=moves))
        assert (found["value"], found["nodes"]) == (pytest.approx(right), 0)
        command.text("db", "verify", name)


@pytest.mark.parametrize(
    ("name", "ours", "moves"),
    [
        ("goofspiel(num_cards=4,returns_type=point_difference)", "goofspiel:4", [2, 3, 0]),
        ("oshi_zumo(coins=6,size=1,min_bid=1)", "oshi-zumo:6,1", [3, 1]),
    ],
)
def test_open_spiels_games_agree(name, ours, moves):
    pytest.importorskip("pyspiel")
    game, is_cards = solver.load(f"open_spiel:{name}"), "goof" in name
    position = solver.read_position(game)
    for move in moves:
        position = position.after(move)
    own = solver.solve(solver.load(ours), moves=[move + is_cards for move in moves])
    assert solver.solve(game, position).value * (1 + is_cards) == pytest.approx(own.value, abs=1e-9)


def test_open_spiels_matrix_games():
    pytest.importorskip("pyspiel")
    first, _ = solver.solve(solver.load("open_spiel:matrix_brps")).strategies
    assert first == pytest.approx({"Rock": 1 / 16, "Paper": 10 / 16, "Scissors": 5 / 16})
