"""Reading a nested list from JSON."""

import json
from collections import Counter

from games.base.errors import InputError, LimitError
from games.base.text import quoted
from games.tree import MAX_DEPTH

_MAX_CHARACTERS = 2_000_000


def parse_tree(text: str) -> object:
    if len(text) > _MAX_CHARACTERS:
        raise LimitError(f"a tree's text has at most {_MAX_CHARACTERS:,} characters")
    try:
        return json.loads(text, object_pairs_hook=_named_moves)
    except RecursionError:
        raise LimitError(f"a tree is nested at most {MAX_DEPTH} deep") from None
    except json.JSONDecodeError as error:
        raise InputError(
            f"the tree is not JSON at line {error.lineno}, column {error.colno}; "
            'write it like [[3, 12], [2, 4.5]] or {"left": 3, "right": [2, 4]}'
        ) from None
    except InputError:
        raise
    except ValueError:
        raise LimitError("a leaf of the tree has too many digits") from None


def _named_moves(pairs: list[tuple[str, object]]) -> dict[str, object]:
    for name, times in Counter(name for name, _ in pairs).items():
        if times > 1:
            raise InputError(f"two moves from one node are both named {quoted(name)}")
    return dict(pairs)
