"""What a solve returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import cached_property
from typing import Any

from games.base.contract import in_points
from games.base.position import Position, viewpoint
from games.base.text import AsJson, InWords
from solver.advice.remedies import advice

NEVER_MEET = "the bounds cannot meet, since play can go on for ever, or very nearly"


@dataclass(frozen=True, kw_only=True)
class Result(InWords, AsJson):
    """What is known of a position. Every value is for the player to move."""

    position: Position
    value: float | None
    """The value, or ``None`` while there are only bounds."""
    fraction: Fraction | None = None
    """With dice and no cycles: the value exactly, unless that is too long or too slow to find."""
    lower: float
    """The value is proven to be at least this."""
    upper: float
    """The value is proven to be at most this."""
    exact: bool
    """Whether ``value`` is proven: with chance, to within a billionth of ``max_score``."""
    outcome: str | None
    """``win``, ``draw`` or ``loss``, once that is proven."""
    best_move: str | None = None
    """A move that achieves ``lower``. ``None`` if the game is over or none is known."""
    line: tuple[str, ...] = ()
    """Best play by both sides, starting with ``best_move``."""
    moves: Mapping[str, float] = field(default_factory=dict)
    """With ``all_moves``: the value of each move."""
    move_plies: Mapping[str, int | None] = field(default_factory=dict)
    """Beside those in a win/loss game: the ``plies`` of the game after each, counting that move."""
    nimber: int | None = None
    """If asked for, or if the game has ``parts``: the Sprague-Grundy value."""
    move_nimbers: Mapping[str, int] = field(default_factory=dict)
    """If that was asked for: the nimber of the position after each move."""
    strategies: tuple[Mapping[str, float], Mapping[str, float]] | None = None
    """Where both choose at once: each player's probability for each move. ``lower`` and ``upper``
    are proved from them, and a move's value is against the opponent's.
    """
    plies: int | None = None
    """In a win/loss game that is won: its length, if the winner hurries and the loser delays."""
    trusted: tuple[str, ...] = ()
    """The user's claims that the value still rests on, such as ``key``."""
    analysed: int = 0
    """How many positions retrograde analysis valued on the way, if that is what found the value."""
    depth: int | None = None
    """From ``search``: how many moves ahead it looked. Its values run from -1 to 1."""
    lead: float | None = None
    """From ``search``, in a game that banks points: the mover's lead at the end of ``line``."""
    nodes: int = 0
    seconds: float = 0.0
    """The time spent searching, without the next two."""
    compile_seconds: float = 0.0
    database_seconds: float = 0.0
    profile: Mapping[str, Any] | None = None
    """If asked for: the shares ``first_move_cutoffs``, ``table_hits``, and ``time`` by function,
    with the number of ``samples`` behind that."""
    _remedies: frozenset[str] = field(default=frozenset(), compare=False)
    """If a solve was stopped short: the hooks and options that could help its method."""

    def _json(self) -> dict[str, Any]:
        plain = {item.name: getattr(self, item.name) for item in fields(self)}
        del plain["_remedies"]
        plain |= {"position": str(self.position), "line": [*self.line], "moves": {**self.moves}}
        plain |= {"move_plies": {**self.move_plies}, "trusted": [*self.trusted]}
        plain["move_nimbers"] = {**self.move_nimbers}
        plain["fraction"] = None if self.fraction is None else str(self.fraction)
        plain["strategies"] = self.strategies and [*map(dict, self.strategies)]
        return {"game": self.position.game.name, **plain}

    def __repr__(self) -> str:
        names = ("lower", "upper") if self.value is None else ("value",)
        facts = (f"{name}={getattr(self, name)!r}" for name in (*names, "exact", "best_move"))
        return f"<Result of {self.position.game.name}: {', '.join(facts)}>"

    def __str__(self) -> str:
        """The board, then the result in words."""
        lines = [self.position.draw(), "", self._verdict()]
        if self.nimber is not None:
            lines.append(f"Nimber: {self.nimber}")
        if self.best_move is not None:
            lines.append(
                f"{'Achieved by' if self.value is None else 'Best move'}: {self.best_move}"
            )
        if len(self.line) > 1:
            lines.append(f"Best line: {' '.join(self.line)}")
        for name, mix in zip(self.position.game.notation.players, self.strategies or ()):  # noqa: B905
            lines.append(f"{name[0].upper()}{name[1:]} plays: {mix_in_words(mix)}")
        if self.lead is not None and self.line:
            lines.append(f"Lead at the end of that: {signed(self.lead)}")
        if self.moves:
            lines.append(f"Each move: {', '.join(map(self._move, self.moves))}")
        if self.move_nimbers:
            after = (f"{name} = *{nimber}" for name, nimber in self.move_nimbers.items())
            lines.append(f"Nimber after each move: {', '.join(after)}")
        if self.trusted:
            lines.append(resting_on(self.trusted))
        lines += [self._effort(), *self._profile()]
        if self.analysed:
            lines.append(
                f"Solved all {self.analysed:,} positions from here. To keep them for later, run "
                "`solver db build` with the same game and position"
            )
        if self._remedies:
            lines.append(self._advice)
        return "\n".join(lines)

    def _move(self, name: str) -> str:
        plies = self.move_plies.get(name)
        return f"{name} = {signed(self.moves[name])}" + (f" in {plies}" if plies else "")

    @cached_property
    def _advice(self) -> str:
        """It runs the rules, so it waits until someone reads the result."""
        return advice(self.position, self._remedies)

    def _verdict(self) -> str:
        game, mover = self.position.game, viewpoint(self.position)
        names = game.notation.players
        if self.outcome is None:
            verdict = "the outcome is not proven"
        elif self.outcome == "draw":
            verdict = "a draw"
        else:
            verdict = f"{names[mover if self.outcome == 'win' else 1 - mover]} wins"
            if self.plies:
                verdict += f" in {self.plies} {'ply' if self.plies == 1 else 'plies'}"
            elif self.exact and not game.is_win_loss and self.depth is None:
                verdict += f" by {abs(self.lower)}"
        value = f"is {signed(self.lower)}"
        if not self.exact and self.value is not None:
            value = f"is estimated at {signed(round(self.value, 4))}, at depth {self.depth}"
        elif not self.exact:
            value = f"lies between {signed(self.lower)} and {signed(self.upper)}"
        if self.position.is_over:
            return f"The game is over: {verdict}."
        return f"{verdict[0].upper()}{verdict[1:]}. The value for {names[mover]}, to move, {value}."

    def _effort(self) -> str:
        extras = {"compiling": self.compile_seconds, "on the database": self.database_seconds}
        beside = [f"{spent:.1f} s {what}" for what, spent in extras.items() if spent >= 0.5]
        return ", plus ".join([f"Searched {self.nodes:,} nodes in {self.seconds:.3f} s", *beside])

    def _profile(self) -> list[str]:
        if not (profile := self.profile):
            return []
        first, hits = (
            "-" if profile[name] is None else f"{profile[name]:.0%}"
            for name in ("first_move_cutoffs", "table_hits")
        )
        shares = ", ".join(f"{name} {share:.0%}" for name, share in profile["time"].items())
        return [
            f"Cutoffs by the first move: {first}. Table hits: {hits}",
            f"Time, from {profile['samples']:,} samples: {shares or 'too short to measure'}",
        ]


class ExpectedResult(Result):
    """In a game with chance: expected scores, and the first player's if chance is to move."""

    def __str__(self) -> str:
        is_endless = self.value is None and not self._remedies  # No clock stopped it.
        return super().__str__() + f"\n{NEVER_MEET.capitalize()}." * is_endless

    def _verdict(self) -> str:
        if self.position.is_over:
            return super()._verdict()
        position, game = self.position, self.position.game
        value = f"lies between {signed(self.lower)} and {signed(self.upper)}"
        if self.value is not None and self.exact:
            value = f"is {signed(self.value)}"
            if self.fraction is not None and self.fraction.denominator > 1:
                value += f", or exactly {self.fraction}"
        elif self.value is not None:
            points = signed(round(self.value * in_points(game, game.max_score), 4))
            share = "" if game.is_win_loss else f" ({signed(round(self.value, 4))} of the most)"
            value = f"is estimated at {points}{share}, at depth {self.depth}"
        turn = "to move" if position.player == viewpoint(position) else "with chance to move"
        name = game.notation.players[viewpoint(position)]
        return f"The expected score for {name}, {turn}, {value}."


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a search. ``result`` holds what it had proven."""

    def __init__(self, result: Result) -> None:
        super().__init__()
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.result,)


def mix_in_words(mix: Mapping[str, float]) -> str:
    return ", ".join(f"{name} ({100 * chance:.4g}%)" for name, chance in mix.items() if chance)


def resting_on(trusted: tuple[str, ...]) -> str:
    return f"Trusted: the game's {', '.join(trusted)}, which the bare rules had no time to confirm"


def outcome_of(lower: float, upper: float) -> str | None:
    if lower > 0 or upper < 0:
        return "win" if lower > 0 else "loss"
    return "draw" if lower == upper else None


def signed(value: float) -> str:
    return f"{value:+.10g}" if value else "0"
