"""The source of a generated game in its ``Form``, whatever its twist."""

import textwrap

from generated.forms import EVERYWHERE, LISTINGS, MOVES
from generated.layouts import plus
from generated.snippets import OBSTACLES, REWRITTEN
from generated.sources import Writer, block


def in_form(writer, form):
    """A class of writers. A twist's lines come before the listing, and its snippets run first."""
    bases = (_Snipping,) * bool(form.snippets) + (writer,) + (_Listing,) * bool(form.listing)
    return type(writer.__name__, bases, {"form": form})


class _Snipping:
    def preamble(self):
        yield from super().preamble()
        snippets = [(REWRITTEN | OBSTACLES)[name] for name in self.form.snippets]
        yield from (textwrap.dedent(each.definitions).strip() for each in snippets)
        steps = (f"x += np.int64({each.expression})" for each in snippets)
        yield block("def stirred(x):", [*steps, "return x"])
        if self.form.site != EVERYWHERE:
            roll = f"np.int64({super().roll_in(self.form.site)}(variant, stage, node, salt))"
            yield f"def stirred_roll(variant, stage, node, salt):\n    return stirred({roll})"

    def roll_in(self, site):
        return "stirred_roll" if site == self.form.site else super().roll_in(site)

    def read(self):
        if self.form.site == EVERYWHERE:
            yield "assert stirred(np.int64(state.size)) >= 0"
        yield from super().read()


class _Listing(Writer):
    def rules(self):
        return {name: each.removesuffix(", out") for name, each in super().rules().items()}

    def preamble(self):
        yield from super().preamble()
        (stride, offset), (move, index) = self.design.numbering, MOVES[self.form.moves]
        usual = {"number": self.number("index"), "index": f"(move{plus(-offset)}) // {stride}"}
        yield f"def as_move(index):\n    return {move.format(**usual)}"
        yield f"def as_index(move):\n    return {index.format(**usual)}"

    def listing(self):
        yield from LISTINGS[self.form.listing].splitlines()

    def index_of_move(self):
        return "as_index(move)"

    def bits_of_move(self):
        return "as_index(move)"

    def only_first_move(self):
        return "[as_move(0) for _ in range(min(count_moves(variant, stage, node, turn), 1))]"

    def candidates(self):
        yield from self.opening("candidates")
        yield "count = count_moves(variant, stage, node, turn)"
        yield "twin = -1 if count <= 2 else count - 1 if mirror else 0"
        yield "return [as_move(index) for index in reversed(range(count)) if index != twin]"
