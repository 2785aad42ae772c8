// A job's page: what it is, what it is doing, and its history.

import { get, orNull, path } from "./api.js";
import { backfill } from "./backfill.js";
import { cancelAll, cancelRun, pause, resume, revoke, trigger } from "./controls.js";
import { h } from "./dom.js";
import { ago, instant, number, span, stamp, until } from "./format.js";
import { historyCard } from "./history.js";
import { instancesCard, loadInstances } from "./instances.js";
import { badge, card, ending, facts, isFamily, isService, lease, nextTick, paramFacts, reason, scheduleInWords } from "./parts.js";
import { plot } from "./plot.js";
import { queueCard } from "./queue.js";
import { jobLink, jobOfRun, pageLink, splitName } from "./route.js";
import { runCard } from "./run.js";
import { addSchedule, deleteSchedule, editSchedule, loadSchedule } from "./schedules.js";

export async function load({ job: name, run: id, query }) {
  const described = get(path`view/jobs/${name}`).catch(orNull);
  const recorded = get(path`api/v1/jobs/${name}/runs`, { limit: 50, status: query.status, cursor: query.cursor });
  const newest = ({ runs }) => (runs.find((run) => run.status === "running") ?? runs[0])?.id;
  const loadRun = (id) => id && get(path`view/jobs/${name}/runs/${id}`).catch(orNull);
  const [job, history, shown, instances, stored, { edges }] = await Promise.all([
    described,
    recorded,
    id ? loadRun(id) : recorded.then(newest).then(loadRun),
    described.then((job) => job && isFamily(job) && loadInstances(job, query)),
    described.then((job) => job?.stored && job.key && loadSchedule(job)),
    get("view/graph", { job: name }),
  ]);
  // A job's history outlasts it.
  return { job: job ?? { name, removed: true, timezone: "UTC" }, history, run: shown?.run, owner: shown?.job, instances, stored, edges };
}

export function view(page) {
  const { route, data, now } = page;
  const { job, history, instances } = data;
  return h("div.jobpage", { key: job.name, class: route.run && "chosen" },
    heading(data, now),
    job.failure && job.failure.id !== route.run && h("div.warning.bad.across",
      h("p", h("strong", "Failing: "), ending(job.failure, now), job.failure.error && `: ${job.failure.error}`)),
    !job.removed && h("div.summary.across", schedule(data, now), !isFamily(job) && lock(job, now), plot(job, history.runs, route, now)),
    (job.queued > 0 || job.backfill) && queueCard(job, now),
    instances && instancesCard(page),
    historyCard(page),
    runCard(page));
}

function heading({ job, stored }, now) {
  const { job: family, key } = splitName(job.name);
  return h("div.heading.across",
    h("div.about",
      h("nav.muted", { "aria-label": "Up" }, h("a", { href: "#/" }, "← All jobs"), key && [" / ", h("a", { href: jobLink(family) }, family)],
        " · ", h("a", { href: pageLink("audit", { job: job.name }) }, "Audit trail")),
      h("div.line", h("h1", job.name), job.removed
        ? [badge("removed"), "No replica has this job. Its history is kept for a while."]
        : [badge(job.state), h("span", reason(job, now))]),
      job.description && h("p.description", job.description)),
    !job.removed && controls(job, stored));
}

function controls(job, stored) {
  const button = (text, onclick, attributes) => h("button", { key: text, onclick, ...attributes }, text);
  const { key } = splitName(job.name);
  const live = job.lock?.run_id && jobOfRun(job.lock.run_id) === job.name && job.lock.run_id;
  return h("div.controls",
    job.can_run && !isFamily(job) && !isService(job) && [
      button("Run now", () => trigger(job, { params: stored?.params }), { class: "primary", disabled: Boolean(job.pause) || job.state === "disabled" }),
      job.schedule.length > 0 && button("Backfill", () => backfill(job)),
    ],
    job.can_schedule && job.stored && (key
      ? [button("Edit", () => editSchedule(job, key)), button("Delete", () => deleteSchedule(job.name))]
      : button("Add a schedule", () => addSchedule(job), { class: "primary" })),
    job.can_control && [
      // One key for both keeps the focus on the button.
      job.pause?.scope === job.name ? button("Resume", () => resume(job), { key: "pause" }) : button("Pause", () => pause(job), { key: "pause" }),
      isFamily(job) ? button("Cancel all", () => cancelAll(job))
        : button(isService(job) ? "Restart" : "Cancel run", () => cancelRun(job, live), { disabled: !live }),
    ]);
}

function schedule({ job, stored, edges }, now) {
  const name = splitName(job.name).job;
  const related = (near, far) => {
    const names = [...new Set(edges.filter((edge) => edge[near] === name).map((edge) => edge[far]))];
    return names.length > 0 && h("a.reason", { href: pageLink("relations", { job: name }) }, names.join(", "));
  };
  const next = nextTick(job);
  return card("schedule", isService(job) ? "Service" : "Schedule", h("span.muted", job.timezone),
    h("div.body",
      job.schedule.length ? job.schedule.map((expression, i) => h("p.lead", job.words[i], " ", h("code", expression))) : h("p.lead", scheduleInWords(job)),
      facts(
        ["Next tick", next && `${stamp(next, job.timezone, now)}, ${until(next, now)}`],
        ["Start", stored?.start && stamp(stored.start, job.timezone, now)],
        ["End", stored?.end && stamp(stored.end, job.timezone, now)],
        ...paramFacts(stored?.params),
        ["Runs after", related("to", "from")],
        ["Leads to", related("from", "to")],
        ["Last success", !isService(job) && (job.last_success_at ? ago(job.last_success_at, now) : "None")]),
      h("p.settings", job.settings.filter(([name]) => name !== "params").map(([name, value]) => h("code", `${name}: `, h("b", value))))));
}

function lock({ name, lock, can_control }, now) {
  if (!lock) return card("lock", "Lock", null, h("div.body", h("p.lead", "Free"), h("p.muted", "A run holds it from its start to its end.")));
  const owner = jobOfRun(lock.run_id);
  return card("lock", "Lock", can_control && !lock.revoked && h("button.plain", { onclick: () => revoke(lock) }, "Revoke"),
    h("div.body",
      h("p.lead", "Held by ", h("b", lock.holder),
        !owner ? ", a program" : owner !== name && [", for ", h("a", { href: jobLink(owner) }, owner)], lock.revoked && " (revoked)"),
      lease(lock, now),
      facts(["Held for", span(now - instant(lock.acquired_at))], ["Renewals", number(lock.renewals)], ["Fence", h("code", lock.fence)])));
}
