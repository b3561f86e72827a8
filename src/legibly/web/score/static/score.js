// The page: files are dropped, chosen or photographed, and each gets a card.

import { takePhoto } from "./live.js";
import { $, count } from "./page.js";
import { failureCard, resultCard } from "./results.js";
import { explain, score } from "./service.js";

let queue = Promise.resolve();
let waiting = 0;

function add(files) {
  const showWaiting = () => {
    $("status").textContent = waiting ? `Scoring ${count(waiting, "file")}…` : "";
  };
  for (const file of files) {
    waiting++;
    queue = queue.then(async () => {
      const card = await score(file).then(
        (results) => resultCard(file, results),
        (error) => failureCard(file.name, explain(error)),
      );
      $("results").prepend(card);
      waiting--;
      showWaiting();
    });
  }
  showWaiting();
}

$("choose").onclick = () => $("files").click();
$("files").onchange = () => {
  add([...$("files").files]);
  $("files").value = "";
};
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    $("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") add([...event.dataTransfer.files]);
  });
}

$("use-camera").onclick = async () => {
  $("use-camera").disabled = true;
  $("status").textContent = "";
  try {
    const shot = await takePhoto();
    if (!shot) return;
    // A photo that could not be scored can still be saved.
    const results = shot.results ?? [{ error: explain(shot.error) }];
    $("results").prepend(resultCard(shot.file, results, true));
    $("results").firstChild.scrollIntoView({ block: "nearest" });
  } catch (error) {
    $("status").textContent = `The camera cannot be used: ${error.message}`;
  } finally {
    $("use-camera").disabled = false;
  }
};
