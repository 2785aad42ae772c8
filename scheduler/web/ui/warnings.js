// What is amiss in the cluster, and the way out, above every page.

import { forget, resume } from "./controls.js";
import { h } from "./dom.js";
import { ago, count, instant, number, sentence, span, stamp, until } from "./format.js";
import { commas } from "./parts.js";
import { jobLink } from "./route.js";

const maxNamed = 3; // replicas, in one warning

const warning = ({ tone, title, key = title, actions }, ...text) =>
  h("div.warning", { key, class: tone }, h("p", title && [h("strong", title), " "], text), actions && h("div.controls", actions));

// outageWarning tells of the last poll's failure; heardAt is the time of the last good one.
export const outageWarning = ({ title, message }, heardAt) => h("div.warnings", { key: "outage", role: "alert" },
  warning({ tone: "bad", title }, sentence(message), heardAt && ` What you see is from ${stamp(heardAt, undefined, heardAt)}.`, " Trying again."));

export function warnings(cluster) {
  const now = instant(cluster.now);
  const blamed = new Set(cluster.blockers.filter(({ kind }) => kind === "silent_replica").flatMap(({ replicas }) => replicas));
  const misconfigured = Map.groupBy(cluster.replicas.filter((replica) => replica.config_error), (replica) => replica.config_error);
  return h("div.warnings",
    cluster.pause && pauseWarning(cluster, now),
    cluster.blockers.map((blocker) => blockerWarning(blocker, cluster, now)),
    cluster.replicas.filter(({ silent, name }) => silent && !blamed.has(name)).map((replica) => warning(
      { tone: "bad", title: `${replica.name} is silent.`, key: replica.id, actions: cluster.can_control && forgetButton(replica) },
      `Its last heartbeat was ${span(now - instant(replica.seen_at))} ago.`)),
    [...misconfigured].map(([error, replicas]) => warning(
      { tone: "warn", title: `${some(replicas.map(({ name }) => name))} kept the old config.` }, error)),
    cluster.drift && warning({ tone: "warn", title: "Replicas have different jobs." }, "That is expected during a rollout. Each replica's config hash is beside its name."),
    cluster.redis.warnings.map((text) => warning({ tone: "warn" }, text)));
}

const some = (names) => (names.length > maxNamed ? count(names.length, "replica") : names.join(", "));

function pauseWarning({ pause, can_control }, now) {
  return warning({ tone: "warn", title: "All jobs are paused.", actions: can_control && h("button", { onclick: () => resume() }, "Resume all") },
    pause.reason && [h("q", pause.reason), " "],
    `Paused ${ago(pause.since, now)}${pause.by ? ` by ${pause.by}` : ""}${pause.until ? `; resumes ${until(pause.until, now)}` : ""}.`);
}

function blockerWarning(blocker, cluster, now) {
  const { cause, since, until: end, all_jobs, jobs, jobs_total, replicas, remedy } = blocker;
  const more = jobs_total > jobs.length && ` and ${number(jobs_total - jobs.length)} more`;
  return warning({ tone: "bad", title: sentence(cause), actions: cluster.can_control && forgettable(blocker, cluster).map(forgetButton) },
    all_jobs ? "It holds up every job. "
      : jobs_total > 0 && [`It holds up ${count(jobs_total, "job")}: `, commas(jobs.map((job) => h("a", { href: jobLink(job) }, job))), more, ". "],
    `It began ${ago(since, now)}${end ? `, and ends ${until(end, now)}` : ""}. `,
    replicas.length > 0 && `It concerns ${replicas.join(", ")}. `,
    h("span.remedy", h("b", "Way out: "), remedy));
}

// forgettable lists the replicas that a blocker waits for. One whose instances wait may have left the list, and its name then serves.
function forgettable({ kind, replicas: names }, cluster) {
  if (kind === "host") return names.map((name) => ({ name, id: name }));
  return kind === "silent_replica" ? [...cluster.replicas, ...cluster.restarted].filter(({ silent, name }) => silent && names.includes(name)) : [];
}

const forgetButton = (replica) => h("button", { key: replica.id, "aria-label": `Forget ${replica.name}`, onclick: () => forget(replica) }, "Forget");
