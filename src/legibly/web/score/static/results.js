// A card for each page that was scored, with the file as it was and enhanced.

import { draw, shape } from "./overlay.js";
import { capitalised, count, element } from "./page.js";
import { explain, send } from "./service.js";

const TONES = { accept: "good", enhance: "warn", review: "warn", recapture: "bad", blank: "muted" };

export const failureCard = (name, cause) =>
  element(
    "figure",
    { className: "card" },
    element(
      "figcaption",
      {},
      element("strong", {}, name),
      element("p", { className: "bad" }, cause),
    ),
  );

function describe(result) {
  if (result.error) return [element("p", { className: "bad" }, capitalised(result.error))];
  const advice = result.defects.slice(0, 3).map(({ kind, advice }) => {
    const name = element("strong", {}, `${capitalised(kind.replace("_", " "))}. `);
    return element("li", {}, name, advice);
  });
  return [
    element("span", { className: `badge ${TONES[result.verdict]}` }, result.verdict),
    element("strong", {}, ` ${result.score.toFixed(2)} `),
    element("small", {}, `enhanced ${result.score_enhanced.toFixed(2)}`),
    ...(result.reason ? [element("p", {}, result.reason)] : []),
    element("ul", {}, ...advice),
  ];
}

// A browser cannot show every format. Then the card goes without a picture.
function pictureOf(url, result) {
  const [image, map] = [element("img", { alt: "The page", src: url }), shape("svg")];
  const picture = element("div", { className: "picture" }, image, map);
  image.onload = () => draw(map, result, image.naturalWidth, image.naturalHeight);
  image.onerror = () => picture.remove();
  return picture;
}

const saveLink = (href, download, text) =>
  element("a", { className: "button", href, download }, text);

function enhanceButton(file, picture) {
  const button = element("button", { type: "button" }, "Enhance");
  button.onclick = async () => {
    button.disabled = true;
    try {
      const enhanced = await (await send("/enhance", file)).blob();
      const [url, isPage] = [URL.createObjectURL(enhanced), enhanced.type === "image/png"];
      const name = `${file.name.replace(/\.\w+$/, "")}-enhanced.${isPage ? "png" : "zip"}`;
      const link = saveLink(url, name, "Save enhanced");
      link.classList.add("primary");
      if (isPage) {
        picture.replaceChildren(element("img", { alt: "The enhanced page", src: url }));
        button.closest("figure").prepend(picture);
      }
      button.replaceWith(link);
      link.focus();
    } catch (error) {
      button.disabled = false;
      button.textContent = `${explain(error)}. Try again`;
    }
  };
  return button;
}

/** `results` are those of the file's pages. */
export function resultCard(file, results, wasTaken = false) {
  const [url, isPage] = [URL.createObjectURL(file), results.length === 1];
  const picture = isPage ? pictureOf(url, results[0]) : "";
  const pages = results.map((result) =>
    element("div", {}, isPage ? "" : `Page ${result.page} `, ...describe(result)),
  );
  const title = isPage ? file.name : `${file.name}, ${count(results.length, "page")}`;
  const actions = [
    wasTaken ? saveLink(url, file.name, "Save as taken") : "",
    enhanceButton(file, picture),
  ];
  return element(
    "figure",
    { className: "card" },
    picture,
    element(
      "figcaption",
      {},
      element("strong", {}, title),
      ...pages,
      element("p", { className: "actions" }, ...actions),
    ),
  );
}
