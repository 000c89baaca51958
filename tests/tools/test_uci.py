"""``solver uci``, as python-chess's client sees it and line by line."""

import queue
import sys
import threading
import time

import pytest

import solver
from solver.engine.search import Searcher
from solver.tools.uci.limits import read_limits, share_of
from solver.tools.uci.session import HEURISTICS, Session

from helpers import ROOT, output_of, start_python

chess = pytest.importorskip("chess")
client = pytest.importorskip("chess.engine")

COMMAND = [sys.executable, "-m", "solver", "uci"]
MATE_IN_TWO = "kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"
SHUFFLE = "g1f3 g8f6 f3g1 f6g8 "


class Gui:
    """Talks to a session in this process."""

    def __init__(self):
        self._commands, self.answers = queue.Queue(), queue.Queue()
        lines = iter(self._commands.get, None)
        self._thread = threading.Thread(target=Session(self.answers.put).run, args=[lines])
        self._thread.start()

    def ask(self, *commands, until="bestmove"):
        """Send some commands, and return the answers up to the one that starts with ``until``."""
        for command in commands:
            self._commands.put(command)
        lines = [self.answers.get(timeout=300)]
        while not lines[-1].startswith(until):
            lines.append(self.answers.get(timeout=300))
        return lines

    def move(self, *commands):
        return self.ask(*commands)[-1].split()[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._commands.put("quit")
        self._thread.join()


@pytest.fixture(scope="module")
def gui():
    with Gui() as gui:
        gui.ask("go depth 1")  # Waits for the compiler.
        yield gui


def is_legal(move, fen=chess.STARTING_FEN):
    return chess.Move.from_uci(move) in chess.Board(fen).legal_moves


@pytest.mark.usefixtures("gui")
def test_python_chess_plays_whole_games_on_a_clock():
    """The clocks lose a tenth at each move, whatever time the move really took."""
    with client.SimpleEngine.popen_uci(COMMAND, cwd=ROOT, timeout=60) as engine:
        engine.configure({"Hash": 16, "Move Overhead": 100})
        engine.analyse(chess.Board(), client.Limit(depth=1))
        for opening, increment in [("e2e4", 0), ("d2d4", 0.01)]:
            board, clocks = chess.Board(), {chess.WHITE: 4.0, chess.BLACK: 4.0}
            board.push_uci(opening)
            while not board.is_game_over():  # Nobody claims a draw.
                limit = client.Limit(
                    white_clock=clocks[chess.WHITE],
                    black_clock=clocks[chess.BLACK],
                    white_inc=increment,
                    black_inc=increment,
                )
                move = engine.play(board, limit, game=opening).move
                assert move in board.legal_moves
                clocks[board.turn] = 0.9 * clocks[board.turn] + increment
                board.push(move)

        info = engine.analyse(chess.Board(MATE_IN_TWO), client.Limit(mate=2))
        assert info["score"].relative == client.Mate(2) and len(info["pv"]) == 3
        assert {"depth", "nodes", "nps", "time"} <= info.keys()


def test_stop_and_isready_during_a_search(gui):
    lines = gui.ask("position startpos", "go infinite", until="info depth 3")
    lines += gui.ask("isready", until="readyok")
    assert not any(line.startswith("bestmove") for line in lines)
    assert is_legal(gui.move("stop"))


def test_an_infinite_search_keeps_even_a_proven_move_until_stop(gui):
    gui.ask(f"position fen {MATE_IN_TWO}", "go infinite", until="info depth")
    time.sleep(0.3)
    lines = gui.ask("isready", until="readyok")
    assert not any(line.startswith("bestmove") for line in lines)
    assert gui.move("stop") == "a1a6"


@pytest.mark.parametrize(
    "limits", ["depth 0", "movetime 0", "nodes 500", "wtime -5 btime 1", "depth x", "mate 1 foo"]
)
def test_every_limit_brings_a_move(gui, limits):
    assert is_legal(gui.move("ucinewgame", f"go {limits}"))


def test_scores(gui):
    def score(position):
        return gui.ask(f"position {position}", "go depth 4")[-2].split()[4:6]

    assert score(f"fen {MATE_IN_TWO} moves a1a6") == ["mate", "-1"]
    unit, lead = score("fen rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1")
    assert unit == "cp" and 700 < int(lead) < 1200


def test_play_goes_on_where_a_draw_could_be_claimed(gui):
    assert is_legal(gui.move(f"position startpos moves {SHUFFLE * 3}", "go depth 2"))
    assert gui.move("position fen k7/8/1K6/8/8/8/8/7R w - - 120 90", "go depth 2") == "h1h8"
    bare = "k7/8/1K6/8/8/8/8/8 b - - 0 1"
    assert is_legal(gui.move(f"position fen {bare}", "go depth 2"), bare)


@pytest.mark.parametrize("fen", ["k6R/8/1K6/8/8/8/8/8 b - -", "k7/8/1Q6/8/8/8/8/K7 b - -"])
def test_no_move_once_mated_or_stalemated(gui, fen):
    assert gui.move(f"position fen {fen}", "go movetime 10") == "0000"


@pytest.mark.parametrize(
    "line",
    [
        "hello",
        "setoption",
        "setoption name Hash value lots",
        "setoption name Heuristic value luck",
        "setoption name Contempt value 1",
    ],
)
def test_bad_input_is_reported_and_changes_nothing(gui, line):
    answers = gui.ask(f"position fen {MATE_IN_TWO}", line, "isready", until="readyok")
    assert len(answers) == 2 and answers[0].startswith("info string")
    assert gui.move("go mate 2") == "a1a6"


@pytest.mark.parametrize("words", ["", "fen 8/8/8/8/8/8/8/8 w - - 0 1", "startpos moves e2e4 e2e4"])
def test_no_move_after_a_refused_position(gui, words):
    answers = gui.ask("position startpos", f"position {words}", "go depth 1")
    assert answers[0].startswith("info string position") and answers[-1] == "bestmove 0000"
    assert is_legal(gui.move("position startpos", "go depth 1"))


def nodes_of(answers):
    words = answers[-2].split()
    return int(words[words.index("nodes") + 1])


def test_a_new_game_clears_the_table(gui):
    fresh = nodes_of(gui.ask("ucinewgame", "go depth 6"))
    assert nodes_of(gui.ask("go depth 6")) < fresh == nodes_of(gui.ask("ucinewgame", "go depth 6"))


@pytest.mark.parametrize("nodes", [1, 10, 256, 1000, 54321])
def test_nodes(gui, nodes):
    answers = gui.ask("ucinewgame", f"go nodes {nodes}")
    assert nodes <= nodes_of(answers) <= nodes + 20 and is_legal(answers[-1].split()[1])


def test_searchmoves(gui):
    gui.ask(f"position fen {MATE_IN_TWO}", "go mate 2")
    for limit in ("depth 4", "nodes 1", "movetime 0", "mate 2"):
        answers = gui.ask(f"go searchmoves a1b1 a1h1 e2e4 {limit}")
        assert "'e2e4' is not legal" in answers[0] and "mate 2" not in answers[-2]
        assert answers[-1] in ("bestmove a1b1", "bestmove a1h1")
    assert gui.move("go mate 2 searchmoves a1b1 a1a6") == gui.move("go mate 2") == "a1a6"
    assert gui.move("go mate 2 searchmoves a1b1") == "a1b1"
    assert gui.ask("go mate 2")[-2].split()[4:6] == ["mate", "2"]
    assert gui.move("go depth 4 searchmoves e2e4") == "0000"


def test_uciok_comes_before_any_heavy_import():
    program = """if True:
        import os, sys, solver.cli
        from solver.tools.uci.session import Session
        def write(line):
            if line == "uciok":
                print("numba" in sys.modules, flush=True)
                os._exit(0)
        Session(write).run(["uci"])
    """
    assert output_of(start_python("-c", program)).strip() == "False"
    assert (*solver.load("chess").heuristics,) == HEURISTICS


def test_readyok_waits_for_the_compiler(monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(Searcher, "search", lambda *_, **__: compiled.wait(60))
    with Gui() as gui:
        gui.ask("uci", "isready", until="uciok")
        with pytest.raises(queue.Empty):
            gui.answers.get(timeout=0.3)
        compiled.set()
        assert gui.ask(until="readyok") == ["readyok"]


def test_a_move_comes_in_time_while_the_engine_compiles(monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(Searcher, "search", lambda *_, **__: compiled.wait(60))
    with Gui() as gui:
        answers = gui.ask("position fen k7/8/1K6/8/8/8/8/7R w - -", "go movetime 1000")
        assert "still compiling" in answers[0] and answers[1] == "bestmove h1h8"
    compiled.set()


@pytest.mark.usefixtures("gui")
def test_the_end_of_input_lets_a_finite_search_finish():
    for command, last_depth in [("go depth 5", "info depth 5"), ("go infinite", "info")]:
        answers = []
        Session(answers.append).run([command])
        assert answers[-2].startswith(last_depth) and answers[-1].startswith("bestmove")


@pytest.mark.parametrize(("left", "increment"), [(1, 0), (0.1, 0.05), (60, 0), (0.05, 10)])
def test_the_clock_lasts(left, increment):
    for _ in range(100):
        left -= share_of(left, increment, 0, overhead=0.02) + 0.003
        assert left > 0
        left += increment


def test_each_side_reads_its_own_clock():
    words = ["wtime", "60000", "btime", "1000", "movestogo", "2"]
    assert [read_limits(words, side, 0, print).seconds for side in (0, 1)] == [30, 0.5]
