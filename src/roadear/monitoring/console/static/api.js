// Addresses are relative, so that a reverse proxy can serve the console under any path.

const TIMEOUT_MS = 15000;

export const eventPath = (id) => `events/${encodeURIComponent(id)}`;

/** The response, if it is a success. An error has the server's reason, and its `status` where it answered. */
export async function request(method, path, body) {
  const response = await fetch(`api/${path}`, {
    method,
    headers: body && { "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new Error("the server does not answer");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? `the server answered ${response.status}`), { status: response.status });
}

export const get = async (path) => (await request("GET", path)).json();
export const post = async (path, body) => (await request("POST", path, body)).json();
