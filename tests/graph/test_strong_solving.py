"""Every position of games with cycles and symmetries, against plain value iteration."""

import contextlib
import dataclasses

import numpy as np
import pytest
from large import as_if_large

import solver
from solver.engine.methods import retrograde
from solver.graph import twins
from solver.graph.state_space import rows_of
from solver.support.watch import Watch

from helpers import ROOT, run_python

EXAMPLES = ROOT / "scripts" / "examples"
SEED, TURN, SIDE = 4, 5, 4


def example(name):
    return solver.load(f"{EXAMPLES / name}")


def scramble(state, salt):
    """It is the same for mirror images, and for the players exchanged."""
    own, other = 2 * state[TURN], 2 - 2 * state[TURN]
    mixed = state[SEED] * 7919 + salt * 613 + (state[own] + state[own + 1]) * 37
    mixed += state[own] * state[own + 1] * 101 + state[other] * state[other + 1] * 977
    mixed += (state[0] * state[2] + state[1] * state[3]) * 5003
    return (mixed * mixed + 12_345) % 1_000_003 * 48_271 % 999_983


def moves(state, out):
    for move in range(4):
        out[move] = move
    return 0 if scramble(state, 1) % 7 == 0 else 2 + 2 * (scramble(state, 2) % 2)


def play(state, move):
    """Each player has two tokens on a ring, and steps either. Some moves keep the turn."""
    token, step = 2 * state[TURN] + move % 2, 1 + move // 2 + scramble(state, 3) % 2
    state[token] = (state[token] + step) % SIDE
    state[TURN] ^= scramble(state, 4) % 5 > 0


def swap_players(state):
    state[0], state[1], state[2], state[3] = state[2], state[3], state[0], state[1]
    state[TURN] ^= 1


def mirror(state):
    if (state[0], state[2]) > (state[1], state[3]):
        state[0], state[1], state[2], state[3] = state[1], state[0], state[3], state[2]


def tokens(most, **hooks):
    return solver.Game(
        initial=np.zeros(6, int),
        player=lambda state: state[TURN],
        moves=moves,
        play=play,
        score=lambda state: (scramble(state, 0) % (2 * most + 1) - most) * (1 - 2 * state[TURN]),
        max_score=most,
        repetition=solver.Repetition(),
        **hooks,
    )


def by_iteration(game, root):
    """Each state's score for the first player and its distance, by ever deeper minimax."""
    graph, waiting = {}, [solver.read_position(game, root)]
    while waiting:
        if (name := (position := waiting.pop()).state.tobytes()) not in graph:
            children = [
                solver.Position(game, position.after(m).state) for m in position.moves.values()
            ]
            graph[name] = position, [child.state.tobytes() for child in children]
            waiting += children
    values, before = {name: (each.score or 0, 0) for name, (each, _) in graph.items()}, None
    while values != before:
        before = dict(values)
        for name, (position, children) in graph.items():
            side = 1 - 2 * position.player
            options = [before[child] for child in children]
            if options:
                score, plies = max(
                    options, key=lambda v: (side * v[0], -np.sign(side * v[0]) * v[1])
                )
                values[name] = score, plies + 1 if score else 0
    return {name: (score, plies if score else -1) for name, (score, plies) in values.items()}


def by_state(solution):
    pairs = zip(solution.scores.tolist(), solution.plies.tolist(), strict=True)
    return dict(zip(map(np.ndarray.tobytes, solution.states), pairs, strict=True))


BOARD = solver.symmetry((2, 2), "left-right")
HOOKS = {
    "bare": {},
    "declared": {"canonical": BOARD, "swap_players": swap_players},
    "written": {"canonical": mirror, "swap_players": swap_players},
}


@pytest.mark.parametrize(
    ("most", "hooks"), [(1, "bare"), (1, "declared"), (4, "written"), (4, "declared")]
)
def test_against_iteration(most, hooks):
    game = tokens(most, **HOOKS[hooks])
    for seed in range(8):
        expected = by_iteration(game, root := [0, 1, 2, 0, seed, seed % 2])
        with as_if_large() if seed % 2 else contextlib.nullcontext():
            solution = solver.solve_all(game, root, threads=1 + seed % 3)
        assert by_state(solution) == expected
        for state in solution.states[::40]:
            result = solution.solve(state, all_moves=True)
            end = solver.read_position(game, state, moves=result.line)
            assert (end.score or 0, result.trusted) == (expected[state.tobytes()][0], ())
            assert result.moves.keys() == result.position.moves.keys()


@pytest.mark.parametrize("counts", [(1, 5), pytest.param((1, 2, 3), marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["quixo.py:3", "ur.py:1"])
def test_files_are_the_same_on_any_number_of_threads(name, counts):
    game, contents = example(name), set()
    for threads in counts:
        with as_if_large():
            built = solver.db.build(game, threads=threads)
        contents.add(b"".join(map(type(built.path).read_bytes, built.path.glob("*.solverdb"))))
        assert solver.db.verify(game).passed
        solver.db.remove(game)
    assert len(contents) == 1


def test_quixo_by_every_verb(tmp_path, command):
    solution = solver.solve_all(game := example("quixo.py:3"))
    assert len(solution) == solver.count(game).total == 32_027
    built = solver.db.build(game)
    assert built.entries == solver.count(game, symmetry=True).total < 32_027 / 14
    assert (built.trusted, built.bytes < 8 * built.entries + 8192) == ((), True)
    result = solver.solve(game)
    assert (result.plies, result.nodes, result.trusted) == (7, 0, ())
    labels = solver.label(game, solution.states)
    assert labels.nodes == 0
    assert np.array_equal(labels.values * (1 - 2 * solution.states[:, 3, 0]), solution.scores)
    assert solver.solve(game, certificate=tmp_path / "proof").nodes == 0
    assert solver.verify(game, tmp_path / "proof").value == 1


def test_solve_turns_to_the_analysis_and_says_how_to_keep_it(monkeypatch):
    monkeypatch.setattr(retrograde, "_NODES_BEFORE_ANALYSIS", 1000)
    monkeypatch.setattr(twins, "_FEW_MOVES", 1000)
    result = solver.solve(game := example("teeko.py:4"), "1 -1 1 -1 " + "0 " * 13, threads=1)
    assert result.exact and result.trusted == ("canonical", "swap_players")
    assert "solver db build" in str(result)
    assert result.analysed == solver.count(game, result.position, symmetry=True).total


# False claims.


def handicapped(**hooks):
    """The first player wins however the game ends, so the players cannot be exchanged."""
    start = np.array([0, 1, 2, 0, 3, 0])
    return dataclasses.replace(tokens(1, **hooks), initial=start, score=lambda state: 1)


def test_a_false_exchange_is_refused():
    game = handicapped(swap_players=swap_players)
    with pytest.raises(solver.RulesError, match="what swap_players says is false"):
        solver.solve_all(game)
    assert solver.check(game, effort=200).fault.function == "swap_players"
    with pytest.raises(solver.RulesError, match="must give the turn to the other player"):
        solver.solve(tokens(1, swap_players=mirror))


def test_a_false_symmetry_is_left_out():
    game = tokens(1, canonical=solver.symmetry((2, 2), "top-bottom"))
    with pytest.warns(RuntimeWarning, match="what canonical says is false.*without it"):
        assert by_state(solver.solve_all(game)) == by_iteration(game, None)


def test_a_large_job_tests_the_twins_that_it_meets(monkeypatch):
    monkeypatch.setattr(twins, "_FEW_MOVES", 0)
    monkeypatch.setattr(twins, "_TESTED_SHARE", 256)
    with as_if_large(), pytest.raises(solver.RulesError, match="swap_players says is false"):
        solver.solve_all(handicapped(swap_players=swap_players))


def test_a_symmetry_that_fails_late_is_left_out(monkeypatch):
    game = tokens(1, canonical=solver.symmetry((2, 2), "top-bottom"))
    monkeypatch.setattr(twins, "_FEW_MOVES", 0)
    monkeypatch.setattr(twins, "_TESTED_SHARE", 256)
    monkeypatch.setattr(
        twins.TwinAudit, "new_positions", lambda *_: (rows_of(game, game.initial)[:0], False)
    )
    with pytest.warns(RuntimeWarning, match="without it"):
        solution = solver.solve_all(game, root := [0, 1, 2, 0, 3, 0])
    assert (by_state(solution), solution.trusted) == (by_iteration(game, root), ())


def test_the_twin_that_is_tested_is_the_one_that_is_solved():
    """Which twin has the least key changes when the last number needs a second word."""

    def moves(state, out):
        out[0] = 0
        return int(max(state[0], state[2]) < 2**40 - 1)

    def play(state, move):
        count = max(state[0], state[2]) + (2 if state[0] == 1 else 1)
        state[0], state[1], state[2] = 0, 1 - state[1], 2**40 - 1 if count > 150 else count

    game = solver.Game(
        initial=np.array([0, 0, 1]),
        player=lambda state: state[1],
        moves=moves,
        play=play,
        score=lambda state: 2 * state[1] - 1,
        repetition=solver.Repetition(),
        canonical=solver.symmetry(3, "left-right"),
    )
    assert solver.solve_all(game).solve().plies == 150


def test_a_stopped_test_of_twins_is_no_error():
    (watch := Watch()).stop()
    game = tokens(1, **HOOKS["declared"])
    assert twins.confirmed_folding(twins.StateSpace(game, watch), game.initial).trusted


@pytest.mark.slow
def test_symmetry_without_the_compiler():
    lights = ROOT / "tests" / "fixtures" / "solutions-3" / "lights.py"
    script = f"import solver; print(solver.solve_all(solver.load({str(lights)!r})).solve().plies)"
    assert run_python("-c", script, NUMBA_DISABLE_JIT=1).strip() == "6"


def test_a_twin_that_the_root_does_not_lead_to_is_tested_too():
    """Only the left heap can be played, though the symmetry says that both can."""

    def moves(state, out):
        out[0] = 1
        return int(state[0] > 0)

    def play(state, move):
        state[0] -= move
        state[2] ^= 1

    def canonical(state):
        if state[1] > state[0]:
            state[0], state[1] = state[1], state[0]

    game = solver.Game(
        initial=np.array([301, 0, 0]),
        player=lambda state: state[2],
        moves=moves,
        play=play,
        score=lambda state: 2 * state[2] - 1,
        canonical=canonical,
        max_plies=400,
    )
    solution = solver.solve_all(dataclasses.replace(game, repetition=solver.Repetition()))
    assert (solution.solve().value, solution.solve().trusted) == (1, ())
    with pytest.raises(solver.InputError, match="does not value"):
        solution.solve([0, 301, 0])


@pytest.mark.parametrize("name", ["mnk:3,4,3", "connect4:4,4"])
def test_the_built_in_symmetries_hold(name, monkeypatch):
    monkeypatch.setattr(twins, "is_built_in", lambda game: False)
    monkeypatch.setattr(twins, "_FEW_MOVES", 10**7)
    game = solver.load(name)
    packing, trusted = twins.confirmed_folding(twins.StateSpace(game), game.initial)
    assert (packing.symmetries, trusted) == (("canonical",), ())


@pytest.mark.filterwarnings("ignore:.*cannot meet")
def test_dice_with_a_symmetry():
    def player(state):
        return (
            solver.CHANCE
            if moves(state, np.zeros(4, np.int64)) and state[0] == state[1]
            else state[TURN]
        )

    bare = dataclasses.replace(
        tokens(3), player=player, repetition=None, weight=lambda s, m: 1 + m // 2
    )
    folded = dataclasses.replace(bare, canonical=BOARD)
    with as_if_large():
        whole, halved = (solver.solve_all(game, [0, 1, 2, 0, 3, 0]) for game in (bare, folded))
    assert len(halved._table) < len(whole._table) == len(halved)
    for state in whole.states[::7]:
        right, found = whole.solve(state), halved.solve(state)
        assert (found.lower, found.upper) == pytest.approx((right.lower, right.upper), abs=1e-9)
        if found.best_move and found.exact:
            assert right.moves[found.best_move] == pytest.approx(right.value, abs=1e-9)


# The examples.


def ur_by_iteration(pieces):
    """Written apart from the example. A position is the mover's squares, and the opponent's."""
    start, odds = ((0,) * pieces,) * 2, [1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16]

    def options(own, other, throw):
        for square in set(own) if throw else ():
            to = square + throw
            if to <= 15 and (to == 15 or to not in own) and not (to == 8 and 8 in other):
                mine = [*own]
                mine[own.index(square)] = to
                theirs = sorted(0 if each == to and 4 < to < 13 else each for each in other)
                pair = (*sorted(mine),), (*theirs,)
                yield (pair, True) if to in (4, 8, 14) else (pair[::-1], False)

    graph, waiting = {}, [start]
    while waiting:
        if (pair := waiting.pop()) not in graph and min(pair[1]) < 15:
            graph[pair] = [[*options(*pair, n)] or [(pair[::-1], False)] for n in range(5)]
            waiting += [child for choices in graph[pair] for child, _ in choices]
    chances, change = {}, 1
    while change > 1e-13:
        change = 0
        for pair in sorted(graph, key=lambda each: -sum(each[0] + each[1])):
            worths = (
                max(chances.get(c, 0) if again else 1 - chances.get(c, 0) for c, again in choices)
                for choices in graph[pair]
            )
            chance = sum(map(float.__mul__, odds, map(float, worths)))
            change, chances[pair] = max(change, abs(chance - chances.get(pair, 0))), chance
    return chances[start]


@pytest.mark.parametrize("pieces", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_ur(pieces):
    result = solver.solve(example(f"ur.py:{pieces}"))
    assert (1 + result.value) / 2 == pytest.approx(ur_by_iteration(pieces), abs=1e-10)


@pytest.mark.parametrize(
    ("name", "by_ply"),
    [
        ("dobutsu.py", (1, 4, 17)),
        ("gobblers.py", (1, 27, 675)),
        ("teeko.py", (1, 25, 600)),
    ],
)
def test_the_first_moves_of_the_large_examples(name, by_ply):
    assert solver.count(example(name), tree=True, depth=len(by_ply) - 1).by_ply == by_ply


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "entries", "longest", "result"),
    [("quixo.py:4", 5_170_021, 22, ("win", 21)), ("teeko.py", 12_063_947, 39, ("draw", None))],
)
def test_published_results(name, entries, longest, result):
    built, found = solver.db.build(game := example(name)), solver.solve(game)
    assert (built.entries, built.longest_plies) == (entries, longest)
    assert (found.outcome, found.plies, found.nodes) == (*result, 0)
