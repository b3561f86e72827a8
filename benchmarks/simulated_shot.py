"""CPU time and memory of one simulated shot on one core, from the page's pixels to the JPEG.

    python benchmarks/simulated_shot.py [--augraphy PYTHON]

PYTHON is an interpreter that has Augraphy, to compare with its default pipeline on one page.
Each case has a process of its own, so that its peak memory is its own. Needs Linux or macOS.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

CASES = ("sharp", "defocus", "motion", "everything")


def legibly_shot(page: np.ndarray, case: str, megapixels: float):
    from legibly.capture.simulator import DESKS, LIGHTS, Camera, Paper, Pose, Scene, photograph

    motion_mm = (0, 0), (1.5, 0.5), (2, 2)
    pose, paper = Pose(350, -10, 5), Paper(curl_deg=40, folds=(0, 2), crumple=0.3)
    scene = {
        "motion": Scene(pose, light=LIGHTS["object_shadow"], motion_mm=motion_mm),
        "everything": Scene(pose, paper, DESKS["wood"], LIGHTS["grid_shadow"], motion_mm),
    }.get(case, Scene(pose))
    width = round((megapixels * 1e6 * 3 / 4) ** 0.5)
    camera = Camera(width, width * 4 // 3, focus_mm=None if case in ("sharp", "motion") else 195)
    return lambda seed: photograph(page, (210, 297), scene, camera, np.random.default_rng(seed))


def augraphy_shot(page: np.ndarray):
    import random

    from augraphy import default_augraphy_pipeline

    def shot(seed: int) -> object:
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002 (it draws from the global state)
        return default_augraphy_pipeline()(page)

    return shot


def measure(path: str, case: str, megapixels: str) -> None:
    cv2.setNumThreads(1)
    page = cv2.imread(path)
    shot = (
        augraphy_shot(page) if case == "Augraphy" else legibly_shot(page, case, float(megapixels))
    )
    seconds = []
    for seed in range(1 if float(megapixels) > 100 else 3 if case == "Augraphy" else 5):
        start = time.process_time()
        shot(seed)
        seconds.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_mb = peak / (2**20 if sys.platform == "darwin" else 2**10)
    median, slowest = statistics.median(seconds), max(seconds)
    print(f"| {case} | {megapixels} | {median:.2f} | {slowest:.2f} | {peak_mb:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--augraphy", metavar="PYTHON")
    parser.add_argument("--measure", nargs=3, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.measure:
        return measure(*asked.measure)

    from legibly.degrade.documents import generate

    cases = [(case, "13") for case in CASES] + [("everything", size) for size in ("2", "130")]
    runs = [(sys.executable, *case) for case in cases]
    if asked.augraphy:
        runs = [(sys.executable, "everything", "8.7"), (asked.augraphy, "Augraphy", "8.7")]
    one_thread = os.environ | {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "NUMBA")}
    print("| Shot | MP | Median CPU s | Slowest | Peak MB |\n" + "| --- " * 5 + "|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        page = str(Path(folder) / "page.png")
        cv2.imwrite(
            page, cv2.resize(generate("modern", np.random.default_rng(0)).pixels, (2480, 3508))
        )
        for python, *case in runs:
            command = [python, Path(__file__).resolve(), "--measure", page, *case]
            subprocess.run(command, check=True, cwd=folder, env=one_thread)
    return None


if __name__ == "__main__":
    main()
