// The address after the #: #/?q=…, #/PAGE, #/jobs/NAME and #/jobs/NAME/runs/ID.

import { path, withQuery } from "./api.js";

export function currentRoute() {
  const [, address, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const [, page, job, , run] = address.split("/");
  return { page: page || "jobs", job: decode(job), run: decode(run), query: Object.fromEntries(new URLSearchParams(query)) };
}

function decode(text = "") {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a link cut short: the replica will suggest the nearest job
  }
}

export const pageLink = (page, query = {}) => withQuery(`#/${page}`, query);
export const overviewLink = (query) => pageLink("", query);
export const jobLink = (job, query = {}) => withQuery(path`#/jobs/${job}`, query);
export const runLink = (job, id, query = {}) => withQuery(path`#/jobs/${job}/runs/${id}`, query);

// A run's id is its job's name, a dash and 13 characters.
export const jobOfRun = (id) => id.slice(0, -14);

export const linkOfRun = (id) => runLink(jobOfRun(id), id);

// splitName parts an instance's name. A job's has no key.
export function splitName(name) {
  const [job, key] = name.split("@");
  return { job, key };
}
