"""``solver.count``: choosing how to count, and what a count says."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from games.base.catalog import is_built_in
from games.base.contract import Game
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import MovesLike, Position, PositionLike
from games.base.reading import read_position
from games.base.text import AsJson, InWords, big_number, whole_number
from solver.advice.hooks import FOLDS
from solver.advice.remedies import advising
from solver.binding.chance import has_chance, restarting_for_chance
from solver.binding.check.checks import has_unproven_counters
from solver.binding.scouting import can_cycle
from solver.graph.counters import CounterAudit
from solver.graph.position_sets import PositionSet, is_vast
from solver.graph.state_space import StateSpace
from solver.graph.twins import symmetries_of
from solver.support.watch import COMPILING, Watch, checked_threads
from solver.tools.counting.exact import count_lines, count_positions, divide_lines, perft_by_ply
from solver.tools.counting.sampling import estimate

_SAMPLES, _MAX_SAMPLES = 10_000, 10**9
_PLIES_SHOWN = 64


@dataclass(frozen=True, kw_only=True)
class Count(InWords, AsJson):
    """Of distinct positions, or with ``tree`` of the tree's nodes. ``None`` is not measured."""

    by_ply: tuple[int, ...]
    """How many there are after 0, 1, 2... plies. With no depth, a position counts at its first."""
    total: int
    """How many there are in all. A position that comes at several plies counts once."""
    by_move: Mapping[str, int] | None = None
    """With ``tree`` and a depth: the lines of just that length, by their first move."""
    live: int | None = None
    """Those where the game is not over."""
    games: int | None = None
    """With ``tree``: the complete games."""
    branching: float | None = None
    """b: the mean number of moves, where there are any."""
    length: float | None = None
    """d: the mean ply at which the game is over."""
    bound: int | None = None
    """The game's theoretical bound on its positions."""
    tree: bool = False
    exact: bool = True
    error: int = 0
    """The standard error of a ``total`` that is estimated."""
    seconds: float = 0.0

    def __str__(self) -> str:
        def number(count: int) -> str:
            return f"{count:,}" if self.exact and count < 10**40 else big_number(count)

        step = 1 if self.exact else 1 + len(self.by_ply) // _PLIES_SHOWN
        plies = [*enumerate(self.by_ply)][::step]
        lines = [f"ply {ply:3}  {number(count):>24}" for ply, count in plies]
        total = f"{number(self.total)} {'nodes in the tree' if self.tree else 'positions'}"
        lines.append(total if self.exact else f"About {total}, give or take {number(self.error)}")
        facts = {
            "The last ply by first move": ", ".join(
                f"{name} = {number(lines)}" for name, lines in (self.by_move or {}).items()
            ),
            "Not over": self.live is not None and number(self.live),
            "Complete games": self.games is not None and number(self.games),
            "Branching factor b": self.branching and f"{self.branching:.2f}",
            "Length d": self.length and f"{self.length:.2f}",
            "Bound on the positions": self.bound and big_number(self.bound),
        }
        lines += [f"{name}: {fact}" for name, fact in facts.items() if fact]
        return "\n".join([*lines, f"Counted in {self.seconds:.3f} s"])


@restarting_for_chance
def count(
    game: Game,
    position: PositionLike = None,
    *,
    moves: MovesLike = (),
    depth: int | None = None,
    tree: bool = False,
    symmetry: bool = False,
    samples: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: bool = True,
) -> Count:
    """Count the distinct positions that can be reached, within ``depth`` plies if that is given.

    ``symmetry`` counts twins once. ``tree`` counts every line of play instead. ``samples``
    estimates the tree from that many random games, as happens anyway if it is far too large.

    >>> from solver import load
    >>> count(load("tictactoe")).total, count(load("tictactoe"), tree=True).games
    (5478, 255168)
    """
    root, watch = read_position(game, position, moves=moves), Watch(progress=progress)
    depth = None if depth is None else whole_number(depth, "depth", 0, game.max_plies)
    seed = whole_number(seed, "the seed", 0, 2**64 - 1)
    tree, symmetry, cores = bool(tree), bool(symmetry), checked_threads(threads)
    if symmetry and (tree or samples is not None):
        raise InputError("symmetry merges positions, so it does not apply to a tree")
    is_whole_tree = depth is None and (tree or samples is not None)
    if is_whole_tree and has_chance(game) and can_cycle(game, root.state):
        raise LimitError(f"play in {game.name} can cycle, so its tree is infinite; give a depth")
    if samples is not None:
        samples, tree = whole_number(samples, "samples", 2, _MAX_SAMPLES), True
    elif tree and depth is None and (game.repetition or is_vast(root)):
        samples = _SAMPLES
    elif depth is None and is_vast(root):
        raise LimitError(
            f"{game.name} may have {big_number(game.position_bound or 0)} positions; "
            "give a depth, or estimate its tree"
        )

    def job() -> dict[str, Any]:
        if samples:
            return _estimated(
                root, game.max_plies if depth is None else depth, samples, seed, watch
            )
        if tree and depth is not None and not game.is_layered:
            by_ply, by_move = perft_by_ply(root, depth, watch)
            return {"by_ply": tuple(by_ply), "total": sum(by_ply), "by_move": by_move}
        space = StateSpace(game, watch, threads=cores, keeps_counters=tree, joins_rounds=False)
        return _counted(space, root, depth, tree, symmetry)

    watch.unit, start = "positions", time.perf_counter()
    with watch.doing("counting"), advising(root, FOLDS if symmetry else ()):
        found = watch.run(job)
    seconds = time.perf_counter() - start - watch.spent.get(COMPILING, 0)
    return Count(**found, bound=game.position_bound, tree=tree, seconds=seconds)


def _estimated(root: Position, depth: int, samples: int, seed: int, watch: Watch) -> dict[str, Any]:
    found = estimate(root, depth, samples, seed, watch)
    whole = {"by_ply": tuple(found.by_ply), "total": sum(found.by_ply), "exact": False}
    return found._asdict() | whole


def _audit_counters(space: StateSpace, root: Position, depth: int | None) -> None:
    """Refuse a count that zeroing the counters would make wrong."""
    audit = CounterAudit(root.game, space.watch)
    passed = audit.require_sound(root.state, depth)
    if not audit.can_draw_within(root.state, depth):
        return
    reached = PositionSet.of(space, root.state, (), 0)
    for rows in passed.members.blocks():
        reached.add_states(passed.rows(rows)["state"])
    if count_positions(space, root.state, depth).total > len(reached):
        raise RulesError(
            f"{root.game.name}: a draw by its counters puts some positions out of reach, "
            "which a count cannot allow for; set counters=0 to make them part of the position"
        )


def _counted(
    space: StateSpace, root: Position, depth: int | None, tree: bool, symmetry: bool
) -> dict[str, Any]:
    if not tree and has_unproven_counters(root.game):
        _audit_counters(space, root, depth)
    # Twins have trees of one size, so merging them only saves work, if they really are twins.
    twins = symmetries_of(root.game) if symmetry or (tree and is_built_in(root.game)) else ()
    by_move: Mapping[str, int] | None = {} if tree and depth is not None else None
    if tree and depth and not root.is_over:
        tally, by_move = divide_lines(space, root, depth, twins)
    else:
        tally = (count_lines if tree else count_positions)(space, root.state, depth, twins)
    ends = sum(tally.ends)
    return {
        "by_ply": tuple(tally.nodes),
        "total": tally.total,
        "by_move": by_move,
        "live": tally.live,
        "games": ends if tree else None,
        "branching": tally.moves / tally.live if tally.live else None,
        "length": sum(ply * n for ply, n in enumerate(tally.ends)) / ends if ends else None,
    }
