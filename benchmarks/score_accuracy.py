"""Every no-reference method on the real pages, through `legibly bench`. Prints the docs' tables.

    python benchmarks/score_accuracy.py DATA WORK [--half sealed] [--engine rapidocr]

For the peers, install document-quality 0.1.0 and doc-qual 0.1.0 (which needs OpenCV 4) into a
folder with `pip install --target`, and name it as a third argument.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from halves import HALVES, rows_of

from legibly.dataset import open_dataset, table_text
from legibly.degrade import degrade
from legibly.degrade.distortions import measure_x_height
from legibly.image import encode

METHODS = ["legibly", "ocr_confidence", "laplacian", "tenengrad", "crete", "dom"]
PEERS = ["document_quality", "doc_qual"]


def legibly(*arguments: object, **environment: str) -> str:
    command = [sys.executable, "-m", "legibly", *map(str, arguments)]
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def write_table(path: Path, rows: list[dict]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(table_text(rows, list(rows[0])))
    return path


def half_table(data: Path, name: str, half: str, work: Path) -> Path:
    rows = [
        {
            "file_name": str(data / name / row["file_name"]),
            "document": row.get("document") or row["file_name"],
        }
        for row in rows_of(data, name, half)
    ]
    return write_table(work / f"{name}.csv", rows)


def blurred_books(table: Path, work: Path) -> Path:
    """Each scan out of focus and smeared, at random strengths. The blur is simulated."""
    books, rows, rng = open_dataset(table), [], np.random.default_rng(0)
    (work / "books").mkdir(parents=True, exist_ok=True)
    for row, page in zip(books.table.rows, books.pages(), strict=True):
        pixels = page.read(grey=True)
        for kind in ("focus_blur", "motion_blur"):
            name, height = f"{page.path.stem}-{kind}.png", measure_x_height(pixels)
            blurred = degrade(pixels, kind, rng.uniform(0, 1), rng, x_height_px=height).pixels
            (work / "books" / name).write_bytes(encode(blurred, "png"))
            truth = str(books.transcription(row))
            rows.append(row | {"file_name": name, "transcription": truth, "distortion": kind})
    return write_table(work / "books/metadata.csv", rows)


def bench(dataset: Path, options: list[str], work: Path, peers: str | None) -> dict:
    """The peers score in a process of their own, since they need another OpenCV."""
    methods = [f"--method={name}" for name in METHODS]
    pages = list(open_dataset(dataset).pages())
    for peer in PEERS if peers else []:
        table = work / f"{dataset.parent.name}-{dataset.stem}-{peer}.csv"
        if not table.exists():
            method = f"--method={Path(__file__).with_name('score_peers.py')}:{peer}"
            files = [page.path for page in pages]
            scored = json.loads(legibly("score", *files, method, "--format=json", PYTHONPATH=peers))
            pairs = zip(pages, scored, strict=True)
            write_table(
                table, [{"file_name": page.name, peer: row["score"]} for page, row in pairs]
            )
        methods += [f"--join={table}", f"--method=column:{peer}"]
    summary = json.loads(legibly("bench", dataset, *methods, *options, "--format=json"))
    return summary | {
        "methods": {each["name"].removeprefix("column:"): each for each in summary["methods"]}
    }


def judged(table: Path, engine: str, options: list[str], work: Path) -> list[dict]:
    """Each page's row, with its result and the engine's accuracy as `truth`."""
    read = work / f"{engine}-{table.parent.name}-{table.stem}"
    legibly("ocr", table, f"--engine={engine}", *options, "-o", read)
    pages = open_dataset(table, [read / "ocr.csv"])
    files = [page.path for page in pages.pages()]
    results = json.loads(legibly("score", *files, f"--engine={engine}", "--format=json"))
    truths = pages.table.numbers(f"{engine}_{'accuracy' if options else 'word_recall'}")
    rows = zip(pages.table.rows, results, truths, strict=True)
    return [row | result | {"truth": truth} for row, result, truth in rows]


def promises(pages: list[dict]) -> dict[str, str]:
    """How often each verdict is wrong."""

    def share(chosen: list[dict], is_wrong: Callable[[dict], bool]) -> str:
        return f"{sum(map(is_wrong, chosen))} of {len(chosen)}"

    accepted = [page for page in pages if page["verdict"] == "accept"]
    bad = [page for page in pages if page["truth"] < 0.5]
    good = [page for page in pages if page["truth"] > 0.9]
    return {
        "Accepted, but under 0.8": share(accepted, lambda page: page["truth"] < 0.8),
        "Under 0.5, but accepted": share(bad, lambda page: page["verdict"] == "accept"),
        "Over 0.9, but not accepted": share(good, lambda page: page["verdict"] != "accept"),
        "Over 0.9, but `recapture`": share(good, lambda page: page["verdict"] == "recapture"),
    }


def blur_told_apart(blurred: list[dict]) -> str:
    right = [
        next((d["kind"] for d in page["defects"] if d["kind"].endswith("blur")), None)
        == page["distortion"]
        for page in blurred
        if page["truth"] < 0.8
    ]
    return f"The right blur is named on {sum(right)} of {len(right)} pages with recall under 0.8."


def main(data: Path, work: Path, half: str, engine: str, peers: str | None) -> None:
    names = "invoices", "receipt-scans", "receipt-photos", "forms", "book-scans"
    sets = {name: half_table(data, name, half, work) for name in names}
    sets["book-scans, blurred"] = blurred_books(sets["book-scans"], work)
    options = {"receipt-photos": ["--ignore-case", "--ignore-spaces"]}
    runs = {
        name: bench(table, [f"--engine={engine}", *options.get(name, [])], work, peers)
        for name, table in sets.items()
    }
    print(f"| SROCC | {' | '.join(sets)} | Mean of the first four |\n|---{'|--:' * 7}|")
    for method in METHODS + PEERS * bool(peers):
        figures = [run["methods"][method]["srocc"] for run in runs.values()]
        print(f"| {method} | {' | '.join(f'{x:.2f}' for x in [*figures, np.mean(figures[:4])])} |")
    pages = {
        name: judged(table, engine, options.get(name, []), work) for name, table in sets.items()
    }
    columns = "Set", "Pages", *promises([]), "MAE", "Covered", "SROCC interval"
    print(f"\n| {' | '.join(columns)} |\n|---{'|--:' * (len(columns) - 1)}|")
    for name, run in runs.items():
        ours = run["methods"]["legibly"]
        print(
            f"| {name} | {run['pages']} | {' | '.join(promises(pages[name]).values())} "
            f"| {ours['mae']:.3f} | {ours['gate']['coverage']:.0%} "
            f"| {' to '.join(f'{end:.2f}' for end in ours['srocc_interval'])} |"
        )
    print("\n" + blur_told_apart(pages["book-scans, blurred"]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("peers", nargs="?")
    parser.add_argument("--half", choices=HALVES, default="open")
    parser.add_argument("--engine", choices=["tesseract", "rapidocr"], default="tesseract")
    asked = parser.parse_args()
    work = asked.work.resolve() / asked.half
    main(asked.data.resolve(), work, asked.half, asked.engine, asked.peers)
