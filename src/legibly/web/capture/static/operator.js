import { $ } from "./page.js";
import { follow, post } from "./station.js";

const copyOf = (template) => $(template).content.firstElementChild.cloneNode(true);
const badges = new Map();
let figures = new Map();

for (const { name, url, qr } of await (await fetch("links")).json()) {
  const card = copyOf("phone");
  card.querySelector("strong").textContent = name;
  card.querySelector("code").textContent = url;
  if (qr) Object.assign(card.querySelector("img"), { src: qr, hidden: false });
  badges.set(name, card.querySelector(".badge"));
  $("phones").append(card);
}

function figureOf({ id, file_name: name }) {
  const figure = copyOf("photo");
  figure.querySelector("a").href = `photos/${id}`;
  figure.querySelector("img").src = `photos/${id}`;
  figure.querySelector("figcaption").textContent = name.split("/").pop();
  figure.querySelector("button").onclick = () => order(`photos/${id}/retake`);
  return figure;
}

// With an arm, above all, the operator must know if an order did not get through.
async function order(path) {
  const reply = await post(path).catch(() => null);
  if (!reply?.ok) alert(reply ? (await reply.json()).detail : "Not sent: the connection is lost.");
}

$("stop").onclick = () => order("stop");

follow(({ phones, photos, ending, has_arm: hasArm }) => {
  $("caution").hidden = !hasArm;
  $("stop").disabled = Boolean(ending);
  for (const [name, badge] of badges) {
    badge.textContent = phones[name] ? "connected" : "not connected";
    badge.className = `badge ${phones[name] ? "good" : "bad"}`;
  }
  if (photos.some(({ id }) => !figures.has(id))) {
    figures = new Map(photos.map((photo) => [photo.id, figures.get(photo.id) ?? figureOf(photo)]));
    $("photos").replaceChildren(...figures.values());
  }
});
