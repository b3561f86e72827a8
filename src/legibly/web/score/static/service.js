// Talking to the scoring service.

import { pause, Refusal } from "./page.js";

const token = new URLSearchParams(location.search).get("token")?.replaceAll(" ", "+");
const headers = token ? { authorization: `Bearer ${token}` } : {};
const BUSY_TRIES = 30;

export class Busy extends Refusal {}

export async function sendOnce(path, body, signal) {
  const reply = await fetch(path, { method: "POST", headers, body, signal });
  if (reply.ok) return reply;
  const { detail = reply.statusText || "the request failed" } = await reply
    .json()
    .catch(() => ({}));
  const refusal = new (reply.status === 503 ? Busy : Refusal)(reply.status, detail);
  throw Object.assign(refusal, { waitMs: 1000 * (reply.headers.get("retry-after") ?? 1) });
}

/** Send a file, and wait for a turn if the service is busy. */
export async function send(path, body, signal) {
  for (let tries = 1; ; tries++) {
    try {
      return await sendOnce(path, body, signal);
    } catch (error) {
      if (!(error instanceof Busy) || tries === BUSY_TRIES) throw error;
      await pause(error.waitMs);
    }
  }
}

export const score = async (file, signal) => (await send("/score", file, signal)).json();
export const explain = (error) =>
  error instanceof TypeError || error.name === "AbortError"
    ? "The server cannot be reached"
    : error.message;
