"""Numbered moves, and PGN and PDN files."""

import io
import json
import random

import pytest

import solver
from games.base.errors import InputError
from games.base.position import random_moves
from solver.support.reading.position_files import read_positions

FOOLS_MATE = '[Event "Test"]\n[Result "*"]\n\n1. g4 e6 2. f3 *\n'
PROBLEM = '[Event "Test"]\n[Result "*"]\n[SetUp "1"]\n[FEN "{}"]\n*\n\n'


def after(game, moves, position=None):
    return str(solver.read_position(solver.load(game), position, moves=moves))


def read_file(tmp_path, game, text):
    (path := tmp_path / "games").write_text(text, encoding="utf-8")
    return [*read_positions(solver.load(game), path)]


@pytest.mark.parametrize(
    ("game", "written", "plain"),
    [
        ("chess", "1. e4 e5 2.Nf3 {a (b} (2. f4 {)} (2. d4)) $1 2...Nc6!? +- 1-0", "e4 e5 Nf3 Nc6"),
        ("chess", "1 e4 e5 2 Nf3", "e4 e5 Nf3"),
        ("chess", "1. e4, 1. ... e5 ; the open game\n2. d4 ½-½", "e4 e5 d4"),
        ("chess", "1. e4 a6 2. e5 d5 3. exd6 e.p. *", "e4 a6 e5 d5 exd6"),
        ("chess", "1.e4 e5 2.Nf3 Nf6 3.Be2 Be7 4.0-0 0-0", "e4 e5 Nf3 Nf6 Be2 Be7 O-O O-O"),
        ("chess", "e4 e5 0-1", "e4 e5"),
        ("chess", FOOLS_MATE, "g4 e6 f3"),
        ("chess", "(e4 e5) {Nf3}; [Nc6]", "e4 e5 Nf3 Nc6"),
        ("checkers", "1. 10-14 23-18 2. 14x23* 2-0", "10-14 23-18 14x23"),
        ("checkers", "1.11-15 1-0", "11-15"),
        ("kalah", "1. 3", "3"),
        ("kalah", "1. 3 6 2 2. 1 1-0", "3 6 2 1"),
        ("kalah", "1. 3 6 2. 2 1 3. 1", "3 6 2 1 1"),
        ("tictactoe", "1. 5 2. 1 3. 9", "5 1 9"),
        ("connect4", "1.4 4 2.5 {a threat} 2...3", "4 4 5 3"),
        ("go:3,3", "1. b2 pass 2. a1", "b2 pass a1"),
    ],
)
def test_numbered_moves(game, written, plain):
    assert after(game, written) == after(game, plain.split())


@pytest.mark.parametrize(
    ("game", "written", "cause"),
    [
        ("chess", "1. e4 e5 3. d4", "out of order"),
        ("chess", "1. e4 e5; 2. d4", "a comment or more moves"),
        ("chess", "1. e4 {oh e5", "{ on line 1"),
        ("chess", "1. e4 (1. d4 e5", "never closed"),
        ("chess", "1. e4 1-0 e5", "must come last"),
        ("chess", "1. e4 * 1. d4", "one game"),
        ("chess", "1. e4 0-0", "not legal"),
        ("chess", "1. e4 -- 2. d4", "not legal"),
        ("checkers", "11-15 23", "no move follows"),
        ("tictactoe", "1. 5 1 2. 9 3. 3", "is a move missing"),
        ("tictactoe", "1... 5", "is a move missing"),
        ("tictactoe", "1) 5 3 2) 9", "a move or its number"),
        ("tictactoe", "1. 2. 3.", "no move follows"),
        ("tictactoe", "1. 5 3 2.", "no move follows"),
        ("tictactoe", "1 2 3.", "out of order"),
        ("tictactoe", "4.5", "out of order"),
        ("tictactoe", "1.0 2.0", "'1.0' is not legal"),
        ("tictactoe", "1 (2 2)", "not legal"),
        ("go:2,2", "a1 b2 a2 b1 a1 a2 a1", r"'a1' is not legal: it would repeat .* \(ko\)"),
    ],
)
def test_refusals(game, written, cause):
    with pytest.raises(InputError, match=cause):
        after(game, written)


@pytest.mark.parametrize("name", ["checkers", "kalah", "connect4", "tictactoe", "go:3,3"])
def test_random_games_with_numbers(name):
    start, chance = solver.read_position(solver.load(name)), random.Random(1)
    for _ in range(3):
        played = [*zip(range(40), random_moves(start, chance), strict=False)]
        text = " ".join(move if ply % 2 else f"{ply // 2 + 1}. {move}" for ply, (move, _) in played)
        assert after(name, text + " 1-0") == str(played[-1][1][1])


def test_files_that_python_chess_writes(tmp_path):
    chess, pgn = pytest.importorskip("chess"), pytest.importorskip("chess.pgn")
    chance, text = random.Random(5), ""
    for fen in [chess.STARTING_FEN, "r3k2r/1P4p1/8/7P/8/8/6p1/R3K2R b KQkq - 3 17"] * 4:
        node = game = pgn.Game.from_board(chess.Board(fen))
        game.headers.update(Event="A [big] one; (1. e4)", Result=chance.choice(["1-0", "*"]))
        for _ in range(chance.randrange(40)):
            if not (legal := [*node.board().legal_moves]):
                break
            parent, node = node, node.add_variation(chance.choice(legal))
            if chance.random() < 0.3:
                node.comment = chance.choice(["[%clk 0:01:00]", "1-0 (or 2. e4;\nnot"])
                node.nags.add(chance.randrange(1, 20))
            if chance.random() < 0.2:
                parent.add_variation(chance.choice(legal), comment="or )")
        text += game.accept(pgn.StringExporter(columns=chance.choice([None, 40]))) + "\n\n"
    stream = io.StringIO(text)
    expected = [game.end().board().fen() for game in iter(lambda: pgn.read_game(stream), None)]
    assert [
        line.problem or str(line.position) for line in read_file(tmp_path, "chess", text)
    ] == expected


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('[Variant "Chess960"]\n1. e4 *', "another game"),
        ('[SetUp "1"]\n1. e4 *', "no FEN"),
        ('[FEN 8/8]\n[Site "?"]\n1. e4 *', "not a tag"),
        ("1. e4 e5\n2. Ke3 *", "move 2 on line 7: 'Ke3' is not legal"),
        ("1. e4 {oh", "unmatched"),
        ("1. e4 (1. d4", "never closed"),
    ],
)
def test_a_bad_game_spoils_no_other(tmp_path, bad, cause):
    text = f'{FOOLS_MATE}[Event "Bad"]\n{bad}\n{FOOLS_MATE}{{The end}}'
    first, second, third = read_file(tmp_path, "chess", text)
    assert str(first.position) == str(third.position) == after("chess", "g4 e6 f3")
    assert (second.number, second.position) == (5, None) and cause in second.problem


def test_games_without_tags_keep_their_history(tmp_path):
    text = "1. Nf3 Nf6 2. Ng1 Ng8\n3. Nf3 Nf6 4. Ng1 Ng8\n1. e4\n"
    lines = read_file(tmp_path, "chess", text)
    assert [(line.number, line.position.score) for line in lines] == [(1, 0), (3, None)]


def test_only_english_draughts(tmp_path):
    text = "".join(f'[GameType "{kind}"]\n1. 11-15 *\n' for kind in ("21,B,8,8,N1,0", "20", "21"))
    assert [bool(line.position) for line in read_file(tmp_path, "checkers", text)] == [1, 0, 1]


def test_solving_numbered_moves_and_a_pgn_file(command, tmp_path):
    found = command.json("solve", "chess", "--moves", "1. e4 e5 2. Bc4 d6 3. Qf3 Nc6")
    assert (found["value"], found["plies"], found["best_move"]) == (1, 1, "f3f7")
    (path := tmp_path / "game.pgn").write_text(FOOLS_MATE)
    found = command.json("solve", "chess", "--input", path)
    assert (found["value"], found["plies"], found["best_move"]) == (1, 1, "d8h4")


def test_checkers_moves_and_a_pdn_file(command, tmp_path):
    position = solver.read_position(solver.load("checkers"), moves="1. 10-14 23-18 2. 14x23")
    assert (position.player, sorted(position.moves)) == (1, ["26x19", "27x18"])
    path = tmp_path / "problems.pdn"
    path.write_text(PROBLEM.format("W:W22:B18.") + PROBLEM.format("B:W14,23:B9."))
    lines = command.text("solve", "checkers", "--input", path, "--json").splitlines()
    assert [(each["value"], each["plies"]) for each in map(json.loads, lines)] == [(1, 1)] * 2
