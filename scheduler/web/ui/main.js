// The loop: load what the address asks for, draw it, and do so again each second.

import { abandonReads, get } from "./api.js";
import { h, render } from "./dom.js";
import { instant } from "./format.js";
import { resumeAfterLogin, showLogin, topBar, warnings } from "./frame.js";
import * as job from "./job.js";
import { stopFollowing } from "./output.js";
import * as overview from "./overview.js";
import { empty } from "./parts.js";
import { currentRoute } from "./route.js";

const app = document.getElementById("app");
const patience = 4000; // a poll that takes longer is shown as lost contact

let cluster; // the last that Redis answered for
let shown; // {page, route, data, now}, or {route, missing}
let heardAt;
let timer;
let polls = 0;

async function poll() {
  clearTimeout(timer);
  abandonReads();
  const turn = ++polls;
  const began = performance.now();
  const route = currentRoute();
  const page = route.job ? job : overview;

  timer = setTimeout(draw, patience, { title: "Lost contact.", message: "the replica is slow to answer" });
  const loading = page.load(route).then((data) => ({ data }), (error) => ({ error }));
  const head = await get("view/cluster").then((data) => ({ data }), (error) => ({ error }));
  const { data, error } = head.data?.redis.ok ? await loading : head;
  if (turn !== polls) return;
  clearTimeout(timer);

  if (error?.status === 401 || head.error?.status === 403) {
    cluster = shown = heardAt = undefined;
    stopFollowing();
    showLogin(app, error);
    return;
  }
  // A slow answer lengthens the wait, so that open tabs do not add to the trouble.
  if (!document.hidden) timer = setTimeout(poll, Math.min(10_000, Math.max(1000, 4 * (performance.now() - began))));

  if (head.data && !head.data.redis.ok) return draw(redisOutage(head.data));
  if (error && ![400, 403, 404].includes(error.status)) return draw({ title: "Lost contact.", message: error.message });

  const before = shown?.route;
  cluster = head.data;
  heardAt = Date.now();
  shown = error ? { route, missing: error.message } : { page, route, data, now: instant(cluster.now) };
  if (page !== job || error) stopFollowing();
  document.title = [route.job, cluster.namespace, "solocron"].filter(Boolean).join(" · ");
  draw();
  if (before?.job !== route.job || before.query.cursor !== route.query.cursor) {
    scrollTo(0, 0);
    app.querySelector("main").focus({ preventScroll: true });
  } else if (route.run && before.run !== route.run) {
    app.querySelector(".run")?.scrollIntoView({ block: "nearest" });
  }
}

function redisOutage({ replica, redis, jobs }) {
  const running = jobs.length ? ` It still runs ${jobs.slice(0, 10).map(({ name }) => name).join(", ")}${jobs.length > 10 ? " and more" : ""}.` : "";
  return { title: `${replica} cannot reach Redis, and starts nothing.`, message: `${redis.error}.${running}` };
}

function draw(outage) {
  render(app,
    topBar(cluster, !outage),
    h("main", { tabindex: -1, class: outage && "stale" },
      warnings(cluster, outage, heardAt),
      shown?.missing && h("div.card", empty(shown.missing, h("br"), h("a", { href: "#/" }, "All jobs"))),
      shown?.page?.view({ ...shown, cluster })));
}

addEventListener("hashchange", poll);
addEventListener("changed", poll);
// A hidden tab asks for nothing, and so holds none of the browser's few connections.
document.addEventListener("visibilitychange", () => (document.hidden ? stopFollowing() : poll()));
addEventListener("keydown", (event) => {
  const filter = document.getElementById("filter");
  if (event.key === "/" && filter && !event.target.closest("input, dialog")) {
    event.preventDefault();
    filter.select();
  }
});
resumeAfterLogin();
poll();
