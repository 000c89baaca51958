"""Writing a certificate: following a proven value down, one good move against every reply.

The walk must meet positions in the checker's order and share just those that it does, so read this
beside ``replay`` in ``certificates/checker.py``. Only the choice of each move is new. That
prefers a move whose replies are covered already, which keeps a strategy small.
"""

import json
import zlib
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games import __version__
from games.base.contract import Game, State, compared_size
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import Position
from solver import kernels
from solver.binding.binding import Binding
from solver.binding.chance import restarting_for_chance
from solver.certificates import checker, trust
from solver.certificates.checker import UNSHARED
from solver.certificates.trust import BOUNDS, ENDGAMES, KEY, MAX_DATABASE, SYMMETRY
from solver.core import rules
from solver.core.layers import EXACT
from solver.core.nodes import finish, list_legal, make_child
from solver.core.probing import (
    apply_bounds,
    beta_for_child,
    bounds_for_parent,
    open_root,
    prefetch_entry,
)
from solver.core.table import SEED, mix
from solver.core.values import INFINITY
from solver.core.workspace import NO_LIMIT, OUT_OF_NODES, RUNNING, Node, Workspace, set_past
from solver.engine.lines import best_move, principal_variation
from solver.engine.methods.base import Request
from solver.engine.methods.chooser import Chooser
from solver.engine.methods.search import Search
from solver.engine.proof import Proof
from solver.graph.outcomes import Outcomes, merit_in, outcomes_of
from solver.graph.solution_table import SolutionTable
from solver.graph.state_space import Rows, row_type, rows_of
from solver.jit.intrinsics import copy_state, multiply_high, state_word
from solver.jit.records import Words
from solver.results import Interrupted, Result, signed
from solver.support.files import PathLike, check_writable, writing
from solver.support.memory import allocate, free_memory
from solver.support.watch import COMPILING, Watch

# The words of a task. Those from TOP on are its progress.
PROVER, GOAL, BY_KEY, BY_SYMMETRY, IS_TREE, TOP, PLY, DEPTH, OPENED, CHOSEN = range(10)

_BATCH = 1 << 16  # The positions between two returns to Python.
_TAG_MASK = (1 << 30) - 1
_TRIAL_NODES = 20  # What the search may spend on whether a convenient move is good enough.
_EASY, _HARD = 1, 8  # The guessed cost of a reply that the game's bounds settle, and of another.
# The nodes that a search may take, for each position that its certificate may have.
_WITH_HOOKS, _WITHOUT = 20, {BOUNDS: 1, ENDGAMES: 0.1}
_FALSE_PROOF = (
    "the value does not hold up against the bare rules, so a hook claims something false; "
    "`solver check` may find it"
)


@restarting_for_chance
def certify(
    root: Position,
    chooser: Chooser,
    request: Request,
    path: PathLike,
    names: trust.Names,
    watch: Watch,
) -> Result:
    """Solve the root, and certify its value."""
    game, alone = root.game, Position(root.game, root.state)
    trust.require_certifiable(game)
    if request.outcome_only and not game.is_win_loss:
        raise InputError("a certificate is of the whole value, not of the outcome only")
    (method,) = chooser.methods_for(request)
    assert isinstance(method, Search)  # A strategy is read from its table.
    prover = method.prover
    trusted = trust.checked_trust(game, names)
    check_writable(path)
    last_node = prover.nodes + most_nodes(game, trusted)
    watch.stop_if(lambda: prover.nodes > last_node)
    result = proven = method.solve(root, request, watch)
    assert result is not None and proven is not None
    if root.history and result.exact:
        proven = Proof(alone, prover, watch := watch.rest()).run(False, False)

    def write() -> bool:
        with prover.ready(watch), watch.doing("writing the certificate"):
            prover.open(alone)
            analysis, team = method.analysis(watch), method.team
            certifier = Certifier(team.binding, team.equipped(), analysis, trusted, watch)
            return certifier.write(alone, round(result.lower * game.score_scale), path)

    try:
        if not proven.exact and prover.nodes > last_node:
            raise too_large(game, trusted)
        if proven.exact and proven.value != result.value:
            raise LimitError(
                "only because of the moves before this position, which a certificate cannot "
                "hold; certify an earlier position"
            )
        if not (proven.exact and (watch := watch.rest()).run(write)):
            raise LimitError("time ran out before a certificate was written")
    except KeyboardInterrupt:
        raise Interrupted(result) from None
    except LimitError as error:
        span = f"from {signed(result.lower)} to {signed(result.upper)}"
        known = signed(result.lower) if result.exact else span
        raise LimitError(f"the value is {known}, but {error}") from None
    return result


def most_positions(game: Game, trusted: Sequence[str]) -> int:
    """In one strategy: as many as the checker may hold, and as writing has the memory for."""
    label_bytes = 16 if KEY in trusted else game.initial.nbytes
    return int(min(0.9 * checker.MAX_BYTES / (label_bytes + 20), free_memory() // 96))


def most_nodes(game: Game, trusted: Sequence[str]) -> int:
    """A search that takes more has next to no chance of a certificate within the limit.

    A certificate has somewhat fewer positions than its search had nodes, but many times more if it
    must do without the search's hooks.
    """
    shares = [_WITHOUT.get(n, _WITH_HOOKS) for n in trust.offered(game) if n not in trusted]
    return int(most_positions(game, trusted) * min(shares, default=_WITH_HOOKS))


def too_large(game: Game, trusted: Sequence[str]) -> LimitError:
    more = trust.checked_trust(game, trust.offered(game))
    advice = f"--trust {','.join(more)}, or " if {*more} - {*trusted} else ""
    return LimitError(
        f"its certificate would pass the limit of {most_positions(game, trusted):,} positions; "
        f"try {advice}a later position"
    )


class _Walk(NamedTuple):
    """All that one strategy's walk keeps between calls."""

    task: Words
    stack: Rows
    is_open: Words
    seen: Words
    """An open-addressing set of hashes, with a tag in the low bits of the second word.

    A collision could only make the check fail.
    """
    slots: NDArray[np.uint16]
    scratch: Words
    """Two rows: for a list of moves or a key, and for each move's cost."""
    trusted: Words
    outcomes: Outcomes


class Certifier:
    """Writes the certificate of one root, with a workspace that has just proven its value."""

    def __init__(
        self,
        binding: Binding,
        work: Workspace,
        solution: SolutionTable | None,
        trusted: Sequence[str],
        watch: Watch,
    ) -> None:
        (part,) = solution.parts if solution else [None]
        self._binding = binding.with_values(**part.packing.constants) if part else binding
        self._game, self._work, self._watch = binding.game, work, watch
        self._outcomes = outcomes_of(part)
        layers = work.base.layers if ENDGAMES in trusted else ()
        layers = [*takewhile(lambda layer: layer.limit == EXACT, layers)]
        sizes = np.cumsum([len(layer.payload) for layer in layers])
        self._layers = layers[: int((sizes <= MAX_DATABASE).sum())]
        self._trusted = [name for name in trusted if name != ENDGAMES or self._layers]
        self._most = most_positions(self._game, trusted)

    def write(self, root: Position, value: int, path: PathLike) -> bool:
        """``value`` is the mover's score. False, with nothing written, if the watch stops first."""
        game, mover = self._game, root.player
        parts = [self._strategy(root, mover, value), self._strategy(root, 1 - mover, -value)]
        if self._watch.stopped:
            return False
        claim = {
            "version": __version__,
            "game": game.name,
            "position": str(root),
            "state": [int(cell) for cell in root.state.flat],
            "is_start": bool((root.state == game.initial).all()),
            "value": value,
            "trusted": self._trusted,
            "database": len(self._layers) - 1 if self._layers else None,
            "strategies": [sizes for sizes, _ in parts],
        }
        with writing(path) as file:
            file.write(checker.FIRST_LINE + json.dumps(claim).encode() + b"\n")
            file.writelines(chunk for _, chunks in parts for chunk in chunks)
        return True

    def _strategy(
        self, root: Position, prover: int, goal: int
    ) -> tuple[dict[str, int], list[bytes]]:
        """The sizes for the header, and the moves, which are compressed as they come."""
        work, watch, walk = self._work, self._watch, self._start(root, prover, goal)
        task, packer, chunks, moves = walk.task, zlib.compressobj(9), list[bytes](), 0
        kinds = [*map(numba.typeof, walk)]
        with watch.doing(COMPILING):
            extend = self._binding.compile(_extend, numba.types.NamedTuple(kinds, _Walk))
        set_past(work, ())
        watch.unit = "positions"
        watch.report = lambda: (int(task[OPENED]), f"at least {goal:+} for player {prover + 1}")
        while task[TOP] >= 0 and not watch.stopped:
            walk = self._with_room(walk)
            work.stop, work.halted, task[CHOSEN] = watch.stop_address, RUNNING, 0
            extend(work, walk)
            chunks.append(packer.compress(walk.slots[: task[CHOSEN]].astype("<u2").tobytes()))
            moves += int(task[CHOSEN])
            if task[OPENED] > self._most:
                raise too_large(self._game, self._trusted)
        chunks.append(packer.flush())
        sizes = sum(map(len, chunks)), moves, int(task[OPENED]), int(task[DEPTH])
        return dict(zip(checker.SIZE_KEYS, sizes, strict=True)), chunks

    def _start(self, root: Position, prover: int, goal: int) -> _Walk:
        game, task = self._game, np.zeros(CHOSEN + 1, np.int64)
        is_partial = game.repetition is not None and compared_size(game) < game.initial.size
        task[:BY_KEY] = prover, goal
        task[BY_KEY:TOP] = KEY in self._trusted, SYMMETRY in self._trusted, is_partial and goal > 0
        task[TOP] = -1 if game.is_win_loss and goal == -1 else 0
        return _Walk(
            task,
            rows_of(game, root.state),
            np.zeros(1, np.int64),
            np.zeros((0, 2), np.int64),
            np.zeros(_BATCH, np.uint16),
            np.zeros((2, max(2, game.max_moves)), np.int64),
            trust.as_words(self._trusted, self._layers, 0),
            self._outcomes,
        )

    def _with_room(self, walk: _Walk) -> _Walk:
        """Grow whatever the next batch might fill."""
        if (rows := 2 * (walk.task[TOP] + self._game.max_moves + 2)) > len(walk.stack):
            stack = allocate(2 * rows * walk.stack.itemsize, "the certificate", huge_pages=False)
            stack, more = stack.view(row_type(self._game)), 2 * rows - len(walk.stack)
            stack[: len(walk.stack)] = walk.stack
            walk = walk._replace(stack=stack, is_open=np.pad(walk.is_open, (0, more)))
        if (size := 3 * (int(walk.task[OPENED]) + _BATCH) // 2) > len(walk.seen):
            seen = allocate(2 * size * 16, "the certificate").view(np.int64).reshape(-1, 2)
            with self._watch.doing(COMPILING):
                rehash = self._binding.compile(_rehash, *[numba.typeof(seen)] * 2)
            rehash(self._work, walk.seen, seen)
            walk = walk._replace(seen=seen)
        return walk


# The rest is compiled.


def _extend(work: Workspace, walk: _Walk) -> None:
    """Go on with a walk, until it ends or a batch is full."""
    task, stack, node = walk.task, walk.stack, work.tree[0, 0]
    may_cycle, last = rules.REPETITION_DRAWS and task[GOAL] <= 0, task[OPENED] + len(walk.slots)
    while 0 <= task[TOP] < len(stack) - rules.MAX_MOVES - 1 and task[OPENED] < last:
        top = task[TOP]
        copy_state(node.state, stack[top].state, rules.STATE_WORDS)
        if walk.is_open[top]:
            _remember(work, walk, node.state)
            walk.is_open[top], task[TOP], task[PLY] = False, top - 1, task[PLY] - 1
            continue
        cost = _cost(work, walk, node)
        if cost == INFINITY:
            raise RulesError(_FALSE_PROOF)
        if cost == 0:
            task[TOP] = top - 1
            continue

        for earlier in range(top if task[IS_TREE] else 0):
            if walk.is_open[earlier] and rules.is_repetition(stack[earlier].state, node.state):
                raise LimitError("the win meets a position twice, which a certificate may not")

        first, count = 0, list_legal(work, node)
        if rules.player(node.state) == task[PROVER]:
            first, count = _choose(work, walk, node, count), 1
            if work.halted:
                break
            list_legal(work, node)  # The search has overwritten the list.
            walk.slots[task[CHOSEN]] = first
            task[CHOSEN] += 1
        task[OPENED], task[DEPTH] = task[OPENED] + 1, max(task[DEPTH], top + count)
        if may_cycle:
            _remember(work, walk, node.state)
            top -= 1
        else:
            walk.is_open[top], task[PLY] = True, task[PLY] + 1
            if task[PLY] > rules.MAX_PLIES:
                raise LimitError("the search's moves do not bring the win nearer within max_plies")
        for slot in range(first, first + count):
            top += 1
            rules.successor(node.state, work.moves[0, slot], stack[top].state)
        task[TOP] = top
    finish(work, None)


def _cost(work: Workspace, walk: _Walk, node: Node) -> int:
    """0 if a position needs no more proof, ``INFINITY`` if it can have none, or else 1."""
    prover, goal = walk.task[PROVER], walk.task[GOAL]
    if trust.is_settled(node.state, prover, goal, walk.trusted):
        return 0
    count = rules.moves(node.state, walk.scratch[0])
    if count == 0 or rules.is_drawn(node.state):
        score = 0 if count else (1 - 2 * prover) * rules.score(node.state)
        return 0 if score >= goal else INFINITY
    hashed = _hash(work, walk, node.state)
    return int(hashed[0] == 0 or walk.seen[_place(walk.seen, hashed), 0] == 0)


def _hash(work: Workspace, walk: _Walk, state: State) -> tuple[int, int]:
    """A hash of a position's label and tag. Its first word is 0 if it may not be shared."""
    task, hashed, tag = walk.task, SEED, int(rules.player(state) == walk.task[PROVER])
    if task[BY_KEY]:
        key = walk.scratch[0]
        tag = trust.by_key(state, task[PROVER], task[GOAL], key)
        hashed = mix(mix(hashed, key[0]), key[1])
    else:
        if task[BY_SYMMETRY]:
            rules.canonical(state, work.scratch.state)
            tag, state = trust.tag_of(state, task[PROVER], task[GOAL]), work.scratch.state
        for word in range(rules.STATE_WORDS):
            hashed = mix(hashed, state_word(state, word))
    hashed, is_shared = mix(hashed, tag & 1), not task[IS_TREE] and tag != UNSHARED
    return hashed[0] | 1 if is_shared else 0, hashed[1] & ~_TAG_MASK | tag


def _place(seen: Words, hashed: tuple[int, int]) -> int:
    """Where ``seen`` has this position, proven for at least this goal, or else a free place."""
    (first, least), place = hashed, multiply_high(hashed[0], len(seen))
    while seen[place, 0]:
        if seen[place, 0] == first and least <= seen[place, 1] <= least | _TAG_MASK:
            break
        place = place + 1 if place + 1 < len(seen) else 0
    return place


def _remember(work: Workspace, walk: _Walk, state: State) -> None:
    hashed = _hash(work, walk, state)
    place = _place(walk.seen, hashed)
    if not walk.seen[place, 0]:
        walk.seen[place, 0], walk.seen[place, 1] = hashed


def _rehash(work: Workspace, old: Words, new: Words) -> None:
    for row in range(len(old)):
        if old[row, 0]:
            place = _place(new, (old[row, 0], old[row, 1]))
            if not new[place, 0]:
                new[place, 0], new[place, 1] = old[row, 0], old[row, 1]


def _choose(work: Workspace, walk: _Walk, node: Node, count: int) -> int:
    """The slot of a move that keeps the goal, and in a win brings the end nearer."""
    costs, goal = walk.scratch[1], walk.task[GOAL]
    for slot in range(count):
        costs[slot] = _cost(work, walk, make_child(work, node, slot))
        if costs[slot] == 0:
            return slot
    if rules.REPETITION_DRAWS:
        if len(walk.outcomes.palette):
            return _best_by_analysis(work, walk, node, count)
        open_root(work, node)
        value = kernels.close_bounds(work, node, int(-INFINITY), int(INFINITY))
        principal_variation(work, node, value, 1)
        return _legal_slot(work, walk, node, work.path[1] if work.line_length else -1)

    for slot in range(count):
        child = work.tree[1, slot]
        apply_bounds(child)
        is_hopeless = costs[slot] == INFINITY or bounds_for_parent(child)[1] < goal
        costs[slot] = INFINITY if is_hopeless else _cost_of_replies(work, walk, child)
    for _ in range(count):
        slot = int(np.argmin(costs[:count]))
        if costs[slot] == INFINITY:
            break
        if _is_soon_proven(work, work.tree[1, slot], goal):
            return slot
        costs[slot] = INFINITY
    open_root(work, node)
    return _legal_slot(work, walk, node, best_move(work, node, goal))


def _cost_of_replies(work: Workspace, walk: _Walk, child: Node) -> int:
    """A guess at how much a move adds to the strategy."""
    total, least, goal = 0, INFINITY, walk.task[GOAL]
    for slot in range(list_legal(work, child)):
        reply = make_child(work, child, slot)
        cost = _cost(work, walk, reply)
        if cost == 1:
            apply_bounds(reply)
            sure = reply.lower if reply.player == walk.task[PROVER] else -reply.upper
            cost = _EASY if sure >= goal else _HARD
        total, least = total + cost, min(least, cost)
    return min(least if child.sign > 0 else total, INFINITY)


def _is_soon_proven(work: Workspace, child: Node, goal: int) -> bool:
    work.next_poll = work.node_limit = work.nodes + _TRIAL_NODES
    prefetch_entry(work, child)
    bound = child.sign * kernels.null_window(work, child, beta_for_child(child, goal))
    is_proven = not work.halted and bound >= goal
    work.node_limit = NO_LIMIT
    work.halted = RUNNING if work.halted == OUT_OF_NODES else work.halted
    return is_proven


def _best_by_analysis(work: Workspace, walk: _Walk, node: Node, count: int) -> int:
    """The slot of the move that retrograde analysis gives the best merit."""
    chosen = best = 0
    for slot in range(count):
        child = work.tree[1, slot].state
        merit = merit_in(work, walk.outcomes, child)
        merit = merit if rules.player(child) == rules.player(node.state) else -merit
        if slot == 0 or merit > best:
            chosen, best = slot, merit
    return chosen


def _legal_slot(work: Workspace, walk: _Walk, node: Node, slot: int) -> int:
    """A search lists only the candidates, so find its move among all that are legal."""
    if slot < 0 and not work.halted:
        raise RulesError(_FALSE_PROOF)
    move, legal = work.moves[0, max(0, slot)], walk.scratch[0]
    for place in range(rules.moves(node.state, legal)):
        if legal[place] == move:
            return place
    if not work.halted:
        raise RulesError(_FALSE_PROOF)
    return 0
