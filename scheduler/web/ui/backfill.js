// Running the ticks of a past period, and stopping that.

import { path, request, withQuery } from "./api.js";
import { operate } from "./controls.js";
import { ask, field } from "./dialog.js";
import { h } from "./dom.js";
import { count, day, rfc3339, stamp, wallTime } from "./format.js";

// backfill offers the ticks of a record, or else yesterday's.
export function backfill(job, record) {
  const yesterday = wallTime(Date.now() - day, job.timezone).slice(0, 10);
  const bound = (caption, name, time) => field({ caption, name, required: true, value: time ? rfc3339(time, job.timezone) : yesterday });
  const at = (time) => stamp(time, job.timezone, Date.now());
  ask({
    title: `Backfill ${job.name}`,
    text: `Each tick runs, in order, even if it has run before. A date is that whole day in ${job.timezone}. A time needs its offset, as in ${yesterday}T02:30:00Z.`,
    fields: h("div.pair", bound("From", "from", record?.scheduled), bound("Through", "to", record?.through)),
    verb: "Backfill",
    async preview({ from, to }) {
      const { ticks, first, last } = await request("GET", withQuery(path`api/v1/jobs/${job.name}/backfill`, { from: from.trim(), to: to.trim() }));
      return { first, last, text: [h("b", count(ticks, "tick")), h("div", `First: ${at(first)}`), h("div", `Last: ${at(last)}`)] };
    },
    // Sending the ticks that were shown keeps out those that have come since.
    perform: async (_, { first, last }) => `Queued ${count((await operate(job, "backfill", { from: first, to: last })).ticks, "tick")}`,
  });
}

export const stopBackfill = (job) => ask({
  title: `Stop the backfill of ${job.name}?`,
  text: "Its run is stopped, and the rest of its ticks are dropped. The job's other work goes on.",
  verb: "Stop backfill",
  danger: true,
  perform: () => operate(job, "cancel", { backfill: true }).then(() => "Stopped the backfill"),
});
