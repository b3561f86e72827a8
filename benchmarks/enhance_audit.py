"""Audits `enhance` on real pages: does it lose a line, or spoil a number?

    python benchmarks/enhance_audit.py DATA WORK [--engine rapidocr] [--sample 10] [--half open]

Each line that the engine read on a page is looked for in the result's pixels, through its mesh.
A number (a run of digits in the transcription) is spoilt if the engine read it before and does not
after; enlarging by 2% shows how often that happens for no reason. Readings are kept in WORK, so a
run resumes, and after a change to `enhance` only the results are read again. The twenty lines that
are least like their originals are drawn in WORK/worst-ENGINE.png.
"""

import argparse
import csv
import json
import os
import re
import subprocess
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from enhance import each, images, measures
from halves import HALVES, pages_of
from halves import SETS as HALVED
from scipy.interpolate import LinearNDInterpolator

from legibly.enhance import enhance
from legibly.files import fingerprint, write_atomic
from legibly.image import encode, read_image
from legibly.ocr.engines import _loaded_rapidocr

SETS = (*HALVED, "german-receipts", "old-books", "handwriting", "desk-photos")
SURE, SHORTEST = 0.8, 3  # An engine's confidence in a line, and its letters, for it to be read.
ROWS = 24
LEAST_LIKENESS, LEAST_CONTRAST = 0.3, 0.25
WORST = 20


def by_tesseract(grey):
    """Lines as (text, confidence, four corners)."""
    table = subprocess.run(
        ["tesseract", "-", "-", "-c", "tessedit_create_tsv=1"],
        input=encode(grey, "pnm"),
        env=os.environ | {"OMP_THREAD_LIMIT": "1"},
        capture_output=True,
        check=True,
    ).stdout.decode()
    words = defaultdict(list)
    for row in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        if row["level"] == "5" and row["text"].strip():
            words[row["block_num"], row["par_num"], row["line_num"]].append(row)
    lines = []
    for line in words.values():
        boxes = np.array(
            [[int(w[key]) for key in ("left", "top", "width", "height")] for w in line]
        )
        (x, y), (right, bottom) = boxes[:, :2].min(0), (boxes[:, :2] + boxes[:, 2:]).max(0)
        corners = np.array([[x, y], [right, y], [right, bottom], [x, bottom]]).tolist()
        confidence = np.mean([float(word["conf"]) for word in line]) / 100
        lines.append((" ".join(word["text"] for word in line), confidence, corners))
    return lines


def by_rapidocr(grey):
    found = _loaded_rapidocr()(grey)
    if not getattr(found, "txts", None):
        return []
    return list(zip(found.txts, map(float, found.scores), found.boxes.tolist(), strict=True))


ENGINES = {"tesseract": by_tesseract, "rapidocr": by_rapidocr}


def read(work, engine, grey):
    stored = work / engine / f"{fingerprint(grey)}.json"
    if not stored.exists():
        write_atomic(stored, json.dumps(ENGINES[engine](grey)))
    return json.loads(stored.read_bytes())


def to_result(mesh):
    """The inverse of `mesh.to_source`; NaN for what the result does not show."""
    axes = (np.linspace(-4, side + 3, 33) for side in (mesh.width, mesh.height))
    points = np.dstack(np.meshgrid(*axes)).reshape(-1, 2)
    return LinearNDInterpolator(mesh.to_source(points), points)


def strip(grey, places):
    fine = cv2.remap(grey, np.nan_to_num(places, nan=-9).astype(np.float32), None, cv2.INTER_LINEAR)
    return cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def likeness(before, after):
    """That of the line's least alike stretch of about three letters. Negatives count as alike."""
    before, after = (
        cv2.GaussianBlur(each, (0, 0), 1.2) - cv2.GaussianBlur(each, (0, 0), 5)
        for each in (before.astype(np.float32), after.astype(np.float32))
    )
    parts = np.array_split(np.arange(before.shape[1]), max(1, before.shape[1] // (2 * ROWS)))
    # Strokes vary along a row. Gaps between words, rules and the edges of bars do not.
    busy = [before[:, part].std(axis=1).mean() for part in parts]
    found = []
    for part, strokes in zip(parts, busy, strict=True):
        if strokes >= 0.4 * max(busy):
            own, room = before[2:-2, part[2:-2]], after[:, part]  # The mesh is right to a pixel.
            alike = np.abs(cv2.matchTemplate(room, own, cv2.TM_CCOEFF_NORMED)).max()
            found.append(alike * min(1, room.std() / (LEAST_CONTRAST * own.std() + 1e-6)))
    return float(min(found))


def sought(grey, sheets, corners):
    """How alike the line is in the sheet that shows it best, and both pictures of it."""
    corners = np.array(corners, float)
    wide, tall = (np.linalg.norm(corners[at] - corners[0]) for at in (1, 3))
    columns = int(np.clip(ROWS * wide / max(tall, 1), 8, 4000))
    top, bottom = (np.linspace(*corners[ends], 2 * columns) for ends in ([0, 1], [3, 2]))
    places = np.linspace(top, bottom, 2 * ROWS)
    before = strip(grey, places)
    afters = [strip(pixels, inverse(places)) for pixels, inverse in sheets]
    return max(((likeness(before, after), before, after) for after in afters), key=lambda e: e[0])


def numbers(text):
    return Counter(re.findall(r"\d+", text))


def audit(work, engine, lines_only, path):
    grey, result = read_image(path, grey=True), enhance(path)
    rescaled = cv2.resize(grey, None, fx=1.02, fy=1.02, interpolation=cv2.INTER_CUBIC)
    before = read(work, engine, grey)
    sheets = [(sheet.pixels, to_result(sheet.mesh)) for sheet in result.sheets]
    lines = [
        (*sought(grey, sheets, corners), f"{path.parent.name}/{path.name}: {text}")
        for text, confidence, corners in before
        if confidence >= SURE and sum(map(str.isalnum, text)) >= SHORTEST
    ]
    counts = Counter(pages=1, withheld=bool(result.withheld), lines=len(lines))
    counts["missing"] = sum(line[0] < LEAST_LIKENESS for line in lines)
    if not lines_only and (transcription := path.with_suffix(".txt")).exists():
        readings = before, read(work, engine, result.pixels), read(work, engine, rescaled)
        texts = ["\n".join(line[0] for line in reading) for reading in readings]
        right = numbers(transcription.read_text("utf-8")) & numbers(texts[0])
        counts.update(transcribed=1, numbers=right.total())
        counts["spoilt"], counts["by_rescale"] = ((right - numbers(t)).total() for t in texts[1:])
        for when, text in zip(("before", "after"), texts, strict=False):
            counts[f"recall_{when}"], counts[f"characters_{when}"] = measures(path, text)
    return counts, sorted(lines, key=lambda line: line[0])[:WORST]


def draw(lines, file):
    canvas = np.full((len(lines) * (2 * ROWS + 24), 1000), 255, np.uint8)
    for index, (alike, before, after, name) in enumerate(lines):
        top, pair = index * (2 * ROWS + 24), np.vstack([before, after])[:, :1000]
        cv2.putText(canvas, f"{alike:.2f} {name}", (0, top + 17), cv2.FONT_HERSHEY_SIMPLEX, 0.45, 0)
        canvas[top + 22 : top + 22 + len(pair), : pair.shape[1]] = pair
    write_atomic(file, encode(canvas, "png"))


def chosen(data, name, half, sample):
    paths = pages_of(data, name, half) if half and name in HALVED else images(data / name)
    return sorted(paths[at] for at in np.random.default_rng(0).permutation(len(paths))[:sample])


def summary(counts):
    text = "{pages} pages ({withheld} with a step withheld), {missing} of {lines} lines missing"
    if pages := counts["transcribed"]:
        text += "; of {numbers} numbers {spoilt} spoilt, and {by_rescale} by the rescale"
        for name in ("recall", "characters"):
            before, after = (counts[f"{name}_{when}"] / pages for when in ("before", "after"))
            text += f"; {name} {before:.3f} to {after:.3f}"
    return text.format_map(counts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder with the real sets")
    parser.add_argument("work", type=Path)
    parser.add_argument("--engine", choices=ENGINES, action="append", help="default: both")
    parser.add_argument("--set", choices=SETS, action="append", help="default: all")
    parser.add_argument("--sample", type=int, help="pages of each set, by a seeded draw")
    parser.add_argument("--half", choices=HALVES, help="of the sets that have halves")
    parser.add_argument("--lines-only", action="store_true", help="one reading a page, not three")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    for engine in options.engine or ENGINES:
        total, worst = Counter(), []
        for name in options.set or SETS:
            paths, counts = chosen(options.data, name, options.half, options.sample), Counter()
            task = partial(audit, options.work, engine, options.lines_only)
            for own, lines in each(task, paths, options.jobs):
                counts.update(own)
                worst = sorted(worst + lines, key=lambda line: line[0])[:WORST]
            total.update(counts)
            print(f"{engine}, {name}: {summary(counts)}", flush=True)
        print(f"{engine}, all: {summary(total)}")
        if worst:
            draw(worst, options.work / f"worst-{engine}.png")
