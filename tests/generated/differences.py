"""The ways in which the product can fail a comparison."""

import solver


class Wrong(Exception):
    """An answer is not the naive solver's."""


class Accepted(Exception):
    """What had to be refused was not."""


class Repeated(Exception):
    """Stored work was done again, although the rules are the same."""


def expect(what, found, right):
    if found != right:
        raise Wrong(f"{what}: {found}, but the naive solver has {right}")


def nature_of(error):
    """The word under which the summary counts it."""
    if isinstance(error, Wrong | Accepted | Repeated):
        return type(error).__name__.lower()
    return "refused" if isinstance(error, solver.SolverError) else "raised"
