"""Pieces of ordinary Python for generated games. Each makes a small integer from ``x``.

``x`` is an ``np.int64`` from 0 up to about 2^31.
"""

from typing import NamedTuple


class Snippet(NamedTuple):
    expression: str
    definitions: str = ""
    modules: tuple[tuple[str, str], ...] = ()
    """The path and the text of each file that it needs beside the game's."""


_MIRRORED = """
import functools

def mirrored(function):
    @functools.wraps(function)
    def wrapper(x):
        return 100 - function(x)
    return wrapper
"""

# Sound, although Numba by itself would make something else of most of them.
IDIOMS = {
    "wide shift": Snippet("(1 << 60 + int(x) % 30) % 997"),
    "wide power": Snippet("int(x) ** 3 % 997"),
    "wide product": Snippet(
        "factorial(18 + int(x) % 9) % 997",
        """
        def factorial(number):
            product = 1
            for factor in range(1, number + 1):
                product *= factor
            return product
        """,
    ),
    "wide mask": Snippet(
        "7 if stones(x) > 1 << 40 else 0",
        """
        def stones(x):
            mask = 0
            for cell in range(81):
                if cell == 3 or cell == x % 81:
                    mask |= 1 << cell
            return mask
        """,
    ),
    "negative power": Snippet("round(256 * 2 ** -(int(x) % 6))"),
    "uint64 with int": Snippet("((np.uint64(x) << np.uint64(40) ^ 1) >> 54) % 997"),
    "int64 hash": Snippet("x * np.int64(0x2545F4914F6CDD1D) >> 50 & 1023"),
    "uint64 hash": Snippet("np.uint64(x) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(54)"),
    "uint32 hash": Snippet("np.uint32(x) * np.uint32(2654435761) >> np.uint32(22)"),
    "hash masked to 32": Snippet("(int(x) * 2654435761 * 2246822519 & 0xFFFFFFFF) >> 22"),
    "hash masked to 64": Snippet("(int(x) * 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF) >> 54"),
    "sum of booleans": Snippet("(x % 5 != 0) + (x % 7 != 0)"),
    "overlapping slices": Snippet(
        "sown(x)",
        """
        def sown(x):
            heaps = np.arange(4) + x % 7
            heaps[1:] += heaps[:-1]
            return heaps[3]
        """,
    ),
    "subset": Snippet(
        "1 if NEEDED <= HANDS[x % 3] else 0",
        "HANDS, NEEDED = [{0, 1, 4}, {1, 2, 3}, {3, 4, 5}], {2, 3}",
    ),
    "equal sets": Snippet(
        "1 if HANDS_HELD[x % 3] == PAIR else 0",
        "HANDS_HELD, PAIR = [{0, 8}, set([8, 0]), {1, 8}], set([0, 8])",
    ),
    "order of a set": Snippet(
        "in_order(int(x))",
        """
        def in_order(x):
            total = 0
            for card in {7, 8 + x % 5, 16 + x % 11}:
                total = 3 * total + card
            return total
        """,
    ),
    "decorator": Snippet(
        "digit(x)",
        _MIRRORED + "\n@mirrored\ndef digit(x):\n    return x % 10\n",
    ),
    "decorator over njit": Snippet(
        "fast_digit(x)",
        "import numba"
        + _MIRRORED
        + "\n@mirrored\n@numba.njit\ndef fast_digit(x):\n    return x % 10",
    ),
    "declared types": Snippet(
        "shifted(x % 256, 3)",
        """
        import numba

        @numba.njit("uint8(uint8, int64)")
        def shifted(token, places):
            return token << places
        """,
    ),
}

# Faulty whenever they run: Python raises, or a narrow sum overflows.
SLIPS = {
    "unassigned": Snippet(
        "1 + bonus_of(x)",
        """
        def bonus_of(x):
            if x < 0:
                bonus = 5
            return bonus
        """,
    ),
    "int8 sum": Snippet("np.int8(100 + x % 20) + np.int8(100)"),
    "uint8 sum": Snippet("np.uint8(200 + x % 20) + np.uint8(100)"),
    "int16 sum": Snippet("np.int16(30000 + x % 20) + np.int16(30000)"),
    "uint16 sum": Snippet("np.uint16(60000 + x % 20) + np.uint16(30000)"),
    "int beyond uint8": Snippet("np.uint8(x % 20) + 301"),
    "negative shift": Snippet("1 + (1 << -1 - int(x) % 3)"),
    "negative NumPy power": Snippet("1 + (2 + x % 3) ** (-1 - x % 2)"),
    "division by zero": Snippet("7 // (int(x) >> 40)"),
    "index out of range": Snippet("PRIZES[3 + x % 2]", "PRIZES = np.array([1, 2, 3])"),
    "missing key": Snippet("PRICES[3 + int(x) % 2]", "PRICES = {1: 5, 2: 7}"),
}

_SETTINGS = ("settings.py", "BONUS = $bonus")
_PACKAGE = ("extras/__init__.py", "")

# Where a number that the rules read can live. An edit changes ``$bonus``.
HOMES = {
    "constant": Snippet("BONUS", "BONUS = $bonus"),
    "array": Snippet("BONUSES[1500]", "BONUSES = np.zeros(3000, int)\nBONUSES[1500] = $bonus"),
    "default argument": Snippet("bonus()", "def bonus(size=$bonus):\n    return size"),
    "closure": Snippet(
        "bonus()",
        """
        def constantly(size):
            return lambda: size

        bonus = constantly($bonus)
        """,
    ),
    "njit helper": Snippet(
        "bonus()",
        """
        import numba

        BONUS = $bonus

        @numba.njit
        def bonus():
            return BONUS
        """,
    ),
    "wrapper of njit": Snippet(
        "bonus()",
        """
        import functools
        import numba

        def raised(function):
            @functools.wraps(function)
            def wrapper():
                return function() + $bonus
            return wrapper

        @raised
        @numba.njit
        def bonus():
            return 1
        """,
    ),
    "package": Snippet(
        "extras.tuning.BONUS",
        "import extras.tuning",
        (_PACKAGE, ("extras/tuning.py", "BONUS = $bonus")),
    ),
    "function named as its module": Snippet(
        "extras.bonus.bonus()",
        "import extras.bonus",
        (_PACKAGE, ("extras/bonus.py", "def bonus():\n    return $bonus")),
    ),
    "module's __getattr__": Snippet(
        "settings.BONUS",
        "import settings",
        (
            (
                "settings.py",
                """
                def __getattr__(name):
                    if name != "BONUS":
                        raise AttributeError(name)
                    return $bonus
                """,
            ),
        ),
    ),
    "module in an object": Snippet(
        "RULES.bonus()",
        """
        import settings

        class Rules:
            def __init__(self, source):
                self.source = source

            def bonus(self):
                return self.source.BONUS

        RULES = Rules(settings)
        """,
        (_SETTINGS,),
    ),
    "module in a class": Snippet(
        "Rules.source.BONUS",
        "import settings\n\nclass Rules:\n    source = settings",
        (_SETTINGS,),
    ),
    "class attribute": Snippet(
        "RULES.bonus",
        """
        class Base:
            bonus = $bonus

        class Rules(Base):
            pass

        RULES = Rules()
        """,
    ),
    "dataclass": Snippet(
        "RULES.bonus",
        """
        import dataclasses

        @dataclasses.dataclass(frozen=True)
        class Rules:
            bonus: int = $bonus

        RULES = Rules()
        """,
    ),
    "property of a NamedTuple": Snippet(
        "RULES.bonus",
        """
        import typing

        class Board(typing.NamedTuple):
            side: int

            @property
            def bonus(self):
                return self.side + $bonus

        class Rules:
            @property
            def bonus(self):
                return Board(2).bonus

        RULES = Rules()
        """,
    ),
    "property of an enum": Snippet(
        "RULES.bonus",
        """
        import enum

        class Level(enum.Enum):
            EASY = 1

            @property
            def bonus(self):
                return $bonus

        class Rules:
            @property
            def bonus(self):
                return Level.EASY.bonus

        RULES = Rules()
        """,
    ),
    "enum with a repr": Snippet(
        "Prize.BONUS.value",
        """
        import enum

        class Prize(enum.IntEnum):
            BONUS = $bonus

            def __repr__(self):
                return self.name
        """,
    ),
}

# What compiles only once its source is rewritten.
REWRITTEN = {
    "generator expressions": Snippet(
        "sum(d * d for d in digits(x) if d) + any(d == 7 for d in digits(x))",
        """
        def digits(x):
            for place in range(4):
                yield x // 10**place % 10
        """,
    ),
    "queue": Snippet(
        "flooded(x)",
        """
        from collections import deque

        def flooded(x):
            queue, seen = deque([0]), {0}
            while queue:
                cell = queue.popleft()
                for near in (cell + 1, cell + 3):
                    if near < 12 and x >> near & 1 and near not in seen:
                        seen.add(near)
                        queue.append(near)
            return len(seen)
        """,
    ),
    "optional": Snippet(
        "0 if (spot := first_gap(x)) is None else 1 + spot[0] * 3 + spot[1]",
        """
        import itertools

        def first_gap(x):
            for row, column in itertools.product(range(2), repeat=2):
                if not x >> 2 * row + column & 1:
                    return row, column
        """,
    ),
    "axis": Snippet(
        "full_lines(x)",
        """
        def full_lines(x):
            board = np.array([x >> cell & 3 for cell in range(9)]).reshape(3, 3)
            return board.all(axis=0).sum() + board.max(axis=1)[0] + board.diagonal().sum()
        """,
    ),
    "ties": Snippet(
        "max(range(5), key=lambda i: x >> i & 1) + sorted(range(5), key=lambda i: x >> i & 3)[1]"
    ),
    "inner recursion": Snippet(
        "orbit(x)",
        """
        def orbit(x):
            seen = []

            def visit(cell):
                if cell not in seen:
                    seen.append(cell)
                    visit((x >> cell) % 7)

            visit(0)
            return len(seen)
        """,
    ),
}

# What cannot compile, so that each rule that reaches it runs as Python.
OBSTACLES = {
    "class": Snippet(
        "Purse(x).coins()",
        """
        class Purse:
            def __init__(self, worth):
                self.worth = int(worth)

            def coins(self):
                return self.worth % 5 + self.worth // 5 % 4
        """,
    ),
    "text": Snippet("f'{int(x):b}'.count('10')"),
    "counter": Snippet(
        "collections.Counter(str(x)).most_common(1)[0][1]",
        "import collections",
    ),
}
