"""``solver yahtzee``."""

import solver
from games.base.errors import InputError
from solver.cli import shared
from solver.cli.shared import Options, Parser, Verbs


def register(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "yahtzee", run, "Yahtzee: values, advice and endgames")
    parser.add_argument("--joker", default="forced", help="forced (the default), free or none")
    parser.add_argument("--yahtzee-bonus", default=100, metavar="N", help="default: 100")
    parser.add_argument("--upper-bonus", default=35, metavar="N", help="default: 35")
    _add_scorecard(parser, "--", "the player's", "default: all")
    parser.add_argument("--roll", metavar="DICE", help="value each choice for these, such as 33561")
    parser.add_argument("--rolls-left", metavar="N", help="after that roll: 0, 1 or 2 (default)")
    _add_scorecard(parser, "--opponent-", "the opponent's", "play to win")
    parser.add_argument("--lead", default=0, metavar="N", help="the points ahead of the opponent")
    shared.add_threads(parser)


def _add_scorecard(parser: Parser, prefix: str, whose: str, remark: str) -> None:
    add = parser.add_argument
    add(
        f"{prefix}open", metavar="BOXES", help=f"{whose} open boxes, such as fours,chance; {remark}"
    )
    add(f"{prefix}upper-total", default=0, metavar="N", help=f"the sum of {whose} upper boxes")
    add(f"{prefix}yahtzee-scored", action="store_true", help=f"{whose} Yahtzee box holds 50")


def run(options: Options) -> int:
    yahtzee, opponent = solver.yahtzee, None
    scorecard = yahtzee.Scorecard(
        yahtzee.BOXES if options.open is None else options.open,
        upper_total=options.upper_total,
        yahtzee_scored=options.yahtzee_scored,
    )
    if options.opponent_open is not None:
        try:
            opponent = yahtzee.Scorecard(
                options.opponent_open,
                upper_total=options.opponent_upper_total,
                yahtzee_scored=options.opponent_yahtzee_scored,
            )
        except InputError as error:
            raise InputError(f"for the opponent, {error}") from None
    elif options.opponent_upper_total or options.opponent_yahtzee_scored:
        raise InputError("the opponent's scorecard needs --opponent-open")
    found = yahtzee.solve(
        scorecard,
        roll=options.roll,
        rolls_left=options.rolls_left,
        opponent=opponent,
        lead=options.lead,
        joker=options.joker,
        yahtzee_bonus=options.yahtzee_bonus,
        upper_bonus=options.upper_bonus,
        threads=options.threads,
        progress=True,
    )
    return shared.report(options, found.as_dict(), found)
