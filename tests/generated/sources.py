"""The source of a generated game, as a user might have written it.

Play wanders over a pseudo-random graph, and a position is these numbers:

    variant   which graph; it never changes
    stage     never rises; without a repetition rule, it falls at every move
    node      the place within the stage
    mirror    reverses the order of the moves, so that every position has a twin
    lead      what the first player has banked, plus EVEN
    turn      the player to move
"""

import random
import textwrap

from generated.layouts import Layout, plus

MAX_PLIES = 100
MAX_GAIN = 2  # What one move can bank.
EVEN = 32


def source_of(design):
    return Writer(design).source()


class Writer:
    """Each method that is named after a function yields the lines of its body."""

    def __init__(self, design):
        self.design, self.layout = design, Layout(design)
        self.fields = ", ".join(self.layout.fields)
        self.unpack = f"{self.fields} = read(state)"
        self.can_draw = design.is_drawn or design.repetition == "draw"
        self.max_score = design.final_score + design.banked * MAX_GAIN * design.stages

    def rules(self):
        """The arguments of each function that is passed to ``Game``."""
        design = self.design
        rules = {
            "player": "state",
            "moves": "state, out",
            "play": "state, move",
            "score": "state",
        }
        hooks = {
            "is_drawn": "state",
            "key": "state",
            "bounds": "state",
            "priority": "state, move, child" if design.priority == "child" else "state, move",
            "banked": "state",
            "candidates": "state, out",
            "canonical": "state",
            "has_move": "state",
        }
        return rules | {name: each for name, each in hooks.items() if getattr(design, name)}

    def source(self):
        design, rules = self.design, self.rules()
        functions = {
            "read": "state",
            "write": f"state, {self.fields}",
            "roll": "variant, stage, node, salt",
            "count_moves": "variant, stage, node, turn",
            **rules,
            **({"reversible": "state"} if design.reversible else {}),
            **({"guess": "state"} if design.heuristics else {}),
            "start": "variant",
        }
        parts = [
            *self.preamble(),
            *(
                block(f"def {name}({arguments}):", getattr(self, name)())
                for name, arguments in functions.items()
            ),
            block("game = solver.Game(", (f"{each}," for each in self._settings(rules))) + "\n)",
        ]
        return "\n\n\n".join(parts) + "\n"

    # A twist comes in through these three.

    def preamble(self):
        yield "\n".join(self._heading())

    def opening(self, function):
        yield self.unpack

    def roll_in(self, site):
        return "roll"

    def _heading(self):
        design, most = self.design, self.design.final_score
        rng = random.Random(f"constants {design.seed}")
        yield from (f"# {line}" for line in textwrap.wrap(repr(design), 98))
        yield "import numpy as np"
        yield ""
        yield "import solver"
        if design.mixer == "bits":
            yield "from solver.bits import bit, bit_length, lowest_bit, popcount, shift_right"
        yield ""
        yield f"SEED = {rng.randrange(1 << 20)}"
        yield f"ODD = np.int64(solver.bits.word({rng.getrandbits(64) | 1 << 62 | 1:#x}))"
        yield "# The least and most that the last position scores, by variant."
        yield f"RANGES = {((-most, most),) * 3 + ((0, most), (-most, -1))}"

    def _settings(self, rules):
        design = self.design
        yield f'name="generated-{design.seed}"'
        yield "initial=start(0)"
        yield from (f"{name}={name}" for name in rules)
        yield f"max_moves={design.max_moves}"
        yield f"max_plies={MAX_PLIES if design.repetition else design.stages}"
        yield f"max_score={self.max_score}"
        for name in ("score_scale", "counters", "is_layered"):
            yield f"{name}={getattr(design, name)}"
        if design.blends_priority:
            yield "blends_priority=True"
        if design.heuristics:
            yield 'heuristics={"guess": guess}'
        if design.repetition:
            compared = f", compared={self.layout.compared}" if design.compared else ""
            reversible = ", reversible=reversible" if design.reversible else ""
            yield f'repetition=solver.Repetition(rule="{design.repetition}"{compared}{reversible})'

    def read(self):
        yield from self.layout.reading()
        yield f"return {self.fields}"

    def write(self):
        yield from self.layout.writing()

    def start(self):
        design, layout = self.design, self.layout
        yield f"state = np.full({layout.shape}, {layout.filler}, np.{design.dtype})"
        numbers = {"variant": "variant", "stage": design.stages, "node": 0, "lead": EVEN}
        numbers |= {"mirror": "variant // 2 % 2", "turn": "variant % 2"}
        yield f"write(state, {', '.join(str(numbers[name]) for name in layout.fields)})"
        yield from (f"{counter} = 0" for counter in layout.counters)
        yield "return state"

    def roll(self):
        yield '"""A pseudo-random number, from 0 up."""'
        yield "x = np.int64(SEED + (((variant * 16 + stage) * 16 + node) * 64 + salt))"
        if self.design.mixer == "modular":
            yield "x = (x * x + 12345) % 2147483647"
            yield "return (x * x + x + 777) % 2147483647 // 7"
        elif self.design.mixer == "wrapping":
            yield "x *= ODD"
            yield "return (x ^ x >> 29) * ODD >> 32 & 0x7FFFFFFF"
        else:
            yield "x *= ODD"
            yield "x = (x ^ shift_right(x, 31) ^ bit(popcount(x) & 63)) * ODD"
            yield "return shift_right(x, 33) + lowest_bit(x) + bit_length(x)"

    def count_moves(self):
        yield "if stage == 0 or (node != 0 and roll(variant, stage, node, 0) % 9 == 0):"
        yield "    return 0"
        most, roll = self.design.max_moves, self.roll_in("count_moves")
        yield f"return min(1 + {roll}(variant, stage, node, 1 + turn) % {most + 1}, {most})"

    def player(self):
        yield "return read(state)[-1]"

    def number(self, index):
        stride, offset = self.design.numbering
        return (index if stride == 1 else f"{stride} * {index}") + plus(offset)

    def index_of_move(self):
        stride, offset = self.design.numbering
        return f"(move{plus(-offset)}) // {stride}"

    def bits_of_move(self):
        return "(move & 7)"

    def only_first_move(self):
        return "min(moves(state, out), 1)"

    def moves(self):
        yield from self.opening("moves")
        yield "count = count_moves(variant, stage, node, turn)"
        yield from self.listing()

    def listing(self):
        yield "for index in range(count):"
        yield f"    out[index] = {self.number('index')}"
        yield "return count"

    def play(self):
        design = self.design
        yield self.unpack
        yield "count = count_moves(variant, stage, node, turn)"
        yield f"index = {self.index_of_move()}"
        yield "choice = count - 1 - index if mirror else index"
        if design.candidates:
            yield "if count > 2 and choice == count - 1:  # As good as the first choice."
            yield "    choice = 0"
        yield f"luck = {self.roll_in('play')}(variant, stage, node, 16 + 2 * choice + turn)"
        if design.banked:
            yield f"lead += luck // 11 % {MAX_GAIN + 1} * (1 - 2 * turn)"
        yield from self._step_round() if design.repetition else self._step_down()
        yield from self._tick()
        if design.extra_turns:
            yield "if luck // 13 % 4 != 0" + (" or passes:" if self._has_passes() else ":")
        yield "    " * design.extra_turns + "turn = 1 - turn"
        yield f"write(state, {self.fields})"

    def _step_down(self):
        design = self.design
        yield f"node = luck // 7 % {design.nodes}"
        yield "mirror ^= (luck // 17 + index) & 1"
        yield "advances = luck % 5 == 0"
        yield "stage -= 1" if design.is_layered else "stage -= 2 if advances and stage > 1 else 1"

    def _has_passes(self):
        return self.design.repetition == "forbidden" and self.design.compared == "board"

    def _step_round(self):
        """With a ``gate``, only a move to a new stage leads to node 0."""
        design = self.design
        yield "advances = luck % 4 == 0"
        if self._has_passes():
            yield "passes = turn == 0 and luck % 4 == 1  # Only one may, so that the game ends."
        yield "if advances:"
        yield "    stage -= 1"
        yield f"    node = luck // 7 % {design.nodes}"
        yield "elif not passes:" if self._has_passes() else "else:"
        first = int(design.reversible == "gate")
        choices = design.nodes - first
        if design.repetition == "forbidden":  # A move that changed nothing could go on for ever.
            step = f"node{plus(1 - first)} + luck // 7 % {choices - 1}"
        else:
            step = "luck // 7"
        yield f"    node = ({step}) % {choices}{plus(first)}"

    def _tick(self):
        resets = {"stage": "advances", "any move": "luck // 19 % 3 == 0"}.get(self.design.resets)
        for index, counter in enumerate(self.layout.counters):
            reset = f"0 if {resets} else " if resets and index == 0 else ""
            yield f"{counter} = {reset}np.int64({counter}) + 1"

    def score(self):
        yield from self.opening("score")
        yield "least, most = RANGES[variant % 5]"
        lead = f"lead - {EVEN} + " if self.design.banked else ""
        roll = self.roll_in("score")
        yield f"return {lead}least + {roll}(variant, stage, node, 3 + turn) % (most - least + 1)"

    def is_drawn(self):
        yield self.unpack
        if self.design.counters:
            yield f"return np.int64({self.layout.counters[0]}) >= 3 + variant % 5"
        else:
            yield "return node != 0 and roll(variant, stage, node, 5) % 7 == 0"

    def reversible(self):
        if self.design.reversible == "clock":
            yield f"return np.int64({self.layout.counters[0]})"
        else:
            yield self.unpack
            yield f"return 0 if node == 0 else {MAX_PLIES}"

    def key(self):
        kind = self.design.key
        yield from self.opening("key")
        if kind.endswith("NO_KEY"):
            yield "if (stage + node) % 3 == 0:"
            yield "    return solver.NO_KEY" + ", solver.NO_KEY" * kind.startswith("pair")
        if kind.startswith("pair"):
            yield "return stage << 1 | turn, variant << 4 | node"
        else:
            yield "packed = variant << 9 | stage << 5 | node << 1 | turn"
            yield "return (packed + 1) * ODD" if kind == "wide" else "return packed & 0x1FFF"

    def bounds(self):
        design = self.design
        yield from self.opening("bounds")
        yield "is_over = count_moves(variant, stage, node, turn) == 0"
        yield "low, high = RANGES[variant % 5]"
        if design.banked:
            yield f"low += lead - {EVEN} - {MAX_GAIN} * stage"
            yield f"high += lead - {EVEN} + {MAX_GAIN} * stage"
        if self.can_draw:
            yield "low, high = min(low, 0), max(high, 0)"
        yield "if is_over and node % 2 == 0:"
        yield "    low = high = score(state)"
        yield "if turn == 1:"
        yield "    low, high = -high, -low"
        if design.bounds == "timed":
            # Where repetition is forbidden, the history may leave no move.
            soonest = "0" if design.repetition == "forbidden" else "0 if is_over else 1"
            yield f"soonest = {soonest}"
            yield f"latest = 0 if is_over else {MAX_PLIES if design.repetition else 'stage'}"
            yield "if low != 0:"
            yield "    low = solver.win_in(latest) if low > 0 else solver.loss_in(soonest)"
            yield "if high != 0:"
            yield "    high = solver.win_in(soonest) if high > 0 else solver.loss_in(latest)"
        yield "return low, high"

    def priority(self):
        yield f"{self.fields} = read({'child' if self.design.priority == 'child' else 'state'})"
        yield f"return (roll(variant, stage, node, 8 + {self.bits_of_move()}) % 9 - 4) * (1 << 26)"

    def banked(self):
        yield from self.opening("banked")
        yield f"return (lead - {EVEN}) * (1 - 2 * turn)"

    def candidates(self):
        yield from self.opening("candidates")
        yield "count, kept = count_moves(variant, stage, node, turn), 0"
        yield "first_choice = count - 1 if mirror else 0"
        yield "for index in range(count - 1, -1, -1):"
        yield "    if count <= 2 or index != first_choice:"
        yield f"        out[kept] = {self.number('index')}"
        yield "        kept += 1"
        yield "return kept"

    def canonical(self):
        yield from self.opening("canonical")
        yield "mirror = 0"
        yield f"write(state, {self.fields})"

    def has_move(self):
        yield self.unpack
        yield "return count_moves(variant, stage, node, turn) > 1"

    def guess(self):
        yield self.unpack
        yield "return solver.share(roll(variant, stage, node, 6) % 9, 4)"


def block(first_line, body):
    return "\n    ".join([first_line, *body])
