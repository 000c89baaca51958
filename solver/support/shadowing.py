"""Noticing that a user's own ``games.py``, or ``games`` folder, hides this project's package."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

_OURS = Path(__file__).parents[1].with_name("games") / "__init__.py"


def require_own_games() -> None:
    """Raise if another ``games`` hides ours. Forcing ours in would break the user's imports."""
    if _in_the_way() and _is_the_command() and sys.path[0] == os.getcwd():
        del sys.path[0]  # As for the ``solver`` command, which never looks in the working folder.
    if other := _in_the_way():
        raise ImportError(f"{other} hides the package `games` that solver needs; rename it")


def _in_the_way() -> str | None:
    spec = sys.modules["games"].__spec__ if "games" in sys.modules else find_spec("games")
    if spec is None or (spec.origin and Path(spec.origin).resolve() == _OURS.resolve()):
        return None
    return next(iter(spec.submodule_search_locations or ()), spec.origin)


def _is_the_command() -> bool:
    """Whether Python is in the middle of starting ``python -m solver``."""
    return sys.argv[:1] == ["-m"] and sys.orig_argv[-len(sys.argv)] in ("solver", "-msolver")
