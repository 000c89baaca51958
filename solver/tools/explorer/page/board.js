// Drawing a picture, and finding which of its cells stand for a move.
//
// A picture is {rows, note}. A cell is a kind and then a label: see boards.py. Its name is "row,column".

const GAP = " ", SQUARE = ".", CAPTION = "'", BLOCK = "#";
const SIDE = 100, DOT = 34, PIT_HEIGHT = 140, LARGEST = 1.5; // The last is in pixels a unit.
const CHESSMAN = /^[♔-♟]/;

const isOnBoard = (cell) => cell !== undefined && cell[0] !== GAP && cell[0] !== CAPTION;

function* cellsOf(picture) {
  for (const [row, cells] of picture.rows.entries()) {
    for (const [column, cell] of cells.entries()) yield { row, column, cell, name: `${row},${column}` };
  }
}

function changes(before, after) {
  const now = [...cellsOf(after)].map((each) => ({ ...each, old: before.rows[each.row]?.[each.column] }));
  return now.filter(({ cell, old }) => cell !== old);
}

const cellsShowing = (picture, wanted) => [...cellsOf(picture)].filter(({ cell }) => cell === wanted).map(({ name }) => name);

/** The cells to click for a move: where it takes from and where it puts, or else all that change. */
function handlesOf(before, after, mover) {
  const changed = changes(before, after), own = String(mover);
  const count = (cell) => Number(cell.slice(1));
  if (about.look === "text") return [];
  const lessened = changed.filter(({ cell, old }) => old && cell[0] === old[0] && count(cell) < count(old));
  const taken = changed.filter(({ cell, old }) => old?.[0] === own && cell[0] !== own);
  const put = changed.filter(({ cell, old }) => cell[0] === own && old?.[0] !== own);
  const placed = put.filter(({ old }) => old === SQUARE);
  const choices = about.look === "pits" ? [lessened.filter(({ cell }) => cell[0] === own)]
    : about.look === "edges" ? [changed.filter(({ row, column }) => (row + column) % 2)]
    : [[...taken, ...(placed.length ? placed : put)], lessened.filter(({ cell }) => isOnBoard(cell)), changed.filter(({ cell }) => isOnBoard(cell))];
  return (choices.find((cells) => cells.length) ?? []).map(({ name }) => name);
}

function shape(parent, tag, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text !== undefined) element.textContent = text;
  return parent.appendChild(element);
}

const centred = (width, height, more) => ({ x: -width / 2, y: -height / 2, width, height, ...more });

/** A cell's centre and size. A row or column of captions alone is narrower. */
function boxOf(picture, row, column) {
  const { rows } = picture;
  if (about.look === "text") return { x: 32 * column, y: 68 * row, width: 32, height: 68 };
  if (about.look === "hexagons") return { x: SIDE * (column + row / 2), y: 86.6 * row, width: SIDE, height: 115.5 };
  if (about.look === "pits") {
    const isStore = rows.length === 2 && rows[1 - row][column] === GAP && rows[row][column] !== GAP;
    return { x: SIDE * column, y: PIT_HEIGHT * (isStore ? 0.5 : row), width: SIDE, height: PIT_HEIGHT * (1 + isStore) };
  }
  const isNarrow = (cells) => cells.every((cell = GAP) => !isOnBoard(cell) && cell.length <= 3);
  const along = (index, cellsAt) => {
    const size = (at) => (about.look === "edges" ? (at % 2 ? SIDE : DOT) : isNarrow(cellsAt(at)) ? SIDE / 2 : SIDE);
    let start = 0;
    for (let at = 0; at < index; at++) start += size(at);
    return [start + size(index) / 2, size(index)];
  };
  const [x, width] = along(column, (at) => rows.map((cells) => cells[at]));
  const [y, height] = along(row, (at) => rows[at].map((cell) => cell.slice(0, 2)));
  return { x, y, width, height };
}

function outline(group, { width, height }, kind, inset = 0) {
  if (about.look !== "hexagons") return shape(group, "rect", centred(width - inset, height - inset, { class: kind }));
  const corner = (turn) => [Math.sin, Math.cos].map((f) => (f((turn * Math.PI) / 3) * (height - inset)) / 2);
  return shape(group, "polygon", { class: kind, points: [0, 1, 2, 3, 4, 5].map(corner).join(" ") });
}

function write(group, text, kind, size, room = 84) {
  const fitted = Math.min(size, (1.6 * room) / [...text].length);
  shape(group, "text", { class: kind, "font-size": fitted }, text);
}

function drawPit(group, { height }, label, row) {
  const middle = height > PIT_HEIGHT ? 0 : row ? -16 : 16, tall = height > PIT_HEIGHT ? 190 : 88;
  shape(group, "rect", centred(88, tall, { class: "pit", rx: 44, y: middle - tall / 2 }));
  const seeds = Math.min(Number(label) || 0, 60), radius = Math.min(8, 28 / Math.sqrt(seeds));
  for (let seed = 0; seed < seeds; seed++) { // As a sunflower packs them.
    const distance = seeds > 1 ? 1.3 * radius * Math.sqrt(seed + 0.5) : 0, angle = 2.4 * seed;
    const [cx, cy] = [distance * Math.cos(angle), middle + (distance * Math.sin(angle) * tall) / 95];
    shape(group, "circle", { class: "seed", cx, cy, r: radius });
  }
  shape(group, "text", { class: "count", y: (row ? 1 : -1) * (height / 2 - 22) }, label);
}

function drawPiece(group, owner, label) {
  const name = about.players[owner].toUpperCase();
  const isLight = /^(WHITE|BLACK)$/.test(name) ? name === "WHITE" : owner === SECOND;
  group.classList.add(isLight ? "light" : "dark");
  if (CHESSMAN.test(label)) return shape(group, "text", { class: "figure" }, label + "\ufe0e");
  if (about.look === "grid" && !label && name === "X") return shape(group, "path", { class: "cross", d: "M-27-27 27 27M27-27-27 27" });
  if (about.look === "grid" && !label && name === "O") return shape(group, "circle", { class: "nought", r: 29 });
  shape(group, "circle", { class: "piece", r: about.look === "lines" ? 46 : 39 });
  if (label) write(group, label, "label", 42, 66);
}

/** One of the mover's pieces, to show which they are. */
function drawToken(svg, picture, mover) {
  const hasPieces = about.look !== "pits" && [...cellsOf(picture)].some(({ cell }) => /\d/.test(cell[0]));
  svg.replaceChildren();
  svg.setAttribute("class", about.look);
  if (hasPieces && mover in about.players) drawPiece(shape(svg, "g", {}), mover, "");
}

function drawCell(group, picture, { row, column, cell }, box) {
  const kind = cell[0], label = cell.slice(1), { look } = about;
  if (kind === CAPTION) return write(group, label, "caption", label.length > 2 ? 19 : 28, 110);
  if (kind === GAP) return;
  outline(group, box, "ground");
  if (look === "pits") return drawPit(group, box, label, row);
  if (look === "edges" && (row % 2 === 0 || column % 2 === 0)) {
    if ((row + column) % 2 === 0) return shape(group, "circle", { class: "dot", r: 11 });
    const [width, height] = row % 2 ? [12, SIDE] : [SIDE, 12];
    return shape(group, "rect", centred(width, height, { class: cell === SQUARE ? "edge" : "edge drawn", rx: 6 }));
  }
  if (look === "holes") shape(group, "circle", { class: "hole", r: 39 });
  if (look === "lines") {
    const arms = [[0, 1], [1, 0], [0, -1], [-1, 0]].filter(([y, x]) => isOnBoard(picture.rows[row + y]?.[column + x]));
    shape(group, "path", { class: "rule", d: arms.map(([y, x]) => `M0 0L${50 * x} ${50 * y}`).join("") });
  }
  if (kind === BLOCK) shape(group, "rect", centred(84, 84, { class: "block", rx: 10 }));
  else if (kind !== SQUARE) drawPiece(group, Number(kind), label);
  else if (label) write(group, label, "label", 46);
}

function drawBadge(group, worth, { row, cell }) {
  const isCovered = cell !== SQUARE && about.look !== "edges";
  const y = about.look === "pits" ? (row ? 88 : -88) : isCovered ? 32 : 0;
  const text = inBrief(worth), size = isCovered || about.look === "edges" ? 21 : 27;
  const badge = shape(group, "g", { class: `badge ${tone(worth)}`, transform: `translate(0 ${y})` });
  shape(badge, "rect", centred(size * (0.7 + 0.62 * text.length), 1.4 * size, { rx: 9 }));
  shape(badge, "text", { "font-size": size }, text);
}

/** `marks` has sets of cells' names (changed, selected, live), and a map from some to a worth. */
function drawBoard(svg, picture, marks) {
  svg.replaceChildren();
  svg.setAttribute("class", about.look);
  const cells = [...cellsOf(picture)].map((each) => ({ ...each, box: boxOf(picture, each.row, each.column) }));
  const first = cells.find(({ cell }) => isOnBoard(cell));
  const at = ({ box, name }) => ({ transform: `translate(${box.x} ${box.y})`, "data-cell": name });
  for (const each of cells) {
    const isOdd = first && (each.row + each.column - first.row - first.column) % 2;
    drawCell(shape(svg, "g", { ...at(each), class: isOdd ? "odd" : "" }), picture, each, each.box);
  }
  for (const each of cells.filter(({ cell }) => cell !== GAP)) { // On top, so that no square hides them.
    const { name, box } = each, isLive = marks.live.has(name);
    const group = shape(svg, "g", { ...at(each), class: isLive ? "live" : "" });
    outline(group, box, "hit");
    if (marks.selected.has(name)) outline(group, box, "selected", 8);
    else if (marks.changed.has(name) && isOnBoard(each.cell)) outline(group, box, "changed", 8);
    else if (marks.changed.has(name) && about.look === "text") outline(group, box, "lit");
    if (marks.badges.has(name)) drawBadge(group, marks.badges.get(name), each);
  }
  const margin = about.look === "pits" ? 38 : 6;
  const edge = (centre, size, side) => side * cells.reduce((most, { box }) => Math.max(most, side * box[centre] + box[size] / 2), 0);
  const [left, top] = [edge("x", "width", -1) - 6, edge("y", "height", -1) - margin];
  const [width, height] = [edge("x", "width", 1) + 6 - left, edge("y", "height", 1) + margin - top];
  svg.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);
  svg.style.maxWidth = `${(LARGEST * width) / 16}rem`;
  svg.style.alignSelf = "center";
}
