// A terminal's colours and emphasis, as the code "ESC [ … m" sets them.

export const plain = {};

// Black and blue are lighter than a terminal's, to be legible on the output's dark ground.
const palette = [
  "#8b94a5", "#ff8b93", "#5fd39b", "#f0bd5a", "#8aa4ff", "#d9a0f5", "#62cfdc", "#d9deea",
  "#98a1b2", "#ffadb3", "#8ce8bb", "#ffd98a", "#b0c2ff", "#ebc3ff", "#96e6ef", "#ffffff",
];

const switches = {
  1: { bold: true }, 2: { dim: true }, 3: { italic: true }, 4: { underline: true }, 7: { inverse: true },
  22: { bold: false, dim: false }, 23: { italic: false }, 24: { underline: false }, 27: { inverse: false },
  39: { ink: "" }, 49: { ground: "" },
};

// These codes take a colour: as 38:5:196 within one parameter, or as 38;5;196 from the next ones.
const coloured = { 38: "ink", 48: "ground", 58: "underlineInk" };

export function applyStyle(style, parameters) {
  const queue = parameters.split(";");
  while (queue.length) {
    const [code, ...details] = queue.shift().split(":").map(Number);
    if (code === 0) style = plain;
    else if (coloured[code]) style = { ...style, [coloured[code]]: colour(details.length ? details : takeColour(queue)) };
    else style = { ...style, ...change(code, details) };
  }
  return style;
}

const takeColour = (queue) => queue.splice(0, +queue[0] === 5 ? 2 : 4).map(Number);

function change(code, details) {
  if (code === 4 && details[0] === 0) return switches[24];
  const [tens, digit] = [Math.floor(code / 10), code % 10];
  const [part, first] = { 3: ["ink", 0], 4: ["ground", 0], 9: ["ink", 8], 10: ["ground", 8] }[tens] ?? [];
  return part && digit < 8 ? { [part]: palette[first + digit] } : switches[code];
}

function colour([kind, ...values]) {
  if (kind !== 5) return `rgb(${values.slice(-3)})`;
  const [n] = values;
  if (n < 16) return palette[n];
  if (n >= 232) return `rgb(${Array(3).fill(8 + 10 * (n - 232))})`;
  return `rgb(${[36, 6, 1].map((unit) => Math.floor((n - 16) / unit) % 6).map((level) => level && 55 + 40 * level)})`;
}

// css names every property, since an element may be reused for another style.
export function css({ ink = "", ground = "", bold, dim, italic, underline, inverse }) {
  if (inverse) [ink, ground] = [ground, ink || palette[7]];
  // The palette is light, so text on any of it must be dark.
  if (palette.includes(ground) && (!ink || palette.includes(ink))) ink = "#0b0d12";
  return {
    color: ink,
    backgroundColor: ground,
    fontWeight: bold ? "bold" : "",
    opacity: dim ? ".75" : "",
    fontStyle: italic ? "italic" : "",
    textDecoration: underline ? "underline" : "",
  };
}
