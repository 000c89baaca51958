"""The small database that the tests of storage share, and ways to spoil one."""

import dataclasses

import numpy as np

import solver
from solver.db import store
from solver.graph.key_tables import KeyTable
from solver.graph.merits import merit_of, plies_of, score_of
from solver.graph.state_space import rows_of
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


def spoil(stored, column, where, change):
    """Change one entry of a solution, given by its row or its position, under valid checksums."""
    table = stored.read(Watch())
    (part,), rows = table.parts, range(len(table))
    keys, values, palette = part.table.keys(rows), part.values(rows), part.palette
    if not isinstance(row := where, int):
        packed = table.space.pack(part.packing, rows_of(table.game, where.state))
        (row,) = part.table.find(packed.keys)
    if len(palette):
        columns = {"scores": score_of(values), "plies": plies_of(values)}
        columns[column][row] = change(columns[column][row])
        palette, values = np.unique(merit_of(*columns.values()), return_inverse=True)
        values = values.astype(np.min_scalar_type(len(palette) - 1))
    else:
        values[column][row] = change(values[column][row])
    spoilt = KeyTable.of(part.packing.widths, [(keys, values)], 1, Watch())
    stored.write(0, dataclasses.replace(part, table=spoilt, palette=palette), Watch())
