"""Solves that are split into jobs, and their checkpoints."""

import contextlib
import dataclasses
import json
import random
import shutil
import sqlite3
import time
from concurrent.futures import Future

import numpy as np
import pytest

import solver
from games.base.contract import PLIES_LIMIT, WIN
from solver.binding.binding import Binding
from solver.engine.distributed import coordinator
from solver.engine.distributed.checkpoint import Journal, open_checkpoint
from solver.engine.distributed.coordinator import Coordinator
from solver.engine.distributed.jobs import Answer
from solver.engine.distributed.planner import NullWindowTest, Planner, key_of
from solver.support.watch import Watch

import oracles
import random_games
from helpers import ROOT, start_python

KALAH = solver.load("kalah:4,3")
SMALL_JOBS = {"job_nodes": 500, "database": 0, "threads": 1}


def count_down(state, out):
    out[0] = 1
    return 1 if state[0] else 0


def step(state, move):
    state[0] -= move
    state[1] ^= 1


ONE_LINE = solver.Game(
    initial=np.array([PLIES_LIMIT - 2, 0]),
    player=lambda state: state[1],
    moves=count_down,
    play=step,
    score=lambda state: 1,
    max_plies=PLIES_LIMIT,
)
SPLIT = Answer(-WIN, WIN, 1, 0, [(1, -WIN, WIN)])


def records(folder):
    with contextlib.closing(sqlite3.connect(folder / "checkpoint.sqlite")) as connection:
        return [json.loads(text) for (text,) in connection.execute("SELECT record FROM records")]


class Script:
    """Gives these answers in turn, whatever the jobs."""

    def __init__(self, *answers):
        self.answers = iter(answers)

    def workers(self):
        return ["here"]

    def start(self, job, worker):
        future = Future()
        future.set_result(next(self.answers))
        return future


def prove_by_script(root, journal, *answers):
    coordinator = Coordinator(Binding(ONE_LINE), Script(*answers), journal, None)
    coordinator.open(root)
    coordinator.close_bounds(-WIN, WIN, Watch())


class Shuffler:
    """Splits jobs at random, and answers the rest by naive minimax in a random order."""

    def __init__(self, game, seed):
        self.game, self.chance, self.waiting = game, random.Random(seed), {}

    def workers(self):
        for future in self.chance.sample([*self.waiting], min(1, len(self.waiting))):
            future.set_result(self.answer(self.waiting.pop(future)))
        return [*range(4)]

    def start(self, job, worker):
        self.waiting[future := Future()] = job
        return future

    def cancel(self, running):
        if self.waiting.pop(running, None):
            running.set_result(Answer(-(10**6), 10**6, 0, 0))

    def answer(self, job):
        position, most = solver.Position(self.game, job.state), 10**6
        if position.moves and self.chance.random() < 0.7:
            return Answer(
                -most, most, 1, 0, [(move, -most, most) for move in position.moves.values()]
            )
        value = oracles.timed_value(position)
        return Answer(value, most, 1, 0) if value >= job.beta else Answer(-most, value, 1, 0)


@pytest.mark.parametrize("game", [random_games.MARGINS, random_games.WINS], ids=["margin", "win"])
def test_any_splitting_in_any_order_gives_minimax(game, monkeypatch):
    monkeypatch.setattr("solver.engine.distributed.coordinator._TICK", 0)
    for seed in range(40):
        root = random_games.root(game, seed)
        coordinator = Coordinator(Binding(game), Shuffler(game, seed), Journal(), None)
        coordinator.open(root)
        coordinator.close_bounds(-(10**6), 10**6, Watch())
        assert coordinator.bounds == (oracles.timed_value(root),) * 2


@pytest.mark.parametrize(
    ("name", "position", "job_nodes"),
    [
        ("kalah:4,3", None, 500),
        ("connect4", "32164625", 2000),
        ("chess", "8/4k3/8/8/8/8/R7/1R4K1 w - - 0 1", 1000),
        pytest.param("go:2,3", None, 300, marks=pytest.mark.slow),
    ],
)
def test_jobs_give_what_one_search_gives(tmp_path, name, position, job_nodes):
    game, options = solver.load(name), {"all_moves": name != "chess", "database": 0}
    whole = solver.solve(game, position, **options)
    split = solver.solve(game, position, checkpoint=tmp_path, job_nodes=job_nodes, **options)
    assert (split.value, split.plies, split.moves) == (whole.value, whole.plies, whole.moves)
    end = solver.read_position(game, position, moves=split.line)
    assert end.score * (1 - 2 * split.position.player) == split.value
    assert split.plies in (None, len(split.line))
    assert any(record.get("children") for record in records(tmp_path))
    assert solver.solve(game, position, checkpoint=tmp_path, **options).value == whole.value


@pytest.mark.parametrize("kills", [3, pytest.param(20, marks=pytest.mark.slow)])
def test_a_killed_solve_loses_only_its_jobs_in_flight(tmp_path, command, kills):
    arguments = ["solve", "kalah:6,3", "--database", 0, "--job-nodes", 4000, "--threads", 1]
    chance, folder, kept = random.Random(kills), tmp_path / "work", []
    solver.solve(solver.load("kalah:6,1"), checkpoint=tmp_path / "warm", database=0)
    for kill in range(kills):
        process = start_python("-m", "solver", *arguments, "--checkpoint", folder)
        while not (folder / "checkpoint.sqlite").exists() or len(records(folder)) <= len(kept) + 1:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        assert "another solve" in command.error(*arguments, "--checkpoint", folder)
        assert command.json("checkpoint", folder)["upper"] >= 2
        time.sleep(chance.random() / 20)
        process.kill()
        process.communicate()
        assert records(folder)[: len(kept)] == kept
        kept = records(folder)
        if kills == 20 or kill == kills - 1:
            copy = shutil.copytree(folder, tmp_path / f"copy{kill}")
            assert solver.solve(solver.load("kalah:6,3"), checkpoint=copy).value == 2
    findings = [
        (each["key"], each["lower"], each["upper"], *map(str, each["children"]))
        for each in kept[1:]
    ]
    assert len(set(findings)) == len(findings)


def test_a_stop_and_a_resume(tmp_path, command, monkeypatch):
    game = solver.load("kalah:6,3")
    assert not solver.solve(game, checkpoint=tmp_path, seconds=0, **SMALL_JOBS).exact
    with monkeypatch.context() as patch:
        patch.setattr(Watch, "stopped", property(lambda watch: len(records(tmp_path)) > 10))
        assert not solver.solve(game, checkpoint=tmp_path, **SMALL_JOBS).exact
    before = records(tmp_path)
    assert solver.read_checkpoint(tmp_path).jobs == 10

    assert solver.solve(game, checkpoint=tmp_path).value == 2
    assert records(tmp_path)[: len(before)] == before
    jobs = solver.read_checkpoint(tmp_path).jobs
    assert solver.solve(game, checkpoint=tmp_path).value == 2
    assert solver.read_checkpoint(tmp_path).jobs == jobs
    assert "the value is 2" in command.text("checkpoint", tmp_path)


def test_a_long_solve_narrows_its_bounds_before_its_main_window_ends(tmp_path, monkeypatch):
    seen, record = [], Journal.record

    def noting(self, key, answer, lower, upper):
        record(self, key, answer, lower, upper)
        seen.append((lower, upper))

    monkeypatch.setattr(Journal, "record", noting)
    game, closest = solver.load("kalah:4,4"), []
    for jobs in (1, 10**9):
        seen.clear()
        monkeypatch.setattr(coordinator, "_JOBS_BEFORE_FAR_WINDOWS", jobs)
        value = solver.solve(game, checkpoint=tmp_path / str(jobs), **SMALL_JOBS).value
        assert value == solver.solve(game).value
        assert all(lower <= value <= upper for lower, upper in seen)
        closest.append(min(upper - lower for lower, upper in seen if lower < 0))
    assert closest[0] <= closest[1] - 8


def test_another_solves_checkpoint_is_refused_by_name(tmp_path, command):
    solver.solve(KALAH, checkpoint=tmp_path)
    for arguments, said in [
        (["kalah:4,3,capture=empty"], "kalah:4,3, not kalah:4,3,capture=empty"),
        (["tictactoe"], "kalah:4,3, not tictactoe"),
        (["kalah:4,3", "--moves", "1"], "the position 3 3 3 3 0 3 3 3 3 0 1"),
    ]:
        assert said in command.error("solve", *arguments, "--checkpoint", tmp_path)
    assert "no checkpoint" in command.error("checkpoint", tmp_path / "elsewhere")
    assert "cannot write" in command.error("solve", "tictactoe", "--checkpoint", __file__)


@pytest.mark.parametrize("game", [KALAH, dataclasses.replace(KALAH, name="mine")], ids=repr)
def test_a_checkpoint_is_tied_to_the_hooks_that_proofs_trust(tmp_path, game):
    def reopen(**changes):
        root = solver.read_position(dataclasses.replace(game, **changes))
        with open_checkpoint(tmp_path, root):
            pass

    reopen()
    assert records(tmp_path)[0]["format"] == 3
    reopen(priority=lambda state, move: 0, heuristics={}, max_plies=999, max_moves=99)
    for hook in ("bounds", "candidates", "key", "canonical", "banked"):
        with pytest.raises(solver.InputError, match=rf"other hooks \({hook}\)"):
            reopen(**{hook: lambda state: 0})
    for endgames in (None, dataclasses.replace(game.endgames, index=lambda state: 0)):
        with pytest.raises(solver.InputError, match=r"other hooks \(endgames\)"):
            reopen(endgames=endgames)


def test_a_built_in_game_never_resumes_from_a_replaced_hook(tmp_path):
    with open_checkpoint(tmp_path, solver.read_position(dataclasses.replace(KALAH, key=None))):
        assert records(tmp_path)[0]["format"] == 3
    with pytest.raises(solver.InputError, match=r"other hooks \(key\)"):
        solver.solve(KALAH, checkpoint=tmp_path)


def test_the_longest_line_is_solved_in_few_jobs_and_resumes(tmp_path):
    for _ in range(2):
        found = solver.solve(ONE_LINE, checkpoint=tmp_path, job_nodes=1, threads=1)
        assert (found.value, found.plies, len(found.line)) == (1, *[PLIES_LIMIT - 2] * 2)
        assert solver.read_checkpoint(tmp_path).jobs < 200


def test_the_planner_recalls_and_proves_a_line_split_at_every_ply():
    root, end = solver.read_position(ONE_LINE), solver.read_position(ONE_LINE, "0 0")
    planner = Planner(lambda key: [] if key == key_of(end) else [SPLIT])
    top = planner.branch(root)
    (leaf,) = planner.open_leaves(NullWindowTest(top, 1))
    assert len(leaf.path) == PLIES_LIMIT - 1
    planner.learn(planner.branch(end), Answer(WIN, WIN, 1, 0))
    assert top.lower == top.upper == solver.win_in(PLIES_LIMIT - 2)


def test_a_cycle_with_no_repetition_rule_is_refused():
    def turn(state, move):
        state[1] ^= 1

    root = solver.read_position(dataclasses.replace(ONE_LINE, play=turn))
    with pytest.raises(solver.LimitError, match="Repetition"):
        prove_by_script(root, Journal(), SPLIT, SPLIT)


@pytest.mark.parametrize(
    "answers",
    [
        [Answer(1, 0, 1, 0)],
        [Answer(-WIN, WIN, 1, 0, [(1, 1, 0)])],
        [SPLIT._replace(lower=0), Answer(WIN - 5, WIN, 1, 0)],
    ],
    ids=["a job's", "a child's", "a child's and its parent's"],
)
def test_crossed_bounds_are_an_error_and_are_not_recorded(tmp_path, answers):
    root = solver.read_position(ONE_LINE)
    with (
        open_checkpoint(tmp_path, root) as journal,
        pytest.raises(solver.RulesError, match="cross"),
    ):
        prove_by_script(root, journal, *answers)
    assert solver.read_checkpoint(tmp_path).jobs == len(answers) - 1


def test_a_checkpoint_with_crossed_bounds_is_refused(tmp_path, command):
    root = solver.read_position(KALAH)
    with open_checkpoint(tmp_path, root) as journal:
        journal.record(key_of(root), Answer(2, 24, 1, 0), 2, -2)
    assert "cross" in command.error("checkpoint", tmp_path)
    assert "cross" in command.error("solve", "kalah:4,3", "--checkpoint", tmp_path)


def test_damage_never_gives_a_wrong_value(tmp_path):
    solver.solve(KALAH, checkpoint=tmp_path / "whole", **SMALL_JOBS)
    whole, chance, refused = (
        (tmp_path / "whole" / "checkpoint.sqlite").read_bytes(),
        random.Random(0),
        0,
    )
    for trial in range(60):
        place = chance.randrange(100 if trial % 3 == 1 else len(whole))
        flipped = whole[:place] + bytes([whole[place] ^ 1 << trial % 8]) + whole[place + 1 :]
        (folder := tmp_path / str(trial)).mkdir()
        (folder / "checkpoint.sqlite").write_bytes(
            flipped if trial % 3 else whole[: place * (trial > 0)]
        )
        try:
            assert solver.solve(KALAH, checkpoint=folder).value == 6
        except solver.SolverError as error:
            assert "checkpoint" in str(error) and "\n" not in str(error)
            refused += 1
    assert refused > 30


def test_an_unfinished_checkpoint_in_format_1_resumes_with_its_work(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / "checkpoint-1", tmp_path / "old")
    with contextlib.closing(sqlite3.connect(folder / "checkpoint.sqlite")) as connection:
        connection.execute("DELETE FROM records WHERE id > (SELECT max(id) / 2 FROM records)")
        connection.commit()
    before, summary = records(folder), solver.read_checkpoint(folder)
    assert summary.jobs and summary.lower < summary.upper
    with open_checkpoint(folder, root := solver.read_position(KALAH)) as journal:
        assert journal.recall(key_of(root))
    assert solver.solve(KALAH, checkpoint=folder).value == 6
    assert records(folder)[: len(before)] == before
    assert solver.read_checkpoint(folder).lower == 6


def test_format_1_always_opens(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "fixtures" / "checkpoint-1", tmp_path / "old")
    before = solver.read_checkpoint(folder)
    assert (before.game, before.lower, before.upper) == ("kalah:4,3", 6, 6)
    assert solver.solve(KALAH, checkpoint=folder).value == 6
    assert solver.read_checkpoint(folder) == before
