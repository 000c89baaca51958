"""The small database that the tests of storage share."""

import solver
from solver.db import store

NAME, VALUE, SEEDS = "kalah:4,3", 6, 10
GAME = solver.load(NAME)
BUILD = ("db", "build", NAME, "--threads", "1", "--seeds")
SOLVE = ("solve", NAME, "--threads", "1", "--json", "--database")


def layer(folder, level):
    return store.layer_path(folder, level)


def identities(folder):
    """Changes if a layer is replaced or written to."""
    files = store.own_files(folder)
    return {file.name: (file.stat().st_ino, file.stat().st_mtime_ns) for file in files}
