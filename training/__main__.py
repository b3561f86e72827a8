"""Rebuild the model from an empty folder. Run it again to resume. See training/README.md."""

import argparse
import hashlib
import json
import os
import shutil
from functools import partial
from math import ceil
from pathlib import Path

import torch

from legibly.files import write_atomic
from training import real
from training.corpus import Corpus
from training.page import examples as scenes
from training.page.batches import Batches
from training.page.network import train_page_network
from training.page.thresholds import fit_thresholds
from training.scorer import crops, decoys, examples, specimens
from training.scorer.heads import fit_heads
from training.scorer.reader import train_reader

GENERATION = 2
SHIPPED = Path(__file__).parents[1] / "src/legibly/networks/model"

SMALLEST_SIZE = 0.0002
STEPS = {"page": 55_000, "reader": 24_000, "heads": 2500}
BATCH = {"page": 8, "patches": 40, "reader": 96}
SCENE_CHUNKS = {
    "scenes": (scenes.examples, 72),
    "hard_scenes": (scenes.hard_examples, 22),
    "desk_scenes": (scenes.desk_examples, 26),
    "prose_scenes": (scenes.prose_examples, 16),
    "letter_scenes": (scenes.letter_examples, 24),
    "extreme_scenes": (scenes.extreme_examples, 26),
}
PATCH_CHUNKS = 100
THRESHOLD_CHUNKS = {
    "threshold_scenes": (scenes.examples, 8),
    "extreme_threshold_scenes": (scenes.extreme_examples, 2),
}
# How many chunks of each part are made and read by Tesseract.
BLOCK_CHUNKS = {
    "blocks": 70,
    "script_blocks": 16,
    "published_blocks": 18,
    "office_blocks": 14,
    "blurred_blocks": 12,
    "ruled_blocks": 8,
    "condensed_blocks": 10,
    "bleeding_blocks": 8,
    "real_blocks": 20,
}
DECOY_CHUNKS = 12
# How many chunks of each part go through each of `examples.READINGS`.
PAGE_CHUNKS = {
    "pages": (60, 12, 14, 1),
    "script_pages": (8, 2, 2, 0),
    "published_pages": (8, 2, 2, 0),
    "office_pages": (24, 4, 6, 0),
    "ruled_pages": (12, 1, 2, 0),
    "condensed_pages": (8, 1, 2, 0),
    "condensed_close_ups": (14, 2, 3, 0),
    "close_ups": (42, 8, 10, 1),
    "full_pages": (5, 1, 1, 0),
    "large": (4, 1, 1, 0),
    "blurred": (20, 3, 6, 0),
    "real_pages": (33, 8, 17, 0),
    "real_prints": (16, 2, 5, 0),
    "real_close_ups": (30, 4, 10, 0),
    "full_size": (10, 1, 1, 0),
    "real_full_size": (10, 1, 1, 0),
}


def _batch_size(corpus: Corpus, network: str) -> int:
    """A trial takes smaller batches, but not so small that normalising them fails."""
    return max(16, round(corpus.chunk_share * BATCH[network]))


def build_page_network(corpus: Corpus, model: Path, size: float, start: Path | None) -> None:
    for part, (make, count) in SCENE_CHUNKS.items():
        corpus.build(part, "examples", ceil(size * count), make)
    corpus.build("patches", "examples", ceil(size * PATCH_CHUNKS), scenes.patches)
    examples = [each for part in SCENE_CHUNKS for each in corpus.all(part, "examples")]
    network = train_page_network(
        Batches(examples, BATCH["page"]),
        Batches(corpus.all("patches", "examples"), _batch_size(corpus, "patches")),
        corpus.folder / "page.pt",
        ceil(size * STEPS["page"]),
        corpus.seed,
        start and start / "page.onnx",
    )
    write_atomic(model / "page.onnx", network.onnx())


def build_reader(corpus: Corpus, model: Path, size: float, start: Path | None) -> None:
    for part, count in BLOCK_CHUNKS.items():
        corpus.build(part, "specimens", ceil(size * count), specimens.specimens)
        corpus.build(part, "tesseract", ceil(size * count), _reading("tesseract"))
        corpus.build(part, "crops", ceil(size * count), crops.crops)
    corpus.build("decoys", "crops", ceil(size * DECOY_CHUNKS), decoys.crops)
    reader = train_reader(
        crops.load_crops(corpus, [*BLOCK_CHUNKS, "decoys"]),
        _batch_size(corpus, "reader"),
        corpus.folder / "reader.pt",
        ceil(size * STEPS["reader"]),
        corpus.seed,
        start and start / "reader.onnx",
    )
    write_atomic(model / "reader.onnx", reader.onnx())


def build_heads(corpus: Corpus, model: Path, size: float) -> None:
    """After the two networks, which `enhance` and the analyses run."""
    pages = []
    for part, counts in PAGE_CHUNKS.items():
        corpus.build(part, "specimens", ceil(size * counts[0]), specimens.specimens)
        for reading, count in zip(examples.READINGS, counts, strict=True):
            whole = ceil if reading == "tesseract" else round  # A trial skips the slow readings.
            corpus.build(part, reading, whole(size * count), _reading(reading))
        corpus.build(part, "analyses", ceil(size * counts[0]), examples.analyses)
        pages += examples.labelled(corpus, part)
    heads = fit_heads(pages, ceil(size * STEPS["heads"]), corpus.seed)
    write_atomic(model / "heads.onnx", heads.onnx())


def describe(corpus: Corpus, model: Path, size: float) -> None:
    """The version names the generation and the weights."""
    for part, (make, count) in THRESHOLD_CHUNKS.items():
        corpus.build(part, "examples", ceil(size * count), make)
    unseen = [each for part in THRESHOLD_CHUNKS for each in corpus.all(part, "examples")]
    weights = b"".join(path.read_bytes() for path in sorted(model.glob("*.onnx")))
    settings = {
        "version": f"{GENERATION}.{hashlib.sha256(weights).hexdigest()[:6]}",
        "thresholds": fit_thresholds(unseen),
    }
    write_atomic(model / "model.json", f"{json.dumps(settings, indent=2)}\n".encode())


def _reading(name: str) -> partial:
    return partial(specimens.readings, name.removesuffix("_enhanced"), name.endswith("_enhanced"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="the folder with the real sets")
    add("--packages", type=Path, required=True, help="where the Debian packages are unpacked")
    add("--work", type=Path, required=True, help="for the data and the checkpoints")
    add("--output", type=Path, default=SHIPPED, help="default: the package's own model")
    add("--size", type=float, default=1, help="times the usual data and steps; 0.001 is a trial")
    add("--start-from", type=Path, help="a model's folder, whose networks are trained further")
    add("--seed", type=int, default=0)
    add("--jobs", type=int, help="processes and threads; default: one a core")
    options = parser.parse_args()
    if not options.size >= SMALLEST_SIZE:
        parser.error(f"--size must be at least {SMALLEST_SIZE}, or some labels have no example")
    if not options.packages.is_dir():
        parser.error(f"--packages: {options.packages} is no folder")
    if options.start_from and not all(
        (options.start_from / f"{name}.onnx").is_file() for name in ("page", "reader")
    ):
        parser.error(f"--start-from: {options.start_from} holds no model")
    if not (files := real.real_files(options.data)):
        parser.error(f"--data: {options.data} has none of {', '.join(real.SETS)}")

    settings = {name: str(vars(options)[name]) for name in ("size", "seed", "start_from")}
    if (stored := options.work / "settings.json").exists():
        if (earlier := json.loads(stored.read_bytes())) != settings:
            parser.error(f"--work: {options.work} holds a run with other settings: {earlier}")
    else:
        write_atomic(stored, json.dumps(settings))

    share, model = min(1, 50 * options.size), options.work / "model"
    corpus = Corpus(options.work, options.data, options.packages, options.seed, options.jobs, share)
    os.environ["LEGIBLY_MODEL"] = str(model)
    # Scenes come in many shapes, and oneDNN plans each convolution anew for one that it forgot.
    os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] = "30000"
    if options.jobs:
        torch.set_num_threads(options.jobs)
    corpus.build("real", "lines", len(files), real.lines)
    build_page_network(corpus, model, options.size, options.start_from)
    build_reader(corpus, model, options.size, options.start_from)
    build_heads(corpus, model, options.size)
    describe(corpus, model, options.size)
    shutil.copytree(model, options.output, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
