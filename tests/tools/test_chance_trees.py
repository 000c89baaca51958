"""Pictures of games with chance, against a naive expectiminimax in exact fractions."""

import json
from fractions import Fraction
from xml.etree import ElementTree

import numpy as np
import pytest

import solver
from solver import steps
from solver.cli import main

PIG = solver.load("pig:4")
ALGORITHMS = ("expectiminimax", "star1")


def listed_game(nodes, **options):
    """A node is a final score, or a player and a weight for each of the nodes that can follow."""

    def player(state):
        node = nodes[state[0]]
        return node[0] if isinstance(node, tuple) else 0

    players = np.array([player([index]) for index in range(len(nodes))])
    scores = np.array([0 if isinstance(node, tuple) else node for node in nodes])
    weights = np.zeros((len(nodes), len(nodes)), np.int64)
    for row, node in zip(weights, nodes, strict=True):
        if isinstance(node, tuple):
            row[[*node[1]]] = [*node[1].values()]

    def moves(state, out):
        count = 0
        for child in range(len(weights)):
            if weights[state[0], child]:
                out[count] = child
                count += 1
        return count

    def play(state, move):
        state[0] = move

    return solver.Game(
        initial=np.zeros(1, np.int8),
        player=lambda state: players[state[0]],
        moves=moves,
        play=play,
        score=lambda state: scores[state[0]],
        weight=lambda state, move: weights[state[0], move],
        max_score=13,
        **options,
    )


def small_game(second=1, **options):
    """Its last gamble is lost after one outcome, so Star1 prunes the other two."""
    nodes = [
        (solver.CHANCE, {1: 2, 2: 5}),
        (0, {3: 1, 4: 1}),
        (second, {3: 1, 8: 1}),
        (solver.CHANCE, {7: 1, 8: 2}),
        (solver.CHANCE, {5: 9, 6: 1, 7: 2}),
        *(-12, 1, 13, 4),
    ]
    return listed_game(nodes, **options)


SMALL = small_game()


def expectiminimax(position, depth):
    """For the first player."""
    if position.is_over:
        return Fraction(position.score, position.game.score_scale)
    if depth == 0:
        guess = Fraction(position.game.heuristics["lead"](position.state))
        return -guess if position.player == 1 else guess
    values = {move: expectiminimax(position.play(move), depth - 1) for move in position.moves}
    if weights := position.weights:
        return sum(weights[move] * values[move] for move in values) / sum(weights.values())
    return (min if position.player else max)(values.values())


def assert_all_true(node, depth, sign, error):
    value = sign * expectiminimax(node.position, depth)
    assert node.bound == "upper" or value >= node.value - error
    assert node.bound == "lower" or value <= node.value + error
    for child in node.children:
        if child.kind != "pruned":
            assert_all_true(child, depth - 1, sign, error)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_it_is_the_compiled_search_and_every_value_is_true(algorithm):
    roots = {"0 0 0 first": 1, "1 0 2 second": -1, "1 2 0 second rolling": 1}
    for position, sign in roots.items():
        picture = solver.tree(PIG, position, depth=5, algorithm=algorithm)
        assert_all_true(picture.roots[0], 5, sign, 1e-5)
        result = solver.search(PIG, position, depth=5, algorithm=algorithm)
        assert (picture.nodes, picture.line, picture.exact) == (result.nodes, result.line, False)
        assert picture.value == pytest.approx(result.value, abs=1e-5)
        assert algorithm == "star1" or len([*picture.walk()]) == result.nodes


@pytest.mark.parametrize(
    "game", [SMALL, small_game(second=0), small_game(score_scale=2)], ids=["two", "one", "halves"]
)
def test_a_small_game_to_its_end(game):
    for state, sign in ((0, 1), (2, 1 - 2 * game.player([2])), (7, 1)):
        picture = solver.tree(game, [state], algorithm="expectiminimax")
        assert picture.exact
        assert picture.value == picture.roots[0].value
        assert_all_true(picture.roots[0], 9, sign, 1e-12)
        assert_all_true(solver.tree(game, [state]).roots[0], 9, sign, 1e-4)


def test_pruned_outcomes_share_an_edge_and_their_probability():
    picture = solver.tree(SMALL)
    assert (picture.algorithm, picture.exact) == ("star1", False)
    assert {node.value for node in picture.walk() if node.kind == "end"} == {-12, 4, 13}
    words = str(picture)
    assert words.startswith("chance 4.857 (-∞, ∞)\n├─ 1 (2/7): max 7 ")
    assert "4: chance ≤ -5.75 (7, ∞)" in words
    assert "6 7 (1/4): pruned" in words
    assert "The expected score for the first player (max) is about 4.857." in words


def test_svg_has_a_circle_for_each_chance_node():
    picture = solver.tree(SMALL, algorithm="expectiminimax")
    svg = ElementTree.fromstring(picture.svg())
    chance_nodes = [node for node in picture.walk() if node.position.player == solver.CHANCE]
    assert len(svg.findall("{*}g/{*}ellipse")) == len(chance_nodes) == 4
    assert {"chance", "5 (3/4)", "6 (1/12)"} <= {text.text for text in svg.findall(".//{*}text")}


def test_json_gives_a_probability_to_outcomes_alone(capsys):
    assert main(["tree", "pig:4", "--json"]) == 0
    picture = json.loads(capsys.readouterr().out)
    assert picture["algorithm"] == "star1"
    [root] = picture["roots"]
    [roll] = root["children"]
    assert "probability" not in root | roll
    assert roll["player"] == solver.CHANCE
    assert [outcome["probability"] for outcome in roll["children"]] == [1 / 6] * 6


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"algorithm": "alpha-beta"}, "alpha-beta"),
        ({"algorithm": "solve"}, "solve"),
        ({"certificate": "absent"}, "a certificate"),
        ({"turns": True}, "a depth in turns"),
    ],
)
def test_what_cannot_serve_is_refused_by_name(options, name):
    with pytest.raises(solver.SolverError, match=f"{name} cannot serve pig:4, which has chance"):
        solver.tree(PIG, **options)


def to_the_end(work, node):
    steps.visit(work, node)
    count = steps.list_moves(work, node)
    if count == 0:
        return float(steps.side(node) * steps.final_score(work, node))
    best, weighted_sum, total = -np.inf, 0.0, 0
    for slot in range(count):
        child = steps.make_child(work, node, slot)
        value = child.sign * to_the_end(work, child)
        best = max(best, value)
        if steps.is_chance(node):
            weighted_sum += value * steps.weight(work, node, slot)
            total += steps.weight(work, node, slot)
    return weighted_sum / total if steps.is_chance(node) else best


def test_a_users_kernel_with_no_depth_needs_a_game_that_ends():
    assert solver.tree(SMALL, algorithm=to_the_end).value == pytest.approx(34 / 7, abs=1e-12)
    with pytest.raises(solver.SolverError, match=r"100 levels .* star1 to a depth"):
        solver.tree(PIG, algorithm=to_the_end)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_without_chance_they_are_minimax(algorithm):
    assert solver.tree([[3, 12], [2, 4.5]], algorithm=algorithm).value == 3
    picture = solver.tree(solver.load("tictactoe"), "XO..X...O", algorithm=algorithm, depth=3)
    assert (picture.value, picture.roots[0].value_text) == (1, "win at 3")
