"""The verbs that play games: ``explore``, ``play``, ``match`` and ``uci``."""

import contextlib
import os
import random
import sys
import threading
from functools import partial
from typing import TYPE_CHECKING

import solver
from games.base.errors import InputError
from games.base.text import quoted, whole_number
from solver.cli import shared
from solver.cli.shared import Options, Verbs

if TYPE_CHECKING:
    from games.base.contract import Game
    from games.base.position import Position
    from solver.certificates.strategies import Strategy
    from solver.results import Result
    from solver.tools.agents import Player

_PLAY_HELP = """\
Type a move, or one of these:
  moves  list the legal moves
  hint   ask the engine what it would play
  undo   take back your last move
  help   show this
  quit   leave the game"""


def add_explore(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "explore", run_explore, "play through a game in a browser")
    shared.add_position(parser)
    parser.add_argument("--port", metavar="N", help="default: any that is free")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--output", metavar="FILE.html", help="write a page that needs no server")
    parser.add_argument("--limit", metavar="SIZE", help="for that file; default: 10MB")
    parser.add_argument("--seconds", type=float, metavar="S", help="for its strategy; default: 60")
    shared.add_threads(parser)


def run_explore(options: Options) -> int:
    given = {name: getattr(options, name) for name in ("limit", "seconds")}
    given = {name: value for name, value in given.items() if value is not None}
    if options.output is None and given:
        raise InputError(f"--{next(iter(given))} needs --output")
    if options.output is not None and options.port is not None:
        raise InputError("--output writes a file and serves nothing, so it takes no --port")
    game = solver.load(options.game)
    start = solver.read_position(game, options.position, moves=options.moves)
    if options.output is None:
        return _serve(options, start)
    page = solver.explore(game, start, output=options.output, threads=options.threads, **given)
    return shared.report(options, page.as_dict(), page)


def _serve(options: Options, start: "Position") -> int:
    import webbrowser

    from solver.tools.explorer.server import LOOPBACK, listening

    with listening(start, options.port or 0, options.threads) as server:
        address = f"http://{LOOPBACK}:{server.port}/"
        words = f"Exploring {start.game.name} at {address} until Ctrl-C"
        shared.report(options, {"game": start.game.name, "address": address}, words)
        if not options.no_browser:  # A browser in the terminal would not return.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
    raise KeyboardInterrupt  # Nothing else ends that, and Werkzeug has swallowed it.


def add_play(verbs: Verbs) -> None:
    parser = shared.add_dialogue(verbs, "play", run_play, "play a game against the engine")
    shared.add_position(parser)
    parser.add_argument("--side", help="yours: first, second or a name; default: the side to move")
    effort = parser.add_mutually_exclusive_group()
    effort.add_argument("--seconds", type=float, metavar="S", help="for each move; default: 1")
    effort.add_argument("--depth", metavar="D", help="look only this many moves ahead")
    parser.add_argument("--heuristic", metavar="H", help="default: the game's first")
    parser.add_argument("--certificate", metavar="FILE", help="play its moves where it has them")
    shared.add_trust(parser)
    parser.add_argument("--seed", metavar="N", help="for the dice; default: a new one each time")
    shared.add_threads(parser)


def run_play(options: Options) -> int:
    from games.base.contract import SECOND
    from games.base.position import viewpoint
    from solver.binding.scouting import is_ever_to_move
    from solver.certificates.strategies import Strategy
    from solver.certificates.trust import refuse_trust
    from solver.tools.agents import MAX_SEED, Player

    game = solver.load(options.game)
    start, strategy = options.position, None
    if options.certificate is not None:
        strategy = Strategy(game, options.certificate, options.trust, progress=True)
        start = strategy.start if start is None else start
    else:
        refuse_trust(options.trust)
    position = solver.read_position(game, start, moves=options.moves)
    side = viewpoint(position) if options.side is None else _read_side(game, options.side)
    seed = random.randrange(10**6) if options.seed is None else options.seed
    seed = whole_number(seed, "the seed", 0, MAX_SEED)
    engine = Player(
        game,
        seconds=options.seconds,
        depth=options.depth,
        heuristic=options.heuristic,
        threads=options.threads,
        seed=seed,
    )
    print(f"You are {game.notation.players[side]}. Type help for the commands.")
    if end := _play(position, side, engine, strategy, seed):
        # Unless a second player is known of, the plain score is what is sure to be true.
        is_solitaire = not is_ever_to_move(game, SECOND, game.initial)
        print(f"\n{end.draw()}\n\n{_final_score(end) if is_solitaire else _ending(end, side)}")
    return shared.DONE


def _read_side(game: "Game", text: str) -> int:
    for side, names in enumerate([("first", "1"), ("second", "2")]):
        if text.strip().lower() in (*names, game.notation.players[side].lower()):
            return side
    raise InputError(f"--side must be first, second or a player's name, not {quoted(text)}")


def _play(
    position: "Position",
    side: int,
    engine: "Player",
    strategy: "Strategy | None",
    seed: int,
) -> "Position | None":
    """Play to the final position. ``None`` if the person leaves first."""
    from games.base.position import roll

    earlier_turns: list[Position] = []
    dice, unsaid = None, ""
    while not position.is_over:
        certified = strategy.move(position) if strategy else None
        if position.player == solver.CHANCE:
            if dice is None:
                dice = random.Random(seed)
                print(f"For the same dice again, give --seed {seed}.")
            move = roll(position, dice)
            print(f"Chance plays {move}.", flush=True)
            position = position.play(move)
        elif position.player != side and certified is not None:
            print(f"The engine plays {certified}, from the certificate.", flush=True)
            position = position.play(certified)
        elif position.player != side:
            move = str(engine.choose(position, progress=True).best_move)
            played = f"The engine plays {move}."
            print("The engine has chosen." if position.is_simultaneous else played, flush=True)
            position, unsaid = position.play(move), played * position.is_simultaneous
        elif following := _take_turn(position, earlier_turns, engine, certified):
            if unsaid:
                print(unsaid)
            position, unsaid = following, ""
        else:
            return None
    return position


def _take_turn(
    position: "Position", earlier_turns: list["Position"], engine: "Player", certified: str | None
) -> "Position | None":
    """Ask until the person moves or takes a move back. ``None`` if they leave."""
    print(f"\n{(position.hidden_from or position).draw()}\n")
    while True:
        match (text := _ask()).lower():
            case "quit" | "exit":
                return None
            case "undo" if earlier_turns:
                return earlier_turns.pop()
            case "undo":
                print("You have no move to take back.")
            case "hint" if certified is not None:
                print(f"Try {certified}, from the certificate.")
            case "hint":
                print(_hint(engine.choose(position, progress=True)))
            case "moves":
                print(*position.moves)
            case "help" | "?" | "":
                print(_PLAY_HELP)
            case _:
                try:
                    following = position.play(text)
                except InputError as error:
                    print(error)
                else:
                    earlier_turns.append(position.hidden_from or position)
                    return following


def _ask() -> str:
    try:
        return input("Your move: ").lstrip("\ufeff").strip()
    except EOFError:
        print()
        return "quit"


def _hint(result: "Result") -> str:
    from solver.results import mix_in_words

    if result.strategies:
        mix = mix_in_words(result.strategies[result.position.player])
        return f"Choose at random among {mix}: you can then expect {result.lower:+.4f}."
    if result.outcome is None and result.depth is None:
        return f"Try {result.best_move}: with best play you can expect {result.lower:+.4f}."
    if result.outcome is None:
        return f"Try {result.best_move}: a guess of {result.value:+.2f}, at depth {result.depth}."
    verdict = {"win": "you win", "draw": "it is a draw", "loss": "you lose"}[result.outcome]
    if result.plies:
        verdict += f" in {result.plies} {'ply' if result.plies == 1 else 'plies'}"
    elif result.depth is None and result.lower and not result.position.game.is_win_loss:
        verdict += f" by {abs(result.lower)}{'' if result.exact else ' or more'}"
    if result.trusted:
        verdict += f", trusting the game's {', '.join(result.trusted)}"
    return f"Try {result.best_move}: with best play {verdict}."


def _ending(position: "Position", side: int) -> str:
    if not (score := position.score):
        return "The game is a draw."
    winner = "You win" if (score > 0) == (side == 0) else "The engine wins"
    margin = abs(score) / position.game.score_scale
    return f"{winner}." if position.game.is_win_loss else f"{winner} by {margin:.10g}."


def _final_score(position: "Position") -> str:
    return f"The score is {(position.score or 0) / position.game.score_scale:.10g}."


def add_match(verbs: Verbs) -> None:
    parser = shared.add_verb(verbs, "match", run_match, "play two agents against each other")
    shared.add_position(parser)
    parser.add_argument(
        "first",
        metavar="A",
        help="random, perfect, mcts, depth=4, seconds=0.1, certificate=FILE or FILE.py:function",
    )
    parser.add_argument("second", metavar="B", help="its opponent")
    parser.add_argument("--games", default=100, metavar="N", help="an even number; default: 100")
    parser.add_argument("--seed", default=0, metavar="N", help="for openings, dice and agents")
    parser.add_argument(
        "--opening-plies", metavar="N", help="random moves; default: enough to vary every pair"
    )
    parser.add_argument("--max-plies", metavar="N", help="draw a game after this many more moves")


def run_match(options: Options) -> int:
    with contextlib.redirect_stdout(sys.stderr):  # What an agent prints must not spoil the JSON.
        played = solver.match(
            solver.load(options.game),
            options.first,
            options.second,
            games=options.games,
            seed=options.seed,
            opening_plies=options.opening_plies,
            max_plies=options.max_plies,
            position=options.position,
            moves=options.moves,
        )
    return shared.report(options, played.as_dict(), played)


def add_uci(verbs: Verbs) -> None:
    shared.add_dialogue(verbs, "uci", run_uci, "be a chess engine for a GUI")


def run_uci(options: Options) -> int:
    from solver.tools.uci.session import Session

    session = Session(partial(print, flush=True))
    session.run(sys.stdin)
    if session.is_compiling:
        os._exit(shared.DONE)  # Nothing else stops a compilation.
    return shared.DONE
