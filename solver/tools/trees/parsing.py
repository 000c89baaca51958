"""Reading a tree that is typed as a nested list, in JSON or as Python writes it."""

import ast
import json
import warnings
from collections import Counter

from games.base.errors import InputError, LimitError
from games.base.text import as_text, quoted
from games.tree import MAX_DEPTH

_MAX_CHARACTERS = 2_000_000


def parse_tree(text: str) -> object:
    """A nested list from JSON, or as Python writes it. Nothing in the text is run."""
    if len(text) > _MAX_CHARACTERS:
        raise LimitError(f"a tree's text has at most {_MAX_CHARACTERS:,} characters")
    try:
        return json.loads(text, object_pairs_hook=_named_moves)
    except RecursionError:
        raise LimitError(f"a tree is nested at most {MAX_DEPTH} deep") from None
    except json.JSONDecodeError as error:
        return _parse_python(text, error)
    except InputError:
        raise
    except ValueError:
        raise LimitError("a leaf of the tree has too many digits") from None


def _parse_python(text: str, as_json: json.JSONDecodeError) -> object:
    source = text.lstrip()
    skipped = text[: len(text) - len(source)].count("\n")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Of a backslash in a name, for example.
            statements = ast.parse("\n" * skipped + source).body
    except (RecursionError, MemoryError):
        raise LimitError(f"a tree is nested at most {MAX_DEPTH} deep") from None
    except (SyntaxError, ValueError) as error:
        if "too many nested" in str(error):
            raise LimitError(f"a tree is nested at most {MAX_DEPTH} deep") from None
        in_python = getattr(error, "lineno", None) or 0, getattr(error, "offset", None) or 0
        # The reader that got further is likelier to be the one that was meant.
        raise _malformed(*max(in_python, (as_json.lineno, as_json.colno))) from None
    match statements:
        case [ast.Expr(value) | ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value)]:
            return _literal(value)
        case [_, second, *_]:
            raise InputError(f"line {second.lineno}: give one tree, and nothing after it")
    raise _malformed(as_json.lineno, as_json.colno)


def _literal(node: ast.expr) -> object:
    """Like ``ast.literal_eval``, which would drop a repeated name, and take a set in any order."""
    match node:
        case ast.Tuple([only]) if (only.lineno, only.col_offset) == (node.lineno, node.col_offset):
            raise InputError("a comma after the tree would add a level to it; remove the comma")
        case ast.List(items) | ast.Tuple(items):
            return [*map(_literal, items)]
        case ast.Dict(keys, values):
            names = [_move_name(key or node) for key in keys]
            return _named_moves([*zip(names, map(_literal, values), strict=True)])
        case ast.Constant(int() | float() | str() as leaf):
            return leaf
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, ast.Constant(int() | float() as size)):
            return -size if isinstance(sign, ast.USub) else size
    raise _malformed(node.lineno, node.col_offset + 1)


def _move_name(key: ast.expr) -> str:
    name = _literal(key) if isinstance(key, ast.Constant | ast.UnaryOp) else None
    if name is None:
        raise _malformed(key.lineno, key.col_offset + 1)
    return as_text(name)


def _malformed(line: int, column: int) -> InputError:
    return InputError(
        f"the tree is not JSON or a Python literal at line {line}, column {column}; "
        'write it like [[3, 12], [2, 4.5]] or {"left": 3, "right": [2, 4]}'
    )


def _named_moves(pairs: list[tuple[str, object]]) -> dict[str, object]:
    for name, times in Counter(name for name, _ in pairs).items():
        if times > 1:
            raise InputError(f"two moves from one node are both named {quoted(name)}")
    return dict(pairs)
