"""Guessing at the hooks that a game could declare, and wording those that survive their trials."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from games.base.contract import State, compares_in_part
from games.base.symmetry import Symmetry, declared, symmetry, turns_of
from solver.advice.trials import Seen, Trials

BANKED, PARTS = "banked", "parts"
FOLDS = CANONICAL, SWAP_PLAYERS = "canonical", "swap_players"
"""Those that a job which visits every position heeds."""

_MOST_BESIDE_A_BOARD, _MOST_CELLS_NAMED = 8, 2
_EXCHANGES = {
    "negates the pieces": lambda cells: -cells,
    "exchanges 1 and 2": lambda cells: np.where((cells == 1) | (cells == 2), 3 - cells, cells),
}


class _Guess:
    def holds(self, trials: Trials, seen: Seen) -> bool:
        raise NotImplementedError


class _Twin(_Guess):
    """That a position plays like its image: the same score, or moves to the images of its own."""

    swaps_players = False

    def image(self, rows: State) -> State:
        raise NotImplementedError

    def holds(self, trials: Trials, seen: Seen) -> bool:
        twin = trials.look(self.image(seen.state.reshape(1, -1)).reshape(seen.state.shape))
        player, score = seen.player, seen.score
        if self.swaps_players:
            player, score = 1 - player, score and -score
        own, other = self.image(_rows(seen)), _rows(twin)
        is_alike = _tally(own, seen.weights) == _tally(other, twin.weights)
        return is_alike and (twin.player, twin.score) == (player, score)


@dataclass
class _Turn(_Twin):
    shape: tuple[int, ...]
    name: str
    sources: State
    """Where each of the state's numbers comes from."""

    def image(self, rows: State) -> State:
        return rows.take(self.sources, axis=1)


@dataclass
class _Exchange(_Twin):
    name: str
    turn: int
    swaps_players = True

    def image(self, rows: State) -> State:
        image: State = _EXCHANGES[self.name](rows)
        image[:, self.turn] = 1 - rows[:, self.turn]
        return image


@dataclass
class _Tally(_Guess):
    """That play only adds to a cell, and each unit in it adds ``worth`` to the score."""

    cell: int
    worth: int

    def holds(self, trials: Trials, seen: Seen) -> bool:
        far = min(np.iinfo(seen.state.dtype).max // 4, 10_000)  # Past any limit on a count.
        return all(self._survives(trials, seen, step) for step in (1, far))

    def _survives(self, trials: Trials, seen: Seen, step: int) -> bool:
        (state := seen.state.copy()).flat[self.cell] += step
        shifted, expected = trials.look(state), _rows(seen).copy()
        score = None if seen.score is None else seen.score + self.worth * step
        if (shifted.player, shifted.score, shifted.weights) != (seen.player, score, seen.weights):
            return False
        # To fill an empty cell, as with the owner of a box, is also to add to it.
        is_filled = (_rows(shifted) == expected)[:, self.cell] & (expected[:, self.cell] != 0)
        expected[~is_filled | (seen.state.flat[self.cell] != 0), self.cell] += step
        return np.array_equal(_rows(shifted), expected)


def _rows(seen: Seen) -> State:
    return seen.children.reshape(-1, seen.state.size)


def _tally(rows: State, weights: list[int]) -> Counter[tuple[bytes, int]]:
    return Counter(zip(map(np.ndarray.tobytes, rows), weights, strict=True))


def suggested_hooks(trials: Trials, usable: Collection[str]) -> Iterator[str]:
    """The most help first. ``usable`` names the hooks that the job would heed."""
    game = trials.game
    line = np.array([state.ravel() for seed in (0, 1) for state, _ in trials.random_game(seed)])
    cells = range(line.shape[1] - game.counters)
    changing = [cell for cell in cells if len({*line[:, cell]}) > 1]
    players = [game.player(row.reshape(game.initial.shape)) for row in line]
    turn = next((cell for cell in changing if (line[:, cell] == players).all()), None)

    guesses = list[_Guess]()
    # A key may leave such cells out already, and a ban on repeating depends on every cell.
    if not game.key and not (game.repetition and game.repetition.rule == "forbidden"):
        guesses += [_Tally(cell, 0) for cell in changing]
    if BANKED in usable and not (game.is_win_loss or game.banked):
        guesses += [_Tally(cell, worth) for cell in cells for worth in (1, -1)]
    if not compares_in_part(game):
        if CANONICAL in usable and not game.canonical:
            guesses += [t for t in _turns(trials, changing) if (t.image(line) != line).any()]
        # Where pieces are only added, each position is met by one player alone.
        if SWAP_PLAYERS in usable and game.repetition and not game.swap_players:
            guesses += [_Exchange(name, turn) for name in _EXCHANGES if turn is not None]
    found = trials.survivors(guesses, lambda guess, seen: guess.holds(trials, seen))

    tallies = [each for each in found if isinstance(each, _Tally)]
    scores = [each for each in tallies if each.worth]
    if any(each.cell in changing for each in scores):
        yield _banking(trials, scores, turn)
    for each in tallies:
        if not each.worth and _splits_positions(trials, each.cell):
            cell = _cell(trials, each.cell)
            yield f"removing {cell}, which never affects play but splits positions"
    if PARTS in usable and not game.parts and _falls_into_parts(trials):
        yield "`parts`, since the game seems to be impartial and to fall into independent parts"
    if not scores:  # Clearing the score takes the place of a symmetry.
        yield from _symmetry(trials, [each for each in found if isinstance(each, _Turn)])
    for swap in [each for each in found if isinstance(each, _Exchange)][:1]:
        yield f"a `swap_players` that {swap.name}, and flips {_cell(trials, swap.turn)}"


def _turns(trials: Trials, changing: list[int]) -> Iterator[_Turn]:
    """A board must hold most of what changes. To turn a small part is seldom seen to be wrong."""
    state = trials.root
    for shape in _shapes(state):
        board = np.arange(size := math.prod(shape)).reshape(shape)
        beside = sum(cell >= size for cell in changing)
        is_most = beside <= min(_MOST_BESIDE_A_BOARD, size)
        if is_most and not Symmetry(shape, [(*range(size),)]).misfit(state, trials.game.counters):
            for name, turn in turns_of(shape).items():
                yield _Turn(shape, name, np.r_[turn(board).ravel(), size : state.size])


def _shapes(state: State) -> Iterator[tuple[int, ...]]:
    """Those of a board that is the first rows of the state, or most of a flat one."""
    if state.ndim > 1:
        yield from ((rows, *state.shape[1:]) for rows in range(len(state), 0, -1))
        return
    for size in range(state.size, max(state.size // 2, state.size - _MOST_BESIDE_A_BOARD), -1):
        yield from ((rows, size // rows) for rows in range(2, size // 2 + 1) if size % rows == 0)
        yield (size,)
        sides = (side for side in range(3, math.isqrt(size // 2) + 1) if size % side**2 == 0)
        yield from ((size // side**2, side, side) for side in sides)


def _symmetry(trials: Trials, turns: list[_Turn]) -> Iterator[str]:
    """That of the shape which has the most, and then is smallest and squarest."""
    root, by_shape = trials.root.reshape(1, -1), defaultdict[Any, list[_Turn]](list)
    for turn in turns:
        by_shape[turn.shape].append(turn)
    ranked = sorted(by_shape, key=lambda each: (-len(by_shape[each]), math.prod(each), max(each)))
    for shape in ranked[:1]:
        names = [turn.name for turn in by_shape[shape]]
        # From a lopsided root, twins seldom both come up, unless moves can be undone.
        is_even = any((turn.image(root) == root).all() for turn in by_shape[shape])
        if (is_even or trials.game.repetition) and not _imply_others(shape, names):
            names = ["all"] if 1 < len(names) == len(turns_of(shape)) else names
            listed = ", ".join(f'"{name}"' for name in names)
            yield f"`canonical=solver.symmetry({shape}, {listed})`"


def _imply_others(shape: tuple[int, ...], names: list[str]) -> bool:
    """Whether they combine to make one that has failed. Then one of them passed only by luck."""

    def twins(*names: str) -> int:
        group = declared(symmetry(shape, *names))
        return len(group.sources) if group else 1

    failed = (name for name in turns_of(shape) if name not in names)
    return any(twins(name) > 1 and twins(*names, name) == twins(*names) for name in failed)


def _banking(trials: Trials, scores: list[_Tally], turn: int | None) -> str:
    """The two lines that keep a running score from splitting positions."""
    cells = [_cell(trials, each.cell) for each in scores]
    if len(cells) > _MOST_CELLS_NAMED:
        kept = f"the {len(cells)} cells from {cells[0]} to {cells[-1]} that hold the score"
        return f"`banked`, the mover's lead, with a `canonical` that clears {kept}"
    terms = (
        f"{'+' if each.worth > 0 else '-'} int({cell})"
        for each, cell in zip(scores, cells, strict=True)
    )
    lead = " ".join(terms).removeprefix("+ ")
    lead = f"({lead})" if len(cells) > 1 else lead
    mover = "player(state)" if turn is None else _cell(trials, turn)
    first, last = scores[0].cell, scores[-1].cell
    step = f":{last - first}" * (last - first > 1)
    flat = "state" if trials.root.ndim == 1 else "state.ravel()"
    return (
        "keeping the running score apart from the position, with "
        f"`banked=lambda state: {lead} * (-1 if {mover} else 1)` and "
        f"`canonical=lambda state: {flat}[{first}:{last + 1}{step}].fill(0)`"
    )


def _falls_into_parts(trials: Trials) -> bool:
    """Whether the last to move wins, both make the same moves, and some never block each other."""
    changes, is_split = defaultdict[int, set[bytes]](set), False
    for seen in (trials.look(state) for seed in (0, 1) for state, _ in trials.random_game(seed)):
        if seen.score not in (None, 2 * seen.player - 1):
            return False
        cells = _rows(seen) ^ seen.state.ravel()
        changes[seen.player] |= {*map(bytes, cells)}
        # Cells that one move changes are linked. Those that every move does, as the turn, are not.
        links = (cells != 0)[:, (cells != 0).any(axis=0) & ~(cells != 0).all(axis=0)]
        is_split |= not np.linalg.matrix_power(links.T @ links, links.shape[1]).all()
    return is_split and not changes[0].isdisjoint(changes[1])


def _splits_positions(trials: Trials, cell: int) -> bool:
    """Whether two of the states that were met differ in this cell alone."""
    states = np.concatenate([_rows(seen) for seen in trials.met])
    return len({*map(bytes, np.delete(states, cell, axis=1))}) < len({*map(bytes, states)})


def _cell(trials: Trials, cell: int) -> str:
    return f"state[{', '.join(map(str, np.unravel_index(cell, trials.root.shape)))}]"
