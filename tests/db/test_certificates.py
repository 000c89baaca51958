"""Certificates: true ones pass, no forgery passes with a wrong value, and bad files are refused."""

import dataclasses
import itertools
import random
import shutil
import signal
import threading
import tracemalloc
import zlib

import cyclic_games
import numpy as np
import pytest

import solver
from solver.certificates import checker
from solver.certificates import writing as certifying
from solver.certificates.verifying import Replay
from solver.cli import main
from solver.engine import claims

import random_games
from certificates import Certificate, file_of
from helpers import ROOT, start_python
from oracles import Oracle, kalah_value

EXAMPLES = ROOT / "scripts" / "examples"
FIXTURE = ROOT / "tests" / "fixtures" / "certificate-1" / "tictactoe.cert"
TICTACTOE = solver.load("tictactoe")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "proof.cert"


def load(name):
    return solver.load(str(EXAMPLES / name) if ".py" in name else name)


def certify(game, path, position=None, **options):
    solver.solve(game, position, certificate=path, table="1MB", progress=False, **options)
    return Certificate.read(path)


def verified(game, path, trust=()):
    return solver.verify(game, path, trust=trust, progress=False).value


def graph(edges, scores, players=None, **options):
    """A state is a node. One with no edges ends the game, with its score."""

    def moves(state, out):
        children = edges.get(state[0], [])
        out[: len(children)] = children
        return len(children)

    return solver.Game(
        initial=np.zeros(1, np.int64),
        player=lambda state: players[state[0]] if players else 0,
        moves=moves,
        play=lambda state, move: state.fill(move),
        score=lambda state: scores[state[0]],
        **options,
    )


def forgeries(root, values, options, longest, most_positions):
    """Every short strategy, with every count, as either half of a claim."""
    lists = [[*s] for n in range(longest + 1) for s in itertools.product(range(options), repeat=n)]
    halves = [(slots, n) for slots in lists for n in range(len(slots), most_positions + 1)]
    for value, (slots, positions) in itertools.product(values, halves):
        for others in range(most_positions + 1):
            sizes = [{"positions": n, "depth": 50} for n in (positions, others)]
            claim = {"state": root, "is_start": True, "value": value, "strategies": sizes}
            yield Certificate(claim, [slots, []])


# True certificates pass.


def test_the_command_writes_and_verifies(command, path):
    command.text("solve", "tictactoe", "--certificate", path)
    found = command.json("verify", "tictactoe", path)
    assert (found["passed"], found["value"], found["trusted"]) == (True, 0, [])
    assert 0 < found["positions"] < 5478
    assert "only the rules" in command.text("verify", "tictactoe", path)

    forged = Certificate.read(path)
    forged.claim["value"] = 1
    status, output, _ = command("verify", "tictactoe", forged.write(path))
    assert status == 1 and output.startswith("Failed")


def test_format_1_still_verifies():
    assert verified(TICTACTOE, FIXTURE) == 0


@pytest.mark.parametrize(("moves", "value"), [("5 2", 1), ("5 2 1", -1), ("1 4 2 5 3", -1)])
def test_a_win_a_loss_and_a_finished_game(moves, value, path):
    assert certify(TICTACTOE, path, moves=moves).proven(TICTACTOE) == value
    verdict = solver.verify(TICTACTOE, path)
    position = solver.read_position(TICTACTOE, moves=moves)
    assert (verdict.value, str(verdict.position)) == (value, str(position))


def test_trusting_symmetry_makes_it_smaller(path):
    game = dataclasses.replace(TICTACTOE, key=None)
    certify(game, path, trust="symmetry")
    verdict = solver.verify(game, path, trust="symmetry")
    assert (verdict.value, verdict.trusted) == (0, ("symmetry",))
    assert verdict.positions < solver.verify(TICTACTOE, FIXTURE).positions


@pytest.mark.parametrize("trust", [(), ("key",), ("bounds",), ("endgames",)], ids=str)
def test_kalah_with_each_kind_of_trust(trust, path):
    game = solver.load("kalah:3,3")
    certify(game, path, trust=trust, database=6)
    verdict = solver.verify(game, path, trust="key,bounds,endgames")
    assert (verdict.value, verdict.trusted) == (kalah_value((3, 3, 3, 0) * 2, "standard"), trust)


@pytest.mark.parametrize(("named", "untrusted"), [("", ["key", "bounds"]), ("bounds", ["key"])])
def test_a_certificate_cannot_ask_for_more_trust_than_the_caller_gives(
    named, untrusted, command, path
):
    certify(solver.load("kalah:3,3"), path, trust="key,bounds")
    assert "cannot lean on" in command.error("verify", "kalah:3,3", path, "--trust", "luck")
    output = path.with_suffix(".csv")
    verdict = solver.verify(solver.load("kalah:3,3"), path, trust=named, output=output)
    assert (verdict.passed, verdict.value, output.exists()) == (False, None, False)
    assert verdict.as_dict()["untrusted"] == untrusted and "--trust key,bounds" in str(verdict)
    assert main(["verify", "kalah:3,3", str(path), "--trust", named]) == 1
    assert main(["verify", "kalah:3,3", str(path), "--trust", "bounds,key"]) == 0


def test_the_database_does_not_speak_while_the_swap_is_open(path):
    game = solver.load("kalah:3,2,pie=true")
    certify(game, path, trust="key,bounds,endgames", database=12)
    assert verified(game, path, "key,bounds,endgames") == Oracle().value(solver.read_position(game))


@pytest.mark.parametrize(("name", "value"), [("morris.py", 1), ("morris.py:true,false", 0)])
def test_a_game_with_cycles(name, value, path):
    certify(game := load(name), path)
    assert verified(game, path) == value


def test_a_mate_in_two(path):
    game = solver.load("chess")
    assert certify(game, path, "k7/8/2K5/8/8/8/8/7R w - - 0 1").proven(game) == 1


def test_half_points(path):
    game = dataclasses.replace(random_games.MARGINS, score_scale=2)
    roots = (random_games.root(game, seed) for seed in itertools.count())
    root = next(root for root in roots if root.moves and Oracle().value(root) % 2)
    certify(game, path, root)
    assert verified(game, path) == Oracle().value(root) / 2


@pytest.mark.parametrize("game", [random_games.MARGINS, random_games.WINS], ids=["margins", "wins"])
def test_random_games(game, path):
    for seed in range(15):
        root = random_games.root(game, seed)
        assert certify(game, path, root).proven(game) == Oracle().value(root), seed


@pytest.mark.parametrize("most", [1, 5])
@pytest.mark.parametrize("seeds", [10, pytest.param(25, marks=pytest.mark.slow)])
def test_random_games_with_cycles(most, seeds, path):
    game = cyclic_games.cyclic_graphs("draw", most)
    for seed in range(seeds):
        root = solver.read_position(game, [seed, 0])
        value = cyclic_games.minimax(root) * (1 - 2 * root.player)
        assert certify(game, path, root).proven(game) == value, seed


def test_a_replay_can_keep_its_moves():
    replay = Replay(TICTACTOE, FIXTURE, (), keeps_moves=True)
    assert replay.run(progress=False).passed
    for prover, slots in enumerate(Certificate.read(FIXTURE).slots):
        states, played = replay.played[prover]
        assert played.tolist() == slots
        assert [TICTACTOE.player(state) for state in states] == [prover] * len(slots)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["mnk:4,4,4", "kalah:4,4", "connect4:5,5", "domineering.py:6,6", "othello.py:4,6"]
)
def test_a_larger_game_with_nothing_trusted(name, path):
    result = solver.solve(game := load(name), certificate=path)
    verdict = solver.verify(game, path)
    assert (verdict.value, verdict.trusted) == (result.value, ())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "trust", "value"),
    [
        ("kalah:6,4", ("key", "bounds", "endgames"), 8),
        ("kalah:6,4,capture=empty", ("key", "bounds", "endgames"), 10),
        ("connect4", ("key", "bounds"), 1),
    ],
)
def test_a_full_size_game_with_what_it_names(name, trust, value, path):
    solver.solve(game := load(name), certificate=path, trust=trust)
    verdict = solver.verify(game, path, trust=trust)
    assert (verdict.value, verdict.trusted) == (value, trust)
    assert path.stat().st_size < 10**9


# No forgery passes with a wrong value.


def test_a_changed_move_or_claim(path):
    game, failures = random_games.MARGINS, 0
    for seed in range(6):
        true = certify(game, path, random_games.root(game, seed))
        value = true.claim["value"]
        for claimed in (value - 1, value, value + 1):
            claim = true.claim | {"value": claimed}
            assert Certificate(claim, true.slots).proven(game) == (
                value if claimed == value else None
            )
            for turn, slots in enumerate(true.slots):
                for place, step in itertools.product(range(len(slots)), (1, 2, 3)):
                    changed = [[*each] for each in true.slots]
                    changed[turn][place] = (slots[place] + step) % 4
                    found = Certificate(claim, changed).proven(game)
                    assert found in (None, value)
                    failures += found is None and claimed == value
    assert failures > 20


@pytest.mark.parametrize("repetition", [None, solver.Repetition()], ids=["plain", "cycles"])
def test_no_strategy_at_all_proves_a_wrong_value(repetition):
    """The counts are forged too, so only the walk itself stands in the way."""
    edges = {0: [1, 2], 1: [3, 4], 2: [4, 5]}
    game = graph(edges, {3: 2, 4: 1, 5: -1}, [0, 1, 1, 0, 0, 0], max_score=2, repetition=repetition)
    passed = set()
    for forged in forgeries([0], range(-2, 3), options=3, longest=1, most_positions=3):
        for replies in ([], [0], [1], [0, 0], [0, 1], [1, 0], [1, 1]):
            if len(replies) <= forged.claim["strategies"][1]["positions"]:
                passed.add(Certificate(forged.claim, [forged.slots[0], replies]).proven(game))
    assert passed == {None, 1}


def test_a_missing_reply():
    true = Certificate.read(FIXTURE)
    for turn, place in itertools.product((0, 1), (0, 10, -1)):
        slots = [[*each] for each in true.slots]
        del slots[turn][place]
        assert Certificate(true.claim, slots).proven(TICTACTOE) is None


def test_other_rules(path):
    assert verified(solver.load("tictactoe:misere=true"), FIXTURE) is None
    with pytest.raises(solver.InputError, match="position is none of"):
        verified(solver.load("kalah:3,3"), FIXTURE)
    assert certify(solver.load("kalah:3,3"), path).proven(solver.load("kalah:3,2")) is None


def test_a_later_position_cannot_pose_as_the_start(path):
    forged = certify(TICTACTOE, path, moves="5 2")
    forged.claim["is_start"] = True
    assert forged.proven(TICTACTOE) is None


def test_a_win_may_not_go_round_in_circles():
    game = graph({0: [1, 2], 1: [0]}, {2: -1}, repetition=solver.Repetition())
    forged = forgeries([0], (-1, 0, 1), options=2, longest=4, most_positions=4)
    assert {each.proven(game) for each in forged} == {None, 0}


def test_a_counter_cannot_hide_a_repetition():
    """The only line comes back to its board five times, so it is drawn before it is won."""

    def moves(state, out):
        out[0] = 0
        return int(state[1] < 5)

    game = solver.Game(
        initial=np.zeros(2, np.int64),
        player=lambda state: 0,
        moves=moves,
        play=lambda state, move: state.put(1, state[1] + 1),
        score=lambda state: 1,
        repetition=solver.Repetition(compared=1),
    )
    forged = forgeries([0, 0], [1], options=1, longest=6, most_positions=6)
    assert {each.proven(game) for each in forged} == {None}


@pytest.mark.parametrize("score", [5, 0.5, -0.5])
def test_a_score_is_not_rounded_or_clipped(score):
    game = graph({0: [1]}, {1: score})
    forged = forgeries([0], (-1, 0, 1), options=1, longest=1, most_positions=1)
    assert {each.proven(game) for each in forged} == {None}


def test_a_false_bounds_hook(path, monkeypatch):
    monkeypatch.setattr(claims, "hooks_claimed", lambda *_, **__: ())  # Or solve would catch it.

    def bounds(state):  # True in the start's own graph, where the solver tries a hook first.
        return (3, 3) if state[0] and state[1] == 2 else (-20, 20)

    true = random_games.MARGINS
    liar = dataclasses.replace(true, bounds=bounds)
    honest = dataclasses.replace(true, bounds=lambda state: (-20, 20))
    lies = 0
    for seed, trust in itertools.product(range(12), ((), "bounds")):
        root = random_games.root(true, seed)
        try:
            claimed = certify(liar, path, root.state, trust=trust).claim["value"]
        except solver.RulesError:
            continue
        found = verified(honest, path, trust) if trust else Certificate.read(path).proven(liar)
        assert found in (None, Oracle().value(root))
        lies += claimed != Oracle().value(root)
    assert lies


# Bad files are refused.


def bad_files():
    whole, (claim, body) = FIXTURE.read_bytes(), Certificate.read(FIXTURE).packed()
    first, second = claim["strategies"]
    bomb = zlib.compress(bytes(1 << 25))
    yield "empty", b""
    yield "noise", random.Random(0).randbytes(1000)
    yield "newer", whole.replace(b"certificate 1", b"certificate 2")
    for size in (10, len(checker.FIRST_LINE), 100, len(whole) - len(body), len(whole) - 1):
        yield f"cut at {size}", whole[:size]
    yield "flipped", whole[:-20] + bytes([whole[-20] ^ 1]) + whole[-19:]
    yield "longer", whole + b"\0"
    for header in (b"[" * 60_000, b"9" * 60_000, b" " * 10**6, b"[]", b"\xff"):
        yield f"header of {header[:2]}", checker.FIRST_LINE + header + b"\n"
    for key in ("state", "is_start", "value", "trusted", "strategies"):
        for junk in (None, "\x1b[2J\n", 0.5, [[]], [10**30], ["a\nb"], [{}, {}]):
            yield f"{key} of {junk}", file_of(claim | {key: junk}, body)
    for key, size in itertools.product(first, (-1, 10**10, 10**400, 1.5, None)):
        yield (
            f"{key} of {size}",
            file_of(claim | {"strategies": [first | {key: size}, second]}, body),
        )
    for moves in (first["moves"], 10**9):
        sizes = first | {"bytes": len(bomb), "moves": moves}
        yield f"bomb of {moves}", file_of(claim | {"strategies": [sizes, second]}, bomb)


def test_a_bad_file_is_refused_in_one_line_and_little_memory(command, path):
    files = dict(bad_files())
    command.error("verify", "tictactoe", path)
    command.error("verify", "tictactoe", path.parent)
    tracemalloc.start()
    try:
        for name, content in files.items():
            path.write_bytes(content)
            message = command.error("verify", "tictactoe", path)
            assert len(message) < 400 and "\x1b" not in message, name
            assert ("format is newer" in message) == (name == "newer")
        assert tracemalloc.get_traced_memory()[1] < 1 << 24
    finally:
        tracemalloc.stop()


def test_a_state_that_makes_the_rules_raise_is_refused(path):
    forged = Certificate.read(FIXTURE)
    forged.claim |= {"state": [9], "is_start": False}
    with pytest.raises(solver.InputError, match="position is none of"):
        verified(graph({}, {0: 0}, players=[0]), forged.write(path))


# The checker alone.


@pytest.mark.parametrize(("name", "parameters"), [("morris", "true,false"), ("domineering", "3,4")])
def test_the_checker_needs_only_numpy(name, parameters, path):
    folder = path.parent
    value = certify(load(f"{name}.py:{parameters}"), path).claim["value"]
    shutil.copy(checker.__file__, folder)
    shutil.copy(EXAMPLES / f"{name}.py", folder)
    for package in ("solver", "games", "numba"):
        (folder / f"{package}.py").write_text("raise ImportError")

    def run():
        arguments = "checker.py", f"{name}.py", path, *parameters.split(",")
        process = start_python(*arguments, cwd=folder, PYTHONPATH=folder)
        return *process.communicate(timeout=600), process.returncode

    output, errors, status = run()
    assert (errors, status) == ("", 0)
    assert output.startswith("PASSED") and f" is {value} for" in output

    whole, forged = path.read_bytes(), Certificate.read(path)
    forged.claim["value"] = 1 - abs(value)
    for content in (file_of(*forged.packed()), whole[:-3], whole[:50], b""):
        path.write_bytes(content)
        output, errors, status = run()
        assert (output, errors[:6], errors.count("\n"), status) == ("", "FAILED", 1, 1)


# Limits.


@pytest.fixture
def old_file(path):
    """Whatever is refused must leave it whole, and nothing beside it."""
    (path := path.parent / "proofs" / path.name).parent.mkdir()
    path.write_bytes(b"old")
    yield path
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_too_many_positions(monkeypatch, old_file):
    monkeypatch.setattr(certifying, "most_positions", lambda game, trusted: 10)
    monkeypatch.setattr(certifying, "most_nodes", lambda game, trusted: 10**9)
    with pytest.raises(solver.LimitError, match=r"value is 0, but .* 10 positions; try --trust"):
        certify(TICTACTOE, old_file)


def test_too_long_a_search(monkeypatch, old_file):
    monkeypatch.setattr(checker, "MAX_BYTES", 10_000)
    with pytest.raises(solver.LimitError, match=r"value is from .* would pass the limit"):
        certify(solver.load("connect4"), old_file)


def test_a_win_that_must_meet_a_board_twice(old_file):
    """A state is the board, and then the plies played."""

    def moves(state, out):
        out[0] = 0
        return int(state[1] < 3)

    def play(state, move):
        state[0], state[1] = 1 - state[0], state[1] + 1

    game = solver.Game(
        initial=np.zeros(2, np.int64),
        player=lambda state: 0,
        moves=moves,
        play=play,
        score=lambda state: 1,
        repetition=solver.Repetition(compared=1),
    )
    with pytest.raises(
        solver.LimitError, match=r"value is \+1, but the win meets a position twice"
    ):
        certify(game, old_file)


def test_a_value_that_rests_on_earlier_moves(old_file):
    game = cyclic_games.cyclic_graphs("draw", 1)

    def lines(position, plies):
        yield position
        for move in position.moves.values() if plies else ():
            yield from lines(position.after(move), plies - 1)

    def is_won_afresh(position):
        return cyclic_games.minimax(solver.read_position(game, position.state)) != 0

    roots = (p for seed in range(60) for p in lines(solver.read_position(game, [seed, 0]), 4))
    root = next(p for p in roots if p.appearances(p.state) == 2 and is_won_afresh(p))
    with pytest.raises(solver.LimitError, match="certify an earlier position"):
        certify(game, old_file, root)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["go:2,2"], "depend on its history"),
        (["chess", "--trust", "key"], "cannot lean on"),
        (["tictactoe", "--trust", "luck"], "cannot lean on"),
        (["kalah:3,3", "--outcome-only"], "whole value"),
        (["tictactoe", "--profile"], "certificate"),
        (["connect4", "--seconds", "0"], "time ran out"),
    ],
)
def test_what_cannot_be_certified(arguments, reason, command, old_file):
    assert reason in command.error("solve", *arguments, "--certificate", old_file)


@pytest.mark.parametrize("error", [solver.LimitError, KeyboardInterrupt])
def test_stopping_while_it_writes(error, monkeypatch, old_file):
    with_room = certifying.Certifier._with_room

    def stopping(self, walk):
        if error is KeyboardInterrupt:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        else:
            self._watch.stop()
        while not self._watch.stopped:
            pass
        return with_room(self, walk)

    monkeypatch.setattr(certifying.Certifier, "_with_room", stopping)
    with pytest.raises(error):
        certify(TICTACTOE, old_file)
