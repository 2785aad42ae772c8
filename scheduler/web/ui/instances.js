// A page of a job's instances, found by the start of their keys.

import { get, path } from "./api.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { instanceTable } from "./jobtable.js";
import { pager, search } from "./paging.js";
import { card, empty } from "./parts.js";
import { jobLink } from "./route.js";
import { deleteSchedule, editSchedule } from "./schedules.js";

export const loadInstances = (job, { prefix, keys }) => get(path`api/v1/jobs/${job.name}/instances`, { limit: 10, prefix, cursor: keys });

export function instancesCard({ route: { query }, data: { job, instances: page }, now }) {
  const controls = ({ name, key }) => job.stored && job.can_schedule && h("div.controls",
    h("button", { "aria-label": `Edit ${name}`, onclick: () => editSchedule(job, key) }, "Edit"),
    h("button", { "aria-label": `Delete ${name}`, onclick: () => deleteSchedule(name) }, "Delete"));
  return card("instances.jobs.across", "Instances",
    [h("span.total", number(job.instances)), search("prefix", "Key starts with", (prefix) => jobLink(job.name, { ...query, prefix, keys: "" }))],
    page.instances.length ? instanceTable(page.instances, controls, now) : empty(query.prefix ? "No key starts with that." : "It has no instance yet."),
    pager(query.keys, page, (keys) => jobLink(job.name, { ...query, keys })));
}
