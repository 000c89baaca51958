"""What can be checked of a position once its value is known.

Values are the mover's. In a win/loss game they carry the distance, as ``win_in`` gives it.
"""

from collections.abc import Callable, Mapping

from games.base.contract import PLIES_LIMIT, WIN, Game
from solver.core.check.callers import Mistake
from solver.core.check.contract import Facts


def final_value(game: Game, facts: Facts) -> int:
    return facts.score * (1 - 2 * facts.player) * (WIN if game.is_win_loss else 1)


def one_ply_earlier(game: Game, value: int) -> int:
    return value - (value > 0) + (value < 0) if game.is_win_loss else value


def value_in_words(game: Game, value: int) -> str:
    if not game.is_win_loss:
        return f"{value:+}"
    if abs(value) < WIN - PLIES_LIMIT:
        return {-1: "a loss", 0: "a draw", 1: "a win"}.get(value, f"{value:+}")
    plies = WIN - abs(value)
    return f"a {'win' if value > 0 else 'loss'} in {plies} {'ply' if plies == 1 else 'plies'}"


def check_bounds(game: Game, facts: Facts, value: int) -> None:
    if facts.bounds is None:
        return
    lower, upper = facts.bounds
    if game.is_win_loss:  # A plain 1 or -1 allows any distance.
        lower, upper = {-1: -WIN}.get(lower, lower), {1: WIN}.get(upper, upper)
    if not lower <= value <= upper:
        least, most, worth = (value_in_words(game, v) for v in (*facts.bounds, value))
        message = f"bounds says from {least} to {most}, but the mover's value is {worth}"
        raise Mistake("bounds", "bounds", message)


def check_candidates(
    game: Game, facts: Facts, values: Mapping[int, int], name_of: Callable[[int], str]
) -> None:
    best = max(values, key=values.__getitem__)
    kept = max(values[move] for move in facts.candidates or values)
    if kept < values[best]:
        worth, rest = value_in_words(game, values[best]), value_in_words(game, kept)
        message = f"candidates leaves out the best move: {name_of(best)} gives {worth}"
        raise Mistake("candidates", "candidates", f"{message}, and those it keeps at best {rest}")


def false_merger(game: Game, hook: str, value: int, other: str, other_value: int) -> Mistake:
    """Two positions that ``key`` or ``canonical`` treats as one have different values."""
    what = "key merges different positions" if hook == "key" else "canonical is a false symmetry"
    values = f"{value_in_words(game, value)} for the mover, but {other} is"
    banked = ", leaving out what is banked" * bool(game.banked)
    message = f"{what}: this one is {values} {value_in_words(game, other_value)}{banked}"
    return Mistake(hook, hook, message)
