"""Where a generated game keeps its numbers, and the code that reads and writes them."""

import math
import random

import numpy as np

# The turn is last, so that a repetition rule can compare everything before it.
BITS = {"variant": 4, "stage": 4, "node": 4, "mirror": 1, "lead": 6, "turn": 1}


class Layout:
    def __init__(self, design):
        rng = random.Random(f"layout {design.seed}")
        self.fields = [name for name in BITS if name != "lead" or design.banked]
        self._dtype = np.dtype(design.dtype)
        self._groups = self._grouped(design)

        needed = len(self._groups) + design.padding + design.counters
        sides = [rng.randint(1, 3) for _ in range(design.dimensions - 1)]
        self.shape = (*sides, math.ceil(needed / math.prod(sides)))
        size = math.prod(self.shape)
        self._places = sorted(rng.sample(range(size - design.counters), len(self._groups)))
        self.counters = [self._cell(place) for place in range(size - design.counters, size)]
        self.compared = self._places[-1] + (design.compared != "board")

        # Numbers at the ends of the type's range show up a wrong sign extension or mask.
        if self._dtype.kind == "b":
            self.filler, self._bias = rng.choice((False, True)), 0
        else:
            least, most = np.iinfo(self._dtype).min, np.iinfo(self._dtype).max
            self.filler = rng.choice((0, least, most))
            has_room = not design.is_packed and design.dtype != "uint64"
            self._bias = rng.choice((0, 0, least // 2, most - 63)) if has_room else 0

    def _grouped(self, design):
        """For each cell in use, its fields. For booleans, that is a field for each of its bits."""
        if design.dtype == "bool":
            return [[name] for name in self.fields for _ in range(BITS[name])]
        if not design.is_packed:
            return [[name] for name in self.fields]
        return [self.fields[:-1], ["turn"]] if design.compared == "board" else [self.fields]

    def _cell(self, place):
        return f"state[{', '.join(str(index) for index in np.unravel_index(place, self.shape))}]"

    def _cells(self):
        return zip(map(self._cell, self._places), self._groups, strict=True)

    def _cells_of(self, name):
        return [cell for cell, group in self._cells() if name in group]

    def reading(self):
        """Statements that set a variable for each field."""
        if self._dtype.kind == "b":
            for name in self.fields:
                bits = (f"np.int64({c}) << {n}" for n, c in enumerate(self._cells_of(name)))
                yield f"{name} = {' | '.join(bits)}"
            return
        for cell, group in self._cells():
            if len(group) == 1:
                yield f"{group[0]} = np.int64({cell}){plus(-self._bias)}"
            else:
                for name, shift in _shifts(group):
                    yield f"{name} = np.int64({cell}) >> {shift} & {(1 << BITS[name]) - 1}"

    def writing(self):
        """Statements that store those variables."""
        if self._dtype.kind == "b":
            for name in self.fields:
                for index, cell in enumerate(self._cells_of(name)):
                    yield f"{cell} = ({name} & {1 << index}) != 0"
            return
        for cell, group in self._cells():
            parts = (f"{name} << {shift}" if shift else name for name, shift in _shifts(group))
            yield f"{cell} = {' | '.join(parts)}{plus(self._bias)}"


def _shifts(group):
    return [(name, sum(BITS[n] for n in group[:index])) for index, name in enumerate(group)]


def plus(number):
    """The text that adds a constant to an expression."""
    return f" {'+' if number > 0 else '-'} {abs(number)}" if number else ""
