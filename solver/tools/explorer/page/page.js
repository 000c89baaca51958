// The page: where we are in the game, and what each click and key does about it.

const POLL = 300, PACE = 600; // Milliseconds between questions to a server, and between automatic moves.
const HOLDS = {
  whole: "The whole solution",
  strategy: "A strategy against every reply",
  part: "Only the first part of a strategy",
};

const $ = (id) => document.getElementById(id);
const packed = $("archive").textContent;
const source = packed ? await Archive.open(packed) : new Server();

let position = null; // The text of a pasted position, or null for the start.
let line = [], played = 0; // The moves from there. Those after the played ones were taken back.
let view = null, moves = []; // What is known here, and its moves in the order shown.
let selected = []; // The cells clicked so far, while more than one move fits them.
let previewed = null; // The move whose result the board shows, in place of the position.
let isFollowing = false, timer = null;
let request = 0, visit = 0; // These count, so that a late answer about an earlier position is dropped.

// Going to a position.

const ask = (place, isNew) => source.view(place.position, place.line.slice(0, place.played), isNew);

function complain(error) {
  $("error").textContent = capitalised(error.message);
  document.querySelector("main").ariaBusy = false;
}

/** Returns whether there is such a position. If not, the page stays where it is. */
async function go(changes, { isAutomatic = true, isInAddress = false } = {}) {
  const own = ++request, place = { position, line, played, ...changes };
  clearTimeout(timer);
  document.querySelector("main").ariaBusy = true;
  const found = await ask(place, true).catch((error) => void (own === request && complain(error)));
  if (!found || own !== request) return own !== request;
  ({ position, line, played } = place);
  selected = [];
  $("error").textContent = "";
  $("position").value = found.text;
  if (!isInAddress) writeAddress(played - Boolean(found.isHalfWay)); // It would show a hidden move.
  watch(found, isAutomatic).catch(complain);
  return true;
}

/** Show a view, and keep it fresh until it is complete or the page moves on. */
async function watch(found, isAutomatic) {
  const own = ++visit;
  while (own === visit) {
    show(found);
    const move = isAutomatic && automaticMove();
    if (move) return void (timer = setTimeout(() => play(move), PACE));
    if (!found.isPending) return follow(false);
    await new Promise((resume) => setTimeout(resume, POLL));
    if (own === visit) found = await ask({ position, line, played }, false);
  }
}

function play({ name, picture }) {
  if (!picture) return;
  go({ line: line[played] === name ? line : [...line.slice(0, played), name], played: played + 1 });
}

/** Stepping through the line starts no play of its own, or going back would be undone at once. */
function step(to) {
  follow(false);
  if (to >= 0 && to <= line.length && to !== played) go({ played: to }, { isAutomatic: false });
}

function forward() {
  const move = played === line.length && perfectMove();
  if (move) play(move);
  else step(played + 1);
}

/** A roll of the dice, a draw from the mover's mix, or a move that is proven to keep the value. */
function perfectMove() {
  if (view.mix || moves[0]?.weight != null) {
    let roll = Math.random() * moves.reduce((sum, move) => sum + (move.share ?? move.weight), 0);
    const move = moves.find(({ share, weight }) => (roll -= share ?? weight) < 0);
    return move?.picture && move;
  }
  const isKnown = moves[0]?.name === view.best || (!view.isPending && moves.every(({ worth }) => isProven(worth)));
  return isProven(view.worth) && isKnown && moves[0]?.picture && moves[0];
}

function automaticMove() {
  const engine = $("engine").value;
  const isEngines = engine !== "" && (view.mover === CHANCE || view.mover === Number(engine));
  return (isFollowing || isEngines) && perfectMove();
}

function follow(isOn) {
  $("follow").ariaPressed = isFollowing = isOn;
}

// The address, such as #position=X........&moves=5,9.

function writeAddress(shown) {
  const fields = position === null ? [] : [`position=${encodeURIComponent(position)}`];
  if (shown) fields.push(`moves=${line.slice(0, shown).map(encodeURIComponent)}`);
  const address = `#${fields.join("&")}`;
  // A notebook's frame has no address of its own.
  if (location.protocol !== "about:" && address !== (location.hash || "#")) history.pushState(null, "", address);
}

async function readAddress() {
  const field = (name) => location.hash.match(`[#&]${name}=([^&]*)`)?.[1];
  const decoded = (text) => new URLSearchParams(`text=${text.replaceAll("+", "%2B")}`).get("text");
  const start = field("position") === undefined ? null : decoded(field("position"));
  const names = field("moves") ? field("moves").split(",").map(decoded) : [];
  const isOnLine = start === position && names.every((name, at) => name === line[at]);
  const options = { isAutomatic: false, isInAddress: true };
  follow(false);
  if ((await go({ position: start, line: isOnLine ? line : names, played: names.length }, options)) || view) return;
  const { textContent: message } = $("error");
  if (await go({}, options)) complain({ message });
}

// Showing it.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function show(found) {
  const isSame = JSON.stringify(found.moves) === JSON.stringify(view?.moves) && found.best === view.best;
  view = found;
  const { mover, worth, trusted } = view, own = seenBy(mover, worth);
  $("result").textContent = verdict(view);
  $("verdict").className = isProven(worth) ? "" : "unproven";
  Object.assign($("verdict").dataset, { lower: own.lower, upper: own.upper, plies: own.plies ?? "" });
  const name = mover === CHANCE ? "Chance" : about.players[mover];
  const turn = mover === null ? "The game is over" : capitalised(`${name} ${view.mix ? "chooses, unseen" : "to move"}`);
  $("turn").textContent = [turn, isProven(worth) ? "" : guessed(own)].filter(Boolean).join(", ");
  drawToken($("token"), view.picture, mover);
  $("progress").textContent = view.isPending ? `${view.progress}…` : "";
  const claims = trusted.length ? `These values trust the game's ${trusted.join(", ")}.` : "";
  $("notice").textContent = [capitalised(view.notice), claims].filter(Boolean).join(" ");

  moves = view.moves.map((move) => ({
    ...move,
    worth: seenBy(mover, move.worth, 1),
    share: view.mix ? (view.mix[move.name] ?? 0) : null,
    handles: view.mix ? cellsShowing(view.picture, mover + move.name) : move.picture ? handlesOf(view.picture, move.picture, mover) : [],
  }));
  const isBest = (move) => move.name === view.best;
  if (mover !== CHANCE) {
    moves.sort((a, b) => !a.picture - !b.picture || b.share - a.share || isBest(b) - isBest(a) || compareWorths(a.worth, b.worth));
  }
  if (!isSame || document.querySelector("main").ariaBusy === "true") showChoices();
  $("line").replaceChildren(...line.map((move, at) => {
    const isHidden = view.isHalfWay && at + 1 === played;
    const button = element("button", { onclick: () => step(at + 1), ariaCurrent: at + 1 === played ? "step" : null }, isHidden ? "?" : move);
    return element("li", {}, button);
  }));
  const latest = $("line").children[played - 1];
  $("line").scrollTo((latest?.offsetLeft ?? 0) - $("line").clientWidth / 2, latest?.offsetTop ?? 0);
  $("start").disabled = !played && position === null;
  $("back").disabled = !played;
  $("follow").disabled = !moves.length;
  $("forward").disabled = played === line.length && !perfectMove();
  document.querySelector("main").ariaBusy = false;
}

const fitting = (cells) => moves.filter(({ handles }) => cells.every((cell) => handles.includes(cell)));

function showChoices() {
  const focused = document.activeElement.closest("#moves button")?.dataset.move;
  const total = moves.reduce((sum, { weight }) => sum + weight, 0);
  $("moves").replaceChildren(...fitting(selected).map((move) => {
    const { name, worth, weight, share, picture } = move, preview = () => showBoard(move), restore = () => showBoard();
    const button = element(
      "button",
      { className: tone(worth), disabled: !picture, onclick: () => play(move), onfocus: preview, onblur: restore },
      element("span", { className: "name" }, name),
      element("span", { className: "odds" }, share ? `play ${odds(share, 1)}` : weight == null ? "" : `odds ${odds(weight, total)}`),
      element("span", { className: "worth" }, picture ? inWords(worth) : "not in this file"),
    );
    // Only a moving pointer previews, or the next position would be hidden as soon as it is shown.
    button.onpointermove = (event) => (event.movementX || event.movementY) && previewed !== move && preview();
    button.onpointerleave = restore;
    Object.assign(button.dataset, { move: name, lower: worth.lower, upper: worth.upper, plies: worth.plies ?? "" });
    return element("li", {}, button);
  }));
  showBoard();
  const isPolled = document.querySelector("main").ariaBusy !== "true";
  if (isPolled) [...$("moves").querySelectorAll("button")].find((each) => each.dataset.move === focused)?.focus();
}

/** The position, with the best value that a click on each cell could lead to. Or a move's result. */
function showBoard(move) {
  const after = move?.picture ?? view.picture, before = move ? view.picture : (view.previous ?? after);
  const badges = new Map(), own = String(view.mover);
  const cellAt = (name) => view.picture.rows[name.split(",")[0]]?.[name.split(",")[1]];
  for (const { handles, worth } of move || view.mover === CHANCE ? [] : fitting(selected)) {
    const left = handles.filter((name) => !selected.includes(name));
    const first = left.find((name) => cellAt(name)?.[0] === own) ?? (left.length <= 2 && left[0]);
    if (first && isProven(worth) && !badges.has(first)) badges.set(first, worth);
  }
  previewed = move;
  drawBoard($("board"), after, {
    changed: new Set(changes(before, after).map(({ name }) => name)),
    selected: new Set(move ? [] : selected),
    live: new Set(moves.flatMap(({ handles }) => handles)),
    badges,
  });
  $("note").textContent = after.note;
}

/** A click narrows the moves to those that use the cell, and plays the last one left. */
function choose(name) {
  const isInColumn = (each) => each.split(",")[1] === name.split(",")[1];
  const cell = about.look === "holes" ? (moves.flatMap(({ handles }) => handles).find(isInColumn) ?? name) : name;
  const tries = selected.includes(cell) ? [] : [[...selected, cell], [cell]];
  selected = tries.find((cells) => fitting(cells).length) ?? [];
  const left = selected.length ? fitting(selected) : [];
  const whole = left.filter(({ handles }) => handles.length === selected.length);
  if (left.length === 1 || whole.length === 1) play(whole[0] ?? left[0]);
  else showChoices();
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("textarea, select")) return;
  const buttons = [...$("moves").querySelectorAll("button:enabled")], at = buttons.indexOf(event.target);
  const action = {
    ArrowLeft: () => step(played - 1),
    ArrowRight: forward,
    Home: () => step(0),
    End: () => step(line.length),
    ArrowDown: () => buttons[at + 1]?.focus(),
    ArrowUp: () => buttons[at - 1]?.focus(),
    Escape: () => selected.length && choose(selected[0]),
  }[event.key];
  if (!action || !view) return;
  event.preventDefault();
  action();
}

function paste() {
  const text = $("position").value;
  follow(false);
  go({ position: text.trim() ? text : null, line: [], played: 0 });
}

$("holds").textContent = packed ? `${HOLDS[about.holds]}: ${about.positions.toLocaleString("en")} positions` : "";
$("entry").hidden = !source.readsPositions;
$("engine").append(...about.players.map((name, player) => element("option", { value: player }, name)));
$("engine").onchange = () => go({});
$("start").onclick = () => (played ? step(0) : go({ position: null, line: [] }));
$("back").onclick = () => step(played - 1);
$("forward").onclick = forward;
$("follow").onclick = () => {
  follow(!isFollowing);
  go({}, { isAutomatic: isFollowing });
};
$("go").onclick = paste;
$("position").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  paste();
};
$("board").onclick = (event) => choose(event.target.closest("[data-cell]")?.dataset.cell ?? "");
addEventListener("keydown", onKey);
addEventListener("popstate", readAddress);
readAddress();
