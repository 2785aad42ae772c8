// The output of the run on show, followed while it runs.

import { path, send } from "./api.js";
import { h, render } from "./dom.js";
import { Terminal } from "./terminal.js";

let current; // {id, kept, terminal, note, stream, ended}; stream is null if it must be opened again

export function stopFollowing() {
  current?.stream?.abort();
  current = undefined;
}

// suspendFollowing keeps what is shown, and with it the reader's place.
export function suspendFollowing() {
  if (!current?.ended) current?.stream?.abort();
}

// outputOf is called at each poll, which is thereby also the retry. kept says whether the
// job keeps output, and onRead is called when the reader scrolls away from the end.
export function outputOf(run, { kept, onRead }) {
  if (current?.id !== run.id) {
    stopFollowing();
    current = { id: run.id, kept, terminal: new Terminal(), note: "" };
  }
  if (!current.stream && !document.hidden) follow(current, !run.finished_at);
  const onscroll = ({ target }) => atEnd(target) || onRead();
  return h("pre.output", { key: run.id, tabindex: 0, role: "region", "aria-label": "Output", onscroll }, contents(current));
}

const contents = ({ terminal, kept, note }) => [
  terminal.dropped > 0 && h("i", "Raw output has what came before."),
  terminal.written ? terminal.view() : h("i", kept ? note : "This job keeps no output: its output_limit is 0."),
];

async function follow(output, live) {
  output.stream = new AbortController();
  // A stream starts from the beginning, so what an earlier one brought stays until this one has caught up.
  const terminal = new Terminal();
  try {
    const response = await send(path`api/v1/runs/${output.id}/output?follow=${live}`, { signal: output.stream.signal });
    if (live) show(output, { note: "No output yet." });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let chunk; !(chunk = await reader.read()).done; ) {
      terminal.write(chunk.value);
      if (terminal.written >= output.terminal.written) show(output, { terminal });
    }
    show(output, { terminal, note: "No output.", ended: true });
  } catch (error) {
    show(output, { stream: null, note: `The output is out of reach: ${error.message}.` });
  }
}

const atEnd = (element) => element.scrollHeight - element.scrollTop - element.clientHeight < 24;

// show keeps the end in view, unless the reader has scrolled away from it.
function show(output, changes) {
  Object.assign(output, changes);
  const element = document.querySelector("pre.output");
  if (output !== current || !element) return;
  const following = atEnd(element);
  render(element, contents(output));
  if (following) element.scrollTop = element.scrollHeight;
}
