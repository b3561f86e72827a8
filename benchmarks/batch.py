"""Start-up, scaling over cores, memory over many files, and `bench` on a large table.

python benchmarks/batch.py
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from legibly.dataset import table_text
from legibly.image import encode, read_image, shrink

EXAMPLE = Path(__file__).parents[1] / "examples" / "shadow-photo.jpg"
LEGIBLY = [sys.executable, "-m", "legibly"]


def seconds(*arguments: object, runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run([*LEGIBLY, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes(*arguments: object) -> float:
    """Of the command and its workers together."""
    process, peak = psutil.Popen([*LEGIBLY, *map(str, arguments)], stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
        time.sleep(0.05)
    return peak / 1e6


def copies(folder: Path, image: bytes, count: int) -> Path:
    folder.mkdir()
    (folder / "0.jpg").write_bytes(image)
    for number in range(1, count):
        (folder / f"{number}.jpg").hardlink_to(folder / "0.jpg")
    return folder


def scores_table(path: Path, count: int) -> list[object]:
    rng, names = np.random.default_rng(0), "abcde"
    rows = [
        {"file_name": f"{row}.jpg", "document": row // 142, "accuracy": truth}
        | {name: truth + rng.normal(0, 0.1 * (1 + at)) for at, name in enumerate(names)}
        for row, truth in enumerate(rng.random(count))
    ]
    path.write_text(table_text(rows, list(rows[0])))
    return [path, *(f"--method=column:{name}" for name in names)]


def main(work: Path) -> None:
    print(f"legibly --help: {seconds('--help', runs=5):.2f} s")
    pages = copies(work / "pages", EXAMPLE.read_bytes(), 1000)
    one, two = (seconds("score", pages, "--jobs", jobs) for jobs in (1, 2))
    print(f"score, 1,000 pages: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f} times")
    small = encode(shrink(read_image(EXAMPLE), 200), "jpeg")
    for count in (1_000, 10_000):
        folder = copies(work / str(count), small, count)
        peak = peak_megabytes("score", folder, "--method", "laplacian", "--format", "csv")
        print(f"score, {count:,} small files: {peak:.0f} MB")
    for count in (4_260, 42_600):
        table = scores_table(work / "scores.csv", count)
        print(
            f"bench, {count:,} rows, 5 methods, 1,000 resamples: {seconds('bench', *table):.1f} s"
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
