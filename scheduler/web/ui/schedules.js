// Putting and deleting a stored schedule.

import { get, orNull, path, request } from "./api.js";
import { ask, field, toast } from "./dialog.js";
import { h } from "./dom.js";
import { paramFields, readParams, readTime, timeField } from "./fields.js";
import { stamp } from "./format.js";
import { jobLink, splitName } from "./route.js";

const address = (job, key) => path`api/v1/jobs/${job}/schedules/${key}`;

export const loadSchedule = ({ name, key }) => get(address(splitName(name).job, key)).catch(orNull);

export const addSchedule = (job) => put(job, { timezone: job.timezone, schedule: [] });

// editSchedule is given the job or the instance, for its params.
export const editSchedule = (job, key) =>
  request("GET", address(splitName(job.name).job, key)).then((stored) => put(job, stored), (error) => toast(error.message));

function put(job, stored) {
  const family = splitName(job.name).job;
  ask({
    title: stored.key ? `Edit ${family}@${stored.key}` : `Add a schedule to ${family}`,
    text: stored.key && "A tick that is due or running keeps the schedule and the params that it had.",
    fields: [
      !stored.key && field({ caption: "Key", name: "key", required: true, maxlength: 128 }),
      field({ caption: "Schedule", name: "schedule", required: true, lines: 2, value: stored.schedule.join("\n"), hint: ["One on each line, such as ", h("code", "0 9 * * *"), " or ", h("code", "@at 2030-01-31 09:00")] }),
      field({ caption: "Time zone", name: "timezone", required: true, value: stored.timezone }),
      paramFields(job, stored.params),
      h("div.pair",
        timeField({ caption: "Start (optional)", name: "start", time: stored.start, zone: stored.timezone }),
        timeField({ caption: "End (optional)", name: "end", time: stored.end, zone: stored.timezone })),
    ],
    verb: "Save",
    async perform(values) {
      const key = stored.key ?? values.key.trim();
      if (!stored.key && await request("GET", address(family, key)).catch(orNull)) throw new Error(`${family}@${key} exists already. Edit that one, or choose another key.`);
      const timezone = values.timezone.trim();
      const { next_run } = await request("PUT", address(family, key), {
        schedule: values.schedule.split("\n").map((line) => line.trim()).filter(Boolean),
        timezone,
        params: readParams(job, values, stored.params),
        start: readTime(values.start, timezone, stored.start),
        end: readTime(values.end, timezone, stored.end),
      });
      if (!stored.key) location.hash = jobLink(`${family}@${key}`);
      return next_run ? `Saved. Its next tick is ${stamp(next_run, timezone, Date.now())}` : "Saved. It has no tick to come";
    },
  });
}

export function deleteSchedule(name) {
  const { job, key } = splitName(name);
  ask({
    title: `Delete ${name}?`,
    text: "Its history, its pause and its queue go with it, for good. A run in progress goes on, and is not retried.",
    verb: "Delete",
    danger: true,
    async perform() {
      await request("DELETE", address(job, key));
      location.hash = jobLink(job);
      return `Deleted ${name}`;
    },
  });
}
