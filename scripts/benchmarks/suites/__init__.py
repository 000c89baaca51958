"""A module for each suite. A new one defines ``SUITE`` and joins this list."""

from benchmarks.suites import (
    boards,
    checkers_perft,
    chess_perft,
    connect4,
    kalah_database,
    kalah_large,
    kalah_search,
)

_MODULES = (
    kalah_database,
    kalah_search,
    kalah_large,
    connect4,
    boards,
    checkers_perft,
    chess_perft,
)

SUITES = {module.SUITE.name: module.SUITE for module in _MODULES}
