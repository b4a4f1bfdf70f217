// The HTTP API client, and the open day's most recent summary.

export const day = { name: "", version: "", pages: 0 };

export const buildDayUrl = (path = "") => `/api/days/${encodeURIComponent(day.name)}${path}`;

export async function sendRequest(url, body, method = body ? "POST" : "GET") {
  const options = body
    ? { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) }
    : {};
  const response = await fetch(url, { method, ...options }).catch(() => {
    throw new Error(
      "The server has stopped, so nothing more is saved. Run courtscribe review again.",
    );
  });
  if (!response.ok) {
    throw Object.assign(new Error((await response.json()).error), { status: response.status });
  }
  return response;
}

export const fetchJson = async (...request) => (await sendRequest(...request)).json();

// Rejects a response for another version of the day, whose turn and word indices would be wrong.
export async function fetchDayJson(path, body) {
  const result = await fetchJson(buildDayUrl(path), body);
  if (result.version && result.version !== day.version) {
    throw Object.assign(new Error("The day was changed elsewhere, and has been reloaded."), {
      status: 409,
    });
  }
  return result;
}
