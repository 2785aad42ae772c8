// Each pool, with the runs that hold its places and the jobs that wait for one.

import { h } from "./dom.js";
import { instant, number, span } from "./format.js";
import { card, clipped, empty, jobName, meter } from "./parts.js";
import { jobOfRun, linkOfRun } from "./route.js";

export const title = "Pools";

export const offered = (cluster) => cluster.pools.length > 0;

export const load = async () => null; // the cluster's view has them

export const view = ({ cluster, now }) => h("div.pools", h("h1.unseen", title),
  cluster.pools.length ? cluster.pools.map((pool) => h("div", { key: pool.name }, poolCard(pool, now))) : h("div.card", empty("There is no pool that you may see.")));

function poolCard({ name, limit, running, holders, waiting, queue }, now) {
  const holder = (id) => h("li", { key: id }, h("a.name", { href: linkOfRun(id) }, clipped(jobOfRun(id))));
  const waiter = ({ job, since }, i) => h("li", { key: job }, h("span.muted", i + 1), jobName(job), h("span.muted.took", `for ${span(now - instant(since))}`));
  return card("pool", name, h("span.total.tools", `${number(running)} of ${number(limit)} in use`),
    h("div.body", { class: waiting ? "warn" : "busy" },
      meter(running / limit),
      h("div.sides",
        h("div.holders", h("h3", "Running"), holders.length ? h("ul", holders.map(holder)) : h("p.muted", "Nothing")),
        h("div.waiters", h("h3", "Waiting"), queue.length ? h("ol", queue.map(waiter)) : h("p.muted", "Nothing"),
          waiting > queue.length && h("p.muted", `And ${number(waiting - queue.length)} more.`)))));
}
