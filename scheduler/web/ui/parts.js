// Pieces that more than one page shows.

import { h } from "./dom.js";
import { count, instant, label, preciseSpan, span, stamp } from "./format.js";

const tones = {
  succeeded: "good",
  running: "busy",
  failed: "bad", timed_out: "bad", lost: "bad",
  interrupted: "warn", missed: "warn", unknown: "warn", waiting: "warn", paused: "warn",
};

// tone is the class that colours a run's status or a job's state.
export const tone = (status) => tones[status] ?? "quiet";

export const badge = (status) => h("span.badge", { class: tone(status) }, label(status));

export const percent = (fraction) => `${(100 * Math.min(1, Math.max(0, fraction))).toFixed(2)}%`;

export const endOf = (run, now) => (run.finished_at ? instant(run.finished_at) : now);

export const durationOf = (run, now) => endOf(run, now) - instant(run.started_at);

export const outcome = (run) => (run.ticks > 1 ? `${count(run.ticks, "tick")} ${label(run.status)}` : label(run.status));

// reason is why a job is in its state, to stand beside its badge, with times in its own zone.
export const reason = (job, now) => job.reason
  .replace(/^paused\b:? ?/, "")
  .replace(/\d{4}-\d\d-\d\dT[\d:]{8}Z/g, (time) => (instant(time) ? stamp(time, job.timezone, now) : time));

// summary is a run in one line, for a tooltip.
export function summary(run, now) {
  const where = run.started_at ? ` on ${run.replica}, ${preciseSpan(durationOf(run, now))}` : "";
  return `${run.job}: ${outcome(run)}${where}${run.error ? `: ${run.error}` : ""}`;
}

// lease draws what is left of a lock's lease. Each renewal comes a third of the
// TTL after the last, which gives the TTL even of a program's lock.
export function lease(lock, now) {
  const left = instant(lock.expires_at) - now;
  const ttl = (instant(lock.expires_at) - instant(lock.acquired_at)) / (1 + lock.renewals / 3);
  const overdue = left < ttl / 2;
  const note = lock.revoked ? "Revoked" : overdue ? "Its renewal is overdue" : `Renewed ${count(lock.renewals, "time")}`;
  return h("span.lease", { key: lock.fence, class: lock.revoked || overdue ? "bad" : "busy", title: `The lease has ${span(left)} left. ${note}.` },
    h("span.track", h("span.fill", { style: { width: percent(left / ttl) } })),
    h("span.left", `${span(left)} left`));
}

export const card = (name, title, tools, ...body) =>
  h(`section.card.${name}`, { "aria-label": title }, h("header", h("h2", title), tools), body);

export const empty = (...text) => h("p.empty", text);

// facts lists pairs of a name and a value, but for those with no value.
export const facts = (...pairs) =>
  h("dl.facts", pairs.filter(([, value]) => value).map(([name, value]) => h("div", { key: name }, h("dt", name), h("dd", value))));

// pager offers the next page and the first; link makes the address of a cursor.
export const pager = (cursor, next, link, [firstText, nextText]) =>
  (cursor || next) && h("nav.pager", { "aria-label": "Pages" },
    cursor && h("a.button", { key: "first", href: link("") }, firstText),
    next && h("a.button", { key: "next", href: link(next) }, nextText));
