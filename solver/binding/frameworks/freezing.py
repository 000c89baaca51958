"""Freezing a Python object into bytes that say all there is to it, and thawing copies from those.

The rules only ever see thawed copies. So whatever they do depends on the bytes alone, and positions
with equal bytes can be merged.

An object's *form* is nested plain data, which ``marshal`` writes. Plain data is its own form.
Anything else is ``(..., tag, kind, parts)``.
"""

import copy
import enum
import marshal
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import chain
from operator import is_
from types import BuiltinFunctionType, EllipsisType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

from games.base.errors import RulesError

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
_MARSHAL = 2  # Later versions write equal data differently, by its reference counts.
# Those from _OBJECT on can change, so it matters which of them are one and the same.
_CONSTANT, _AGAIN, _TUPLE, _SCALAR, _CALL, _OBJECT, _LIST, _ARRAY, _DICT, _SET, _REDUCED = range(11)


class Freezer:
    """``constants`` are objects that the rules know by their identity, under lasting names."""

    def __init__(self, constants: Mapping[str, Any]) -> None:
        self.keeps_order = False
        """Whether the order of a dict's keys is part of its form. It must be if a rule reads it."""
        self.order_was_read = False
        self.constants = {**constants}
        self.names = {value: name for name, value in constants.items()}
        self.has_instances = bool(constants)

    def freeze(self, value: Any, *, is_guest: bool = False) -> bytes:
        """A guest's classes may be another import of ours, and are taken for ours by name."""
        walk = _Freezing(self, is_guest, False)
        form = walk.form(value)
        if walk.has_aliases:
            form = _Freezing(self, is_guest, True).form(value)
        return marshal.dumps(form, _MARSHAL)

    def thaw(self, frozen: bytes, *, is_watched: bool = True) -> Any:
        """If it ``is_watched``, its dicts note any use of their order."""
        return self._each([marshal.loads(frozen)], [], is_watched and not self.keeps_order)[0]

    def _each(self, forms: list[Any], made: list[Any], is_watched: bool) -> list[Any]:
        """Thaw in place."""
        for place, form in enumerate(forms):
            if type(form) is tuple and form and form[0] is ...:
                forms[place] = self._thaw(form, made, is_watched)
        return forms

    def _thaw(self, form: Any, made: list[Any], is_watched: bool) -> Any:
        """A mutable object is ``made`` before its parts, which may refer back to it."""
        _, tag, kind, parts = form
        value: Any
        if tag == _OBJECT:
            made.append(value := object.__new__(self.constants[kind]))
            attributes, tagged = parts
            for name in tagged:
                attributes[name] = self._thaw(attributes[name], made, is_watched)
            _set_attributes(value, attributes)
        elif tag == _LIST:
            made.append(parts)
            value = self._each(parts, made, is_watched)
        elif tag == _ARRAY:
            made.append(value := np.ndarray(parts[0], kind, bytearray(parts[1])))
        elif tag == _TUPLE:
            value = tuple.__new__(self.constants[kind], self._each(parts, made, is_watched))
        elif tag == _DICT:
            made.append(value := _WatchedDict(self) if is_watched else {})
            keys, values = self._each(parts, made, is_watched)
            value.update(zip(keys, values, strict=True))
        elif tag == _SET:
            made.append(value := set())
            value.update(self._each(parts, made, is_watched))
        elif tag == _REDUCED:
            made.append(None)
            place, (make, arguments) = len(made) - 1, self._each(parts[:2], made, is_watched)
            made[place] = value = make(*arguments)
            _fill(value, *self._each(parts[2:], made, is_watched))
        elif tag == _CALL:
            value = self.constants[kind](*self._each(parts, made, is_watched))
        elif tag == _SCALAR:
            value = np.frombuffer(parts, kind)[0]
        else:
            value = made[kind] if tag == _AGAIN else self.constants[kind]
        return value


class _Freezing:
    """One pass over an object. Its mutable parts are numbered as they are met.

    Thawing counts only tagged parts. So if any part is met twice, a second pass ``tags_all``.
    """

    def __init__(self, freezer: Freezer, is_guest: bool, tags_all: bool) -> None:
        self._freezer, self._is_guest, self._tags_all = freezer, is_guest, tags_all
        self._met: dict[int, tuple[int, Any]] = {}  # Each is kept, lest its id be used again.
        self.has_aliases = False

    def form(self, value: Any) -> Any:
        kind: Any = type(value)
        describe, is_mutable = _way_with(kind)
        if is_mutable:
            freezer = self._freezer
            if freezer.has_instances and has_identity(value) and value in freezer.names:
                return self.constant(value)
            if (place := id(value)) in self._met:
                self.has_aliases = True
                return ..., _AGAIN, self._met[place][0], None
            self._met[place] = len(self._met), value
        return describe(self, value)

    def _forms(self, values: Iterable[Any]) -> list[Any]:
        return [each if type(each) in _ATOMS else self.form(each) for each in values]

    def atom(self, value: Any) -> Any:
        return value

    def constant(self, value: Any) -> Any:
        return ..., _CONSTANT, self._name(value), None

    def a_list(self, value: list[Any]) -> Any:
        if not self._tags_all and is_flat(value):
            return value
        forms = self._forms(value)
        is_plain = not self._tags_all and all(map(is_, forms, value))
        return value if is_plain else (..., _LIST, None, forms)

    def a_tuple(self, value: tuple[Any, ...]) -> Any:
        if type(value) is tuple and is_flat(value):
            return value
        if getattr(value, "__dict__", None):
            raise _uncopied(value)
        forms = self._forms(value)
        is_plain = type(value) is tuple and all(map(is_, forms, value))
        return value if is_plain else (..., _TUPLE, self._name(type(value)), forms)

    def a_dict(self, value: dict[Any, Any]) -> Any:
        keys = [*dict.keys(value)]
        keys = keys if self._freezer.keeps_order else self._in_order(keys)
        return ..., _DICT, None, self._forms([(*keys,), (*map(value.__getitem__, keys),)])

    def a_set(self, value: set[Any] | frozenset[Any]) -> Any:
        members = self._in_order([*value])
        if type(value) is frozenset:
            return ..., _CALL, self._name(frozenset), self._forms([(*members,)])
        return ..., _SET, None, self._forms(members)

    def array(self, value: Any) -> Any:
        if (kind := value.dtype).kind not in "biufcSU" or not kind.itemsize:
            return self.reduced(value)
        if isinstance(value, np.generic):
            return ..., _SCALAR, kind.str, value.tobytes()
        return ..., _ARRAY, kind.str, (value.shape, value.tobytes())

    def member(self, value: enum.Enum) -> Any:
        return ..., _CALL, self._name(type(value)), self._forms([value.value])

    def instance(self, value: Any) -> Any:
        """Slots are attributes like any others, since a class that is pickled loses its slots."""
        attributes, tagged = dict(sorted(_attributes(value).items())), []
        for name, part in attributes.items():
            if type(part) not in _ATOMS and (form := self.form(part)) is not part:
                attributes[name] = form
                tagged.append(name)
        return ..., _OBJECT, self._name(type(value)), (attributes, tagged)

    def reduced(self, value: Any) -> Any:
        """As ``pickle`` would, but with its attributes where that leaves them out."""
        try:
            make, arguments, own, items, pairs = (value.__reduce_ex__(4) + (None,) * 3)[:5]
        except (TypeError, ValueError):
            raise _uncopied(value) from None
        state, attributes = (
            (own, {}) if hasattr(value, "__setstate__") else (None, _attributes(value))
        )
        parts = make, arguments, state, attributes, [*(items or ())], [*(pairs or ())]
        return ..., _REDUCED, None, self._forms(parts)

    def _in_order(self, members: list[Any]) -> list[Any]:
        def trial(member: Any) -> bytes:
            walk = copy.copy(self)
            walk._met = self._met.copy()
            return _written(walk.form(member))

        return sorted(members, key=_written if is_flat(members) else trial)

    def _name(self, constant: Any) -> str:
        if name := self._freezer.names.get(constant):
            return name
        name = str(getattr(constant, "__qualname__", None) or getattr(constant, "__name__", "..."))
        if isinstance(constant, FunctionType):
            name += f":{constant.__code__.co_firstlineno}"
        known = self._freezer.constants.setdefault(name, constant)
        if known is constant:
            self._freezer.names[constant] = name
        elif not self._is_guest and not _are_one_function(known, constant):
            raise RulesError(f"its positions hold different things called {name}; keep data there")
        return name


@cache
def _way_with(kind: type) -> tuple[Callable[[_Freezing, Any], Any], bool]:
    """What makes the form of an object of this class, and whether such an object can change."""
    exactly: dict[type, tuple[Any, bool]] = {
        **dict.fromkeys(_ATOMS, (_Freezing.atom, False)),
        list: (_Freezing.a_list, True),
        dict: (_Freezing.a_dict, True),
        _WatchedDict: (_Freezing.a_dict, True),
        set: (_Freezing.a_set, True),
        frozenset: (_Freezing.a_set, False),
        np.ndarray: (_Freezing.array, True),
    }
    if kind in exactly:
        return exactly[kind]
    if issubclass(kind, type | FunctionType | BuiltinFunctionType | ModuleType | EllipsisType):
        return _Freezing.constant, False  # As ``deepcopy`` shares them.
    if issubclass(kind, enum.Enum):
        return _Freezing.member, False
    if issubclass(kind, np.number | np.bool_):
        return _Freezing.array, False
    if issubclass(kind, tuple):
        return _Freezing.a_tuple, False
    holds_only_attributes = kind.__new__ is object.__new__
    return _Freezing.instance if holds_only_attributes else _Freezing.reduced, True


def has_identity(value: Any) -> bool:
    """Whether it is equal to nothing but itself, so that no copy can stand for it."""
    kind: Any = type(value)
    return kind.__hash__ is object.__hash__


def is_flat(items: Any) -> bool:
    """Whether these are all atoms, or all tuples of atoms, as most of a board is."""
    if _ATOMS.issuperset(map(type, items)):
        return True
    are_tuples = type(items[0]) is tuple and {*map(type, items)} == {tuple}
    return are_tuples and _ATOMS.issuperset(map(type, chain(*items)))


def _written(form: Any) -> bytes:
    return marshal.dumps(form, _MARSHAL)


def _uncopied(value: Any) -> RulesError:
    return RulesError(f"its positions hold a {type(value).__name__}, which cannot be copied")


@cache
def _slots(kind: Any) -> list[str]:
    members = (
        each for base in kind.__mro__ if "__slots__" in vars(base) for each in vars(base).items()
    )
    return [name for name, member in members if isinstance(member, MemberDescriptorType)]


def _attributes(value: Any) -> dict[str, Any]:
    """All of them, whatever its ``__getstate__`` would say."""
    kind: Any = type(value)
    found: dict[str, Any] = getattr(value, "__dict__", {})
    if slots := _slots(kind):
        return found | {name: getattr(value, name) for name in slots if hasattr(value, name)}
    return found


def _set_attributes(value: Any, attributes: dict[str, Any]) -> None:
    kind: Any = type(value)
    if _slots(kind):
        for name, part in dict.items(attributes):
            object.__setattr__(value, name, part)
    elif attributes:
        value.__dict__.update(dict.items(attributes))


def _fill(value: Any, state: Any, attributes: Any, items: list[Any], pairs: list[Any]) -> None:
    if state is not None:
        value.__setstate__(state)
    _set_attributes(value, attributes)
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

    def __or__(self, other: Any) -> "_WatchedDict":
        (merged := self.copy()).update(other)
        return merged

    def __deepcopy__(self, memo: dict[int, Any]) -> "_WatchedDict":
        memo[id(self)] = twin = _WatchedDict(self.freezer)
        twin.update(copy.deepcopy(pair, memo) for pair in dict.items(self))
        return twin
