"""Whose code a value is: ours, a library's or a user's. And what a user's functions reach."""

import enum
import sys
from collections.abc import Callable, Iterator
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from games.base.adapters import adapted
from solver.jit.scopes import outer_values, read_code

# Their versions are part of every fingerprint, so a name is enough to identify their functions.
_LIBRARIES = {"builtins", "math", "numba", "numpy", "operator", "_operator", "random"}
_LIBRARIES |= {"collections", "copy", "heapq", "_heapq", "itertools"}


def home_of(function: Any) -> str:
    """The module that a function was written in. ``functools.wraps`` changes ``__module__``."""
    return str(getattr(function, "__globals__", {}).get("__name__"))


def is_ours(function: object) -> bool:
    """Whether a function is the project's own, whose code is compiled with no checks."""
    return home_of(function).partition(".")[0] in ("solver", "games") and not adapted(function)


def is_in(function: object, package: str) -> bool:
    return f"{home_of(function)}.".startswith(f"{package}.")


def is_pythons(function: object) -> bool:
    return home_of(function).partition(".")[0] in sys.stdlib_module_names


def is_users_object(value: object) -> bool:
    """Whether it is a plain class or instance, and nothing that Numba has a type for."""
    kind = value if isinstance(value, type) else type(value)
    if issubclass(kind, enum.Enum | tuple | BaseException) or hasattr(value, "_numba_type_"):
        return False
    is_library = kind.__module__.partition(".")[0] in _LIBRARIES
    return not is_library and (type(value) is type or not callable(value))


def library_name(value: Any) -> str | None:
    name = getattr(value, "__name__", None)
    home = name if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    if isinstance(value, FunctionType | MethodType):
        home = home_of(value)
    if isinstance(value, np.ufunc):
        home = home or "numpy"
    return f"{home}.{name}" if name and home and home.split(".")[0] in _LIBRARIES else None


def undecorated(value: Any) -> Any:
    """The Python inside a wrapper of Numba's or of ours. Other decorators are part of the code."""
    is_own_wrapper = is_ours(value if isinstance(value, FunctionType) else type(value).__call__)
    return getattr(value, "py_func", value) if is_jitted(value) or is_own_wrapper else value


def functions_reached(function: Callable[..., Any]) -> list[Any]:
    """A user's function and its helpers, as they were written."""
    found = [undecorated(function)]
    for each in found:  # The list grows as it is read.
        for _, value in _outer_reads(each):
            helper = undecorated(value)
            is_plain = isinstance(helper, FunctionType | MethodType) and not is_pythons(helper)
            if is_plain and not library_name(helper) and helper not in found:
                found.append(helper)
    return [each for each in found if hasattr(each, "__code__") and not is_ours(each)]


def things_read(function: Callable[..., Any]) -> Iterator[tuple[str, Any]]:
    """The outer values that a user's function and its helpers read, each with its dotted name."""
    return (read for each in functions_reached(function) for read in _outer_reads(each))


def _outer_reads(function: Any) -> Iterator[tuple[str, Any]]:
    is_sealed = (original := adapted(function)) and original.obstacle
    if not hasattr(function, "__code__") or is_ours(function) or is_sealed:
        return
    scope = outer_values(function)
    for first, *attributes in sorted(read_code(function.__code__)[1]):
        name, value = first, scope.get(first)
        while attributes and (isinstance(value, ModuleType) or is_users_object(value)):
            name, value = f"{name}.{attributes[0]}", getattr(value, attributes.pop(0), None)
        yield name, value
