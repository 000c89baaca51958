"""Lowering a rule to LLVM IR, with a check wherever the machine code could differ from Python."""

import contextlib
import copy
import functools
import operator
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numba import types
from numba.core import (
    cgutils,
    imputils,
    ir,
)
from numba.core.unsafe import eh

from games.base import bits
from games.base.listed_moves import in_order, move_of, number_of
from solver.jit import arena
from solver.jit.checked import FOLLOWS_NUMBA
from solver.jit.constants import ConstantList, ConstantSet, python_sum
from solver.jit.idioms.typed import UNCHANGING, pythons_own
from solver.jit.intrinsics import NATIVE_FUNCTIONS
from solver.jit.ir_library import IRLibrary
from solver.jit.numba_internals import WORD, call_external, unrolling
from solver.jit.origins import is_ours
from solver.jit.semantics import library
from solver.jit.semantics.arithmetic import TOO_NARROW, Number, Use
from solver.jit.semantics.classes import (
    FOLLOWS_PYTHON,
    Analysis,
    Call,
    analyse,
    as_numpy,
    classes_in,
    item,
)
from solver.jit.semantics.doubts import ROUNDED, TRUE, UNSURE, DoubtingLower, span_of_type
from solver.jit.semantics.numbers import (
    COMPARISONS,
    EXACT_FLOATS,
    OPERATORS,
    SIGNED,
    is_numpy,
    is_unsigned,
    outcome,
    span_of,
)
from solver.jit.semantics.variables import is_integer, is_nothing, maybe_unassigned, reads

_UNASSIGNED = "a variable may be read before it is assigned"
_SET_ORDER = "the order of a set is Python's own; go through sorted(...) of it, or use a list"
_CONSTANT = "a list or set from outside is compiled as a tuple; loop over it, or use an array"
_OVERLAP = "an array is changed from a part of itself; use a .copy() of that part"
_CAUGHT = "an exception is caught; test for its cause beforehand"
_NARROW_ARRAY = "an array of small integers wraps; use .astype(np.int64) first"
_NARROW_ARGUMENT = "a generator is given a small NumPy integer; convert it with int() first"
_FRACTION = "a float is put in a list of integers"
_IDENTITY = "the answer depends on an object's class; compare with ==, or convert with int()"
_OUR_PIPELINES = FOLLOWS_NUMBA, FOLLOWS_PYTHON
_MOST_UNROLLED = 8
_MAKING = "arrayexpr", "binop", "build_list", "build_set", "call"  # Steps that may allocate.
_ORDER_FREE = {len, sorted, min, max, set, bool, any, all, in_order, *UNCHANGING}


class PythonLower(DoubtingLower):
    """Lowers one function for one analysis."""

    # Statements.

    def pre_lower(self) -> None:
        super().pre_lower()
        self._is_assigned = {
            name: cgutils.alloca_once_value(self.builder, cgutils.false_bit)
            for name in maybe_unassigned(self.func_ir)
        }

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if any(self.blocks[label] is block for label in self._handlers):
            self.loc = block.loc
            self._doubt_if(TRUE, _CAUGHT)  # It may have caught a doubt.

    @functools.cached_property
    def _handlers(self) -> list[int]:
        return [
            block.terminator.truebr
            for block in self.blocks.values()
            if isinstance(block.terminator, ir.Branch)
            and any(
                self._found.function_of(call) is eh.exception_check
                for call in block.find_exprs("call")
            )
        ]

    @functools.cached_property
    def _short_loops(self) -> dict[int, Any]:
        """For each loop over a few directions or the like, a request to unroll it.

        Its items are then constants, which spares most of the checks that make it look too large.
        """
        return {
            label: unrolling(self.module)
            for label, block in self.blocks.items()
            for step in block.find_exprs("iternext")
            if self._is_short(step.value)
        }

    def _is_short(self, iterator: Any) -> bool:
        kind = self.typeof(iterator.name)
        is_short = (
            isinstance(kind, types.UniTupleIter) and 0 < len(kind.container) <= _MOST_UNROLLED
        )
        return is_short and self._holds_no_memory(iterator.name)

    def _next_of_few(self, kind: Any, iterator: Any) -> Any:
        """Numba picks the item by a switch, which hides from LLVM how many steps the loop has."""
        builder, make = self.builder, functools.partial(self.context.make_helper, self.builder)
        source, step = make(self.typeof(iterator.name), self.loadvar(iterator.name)), make(kind)
        (chosen, *others), index = (
            cgutils.unpack_tuple(builder, source.tuple),
            builder.load(source.index),
        )
        builder.store(builder.add(index, WORD(1)), source.index)
        for place, other in enumerate(others, start=1):
            chosen = builder.select(builder.icmp_signed("==", index, WORD(place)), other, chosen)
        step.first, step.second = chosen, builder.icmp_signed("<=", index, WORD(len(others)))
        return step._getvalue()

    def lower_inst(self, statement: Any) -> None:
        value = statement.value if isinstance(statement, ir.Assign) else None
        if not isinstance(value, ir.Var):
            for variable in reads(statement):
                if flag := self._is_assigned.get(variable.name):
                    self._doubt_if(self.builder.not_(self.builder.load(flag)), _UNASSIGNED)
        if isinstance(statement, ir.SetItem | ir.StaticSetItem):
            self._check_store_into(statement)
        super().lower_inst(statement)
        if isinstance(statement, ir.Jump | ir.Branch):
            for header in self._short_loops.keys() & statement.get_targets():
                self.builder.block.terminator.set_metadata("llvm.loop", self._short_loops[header])
        if value is not None and (flag := self._is_assigned.get(statement.target.name)):
            source = self._is_assigned.get(value.name) if isinstance(value, ir.Var) else None
            is_set = self.builder.load(source) if source else TRUE.type(not is_nothing(value))
            self.builder.store(is_set, flag)

    def lower_assign(self, kind: Any, assignment: Any) -> Any:
        """Numba raises where it tests or compares what may be ``None``, and is."""
        function, operands = self._test_in(assignment.value)
        kinds = [self.typeof(each.name) for each in operands]
        has_optional = any(isinstance(each, types.Optional) for each in kinds)
        if kind != types.boolean or not has_optional or types.none in kinds:
            return self._lower_value(kind, assignment)
        builder, flags = self.builder, [*map(self._is_present, operands)]
        if function in COMPARISONS:
            otherwise = builder.icmp_unsigned(COMPARISONS[function], *flags)
        answer = cgutils.alloca_once(builder, TRUE.type)
        builder.store(otherwise if function in COMPARISONS else TRUE.type(function(None)), answer)
        with builder.if_then(functools.reduce(builder.and_, flags)):
            builder.store(self._lower_value(kind, assignment), answer)
        return builder.load(answer)

    def _test_in(self, value: Any) -> tuple[Any, Sequence[Any]]:
        if not isinstance(value, ir.Expr):
            return None, ()
        if value.op == "call" and self._found.function_of(value) is bool:
            return bool, value.args
        function, operands = self._found.operation(value) or (None, ())
        return function, operands if function in (operator.not_, operator.eq, operator.ne) else ()

    def _is_present(self, variable: Any) -> Any:
        if not isinstance(kind := self.typeof(variable.name), types.Optional):
            return TRUE
        optional = self.context.make_helper(self.builder, kind, self.loadvar(variable.name))
        return cgutils.as_bool_bit(self.builder, optional.valid)

    def _lower_value(self, kind: Any, assignment: Any) -> Any:
        target, value = assignment.target, assignment.value
        if (number := self._as_python_would(target, value)) is not None:
            return self._converted(number, target)
        if isinstance(value, ir.Expr) and value.op == "iternext" and self._is_short(value.value):
            return self._next_of_few(kind, value.value)
        if isinstance(value, ir.Expr) and value.op == "call":
            callee = self._found.callee(value)
            if callee and _has_variants(callee.function):
                return self._call_helper(target, value, callee)
            if callee and FOLLOWS_PYTHON in callee.function.metadata and _has_hidden_class(callee):
                self._doubt_if(TRUE, _NARROW_ARGUMENT)
        if isinstance(value, ir.Yield):
            self._require_numbas_reading(value.value, self.fndesc.restype.yield_type)
        if isinstance(value, ir.Expr):
            self._check_operands(value)
        result = super().lower_assign(kind, assignment)
        if isinstance(value, ir.Expr | ir.Var):
            self._check_result(result, target, value)
        return result

    # Integers. Between our own steps a word is read as its classes say, and by Numba as its type
    # says. So wherever one passes to or from Numba's code, the two readings must agree.

    def _as_python_would(self, target: Any, value: Any) -> Number | None:
        """The result, if an assignment is of an integer or of arithmetic on integers."""
        source = value.value if isinstance(value, ir.Expr) and value.op == "cast" else value
        kind = self.typeof(target.name)
        if not isinstance(kind, types.Integer | types.Boolean | types.Float):
            return None
        if isinstance(source, ir.Var):
            is_copy = is_integer(self.typeof(source.name)) and not isinstance(kind, types.Float)
            return self._number(source) if is_copy else None
        if isinstance(value, ir.Arg) and isinstance(kind, types.Integer):
            given = self.fndesc.argtypes[value.index]
            if not isinstance(given, types.Integer):
                return None
            word = self.context.cast(self.builder, self.fnargs[value.index], given, types.int64)
            facts = self._found.call.parameters[value.index]
            return Number(word, is_unsigned(classes_in(facts, given)))
        if not isinstance(value, ir.Expr) or not (operation := self._found.operation(value)):
            return None
        function, operands = operation
        if function is operator.truediv or function not in OPERATORS:
            return None
        if not all(is_integer(self.typeof(each.name)) for each in operands):
            return None
        ends = outcome(function, *map(self._found.classes, operands))
        use = Use(target.name in self._uses.masked, target.name in self._uses.stored)
        return self._arithmetic.apply(function, [*map(self._number, operands)], ends, use)

    def _converted(self, number: Number, target: Any) -> Any:
        """A number as the value of a variable."""
        kind, arithmetic = self.typeof(target.name), self._arithmetic
        if target.name not in self._uses.masked:
            if isinstance(kind, types.Integer):
                arithmetic.read_as(number, is_unsigned(self._found.classes(target)))
            arithmetic.require_within(number, span_of_type(kind, words=False), ROUNDED)
        source = types.uint64 if number.is_unsigned else types.int64
        return self.context.cast(self.builder, number.word, source, types.unliteral(kind))

    def _check_result(self, result: Any, target: Any, value: Any) -> None:
        """What Numba's code has made must be a number that its Python class could hold."""
        kind, classes = self.typeof(target.name), self._found.classes(target)
        is_operation = isinstance(value, ir.Expr) and self._found.operation(value) is not None
        span = span_of(filter(is_numpy, classes)) if is_operation else None
        if isinstance(kind, types.Integer):
            word = self.context.cast(self.builder, result, kind, types.int64)
            number = Number(word, kind == types.uint64)
            self._arithmetic.read_as(number, is_unsigned(classes))
            self._arithmetic.require_within(number, span, TOO_NARROW)
        elif isinstance(kind, types.Float) and not classes & {float, np.float64, np.float32}:
            least, most = span or EXACT_FLOATS
            self._require_float_within(result, kind, (0 if is_unsigned(classes) else least, most))
        elif isinstance(kind, types.Float) and self._raises_unless_finite(value):
            zero = self.builder.fsub(result, result)  # Or else not a number.
            self._doubt_if(self.builder.fcmp_unordered("uno", zero, zero), UNSURE)
        elif isinstance(kind, types.Array) and is_operation:
            self._check_array(result, kind, value, classes)

    def _raises_unless_finite(self, value: Any) -> bool:
        if not isinstance(value, ir.Expr):
            return False
        if operation := self._found.operation(value):
            return operation[0] is operator.pow
        return value.op == "call" and library.home_of(self._found.function_of(value)) == "math"

    def _check_array(self, result: Any, kind: Any, expression: Any, classes: Any) -> None:
        """Numba widens an array of small integers where NumPy lets it wrap."""
        own = {each for _, each in as_numpy(kind)}
        narrower = [each for each in classes - own if is_numpy(each)]
        if np.float64 in classes - own:  # As NumPy makes of mixed signs.
            self._doubt_unless(library.never)
        if narrower and expression.op != "inplace_binop":
            least, most = span_of(narrower) or (0, 2**53)

            def is_outside(array: Any) -> bool:
                for cell in array.flat:  # noqa: SIM110
                    if not least <= cell <= most:
                        return True
                return False

            signature = types.boolean(kind)
            check = self.context.compile_internal(self.builder, is_outside, signature, [result])
            self._doubt_if(check, _NARROW_ARRAY)

    # Everything else that differs.

    def _check_operands(self, expression: Any) -> None:
        found, step = self._found, expression.op
        function = found.function_of(expression) if step == "call" else None
        operands = reads(expression)
        goes_by_bits = (
            function in (bool, bits.word, *NATIVE_FUNCTIONS) and function is not number_of
        )
        if not goes_by_bits:
            for variable in operands:
                self._require_numbas_reading(variable)

        if any(library.is_inexact(self.typeof(each.name)) for each in operands):
            self._doubt_unless(library.never)
        if operation := found.operation(expression):
            self._check_operation(*operation)

        if step in ("binop", "inplace_binop"):
            self._check_binary(expression)
        elif step in ("getitem", "static_getitem"):
            index = expression.index_var if step == "static_getitem" else expression.index
            self._check_index(expression.value, index)
        elif step in ("getiter", "exhaust_iter"):
            if not self._is_sum:
                self._doubt_order(expression.value)
        elif step == "call":
            self._check_call(expression, function, operands)

    def _check_operation(self, function: Any, operands: Sequence[Any]) -> None:
        """Of arrays or floats, since that of integers is ``Arithmetic``'s."""
        kinds = [self.typeof(each.name) for each in operands]
        if any(isinstance(kind, types.Array) for kind in kinds):
            if not library.is_plain_on_arrays(function, kinds):
                self._doubt_unless(library.condition_on_arrays(function, kinds), operands[-1])
            return
        has_float = any(isinstance(kind, types.Float) for kind in kinds)
        if function is operator.truediv or (has_float and function in COMPARISONS):
            for variable in (each for each in operands if is_integer(self.typeof(each.name))):
                self._arithmetic.require_within(self._number(variable), EXACT_FLOATS, ROUNDED)
        if has_float and function is operator.pow and is_integer(kinds[1]):
            if self._found.classes(operands[1]) != {2}:  # Numba multiplies again and again.
                self._doubt_unless(library.never)
        elif has_float and function is operator.add and self._is_sum:
            for variable in (each for each in operands if not is_integer(self.typeof(each.name))):
                self._doubt_unless(library.is_whole, variable)

    @property
    def _is_sum(self) -> bool:
        return self.func_ir.func_id.func.__code__ is python_sum.__code__

    def _check_binary(self, expression: Any) -> None:
        left, right, function = expression.lhs, expression.rhs, expression.fn
        kinds = [self.typeof(each.name) for each in (left, right)]
        if function in (operator.is_, operator.is_not):
            if types.none not in kinds and any(
                self._found.classes(each) - {bool} for each in (left, right)
            ):
                self._doubt_if(TRUE, _IDENTITY)
            return
        facts = [self._found.facts(each) for each in (left, right)]
        if function is operator.contains:  # The container comes first.
            facts[0] = item(facts[0])
        was = [{each for path, each in side if not path} for side in facts]
        are_tuples = any(isinstance(kind, types.BaseTuple) for kind in kinds)
        is_compared = function in COMPARISONS or function is operator.contains
        is_unlike = (
            is_compared and are_tuples and (ConstantList in was[0]) != (ConstantList in was[1])
        )
        if is_unlike or ConstantSet in was[0] | was[1]:
            self._doubt_if(TRUE, _CONSTANT)
        if expression.op == "inplace_binop":
            self._doubt_overlap(left, right)

    def _check_index(self, container: Any, index: Any) -> None:
        if index is not None and isinstance(self.typeof(container.name), types.Array):
            if ((), ConstantList) in self._found.facts(index):
                self._doubt_if(TRUE, _CONSTANT)
            if isinstance(self.typeof(index.name), types.Boolean):
                self._doubt_if(TRUE, _IDENTITY)
            self._doubt_unless(
                library.condition_on_index(self.typeof(index.name)), container, index
            )

    def _check_call(self, call: Any, function: Any, operands: Sequence[Any]) -> None:
        owner, signature = self._found.owner_of(call), self.fndesc.calltypes[call]
        is_set_method = owner is not None and isinstance(self.typeof(owner.name), types.Set)
        if is_set_method and function == "pop":
            self._doubt_order(call.func)
        if function is pythons_own and any(map(is_numpy, self._found.classes(call.args[0]))):
            self._doubt_if(TRUE, _IDENTITY)
        if not is_set_method and (call.kws or function not in _ORDER_FREE):
            for variable in operands:
                self._doubt_order(variable)
        self._check_library(call, function, [call.func] * (owner is not None) + [*call.args])
        for variable, kind in zip(call.args, signature.args if owner else (), strict=False):
            self._require_numbas_reading(variable, kind)  # A list of int8 would cut it short.
        if isinstance(signature.return_type, types.Integer) and len(call.args) == 1:
            (variable,) = call.args
            if isinstance(kind := self.typeof(variable.name), types.Float):
                self._require_float_within(self.loadvar(variable.name), kind, SIGNED)

    def _check_library(self, call: Any, function: Any, given: Sequence[Any]) -> None:
        """``given`` starts with a method, which holds an object whose own variable may be freed."""
        kinds, result = [*map(self._type_of_object, given)], self.fndesc.calltypes[call].return_type
        if isinstance(kind := self.typeof(call.func.name), types.Dispatcher):
            callee = self._found.callee(call)
            is_lambda = callee and callee.function.metadata.keys().isdisjoint(_OUR_PIPELINES)
            if is_lambda and not is_ours(kind.dispatcher.py_func):  # Numba compiled it by itself.
                self._doubt_unless(library.never)
        elif function is not move_of and not isinstance(
            kind, types.RecursiveCall | types.NamedTupleClass
        ):
            named = {name: self.typeof(variable.name) for name, variable in call.kws}
            if not library.agrees(function, kinds, named, result) or library.is_inexact(result):
                self._doubt_unless(library.never)
            self._doubt_unless(library.condition_on(function, kinds), *given[:1])
        if function in (min, max) and all(map(is_integer, kinds)):
            for pair in combinations(given, 2):  # They compare, which NumPy may refuse.
                ends = outcome(operator.lt, *map(self._found.classes, pair))
                self._arithmetic.apply(
                    operator.lt, [*map(self._number, pair)], ends, Use(False, False)
                )
        if library.name_of(function) in ("fill", "full", "full_like") and len(given) > 1:
            cell = library.item_type(kinds[0] if function == "fill" else result)
            self._require_numbas_reading(given[1], cell)

    def _check_store_into(self, statement: Any) -> None:
        container, value = self.typeof(statement.target.name), statement.value
        is_static = isinstance(statement, ir.StaticSetItem)
        index = statement.index_var if is_static else statement.index
        if index is not None:
            self._require_numbas_reading(index)
            self._check_index(statement.target, index)
            if not library.is_basic_index(self.typeof(index.name)):
                self._doubt_overlap(statement.target, value)
        if isinstance(container, types.NumpyFlatType):
            container = container.array_type
        cell = getattr(container, "value_type", getattr(container, "dtype", None))
        if not isinstance(container, types.Array):
            self._require_numbas_reading(value, cell)
            if _has_floats(self.typeof(value.name)) and not _has_floats(cell):
                self._doubt_if(TRUE, _FRACTION)
        elif isinstance(cell, types.Integer) and isinstance(
            kind := self.typeof(value.name), types.Float
        ):
            self._require_float_within(self.loadvar(value.name), kind, SIGNED)
        elif cell in (types.int64, types.uint64) and isinstance(
            self.typeof(value.name), types.Integer
        ):
            self._arithmetic.read_as(self._number(value), cell == types.uint64)

    def _doubt_order(self, variable: Any) -> None:
        if isinstance(kind := self._type_of_object(variable), types.Set):
            length = self.context.get_function(len, types.intp(kind))
            size = length(self.builder, [self.loadvar(variable.name)])
            self._doubt_if(self.builder.icmp_signed(">", size, size.type(1)), _SET_ORDER)

    def _doubt_overlap(self, changed: Any, source: Any) -> None:
        """NumPy works from a copy where the two share memory, and Numba does not."""
        if all(isinstance(self.typeof(each.name), types.Array) for each in (changed, source)):
            builder = self.builder
            (start, end), (other_start, other_end) = map(self._extent, (changed, source))
            overlaps = builder.and_(
                builder.icmp_unsigned("<", start, other_end),
                builder.icmp_unsigned("<", other_start, end),
            )
            self._doubt_if(overlaps if changed.name != source.name else TRUE.type(0), _OVERLAP)

    def _extent(self, variable: Any) -> tuple[Any, Any]:
        """The addresses between which an array lies."""
        builder, kind = self.builder, self.typeof(variable.name)
        array = self.context.make_array(kind)(self.context, builder, self.loadvar(variable.name))
        start = builder.ptrtoint(array.data, WORD)
        end = builder.add(start, array.itemsize)
        axes = (
            cgutils.unpack_tuple(builder, each, kind.ndim) for each in (array.shape, array.strides)
        )
        for size, stride in zip(*axes, strict=True):
            reach = builder.mul(builder.sub(size, WORD(1)), stride)
            start = builder.add(
                start, call_external(builder, "llvm.smin.i64", WORD, reach, WORD(0))
            )
            end = builder.add(end, call_external(builder, "llvm.smax.i64", WORD, reach, WORD(0)))
        return start, end

    # Helpers.

    def _call_helper(self, target: Any, call: Any, callee: Call) -> Any:
        builder, context, signature = self.builder, self.context, self.fndesc.calltypes[call]
        values = self.fold_call_args(None, signature, call.args, call.vararg, call.kws)
        if analyse(callee) is self._found:
            described = self.fndesc
        else:
            described, code = _variant(analyse(callee))
            context.add_linking_libs([code])
        is_scoped = _has_temporaries(analyse(callee), signature)
        with arena.taken_back(builder) if is_scoped else contextlib.nullcontext():
            status, result = context.call_internal_no_propagate(
                builder, described, signature, values
            )
        with cgutils.if_unlikely(builder, status.is_error):
            builder.store(status.excinfoptr, self.call_conv._get_excinfo_argument(self.function))
            self._leave()
        result = imputils.fix_returning_optional(context, builder, signature, status, result)
        kind, returned = self.typeof(target.name), signature.return_type
        if isinstance(kind, types.Integer) and isinstance(returned, types.Integer):
            unsigned = is_unsigned(classes_in(analyse(callee).returned, returned))
            word = context.cast(builder, result, returned, types.int64)
            return self._converted(Number(word, unsigned), target)
        return context.cast(builder, result, returned, kind)


def _has_floats(kind: Any) -> bool:
    return any(each is np.float64 for _, each in as_numpy(kind))


def _has_hidden_class(generator: Call) -> bool:
    """A generator's one copy allows only for the classes that its arguments' types show."""
    pairs = zip(generator.parameters, generator.function.described.argtypes, strict=True)
    return any(
        {each for _, each in facts if is_numpy(each)} - {each for _, each in as_numpy(kind)}
        for facts, kind in pairs
    )


def _has_temporaries(helper: Analysis, signature: Any) -> bool:
    """Whether a helper may allocate, and can leave nothing of that in an argument or its result."""

    def holds(kind: Any, *allowed: type) -> bool:
        parts = kind.types if isinstance(kind, types.BaseTuple) else ()
        parts = [kind.type] if isinstance(kind, types.Optional) else parts
        plain = types.Number, types.Boolean, types.NoneType, types.Omitted, *allowed
        return isinstance(kind, plain) or bool(parts and all(holds(p, *allowed) for p in parts))

    made = (
        helper.types[step.target.name]
        for step in helper.statements
        if isinstance(step, ir.Assign) and getattr(step.value, "op", "") in _MAKING
    )
    is_closed = holds(signature.return_type) and all(holds(k, types.Array) for k in signature.args)
    return is_closed and any(isinstance(k, types.List | types.Set | types.Array) for k in made)


# One copy of a function for each analysis.

_variants: dict[Analysis, tuple[Any, IRLibrary]] = {}


def _has_variants(function: Any) -> bool:
    """Numba ties a generator's code to its type, so that has only the one copy."""
    is_generator = isinstance(function.described.restype, types.Generator)
    return FOLLOWS_PYTHON in function.metadata and not is_generator


def _variant(found: Analysis) -> tuple[Any, IRLibrary]:
    if found not in _variants:
        typed = found.call.function.metadata[FOLLOWS_PYTHON]
        described = copy.copy(typed.fndesc)
        described.mangled_name += f".{len(_variants)}"
        code = IRLibrary(typed.context.codegen(), described.mangled_name)
        code.write = functools.partial(typed.write, found, code, described)
        _variants[found] = described, code
    return _variants[found]
