"""Every no-reference method on the real pages, through `legibly bench`. Prints the docs' tables.

    python benchmarks/score_accuracy.py ../shared/data WORK_FOLDER

For the peers, install document-quality 0.1.0 and doc-qual 0.1.0 (which needs OpenCV 4) into a
folder with `pip install --target`, and name it as a third argument.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from legibly.dataset import open_dataset, table_text
from legibly.degrade import degrade
from legibly.degrade.distortions import measure_x_height
from legibly.image import encode

HELD_OUT = ("10388", "11883", "12675", "13564")
METHODS = ["legibly", "ocr_confidence", "laplacian", "tenengrad", "crete", "dom"]
PEERS = ["document_quality", "doc_qual"]


def legibly(*arguments: object, **environment: str) -> str:
    command = [sys.executable, "-m", "legibly", *map(str, arguments)]
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def write_table(path: Path, rows: list[dict]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(table_text(rows, list(rows[0])))
    return path


def held_out_invoices(data: Path, work: Path) -> Path:
    rows = [
        {"file_name": str(data / "invoices" / row["file_name"]), "document": row["document"]}
        for row in open_dataset(data / "invoices").table.rows
        if row["document"] in HELD_OUT
    ]
    return write_table(work / "invoices.csv", rows)


def blurred_books(data: Path, work: Path) -> Path:
    """Each scan out of focus and smeared, at random strengths. The blur is simulated."""
    books, rows, rng = open_dataset(data / "book-scans"), [], np.random.default_rng(0)
    (work / "books").mkdir(parents=True, exist_ok=True)
    for row, page in zip(books.table.rows, books.pages(), strict=True):
        pixels = page.read(grey=True)
        for kind in ("focus_blur", "motion_blur"):
            name, height = f"{page.stem}-{kind}.png", measure_x_height(pixels)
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


def blur_told_apart(table: Path, work: Path) -> str:
    legibly("ocr", table, "-o", work / "books-read")
    books = open_dataset(table, [work / "books-read/ocr.csv"])
    scored = legibly("score", *(page.path for page in books.pages()), "--format=json")
    right = [
        next((d["kind"] for d in result["defects"] if d["kind"].endswith("blur")), None)
        == row["distortion"]
        for row, result in zip(books.table.rows, json.loads(scored), strict=True)
        if float(row["tesseract_word_recall"]) < 0.8
    ]
    return f"The right blur is named on {sum(right)} of {len(right)} pages with recall under 0.8."


def main(data: Path, work: Path, peers: str | None = None) -> None:
    books = blurred_books(data, work)
    sets = {
        "invoices, held out": (held_out_invoices(data, work), []),
        "receipt-scans": (data / "receipt-scans", []),
        "receipt-photos": (data / "receipt-photos", ["--ignore-case", "--ignore-spaces"]),
        "book-scans": (data / "book-scans", []),
        "book-scans, blurred": (books, []),
    }
    runs = {name: bench(*arguments, work, peers) for name, arguments in sets.items()}
    print(f"| SROCC | {' | '.join(sets)} | Mean of the first three |\n|---{'|--:' * 6}|")
    for method in METHODS + PEERS * bool(peers):
        figures = [run["methods"][method]["srocc"] for run in runs.values()]
        print(f"| {method} | {' | '.join(f'{x:.2f}' for x in [*figures, np.mean(figures[:3])])} |")
    print("\n| Set | Pages | Mean | SROCC interval | MAE | Covered ", end="")
    print("| Under 0.5 accepted | Over 0.9 accepted |")
    print(f"|---{'|--:' * 7}|")
    for name, run in runs.items():
        ours = run["methods"]["legibly"]
        gate, (low, high) = ours["gate"], ours["srocc_interval"]
        accepted = (f"{gate[f'{kind}_accepted']} of {gate[kind]}" for kind in ("bad", "good"))
        print(
            f"| {name} | {run['pages']} | {run['mean_target']:.2f} | {low:.2f} to {high:.2f} "
            f"| {ours['mae']:.3f} | {gate['coverage']:.0%} | {' | '.join(accepted)} |"
        )
    print("\n" + blur_told_apart(books, work))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), *sys.argv[3:])
