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

async function call(address, options, ...signals) {
  const response = await send(address, { ...options, signal: AbortSignal.any([AbortSignal.timeout(timeout), ...signals]) });
  return response.json().catch(() => {
    throw new APIError(0, "the answer was cut short, or is not the replica's");
  });
}

let reads = new AbortController();

export const get = (address, query = {}) => call(withQuery(address, query), {}, reads.signal);

// abandonReads spares the replica the work for an address that the user has left.
export function abandonReads() {
  reads.abort();
  reads = new AbortController();
}

export const post = (address, body = {}) =>
  call(address, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
