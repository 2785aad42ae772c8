// A lane for each replica, with the runs of the listed jobs along it.

import { refresh } from "./api.js";
import { h } from "./dom.js";
import { instant, number, span, stamp } from "./format.js";
import { card, clipped, empty, endOf, percent, summary, toggle, tone } from "./parts.js";
import { jobOfRun, linkOfRun } from "./route.js";

const minute = 60_000;
const periods = { "2m": 2 * minute, "15m": 15 * minute, "2h": 120 * minute, "24h": 1440 * minute };
const maxRows = 8; // in a lane, for runs at the same time
const rowHeight = 16;
const maxRuns = 3000;

let chosen;
// A poll brings each job's newest runs; keeping earlier ones fills the period.
let seen = new Map();

function remember(jobs) {
  const listed = new Set(jobs.map(({ name }) => name));
  const kept = [...seen.values()].filter((run) => run.finished_at && (listed.has(run.job) || listed.has(jobOfRun(run.id))));
  const fresh = jobs.flatMap(({ recent }) => recent).filter((run) => run.started_at).map((run) => ({ ...run, start: instant(run.started_at) }));
  const runs = [...new Map([...kept, ...fresh].map((run) => [run.id, run])).values()].sort((a, b) => a.start - b.start).slice(-maxRuns);
  seen = new Map(runs.map((run) => [run.id, run]));
  return runs;
}

// fitting is the shortest period that shows a good part of the runs.
function fitting(runs, now) {
  const age = runs.length ? now - (runs.at(-10) ?? runs[0]).start : 0;
  return Object.keys(periods).find((name) => age <= periods[name]) ?? "24h";
}

export function timeline({ cluster, data, now }) {
  const runs = remember(data.jobs);
  const period = chosen ?? fitting(runs, now);
  const from = now - periods[period];
  const byReplica = Map.groupBy(runs.filter((run) => endOf(run, now) > from), (run) => run.replica);
  // Records know a replica by its name, so replicas that share one share a lane.
  const members = Map.groupBy(cluster.replicas, (replica) => replica.name);
  const names = [...members.keys()].sort().concat([...byReplica.keys()].filter((name) => !members.has(name)).sort());

  const tools = [
    h("span.total", number(cluster.replicas.length)),
    data.jobs.length < cluster.jobs_total && h("span.muted.wide", "Runs of the jobs listed below"),
    toggle("Period", Object.keys(periods), period, (name) => { chosen = name; refresh(); }),
  ];
  return card("timeline", "Replicas", tools,
    names.length ? h("div.scroll", names.map((name) => h("div.lane", { key: name },
      h("div.who", h("b", clipped(name)), members.get(name)?.map((replica) => health(replica, cluster, now)) ?? h("span.muted", "left")),
      track(byReplica.get(name) ?? [], from, now)))) : empty("No replica has joined yet."),
    h("div.axis", [4, 3, 2, 1].map((i) => h("span", `${span(periods[period] * i / 4)} ago`)), h("span", "now")));
}

function health(replica, cluster, now) {
  const state = replica.silent ? "silent" : replica.draining ? "draining" : replica.running ? `${number(replica.running)} running` : "idle";
  const title = [
    `Up ${span(now - instant(replica.started_at))}`,
    replica.version && `Version ${replica.version}`,
    `Config ${replica.config_hash}`,
    `Clock ${replica.clock_offset_ms} ms from Redis's`,
    ...Object.entries(replica.labels).map((pair) => pair.join("=")),
  ].filter(Boolean).join("\n");
  return h("span.health.cut", { key: replica.id, class: replica.silent ? "bad" : replica.draining ? "warn" : "good", title },
    state, cluster.drift && [" · ", h("code", replica.config_hash.slice(0, 6))]);
}

// track puts each run in the first row that is free, or else the one free soonest.
function track(runs, from, now) {
  const freeAt = [];
  let crowded = false;
  const placed = runs.map((run) => {
    let row = freeAt.findIndex((time) => time <= run.start);
    if (row < 0 && freeAt.length < maxRows) row = freeAt.push(0) - 1;
    if (row < 0) [row, crowded] = [freeAt.indexOf(Math.min(...freeAt)), true];
    freeAt[row] = Math.max(freeAt[row], endOf(run, now));
    return { run, row };
  });
  // Where bars overlap, a success must not hide a failure.
  placed.sort((a, b) => (b.run.status === "succeeded") - (a.run.status === "succeeded"));

  const height = Math.max(3, freeAt.length) * rowHeight + 12;
  const top = (height - freeAt.length * rowHeight) / 2 + 1;
  const pixels = document.querySelector(".lane > svg")?.clientWidth || innerWidth / 2;
  const bar = ({ run, row }) => {
    const width = Math.max(3 / pixels, (endOf(run, now) - Math.max(from, run.start)) / (now - from));
    const x = Math.min(1 - width, (run.start - from) / (now - from));
    const box = { x: percent(x), y: top + row * rowHeight, width: percent(width), height: rowHeight - 2 };
    const name = !crowded && shorten(jobOfRun(run.id), Math.floor((width * pixels - 8) / 5.6));
    return h("a", { key: run.id, class: tone(run.status), href: linkOfRun(run.id), tabindex: -1 },
      h("title", `${stamp(run.start, undefined, now)} ${summary(run, now)}`),
      h("rect", { ...box, rx: 2 }),
      name && h("svg", box, h("text", { x: 5, y: 10.5 }, name)));
  };
  return h("svg", { "aria-hidden": "true", height },
    [0, 1, 2, 3, 4].map((i) => h("line", { x1: percent(i / 4), x2: percent(i / 4), y2: "100%" })),
    placed.map(bar));
}

// shorten gives nothing where too little of the name would be left to know it by.
const shorten = (name, letters) => (name.length <= letters ? name : letters >= 9 && `${name.slice(0, letters - 5)}…${name.slice(-4)}`);
