// The operations on jobs, locks and replicas. Each asks first: a stray click must not run the billing.
// One that stops a run names it, so that a dialog left open cannot stop the next.

import { path, post, request } from "./api.js";
import { ask, field } from "./dialog.js";
import { paramFields, readParams, readTime, timeField } from "./fields.js";
import { stamp } from "./format.js";
import { isFamily, isService } from "./parts.js";
import { jobOfRun, runLink } from "./route.js";

const forgetTimeout = 45_000; // the replica first waits out the far commands of the one forgotten

export const operate = (job, operation, body) => post(path`api/v1/jobs/${job.name}/${operation}`, body);

// trigger starts a job, or given one of its records, that tick again.
export function trigger(job, { scheduled, params } = {}) {
  const replaces = job.overlap === "replace";
  const stops = replaces && job.state === "running";
  ask({
    title: `Run ${job.name}?`,
    text: scheduled ? `The run is told that its tick is ${stamp(scheduled, job.timezone, Date.now())}.` : "It starts as soon as its lock is free.",
    warning: replaces && (stops ? "It is running, and has overlap: replace. That run will be stopped." : "It has overlap: replace. If a run has begun by then, that will be stopped."),
    fields: [
      paramFields(job, params),
      !scheduled && timeField({ caption: "Not before (optional)", name: "not_before", hint: `In ${job.timezone}` }),
    ],
    verb: stops ? "Stop it and run" : "Run",
    danger: stops,
    async perform(values) {
      const not_before = readTime(values.not_before, job.timezone);
      const { run_id } = await operate(job, "trigger", { at: scheduled, not_before, params: readParams(job, values, params) });
      location.hash = runLink(job.name, run_id);
      return `Triggered ${job.name}`;
    },
  });
}

// pause and resume are of all jobs if given none.
export const pause = (job) => ask({
  title: `Pause ${job?.name ?? "all jobs"}`,
  text: job && isService(job) ? "The service is stopped until the pause ends."
    : `Ticks are skipped, and are not caught up afterwards. What is running goes on${job ? "" : ", but services are stopped"}.`,
  fields: [
    field({ caption: "Reason", name: "reason", maxlength: 500, placeholder: "Shown to whoever looks next" }),
    field({ caption: "For", name: "for", placeholder: "Such as 30m or 2d; until resumed if empty" }),
  ],
  verb: "Pause",
  async perform(values) {
    const body = { reason: values.reason.trim(), for: values.for.trim() };
    await (job ? operate(job, "pause", body) : post("api/v1/pause", body));
    return "Paused";
  },
});

export const resume = (job) => ask({
  title: `Resume ${job?.name ?? "all jobs"}?`,
  text: job ? "Its own pause ends. It runs again unless a wider one holds." : "They run again from their next ticks. A job's own pause stays.",
  verb: "Resume",
  async perform() {
    const { changed, paused } = await (job ? operate(job, "resume") : post("api/v1/resume"));
    if (changed === false) throw new Error("That pause was over already. Nothing was changed.");
    return paused ? "Its own pause has ended, but a wider one still holds it" : "Resumed";
  },
});

export const cancelRun = (job, id) => ask({
  title: isService(job) ? `Restart ${jobOfRun(id)}?` : `Cancel this run of ${jobOfRun(id)}?`,
  text: isService(job) ? "It is stopped, and starts again at once. To keep it stopped, pause it." : `Only ${id} is canceled. What else is queued, and later ticks, still run.`,
  verb: isService(job) ? "Restart" : "Cancel run",
  danger: true,
  perform: () => operate(job, "cancel", { run_id: id }).then(() => (isService(job) ? "Restarting" : "Canceled")),
});

export const cancelAll = (job) => ask({
  title: `Cancel all of ${job.name}'s work?`,
  text: `Whatever ${isFamily(job) ? "any of its instances" : "it"} runs when you confirm is stopped, and all that is queued or postponed is dropped. Later ticks still run.`,
  verb: "Cancel all",
  danger: true,
  async perform() {
    const { changed } = await operate(job, "cancel");
    if (changed === false) throw new Error("Nothing was running or queued any more.");
    return changed ? "Canceled" : "Canceled whatever was running or queued";
  },
});

export const forget = (replica) => ask({
  title: `Forget ${replica.name}?`,
  text: "Do this only if you know that it is dead. Its runs are recorded as lost, and nothing waits for it any longer. Its instances go too, unless a live replica has its name.",
  warning: "If it is only cut off from Redis, a job can then run twice at once.",
  verb: "Forget",
  danger: true,
  perform: () => request("POST", path`api/v1/replicas/${replica.id}/forget`, {}, forgetTimeout).then(() => `Forgot ${replica.name}`),
});

export const revoke = (lock) => ask({
  title: `Revoke the lock ${lock.name}?`,
  text: `Its holder, ${lock.holder}, is told to stop. The lock is free once it has, or when the lease runs out.`,
  verb: "Revoke",
  danger: true,
  perform: () => post(path`api/v1/locks/${lock.name}/revoke`, { fence: lock.fence }).then(() => "Revoked"),
});
