"""The verbs for matrices and dice: ``matrix``, ``normal-form`` and ``yahtzee``."""

import solver
from games.base.errors import InputError
from solver.cli import shared
from solver.cli.shared import Options, Parser, Verbs


def add_matrix(verbs: Verbs) -> None:
    parser = shared.add_verb(
        verbs, "matrix", run_matrix, "solve a zero-sum or constant-sum matrix game"
    )
    parser.add_argument("file", metavar="FILE", help="CSV or Gambit .nfg; - is standard input")


def run_matrix(options: Options) -> int:
    solution = solver.solve_matrix(options.file)
    return shared.report(options, solution.as_dict(), solution)


def add_normal_form(verbs: Verbs) -> None:
    about = "count a turn-based game's strategies, and write a tiny one as a matrix"
    parser = shared.add_verb(verbs, "normal-form", run_normal_form, about)
    shared.add_position(parser)
    parser.add_argument("--matrix", action="store_true", help="build the matrix, or else refuse")
    parser.add_argument("--positions", metavar="N", help="estimate, with this many a player")
    parser.add_argument("--branching", metavar="B", help="estimate, with this many moves in each")


def run_normal_form(options: Options) -> int:
    form = solver.normal_form(
        solver.load(options.game),
        options.position,
        moves=options.moves,
        matrix=options.matrix,
        positions=options.positions,
        branching=options.branching,
    )
    return shared.report(options, form.as_dict(), form)


def add_yahtzee(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "yahtzee", run_yahtzee, "Yahtzee: values, advice and endgames")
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


def run_yahtzee(options: Options) -> int:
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
    )
    return shared.report(options, found.as_dict(), found)
