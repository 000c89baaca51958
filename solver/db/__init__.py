"""Databases on disk, which ``solve`` finds and uses by itself."""

from solver.db.building import build
from solver.db.inventory import remove, stored
from solver.db.reports import Build, Summary, Verification
from solver.db.verifying import verify

__all__ = ["Build", "Summary", "Verification", "build", "remove", "stored", "verify"]
