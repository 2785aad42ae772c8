// The first page: what fails, replicas, held locks and jobs.

import { get } from "./api.js";
import { revoke } from "./controls.js";
import { h } from "./dom.js";
import { instant, number, span } from "./format.js";
import { jobTable } from "./jobtable.js";
import { pager, search } from "./paging.js";
import { card, clipped, empty, ending, jobName, lease, tone } from "./parts.js";
import { linkOfRun, overviewLink } from "./route.js";
import { timeline } from "./timeline.js";

export const title = "Jobs";

export const load = ({ query: { q, state, cursor } }) => get("view/jobs", { q, state, cursor });

export const view = (page) => h("div.overview", h("h1.unseen", "Overview"), page.cluster.can_read && timeline(page), locks(page), jobs(page));

const maxFailures = 5;

// lead names what fails, whatever the filter.
export function lead({ cluster: { failures, counts }, now }) {
  const row = ({ name, failure }) => h("li", { key: name }, jobName(name), h("span.when", ending(failure, now)), h("span.muted.reason", failure.error));
  const all = h("a.tools", { href: overviewLink({ state: "failing" }), onclick: () => document.querySelector(".jobs").scrollIntoView() }, "Show all");
  return failures.length > 0 && card("failing.bad", "Failing",
    [h("span.total", number(counts.failing)), counts.failing > maxFailures && all],
    h("ul", failures.slice(0, maxFailures).map(row)));
}

function locks({ route, data, now }) {
  const hidden = data.locks_total - data.locks.length;
  const row = (lock) => h("li", { key: lock.name },
    lock.run_id ? h("a.name", { href: linkOfRun(lock.run_id) }, clipped(lock.name)) : h("span.name", clipped(lock.name)),
    lease(lock, now),
    h("span.muted.holder", h("b", clipped(lock.holder)), h("span", !lock.run_id && "(a program) ", `for ${span(now - instant(lock.acquired_at))}`)),
    lock.revoked ? h("span.muted", "revoked")
      : lock.can_control && h("button.plain", { "aria-label": `Revoke ${lock.name}`, onclick: () => revoke(lock) }, "Revoke"));
  return card("locks", "Held locks", h("span.total", number(data.locks_total)),
    h("div.scroll",
      data.locks.length ? h("ul", data.locks.map(row)) : empty(route.query.q ? "No held lock matches the filter." : "Every lock is free."),
      hidden > 0 && empty(`And ${number(hidden)} more. The filter finds locks too.`)));
}

function jobs({ cluster, route: { query }, data, now }) {
  const filtered = query.q || query.state;
  const counting = cluster.counted < cluster.jobs_total && ` (${number(cluster.counted)} counted so far)`;
  return card("jobs", "Jobs", [h("span.total", number(cluster.jobs_total), counting), filters(query, cluster.counts)],
    data.jobs.length ? jobTable(data.jobs, now)
      : empty(filtered ? ["No job matches. ", h("a", { href: overviewLink() }, "Show all")] : cluster.can_read ? "This replica has no jobs." : "There is no job that you may see."),
    pager(query.cursor, data, (cursor) => overviewLink({ ...query, cursor })));
}

function filters({ q = "", state = "" }, counts) {
  const choice = (name) => h("a", { key: name, href: overviewLink({ q, state: name }), "aria-current": name === state && "true" },
    name || "all", counts[name] > 0 && h("b", { class: name === "failing" ? "bad" : tone(name) }, number(counts[name])));
  return [
    h("nav.choices", { "aria-label": "State" }, ["", "failing", "running", "waiting", "paused", ...(counts.services ? ["services"] : [])].map(choice)),
    search("q", "Filter by name", (text) => overviewLink({ q: text, state })),
  ];
}
