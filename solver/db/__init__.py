"""Databases on disk, which ``solve`` finds and uses by itself.

There are two kinds. An endgame database (``endgames.py``) has a layer for each amount of material.
A solution (``solutions.py``) has every position that can be reached from some root. ``store.py``
reads and writes their files, and ``identity.py`` names them after the game's rules. A solution of a
user's game is tested against the rules before it is used, by ``replay.py``.
"""

from solver.db.building import Build, build
from solver.db.inventory import Summary, remove, stored
from solver.db.verifying import Verification, verify

__all__ = ["Build", "Summary", "Verification", "build", "remove", "stored", "verify"]
