"""Databases on disk, which ``solve`` finds and uses by itself."""

from solver.databases.building import build
from solver.databases.inventory import remove, stored
from solver.databases.reports import Build, Summary, Verification
from solver.databases.verifying import verify

__all__ = ["Build", "Summary", "Verification", "build", "remove", "stored", "verify"]
