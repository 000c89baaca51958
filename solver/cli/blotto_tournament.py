"""``solver blotto tournament`` and ``solver blotto respond``."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from games.base.errors import InputError
from games.base.text import quoted, whole_number, words
from solver.cli import shared
from solver.cli.shared import Options, Verbs

if TYPE_CHECKING:
    from solver.special.blotto.tournaments import Standing
    from solver.support.files import Rejection


def register(family: Verbs) -> None:
    ranking = shared.add_verb(family, "tournament", tournament, "rank a file's plans")
    replying = shared.add_verb(family, "respond", respond, "find the best plan against a file's")
    for parser in (ranking, replying):
        parser.add_argument("file", metavar="FILE", help="a plan a line; - is standard input")
        parser.add_argument("--units", metavar="N", help="default: the commonest total")
        parser.add_argument("--weights", metavar="1,2,3,4", help="default: field k is worth k")
    ranking.add_argument("--limit", metavar="N", help="show only the first N plans")
    replying.add_argument(
        "--seconds", type=float, metavar="S", help="settle for no proof after this; default: 30"
    )


def parse_weights(text: str) -> list[float]:
    """Weights such as ``1,2,3``, ``[0.5 1/3]`` or, with decimal commas, ``0,5;1,5``."""
    from solver.support.tables import number

    cells = words(text.replace(",", ".") if ";" in text else text)
    weights = [w for w in map(number, cells) if w is not None and 0 <= w <= sys.float_info.max]
    if not cells or len(weights) < len(cells):
        raise InputError(f"weights are numbers of 0 or more, like 1,2,3,4, not {quoted(text)}")
    return [*map(float, weights)]


def tournament(options: Options) -> int:
    from solver.special.blotto import tournaments

    given = options.limit
    limit = None if given is None else whole_number(given, "--limit", 0, sys.maxsize)
    result = tournaments.tournament(options.file, **_rules(options))
    shown = result.ranking[:limit]
    if options.json:
        return shared.report(options, replace(result, ranking=shown).as_dict(), "")
    title = f"{_counted(len(result.ranking), 'plan')} of {_counted(result.units, 'unit')}."
    return shared.report(options, {}, "\n".join([title, *_table(shown), *_notes(result.rejected)]))


def respond(options: Options) -> int:
    from solver.special.blotto import responding

    clock = {} if options.seconds is None else {"seconds": options.seconds}
    best = responding.respond(options.file, **_rules(options), **clock)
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
    return {"units": options.units, "weights": weights, "progress": True}


def _table(ranking: Sequence["Standing"]) -> Iterator[str]:
    plans = [_plan(standing.plan) for standing in ranking]
    width = max(map(len, plans), default=0)
    name = "name" if any(standing.name for standing in ranking) else ""
    row = f"{{:>6}} {{:>6}} {{:>6}} {{:>6}} {{:>6}}  {{:<{width}}}  {{}}".format
    yield row("rank", "wins", "ties", "losses", "line", "plan", name).rstrip()
    for s, plan in zip(ranking, plans, strict=True):
        yield row(s.rank, s.wins, s.ties, s.losses, s.line, plan, s.name).rstrip()


def _notes(rejected: Sequence["Rejection"]) -> list[str]:
    heading = f"Left out {_counted(len(rejected), 'row')}:"
    return [heading, *(f"  {rejection}" for rejection in rejected)] if rejected else []


def _plan(plan: Sequence[float]) -> str:
    return ",".join(map(str, plan))


def _counted(count: float, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
