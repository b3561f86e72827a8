import { Camera } from "./camera.js";
import { $ } from "./page.js";
import { follow, say } from "./station.js";

const camera = new Camera($("preview"));
const page = crypto.getRandomValues(new Uint32Array(2)).join("-");
let lastOrder = null;
let work = Promise.resolve();

// A phone takes the camera and the wake lock away whenever the page leaves the screen.
async function ready() {
  if (camera.isLive) return true;
  try {
    if (!navigator.mediaDevices) throw new Error("it needs HTTPS, or localhost by adb reverse");
    await camera.open();
    navigator.wakeLock?.request().catch(() => {});
    return true;
  } catch (error) {
    say(`The camera cannot be used: ${error.message}`);
    return false;
  }
}

async function obey(order) {
  const body = new FormData();
  try {
    const { report, photo } =
      order.action === "fire"
        ? await camera.fire()
        : { report: await camera.focus(order.distance_m, order.automatic) };
    body.set("report", JSON.stringify(report));
    if (photo) body.set("photo", photo);
  } catch (error) {
    body.set("report", JSON.stringify({ error: `${error}`.slice(0, 400) }));
  }
  // If the reply is lost, the station gives up on this order and sends a new one.
  await fetch(`orders/${order.id}`, { method: "POST", body }).catch(() => {});
}

function onNews({ name, order }) {
  $("name").textContent = name;
  if (order && order.id !== lastOrder) {
    lastOrder = order.id;
    work = work.then(() => obey(order)); // takePhoto fails if calls overlap
  }
}

document.addEventListener("visibilitychange", () => {
  if (!document.hidden) navigator.wakeLock?.request().catch(() => {});
});
await follow(onNews, { page }, ready);
camera.close();
