"""Bleed-through of an A4 page at 300 dpi on one core, beside Augraphy's.

    python benchmarks/bleed_through.py --augraphy /path/to/its/venv/bin/python [--all]

Each library runs in its own process on the same pixels. Figures are medians of five runs after
one to warm up. Ours include measuring the size of the text.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"], "1")


def median_seconds(task: str, page: Path, runs: int) -> float:
    cv2.setNumThreads(1)
    pixels = np.load(page)
    if task == "augraphy":
        from augraphy import BleedThrough

        apply = BleedThrough(p=1)
    else:
        from legibly.degrade import degrade

        def apply(pixels):
            return degrade(pixels, task, 0.5, np.random.default_rng(0))

    seconds = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        apply(pixels)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def in_own_process(python: str, task: str, page: Path, runs: int = 5) -> float:
    command = [python, Path(__file__).resolve(), "--time", task, page, str(runs)]
    # Augraphy keeps a cache in the working folder.
    output = subprocess.check_output(command, cwd=page.parent, env=os.environ | ONE_THREAD)
    return float(output.split()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--augraphy", type=os.path.abspath, help="a Python that has Augraphy")
    parser.add_argument("--all", action="store_true", help="also time every other model, in grey")
    parser.add_argument("--time", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.time:
        task, page, runs = options.time
        print(median_seconds(task, Path(page), int(runs)))
        return

    from legibly.degrade import DISTORTIONS
    from legibly.degrade.documents import generate

    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "page.npy")
        for colour in ("RGB", "grey"):
            np.save(
                page, generate("modern", np.random.default_rng(1), grey=colour == "grey").pixels
            )
            ours = in_own_process(sys.executable, "bleed_through", page)
            print(f"{colour:5} legibly  {ours:.3f} s")
            if options.augraphy:
                theirs = in_own_process(options.augraphy, "augraphy", page)
                print(f"{colour:5} Augraphy {theirs:.3f} s, {theirs / ours:.1f} times as long")
        for name in DISTORTIONS if options.all else ():
            print(f"grey  {name:14}{in_own_process(sys.executable, name, page, runs=1):.2f} s")


if __name__ == "__main__":
    main()
