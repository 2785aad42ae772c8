// The output of the run on show, followed while it runs.

import { path, send } from "./api.js";
import { h, render } from "./dom.js";

const maxShown = 256 * 1024; // characters; a page with more grows sluggish
const colours = /\x1b\[[0-9;?]*[A-Za-z]/g;

let current; // {id, text, cut, note, failed, abort}

export function stopFollowing() {
  current?.abort.abort();
  current = undefined;
}

// outputOf is called at each poll, which is thereby also the retry.
export function outputOf(run) {
  if (document.hidden) stopFollowing();
  else if (current?.id !== run.id || current.failed) {
    const text = current?.id === run.id ? current.text : "";
    stopFollowing();
    current = { id: run.id, text, note: run.finished_at ? "" : "No output yet.", abort: new AbortController() };
    follow(current, !run.finished_at);
  }
  return h("pre.output", { key: run.id, tabindex: 0, role: "region", "aria-label": "Output" }, current && contents(current));
}

const contents = ({ text, cut, note }) => [
  cut && h("i", "Raw output has what came before.\n"),
  text ? text.replace(colours, "") : h("i", note),
];

async function follow(output, live) {
  try {
    const address = path`api/v1/runs/${output.id}/output?follow=${live}`;
    const response = await send(address, { signal: output.abort.signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let text = "";
    for (let chunk; !(chunk = await reader.read()).done; ) {
      text += chunk.value;
      output.cut ||= text.length > maxShown;
      output.text = text = text.slice(-maxShown);
      show(output);
    }
    output.note = "No output.";
  } catch (error) {
    output.failed = true;
    output.note = `The output is out of reach: ${error.message}.`;
  }
  show(output);
}

// show keeps the end in view, unless the reader has scrolled away from it.
function show(output) {
  const element = document.querySelector("pre.output");
  if (output !== current || !element) return;
  const atEnd = element.scrollHeight - element.scrollTop - element.clientHeight < 24;
  render(element, contents(output));
  if (atEnd) element.scrollTop = element.scrollHeight;
}
