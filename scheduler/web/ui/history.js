// A job's records, newest first.

import { h } from "./dom.js";
import { label, number, preciseSpan, stamp } from "./format.js";
import { pager } from "./paging.js";
import { badge, card, clipped, durationOf, empty, isFamily, outcomeFilter } from "./parts.js";
import { jobLink, runLink } from "./route.js";

// notes is what sets a record apart from an ordinary run.
export const notes = (run, zone, now) => [
  run.through && run.ticks > 1 && `${number(run.ticks)} ticks, through ${stamp(run.through, zone, now)}`,
  run.cause !== "schedule" && label(run.cause),
  run.attempt > 1 && `attempt ${run.attempt}`,
  run.error,
].filter(Boolean).join(" · ");

export function historyCard({ route: { query }, data: { job, history, run: selected }, now }) {
  const row = (run) => {
    const note = [isFamily(job) && run.key, notes(run, job.timezone, now)].filter(Boolean).join(" · ");
    return h("li", { key: run.id }, h("a", { href: runLink(job.name, run.id, query), "aria-current": run.id === selected?.id && "true" },
      h("time", { datetime: run.scheduled }, stamp(run.scheduled, job.timezone, now)),
      badge(run.status),
      h("span.muted", run.started_at && clipped(run.replica)),
      h("span.took", run.started_at && preciseSpan(durationOf(run, now))),
      note && h("span.muted.reason", note)));
  };
  return card("history", "History", [h("span.muted", `Ticks in ${job.timezone}`), outcomeFilter(query.status, (status) => jobLink(job.name, { ...query, status, cursor: "" }))],
    history.runs.length ? h("ol", history.runs.map(row)) : empty(query.status ? "No record has that outcome." : "No tick has been recorded yet."),
    pager(query.cursor, history, (cursor) => jobLink(job.name, { ...query, cursor })));
}
