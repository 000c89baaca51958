"""Checkers, against published counts and a naive set of rules that shares no code with the game."""

import contextlib
import random
from itertools import combinations, product

import numpy as np
import pytest

import solver
from games.checkers.placements import placements

from helpers import random_game, reference

GAME = solver.load("checkers")
KNOWN = reference("boards")["checkers"]
CIRCLE = "W:WK10,K32:B14,15,22,23,K1"

CELLS = [cell for cell in product(range(8), repeat=2) if sum(cell) % 2]
NUMBER = {cell: number for number, cell in enumerate(CELLS, start=1)}


def read(text=None, moves=()):
    return solver.read_position(GAME, text, moves=moves)


def naive_moves(board, mover):
    """Each move's name and the board after it. A board maps (row, column) to b, B, w or W."""

    def neighbours(piece, cell, distance):
        downs = {"b": [1], "w": [-1]}.get(piece, [1, -1])
        for down, right in product(downs, [1, -1]):
            yield cell[0] + distance * down, cell[1] + distance * right

    def finish(piece, route, rest, joint):
        is_crowned = route[-1][0] == {"b": 7, "w": 0}.get(piece)
        name = joint.join(str(NUMBER[cell]) for cell in route)
        return {name: rest | {route[-1]: piece.upper() if is_crowned else piece}}

    def jumps_after(piece, route, rest):
        found = {}
        for over, to in zip(*(neighbours(piece, route[-1], n) for n in (1, 2)), strict=True):
            if rest.get(over, mover).lower() != mover and to in NUMBER and to not in rest:
                found |= jumps_after(piece, [*route, to], without(rest, over))
        return found or (finish(piece, route, rest, "x") if route[1:] else {})

    jumps, steps = {}, {}
    for cell, piece in board.items():
        if piece.lower() == mover:
            jumps |= jumps_after(piece, [cell], without(board, cell))
            for to in neighbours(piece, cell, 1):
                if to in NUMBER and to not in board:
                    steps |= finish(piece, [cell, to], without(board, cell), "-")
    return jumps or steps


def without(board, cell):
    return {other: piece for other, piece in board.items() if other != cell}


def fen(board, mover, clock=0):
    def side(colour):
        own = sorted(cell for cell in board if board[cell].lower() == colour)
        return ",".join("K" * board[cell].isupper() + str(NUMBER[cell]) for cell in own)

    return f"{mover.upper()}:W{side('w')}:B{side('b')}" + f":H{clock}" * (clock > 0)


def scattered(chance):
    """A board with many kings, where long and branching jumps are common."""
    cells = chance.sample(CELLS, chance.randint(2, 24))
    board = {cell: chance.choice(["bB", "wW"][n % 2]) for n, cell in enumerate(cells)}
    return {cell: piece.upper() if cell[0] in (0, 7) else piece for cell, piece in board.items()}


def test_perft():
    kernels = solver.compile(GAME)
    work = kernels.workspace()
    assert [kernels.perft(work, None, depth) for depth in range(12)] == KNOWN["perft"][:12]
    for case in KNOWN["perft_positions"]:
        assert [kernels.perft(work, case["fen"], depth) for depth in range(1, 8)] == case["perft"]


@pytest.mark.parametrize("is_scattered", [False, True])
def test_random_games_agree_with_naive_rules(is_scattered):
    start = dict.fromkeys(CELLS[:12], "b") | dict.fromkeys(CELLS[20:], "w")
    for seed in range(400 if is_scattered else 40):
        chance = random.Random(seed)
        board, mover, clock = scattered(chance) if is_scattered else start, "b", 0
        position = read(fen(board, mover))
        for _ in range(12 if is_scattered else 200):
            expected = naive_moves(board, mover)
            assert str(position) == fen(board, mover, clock)
            assert sorted(position.moves) == sorted(expected), position
            assert GAME.is_forced(position.state) == any("x" in name for name in expected)
            if not expected:
                assert position.score == {"b": -1, "w": 1}[mover]
                break
            name = chance.choice(sorted(expected))
            is_progress = "x" in name or board[CELLS[int(name.split("-")[0]) - 1]].islower()
            board, mover = expected[name], {"b": "w", "w": "b"}[mover]
            position, clock = position.play(name), 0 if is_progress else clock + 1


def test_no_position_has_more_jumps_than_the_list_holds():
    """Try every arrangement of kings and prey on one of the four like sets of landing squares."""
    cells = [cell for cell in product(range(4), repeat=2) if sum(cell) % 2]
    hops = [{a, b} for a, b in combinations(cells, 2) if abs(a[0] - b[0]) == abs(a[1] - b[1]) == 1]

    def subsets(items):
        return [chosen for size in range(len(items) + 1) for chosen in combinations(items, size)]

    def routes(cell, prey, blocked):
        onward = [(hop, *hop - {cell}) for hop in prey if cell in hop and not hop & blocked]
        return sum(routes(to, [p for p in prey if p != hop], blocked) or 1 for hop, to in onward)

    most = max(
        sum(routes(king, prey, {*kings} - {king}) for king in kings)
        for prey, kings in product(subsets(hops), subsets(cells))
    )
    assert 4 * most <= GAME.max_moves


def test_special_jumps():
    assert [*read("B:W26,27:B22").moves] == ["22x31"]  # Crowning ends the move.
    assert sorted(read(CIRCLE).moves) == ["10x17x26x19x10", "10x19x26x17x10"]
    assert str(read(CIRCLE, "10x17x26x19x10")) == "B:WK10,K32:BK1"
    longest = "W:WK29:B9-11,17-19,25-27"
    assert max(name.count("x") for name in read(longest).moves) == 9


def test_other_ways_to_write_a_move():
    for text in ["9x18x27", "9x27", "9X27", "09-27", "9:18:27", "9x27!"]:
        assert str(read("B:W14,23,K1:B9", [text])) == "W:WK1:B27"
    with pytest.raises(solver.InputError, match="ambiguous: it could be 10x17x26x19x10 or"):
        read(CIRCLE, "10x10")
    for text in ["9x18", "9", "", "x", "9x27x"]:
        with pytest.raises(solver.InputError, match=r"the legal moves are 9x18x27$"):
            read("B:W14,23,K1:B9", [text])


def test_endings():
    there_and_back = ["1-5", "32-28", "5-1", "28-32"] * 2
    assert not read("B:WK32:BK1", there_and_back[:-1]).is_over
    assert read("B:WK32:BK1", there_and_back).score == 0
    assert not read("B:WK32:BK1,12:H78", "1-5").is_over
    assert not read("B:WK32:BK1,12:H79", "12-16").is_over
    assert read("B:WK32:BK1,12:H79", "1-5").is_over
    assert read("B:W5:BK6:H79", "6-1").score == 1  # A win on the last ply stands.
    assert (read("W:W:B1").score, read("B:W32:B").score) == (1, -1)


def test_hooks():
    def priorities(text):
        position = read(text)
        return {name: GAME.priority(position.state, move) for name, move in position.moves.items()}

    assert priorities("B:WK1:B28,K29,4") == {"4-8": 0, "28-32": 1, "29-25": 0}
    assert priorities("B:W14,23,16,25:B9,12,21") == {
        "9x18x27": 4,
        "12x19x26": 4,
        "21x30": 3,
    }
    state = read("W:WK1,K2:B12").state
    assert [guess(state) for guess in GAME.heuristics.values()] == [3 / 5, 1 / 3]
    assert GAME.weighted["material"](king=1.5)(state) == 1 / 2


def test_placements():
    counts = {str(pieces): str(count) for pieces, count in enumerate(placements()) if pieces}
    assert counts | {"total": str(GAME.position_bound)} == KNOWN["placements_by_piece_count"]


@pytest.mark.parametrize(
    "text",
    [
        "W:W18,K30,K31:B1,2,3",
        '[FEN "W:B1-3:WK30-31,18."]\r\n',
        "\ufeffw : w 18, k 30, k31 : b 1 - 3 :H0:F17",
    ],
)
def test_forms_of_a_position(text):
    assert str(read(text)) == "W:W18,K30,K31:B1,2,3"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "starts with B: or W:"),
        ("B:W21", "Black's squares are missing"),
        ("B:W21:B1:W22", "two fields that start with W"),
        ("B:W21:B1:X2", "starts with B, W, H or F"),
        ("B:W21:B21", "square 21 is given twice"),
        ("B:W21:B1-3,K2", "square 2 is given twice"),
        ("B:W21:B1-13", "Black has 13 pieces"),
        ("B:W4:B1", "White's man on 4 would be crowned"),
        ("B:W21:B29", "Black's man on 29 would be crowned"),
        ("B:W33:B1", "from 1 to 32, not '33'"),
        ("B:W21:B5-2", "the end of a range from 5"),
        ("B:W21:B1:H-1", "the clock"),
        ("B:W:B", "at least one piece"),
    ],
)
def test_impossible_positions(text, problem):
    with pytest.raises(solver.InputError, match=problem):
        read(text)


def test_damaged_positions_are_refused_or_sound():
    chance = random.Random(0)
    for position in random_game(GAME, 0) * 20:
        letters, state = [*str(position)], position.state.copy()
        letters[chance.randrange(len(letters))] = chance.choice([*"BWKHF:,-. 039²\0", "", "9" * 30])
        state[chance.randrange(len(state))] ^= np.int64(1) << chance.randrange(64)
        for damaged in ("".join(letters), state):
            with contextlib.suppress(solver.InputError):
                accepted = read(damaged)
                assert np.array_equal(read(str(accepted)).state, accepted.state)
                assert all(read(accepted.play(name).state) for name in accepted.moves)
