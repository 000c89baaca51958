"""What is particular to each family of games that has an endgame database."""

from collections.abc import Callable
from typing import NamedTuple

from games.game import Endgames
from solver.databases import kalah
from solver.databases.kalah.positions import Unrank, make_unrank


class Family(NamedTuple):
    rules_version: int
    """Raise this whenever the rules or the numbering change any stored byte."""
    builder: Callable[[Endgames], kalah.Builder]
    make_unrank: Callable[[Endgames], Unrank]


FAMILIES = {"kalah": Family(1, kalah.Builder, make_unrank)}
