"""Whatever is typed or stored, a reader gives a sound result or a one-line SolverError."""

import io
import random
import threading

import numpy as np
import pytest

import solver
from solver.cli.blotto import parse_weights
from solver.db import store
from solver.engine.distributed.checkpoint import open_checkpoint
from solver.support.memory import format_size, parse_size
from solver.support.watch import Watch
from solver.tools.label.inputs import read_batch

from helpers import ROOT, random_game

NAMES = ["tictactoe", "mnk:3,4,3", "kalah:3,2,capture=empty", "connect4:5,4", "go:3,3,komi=0.5"]
NAMES += ["chess", "checkers", f"{ROOT}/scripts/examples/nim.py"]
PIECES = [*"019 ,;:=-+./x<>()[]\"'#\n\t\0XOKé²٣İ\udcff", "nan", "inf", "1e999", "255", "9" * 5000]
ABSURD = [-1, 10**5000, float("nan"), "", "a\0\nb", [None], [10**5000], object(), b"x", {1: 2}]
TICTACTOE = solver.load("tictactoe")


def mangled(samples, count, pieces=PIECES):
    """Each sample, and then copies with a few pieces put in, cut out or swapped."""
    chance = random.Random(0)
    yield from samples
    for _ in range(count):
        text = chance.choice(samples)
        for _ in range(chance.randint(1, 3)):
            at, other = chance.randint(0, len(text)), chance.randint(0, len(text))
            piece = chance.choice([chance.choice(pieces), text[other : other + 2], text[:0]])
            text = text[:at] + piece + text[at + chance.randint(0, len(piece[:2]) + 1) :]
        yield text


def damaged(content, count):
    chance = random.Random(0)
    yield content
    for _ in range(count):
        at = int(len(content) ** chance.random()) if chance.random() < 0.5 else None
        at = chance.randrange(len(content)) if at is None else at
        rest = content[at + 1 :] if chance.random() < 0.9 else b""
        yield content[:at] + chance.randbytes(1) + rest


def accepted(read, inputs):
    """What was read. Some inputs must be, and the others refused in one short line."""
    results, refusals = [], []
    for given in inputs:
        try:
            results.append(read(given))
        except solver.SolverError as error:
            refusals.append(str(error))
    assert results and refusals
    assert not [said for said in refusals if "\n" in said or not 0 < len(said) < 600]
    return results


def from_file(read, path):
    def save_and_read(content):
        path.write_bytes(content)
        return read(path)

    return save_and_read


def test_game_names():
    for game in accepted(solver.load, mangled(NAMES[:-1], 800)):
        assert solver.load(game.name).name == game.name


@pytest.mark.parametrize("name", NAMES, ids=lambda name: name.rpartition("/")[2])
def test_positions_and_moves(name):
    game = solver.load(name)
    played = random_game(game, seed=1, max_plies=12)
    texts = mangled([*map(str, played)], 200)
    for position in accepted(lambda text: solver.read_position(game, text), texts):
        assert str(solver.read_position(game, str(position))) == str(position)
    before = played[len(played) // 2 - 1]
    assert {*accepted(before.read_move, mangled([*before.moves], 200))} == {*before.moves.values()}


def test_sizes():
    for size in accepted(parse_size, mangled(["256MB", "1.5 GiB", "4096"], 500)):
        assert isinstance(size, int) and size >= 0 and format_size(size)


def test_weights():
    for weights in accepted(parse_weights, mangled(["1,2,3", "[0.5 1/3]", "0,5;1,5"], 500)):
        assert weights and all(0 <= weight < np.inf for weight in weights)


def test_files_of_positions(tmp_path):
    table = 'Boards\nname,position\na,X........\n"b, c",XO.......\n'
    samples = [table.encode(encoding) for encoding in ("utf-8", "utf-16")]
    pieces = [piece.encode(errors="surrogateescape") for piece in [*PIECES, "x" * 140_000]]
    read = from_file(lambda path: read_batch(TICTACTOE, path), tmp_path / "boards.csv")
    for batch in accepted(read, mangled(samples, 150, pieces)):
        assert all(solver.read_position(TICTACTOE, state).moves for state in batch.states)
        assert len(batch.states) or batch.rejected


@pytest.mark.filterwarnings("ignore")  # NumPy remarks on some of the damaged headers.
@pytest.mark.parametrize("save", [np.save, np.savez, np.savez_compressed])
def test_files_of_arrays(tmp_path, save):
    states, file = np.array([p.state for p in random_game(TICTACTOE, 0)[:3]]), io.BytesIO()
    save(file, **{"arr" if save is np.save else "states": states})
    read = from_file(lambda path: read_batch(TICTACTOE, path), tmp_path / "boards.npz")
    for batch in accepted(read, damaged(file.getvalue(), 400)):
        assert batch.states.shape[1:] == states.shape[1:]


def test_database_layers(tmp_path):
    header, path = store.Header(store.Subject("a", "b", 1), 0, 99, 99), tmp_path / "layer"
    store.write(path, header, np.arange(99, dtype=np.int8), Watch())
    read = from_file(lambda path: store.read(path, header, Watch()), path)
    for payload in accepted(read, damaged(path.read_bytes(), 300)):
        assert payload.tolist() == [*range(99)]


def test_checkpoints(tmp_path):
    with open_checkpoint(tmp_path, solver.read_position(TICTACTOE)):
        pass
    path = max(tmp_path.iterdir(), key=lambda f: f.stat().st_size)
    sound = solver.read_checkpoint(tmp_path)
    read = from_file(lambda _: solver.read_checkpoint(tmp_path), path)
    assert all(found == sound for found in accepted(read, damaged(path.read_bytes(), 300)))


@pytest.mark.parametrize(
    "call",
    [
        solver.load,
        solver.read_checkpoint,
        solver.db.verify,
        lambda x: solver.agent(TICTACTOE, x),
        lambda x: solver.count(TICTACTOE, depth=x),
        lambda x: solver.read_position(TICTACTOE, x),
        lambda x: solver.read_position(TICTACTOE, moves=[x]),
        lambda x: solver.read_position(TICTACTOE, solver.Position(TICTACTOE, x)),
        lambda x: solver.read_position(TICTACTOE, solver.Position(TICTACTOE, TICTACTOE.initial, x)),
        lambda x: solver.search(TICTACTOE, depth=1, table="1MB", algorithm=x),
        lambda x: solver.search(TICTACTOE, depth=1, table="1MB", on_depth=x),
        lambda x: solver.search(TICTACTOE, depth=1, table="1MB", stop=x),
        lambda x: solver.blotto.count(x, 3),
        lambda x: solver.yahtzee.Scorecard([x, "nothing"]),
    ],
)
def test_absurd_arguments(call):
    for absurd in ABSURD:
        with pytest.raises(solver.SolverError, match=r"\A.{1,600}\Z"):
            call(absurd)


def test_a_system_out_of_threads(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(solver.LimitError, match="thread"):
        Watch().run(int)
