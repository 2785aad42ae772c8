// The bar at the top of every page.

import { pause } from "./controls.js";
import { h } from "./dom.js";
import { logOut } from "./login.js";
import { brand } from "./parts.js";
import { pageLink } from "./route.js";

// topBar has a tab for each of the pages that the cluster gives a use for.
export function topBar({ cluster, live, pages, route }) {
  const tab = ([name, { title }]) => h("a", { key: name, href: pageLink(name === "jobs" ? "" : name), "aria-current": name === route?.page && "page" }, title);
  return h("header.top",
    brand(),
    cluster && h("span.namespace.cut", { title: "Namespace" }, cluster.namespace),
    cluster && h("nav.tabs", { "aria-label": "Sections" }, Object.entries(pages).filter(([, { offered }]) => offered?.(cluster) ?? true).map(tab)),
    h("span.contact", { class: live ? "good" : "bad" },
      live ? ["Live", h("span.wide", ` via ${cluster.replica} · Redis ${cluster.redis.mode}`)] : "Not live"),
    cluster?.can_control && !cluster.pause && h("button", { key: "pause", onclick: () => pause() }, "Pause all"),
    cluster?.login && h("button", { key: "logout", title: cluster.login.name, onclick: logOut },
      "Log out", cluster.login.read_only && h("span.wide", " (read-only)")));
}
