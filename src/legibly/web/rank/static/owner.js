// The owner's page: keep the overview fresh, and pass on what the owner asks for.

import { call } from "./api.js";
import { draw } from "./dashboard.js";
import { $, count, element, pause } from "./page.js";

const PAGE_SIZE = 42;
const POLL_MS = 2000;
const MAX_UPLOAD_BYTES = 100 * 2 ** 20;

const base = `/api${location.pathname}`;
const form = $("settings").elements;
let page = 0;
let drawn = "";
let requests = 0;

const actions = {
  thumbnail: (number) => `${base}/images/${number}`,
  remove: (number, removed) => change(`images/${number}`, { removed }),
  exclude: (number, excluded) => change(`raters/${number}`, { excluded }),
  async copy(path, button) {
    const link = location.origin + path;
    // Browsers offer the clipboard only on HTTPS and on this computer.
    if (!navigator.clipboard) return prompt("Copy this link", link);
    await navigator.clipboard.writeText(link);
    button.textContent = "Copied";
    await pause(1500);
    button.textContent = "Copy link";
  },
};

async function refresh() {
  const request = ++requests;
  const merge = $("merge").hidden ? "" : `merge=${$("merge").value}`;
  const query = `${merge}&offset=${page * PAGE_SIZE}&limit=${PAGE_SIZE}`;
  const overview = await call("GET", `${base}/overview?${query}`, undefined, 0);
  if (request !== requests || JSON.stringify(overview) === drawn) return;
  if (!drawn) setUp(overview);
  drawn = JSON.stringify(overview);
  $("export-ranking").href = `${base}/ranking.csv?${merge}`;
  drawPager(overview.status.images);
  draw(overview, actions);
}

function setUp({ settings, rater_link }) {
  const insertion = settings.method === "insertion";
  const local = ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);
  $("content").hidden = $("actions").hidden = false;
  $("merge").hidden = form.lists.parentElement.hidden = !insertion;
  form.target.parentElement.hidden = insertion;
  for (const name of ["lists", "target", "min_screen"]) form[name].value = settings[name];
  $("export-answers").href = `${base}/answers.csv`;
  $("rater-link").href = rater_link;
  $("copy-link").onclick = (event) => actions.copy(rater_link, event.target);
  Object.assign($("code"), { hidden: local, src: `${base}/rater-link.svg` });
  $("reach").textContent = local
    ? "The link works on this computer only. For tablets, serve with the option --host 0.0.0.0."
    : "Scan the code, or send the link.";
}

function drawPager(images) {
  const pages = Math.ceil(images / PAGE_SIZE);
  const options = Array.from({ length: pages }, (_, at) => {
    return new Option(`${at * PAGE_SIZE + 1}–${Math.min(images, (at + 1) * PAGE_SIZE)}`, at);
  });
  if ($("page").lastChild?.text !== options.at(-1)?.text) $("page").replaceChildren(...options);
  $("page").value = page;
  $("pager").hidden = pages < 2;
  $("earlier").disabled = page === 0;
  $("later").disabled = page >= pages - 1;
  if (page && page >= pages) turnTo(0);
}

function turnTo(number) {
  page = Math.max(0, number);
  refresh();
}

function tell(text, tone = "") {
  return $("notes").appendChild(element("p", { className: `card ${tone}` }, text));
}

async function change(path, body) {
  try {
    await call("PATCH", `${base}/${path}`, body);
  } catch (error) {
    tell(error.message, "bad").scrollIntoView();
    return false;
  }
  await refresh();
  return true;
}

async function upload(files) {
  $("notes").replaceChildren();
  const summary = tell("");
  let added = 0;
  for (const [index, file] of files.entries()) {
    summary.textContent = `Uploading ${index + 1} of ${files.length}…`;
    try {
      // A refusal in mid-upload, or a dropped folder, would look like a lost connection.
      if (file.size > MAX_UPLOAD_BYTES) throw new Error("larger than 100 MB");
      const content = new Blob([await file.arrayBuffer()]);
      const path = `${base}/images?name=${encodeURIComponent(file.name)}`;
      added += (await call("POST", path, content, 0)).added;
    } catch (error) {
      tell(error.detail ?? `${file.name}: ${error.message}`, "bad");
    }
  }
  summary.textContent = `Added ${count(added, "image")}.`;
  $("files").value = "";
  await refresh();
}

$("add").onclick = () => $("files").click();
$("files").onchange = () => upload([...$("files").files]);
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop" && event.dataTransfer.files.length) upload([...event.dataTransfer.files]);
  });
}
$("merge").onchange = () => turnTo(page);
$("page").onchange = () => turnTo(Number($("page").value));
$("earlier").onclick = () => turnTo(page - 1);
$("later").onclick = () => turnTo(page + 1);
$("settings").oninput = () => $("saved").replaceChildren();
$("settings").onsubmit = async (event) => {
  event.preventDefault();
  const [lists, target] = [form.lists.valueAsNumber, form.target.valueAsNumber];
  const saved = await change("settings", { lists, target, min_screen: form.min_screen.value });
  $("saved").textContent = saved ? "Saved" : "";
};

try {
  for (;;) {
    const started = performance.now();
    if (!document.hidden || !drawn) await refresh();
    await pause(POLL_MS + 4 * (performance.now() - started)); // a large campaign is asked less often
  }
} catch (error) {
  $("question").textContent = error.message;
}
