// A job's page: what it is, what it is doing, and its history.

import { get, path } from "./api.js";
import { backfill, cancel, pause, resume, revoke, trigger } from "./controls.js";
import { h } from "./dom.js";
import { ago, instant, label, number, preciseSpan, rfc3339, span, stamp, until } from "./format.js";
import { badge, card, durationOf, empty, facts, lease, pager, reason } from "./parts.js";
import { plot } from "./plot.js";
import { jobLink, jobOfRun, runLink } from "./route.js";
import { runCard } from "./run.js";

const statuses = ["succeeded", "failed", "timed_out", "canceled", "interrupted", "lost", "skipped", "missed", "unknown"];
const day = 86_400_000;

export async function load({ job: name, run: id, query: { status, cursor } }) {
  const [job, history, asked] = await Promise.all([
    get(path`view/jobs/${name}`),
    get(path`api/v1/jobs/${name}/runs`, { limit: 50, status, cursor }),
    id && get(path`api/v1/runs/${id}`).catch((error) => (error.status === 404 ? null : Promise.reject(error))),
  ]);
  const newest = history.runs.find((run) => run.status === "running") ?? history.runs[0];
  return { job, history, run: id ? asked : newest };
}

export function view(page) {
  const { cluster, route, data: { job, history }, now } = page;
  return h("div.jobpage", { key: job.name, class: route.run && "chosen" },
    h("div.heading",
      h("div.about",
        h("a.muted", { href: "#/" }, "← All jobs"),
        h("div.line", h("h1", job.name), badge(job.state), job.reason && h("span", reason(job, now))),
        job.description && h("p.description", job.description)),
      cluster.can_control && controls(job, now)),
    h("div.summary", schedule(job, now), lock(job, cluster, now), plot(job, history.runs, route, now)),
    historyCard(page),
    runCard(page));
}

function controls(job, now) {
  // A job that is paused mid-run is still running, and only its reason tells.
  const paused = Boolean(job.pause);
  return h("div.controls",
    h("button.primary", { disabled: paused || job.state === "disabled", onclick: () => trigger(job) }, "Run now"),
    h("button", { key: "pause", onclick: () => (paused ? resume(job) : pause(job)) }, paused ? "Resume" : "Pause"),
    h("button", { key: "backfill", disabled: !job.schedule.length, onclick: () => backfill(job, now - day, now) }, "Backfill"),
    h("button", { key: "cancel", disabled: job.state === "idle", onclick: () => cancel(job) }, "Cancel run"));
}

const schedule = (job, now) => card("schedule", "Schedule", h("span.muted", job.timezone),
  h("div.body",
    job.schedule.length
      ? job.schedule.map((expression, i) => h("p.lead", job.words[i], " ", h("code", expression)))
      : h("p.lead", "Only when triggered"),
    facts(
      ["Next tick", job.next_run && `${stamp(job.next_run, job.timezone, now)}, ${until(job.next_run, now)}`],
      ["Last success", job.last_success_at ? ago(job.last_success_at, now) : "None"]),
    h("p.settings", job.settings.map(([name, value]) => h("code", `${name}: `, h("b", value))))));

function lock({ name, lock }, cluster, now) {
  if (!lock) return card("lock", "Lock", null, h("div.body", h("p.lead", "Free"), h("p.muted", "A run holds it from its start to its end.")));
  const owner = jobOfRun(lock.run_id);
  return card("lock", "Lock", cluster.can_control && !lock.revoked && h("button.plain", { onclick: () => revoke(lock) }, "Revoke"),
    h("div.body",
      h("p.lead", "Held by ", h("b", lock.holder),
        !owner ? ", a program" : owner !== name && [", for ", h("a", { href: jobLink(owner) }, owner)], lock.revoked && " (revoked)"),
      lease(lock, now),
      facts(["Held for", span(now - instant(lock.acquired_at))], ["Renewals", number(lock.renewals)], ["Fence", h("code", lock.fence)])));
}

function historyCard({ route: { query }, data: { job, history, run: selected }, now }) {
  const filter = h("select", { "aria-label": "Outcome", onchange: ({ target }) => (location.hash = jobLink(job.name, { status: target.value })), value: query.status ?? "" },
    ["", ...statuses].map((status) => h("option", { value: status, selected: status === query.status }, label(status) || "Any outcome")));
  const row = (run) => {
    const href = runLink(job.name, run.id, query);
    const notes = [
      run.through && run.ticks > 1 && `${number(run.ticks)} ticks, through ${stamp(run.through, job.timezone, now)}`,
      run.cause !== "schedule" && label(run.cause),
      run.attempt > 1 && `attempt ${run.attempt}`,
      run.error,
    ].filter(Boolean).join(" · ");
    return h("li", { key: run.id }, h("a", { href, "aria-current": run.id === selected?.id && "true" },
      h("time", { title: rfc3339(run.scheduled, job.timezone) }, stamp(run.scheduled, job.timezone, now)),
      badge(run.status),
      h("span.muted.cut", run.started_at && run.replica),
      h("span.took", run.started_at && preciseSpan(durationOf(run, now))),
      notes && h("span.muted.reason", notes)));
  };
  return card("history", "History", [h("span.muted", `Ticks in ${job.timezone}`), filter],
    history.runs.length ? h("ol", history.runs.map(row)) : empty(query.status ? "No record has that outcome." : "No tick has been recorded yet."),
    pager(query.cursor, history.next_cursor, (cursor) => jobLink(job.name, { ...query, cursor }), ["Newest", "Older"]));
}
