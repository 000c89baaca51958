import random

import numpy as np
import pytest

import solver
from solver.binding.frameworks.open_spiel import COMPLETE, OpenSpiel

from foreign import quietly, spiel_value

pyspiel = pytest.importorskip("pyspiel")
pytestmark = quietly

SMALL = [
    *("breakthrough(rows=4,columns=2)", "catch(rows=4,columns=3)", "clobber(rows=3,columns=3)"),
    *("connect_four(rows=3,columns=3,x_in_row=3)", "dots_and_boxes(num_rows=1,num_cols=2)"),
    *("dots_and_boxes(num_rows=2,num_cols=1,utility_margin=True)", "tic_tac_toe"),
    *("hex(board_size=3,swap=True)", "hex(num_rows=2,num_cols=4)", "mnk(m=2,n=4,k=3)"),
    *("nim(pile_sizes=1;2;3)", "havannah(board_size=2,swap=True)", "y(board_size=3)"),
    *("pig(winscore=4,horizon=7)", "mancala", "othello", "pentago"),
]


def test_every_complete_game_is_tried():
    assert {name.partition("(")[0] for name in SMALL} == COMPLETE.keys()


@pytest.mark.parametrize("name", SMALL)
def test_positions_that_are_merged_play_alike(name):
    """A bisimulation: of the whole game if it is small, and otherwise of a sample of each ply."""
    framework, chance = OpenSpiel(pyspiel.load_game(name)), random.Random(0)
    behaviours, layer, merged = {}, [framework.start], 0
    while layer:
        onward = []
        for state in layer:
            children = [state.child(move) for move in state.legal_actions()]
            keys = [framework.keep(child)[0] for child in children]
            odds = state.is_chance_node() and state.chance_outcomes()
            behaviour = state.legal_actions(), keys, odds, state.returns()
            if (key := framework.keep(state)[0]) in behaviours:
                merged += 1
            else:
                onward += children
            assert behaviours.setdefault(key, behaviour) == behaviour
        if len(onward) > (3000 if "(" in name or name == "tic_tac_toe" else 60):
            onward.sort(key=lambda state: framework.keep(state)[0])  # So that twins stay together.
            onward = onward[(first := chance.randrange(len(onward) - 60)) : first + 60]
        layer = onward
    assert merged or name == "mancala"


@pytest.mark.parametrize(
    "name",
    [
        "hex(board_size=2,swap=True)",
        "dots_and_boxes(num_rows=1,num_cols=2,utility_margin=True)",
        "misere(game=nim(pile_sizes=1;2;2))",
        "catch(rows=3,columns=5)",
        "cliff_walking(height=3,width=3,horizon=5)",
        "pig(winscore=30,horizon=3)",
    ],
)
def test_values(name):
    expected = spiel_value(pyspiel.load_game(name).new_initial_state())
    assert solver.solve(solver.load(f"open_spiel:{name}")).value == pytest.approx(
        expected, abs=1e-8
    )


def test_a_horizon_counts():
    spiel = pyspiel.load_game("pig(winscore=4,horizon=6,diceoutcomes=3)")
    game, state = solver.load(spiel), spiel.new_initial_state()
    assert solver.solve(game).value == pytest.approx(spiel_value(state), abs=1e-8)
    late = state.child(1).child(1).child(1).child(1)
    assert str(late) == str(state)
    assert solver.solve(game, late).value == pytest.approx(spiel_value(late), abs=1e-8)
    for position in solver.label(game, solver.sample(game, 20)).states:
        read = solver.read_position(solver.load(spiel), position)
        assert np.array_equal(solver.read_position(game, read.native).state, position)


def test_pig_without_its_horizon_is_our_own():
    theirs = solver.solve(solver.load("open_spiel:pig(winscore=10,horizon=1000000)"))
    assert theirs.value == pytest.approx(2 * 0.7094243226 - 1, abs=1e-8)


def test_a_state_is_a_start_or_a_position():
    state = pyspiel.load_game("tic_tac_toe").new_initial_state().child(4).child(1)
    assert solver.solve(solver.load(state)).value == 1
    position = solver.read_position(game := solver.load("open_spiel:tic_tac_toe"), state)
    assert str(position) == "start x(1,1) o(0,1)" and position.native.history() == [4, 1]
    assert position.play(0).native.history() == position.play("x(0,0)").native.history()
    with pytest.raises(solver.InputError, match="not of tic_tac_toe"):
        solver.read_position(game, pyspiel.load_game("nim").new_initial_state())


def test_an_agent_is_a_bot():
    spiel = pyspiel.load_game("nim(pile_sizes=1;2;4)")
    bots = [solver.agent(solver.load(spiel), "perfect"), pyspiel.make_uniform_random_bot(1, 0)]
    assert pyspiel.evaluate_bots(spiel.new_initial_state(), bots, 0) == [1, -1]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("kuhn_poker", "hidden information"),
        ("goofspiel(imp_info=True)", "hidden information"),
        ("pig(players=3)", "3 players"),
        ("stones_and_gems", "sampled chance"),
        ("laser_tag", "a general sum"),
        ("hexx", "no game 'hexx'"),
        ("hex(size=3)", "parameters like hex(board_size="),
    ],
)
def test_refusals(command, name, reason):
    assert reason in command.error("solve", f"open_spiel:{name}")
