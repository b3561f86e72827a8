"""Rebuild src/legibly/score/model.onnx. Seeded; run it again to resume. See training/README.md."""

import argparse
from functools import partial
from pathlib import Path

import torch

from legibly.files import write_atomic
from training.scorer import corpus, examples
from training.scorer.corpus import Corpus
from training.scorer.export import Scorer, as_onnx
from training.scorer.fitting import fit_heads
from training.scorer.reader import train_reader

ROOT = Path(__file__).parents[2]
READER_STEPS = 20_000

# How many chunks each part has, and how many of them go through each of `examples.READINGS`.
CHUNKS = {
    "strips": (40, (30, 0, 0, 0)),
    "gibberish": (70, (0, 0, 0, 0)),
    "pages": (100, (76, 22, 10, 5)),
    "real": (16, (16, 4, 1, 0)),
    "close_ups": (35, (35, 10, 3, 0)),
    "large": (6, (6, 2, 0, 0)),
    "blurred": (16, (16, 3, 0, 0)),
    "oddities": (12, (12, 4, 0, 0)),
}
FOR_THE_READER = ("strips", "gibberish")
STEPS = {"specimens": corpus.specimens, "surveys": examples.surveys} | {
    step: partial(corpus.readings, step.removesuffix("_enhanced"), step.endswith("_enhanced"))
    for step in examples.READINGS
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.scorer", description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data")
    parser.add_argument("--work", type=Path, default=ROOT / "training/work")
    parser.add_argument("--output", type=Path, default=ROOT / "src/legibly/score/model.onnx")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    if not (options.data / "invoices").is_dir():
        parser.error(f"--data: {options.data} has no invoices folder")

    pages = Corpus(options.work / str(options.seed), options.seed, options.data)
    for_reader, whole = [], []
    for part, (total, read) in CHUNKS.items():
        for (step, make), count in zip(STEPS.items(), (total, total, *read), strict=True):
            for chunk in pages.build(part, step, range(count), make, options.jobs):
                print(f"{part}, {step}: {chunk + 1}/{count}", flush=True)
        (for_reader if part in FOR_THE_READER else whole).extend(examples.labelled(pages, part))

    torch.set_num_threads(1)  # Sums in one order, so that a seed gives one model.
    reader = train_reader(for_reader, pages.folder / "reader.pt", READER_STEPS, options.seed)
    scorer = Scorer(reader, *fit_heads(reader, whole, options.seed))
    write_atomic(options.output, as_onnx(scorer, whole[0]))


if __name__ == "__main__":
    main()
