"""``solver blotto`` and its verbs."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import solver
from games.base.errors import InputError, LimitError
from games.base.text import big_number, quoted, whole_number, words
from solver.cli import shared
from solver.cli.shared import Options, Verbs

if TYPE_CHECKING:
    from solver.special.blotto.equilibria import Equilibrium, Exploit, Strategy
    from solver.special.blotto.tournaments import Standing
    from solver.support.files import Rejection

MAX_LISTED = 10**9

_PLANS_SHOWN = 10


def add_blotto(verbs: Verbs) -> None:
    family = shared.add_family(verbs, "blotto", "Colonel Blotto: plans, equilibria and tournaments")
    _add_count_and_list(family)
    _add_solve_and_verify(family)
    _add_tournament_and_respond(family)


def _add_count_and_list(family: Verbs) -> None:
    counting = shared.add_verb(family, "count", count, "count the plans")
    listing = shared.add_verb(family, "list", list_plans, "list the plans in order, one a line")
    for parser in (counting, listing):
        parser.add_argument("--units", required=True, metavar="N")
        parser.add_argument("--fields", required=True, metavar="K")
    listing.add_argument("--start", default=0, metavar="RANK", help="the first plan, from 0")
    listing.add_argument("--limit", metavar="N", help="list no more than this")


def count(options: Options) -> int:
    from games import blotto

    plans = blotto.count(options.units, options.fields)
    return shared.report(options, {"count": plans}, _counted(plans, "plan"))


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
            yield [_plan(plan) for plan in next(chunks)[: min(left, size)].tolist()]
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


def _add_solve_and_verify(family: Verbs) -> None:
    solving = shared.add_verb(family, "solve", solve, "find the value and optimal strategies")
    solving.add_argument("--output", metavar="FILE", help="write the first player's strategy")
    solving.add_argument("--plot", metavar="FILE", help="draw how that spreads its units")
    verifying = shared.add_verb(family, "verify", verify, "find the best plan against a strategy")
    verifying.add_argument("file", metavar="FILE", help="a1,...,ak,probability on each line")
    for parser in (solving, verifying):
        parser.add_argument("--units", required=parser is solving, metavar="N")
        parser.add_argument("--weights", required=parser is solving, metavar="W,W,...")
        parser.add_argument("--opponent-units", metavar="M", help="default: the same")
        parser.add_argument("--objective", default="score", help="score (default), win or lottery")
        parser.add_argument("--seconds", type=float, metavar="S", help="then give the best so far")


def solve(options: Options) -> int:
    from solver.special.blotto.plan_files import write_mixture
    from solver.support.files import check_writable

    if options.output is not None:
        check_writable(options.output)
    found = solver.blotto.solve(
        options.units,
        parse_weights(options.weights),
        opponent_units=options.opponent_units,
        objective=options.objective,
        seconds=options.seconds,
        plot=options.plot,
    )
    shared.report(options, found.as_dict(), _described(found))
    if options.output:
        write_mixture(options.output, *zip(*found.strategies[0], strict=True))
    return shared.DONE


def verify(options: Options) -> int:
    found = solver.blotto.verify(
        options.file,
        units=options.units,
        weights=None if options.weights is None else parse_weights(options.weights),
        opponent_units=options.opponent_units,
        objective=options.objective,
        seconds=options.seconds,
    )
    lines = [_best_plan(found)]
    if found.exploitability is not None:
        at_least = "" if found.exact else "at least "
        lines.append(f"It can be exploited by {at_least}{round(found.exploitability, 9):.9g}.")
    return shared.report(options, found.as_dict(), "\n".join(lines))


def _described(found: "Equilibrium") -> str:
    bounds = f"between {_number(found.lower)} and {_number(found.upper)}"
    verdict = f"The gap did not close: the first player's value is proven to lie {bounds}."
    first, second = found.strategies
    shown = {"First": first, "Second": second}
    if first == second:
        shown = {"Either player": first}
        least = f"this mix is proven only to get at least {_number(found.lower)}"
        verdict = f"The gap did not close: the value is 0 by symmetry, but {least}."
    if found.value is not None:
        gap = found.upper - found.lower
        verdict = f"The first player's value is {_number(found.value)}, to within {gap:.0e}."
    lines = [verdict]
    for (name, mix), exploit in zip(shown.items(), found.exploits, strict=False):
        lines.append(f"{name} mixes {len(mix)} plans:\n{_rows(mix)}")
        lines += [_best_plan(exploit)] * (not found.exact)
    return "\n".join([*lines, f"Took {found.seconds:.2f} s"])


def _best_plan(found: "Exploit") -> str:
    best = "The best plan against it" if found.exact else "The best plan found (not proven best)"
    return f"{best} is {_plan(found.plan)}, which holds it to {_number(found.value)}."


def _rows(strategy: "Strategy") -> str:
    rows = [f"  {chance:.6f}  {_plan(plan)}" for plan, chance in strategy[:_PLANS_SHOWN]]
    return "\n".join(rows + ["  ... (--json lists them all)"] * (len(strategy) > _PLANS_SHOWN))


def _number(value: float) -> str:
    return f"{round(value, 9) + 0.0:.10g}"


def _add_tournament_and_respond(family: Verbs) -> None:
    ranking = shared.add_verb(family, "tournament", tournament, "rank a file's plans")
    replying = shared.add_verb(family, "respond", respond, "find the best plan against a file's")
    for parser in (ranking, replying):
        parser.add_argument("file", metavar="FILE", help="a plan a line; - is standard input")
        parser.add_argument("--units", metavar="N", help="default: the commonest total")
        parser.add_argument("--weights", metavar="1,2,3,4", help="default: field k is worth k")
    ranking.add_argument("--limit", metavar="N", help="show only the first N plans")
    ranking.add_argument(
        "--rank-by", default="wins", metavar="wins|points", help="default: wins, and half of ties"
    )
    ranking.add_argument("--output", metavar="FILE", help="write the ranking as CSV")
    replying.add_argument(
        "--seconds", type=float, metavar="S", help="settle for no proof after this; default: 30"
    )


def parse_weights(text: str) -> list[float]:
    """Weights such as ``1,2,3``, ``[0.5 1/3]`` or, with decimal commas, ``0,5;1,5``."""
    from solver.support.reading.cells import number

    cells = words(text.replace(",", ".") if ";" in text else text)
    weights = [w for w in map(number, cells) if w is not None and 0 <= w <= sys.float_info.max]
    if not cells or len(weights) < len(cells):
        raise InputError(f"weights are numbers of 0 or more, like 1,2,3,4, not {quoted(text)}")
    return [*map(float, weights)]


def tournament(options: Options) -> int:
    from solver.support.files import check_writable
    from solver.support.reports import is_same_file, write_csv

    if options.output is not None:
        check_writable(options.output)
        if is_same_file(options.output, options.file):
            raise InputError("the output would overwrite the input")
    given = options.limit
    limit = None if given is None else whole_number(given, "--limit", 0, sys.maxsize)
    result = solver.blotto.tournament(options.file, rank_by=options.rank_by, **_rules(options))
    shown = result.ranking[:limit]
    if options.output is not None:
        write_csv(options.output, _csv_rows(shown, len(result.ranking[0].plan)))
    if options.json:
        return shared.report(options, replace(result, ranking=shown).as_dict(), "")
    title = f"{_counted(len(result.ranking), 'plan')} of {_counted(result.units, 'unit')}."
    return shared.report(options, {}, "\n".join([title, *_table(shown), *_notes(result.rejected)]))


def respond(options: Options) -> int:
    clock = {} if options.seconds is None else {"seconds": options.seconds}
    best = solver.blotto.respond(options.file, **_rules(options), **clock)
    lines = [
        f"{_plan(best.plan)} wins {best.wins:,}, ties {best.ties:,} and loses {best.losses:,}.",
        "Proven best: no plan of whole units scores more."
        if best.exact
        else f"Not proven best in {best.seconds:.1f} s; more --seconds may prove it or beat it.",
        *_notes(best.rejected),
    ]
    return shared.report(options, best.as_dict(), "\n".join(lines))


def _rules(options: Options) -> dict[str, Any]:
    weights = None if options.weights is None else parse_weights(options.weights)
    return {"units": options.units, "weights": weights}


def _table(ranking: Sequence["Standing"]) -> Iterator[str]:
    plans = [_plan(standing.plan) for standing in ranking]
    width = max(map(len, plans), default=0)
    name = "name" if any(standing.name for standing in ranking) else ""
    row = f"{{:>6}} {{:>6}} {{:>6}} {{:>6}} {{:>6}} {{:>11}}  {{:<{width}}}  {{}}".format
    yield row("rank", "wins", "ties", "losses", "line", "mean_points", "plan", name).rstrip()
    for s, plan in zip(ranking, plans, strict=True):
        points = f"{s.mean_points:.3f}"
        yield row(s.rank, s.wins, s.ties, s.losses, s.line, points, plan, s.name).rstrip()


def _csv_rows(ranking: Sequence["Standing"], fields: int) -> Iterator[list[Any]]:
    columns = ["rank", "name", "wins", "ties", "losses", "mean_points", "line"]
    yield [*columns, *(f"field {number}" for number in range(1, fields + 1))]
    for standing in ranking:
        yield [*(getattr(standing, column) for column in columns), *standing.plan]


def _notes(rejected: Sequence["Rejection"]) -> list[str]:
    heading = f"Left out {_counted(len(rejected), 'row')}:"
    return [heading, *(f"  {rejection}" for rejection in rejected)] if rejected else []


def _plan(plan: Sequence[float]) -> str:
    return ",".join(map(str, plan))


def _counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
