"""A hook's false claim is refused, a true one confirmed, and one in doubt named in the result."""

import dataclasses
import functools

import numpy as np
import pytest

import solver
from solver.engine import claims

from helpers import ROOT

EXAMPLES = ROOT / "scripts" / "examples"
NIM = dataclasses.replace(solver.load(f"{EXAMPLES / 'nim.py'}:3,4,5"), max_moves=64)
FAR_FROM_THE_START = "16 15 31 0"  # A loss, since 16 ^ 15 ^ 31 is 0.


def short_key(state):  # Four bits a heap are enough from the start.
    return state[0] | state[1] << 4 | state[2] << 8 | state[3] << 12


def sound_key(state):
    return state[0] | state[1] << 8 | state[2] << 16 | state[3] << 24


def caps_a_heap(state):
    state[0] = min(state[0], 15)


def large_heaps_win(state):
    return (1, 1) if state[0] > 15 else (-1, 1)


@pytest.fixture(autouse=True)
def long_moment(monkeypatch):
    """What these tests show must not depend on the machine's speed."""
    for name in ("_MOMENT", "_TESTING", "_FUND", "_MAX_SCORE_MOMENT"):
        monkeypatch.setattr(claims, name, 100)


@pytest.fixture
def hopeless(monkeypatch):
    """As if the bare rules were too slow to prove the root."""
    monkeypatch.setattr(claims, "_HOPELESS_NODES", 0)


@pytest.mark.parametrize(
    ("name", "hook"), [("key", short_key), ("canonical", caps_a_heap), ("bounds", large_heaps_win)]
)
def test_a_claim_that_is_false_only_far_from_the_start(name, hook):
    game = dataclasses.replace(NIM, **{name: hook})
    assert solver.solve(game).trusted == ()
    with pytest.raises(solver.RulesError, match=f"what {name} says is false"):
        solver.solve(game, FAR_FROM_THE_START, threads=1)


@pytest.mark.parametrize(
    "verb",
    [
        lambda game, _: solver.label(game, ["1 1 1 0", FAR_FROM_THE_START], threads=1),
        lambda game, folder: solver.solve(game, FAR_FROM_THE_START, checkpoint=folder),
        lambda game, folder: solver.solve(
            game, FAR_FROM_THE_START, certificate=folder / "nim.cert", trust="key", threads=1
        ),
        pytest.param(
            lambda game, _: solver.solve(game, FAR_FROM_THE_START, profile=True),
            marks=pytest.mark.slow,
        ),
        pytest.param(
            lambda game, _: solver.sweep(
                game, FAR_FROM_THE_START, tables="1MB", algorithms="solve"
            ),
            marks=pytest.mark.slow,
        ),
    ],
)
def test_every_verb_confirms(verb, tmp_path):
    with pytest.raises(solver.RulesError, match="what key says is false"):
        verb(dataclasses.replace(NIM, key=short_key), tmp_path)
    assert not (tmp_path / "nim.cert").exists()


def test_a_picture_of_a_proof_is_confirmed():
    game = dataclasses.replace(NIM, bounds=lambda state: (-1, -1 if state[0] == 7 else 1))
    assert solver.tree(game, "1 1 0 0", algorithm="solve").trusted == ()
    with pytest.raises(solver.RulesError, match="what bounds says is false"):
        solver.tree(game, "7 0 0 0", algorithm="solve")


def test_jobs_believe_a_symmetry_even_beside_a_key(tmp_path, hopeless):
    game = dataclasses.replace(NIM, key=sound_key, canonical=lambda state: state[:3].sort())
    assert solver.solve(game, checkpoint=tmp_path).trusted == ("key", "canonical")


def test_a_count_of_the_tree_believes_no_symmetry():
    def lines(game):
        return solver.count(game, "17 1 0 0", tree=True).games

    assert lines(dataclasses.replace(NIM, canonical=caps_a_heap)) == lines(NIM)


def test_a_search_believes_no_bounds_of_a_users():
    game = dataclasses.replace(NIM, bounds=large_heaps_win)
    assert not solver.search(game, "17 15 31 0", depth=2, selective=True).exact


def test_always_taking_a_free_box_is_not_best():
    plain = solver.load(f"{EXAMPLES / 'dots.py'}:2,3")
    moves = plain.moves

    def greedy(grid, out):
        for row in range(1, 5, 2):
            for col in range(1, 7, 2):
                sides = ((row - 1, col), (row + 1, col), (row, col - 1), (row, col + 1))
                missing = [7 * y + x for y, x in sides if grid[y, x] == 0]
                if len(missing) == 1:
                    out[0] = missing[0]
                    return 1
        return moves(grid, out)

    opening = "b3c3 a2a3 c3d3 c1d1 b2b3 d2d3"
    assert solver.solve(plain, moves=opening).value == 2
    with pytest.raises(solver.RulesError, match="candidates"):
        solver.solve(dataclasses.replace(plain, candidates=greedy), moves=opening)


def test_what_is_not_confirmed_is_named(hopeless):
    game = dataclasses.replace(NIM, key=sound_key, bounds=lambda state: (-1, 1))
    result = solver.solve(game, FAR_FROM_THE_START)
    assert (result.value, result.trusted) == (-1, ("key", "bounds"))
    assert "Trusted: the game's key, bounds" in str(result)
    assert result.as_dict()["trusted"] == ["key", "bounds"]
    assert solver.label(game, [FAR_FROM_THE_START]).trusted == ("key", "bounds")
    assert solver.solve(NIM, FAR_FROM_THE_START).trusted == ()


def test_claims_are_tested_where_the_search_has_been(hopeless):
    def bounds(state):  # The start never comes to a heap of 6.
        return (-1, -1) if state[0] == 6 and state[1] + state[2] < 4 else (-1, 1)

    with pytest.raises(solver.RulesError, match=r'what bounds says is false.*"6 '):
        solver.solve(dataclasses.replace(NIM, bounds=bounds), "6 2 2 0", threads=1)


def test_a_built_in_games_hooks_are_claims_only_beside_other_rules(hopeless):
    normal = solver.load("connect4:4,4")
    score = normal.score
    assert solver.solve(normal).trusted == ()
    assert solver.solve(dataclasses.replace(normal, max_plies=99)).trusted == ()
    same = dataclasses.replace(normal, score=functools.wraps(score)(lambda state: score(state)))
    assert {"key", "bounds"} <= {*solver.solve(same).trusted}
    misere = dataclasses.replace(normal, score=functools.wraps(score)(lambda state: -score(state)))
    with pytest.raises(solver.RulesError, match="bounds says"):
        solver.solve(misere)


def digits(length, bonus_at, max_score):
    """One player picks digits from 0 to 3. One number in all scores twice the usual most."""

    def moves(state, out):
        out[:4] = np.arange(4)
        return 4 if state[0] < length else 0

    def play(state, move):
        state[0], state[1] = state[0] + 1, 4 * state[1] + move

    return solver.Game(
        initial=np.zeros(2, int),
        player=lambda state: 0,
        moves=moves,
        play=play,
        score=lambda state: 2 * max_score if state[1] == bonus_at else state[1] % (max_score + 1),
        max_score=max_score,
    )


@pytest.mark.parametrize(("length", "bonus_at", "most"), [(9, 154_321, 10), (6, 2777, 1)])
def test_a_search_looks_past_max_score(length, bonus_at, most):
    with pytest.raises(solver.RulesError, match=f"score is {2 * most}, but max_score is {most}"):
        solver.solve(digits(length, bonus_at, most))


def test_max_score_is_named_if_there_is_no_time_to_look_past_it(monkeypatch):
    assert solver.solve(digits(5, -1, 10)).trusted == ()
    monkeypatch.setattr(claims, "_MAX_SCORE_MOMENT", 0)
    result = solver.solve(digits(30, -1, 10))
    assert (result.value, result.trusted) == (10, ("max_score",))


def test_the_bounds_that_come_with_an_outcome_are_confirmed():
    def play(state, move):
        state[0] = move

    def moves(state, out):
        out[0], out[1] = 3, 14
        return 0 if state[0] else 2

    rules = {"moves": moves, "play": play, "score": lambda state: state[0]}
    game = solver.Game(initial=np.zeros(1, int), player=lambda state: 0, **rules, max_score=20)
    assert solver.solve(game, outcome_only=True).upper >= 14
    timid = dataclasses.replace(game, candidates=lambda state, out: min(1, moves(state, out)))
    with pytest.raises(solver.RulesError, match="candidates"):
        solver.solve(timid, outcome_only=True)


@pytest.mark.parametrize("rule", ["draw", "forbidden"])
def test_a_drawn_game_is_not_given_a_losing_move(rule):
    def moves(state):  # From 0, the way through 1 loses and the way through 2 draws.
        return [to for to in range(1, 5) if max(0, to - 2) == state[0]]

    def play(state, move):
        state[0], state[1] = move, 1 - state[1]

    game = solver.Game(
        initial=[0, 0],
        player=lambda state: state[1],
        moves=moves,
        play=play,
        score=lambda state: -1 if state[0] == 3 else 0,
        repetition=solver.Repetition(rule=rule),
        bounds=lambda state: (0, 0) if state[0] == 1 else (-1, 1),
    )
    with pytest.raises(solver.RulesError, match="what bounds says is false"):
        solver.solve(game)
