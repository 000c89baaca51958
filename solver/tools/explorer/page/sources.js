// Where the page's knowledge comes from: a server, or the archive in an exported file.
//
// Each has view(position, moves, isNew), where the position is text or null for the start. It gives
// {picture, previous, text, mover, worth, best, moves, trusted, notice, isPending, progress}, or throws
// an Error that says why not. A move is {name, picture, worth, weight}, and a mover is null at the end.
// Where both choose at once it also has the mover's mix, from names to probabilities, and isHalfWay.

class Server {
  readsPositions = true;

  async view(position, moves, isNew) {
    const query = new URLSearchParams(moves.map((move) => ["move", move]));
    if (position !== null) query.set("position", position);
    if (isNew) query.set("new", "");
    const response = await fetch(`view?${query}`).catch(() => {
      throw new Error("the server does not answer; start solver explore again");
    });
    const reply = await response.json().catch(() => ({ error: response.statusText }));
    if (reply.error) throw new Error(reply.error);
    return reply;
  }
}

/** The columns are those of archive.py. A place is {index, frame}. */
class Archive {
  static async open(base64) {
    const letters = atob(base64), bytes = new Uint8Array(letters.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
    const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return new Archive(await new Response(text).json());
  }

  constructor(columns) {
    Object.assign(this, columns);
    this.readsPositions = this.texts !== null;
    let edges = 0;
    this.firstMoves = this.degrees.map((degree) => (edges += degree) - degree);
    const last = this.kindList.map(() => 0);
    this.targets = this.targets.map((step, edge) => (step === null ? null : (last[this.kinds[edge]] += step)));
  }

  async view(position, moves) {
    const line = [position === null ? { index: this.start, frame: this.frame } : this.find(position)];
    const appearances = ({ index }) => (this.repeats ? line.filter((each) => each.index === index).length : 0);
    for (const name of moves) {
      const move = appearances(line.at(-1)) < 3 && this.movesOf(line.at(-1)).find((each) => each.name === name);
      if (!move?.place) throw new Error(`this file has no move ${name} there`);
      line.push(move.place);
    }
    const here = line.at(-1), drawn = { lower: 0, upper: 0, plies: 0 }, isDrawn = appearances(here) >= 3;
    const mover = isDrawn ? null : this.mover(here);
    const round = this.rounds[here.index], against = (value) => (value === undefined ? this.worth(null) : { lower: value, upper: value });
    const listed = (mover === null ? [] : this.movesOf(here)).map(({ place, ...move }) => ({
      ...move,
      picture: place && this.picture(round ? here : place),
      worth: round ? against(round.worths[move.name]) : place && appearances(place) >= 2 ? drawn : this.worth(place),
    }));
    const notices = [
      [mover !== null && !listed.some((move) => move.picture), "This file's knowledge ends here."],
      [mover !== null && line.some((each) => appearances(each) > 1), "A position has come round again. The values do not allow for a draw by its third appearance, unless the next move makes one."],
    ];
    return {
      picture: this.picture(here),
      previous: line.length > 1 ? this.picture(line.at(-2)) : null,
      text: this.texts?.[here.index] ?? "",
      mover,
      worth: isDrawn ? drawn : this.worth(here),
      best: this.nameList[this.bests[here.index]],
      moves: listed,
      mix: round?.mix,
      isHalfWay: round?.isHalfWay,
      trusted: about.trusted,
      notice: notices.find(([holds]) => holds)?.[1] ?? "",
    };
  }

  find(text) {
    const plain = (each) => each.replace(/[\s,;|[\]()]+/g, " ").trim();
    const tight = (each) => plain(each).replaceAll(" ", "").toLowerCase();
    for (const form of [plain, tight]) {
      const wanted = form(text), found = this.texts?.flatMap((each, index) => (form(each) === wanted ? [index] : []));
      if (found?.length && found.every((index) => this.texts[index] === this.texts[found[0]])) return { index: found[0] };
    }
    throw new Error(`this file has no such position${this.texts ? `; it writes one as ${this.texts[this.start]}` : ""}`);
  }

  mover({ index, frame }) {
    return this.movers[index] === null || !frame?.is_turned ? this.movers[index] : SECOND;
  }

  movesOf({ index, frame }) {
    return Array.from({ length: this.degrees[index] }, (_, slot) => {
      const edge = this.firstMoves[index] + slot, target = this.targets[edge];
      const [name, weight, ownGain, otherGain, turns] = this.kindList[this.kinds[edge]];
      const stores = frame && [frame.own + ownGain, frame.other + otherGain];
      const after = frame && { own: stores[+turns], other: stores[1 - turns], is_turned: frame.is_turned !== turns };
      return { name, weight: weight || null, place: target === null ? null : { index: target, frame: after } };
    });
  }

  picture({ index, frame }) {
    const rows = this.cells[index].split(" ").map((row) => [...row].map((letter) => this.cellList[letter]));
    if (!frame) return { rows, note: this.notes[index] };
    const sides = [[...rows[0], frame.own], [...rows[1], frame.other]];
    const [first, second] = (frame.is_turned ? sides.reverse() : sides).map((side, owner) => side.map((seeds) => `${owner}${seeds}`));
    return { rows: [[...second.reverse(), GAP], [GAP, ...first]], note: "" };
  }

  worth(place) {
    const stored = place && this.worthList[this.worths[place.index]];
    if (!stored) return { lower: -about.most, upper: about.most };
    const { own = 0, other = 0, is_turned: isTurned } = place.frame ?? {};
    return seenBy(isTurned ? SECOND : 0, { lower: stored[0] + own - other, upper: stored[1] + own - other, plies: stored[2] });
  }
}
