"""Nimbers: when they are asked for, and unasked in a game that has ``parts``.

The ends of some random games are solved first, and then ever earlier positions of them. So a game
that has no nimber is refused early, and the bare rules test the hooks for as long as they can.
"""

import contextlib
import dataclasses
import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice, pairwise, zip_longest

import numpy as np

from games.base.contract import Game, State, compared_size, in_points
from games.base.errors import InputError, LimitError, RulesError
from games.base.position import Position, listed_moves
from solver.advice.remedies import advising
from solver.binding.check.checks import check_if_new
from solver.core.workspace import TOO_LONG
from solver.engine.methods import base
from solver.engine.methods.base import Batch, Method, Request, Settings
from solver.graph.findings import Findings, findings_of, joined
from solver.graph.nimbers import CLAIMS, CYCLIC, NimberTable, NoNimber, Stopped
from solver.results import Interrupted, Result, outcome_of
from solver.support.watch import ANALYSING, COMPILING, Watch

Line = list[State]

_RANDOM_GAMES, _RANDOM_PLIES = 16, 400  # No game is begun once they have had so many plies.
_CONFIRMING_SECONDS = 0.2
_MOST_DOUBTS = 5  # After the bare rules have run out of time so often, a solver stops trying.


class Nimbers(Method):
    """It keeps its table, which answers for the rest of that game."""

    needs = frozenset({base.NIMBER})
    allows = frozenset({base.OUTCOME, base.DRAWS_BY_REPETITION})  # To show the cycle.

    def __init__(self, game: Game, settings: Settings) -> None:
        super().__init__(game, settings)
        check_if_new(game)
        self._claims = tuple(name for name in CLAIMS if getattr(game, name))
        self._table: NimberTable | None = None
        self._doubts = 0

    def solve(self, root: Position, request: Request, watch: Watch) -> Result | None:
        before, found = len(self._table or ()), [_unproven(root)]

        def job() -> None:
            watch.start_clock()
            with watch.doing(ANALYSING), contextlib.suppress(Stopped):
                table, trusted = self._solved(root, watch)
                found[0] = dataclasses.replace(_answer(root, table, request), trusted=trusted)

        def result() -> Result:
            nodes, spent = len(self._table or ()) - before, watch.spent
            seconds, compiling = spent.get(ANALYSING, 0.0), spent.get(COMPILING, 0.0)
            return dataclasses.replace(
                found[0], nodes=nodes, seconds=seconds, compile_seconds=compiling
            )

        try:
            with advising(root, CLAIMS):
                watch.run(job)
            return result()
        except KeyboardInterrupt:
            raise Interrupted(result()) from None
        finally:
            self._table = self._table if found[0].exact else None

    def _solved(self, root: Position, watch: Watch) -> tuple[NimberTable, tuple[str, ...]]:
        """A table that has the root, and the claims that it could not do without."""
        is_tried = self._table is not None and (self._doubts >= _MOST_DOUBTS or not self._claims)
        game, lines = self.game, [] if is_tried else _random_games(root)
        if game.repetition:
            raise InputError(f"{game.name} has no nimber, since it has a rule on repetition")
        if self._table is None:
            start = Position(game, game.initial.copy())  # A late root may show too few moves.
            others = [] if np.array_equal(root.state, start.state) else _random_games(start)
            turn = _turn_bits(game, lines + others)
            self._table = NimberTable(game, self._claims, turn, watch)
        table = self._table
        table.watch, watch.unit, watch.report = watch, "positions", lambda: (len(table), "")
        bare = NimberTable(game, (), table.turn, watch, _CONFIRMING_SECONDS)
        trusted = self._claims if is_tried else ()
        stages = [*_last_first(lines), np.vstack([table.options(root.state)[1], [root.state]])]
        for states in stages:
            try:
                true = bare.nimbers(states) if self._claims and not trusted else None
            except Stopped:
                true, trusted, self._doubts = None, self._claims, self._doubts + 1
            claimed = table.nimbers(states)
            if true is not None and (wrong := np.flatnonzero(claimed != true)).size:
                raise self._false_claim(states[wrong[0]], claimed[wrong[0]], true[wrong[0]])
        return table, trusted

    def _false_claim(self, state: State, claimed: int, true: int) -> RulesError:
        return RulesError(
            f"{self.game.name}: what {' or '.join(self._claims)} says is false: the nimber comes "
            f"out as {claimed}, but by the rules alone it is {true}. "
            f'The position is "{Position(self.game, state)}"'
        )


class SumOfParts(Nimbers):
    """A game with ``parts`` is won where its nimber is not 0, though that does not say how soon."""

    needs, allows = frozenset({base.PARTS}), frozenset({base.OUTCOME})
    is_shortcut = True

    def solve(self, root: Position, request: Request, watch: Watch) -> Result | None:
        try:
            return super().solve(root, request, watch)
        except NoNimber as error:
            raise RulesError(f"parts needs an impartial game, but {error}") from None

    def solve_many(self, batch: Batch, all_moves: bool, watch: Watch) -> Findings | None:
        request = Request(all_moves, is_brief=True)
        roots = (Position(self.game, state) for state in batch.states)
        results = filter(None, (self.solve(root, request, watch.rest()) for root in roots))
        return joined([findings_of(result, all_moves) for result in results])


def _unproven(root: Position) -> Result:
    most = in_points(root.game, 1)
    return Result(position=root, value=None, lower=-most, upper=most, exact=False, outcome=None)


def _answer(root: Position, table: NimberTable, request: Request) -> Result:
    win, nimber = in_points(root.game, 1), int(table.nimbers(root.state[None])[0])
    moves, children = table.options(root.state)
    by_move = dict(zip(map(root.name_of, moves), table.nimbers(children).tolist(), strict=True))
    values = {name: -win if after else win for name, after in by_move.items()}
    line = (*islice(_best_line(root, table), 1 if request.is_brief else root.game.max_plies),)
    value = win if nimber else -win
    return Result(
        position=root,
        value=value,
        lower=value,
        upper=value,
        exact=True,
        outcome=outcome_of(value, value),
        best_move=line[0] if line else None,
        line=line,
        moves=values if request.all_moves else {},
        nimber=nimber,
        move_nimbers=by_move if request.nimber else {},
    )


def _best_line(position: Position, table: NimberTable) -> Iterator[str]:
    """The winner always moves to the nimber 0, which is the least."""
    while len((options := table.options(position.state))[0]):
        slot = table.nimbers(options[1]).argmin()
        yield position.name_of(options[0][slot])
        position = Position(position.game, options[1][slot])


# Random play.


def _random_games(root: Position) -> list[Line]:
    """It raises if one goes round."""
    game, dice, lines = root.game, random.Random(0), list[Line]()
    while len(lines) < _RANDOM_GAMES and sum(map(len, lines)) < _RANDOM_PLIES:
        met, position = dict[bytes, State](), root
        while True:
            if (name := position.state.ravel()[: compared_size(game)].tobytes()) in met:
                raise NoNimber(game, CYCLIC, position.state)
            if len(met) > game.max_plies:
                raise LimitError(TOO_LONG)
            met[name] = position.state
            if not (moves := listed_moves(position)):
                break
            position = position.after(dice.choice(moves))
        lines.append([*met.values()])
    return lines


def _last_first(lines: list[Line]) -> Iterator[State]:
    """The last state of every line, then the one before, and so on."""
    for states in zip_longest(*map(reversed, lines)):
        yield np.array([state for state in states if state is not None])


def _turn_bits(game: Game, lines: list[Line]) -> State | None:
    """Those bits of one cell that every move flips, if flipping them alone passes the turn."""
    steps = [pair for line in lines for pair in pairwise(line)]
    flipped = np.ones_like(game.initial)
    if steps:
        flipped = np.bitwise_and.reduce([before ^ after for before, after in steps])
    for cell in np.flatnonzero(flipped):
        (turn := np.zeros_like(flipped)).flat[cell] = flipped.flat[cell]
        is_a_move = any(np.array_equal(before ^ turn, after) for before, after in steps)
        if not is_a_move and all(_passes(game, state, turn) for state in chain(*lines)):
            return turn
    _require_like_moves(game, lines)
    return None


def _passes(game: Game, state: State, turn: State) -> bool:
    with contextlib.suppress(RulesError):  # The rules need not accept a state that we made up.
        return Position(game, state ^ turn).player == 1 - Position(game, state).player
    return False


def _require_like_moves(game: Game, lines: list[Line]) -> None:
    """Where the turn follows from the board, it cannot be passed. But moves can be compared."""
    changes = defaultdict[int, set[bytes]](set)
    for position in (Position(game, state) for state in chain(*lines)):
        children = (position.after(move).state for move in listed_moves(position))
        changes[position.player] |= {(child ^ position.state).tobytes() for child in children}
    if changes[0] and changes[1] and changes[0].isdisjoint(changes[1]):
        why = (
            "it is partisan: the players' moves are unlike (or else keep the turn in its own cell)"
        )
        raise NoNimber(game, why, lines[0][0])
