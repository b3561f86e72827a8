// Drawing the owner's overview. `actions` are the buttons' handlers.

import { $, count, element } from "./page.js";

const fixed = (value, digits = 2) => value?.toFixed(digits).replace("-", "−") ?? "–";
const percent = (share) => (share === null ? "–" : `${Math.round(100 * share)}%`);
const label = ({ file_name, page }) => (page > 1 ? `${file_name}, page ${page}` : file_name);
const button = (id, text, onclick, more = {}) =>
  element("button", { id, type: "button", onclick, ...more }, text);

export function draw(overview, actions) {
  const focused = document.activeElement.id;
  drawProgress(overview);
  drawRanking(overview, actions);
  drawRaters(overview.raters, actions);
  const lists = overview.list_numbers.map((number) => `List ${number}`);
  const kappas = overview.between_lists.map((row, a) => [
    lists[a],
    ...row.map((kappa, b) => (a === b ? "" : fixed(kappa))),
  ]);
  fillSection("between", ["", ...lists], lists.length > 1 ? kappas : []);
  fillSection(
    "outliers",
    ["Image", "Rater", "List", "Placed at", "Others"],
    overview.outliers.map((each) => [
      ...[label(each), each.rater ?? "–", each.list],
      ...[fixed(each.place), fixed(each.robust_score)],
    ]),
  );
  fillSection(
    "removed",
    ["Image", "Why", ""],
    overview.removed.map((each) => [
      ...[label(each), each.reason],
      button(`restore-${each.number}`, "Restore", () => actions.remove(each.number, false)),
    ]),
  );
  $(focused)?.focus({ preventScroll: true });
}

function drawProgress({ status, settings }) {
  const insertion = status.method === "insertion";
  document.title = `${status.question} · legibly`;
  $("question").textContent = status.question;
  $("kind").textContent = insertion
    ? `Insertion into ${count(settings.lists, "list")}`
    : "Adaptive campaign";
  const left = status.answers_left;
  const figures = {
    Images: status.images.toLocaleString("en"),
    Raters: status.raters,
    Answers: status.answers.toLocaleString("en"),
    "Still needed": left ? `≈ ${Number(left.toPrecision(2)).toLocaleString("en")}` : (left ?? "–"),
    Reliability: fixed(status.reliability),
  };
  $("figures").replaceChildren(
    ...Object.entries(figures).map(([name, value]) =>
      element("div", {}, element("dt", {}, name), element("dd", {}, value)),
    ),
  );
  $("progress").value = left === null ? 0 : status.answers / (status.answers + left || 1);
  $("outlook").textContent = outlook(status, settings);
  const troubled = status.raters_needed || (left === null && status.answers);
  $("outlook").className = `muted ${status.done ? "good" : troubled ? "warn" : ""}`;
}

function outlook(status, settings) {
  if (status.images < 2) return "Add images to begin: drop them on this page.";
  if (status.raters_needed) {
    const people = count(status.raters_needed, "more rater");
    return `Each list takes a different person: invite ${people}, or lower the number of lists.`;
  }
  if (status.method === "insertion") {
    return status.done ? "Done: every image is in every list." : "Raters are filling the lists.";
  }
  const checks = `${status.checks_foretold} of ${count(status.checks, "random check pair")} went as predicted.`;
  if (status.done) return `Done: reliability has reached ${settings.target}. ${checks}`;
  if (status.answers_left === null) return `The answers show no order so far. ${checks}`;
  if (status.reliability === null) return "Reliability will show after a few random check pairs.";
  return `The target is a reliability of ${settings.target}. ${checks}`;
}

function drawRanking({ ranking, scale: [low, high] }, actions) {
  // Images that are already on the page move, since new elements would flicker.
  const shown = new Map([...$("ranking").querySelectorAll("img")].map((img) => [img.id, img]));
  const along = (value) => (100 * (value - low)) / (high - low || 1);
  const tiles = ranking.map(({ number, row }) => {
    const [id, name] = [`image-${number}`, label(row)];
    const [interval, dot] = [element("i"), element("b")];
    interval.style.left = `${along(row.low ?? row.score)}%`;
    interval.style.right = `${100 - along(row.high ?? row.score)}%`;
    dot.style.left = `${along(row.score)}%`;
    const span = row.low === null ? "" : `${fixed(row.low)} to ${fixed(row.high)}`;
    return element(
      "li",
      { className: `card ${row.provisional ? "provisional" : ""}` },
      shown.get(id) ??
        element("img", {
          id,
          draggable: false,
          loading: "lazy",
          src: actions.thumbnail(number),
          alt: "",
        }),
      element("span", { className: "rank" }, row.rank),
      element(
        "div",
        { className: "about", title: `${name}, ${count(row.answers, "answer")}` },
        element("div", { className: "name" }, name),
        element("div", { className: "track" }, interval, dot),
        element(
          "div",
          { className: "numbers" },
          element("strong", {}, fixed(row.score)),
          row.provisional ? "provisional" : span,
        ),
      ),
      button(`remove-${number}`, "×", () => actions.remove(number, true), {
        className: "remove",
        ariaLabel: `Remove ${name}`,
      }),
    );
  });
  $("ranking").replaceChildren(...tiles);
}

function drawRaters(raters, actions) {
  const isOut = ({ report }) => report.flags.includes("excluded");
  const rows = raters.map(({ number, link, report }, index) => [
    report.name,
    element(
      "span",
      {},
      ...report.flags.map((flag) => element("span", { className: "badge bad" }, flag)),
    ),
    ...[report.answers, percent(report.reliability), percent(report.agreement)],
    report.median_seconds === null ? "–" : `${fixed(report.median_seconds, 1)} s`,
    percent(report.left_share),
    element(
      "span",
      {},
      button(`link-${number}`, "Copy link", (event) => actions.copy(link, event.target)),
      button(`exclude-${number}`, isOut(raters[index]) ? "Include" : "Exclude", () =>
        actions.exclude(number, !isOut(raters[index])),
      ),
    ),
  ]);
  const head = [
    "Name",
    "Flags",
    "Answers",
    "Reliability",
    "Agreement",
    "Median time",
    "Chose left",
    "",
  ];
  const grid = table(head, rows, 2);
  raters.forEach((rater, index) => {
    grid.tBodies[0].rows[index].classList.toggle("excluded", isOut(rater));
  });
  $("raters").replaceChildren(raters.length ? grid : "Nobody has joined yet.");
}

function fillSection(id, head, rows) {
  $(id).parentElement.hidden = !rows.length;
  $(id).replaceChildren(table(head, rows, id === "between" ? 1 : 2));
}

function table(head, rows, textColumns) {
  const line = (tag, cells) =>
    element(
      "tr",
      {},
      ...cells.map((cell, at) =>
        element(tag, { className: at < textColumns ? "" : "number" }, cell),
      ),
    );
  const body = element("tbody", {}, ...rows.map((cells) => line("td", cells)));
  return element("table", {}, element("thead", {}, line("th", head)), body);
}
