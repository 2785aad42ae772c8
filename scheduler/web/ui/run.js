// One record in full: why it ended as it did, and what it wrote.

import { path } from "./api.js";
import { backfill, trigger } from "./controls.js";
import { h } from "./dom.js";
import { instant, label, number, preciseSpan, stamp } from "./format.js";
import { outputOf, stopFollowing } from "./output.js";
import { badge, card, durationOf, empty, facts, tone } from "./parts.js";
import { jobLink, runLink } from "./route.js";

export function runCard({ cluster, route, data: { job, run }, now }) {
  if (!run?.started_at) stopFollowing();
  const title = route.run || route.query.status || route.query.cursor ? "Run" : "Latest run";
  const latest = route.run && h("a.muted", { href: jobLink(job.name) }, "Show the latest");
  if (!run) return card("run", title, latest, empty(route.run ? "That run is not in the history, which keeps only the newest." : "Nothing to show yet."));

  const at = (time) => time && stamp(time, job.timezone, now);
  const late = run.started_at && run.cause === "schedule" && run.attempt === 1 && instant(run.started_at) - instant(run.scheduled);
  return card("run", title, [badge(run.status), latest, cluster.can_control && again(job, run)],
    h("div.body",
      run.error && h("p.warning", { class: tone(run.status) }, run.error),
      facts(
        [run.ticks > 1 ? "First tick" : "Tick", at(run.scheduled)],
        ["Last tick", run.ticks > 1 && at(run.through)],
        ["Ticks", run.ticks > 1 && number(run.ticks)],
        ["Started", run.started_at && `${at(run.started_at)}${late >= 1000 ? `, ${preciseSpan(late)} late` : ""}`],
        [run.finished_at ? "Took" : "So far", run.started_at && preciseSpan(durationOf(run, now))],
        ["Replica", run.started_at && run.replica],
        ["Cause", label(run.cause)],
        ["Attempt", run.attempt > 1 && run.attempt],
        ["Retry", run.retry_id && h("a", { href: runLink(job.name, run.retry_id) }, `Attempt ${run.attempt + 1}`)],
        ["Exit code", run.exit_code],
        ["Fence", run.fence && h("code", run.fence)])),
    run.started_at && [
      outputOf(run),
      h("footer", h("code.cut", run.id), h("a", { href: path`api/v1/runs/${run.id}/output` }, "Raw output")),
    ]);
}

function again(job, run) {
  if (run.status === "running" || run.status === "queued") return null;
  return run.ticks > 1
    ? h("button", { onclick: () => backfill(job, run.scheduled, run.through) }, "Run these ticks")
    : h("button", { onclick: () => trigger(job, run.scheduled) }, run.started_at ? "Run again" : "Run this tick");
}
