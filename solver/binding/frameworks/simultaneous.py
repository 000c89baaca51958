"""OpenSpiel's simultaneous games. Player 0 chooses first, and both moves are then made together."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from solver.binding.frameworks.open_spiel import OpenSpiel

_BOTH, _NO_MOVE = -2, -1


class _HalfWay(NamedTuple):
    state: Any
    chosen: int


def _goofspiel(state: Any) -> str:
    """The prizes that have gone are printed in their order, which no longer matters."""
    hands, gone, points = re.split("Point card sequence:|Points:", str(state))
    *earlier, last = gone.split() or [""]
    prizes = [*sorted(earlier), last] if state.is_simultaneous_node() else sorted([*earlier, last])
    return f"{hands}{prizes}{points}"


def adapter_for(given: Any) -> OpenSpiel:
    game = given.get_game() if hasattr(given, "get_game") else given
    return (Simultaneous if game.get_type().dynamics.name == "SIMULTANEOUS" else OpenSpiel)(given)


class Simultaneous(OpenSpiel):
    has_rounds = True

    def __init__(self, given: Any) -> None:
        super().__init__(given)
        name, parameters = self.game.get_type().short_name, self.game.get_parameters()
        if name == "goofspiel":
            self.text = _goofspiel
        elif name == "oshi_zumo":  # It does not print its count of moves, which may end the game.
            is_short = parameters["min_bid"] > 0 and parameters["coins"] <= parameters["horizon"]
            self.text = str if is_short else lambda state: f"{state}{state.move_number()}"

    def is_simultaneous(self, position: Any) -> bool:
        return not isinstance(position, _HalfWay) and position.current_player() == _BOTH

    def keep(self, position: Any) -> tuple[bytes, Any]:
        if not isinstance(position, _HalfWay):
            return super().keep(position)
        return b"%d, then " % position.chosen + super().keep(position.state)[0], position

    def copy(self, kept: Any, *, is_for_rules: bool = True) -> Any:
        if isinstance(kept, _HalfWay) and not is_for_rules:
            return kept._replace(state=kept.state.clone())
        return super().copy(kept, is_for_rules=is_for_rules)

    def player(self, position: Any) -> int:
        return 1 if isinstance(position, _HalfWay) else super().player(position)

    def moves(self, position: Any) -> Sequence[Any]:
        if isinstance(position, _HalfWay):
            return position.state.legal_actions(1) or [_NO_MOVE]
        if self.is_simultaneous(position):
            return position.legal_actions(0) or [_NO_MOVE]
        return super().moves(position)

    def play(self, position: Any, move: Any) -> Any:
        if not isinstance(position, _HalfWay):
            return (
                _HalfWay(position, move) if self.is_simultaneous(position) else position.child(move)
            )
        (child := position.state.clone()).apply_actions([position.chosen, move])
        return child

    def children(self, position: Any, moves: Sequence[Any]) -> Callable[[int], Any]:
        return lambda place: self.play(position, moves[place])

    def name(self, position: Any, move: Any) -> str:
        if not isinstance(position, _HalfWay) and not self.is_simultaneous(position):
            return super().name(position, move)
        name = (
            _state_in(position).action_to_string(self.player(position), move) if move >= 0 else ""
        )
        return re.sub(r"^\[P\d\]", "", name) or "pass"

    def draw(self, position: Any) -> str:
        return str(_state_in(position))


def _state_in(position: Any) -> Any:
    return position.state if isinstance(position, _HalfWay) else position
