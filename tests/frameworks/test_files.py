"""Other frameworks' files, from the command line and in new processes."""

import inspect
import json
import pickle
import sys

import pytest

import solver
from solver.db.identity import rules_of

from foreign import COURSE, Grid, Pile, Strip, quietly
from helpers import outside_data, run_python

pytestmark = quietly

PILE = "from easyAI import TwoPlayerGame\n" + inspect.getsource(Pile)
STRIP = "import numpy as np\n" + inspect.getsource(Strip)
GRID = 'from collections import namedtuple\nMarks = namedtuple("Marks", "to_move board")\n'
GRID += inspect.getsource(Grid)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, source):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(source)
        return name

    return write


def test_a_package_with_its_base_class_above_it(write):
    write("Game.py", "class Game: pass")
    write("strip/Logic.py", "CELLS = 5")
    head = "from Game import Game\nfrom .Logic import CELLS\n"
    game = solver.load(write("strip/StripGame.py", head + STRIP.replace("n=6", "n=CELLS")))
    assert len(solver.read_position(game).moves) == 5 and "Game" not in sys.modules


def test_a_neighbour_called_games(write, command):
    ours, mine = sys.modules["games"], "from games import Grid\nclass Mine(Grid): pass"
    assert "put AIMA's games.py in this folder" in command.error("solve", write("mine.py", mine))
    write("games.py", GRID + "class Other(Grid): pass")
    assert solver.load("mine.py:2,2").name == "mine:2,2" and sys.modules["games"] is ours
    assert "several games (Grid, Other)" in command.error("solve", "games.py")
    assert len(solver.read_position(solver.load("games.py:Other,columns=4")).moves) == 8
    assert "expected games.py:Other,ROWS" in command.error("solve", "games.py:Other,size=4")


def test_a_missing_package(write, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "easyAI", None)
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    assert "pip install easyAI" in command.error("solve", write("pile.py", PILE))
    assert "pip install open_spiel" in command.error("solve", "open_spiel:nim")


def test_a_parameter_may_be_a_tuple():
    knights = inspect.getsourcefile(sys.modules["easyAI"]).replace("__init__", "games/Knights")
    assert solver.read_position(solver.load(f"{knights}:(3, 4)")).native.board.shape == (3, 4)


def test_loading_imports_neither_numba_nor_a_framework(write):
    script = f"import sys, solver; solver.load({write('c.py', COURSE)!r}); print(*sys.modules)"
    assert not {"numba", "easyAI", "pyspiel"} & {*run_python("-c", script, cwd=".").split()}


@pytest.mark.parametrize(
    ("source", "edits"),
    [
        (PILE, ["take <= self", "-= move", "== 0", "-100"]),
        (STRIP, ["= player  #", "board == 0", "1e-4", "board * player"]),
        (GRID, ["return state.to_move", "not in", "- 1", "(r + 1", "worth=1"]),
        (COURSE, ["% 2", "is EMPTY", "= player(", "2 - i", "or not"]),
    ],
    ids=["easyAI", "alpha-zero-general", "AIMA", "CS50"],
)
def test_every_edit_renames_stored_work_and_play_does_not(write, source, edits):
    name = rules_of(game := solver.load(write("rules.py", source)))
    solver.solve(game)
    assert rules_of(game) == rules_of(solver.load("rules.py")) == name
    for edit in edits:
        line = next(line for line in source.splitlines() if edit in line)
        indent = line[: len(line) - len(line.lstrip())]
        edited = line.replace("=1", "=2") if "worth" in edit else f"{indent}assert 1\n{line}"
        edited = line.replace("2 - i", "1") if edit == "2 - i" else edited
        assert rules_of(solver.load(write("rules.py", source.replace(line, edited)))) != name, edit


def test_a_pickled_game_gives_the_same_states_in_another_process(write, tmp_path):
    slots = "class Side:\n __slots__ = 'b', 'a'\n def __init__(self): self.a = self.b = 0\n"
    game = solver.load(write("grid.py", slots + GRID.replace('("X", {})', '("X", {0: Side()})')))
    (tmp_path / "game").write_bytes(pickle.dumps(game))
    script = """if 1:
        import pickle, solver
        print(solver.read_position(pickle.load(open("game", "rb")), moves="1,1 0,0").state)
    """
    expected = solver.read_position(game, moves="1,1 0,0").state
    assert run_python("-c", script, cwd=".").strip() == str(expected)


def test_stored_work_serves_another_process(write, command):
    write("grid.py", GRID)
    command.text("db", "build", "grid.py")
    solved = command.json("solve", "grid.py", "--moves", "1,1", "--certificate", "proof")
    command.text(
        "label",
        "grid.py",
        "--input",
        write("in.txt", "start (1, 1) (0, 0)\n(0, 1) (1, 2)"),
        "--output",
        "out.npz",
    )
    script = """if 1:
        import json, solver
        game = solver.load("grid.py")
        found = solver.solve(game, moves="(1, 1)")
        passed = solver.verify(game, "proof").passed
        print(json.dumps([found.value, found.nodes, passed, len(solver.label(game, "out.npz"))]))
    """
    found = json.loads(run_python("-c", script, cwd=".", PYTHONHASHSEED=7))
    assert found == [solved["value"], 0, True, 2]


@pytest.mark.parametrize(("name", "value"), [("py-class-game", -1), ("py-function-game", 1)])
def test_files_that_people_have_brought(name, value):
    assert solver.solve(solver.load(outside_data(f"../inputs/{name}.py"))).value == value
