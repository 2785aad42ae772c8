// Finding a place in a long list: its search box and its pages.

import { h } from "./dom.js";
import { currentRoute } from "./route.js";

// search edits one parameter of the address; link makes the address of a text.
export function search(parameter, title, link) {
  // An answer to an earlier keystroke must not overwrite what has been typed since.
  const typed = document.getElementById("filter")?.value;
  const wanted = currentRoute().query[parameter] ?? "";
  return h("input", {
    id: "filter", type: "search", placeholder: `${title} ( / )`, "aria-label": title, autocomplete: "off", autocapitalize: "off", spellcheck: "false",
    value: typed?.trim() === wanted ? typed : wanted, oninput: ({ target }) => location.replace(link(target.value.trim())),
  });
}

// The cursors of records lead only forward, so the way back is the way that the reader came.
const cameFrom = new Map();

// pager offers the pages around one; link makes the address of a cursor.
export function pager(cursor, { next_cursor: next, prev_cursor: previous }, link) {
  const back = previous === undefined ? cameFrom.get(link(cursor)) : previous && link(previous);
  return (cursor || next) && h("nav.pager", { "aria-label": "Pages" },
    cursor && h("a.button", { key: "first", href: link("") }, "First"),
    cursor && back && h("a.button", { key: "previous", href: back }, "Previous"),
    next && h("a.button", { key: "next", href: link(next), onclick: () => void cameFrom.set(link(next), link(cursor)) }, "Next"));
}
