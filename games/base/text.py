"""Reading numbers as people type them, and quoting their text back in one line."""

import contextlib
import operator
import re
from collections.abc import Iterator
from dataclasses import asdict
from decimal import Decimal
from html import escape
from typing import Any

from games import __version__
from games.base.errors import InputError

_QUOTED_CHARACTERS = 60
_MAX_DIGITS = 4000
WORD = re.compile(r"""[^\s,;|()\[\]{}<>"'\ufeff]+""")


def quoted(text: object) -> str:
    """``text`` in quotes, on one line, and cut short if it is long."""
    shown = as_text(text)
    return repr(shown if len(shown) <= _QUOTED_CHARACTERS else shown[:_QUOTED_CHARACTERS] + "...")


def as_text(given: object) -> str:
    """Like ``str``, which refuses an integer of thousands of digits, even inside a list."""
    try:
        return big_number(given) if isinstance(given, int) and abs(given) >= 10**20 else str(given)
    except ValueError:
        return f"a {type(given).__name__} with a vast number in it"


def big_number(number: int) -> str:
    """A count in full, or by its leading digits if it is too long to read."""
    return f"{number:,}" if abs(number) < 10**18 else f"{Decimal(number):.2e}".replace("e+", "e")


@contextlib.contextmanager
def reading(path: object) -> Iterator[None]:
    """Turn a failure to read ``path`` into one line."""
    try:
        yield
    except (OSError, TypeError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "that is not a path"
        raise InputError(f"cannot read {quoted(path)}: {reason}") from None


def words(text: str) -> list[str]:
    """Split at spaces, commas, semicolons and bars, dropping brackets and quotes."""
    return WORD.findall(text)


def whole_number(given: object, what: str, lowest: int, highest: int) -> int:
    """An integer, or its text, that must lie in a range. ``what`` names it in the error."""
    number = _integer(given)
    if number is None or not lowest <= number <= highest:
        span = f"from {lowest} to {big_number(highest)}"
        raise InputError(f"{what} must be a whole number {span}, not {quoted(given)}")
    return number


def true_or_false(given: object, what: str) -> bool:
    """A switch, or its text. ``what`` names it in the error."""
    text = as_text(given).strip().lower()
    if text not in ("true", "false"):
        raise InputError(f"{what} must be true or false, not {quoted(given)}")
    return text == "true"


def _integer(given: object) -> int | None:
    if isinstance(given, str):
        match = re.fullmatch(rf"\s*([+-]?[0-9]{{1,{_MAX_DIGITS}}})(\.0*)?\s*", given)
        return int(match[1]) if match else None
    if isinstance(given, bool) or not hasattr(given, "__index__"):
        return None
    try:
        return operator.index(given)
    except TypeError:
        return None


# Showing boards and results in a notebook as they are printed.


class InWords:
    """A base for results whose ``str`` is what a person wants to see. IPython calls these."""

    def _shown(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f'<pre style="line-height: 1.25">{escape(self._shown())}</pre>'

    def _repr_mimebundle_(self, **options: object) -> dict[str, str]:
        """For IPython in a terminal, which would take a class's ``repr`` over ``_repr_pretty_``."""
        return {"text/plain": self._shown()}


class AsJson:
    """A base for the dataclasses that ``--json`` prints. A key that all share belongs here."""

    def as_dict(self) -> dict[str, Any]:
        """The result as ``--json`` prints it."""
        return self._json() | {"version": __version__}

    def _json(self) -> dict[str, Any]:
        """The result's own keys. Override this where they are not simply its fields."""
        return asdict(self)  # type: ignore[call-overload, no-any-return]
