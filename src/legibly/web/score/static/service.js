// Talking to the scoring service.

import { pause, Refusal } from "./page.js";

const token = new URLSearchParams(location.search).get("token");
const headers = token ? { authorization: `Bearer ${token}` } : {};
const BUSY_TRIES = 30;

export class Busy extends Refusal {}

export async function sendOnce(path, body) {
  const reply = await fetch(path, { method: "POST", headers, body });
  if (reply.ok) return reply;
  const { detail = reply.statusText || "the request failed" } = await reply
    .json()
    .catch(() => ({}));
  const refusal = new (reply.status === 503 ? Busy : Refusal)(reply.status, detail);
  throw Object.assign(refusal, { waitMs: 1000 * (reply.headers.get("retry-after") ?? 1) });
}

/** Send a file, and wait for a turn if the service is busy. */
export async function send(path, body) {
  for (let tries = 1; ; tries++) {
    try {
      return await sendOnce(path, body);
    } catch (error) {
      if (!(error instanceof Busy) || tries === BUSY_TRIES) throw error;
      await pause(error.waitMs);
    }
  }
}

export const score = async (file) => (await send("/score", file)).json();
export const explain = (error) =>
  error instanceof TypeError ? "The server cannot be reached" : error.message;
