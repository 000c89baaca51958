"""Chess's rules against published counts and python-chess, and its hooks and heuristics."""

import math
import random
from functools import cache

import chess
import numpy as np
import pytest

import solver
from games.base.contract import loss_in, share, win_in
from games.base.errors import InputError
from games.chess import san
from solver.support.reading.position_files import read_positions

from helpers import outside_data, reference

GAME = solver.load("chess")
PERFT = reference("boards")["chess"]["perft"]
MAX_LINES = [pytest.param(10**6, id="shallow"), pytest.param(math.inf, marks=pytest.mark.slow)]
OPENINGS = [
    *(case["fen"] for case in PERFT.values()),
    "4k3/p1p1p1p1/8/1P1P1P1P/1p1p1p1p/8/P1P1P1P1/4K3 w - - 0 1",
    "8/2p1p3/8/K2P3r/R3p2k/8/3P1P2/8 w - - 0 1",
    "1Q3Q2/8/1Q6/8/N3N3/7k/4N3/K7 w - - 80 60",
    "k7/p7/P7/8/8/8/8/7K w - - 0 1",
    "4k3/4bn2/8/8/8/8/2B1B3/4K3 b - - 70 50",
]


def read(text=None, moves=()):
    return solver.read_position(GAME, text, moves=moves)


@cache
def kernels():
    return solver.compile(GAME)


def check_perft(work, fen, counts, max_lines):
    for depth, count in counts:
        assert count > max_lines or kernels().perft(work, fen, depth) == count, (fen, depth)


@pytest.mark.parametrize("max_lines", MAX_LINES)
def test_published_perft(max_lines):
    work = kernels().workspace()
    for case in PERFT.values():
        check_perft(work, case["fen"], enumerate(case["from_depth_1"], start=1), max_lines)


@pytest.mark.parametrize("max_lines", MAX_LINES)
def test_perft_suite(max_lines):
    work = kernels().workspace()
    for line in outside_data("chess/perftsuite.epd").read_text().strip().splitlines():
        counts = (map(int, field.split()) for field in line.split(";D")[1:])
        check_perft(work, line, counts, max_lines)


def check_agreement(position, board):
    assert str(position) == board.fen()
    assert sorted(position.moves) == sorted(move.uci() for move in board.legal_moves)
    assert np.array_equal(read(board.fen(en_passant="fen")).state, position.state)
    assert GAME.is_forced(position.state) == board.is_check()
    is_drawn = board.is_game_over() or board.is_fifty_moves() or board.is_repetition()
    winner = -1 if board.turn == chess.WHITE else 1
    assert position.score == (winner if board.is_checkmate() else 0 if is_drawn else None)
    assert position.is_over == is_drawn


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("fen", OPENINGS)
def test_random_games_agree_with_python_chess(fen, seed):
    chance, position, board = random.Random(seed), read(fen), chess.Board(fen)
    while not position.is_over and len(board.move_stack) < 200:
        rare = [m for m in board.legal_moves if board.is_en_passant(m) or board.is_castling(m)]
        move = chance.choice(rare if rare and seed % 2 else [*board.legal_moves])
        assert san(position.state, position.moves[move.uci()]) == board.san(move)
        position = position.play(board.san(move))
        board.push(move)
        check_agreement(position, board)


@pytest.mark.parametrize("pieces", ["", *"PNBRQ", "Nn", "NN", "Nb", "BB", "Bb", "BBb"])
def test_insufficient_material(pieces):
    for start in range(2):
        for gap in (1, 2):
            board = chess.Board("k7/8/8/8/8/8/8/K7 w - - 0 1")
            for index, letter in enumerate(pieces):
                board.set_piece_at(chess.B3 + start + gap * index, chess.Piece.from_symbol(letter))
            board.turn = not board.is_attacked_by(chess.WHITE, chess.A8)
            check_agreement(read(board.fen()), board)


SHUFFLE = "Nf3 Nf6 Ng1 Ng8 "


@pytest.mark.parametrize(
    ("fen", "moves", "score"),
    [
        (None, "f3 e5 g4 Qh4#", -1),
        (None, SHUFFLE, None),
        (None, 2 * SHUFFLE, 0),
        (None, "e4 e5 " + 2 * SHUFFLE, 0),  # No pawn could take en passant.
        (None, "e4 a6 e5 d5 " + 2 * SHUFFLE, None),  # One could, the first time.
        (None, "e4 e5 " + 2 * "Ke2 Ke7 Ke1 Ke8 ", None),  # The first time, they could castle.
        ("k7/8/1K6/8/8/8/8/7R w - - 98 80", "Rh7", None),
        ("k7/8/1K6/8/8/8/8/7R w - - 99 80", "Rh7", 0),
        ("k7/8/1K6/8/8/8/8/7R w - - 99 80", "Rh8", 1),
        ("k7/8/1K6/8/8/8/8/2Q5 w - -", "Qc7", 0),
    ],
)
def test_endings(fen, moves, score):
    assert read(fen, moves).score == score


def test_a_line_counts_its_repetitions_as_a_fresh_position_does():
    position = solver.read_position(solver.load("chess"))
    for name in ("e4 e5 " + 3 * SHUFFLE + " d3").split():
        position = position.play(name)
        fresh = solver.Position(position.game, position.state, position.history)
        for state in (*position.history, position.state):
            assert position.appearances(state) == fresh.appearances(state)
        assert position.is_over == fresh.is_over


def test_the_most_moves_known():
    assert len(read("R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1").moves) == 218


@pytest.mark.parametrize("name", ["mate_in_1_to_4", "perftsuite", "wac"])
def test_epd_files(name):
    path = outside_data(f"chess/{name}.epd")
    texts = path.read_text().strip().splitlines()
    for line, text in zip(read_positions(GAME, path), texts, strict=True):
        assert line.position, line
        board = chess.Board(" ".join(text.split()[:4]))
        assert str(line.position).startswith(board.epd())


def test_bounds():
    assert GAME.bounds(GAME.initial) == (loss_in(2), win_in(1))
    assert GAME.bounds(read(moves="f3 e5 g4 Qh4#").state)[0] == loss_in(0)


def test_move_order():
    position = read("7k/1P6/5p1p/r2qP1pP/1P6/2N5/8/3Q1RK1 w - g6 0 1")
    priority = {name: GAME.priority(position.state, move) for name, move in position.moves.items()}
    noisy = [name for name, move in position.moves.items() if GAME.is_noisy(position.state, move)]
    assert {*noisy} == {name for name in priority if priority[name] > 0}
    assert priority["b7b8q"] > priority["c3d5"] > priority["d1d5"] > priority["b4a5"]
    assert priority["b4a5"] > priority["e5f6"] == priority["h5g6"] > priority["f1f6"] > 0
    assert priority["e5e6"] == priority["g1h2"] == 0 > priority["b7b8n"]


@pytest.mark.parametrize(
    ("fen", "is_noisy"),
    [
        ("k7/8/8/3n4/8/8/3R4/7K w - -", True),
        ("k7/8/4p3/3n4/8/8/3R4/7K w - -", False),
        ("k7/8/4p3/3n4/8/8/3R4/3R3K w - -", False),
        ("k2r4/8/8/3n4/8/8/3R4/7K w - -", False),
        ("k2r4/8/8/3n4/8/8/3R4/3R3K w - -", True),  # The second rook takes back.
        ("k7/8/4p3/3r4/8/8/3R4/7K w - -", True),
    ],
)
def test_captures_that_lose_material_are_not_noisy(fen, is_noisy):
    position = read(fen)
    assert GAME.is_noisy(position.state, position.moves["d2d5"]) == is_noisy
    assert (GAME.priority(position.state, position.moves["d2d5"]) < 0) != is_noisy


def test_material():
    state = read("qk6/pp6/8/8/8/8/P7/1KRBN3 b - -").state
    assert GAME.heuristics["material"](state) == share(11, 12)
    assert GAME.weighted["material"](queen=20, pawn=0)(state) == share(20, 11)
    assert GAME.weighted["material"](queen=-9)(state) == share(2, 21)


@pytest.mark.parametrize(
    ("weight", "fen"),
    [
        ("material", "4k3/8/8/8/8/8/8/3QK3 w - -"),
        ("mobility", "n3k3/8/8/8/3N4/8/8/4K3 w - -"),
        ("attack", "6k1/q7/8/6N1/8/8/7Q/1K6 w - -"),
        ("castling", "r3k2r/8/8/8/8/8/8/R3K2R w KQ -"),
        ("pawns", "4k3/7p/PP5p/8/8/8/8/4K3 w - -"),
        ("king_safety", "rq6/5ppp/8/4k3/8/8/5PPP/RQ4K1 w - -"),
    ],
)
def test_each_positional_weight_has_its_own_effect(weight, fen):
    make, state = GAME.weighted["positional"], read(fen).state
    off = dict.fromkeys(make.__kwdefaults__, 0)
    assert make(**off)(state) == 0
    assert make(**off | {weight: 1})(state) == -make(**off | {weight: -1})(state) > 0


@pytest.mark.parametrize("name", GAME.weighted)
def test_heuristics_are_fair_and_in_range(name):
    make, chance = GAME.weighted[name], random.Random(0)
    for fen in OPENINGS:
        state, mirror = read(fen).state, read(chess.Board(fen).mirror().fen()).state
        for _ in range(20):
            extremes = [0, 1, -1, 1.7e308, -1.7e308, 5e-324]
            guess = make(**{weight: chance.choice(extremes) for weight in make.__kwdefaults__})
            assert -1 < guess(state) == guess(mirror) < 1
    for weight in (math.nan, math.inf, 10**400, "much", None):
        with pytest.raises(InputError, match="must be a finite number"):
            make(**dict.fromkeys(make.__kwdefaults__, weight))


@pytest.mark.parametrize("name", GAME.heuristics)
def test_heuristics_compile_to_the_same_values(name):
    compiled = solver.compile(GAME, heuristic=name)
    work = compiled.workspace()
    for position in map(read, OPENINGS):
        expected = (1 - 2 * position.player) * GAME.heuristics[name](position.state)
        assert compiled.depth_limited_minimax(work, position, 0) == pytest.approx(
            expected, abs=1e-5
        )
