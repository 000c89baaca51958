"""A function that leaves nothing open: its arguments, its results and its cache."""

import random
import threading

import numba
import numpy as np
import pytest

from solver.jit import compiler
from solver.jit.compiler import compile_function, on_compile
from solver.jit.intrinsics import load_word


@pytest.mark.parametrize(
    "function, result",
    [
        (lambda n: None, None),
        (lambda n: n > 0, True),
        (lambda n: np.int8(-n), -3),
        (lambda n: np.uint64(-n), 2**64 - 3),
        (lambda n: np.float32(n / 2), 1.5),
        (lambda n: (n, -n), (3, -3)),
        (lambda n: (n < 0, n / 2, np.int16(n), True), (False, 1.5, 3, True)),
    ],
)
def test_results_keep_their_types(function, result):
    assert repr(compile_function(function, [numba.int64])(3)) == repr(result)


def test_arguments_are_checked():
    def scaled(pair, row):
        return pair[0][1, 0] * pair[1] + row.number

    square, rows = np.arange(4).reshape(2, 2), np.array([(1,), (2,)], [("number", np.int64)])
    compiled = compile_function(scaled, [numba.typeof((square, 0.5)), numba.typeof(rows[0])])
    assert compiled((square, 3), rows[1]) == 8
    read_only = np.broadcast_to(square, (2, 2))
    for wrong in (square.T, square[0], square.astype(np.int32), square.tolist(), read_only):
        with pytest.raises(TypeError):
            compiled((wrong, 3), rows[1])
    for arguments in (((square,), rows[1]), ((square, 3), 1), ((square, 3),)):
        with pytest.raises(TypeError):
            compiled(*arguments)


def test_other_threads_run_meanwhile():
    def wait(flag):
        turns = 1 << 33
        while turns and not load_word(flag):
            turns -= 1
        return turns

    compiled, flag = compile_function(wait, [numba.int64]), np.zeros(1, np.int64)
    threading.Timer(0.02, flag.fill, [1]).start()
    assert compiled(flag.ctypes.data)


def test_the_cache_serves_and_its_failure_costs_only_a_compilation(monkeypatch, tmp_path):
    added = random.randrange(1 << 40)  # Unseen by any other test.

    def compilations():
        monkeypatch.setattr(compiler, "_units", {})
        monkeypatch.setattr(compiler, "_images", {})
        announced = []
        with on_compile(lambda: announced.append(1)):
            assert compile_function(lambda n: (n + added, 0.5), [numba.int64])(0) == (added, 0.5)
        return len(announced)

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    assert [compilations(), compilations()] == [1, 0]
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    assert compilations() == 1
