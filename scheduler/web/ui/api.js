// Calls to the replica that served the page. Every address is relative, so the
// dashboard works under any prefix.

const timeout = 12_000; // a little longer than the replica waits for Redis

// An APIError has the status 0 if no replica answered.
export class APIError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// path`jobs/${name}` escapes each value.
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

// withQuery leaves out the parameters that are empty.
export function withQuery(address, parameters) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return query ? `${address}?${query}` : address;
}

export async function send(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new APIError(0, "the replica does not answer");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw error ? new APIError(response.status, error) : new APIError(0, `a proxy answers ${response.status} for the replica`);
}

async function call(address, options) {
  const response = await send(address, options);
  return response.json().catch(() => {
    throw new APIError(0, "the answer was cut short, or is not the replica's");
  });
}

let reads = new AbortController();

export const get = (address, query = {}) => call(withQuery(address, query), { signal: AbortSignal.any([AbortSignal.timeout(timeout), reads.signal]) });

// abandonReads spares the replica the work for an address that the user has left.
export function abandonReads() {
  reads.abort();
  reads = new AbortController();
}

// orNull is for catch, where a thing may well be gone.
export const orNull = (error) => (error.status === 404 ? null : Promise.reject(error));

// request is not abandoned, so it serves dialogs.
export const request = (method, address, body, patience = timeout) =>
  call(address, { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body), signal: AbortSignal.timeout(patience) });

export const post = (address, body = {}) => request("POST", address, body);

// refresh has the page loaded and drawn at once.
export const refresh = () => dispatchEvent(new Event("changed"));
