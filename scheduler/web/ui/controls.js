// The operations. Each asks first: a stray click must not run the billing.

import { path, post } from "./api.js";
import { h, render } from "./dom.js";
import { count, rfc3339 } from "./format.js";
import { runLink } from "./route.js";

let toastTimer;

function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 4000);
}

// ask opens a dialog. perform gets its fields and returns what to tell the user;
// if it fails, the dialog stays open, with the reason and what was typed.
function ask({ title, text, fields = [], verb, danger, perform }) {
  const dialog = document.createElement("dialog");
  const draw = (busy, error) => render(dialog, h("form", { onsubmit },
    h("h2", title),
    h("p", text),
    fields.map(({ caption, ...input }) => h("label", caption, h("input", { autocomplete: "off", ...input }))),
    error && h("p.problem", { role: "alert" }, error),
    h("footer",
      h("button", { type: "button", onclick: () => dialog.close() }, "Close"),
      h("button", { type: "submit", class: danger ? "danger" : "primary", disabled: busy }, verb))));

  async function onsubmit(event) {
    event.preventDefault();
    const values = Object.fromEntries([...new FormData(event.target)].map(([name, value]) => [name, value.trim()]));
    draw(true);
    try {
      toast(await perform(values));
      dialog.close();
      dispatchEvent(new Event("changed"));
    } catch (error) {
      draw(false, error.status ? error.message : `It may or may not have been done: ${error.message}.`);
    }
  }

  draw(false);
  dialog.ariaLabel = title;
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

const operate = (job, operation, body) => post(path`api/v1/jobs/${job.name}/${operation}`, body);

export const trigger = (job, at, params) => ask({
  title: `Run ${job.name}?`,
  text: at ? `The run is told that its tick is ${rfc3339(at, job.timezone)}.` : "It starts as soon as its lock is free.",
  verb: "Run",
  async perform() {
    const { run_id } = await operate(job, "trigger", { at, params });
    location.hash = runLink(job.name, run_id);
    return `Triggered ${job.name}`;
  },
});

export const backfill = (job, from, to) => ask({
  title: `Backfill ${job.name}`,
  text: "Each tick in this period runs, in order, even if it has run before. At most 1,000.",
  fields: [
    { caption: "From", name: "from", required: true, value: rfc3339(from, job.timezone) },
    { caption: "To", name: "to", required: true, value: rfc3339(to, job.timezone) },
  ],
  verb: "Backfill",
  perform: async (period) => `Queued ${count((await operate(job, "backfill", period)).ticks, "tick")}`,
});

// pause and resume are of all jobs if given none.
export const pause = (job) => ask({
  title: `Pause ${job?.name ?? "all jobs"}`,
  text: "Ticks are skipped, and are not caught up afterwards. What is running goes on.",
  fields: [
    { caption: "Reason", name: "reason", maxlength: 500, placeholder: "Shown to whoever looks next" },
    { caption: "For", name: "for", placeholder: "Such as 30m or 2d; until resumed if empty" },
  ],
  verb: "Pause",
  perform: (body) => (job ? operate(job, "pause", body) : post("api/v1/pause", body)).then(() => "Paused"),
});

export const resume = (job) => ask({
  title: `Resume ${job?.name ?? "all jobs"}?`,
  text: job ? "It runs again from its next tick, unless all jobs are paused." : "They run again from their next ticks. A job's own pause stays.",
  verb: "Resume",
  perform: () => (job ? operate(job, "resume") : post("api/v1/resume")).then(() => "Resumed"),
});

export const cancel = (job) => ask({
  title: `Cancel ${job.name}?`,
  text: "Its run is stopped, and what is queued is dropped. Later ticks still run.",
  verb: "Cancel run",
  danger: true,
  perform: () => operate(job, "cancel").then(() => "Canceled"),
});

export const cancelRun = (job, run) => ask({
  title: "Cancel this run?",
  text: `Other runs of ${job.name} that are queued go on.`,
  verb: "Cancel run",
  danger: true,
  perform: () => operate(job, "cancel", { run_id: run.id }).then(() => "Canceled"),
});

export const forget = (replica) => ask({
  title: `Forget ${replica.name}?`,
  text: "Do this only if you know that it is dead. Its runs are recorded as lost, and nothing waits for it any longer. If it is only cut off from Redis, a job can then run twice at once.",
  verb: "Forget",
  danger: true,
  perform: () => post(path`api/v1/replicas/${replica.id}/forget`).then(() => `Forgot ${replica.name}`),
});

export const revoke = (lock) => ask({
  title: `Revoke the lock ${lock.name}?`,
  text: `Its holder, ${lock.holder}, is told to stop. The lock is free once it has, or when the lease runs out.`,
  verb: "Revoke",
  danger: true,
  perform: () => post(path`api/v1/locks/${lock.name}/revoke`, { fence: lock.fence }).then(() => "Revoked"),
});
