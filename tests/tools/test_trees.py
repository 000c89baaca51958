"""Tree pictures, against the compiled kernels and a textbook's alpha-beta."""

import contextlib
import dataclasses
import json
import math
import random
import runpy
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest

import solver
from solver import kernels, steps
from solver.binding.binding import Binding
from solver.core.values import INFINITY
from solver.engine.algorithms import ALGORITHMS
from solver.engine.resources import Resources
from solver.engine.threads import Team
from solver.support.watch import Watch
from solver.tools.trees.parsing import parse_tree

from helpers import ROOT, output_of, random_game, reference, run_python, start_python
from oracles import Oracle
from random_games import MARGINS, WINS, root

EXAMPLE = reference("boards")["alpha_beta_example"]


def leaves(picture):
    return [node for node in picture.walk() if not node.children]


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_the_textbook_example():
    picture = solver.tree(EXAMPLE["tree"])
    assert picture.algorithm == "alpha-beta"
    pruned = [place for place, leaf in enumerate(leaves(picture)) if leaf.kind == "pruned"]
    assert (picture.value, pruned) == (EXAMPLE["value"], EXAMPLE["pruned_leaves_from_zero"])
    drawn = ElementTree.fromstring(picture.svg()).findall("{*}g[@class='pruned']")
    values = [box[1].text for box in drawn if box[1].get("font-size") == "14"]
    assert values == ["5", "9", "9", "8", "6"]
    assert "min ≤ 4 (5, ∞)" in str(picture)
    assert (ROOT / "docs/guide/alpha-beta.svg").read_text("utf-8") == picture.svg()


def random_tree(chance, leaf, depth):
    if depth < 4 and (depth == 0 or chance.random() < 0.2):
        return leaf()
    return [random_tree(chance, leaf, depth - 1) for _ in range(chance.randint(1, 3))]


def minimax(item, is_max):
    if not isinstance(item, list):
        return item
    return (max if is_max else min)(minimax(child, not is_max) for child in item)


def textbook_windows(item, is_max, alpha, beta):
    yield alpha, beta
    for child in item if isinstance(item, list) else ():
        yield from textbook_windows(child, not is_max, alpha, beta)
        value = minimax(child, not is_max)
        alpha, beta = (max(alpha, value), beta) if is_max else (alpha, min(beta, value))
        if alpha >= beta:
            break


def assert_true(node, value):
    holds = {"exact": value == node.value, "lower": value >= node.value}
    assert holds.get(node.bound, value <= node.value)


def assert_all_true(node, item, is_max):
    if node.kind != "pruned":
        assert_true(node, minimax(item, is_max))
        for child in node.children:
            assert_all_true(child, item[int(child.move) - 1], not is_max)


@pytest.mark.parametrize("seed", range(12))
def test_random_lists(seed):
    chance = random.Random(seed)
    unit = (1, 0.1, 10**20)[seed % 3]
    nested = random_tree(chance, lambda: chance.randint(-9, 9) * unit, 4)
    for algorithm in (*ALGORITHMS, "solve"):
        picture = solver.tree(nested, algorithm=algorithm)
        assert (picture.value, picture.exact) == (minimax(nested, True), True)
        assert minimax(nested[int(picture.line[0]) - 1], False) == picture.value
        for top in picture.roots:
            assert_all_true(top, nested, True)
    windows = [node.window for node in solver.tree(nested).walk() if node.kind != "pruned"]
    assert windows == [*textbook_windows(nested, True, -math.inf, math.inf)]


QUICK = [("tictactoe", "pvs", 5)]
SLOW = [("kalah:4,3", name, 4) for name in ALGORITHMS] + [
    ("tictactoe", "table-minimax", 4),
    ("tictactoe", "table-alpha-beta", 5),
    *((name, "pvs", 2) for name in ("chess", "checkers", "connect4", "go:3,3")),
]


@pytest.mark.parametrize(
    ("name", "algorithm", "depth"),
    QUICK + [pytest.param(*case, marks=pytest.mark.slow) for case in SLOW],
)
def test_it_is_the_compiled_search(name, algorithm, depth):
    game = solver.load(name)
    for position in random_game(game, seed=1, max_plies=12):
        picture = solver.tree(game, position, depth=depth, algorithm=algorithm)
        result = solver.search(game, position, depth=depth, algorithm=algorithm)
        for fact in ("value", "exact", "nodes", "line"):
            assert getattr(picture, fact) == getattr(result, fact), (position, fact)


def naive_value(position, mover):
    if position.is_over:
        return np.sign(position.score) * (1 - 2 * mover)
    values = [naive_value(position.play(move), mover) for move in position.moves]
    return max(values) if position.player == mover else min(values)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    ("name", "position"), [("tictactoe", "XOXO.X..."), ("kalah:3,2", "1 2 1 3 0 1 1 3 2")]
)
def test_every_value_is_for_the_mover_at_the_root(name, position, algorithm):
    picture = solver.tree(solver.load(name), position, depth=30, algorithm=algorithm)
    assert picture.exact
    for node in picture.walk():
        if node.kind != "pruned" and not any(n.kind == "horizon" for n in node.walk()):
            assert_true(node, naive_value(node.position, mover=1))


def test_a_table_hit_is_a_position_searched_before():
    game = solver.load("tictactoe")
    picture, seen, hits = solver.tree(game, "XOXO.X...", algorithm="table-minimax"), set(), 0
    for node in picture.walk():
        hits += node.kind == "table"
        assert (node.kind == "table") == (str(node.position) in seen and not node.position.is_over)
        seen.add(str(node.position))
    assert hits == str(picture).count("table hit") > 0


def late_positions(name, last):
    game = solver.load(str(ROOT / "scripts/examples" / name) if ".py" in name else name)
    return [position for seed in range(3) for position in random_game(game, seed)[-last:]]


def assert_is_the_compiled_proof(position):
    picture = solver.tree(position.game, position, algorithm="solve")
    binding, watch = Binding(position.game), Watch(progress=False)
    team = Team(binding, Resources(binding, "16MB", 0, 1), 1)
    with team.ready(watch):
        team.open(position)
        team.close_bounds(-INFINITY, INFINITY, watch)
    entered = sum(node.window is not None for node in picture.walk())
    assert picture.nodes == entered == team.nodes, position
    session = solver.Solver(position.game, table="16MB", database=0, threads=1)
    result = session.solve(position)
    assert (picture.value, picture.exact, picture.depth) == (result.value, True, None)
    for child in map(position.play, picture.line):
        assert (
            session.solve(child).value * (-1) ** (child.player != position.player) == result.value
        )
    assert not result.plies or f" at {result.plies}." in picture.summary()
    assert texts(picture.svg())
    return picture


def assert_every_claim_is_true(picture):
    """Each value or bound with its distance, and that no move is left out."""
    oracle, mover = Oracle(), picture.roots[0].position.player

    def worth(value, ply):
        return value * (1000 - ply * picture.roots[0].position.game.is_win_loss)

    def check(node, ply):
        if node.value is not None:
            value, plies = oracle.result(node.position)
            value *= 1 if node.position.player == mover else -1
            assert_true(node, value)
            if " at " in node.value_text:
                claimed = worth(node.value, int(node.value_text.split()[-1]))
                assert_true(dataclasses.replace(node, value=claimed), worth(value, ply + plies))
        if node.kind == "searched":
            assert sorted(child.move for child in node.children) == sorted(node.position.moves)
        assert node.kind != "end" or node.position.is_over
        for child in node.children:
            check(child, ply + 1)

    for top in picture.roots:
        check(top, 0)


@pytest.mark.parametrize("game", [MARGINS, WINS], ids=["margins", "wins"])
def test_proofs_of_users_games_with_extra_turns(game):
    kinds = set()
    for seed in range(12):
        picture = assert_is_the_compiled_proof(root(game, seed))
        assert_every_claim_is_true(picture)
        kinds |= {node.kind for node in picture.walk()}
    assert kinds >= {"searched", "end", "etc", "pruned"}


@pytest.mark.parametrize(
    ("name", "last"),
    [("tictactoe", 6), ("kalah:3,2", 6)]
    + [
        pytest.param(name, 6, marks=pytest.mark.slow)
        for name in ("connect4:4,4", "dots.py:2,2", "othello.py:4,4", "nim.py", "hex.py:3")
    ],
)
def test_proofs_with_and_without_hooks(name, last):
    for position in late_positions(name, last):
        assert_every_claim_is_true(assert_is_the_compiled_proof(position))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "position"),
    [("go:2,2", None), ("go:1,3,komi=0.5", None), ("chess", "k7/8/2K5/8/8/8/8/7R w - - 0 1")],
)
def test_proofs_with_repetition(name, position):
    assert_is_the_compiled_proof(solver.read_position(solver.load(name), position))


def test_a_proof_to_a_horizon_is_in_points():
    picture = solver.tree(solver.load("go:1,4,komi=0.5"), algorithm="solve")
    assert picture.value == 3.5
    assert {node.value for node in picture.walk() if node.kind == "horizon"} == {None}
    assert "? horizon" in str(picture) and "guess" not in str(picture) + picture.svg()


def test_a_board_of_words_is_hashed_in_plain_python():
    position = late_positions("dots.py:2,2", 4)[0]
    picture = solver.tree(position.game, position, depth=9, algorithm="table-alpha-beta")
    assert picture.value == np.sign(Oracle().value(position))


def test_a_proof_that_is_too_deep():
    def moves(state, out):
        out[0] = 1
        return int(state[0] < 2000)

    def play(state, move):
        state[0] += 1

    corridor = solver.Game(
        name="corridor",
        initial=np.zeros(1, np.int64),
        player=lambda state: state[0] % 2,
        moves=moves,
        play=play,
        score=lambda state: 1,
        max_moves=1,
        max_plies=2000,
    )
    with pytest.raises(solver.LimitError, match=r"100 levels.*a later position"):
        solver.tree(corridor, algorithm="solve")


MY_ALPHA_BETA = f"{ROOT / 'scripts/examples/my_alpha_beta.py'}:my_alpha_beta"


def drawn(picture):
    return picture.value, picture.depth, picture.nodes, picture.as_dict()["roots"]


@pytest.mark.parametrize(
    ("subject", "depth"),
    [("tictactoe", 4), ("tictactoe", None), ("kalah:3,2", 5), (EXAMPLE["tree"], None)],
)
def test_a_users_copy_of_our_kernel_has_our_picture(subject, depth):
    subject = solver.load(subject) if isinstance(subject, str) else subject
    theirs = solver.tree(subject, depth=depth, algorithm=MY_ALPHA_BETA)
    assert drawn(theirs) == drawn(solver.tree(subject, depth=depth, algorithm="table-alpha-beta"))
    assert (theirs.algorithm, theirs.exact) == ("my_alpha_beta", False)


def triangle(number):
    return number + triangle(number - 1) if number else 0


def backwards(work, node, beta, alpha, unused=1):
    """Alpha-beta to the end, with the moves and the window in another order, and a helper."""
    steps.visit(work, node)
    count, best = steps.list_moves(work, node), -steps.INFINITY
    if count == 0:
        return steps.side(node) * steps.final_score(work, node) + triangle(2) - 3
    for slot in range(count - 1, -1, -1):
        child = steps.make_child(work, node, slot=slot)
        low, high = steps.window(child, max(alpha, best), beta)
        best = max(best, child.sign * backwards(work, child, alpha=low, beta=high))
        if best >= beta:
            break
    return best


def each_move_in_full(work, node):
    steps.visit(work, node)
    count, best = steps.list_moves(work, node), -steps.INFINITY
    for slot in range(count):
        child = steps.make_child(work, node, slot)
        value = child.sign * backwards(work, child, steps.INFINITY, -steps.INFINITY)
        if value > best:
            best = value
            steps.note_best(work, node, child)
    return best if count else steps.side(node) * steps.final_score(work, node)


@pytest.mark.parametrize("kernel", [backwards, each_move_in_full])
def test_a_users_kernel_that_searches_to_the_end(kernel):
    for seed in range(6):
        position = root(MARGINS, seed)
        picture = solver.tree(MARGINS, position, algorithm=kernel)
        assert (picture.value, picture.depth) == (Oracle().value(position), None)
        assert sum(node.value is not None for node in picture.walk()) == picture.nodes
        assert all(Oracle().after(position, move)[0] == picture.value for move in picture.line)
        assert_every_claim_is_true(picture)


def test_a_kernel_that_hands_its_node_to_another():
    def two_stages(work, node, depth, alpha, beta):
        if node.ply == 1:
            return kernels.alpha_beta(work, node, depth, alpha, beta)
        steps.visit(work, node)
        steps.list_moves(work, node)
        return -two_stages(work, steps.make_child(work, node, 0), depth - 1, -beta, -alpha)

    picture = solver.tree([[[1, 2], [3, 4]], 9], algorithm=two_stages)
    assert [(node.kind, node.value) for node in picture.walk()] == [
        *[("searched", 2)] * 3,
        *[("end", 1), ("end", 2), ("searched", 3), ("end", 3), ("pruned", 4), ("pruned", 9)],
    ]


def test_a_best_first_kernel_is_drawn_from_its_visits():
    example = runpy.run_path(str(ROOT / "scripts/examples/proof_numbers.py"))
    kernel = partial(example["proof_numbers"], pool=example["new_pool"](2000))
    for position in [root(WINS, seed) for seed in range(8)] + late_positions("tictactoe", 4):
        picture = solver.tree(position.game, position, algorithm=kernel)
        assert picture.value == Oracle().value(position)
        assert_every_claim_is_true(picture)
        assert all((node.kind == "end") == node.position.is_over for node in picture.walk())
        assert texts(picture.svg())
    assert "? horizon" in str(solver.tree(position.game, "XO..X....", algorithm=kernel))


@pytest.mark.parametrize(
    ("body", "options", "complaint"),
    [
        ("1 // 0", [], "the kernel mine raised ZeroDivisionError"),
        ("steps.make_child(work, node, 99)", [], "make_child takes a slot"),
        ("mine(work, node)", [], "RecursionError"),
        ("pass", [], "mine has no tree to draw"),
        ("while steps.visit(work, node): pass", [], "at most 5,000 nodes"),
        ("pass", ["--depth", "2"], "no depth"),
    ],
)
def test_a_faulty_kernel(command, tmp_path, body, options, complaint):
    lines = ["from solver import steps", "def mine(work, node):", f"    {body}"]
    file = tmp_path / "kernel.py"
    file.write_text("\n".join([*lines, "    return steps.final_score(work, node)"]))
    assert complaint in command.error("tree", "tictactoe", "--algorithm", f"{file}:mine", *options)


def test_it_compiles_nothing(tmp_path):
    script = (
        "import solver, solver.jit.compiler as c; "
        "print(solver.tree(solver.load('connect4')).depth, len(c._units), len(c._helpers))"
    )
    assert run_python("-c", script, NUMBA_CACHE_DIR=tmp_path).split() == ["2", "0", "0"]


def test_labels_stay_text():
    picture = solver.tree({"<b>": 1, "&\x1b\x00\ud800": {"</svg><script>": 2}})
    assert {"<b>", "&???", "</svg><script>"} <= {*texts(picture._repr_svg_().encode())}
    assert "<b>" not in picture._repr_html_() and "\x1b" not in str(picture)


def test_the_command(command, tmp_path):
    source, output = tmp_path / "tree.JSON", tmp_path / "tree.svg"
    source.write_text('{"left": [3, 12.5], "right": [2, 4]}', "utf-16")
    found = command.json("tree", source, "--output", output)
    assert (found["value"], found["line"], found["nodes"]) == (3, ["left", "1"], 6)
    right = found["roots"][0]["children"][1]
    assert (right["value"], right["bound"], right["window"]) == (2, "upper", [3, None])
    assert "12.5" in texts(output.read_bytes())
    assert "guess" in command.text("tree", "kalah:6,4", "--moves", "3", "--depth", "2")
    deepest = "[" * 100 + "1" + "]" * 100
    assert command.json("tree", deepest, "--output", output)["nodes"] == 101


def test_a_terminal_without_unicode():
    child = start_python("-m", "solver", "tree", "[[3,12],[2,4]]", PYTHONIOENCODING="ascii")
    assert "min <= 2 (3, inf)" in output_of(child)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["[" * 101 + "1" + "]" * 101], "nested at most 100"),
        (["[" * 100_000], "nested at most 100"),
        ([json.dumps([[1] * 100] * 100)], "at most 5,000 nodes"),
        (["[" + "1," * 1_000_000 + "1]"], "2,000,000 characters"),
        (["[" + "9" * 5000 + "]"], "too many digits"),
        (["[[1, 2], [3"], "line 1, column 12"),
        (["[1, []]"], "empty list"),
        *(([f"[1, {leaf}]"], "a leaf must") for leaf in ("NaN", "1e999", "true", "null", '"2"')),
        (['{"a": 1, "a": 2}'], "both named 'a'"),
        (["[1, 2]", "--depth", "1"], "no depth"),
        (["[[1], [2]]", "--moves", "2"], "searched whole"),
        (["[1, 2]", "--output", "tree.png"], ".svg"),
        (["[1, 2]", "--output", "no/such/folder.svg"], "cannot write"),
        (["missing.json"], "cannot read"),
        (["tictactoe", "--depth", "101"], "from 0 to 100"),
        (["tictactoe", "--depth", "9"], "a smaller depth"),
        (["tictactoe", "--algorithm", "solve", "--depth", "9"], "no depth or heuristic"),
        (["tictactoe", "--algorithm", "solve", "--heuristic", "lines"], "no depth or heuristic"),
        (["connect4", "--algorithm", "solve"], "5,000 nodes, searched or pruned, and this"),
    ],
)
def test_refusals(command, arguments, complaint):
    assert complaint in command.error("tree", *arguments)


def test_what_only_python_can_pass():
    assert solver.tree(np.array([[3.5, 12], [2, 4]])).value == 3.5
    endless = []
    endless.append(endless)
    for bad in (endless, 3, "tictactoe", np.zeros((2000, 2000)), [10**400]):
        with pytest.raises(solver.SolverError):
            solver.tree(bad)


def test_fuzzed_text():
    chance, drawn = random.Random(0), 0
    for _ in range(400):
        text = [*'{"a": [[3, 12.5], -2], "b": [1e3, 4]}']
        text[chance.randrange(len(text))] = chance.choice('[]{},:"-.e09 \\\0é')
        with contextlib.suppress(solver.SolverError):
            drawn += bool(texts(solver.tree(parse_tree("".join(text))).svg()))
    assert drawn > 20


@pytest.mark.parametrize(
    "text",
    [
        "{'a': [4, 9], 'b': [7, 5]}",
        "((4, 9), (7, +5),)",
        "\n tree = {1: (-4.5, 9), 2: [7, 5,],  # The better.\n}",
    ],
)
def test_python_literals(command, text):
    assert command.json("tree", text)["value"] == 5


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{'a': 1, 'a': 2}", "both named 'a'"),
        ("{1: 1, '1': 2}", "both named '1'"),
        ("[{3, 4}, 5]", "column 2"),
        ("[(3 -4), 5]", "column 3"),
        ("[print(1)]", "column 2"),
        ("[[1, 2], [3, 4]],", "remove the comma"),
        ("[1, 2]\n[3, 4]", "one tree"),
        ("(True, 1)", "a leaf must"),
        ("(" * 101 + "1" + ",)" * 101, "nested at most 100"),
        ("(" * 9999 + "1" + ",)" * 9999, "nested at most 100"),
    ],
    ids=lambda text: text[:20],
)
def test_python_that_is_no_tree(command, text, complaint):
    assert complaint in command.error("tree", text)
