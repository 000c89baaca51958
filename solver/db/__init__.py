"""Databases on disk, which ``solve`` finds and uses by itself.

There are two kinds. ``endgames`` holds a layer for each amount of material, and ``kalah`` builds
those. ``solutions`` holds all that can be reached from some root, as a ``solution_table`` made by
``retrograde`` analysis. Both are files of the ``store``, under a name from ``identity``.
A user's solution is believed only after a ``replay``.
"""

from solver.db.building import Build, build
from solver.db.inventory import Summary, remove, stored
from solver.db.verifying import Verification, verify

__all__ = ["Build", "Summary", "Verification", "build", "remove", "stored", "verify"]
