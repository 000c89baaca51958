"""``solve(profile=True)``."""

import pickle
from dataclasses import replace

import pytest

import solver

from helpers import ROOT

NIM = str(ROOT / "scripts" / "examples" / "nim.py")


def test_a_profile_changes_neither_the_answer_nor_the_search():
    game, table = solver.load(NIM), solver.Table("1MB")
    plain = solver.solve(game, table=table, threads=1)
    hit_rate = table.hits / table.probes
    profiled = solver.solve(game, table="1MB", profile=True)
    assert plain.profile is None and "first move" not in str(plain)
    assert (profiled.value, profiled.line, profiled.nodes) == (plain.value, plain.line, plain.nodes)
    assert profiled.profile["table_hits"] == hit_rate
    assert 0 < profiled.profile["first_move_cutoffs"] <= 1
    assert pickle.loads(pickle.dumps(profiled)).profile == profiled.profile

    hits, probes = table.hits, table.probes
    again = solver.solve(game, table=table, profile=True)
    assert again.profile["table_hits"] == (table.hits - hits) / (table.probes - probes)


def test_the_time_goes_to_a_slow_function():
    bare = solver.load(NIM)
    quick_play = bare.play

    def slow_play(state, move):
        steps, number = 0, 1
        while steps < state[-1] * 1000 + 1000:  # As Python, the quick check must get through it.
            steps, number = steps + 1, (number * number + int(move)) % 1_000_003
        quick_play(state, move + (number < 0))

    game = replace(bare, play=slow_play, max_moves=64)
    profile = solver.solve(game, [9, 10, 11, 0], all_moves=True, profile=True).profile
    assert max(profile["time"], key=profile["time"].get) == "play"
    assert sum(profile["time"].values()) == pytest.approx(1)


def test_the_command(command):
    assert "Cutoffs by the first move" in command.text("solve", NIM, "--profile")
    over = command.json("solve", NIM, "--position", "0 0 0 0", "--profile")["profile"]
    assert over.keys() == {"first_move_cutoffs", "table_hits", "time", "samples"}
    assert over["first_move_cutoffs"] is None
    assert "one thread" in command.error("solve", NIM, "--profile", "--threads", 2)
    assert "does not go with a checkpoint" in command.error(
        "solve", NIM, "--profile", "--checkpoint", "work"
    )
