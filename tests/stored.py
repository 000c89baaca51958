"""The small database that the tests of storage share."""

import solver
from solver.db import store
from solver.support.watch import Watch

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


def rewrite(path, change=lambda payload: None, **subject):
    """Change a file, and give it valid checksums."""
    header = store.read_header(path)
    payload = store.read(path, header, Watch()).copy()
    change(payload)
    header = header._replace(subject=header.subject._replace(**subject))
    store.write(path, header, payload, Watch())
