// Times, durations and counts in words. Instants are in milliseconds.

export const instant = (text) => Date.parse(text);

export const number = (n) => n.toLocaleString("en");

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

export const label = (status) => status.replace("_", " ");

// span gives the two largest units, as in "2h 5m".
export function span(ms) {
  const s = Math.max(0, Math.round(ms / 1000));
  const parts = [[Math.floor(s / 86400), "d"], [Math.floor(s / 3600) % 24, "h"], [Math.floor(s / 60) % 60, "m"], [s % 60, "s"]];
  const first = parts.findIndex(([n]) => n);
  return first < 0 ? "0s" : parts.slice(first, first + 2).filter(([n]) => n).map((part) => part.join("")).join(" ");
}

export function preciseSpan(ms) {
  if (ms < 1000) return `${Math.max(0, Math.round(ms))}ms`;
  return ms < 10_000 ? `${+(ms / 1000).toFixed(1)}s` : span(ms);
}

export const ago = (text, now) => (now - instant(text) < 1000 ? "just now" : `${span(now - instant(text))} ago`);

export const until = (text, now) => (instant(text) - now < 500 ? "now" : `in ${span(instant(text) - now)}`);

const formats = new Map();

function formatIn(timeZone) {
  const two = "2-digit";
  const options = { year: "numeric", month: two, day: two, hour: two, minute: two, second: two, hourCycle: "h23", timeZoneName: "longOffset" };
  try {
    return new Intl.DateTimeFormat("en", { ...options, timeZone });
  } catch {
    return new Intl.DateTimeFormat("en", { ...options, timeZone: "UTC" }); // a zone newer than the browser
  }
}

// rfc3339 writes an instant in a zone, or with none given, in the browser's.
export function rfc3339(time, zone) {
  if (!formats.has(zone)) formats.set(zone, formatIn(zone));
  const p = Object.fromEntries(formats.get(zone).formatToParts(new Date(time)).map(({ type, value }) => [type, value]));
  return `${p.year}-${p.month}-${p.day}T${p.hour}:${p.minute}:${p.second}${p.timeZoneName.slice(3).replace("+00:00", "") || "Z"}`;
}

export const clock = (time, zone) => rfc3339(time, zone).slice(11, 19);

export const offset = (time, zone) => `UTC${rfc3339(time, zone).slice(19).replace(/Z|:00$/, "").replace(/([+-])0/, "$1")}`;

const months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

// stamp is "25 Dec 02:30:00", with the year if that is not the present one.
export function stamp(time, zone, now) {
  const [year, month, day, hours] = rfc3339(time, zone).slice(0, 19).split(/[-T]/);
  return `${+day} ${months[month - 1]}${+year === new Date(now).getFullYear() ? "" : ` ${year}`} ${hours}`;
}
