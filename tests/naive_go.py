"""Tromp-Taylor Go on strings, straight from the rules' text. It shares no code with the game."""

OTHER = {"X": "O", "O": "X"}


class NaiveGo:
    def __init__(self, rows, columns):
        places = [divmod(point, columns) for point in range(rows * columns)]
        self.names = ["abcdefghjklmnopqrst"[column] + str(rows - row) for row, column in places]
        self._beside = [
            [n for n, (r, c) in enumerate(places) if abs(r - row) + abs(c - column) == 1]
            for row, column in places
        ]

    def reaches(self, board, point):
        """The colours that a path of the point's own colour leads to."""
        group = [point]
        for member in group:
            group += [
                n for n in self._beside[member] if board[n] == board[point] and n not in group
            ]
        return {board[n] for member in group for n in self._beside[member]} - {board[point]}

    def cleared(self, board, colour):
        return "".join(
            "." if mark == colour and "." not in self.reaches(board, point) else mark
            for point, mark in enumerate(board)
        )

    def children(self, board, colour, seen):
        """The board after each legal move other than a pass."""
        placed = {
            name: board[:point] + colour + board[point + 1 :]
            for point, name in enumerate(self.names)
            if board[point] == "."
        }
        after = {n: self.cleared(self.cleared(b, OTHER[colour]), colour) for n, b in placed.items()}
        return {name: child for name, child in after.items() if child not in seen}

    def lead(self, board, colour):
        owners = [{m} if m != "." else self.reaches(board, point) for point, m in enumerate(board)]
        return owners.count({colour}) - owners.count({OTHER[colour]})

    def value(self, board, colour, seen, passed=False, alpha=None, beta=None):
        """Alpha-beta to the end of the game, with no table. ``seen`` includes ``board``."""
        alpha, beta = (-len(board), len(board)) if alpha is None else (alpha, beta)
        if passed:
            best = self.lead(board, colour)
        else:
            best = -self.value(board, OTHER[colour], seen, True, -beta, -alpha)
        for child in self.children(board, colour, seen).values():
            if best >= beta:
                break
            floor = max(alpha, best)
            best = max(
                best, -self.value(child, OTHER[colour], seen | {child}, False, -beta, -floor)
            )
        return best

    def perft(self, board, colour, seen, depth, passes=0):
        if depth == 0 or passes == 2:
            return int(depth == 0)
        return self.perft(board, OTHER[colour], seen, depth - 1, passes + 1) + sum(
            self.perft(child, OTHER[colour], seen | {child}, depth - 1)
            for child in self.children(board, colour, seen).values()
        )
