"""Results that depend on how a position was reached, and proofs in games with cycles."""

import pytest

import solver

from helpers import outside_data

CHESS = solver.load("chess")
LADDER = "8/4k3/8/8/8/8/R7/1R4K1 w - - 0 1"
MATE_IN_TWO = "7k/8/8/8/8/8/R7/1R4K1 w - - {clock} 90"


@pytest.mark.parametrize("options", [{}, {"selective": True}])
def test_the_fifty_move_count_does_not_leak(options):
    searcher = solver.Searcher(CHESS, **options)
    for clock, value in ((0, 1), (98, 0), (97, 1), (98, 0), (0, 1)):
        result = searcher.search(MATE_IN_TWO.format(clock=clock), depth=5)
        assert (result.value, result.exact) == (value, True)


def test_solve_allows_for_the_fifty_move_count():
    prover = solver.Solver(CHESS)
    results = [prover.solve(MATE_IN_TWO.format(clock=clock)) for clock in (0, 98, 97)]
    assert [(each.value, each.plies) for each in results] == [(1, 3), (0, None), (1, 3)]


@pytest.mark.parametrize("options", [{}, {"selective": True}])
def test_only_a_third_appearance_is_a_draw(options):
    searcher, start = solver.Searcher(CHESS, **options), "6k1/8/8/8/8/8/8/KQ6 w - - 0 1"
    once = "b1c1 g8h8 c1b1"
    for moves in (once, f"{once} h8g8 {once}") * 2:
        result = searcher.search(start, moves=moves, depth=3)
        assert (
            (result.value, result.best_move) == (0, "h8g8") if moves != once else result.value < 0
        )
    drawn = searcher.search(start, moves=f"{once} h8g8 " * 2, depth=3)
    assert (drawn.outcome, drawn.best_move) == ("draw", None)


def test_a_perpetual_check_saves_the_game():
    result = solver.search(CHESS, "6k1/6p1/8/7Q/8/8/qr6/7K w - - 0 1", depth=6)
    assert result.value == 0


@pytest.mark.parametrize("longest", [2, pytest.param(4, marks=pytest.mark.slow)])
def test_mates_are_proved_at_their_distance(longest):
    prover, searcher = solver.Solver(CHESS), solver.Searcher(CHESS)
    for line in outside_data("chess/mate_in_1_to_4.epd").read_text().splitlines():
        moves = int(line.split("#")[1].split(";")[0])
        if abs(moves) <= longest:
            expected = (1, 2 * moves - 1) if moves > 0 else (-1, -2 * moves)
            for result in (prover.solve(line), searcher.search(line, depth=expected[1])):
                assert (result.value, result.plies) == expected, line


def test_a_selective_search_reports_the_quickest_mate():
    result = solver.search(CHESS, LADDER, seconds=600)
    assert (result.value, result.plies) == (1, solver.solve(CHESS, LADDER).plies)
