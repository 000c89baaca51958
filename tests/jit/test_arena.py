"""A rule's temporaries: however large or many, they keep their contents and are all given back."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from jit.differential import STATES, compiled, defined, doubts
from numba import types
from numba.cpython import setobj
from numba.extending import intrinsic

from solver.jit import containers

HELPERS = """
def churn(size):
    return len([x for x in range(size)]) + np.zeros(size, np.int64).size

def nested(depth, size):
    own = np.full(size, depth)
    below = nested(depth - 1, size + 7) + nested(depth - 2, size) if depth > 0 else 0
    return (below + own.sum()) % 1009

def grow(items, size):
    for x in range(size):
        items.append(x + churn(3))

def rows(size):
    kept = [size]
    for x in range(5):
        kept.append(churn(size))
        yield np.array(kept)
"""

TEMPORARIES = {
    "lists that grow in turn, past the stack": """
        a, b, c = [0], [(0, 1)], {0}
        for x in range(900 * abs(s[0])):
            a.append(x)
            b.append((x, -x))
            c.add(x * x % 1013)
        mixed(a) + mixed([y for _, y in b]) + len(c)""",
    "kept across a helper's chunks": """
        a = [np.full(9, x) for x in range(3)]
        for size in (5, 3000, 7, 40_000 * abs(s[0]), 2):
            a.append(np.full(9, churn(size)))
        mixed([row.sum() for row in a])""",
    "recursion": "nested(abs(s[0]) + 4, 300)",
    "grown by a helper": "a = [1]\ngrow(a, 500 * abs(s[0]))\nchurn(999) + mixed(a)",
    "a generator's": "mixed([mixed(row) + churn(4000) for row in rows(700 * abs(s[0]))])",
    "shrinking": """
        a, c = list(range(999)), set(range(999))
        while len(a) > s[0] + 3:
            c.remove(a.pop())
        c.update(range(2000, 2100))
        mixed(a) + mixed(sorted(c.copy() - set(a)))""",
    "beside a dictionary": "d = {x: churn(99) for x in range(9)}\nd[s[0] % 9] + churn(5000)",
    "far more than an arena holds, in a helper": "sum(churn(50_000) for _ in range(200 * s[0]))",
}


@pytest.mark.parametrize("body", TEMPORARIES.values(), ids=TEMPORARIES)
def test_temporaries_keep_their_contents(body, tmp_path):
    assert doubts(defined(body, tmp_path, HELPERS), STATES[:2] * 2) == []


def test_python_answers_a_call_that_outgrows_its_arena(tmp_path):
    rule = defined("sum(np.ones(1 << 20, int)[x] for x in range(20 * s[0]))", tmp_path)
    assert ["MemoryError" in each for each in doubts(rule, STATES[:3])] == [True, True]


def test_each_thread_has_its_own(tmp_path):
    rule = defined(TEMPORARIES["recursion"], tmp_path, HELPERS)
    machine_code, right = compiled(rule, STATES[0]), [*map(rule, STATES)]
    with ThreadPoolExecutor(4) as pool:
        assert [*pool.map(machine_code, [*STATES] * 40)] == right * 40


class Usage(ctypes.Structure):
    _fields_ = [(f"field{place}", ctypes.c_size_t) for place in range(10)]


def bytes_from_malloc():
    if not (usage := getattr(ctypes.CDLL(None), "mallinfo2", None)):
        pytest.skip("only glibc says what is in use")
    usage.restype = Usage
    return usage().field4 + usage().field7  # Mapped, and on the heap.


@pytest.mark.parametrize("ending", ["len(a)", "(len(a) << 70) % 7"], ids=["returns", "raises"])
def test_no_chunk_is_left_behind(ending, tmp_path):
    rule = defined(f"a = np.zeros(20_000 + churn(s[0]))\n{ending}", tmp_path, HELPERS)
    machine_code = compiled(rule, STATES[0])
    right, before = machine_code(STATES[1]), bytes_from_malloc()
    assert {machine_code(STATES[1]) for _ in range(2000)} == {right}
    assert bytes_from_malloc() - before < 2 << 20


def hashing(method):
    @intrinsic
    def hash_of(context, kind):
        def lower(context, builder, signature, values):
            return method(context, builder, kind, values[0])

        return types.int64(kind), lower

    return numba.njit(lambda value: hash_of(value))


EDGES = 0, 1, -1, -2, 77, 2**30 - 1, 2**30, 2**61 - 1, 2**63 - 1, -(2**63)


@pytest.mark.parametrize(
    "values",
    [
        EDGES,
        [np.uint64(each % 2**64) for each in EDGES],
        [(a, b) for a in EDGES for b in EDGES],
        [(np.int8(a), b, np.uint32(9)) for a in (-1, 0, 127) for b in EDGES],
    ],
    ids=["integers", "unsigned", "pairs", "mixed"],
)
def test_a_sets_quick_hash_is_numbas(values):
    quick, usual = hashing(containers.ROOMY[setobj]["get_hash_value"]), setobj.get_hash_value
    assert [*map(quick, values)] == [*map(hashing(usual), values)]
