"""Tabulate each Kalah variant's value and best first move, adding seeds until time runs out."""

import argparse
from collections.abc import Iterator
from sys import stderr

import solver
from games.kalah.rules import MAX_SEEDS
from pipes import end_with_the_reader

VARIANTS = (
    *("capture=standard", "capture=empty", "capture=none"),
    *("sowing=relay", "sowing=relay,capture=standard"),
    *("leftovers=emptier", "leftovers=nobody", "end=mover", "pie=true"),
)
USUAL_SEEDS = 4
TOO_SHORT_TO_COMPARE = 0.3  # Seconds.


def solved(variant: str, holes: int, limit: float, threads: int | None) -> Iterator[solver.Result]:
    """Each number of seeds from 1, until one takes too long or the growth so far says it will."""
    previous = 0.0
    for seeds in range(1, MAX_SEEDS // (2 * holes) + 1):
        game = solver.load(f"kalah:{holes},{seeds},{variant}")
        result = solver.solve(game, seconds=limit, threads=threads)
        seconds = result.seconds + result.database_seconds
        print(f"{game.name}: {cell(result)}, {result.nodes:,} nodes, {seconds:.1f} s", file=stderr)
        if not result.exact:
            return
        yield result
        if previous > TOO_SHORT_TO_COMPARE and seconds * seconds / previous > limit:
            return
        previous = seconds


def cell(result: solver.Result | None) -> str:
    if result is None or not result.exact:
        return "unsolved"
    return f"{result.value:+} by pit {result.best_move}".replace("+0", "0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=VARIANTS, help="such as end=mover,pie=true")
    parser.add_argument("--holes", type=int, choices=range(1, 9), default=6)
    parser.add_argument("--seconds", type=float, default=120, help="the limit for each board")
    parser.add_argument("--threads", type=int, help="default: one for each core")
    options = parser.parse_args()

    print(f"| Variant | {options.holes},{USUAL_SEEDS} | Largest board | There |\n|---|---|---|---|")
    try:
        for variant in options.variants:
            results = solved(variant, options.holes, options.seconds, options.threads)
            by_seeds = dict(enumerate(results, start=1))
            usual, largest = cell(by_seeds.get(USUAL_SEEDS)), cell(by_seeds.get(len(by_seeds)))
            board = f"{options.holes},{len(by_seeds)}" if by_seeds else "none"
            print(f"| `{variant}` | {usual} | {board} | {largest} |")
    except solver.SolverError as error:
        parser.exit(2, f"{error}\n")
    except solver.Interrupted:
        parser.exit(130)


if __name__ == "__main__":
    end_with_the_reader()
    main()
