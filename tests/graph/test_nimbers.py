"""Nimbers, against a naive recursion and the published sequences."""

import dataclasses
import functools
import itertools
import json
import random

import numpy as np
import pytest

import solver
from solver.graph import nimbers
from solver.support.watch import Watch

from helpers import ROOT, outside_data, random_game

EXAMPLES = ROOT / "scripts" / "examples"
# OEIS A002186 and A002187. Dawson's Kayles with n pins is Dawson's chess with n - 1.
KAYLES = "".join(
    [
        "012314321426",
        "412714321467",
        "412854721867",
        "412314721827",
        "412814721427",
        "412814721867",
        "4128",
    ]
)
DAWSONS_KAYLES = "001120311033224052233011302110452740112031103322445523301130211045374811203110332"


@pytest.fixture(params=["plain", "compiled", "switching"])
def way(request, monkeypatch):
    seconds = {"plain": 1e9, "compiled": -1, "switching": 0.002}[request.param]
    monkeypatch.setattr(nimbers, "_PLAIN_SECONDS", seconds)


def naive(game):
    @functools.cache
    def nimber(cells):
        position = solver.Position(game, np.array(cells, game.initial.dtype))
        seen = {nimber((*position.play(name).state.tolist(),)) for name in position.moves}
        return next(mex for mex in itertools.count() if mex not in seen)

    return lambda position: nimber((*position.state.tolist(),))


def tokens(seed, count=3, nodes=9, **changes):
    """Tokens on a random acyclic graph. A move slides one of them. Node 0 is a dead end."""
    dice, edges = random.Random(seed), np.zeros((nodes, nodes), np.int64)
    for node in range(1, nodes):
        edges[node, dice.sample(range(node), dice.randint(1, min(node, 4)))] = 1

    def moves(state, out):
        found = 0
        for token in range(count):
            for node in range(nodes):
                if edges[state[token], node]:
                    out[found] = token * nodes + node
                    found += 1
        return found

    def play(state, move):
        state[move // nodes], state[count] = move % nodes, -state[count]

    game = solver.Game(
        initial=np.array([nodes - 1 - token for token in range(count)] + [1], np.int16),
        player=lambda state: state[count] < 0,
        moves=moves,
        play=play,
        score=lambda state: -state[count],
    )
    return dataclasses.replace(game, **changes)


def each_token(state, out):
    for token in range(3):
        out[token, 0], out[token, 3] = state[token], 1
    return 3


def sort_tokens(state):
    state[:3] = np.sort(state[:3])


def row(pins, widths):
    """Kayles and its like: a move knocks down a stretch that has a pin at each end."""

    def moves(state):
        return [
            10 * first + width
            for width in widths
            for first in range(pins - width + 1)
            if state[first] and state[first + width - 1]
        ]

    def play(state, move):
        state[move // 10 : move // 10 + move % 10] = 0
        state[pins] ^= 1

    def parts(state, out):
        count = length = 0
        for pin in range(pins + 1):
            if pin < pins and state[pin]:
                length += 1
            elif length:
                out[count, :length], count, length = 1, count + 1, 0
        return count

    return solver.Game(
        initial=np.array([1] * pins + [0], np.int8),
        player=lambda state: state[pins],
        moves=moves,
        play=play,
        score=lambda state: 1 if state[pins] else -1,
        parts=parts,
    )


@pytest.mark.parametrize(
    "hooks", [{}, {"parts": each_token}, {"canonical": sort_tokens}], ids=lambda h: "".join(h)
)
def test_generated_games_agree_with_a_naive_recursion(hooks, way, request):
    for seed in range(6 if "plain" in request.node.name else 1):
        game = tokens(seed, **hooks)
        finder, nimber_of = solver.Solver(game), naive(game)
        for position in random_game(game, seed)[::-1]:
            result = finder.solve(position, nimber=True, all_moves=True)
            after = {name: nimber_of(position.play(name)) for name in position.moves}
            assert (result.nimber, result.move_nimbers) == (nimber_of(position), after)
            assert result.value == (1 if result.nimber else -1) and result.exact
            assert result.moves == {name: -1 if value else 1 for name, value in after.items()}
            end = solver.read_position(game, position, moves=result.line)
            assert end.is_over and len(result.line) % 2 == (result.value > 0)


@pytest.mark.parametrize(
    ("widths", "published"), [((1, 2), KAYLES), ((2,), DAWSONS_KAYLES)], ids=["Kayles", "Dawson"]
)
def test_published_sequences(widths, published, monkeypatch):
    monkeypatch.setattr("solver.engine.methods.nimbers._CONFIRMING_SECONDS", 0)
    monkeypatch.setattr("solver.engine.methods.nimbers._RANDOM_GAMES", 1)
    finder = solver.Solver(row(most := len(published), widths))
    rows = ([1] * pins + [0] * (most + 1 - pins) for pins in range(most))
    assert "".join(str(finder.solve(pins).nimber) for pins in rows) == published


def test_kayles_with_and_without_parts(command):
    bare = dataclasses.replace(row(11, (1, 2)), parts=None)
    assert solver.solve(bare, nimber=True).nimber == 6 and solver.solve(bare).nimber is None
    found = command.json("solve", f"{EXAMPLES}/kayles.py:40", "--outcome-only")
    assert (found["value"], found["nimber"], found["trusted"]) == (1, 1, ["parts"])
    assert "Nimber: 3" in command.text("solve", f"{EXAMPLES}/kayles.py:3", "--nimber")


def test_cram_from_2x2_to_4x5(command):
    rows = command.text("solve", f"{outside_data('../games/cram.py')}:2..4,2..5", "--nimber")
    assert "".join(row.split()[2] for row in rows.splitlines()[1:]) == "0101" + "1011" + "0102"


def test_a_small_sum_is_confirmed_and_other_methods_ignore_its_parts(monkeypatch, tmp_path):
    monkeypatch.setattr("solver.engine.methods.nimbers._CONFIRMING_SECONDS", 60)
    game = row(7, (1, 2))
    assert solver.solve(game).trusted == () and solver.check(game, effort=300).passed
    assert solver.solve(game, database=0).plies == 5
    assert solver.solve(game, certificate=tmp_path / "proof").value == 1
    positions = random_game(game, 0)
    assert solver.label(game, positions).values.tolist() == [
        1 if naive(game)(position) else -1 for position in positions
    ]


def test_a_false_claim_of_parts_is_refused(monkeypatch):
    monkeypatch.setattr("solver.engine.methods.nimbers._CONFIRMING_SECONDS", 60)
    bridging = row(9, (1, 3))  # A move may span a gap.
    with pytest.raises(solver.RulesError, match=r"what parts says is false.*The position is"):
        solver.solve(bridging)
    assert solver.check(bridging, effort=300).fault.kind == "parts"


def test_parts_that_do_not_compile_run_as_python(monkeypatch):
    monkeypatch.setattr(nimbers, "_PLAIN_SECONDS", -1)

    def parts(state, out):
        return each_token(np.array(json.loads(json.dumps(state.tolist()))), out)

    with pytest.warns(RuntimeWarning, match="parts"):
        found = solver.solve(game := tokens(0, parts=parts))
    assert found.nimber == naive(game)(found.position)


def with_rare(rule, fault):
    """Nim with one heap, in which one rule is otherwise when 17 counters are left."""

    def moves(state):
        most = 3 if rule == "moves" and state[0] == 17 and state[1] else 2
        return [*range(1, min(most, state[0] * (rule != "end" or state[0] != 17)) + 1)]

    def play(state, move):
        is_rare = state[0] == 17 and move == 2
        state[0] -= -move if rule == "cycle" and is_rare else move
        state[1] ^= not (rule == "turn" and is_rare)

    def score(state):
        return (1 if state[1] else -1) * (fault if state[0] else 1)

    return solver.Game(
        initial=[18, 0], player=lambda state: state[1], moves=moves, play=play, score=score
    )


@pytest.mark.parametrize(
    ("rule", "fault", "said"),
    [
        ("moves", 1, 'partisan.*"17 '),
        ("end", -1, 'misère.*"17 '),
        ("end", 0, 'a draw.*"17 '),
        ("turn", 1, 'does not pass the turn.*"17 '),
        ("cycle", 1, "cyclic|comes round again"),
    ],
)
def test_a_rare_exception_is_refused_with_its_position(rule, fault, said):
    with pytest.raises(solver.SolverError, match=said):
        solver.solve(with_rare(rule, fault), nimber=True)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        (f"{EXAMPLES}/domineering.py:7,7", "partisan"),
        (f"{EXAMPLES}/domineering.py:1,2", "partisan"),
        (f"{EXAMPLES}/hex.py:5", "partisan"),
        (f"{EXAMPLES}/morris.py", "cyclic"),
        ("connect4", "partisan"),
        ("kalah", "margin"),
        ("pig:5", "a nimber cannot serve pig:5, which has chance"),
    ],
)
def test_other_games_are_refused_at_once(name, said, command):
    assert said in command.error("solve", name, "--nimber")


def test_the_turn_may_follow_from_the_board_and_pieces_may_have_colours():
    def cram(mark):
        def moves(state):
            return [cell for cell in range(8) if not state[cell] and not state[cell + 1]]

        def play(state, move):
            state[move : move + 2] = 1 + mark * state[9]
            state[9] ^= mark

        def player(state):
            return state[9] if mark else np.count_nonzero(state[:9]) // 2 % 2

        return solver.Game(
            initial=[0] * 10,
            player=player,
            moves=moves,
            play=play,
            score=lambda state: 1 if player(state) else -1,
        )

    for mark in (0, 1):
        assert solver.solve(cram(mark), nimber=True).nimber == int(DAWSONS_KAYLES[9])


def test_the_state_may_name_the_winner_and_moves_may_be_tried(way):
    def moves(state):
        legal = []
        for taken in (1, 2):
            state[0] -= taken
            if state[0] >= 0:
                legal.append(taken)
            state[0] += taken
        return legal

    def play(state, taken):
        state[0] -= taken
        state[2] = (1 - 2 * state[1]) * (state[0] == 0)
        state[1] ^= 1

    rules = {"player": lambda state: state[1], "score": lambda state: state[2]}
    game = solver.Game(initial=[20, 0, 0], moves=moves, play=play, **rules)
    assert solver.solve(game, nimber=True).nimber == 20 % 3


def test_a_stop_leaves_no_nimber_and_the_solver_usable():
    finder = solver.Solver(dataclasses.replace(row(40, (1, 2)), parts=None))
    stopped = finder.solve(nimber=True, seconds=0)
    assert (stopped.exact, stopped.nimber) == (False, None) and "`parts`" in str(stopped)
    assert finder.solve([1] * 5 + [0] * 36, nimber=True).nimber == 4


def test_a_kept_table_heeds_only_its_latest_watch(monkeypatch):
    monkeypatch.setattr(nimbers, "_PLAIN_SECONDS", -1)
    game, first = solver.load(f"{ROOT}/scripts/examples/nim.py:1,2,4"), Watch()
    table = nimbers.NimberTable(game, (), None, first)
    assert table.nimbers(game.initial[None]).tolist() == [1 ^ 2 ^ 4]
    first.stop()
    table.watch = Watch()
    assert table.nimbers(solver.read_position(game, "1 2 3 1").state[None]).tolist() == [0]
    assert table.nimbers(solver.read_position(game, "1 2 4 1").state[None]).tolist() == [7]
