"""Drawing a tree as SVG: from the top down if that fits a page, and otherwise from the left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from solver.tools.trees.nodes import TreeNode, branches, label, mark, role
from solver.tools.trees.recording import END, EXCLUDED, PRUNED

_PAGE, _MARGIN, _ROW, _GAP = 1100, 16, 20, 8
_HEIGHT, _DROP, _REACH = 36, 84, 44  # Of a box, between levels going down, and of a sideways edge.
_LETTER, _SMALL_LETTER = 9.0, 6.2  # Generous widths, since the viewer chooses the font.

_INK, _FAINT, _BEST = "#1f2328", "#757d86", "#c2255c"
_BOXES = {
    "max": 'fill="#dcebff" stroke="#2f6fbd"',
    "min": 'fill="#ffe9cc" stroke="#c26a00" rx="13"',
    "chance": 'fill="#c5f6fa" stroke="#0b7285"',
    "game over": 'fill="#ffffff" stroke="#1f2328" rx="3"',
    "guess": 'fill="#eceef1" stroke="#eceef1" rx="3"',
    "table hit": 'fill="#d3f5dc" stroke="#1a7f37" stroke-width="2.5" rx="3"',
    "table hit by ETC": 'fill="#d3f5dc" stroke="#1a7f37" rx="3"',
    "by bounds": 'fill="#eee0ff" stroke="#8250df" rx="3"',
    "trusted": 'fill="#eee0ff" stroke="#8250df" rx="3"',
    "horizon": 'fill="#eceef1" stroke="#eceef1" rx="3"',
    "pruned": f'fill="#ffffff" stroke="{_FAINT}" stroke-dasharray="3 3" rx="3"',
    "not a candidate": 'fill="#f6efff" stroke="#8250df" stroke-dasharray="3 3" rx="3"',
}
_UNSEEN = (PRUNED, EXCLUDED)
_PLAIN_EDGE = 'stroke="#57606a"'
_BEST_EDGE = f'stroke="{_BEST}" stroke-width="3"'
_PRUNED_EDGE = f'stroke="{_FAINT}" stroke-dasharray="3 3"'
_HEADER = 'xmlns="http://www.w3.org/2000/svg" font-family="DejaVu Sans, Verdana, sans-serif"'


@dataclass
class _Box:
    """A node with its place: ``x`` and ``y`` are its centre."""

    node: TreeNode
    move: str
    style: str
    children: list["_Box"]
    x: float = 0
    y: float = 0

    @property
    def value(self) -> str:
        return self.node.value_text or ("" if self.children else "...")

    @property
    def width(self) -> float:
        value, window = _LETTER * len(self.value), _SMALL_LETTER * len(self.node.window_text)
        if self.style == "chance":  # A circle, stretched until it holds its text.
            return max(14 + value, 14 + 1.3 * window, _HEIGHT)
        return 14 + max(value, window, 14)

    @property
    def move_width(self) -> float:
        return 6 + 7 * len(self.move)

    def walk(self) -> Iterator["_Box"]:
        yield self
        for child in self.children:
            yield from child.walk()


def draw(roots: Sequence[TreeNode], caption: Sequence[str]) -> str:
    """Each root's tree below the last, under a caption and a key."""
    trees = [_box("", root, root) for root in roots]
    boxes = [box for tree in trees for box in tree.walk()]
    is_sideways = max(_place_downwards(tree, _MARGIN, 0) for tree in trees) > _PAGE
    parts = [
        _text(_MARGIN, _MARGIN + _ROW * row + 10, line, 13, anchor="start")
        for row, line in enumerate(caption)
    ]
    key, key_width = _key(boxes, _MARGIN + _ROW * len(caption) + 12)
    top = float(_MARGIN + _ROW * (len(caption) + 2))
    for tree in trees:
        if is_sideways:
            _place_sideways(tree, _MARGIN, top, _columns(tree))
        else:
            _place_downwards(tree, _MARGIN, top + _HEIGHT / 2)
        top = max(box.y for box in tree.walk()) + _HEIGHT / 2 + _ROW
    parts += key
    for box in boxes:  # The best edge comes last, to lie on top of those that share its start.
        children = sorted(box.children, key=lambda child: child.node.is_best)
        parts += [_edge(box, child, is_sideways) for child in children]
    parts += [_node(box, is_sideways) for box in boxes]

    right = max(box.x + max(box.width, box.move_width) / 2 for box in boxes)
    width = _MARGIN + max(right, key_width, _MARGIN + 7.4 * max(map(len, caption)))
    size = f'width="{width:.0f}" height="{top:.0f}"'
    start = f'<svg {_HEADER} {size} viewBox="0 0 {width:.0f} {top:.0f}">'
    return "\n".join([start, f'<rect {size} fill="#ffffff"/>', *parts, "</svg>\n"])


def _box(move: str, node: TreeNode, root: TreeNode) -> _Box:
    style = mark(node) or ("game over" if node.kind == END else role(node, root))
    return _Box(node, move, style, [_box(*branch, root) for branch in branches(node)])


def _place_downwards(box: _Box, left: float, y: float) -> float:
    """Give a subtree the room from ``left`` on, and return where that ends."""
    right, own = left, max(box.width, box.move_width) + _GAP
    for child in box.children:
        right = _place_downwards(child, right, y + _DROP)
    middle = (box.children[0].x + box.children[-1].x) / 2 if box.children else left
    box.x, box.y = max(middle, left + own / 2), y
    for child in box.children:
        for below in child.walk():
            below.x += box.x - middle
    return max(right + box.x - middle if box.children else left, box.x + own / 2)


def _columns(tree: _Box) -> list[tuple[float, float]]:
    """For each level of a sideways tree, the widths of its boxes and of the edges from them."""
    level, columns = [tree], []
    while level:
        below = [child for box in level for child in box.children]
        edge = _REACH + max((box.move_width for box in below), default=0)
        columns.append((max(box.width for box in level), edge))
        level = below
    return columns


def _place_sideways(
    box: _Box, left: float, top: float, columns: list[tuple[float, float]]
) -> float:
    """Put a node level with its first child, so that it reads like a list. Returns the bottom."""
    box.x, box.y, bottom = left + box.width / 2, top + _HEIGHT / 2, top
    for child in box.children:
        bottom = _place_sideways(child, left + sum(columns[0]), bottom, columns[1:])
    return max(bottom, top + _HEIGHT + _GAP / 2)


def _edge(parent: _Box, child: _Box, is_sideways: bool) -> str:
    if is_sideways:
        start, end = parent.x + parent.width / 2, child.x - child.width / 2
        path = f"M{start:.0f} {parent.y:.0f}h{_REACH / 2:.0f}V{child.y:.0f}H{end:.0f}"
    else:
        end = child.y - _HEIGHT / 2 - 14
        path = f"M{parent.x:.0f} {parent.y + _HEIGHT / 2:.0f}L{child.x:.0f} {end:.0f}"
    style = _PRUNED_EDGE if child.node.kind in _UNSEEN else _PLAIN_EDGE
    return f'<path d="{path}" fill="none" {_BEST_EDGE if child.node.is_best else style}/>'


def _node(box: _Box, is_sideways: bool) -> str:
    node, x, y = box.node, box.x, box.y
    ink = _FAINT if node.kind in _UNSEEN else _INK
    board = node.position.draw() if node.position.game.notation.draw else ""
    tip = "\n".join(label(line, 200) for line in board.splitlines())
    parts = [
        f"<title>{escape(tip)}</title>" if tip and node.kind not in _UNSEEN else "",
        _shape(x - box.width / 2, y - _HEIGHT / 2, box.width, _HEIGHT, box.style),
        _text(x, y + (-2 if node.window_text else 5), box.value, 14, ink),
        _text(x, y + 12, node.window_text, 10, "#424a53"),
        _text(x - box.width / 2 - 4, y - 5, box.move, 11, ink, "end")
        if is_sideways
        else _text(x, y - _HEIGHT / 2 - 3, box.move, 11, ink),
    ]
    return f'<g class="{node.kind}">{"".join(parts)}</g>'


def _key(boxes: list[_Box], y: float) -> tuple[list[str], float]:
    """What the colours in this picture mean, and where that row ends."""
    parts, x, used = [], float(_MARGIN), {box.style for box in boxes}
    for style in filter(used.__contains__, _BOXES):
        width = 16 if style == "chance" else 24
        parts.append(_shape(x + 24 - width, y - 8, width, 16, style))
        parts.append(_text(x + 29, y + 4, style, anchor="start"))
        x += 44 + _SMALL_LETTER * len(style)
    if not any(box.node.is_best for box in boxes):
        return parts, x
    has_windows = any(below.node.window_text for box in boxes for below in box.children)
    words = "best line" + ("; under each value, its window (alpha, beta)" if has_windows else "")
    parts.append(f'<path d="M{x:.0f} {y:.0f}h24" {_BEST_EDGE}/>')
    parts.append(_text(x + 29, y + 4, words, anchor="start"))
    return parts, x + 29 + _SMALL_LETTER * len(words)


def _shape(x: float, y: float, width: float, height: float, style: str) -> str:
    if style == "chance":
        centre = f'cx="{x + width / 2:.0f}" cy="{y + height / 2:.0f}"'
        return f'<ellipse {centre} rx="{width / 2:.0f}" ry="{height / 2:.0f}" {_BOXES[style]}/>'
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height}" {_BOXES[style]}/>'


def _text(
    x: float, y: float, text: str, size: int = 11, ink: str = _INK, anchor: str = "middle"
) -> str:
    look = f'font-size="{size}" fill="{ink}" text-anchor="{anchor}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {look}>{escape(text)}</text>' if text else ""
