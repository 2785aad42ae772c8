// What surrounds every page: the top bar and the warnings, or else the login.

import { get, post } from "./api.js";
import { forget, pause, resume } from "./controls.js";
import { h, render } from "./dom.js";
import { ago, clock, count, instant, number, span, until } from "./format.js";
import { jobLink } from "./route.js";

const brand = () => h("a.brand", { href: "#/" }, h("img", { src: "ui/icon.svg", alt: "", width: 24, height: 24 }), "solocron");

const changed = () => dispatchEvent(new Event("changed"));

export function topBar(cluster, live) {
  return h("header.top",
    brand(),
    cluster && h("span.namespace", { title: "Namespace" }, cluster.namespace),
    h("span.contact", { class: live ? "good" : "bad" },
      live ? ["Live", h("span.wide", ` via ${cluster.replica} · Redis ${cluster.redis.mode}`)] : "Not live"),
    cluster?.can_control && !cluster.pause && h("button", { key: "pause", onclick: () => pause() }, "Pause all"),
    cluster?.login && h("button", { key: "logout", title: cluster.login.name, onclick: () => post("logout").then(changed, changed) },
      cluster.login.read_only ? "Log out (read-only)" : "Log out"));
}

// warnings lists all that is amiss. outage is the last poll's failure, if any,
// and heardAt the time of the last good one.
export function warnings(cluster, outage, heardAt) {
  const list = [];
  const warn = (tone, title, text, action, key = title) =>
    list.push(h("div.warning", { key, class: tone }, h("p", title && [h("strong", title), " "], text), action));

  if (outage) {
    const shown = heardAt ? ` What you see is from ${clock(heardAt)}.` : "";
    warn("bad", outage.title, `${sentence(outage.message)}${shown} Trying again.`);
  }
  if (cluster) {
    const now = instant(cluster.now);
    if (cluster.pause) {
      const { since, until: end, reason } = cluster.pause;
      warn("warn", "All jobs are paused.", `${sentence(reason)} Paused ${ago(since, now)}${end ? `; resumes ${until(end, now)}` : ""}.`,
        cluster.can_control && h("button", { onclick: () => resume() }, "Resume all"));
    }
    for (const blocker of cluster.blockers) warn("bad", sentence(blocker.cause), describeBlocker(blocker, now));
    for (const replica of cluster.replicas) {
      if (replica.silent) {
        warn("bad", `${replica.name} is silent.`, `Its last heartbeat was ${span(now - instant(replica.seen_at))} ago.`,
          cluster.can_control && h("button", { "aria-label": `Forget ${replica.name}`, onclick: () => forget(replica) }, "Forget"), replica.id);
      }
      if (replica.config_error) warn("warn", `${replica.name} kept its old config.`, replica.config_error);
    }
    if (cluster.drift) warn("warn", "Replicas have different jobs.", "That is expected during a rollout. Each replica's config hash is beside its name.");
    for (const text of cluster.redis.warnings) warn("warn", "", text);
  }
  return h("div.warnings", list);
}

function describeBlocker({ since, until: end, all_jobs, jobs, jobs_total, replicas, remedy }, now) {
  const links = jobs.map((job, i) => [i > 0 && ", ", h("a", { href: jobLink(job) }, job)]);
  const more = jobs_total > jobs.length && ` and ${number(jobs_total - jobs.length)} more`;
  return [
    all_jobs ? "It holds up every job. " : jobs_total > 0 && [`It holds up ${count(jobs_total, "job")}: `, links, more, ". "],
    `It began ${ago(since, now)}${end ? `, and ends ${until(end, now)}` : ""}. `,
    replicas.length > 0 && `It concerns ${replicas.join(", ")}. `,
    sentence(remedy),
  ];
}

const sentence = (text) => text && text[0].toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");

// A trip to the issuer loses the address's fragment, so the tab keeps it meanwhile.
const leave = () => sessionStorage.setItem("solocron.page", location.hash);

export function resumeAfterLogin() {
  const page = sessionStorage.getItem("solocron.page");
  sessionStorage.removeItem("solocron.page");
  if (page && !location.hash) history.replaceState(null, "", page);
}

// showLogin offers the ways in that the replica has. A program with logins of its own may have none.
export async function showLogin(parent, refusal) {
  const { token, issuer } = await get("view/login").catch(() => ({ token: true }));
  const draw = (problem) => {
    render(parent, h("form.card.login", { onsubmit },
      brand(),
      issuer && h("a.button.primary", { href: "login", onclick: leave }, "Log in with single sign-on"),
      token && h("label", "Token", h("input", { name: "token", type: "password", autocomplete: "current-password", required: true })),
      token && h("p.muted", "The value of ", h("code", "http.token"), " or ", h("code", "http.read_token"), ", or a token under ", h("code", "access"), "."),
      problem && h("p.problem", { role: "alert" }, sentence(problem)),
      token && h("button", { class: !issuer && "primary" }, "Log in")));
    parent.querySelector(".button, input")?.focus();
  };
  function onsubmit(event) {
    event.preventDefault();
    post("login", { token: event.target.token.value }).then(changed, (error) => draw(error.message));
  }
  draw((refusal.status === 403 || !(token || issuer)) && refusal.message);
}
