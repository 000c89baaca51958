"""Telling a user's code from that of Python and its libraries, which is known by name alone.

A library's names outlast its versions, and its code does not. But ``functools.wraps`` can give a
user's function a library's name, so each name is looked up to see that it leads to the same object.
"""

import enum
import sys
from collections.abc import Iterator
from types import FunctionType, GetSetDescriptorType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

# Their functions answer from their arguments alone. Any other module is read as a user's is.
_PURE = {
    *("abc", "array", "bisect", "builtins", "cmath", "collections", "copy", "copyreg"),
    *("dataclasses", "decimal", "enum", "fractions", "functools", "heapq", "itertools", "math"),
    *("numba", "numbers", "numpy", "operator", "re", "statistics", "types", "typing", "warnings"),
}
_IMPURE = {"builtins.__import__", "builtins.eval", "builtins.exec", "builtins.input"}
_NUMPY_READERS = {"load", "loadtxt", "genfromtxt", "fromfile", "fromregex", "memmap", "open_memmap"}
_OURS = ("solver.", "games.base.")  # The built-in games' rules are read as a user's are.

# These write methods into a user's classes.
_CLASS_MAKERS = ("collections", "dataclasses", "enum", "reprlib", "typing")
_IMMUTABLE_TYPE = 1 << 8


def library_name(value: Any) -> str | None:
    """The name of a module, class or function of ours, or of a library that keeps no state."""
    if not (place := _place(value)):
        return None
    home, path = place
    if f"{home}.".startswith(_OURS):
        return f"solver.{path}"
    name = _public(home, path)
    package = name.partition(".")[0]
    is_impure = name in _IMPURE or (package == "numpy" and path in _NUMPY_READERS)
    return name if package in _PURE and not is_impure else None


def standard_name(value: Any) -> str | None:
    """The name of anything that comes with Python."""
    place = _place(value)
    is_standard = place and place[0].partition(".")[0] in sys.stdlib_module_names
    return _public(*place) if place and is_standard else None


def _place(value: Any) -> tuple[str, str] | None:
    """A value's module and its name there, if those really lead to it."""
    home: object
    if isinstance(value, ModuleType):
        home, path = vars(value).get("__name__"), ""
    elif isinstance(value, np.ufunc):
        home, path = "numpy", value.__name__
    elif isinstance(value, FunctionType):
        home, path = value.__globals__.get("__name__"), value.__code__.co_qualname
    elif isinstance(value, type) or (callable(value) and library_name(type(value))):
        home, path = getattr(value, "__module__", None), getattr(value, "__qualname__", "")
    else:
        return None
    if not isinstance(home, str):
        return None
    found = sys.modules.get(home)
    for name in filter(None, path.split(".")):
        found = getattr(found, name, None)
    is_true = found is value or (isinstance(value, type) and is_native(value))
    return (home, path) if is_true else None


def _public(module: str, path: str) -> str:
    """Without the private modules, which a library's versions rearrange."""
    package, *parts = module.lstrip("_").split(".")
    return ".".join([package, *(part for part in parts if not part.startswith("_")), path])


def is_native(kind: type) -> bool:
    """Whether a class is written in C, and so may keep what ``vars`` does not show."""
    maker = vars(kind).get("__new__")
    return bool(kind.__flags__ & _IMMUTABLE_TYPE) or getattr(maker, "__self__", None) is kind


def is_special(name: str) -> bool:
    """Whether Python may use a member that no code names, as ``len`` does ``__len__``."""
    return name.startswith("__") and name.endswith("__")


def written_members(kind: type) -> Iterator[tuple[str, Any]]:
    """A class's own members, less those that Python adds, which differ between its versions."""
    for name, member in sorted(vars(kind).items()):
        is_added = name in ("_abc_impl", "__annotate_func__") or _is_generated(member)
        if not is_added and not (isinstance(kind, enum.EnumType) and _is_enums(kind, name)):
            yield name, member


def _is_generated(member: Any) -> bool:
    function = member.__func__ if isinstance(member, staticmethod | classmethod) else member
    if not isinstance(function, FunctionType):
        is_field = type(member).__name__ == "_tuplegetter"
        return is_field or isinstance(member, GetSetDescriptorType | MemberDescriptorType)
    home = str(function.__globals__.get("__name__"))
    is_dataclasses = function.__code__.co_qualname.startswith("__create_fn__")
    return is_dataclasses or home in _CLASS_MAKERS or home.startswith("namedtuple_")


def _is_enums(kind: enum.EnumType, name: str) -> bool:
    if is_special(name):  # It copies some methods down from its bases.
        return any(getattr(base, name, None) is vars(kind)[name] for base in kind.__mro__[1:])
    is_reserved = name.startswith("_") and name.endswith("_") and name != "_missing_"
    return is_reserved or name in kind.__members__
