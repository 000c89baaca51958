"""The general build, the specialised one, and the change from one to the other."""

import sys
from unittest.mock import Mock

import numba
import numpy as np
import pytest

import solver
from solver.binding.binding import Binding
from solver.core.values import INFINITY, TO_THE_END
from solver.engine.algorithms import ALGORITHMS
from solver.jit import backend, linking, numba_internals, passes
from solver.jit.compiler import on_compile
from solver.jit.linking import SETTING

from builds import BUILDS, running_on


def take_away(heap, dtype=np.int64, **hooks):
    def moves(state, out):
        for index in range(min(3, state[0])):
            out[index] = index + 1
        return min(3, state[0])

    def play(state, move):
        state[0] -= move
        state[1] ^= 1

    rules = {"player": lambda state: state[1], "moves": moves, "play": play}
    rules["score"] = lambda state: 2 * state[1] - 1
    return solver.Game(initial=np.array([heap, 0], dtype), **rules | hooks)


def test_every_build_visits_the_same_nodes():
    game, found = solver.load("kalah:6,3"), set()
    for build in BUILDS:
        with running_on(build):
            result = solver.solve(game, threads=1, table="1MB", database=12)
        found.add((result.value, result.nodes, result.line))
    assert len(found) == 1 and found.pop()[0] == 2


@pytest.mark.parametrize("setting", ["usual", "odd path", "host", "frozen", "no executable"])
def test_a_long_search_is_specialised_while_it_runs(setting, monkeypatch, tmp_path):
    (host := tmp_path / "python3").write_text(f"#!/bin/sh\ntouch {tmp_path}/restarted\n")
    host.chmod(0o700)
    changes = {
        "odd path": {"path": [*sys.path, tmp_path, None, b"bytes", np.str_("text")]},
        "host": {"executable": str(host)},
        "frozen": {"frozen": True},
        "no executable": {"executable": None},
    }
    passes.load_compiler()  # Python's search for Numba's extensions would fail on the odd path.
    for name, value in changes.get(setting, {}).items():
        monkeypatch.setattr(sys, name, value, raising=False)
    monkeypatch.setattr(linking, "_programs", {})
    monkeypatch.setattr(backend, "optimise_together", here := Mock(wraps=backend.optimise_together))
    monkeypatch.setenv(SETTING, "0.01")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    binding = Binding(take_away(25, max_plies=99))
    entry, work = ALGORITHMS["minimax"].entry, binding.workspace()
    program = binding.compile(entry, *[numba.int64] * 3).__wrapped__
    work.tree[0, 0].state[:] = binding.game.initial

    def run():
        work.nodes = 0
        return program(work, TO_THE_END, -INFINITY, INFINITY), int(work.nodes)

    runs = []
    while not program.is_specialised and len(runs) < 5000:
        runs.append(run())
    assert runs and program.is_specialised
    assert {*runs, run()} == {(1, 5_600_910)}
    assert here.called == (setting not in ("usual", "odd path"))
    assert not (tmp_path / "restarted").exists()


def test_another_game_compiles_only_its_own_functions():
    ALGORITHMS["alpha-beta"].compile(Binding(take_away(5)))
    compiled = []
    with running_on("general"), on_compile(lambda: compiled.append(1)):
        ALGORITHMS["alpha-beta"].compile(Binding(take_away(9, max_plies=50)))
        assert not compiled
        ALGORITHMS["alpha-beta"].compile(Binding(take_away(5, np.int16, score=lambda state: 0)))
    assert len(compiled) <= 4


def test_a_setting_that_makes_no_sense(monkeypatch):
    monkeypatch.setenv(SETTING, "soon")
    with pytest.raises(solver.InputError, match=SETTING):
        solver.solve(take_away(5))


def halvings(number, limit):
    return 0 if number <= limit else 1 + halvings(number // 2, limit)


def test_recursion_with_other_types_and_printing(capfd):
    def score(state):
        print("over")
        return halvings(np.int8(9), 1) - 2

    assert solver.solve(take_away(1, score=score)).value == 1
    assert "over" in capfd.readouterr().out


LARGE = np.arange(300_000)


def test_an_array_too_large_for_numba_to_copy():
    assert solver.solve(take_away(1, score=lambda state: LARGE[state[0] + 1])).value == 1


@pytest.mark.skipif(sys.platform != "linux", reason="the crash is in libgcc")
@pytest.mark.parametrize("is_final", [False, True])
def test_a_unit_has_no_unwind_table_to_register(is_final):
    source = "declare void @other()\ndefine void @calls() {\n call void @other()\n ret void\n}"
    module = backend.llvm.parse_assembly(source)
    unit = backend.compile_unit(numba_internals.target(), [module], ["calls"], is_final=is_final)
    assert unit.imports == ("other",)  # A call that might unwind, for all that LLVM knows.
    assert b".eh_frame" not in unit.machine_code
