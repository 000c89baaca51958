"""Games with chance: solving, searching, storing, and what is refused."""

import dataclasses
import random
import shutil
import signal
import time
from fractions import Fraction
from functools import partial

import numpy as np
import pytest

import solver
from solver import CHANCE, steps, yahtzee
from solver.binding import chance
from solver.binding.chance import has_chance
from solver.binding.check import checks
from solver.db.solution_files import StoredSolution
from solver.graph import expectation
from solver.support.watch import Watch

import chance_games
from chance_games import backed_up, expectiminimax, forest, reachable, side, values_under
from helpers import ROOT
from stored import spoil

slow = partial(pytest.param, marks=pytest.mark.slow)
SEEDS = [0, *map(slow, range(1, 12))]
PIG = solver.load("pig:6")
ROUNDING = 1.1e-6  # What a search may lose at each chance move.


@pytest.mark.parametrize(
    ("goal", "wins"), [(2, 6 / 7), (10, 0.7094243226), (20, 0.6155585498), (100, 0.5305927253)]
)
def test_pig(goal, wins):
    """Neller and Presser published 53.06% for the goal of 100."""
    result = solver.solve(solver.load(f"pig:{goal}"))
    assert result.exact and result.lower <= result.value <= result.upper < result.lower + 1e-11
    assert (result.value + 1) / 2 == pytest.approx(wins, abs=1e-10)
    assert (result.best_move, result.moves, result.outcome) == (
        "roll",
        {"roll": result.value},
        None,
    )


def assert_is_enclosed(position, result, value_of):
    """``value_of`` is the first player's."""
    value = side(position) * value_of(position)
    assert result.exact and Fraction(result.lower) <= value <= Fraction(result.upper), position
    close = partial(pytest.approx, abs=1e-10 * position.game.max_score)
    moves = {name: side(position) * value_of(position.play(name)) for name in position.moves}
    assert result.value == close(value) and result.moves == close(moves)
    if position.player == CHANCE or position.is_over:
        assert result.best_move is None
    else:
        assert moves[result.best_move] == close(max(moves.values()))


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_games_agree_with_exact_fractions(seed):
    game, roots = forest(seed, cyclic=False)
    prover, naive = solver.Solver(game), expectiminimax(game)
    for root in roots:
        for position in reachable(root).values():
            assert_is_enclosed(position, result := prover.solve(position), naive)
            exact = side(position) * naive(position)
            assert result.fraction == (exact if exact.denominator < 10**100 else None)


def test_a_fraction_is_printed_stored_or_not(command, tmp_path):
    (file := tmp_path / "eight.py").write_text(
        "import solver\n"
        "def play(state, face): state[0] += face\n"
        "game = solver.Game(initial=[0], player=lambda s: solver.CHANCE if s[0] < 8 else 0,\n"
        "    moves=lambda s: range(1, 7 if s[0] < 8 else 1), play=play, score=lambda s: s[0] == 8)"
    )
    assert "or exactly 450295/1679616." in command.text("solve", file)
    command.text("db", "build", file)
    assert command.json("solve", file)["fraction"] == "450295/1679616"
    assert solver.solve(PIG).fraction is None  # It can go round for ever.


@pytest.mark.parametrize("seed", SEEDS)
def test_with_cycles_the_best_policies_solve_to_the_same_values(seed):
    game, roots = forest(100 + seed, cyclic=True)
    prover, cycles = solver.Solver(game), 0
    for root in roots:
        positions = reachable(root)
        results = {text: prover.solve(position) for text, position in positions.items()}
        values = values_under(lambda p, found=results: found[str(p)].best_move, positions)

        def value_of(position, values=values):
            return values[str(position)]

        for text, position in positions.items():
            assert_is_enclosed(position, results[text], value_of)
            assert backed_up(position, value_of) == pytest.approx(values[text], abs=1e-9)
            cycles += any(position.play(name).state < position.state for name in position.moves)
    assert cycles > 20


@pytest.mark.parametrize("seed", SEEDS)
def test_searches_agree_with_naive_expectiminimax(seed):
    game, roots = forest(100 + seed, cyclic=True)
    naive, dice, kernels = expectiminimax(game), random.Random(seed), solver.compile(game)
    work, plain_nodes, pruned_nodes = kernels.workspace(), 0, 0
    searchers = [solver.Searcher(game, algorithm=name) for name in ("expectiminimax", None)]
    for root in roots:
        depth = dice.randint(0, 7)
        value, error = side(root) * naive(root, depth) / game.max_score, (depth + 2) * ROUNDING
        plain, pruned = (searcher.search(root, depth=depth) for searcher in searchers)
        assert [plain.value, pruned.value] == pytest.approx([value] * 2, abs=error)
        assert not pruned.exact and (pruned.lower, pruned.upper) == (-1, 1)
        if depth and root.player != CHANCE:
            chosen = side(root) * naive(root.play(pruned.best_move), depth - 1) / game.max_score
            assert chosen == pytest.approx(value, abs=2 * error)

        kernels.expectiminimax(work, root, depth)
        plain_nodes += int(work.nodes)
        for _ in range(5):
            alpha, beta = sorted(dice.uniform(-1, 1) for _ in range(2))
            kernels.table.clear()
            found = kernels.star1(work, root, depth, alpha, beta)
            assert found > alpha or value <= found + error
            assert found < beta or value >= found - error
            assert not alpha + error < found < beta - error or abs(found - value) <= error
        pruned_nodes += int(work.nodes)
    assert pruned_nodes < 0.75 * plain_nodes


def test_star1_prunes_an_outcome_that_cannot_matter():
    """After a loss of weight 3, one win of weight 1 cannot bring the mean up to 0."""
    game = small_game([(CHANCE, [1, 2], [3, 1]), -1, 1])
    kernels = solver.compile(game)
    work = kernels.workspace()
    assert (kernels.star1(work, None, 1, 0, 1), int(work.nodes)) == (-0.5, 2)
    assert (kernels.expectiminimax(work), int(work.nodes)) == (-0.5, 3)
    with pytest.raises(solver.InputError, match="star1 needs a depth"):
        kernels.star1(work)


def test_an_estimate_is_told_in_points():
    game = dataclasses.replace(small_game([(CHANCE, [1, 2], [1, 3]), -1, 5]), max_score=10)
    assert "is estimated at +3.5 (+0.35 of the most)" in str(solver.search(game, depth=1))


def test_a_users_kernel_can_serve_chance():
    def lucky(work, node):
        """The first player's value, if chance always makes its likeliest move."""
        count, best = steps.list_moves(work, node), 0
        if count == 0:
            return steps.final_score(work, node)
        for slot in range(count if steps.is_chance(node) else 0):
            best = slot if steps.weight(work, node, slot) > steps.weight(work, node, best) else best
        return lucky(work, steps.make_child(work, node, best))

    kernels = solver.compile(small_game([(CHANCE, [2, 1], [1, 3]), -1, 1]))
    assert kernels.bind(lucky)(kernels.workspace()) == -1


BOXES = ["sixes", "four_kind", "large_straight", "yahtzee"]


@pytest.mark.parametrize("box", ["full_house", *map(slow, BOXES)])
def test_one_box_of_yahtzee_is_worth_what_the_built_in_solver_says(box):
    game = solver.load(f"{ROOT / 'scripts' / 'examples' / 'yahtzee_box.py'}:{box}")
    rules = {"upper_bonus": 0, "yahtzee_bonus": 0, "joker": "none"}
    expected = yahtzee.solve(yahtzee.Scorecard([box]), **rules).value
    assert solver.solve(game).value == pytest.approx(expected, abs=1e-9)


def small_game(nodes):
    """Each node is a final score, or a player, children and perhaps weights."""
    movers, degrees, scores = np.zeros((3, 8), np.int64)
    children, weights = np.ones((2, 8, chance_games.WIDTH), np.int64)
    for index, node in enumerate(nodes):
        if isinstance(node, int):
            scores[index] = node
            continue
        movers[index], degrees[index] = node[0], len(node[1])
        children[index, : len(node[1])] = node[1]
        weights[index, : len(node[1])] = node[2] if node[2:] else 1
    tables = movers, degrees, children, weights, scores
    return chance_games.graph_game(*tables, np.int64, 1, np.zeros(8))


def test_endless_play_leaves_bounds_and_says_why():
    """From 0, either player may pass for ever rather than lose. From 4, passing gains nothing."""
    game = small_game([(0, [1, 2]), (1, [0, 3]), -1, 1, (0, [4, 3]), (CHANCE, [0, 3])])
    with pytest.warns(RuntimeWarning, match="the bounds cannot meet"):
        result = solver.solve(game, [5])
    assert not result.exact and result.value is None and result.moves == {"1": 1}
    assert -1e-12 < result.lower <= 0 and result.upper == 1
    assert "play can go on for ever" in str(result)
    assert np.isnan(solver.solve_all(game, [5]).scores).sum() == 3

    won = solver.solve(game, [4])
    assert (won.value, won.outcome, won.line) == (1, "win", ("1",))


def test_a_stopped_solve_still_encloses_the_value():
    result = solver.solve(solver.load("pig:30"), seconds=0)
    assert (result.exact, result.lower, result.upper) == (False, -1, 1)


def all_but_endless(cells, odds, *, has_players=False, is_ring=False):
    """A walk that stops one time in ``odds + 1``, and scores 1 if that is on an odd cell."""

    def player(state):
        return 0 if state[0] >= cells else CHANCE if state[1] == 0 else state[0] // 2 % 2

    def moves(state, out):
        out[0], out[1], out[2] = 0, 1, 2
        return 0 if state[0] >= cells else 3 if state[1] == 0 else 2

    def play(state, move):
        onward = state[0] + 2 * move - 1 if is_ring else 2 * state[0] + move
        state[0] = cells + state[0] % 2 if move == 2 else onward % cells
        state[1] = has_players and move != 2 and state[1] == 0 and state[0] % 3 == 0

    return solver.Game(
        initial=np.zeros(2, int),
        player=player,
        moves=moves,
        play=play,
        score=lambda state: state[0] - cells,
        weight=lambda state, move: 2 if move == 2 else odds,
    )


@pytest.mark.parametrize(("cells", "is_ring"), [(20_000, False), (1000, True), (2, True)])
def test_a_slow_cycle_is_solved(cells, is_ring):
    result = solver.solve(all_but_endless(cells, odds := 10**6, is_ring=is_ring))
    value = Fraction(odds, 2 * odds + (1 if is_ring else 2))
    assert result.exact and Fraction(result.lower) <= value <= Fraction(result.upper)


def test_a_slow_cycle_with_choices_is_solved():
    root = solver.read_position(game := all_but_endless(30, 10**5, has_players=True))
    prover, positions = solver.Solver(game), reachable(root)
    values = values_under(lambda position: prover.solve(position).best_move, positions)
    for text, position in positions.items():
        result = prover.solve(position)
        assert result.exact and result.lower <= side(position) * values[text] <= result.upper
        best = backed_up(position, lambda child: values[str(child)])
        assert best == pytest.approx(values[text], abs=1e-14)


@pytest.mark.parametrize("can_leap", [True, False])
def test_a_cycle_too_slow_to_settle_leaves_true_bounds(can_leap, monkeypatch):
    if not can_leap:
        monkeypatch.setattr(expectation._Leaper, "settle", lambda *_: False)
        monkeypatch.setattr(expectation, "_SPARE_WORK", 10**6)
    with pytest.warns(RuntimeWarning, match="the bounds cannot meet"):
        result = solver.solve(all_but_endless(2000, odds := 10**9))
    assert not result.exact and result.lower <= Fraction(odds, 2 * odds + 2) <= result.upper
    assert (result.upper - result.lower < 1e-5) == can_leap


def test_an_interrupted_solve_counts_its_positions(monkeypatch):
    def interrupt(*arguments):
        signal.raise_signal(signal.SIGINT)
        while not arguments[-1].stopped:
            time.sleep(0.01)

    monkeypatch.setattr(expectation, "_tighten", interrupt)
    with pytest.raises(KeyboardInterrupt) as interruption:
        solver.solve(all_but_endless(2000, 10**6))
    assert interruption.value.result.nodes == 2002


def test_a_game_that_does_not_fit_is_told_so(monkeypatch):
    with pytest.raises(solver.LimitError, match=r"does not fit: .* max_plies.*use search"):
        solver.solve(dataclasses.replace(solver.load("pig:20"), max_plies=5))
    monkeypatch.setattr("solver.support.memory.free_memory", lambda: 1 << 20)
    with pytest.raises(solver.LimitError, match=r"does not fit: .* memory"):
        solver.solve(solver.load("pig:100"))


# Faults in the rules.


def corridor(bad_weight=1, outcomes=2):
    """Chance must move the same way forty times to reach the fault, so no quick check finds it."""

    def moves(state, out):
        out[0], out[1] = 0, 1
        return 0 if state[0] < 0 or state[0] > 40 else outcomes if state[0] == 40 else 2

    def play(state, move):
        state[0] = state[0] + 1 if move else -1

    return solver.Game(
        initial=np.array([0]),
        player=lambda state: CHANCE if 0 <= state[0] <= 40 else 0,
        moves=moves,
        play=play,
        score=lambda state: 0,
        weight=lambda state, move: bad_weight if state[0] == 40 else 1,
    )


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"bad_weight": 0}, "weight must be a whole number from 1 to 1,000,000,000, not 0; leave"),
        ({"bad_weight": -2}, "weight must be a whole number from 1 to 1,000,000,000, not -2"),
        slow({"bad_weight": 10**9 + 1}, "weight must be a whole number from 1 to 1,000,000,000"),
        slow({"bad_weight": 0.5}, "weight must be a whole number"),
        ({"outcomes": 0}, "chance is to move, but moves lists no outcome"),
    ],
)
def test_a_bad_weight_or_no_outcome_is_an_error(fault, message):
    game = corridor(**fault)
    for run in (solver.solve, partial(solver.search, depth=50)):
        with pytest.raises(solver.RulesError, match=f'{message}.*"40"'):
            run(game)
    with pytest.raises(solver.RulesError, match=message):
        _ = solver.read_position(game, [40]).weights
    with pytest.raises(solver.RulesError, match=message):
        solver.solve(dataclasses.replace(game, initial=np.array([40])))


def lock(player, *, digits=9, noise=1, more=()):
    """Only one line in 4^digits gets to the last step, where a move wins or loses.

    With ``noise``, wrong lines go on and never meet, so there are too many positions to see.
    """

    def moves(state, out):
        out[0], out[1], out[2], out[3] = 0, 1, 2, 3
        return 0 if state[0] > digits else 4

    def play(state, move):
        if state[0] == digits:
            state[2] = state[1] == 0 and move > 0
        elif move != state[0] % 4 or state[1]:
            state[1] = 1 + noise * (4 * state[1] + move)
        state[0] += 1

    initial = np.array([0, 0, 0, *more])
    return solver.Game(
        initial=initial, player=player, moves=moves, play=play, score=lambda state: 2 * state[2] - 1
    )


def test_chance_is_found_however_the_rules_name_it():
    from solver import CHANCE as DICE

    listed, array, table = (
        [0, solver.CHANCE],
        np.array([0, CHANCE]),
        np.array([[0, 9], [CHANCE, 9]]),
    )

    def is_last(state):
        return int(state[0] == 9 and state[1] == 0)

    def helper(state):
        return DICE

    named = [
        lambda state: solver.CHANCE if is_last(state) else 0,
        lambda state: helper(state) if is_last(state) else 0,
        lambda state: listed[is_last(state)],
    ]
    kept = [lambda state: array[is_last(state)], lambda state: table[is_last(state), 0]]
    games = [lock(player, noise=0) for player in named + kept]
    games.append(lock(lambda state: state[3] * is_last(state), noise=0, more=[CHANCE]))
    assert [solver.solve(game).value for game in games] == [0.5] * len(games)


@pytest.mark.parametrize("noise", [0, 1])
def test_a_number_is_not_taken_for_chance(noise):
    mask = np.array([0, 1, 127])
    assert not has_chance(lock(lambda state: state[0] & mask[2] & 1, noise=noise))
    assert not has_chance(lock(lambda state: 0, noise=noise, more=[127]))


def test_dice_that_never_come_are_no_chance():
    result = solver.solve(lock(lambda state: CHANCE if state[0] > 99 else 0, noise=0))
    assert (result.outcome, result.plies) == ("win", 10)


def late_chance():
    return lock(lambda state: CHANCE if state[0] == 9 and state[1] == 0 else 0, noise=0)


@pytest.mark.parametrize(
    "verb",
    [
        lambda game: solver.Solver(game).solve().value,
        lambda game: solver.label(game, [game.initial]).values[0],
        lambda game: solver.solve_all(game).solve().value,
        lambda game: solver.Searcher(game).search(depth=10).value,
        lambda game: solver.count(game).total / 44,
    ],
)
def test_chance_that_a_brief_look_misses_is_found_on_the_way(verb, monkeypatch):
    monkeypatch.setattr(chance, "BRIEF", 8)
    monkeypatch.setattr(checks, "_QUICK_EFFORT", 8)
    assert not has_chance(game := late_chance())
    assert verb(game) == pytest.approx(0.5, abs=1e-5)


def test_so_is_its_stored_solution(monkeypatch):
    monkeypatch.setattr(chance, "BRIEF", 8)
    entries = solver.db.build(late_chance()).entries
    assert solver.solve(late_chance()).nodes == 0
    assert solver.db.verify(late_chance()).rederived == entries
    with pytest.raises(solver.InputError, match="outcome only cannot serve"):
        solver.solve(late_chance(), outcome_only=True)


def test_every_agent_learns_of_late_chance(monkeypatch):
    monkeypatch.setattr(chance, "BRIEF", 8)
    monkeypatch.setattr(checks, "_QUICK_EFFORT", 8)
    searcher = solver.Searcher(game := late_chance())
    solver.solve(game)
    assert searcher.search(depth=10).value == pytest.approx(0.5, abs=1e-5)
    with pytest.raises(solver.InputError, match="a certificate cannot serve"):
        solver.solve(late_chance(), certificate="unused")
    with pytest.raises(solver.InputError, match="size"):
        solver.solve(PIG, table="junk")


@pytest.mark.parametrize("noise", [0, 1])
def test_a_second_player_who_seldom_moves_has_a_match(noise):
    def player(state):
        return CHANCE if state[0] == 0 else int(state[0] == 9 and state[1] == 0)

    assert solver.match(lock(player, noise=noise), "random", "random", games=2).games == 2


def test_a_rare_cycle_makes_the_tree_infinite():
    def play(state, move):
        state[0] = -1 if move else min(state[0] + 1, 40)

    with pytest.raises(solver.LimitError, match="infinite; give a depth"):
        solver.count(dataclasses.replace(corridor(), play=play), samples=10)


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (partial(solver.solve, outcome_only=True), "a solve of the outcome only"),
        (partial(solver.solve, certificate="proof"), "a certificate"),
        (partial(solver.solve, checkpoint="folder"), "a checkpoint"),
        (partial(solver.solve, cluster="local"), "a cluster"),
        (partial(solver.solve, profile=True), "a profile"),
        (partial(solver.search, depth=2, algorithm="pvs"), "pvs"),
        (partial(solver.search, depth=2, turns=True), "a depth in turns"),
        (lambda game: (kernels := solver.compile(game)).solve(kernels.workspace()), "solve"),
        (lambda game: solver.solve_all(game).plies, "a solution's plies"),
    ],
)
def test_what_cannot_serve_chance_refuses_by_name(call, name):
    with pytest.raises(solver.InputError, match=f"^{name} cannot serve pig:6, which has chance"):
        call(PIG)


@pytest.mark.parametrize("setting", [{"repetition": solver.Repetition()}, {"counters": 1}])
def test_history_is_refused(setting):
    with pytest.raises(solver.RulesError, match=f"{next(iter(setting))} cannot serve a game with"):
        solver.solve(dataclasses.replace(PIG, **setting))


def test_random_rules_are_pointed_to_chance():
    game = dataclasses.replace(corridor(), score=lambda state: np.random.randint(2))
    with pytest.raises(solver.RulesError, match=r"uses randomness .* solver\.CHANCE"):
        solver.solve(game)


def test_a_solitaire_needs_no_chance():
    game = dataclasses.replace(small_game([(0, [1, 2]), -1, (0, [1, 3]), 1]), weight=None)
    assert not has_chance(game) and solver.solve(game).line == ("1", "1")


# Stored solutions.


def test_a_solution_is_stored_extended_and_looked_up(command):
    fresh = solver.solve(PIG, "0 3 2 first")
    later = command.json("db", "build", "pig:6", "--position", "4 4 0 second")
    whole = command.json("db", "build", "pig:6")
    assert later["entries"] < whole["entries"] == len(solver.solve_all(PIG))
    stored = solver.solve(PIG, "0 3 2 first")
    assert stored.nodes == 0 < fresh.nodes and stored.moves == pytest.approx(fresh.moves, abs=1e-12)
    assert command.json("db", "verify", "pig:6")["rederived"] == whole["entries"]
    assert [found.kind for found in solver.db.stored()] == ["expectations"]


@pytest.mark.parametrize("column", ["lower", "upper", "best"])
def test_verify_finds_a_wrong_entry(column):
    solver.db.build(PIG)
    spoil(StoredSolution(PIG), column, solver.read_position(PIG, "0 0 2 first"), lambda x: x + 1)
    table = StoredSolution(PIG).kind(PIG, [*StoredSolution(PIG).parts(Watch())])
    assert table.confirm(table.space, None) is None
    assert not solver.db.verify(PIG).passed


def test_a_changed_weight_never_meets_the_old_solution():
    even, uneven = (small_game([(CHANCE, [1, 2], [weight, 1]), -1, 1]) for weight in (1, 3))
    solver.db.build(even)
    assert (solver.solve(even).value, solver.solve(uneven).value) == (0, -0.5)


def test_format_1_always_opens(tmp_path):
    shutil.copytree(ROOT / "tests" / "fixtures" / "expectations-1", tmp_path / "databases")
    result = solver.solve(solver.load("pig:2"))
    assert result.nodes == 0 and result.value == pytest.approx(5 / 7, abs=1e-12)


def test_a_printed_result_reads_back(command):
    for moves in ("roll", "roll 4"):
        printed = command.text("solve", "pig:6", "--moves", moves)
        assert str(solver.read_position(PIG, printed)) == str(
            solver.read_position(PIG, moves=moves)
        )
