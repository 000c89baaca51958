"""Finding an idiom in a syntax tree."""

import ast
import functools
import inspect
from types import ModuleType
from typing import Any, NamedTuple

from solver.jit.idioms import templates
from solver.jit.idioms.trees import Scope
from solver.jit.sources import dotted_name

TEMPLATES_SCOPE = Scope(vars(templates))


class Template(NamedTuple):
    pattern: ast.expr
    definition: ast.FunctionDef
    kinds: dict[str, str]
    """Each parameter's annotation."""
    given: dict[str, Any]

    @property
    def is_iterator(self) -> bool:
        return ast.unparse(self.definition.returns or ast.Constant(None)).startswith("Iterator")


@functools.cache
def _templates() -> list[Template]:
    module = ast.parse(inspect.getsource(templates))
    written = {each.name: each for each in module.body if isinstance(each, ast.FunctionDef)}
    found = []
    for pattern, function, given in templates.IDIOMS:
        definition = written[function.__name__]
        kinds = {each.arg: ast.unparse(each.annotation or each) for each in definition.args.args}
        found.append(Template(ast.parse(pattern, mode="eval").body, definition, kinds, given))
    return found


class Match(NamedTuple):
    template: Template
    arguments: dict[str, ast.expr]
    """What matches each of its parameters."""


def find(node: ast.expr, scope: Scope) -> Match | None:
    """The first idiom that an expression is."""

    def matches(pattern: Any, part: Any) -> bool:
        if isinstance(pattern, ast.Name) and pattern.id in template.kinds:
            arguments[pattern.id] = part
            is_value = not isinstance(part, ast.Starred) and getattr(part, "id", "") != "self"
            if template.kinds[pattern.id] == "Lazy":
                return is_lazy(part, scope)
            return is_value and not isinstance(scope.value_of(part), ModuleType)
        if isinstance(pattern, list):
            return len(pattern) == len(part) and all(map(matches, _sorted(pattern), _sorted(part)))
        if not isinstance(pattern, ast.AST):
            return type(pattern) is type(part) and pattern == part
        if (name := dotted_name(pattern)) and name[0] not in template.kinds:
            return TEMPLATES_SCOPE.value_of(pattern) is scope.value_of(part)
        fields = ast.iter_fields(pattern)
        return type(pattern) is type(part) and all(
            matches(value, getattr(part, field, None)) for field, value in fields
        )

    for template in _templates() if isinstance(node, ast.Call | ast.Compare) else ():
        arguments = dict[str, ast.expr]()
        if matches(template.pattern, node):
            return Match(template, arguments)
    return None


def _sorted(parts: list[Any]) -> list[Any]:
    """Keywords may come in any order."""
    return sorted(parts, key=lambda part: getattr(part, "arg", None) or "")


def is_lazy(node: ast.expr, scope: Scope) -> bool:
    found = find(node, scope)
    return isinstance(node, ast.GeneratorExp) or (found is not None and found.template.is_iterator)
