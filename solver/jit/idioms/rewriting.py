"""From a snapshot's clone of a function to one that Numba can compile, by way of its source."""

import ast
import copy
import warnings
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from games.base.adapters import adapted, adapting
from games.base.listed_moves import Listing, as_written, listing_written_by
from solver.jit.idioms import passes
from solver.jit.idioms.hoisting import hoist
from solver.jit.idioms.trees import Scope, names_bound, statements
from solver.jit.scopes import outer_values
from solver.jit.sources import definition_of

_CUT_SHORT = "cut short"


class Compiler(NamedTuple):
    freeze: Callable[[Any], Any]
    """Readies what a template needs from outside."""
    inner: Callable[[FunctionType], Any]
    """Readies a function that has been lifted out."""


def cut_short(moves: Callable[..., Any]) -> Callable[..., Any]:
    """A game's ``moves``, for a caller that asks only if there are any. Compiled, it may stop."""

    @adapting(moves, _CUT_SHORT)
    def some_moves(state: Any, out: Any) -> Any:
        return moves(state, out)

    return some_moves


def rewritten(clone: FunctionType, original: FunctionType, compiler: Compiler) -> FunctionType:
    """What to compile in the clone's place. An adapter of ``moves`` is merged with that."""
    inner, written, stops_early = clone, original, False
    if (mark := adapted(written)) and mark.setting is _CUT_SHORT:
        inner, written, stops_early = _callee(inner, "moves"), mark.rule, True
    if inner and (listing := listing_written_by(written)):
        inner, written = _callee(inner, "listed"), as_written(written)
    else:
        listing = None
    is_plain = (
        inner
        and isinstance(written, FunctionType)
        and (not listing or written.__code__.co_argcount)
    )
    merged = is_plain and _rewritten(inner, written, compiler, listing, stops_early)
    function = merged or (inner is not clone and _rewritten(clone, original, compiler)) or clone
    vars(function)["clone"] = clone
    return function


def _callee(adapter: Any, name: str) -> Any:
    """The clone of what an adapter calls, unless that calls itself or is none."""
    dispatcher = adapter.__globals__[name]
    is_inlined = getattr(dispatcher, "targetoptions", {}).get("forceinline")
    return vars(dispatcher.py_func).get("clone") if is_inlined else None


def _rewritten(
    clone: FunctionType,
    original: FunctionType,
    compiler: Compiler,
    listing: Listing | None = None,
    stops_early: bool = False,
) -> FunctionType | None:
    """``None`` if the function has no idiom or no source, or assigns to its closure."""
    if not (tree := _tree_of(original)):
        return None
    shared_names = (n.names for n in ast.walk(tree) if isinstance(n, ast.Nonlocal))
    if any(name in original.__code__.co_freevars for names in shared_names for name in names):
        return None
    before, scope = ast.dump(tree), Scope(outer_values(original), names_bound(tree))
    if stops_early:
        passes.stop_at_first_move(tree, scope, lists=listing is not None)
    passes.make_queues_lists(tree, scope)
    passes.mark_present(tree, scope)
    inner = passes.lift(tree, scope, original.__code__)
    if listing:
        passes.write_moves(tree, scope, listing.like, stops_early)
    for each in (tree, *inner):
        hoist(each, scope)
    if ast.dump(tree) == before:
        return None

    # A clone has its closure's variables among its globals too, so these need no closure.
    shared = clone.__globals__
    shared.update({name: compiler.freeze(value) for name, value in scope.added.items()})

    def defined(tree: ast.FunctionDef, defaults: Any = None) -> FunctionType:
        code = _code_of(tree, original.__code__.co_filename)
        function = FunctionType(code.replace(co_name=clone.__name__), shared, None, defaults)
        function.__module__, vars(function)["written"] = clone.__module__, original.__code__
        return function

    shared.update({each.name: compiler.inner(defined(each)) for each in inner})
    function = defined(tree, clone.__defaults__)
    function.__kwdefaults__ = clone.__kwdefaults__
    return function


def _tree_of(function: FunctionType) -> ast.FunctionDef | None:
    """A copy, without what was worked out when the function was defined."""
    if not (written := copy.deepcopy(definition_of(function))):
        return None
    tree: ast.FunctionDef = statements("def rewritten__(): pass", written)[0]
    tree.body = written.body if isinstance(written, ast.FunctionDef) else [ast.Return(written.body)]
    tree.args = written.args
    tree.args.defaults, tree.args.kw_defaults = [], [None] * len(tree.args.kwonlyargs)
    return ast.fix_missing_locations(tree)


def _code_of(tree: ast.FunctionDef, file: str) -> CodeType:
    with warnings.catch_warnings(action="ignore"):  # Python gave them when it loaded the file.
        module = compile(
            ast.fix_missing_locations(ast.Module([tree], [])), file, "exec", dont_inherit=True
        )
    codes = (each for each in module.co_consts if isinstance(each, CodeType))
    return next(each for each in codes if each.co_name == tree.name)
