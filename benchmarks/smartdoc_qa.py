"""SmartDoc-QA, simulated: shoot it, read it with both engines, and judge quality methods on it.

    python benchmarks/smartdoc_qa.py FOLDER [--method legibly] [--jobs 1]

Prints the Markdown tables of docs/capture.md. Run it again to resume.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

ENGINES = {"tesseract": "Tesseract", "rapidocr": "RapidOCR"}
GROUPS = ("light", "blur", "pose", "phone", "category")
METHODS = ("legibly", "laplacian", "tenengrad", "crete", "dom")


def legibly(*arguments: object, **repeated: tuple[str, ...] | list[str]) -> None:
    options = [
        part for name, values in repeated.items() for v in values for part in (f"--{name}", v)
    ]
    command = [sys.executable, "-m", "legibly", *map(str, arguments), *options]
    subprocess.run(command, check=True, stdout=sys.stderr)


def print_table(header: list[str], rows: list[list[object]]) -> None:
    def show(cell: object) -> str:
        return "–" if cell is None else f"{cell:.2f}" if isinstance(cell, float) else str(cell)

    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(show, row)), "|")
    print()


def named(methods: list[dict], name: str) -> dict:
    return next(method for method in methods if method["name"] == name)


def print_tables(results: dict[str, dict], methods: list[str]) -> None:
    header, rows = ["Method"], [[f"`{name}`"] for name in methods]
    for engine, result in results.items():
        header += [f"{engine}: SROCC (95%)", "PLCC", "Median SROCC in a document"]
        for row, name in zip(rows, methods, strict=True):
            method = named(result["methods"], name)
            low, high = method["srocc_interval"]
            row += [f"{method['srocc']:.2f} ({low:.2f} to {high:.2f})"]
            row += [method["plcc"], method["median_srocc"]]
    print_table(header, rows)

    best = max(
        methods, key=lambda m: sum(named(r["methods"], m)["srocc"] for r in results.values())
    )
    header = ["By", "Value", "Shots", *(f"{engine}: words read" for engine in results)]
    header += [f"`{best}`: {figure} with {e}" for figure in ("SROCC", "MAE") for e in results]
    rows = []
    for group in GROUPS:
        for cells in zip(*(result["by"][group] for result in results.values()), strict=True):
            rows.append([group, cells[0]["value"], cells[0]["pages"]])
            rows[-1] += [cell["mean_target"] for cell in cells]
            rows[-1] += [named(c["methods"], best)[key] for key in ("srocc", "mae") for c in cells]
    print_table(header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--documents", type=int, default=6)
    parser.add_argument("--max-lines", type=int, default=8, help="RapidOCR's cost grows with them")
    parser.add_argument("--method", action="append", help=f"default: {', '.join(METHODS)}")
    parser.add_argument("--jobs", help="default: one a core")
    asked = parser.parse_args()
    shots, ocr = asked.folder / "shots", asked.folder / "ocr"
    methods, jobs = asked.method or list(METHODS), [asked.jobs] if asked.jobs else []

    size = "--documents", asked.documents, "--max-lines", asked.max_lines
    legibly("capture", "run", "-o", shots, *size, jobs=jobs)
    legibly("ocr", shots, "-o", ocr, engine=list(ENGINES), jobs=jobs)
    results = {}
    for engine, title in ENGINES.items():
        result = asked.folder / f"bench-{engine}.json"
        truth = "--join", ocr / "ocr.csv", "--target", f"{engine}_word_recall"
        outputs = "-o", result, "--report", result.with_suffix(".html")
        legibly("bench", shots, *truth, *outputs, method=methods, by=GROUPS, jobs=jobs)
        results[title] = json.loads(result.read_text())
    print_tables(results, methods)


if __name__ == "__main__":
    main()
