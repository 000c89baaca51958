"""Putting each idiom's template in its place.

An idiom is an expression, and its template is made of statements. Those are *hoisted* to just
before the statement that held it, and whatever Python works out earlier is kept in a variable
first. So the order of evaluation is as it was.
"""

import ast
import contextlib
import copy
from collections.abc import Iterator
from typing import Any

import numpy as np

from solver.jit.idioms import typed
from solver.jit.idioms.matching import TEMPLATES_SCOPE, Match, find, is_lazy
from solver.jit.idioms.trees import (
    UNKNOWN,
    Block,
    Scope,
    assignment,
    expression,
    items_of,
    located,
    names_bound,
    new_name,
    operands,
    own_nodes,
    statements,
    substituted,
)

_DTYPES = {int: np.int64, bool: np.bool_, float: np.float64}
_JOINING, _REDUCING = (
    (np.concatenate, np.hstack, np.vstack),
    (np.all, np.any, np.max, np.min, np.sum),
)
_NOT_NUMBAS = ast.GeneratorExp, ast.NamedExpr, ast.SetComp
_LONGEST_TUPLE = 64


def hoist(function: ast.FunctionDef, scope: Scope) -> None:
    shared = (name for n in ast.walk(function) if isinstance(n, ast.Nonlocal) for name in n.names)
    function.body = _Hoister(scope, {*shared, *_walruses(function)}).block(function.body)


def _walruses(tree: ast.AST) -> set[str]:
    return {node.target.id for node in ast.walk(tree) if isinstance(node, ast.NamedExpr)}


class _Hoister:
    def __init__(self, scope: Scope, unsteady: set[str]) -> None:
        """The ``unsteady`` variables may change in the middle of an expression."""
        self._scope, self._unsteady, self._hoisted = scope, unsteady, Block()

    @contextlib.contextmanager
    def _gathering(self) -> Iterator[Block]:
        """What is hoisted within the block goes into a list of its own."""
        outer, self._hoisted = self._hoisted, []
        yield self._hoisted
        self._hoisted = outer

    # Statements.

    def block(self, nodes: Block) -> Block:
        with self._gathering() as block:
            for node in nodes:
                block += self._statement(node)
        return block

    def _statement(self, node: ast.stmt) -> Block:
        match node:
            case ast.For():
                return self._for(node)
            case ast.While():
                return self._while(node)
            case ast.Assign():
                return self._assign(node)
            case ast.AugAssign():
                return self._update(node)
            case ast.Expr(ast.YieldFrom(items)):
                return self.block(statements("for x in xs: yield x", node, x=new_name(), xs=items))
            case ast.If():
                node.test = self._test(node.test)
                node.body, node.orelse = self.block(node.body), self.block(node.orelse)
            case ast.Match():
                node.subject = self._value(node.subject)
                for case in node.cases:
                    case.body = self.block(case.body)
            case ast.Assert():
                node.test = self._test(node.test)
            case ast.Return() | ast.Expr() | ast.AnnAssign() if node.value:
                node.value = self._value(node.value)
            case ast.FunctionDef():
                node.body = self.block(node.body)
        return [node]

    def _assign(self, node: ast.Assign) -> Block:
        parts = getattr(node.targets[0], "elts", []) if len(node.targets) == 1 else []
        stars = [place for place, part in enumerate(parts) if isinstance(part, ast.Starred)]
        if stars or (parts and is_lazy(node.value, self._scope)):
            node.value = self._scope.call(list, node.value)
        node.value = self._value(node.value)
        if stars:  # As in ``*board, turn = state``.
            items, (first,), rest = self._kept(node.value), stars, len(parts) - 1 - stars[0]
            places = [*range(first), f"{first}:{-rest or ''}", *range(-rest, 0)]
            values = ", ".join(f"items[{place}]" for place in places)
            text = f"if len(items) < {first + rest}: raise ValueError\n_ = {values},"
            check, unpacking = statements(text, node, items=items, len=self._scope.name_for(len))
            parts[first], unpacking.targets = parts[first].value, node.targets
            return [check, unpacking]
        with self._gathering() as hoisted:
            if isinstance(node.targets[0], ast.Subscript):  # A later one may depend on this.
                self._work_out(node.targets[0])
        node.value = self._kept(node.value) if hoisted else node.value
        return [*hoisted, node]

    def _update(self, node: ast.AugAssign) -> Block:
        self._work_out(target := node.target)
        with self._gathering() as hoisted:
            node.value = self._value(node.value)
        if not hoisted:
            return [node]
        for container, key in operands(target):
            container[key] = self._kept(container[key])
        (read := copy.deepcopy(target)).ctx = ast.Load()  # Python reads the target first.
        node.target = ast.Name((old := new_name()).id, ast.Store())
        write = ast.copy_location(ast.Assign([target], old), node)
        return [*assignment(old, read), *hoisted, node, write]

    def _while(self, node: ast.While) -> Block:
        with self._gathering() as hoisted:
            node.test = self._test(node.test)
        node.body, node.orelse = self.block(node.body), self.block(node.orelse)
        if not hoisted:
            return [node]
        text = "ended = False\nwhile True:\n if not test: ended = True; break\nif ended: pass"
        start, loop, end = statements(text, node, ended=new_name(), test=node.test)
        loop.body, end.body = hoisted + loop.body + node.body, node.orelse
        return [start, loop, end] if node.orelse else [start, loop]

    def _for(self, node: ast.For) -> Block:
        """A loop over a generator expression becomes that one's loops, with the body inside."""
        node.iter = items = self._started(node.iter, is_kept=False)
        if not isinstance(items, ast.GeneratorExp):
            node.body, node.orelse = self.block(node.body), self.block(node.orelse)
            return [node]

        own = {
            name: new_name(name) for each in items.generators for name in names_bound(each.target)
        }
        first, items = items.generators[0].iter, substituted(items, own.get)
        items.generators[0].iter = first  # It alone is outside the generator's scope.
        may_break = any(isinstance(step, ast.Break) for step in own_nodes(node.body))
        body = [ast.copy_location(ast.Assign([node.target], items.elt), items.elt), *node.body]
        for each in reversed(items.generators):
            skips = [statements("if not test: continue", test, test=test)[0] for test in each.ifs]
            loop = ast.copy_location(ast.For(each.target, each.iter, skips + body, []), each.iter)
            loop.orelse, body = (
                ([ast.Continue()], [loop, ast.Break()]) if may_break else ([], [loop])
            )
        loop.orelse = node.orelse
        return self._for(loop)

    # Expressions. Each method returns what is left, once it has hoisted what it must.

    def _iterable(self, node: ast.expr) -> ast.expr:
        if isinstance(self._scope.value_of(node), dict):
            return expression("items.keys()", node, items=node)  # type: ignore[no-any-return]
        if items := items_of(node):
            node = self._scope.call(
                typed.uniform, ast.copy_location(ast.Tuple(items, ast.Load()), node)
            )
        return self._value(node)

    def _kept(self, node: ast.expr, for_long: bool = False) -> ast.expr:
        """Something with the value that the node has now, until the statement ends or for long."""
        is_steady = isinstance(node, ast.Name) and node.id not in self._unsteady and not for_long
        is_constant = isinstance(node, ast.Constant | ast.Lambda)
        if is_steady or is_constant or self._scope.value_of(node) is not UNKNOWN:
            return node
        self._hoisted += assignment(name := new_name(), node)
        return ast.copy_location(name, node)

    def _started(self, items: ast.expr, is_kept: bool) -> ast.expr:
        """Work out as much of something to go through as Python does before the first item."""
        while (found := find(items, self._scope)) and found.template.is_iterator:
            items = self._expanded(found, items)
        if not isinstance(items, ast.GeneratorExp):
            return self._kept(self._iterable(items)) if is_kept else self._iterable(items)
        if is_kept:
            items.generators[0].iter = self._started(items.generators[0].iter, is_kept)
        return items

    def _work_out(self, node: ast.AST) -> None:
        """Rewrite a node's operands."""
        if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.List) and node.slice.elts:
            node.slice = self._scope.call(np.array, node.slice)  # Only an array takes a list.
        earlier = list[tuple[Any, Any]]()
        for container, key in operands(node):
            with self._gathering() as hoisted:
                container[key] = self._value(container[key])
            while hoisted and earlier:
                other, its_key = earlier.pop(0)
                other[its_key] = self._kept(other[its_key])
            self._hoisted += hoisted
            earlier.append((container, key))

    def _test(self, node: ast.expr) -> ast.expr:
        """Where only the truth matters, so the operands of ``and`` need not share a type."""
        return self._either(node, True) if isinstance(node, ast.BoolOp) else self._value(node)

    def _either(self, node: ast.BoolOp, is_test: bool) -> ast.expr:
        rewrite, (first, *others) = self._test if is_test else self._value, node.values
        left = rewrite(first)
        with self._gathering() as hoisted:
            right = (
                self._either(ast.BoolOp(node.op, others), is_test)
                if others[1:]
                else rewrite(*others)
            )
        if not hoisted:
            node.values = [left, *(vars(right)["values"] if others[1:] else [right])]
            return node
        name, text = new_name(), "name = True if value else False" if is_test else "name = value"
        test = name if isinstance(node.op, ast.And) else ast.UnaryOp(ast.Not(), name)
        hoisted += statements(text, others[0], name=name, value=right)
        self._hoisted += statements(text, first, name=name, value=left)
        self._hoisted.append(ast.copy_location(ast.If(test, hoisted, []), first))
        return ast.copy_location(name, first)

    def _choice(self, node: ast.IfExp) -> ast.expr:
        node.test = self._test(node.test)
        with self._gathering() as chosen:
            node.body = self._value(node.body)
        with self._gathering() as other:
            node.orelse = self._value(node.orelse)
        if not chosen and not other:
            return node
        name = ast.copy_location(new_name(), node)
        branches = chosen + assignment(name, node.body), other + assignment(name, node.orelse)
        self._hoisted.append(ast.copy_location(ast.If(node.test, *branches), node))
        return name

    def _value(self, node: ast.expr) -> ast.expr:
        if (found := find(node, self._scope)) and not found.template.is_iterator:
            return self._value(self._expanded(found, node))
        if plainer := self._plainer(node):
            return self._value(ast.copy_location(plainer, node))
        match node:
            case ast.BoolOp():
                return self._either(node, False)
            case ast.IfExp():
                return self._choice(node)
            case ast.Dict(keys, values) if all(keys):  # Python takes them pair by pair.
                pairs = ast.Tuple([x for pair in zip(keys, values, strict=True) for x in pair if x])
                self._work_out(pairs)
                node.keys, node.values = [*pairs.elts[::2]], pairs.elts[1::2]
            case ast.UnaryOp(ast.Not()):
                node.operand = self._test(node.operand)
            case ast.Lambda() | ast.GeneratorExp() | ast.JoinedStr():
                pass
            case _:
                self._adjust_arguments(node) if isinstance(node, ast.Call) else None
                self._work_out(node)
        return node

    def _plainer(self, node: ast.expr) -> Any:
        """For the idioms that are matters of syntax: what means the same, yet to be rewritten."""
        scope = self._scope
        match node:
            case ast.NamedExpr(target, value):
                self._hoisted += assignment(target, self._value(value))
                return ast.Name(target.id, ast.Load())
            case ast.Call(
                ast.Lambda(ast.arguments([], [only], None, [], [], None, []), body), [argument], []
            ) if not isinstance(argument, ast.Starred):
                own = {name: new_name(name) for name in (only.arg, *_walruses(body))}
                self._hoisted += assignment(own[only.arg], self._value(argument))
                self._unsteady |= {own[name].id for name in _walruses(body)}
                return substituted(body, own.get)
            case ast.ListComp(item, loops) | ast.SetComp(item, loops):
                items = ast.copy_location(ast.GeneratorExp(item, loops), node)
                return scope.call(list if isinstance(node, ast.ListComp) else set, items)
            case ast.DictComp(key, value, loops):
                items = ast.GeneratorExp(expression("k, v", node, k=key, v=value), loops)
                return scope.call(dict, ast.copy_location(items, node))
            case ast.Call(function, [], []) if scope.value_of(function) is list:
                return expression("[]", node)
            case ast.Call(function, given, [ast.keyword("strict", ast.Constant(False))]) if (
                scope.value_of(function) is zip
            ):
                return ast.Call(function, given, [])
            case ast.Compare(left, [first, *ways], [middle, *rest]) if any(
                isinstance(part, _NOT_NUMBAS) for each in rest for part in ast.walk(each)
            ):
                halves = expression("a < (b := c) and b < c", node, a=left, b=new_name(), c=middle)
                start, end = halves.values
                start.ops, end.ops, end.comparators = [first], ways, rest
                return halves
            case ast.Set([ast.Constant(value) as only]) if type(value) is int:
                return ast.Set([scope.call(int, only)])  # Or its type would be that one number.
            case ast.Compare(wanted, [ast.NotIn()], [container]):
                return expression("not a in b", node, a=wanted, b=container)
            case ast.Compare(wanted, [ast.In()], [container]) if members := items_of(container):
                wanted, *members = (self._kept(self._value(each)) for each in (wanted, *members))
                tests = [expression("a == b", node, a=wanted, b=each) for each in members]
                test = ast.BoolOp(ast.Or(), [*tests, ast.Constant(False)])
                return expression("True if test else False", node, test=test)
            case ast.BinOp(ast.Tuple() as repeated, ast.Mult(), times) if members := items_of(
                repeated
            ):
                count = times.value if isinstance(times, ast.Constant) else scope.value_of(times)
                if isinstance(count, int) and 0 < count * len(members) <= _LONGEST_TUPLE:
                    members = [self._kept(self._value(each)) for each in members]
                    return ast.Tuple(members * count, ast.Load())
        return None

    def _adjust_arguments(self, call: ast.Call) -> None:
        """Give NumPy's functions their arguments in the forms that Numba's versions take."""
        function = self._scope.value_of(call.func)
        is_numpys = str(getattr(function, "__module__", "")).startswith("numpy")
        for container, key in (
            operands(call) if is_numpys or getattr(call.func, "attr", "") == "astype" else ()
        ):
            value = self._scope.value_of(part := container[key])
            if isinstance(value, type) and value in _DTYPES:
                container[key] = self._scope.name_for(_DTYPES[value])
            elif function in _JOINING and isinstance(part, ast.List):
                container[key] = ast.copy_location(ast.Tuple(part.elts, ast.Load()), part)
            elif function in _REDUCING and isinstance(part, ast.List | ast.ListComp):
                container[key] = self._scope.call(np.array, part)

    def _expanded(self, found: Match, at: ast.expr) -> ast.expr:
        """Hoist a template's statements, and give what it returns, which is yet to be rewritten."""
        template = found.template
        parts = {name: self._scope.name_for(value) for name, value in template.given.items()}
        for place, (name, argument) in enumerate(found.arguments.items(), start=1):
            if template.kinds[name] not in ("Items", "Lazy"):
                argument = self._kept(self._value(argument), for_long=template.is_iterator)
            elif place < len(found.arguments):
                argument = self._started(argument, is_kept=True)
            parts[name] = argument
        code = located(ast.Module(copy.deepcopy(template.definition.body), []), at)
        parts |= {name: new_name(name) for name in names_bound(code)}

        def replacement(name: str) -> ast.expr:
            return parts.get(name) or self._scope.name_for(TEMPLATES_SCOPE.value_of(ast.Name(name)))

        steps = substituted(code, replacement).body
        last = steps.pop() if isinstance(steps[-1], ast.Return) else None
        self._hoisted += self.block(steps)
        return getattr(last, "value", None) or ast.copy_location(ast.Constant(None), at)
