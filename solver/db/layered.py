"""Solving a game that falls into layers, with only two of them in memory at a time.

Going forwards, each ply's positions, its *frontier*, are found from the last and kept on disk.
Going backwards, each frontier's moves are made again and looked up in the layer after it, which
gives one more part of the solution. So no move is ever stored, and a killed build resumes at its
last file. A position that comes at two plies is only solved twice, so no claim is believed.
"""

import dataclasses
from functools import partial
from itertools import count, takewhile
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_hexdigest

from games.base.errors import LimitError, RulesError
from games.base.position import Position
from solver.db import bundles, store
from solver.db.solution_files import StoredSolution, packing_in
from solver.db.store import FRONTIER_SUFFIX, Header, Unreadable, Unusable
from solver.graph.packing import Keys, Packing
from solver.graph.position_sets import PositionSet, batches, breadth_first
from solver.graph.solution_table import Piece, SolutionTable, part_of
from solver.graph.solved import Part, is_new
from solver.graph.state_space import StateSpace
from solver.graph.twins import Folding, Refold, Spotter
from solver.support.memory import require_memory
from solver.support.watch import Watch, parallel_map

_ENOUGH_TO_TELL = 400_000  # Positions.


def size_in_layers(space: StateSpace, root: Position, folding: Folding) -> int:
    """A forecast of the positions, or 0 if the first few plies do not fall into layers."""
    if space.game.repetition:
        return 0
    found = PositionSet(space, folding.packing, root.state)
    try:
        for layer in breadth_first(found):
            if (known := len(found)) > _ENOUGH_TO_TELL and space.watch.forecast:
                return space.watch.forecast.positions
            if any((batch.children < known).any() for batch in layer.batches):
                return 0
    except LimitError:  # It may fit once it is in layers.
        return 1 << 62
    return len(found)


class Layers:
    """One root's build. ``parts`` are those that are stored and sound, and it adds to them."""

    def __init__(
        self,
        stored: StoredSolution,
        parts: list[Part],
        root: Position,
        space: StateSpace,
        folding: Folding,
    ) -> None:
        self._stored, self._parts, self._root, self._space = stored, parts, root, space
        self._folding, self._watch = folding, space.watch
        self._name = name_of(root)
        self._others = [part for part in parts if part.layer[:1] != (self._name,)]
        self._finished = {part.layer[1]: part for part in parts if part.layer[:1] == (self._name,)}

    def solve(self) -> None:
        """A stop leaves what a later call needs to go on."""
        while not self._watch.stopped and 0 not in self._finished:
            try:
                self._backwards(self._forwards())
            except Unusable as fault:  # A frontier, which can be found again.
                assert fault.path is not None
                fault.path.unlink(missing_ok=True)
            except Refold as instead:
                self._folding = instead.folding
                self._discard_frontiers()

    def _discard_frontiers(self) -> None:
        for file in self._stored.folder.glob(f"{self._name}-*{FRONTIER_SUFFIX}"):
            file.unlink()

    def _path(self, ply: int) -> Path:
        return self._stored.folder / f"{self._name}-{ply:03}{FRONTIER_SUFFIX}"

    def _forwards(self) -> int:
        """Store each frontier that is absent and unsolved. Returns the last ply to be solved."""
        saved = sum(1 for _ in takewhile(Path.is_file, map(self._path, count())))
        last: int | None = min(self._finished) - 1 if self._finished else None
        if last is not None and saved > last:
            return last
        watch, first, total = self._watch, max(0, saved - 1), 0
        watch.activity, watch.unit, ply = "finding every position", "positions", first
        watch.report = lambda: (total, f"ply {ply}")
        spotter, depth = Spotter(self._folding.trusted), None if last is None else last - first
        for layer in breadth_first(self._frontier(saved - 1), depth, is_by_ply=True):
            ply, found = first + layer.ply, layer.positions
            if ply >= saved:
                self._save(ply, found)
            for batch in layer.batches:
                spotter.watch_over(found, batch)
                total += len(batch.rows)
        return ply

    def _frontier(self, ply: int) -> PositionSet:
        if ply < 0:
            return PositionSet(self._space, self._folding.packing, self._root.state)
        packing, keys = self._load(ply)
        found = PositionSet(self._space, packing)
        found.members.reindex(len(keys))
        for rows in batches(0, len(keys)):
            found.members.add(keys[rows.start : rows.stop])
        return found

    def _save(self, ply: int, found: PositionSet) -> None:
        header = Header(self._stored.subject, ply, len(found), 0)
        description = {"packing": dataclasses.asdict(found.packing)}
        keys = [*map(found.members.keys, found.members.blocks())]
        bundles.write(self._path(ply), header, description, [keys], self._watch)

    def _load(self, ply: int) -> tuple[Packing, Keys]:
        path, game = self._path(ply), self._space.game
        try:
            # It is soon read, so a stop need not cut that short.
            bundle = bundles.read(path, self._stored.subject, ply, Watch(), is_lazy=False)
            assert bundle is not None
            packing = packing_in(bundle.description, game)
            return packing, bundle.arrays[0].data.view(np.int64).reshape(-1, packing.words)
        except Unreadable as fault:
            raise LimitError(f"{path} {fault}") from None
        except (Unusable, ValueError, KeyError, TypeError) as fault:
            raise Unusable(str(fault), path) from None

    def _backwards(self, last: int) -> None:
        watch, total, ply = self._watch, 0, last
        watch.report = lambda: (total, f"ply {ply}")
        for ply in range(last, -1, -1):
            watch.activity = "working back from the ends"
            if watch.stopped or (part := self._solve_layer(ply)) is None:
                return
            self._stored.write(len(self._parts), part, watch)
            if watch.stopped:
                return
            self._path(ply).unlink()
            self._parts.append(self._stored.part(len(self._parts), Watch(), is_lazy=True) or part)
            self._finished, total = {ply: part}, total + len(part.table)
            del part

    def _solve_layer(self, ply: int) -> Part | None:
        space, (packing, pieces) = self._space, self._solved_batches(ply)
        if self._watch.stopped:
            return None
        if not all(pieces):
            self._discard_frontiers()
            raise RulesError(
                f"{space.game.name}: a move at ply {ply} leads to no position that was found "
                "before; if the rules have not changed, remove the database and build it again"
            )
        part = part_of(space, packing, filter(None, pieces), self._folding.trusted)
        return dataclasses.replace(part, layer=(self._name, ply))

    def _solved_batches(self, ply: int) -> tuple[Packing, list[Piece | None]]:
        """It lets go of the layer after, whose memory the next step needs."""
        space, (narrow, keys) = self._space, self._load(ply)
        require_memory(2 * keys.nbytes, f"solving the {len(keys):,} positions of ply {ply}")
        following = self._finished.get(ply + 1)
        packing = following.packing if following else narrow
        known = space.shared([*self._others, *([following] if following else [])])
        task = partial(space.delegate, _solve_batch, known, len(self._others), narrow, packing)
        space.compile_for(packing)
        shares = (keys[rows.start : rows.stop] for rows in batches(0, len(keys)))
        pieces = [*parallel_map(task, shares, space.tasks)]
        self._finished.clear()
        return packing, pieces


def name_of(root: Position) -> str:
    return xxh3_64_hexdigest(root.state.tobytes())


def is_begun(stored: StoredSolution, root: Position) -> bool:
    return any(file.name.startswith(name_of(root)) for file in store.own_files(stored.folder))


def _solve_batch(
    space: StateSpace,
    known: list[Part],
    old: int,
    narrow: Packing,
    packing: Packing,
    keys: Keys,
) -> Piece | None:
    """The first ``old`` of the known parts are other roots', whose positions are left out."""
    if space.watch.stopped:
        return None
    keys = space.repack(keys, narrow, packing).copy()  # They will be overwritten.
    if not (found := SolutionTable(space.game, known, space).from_children(space, packing, keys)):
        return None
    others = SolutionTable(space.game, known[:old], space)
    merits, movers = found
    return Piece.of(keys, merits, movers, is_new(others, packing, keys))
