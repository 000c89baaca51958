"""The files of a generated game with a twist. Its odd lines run only where ``is_odd``."""

import dataclasses
import textwrap
from string import Template

from generated.formed_sources import in_form
from generated.snippets import HOMES, IDIOMS, SLIPS
from generated.sources import EVEN, Writer, block
from generated.twists import RARITIES, SET_OF_MOVES, TRIAL_MOVE

GAME_FILE = "game.py"
_SNIPPETS = IDIOMS | SLIPS | HOMES
_IF_ODD = "if is_odd(variant, stage, node):"


def save(design, twist, folder, *, is_edited=False, is_mended=False):
    """Write the game's files, and return the path of the one to load.

    A faulty game that ``is_mended`` does nothing on its faulty line but add the variant to
    ``REACHED``. Wherever that line is avoided, the two are the same game.
    """
    writers = {"plain": _Plain, "faulty": _Faulty, "claim": _Claiming, "chance": _Dicing}
    kind = _Mended if is_mended else writers.get(twist.kind, _Twisted)
    writer = (in_form(kind, twist.form) if twist.form else kind)(design, twist)
    files = {name: _tidied(text) + "\n" for each in writer.snippets for name, text in each.modules}
    for name, text in (files | {GAME_FILE: writer.source()}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(Template(text).substitute(bonus=4 if is_edited else 3))
    return folder / GAME_FILE


def _tidied(text):
    return textwrap.dedent(text).strip()


class _Plain(Writer):
    def __init__(self, design, twist):
        super().__init__(design)
        self.twist = twist
        self.snippets = [_SNIPPETS[name] for name in twist.features if name in _SNIPPETS]


class _Twisted(_Plain):
    """One function takes its numbers from ``odd_roll``, so every hook stays true."""

    def preamble(self):
        yield from super().preamble()
        yield "\n".join(f"# {line}" for line in textwrap.wrap(repr(self.twist), 98))
        yield from (_tidied(each.definitions) for each in self.snippets if each.definitions)
        yield block("def is_odd(variant, stage, node):", self.is_odd())
        if self.snippets:
            yield block("def odd_roll(variant, stage, node, salt):", self.odd_roll())

    def roll_in(self, site):
        return "odd_roll" if self.snippets and site == self.twist.site else "roll"

    def is_odd(self):
        yield "luck = roll(variant, stage, node, 60)"
        yield f"return {RARITIES[self.twist.rarity]}"

    def odd_roll(self):
        yield "x = np.int64(roll(variant, stage, node, salt))"
        yield _IF_ODD
        # They take turns, or a call that one hands to Python would hide a fault in the next.
        for turn, snippet in enumerate(self.snippets):
            yield f"    if (stage + node) % {len(self.snippets)} == {turn}:"
            yield f"        {self.running(snippet)}"
        yield "return x"

    def running(self, snippet):
        return f"x += np.int64({snippet.expression})"

    def listing(self):
        if TRIAL_MOVE in self.twist.features:
            yield _IF_ODD
            yield f"    write(state, {self.fields.replace('node', 'node ^ 1')})"
            yield "    count *= read(state)[2] ^ node  # 1, if the trial took effect."
            yield f"    write(state, {self.fields})"
        if SET_OF_MOVES in self.twist.features and not self.twist.lists_moves:
            yield "if count > 0 and is_odd(variant, stage, node):"
            yield "    cards, place = {7}, 0"
            yield "    for index in range(count):"
            yield "        cards.add(7 + 5 * index)"
            yield "    for card in cards:"
            yield f"        out[place] = {self.number('((card - 7) // 5)')}"
            yield "        place += 1"
            yield "    return count"
        yield from super().listing()


class _Faulty(_Twisted):
    def opening(self, function):
        yield from super().opening(function)
        if function in self.twist.features:
            yield _IF_ODD
            yield f"    {self.meddling()}"

    def meddling(self):
        return f"write(state, {self.fields.replace('variant', 'variant ^ 1')})"

    def player(self):
        if "player" in self.twist.features:
            # Whose turn it is in a finished game need not be asked, so that could go unseen.
            yield self.unpack
            yield "if is_odd(variant, stage, node) and count_moves(variant, stage, node, turn):"
            yield f"    {self.meddling()}"
        yield from super().player()


class _Mended(_Faulty):
    def preamble(self):
        yield from super().preamble()
        yield "REACHED = set()"

    def running(self, snippet):
        return self.meddling()

    def meddling(self):
        return "REACHED.add(variant)"


class _Claiming(_Twisted):
    def opening(self, function):
        yield from super().opening(function)
        lies = {
            "key": ("key", "node >>= 1"),
            "canonical": ("canonical", "node >>= 1"),
            "bounds": ("bounds", "return (1, 1) if turn else (-1, -1)"),
            "candidates": ("candidates", f"return {self.only_first_move()}"),
            "banked": ("banked", f"lead = {EVEN}"),
            "max_score": ("score", f"return {self.max_score + 5} * (1 - 2 * (node % 2))"),
        }
        liar, lie = lies[self.twist.features[0]]
        if function == liar:
            yield _IF_ODD
            yield f"    {lie}"


class _Dicing(_Twisted):
    """Chance takes a third of the turns."""

    def __init__(self, design, twist):
        # Chance allows no counters and no draw in mid-roll, and its solve calls no hook.
        unused = ("key", "bounds", "priority", "candidates", "canonical", "is_drawn")
        bare = dict.fromkeys(unused) | {"banked": False, "counters": 0, "resets": None}
        super().__init__(dataclasses.replace(design, **bare), twist)

    def rules(self):
        return super().rules() | ({"weight": "state, move"} if self.twist.heaviest else {})

    def player(self):
        yield self.unpack
        yield "if roll(variant, stage, node, 61) % 3 == 0:"
        yield "    if count_moves(variant, stage, node, turn) > 0:"
        yield "        return solver.CHANCE"
        yield "return turn" if self.twist.players == 2 else "return 0"

    def weight(self):
        yield self.unpack
        salt = f"40 + {self.bits_of_move()}"
        yield f"return 1 + roll(variant, stage, node, {salt}) % {self.twist.heaviest}"
