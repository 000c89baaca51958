"""The ``mcts`` agent, against a textbook UCT that knows the rules only through ``Position``."""

import _thread
import dataclasses
import math
import random
import threading

import pytest
from cyclic_games import cyclic_graphs

import solver
from solver.tools import mcts

from builds import running_on
from helpers import ROOT, random_game
from random_games import MARGINS, root, scramble

TICTACTOE = solver.load("tictactoe")
PLAYOUTS, EXPLORATION = 60, 0.9


@dataclasses.dataclass
class Branch:
    name: str = ""
    visits: int = 0
    reward: float = 0
    children: list = dataclasses.field(default_factory=list)


class TextbookUct:
    """It shares only the agent's random numbers, so the two must agree to the last visit."""

    def __init__(self, seed, room=math.inf):
        chance = random.Random(seed)
        self.stream, self.room = (chance.getrandbits(63), chance.getrandbits(63)), room - 1

    def below(self, count):
        first, second = self.stream
        mixed = first ^ 1
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
            mixed = (mixed ^ mixed >> shift) * factor % 2**64
        self.stream = (second + mixed) % 2**64, mixed
        return self.stream[0] * count >> 64

    def counts(self, position):
        top = Branch()
        self.expand(top, position)
        for _ in range(PLAYOUTS):
            self.descend(top, position, position.game.max_plies)
        return {each.name: (each.visits, 2 * each.reward - each.visits) for each in top.children}

    def expand(self, branch, position):
        if len(position.moves) <= self.room:
            self.room -= len(position.moves)
            children = branch.children
            for last, name in enumerate(position.moves):
                children.append(Branch(name))
                other = self.below(last + 1)
                children[last], children[other] = children[other], children[last]

    def descend(self, branch, position, plies_left):
        """One round, which returns the first player's reward."""
        if branch.visits and not branch.children and plies_left and not position.is_over:
            self.expand(branch, position)
        if branch.children:
            child = max(branch.children, key=lambda child: ucb1(child, branch))
            reward = self.descend(child, position.play(child.name), plies_left - 1)
            child.reward += 1 - reward if position.player else reward
        else:
            while plies_left and not position.is_over:
                position = position.play([*position.moves][self.below(len(position.moves))])
                plies_left -= 1
            reward = 0.5 if not position.score else float(position.score > 0)
        branch.visits += 1
        return reward


def ucb1(child, parent):
    if not child.visits:
        return math.inf
    bonus = EXPLORATION * math.sqrt(math.log(parent.visits) / child.visits)
    return child.reward / child.visits + bonus


def check(positions, room=math.inf):
    unfinished = [position for position in positions if not position.is_over]
    assert unfinished
    for seed, position in enumerate(unfinished):
        search = mcts.MonteCarloTreeSearch(
            position.game, playouts=PLAYOUTS, seconds=None, exploration=EXPLORATION, seed=seed
        )
        assert search.search(position) == TextbookUct(seed, room).counts(position), position


@pytest.mark.parametrize("build", ["general", "specialised"])
def test_margins_and_extra_turns_in_either_build(build):
    with running_on(build):
        check(root(MARGINS, seed) for seed in range(12))


def test_a_draw_rule():
    game = dataclasses.replace(MARGINS, is_drawn=lambda state: scramble(state, 30) % 5 == 0)
    check(root(game, seed) for seed in range(12))


@pytest.mark.parametrize("rule", ["draw", "forbidden"])
def test_repetition_with_a_past_and_playouts_that_outlast_max_plies(rule):
    game, positions = cyclic_graphs(rule, 20), []
    for seed in range(20):
        position = solver.read_position(game, [seed, 0])
        while not position.is_over and len(position.history) < 5:
            positions.append(position)
            position = position.play(max(position.moves))
    check(positions)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["go:3,3", "kalah:4,3", "checkers"])
def test_built_in_games(name):
    check(random_game(solver.load(name), 0)[-12::4])


def test_a_full_tree_stops_growing(monkeypatch):
    monkeypatch.setattr(mcts, "MAX_NODES", 25)
    check(random_game(TICTACTOE, 0), room=25)


def test_it_beats_random_play_and_never_perfect_play():
    def against(opponent):
        return solver.match(TICTACTOE, "mcts", opponent, games=20, opening_plies=0)

    assert against("random").interval[0] > 0.5
    assert against("perfect,ties=random").wins == 0


def test_it_beats_random_play_at_a_users_game_with_extra_turns(command):
    dots = ROOT / "scripts" / "examples" / "dots.py"
    played = command.json("match", dots, "mcts,playouts=200", "random", "--games", 40)
    assert played["interval"][0] > 0.5


def test_the_seed_decides_the_match():
    def records(seed):
        players = "mcts,playouts=20", "mcts,playouts=20,exploration=0"
        return solver.match(TICTACTOE, *players, games=10, opening_plies=0, seed=seed).records

    assert records(1) == records(1) != records(2)
    assert len({*records(1)}) > 2


@pytest.mark.parametrize("seconds", [0, 0.02])
def test_the_clock_ends_a_search(seconds):
    position = solver.read_position(TICTACTOE, "XO..X....")
    assert solver.agent(TICTACTOE, f"mcts,seconds={seconds}")(position) in position.moves


def test_ctrl_c_stops_a_search():
    start = solver.read_position(TICTACTOE)
    solver.agent(TICTACTOE, "mcts")(start)  # Nothing stops a compilation, so get that over with.
    endless, before = solver.agent(TICTACTOE, "mcts,seconds=600"), {*threading.enumerate()}
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, _thread.interrupt_main).start()
        endless(start)
    for thread in {*threading.enumerate()} - before:
        if not thread.daemon:
            thread.join(60)
            assert not thread.is_alive()


def test_a_position_of_another_game_is_refused():
    with pytest.raises(solver.InputError, match="a position of"):
        solver.agent(TICTACTOE, "mcts")(root(MARGINS, 2))
