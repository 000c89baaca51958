"""Naive solvers that share no code with the kernels."""

from functools import cache

from games.base.contract import WIN
from solver.core.values import CERTAIN

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def tictactoe_children(board):
    if tictactoe_winner(board):
        return []
    mark = "XO"[board.count(".") % 2 == 0]
    return [board[:i] + mark + board[i + 1 :] for i in range(9) if board[i] == "."]


def tictactoe_winner(board):
    lines = {"".join(board[i] for i in line) for line in LINES}
    return ("XXX" in lines) - ("OOO" in lines)


def tictactoe_positions():
    """Every reachable board: its value for X, and the plies left under best play."""
    found = {}

    def visit(board):
        if board not in found:
            mover = 1 if board.count(".") % 2 else -1
            ends = [(value, plies + 1) for value, plies in map(visit, tictactoe_children(board))]
            found[board] = max(
                ends,
                key=lambda end: mover * end[0] * (100 - end[1]),
                default=(tictactoe_winner(board), 0),
            )
        return found[board]

    visit("." * 9)
    return found


def kalah_move(board, pit, capture):
    """Sow one seed at a time. A board is the mover's pits and store, then the other's.

    Returns the board for whoever moves next, and whether that is the same player.
    """
    board, holes = list(board), len(board) // 2 - 1
    seeds, board[pit] = board[pit], 0
    for _ in range(seeds):
        pit = (pit + 1) % (2 * holes + 1)
        board[pit] += 1
    if pit == holes:
        return tuple(board), True
    facing = 2 * holes - pit
    if pit < holes and board[pit] == 1 and (board[facing] or capture == "empty"):
        board[holes] += 1 + board[facing]
        board[pit] = board[facing] = 0
    return (*board[holes + 1 :], *board[: holes + 1]), False


@cache
def kalah_value(board, capture):
    holes = len(board) // 2 - 1
    if not any(board[:holes]) or not any(board[holes + 1 : -1]):
        return sum(board[: holes + 1]) - sum(board[holes + 1 :])
    children = [kalah_move(board, pit, capture) for pit in range(holes) if board[pit]]
    return max(kalah_value(child, capture) * (1 if again else -1) for child, again in children)


class NaiveKalah:
    """Every variant, seed by seed, on a board that never turns.

    A position is the board (the first player's pits and store, then the second's), who moves
    (0 or 1), and whether the swap is open.
    """

    def __init__(self, capture="standard", sowing="single", leftovers="owner", end="either"):
        self.capture, self.sowing, self.leftovers, self.end = capture, sowing, leftovers, end
        self.value = cache(self._value)

    def children(self, board, mover, is_open):
        half = len(board) // 2
        sides = board[: half - 1], board[half:-1]
        if not any(sides[mover]) or (self.end == "either" and not any(sides[1 - mover])):
            return {}
        found = {
            str(pit + 1): (*self._sow(board, mover, mover * half + pit), is_open and mover == 0)
            for pit, count in enumerate(sides[mover])
            if count
        }
        if is_open and mover == 1:
            found["swap"] = board[half:] + board[:half], 0, False
        return found

    def _sow(self, board, mover, place):
        board, half = list(board), len(board) // 2
        store, skipped = (mover + 1) * half - 1, (2 - mover) * half - 1
        hand, board[place] = board[place], 0
        while hand:
            place = (place + 1) % len(board)
            if place != skipped:
                hand, board[place] = hand - 1, board[place] + 1
                if not hand and self.sowing == "relay" and place != store and board[place] > 1:
                    hand, board[place] = board[place], 0
        if place == store:
            return tuple(board), mover
        facing = len(board) - 2 - place
        allowed = {"standard": board[facing] > 0, "empty": True, "none": False}[self.capture]
        if allowed and place // half == mover and board[place] == 1:
            board[store] += 1 + board[facing]
            board[place] = board[facing] = 0
        return tuple(board), 1 - mover

    def score(self, board):
        half = len(board) // 2
        totals, left = [board[half - 1], board[-1]], [sum(board[: half - 1]), sum(board[half:-1])]
        if self.leftovers == "owner":
            totals = [totals[0] + left[0], totals[1] + left[1]]
        elif self.leftovers == "emptier":
            totals[left.index(0)] += sum(left)
        return totals[0] - totals[1]

    def _value(self, board, mover, is_open):
        """For the first player."""
        values = [self.value(*child) for child in self.children(board, mover, is_open).values()]
        return (max, min)[mover](values) if values else self.score(board)


def tree_value(tree, pick=max):
    if not isinstance(tree, list):
        return tree
    return pick(tree_value(child, min if pick is max else max) for child in tree)


class Oracle:
    """Plain minimax over any game's four required functions, and no other hook."""

    def __init__(self):
        self._known = {}

    def value(self, position):
        """For the player to move."""
        return self.result(position)[0]

    def result(self, position):
        """The mover's value, and in a win/loss game the plies left under best play."""
        key = position.state.tobytes()
        if key not in self._known:
            game = position.game
            final = int(game.score(position.state)) * (1 - 2 * position.player)
            self._known[key] = max(
                (self.after(position, name) for name in position.moves),
                key=lambda end: end[0] * (10_000 - end[1] * game.is_win_loss),
                default=(final, 0),
            )
        return self._known[key]

    def after(self, position, name):
        child = position.play(name)
        value, plies = self.result(child)
        return value if child.player == position.player else -value, plies + 1


def lines_of_length(position, depth):
    if depth == 0:
        return 1
    return sum(lines_of_length(position.after(move), depth - 1) for move in position.moves.values())


def estimate(position, depth, first=None, path=()):
    """Depth-limited minimax for the mover, on the kernels' scale. ``first`` forces a move."""
    game = position.game
    here = position.state.ravel()[: position.state.size - game.counters].tobytes()
    if position.is_over or (game.repetition and here in path):
        score = (position.score or 0) * (1 - 2 * position.player)
        return (WIN - len(path)) * ((score > 0) - (score < 0))
    if depth == 0:
        guess = next(iter(game.heuristics.values()))(position.state)
        return round(max(1 - CERTAIN, min(CERTAIN * guess, CERTAIN - 1)))
    children = map(position.play, [first] if first else position.moves)
    return max(
        estimate(child, depth - 1, None, (*path, here)) * (-1) ** (child.player != position.player)
        for child in children
    )


def timed_value(position):
    """The mover's value on the scale of proofs, where a sooner win is worth more."""
    value, plies = Oracle().result(position)
    return value * (WIN - plies) if position.game.is_win_loss else value
