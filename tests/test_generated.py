"""A sample of the generated games, and checks on the generator. `make test-generated` runs more."""

import dataclasses
import subprocess

import numpy as np
import pytest

import solver

from builds import BUILDS
from generated import __main__ as runner
from generated import designs
from generated.comparing import POSITIONS, choose_cases, compare, define
from generated.naive import Naive, Situation, cells_of

DESIGNS = [designs.design_of(seed) for seed in range(300)]

# Each seed, with what it was chosen for.
SAMPLE = {
    7: {},  # Its hash folds to a constant unless signed products wrap.
    9: {"key": "small or NO_KEY", "bounds": "timed", "canonical": True, "extra_turns": True},
    87: {"key": "pair or NO_KEY", "banked": True, "dimensions": 2, "final_score": 9},
    49: {"repetition": "draw", "reversible": "clock", "is_drawn": True, "mixer": "wrapping"},
    56: {"repetition": "forbidden", "compared": "board", "dtype": "bool", "priority": "move"},
    38: {"repetition": "forbidden", "compared": "board", "reversible": "gate"},  # A pass at 0.
}


@pytest.mark.parametrize("seed", SAMPLE)
def test_a_compiled_game_agrees_with_the_naive_solver(seed, tmp_path):
    assert SAMPLE[seed].items() <= dataclasses.asdict(DESIGNS[seed]).items()
    assert compare(DESIGNS[seed], tmp_path, BUILDS[seed % 3]) == (POSITIONS, [])


@pytest.mark.parametrize(
    ("field", "options"),
    {
        "dtype": designs.DTYPES,
        "dimensions": (1, 2, 3),
        "mixer": designs.MIXERS,
        "numbering": designs.NUMBERINGS,
        "score_scale": (1, 2),
        "key": (None, *designs.KEYS),
        "bounds": (None, "plain", "timed"),
        "priority": (None, "move", "child"),
        "reversible": (None, "gate", "clock"),
        "counters": (0, 1, 2),
        "resets": (None, "stage", "any move", "never"),
        "extra_turns": (False, True),
    }.items(),
)
def test_every_option_is_chosen(field, options):
    assert {getattr(design, field) for design in DESIGNS} == {*options}


def test_the_sources_define_games_of_every_kind():
    games = [define(design)["game"] for design in DESIGNS]
    assert {game.initial.dtype.name for game in games} == {*designs.DTYPES}
    assert {game.initial.ndim for game in games} == {1, 2, 3}
    sizes = {game.initial.nbytes for game in games}
    assert min(sizes) < 8 and 8 in sizes and max(sizes) > 256
    assert {size % 8 for size in sizes} == {*range(8)}

    optional = "is_drawn key bounds priority banked candidates canonical has_move heuristics"
    for name in (*optional.split(), "is_layered", "is_win_loss", "counters"):
        assert {bool(getattr(game, name)) for game in games} == {False, True}, name
    rules = {(r.rule, bool(r.compared), bool(r.reversible)) for g in games if (r := g.repetition)}
    assert len(rules) == 8


@pytest.mark.parametrize("design", [*DESIGNS[:12], DESIGNS[71]], ids=lambda design: design.seed)
def test_a_game_has_many_positions_with_several_values(design):
    names = define(design)
    naive = Naive(names["game"])
    cases = choose_cases(design, naive, names["start"])
    assert len({case.situation for case in cases}) == POSITIONS >= 70
    assert {bool(case.moves) for case in cases} == {False, True}
    assert len({naive.outcome(case.situation) for case in cases}) >= 3


@pytest.mark.parametrize(
    ("rule", "nodes", "outcome"),
    [("draw", 3, (1, 4)), ("draw", 2, (1, 3)), ("draw", 1, (0, None)), ("forbidden", 3, (1, 2))],
)
def test_the_naive_solver_counts_appearances(rule, nodes, outcome):
    """One forced line goes round a ring of boards, and leaves it for a win after a few plies."""

    def moves(state, out):
        out[0] = 0
        return int(state[0] != 9)

    def play(state, move):
        state[0] = 9 if state[1] == max(2, nodes) else (state[0] + 1) % nodes
        state[1] += 1

    game = solver.Game(
        initial=np.array([0, 0]),
        player=lambda state: 0,
        moves=moves,
        play=play,
        score=lambda state: 1,
        repetition=solver.Repetition(rule=rule, compared=1),
    )
    assert Naive(game).outcome(Situation(cells_of(game.initial))) == outcome


def test_the_runner_goes_on_after_a_crash_or_a_hang(monkeypatch, capsys):
    def run(command, **options):
        if "--seed=6" in command:
            raise subprocess.TimeoutExpired(command, options["timeout"])
        status, output = (-11, "") if "--seed=5" in command else (0, "[72, []]")
        return subprocess.CompletedProcess(command, status, output, "")

    monkeypatch.setattr(subprocess, "run", run)
    assert runner.main(["--seed=5", "--games=4"]) == 1
    assert capsys.readouterr().out.endswith("4 games, 144 positions, 2 differences\n")
    assert runner.main(["--seed=7", "--games=2"]) == 0
