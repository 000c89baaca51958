"""``solver db``."""

from typing import TYPE_CHECKING, Any

import solver
from games.base.errors import InputError
from solver.cli import shared
from solver.cli.shared import Options, Verbs

if TYPE_CHECKING:
    from solver.db import Build, Summary, Verification

_TARGET = "a game, or a path from `solver db list`"


def add_db(verbs: Verbs) -> None:
    family = shared.add_family(verbs, "db", "stored databases of endgames and solved games")

    building = shared.add_verb(family, "build", build, "store, extend or repair a database")
    shared.add_position(building)
    building.add_argument("--seeds", metavar="N", help="default: the most that fit in 256 MB")
    building.add_argument("--packed", action="store_true", help="in about half the space")
    shared.add_threads(building)
    shared.add_cluster(building)

    verifying = shared.add_verb(family, "verify", verify, "check a database's files and entries")
    verifying.add_argument("target", metavar="PATH", help=_TARGET)
    verifying.add_argument("--every-entry", action="store_true", help="and not a sample")
    shared.add_threads(verifying)

    shared.add_verb(family, "list", list_databases, "list the stored databases")

    removing = shared.add_verb(family, "remove", remove, "delete a database")
    removing.add_argument("target", metavar="PATH", nargs="?", help=_TARGET)
    removing.add_argument("--all", action="store_true", help="every database in the list")


def build(options: Options) -> int:
    built = solver.db.build(
        solver.load(options.game),
        options.position,
        moves=options.moves,
        seeds=options.seeds,
        packed=options.packed,
        threads=options.threads,
        cluster=options.cluster,
    )
    done = f"Built in {built.seconds:.2f} s" if built.new_entries else "Already stored"
    words = f"{done}: {_contents(built)}\n  {built.path}"
    if built.draws is not None:
        wins = f"The first player wins {built.first_wins:,} and the second {built.second_wins:,}"
        words += f"\n  {wins}; {built.draws:,} are drawn. The most plies: {built.longest_plies}."
    if built.trusted:
        from solver.results import resting_on

        words += f"\n  {resting_on(built.trusted)}"
    return shared.report(options, _fields(built), words)


def verify(options: Options) -> int:
    found = solver.db.verify(
        options.target, every_entry=options.every_entry, threads=options.threads
    )
    shared.report(options, _fields(found), f"{_described(found)}\n{_verdict(found)}")
    return shared.DONE if found.passed else shared.CHECK_FAILED


def list_databases(options: Options) -> int:
    from solver.db.store import root

    found = solver.db.stored()
    words = "\n".join(map(_described, found)) or f"No database is stored in {root()}"
    return shared.report(options, {"path": str(root()), "databases": [*map(_fields, found)]}, words)


def remove(options: Options) -> int:
    if options.all == (options.target is not None):
        raise InputError("give either a database to remove or --all; see solver db remove --help")
    targets = [found.path for found in solver.db.stored()] if options.all else [options.target]
    removed = [*map(solver.db.remove, targets)]
    words = "\n".join(f"Removed {_described(found)}" for found in removed) or "Nothing to remove"
    return shared.report(options, {"removed": [*map(_fields, removed)]}, words)


def _verdict(found: "Verification") -> str:
    from solver.db.verifying import UNCHECKED

    if not found.passed:
        return (
            "Not verified, though the checksums hold."
            if UNCHECKED in found.problems
            else "Not sound."
        )
    return f"Sound: the checksums hold, and {found.rederived:,} entries agree with their children."


def _fields(result: "Build | Summary") -> dict[str, Any]:
    return vars(result) | {"path": str(result.path)}


def _contents(result: "Build | Summary") -> str:
    from solver.support.memory import format_size

    seeds = "" if result.seeds is None else f"up to {result.seeds} seeds, "
    return f"{seeds}{result.entries:,} entries, {format_size(result.bytes)}"


def _described(found: "Summary") -> str:
    title = f"{found.kind} of {found.rules}" if found.kind else "unreadable files"
    return "\n  ".join([f"{title}: {_contents(found)}", str(found.path), *found.problems])
