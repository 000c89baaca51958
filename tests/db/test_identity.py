"""The names of users' games in stored work: every edit to a rule changes one, and little else."""

import ast
import linecache
import sys
import textwrap
from pathlib import Path

import pytest

import solver
from games.base.user_files import run_file
from solver.db.identity import hooks_of, rules_of
from solver.support.digests import Opaque, digest

from helpers import ROOT, run_python

PRELUDE = """
import abc, collections, dataclasses, enum, fractions, functools, operator, sys, types, typing
import numba, numpy as np, solver
from numba import int32, int64
"""
# Each defines ``rule``, in two ways by what fills its gap: 1 and 2, unless it gives two others.
VARIANTS = {
    "a constant": "rule = lambda s: s + GAP",
    "a constant's type": ("rule = lambda s: s + GAP", "1", "1.0"),
    "a huge integer": "N = 10**5000 + GAP\nrule = lambda s: N",
    "lambdas on one line": "a, rule, b = lambda s: 1, lambda s: GAP, lambda s: 2",
    "a lambda in a lambda": "rule = (lambda n: lambda s: n + s)(GAP)",
    "a default": "N = GAP\ndef rule(s, n=N): return n",
    "a keyword's default": "N = GAP\ndef rule(s, *, n=N): return n",
    "a function's attribute": "def f(): pass\nf.most = GAP\nrule = lambda s: f.most",
    "mutual recursion": "def odd(s): return rule(s) + GAP\ndef rule(s): return odd(s)",
    "a helper named as ours": "def check(s): return GAP\nrule = lambda s: solver.win_in(check(s))",
    "a library's function": ("f = np.GAP\nrule = lambda s: f(s)", "sum", "prod"),
    "a library's function of the same name": (
        "f = GAP.trace\nrule = lambda s: f(s)",
        "np",
        "np.linalg",
    ),
    "a library's constant": "rule = lambda s: sys.maxsize - GAP",
    "a Numba type": ("kind = GAP\nrule = lambda s: kind(s)", "int64", "int32"),
    "a list": "C = [1, [GAP]]\nrule = lambda s: C[s]",
    "a list in itself": "C = [GAP]\nC.append(C)\nrule = lambda s: C[0]",
    "a dict's order": ("C = dict.fromkeys(GAP)\nrule = lambda s: [*C]", "'ab'", "'ba'"),
    "a set": "C = {'a', 'b', 'cGAP'}\nrule = lambda s: s in C",
    "a set's order": ("C = set(GAP)\nrule = lambda s: [*C]", "[0, 8]", "[8, 0]"),
    "a bound builtin": "get = {0: GAP}.get\nrule = lambda s: get(s)",
    "a deque": "C = collections.deque([GAP])\nrule = lambda s: C[0]",
    "a defaultdict": "C = collections.defaultdict(lambda: GAP)\nrule = lambda s: C[0]",
    "a namespace": "C = types.SimpleNamespace(n=GAP)\nrule = lambda s: C.n",
    "a range": "C = range(GAP)\nrule = lambda s: s in C",
    "a fraction": "C = fractions.Fraction(GAP, 3)\nrule = lambda s: C",
    "a long array": "C = np.zeros(9999)\nC[5000] = GAP\nrule = lambda s: C[s]",
    "an array of objects": "C = np.array([None, GAP])\nrule = lambda s: C[s]",
    "a sentinel": ("A, B = object(), object()\nM = GAP\nrule = lambda s: M is A", "A", "B"),
    "a partial": "rule = functools.partial(lambda n, s: n, GAP)",
    "a cached helper": "f = functools.cache(lambda: GAP)\nrule = lambda s: f()",
    "a wrapper of a library's": "rule = functools.wraps(np.sum)(lambda s: GAP)",
    "a wrapper of ours": "rule = functools.wraps(solver.win_in)(lambda s: GAP)",
    "a wrapper of njit": """
        f = numba.njit(lambda s: s)
        rule = functools.wraps(f)(lambda s: GAP * f(s))""",
    "an attribute of njit": "f = numba.njit(lambda s: s)\nf.most = GAP\nrule = lambda s: f.most",
    "a signature": ("rule = numba.njit('GAP(int64)')(lambda s: s)", "uint8", "int64"),
    "declared locals": (
        "@numba.njit(locals={'n': GAP})\ndef rule(s): n = s; return n",
        "int32",
        "int64",
    ),
    "a ufunc": "rule = numba.vectorize(lambda s: s + GAP)",
    "a jitclass": """
        @numba.experimental.jitclass([('n', int64)])
        class C:
            def __init__(c): c.n = GAP
        rule = lambda s: C().n""",
    "a field's default": "class P(typing.NamedTuple):\n x: int = GAP\nrule = lambda s: P().x",
    "a field's name": "class P(typing.NamedTuple):\n xGAP: int\nrule = lambda s: P(s)",
    "a tuple's property": """
        class P(typing.NamedTuple):
            x: int
            y = property(lambda p: GAP)
        p = P(0)
        rule = lambda s: p.y""",
    "an enum's property": """
        class E(enum.Enum):
            A = 0
            @property
            def most(e): return GAP
        rule = lambda s: E.A.most""",
    "an enum's repr": """
        class E(enum.IntEnum):
            A = GAP
            def __repr__(e): return e.name
        rule = lambda s: E.A.value""",
    "a flag": "F = enum.IntFlag('F', 'A B', start=GAP)\nM = F.A | F.B\nrule = lambda s: s & M",
    "an integer's repr": "class N(int):\n __repr__ = lambda n: 'n'\nn = N(GAP)\nrule = lambda s: n",
    "an integer's method": """
        class N(int):
            __add__ = lambda n, m: GAP
        n = N()
        rule = lambda s: n + s""",
    "a dataclass": """
        @dataclasses.dataclass
        class G:
            n: int
            def f(g): return g.n
        rule = G(GAP).f""",
    "a dataclass's factory": """
        @dataclasses.dataclass(frozen=True, slots=True, order=True)
        class G:
            n: int = dataclasses.field(default_factory=lambda: GAP)
        rule = lambda s: G().n""",
    "slots": "class G:\n __slots__ = ('n', 'm')\ng = G()\ng.n = GAP\nrule = lambda s: g.n",
    "a method's method": "class G:\n def e(g): return GAP\n def f(g): return g.e()\nrule = G().f",
    "a base's method": """
        class A(abc.ABC):
            def f(g): return GAP
        class B(A):
            def f(g): return super().f()
        rule = B().f""",
    "a class attribute": "class G:\n n = GAP\nrule = lambda s: G.n",
    "a metaclass": "class M(type):\n n = GAP\nclass G(metaclass=M): pass\nrule = lambda s: G.n",
    "a constructor": "class G:\n def __init__(g): g.n = GAP\nrule = lambda s: G().n",
    "a constructor by way of an object": """
        class G:
            def __init__(g, n=0): g.n = n and GAP
        g = G()
        rule = lambda s: type(g)(s).n""",
    "a callable object": "class G:\n def __call__(g, s): return GAP\nrule = G()",
    "a cached property": """
        class G:
            n = functools.cached_property(lambda g: GAP)
        g = G()
        rule = lambda s: g.n""",
    "a method by getattr": """
        class G:
            def n(g): return GAP
        g = G()
        rule = lambda s: getattr(g, 'n')()""",
    "a method by a getter": """
        class G:
            def n(g): return GAP
        g, call = G(), operator.methodcaller('n')
        rule = lambda s: call(g)""",
    "a global by its text": "N = GAP\nrule = lambda s: globals()['N']",
    "a module in an object": """
        m = types.ModuleType('m')
        m.most = GAP
        held = types.SimpleNamespace(m=[m])
        rule = lambda s: held.m[0].most""",
    "a module as an argument": """
        m = types.ModuleType('m')
        m.most = GAP
        def most_of(module): return module.most
        rule = lambda s: most_of(m)""",
    "a function named as its module": """
        package, limit = types.ModuleType('package'), types.ModuleType('limit')
        package.limit, limit.limit = limit, lambda: GAP
        rule = lambda s: package.limit.limit()""",
    "a module named as a library": """
        m = types.ModuleType('math')
        m.pi = GAP
        rule = lambda s: m.pi""",
    "a module's __getattr__": """
        m = types.ModuleType('m')
        m.__getattr__ = lambda name: GAP
        rule = lambda s: m.most""",
    "a module by getattr": """
        import os, pathlib
        m = types.ModuleType('m')
        m.os, m.Path, m.most = os, pathlib.Path, GAP
        rule = lambda s: getattr(m, 'most')""",
    "nested scopes": """
        N = GAP
        def rule(s: np.ndarray) -> int:
            def twice(n: int) -> int: return 2 * n
            if not all(n for n in s):
                raise ValueError(f"{s!r:>{N}} {N:3}")
            return sum([twice(n) for n in s if n in {1, 2}])""",
}
PLAIN = "class G:\n n = 1\ng = G()\ndef rule(s):\n return s + g.n\n"


def rule_in(folder, source):
    (path := Path(folder, "rules.py")).write_text(PRELUDE + textwrap.dedent(source))
    return run_file(path)["rule"]


def names_of(folder, variant):
    source, *gaps = (variant, "1", "2") if isinstance(variant, str) else variant
    return [digest(rule_in(folder, source.replace("GAP", gap))) for gap in gaps]


def pinned_names():
    lines = (ROOT / "tests" / "fixtures" / "own-game-3" / "names.txt").read_text().splitlines()
    return {title: name for name, title in (line.split(maxsplit=1) for line in lines)}


@pytest.mark.parametrize("title", VARIANTS)
def test_an_edit_changes_the_name(tmp_path, title):
    before, after = names_of(tmp_path, VARIANTS[title])
    assert before != after


@pytest.mark.parametrize(("title", "name"), pinned_names().items())
def test_names_are_the_same_under_every_python(tmp_path, title, name):
    assert names_of(tmp_path, VARIANTS[title])[0] == name


def test_names_are_the_same_in_every_process(tmp_path):
    script = "import sys, test_identity as t; print(*t.names_of(sys.argv[1], t.VARIANTS['a set']))"
    found = run_python("-c", script, tmp_path, cwd=ROOT / "tests" / "db", PYTHONHASHSEED=1)
    assert found.split() == names_of(tmp_path, VARIANTS["a set"])


@pytest.mark.parametrize(
    "source",
    [
        "\n\n# Moved down.\n" + PLAIN,
        PLAIN.replace("return s + g.n", "'A docstring.'\n return (s +\n  g.n)  # A comment."),
        PLAIN.replace("rule(s)", "rule(s: np.ndarray) -> int"),
        PLAIN.replace("def rule", "def renamed") + "rule = renamed",
        PLAIN.replace("n = 1", "n = 1\n def draw(g): return open('board.txt')"),
        PLAIN + "unused = open",
    ],
)
def test_what_no_rule_can_see_leaves_the_name(tmp_path, source):
    assert digest(rule_in(tmp_path, source)) == digest(rule_in(tmp_path, PLAIN))


def test_running_a_rule_leaves_its_name(tmp_path):
    for source in (VARIANTS["a cached property"], "rule = numba.njit(lambda s: s + GAP)"):
        rule = rule_in(tmp_path, source.replace("GAP", "1"))
        before = digest(rule)
        rule(1)
        assert digest(rule) == before


def test_a_file_that_was_edited_after_loading_does_not_speak_for_the_function(tmp_path):
    old = rule_in(tmp_path, "rule = lambda s: s + 1")
    name = digest(old)
    rule_in(tmp_path, "# Only moved.\nrule = lambda s: s + 1")
    assert digest(old) == name
    new = rule_in(tmp_path, "rule = lambda s: s + 2")
    assert digest(old) != digest(new)


def test_a_notebooks_cell_is_named_as_a_file_is(tmp_path, monkeypatch):
    cell, scope = "import numpy as np\ndef rule(s):\n    return np.sum(s)\n", {}
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, cell.splitlines(True), "<cell>"))
    for statement in ast.parse(cell).body:
        exec(compile(ast.Module([statement], []), "<cell>", "exec"), scope)
    assert digest(scope["rule"]) == digest(rule_in(tmp_path, cell))


def test_code_with_no_source_is_named_by_its_bytecode():
    one, same, other = (digest(eval(f"lambda s: s + {n}")) for n in (1, 1, 2))
    assert one == same != other


def test_a_module_that_a_helper_imports_counts(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "late", late := type(sys)("late"))
    rule, names = rule_in(tmp_path, "def rule(s):\n from late import most\n return most"), set()
    for late.most in (1, 2):
        names.add(digest(rule))
    assert len(names) == 2


@pytest.mark.parametrize(
    "unknown",
    [
        "__import__('numpy').loadtxt",
        "open",
        "eval",
        "sys.__stdin__",
        "(n for n in ())",
        "__import__('time').time",
    ],
)
def test_what_cannot_be_looked_into_has_no_name(tmp_path, unknown):
    with pytest.raises(Opaque):
        digest(rule_in(tmp_path, f"thing = {unknown}\nrule = lambda s: thing"))


@pytest.mark.parametrize(
    "name",
    ["tictactoe", "kalah:6,4", "connect4", "connect4:9,6", "chess", "checkers", "go:2,3", "pig"],
)
def test_a_built_in_game_is_known_by_its_name(name):
    game = solver.load(name)
    assert (rules_of(game), hooks_of(game)) == (game.name, {})
