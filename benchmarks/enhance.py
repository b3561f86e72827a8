"""What `enhance` does to OCR on the real pages of ../shared/data.

python benchmarks/enhance.py invoices|harm|rapidocr
"""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from legibly import batch
from legibly.enhance import enhance
from legibly.image import read_image
from legibly.ocr import character_accuracy, word_recall
from legibly.ocr.cache import read_cached
from legibly.ocr.engines import engine_named

DATA = Path(__file__).parents[2] / "shared" / "data"
DEVELOPED_ON = {"00411", "01457", "04394", "05028", "07723"}
VERSIONS = {
    "before": lambda pixels: pixels,
    "after": lambda pixels: enhance(pixels).pixels,
    "rescaled": lambda pixels: cv2.resize(
        pixels, None, fx=1.02, fy=1.02, interpolation=cv2.INTER_CUBIC
    ),
}


def images(folder: str) -> list[Path]:
    return sorted(path for path in (DATA / folder).iterdir() if path.suffix in (".jpg", ".png"))


def held_out(sample: bool = False) -> list[Path]:
    """Photos of the five other invoices; or 18, one of each shape and light, by a seeded draw."""
    paths = [path for path in images("invoices") if path.name[:5] not in DEVELOPED_ON]
    drawn = np.random.default_rng(0).integers(5, size=18)
    return [paths[18 * sheet + pose] for pose, sheet in enumerate(drawn)] if sample else paths


def accuracy(path: Path, pixels: np.ndarray, engine: str = "tesseract") -> float:
    truth = path.with_suffix(".txt").read_text(encoding="utf-8")
    text = read_cached(engine_named(engine), pixels).text
    if path.parent.name == "receipt-photos":  # their truth lacks spaces
        return max(
            0, character_accuracy(truth, text, ignore_case=True, ignore_spaces=True).accuracy
        )
    return word_recall(truth, text)


def _versions(names: Sequence[str], engine: str, path: Path) -> list[float]:
    pixels = read_image(path, grey=True)
    return [accuracy(path, VERSIONS[name](pixels), engine) for name in names]


def each(function: Callable, paths: list[Path]) -> np.ndarray:
    """One row a page. A failure stops the benchmark, so that no page drops out of a mean."""
    results = list(batch.run(function, paths))
    if failed := [(path, row) for path, row in results if isinstance(row, batch.Failure)]:
        raise SystemExit(str(failed))
    return np.array([row for _, row in results])


def invoices() -> None:
    paths = held_out()
    scores = each(partial(_versions, ["before", "after"], "tesseract"), paths)
    sheet, shape, light = np.array([path.stem.split("_") for path in paths]).T
    print("all", scores.mean(axis=0).round(3))
    for group in (shape, light, sheet):
        for name in np.unique(group):
            print(name, scores[group == name].mean(axis=0).round(3))


def harm() -> None:
    for folder in ("receipt-scans", "receipt-photos", "book-scans"):
        paths = images(folder)
        scores = each(partial(_versions, list(VERSIONS), "tesseract"), paths)
        lost = scores[:, :1] - scores > 0.1
        print(folder, len(paths), "pages")
        for name, mean, count in zip(VERSIONS, scores.mean(axis=0), lost.sum(axis=0), strict=True):
            print(f"  {name}: {mean:.3f}, {count} lose over 0.1", flush=True)
        print("  losing after:", *(paths[index].name for index in np.flatnonzero(lost[:, 1])))


def rapidocr() -> None:
    scores = each(partial(_versions, ["before", "after"], "rapidocr"), held_out(sample=True))
    changes = np.diff(scores).ravel()
    error = changes.std(ddof=1) / np.sqrt(len(changes))
    print("before, after:", scores.mean(axis=0).round(3), "changes:", changes.round(2))
    print(f"mean change {changes.mean():+.3f}, standard error {error:.3f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (invoices, harm, rapidocr)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
