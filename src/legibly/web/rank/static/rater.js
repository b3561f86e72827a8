// The rater's loop: show a pair, send the answer, show the next.

import { call } from "./api.js";
import { join } from "./join.js";
import { $, count, element, pause } from "./page.js";
import { Viewer } from "./viewer.js";

const DOUBLE_TAP_MS = 200; // a second tap this soon was meant for the pair before
const IDLE_POLL_MS = 5000;
const PAN_STEP_PX = 80;

const choiceButtons = [...document.querySelectorAll("[data-choice]")];
const viewer = new Viewer($("stage"), (side) => tapped(["left", "right"][side]), showView);
let base;
let turn;
let images = new Map();
let shownAt = 0;
let busy = false;
let carryOn = false;
let idleTimer;

/** Resolves to the decoded image, or to null if it cannot be had now. */
function load(path) {
  const image = element("img", { src: path, draggable: false });
  return image.decode().then(
    () => image,
    () => (image.naturalWidth ? image : null), // decode() also gives up on very large images
  );
}

async function act(action, body) {
  if (busy) return;
  busy = true;
  clearTimeout(idleTimer);
  $("rate").ariaBusy = "true";
  try {
    turn = await call("POST", `${base}/${action}`, body).catch((error) => {
      if (error.status === 403) throw error;
      $("toast").replaceChildren(element("span", {}, `Not counted. ${error.message}`));
      return call("POST", `${base}/next`);
    });
    for (let tries = 1; !(await present()); tries++) {
      if (tries === 3) {
        $("toast").replaceChildren(element("span", {}, "An image will not load. Tell the owner."));
      }
      images.clear();
      await pause(1000);
      turn = await call("POST", `${base}/next`);
    }
  } catch (error) {
    refuse(error);
  }
  busy = false;
  $("rate").ariaBusy = "false";
}

async function present() {
  const message = interruption();
  if (!message) {
    const sides = [turn.pair.left, turn.pair.right];
    const loaded = await Promise.all(sides.map((path) => images.get(path) ?? load(path)));
    if (loaded.includes(null)) return false;
    images = new Map([
      ...turn.preload.map((path) => [path, images.get(path) ?? load(path)]),
      ...sides.map((path, side) => [path, loaded[side]]),
    ]);
    [loaded[0].alt, loaded[1].alt] = ["First image of the pair", "Second image of the pair"];
    showMessage(null);
    viewer.show(loaded);
    shownAt = performance.now();
    $("spoken").textContent = `Pair ${turn.answers + 1}. ${turn.question}`;
  } else {
    showMessage(message);
    if (!message.canCarryOn) idleTimer = setTimeout(() => act("next"), IDLE_POLL_MS);
  }
  document.title = $("question").textContent = turn.question;
  $("tally").textContent = `${turn.rater} · ${count(turn.answers, "answer")}`;
  $("progress").value = turn.progress ?? 0;
  $("undo").disabled = !turn.last_answer;
  $("rate").dataset.pair = message ? "" : turn.pair.id;
  $("rate").classList.toggle("graded", turn.choices.includes("much_left"));
  for (const button of choiceButtons) button.hidden = !turn.choices.includes(button.dataset.choice);
  return true;
}

function interruption() {
  const ascending = (sides) => sides.sort((a, b) => a - b);
  const needed = ascending(turn.min_screen.split("x").map(Number));
  const have = ascending([screen.width, screen.height]);
  if (needed.some((side, index) => have[index] < side)) {
    const text = `So that everyone sees the images alike, it takes at least ${turn.min_screen}.`;
    return {
      title: "This screen is too small",
      text: `${text} Open this page's link on a larger one.`,
    };
  }
  if (!turn.pair)
    return { title: turn.answers ? "Thank you" : "Nothing to do yet", text: turn.waiting };
  if (turn.progress === 1 && !carryOn) {
    const text = "The campaign has enough answers. More would make it more exact still.";
    return { title: "Thank you", text, canCarryOn: true };
  }
  return null;
}

function showMessage(message) {
  $("rate").hidden = false;
  $("message").hidden = !message;
  $("stage").hidden = $("answers").hidden = $("view").hidden = Boolean(message);
  $("message-title").textContent = message?.title ?? "";
  $("message-text").textContent = message?.text ?? "";
  $("carry-on").hidden = !message?.canCarryOn;
}

function refuse(error) {
  showMessage({
    title: "This link does not work",
    text: "Ask the campaign's owner for a new one.",
  });
  $("undo").hidden = true;
  if (!error.status) throw error;
}

function showView(magnification, truePixels, fitted) {
  $("zoom").textContent = `${Math.round(100 * magnification)}%`;
  $("true-pixels").ariaPressed = String(truePixels);
  $("fit").ariaPressed = String(fitted && !truePixels);
  $("rate").classList.toggle("stacked", viewer.stacked);
}

function answer(choice) {
  if (!$("rate").dataset.pair || !turn.choices.includes(choice)) return;
  const seconds = Math.round(performance.now() - shownAt) / 1000;
  const screenSize = [screen.width, screen.height];
  const button = choiceButtons.find((each) => each.dataset.choice === choice);
  if (!busy) button.animate([{ background: "#fff", color: "#000" }, {}], 300);
  act("answers", { pair: turn.pair.id, choice, seconds, screen: screenSize });
}

function tapped(choice) {
  if (performance.now() - shownAt > DOUBLE_TAP_MS) answer(choice);
}

function undo() {
  if (turn?.last_answer) act("undo", { pair: turn.last_answer });
}

function onKey(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if ($("rate").hidden || $("help").open || event.altKey) return;
  if ((event.ctrlKey || event.metaKey) && key !== "z") return;
  const much = event.shiftKey && turn.choices.includes("much_left") ? "much_" : "";
  const once = {
    ArrowLeft: () => answer(`${much}left`),
    ArrowRight: () => answer(`${much}right`),
    ArrowUp: () => viewer.stacked && answer(`${much}left`),
    ArrowDown: () => answer(viewer.stacked ? `${much}right` : "same"),
    e: () => answer("same"),
    s: () => answer("skip"),
    z: undo,
    Backspace: undo,
    "?": () => $("help").showModal(),
  }[key];
  const repeating = {
    "+": $("zoom-in").onclick,
    "=": $("zoom-in").onclick,
    "-": $("zoom-out").onclick,
    0: $("fit").onclick,
    1: $("true-pixels").onclick,
    i: () => viewer.pan(0, PAN_STEP_PX),
    j: () => viewer.pan(PAN_STEP_PX, 0),
    k: () => viewer.pan(0, -PAN_STEP_PX),
    l: () => viewer.pan(-PAN_STEP_PX, 0),
  }[key];
  if (once || repeating) event.preventDefault();
  (event.repeat ? repeating : (once ?? repeating))?.();
}

for (const button of choiceButtons) button.onclick = () => tapped(button.dataset.choice);
$("undo").onclick = undo;
$("zoom-in").onclick = () => viewer.zoomBy(1.5);
$("zoom-out").onclick = () => viewer.zoomBy(1 / 1.5);
$("fit").onclick = () => viewer.reset(false);
$("true-pixels").onclick = () => viewer.reset(true);
$("show-help").onclick = () => $("help").showModal();
$("carry-on").onclick = () => {
  carryOn = true;
  act("next");
};
addEventListener("keydown", onKey);

try {
  const [, kind, token] = location.pathname.split("/");
  base = `/api/rater/${kind === "join" ? await join(token) : token}`;
  act("next");
} catch (error) {
  refuse(error);
}
