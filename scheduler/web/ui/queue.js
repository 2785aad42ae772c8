// A job's work that has yet to start, and how far its backfill has come.

import { stopBackfill } from "./backfill.js";
import { cancelAll, cancelRun } from "./controls.js";
import { h } from "./dom.js";
import { instant, number, stamp, until } from "./format.js";
import { notes } from "./history.js";
import { card, isService, meter } from "./parts.js";
import { linkOfRun } from "./route.js";

export function queueCard(job, now) {
  const { queue = [], queued, backfill } = job;
  const mayCancel = job.can_control && !isService(job);
  const row = (run) => h("li", { key: run.id },
    h("a", { href: linkOfRun(run.id) }, stamp(run.scheduled, job.timezone, now)),
    h("span.muted", [notes(run, job.timezone, now), instant(run.not_before) > now && `starts ${until(run.not_before, now)}`].filter(Boolean).join(" · ")),
    mayCancel && h("button.plain", { "aria-label": `Drop ${run.id}`, onclick: () => cancelRun(job, run.id) }, "Drop"));
  return card("queue.across", "Queue", mayCancel && h("button", { onclick: () => cancelAll(job) }, "Cancel all"),
    h("ul",
      backfill && h("li.busy", { key: "backfill" },
        h("b", `Backfill: ${number(backfill.done)} of ${number(backfill.total)} done`),
        meter(backfill.done / backfill.total),
        mayCancel && h("button", { onclick: () => stopBackfill(job) }, "Stop backfill")),
      queue.filter(({ cause }) => cause !== "backfill").map(row),
      queued > queue.length && h("li.muted", `And ${number(queued - queue.length)} more.`)));
}
