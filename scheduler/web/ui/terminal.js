// What a terminal would show of a stream of output. It obeys the codes that
// progress bars and colours use, and drops the rest. Clearing the screen is
// among the rest, since that would hide what the run wrote.

import { h } from "./dom.js";
import { applyStyle, css, plain } from "./textstyle.js";

// A page with more grows sluggish.
const maxLines = 5000;
const maxCells = 256 * 1024;
const maxColumns = 8192;
// The cursor goes no further than on a screen of this size.
const screen = { rows: 100, columns: 500 };

// A newline ends a title that lacks its end, which would otherwise swallow all that follows.
const tokens = new RegExp([
  /(?<text>[^\x00-\x08\x0a-\x1f\x7f-\x9f]+)/,
  /\x1b\[(?<parameters>[0-?]{0,256})[ -/]*(?<command>[@-~])/,
  /(?<unfinished>\x1b(?:\[[ -?]{0,256}|[\]PX^_][^\x07\x1b\n]{0,4096}\x1b?|[ -/]{0,8})$)/,
  /\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?/,
  /\x1b[ -/]*[0-~]/,
  /(?<control>[^])/,
].map(({ source }) => source).join("|"), "g");

export class Terminal {
  written = 0; // characters, codes included
  dropped = 0; // lines, from the top
  #lines = [newLine()];
  #cells = 0;
  #row = 0;
  #column = 0;
  #style = plain;
  #unfinished = ""; // a code that the next write completes

  write(chunk) {
    this.written += chunk.length;
    const input = this.#unfinished + chunk;
    this.#unfinished = "";
    for (const { groups: { text, parameters, command, unfinished, control } } of input.matchAll(tokens)) {
      if (text) for (const character of text) this.#put(character);
      else if (command) this.#obey(command, parameters);
      else if (unfinished) this.#unfinished = unfinished;
      else if (control === "\n") this.#move(this.#row + 1, 0);
      else if (control === "\r") this.#column = 0;
      else if (control === "\b") this.#column = Math.max(0, this.#column - 1);
    }
  }

  // view has an element for each line. One that has not changed costs nothing to draw again.
  view() {
    const lines = this.#lines.at(-1).characters.length ? this.#lines : this.#lines.slice(0, -1);
    return lines.map((line, i) => (line.view ??= h("div", { key: this.dropped + i }, spans(line))));
  }

  #put(character) {
    if (this.#column >= maxColumns) this.#move(this.#row + 1, 0);
    const line = this.#lines[this.#row];
    if (line.characters.length <= this.#column) this.#resize(line, this.#column + 1);
    line.characters[this.#column] = character;
    line.styles[this.#column++] = this.#style;
    line.view = null;
  }

  #obey(command, parameters) {
    if (/^[<=>?]/.test(parameters)) return; // private to some terminal
    const mode = parseInt(parameters) || 0;
    const rows = Math.min(mode || 1, screen.rows);
    const below = Math.min(this.#row + rows, this.#lines.length); // at most one new line
    const columns = Math.min(mode || 1, screen.columns);
    switch (command) {
      case "m": this.#style = applyStyle(this.#style, parameters); break;
      case "A": this.#move(this.#row - rows, this.#column); break;
      case "B": this.#move(below, this.#column); break;
      case "C": this.#column += columns; break;
      case "D": this.#column = Math.max(0, this.#column - columns); break;
      case "E": this.#move(below, 0); break;
      case "F": this.#move(this.#row - rows, 0); break;
      case "G": this.#column = columns - 1; break;
      case "K": this.#eraseInLine(mode); break;
      case "J": if (mode === 0) this.#eraseBelow(); break;
    }
  }

  #move(row, column) {
    if (row === this.#lines.length) this.#lines.push(newLine());
    this.#row = Math.max(0, this.#lines.length - screen.rows, row);
    this.#column = column;
    while (this.#row > 0 && (this.#lines.length > maxLines || this.#cells > maxCells)) {
      this.#resize(this.#lines.shift(), 0);
      this.#row--;
      this.dropped++;
    }
  }

  #eraseInLine(mode) {
    const line = this.#lines[this.#row];
    if (mode !== 1) return this.#resize(line, mode === 0 ? Math.min(this.#column, line.characters.length) : 0);
    line.characters.fill(" ", 0, this.#column + 1);
    line.styles.fill(plain, 0, this.#column + 1);
    line.view = null;
  }

  #eraseBelow() {
    this.#eraseInLine(0);
    for (const line of this.#lines.splice(this.#row + 1)) this.#resize(line, 0);
  }

  #resize(line, length) {
    const before = line.characters.length;
    this.#cells += length - before;
    line.characters.length = line.styles.length = length;
    line.characters.fill(" ", before);
    line.styles.fill(plain, before);
    line.view = null;
  }
}

const newLine = () => ({ characters: [], styles: [], view: null });

function spans({ characters, styles }) {
  const starts = [...styles.keys()].filter((i) => styles[i] !== styles[i - 1]);
  return starts.map((start, i) => {
    const text = characters.slice(start, starts[i + 1]).join("");
    return styles[start] === plain ? text : h("span", { style: css(styles[start]) }, text);
  });
}
