"""Start-up, scaling over cores, memory over many files, and `bench` on a table.

python benchmarks/batch.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import EXAMPLES, copies, run
from sweep_inputs import scores_table

from legibly.image import encode, read_image, shrink


def main(work: Path) -> None:
    print(f"legibly --help: {min(run('--help').seconds for _ in range(5)):.2f} s")
    photo = (EXAMPLES / "shadow-photo.jpg").read_bytes()
    pages = copies(work / "pages", photo, 1000)
    one, two = (run("score", pages, "--jobs", jobs).seconds for jobs in (1, 2))
    print(f"score, 1,000 pages: {one:.1f} s on one core, {two:.1f} s on two: {one / two:.2f} times")
    small = encode(shrink(read_image(photo), 200), "jpeg")
    for count in (1_000, 10_000):
        folder = copies(work / str(count), small, count)
        cost = run("score", folder, "--method", "laplacian", "--format", "csv")
        print(f"score, {count:,} small files: {cost.peak_mb:.0f} MB")
    bench_a_table(work / "scores.csv")


def bench_a_table(table: Path) -> None:
    table.write_text(scores_table(4260, np.random.default_rng(0), "abcde"))
    cost = run("bench", table, *(f"--method=column:{name}" for name in "abcde"))
    print(f"bench, 4,260 rows, 5 methods, 1,000 resamples: {cost.seconds:.1f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
