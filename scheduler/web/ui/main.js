// The loop: load what the address asks for, draw it, and do so again each second.

import { abandonReads, get } from "./api.js";
import * as audit from "./audit.js";
import { closeDialogs } from "./dialog.js";
import { h, redraw } from "./dom.js";
import { instant } from "./format.js";
import { topBar } from "./frame.js";
import * as job from "./job.js";
import { resumeAfterLogin, showLogin } from "./login.js";
import { stopFollowing, suspendFollowing } from "./output.js";
import * as jobs from "./overview.js";
import { empty } from "./parts.js";
import * as pools from "./pools.js";
import * as relations from "./relations.js";
import { currentRoute } from "./route.js";
import * as runs from "./runs.js";
import { outageWarning, warnings } from "./warnings.js";

// A page has a title, load(route) and view({route, data, cluster, now}). It may have
// offered(cluster), for its tab, and a lead, which is a view that goes above the warnings.
const pages = { jobs, runs, relations, pools, audit };

const app = document.getElementById("app");
const patience = 4000; // a poll that takes longer is shown as lost contact

let cluster; // the last that Redis answered for
let shown; // {page, route, data, now}, or {route, missing}
let heardAt;
let timer;
let polls = 0;

const settled = (promise) => promise.then((data) => ({ data }), (error) => ({ error }));

async function poll() {
  clearTimeout(timer);
  abandonReads();
  const turn = ++polls;
  const began = performance.now();
  const route = currentRoute();
  const page = route.job ? job : Object.hasOwn(pages, route.page) ? pages[route.page] : jobs;

  timer = setTimeout(draw, patience, { title: "Lost contact.", message: "the replica is slow to answer" });
  const loading = settled(page.load(route));
  const head = await settled(get("view/cluster"));
  const { data, error } = head.data?.redis.ok ? await loading : head;
  if (turn !== polls) return;
  clearTimeout(timer);

  if (error?.status === 401 || head.error?.status === 403) return shutOut(error);
  // A slow answer lengthens the wait, so that open tabs do not add to the trouble.
  if (!document.hidden) timer = setTimeout(poll, Math.min(10_000, Math.max(1000, 4 * (performance.now() - began))));

  if (head.data && !head.data.redis.ok) return draw(redisOutage(head.data));
  if (head.error || (error && ![400, 403, 404].includes(error.status))) return draw({ title: "Lost contact.", message: error.message });

  const before = shown?.route;
  cluster = head.data;
  heardAt = Date.now();
  shown = error ? { route, missing: error.message } : { page, route, data, now: instant(cluster.now) };
  if (page !== job || error) stopFollowing();
  document.title = [route.job || (page !== jobs && page.title), cluster.namespace, "solocron"].filter(Boolean).join(" · ");
  draw();
  arrive(before, route);
}

// shutOut leaves nothing of the cluster in sight.
function shutOut(refusal) {
  cluster = shown = heardAt = undefined;
  document.title = "solocron";
  stopFollowing();
  closeDialogs();
  showLogin(app, refusal);
}

function redisOutage({ replica, redis, jobs }) {
  const running = jobs.length ? ` It still runs ${jobs.slice(0, 10).map(({ name }) => name).join(", ")}${jobs.length > 10 ? " and more" : ""}.` : "";
  const trouble = redis.read_only ? "has a Redis that is read-only" : "cannot use Redis";
  return { title: `${replica} ${trouble}, and starts nothing.`, message: `${redis.error}.${running}` };
}

function draw(outage) {
  const state = { ...shown, cluster };
  redraw(app,
    topBar({ cluster, live: !outage, pages, route: shown?.route }),
    h("main", { tabindex: -1, class: outage && "stale" },
      outage && outageWarning(outage, heardAt),
      shown?.page?.lead?.(state),
      cluster && warnings(cluster),
      shown?.missing && h("div.card", empty(shown.missing, h("br"), h("a", { href: "#/" }, "All jobs"))),
      shown?.page?.view(state)));
}

// arrive brings into view what a link has led to.
function arrive(before, route) {
  const turned = before?.query.cursor !== route.query.cursor && document.activeElement.id !== "filter";
  if (before?.page !== route.page || before.job !== route.job || turned) {
    scrollTo(0, 0);
    app.querySelector("main").focus({ preventScroll: true });
  } else if (route.run && before.run !== route.run && !history.state?.inView) {
    app.querySelector(".run")?.scrollIntoView({ block: "nearest" });
  }
}

addEventListener("hashchange", poll);
addEventListener("changed", poll);
// A hidden tab asks for nothing, and so holds none of the browser's few connections.
document.addEventListener("visibilitychange", () => (document.hidden ? suspendFollowing() : poll()));
addEventListener("keydown", (event) => {
  const filter = document.getElementById("filter");
  if (event.key === "/" && filter && !event.target.closest("input, dialog")) {
    event.preventDefault();
    filter.select();
  }
});
resumeAfterLogin();
poll();
