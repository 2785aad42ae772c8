// The records of all jobs, newest first.

import { get } from "./api.js";
import { h } from "./dom.js";
import { ago, preciseSpan, stamp } from "./format.js";
import { notes } from "./history.js";
import { pager } from "./paging.js";
import { badge, card, clipped, durationOf, empty, outcomeFilter, table } from "./parts.js";
import { jobOfRun, linkOfRun, pageLink } from "./route.js";

export const title = "Runs";

export const load = ({ query: { status, cursor } }) => get("api/v1/runs", { limit: 50, status, cursor });

export function view({ route: { query }, data, now }) {
  const row = (run) => h("tr", { key: run.id },
    h("td", h("a.name", { href: linkOfRun(run.id) }, clipped(jobOfRun(run.id)))),
    h("td.beside", badge(run.status)),
    h("td", h("time", { datetime: run.scheduled }, stamp(run.scheduled, undefined, now))),
    h("td.beside", run.started_at && preciseSpan(durationOf(run, now))),
    h("td.muted", run.started_at && clipped(run.replica)),
    h("td.muted.beside", run.finished_at && ago(run.finished_at, now)),
    h("td.muted.whole", h("span.reason", notes(run, undefined, now))));
  return card("runs", "Runs of all jobs", outcomeFilter(query.status, (status) => pageLink("runs", { status })),
    data.runs.length ? table(["Job", "Outcome", "Tick", "Took", "Replica", "Ended", "Notes"], data.runs.map(row))
      : empty(query.status ? "No record has that outcome." : "No tick has been recorded yet."),
    pager(query.cursor, data, (cursor) => pageLink("runs", { ...query, cursor })));
}
