"""The compile cache never runs stale code, and never crashes a second process."""

import pytest

from solver.jit import cache

from helpers import output_of, run_python, start_python

GAME = """
import numba, numpy as np, solver, helper
from solver.jit.compiler import on_compile

def moves(state, out):
    out[0], out[1] = 1, 2
    return min(state[0], 2)

def play(state, move):
    state[0] -= move
    state[1] ^= 1

def score(state):
    return helper.prize() * (2 * state[1] - 1) * {sign}

game = solver.Game(initial=np.array([4, 0]), player=lambda state: state[1], moves=moves,
                   play=play, score=score, max_score=9)
compiled = []
with on_compile(lambda: compiled.append(1)):
    kernels = solver.compile(game)
    kernels.alpha_beta._program(False, numba.typeof(()))
print(kernels.alpha_beta(kernels.workspace()), len(compiled))
"""


@pytest.fixture
def start(tmp_path):
    def start(sign=1, prize=3):
        for name, text in (
            ("mine.py", GAME.format(sign=sign)),
            ("helper.py", f"PRIZE = {prize}\ndef prize(): return PRIZE"),
        ):
            (tmp_path / "new").write_text(text)
            (tmp_path / "new").replace(tmp_path / name)
        return start_python("-B", "mine.py", cwd=tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache")

    return start


def test_edits_are_seen_and_everything_else_is_reused(start, tmp_path):
    together = [start(), start()]
    assert [output_of(process).split()[0] for process in together] == ["3", "3"]
    assert output_of(start()) == "3 0\n"
    assert output_of(start(sign=-1)) == "-3 1\n"  # Only ``score`` is compiled again.
    assert output_of(start(prize=5)) == "5 1\n"
    assert output_of(start()) == "3 0\n"

    for path in (tmp_path / "cache").rglob("*.kernel"):
        path.write_bytes(path.read_bytes()[:-100])
    value, compiled = output_of(start()).split()
    assert value == "3" and int(compiled) > 4


def test_the_suite_and_its_child_processes_share_a_cache_of_their_own(pytestconfig):
    script = "from solver.jit import cache; print(cache.directory())"
    assert run_python("-c", script).strip() == str(cache.directory())
    assert cache.directory().is_relative_to(pytestconfig.cache.mkdir("compiled"))


def test_a_second_process_loads_the_production_search():
    """The first may compile it or load it. The second fails if it has anything to save."""
    script = (
        "import solver, solver.jit.cache as cache, sys\n"
        "if sys.argv[1] == 'second': cache.save = None\n"
        "result = solver.solve(solver.load('kalah:4,3'), database=6)\n"
        "print(result.value, solver.solve(solver.load('tictactoe')).value)"
    )
    assert [run_python("-c", script, turn) for turn in ("first", "second")] == ["6 0\n"] * 2


def test_small_games_run_with_the_jit_off():
    script = (
        "import solver\n"
        "game = solver.load('kalah:3,2')\n"
        "kernels = solver.compile(game)\n"
        "print(solver.solve(solver.load('tictactoe'), 'XO.......').plies,"
        " solver.solve(game, database=4).value, kernels.alpha_beta(kernels.workspace()),"
        " kernels.table_minimax(kernels.workspace()))"
    )
    assert run_python("-W", "error", "-c", script, NUMBA_DISABLE_JIT=1) == "5 4 4 4\n"
