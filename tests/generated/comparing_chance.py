"""Solving a generated game with dice, beside expectiminimax in fractions."""

import solver

from chance_games import expectiminimax, side
from generated.comparing import Comparison
from generated.differences import Wrong, expect

_TOLERANCE = 1e-9  # Of max_score, as the manual promises.


class ChanceComparison(Comparison):
    def run(self, certifies):
        self._first_players = expectiminimax(self.naive.game)
        self._solve("solve")
        self.label()
        for variant in self.variants:
            with self._trying("db.build", f"variant {variant}"):
                solver.db.build(self.game, self.start(variant), progress=False)
        self._solve("a stored solution")
        self.label()

    def _solve(self, way):
        each = None
        for case in self.cases:
            with self._trying(way, case):
                each = each or solver.Solver(self.game)
                self._check(self._ask(each.solve, case), case)

    def _check(self, result, case):
        position, value, moves = self._expected(case)
        expect("exact", result.exact, True)
        self._check_row({"value": result.value, "moves": result.moves}, case, "")
        if not result.lower <= value <= result.upper:
            raise Wrong(f"{result.lower} to {result.upper} leaves out {float(value)}")
        has_choice = not position.is_over and position.player != solver.CHANCE
        expect("there is a best move", result.best_move is not None, has_choice)
        if has_choice:
            self._expect_near(f"the best move, {result.best_move}", moves[result.best_move], value)

    def _check_row(self, row, case, leaning):
        _, value, moves = self._expected(case)
        self._expect_near("value", row["value"], value)
        expect("moves", sorted(row["moves"]), sorted(moves))
        for name, right in moves.items():
            self._expect_near(f"the move {name}", row["moves"][name], right)

    def _expected(self, case):
        """The position, its value and each move's: in points, and the first player's at a roll."""
        position = solver.read_position(self.naive.game, self.naive.state(case.situation.cells))

        def points(each):
            return side(position) * self._first_players(each) / self.design.score_scale

        moves = {name: points(position.play(name)) for name in position.moves}
        return position, points(position), moves

    def _expect_near(self, what, found, right):
        margin = _TOLERANCE * self.game.max_score / self.design.score_scale
        if found is None or abs(found - right) > margin:
            raise Wrong(f"{what}: {found}, but the naive solver has {float(right)}")
