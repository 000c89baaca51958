"""``solver blotto``."""

import sys
from collections.abc import Iterator

from games.base.errors import LimitError
from games.base.text import big_number, whole_number
from solver.cli import blotto_solve, blotto_tournament, shared
from solver.cli.shared import Options, Verbs

MAX_LISTED = 10**9


def register(verbs: Verbs) -> None:
    family = shared.add_family(verbs, "blotto", "Colonel Blotto: plans, equilibria and tournaments")
    counting = shared.add_verb(family, "count", count, "count the plans")
    listing = shared.add_verb(family, "list", list_plans, "list the plans in order, one a line")
    for parser in (counting, listing):
        parser.add_argument("--units", required=True, metavar="N")
        parser.add_argument("--fields", required=True, metavar="K")
    listing.add_argument("--start", default=0, metavar="RANK", help="the first plan, from 0")
    listing.add_argument("--limit", metavar="N", help="list no more than this")
    blotto_solve.register(family)
    blotto_tournament.register(family)


def count(options: Options) -> int:
    from games import blotto

    plans = blotto.count(options.units, options.fields)
    return shared.report(
        options, {"count": plans}, f"{plans:,} {'plan' if plans == 1 else 'plans'}"
    )


def list_plans(options: Options) -> int:
    from games import blotto

    total = blotto.count(options.units, options.fields)
    start = whole_number(options.start, "--start", 0, total - 1)
    wanted = total - start
    if options.limit is not None:
        wanted = min(wanted, whole_number(options.limit, "--limit", 0, max(total, MAX_LISTED)))
    elif wanted > MAX_LISTED:
        raise LimitError(f"there are {big_number(total)} plans; say how many to list with --limit")

    def batches() -> Iterator[list[str]]:
        left, size = wanted, max(1, min(wanted, 10_000))
        chunks = blotto.chunks(options.units, options.fields, size=size, start=start)
        while left > 0:
            yield [",".join(map(str, plan)) for plan in next(chunks)[: min(left, size)].tolist()]
            left -= size

    if options.json:  # Written piece by piece, so that memory stays constant.
        sys.stdout.write(f'{{"count": {total}, "plans": [')
        for index, batch in enumerate(batches()):
            sys.stdout.write(", " * (index > 0) + f"[{'], ['.join(batch)}]")
        print("]}")
    else:
        for batch in batches():
            print("\n".join(batch))
    return shared.DONE
