// Talking to the server, for both pages.

const TIMEOUT_MS = 10000;

export const $ = (id) => document.getElementById(id);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** The server said no, and asking again will not help. */
export class Refusal extends Error {
  constructor(status, detail) {
    super(detail[0].toUpperCase() + detail.slice(1));
    this.status = status;
    this.detail = detail;
  }
}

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

/** Build an element. Children that are strings stay text, whatever they hold. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
