// What both pages do: follow the station's news, and show its progress and its prompt.

import { $, pause } from "./page.js";

let shownPrompt = null;

export function say(text) {
  shownPrompt = null;
  if ($("text").textContent !== text) $("text").textContent = text;
  $("choices").replaceChildren();
}

export function post(path, value = {}) {
  const headers = { "content-type": "application/json" };
  return fetch(path, { method: "POST", headers, body: JSON.stringify(value) });
}

function showPrompt(prompt) {
  if (prompt.id === shownPrompt) return;
  say(prompt.text);
  shownPrompt = prompt.id;
  for (const [index, choice] of prompt.choices.entries()) {
    const button = document.createElement("button");
    button.textContent = choice;
    button.classList.toggle("primary", index === 0);
    // A lost answer leaves the prompt standing, so there is nothing to undo.
    button.onclick = () => post("answer", { prompt: prompt.id, choice }).catch(() => {});
    $("choices").append(button);
  }
}

function show({ done, total, shot, prompt, ending }) {
  $("bar").value = total ? done / total : 0;
  const place = shot ? ` · document ${shot.document}, light ${shot.light}` : "";
  $("progress").textContent = `${done} of ${total}${place}`;
  if (ending) say(ending);
  else if (prompt) showPrompt(prompt);
  else say(shot ? `Next: ${shot.phone}, pose ${shot.pose}, blur ${shot.blur}.` : "Waiting.");
}

// Polls until the link is refused, and outlasts a server that is restarted. While `ready` gives
// false the page stays silent, which the station takes for a phone that has dropped out.
export async function follow(onNews, query = {}, ready = async () => true) {
  let news = { version: 0 };
  for (;;) {
    if (!(await ready())) {
      await pause(1000);
      continue;
    }
    try {
      const search = new URLSearchParams({ ...query, seen: news.version });
      const reply = await fetch(`news?${search}`, { signal: AbortSignal.timeout(10_000) });
      if ([403, 409].includes(reply.status)) return say((await reply.json()).detail);
      if (!reply.ok) throw new Error(reply.statusText);
      news = await reply.json();
    } catch {
      if (!news.ending) say("The connection is lost. Trying again…");
      await pause(500);
      continue;
    }
    show(news);
    onNews(news);
  }
}
