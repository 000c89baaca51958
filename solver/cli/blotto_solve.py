"""``solver blotto solve`` and ``solver blotto verify``."""

from typing import TYPE_CHECKING

import solver
from solver.cli import shared
from solver.cli.blotto_tournament import parse_weights
from solver.cli.shared import Options, Verbs

if TYPE_CHECKING:
    from solver.special.blotto.equilibria import Equilibrium, Strategy

_PLANS_SHOWN = 10


def register(family: Verbs) -> None:
    solving = shared.add_verb(family, "solve", solve, "find the value and optimal strategies")
    solving.add_argument("--output", metavar="FILE", help="write the first player's strategy")
    verifying = shared.add_verb(family, "verify", verify, "find the best plan against a strategy")
    verifying.add_argument("file", metavar="FILE", help="a1,...,ak,probability on each line")
    for parser in (solving, verifying):
        parser.add_argument("--units", required=parser is solving, metavar="N")
        parser.add_argument("--weights", required=parser is solving, metavar="W,W,...")
        parser.add_argument("--opponent-units", metavar="M", help="default: the same")
        parser.add_argument("--objective", default="score", help="score (default), win or lottery")
        parser.add_argument("--seconds", type=float, metavar="S", help="then give the best so far")


def solve(options: Options) -> int:
    from solver.special.blotto.mixtures import write_mixture
    from solver.support.files import check_writable

    if options.output is not None:
        check_writable(options.output)
    found = solver.blotto.solve(
        options.units,
        parse_weights(options.weights),
        opponent_units=options.opponent_units,
        objective=options.objective,
        seconds=options.seconds,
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
    best = "The best plan against it" if found.exact else "The best plan found (not proven best)"
    lines = [f"{best} is {_plan(found.plan)}, which holds it to {_number(found.value)}."]
    if found.exploitability is not None:
        at_least = "" if found.exact else "at least "
        lines.append(f"It can be exploited by {at_least}{round(found.exploitability, 9):.9g}.")
    return shared.report(options, found.as_dict(), "\n".join(lines))


def _described(found: "Equilibrium") -> str:
    bounds = f"between {_number(found.lower)} and {_number(found.upper)}"
    verdict = f"The gap did not close: the first player's value lies {bounds}."
    if found.value is not None:
        gap = found.upper - found.lower
        verdict = f"The first player's value is {_number(found.value)}, to within {gap:.0e}."
    first, second = found.strategies
    shown = {"Either player": first} if first == second else {"First": first, "Second": second}
    mixes = (f"{name} mixes {len(mix)} plans:\n{_rows(mix)}" for name, mix in shown.items())
    return "\n".join([verdict, *mixes, f"Took {found.seconds:.2f} s"])


def _rows(strategy: "Strategy") -> str:
    rows = [f"  {chance:.6f}  {_plan(plan)}" for plan, chance in strategy[:_PLANS_SHOWN]]
    return "\n".join(rows + ["  ... (--json lists them all)"] * (len(strategy) > _PLANS_SHOWN))


def _plan(plan: tuple[int, ...]) -> str:
    return ",".join(map(str, plan))


def _number(value: float) -> str:
    return f"{round(value, 9) + 0.0:.10g}"
