// Times, durations and counts in words. Instants are in milliseconds.

export const day = 86_400_000;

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

export function bytes(n) {
  const power = Math.min(3, Math.floor(Math.log2(n || 1) / 10));
  const amount = n / 1024 ** power;
  return `${+amount.toFixed(amount < 10 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

// sentence is for the replica's own words. What a person wrote is shown as it is.
export const sentence = (text) => text && text[0].toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");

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

// wallTime is what the clocks of a zone show, in the form of a datetime-local input.
export const wallTime = (time, zone) => rfc3339(time, zone).slice(0, 19);

// fromWallTime is its reverse. A time that comes twice is the first, and one that is left out moves forward.
export function fromWallTime(text, zone) {
  const asUTC = instant(`${text}Z`);
  const [early, late] = [-day, day].map((step) => asUTC - (instant(`${wallTime(asUTC + step, zone)}Z`) - (asUTC + step)));
  return rfc3339([early, late].find((time) => wallTime(time, zone).startsWith(text)) ?? early, zone);
}

const offset = (time, zone) => `UTC${rfc3339(time, zone).slice(19).replace(/Z|:00$/, "").replace(/([+-])0/, "$1")}`;

const months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

// stamp is "25 Dec 02:30:00 UTC+1", with the year if that is not the present one.
// The offset tells apart the two 02:00 of an autumn night.
export function stamp(time, zone, now) {
  const [year, month, date, hours] = wallTime(time, zone).split(/[-T]/);
  return `${+date} ${months[month - 1]}${+year === new Date(now).getFullYear() ? "" : ` ${year}`} ${hours} ${offset(time, zone)}`;
}
