"""Each rewriting of a rule's source means what the source does, and stays in machine code."""

import ast
import contextlib

import numpy as np
import pytest
from jit.differential import STATES, Uncompilable, defined, doubts

from solver.jit.idioms import matching, templates
from solver.jit.scopes import outer_values
from solver.jit.sources import definition_of

HELPERS = """
WIDTH, VALUES, ROWS = 3, {1: 4, 2: 7}, [[0, 1], [2, 3]]

def first_over(s, least):
    for place in range(len(s)):
        if s[place] > least:
            return place
    return None

def or_else(number, other):
    return other if number is None else number

def first_of(pair, s):
    first, _ = pair
    return first if first_over(s, 4) is None else 9

def trials(s):
    for place in range(len(s)):
        s[place] += 9
        yield place
        s[place] -= 9

def fill(items, item):
    items.append(item)

def overwrite(items, item):
    items.append(0)
    items[0] = item

def scaled(number):
    yield number * 50

def sums(s):
    for place in (1, 2):
        yield s[place] + s[0]

def step(counter):
    counter[0] += 1
    return counter[0]
"""

ALONG = "np.{}(b, axis=0)", "np.{}(b, 1)", "b.{}(axis=-1)", "b.{}(0)"

# Between them, these use every pattern of every template.
PATTERNS = {
    "any and all": "any(x > 5 for x in s) + 2 * all(s) + 4 * (3 in (x + 1 for x in s))",
    "sum": "sum(x > 2 for x in s) + 9 * sum((x * y for x in s for y in s if x < y), s[0])",
    "next": "next((x for x in s if x > 4), -1) + 9 * next(i for i in range(9) if i > s[0])",
    "list and set": "mixed(list(x for x in s if x)) + len(set(x % 3 for x in s))",
    "dict": "dict((i % 4, x) for i, x in enumerate(s))[1]",
    "extend": """
        a, b = [1], {1}
        a.extend(len(a) + x for x in s)
        b.update(x + 1 for x in s)
        mixed(a) + len(b)""",
    "extremes": "min(x * x for x in s) + 50 * max(-x for x in s)",
    "sorted": "mixed(sorted(x % 4 for x in s))",
    "default": "min((x for x in s if x > 4), default=9) * 9 + max(s[s < 0], default=-5)",
    "ties": "min(range(6), key=lambda i: s[i] % 2) * 9 + max(range(6), key=lambda i: s[i] % 3)",
    "stable": "mixed(sorted(range(6), key=lambda i: s[i] % 3))",
    "stable reversed": "mixed(sorted(s, reverse=bool(s[0]), key=lambda x: (x % 2, x > 3)))",
    "sort": """
        a = list(s)
        a.sort(key=abs)
        a.sort(key=lambda x: x % 2, reverse=True)
        mixed(a)""",
    "map and filter": "mixed(list(map(abs, filter(lambda x: x != 2, filter(None, s)))))",
    "reversed range": """
        a = [i for i in reversed(range(s[0])) for _ in reversed(range(s[1], s[2]))]
        mixed(a) + mixed(list(reversed(range(s[3], s[4], -2))))""",
    "reversed": "mixed([i * x for i, x in enumerate(list(reversed(s)), start=2)])",
    "enumerate": """
        a = [i * x for i, x in enumerate(y for y in s if y)]
        a += [i * x for i, x in enumerate((y for y in s), s[0])]
        mixed(a + [i for i, _ in enumerate(filter(None, s), start=3)])""",
    "zip": "mixed([a * b for a, b in zip(s, s[::-1], strict=True)])",
    "product": "mixed([a - 2 * b for a, b in itertools.product(s, range(2))])",
    "product of three": "mixed([a - b * c for a, b, c in itertools.product(s, (1, 2), s[:2])])",
    "square": "mixed([a - 2 * b for a, b in itertools.product(s, repeat=2)])",
    "cube": "mixed([a - b * c for a, b, c in itertools.product(s, repeat=3)])",
    "permutations": "mixed([a - 2 * b for a, b in itertools.permutations(s, 2)])",
    "pairs": "mixed([a - 2 * b for a, b in itertools.combinations(s, 2)])",
    "triples": "mixed([a - b * c for a, b, c in itertools.combinations(s, 3)])",
    "bits": "s[0].bit_count() + 9 * bin(s[1]).count('1') + 99 * int(s[2]).bit_length()",
    **{
        f"{name} along an axis": "b = s.reshape(2, 3)\n"
        + " + ".join(f"mixed({form.format(name)})" for form in ALONG)
        for name in ("all", "any", "max", "min", "prod")
    },
    "along an axis of three": "mixed(s.reshape(1, 2, 3).max(axis=1).ravel())",
    "diagonal": "b = s.reshape(2, 3)\nmixed(np.diagonal(b)) + mixed(b[:, ::-1].diagonal())",
    "diag": "mixed(np.diag(s.reshape(3, 2))) + np.diag(s)[1, 1]",
    "trace": "np.trace(s.reshape(2, 3)) + 99 * (s > 0).reshape(3, 2).trace()",
    "flip": """
        b = s.reshape(2, 3)
        mixed(np.flip(np.flip(b, 0), axis=1)[0]) + mixed(np.flip(np.flip(b, 1)[0], axis=0))""",
    "array": "a = np.array(s)\na[0] = 9\nmixed(a.tolist()) + mixed(np.array([s[0], 2]))",
    "copy": "a, b = copy.copy(s), copy.deepcopy([1, 2])\na[0] = 9\nmixed(a) + s[0] + b[1]",
}

SYNTAX = {
    "walrus": "n = s[0]\nn + (n := s[1]) * n + (m if (m := s[2]) > 2 else n)",
    "walrus in a loop": """
        n, total = 0, 0
        while (n := n + 1) < s[0]:
            if n == s[1]:
                break
            if n == s[2]:
                continue
            total += n
        else:
            total += 100
        total""",
    "break and else": """
        total = 0
        for x in (a * b for a in s for b in (c for c in s if c) if a != b):
            if x == 12:
                break
            if x < 0:
                continue
            total += x
        else:
            total += 1000
        total""",
    "shadowing": """
        x = s[:3]
        sum(x for x in x) + sum(sum(x for x in s[:x]) for x in range(3)) + x[0]""",
    "order": "c = s.copy()\nstep(c) * 100 + sum(step(c) for _ in range(2)) * step(c) + c[0]",
    "short circuit": """
        c = s.copy()
        a = s[1] > 2 and any(step(c) > 3 for _ in s) or s[2] > 2 or all(step(c) for _ in s)
        a + 2 * c[0] + (sum(step(c) for _ in s) if s[3] > 2 else c[0])""",
    "update": """
        c = s.copy()
        c[0] += sum(step(c) for _ in s)
        c[sum(1 for x in s if x > 9)] *= 2
        c[0]""",
    "target": "c = s.copy()\nc[sum(step(c) > 99 for _ in s) + 1] = c[0]\nmixed(c)",
    "starred": """
        first, *middle, last = s
        a, b = (x + 1 for x in s[:2])
        mixed(middle) + first * last + a - b""",
    "comprehensions": "len({x % 3 for x in s}) + {i: x for i, x in enumerate(s)}[2] * 9",
    "membership": "(s[0] in (1, s[1])) + 2 * ((s[2], 1) not in [(1, 1), (2, s[3])])",
    "chained comparison": """
        c = s.copy()
        (1 < step(c) < sum(step(c) > 3 for _ in s) <= 5) + 2 * c[0]""",
    "set of one number": "len({s[0], s[1]} - {1})",
    "rows as lists": "(s.reshape(2, 3).tolist()[1][0] % 2) << 3",
    "optional list": "a = list(s) if s[0] > 2 else None\nb = a\n(not a) + (len(b) if b else 9)",
    "lax zip": "sum(a * b for a, b in zip(s, s[1:], strict=False))",
    "repeated tuple": "mixed((s[0], 1) * WIDTH)",
    "mixed tuple": "sum(x * y for x, y in [(s[0], 1), (2, s[1]), (s[2] > 0, 3)])",
    "dictionary": "sum(k for k in VALUES) + sum(k * v for k, v in VALUES.items() if k > s[0])",
    "numpy's arguments": """
        a = np.zeros(2, dtype=int) + s[[0, 2]] + (s[:2] > 0).astype(int)
        mixed(np.concatenate([a, s])) + np.sum([x for x in s if x]) + np.max([s[0], s[1]])""",
    "queue": """
        queue, total = deque([0]), 0
        while queue and len(queue) < 9:
            x = queue.popleft()
            total = total * 3 + x
            if x < s[0]:
                queue.append(x + 2)
                queue.appendleft(x + 3)
        total""",
    "optional": """
        place, other = first_over(s, 4), first_over(s, 5)
        (-1 if place is None else s[place]) + 9 * (place == other) + 99 * (not other)""",
    "optional tested": "place = first_over(s, 4)\nplace + 1 if place else -1",
    "optional or": "place = first_over(s, 4)\n0 if place is None and s[0] else place or 7",
    "optional pair or": """
        pair = (s[0], s[1]) if s[2] > 2 else None
        (pair or (7, 8))[1] + 9 * (pair is None)""",
    "optional for a helper that tests another": """
        pair = (s[0], s[1]) if s[2] > 2 else None
        0 if pair is None else first_of(pair, s)""",
    "optional passed on": "place = first_over(s, 4)\n(place is None) + or_else(place, 9)",
    "recursive inner function": """
        seen = set()
        def visit(place):
            if place not in seen:
                seen.add(place)
                visit(s[place] % 6)
        visit(0)
        len(seen)""",
    "inner generator": """
        def near():
            yield from (x for x in s if abs(x - centre) < 2)
        total = 0
        for centre in range(3):
            total += sum(near())
            for x in near():
                total += x
        total""",
    "list filled by a helper": """
        a = list()
        fill(a, s[0])
        b = []
        fill(b, (s[1], 2))
        a[0] + b[0][0]""",
    "match": """
        match sum(x > 3 for x in s):
            case 0 | 1:
                n = max(x for x in s)
            case _:
                n = 9
        n""",
    "array of rows": "np.array([[x * y for x in s] for y in range(3)])[2, 1]",
    "array of bounded rows": "np.array([[x * y for x in range(4)] for y in range(3)])[2, s[0] % 4]",
    "generator with a short loop": "mixed([x * y for x in sums(s) for y in sums(s[1:])])",
    "reversed while its start changes": """
        low, total = s[0], 0
        for i in reversed(range(low, 6)):
            low += 1
            total += i
        total""",
    "reversed while its name changes": """
        a, total = list(s), 0
        for x in reversed(a):
            a = [x + 1] * 6
            total += x
        total""",
    "key between items": "b = s.copy()\nmax(trials(b), key=lambda place: b[place] * b[0])",
    "default after the items": "c = s.copy()\nnext((x for x in range(step(c), 4)), step(c))",
    "start after the items": "c = s.copy()\nsum((x for x in range(step(c))), step(c))",
    "walrus in a lambda": "d = 5\nmin(s, key=lambda x: (d := x - 3) * d) + d",
    "diagonal is a view": """
        b = s.copy().reshape(2, 3)
        one, other = b.diagonal(), np.diag(b)
        b[1, 1] = 9
        one[1] + 99 * other[1]""",
}

# These may be left to Python, in whole or in part.
AWKWARD = {
    "reversed while it shrinks": """
        a, total = list(s), 0
        for x in reversed(a):
            total += x + a.pop() + a.pop()
        total""",
    "generator's variable changes": """
        def shifted():
            for x in s:
                yield x + shift
        shift = 0
        for x in shifted():
            shift += x
        shift""",
    "kept generator's variable changes": """
        def shifted():
            yield s[0] + shift
        shift = 0
        kept = shifted()
        shift = 5
        sum(kept)""",
    "inner function's name hidden": """
        def down(n):
            return 0 if n <= 0 else 1 + down(n - 1)
        def apply(down):
            return down(s[0])
        apply(abs) + down(2)""",
    "nonlocal": """
        n = 1
        def bump():
            nonlocal n
            n += 1
            return n
        n + sum(bump() for _ in s)""",
    "lambda's default": "k = 1\nsum(map(lambda x, *, k=3: x * k, s)) + k",
    "two targets": "c, i = s.copy(), 0\ni = c[sum(1 for _ in range(i))] = 2\nmixed(c)",
    "order in a dictionary": """
        c = s.copy()
        len({1: step(c), sum(step(c) for _ in range(1)): 2, 2: 3})""",
    "flipped list": "len(np.flip([s[0], 1], 0) * 2)",
    "diagonal written to": "b = s.copy().reshape(2, 3)\nb.diagonal()[0] = 1\nb[0, 0]",
    "array sorted by a key": "a = s.copy()\na.sort(key=abs)\na[0]",
    "bit length of NumPy's": "s[0].bit_length()",
    "bits of a float": "(s[0] / 2).bit_count()",
    "reversed by NumPy's flag": "sorted(s, key=abs, reverse=s[0] > 1)[0]",
    "uneven zip": "sum(a * b for a, b in zip(s, s[s > 0], strict=True))",
    "no next": "next(x for x in s if x > 4)",
    "too few to unpack": "a, b, *rest = s[s > 4]\na + b + len(rest)",
    "float in a guessed list": "a = []\noverwrite(a, s[0] / 2)\nint(a[0] * 2)",
    "integer in a guessed list": "flags, a = [s[0] > 0], []\noverwrite(a, s[1])\na[0] + flags[0]",
    "set's order": "next(x for x in {s[0] * 8, s[1] * 8, 64})",
    "wide sum": "sum(1 << 20 * int(x) for x in s if x > 0) % 997",
    "wide from a list": "(1 << 20 * abs(s.tolist()[0])) % 997",
    "wide array": "int(np.array([int(s[0]) % 2 << 63, 1])[0] > 0)",
}

# In these the state is of int8, which wraps where Numba's arithmetic does not.
NARROW = {
    "array of sums": "(np.array([s[0] + s[1], s[2] + s[3]]) * 50).sum()",
    "array of a comprehension": "(np.array([x + 1 for x in s]) * 50).sum()",
    "copied array": "(np.array(s + 1) * 50).sum()",
    "along an axis": "((s + 1).reshape(2, 3).max(axis=0) * 50).sum()",
    "diagonal": "((s + 1).reshape(2, 3).diagonal() * 50).sum()",
    "listed": "sum(x * 50 for x in s.tolist())",
    "given to a generator": "sum(int(x) for x in scaled(s[0] + s[1]))",
    "from a generator": "sum(int(x * 50) for x in sums(s))",
    "beside Python's": "sum(int(x * 9) for x in (s[0], 100))",
}

QUICK = {
    *("any and all", "sum", "next", "ties", "stable reversed", "reversed range", "pairs", "bits"),
    *("walrus in a loop", "break and else", "shadowing", "order", "short circuit", "update"),
    *("queue", "optional", "recursive inner function", "inner generator", "key between items"),
    *("reversed while its start changes", "generator's variable changes", "diagonal is a view"),
    *("given to a generator", "from a generator", "float in a guessed list"),
}


def each_of(cases):
    marked = [
        pytest.param(body, id=name, marks=() if name in QUICK else pytest.mark.slow)
        for name, body in cases.items()
    ]
    return pytest.mark.parametrize("body", marked)


@each_of(PATTERNS | SYNTAX)
def test_an_idiom_agrees_with_python_in_machine_code(body, tmp_path):
    assert doubts(defined(body, tmp_path, HELPERS)) == []


@each_of(AWKWARD)
def test_what_cannot_be_rewritten_is_left_to_python(body, tmp_path):
    with contextlib.suppress(Uncompilable):
        doubts(defined(body, tmp_path, HELPERS))


@each_of(NARROW)
def test_an_idiom_keeps_numpys_classes(body, tmp_path):
    doubts(defined(body, tmp_path, HELPERS), STATES.astype(np.int8))


def test_every_pattern_has_a_case(tmp_path):
    """Only the case's own source counts, and not a template that uses another."""
    used = set()
    for number, body in enumerate(PATTERNS.values()):
        (folder := tmp_path / str(number)).mkdir()
        rule = defined(body, folder)
        scope = matching.Scope(outer_values(rule))
        found = (matching.find(node, scope) for node in ast.walk(definition_of(rule)))
        used |= {ast.unparse(each.template.pattern) for each in found if each}
    assert used == {idiom.pattern for idiom in templates.IDIOMS}
