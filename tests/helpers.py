"""Reference figures, random play and child processes."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import solver

ROOT = Path(__file__).parent.parent


def reference(name):
    return json.loads((ROOT / "tests" / "reference" / f"{name}.json").read_text())


def outside_data(name):
    """A file of other people's test data, which the project may read but not hold."""
    path = Path(os.environ.get("SOLVER_TEST_DATA", ROOT.parent / "shared" / "data"), name)
    if not path.exists():
        pytest.skip(f"{name} is not in the folder that SOLVER_TEST_DATA names")
    return path


def random_game(game, seed, max_plies=200):
    """The positions of one game of random moves."""
    chance, positions = random.Random(seed), [solver.read_position(game)]
    while positions[-1].moves and len(positions) <= max_plies:
        positions.append(positions[-1].play(chance.choice([*positions[-1].moves])))
    return positions


def start_python(*arguments, cwd=ROOT, **environment):
    path = os.pathsep.join(map(str, [ROOT, ROOT / "tests"]))
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": path, **{k: str(v) for k, v in environment.items()}},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def output_of(process):
    output, errors = process.communicate(timeout=600)
    assert process.returncode == 0, errors
    return output


def run_python(*arguments, **options):
    return output_of(start_python(*arguments, **options))
