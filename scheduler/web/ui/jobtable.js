// A list of jobs or instances, a row each.

import { h } from "./dom.js";
import { instant, number, preciseSpan, span, stamp, until } from "./format.js";
import { badge, clipped, durationOf, ending, isService, jobName, lease, nextTick, reason, scheduleInWords, summary, table, tone } from "./parts.js";
import { runLink } from "./route.js";

export const jobTable = (jobs, now) => table(["Job", "State", "Recent", "Last outcome", "Next tick"],
  jobs.map((job) => row(job, h("td.recent", strip(job, now)), now)));

// instanceTable has each one's controls in place of its recent runs.
export const instanceTable = (instances, controls, now) => table(["Instance", "State", h("span.unseen", "Controls"), "Last outcome", "Next tick"],
  instances.map((instance) => row(instance, h("td.recent", controls(instance)), now)));

function row(job, middle, now) {
  const words = scheduleInWords(job);
  return h("tr", { key: job.name },
    h("td.job", jobName(job.name), h("span.muted.cut", { title: [job.description, words, ...job.schedule].filter(Boolean).join("\n") }, words)),
    h("td.state", h("span.line", badge(job.state), job.lock && h("b", clipped(job.lock.holder))), doing(job, now)),
    middle,
    h("td.last", lastOutcome(job, now)),
    h("td.next", isService(job) ? uptime(job, now) : next(job, now)));
}

function doing(job, now) {
  if (job.reason && job.state !== "idle") return h("span.muted.reason", { title: job.reason }, reason(job, now));
  if (job.backfill) return h("span.muted", `backfill: ${number(job.backfill.done)} of ${number(job.backfill.total)}`);
  return job.lock && lease(job.lock, now);
}

function next(job, now) {
  const tick = nextTick(job);
  return tick && [h("span", until(tick, now)), h("span.muted.cut", { title: job.timezone }, stamp(tick, job.timezone, now).replace(":00 ", " "))];
}

const uptime = ({ state, lock }, now) => [h("span", state === "running" && lock ? `up ${span(now - instant(lock.acquired_at))}` : "down"), h("span.muted.cut", "service")];

// The strip is for the eye and the pointer; the job's history has the same for the keyboard.
const strip = (job, now) => h("span.strip", { "aria-hidden": "true" }, job.recent.map((run) =>
  h("a", { key: run.id, class: `${tone(run.status)} ${run.started_at ? "" : "unrun"}`, href: runLink(job.name, run.id), tabindex: -1, title: summary(run, now) })));

// lastOutcome counts ticks that did not run, which last_run leaves out, but none of them hides a failure.
function lastOutcome(job, now) {
  const run = job.failure ?? job.recent?.find(({ status }) => status !== "running") ?? job.last_run;
  if (!run) return h("span.muted", "None yet");
  const detail = run.error || (run.started_at && `${preciseSpan(durationOf(run, now))} on ${run.replica}`);
  return [h("span.cut", ending(run, now)), h("span.muted.reason", { title: detail }, detail)];
}
