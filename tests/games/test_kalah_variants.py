import itertools
import random

import numpy as np
import pytest

import solver
from solver.db.endgames import StoredLayers

from helpers import random_game, run_python
from oracles import NaiveKalah

CHOICES = {
    "capture": ("standard", "empty", "none"),
    "sowing": ("single", "relay"),
    "leftovers": ("owner", "emptier", "nobody"),
    "end": ("either", "mover"),
}
EVERY = [dict(zip(CHOICES, each, strict=True)) for each in itertools.product(*CHOICES.values())]
FAR = {"capture": "standard", "sowing": "relay", "leftovers": "emptier", "end": "mover"}
COMPILED = [FAR, {"capture": "none", "sowing": "single", "leftovers": "nobody", "end": "either"}]


def spelt(rules):
    return ",".join(f"{rule}={choice}" for rule, choice in rules.items())


def load(holes, seeds, rules, pie=False):
    return solver.load(f"kalah:{holes},{seeds},{spelt(rules)},pie={pie}")


def naive(position):
    *board, mover = map(int, str(position).removesuffix("open").removesuffix("closed").split())
    return tuple(board), mover - 1, str(position).endswith("open")


def scattered(chance, holes, seeds, pie):
    board = [0] * (2 * holes + 2)
    board[holes], board[-1] = chance.randrange(4), chance.randrange(4)
    for _ in range(chance.randint(0, seeds)):
        board[chance.randrange(holes) + chance.choice([0, holes + 1])] += 1
    mark = [chance.choice(["open", "closed"])] * pie
    return " ".join(map(str, [*board, chance.randint(1, 2), *mark]))


@pytest.mark.parametrize("rules", EVERY, ids=spelt)
def test_the_rules_agree_with_one_seed_at_a_time(rules):
    oracle = NaiveKalah(**rules)
    for seed, (holes, seeds) in enumerate([(1, 127), (2, 2), (3, 9), (6, 4), (8, 15)]):
        game = load(holes, seeds, rules, pie=seed % 2 == 1)
        for position in random_game(game, seed):
            children = {name: naive(position.play(name)) for name in position.moves}
            assert children == oracle.children(*naive(position))
            for end in filter(lambda each: each.is_over, map(position.play, children)):
                assert end.score == oracle.score(naive(end)[0])


@pytest.mark.parametrize("rules", EVERY, ids=spelt)
def test_the_hooks_are_sound(rules):
    game, oracle, chance = load(2, 1, rules, pie=True), NaiveKalah(**rules), random.Random(0)
    by_key = {}
    for _ in range(150):
        position = solver.read_position(game, scattered(chance, 2, 6, pie=True))
        state, value = position.state, oracle.value(*naive(position)) * (1 - 2 * position.player)
        with np.errstate(over="ignore"):
            (lower, upper), key, rest = (
                game.bounds(state),
                game.key(state),
                value - game.banked(state),
            )
            assert lower <= value <= upper
            assert all(-1 <= heuristic(state) <= 1 for heuristic in game.heuristics.values())
            if position.is_over:
                total = sum(naive(position)[0])
                assert game.heuristics["margin"](state) * total == pytest.approx(value)
        assert key == solver.NO_KEY or by_key.setdefault(key, rest) == rest


def check_solving(rules, holes, seeds, pie):
    game, oracle, chance = load(holes, 1, rules, pie), NaiveKalah(**rules), random.Random(holes)
    provers = [solver.Solver(game, database=size) for size in (0, seeds // 2, seeds)]
    for text in [None, *(scattered(chance, holes, seeds, pie) for _ in range(40))]:
        position = solver.read_position(game, text)
        sign, children = 1 - 2 * position.player, oracle.children(*naive(position))
        moves = {name: sign * oracle.value(*child) for name, child in children.items()}
        for prover in provers:
            result = prover.solve(position, all_moves=True)
            assert (result.value, result.moves) == (sign * oracle.value(*naive(position)), moves)


def check_stored(game, seeds):
    built = solver.db.build(game, seeds=seeds, progress=False)
    verified = solver.db.verify(built.path, every_entry=True, progress=False)
    assert (verified.passed, verified.rederived) == (True, built.entries)


@pytest.mark.parametrize(("rules", "pie"), [(COMPILED[0], True), (COMPILED[1], False)])
def test_solving_agrees_with_naive_minimax(rules, pie):
    check_solving(rules, 3, 9, pie)
    check_stored(load(3, 1, rules, pie), 16)


@pytest.mark.slow
@pytest.mark.parametrize("rules", EVERY, ids=spelt)
def test_every_combination_agrees_with_naive_minimax(rules):
    check_solving(rules, 3, 10, pie=True)
    check_stored(load(3, 1, rules), 24)


@pytest.mark.slow
@pytest.mark.parametrize(("holes", "seeds"), [(1, 30), (8, 6)])
def test_the_narrowest_and_widest_boards(holes, seeds):
    game = load(holes, 1, FAR, pie=True)
    oracle, chance = NaiveKalah(**FAR), random.Random(0)
    for prover in (solver.Solver(game, database=0), solver.Solver(game, database=seeds)):
        for _ in range(20):
            position = solver.read_position(game, scattered(chance, holes, seeds, pie=True))
            value = oracle.value(*naive(position)) * (1 - 2 * position.player)
            assert prover.solve(position).value == value


@pytest.mark.parametrize(
    ("name", "position", "value", "moves"),
    [
        ("kalah:3,4,sowing=relay", "2 3 0 0 0 1 2 0", 0, {"1": -6, "2": 0}),
        ("kalah:4,4,capture=none", "1 0 0 0 0 0 1 5 0 0", 1, {"1": 1}),
        ("kalah:6,4,leftovers=emptier", "0 0 0 0 1 1 20 0 2 0 0 3 1 20", 0, {"5": 0, "6": 0}),
        ("kalah:4,4,end=mover", "0 1 2 2 0 1 0 0 0 0", 0, {"2": -4, "3": -2, "4": 0}),
        ("kalah:3,3,pie=true", "3 3 3 0 3 3 3 0", -2, None),
    ],
)
def test_positions_that_people_asked_about(name, position, value, moves):
    result = solver.solve(solver.load(name), position, all_moves=True)
    assert result.value == value
    assert moves in (None, result.moves)


def test_each_variant_has_one_name_and_its_own_database():
    games = [load(2, 2, rules) for rules in EVERY]
    stored = [StoredLayers(game.endgames) for game in games]
    assert len({game.name for game in games}) == len({each.folder for each in stored}) == len(EVERY)
    for game, each in zip(games, stored, strict=True):
        for name in (game.name, each.subject.rules, f"{game.name},pie=true"):
            assert StoredLayers(solver.load(name).endgames).subject == each.subject


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("Mancala", "kalah:6,4"),
        ("mancala(3, 2, pie=false, end=either, capture=empty)", "kalah:3,2,capture=empty"),
        ("kalah:3,2,pie=True,capture=none,sowing=relay", "kalah:3,2,sowing=relay,pie=true"),
        ("kalah:3,2,sowing=relay,capture=standard", "kalah:3,2,capture=standard,sowing=relay"),
    ],
)
def test_names(given, name):
    assert solver.load(given).name == name


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("capture=", "standard, empty or none"),
        ("sowing=avalanche", "single or relay"),
        ("leftovers=mover", "owner, emptier or nobody"),
        ("end=both", "either or mover"),
        ("pie=maybe", "true or false"),
        ("swap=true", "sowing, leftovers, end, pie"),
    ],
)
def test_an_unknown_choice_is_refused_with_the_right_ones(option, message):
    with pytest.raises(solver.InputError, match=message):
        solver.load(f"kalah:3,2,{option}")


@pytest.mark.parametrize(
    ("text", "moves", "expected"),
    [
        (None, "1", "0 3 1 2 2 0 1 open"),
        (None, "2", "2 0 1 3 2 0 2 open"),
        (None, "2 SWAP", "3 2 0 2 0 1 1 closed"),
        (None, "2 1", "3 0 1 0 3 1 1 closed"),
        ("1 0 5 1 1 0 2", "", "1 0 5 1 1 0 2 open"),
        ("1 0 5 1 1 1 2", "", "1 0 5 1 1 1 2 closed"),
        ("1 0 5 1 1 1, Swap: Open", "", "1 0 5 1 1 1 1 open"),
        ("2 2 0 2 2 0 closed", "", "2 2 0 2 2 0 1 closed"),
    ],
)
def test_a_position_shows_whether_the_swap_is_open(text, moves, expected):
    game = solver.load("kalah:2,2,pie=true")
    assert str(solver.read_position(game, text, moves=moves)) == expected


def test_a_swap_cannot_be_both_open_and_closed():
    with pytest.raises(solver.InputError, match="only once"):
        solver.read_position(solver.load("kalah:2,2,pie=true"), "2 2 0 2 2 0 open closed")


@pytest.mark.slow
def test_the_script_that_tabulates_the_variants():
    oracle = NaiveKalah(capture="none", sowing="relay")
    usual, largest = (oracle.value((seeds, 0, seeds, 0), 0, False) for seeds in (4, 127))
    table = run_python("scripts/kalah_variants.py", "--holes", 1, "sowing=relay")
    assert f"| {usual:+} by pit 1 | 1,127 | {largest:+} by pit 1 |".replace("+0", "0") in table
