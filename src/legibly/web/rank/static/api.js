// Talking to the server, for both pages.

import { $, pause, Refusal } from "./page.js";

const TIMEOUT_MS = 10000;

/** Send a JSON value or a file, and try again until the server answers: it ignores repeats. */
export async function call(method, path, body, timeoutMs = TIMEOUT_MS) {
  const isFile = body instanceof Blob;
  for (let waitMs = 250; ; waitMs = Math.min(2 * waitMs, 4000)) {
    try {
      const reply = await fetch(path, {
        method,
        body: isFile ? body : JSON.stringify(body),
        headers: { "content-type": isFile ? "application/octet-stream" : "application/json" },
        signal: timeoutMs ? AbortSignal.timeout(timeoutMs) : null,
      });
      if (reply.status < 500) {
        const value = reply.status === 204 ? null : await reply.json();
        $("offline").hidden = true;
        if (reply.ok) return value;
        throw new Refusal(reply.status, value.detail);
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    $("offline").hidden = false;
    await pause(waitMs);
  }
}
