// The first page: replicas, held locks and jobs.

import { get } from "./api.js";
import { revoke } from "./controls.js";
import { h } from "./dom.js";
import { ago, count, instant, number, offset, preciseSpan, span, stamp, until } from "./format.js";
import { badge, card, durationOf, empty, lease, outcome, pager, reason, summary, tone } from "./parts.js";
import { currentRoute, jobLink, jobOfRun, overviewLink, runLink } from "./route.js";
import { timeline } from "./timeline.js";

export const load = ({ query: { q, state, cursor } }) => get("view/jobs", { q, state, cursor });

export const view = (page) => h("div.overview", h("h1.unseen", "Overview"), page.cluster.can_read && timeline(page), locks(page), jobs(page));

function locks({ cluster, route, data, now }) {
  const hidden = data.locks_total - data.locks.length;
  const row = (lock) => h("li", { key: lock.name },
    lock.run_id
      ? h("a.name.cut", { href: runLink(jobOfRun(lock.run_id), lock.run_id) }, lock.name)
      : h("span.name.cut", { title: lock.name }, lock.name),
    lease(lock, now),
    h("span.muted.cut", { title: `${lock.holder}, fence ${lock.fence}` },
      h("b", lock.holder), !lock.run_id && " (a program)", ` for ${span(now - instant(lock.acquired_at))}`),
    lock.revoked ? h("span.muted", "revoked")
      : cluster.can_control && h("button.plain", { "aria-label": `Revoke ${lock.name}`, onclick: () => revoke(lock) }, "Revoke"));
  return card("locks", "Held locks", h("span.total", number(data.locks_total)),
    h("div.scroll",
      data.locks.length ? h("ul", data.locks.map(row)) : empty(route.query.q ? "No held lock matches the filter." : "Every lock is free."),
      hidden > 0 && empty(`And ${number(hidden)} more. The filter finds locks too.`)));
}

function jobs({ cluster, route: { query }, data, now }) {
  const filtered = query.q || query.state;
  return card("jobs", "Jobs", [h("span.total", number(cluster.jobs_total)), filters(query, cluster.counts)],
    data.jobs.length
      ? h("table",
        h("thead", h("tr", ["Job", "State", "Recent", "Last outcome", "Next tick"].map((name) => h("th", { scope: "col" }, name)))),
        h("tbody", data.jobs.map((job) => jobRow(job, now))))
      : empty(filtered ? ["No job matches. ", h("a", { href: overviewLink() }, "Show all")] : cluster.can_read ? "This replica has no jobs." : "There is no job that you may see."),
    pager(query.cursor, data.next_cursor, (cursor) => overviewLink({ ...query, cursor }), ["First page", "Next page"]));
}

function filters({ q = "", state = "" }, counts) {
  const choice = (name) => h("a", { key: name, href: overviewLink({ q, state: name }), "aria-current": name === state && "true" },
    name || "all", !q && counts[name] && h("b", { class: name === "failing" ? "bad" : tone(name) }, counts[name]));
  const search = ({ target }) => location.replace(overviewLink({ q: target.value.trim(), state }));
  // An answer to an earlier keystroke must not overwrite what has been typed since.
  const typed = document.getElementById("filter")?.value;
  const wanted = currentRoute().query.q ?? "";
  return [
    h("nav.choices", { "aria-label": "State" }, ["", "failing", "running", "waiting", "paused"].map(choice)),
    h("input", {
      id: "filter", type: "search", placeholder: "Filter by name ( / )", "aria-label": "Filter by name",
      autocomplete: "off", autocapitalize: "off", spellcheck: "false", value: typed?.trim() === wanted ? typed : wanted, oninput: search,
    }),
  ];
}

function jobRow(job, now) {
  const words = job.words.join("; ") || (job.instances === undefined ? "Only when triggered" : "As each instance has it");
  return h("tr", { key: job.name },
    h("td.job",
      h("a.name.cut", { href: jobLink(job.name), title: job.description || job.name }, job.name),
      h("span.muted.cut", { title: `${words}\n${job.schedule.join("\n")}` }, words)),
    h("td.state",
      h("span.line", badge(job.state), job.lock && h("b.cut", { title: `${job.lock.holder} holds the lock` }, job.lock.holder)),
      job.reason && job.state !== "idle" ? h("span.muted.reason", { title: job.reason }, reason(job, now)) : job.lock && lease(job.lock, now)),
    h("td.recent", strip(job, now)),
    h("td.last", lastOutcome(job, now)),
    h("td.next", job.next_run && [
      h("span", until(job.next_run, now)),
      h("span.muted.cut", { title: job.timezone }, `${stamp(job.next_run, job.timezone, now).replace(/:00$/, "")} ${offset(job.next_run, job.timezone)}`),
    ]));
}

// The strip is for the eye and the pointer; the job's history has the same for the keyboard.
const strip = (job, now) => h("span.strip", { "aria-hidden": "true" }, job.recent.map((run) =>
  h("a", { key: run.id, class: `${tone(run.status)} ${run.started_at ? "" : "unrun"}`, href: runLink(job.name, run.id), tabindex: -1, title: summary(run, now) })));

// lastOutcome counts ticks that did not run, which last_run leaves out.
function lastOutcome(job, now) {
  const run = job.recent.find(({ status }) => status !== "running") ?? job.last_run;
  if (!run) return h("span.muted", "None yet");
  const detail = run.error || (run.started_at && `${preciseSpan(durationOf(run, now))} on ${run.replica}`);
  return [
    h("span.cut",
      h("a.outcome", { class: tone(run.status), href: runLink(job.name, run.id) }, outcome(run)),
      " ", ago(run.finished_at ?? run.through ?? run.scheduled, now), run.attempt > 1 && `, ${count(run.attempt, "attempt")}`),
    h("span.muted.reason", { title: detail }, detail),
  ];
}
