// What each run of a page of history took, oldest first.

import { refresh } from "./api.js";
import { h } from "./dom.js";
import { bytes, count, preciseSpan, stamp } from "./format.js";
import { card, durationOf, empty, percent, summary, toggle, tone } from "./parts.js";
import { runLink } from "./route.js";

// Only a command whose end was seen has the last two.
const measures = {
  Duration: { of: durationOf, inWords: preciseSpan },
  CPU: { of: (run) => run.max_rss_bytes && 1000 * (run.cpu_seconds ?? 0), inWords: preciseSpan },
  Memory: { of: (run) => run.max_rss_bytes, inWords: bytes },
};

let chosen;

export function plot(job, records, { query }, now) {
  const started = records.filter((run) => run.started_at).reverse();
  if (!started.length) return card("plot", "Usage", null, empty("No run to plot."));

  const measured = (name) => started.filter((run) => measures[name].of(run, now) !== undefined);
  const offered = Object.keys(measures).filter((name) => measured(name).length);
  const name = offered.includes(chosen) ? chosen : "Duration";
  const { of, inWords } = measures[name];
  const runs = measured(name);
  const most = Math.max(1, ...runs.map((run) => of(run, now)));
  const ended = runs.filter((run) => run.finished_at).map((run) => of(run, now)).sort((a, b) => a - b);
  const when = (run) => stamp(run.started_at, job.timezone, now);
  const bar = (run) => h("a", {
    key: run.id, class: tone(run.status), href: runLink(job.name, run.id, query), tabindex: -1,
    title: `${inWords(of(run, now))} at ${when(run)}\n${summary(run, now)}`,
  }, h("span", { style: { height: percent(of(run, now) / most) } }));

  return card("plot", "Usage", toggle("Measure", offered, name, (choice) => { chosen = choice; refresh(); }),
    h("div.chart", { "aria-hidden": "true" },
      h("div.scale", [most, most / 2].map((value) => h("span", inWords(value))), h("span", "0")),
      h("div.bars", runs.map(bar))),
    ended.length > 0 && h("p.muted.caption", `Median ${inWords(ended[ended.length >> 1])} over ${count(ended.length, "run")} since ${when(runs[0])}`));
}
