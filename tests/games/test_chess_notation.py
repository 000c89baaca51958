"""Reading and writing chess's positions and moves, good and bad."""

import random

import chess
import numpy as np
import pytest

import solver
from games.base.errors import InputError
from games.chess.fen import START
from solver.support.reading.position_files import read_positions

GAME = solver.load("chess")
ROOKS = "r3k2r/8/8/8/8/8/8/R3K2R"
BUSY = "r3k2r/1P6/8/2pP4/8/1N3N2/8/R3K2R w KQkq c6 0 20"


def read(text=None, moves=()):
    return solver.read_position(GAME, text, moves=moves)


@pytest.mark.parametrize(
    ("text", "fen"),
    [
        ("startpos", START),
        (" Start\r\n", START),
        (f'\ufeff"{START}"', START),
        (f'[FEN "{START}"]', START),
        (f"{START} ;D1 20 ;D2 400", START),
        (f"{ROOKS}\tB  qK -", f"{ROOKS} b Kq - 0 1"),
        (f"{ROOKS} w HAha - 0 1", f"{ROOKS} w KQkq - 0 1"),
        (f"position fen {START}", START),
        (f"Fen: {START}", START),
        (START.replace("-", "\u2013"), START),
        (START.replace(" ", "_"), START),
        (START.replace(" ", "+").replace("/", "%2F"), START),
        (f"https://example.org/analysis/standard/{START.replace(' ', '_')}?color=white", START),
        (f"https://example.org/?fen={START.replace(' ', '%20')}&flip=true", START),
        (f"{ROOKS} w - - 7", f"{ROOKS} w - - 7 1"),
        (f"{ROOKS} w - - 7 0", f"{ROOKS} w - - 7 1"),
        (f"{ROOKS} w - - hmvc 7; fmvn 30;", f"{ROOKS} w - - 7 30"),
        (f'{ROOKS} w - - bm Ra2; fmvn 9; c0 "moves; hmvc 5";', f"{ROOKS} w - - 0 9"),
        (f"{ROOKS} w - - 3 4 bm Ra2;", f"{ROOKS} w - - 3 4"),
        ("4k3/8/8/3p4/8/8/8/4K3 w - d6", "4k3/8/8/3p4/8/8/8/4K3 w - - 0 1"),
        ("4k3/8/8/K2pP2r/8/8/8/8 w - d6", "4k3/8/8/K2pP2r/8/8/8/8 w - - 0 1"),
        ("4k3/8/8/8/3Pp3/8/8/4K3 b - D3", "4k3/8/8/8/3Pp3/8/8/4K3 b - d3 0 1"),
    ],
)
def test_ways_to_write_a_position(text, fen):
    assert str(read(text)) == fen


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "at least the pieces"),
        (f"{ROOKS} w", "at least the pieces"),
        ("startpos moves e2e4", "apart from the position"),
        (f"{START} moves e2e4", "apart from the position"),
        (f"{START} 5", "ends after its move number"),
        ("4k3/8/8/8/8/8/4K3 w - -", "8 ranks"),
        ("4k4/8/8/8/8/8/8/4K3 w - -", "rank 8 must have 8 squares, not 9"),
        ("4k3/8/8/8/8/8/8/4K2X w - -", "'X' is not a piece"),
        ("8/8/8/8/8/8/8/4K3 w - -", "Black must have one king, not 0"),
        ("4k3/8/8/8/8/8/8/K3K3 w - -", "White must have one king, not 2"),
        ("P3k3/8/8/8/8/8/8/4K3 w - -", "as on a8"),
        ("4k3/8/8/8/8/P7/PPPPPPPP/4K3 w - -", "at most 8 pawns"),
        ("4k3/8/8/8/8/8/PPPPPPPP/QQ2K3 w - -", "than promotion allows"),
        ("4k3/8/8/8/8/8/4R3/4K3 w - -", "Black is in check"),
        ("8/8/8/8/8/8/4k3/4K3 b - -", "White is in check"),
        ("4k3/8/3N4/1B6/8/8/4R3/4K3 b - -", "from b5 and d6 and e2 at once"),
        ("4k3/5P2/3N4/8/8/8/8/4K3 b - -", "from d6 and f7 at once"),
        (f"{ROOKS} x - -", "w or b"),
        (f"{ROOKS} w KK -", "some of KQkq"),
        (f"{ROOKS} w GBgb -", "Chess960 is not played"),
        (f"{ROOKS} w KH -", "some of KQkq"),
        ("4k3/8/8/8/8/8/8/R3K3 w K -", "White's king on e1 and rook on h1"),
        ("r2k4/8/8/8/8/8/8/4K3 w q -", "Black's king on e8 and rook on a8"),
        (f"{ROOKS} w - e3", "on rank 6"),
        (f"{ROOKS} b - z9", "on rank 3"),
        (f"{ROOKS} w - d6", "no pawn has just moved"),
        ("4k3/3n4/8/3pP3/8/8/8/4K3 w - d6", "no pawn has just moved"),
        ("4k3/8/8/3pP3/8/5n2/8/4K3 w - d6", "in check before"),
        (f"{ROOKS} w - - -1 1", "half-move clock"),
        (f"{ROOKS} w - - hmvc many;", "half-move clock"),
        (f"{ROOKS} w - - 0 {10**30}", "move number"),
    ],
)
def test_bad_positions(text, problem):
    with pytest.raises(InputError, match=problem) as error:
        read(text)
    assert "\n" not in str(error.value)


def test_mistyped_positions_are_refused_or_read_as_python_chess_reads_them():
    chance, accepted = random.Random(0), 0
    for _ in range(6000):
        letters = list(chance.choice([START, BUSY, "8/8/3k4/8/2pP4/8/1K6/8 b - d3 0 1"]))
        for _ in range(chance.randint(1, 3)):
            index, new = chance.randrange(len(letters)), chance.choice('KQRNPkqbp1289/ w-;"²\0\n')
            letters[index : index + chance.randint(0, 1)] = [new] * chance.randint(0, 1)
        try:
            position = read("".join(letters))
        except InputError as error:
            assert "\n" not in str(error)
            continue
        board, accepted = chess.Board(str(position)), accepted + 1
        assert board.is_valid() and board.fen() == str(position)
        assert {*position.moves} == {move.uci() for move in board.legal_moves}
    assert accepted > 500


def test_a_damaged_array_is_refused_or_is_another_position():
    state = read(BUSY).state
    for index in range(state.size):
        for place in range(64):
            damaged = state.copy()
            damaged[index] ^= np.int64(1) << place
            try:
                position = read(damaged)
            except InputError:
                continue
            assert chess.Board(str(position)).is_valid()
            assert np.array_equal(read(str(position)).state, damaged)


def test_a_file_keeps_its_good_lines(tmp_path):
    path = tmp_path / "positions.epd"
    path.write_text(f'My tests\n{ROOKS} w - - id "a, b"; hmvc 3;\n8/8 w - - bm Ra2;\n{BUSY}\n')
    first, bad, last = read_positions(GAME, path)
    assert "8 ranks" in bad.problem
    assert (str(first.position), str(last.position)) == (f"{ROOKS} w - - 3 1", BUSY)


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("e1g1", ["O-O", "0-0", "o-o", "O-O+", "E1G1"]),
        ("e1c1", ["O-O-O", "0-0-0!?"]),
        ("b7b8q", ["b8=Q+", "b8Q", "b8q", "b7-b8=Q"]),
        ("b7a8n", ["bxa8=N", "ba8N", "B7A8N"]),
        ("d5c6", ["dxc6", "dxc6 e.p.", "d5xc6"]),
        ("b3d4", ["Nbd4", "nbd4", "Nb3-d4"]),
        ("a1a8", ["Rxa8+", "Ra8"]),
    ],
)
def test_ways_to_write_a_move(name, spellings):
    position = read(BUSY)
    assert {str(position.play(text)) for text in spellings} == {str(position.play(name))}


def test_castling_by_file_has_python_chesss_lines():
    assert (
        solver.count(solver.load("chess"), f"{ROOKS} w HAha -", depth=2, tree=True).by_ply[2] == 568
    )


def test_a_file_of_addresses(command, tmp_path):
    (file := tmp_path / "mate.fen").write_text("k7/8/1K6/8/8/8/8/7R_w_-_-_0_1\n")
    assert command.json("solve", "chess", "--input", file)["plies"] == 1


@pytest.mark.parametrize("text", [f"fen,\n{START},\n", f'Report\n""\nfen\n{START}\n'])
def test_one_column_as_a_spreadsheet_saves_it(text, tmp_path):
    (file := tmp_path / "one.csv").write_text(text)
    assert [str(line.position) for line in read_positions(solver.load("chess"), file)] == [START]


def test_a_capital_b_is_a_bishop():
    position = read("7k/8/3B4/8/8/8/1P1B4/7K w - -")
    assert str(position.play("B2b4")) == str(position.play("d2b4")) != str(position.play("b2b4"))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("Nd4", "ambiguous: it could be Nbd4 or Nfd4"),
        ("b7b8", "ambiguous: it could be b8=Q"),
        *((text, "not legal") for text in ["c6", "Bxa8=Q", "d6=Q", "b8=K", "O-O-O-O", "", "+"]),
    ],
)
def test_bad_moves(text, problem):
    with pytest.raises(InputError, match=problem):
        read(BUSY).play(text)


def test_white_is_drawn_at_the_bottom_on_either_turn():
    assert read(moves="e4").draw().splitlines()[::4] == [
        "8 r n b q k b n r",
        "4 . . . . P . . .",
        "  a b c d e f g h",
    ]
