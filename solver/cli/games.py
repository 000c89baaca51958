"""``solver games``."""

from games.base.catalog import CATALOG
from solver.cli import shared
from solver.cli.shared import Options, Verbs


def register(verbs: Verbs) -> None:
    shared.add_verb(verbs, "games", run, "list the games")


def run(options: Options) -> int:
    listed = [{"name": name, "usage": e.usage, "about": e.about} for name, e in CATALOG.items()]
    width = max(len(game["usage"]) for game in listed)
    words = "\n".join(f"{game['usage']:{width}}  {game['about']}" for game in listed)
    return shared.report(options, {"games": listed}, words)
