// The address after the #: #/?q=…, #/jobs/NAME and #/jobs/NAME/runs/ID.

import { path, withQuery } from "./api.js";

export function currentRoute() {
  const [, address, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const [, job, run] = address.match(/^\/jobs\/([^/]+)(?:\/runs\/([^/]+))?/) ?? [];
  return { job: decode(job), run: decode(run), query: Object.fromEntries(new URLSearchParams(query)) };
}

function decode(text = "") {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a link cut short: the replica will suggest the nearest job
  }
}

export const overviewLink = (query = {}) => withQuery("#/", query);
export const jobLink = (job, query = {}) => withQuery(path`#/jobs/${job}`, query);
export const runLink = (job, id, query = {}) => withQuery(path`#/jobs/${job}/runs/${id}`, query);

// A run's id is its job's name, a dash and 13 characters.
export const jobOfRun = (id) => id.slice(0, -14);
