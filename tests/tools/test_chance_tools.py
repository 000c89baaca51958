"""The tools on games with chance: Pig, and a solitaire with a loaded coin."""

import io
import math
import re
from collections import Counter

import numpy as np
import pytest

import solver
from solver.graph import expectation_table

PIG = solver.load("pig:6")

# The player takes a sure 0, or bets on a coin that wins 3 once in ten times and else loses 1.
# The bet is worth -0.6, and would be worth +1 if the weights were ignored.
BET = """
import numpy as np
import solver

def player(state):
    return solver.CHANCE if state[0] % 4 == 1 else state[0] // 4

def moves(state, out):
    out[0], out[1] = 0, 1
    return 0 if state[0] == 4 * PLAYERS else 2

def play(state, move):
    if state[0] % 4 == 1:
        state[1] += (3 if move else -1) * (1 - 2 * (state[0] // 4))
        state[0] += 3
    else:
        state[0] += 1 if move else 4

def make(name):
    return solver.Game(
        name=name,
        initial=np.zeros(2, np.int64),
        player=lambda state: 0 if state[0] == 4 * PLAYERS else player(state),
        moves=moves,
        play=play,
        score=lambda state: state[1],
        weight=lambda state, move: 1 if move else 9,
        max_score=4,
    )

game = make("bet")
"""


def bet_file(folder, players):
    path = folder / f"bet{players}.py"
    path.write_text(f"PLAYERS = {players}\n{BET}")
    return path


@pytest.fixture(scope="module")
def solitaire_file(tmp_path_factory):
    return bet_file(tmp_path_factory.mktemp("games"), 1)


@pytest.fixture(scope="module")
def solitaire(solitaire_file):
    return solver.load(solitaire_file)


def children(position):
    return [position.play(name) for name in position.moves]


def is_near_a_tenth(hits, trials):
    return abs(hits - trials / 10) < 4 * math.sqrt(trials * 0.09)


def test_counts_agree_with_a_naive_walk():
    layer, lines = [solver.read_position(PIG)], []
    for _ in range(7):
        lines.append(len(layer))
        layer = [child for each in layer for child in children(each)]
    assert solver.count(PIG, tree=True, depth=6).by_ply == tuple(lines)
    guess = solver.count(PIG, depth=6, samples=5000)
    assert abs(guess.total - sum(lines)) < 4 * guess.error

    seen, waiting = set(), [solver.read_position(PIG)]
    while waiting:
        if str(position := waiting.pop()) not in seen:
            seen.add(str(position))
            waiting += children(position)
    assert solver.count(PIG).total == len(seen)


@pytest.mark.parametrize("options", [{"tree": True}, {"samples": 10}])
def test_an_infinite_tree_needs_a_depth(options):
    with pytest.raises(solver.LimitError, match="infinite; give a depth"):
        solver.count(solver.load("pig"), **options)


def test_a_finite_tree_is_counted(solitaire):
    found = solver.count(solitaire, tree=True)
    assert (found.total, found.games) == (5, 3)


def test_samples_follow_the_weights(tmp_path):
    game = solver.load(bet_file(tmp_path, 2))
    states = solver.sample(game, 4000, moves=[1], min_ply=1, max_ply=1)
    assert {*states[:, 1]} == {3, -1} and is_near_a_tenth((states[:, 1] == 3).sum(), 4000)


@pytest.mark.parametrize("plies", [None, 1])
def test_a_match_rolls_by_the_weights_and_a_pair_shares_its_dice(tmp_path, plies):
    game = solver.load(bet_file(tmp_path, 2))
    played = solver.match(
        game, lambda _: 1, lambda _: 1, games=2000, moves=[1], opening_plies=plies
    )
    lines = [record.moves for record in played.records]
    assert lines[::2] == lines[1::2]
    assert is_near_a_tenth(Counter(line[0] for line in lines[::2])["1"], 1000)
    assert played.interval[1] - played.interval[0] < 0.05


def test_a_match_is_seeded_and_stops_at_its_limit():
    first, again, other = (solver.match(PIG, "random", "random", seed=n) for n in (1, 1, 2))
    assert first.records == again.records != other.records
    assert solver.match(solver.load("pig"), "random", "random", max_plies=9).unfinished == 100


def test_perfect_play_beats_random_play():
    assert solver.match(PIG, "perfect,ties=random", "random", games=400).interval[0] > 0.5


@pytest.mark.parametrize("spec", ["perfect", "perfect,ties=random", "depth=2", "mcts"])
def test_agents_weigh_the_outcomes(solitaire, spec):
    assert solver.agent(solitaire, spec)(solver.read_position(solitaire)) == "0"


@pytest.mark.parametrize("spec", ["random", "perfect", "depth=2", "mcts"])
def test_no_agent_rolls_the_dice(spec):
    with pytest.raises(solver.InputError, match="chance is to move"):
        solver.agent(PIG, spec)(solver.read_position(PIG, moves="roll"))


def test_labels_come_from_one_solve_or_from_the_store(monkeypatch):
    solves, expect = [], expectation_table.expect
    monkeypatch.setattr(
        expectation_table, "expect", lambda *given: solves.append(1) or expect(*given)
    )
    solution = solver.solve_all(PIG)
    labels = solver.label(PIG, solution.states)
    sides = [-1 if solver.Position(PIG, state).player == 1 else 1 for state in solution.states]
    assert np.allclose(labels.values * sides, solution.scores, rtol=0, atol=1e-9)
    for row in labels.as_dicts():
        assert row["moves"] == pytest.approx(solution.solve(row["position"]).moves)
    solver.db.build(PIG)
    assert np.allclose(solver.label(PIG, solution.states).move_values, labels.move_values)
    assert len(solves) == 3  # For solve_all, the first labels, and the build.
    unreachable = "1 1 0 first"
    assert solver.label(PIG, [unreachable]).values[0] == solver.solve(PIG, unreachable).value


def test_grading_leaves_out_the_rolls(solitaire):
    labels = solver.label(solitaire, ["0 0", "1 0", "4 3"])
    assert labels.values.tolist() == pytest.approx([0, -0.6, 3])
    found = solver.grade(lambda _: 1, labels)
    assert (found.positions, found.mean_regret) == (1, pytest.approx(0.6))
    labels = solver.label(PIG, solver.sample(PIG, 50))
    assert solver.grade(solver.agent(PIG, "perfect,ties=random"), labels).optimal_share == 1


def test_check_tests_the_expected_scores(solitaire, monkeypatch):
    found = solver.check(solitaire, effort=200)
    assert found.passed and found.solved == found.positions == 5
    assert "expected score" in str(found)
    monkeypatch.setattr(expectation_table, "value_between", lambda game, lower, upper: lower + 1)
    assert "expectiminimax" in solver.check(solitaire, effort=200).fault.message


def test_play_shows_seeded_rolls(command, monkeypatch, solitaire_file):
    def play(game, typed, *options):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        return command.text("play", game, *options)

    first, again, other = (
        play("pig:6", "hint\nroll\n" * 40, "--moves", "roll", "--seed", seed) for seed in (4, 4, 2)
    )
    assert first == again and "you can expect" in first and re.search(r"wins?\.\n$", first)
    assert re.findall("Chance plays (.)", first) != re.findall("Chance plays (.)", other)
    assert play(solitaire_file, "0\n").endswith("The score is 0.\n")


@pytest.mark.parametrize("moves", ["1. roll 4 hold 2. roll 3", "1. roll 2. 4 3. hold 4. roll 5. 3"])
def test_numbered_moves_may_include_rolls(moves):
    assert str(solver.read_position(PIG, moves=moves)) == "4 0 3 second"


def test_timing_against_theory(solitaire):
    (row,) = solver.time_against_theory(solitaire, seconds=60).rows
    assert {name: trial.value for name, trial in row.trials.items()} == dict.fromkeys(
        ["expectiminimax", "production"], pytest.approx(solver.solve(solitaire).value)
    )
    (endless,) = solver.time_against_theory(PIG, seconds=60).rows
    assert [trial.finished for trial in endless.trials.values()] == [False, True]
    assert endless.trials["production"].nodes == endless.reachable
    (row,) = solver.time_against_theory(PIG, depths=[6], seconds=60).rows
    assert row.trials["expectiminimax"].nodes == solver.count(PIG, depth=6, tree=True).total
    with pytest.raises(solver.InputError, match="by themselves"):
        solver.time_against_theory([PIG, "tictactoe"])


def test_the_other_tools_refuse_by_name(solitaire):
    for name, call in {
        "sweep": lambda: solver.sweep(PIG),
        "the normal form": lambda: solver.normal_form(PIG),
        "a certificate": lambda: solver.verify(PIG, "absent"),
        "a cluster": lambda: solver.label(PIG, [], cluster="local"),
    }.items():
        with pytest.raises(solver.InputError, match=f"^{name} cannot serve pig:6"):
            call()
    with pytest.raises(solver.InputError, match="a match needs two players"):
        solver.match(solitaire, "random", "random")
