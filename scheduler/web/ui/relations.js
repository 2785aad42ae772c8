// A picture of the jobs that follow or need each other, with each one's state.

import { get } from "./api.js";
import { h } from "./dom.js";
import { number } from "./format.js";
import { arrange, groups } from "./layout.js";
import { badge, card, clipped, empty, outcome, reason, tone } from "./parts.js";
import { jobLink, pageLink } from "./route.js";

export const title = "Relations";

export const load = ({ query: { job } }) => get("view/graph", { job });

const kinds = { then: "after a success of", needs: "needs", on_failure: "after a failure of" };

// In pixels: a job's box, and the distance from one column or row to the next.
const box = { width: 190, height: 58 };
const pitch = { x: 260, y: 76 };

export function view({ route: { query }, data: { nodes, edges, nodes_total }, now }) {
  const jobs = new Map(nodes.map((job) => [job.name, job]));
  const sample = (kind) => h("span", h("svg", { width: 28, height: 8, "aria-hidden": "true" }, h("path", { class: kind, d: "M0 4H28" })), kind);
  return card("relations", query.job ? `Relations of ${query.job}` : "Relations",
    [query.job && h("a", { href: pageLink("relations") }, "Show all"), h("div.legend.muted.tools", Object.keys(kinds).map(sample))],
    groups(edges).map((group) => picture(arrange(group), jobs, query.job, now)),
    !edges.length && empty("No job here has then, on_failure or needs."),
    nodes_total > nodes.length && empty(`And ${number(nodes_total - nodes.length)} more jobs. A job's page leads to those around it.`));
}

function picture({ jobs: places, routes, columns, rows }, jobs, chosen, now) {
  const size = { width: (columns - 1) * pitch.x + box.width, height: rows * pitch.y };
  const into = Map.groupBy(routes, ({ to }) => to);
  const node = ({ name, column, row }) => {
    const job = jobs.get(name);
    const last = job.failure ?? job.last_run;
    return h("a.node", {
      key: name, href: jobLink(name), class: job.failure ? "bad" : tone(job.state), title: reason(job, now), "aria-current": name === chosen && "true",
      style: pixels({ ...box, left: column * pitch.x, top: row * pitch.y - box.height / 2 }),
    },
    h("b", clipped(name)),
    h("span.line", badge(job.state), last && h("span.outcome.cut", { class: tone(last.status) }, outcome(last))),
    h("span.unseen", into.get(name)?.map(({ kind, from }) => `; ${kinds[kind]} ${from}`)));
  };
  return h("div.picture", { key: places[0].name },
    h("div", { style: pixels(size) }, h("svg", { ...size, "aria-hidden": "true" }, routes.map(arrow)), places.map(node)));
}

const pixels = (lengths) => Object.fromEntries(Object.entries(lengths).map(([name, length]) => [name, `${length}px`]));

// An arrow of a failure runs a little lower, so that it shows beside one of a success.
function arrow({ kind, stops }) {
  const y = ({ row }) => row * pitch.y + (kind === "on_failure" ? 10 : 0);
  const gap = pitch.x - box.width;
  const curves = stops.slice(1).map((stop, i) => {
    const x = stop.column * pitch.x;
    return `H${x - gap}C${x - gap / 2} ${y(stops[i])} ${x - gap / 2 - 8} ${y(stop)} ${x - 8} ${y(stop)}`;
  });
  const [start, end] = [stops[0], stops.at(-1)];
  return h("g", { class: kind },
    h("path", { d: `M${start.column * pitch.x + box.width} ${y(start)}${curves.join("")}` }),
    h("path.head", { d: `M${end.column * pitch.x} ${y(end)}l-8 -4v8z` }));
}
