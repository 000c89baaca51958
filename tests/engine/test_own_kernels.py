"""Kernels as a kit: ours called with a depth and a window, and a user's run beside them."""

import dis
import inspect
import math
import pickle
import random
import runpy
import signal
import threading
from functools import partial

import numba
import numpy as np
import pytest

import solver
import solver.kernels
from solver import steps
from solver.core.values import as_fraction
from solver.kernels import alpha_beta

import oracles
from generated import designs
from generated.comparing import choose_cases, define
from generated.naive import Naive
from helpers import ROOT, random_game, run_python
from random_games import MARGINS, WINS, root

EXAMPLES = ROOT / "scripts" / "examples"
MY_FILE = EXAMPLES / "my_alpha_beta.py"
my_alpha_beta = runpy.run_path(str(MY_FILE))["my_alpha_beta"]
PROOF_NUMBERS = runpy.run_path(str(EXAMPLES / "proof_numbers.py"))
proof_numbers = partial(PROOF_NUMBERS["proof_numbers"], pool=PROOF_NUMBERS["new_pool"]())

TICTACTOE = solver.load("tictactoe")
FOR_FIRST_PLAYER = ("minimax", "depth_limited_minimax")
ESTIMATE_ONLY = ("quiesce", "star1")
# It is a step of ``null_window``, and searches nothing.
SEARCHES = [
    name
    for name, function in vars(solver.kernels).items()
    if getattr(function, "__module__", "") == "solver.kernels"
    and name != "enhanced_transposition_cutoffs"
]
slow = partial(pytest.param, marks=pytest.mark.slow)


def test_every_search_in_the_file_is_offered():
    kernels = solver.compile(TICTACTOE)
    assert len(SEARCHES) == 18 and all(callable(getattr(kernels, name)) for name in SEARCHES)


def test_the_textbook_kernels_use_only_public_steps():
    for name in [*SEARCHES[: SEARCHES.index("quiesce")], "expectiminimax"]:
        code = dis.get_instructions(inspect.unwrap(getattr(solver.kernels, name)))
        used = {step.argval for step in code if step.opname == "LOAD_GLOBAL"}
        assert used - {name, "float", "max", "min", "range"} <= {*steps.__all__}


def assert_is_fail_soft(result, value, alpha, beta):
    if result <= alpha:
        assert value <= result
    elif result >= beta:
        assert value >= result
    else:
        assert value == result


def check_search(name, search, game, work):
    """With and without a depth, and under random windows, against naive minimax."""
    parameters = inspect.signature(getattr(solver.kernels, name)).parameters
    chance, oracle = random.Random(name), oracles.Oracle()
    for seed in range(40):
        position, options = root(game, seed), {}
        value, most = oracle.value(position), game.max_score
        if name in ESTIMATE_ONLY or ("depth" in parameters and game.heuristics and seed % 2):
            options = {"depth": seed % 5} if "depth" in parameters else {}
            value, most = as_fraction(oracles.estimate(position, options.get("depth", 0))), 1
        beta = chance.choice([chance.randint(-most, most + 1), chance.uniform(-most, most)])
        alpha = beta - chance.choice([0.5, 1, 3, math.inf])
        if "alpha" not in parameters:
            beta = math.ceil(beta) if "beta" in parameters else math.inf
            alpha = beta - 1 if "beta" in parameters else -math.inf
        options |= {n: v for n, v in (("alpha", alpha), ("beta", beta)) if n in parameters}
        if "horizon" in parameters:
            lower = search(work, position, **options, attacker=1 - 2 * position.player, horizon=9)
            assert lower <= value and (lower >= beta) == (value >= beta)
        else:
            side = 1 - 2 * position.player if name in FOR_FIRST_PLAYER else 1
            assert_is_fail_soft(side * search(work, position, **options), value, alpha, beta)


QUICK = ("alpha_beta", "null_window")


@pytest.mark.parametrize("name", [n if n in QUICK else slow(n) for n in SEARCHES if n != "perft"])
def test_a_depth_and_a_window(name):
    for game in (MARGINS, WINS)[: 1 if name in ESTIMATE_ONLY else 2]:
        kernels = solver.compile(game)
        check_search(name, getattr(kernels, name), game, kernels.workspace())


@pytest.mark.slow
@pytest.mark.parametrize("name", SEARCHES)
def test_every_search_from_compiled_code_and_as_a_copy(name, tmp_path):
    (tmp_path / "copy.py").write_text(inspect.getsource(solver.kernels))
    kernels = solver.compile(MARGINS)
    search = getattr(kernels, name)
    copy = kernels.bind(runpy.run_path(str(tmp_path / "copy.py"))[name])
    values = {"depth": 4, "alpha": -0.5, "beta": 1, "attacker": 1, "horizon": 5}
    arguments = tuple(values[each] for each in [*inspect.signature(search.py_func).parameters][2:])
    compiled = numba.njit(lambda work, state: search(work, state, *arguments))
    for seed in range(0, 20, 2):
        found = set()
        for call in (search, copy, lambda work, state, *_: compiled(work, state)):
            kernels.table.clear()
            work = kernels.workspace()
            found.add((call(work, root(MARGINS, seed).state, *arguments), int(work.nodes)))
        assert len(found) == 1


@pytest.mark.parametrize("table", [64, "1MB"])
def test_a_users_alpha_beta_visits_our_nodes(table):
    assert len(MY_FILE.read_text().splitlines()) < 30
    for game in (MARGINS, WINS):
        kernels = solver.compile(game, table=table)
        work, mine = kernels.workspace(), kernels.bind(my_alpha_beta)
        check_search("table_alpha_beta", mine, game, work)
        for seed in range(40):
            found = set()
            for search in (mine, kernels.table_alpha_beta):
                kernels.table.clear()
                found.add((search(work, root(game, seed), seed % 8 or None), int(work.nodes)))
            assert len(found) == 1


def test_a_users_kernel_in_every_tool(command):
    for seed in range(10):
        ours, mine = (
            solver.search(MARGINS, root(MARGINS, seed), depth=5, algorithm=algorithm)
            for algorithm in ("table-alpha-beta", my_alpha_beta)
        )
        assert (mine.value, mine.line, mine.nodes) == (ours.value, ours.line, ours.nodes)
        assert not mine.exact and mine.outcome is None  # Nothing vouches for a user's kernel.

    both = ["table-alpha-beta", my_alpha_beta]
    runs = solver.sweep(MARGINS, depth=5, algorithms=both, tables="1MB", policies="always").runs
    assert [run.algorithm for run in runs] == ["table-alpha-beta", "my_alpha_beta"]
    assert runs[0].nodes == runs[1].nodes and runs[0].hit_rate == runs[1].hit_rate > 0

    named = f"{MY_FILE}:my_alpha_beta"
    found = command.json("search", "tictactoe", "--depth", 4, "--algorithm", named)
    assert found["best_move"] == "5"
    played = solver.match(
        TICTACTOE,
        f"depth=9,algorithm={named}",
        solver.agent(TICTACTOE, "depth=9", algorithm=both[1]),
    )
    assert played.wins == played.losses and played.draws > 0


@pytest.mark.slow
def test_a_users_kernel_against_theory(tmp_path):
    timings = solver.time_against_theory(
        "kalah:3,2",
        algorithm=[my_alpha_beta, "table-alpha-beta"],
        seconds=60,
        plot=tmp_path / "a.svg",
    )
    trials = timings.rows[0].trials
    assert trials["my_alpha_beta"].nodes == trials["table-alpha-beta"].nodes
    assert {trial.value for trial in trials.values()} == {4} and "my_alpha_beta" in str(timings)


WIN_LOSS = [
    design
    for design in map(designs.design_of, range(300))
    if design.final_score == 1 and define(design)["game"].is_win_loss
]


@pytest.mark.parametrize(
    "design", [*WIN_LOSS[:4], *map(slow, WIN_LOSS[4:40])], ids=lambda design: str(design.seed)
)
def test_proof_numbers_agree_with_solve(design):
    names = define(design)
    game = names["game"]
    kernels, prover = solver.compile(game), solver.Solver(game, threads=1)
    search, work = kernels.bind(proof_numbers), kernels.workspace()
    for case in choose_cases(design, Naive(game), names["start"]):
        state = np.array(case.cells, game.initial.dtype).reshape(game.initial.shape)
        position = solver.read_position(game, state, moves=case.moves)
        assert search(work, position) == prover.solve(position).value, case


def test_proof_numbers_in_a_sweep_and_a_search():
    game, searches = solver.load("tictactoe"), [proof_numbers, "alpha-beta", "solve"]
    found = solver.sweep(game, "XO.......", algorithms=searches, tables="1MB", policies="always")
    assert found.depth is None
    assert [(run.algorithm, run.value) for run in found.runs] == [
        (name, 1) for name in ("proof_numbers", "alpha-beta", "solve")
    ]
    result = solver.search(game, "XO.......", algorithm=proof_numbers)
    assert (result.value, result.exact) == (1, False) and result.best_move in "457"


def faulty(work, node, mistake, weight, notes):
    """Each ``mistake`` is in the table below. They are in one kernel to share a compilation."""
    count = 0 if mistake == 1 else steps.list_moves(work, node)
    notes[0] = node.state.sum()
    if mistake in (1, 2, 3):
        steps.make_child(work, node, -1 if mistake == 3 else count)
    elif mistake == 4:
        first, second = steps.make_child(work, node, 0), steps.make_child(work, node, 1)
        steps.list_moves(work, first)
        steps.list_moves(work, second)
        steps.make_child(work, first, 0)
    elif mistake == 5:
        return 1 + faulty(work, node, mistake, weight, notes)
    elif mistake == 6:
        notes[len(notes)] = 0
    elif mistake == 7:
        steps.store(work, node, 0, 0)
    elif mistake == 8:
        steps.probe(work, node, 0)
        steps.store(work, node, 0, 10**10)
    elif mistake == 9:
        steps.note_best(work, node, node)
    elif mistake == 10:
        return work.tree[node.ply + 1, 10**6].lower
    elif mistake == 11:
        while True:
            steps.make_child(work, node, 0)
    elif mistake == 12:
        return 1 // notes[1]
    elif mistake in (13, 14, 15):
        work.moves[node.ply, 0] = (10_000_000, -1, 0)[mistake - 13]  # The last is a taken cell.
        steps.make_child(work, node, 0)
    elif mistake == 16:
        node.state[0] ^= 2
        steps.make_child(work, node, 0)
    elif mistake == 17:
        child = steps.make_child(work, node, 0)
        child.state[:] = 100
        steps.list_moves(work, child)
    elif mistake == 18:
        node.state[0] ^= 2
    elif mistake == 19:
        steps.probe(work, node, 0)
        node.table_move = -1
        steps.store(work, node, 0, 0)
    return weight * count


MISTAKES = {
    **dict.fromkeys((1, 2, 3), "make_child takes a slot"),
    4: "list them again",
    5: "RecursionError",
    **dict.fromkeys((6, 10), "IndexError"),
    7: "probed before",
    8: "whole number",
    9: "one of its children",
    12: "ZeroDivisionError",
    **dict.fromkeys((13, 14, 15), "may only reorder"),
    **dict.fromkeys((16, 17, 18), "state was changed"),
    19: "table_move",
}


def test_a_mistake_in_a_kernel_is_an_error_and_leaves_no_trace():
    kernels, notes = solver.compile(TICTACTOE), np.zeros(2, np.int32)
    work, search = kernels.workspace(), kernels.bind(faulty)
    position = solver.read_position(TICTACTOE, "X........")
    for mistake, message in MISTAKES.items():
        with pytest.raises(solver.InputError, match=f"the kernel faulty raised.*{message}"):
            search(work, position, mistake, 0.5, notes)
        assert search(work, position, 0, weight=0.3, notes=notes) == 2.4
    assert notes[0] == position.state.sum() != 0


@pytest.mark.parametrize(
    "statement",
    [
        "node.count = 200",
        "node.listed_count += 1",
        "node['ply'] += 1",
        "setattr(node, 'slot', 3)",
        "work.table.address = 8",
        "work['table']['buckets'] = 1 << 40",
        "work.stop = work.stack_floor = 8",
        "alias = work.path; alias[0] = 1",
        "work['layers'][0, 0] = 8",
        "(lambda: work.listed_moves.fill(99))()",
        "getattr(work, 'queue')[0, 0] = 8",
        "node[0] = 3",
        "work.tree[1, 0].ply = 7",
    ],
)
def test_a_kernel_may_not_write_what_the_steps_rely_on(statement):
    scope = {"steps": steps, "__name__": "mine"}
    exec(f"def mine(work, node):\n {statement}\n return steps.final_score(work, node)", scope)
    kernels = solver.compile(TICTACTOE)
    with pytest.raises(solver.InputError, match=r"^[^\n]*(may not|count|'setattr')[^\n]*$"):
        kernels.bind(scope["mine"])(kernels.workspace())
    if "node.count" not in statement:  # A picture runs the kernel as plain Python.
        with pytest.raises(solver.InputError, match=r"^[^\n]*may not[^\n]*$"):
            solver.tree(TICTACTOE, "XX.OO.XO.", algorithm=scope["mine"])


def test_a_helper_may_not_write_them_either():
    def forget(nodes):
        nodes["ply"][0, 0] = 9

    kernels = solver.compile(TICTACTOE)
    with pytest.raises(solver.InputError, match=r"^forget may not set the field ply[^\n]*$"):
        kernels.bind(lambda work, node: forget(work.tree) or 0)(kernels.workspace())

    def apply(function, work):
        return function(work)

    def passing(work, node):
        return apply(lambda each: each.path[0], work)

    with pytest.raises(solver.InputError, match="may not use the field path"):
        kernels.bind(passing)(kernels.workspace())


def test_a_users_own_record_may_have_fields_named_as_ours():
    def noting(work, node, notes):
        notes[0].ply = node.ply + 4
        notes[0]["path"][1] = 5
        return notes[0].ply + notes[0].path[1]

    notes = np.zeros(1, (np.record, [("ply", np.int64), ("path", np.int64, 2)]))
    kernels = solver.compile(TICTACTOE)
    assert kernels.bind(noting)(kernels.workspace(), None, notes) == 9


def test_a_kernel_may_reorder_its_moves():
    def backwards(work, node, depth, shift):
        count, best = steps.list_moves(work, node), -steps.INFINITY
        if count == 0:
            return steps.side(node) * steps.final_score(work, node)
        moves = work.moves[node.ply]
        for slot in range(count // 2):
            moves[slot], moves[count - 1 - slot] = moves[count - 1 - slot] + shift, moves[slot]
        for slot in range(count):
            child = steps.make_child(work, node, slot)
            value = child.sign * backwards(work, child, depth, shift)
            if value > best:
                best = value
                steps.note_best(work, node, child)
        return best

    for tool, best_of in [
        (solver.search, lambda r: r.best_move),
        (solver.tree, lambda t: t.line[0]),
    ]:
        run = partial(tool, TICTACTOE, "XX.OO.XO.", depth=3)
        assert best_of(run(algorithm=partial(backwards, shift=0))) == "3"
        with pytest.raises(solver.InputError, match="may only reorder"):
            run(algorithm=partial(backwards, shift=1000))


def test_ctrl_c_stops_a_kernel_that_never_asks():
    kernels, notes = solver.compile(TICTACTOE), np.zeros(2, np.int32)
    work, search = kernels.workspace(), kernels.bind(faulty)
    assert search(work, None, 0, 1.0, notes) == 9
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        search(work, None, 11, 1.0, notes)
    assert search(work, None, 0, 1.0, notes) == 9


@pytest.mark.slow
def test_runaway_recursion_under_compiled_code():
    kernels = solver.compile(TICTACTOE)
    search = kernels.bind(faulty)
    compiled = numba.njit(lambda work, state, n: search(work, state, n, 2.0, np.zeros(2, np.int32)))
    assert compiled(kernels.workspace(), TICTACTOE.initial, 0) == 18
    with pytest.raises(RecursionError):
        compiled(kernels.workspace(), TICTACTOE.initial, 5)


def test_what_is_no_kernel_is_refused_in_one_line():
    def moved(work, node):
        node.ply += 1

    def misspelt(work, node):
        return steps.final_score(work, node) + node.depth

    def swapped(work, node):
        return steps.make_child(work, 0, node)

    def needy(work, node, pool):
        return steps.final_score(work, node)

    kernels = solver.compile(TICTACTOE)
    work, search = kernels.workspace(), partial(solver.search, TICTACTOE, depth=2)
    for call, message in [
        (lambda: kernels.bind(3), "plain function"),
        (lambda: kernels.bind(lambda state: 0), "a workspace, a node"),
        (lambda: kernels.bind(lambda work, node, *rest: 0), "plain parameters"),
        (lambda: kernels.bind(moved)(work), "may not set"),
        (lambda: kernels.bind(misspelt)(work), "in misspelt, .* no field 'depth'"),
        (lambda: kernels.bind(swapped)(work), r"line \d+: in swapped, .*make_child"),
        (lambda: kernels.bind(needy)(work), "needs 'pool'"),
        (lambda: kernels.bind(needy)(work, None, [1]), "NumPy array"),
        (lambda: kernels.alpha_beta(work, alpha=1, beta=1), "below beta"),
        (lambda: kernels.alpha_beta(work, alpha=math.nan), "below beta"),
        (lambda: kernels.alpha_beta(work, gamma=1), "takes only"),
        (lambda: kernels.perft(work), "depth"),
        (lambda: search(algorithm=needy), "functools.partial"),
        (lambda: search(algorithm=solver.kernels.perft), "finds no value"),
        (lambda: search(algorithm=solver.kernels.null_window), "only a bound"),
        (lambda: search(algorithm=f"{MY_FILE}:absent"), "no kernel named"),
        (lambda: solver.sweep(TICTACTOE, depth=2, algorithms=proof_numbers), "takes no depth"),
        (lambda: solver.kernels.alpha_beta(TICTACTOE), r"kernels\.bind\(alpha_beta\)"),
        (lambda: numba.njit(lambda n: alpha_beta(n, n))(0), r"kernels\.bind\(alpha_beta\)"),
    ]:
        with pytest.raises(solver.InputError, match=message) as refusal:
            call()
        assert "\n" not in str(refusal.value)


def test_an_imported_kernel_runs_on_a_workspace():
    work = solver.compile(TICTACTOE).workspace()
    assert (alpha_beta(work, TICTACTOE.initial), work.nodes) == (0, 18_297)


def test_the_table_by_position():
    kernels, oracle = solver.compile(MARGINS), oracles.Oracle()
    work, table = kernels.workspace(), kernels.table
    position = next(each for each in map(partial(root, MARGINS), range(9)) if len(each.moves) > 2)
    assert table.probe(position) is None and table.probe(position, depth=3) is None

    value = kernels.table_alpha_beta(work, position)
    assert table.probe(position) == (value, value) == (oracle.value(position),) * 2
    estimate = kernels.table_alpha_beta(work, position, 3)
    assert table.probe(position, 3) == (estimate, estimate) and table.probe(position, 2) is None

    # The textbook kernels believe what is stored, and a proof does not.
    child = next(each for each in map(position.play, position.moves) if each.moves)
    lie = 20 if child.player == position.player else -20
    table.store(child, lie, lie)
    assert table.probe(child) == (lie, lie)
    assert kernels.table_alpha_beta(work, position) == 20 != value
    assert kernels.solve(work, position) == value

    table.store(position, -1, 0.25, depth=7)
    assert table.probe(position, 7) == (-1, 0.25)
    assert np.array_equal(pickle.loads(pickle.dumps(table)).array, table.array)
    for call in (lambda: table.store(position, 1, 0), lambda: solver.Table().probe(position)):
        with pytest.raises(solver.InputError):
            call()


def test_a_solves_table_by_position():
    table, game = solver.Table("1MB"), solver.load("kalah:3,3")
    value = solver.solve(game, table=table, database=0).value
    lower, upper = table.probe(solver.read_position(game))
    assert lower <= value <= upper and (lower, upper) != (-18, 18)


def test_a_users_kernel_never_shares_a_table_with_a_search_that_is_trusted():
    table = solver.Table("1MB")
    solver.search(MARGINS, depth=2, algorithm=my_alpha_beta, table=table)
    with pytest.raises(solver.InputError, match="served other"):
        solver.search(MARGINS, depth=2, algorithm="table-alpha-beta", table=table)


@pytest.mark.slow
def test_an_edited_proof_misleads_no_true_one(tmp_path):
    source = inspect.getsource(solver.kernels)
    (tmp_path / "copy.py").write_text(source.replace("range(queued)", "range(min(1, queued))"))
    kernels, oracle = solver.compile(MARGINS), oracles.Oracle()
    hasty = kernels.bind(runpy.run_path(str(tmp_path / "copy.py"))["solve"])
    roots, work = [root(MARGINS, seed) for seed in range(20)], kernels.workspace()
    values = [*map(oracle.value, roots)]
    assert [hasty(work, position) for position in roots] != values
    assert [solver.solve(MARGINS, each, table=kernels.table).value for each in roots] == values


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n in SEARCHES if n not in ("perft", *ESTIMATE_ONLY)])
def test_every_search_with_hooks_and_a_database(name):
    game, oracle = solver.load("kalah:2,3"), oracles.Oracle()
    kernels = solver.compile(game, database=6)
    search, work = getattr(kernels, name), kernels.workspace()
    for position in (each for seed in range(5) for each in random_game(game, seed)):
        value, side = oracle.value(position), 1 - 2 * position.player
        options = {"beta": value} if name.startswith("null") else {}
        options |= {"attacker": side, "horizon": 99} if name.endswith("to_horizon") else {}
        assert search(work, position, **options) == value * side ** (name in FOR_FIRST_PLAYER)


def test_the_hooks_are_compiled():
    kernels, state = solver.compile(MARGINS), root(MARGINS, 3).state
    compiled = numba.njit(lambda state: (kernels.key(state), kernels.heuristic(state)))
    assert compiled(state) == (MARGINS.key(state), MARGINS.heuristics["noise"](state))
    assert kernels.bounds is None


LEAVES = """
from unittest import mock
import solver
from solver import steps

def leaves(work, node):
    count, total = steps.list_moves(work, node), 0
    for slot in range(count):
        total += leaves(work, steps.make_child(work, node, slot))
    return total if count else {}

def run():
    kernels = solver.compile(solver.load("tictactoe"))
    with mock.patch("solver.jit.compiler.announce") as announce:
        print(kernels.bind(leaves)(kernels.workspace(), "XOXO....."), announce.called)

run()
"""


def test_only_an_edited_kernel_is_compiled_again(notebook):
    ends = sum(
        not position.moves for position in walk(solver.read_position(TICTACTOE, "XOXO....."))
    )
    first, second = (random.randrange(1 << 30) for _ in range(2))  # Unseen by any earlier run.
    assert notebook(LEAVES.format(first)) == f"{ends * first} True"
    assert notebook("\n\n" + LEAVES.format(first)) == f"{ends * first} False"
    assert notebook(LEAVES.format(second)) == f"{ends * second} True"
    run_python("-c", LEAVES.format(1))  # Another process finds it on disk.
    assert run_python("-c", LEAVES.format(1)) == f"{ends} False\n"


def walk(position):
    yield position
    for name in position.moves:
        yield from walk(position.play(name))


def test_a_users_kernel_with_the_jit_off():
    script = (
        "import runpy, solver\n"
        f"mine = runpy.run_path({str(MY_FILE)!r})['my_alpha_beta']\n"
        "kernels = solver.compile(solver.load('kalah:3,2'))\n"
        "print(kernels.bind(mine)(kernels.workspace()), kernels.table.probe(None))"
    )
    assert run_python("-c", script, NUMBA_DISABLE_JIT=1) == "4 (4, 4)\n"
