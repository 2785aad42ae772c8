// The fields that several dialogs have: a job's params, and times.

import { field } from "./dialog.js";
import { fromWallTime, instant, wallTime } from "./format.js";

// paramFields leaves patterns to the replica, whose dialect is not the browser's.
export const paramFields = ({ params = {} }, given = {}) => Object.entries(params).map(([name, param]) => {
  const value = Object.hasOwn(given, name) ? given[name] : param.default ?? "";
  return field({
    caption: param.required ? `${name} (required)` : name,
    name: `param.${name}`,
    value,
    required: param.required,
    choices: param.choices && [...new Set([...(param.choices.includes(value) ? [] : [value]), ...param.choices])],
    lines: value.includes("\n") && 3,
    hint: [param.description, param.pattern && `Must match ${param.pattern}`].filter(Boolean).join(" · "),
  });
});

// readParams leaves out the defaults that nobody chose, so that they go on following the config.
export const readParams = ({ params = {} }, values, given = {}) => Object.fromEntries(Object.keys(params)
  .map((name) => [name, values[`param.${name}`]])
  .filter(([name, value]) => Object.hasOwn(given, name) || value !== (params[name].default ?? "")));

export const timeField = ({ time, zone, ...rest }) => field({ type: "datetime-local", step: time && 1, max: "9999-12-31T00:00", value: time && wallTime(time, zone), ...rest });

// readTime gives RFC 3339, or nothing. A time that was not edited stays exactly as it was.
export function readTime(text, zone, before) {
  if (before && instant(`${text}Z`) === instant(`${wallTime(before, zone)}Z`)) return before;
  return text ? fromWallTime(text, zone) : undefined;
}
