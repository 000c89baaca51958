"""Functions of ours that stand in for a user's rules, where those have another form.

An adapter counts as the user's own function. It is guarded and checked, and stored work is named
by what it adapts, so that its own code is free to change.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


class Adapted(NamedTuple):
    rule: Any
    """The user's function, whose line a message gives."""
    setting: Any = None
    """All else that decides what the adapter does. It is part of a stored format."""
    obstacle: str = ""
    """Why it cannot be compiled, if that is known. Then nothing looks inside the adapter."""
    on_bytes: Callable[..., bytes] | None = None
    """The same rule without arrays: from a state's bytes, to those that it writes."""


def adapting(rule: Any, *details: Any) -> Callable[[Function], Function]:
    """Mark an adapter with the fields of ``Adapted``."""

    def mark(adapter: Function) -> Function:
        vars(adapter)["adapts"] = Adapted(rule, *details)
        return adapter

    return mark


def adapted(function: object) -> Adapted | None:
    mark = getattr(function, "__dict__", {}).get("adapts")
    return mark if isinstance(mark, Adapted) else None
