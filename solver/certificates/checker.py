"""Check a certificate with NumPy alone: python checker.py RULES.py CERTIFICATE [PARAMETER ...]

A certificate claims a value v. One strategy must get the mover at least v against every reply, and
another must get the opponent at least -v. ``docs/guide/certificates.md`` has the whole argument.
"""

import json
import runpy
import sys
import zlib
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

import numpy as np

FIRST_LINE, MAX_BYTES, UNSHARED = b"exact-game-solver certificate 1\n", 6 << 30, -1
SIZE_KEYS = ("bytes", "moves", "positions", "depth")  # Of each strategy in the header.


def read_moves(file: BinaryIO, strategy: dict[str, int], state: Any, label: Any) -> Any:
    """A strategy's moves, each as its place in the position's list, if it fits in memory."""
    size, moves, positions, depth = (strategy[key] for key in SIZE_KEYS)
    needed = 2 * size + 4 * moves + positions * (label.nbytes + 12) + depth * (state.nbytes + 1)
    if min(size, moves, positions - moves, depth) < 0 or needed > MAX_BYTES:
        raise ValueError("its sizes are impossible, or checking it would take over 6 GB")
    stream = zlib.decompressobj()
    slots = stream.decompress(file.read(size), 2 * moves + 1)
    if len(slots) != 2 * moves or not stream.eof:
        raise ValueError("it is cut short, or its moves are not as many as it says")
    return np.frombuffer(slots, "<u2")


def find(label: Any, tag: int, labels: Any, tags: Any, index: Any) -> int:
    """The place in the hash table ``index`` of a row that covers this label, or else a free one."""
    hashed = 0
    for cell in label.flat:
        hashed = (hashed ^ int(cell) ^ int(cell) >> 32) * 0x5851F42D4C957F2D & 2**62 - 1
    place = (hashed >> 24) % len(index)
    while index[place]:  # A tag's low bit must match. The rest is how much was proven.
        row, surplus = labels[index[place]], tags[index[place]] - tag
        if surplus >= 0 and surplus % 2 == 0 and are_equal(row, label, label.size):
            break
        place = (place + 1) % len(index)
    return place


def are_equal(first: Any, second: Any, cells: int) -> bool:
    same = 0
    while same < cells and first.flat[same] == second.flat[same]:
        same += 1
    return same == cells


def copy(target: Any, source: Any) -> None:
    for cell in range(source.size):
        target.flat[cell] = source.flat[cell]


def whole_state(state: Any, prover: int, goal: int, label: Any) -> int:
    """With nothing trusted, positions are the same only if their whole states are."""
    copy(label, state)
    return 0


def never(*arguments: Any) -> bool:
    return False


def make_replay(game: Any, identify: Any = whole_state, is_settled: Any = never) -> Any:
    player, list_moves, play, score = game.player, game.moves, game.play, game.score
    is_drawn, max_moves, repeats = game.is_drawn or never, game.max_moves, bool(game.repetition)
    size, max_score = game.initial.size, game.max_score
    compared = (game.repetition.compared or size - game.counters) if repeats else size

    def replay(
        stack: Any, labels: Any, prover: int, goal: int, slots: Any, log: Any, trusted: Any
    ) -> bool:
        """Whether ``slots`` gets the prover at least ``goal`` from ``stack[0]``, depth first."""
        is_open, out = np.zeros(len(stack), np.bool_), np.zeros(max_moves, np.int64)
        tags, index = np.zeros(len(labels), np.int32), np.zeros(2 * len(labels), np.int32)
        # A position counts as proven only once all that follows it is, so a win cannot go round in
        # circles. Where a draw by repetition will do, it counts from the moment that it is met.
        may_cycle, is_tree = repeats and goal <= 0, goal > 0 and compared < size
        top, used, opened, proven, label, side = 0, 0, 0, 0, labels[0], 1 - 2 * prover
        while top >= 0:
            state, was_open = stack[top], is_open[top]
            is_open[top], top = False, top - 1
            if is_settled(state, prover, goal, trusted):
                continue
            count = list_moves(state, out)
            if count == 0 or is_drawn(state):
                if not goal <= (0 if count else side * float(score(state))) <= max_score:
                    return False
                continue
            tag = UNSHARED if is_tree else identify(state, prover, goal, label)
            place = find(label, tag, labels, tags, index)
            if index[place]:
                continue
            opened += not was_open
            if opened >= len(labels):
                return False
            if (was_open or may_cycle) and tag != UNSHARED:
                proven += 1
                copy(labels[proven], label)
                tags[proven], index[place] = tag, proven
            if was_open:
                continue
            # If different states can count as one position, a win must meet none twice.
            for earlier in range(top + 1 if is_tree else 0):
                if is_open[earlier] and are_equal(stack[earlier], state, compared):
                    return False
            moves, parent = out[:count], state.copy()
            if player(state) == prover:
                if used == len(slots) or slots[used] >= count:
                    return False
                copy(log[used % len(log)], state)
                moves, used = moves[slots[used] :][:1], used + 1
            if top + len(moves) + 1 >= len(stack):
                return False
            if not may_cycle:
                is_open[top + 1], top = True, top + 1
            for move in moves:
                top += 1
                copy(stack[top], parent)
                play(stack[top], move)
        return used == len(slots) and opened == len(labels) - 1

    return replay


def check(game: Any, claim: dict[str, Any], file: BinaryIO, replay: Any, label: Any) -> bool:
    """Whether the strategies that follow in the file prove the claim."""
    if game.repetition and game.repetition.rule != "draw":
        raise ValueError("a game whose legal moves depend on its history cannot be certified")
    if getattr(game, "is_simultaneous", None):
        raise ValueError("a game with simultaneous moves cannot be certified")
    root = np.array(claim["state"], game.initial.dtype).reshape(game.initial.shape)
    mover, value = int(game.player(root)), claim["value"]
    passed = type(value) is int and abs(value) <= game.max_score and mover in (0, 1)
    passed &= claim["state"] == (game.initial if claim["is_start"] else root).ravel().tolist()
    for turn, (prover, goal) in enumerate([(mover, value), (1 - mover, -value)]):
        slots = read_moves(file, strategy := claim["strategies"][turn], root, label)
        if game.max_score == 1 and goal == -1:  # Nothing is worse than a loss.
            passed &= strategy["positions"] == 0
        elif passed:
            stack = np.zeros((strategy["depth"] + 1, *root.shape), root.dtype)
            labels = np.zeros((strategy["positions"] + 1, *label.shape), label.dtype)
            stack[0] = root
            passed = replay(stack, labels, prover, goal, slots, stack[:1].copy(), None)
            del stack, labels  # The other strategy may need all the memory.
    return bool(passed)


def load(path: str, parameters: list[str]) -> Any:
    """Run a rules file. A stand-in for the solver keeps what it is given, and does no more."""
    word: Any = lambda number: np.int64((int(number) + 2**63) % 2**64 - 2**63)  # noqa: E731
    usual = {"is_drawn": None, "repetition": None, "counters": 0, "max_score": 1, "max_moves": 256}
    bits = SimpleNamespace(
        word=word,
        bit=lambda index: word(1 << int(index)),
        popcount=lambda bits: (int(bits) % 2**64).bit_count(),
        bit_length=lambda bits: (int(bits) % 2**64).bit_length(),
        lowest_bit=lambda bits: (int(bits) & -int(bits) or 2**64).bit_length() - 1,
        shift_right=lambda bits, places: word(int(bits) % 2**64 >> int(places)),
    )
    solver = SimpleNamespace(bits=bits, Notation=dict, symmetry=never, NO_KEY=-1)
    solver.Game = lambda **rules: SimpleNamespace(**usual | rules)
    solver.Repetition = lambda **rule: SimpleNamespace(**{"rule": "draw", "compared": None} | rule)
    sys.modules.update({"solver": solver, "solver.bits": bits})  # type: ignore[dict-item]
    names = runpy.run_path(path)
    game = names.get("game") or names.get(Path(path).stem) or solver.Game(**names)
    game = game(*map(json.loads, parameters)) if callable(game) else game
    game.initial = np.array(game.initial)
    return game


if __name__ == "__main__":
    try:
        rules = load(sys.argv[1], sys.argv[3:])
        with open(sys.argv[2], "rb") as source, np.errstate(over="ignore"):
            if source.readline(99) != FIRST_LINE:
                raise ValueError("it is no certificate of format 1")
            if (header := json.loads(source.readline(1 << 16)))["trusted"]:
                raise ValueError("it leans on more than the rules; use solver verify")
            if not check(rules, header, source, make_replay(rules), rules.initial):
                sys.exit("FAILED: the certificate does not prove its claim")
    except Exception as error:
        sys.exit(f"FAILED: {error!r:.200}")
    print(f"PASSED: the score of {header['state']} is {header['value']} for the player to move")
