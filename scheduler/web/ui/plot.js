// How long each run took, oldest first.

import { h } from "./dom.js";
import { count, preciseSpan, stamp } from "./format.js";
import { card, durationOf, empty, percent, summary, tone } from "./parts.js";
import { runLink } from "./route.js";

export function plot(job, records, { query }, now) {
  const runs = records.filter((run) => run.started_at).reverse();
  if (!runs.length) return card("plot", "Durations", null, empty("No run to plot."));

  const durations = runs.map((run) => durationOf(run, now));
  const longest = Math.max(1, ...durations);
  const ended = durations.filter((_, i) => runs[i].finished_at).sort((a, b) => a - b);
  const median = ended.length ? `Median ${preciseSpan(ended[ended.length >> 1])} over ${count(ended.length, "run")}` : "";
  const bar = (run, i) => h("a", {
    key: run.id, class: tone(run.status), href: runLink(job.name, run.id, query), tabindex: -1,
    title: `${stamp(run.scheduled, job.timezone, now)} ${summary(run, now)}`,
  }, h("span", { style: { height: percent(durations[i] / longest) } }));

  return card("plot", "Durations", h("span.muted", median),
    h("div.chart", { "aria-hidden": "true" },
      h("div.scale", [longest, longest / 2].map((ms) => h("span", preciseSpan(ms))), h("span", "0")),
      h("div.bars", runs.map(bar))));
}
