"""Writing a search's result as an ``info`` line."""

from games.chess.heuristics import HALF_WAY
from solver.core.results import Result

_CENTIPAWNS = {"q": 900, "r": 500, "b": 300, "n": 300, "p": 100}
_PROVEN = 20_000  # A win whose length is not known. No guess comes near it.


def info_line(result: Result, heuristic: str) -> str:
    rate = round(result.nodes / result.seconds) if result.seconds else 0
    return (
        f"info depth {result.depth} score {_score(result, heuristic)} nodes {result.nodes} "
        f"nps {rate} time {round(1000 * result.seconds)} pv {' '.join(result.line)}"
    )


def _score(result: Result, heuristic: str) -> str:
    """A mate in moves, or else the lead that the heuristic squeezed between -1 and 1."""
    value = result.value or 0
    if result.plies:
        return f"mate {round(value) * ((result.plies + 1) // 2)}"
    if result.exact:
        return f"cp {round(value * _PROVEN)}"
    if heuristic == "material":
        placement = str(result.position).split()[0].lower()
        return f"cp {round(value * sum(_CENTIPAWNS.get(letter, 0) for letter in placement))}"
    return f"cp {round(HALF_WAY * value / (1 - abs(value)))}"
