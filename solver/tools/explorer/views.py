"""What the page is told, by a server or by an exported file: see ``page/sources.js``."""

import base64
import hashlib
import json
from html import escape
from importlib.resources import files
from typing import Any, NamedTuple, Self

from games.base.contract import SECOND, Game, in_points
from games.base.position import Position, viewpoint
from solver.binding.chance import has_chance
from solver.results import Result

_SCRIPTS = "worth.js", "board.js", "sources.js", "page.js"


class Worth(NamedTuple):
    """What is proven of a position, in points for the first player."""

    lower: float
    upper: float
    plies: int | None = None

    @classmethod
    def before_search(cls, position: Position) -> Self:
        game = position.game
        if (score := position.score) is None:
            return cls(in_points(game, -game.max_score), in_points(game, game.max_score))
        return cls(in_points(game, score), in_points(game, score), 0)

    @classmethod
    def of(cls, result: Result) -> Self:
        ends = (result.lower, result.upper) if result.value is None else (result.value,) * 2
        lower, upper = sorted(for_first(result.position, end) for end in ends)
        return cls(lower, upper, result.plies)


def for_first(position: Position, value: float) -> float:
    return 0 - value if viewpoint(position) == SECOND else value


def in_public(position: Position) -> Position:
    """What both players see."""
    return position.hidden_from or position


def about(game: Game, look: str) -> dict[str, Any]:
    """``unit`` says what a value is."""
    unit = "expectation" if has_chance(game) else "outcome" if game.is_win_loss else "margin"
    most = in_points(game, game.max_score)
    players = [*map(str, game.notation.players)]
    return {"name": game.name, "players": players, "look": look, "unit": unit, "most": most}


def document(facts: dict[str, Any], archive: str = "") -> str:
    """The whole page. Its policy lets only its own script run, and reach only its own server."""

    def source(name: str) -> str:
        return (files(__package__) / "page" / name).read_text(encoding="utf-8")

    script = "\n".join(map(source, _SCRIPTS))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'"
    return source("page.html").format(
        title=escape(facts["name"]),
        policy=policy + "; img-src data:" + "; connect-src 'self'" * (not archive),
        style=source("page.css"),
        about=escape(json.dumps(facts)),
        archive=archive,
        script=script,
    )
