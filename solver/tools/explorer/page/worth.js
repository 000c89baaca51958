// Putting values in order and into words.
//
// A worth is {lower, upper, plies, estimate}, in points for the first player. Only its bounds are
// proven. An estimate is [a share of the largest score, the depth searched].

const about = JSON.parse(document.body.dataset.about);
const SECOND = 1, CHANCE = 127;
const SIGNS = { good: "▲", even: "●", bad: "▼", unproven: "" };

const isProven = (worth) => worth.lower === worth.upper;
const capitalised = (text) => (text.startsWith(about.name) ? text : text.charAt(0).toUpperCase() + text.slice(1));
const plies = (count) => `${count} ${count === 1 ? "ply" : "plies"}`;

function signed(value, digits = 4) {
  const size = about.unit === "expectation" ? Math.abs(value).toFixed(digits) : Math.abs(value);
  return value === 0 ? "0" : (value > 0 ? "+" : "−") + size;
}

/** A worth as one player sees it, some plies earlier. */
function seenBy(player, worth, earlier = 0) {
  const side = player === SECOND ? -1 : 1;
  const [lower, upper] = [side * worth.lower + 0, side * worth.upper + 0].sort((a, b) => a - b);
  const estimate = worth.estimate && [side * worth.estimate[0], worth.estimate[1]];
  return { lower, upper, estimate, plies: worth.plies == null ? null : worth.plies + earlier };
}

/** For sorting moves: the better first, then the sooner win or the later loss. */
function compareWorths(a, b) {
  const guess = ({ lower, upper, estimate }) =>
    Math.max(lower, Math.min(estimate ? estimate[0] * about.most : (lower + upper) / 2, upper));
  const delay = (worth) => Math.sign(worth.lower) * (worth.plies ?? 1e9);
  const isTimed = isProven(a) && isProven(b) && a.plies != null && b.plies != null;
  return guess(b) - guess(a) || b.lower - a.lower || (isTimed ? delay(a) - delay(b) : 0);
}

function tone(worth) {
  if (!isProven(worth)) return "unproven";
  return worth.lower > 0 ? "good" : worth.lower < 0 ? "bad" : "even";
}

function bounds({ lower, upper }) {
  if (lower <= -about.most && upper >= about.most) return "";
  if (about.unit === "outcome") return lower >= 0 ? "at least a draw" : "at best a draw";
  return `${signed(lower)} to ${signed(upper)}`;
}

function guessed({ estimate }) {
  if (!estimate) return "";
  const size = Math.abs(estimate[0]).toFixed(2);
  return `estimate ${estimate[0] < 0 ? "−" : "+"}${size} at depth ${estimate[1]}`;
}

/** For the list of moves. */
function inWords(worth) {
  if (!isProven(worth)) return [bounds(worth), guessed(worth)].filter(Boolean).join(", ") || "not proven";
  const sign = SIGNS[tone(worth)];
  if (about.unit === "expectation") return `${sign} ${signed(worth.lower)}`;
  if (worth.lower === 0) return `${sign} Draw`;
  const result = `${sign} ${worth.lower > 0 ? "Win" : "Loss"}`;
  if (about.unit === "margin") return `${result} by ${Math.abs(worth.lower)}`;
  return worth.plies == null ? result : `${result} in ${worth.plies}`;
}

/** A proven worth, for a badge on the board. */
function inBrief(worth) {
  if (about.unit !== "outcome") return signed(worth.lower, Math.abs(worth.lower) < 1 ? 2 : 1);
  return worth.lower === 0 ? "=" : SIGNS[tone(worth)] + (worth.plies ?? "");
}

/** The headline for a position. */
function verdict({ worth, mover }) {
  if (!isProven(worth)) {
    const known = bounds(seenBy(mover, worth));
    return known ? `Not proven: ${known}` : "Not proven";
  }
  if (about.unit === "expectation" && (mover !== null || about.most > 1)) {
    const name = about.players[mover === SECOND ? 1 : 0];
    const verb = mover === null ? "scores" : "expects";
    const value = seenBy(mover, worth).lower;
    return capitalised(`${name} ${verb} ${mover === null ? value : signed(value)}`);
  }
  if (worth.lower === 0) return "A draw";
  const win = capitalised(`${about.players[worth.lower > 0 ? 0 : 1]} wins`);
  if (about.unit === "margin") return `${win} by ${Math.abs(worth.lower)}`;
  return worth.plies && mover !== null ? `${win} in ${plies(worth.plies)}` : win;
}

/** A weight's share of the total: as a fraction if that is short. */
function odds(weight, total) {
  const divisor = (a, b) => (b ? divisor(b, a % b) : a);
  const common = Number.isInteger(weight) ? divisor(weight, total) : 0;
  if (common && total / common < 10000) return `${weight / common}/${total / common}`;
  return `${Number(((100 * weight) / total).toPrecision(3))}%`;
}
