import contextlib
import functools
import random
import sys
from collections import Counter

import pytest
from cyclic_games import cyclic_graphs, minimax

import solver
from games.base.user_files import run_file

from helpers import random_game
from oracles import Oracle
from random_games import MARGINS, WINS, root

TICTACTOE = solver.load("tictactoe")


@functools.cache
def naive_value(cells):
    """For the mover, and larger for a sooner win."""
    position = solver.read_position(TICTACTOE, cells)
    if position.is_over:
        return -abs(position.score) * (1 + cells.count("."))
    return max(-naive_value(str(position.play(move))) for move in position.moves)


def test_perfect_plays_the_first_of_the_best_moves():
    perfect = solver.agent(TICTACTOE, "Perfect")
    for seed in range(8):
        for position in random_game(TICTACTOE, seed)[2:-1]:
            best = max(position.moves, key=lambda move: -naive_value(str(position.play(move))))
            assert perfect(position) == best, position


@pytest.mark.slow
def test_perfect_keeps_the_margin_through_extra_turns():
    game = solver.load("kalah:4,3")
    perfect = solver.agent(game, "perfect")
    for position in random_game(game, 1)[:-1]:
        values = solver.solve(game, position, all_moves=True).moves
        assert perfect(position) == max(values, key=values.get)


def picks(player, position):
    """Enough tries that a given move out of four is missed once in 100,000 runs."""
    return {player(position) for _ in range(40)}


@pytest.mark.parametrize("game", [WINS, MARGINS], ids=["wins", "margins"])
def test_random_ties_cover_every_best_move_and_no_other(game):
    perfect, oracle, ties = solver.agent(game, "perfect,ties=random"), Oracle(), 0
    for position in (root(game, seed) for seed in range(25)):
        if not position.is_over:
            value, plies = oracle.result(position)
            compared = 2 if game.is_win_loss and value else 1  # Only a win has a distance.
            ends = {move: oracle.after(position, move)[:compared] for move in position.moves}
            best = {move for move, end in ends.items() if end == (value, plies)[:compared]}
            assert picks(perfect, position) == best, position
            ties += len(best) > 1
    assert ties > 2


def test_random_ties_follow_the_seed():
    def choices(seed):
        perfect = solver.agent(TICTACTOE, "perfect,ties=Random", seed=seed)
        return [perfect(solver.read_position(TICTACTOE, "....X....")) for _ in range(20)]

    assert choices(1) == choices(1) != choices(2)
    assert {*choices(1)} == {*"1379"}


@pytest.mark.parametrize("most", [1, pytest.param(20, marks=pytest.mark.slow)])
def test_random_ties_keep_the_value_where_positions_repeat(most):
    game, won = cyclic_graphs("draw", most), 0
    perfect = solver.agent(game, "perfect,ties=random")
    for seed in range(60):
        start = position = solver.read_position(game, [seed, 0])
        moves = []
        while not position.is_over:
            moves.append(perfect(position))
            position = position.play(moves[-1])
        assert position.score == minimax(start), seed
        assert solver.solve(game, start).plies in (None, len(moves)), seed
        won += position.score != 0 and len(moves) > 1
    assert won > 5


@pytest.mark.slow
def test_random_ties_need_not_solve_the_moves_that_spoil_a_mate():
    chess = solver.load("chess")
    two_mates = solver.read_position(chess, "6k1/1ppp1ppp/8/8/8/8/1PPP1PPP/R3R1K1 w - - 0 1")
    chosen = picks(solver.agent(chess, "perfect,ties=random"), two_mates)
    assert {*map(two_mates.read_move, chosen)} == {*map(two_mates.read_move, ["Ra8", "Re8"])}


def test_perfect_refuses_what_it_cannot_prove():
    with pytest.raises(solver.LimitError, match="perfect could not solve"):
        solver.agent(TICTACTOE, "perfect,seconds=0")(solver.read_position(TICTACTOE))


@pytest.mark.slow
def test_search_options_and_weights_reach_the_search():
    game = solver.load("checkers")
    spec = "depth = 3; heuristic=material, algorithm=mtdf, man=-1, selective=no"
    options = {"heuristic": "material", "algorithm": "mtdf", "weights": {"man": -1}}
    for position in random_game(game, 0, 12):
        expected = solver.search(game, position, depth=3, **options).best_move
        assert solver.agent(game, spec)(position) == expected


def test_a_function_passes_through():
    assert solver.agent(TICTACTOE, min) is min


@pytest.mark.parametrize("spec", ["random", "perfect", "perfect,ties=random", "mcts", "depth=1"])
def test_a_finished_game_has_no_move(spec):
    with pytest.raises(solver.InputError, match="over"):
        solver.agent(TICTACTOE, spec)(solver.read_position(TICTACTOE, "XXXOO...."))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (None, "an agent is a function or one of"),
        ("", "an agent is a function or one of"),
        ("best", "unknown agent 'best'"),
        ("depth=2,depth=3", "unknown agent"),
        ("random,x=1", "unknown agent"),
        ("perfect,ties=last", "ties must be first or random, not 'last'"),
        ("perfect,depth=2", "perfect has no option 'depth'; it has seconds, ties"),
        ("mcts,depth=2", "mcts has no option 'depth'; it has playouts, seconds, exploration"),
        ("mcts,playouts=0", "playouts must be a whole number from 1"),
        ("mcts,playouts", "playouts must be a whole number from 1"),
        ("mcts,seconds=-1", "seconds must be"),
        ("mcts,exploration=wide", "exploration must be a number"),
        ("mcts,exploration=-1", "exploration must be finite and 0 or more"),
        ("mcts,exploration=nan", "exploration must be finite and 0 or more"),
        ("depth=0", "depth must be a whole number from 1"),
        ("seconds=nan", "seconds must be"),
        ("depth=2,selective=maybe", "true or false"),
        ("depth=2,x=1", "weight"),
    ],
)
def test_bad_specs(spec, message):
    with pytest.raises(solver.InputError, match=message):
        solver.agent(TICTACTOE, spec)


def test_a_spec_is_accepted_exactly_if_its_options_make_sense():
    good = ["depth=2", "seconds = 1", "table=1KB", "selective=no", "reuse=same", "algorithm=mtdf"]
    bad = ["depth=-1", "seconds=soon", "table=big", "selective=2", "reuse=all", "algorithm=x"]
    chance, verdicts = random.Random(0), Counter()
    for _ in range(300):
        parts = chance.choices(good * 4 + bad, k=chance.randint(1, 3))
        names = [part.split("=")[0].strip() for part in parts]
        is_limited, is_repeated = {"depth", "seconds"} & {*names}, len({*names}) < len(names)
        is_valid = bool({*parts} <= {*good} and is_limited and not is_repeated)
        spec = chance.choice([",", "; ", " "]).join(parts)
        with contextlib.nullcontext() if is_valid else pytest.raises(solver.InputError):
            assert callable(solver.agent(TICTACTOE, spec))
        verdicts[is_valid] += 1
    assert min(verdicts[True], verdicts[False]) > 50


def test_fuzzed_specs_give_an_agent_or_a_one_line_error():
    chance, agents = random.Random(0), 0
    pieces = "depth seconds table selective reuse perfect random = = , , 1 -1 1e999 a.py : \0"
    pieces += " mcts playouts exploration ties"
    for _ in range(1000):
        spec = "".join(chance.choices(pieces.split(), k=chance.randint(1, 7)))
        try:
            agents += callable(solver.agent(TICTACTOE, spec))
        except solver.SolverError as error:
            assert len(str(error).splitlines()) == 1, spec
    assert agents > 10


def test_random_follows_its_seed_and_plays_every_legal_move():
    position = solver.read_position(TICTACTOE, "XO..X....")

    def choices(seed):
        agent = solver.agent(TICTACTOE, "random", seed=seed)
        return [agent(position) for _ in range(100)]

    assert choices(1) == choices(1) != choices(2)
    assert {*choices(1)} == {*position.moves}


def test_edits_to_a_file_and_its_neighbours_are_seen(tmp_path):
    (tmp_path / "kit").mkdir()
    (tmp_path / "mine.py").write_text(
        "from dataclasses import dataclass\nfrom beside import A\nfrom kit.part import B\n"
        "@dataclass\nclass Both:\n    total: 'int' = A + B\n"
        "if __name__ == '__main__':\n    raise SystemExit\n"
    )
    path = sys.path.copy()
    for number in (1, 2):
        (tmp_path / "beside.py").write_text(f"A = {number}")
        (tmp_path / "kit" / "part.py").write_text(f"B = {number}0")
        assert run_file(tmp_path / "mine.py")["Both"]().total == 11 * number
    assert sys.path == path and not {"beside", "kit", "kit.part", "mine"} & {*sys.modules}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"x = 1\ny = 1 / 0", "mine.py, line 2: ZeroDivisionError"),
        (b"\xef\xbb\xbf\r\n\r\ndef (", "mine.py, line 3: SyntaxError"),
        (b"import json\njson.loads('')", "line 2: JSONDecodeError"),
        (b"raise SystemExit('a\\nb')", "line 1: SystemExit: a b"),
        ("x = 1".encode("utf-16"), "UTF-8"),
        (b"choose = 1", "no function named 'choose'"),
    ],
)
def test_faults_in_a_file(tmp_path, source, message):
    (tmp_path / "mine.py").write_bytes(source)
    with pytest.raises(solver.InputError, match=message):
        solver.agent(TICTACTOE, f"{tmp_path / 'mine.py'}:choose")
