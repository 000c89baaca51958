"""From a snapshot's clone of a function to one that Numba can compile, by way of its source."""

import ast
import copy
import warnings
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from games.base.listed_moves import Listing
from solver.jit.idioms import passes
from solver.jit.idioms.hoisting import hoist
from solver.jit.idioms.trees import Scope, names_bound, statements
from solver.jit.scopes import outer_values
from solver.jit.sources import definition_of


def rewritten(
    clone: FunctionType,
    original: FunctionType,
    freeze: Callable[[Any], Any],
    compile_inner: Callable[[FunctionType], Any],
    listing: Listing | None = None,
) -> FunctionType | None:
    """``None`` if the function has no idiom, or no source.

    ``freeze`` readies what a template needs from outside, and ``compile_inner`` a function that
    has been lifted out. With a ``listing``, the result writes out the moves that the original lists.
    """
    if not (tree := _tree_of(original)):
        return None
    before, scope = ast.dump(tree), Scope(outer_values(original), names_bound(tree))
    passes.make_queues_lists(tree, scope)
    passes.mark_present(tree, scope)
    inner = passes.lift(tree, original.__code__)
    if listing:
        passes.write_moves(tree, scope, listing.like)
    for each in (tree, *inner):
        hoist(each, scope)
    if ast.dump(tree) == before:
        return None

    # A clone has its closure's variables among its globals too, so these need no closure.
    shared = clone.__globals__
    shared.update({name: freeze(value) for name, value in scope.added.items()})

    def defined(tree: ast.FunctionDef, defaults: Any = None) -> FunctionType:
        code = _code_of(tree, original.__code__.co_filename)
        function = FunctionType(code.replace(co_name=clone.__name__), shared, None, defaults)
        function.__module__, vars(function)["written"] = clone.__module__, original.__code__
        return function

    shared.update({each.name: compile_inner(defined(each)) for each in inner})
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
    return next(each for each in module.co_consts if getattr(each, "co_name", "") == tree.name)
