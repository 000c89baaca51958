"""Which class each number in a function would have if Python ran it.

Numba gives one type to numbers that Python tells apart. ``1 << cell`` never overflows and
``state[0] << cell`` may, yet both are ``int64``; so is the sum of two ``int8``, which NumPy keeps
to eight bits. This is a data-flow analysis of Numba's typed IR that recovers the difference. It may
find a class that never occurs, which costs a needless check, and nothing more.

What a variable may hold is a set of *facts*, each a path and a class. The path leads through tuples
and containers, so a list of ``(row, state[row])`` has ``((ANY, 0), int)`` and ``((ANY, 1), int8)``.
"""

import inspect
import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import ir, typing
from numba.np.numpy_support import as_dtype

from games.base import bits, listed_moves
from solver.jit.checked import FOLLOWS_NUMBA
from solver.jit.constants import ConstantList, ConstantSet
from solver.jit.idioms.typed import UNCHANGING, tolist
from solver.jit.semantics.numbers import OPERATORS, Class, Unsigned, is_numpy, outcome, widened

Path = tuple[int | None, ...]
Facts = frozenset[tuple[Path, Class]]

ANY = None
"""In a path: any item."""
NOTHING: Facts = frozenset()
FOLLOWS_PYTHON = "follows Python"
_MAX_CONSTANTS = 4
_MUTABLE = types.List, types.Set, types.DictType
# Their results do not have the class of their arguments' items.
_WIDENING = {
    *("sum", "prod", "cumsum", "cumprod", "astype", "view"),
    *("argmax", "argmin", "argsort", "nonzero", "flatnonzero", "argwhere", "searchsorted"),
}
# Beside an array, they give a Python integer the array's class, where Numba widens the array.
_PROMOTING = {"where", "clip", "minimum", "maximum"}
_REARRANGING = {list, set, tuple, sorted, reversed, iter}
_GROWING = {"append", "add", "insert", "setdefault"}
_JOINING = {"extend", "update", "symmetric_difference_update"}
_FIXED_RESULTS: dict[Any, Class] = {
    **dict.fromkeys((len, ord, hash, math.floor, math.ceil, math.trunc, math.gcd), int),
    listed_moves.number_of: int,
    **dict.fromkeys((bits.word, bits.popcount, bits.lowest_bit, bits.bit_length), int),
    **dict.fromkeys((bits.bit, bits.shift_right, bits.swap_bytes, bits.extract), np.int64),
    **dict.fromkeys((bool, any, all, operator.truth), bool),
    range: int,
}


class Watched:
    """In place of a class: the memory of an array, to find out whether anything writes to it."""


def facts_of(*classes: Class) -> Facts:
    return frozenset(((), each) for each in classes)


def within(step: int | None, facts: Facts) -> Facts:
    """Of a container, given those of its item."""
    return frozenset(((step, *path), each) for path, each in facts)


def item(facts: Facts, step: int | None = ANY) -> Facts:
    """Of an item, given those of its container."""
    return frozenset(
        (path[1:], each) for path, each in facts if path and (step is ANY or path[0] in (step, ANY))
    )


def _tuple_of(items: Iterable[Facts]) -> Facts:
    return NOTHING.union(*(within(place, facts) for place, facts in enumerate(items)))


def of_value(value: Any) -> Facts:
    if isinstance(value, np.ndarray):
        return facts_of(value.dtype.type)
    if isinstance(value, dict):
        return within(ANY, NOTHING.union(*map(of_value, [*value, *value.values()])))
    if isinstance(value, tuple | frozenset):
        items = [*map(of_value, value)]
        is_short = len(items) <= _MAX_CONSTANTS
        facts = _tuple_of(items) if is_short else within(ANY, NOTHING.union(*items))
        was = type(value) if isinstance(value, ConstantList | ConstantSet) else None
        return facts | facts_of(was) if was else facts
    if isinstance(value, bool | float | np.number | np.bool_):
        return facts_of(type(value))
    return facts_of(int(value)) if isinstance(value, int) else NOTHING


def _leaves(kind: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The numbers and arrays in a Numba type."""
    kind = kind.type if isinstance(kind, types.Optional) else types.unliteral(kind)
    if isinstance(kind, types.Number | types.Boolean | types.IntEnumMember | types.Array):
        yield path, kind
    elif isinstance(kind, types.BaseTuple):
        for place, part in enumerate(kind):
            yield from _leaves(part, (*path, place))
    elif isinstance(kind, types.IterableType) and not isinstance(kind, types.UnicodeType):
        yield from _leaves(kind.iterator_type.yield_type, (*path, ANY))
    if isinstance(kind, types.DictType):
        yield from _leaves(kind.value_type, (*path, ANY))


def _numpy_class(leaf: Any) -> Class:
    number = leaf.dtype if isinstance(leaf, types.Array | types.IntEnumMember) else leaf
    return as_dtype(types.unliteral(number)).type


def _python_class(leaf: Any) -> Class:
    """What Numba would hand to Python."""
    if isinstance(leaf, types.Array):
        return _numpy_class(leaf)
    usual = {types.boolean: bool, types.uint64: Unsigned}
    return float if isinstance(leaf, types.Float) else usual.get(leaf, int)


def as_numpy(kind: Any) -> Facts:
    """If every number in a type is NumPy's, as a state's cells and a move are."""
    return frozenset((path, _numpy_class(leaf)) for path, leaf in _leaves(kind))


def _as_python(kind: Any) -> Facts:
    return frozenset((path, _python_class(leaf)) for path, leaf in _leaves(kind))


def as_either(kind: Any) -> Facts:
    return as_numpy(kind) | _as_python(kind)


def _everywhere(kind: Any, classes: Iterable[Class]) -> Facts:
    return frozenset((path, each) for each in classes for path, _ in _leaves(kind))


def _merged(facts: Facts) -> Facts:
    """A variable that is given many constants, as a counter is, holds any integer."""
    constants, has_int = defaultdict[Path, int](int), set[Path]()
    for path, each in facts:
        constants[path] += isinstance(each, int)
        has_int |= {path} if each is int else set()
    many = has_int | {path for path, count in constants.items() if count > _MAX_CONSTANTS}
    return frozenset((path, widened(each) if path in many else each) for path, each in facts)


class Typed(NamedTuple):
    """A function that Numba has typed."""

    described: Any
    blocks: dict[int, Any]
    metadata: dict[str, Any]

    @classmethod
    def of(cls, compiled: Any) -> "Typed":
        return cls(compiled.fndesc, compiled.type_annotation.blocks, compiled.metadata)


class Call(NamedTuple):
    """A function, and the facts of its parameters."""

    function: Typed
    parameters: tuple[Facts, ...]


_analyses: dict[tuple[str, tuple[Facts, ...]], "Analysis"] = {}


def analyse(call: Call) -> "Analysis":
    key = call.function.described.mangled_name, call.parameters
    if key not in _analyses:
        _analyses[key] = Analysis(call)
        _analyses[key].run()
    return _analyses[key]


class Analysis:
    """The facts of one function's variables, for one set of facts about its parameters."""

    def __init__(self, call: Call) -> None:
        self.call, self.types = call, call.function.described.typemap
        self._signatures = call.function.described.calltypes
        blocks = call.function.blocks
        self.statements = [step for _, block in sorted(blocks.items()) for step in block.body]
        self._facts = defaultdict[Any, Facts](frozenset)
        self._values: dict[str, Any] = {}
        self._owners: dict[str, Any] = {}
        self.returned, self.writes_watched = NOTHING, False
        self._has_grown = True

    def run(self) -> None:
        while self._has_grown:
            self._has_grown = False
            for statement in self.statements:
                self._visit(statement)

    def facts(self, variable: Any) -> Facts:
        return self._facts[self._home(variable)]

    def classes(self, variable: Any) -> frozenset[Class]:
        """Those of a number, or of an array's items."""
        return classes_in(self.facts(variable), self.types[variable.name])

    def function_of(self, call: Any) -> Any:
        """The object that is called, or for a method its name."""
        kind = self.types[call.func.name]
        return self._values.get(call.func.name, getattr(kind, "typing_key", None))

    def owner_of(self, call: Any) -> Any:
        """The variable whose method is called, if any."""
        return self._owners.get(call.func.name)

    def operation(self, expression: Any) -> tuple[Any, Sequence[Any]] | None:
        """The operator or conversion that an expression applies, and its operands."""
        if expression.op in ("binop", "inplace_binop"):
            function = expression.fn if expression.op == "binop" else expression.immutable_fn
            return function, (expression.lhs, expression.rhs)
        if expression.op == "unary":
            return expression.fn, (expression.value,)
        if expression.op == "call" and expression.args and not expression.kws:
            function = self.function_of(expression)
            if isinstance(function, types.Integer):  # As in ``numba.int64(x)``.
                function = as_dtype(function).type
            function = {pow: operator.pow, abs: operator.abs}.get(function, function)
            return (function, expression.args) if function in OPERATORS else None
        return None

    def callee(self, call: Any) -> Call | None:
        """``None`` for a function of Numba's own library."""
        kind = self.types[call.func.name]
        is_recursive = isinstance(kind, types.RecursiveCall)
        kind = kind.dispatcher_type if is_recursive else kind
        overloads = kind.dispatcher.overloads if isinstance(kind, types.Dispatcher) else {}
        function = overloads.get(tuple(self._signatures[call].args))
        if function is None or function.type_annotation is None:
            return None
        listed = [*map(self.facts, call.args)]
        if call.vararg:
            rest = range(len(self.types[call.vararg.name]))
            listed += [item(self.facts(call.vararg), place) for place in rest]
        parameters = typing.fold_arguments(
            inspect.signature(kind.dispatcher.py_func),
            listed,
            {name: self.facts(variable) for name, variable in call.kws},
            normal_handler=lambda place, _, facts: facts,
            default_handler=lambda place, _, value: of_value(value),
            stararg_handler=lambda place, _, rest: _tuple_of(rest),
        )
        return Call(
            Typed.of(function), tuple(_general(facts, is_recursive) for facts in parameters)
        )

    # The flow of facts.

    def _home(self, variable: Any) -> Any:
        """Lists of one type may be one list under two names, so they share their facts."""
        kind = self.types[variable.name]
        return kind if isinstance(kind, _MUTABLE) else variable.name

    def _add(self, home: Any, facts: Facts) -> None:
        old = self._facts[home]
        if not facts <= old and (new := _merged(old | facts)) != old:
            self._facts[home], self._has_grown = new, True

    def _visit(self, statement: Any) -> None:
        if isinstance(statement, ir.Assign):
            self._add(self._home(statement.target), self._assigned(statement))
        elif isinstance(statement, ir.Return):
            self.returned = _merged(self.returned | self.facts(statement.value))
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            self._note_write(statement.target)
            if isinstance(kind := self.types[statement.target.name], _MUTABLE):
                stored = self.facts(statement.value)
                is_slice = isinstance(self.types[statement.value.name], types.List)
                self._add(kind, stored if is_slice else within(ANY, stored))
                if isinstance(kind, types.DictType) and isinstance(statement, ir.SetItem):
                    self._add(kind, within(ANY, self.facts(statement.index)))

    def _note_write(self, *variables: Any) -> None:
        self.writes_watched |= any(each is Watched for v in variables for _, each in self.facts(v))

    def _assigned(self, assignment: Any) -> Facts:
        value, name = assignment.value, assignment.target.name
        if isinstance(value, ir.Var):
            if value.name in self._values:
                self._values[name] = self._values[value.name]
                self._owners[name] = self._owners.get(value.name)
            return self.facts(value)
        if isinstance(value, ir.Arg):
            return self.call.parameters[int(value.index)]
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return self._constant(name, value.value)
        if isinstance(value, ir.Yield):
            self.returned = _merged(self.returned | within(ANY, self.facts(value.value)))
        if not isinstance(value, ir.Expr):
            return NOTHING
        if value.op == "getattr":
            return self._attribute(name, value)
        if operation := self.operation(value):
            return self._operated(value, *operation, self.types[name])
        if value.op == "call":
            return self._called(value, self.types[name])
        return self._structured(value, self.types[name])

    def _constant(self, name: str, value: Any) -> Facts:
        if callable(value):
            self._values[name] = value
        return of_value(value)

    def _attribute(self, name: str, expression: Any) -> Facts:
        owner, attribute = expression.value, expression.attr
        kind, facts = self.types[owner.name], self.facts(owner)
        if isinstance(kind, types.Module):
            return self._constant(name, getattr(kind.pymod, attribute))
        if isinstance(self.types[name], types.BoundFunction):
            self._values[name], self._owners[name] = attribute, owner
            return NOTHING
        if isinstance(kind, types.BaseNamedTuple):
            return item(facts, kind.fields.index(attribute))
        if attribute == "flat":
            return within(ANY, facts)
        return facts if isinstance(self.types[name], types.Array) else _as_python(self.types[name])

    def _structured(self, expression: Any, kind: Any) -> Facts:
        """Building a container, taking from one, or going through one."""
        step = expression.op
        if step == "build_tuple":
            return _tuple_of(map(self.facts, expression.items))
        if step in ("build_list", "build_set", "build_map"):
            return within(ANY, NOTHING.union(*map(self.facts, expression.list_vars())))
        if step in ("getitem", "static_getitem"):
            source = self.types[expression.value.name]
            if isinstance(source, types.Array):
                return self._of_cells(expression.value, kind)
            index = expression.index if step == "static_getitem" else ANY
            if isinstance(index, slice) or isinstance(
                self._index_type(expression), types.SliceType
            ):
                return self._joined([expression.value])
            if isinstance(source, types.BaseTuple) and isinstance(index, int):
                return item(self.facts(expression.value), index % len(source))
            return item(self.facts(expression.value))
        if step in ("getiter", "exhaust_iter"):
            is_tuple = isinstance(self.types[expression.value.name], types.BaseTuple)
            keeps_places = is_tuple and step == "exhaust_iter"
            source = expression.value
            return self.facts(source) if keeps_places else within(ANY, self._each(source))
        if step == "pair_first":
            return self._only_numbers(item(self.facts(expression.value)), kind)
        if step in ("iternext", "cast"):
            return self.facts(expression.value)
        return NOTHING if step in ("null", "undef") else as_numpy(kind)

    def _joined(self, sequences: Sequence[Any]) -> Facts:
        """Of a sequence that is made of some of their items, and is a list if one of them is."""
        facts = self._union(sequences)
        return within(ANY, item(facts)) | facts & facts_of(ConstantList)

    def _index_type(self, expression: Any) -> Any:
        index = expression.index_var if expression.op == "static_getitem" else expression.index
        return index and self.types[index.name]

    def _each(self, variable: Any) -> Facts:
        """Of what iteration gives. An array's facts serve its rows and its cells alike."""
        is_array = isinstance(self.types[variable.name], types.Array)
        return self.facts(variable) if is_array else item(self.facts(variable))

    def _of_cells(self, array: Any, kind: Any) -> Facts:
        return self._only_numbers(self.facts(array), kind)

    @staticmethod
    def _only_numbers(facts: Facts, kind: Any) -> Facts:
        """A view shares its array's memory, and a number does not."""
        return (
            facts - facts_of(Watched) if isinstance(kind, types.Number | types.Boolean) else facts
        )

    def _operated(
        self, expression: Any, function: Any, operands: Sequence[Any], kind: Any
    ) -> Facts:
        kinds = [self.types[each.name] for each in operands]
        if expression.op == "inplace_binop" and isinstance(kinds[0], types.Array):
            self._note_write(operands[0])
            return self.facts(operands[0])
        if isinstance(kind, types.Boolean) and (
            function not in OPERATORS or not all(map(holds_numbers, kinds))
        ):
            return facts_of(bool)
        if function not in OPERATORS or not all(map(holds_numbers, kinds)):  # As in ``a + [b]``.
            return self._joined(operands) or as_either(kind)
        classes = (frozenset(c for p, c in self.facts(each) if not p) for each in operands)
        return facts_of(*outcome(function, *(each - {Watched} for each in classes)).classes)

    def _called(self, call: Any, kind: Any) -> Facts:
        function, owner = self.function_of(call), self.owner_of(call)
        given = [*call.args, *(variable for _, variable in call.kws), *filter(None, [call.vararg])]
        if function in UNCHANGING or function is listed_moves.in_order:
            return self.facts(call.args[0])
        if function is listed_moves.move_of:
            return frozenset((path, widened(each)) for path, each in self.facts(call.args[1]))
        if function in _FIXED_RESULTS:
            return _everywhere(kind, [_FIXED_RESULTS[function]])
        if callee := self.callee(call):
            return self._of_helper(call, callee, given, kind)
        has_output = "out" in dict(call.kws) or len(given) > getattr(function, "nin", len(given))
        if kind == types.none or has_output:
            self._note_write(*([owner] if owner else given))
        if owner and isinstance(self.types[owner.name], _MUTABLE):
            return self._of_method(function, owner, given, kind)
        if function in _REARRANGING:
            return within(ANY, NOTHING.union(*map(self._each, call.args)))
        if function in (min, max, next):
            return self._each(call.args[0]) if len(call.args) == 1 else self._union(call.args)
        if function is bits.select:
            return self._union(call.args[1:])
        if function is enumerate:
            return within(ANY, _tuple_of([facts_of(int), self._each(call.args[0])]))
        if function in (np.ndindex, np.ndenumerate):
            cells = (
                within(1, self._of_cells(call.args[0], types.int64))
                if function is np.ndenumerate
                else NOTHING
            )
            places = {(path, int) for path, _ in _leaves(kind) if not cells or path[1] == 0}
            return within(ANY, cells) | places
        if function is zip and not call.vararg:
            return within(ANY, _tuple_of(map(self._each, call.args)))
        if function is divmod and all(map(self.facts, call.args)):
            return within(ANY, facts_of(*outcome(operator.mod, *map(self.classes, given)).classes))
        if function in (round, "item", tolist):
            return _as_python(kind)
        return self._of_library(function, [*filter(None, [owner]), *given], kind)

    def _union(self, variables: Iterable[Any]) -> Facts:
        return NOTHING.union(*map(self.facts, variables))

    def _of_helper(self, call: Any, callee: Call, given: Sequence[Any], kind: Any) -> Facts:
        inner = analyse(callee)
        self.writes_watched |= inner.writes_watched
        if isinstance(self.types[call.func.name], types.RecursiveCall):  # It may be unfinished.
            return self._of_library(None, given, kind)
        if any(isinstance(self.types[each.name], _MUTABLE) for each in given):
            for home, facts in [*inner._facts.items()]:  # It may have added to them.
                if home in self._facts and not isinstance(home, str):
                    self._add(home, facts)
        if FOLLOWS_PYTHON in callee.function.metadata:
            return inner.returned
        if FOLLOWS_NUMBA in callee.function.metadata:
            return _as_python(kind) | {fact for fact in inner.returned if fact[1] is Watched}
        return self._of_library(None, given, kind)

    def _of_method(self, name: str, owner: Any, given: Sequence[Any], kind: Any) -> Facts:
        """Of a list, a set or a dictionary."""
        home = self._home(owner)
        if name in _GROWING:
            self._add(home, within(ANY, self._union(given[name == "insert" :])))
        elif name in _JOINING:
            self._add(home, within(ANY, NOTHING.union(*map(self._each, given))))
        if name in ("index", "count", "issubset", "issuperset", "isdisjoint"):
            return _as_python(kind)
        if name == "items":
            return within(ANY, self._facts[home])
        if name in ("pop", "get", "setdefault"):
            return item(self._facts[home]) | self._union(given[1:])
        return self._facts[home] | self._union(given) if kind != types.none else NOTHING

    def _of_library(self, function: Any, given: Sequence[Any], kind: Any) -> Facts:
        """Go by Numba's type, and add any class of an argument that Numba's type for it hides."""
        name = function if isinstance(function, str) else getattr(function, "__name__", "")
        is_numpys = isinstance(function, np.ufunc) or _module_of(function) == "numpy"
        is_numpys |= isinstance(function, str) and holds_numbers(self.types[given[0].name])
        facts = as_numpy(kind) if is_numpys and name != "count_nonzero" else as_either(kind)
        is_sure = is_numpys and name not in _PROMOTING
        for variable in given if name not in _WIDENING | {"count_nonzero"} else ():
            plain = {each for _, each in as_numpy(self.types[variable.name])} if is_sure else ()
            hidden = {each for _, each in self.facts(variable) if is_numpy(each)}
            facts |= _everywhere(kind, hidden.difference(plain, [np.bool_, np.int64]))
        may_be_view = name not in ("copy", "astype", "flatten", "zeros_like", "empty_like")
        if may_be_view and any(each is Watched for _, each in self._union(given)):
            views = (path for path, leaf in _leaves(kind) if isinstance(leaf, types.Array))
            facts |= {(path, Watched) for path in views}
        return facts


def holds_numbers(kind: Any) -> bool:
    """Whether a type is that of a number or of an array."""
    return [path for path, _ in _leaves(kind)] == [()]


def classes_in(facts: Facts, kind: Any) -> frozenset[Class]:
    """Those of a number of this type, or of an array's items."""
    found = frozenset(each for path, each in facts if not path and each is not Watched)
    return found or frozenset(each for path, each in as_either(kind) if not path)


def _general(facts: Facts, is_recursive: bool) -> Facts:
    """Each set of facts gets its own copy of a helper, so forget constants where little is lost.

    Beside NumPy's integers, a constant is as a rule the seed of a hash that must be free to wrap.
    """
    seeded = set() if is_recursive else {path for path, each in facts if is_numpy(each)}
    return frozenset((path, each if path in seeded else widened(each)) for path, each in facts)


def _module_of(function: Any) -> str:
    return str(getattr(function, "__module__", "")).partition(".")[0]
