"""What is particular to each family of games that has an endgame database."""

from collections.abc import Callable
from typing import NamedTuple

from games.base.contract import Endgames
from solver.db import kalah
from solver.db.kalah.positions import Unrank, make_unrank


class Family(NamedTuple):
    rules_version: int
    """Raise this whenever the rules or the numbering change any stored byte."""
    builder: Callable[[Endgames], kalah.Builder]
    make_unrank: Callable[[Endgames], Unrank]


FAMILIES = {"kalah": Family(1, kalah.Builder, make_unrank)}
