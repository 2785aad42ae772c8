// Who did what, newest first.

import { get } from "./api.js";
import { h } from "./dom.js";
import { label, stamp } from "./format.js";
import { pager } from "./paging.js";
import { card, clipped, empty, jobName, table } from "./parts.js";
import { linkOfRun, pageLink } from "./route.js";

export const title = "Audit";

export const load = ({ query: { job, by, action, cursor } }) => get("api/v1/audit", { limit: 50, job, by, action, cursor });

export function view({ route: { query }, data, now }) {
  const link = (changes) => pageLink("audit", { ...query, cursor: "", ...changes });
  const filters = ["job", "by", "action"].filter((name) => query[name]);
  const remover = (name) => h("a.button", { key: name, href: link({ [name]: "" }), title: "Remove this filter" }, `${name}: ${query[name]} ×`);
  const row = ({ time, by, action, job, key, lock, run_id, detail, replica }) => h("tr",
    h("td", h("time", { datetime: time, title: `On ${replica}` }, stamp(time, undefined, now))),
    h("td.beside", by ? h("a", { href: link({ by }), title: "Only this one's" }, by) : h("span.muted", "unknown")),
    h("td", h("a", { href: link({ action }), title: "Only this action" }, label(action))),
    h("td.beside", job ? jobName(key ? `${job}@${key}` : job) : lock ? clipped(lock) : h("span.muted", "the cluster")),
    h("td.muted.whole", detail, run_id && [detail && " · ", h("a", { href: linkOfRun(run_id) }, "the run")]));
  return card("audit", "Audit trail", filters.length > 0 && h("div.controls.tools", filters.map(remover)),
    data.entries.length ? table(["Time", "By", "Action", "On", "Detail"], data.entries.map(row))
      : empty(data.next_cursor ? "Nothing on this page matches. The next has older entries." : "There is no entry."),
    pager(query.cursor, data, (cursor) => link({ cursor })));
}
