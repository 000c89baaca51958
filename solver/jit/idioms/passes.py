"""The rewritings that need to see a whole function. Each changes its tree in place."""

import ast
import collections
import copy
from types import CodeType, FunctionType
from typing import Any

from games.base.listed_moves import in_order, number_of
from solver.jit.idioms import typed
from solver.jit.idioms.matching import is_lazy
from solver.jit.idioms.trees import (
    Block,
    Scope,
    expression,
    items_of,
    names_bound,
    new_name,
    own_nodes,
    parents_in,
    replace,
    statements,
    yields,
)
from solver.jit.sources import definition_of

# A queue's methods, with how many arguments they take.
_OF_A_QUEUE = {"append": 1, "appendleft": 1, "clear": 0, "extend": 1, "pop": 0, "popleft": 0}
_AT_THE_FRONT = {"appendleft": "insert", "popleft": "pop"}
_PASSING_ON = ast.Return, ast.Assign, ast.Attribute, ast.BoolOp
_USING_UP = all, any, list, max, min, next, set, sorted, sum
_INNER_SCOPES = (
    ast.FunctionDef,
    ast.Lambda,
    ast.GeneratorExp,
    ast.ListComp,
    ast.SetComp,
    ast.DictComp,
)


def _uses(parents: dict[Any, Any]) -> dict[str, list[ast.Name]]:
    uses = collections.defaultdict(list)
    for node in parents:
        if isinstance(node, ast.Name):
            uses[node.id].append(node)
    return uses


def _assigned(target: ast.expr, parents: dict[Any, Any]) -> Any:
    """What is assigned to a target, even as one of several, if that is written out."""
    match parent := parents[target]:
        case ast.Assign([only], value) | ast.NamedExpr(only, value) if only is target:
            return value
        case ast.Tuple(targets) if len(values := items_of(_assigned(parent, parents)) or []) == len(
            targets
        ):
            return values[targets.index(target)]
    return None


def _is_tested(node: ast.expr, parents: dict[Any, Any]) -> bool:
    """Whether only its truth matters."""
    match parent := parents[node]:
        case ast.BoolOp() | ast.NamedExpr():
            return _is_tested(parent, parents)
        case ast.UnaryOp(ast.Not()):
            return True
    return node is getattr(parent, "test", None) or node in getattr(parent, "ifs", ())


def make_queues_lists(function: ast.FunctionDef, scope: Scope) -> None:
    """A ``deque`` becomes a list, if it stays in one variable and nothing could tell."""
    parents = parents_in(function)

    def is_made(name: ast.Name) -> bool:
        match _assigned(name, parents):
            case ast.Call(maker, [] | [_], []):
                return scope.value_of(maker) is collections.deque
        return False

    def is_alike(name: ast.Name) -> bool:
        match parents[name], parents.get(parents[name]):
            case ast.Attribute(attr=method), ast.Call(callee, given, []) if callee is parents[name]:
                return _OF_A_QUEUE.get(method) == len(given)
            case ast.Call(callee, [_], []), _:
                return any(scope.value_of(callee) is each for each in (len, list, bool))
            case (ast.Compare(_, [ast.In() | ast.NotIn()], [queue]), _) | (
                ast.Subscript(queue, ast.Constant() | ast.UnaryOp()),
                _,
            ):
                return queue is name
        return isinstance(name.ctx, ast.Load) and _is_tested(name, parents)

    parameters = names_bound(function.args)
    for variable, uses in _uses(parents).items():
        is_queue = any(map(is_made, uses)) and variable not in parameters
        for name in uses if is_queue and all(is_made(n) or is_alike(n) for n in uses) else ():
            if is_made(name):
                _assigned(name, parents).func = scope.name_for(list)
            elif (method := getattr(parents[name], "attr", None)) in _AT_THE_FRONT:
                parents[name].attr = _AT_THE_FRONT[method]
                parents[parents[name]].args.insert(0, ast.Constant(0))


def mark_present(function: ast.FunctionDef, scope: Scope) -> None:
    """A variable that is tested for ``None`` is taken not to be that wherever it is put to use."""
    parents = parents_in(function)

    def is_compared(name: ast.expr, *ways: type) -> bool:
        name = parents[name] if isinstance(parents[name], ast.NamedExpr) else name
        return isinstance(parent := parents[name], ast.Compare) and isinstance(parent.ops[0], ways)

    def may_be_none(value: ast.expr | None) -> bool:
        if isinstance(value, ast.Call):
            return not isinstance(scope.value_of(value.func), type)
        return isinstance(value, ast.IfExp) or getattr(value, "value", 0) is None

    for variable, uses in _uses(parents).items():
        is_optional = any(is_compared(name, ast.Is, ast.IsNot) for name in uses) or (
            any(_is_tested(name, parents) for name in uses)
            and any(may_be_none(_assigned(name, parents)) for name in uses)
        )
        is_own = any(isinstance(name.ctx, ast.Store) for name in uses)
        if not is_optional or not is_own or variable in names_bound(function.args):
            continue
        for name in (name for name in uses if isinstance(name.ctx, ast.Load)):
            parent = parents[name]
            is_passed_on = isinstance(parent, _PASSING_ON) or _helper_tests(name, parent, scope)
            is_unpacked = hasattr(getattr(parent, "targets", [None])[0], "elts")
            is_looked_at = _is_tested(name, parents) or is_compared(
                name, ast.Is, ast.IsNot, ast.Eq, ast.NotEq
            )
            match parent:
                case ast.BoolOp(ast.Or(), [first, other]) if first is name and not is_looked_at:
                    choice = ast.IfExp(name, scope.call(typed.present, name), other)
                    replace(parents[parent], parent, ast.copy_location(choice, parent))
                case _ if is_unpacked or not (is_passed_on or is_looked_at):
                    replace(parent, name, scope.call(typed.present, name))


def _helper_tests(argument: ast.expr, call: ast.AST, scope: Scope) -> bool:
    """Whether this is a call of a function that itself tests the argument for ``None``."""
    if not isinstance(call, ast.Call) or argument not in call.args:
        return False
    helper, place = scope.value_of(call.func), call.args.index(argument)
    if not isinstance(helper, FunctionType) or not (tree := definition_of(helper)):
        return False
    names = [each.arg for each in tree.args.args[place : place + 1]]
    tests = (ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Compare))
    return not {f"{name} {way} None" for name in names for way in ("is", "is not")}.isdisjoint(
        tests
    )


def lift(function: ast.FunctionDef, scope: Scope, code: CodeType) -> list[ast.FunctionDef]:
    """Lambda lifting: take out the inner functions, and pass each the variables that it shares.

    Numba inlines an inner function, and so refuses one that calls itself or yields.
    """
    inner = {
        node.name: node for node in own_nodes(function.body) if isinstance(node, ast.FunctionDef)
    }
    codes = [each for each in code.co_consts if getattr(each, "co_name", None) in inner]
    shared = {each.co_name: {*each.co_freevars} & {*code.co_cellvars} for each in codes}
    if len(codes) != len(inner) or not any(n in shared[n] or yields(inner[n]) for n in inner):
        return []
    for name in [*inner] * len(inner):  # Each needs what those that it calls need.
        shared[name] = shared[name].union(*(shared[other] for other in shared[name] & inner.keys()))
    extra = {name: sorted(needs - inner.keys()) for name, needs in shared.items()}

    parents = parents_in(function)
    uses = [use for name, found in _uses(parents).items() if name in inner for use in found]

    def is_plain_call(use: ast.Name) -> bool:
        """One that is not in a scope where a shared variable's name means something else."""
        call = node = parents[use]
        while node is not function:
            if isinstance(node, _INNER_SCOPES) and not names_bound(node).isdisjoint(extra[use.id]):
                return False
            node = parents[node]
        return isinstance(call, ast.Call) and call.func is use

    is_plain = not any(
        each.decorator_list or each.args.defaults or each.args.posonlyargs
        for each in inner.values()
    )
    is_unusual = any(
        isinstance(node, ast.Nonlocal) or (isinstance(node, ast.arg) and node.arg in inner)
        for node in parents
    )
    if is_unusual or not is_plain or not all(map(is_plain_call, uses)):
        return []
    for use in (use for use in uses if yields(inner[use.id])):  # It reads each variable late.
        if not names_bound(_lifetime(parents[use], parents, scope)).isdisjoint(extra[use.id]):
            return []
    names = {name: new_name(name).id for name in inner}
    for use in uses:
        parents[use].args[:0] = (expression(name, use) for name in extra[use.id])
        use.id = names[use.id]
    for name, each in inner.items():
        replace(parents[each], each, ast.Pass())
        each.name, each.args.args[:0] = names[name], map(ast.arg, extra[name])
    return [*inner.values()]


def _lifetime(generator: ast.expr, parents: dict[Any, Any], scope: Scope) -> ast.AST:
    """All the code that may run while the generator that this call makes is in use."""
    user = parents[generator]
    is_used_up = isinstance(user, ast.For | ast.comprehension | ast.YieldFrom) or (
        isinstance(user, ast.Call) and any(scope.value_of(user.func) is f for f in _USING_UP)
    )
    outer = [user]
    while outer[-1] in parents:
        outer.append(parents[outer[-1]])
    if is_used_up:
        return next(node for node in outer if isinstance(node, ast.stmt))
    return ast.Module(outer[-1].body[outer[-1].body.index(outer[-2]) :], [])


def write_moves(function: ast.FunctionDef, scope: Scope, like: Any, stops_early: bool) -> None:
    """The number of each move that is yielded or returned goes to a new second parameter."""
    out, count, is_generator = new_name("out"), new_name("count"), yields(function)
    parts = {
        "out": out,
        "count": count,
        "like": scope.name_for(like),
        "number": scope.name_for(number_of),
    }

    def one(move: ast.expr) -> Block:
        text = "return 1" if stops_early else "out[count] = number(move, like, count); count += 1"
        return statements(text, move, move=move, **parts)

    def each(moves: ast.expr) -> Block:
        if (items := items_of(moves)) is not None:
            return [step for item in items for step in one(item)] or [ast.Pass()]
        if isinstance(moves, ast.IfExp):
            return [
                ast.copy_location(ast.If(moves.test, each(moves.body), each(moves.orelse)), moves)
            ]
        if isinstance(moves, ast.ListComp):
            moves = ast.copy_location(ast.GeneratorExp(moves.elt, moves.generators), moves)
        if not is_generator and not is_lazy(moves, scope):
            moves = scope.call(in_order, moves)
        (loop,) = statements(
            "for move in moves: pass", moves, move=(move := new_name()), moves=moves
        )
        loop.body = one(ast.copy_location(move, moves))
        return [loop]

    class Writer(ast.NodeTransformer):
        def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
            return node

        def visit_Expr(self, node: ast.Expr) -> Block:
            match node.value:
                case ast.Yield(ast.expr() as move):
                    return one(move)
                case ast.YieldFrom(moves):
                    return each(moves)
            return [node]

        def visit_Return(self, node: ast.Return) -> Block:
            listed = [] if is_generator else each(node.value or expression("None", node))
            return listed + statements("return count", node, **parts)

    Writer().generic_visit(function)
    (function.args.posonlyargs or function.args.args).insert(1, ast.arg(out.id))
    function.body[:0] = statements("count = 0", function, **parts)
    function.body += statements("return count", function, **parts) * is_generator


def stop_at_first_move(function: ast.FunctionDef, scope: Scope, lists: bool) -> None:
    """Return as soon as the count or the list that is to be returned grows, if it never shrinks."""
    match last := function.body[-1]:
        case ast.Return(ast.Name(variable)):
            is_list = lists
        case ast.Return(ast.Call(callee, [ast.Name(variable)], [])) if (
            scope.value_of(callee) is len
        ):
            is_list = True
        case _:
            return
    parents, own = parents_in(function), [*own_nodes(function.body)]

    def growth(name: ast.Name) -> Any:
        """The statement in which this use makes it grow."""
        match parents[name], parents.get(parents.get(parents[name])):
            case ast.AugAssign(target, ast.Add(), ast.Constant(1)), _ if not is_list:
                return parents[name] if target is name else None
            case ast.Attribute(attr="append"), ast.Expr(ast.Call(callee)) as step if is_list:
                return step if callee is parents[name] else None
        return None

    def is_start(name: ast.Name) -> bool:
        return ast.unparse(_assigned(name, parents) or name) == ("[]" if is_list else "0")

    def is_read(name: ast.Name) -> bool:
        match parents[name]:
            case ast.Call(callee, [_]) if scope.value_of(callee) is len:
                return True
            case ast.Return() | ast.Compare() | ast.Assign([ast.Subscript(slice=ast.Slice())]):
                return True
        return isinstance(name.ctx, ast.Load) and (not is_list or _is_tested(name, parents))

    def place(node: ast.AST) -> int:
        """That of the outermost statement that holds it."""
        return function.body.index(node) if parents[node] is function else place(parents[node])

    uses = _uses(parents)[variable]
    steps, starts = [*filter(None, map(growth, uses))], [*filter(is_start, uses)]
    if not steps or not all(n in own and (growth(n) or is_start(n) or is_read(n)) for n in uses):
        return
    first = min(map(place, steps))
    later = (node for node in own if isinstance(node, ast.Return) and place(node) >= first)
    is_unusual = any(
        isinstance(node, ast.Try | ast.Nonlocal | ast.Yield | ast.YieldFrom) for node in parents
    )
    is_started = (
        starts and max(map(place, starts)) < first and variable not in names_bound(function.args)
    )
    if is_started and not is_unusual and all(ast.dump(each) == ast.dump(last) for each in later):
        for step in steps:
            (both,) = statements("if True: pass", step)
            both.body = [step, copy.deepcopy(last)]
            replace(parents[step], step, both)
