"""Every error that the project raises on purpose. Each message is one line."""


class SolverError(Exception):
    """The base of all the project's errors."""


class InputError(SolverError, ValueError):
    """A game name, position, move, option or file makes no sense."""


class LimitError(SolverError):
    """The job is beyond a stated limit, or does not fit in memory or on disk."""


class RulesError(SolverError):
    """A game's functions break the game contract."""
