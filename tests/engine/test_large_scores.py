"""Scores in the millions, and running scores."""

import dataclasses
import functools
import random
import re

import numpy as np
import pytest

import solver

from helpers import random_game

HOUSES = [210_000, 480_500, 95_000, 330_250, 610_000, 150_000]


def street(prizes, **hooks):
    """Take the prize at either end. A state is both ends, the turn and the first player's lead."""
    prizes = np.array(prizes)

    def play(state, move):
        prize = prizes[state[1] - 1] if move else prizes[state[0]]
        state[move] += -1 if move else 1
        state[3] += -prize if state[2] else prize
        state[2] ^= 1

    return solver.Game(
        initial=[0, len(prizes), 0, 0],
        player=lambda state: state[2],
        moves=lambda state: range(min(2, state[1] - state[0])),
        play=play,
        score=lambda state: state[3],
        max_score=int(prizes.sum()),
        **hooks,
    )


def by_intervals(prizes):
    @functools.cache
    def rest(first, end):
        if first == end:
            return 0
        return max(prizes[first] - rest(first + 1, end), prizes[end - 1] - rest(first, end - 1))

    return lambda at: rest(*at.state[:2].tolist()) + int(at.state[3]) * (1 - 2 * at.player)


PRIZES = [random.Random(seed).randrange(7_000_000) for seed in range(13)]
BANKING = {
    "banked": lambda state: state[3] * (1 - 2 * state[2]),
    "canonical": lambda state: state[3:4].fill(0),
}
GAMES = {"bare": street(PRIZES), "banked": street(PRIZES, **BANKING)}
VALUE_OF = by_intervals(PRIZES)


def test_houses():
    result = solver.solve(street(HOUSES))
    assert result.value == 45750 and "is +45750" in str(result)


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_every_way_of_solving(game, tmp_path):
    positions = random_game(game, 1)
    for options in ({"threads": 1, "table": 1024}, {"threads": 2}):
        finder = solver.Solver(game, **options)
        for position in positions:
            result = finder.solve(position, all_moves=True)
            assert result.value == VALUE_OF(position) and not result.trusted
            assert result.moves == {m: -VALUE_OF(position.play(m)) for m in position.moves}
    value = VALUE_OF(positions[0])
    assert abs(value) > 1_000_000 and f"{value:+}" in str(finder.solve())
    assert solver.label(game, positions).values.tolist() == [*map(VALUE_OF, positions)]
    for _ in ("solved", "resumed"):
        assert solver.solve(game, checkpoint=tmp_path / "work", job_nodes=20).value == value
    trust = ["symmetry"] if game.canonical else []
    solver.solve(game, certificate=tmp_path / "proof", trust=trust)
    assert solver.verify(game, tmp_path / "proof", trust=trust).value == value
    assert solver.solve_all(game).scores.max() > value
    solver.db.build(game)
    assert solver.solve(game).value == value


def test_the_table_holds_large_bounds():
    game, kernels = GAMES["bare"], solver.compile(GAMES["bare"])
    value = VALUE_OF(solver.read_position(game))
    assert kernels.table_alpha_beta(kernels.workspace(), game.initial) == value
    assert kernels.table.probe(None) == (value, value)
    entries = kernels.table.entries()
    assert (entries.lower <= entries.upper).all() and value in entries.lower


def test_the_limit_is_stated():
    with pytest.raises(solver.RulesError, match=r"max_score must be .* to 100000000"):
        street([10**8, 1])


def test_the_advice_for_a_running_score_is_two_lines_that_work():
    prizes = [(i * i * 37 + 11 * i) % 997 + 1 for i in range(180)]
    advice = str(solver.solve(game := street(prizes), seconds=0)).splitlines()[-1]
    hooks = {name: eval(code) for name, code in re.findall(r"`(\w+)=(lambda [^`]*)`", advice)}
    assert hooks.keys() == {"banked", "canonical"}
    result = solver.solve(dataclasses.replace(game, **hooks), threads=1)
    assert result.value == 5839 and result.nodes < 2_000_000
