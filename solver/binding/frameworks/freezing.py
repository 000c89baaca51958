"""Freezing a Python object into bytes that say all there is to it, and thawing copies from those.

The rules only ever see thawed copies. So whatever they do depends on the bytes alone, and positions
with equal bytes can be merged.

An object's *form* is nested plain data, which ``marshal`` writes. Plain data is its own form.
Anything else is a tuple that starts with ``...`` and a tag.
"""

import contextlib
import copy
import enum
import marshal
from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from operator import is_
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from games.base.errors import RulesError

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_SHARED = type, FunctionType, BuiltinFunctionType, ModuleType  # As ``deepcopy`` shares them.
_MARSHAL = 2  # Later versions write equal data differently, by its reference counts.
# Those from _AGAIN on can change, so it matters which of them are one object.
_CONSTANT, _TUPLE, _SCALAR, _MEMBER, _AGAIN, _LIST, _SET, _DICT, _ARRAY, _OBJECT = range(10)


class Freezer:
    """``constants`` are objects that the rules know by their identity, under lasting names."""

    def __init__(self, constants: Mapping[str, Any]) -> None:
        self.keeps_order = False
        """Whether the order of a dict's keys is part of its form. It must be if a rule reads it."""
        self.order_was_read = False
        self._constants = {**constants}
        self._names = {value: name for name, value in constants.items()}

    def freeze(self, value: Any, *, is_guest: bool = False) -> bytes:
        """A guest's classes may be another import of ours, and are taken for ours by name."""
        walk = _Freezing(self, is_guest, tags_all=False)
        form = walk.form(value)
        if walk.has_aliases:
            form = _Freezing(self, is_guest, tags_all=True).form(value)
        return _written(form)

    def thaw(self, frozen: bytes, *, is_watched: bool = True) -> Any:
        """If it ``is_watched``, its dicts note any use of their order."""
        return self._thaw(marshal.loads(frozen), [], is_watched and not self.keeps_order)

    def name_of(self, constant: Any, is_guest: bool) -> str:
        if constant in self._names:
            return self._names[constant]
        name: str = getattr(constant, "__qualname__", None) or constant.__name__
        if isinstance(constant, FunctionType):
            name += f":{constant.__code__.co_firstlineno}"
        known = self._constants.setdefault(name, constant)
        if known is constant:
            self._names[constant] = name
        elif not is_guest and not _are_one_function(known, constant):
            raise RulesError(f"its positions hold different things called {name}; keep data there")
        return name

    def is_constant(self, value: Any) -> bool:
        return isinstance(value, _SHARED) or (has_identity(value) and value in self._names)

    def _thaw(self, form: Any, made: list[Any], is_watched: bool) -> Any:
        if type(form) is not tuple or not form or form[0] is not ...:
            return form
        _, tag, kind, parts = form
        if tag == _ARRAY:
            made.append(np.ndarray(parts[0], kind, bytearray(parts[1])))
            return made[-1]
        if tag == _CONSTANT:
            return self._constants[kind]
        if tag == _AGAIN:
            return made[kind]
        if tag == _SCALAR:
            return np.frombuffer(parts, kind)[0]
        thawed = (
            self._thaw(part, made, is_watched) if type(part) is tuple else part for part in parts
        )
        if tag == _TUPLE:
            return tuple.__new__(self._constants[kind], thawed)
        if tag == _MEMBER:
            return self._constants[kind](*thawed)
        if tag == _OBJECT and kind is None:
            place = len(made)
            made.append(None)
            made[place] = value = next(thawed)(*next(thawed))
            _restore(value, *thawed)
            return value
        value = self._empty(tag, kind, is_watched)
        made.append(value)  # Before its parts, which may refer back to it.
        if tag == _LIST:
            value.extend(thawed)
        elif tag == _SET:
            value.update(thawed)
        else:
            names, *values = thawed
            (value if tag == _DICT else vars(value)).update(zip(names, values, strict=True))
        return value

    def _empty(self, tag: int, kind: str, is_watched: bool) -> Any:
        if tag == _OBJECT:
            return object.__new__(self._constants[kind])
        if tag == _DICT:
            return _WatchedDict(self) if is_watched else {}
        return [] if tag == _LIST else set()


class _Freezing:
    """One pass over an object. Its mutable parts are numbered as they are met.

    Thawing counts only tagged parts. So if any part is met twice, a second pass ``tags_all``.
    """

    def __init__(self, freezer: Freezer, is_guest: bool, tags_all: bool) -> None:
        self._freezer, self._is_guest, self._tags_all = freezer, is_guest, tags_all
        self._met: dict[int, tuple[int, Any]] = {}  # Each is kept, lest its id be used again.
        self.has_aliases = False

    def form(self, value: Any) -> Any:
        kind = type(value)
        if kind in _ATOMS:
            return value
        if kind is tuple:
            return value if is_flat(value) else self._sequence(value, _TUPLE, self._name(tuple))
        if kind is not list and kind is not np.ndarray and (form := self._immutable(value)):
            return form
        if met := self._met.get(id(value)):
            self.has_aliases = True
            return ..., _AGAIN, met[0], None
        self._met[id(value)] = len(self._met), value
        if kind is list:
            if self._tags_all:
                return ..., _LIST, None, self._forms(value)
            return value if is_flat(value) else self._sequence(value, _LIST, None)
        if kind is np.ndarray and value.dtype.kind in "biufcSU":
            return ..., _ARRAY, value.dtype.str, (value.shape, value.tobytes())
        if kind is dict or kind is _WatchedDict:
            keys = [*dict.keys(value)]
            keys = keys if self._freezer.keeps_order else self._in_order(keys)
            return ..., _DICT, None, self._forms([(*keys,), *map(value.__getitem__, keys)])
        if kind is set:
            return ..., _SET, None, self._forms(self._in_order([*value]))
        return self._object(value)

    def _forms(self, values: Iterable[Any]) -> list[Any]:
        return [each if type(each) in _ATOMS else self.form(each) for each in values]

    def _sequence(self, value: Any, tag: int, kind: str | None) -> Any:
        forms = self._forms(value)
        return value if all(map(is_, forms, value)) else (..., tag, kind, forms)

    def _immutable(self, value: Any) -> Any:
        """The form of what is never copied, or is as good as any equal copy. Otherwise ``None``."""
        if self._freezer.is_constant(value):
            return ..., _CONSTANT, self._name(value), None
        if not isinstance(value, (tuple, frozenset, np.number, np.bool_, enum.Enum)):
            return None
        if isinstance(value, enum.Enum):
            return ..., _MEMBER, self._name(type(value)), self._forms([value.value])
        if isinstance(value, np.generic):
            return ..., _SCALAR, value.dtype.str, value.tobytes()
        if type(value) is frozenset:
            return ..., _MEMBER, self._name(frozenset), self._forms([(*self._in_order([*value]),)])
        if isinstance(value, tuple) and not getattr(value, "__dict__", None):
            return ..., _TUPLE, self._name(type(value)), self._forms(value)
        return None

    def _object(self, value: Any) -> Any:
        kind, attributes = type(value), getattr(value, "__dict__", None)
        # Python's own account of its attributes and slots: a class's may leave some out.
        try:
            state = object.__getstate__(value)
        except TypeError:
            state = attributes
        if _is_plain_class(kind):
            if attributes is None or type(state) is tuple:
                return ..., _OBJECT, None, self._forms([_blank, (kind,), state])
            return (
                ...,
                _OBJECT,
                self._name(kind),
                self._forms([(*attributes,), *attributes.values()]),
            )
        try:
            make, arguments, own, items, pairs = [*value.__reduce_ex__(4), None, None, None][:5]
        except (TypeError, ValueError):
            raise RulesError(
                f"its positions hold a {kind.__name__}, which cannot be copied"
            ) from None
        parts = make, arguments, state if own is None else own, [*(items or ())], [*(pairs or ())]
        return ..., _OBJECT, None, self._forms(parts)

    def _in_order(self, members: list[Any]) -> list[Any]:
        if is_flat(members):
            return sorted(members, key=_written)

        def trial(member: Any) -> bytes:
            walk = copy.copy(self)
            walk._met = self._met.copy()
            return _written(walk.form(member))

        return sorted(members, key=trial)

    def _name(self, constant: Any) -> str:
        return self._freezer.name_of(constant, self._is_guest)


def has_identity(value: Any) -> bool:
    """Whether it is equal to nothing but itself, so that no copy can stand for it."""
    kind: Any = type(value)
    return kind.__hash__ is object.__hash__


def _is_plain_class(kind: Any) -> bool:
    """Whether its objects hold nothing but their attributes."""
    return kind.__new__ is object.__new__


def is_flat(items: Any) -> bool:
    """Whether these are all atoms, or all tuples of atoms, as most of a board is."""
    kinds = {*map(type, items)}
    return kinds <= _ATOMS or (kinds == {tuple} and _ATOMS.issuperset(map(type, chain(*items))))


def _written(form: Any) -> bytes:
    return marshal.dumps(form, _MARSHAL)


def _blank(kind: type) -> Any:
    return object.__new__(kind)


def _restore(value: Any, state: Any, items: Iterable[Any] = (), pairs: Iterable[Any] = ()) -> None:
    """Fill a new object, as ``copy`` and ``pickle`` do."""
    if state is not None and not _is_plain_class(type(value)):
        with contextlib.suppress(AttributeError):
            state = value.__setstate__(state)
    for attributes in state if type(state) is tuple else [state]:
        for name, part in dict.items(attributes or {}):
            object.__setattr__(value, name, part)
    for item in items:
        value.append(item)
    for key, item in pairs:
        value[key] = item


def _are_one_function(one: Any, other: Any) -> bool:
    """As are all that are made by a line such as ``defaultdict(lambda: 0)``."""
    return all(
        isinstance(each, FunctionType)
        and each.__code__ is getattr(one, "__code__", None)
        and not (each.__closure__ or each.__defaults__ or each.__kwdefaults__)
        for each in (one, other)
    )


def _reading_order(method: Callable[..., Any]) -> Any:
    def read(self: "_WatchedDict", *arguments: Any) -> Any:
        self.freezer.order_was_read |= len(self) > 1
        return method(self, *arguments)

    return read


class _WatchedDict(dict[Any, Any]):
    """Its keys have been sorted. That is harmless as long as nothing goes through them."""

    __slots__ = ("freezer",)

    def __init__(self, freezer: Freezer, items: Iterable[Any] = ()) -> None:
        super().__init__(items)
        self.freezer = freezer

    __iter__, __reversed__ = map(_reading_order, (dict.__iter__, dict.__reversed__))
    __repr__, popitem = map(_reading_order, (dict.__repr__, dict.popitem))
    keys, values, items = map(_reading_order, (dict.keys, dict.values, dict.items))

    def copy(self) -> "_WatchedDict":
        return _WatchedDict(self.freezer, dict.items(self))

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> "_WatchedDict":
        memo[id(self)] = twin = _WatchedDict(self.freezer)
        twin.update(copy.deepcopy(pair, memo) for pair in dict.items(self))
        return twin
