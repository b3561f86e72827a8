// The viewfinder: scores the newest preview frame, shows one hint, and takes the photo by itself.

import { Camera } from "./camera.js";
import { label } from "./dom.js";
import { clearMarks, drawMarks } from "./marks.js";
import { $, pause } from "./page.js";
import { forget, remember } from "./pending.js";
import { Busy, explain, score, sendOnce } from "./service.js";

const FRAME_PX = 1440; // Along the longer side. The scorer needs letters of about 5 pixels.
const STEADY_MS = 700;
const STEADY_FRAMES = 4;
const MOST_DRIFT = 0.02; // Of the frame's size, while the frames count as steady.
const HINT_FRAMES = 3; // A new hint must hold for so many frames, or it would flicker.
const STALE_MS = 50;
const FRAME_TIMEOUT_MS = 4000;
const STILL_TIMEOUT_MS = 60_000;
const RETAKES = 2;

const camera = new Camera($("preview"));
const canvas = document.createElement("canvas");

function say(hint) {
  if ($("hint").textContent !== hint) $("hint").textContent = hint;
}

function clear(hint) {
  say(hint);
  clearMarks($("overlay"));
  $("viewfinder").classList.remove("ready");
  $("steady").value = 0;
}

/** One opening of the camera. The shutter and Close do not wait for the server. */
class Session {
  isOpen = true;
  shutterPressed = false;
  isAutomatic = true;

  request(timeoutMs) {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), timeoutMs);
    this.latest = controller;
    return controller.signal;
  }

  end(how) {
    Object.assign(this, how);
    this.latest?.abort();
  }
}

async function newestFrame() {
  const time = performance.now();
  const { videoWidth, videoHeight } = camera.video;
  const scale = Math.min(1, FRAME_PX / Math.max(videoWidth, videoHeight));
  [canvas.width, canvas.height] = [Math.round(scale * videoWidth), Math.round(scale * videoHeight)];
  const context = canvas.getContext("2d", { alpha: false });
  context.imageSmoothingQuality = "medium"; // The default skips pixels, which looks sharp.
  context.drawImage(camera.video, 0, 0, canvas.width, canvas.height);
  const jpeg = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.88));
  return { jpeg, time, encodingMs: performance.now() - time };
}

// One request at a time, so a slow link skips frames. The next frame is encoded while the reply is
// on its way, timed to be ready as it comes, and thrown away if it has had to wait.
async function* judgedFrames(session) {
  let [frame, replyMs] = [await newestFrame(), 0];
  for (;;) {
    if (performance.now() > frame.time + frame.encodingMs + STALE_MS) frame = await newestFrame();
    const sent = performance.now();
    const reply = sendOnce(
      `/frame?still_scale=${stillScale()}`,
      frame.jpeg,
      session.request(FRAME_TIMEOUT_MS),
    );
    const judged = reply.then((answer) => answer.json());
    const next = Promise.race([judged, pause(replyMs - frame.encodingMs)]).then(newestFrame);
    next.catch(() => {}); // It fails with `judged`, whose error is the one to tell.
    const guidance = await judged;
    replyMs = performance.now() - sent;
    yield guidance;
    frame = await next;
  }
}

function stillScale() {
  const { imageWidth = 0, imageHeight = 0 } = camera.options;
  const { videoWidth, videoHeight } = camera.video;
  const stillPx = Math.max(imageWidth, imageHeight, videoWidth, videoHeight);
  return Math.min(32, stillPx / Math.max(canvas.width, canvas.height));
}

/** Follows the replies, and tells when good frames have stood still for long enough. */
class Steadiness {
  first = null;
  frames = 0;

  add({ ready, result: { corners } }) {
    const limit = MOST_DRIFT * Math.max(canvas.width, canvas.height);
    const from = this.first?.corners;
    this.moved = Boolean(
      from && corners?.some(([x, y], at) => Math.hypot(x - from[at][0], y - from[at][1]) > limit),
    );
    if (!ready || this.moved || !this.first) {
      [this.first, this.frames] = [ready ? { corners, time: performance.now() } : null, 0];
    }
    const heldMs = this.first ? performance.now() - this.first.time : 0;
    return Math.min(heldMs / STEADY_MS, ++this.frames / STEADY_FRAMES, 1);
  }
}

/** Ends when it is time for the photo, or the camera has gone. */
async function guide(session) {
  const [recent, steadiness] = [[], new Steadiness()];
  let praise = null;
  for await (const reply of judgedFrames(session)) {
    if (!session.isOpen || session.shutterPressed || !camera.isLive) return;
    const progress = steadiness.add(reply);
    recent.unshift(steadiness.moved ? "Hold still" : reply.hint);
    recent.splice(HINT_FRAMES);
    // Two faults may take turns, and an earlier "Good" must not outlast them.
    const isRefuted = !reply.ready && $("hint").textContent === praise;
    if (reply.ready) praise = reply.hint;
    if (isRefuted || recent.every((hint) => hint === recent[0])) say(recent[0]);
    drawMarks($("overlay"), reply.result, canvas);
    $("viewfinder").classList.toggle("ready", reply.ready && !steadiness.moved);
    if (!session.isAutomatic) continue;
    $("steady").value = progress;
    if (progress === 1) return;
  }
}

async function aim(session) {
  while (session.isOpen && !session.shutterPressed) {
    try {
      // A phone takes the camera away when the page leaves the screen.
      if (!camera.isLive && !document.hidden) await start();
      if (camera.isLive) await guide(session);
      if (camera.isLive) return;
      await pause(500);
    } catch (error) {
      if (!session.isOpen || session.shutterPressed) return;
      clear(explain(error));
      await pause(error instanceof Busy ? 200 : 1000);
    }
  }
}

async function start() {
  if (!navigator.mediaDevices) throw new Error("browsers allow it only on HTTPS or localhost");
  await camera.open();
  await camera.prepare();
}

async function still() {
  // Some cameras offer `takePhoto` and then refuse it.
  const { photo } = await camera.fire().catch(() => {
    camera.capture = null;
    return camera.fire();
  });
  const time = new Date().toLocaleString("sv").replace(" ", "-").replaceAll(":", "");
  const suffix = photo.type === "image/png" ? "png" : "jpg";
  return new File([photo], `page-${time}.${suffix}`, { type: photo.type });
}

/** Why a photo is not worth keeping, if so. A hand may move, or slip in, as the shutter fires. */
function faultOf({ verdict, defects, reason }) {
  const hiding = defects.find(({ boxes }) => boxes.length);
  if (verdict !== "recapture" && !(hiding && verdict === "review")) return null;
  const defect = hiding ?? defects[0];
  return defect ? `${label(defect.kind)}. ${defect.advice}` : (reason ?? "It is hard to read.");
}

/** Gives { photo, results }. A photo that could not be checked has no results. */
export async function takePhoto() {
  const session = new Session();
  $("shutter").onclick = () => session.end({ shutterPressed: true });
  $("close").onclick = () => $("viewfinder").close();
  $("viewfinder").onclose = () => {
    session.end({ isOpen: false });
    camera.close();
  };
  try {
    await start();
    clear("Point the camera at a page");
    $("retake").textContent = "";
    $("viewfinder").showModal();
    for (let retakes = 0; ; retakes++) {
      $("shutter").disabled = false;
      await aim(session);
      $("shutter").disabled = true;
      if (!session.isOpen) return {};
      // Closing stops the camera, which fails a photo that it was taking.
      const file = await still().catch((error) => (session.isOpen ? Promise.reject(error) : null));
      if (!file) return {};
      const photo = remember(file.name, file, true);
      if (session.shutterPressed || !session.isOpen) return { photo };
      say("Checking the photo…");
      const signal = session.request(STILL_TIMEOUT_MS);
      const results = await score(file, { signal }).catch(() => null);
      const fault = results && faultOf(results[0]);
      if (!fault) return { photo, results };
      forget(photo);
      session.isAutomatic = retakes < RETAKES;
      const next = session.isAutomatic ? "Taking it again." : "Take the next one yourself.";
      $("retake").textContent = `That photo was not kept. ${fault} ${next}`;
      clear("");
    }
  } finally {
    camera.close();
    $("viewfinder").close();
  }
}
