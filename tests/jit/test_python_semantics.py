"""A rule's machine code does what its Python does, or asks it. No sample may be what saves it."""

import dataclasses
import enum
import functools
import itertools
import math  # noqa: F401 (the rules use it)
import random
import re
import textwrap
import warnings

import numba
import numpy as np
import pytest

import solver
from solver.binding import guards, referee
from solver.binding.check.callers import guarded_alone
from solver.bits import bit, word  # noqa: F401 (the rules use it)
from solver.jit.compiler import compile_function
from solver.jit.semantics import library
from solver.jit.snapshot import Refereed

BASE = solver.Game(
    initial=np.zeros(4, int), player=len, moves=len, play=len, score=len, max_score=9
)
HANDS, CELLS, ODD = [{0, 1, 4}, {1, 2, 3}], [0, 1], np.int64(word(0x9E3779B97F4A7C15))


class Size(enum.IntEnum):
    HUGE = 2**62


def mix(hashed, cell):
    return hashed * 31 + cell


def factorial(number):
    return 1 if number < 2 else number * factorial(number - 1)


def shifts(count):
    for place in range(count):
        yield 1 << place


def push(items, item):
    items.append(item)


def bumped(array):
    array += 1
    return 1


def negated(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return -function(*arguments)

    return wrapper


@numba.njit("uint8(uint8, int64)")
def on_a_track(token, places):
    return token << places


@negated
@numba.njit(locals={"kept": numba.int8})
def cut_short(number):
    kept = number
    return kept + 0


def defined(body):
    lines = textwrap.dedent(body).strip().splitlines()
    lines[-1] = lines[-1] if "return" in body else f"return {lines[-1]}"
    scope = {**globals()}
    exec("def rule(s):\n" + textwrap.indent("\n".join(lines), "    "), scope)
    return scope["rule"]


@pytest.fixture
def run(monkeypatch):
    """Checks a rule on some states, and returns how many of them Python was asked about."""
    monkeypatch.setattr(guards, "Refereed", lambda **f: Refereed(**f | {"is_sampled": False}))
    monkeypatch.setattr(guards, "is_wide_key", lambda game: False)
    asked, ask = [], referee.Referee.__call__
    monkeypatch.setattr(referee.Referee, "__call__", lambda *given: asked.append(ask(*given)))

    def run(body, dtype, states, refusal=None):
        rule, states = defined(body), np.array(states, dtype)
        game = dataclasses.replace(BASE, initial=states[0], key=rule)
        guard = guarded_alone(game, "key", rule)
        compiled = compile_function(lambda state: guard(state)[0], [numba.typeof(states[0])])
        asked.clear()
        for state in states:
            with warnings.catch_warnings(record=True) as warned:
                warnings.simplefilter("always")
                try:
                    right = word(rule(state.copy()))
                except Exception:
                    right = None
            try:
                assert compiled(state.copy()) == right, state.tolist()
                assert refusal is None
            except solver.RulesError as error:
                assert right is None or warned or refusal, (state.tolist(), error)
                assert (refusal or "") in str(error)
        return len(asked)

    return run


BIG, TOP = 2**62 + 12345, 2**63 + 2**40 + 5
DIFFERENCES = {
    "wide shift": ("(1 << int(s[0])) > 1 << 40", np.int64, [[3], [62], [63], [70]]),
    "wide product": ("factorial(int(s[0])) % 997", np.int64, [[5], [20], [21], [24]]),
    "wide sum": ("sum([int(s[0])] * 3) // 5", np.int64, [[BIG], [3]]),
    "wide power": ("3 ** int(s[0]) % 1000 + pow(2, int(s[0])) % 7", np.int64, [[39], [40], [63]]),
    "wide in a generator": ("max([x for x in shifts(s[0])]) % 11", np.int64, [[9], [66]]),
    "wide enum": ("Size.HUGE * int(s[0]) // 1024", np.int64, [[1], [4]]),
    "wide float": ("int(s[0] * 1e18) % 7", np.int64, [[2], [100]]),
    "least word": ("abs(int(s[0])) // 4 + int(s[0]) // -1 // 4", np.int64, [[-(2**63)], [-9]]),
    "negative power": ("round(256 * 2 ** -int(s[0]))", np.int64, [[5], [0]]),
    "negative shift": ("1 << int(s[0])", np.int64, [[-1], [1]]),
    "mixed signs": ("int(s[0] + np.int64(s[1])) >> 3", np.uint64, [[TOP, 1], [5, 1]]),
    "overlap": ("a = s.copy()\na[1:] += a[:-1]\na[3]", np.int64, [[5, 6, 7, 70]]),
    "overlap out": ("a = s.copy()\nnp.add(a[1:], a[:-1], a[1:])\na[3]", np.int64, [[5, 6, 7, 9]]),
    "permuted": ("a = s.copy()\na[np.array([1, 2, 0])] = a\na[0]", np.int64, [[5, 6, 7]]),
    "set order": ("for x in {s[0], s[1]}:\n    return x\nreturn 0", np.int64, [[7, 8], [8, 7]]),
    "set to list": ("list(set(s))[0]", np.int64, [[7, 8, 23]]),
    "set popped": ("set(s).pop()", np.int64, [[7, 8, 23], [5, 5, 5]]),
    "subset": ("{2, 3} <= {s[0], 2} or HANDS[0] <= HANDS[s[1]]", np.int64, [[0, 1], [0, 0]]),
    "list is no tuple": ("CELLS == (s[0], s[1])", np.int64, [[0, 1]]),
    "list as index": ("np.sum(s.reshape(2, 2)[CELLS])", np.int64, [[1, 2, 4, 8]]),
    "identity": ("(s[0] > 0) is True", np.int64, [[1]]),
    "inverted bool": ("~(int(s[0]) > 0)", np.int64, [[1]]),
    "narrow array": ("(s * 100).sum()", np.int8, [[1, 2], [0, 1]]),
    "narrow list": ("a = [s[0]]\na.append(300)\na[1]", np.int8, [[1]]),
    "cell of a board": ("m = 0\nfor i, c in np.ndenumerate(s):\n    m |= 1 << i[0] * 70\nm > 9",
                        np.int64, [[1, 1]]),
    "place on a board": ("max([1 << i[0] * 70 for i in np.ndindex(2)]) > 9", np.int64, [[1]]),
    "mapped": ("sum(map(lambda x: 1 << int(x), s)) > 500", np.int64, [[70, 1]]),
    "ties": ("sorted(range(s[0]), key=lambda i: i % 2)[3]", np.int64, [[20]]),
    "boolean sum": ("((s > 0) + (s > 1) + s).sum()", np.int64, [[3, 1]]),
    "boolean difference": ("((s > 0) - (s > 1)).sum()", np.int64, [[3, 1]]),
    "array shift": ("(s >> s[1])[0] + (s << s)[0]", np.int64, [[5, 64], [64, 1], [5, 1]]),
    "array power": ("(s ** s[1])[0]", np.int64, [[2, -1], [2, 3]]),
    "rounded": ("int(round(int(s[0]) / 1000, 2) * 100)", np.int64, [[25], [2675]]),
    "float sum": ("np.sum(np.full(s[0], 0.1)) >= 1", np.int64, [[10]]),
    "float power": ("int(1.1 ** int(s[0]) * 1e15) % 10", np.int64, [[n] for n in range(3, 12)]),
    "float compared": ("int(s[0]) > 2.0**53", np.int64, [[2**53 + 1]]),
    "float32": ("(s.astype(np.float32) / 10)[0] == 0.1", np.int64, [[1]]),
    "no root": ("math.sqrt(s[0]) > 1", np.int64, [[-4], [4]]),
    "part of a list": ("CELLS[:2] == (s[0], s[1])", np.int64, [[0, 1]]),
    "short mask": ("s[(s > 0)[: s[0]]].sum()", np.int64, [[2, 5, 6], [3, 5, 6]]),
    "filled": ("np.full(2, int(s[0]), np.int8)[0]", np.int64, [[200], [20]]),
    "written to": ("np.clip(s, 0, 1, s.copy())[0]", np.int64, [[3, 1]]),
    "changed on the way": ("a = s.copy()\n((a + 1) * bumped(a))[0]", np.int64, [[5, 6]]),
    "caught": ("try:\n    return (1 << int(s[0])) % 7\nexcept Exception:\n    return 9", np.int64,
               [[70], [2]]),
}  # fmt: skip
# These must never need Python, or a search would crawl.
QUICK = {
    "word hash": ("h = 0\nfor c in s:\n    h = h * 1000003 + c\nh", np.int64, [[BIG, 7, 9]]),
    "hash in a helper": ("h = 17\nfor c in s:\n    h = mix(h, c)\nh", np.int64, [[BIG, BIG, 9]]),
    "numpy constant": ("int(s[0]) * ODD >> 7 ^ bit(63) * 3", np.int64, [[BIG]]),
    "unsigned hash": ("h = np.uint64(1)\nfor c in s:\n    h = mix(h, c) ^ h >> 33\nh", np.uint64,
                      [[TOP, TOP, 5]]),
    "unsigned shift": ("(s[0] ^ 1) >> 3 >= 2", np.uint64, [[TOP], [9]]),
    "unsigned as int": ("int(s[0]) >> 60 & 15", np.uint64, [[TOP]]),
    "32-bit hash": ("h = np.uint32(2166136261)\nfor c in s:\n    h = (h ^ c) * 16777619\nh",
                    np.uint32, [[1, 2, 3]]),
    "masked": ("(int(s[0]) * 6364136223846793005 + 1) % 2**32", np.int64, [[BIG]]),
    "masked to 64": ("z = int(s[0]) * 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF\nz ^ z >> 31",
                     np.int64, [[BIG], [3]]),
    "masked byte": ("(s[0] - 1 & 7) + (s[1] << 1)", np.uint8, [[0, 200]]),
    "booleans": ("((s[0] > 0) + (s[1] > 0)) * 2 + ~(s[0] > 0)", np.int64, [[1, 1], [0, 0]]),
    "indices": ("i, c = [(i, s[i]) for i in range(2)][1]\ni * 1000 + int(c)", np.int8, [[1, 2]]),
    "sorted set": ("sorted({s[0], s[1]})[0] + sum({s[0], 3}) + len(set(s))", np.int64, [[8, 7]]),
    "constants": ("(s[0] in HANDS[1]) + 2 * (s[0] in {1, 5, 9}) + CELLS[1]", np.int64, [[1], [7]]),
    "mirrored": ("a = s.copy().reshape(2, 2)\na[:, :] = np.fliplr(a)\na[...] = a.T\n"
                 "a[1, 0] * 10 + a[1, 1]", np.int64, [[1, 2, 3, 4]]),
    "whole floats": ("a = np.zeros(2)\na[0] = s[0]\nint(a.sum() / 2)", np.int64, [[5]]),
    "declared": ("on_a_track(s[0], 2) + cut_short(s[0])", np.int64, [[2], [200]]),
    "trial move": ("s[0] += 1\nx = s[0]\ns[0] -= 1\nx", np.int64, [[4]]),
    "widened": ("int(s[0]) - int(s[1]) + s.sum() // 2 * 0", np.int8, [[-100, 100]]),
}  # fmt: skip
FAULTS = {
    "unassigned": ("if s[0]:\n    x = 1\nx", np.int64, [[0]], "UnboundLocalError"),
    "empty loop": ("for i in range(s[0]):\n    pass\ni", np.int64, [[0]], "UnboundLocalError"),
    "changes": ("s[0] = 0\n1", np.int64, [[3]], "changes the state"),
    "changes a view": ("for r in s.reshape(1, 2):\n    r.sort()\n1", np.int64, [[3, 1]], "changes"),
    "narrow sum": ("t = 0\nfor c in s:\n    t += c\nt", np.int8, [[100, 100]], "widen it"),
    "narrow in a list": ("a = [0]\npush(a, s[0])\na[1] * 2", np.int8, [[100]], "widen it"),
    "below zero": ("s[0] - s[1] < 0", np.uint8, [[1, 2]], "widen it"),
    "out of bounds": ("s[0] + 200", np.int8, [[1]], "out of bounds for int8"),
    "no such operator": ("(s[0] > 0) - (s[1] > 0)", np.int64, [[1, 0]], "TypeError"),
    "wide answer": ("1 << int(s[0])", np.int64, [[80]], "a word has 64 bits"),
}


@pytest.mark.parametrize("name", DIFFERENCES)
def test_python_has_its_way(run, name):
    run(*DIFFERENCES[name])


@pytest.mark.parametrize("name", QUICK)
def test_machine_code_does_these_itself(run, name):
    assert run(*QUICK[name]) == 0


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_refused(run, name):
    run(*FAULTS[name])


# Each is an array, given a board ``b`` with two rows, its cells ``s`` and a small number ``n``.
LIBRARY = [
    "np.array([abs(s[0]), s.all(), np.any(s), bool(n), ord(chr(65 + n)), divmod(s[0], 3)[1]])",
    "np.array([hash(n), int(float(n)), next(iter(s)), len(list(s)), max(s), min(s)], int64)",
    "np.array([i * x for i, x in enumerate(sorted(s, reverse=True))] + [len(set(s))], int64)",
    "np.array([x * int(y) for x, y in zip(range(6), s[slice(1, 4)])] + [len(str(n))])",
    "np.array([round(n / 2), pow(n, 3), math.gcd(n, 6), math.floor(n / 2), math.ceil(n / 2)])",
    "np.array([math.atan2(n, 3), math.cos(n), math.sin(n), math.exp(n), math.tanh(n / 3)]) * 1e9",
    "np.array([math.log(n + 2), math.log10(n + 2), math.sqrt(n), math.pow(1.1, n / 2)]) * 1e9",
    "np.array([math.fabs(-n), math.isinf(n / 2), math.isnan(n / 2), math.trunc(-n / 2)]) * 1.0",
    "np.concatenate((np.absolute(s), np.sign(s), np.append(s, s), np.repeat(s, 2), np.unique(s)))",
    "np.array([np.amax(s), np.amin(s), s.argmax(), s.argmin(), s.sum(), s.prod()], int64)",
    "np.array([np.count_nonzero(s), np.array_equal(s, s[::-1]), s[0].item()], int64)",
    "np.hstack((s.argsort(kind='mergesort'), np.flatnonzero(s), b.nonzero()[1], np.arange(n)))",
    "np.vstack((np.flip(b), np.fliplr(b), np.flipud(b), np.roll(b, n), np.clip(b, -1, n)))",
    "np.vstack((np.rot90(b), b.transpose(), np.swapaxes(b, 0, 1), b.reshape(3, 2).copy()))",
    "np.hstack((b.ravel(), b[::-1].ravel(), b.T.flatten(), np.diag(b), np.take(s, s % 6)))",
    "np.hstack((np.minimum(s, n), np.maximum(s, n), np.where(s > 0, s, n), np.sort(s)))",
    "np.hstack((b.sum(axis=0), s.cumsum(), np.argwhere(b).ravel(), np.searchsorted(s[:1], s)))",
    "np.logical_or(np.logical_and(s, s > 1), np.logical_not(s))",
    "np.hstack((np.floor(s / 2), np.ceil(s / 2), np.sqrt(s * 1.0 * s), np.eye(2).ravel()))",
    "np.hstack((np.zeros(2), np.ones(2), np.full(2, n / 1), np.empty(0), s.astype(np.float64)))",
    "np.hstack((np.zeros_like(s), np.ones_like(s), np.full_like(s, n), np.empty_like(s[:0])))",
    "np.asarray(s).view(np.uint8)",
]
# These are in the tables above, or mean nothing by themselves.
ELSEWHERE = {"dict", "fill", "ndenumerate", "ndindex", "reversed", "tuple"}
int64 = np.int64


def digest(array):
    total = 0
    for cell in array.flat:
        total = (total * 31 + int(cell) % 1009) % 1_000_003
    return total


def test_every_function_that_is_left_to_numba_is_compared():
    names = library._EXACT | library._EXACT_ON_INTEGERS | library._OF_C
    assert names - ELSEWHERE <= set(re.findall(r"(\w+)\(", " ".join(LIBRARY)))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [np.int64, np.int8])
@pytest.mark.parametrize("expression", LIBRARY)
def test_numbas_library_agrees(run, expression, dtype):
    states = np.random.default_rng(0).integers(-4, 5, (100, 6))
    body = f"b, n = s.reshape(2, 3), abs(int(s[5]))\ndigest({expression})"
    assert run(body, dtype, states) == 0


def random_expression(rng, depth):
    if depth == 0:
        constant = rng.choice((0, 1, 3, -1, 7, 100, 255, 2**31, 2**62, 2**64 - 1))
        cell = f"s[{rng.randrange(3)}]"
        return rng.choice((f"({constant})", cell, cell, f"int({cell})", f"({cell} > 1)"))
    left, right = (random_expression(rng, rng.randrange(depth)) for _ in range(2))
    symbol = rng.choice(["+", "-", "*", "//", "%", "&", "|", "^", "<", "==", "+", "*"])
    return rng.choice(
        [f"({left} {symbol} {right})"] * 6
        + [f"({left} {shift} (int({right}) & 127))" for shift in ("<<", ">>")]
        + [f"(-{left})", f"(~{left})", f"abs({left})", f"({left} if s[0] & 1 else {right})"]
        + [f"max({left}, {right})", f"np.uint32({left})", f"mix({left}, {right})"]
    )


def numba_can_type(expression, dtype):
    rule = defined(expression)
    rule.__globals__["mix"] = numba.njit(mix)
    try:
        numba.njit(rule).compile((numba.from_dtype(dtype)[::1],))
    except (numba.core.errors.NumbaError, NotImplementedError):
        return False
    return True


@pytest.mark.parametrize(
    "seed", [pytest.param(seed, marks=[pytest.mark.slow] * (seed >= 8)) for seed in range(200)]
)
def test_random_arithmetic(run, seed):
    rng = random.Random(seed)
    dtype = np.dtype(("i8", "u8", "i1", "u1", "i4", "u4", "i2", "u8")[seed % 8])
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    numbers = (0, 1, 2, 3, 5, 11, least, most, most // 2 + 1, least // 3)
    expressions = (f"int({random_expression(rng, 3)}) % 1009" for _ in itertools.count())
    typed = (each for each in expressions if numba_can_type(each, dtype))
    cases = (f"if s[3] == {n}:\n    return {next(typed)}" for n in range(6))
    states = [[*rng.choices(numbers, k=3), n % 6] for n in range(180)]
    run("\n".join([*cases, "return 0"]), dtype, states)
