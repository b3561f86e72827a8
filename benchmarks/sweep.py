"""Times every feature through Python, the command and HTTP, on tiny, usual and large inputs.

    python benchmarks/sweep.py [FEATURE...] [--inputs FOLDER]

Python and HTTP are timed warm, and the command from a cold start. Each figure comes from a process
of its own; memory is its peak with its workers. Nothing is cached from one call to the next.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import psutil
from measure import LEGIBLY, Cost, MemoryWatch, median_seconds, run, serving
from sweep_cases import ANSWERS, FEATURES, Call, Feature

_QUIET = {"PYTHONWARNINGS": "ignore"}  # Peers warn of large images.
_LONG_S = 4  # A first call that takes this long is its own measure.


@contextmanager
def afresh() -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        os.environ["LEGIBLY_CACHE"] = f"{folder}/cache"
        (out := Path(folder, "out")).mkdir()
        yield out


def warm_seconds(call: Call, path: Path) -> float:
    def once() -> float:
        with afresh() as out:
            start = time.perf_counter()
            call(path, out)
            return time.perf_counter() - start

    first = once()
    return first if first > _LONG_S else median(once() for _ in range(5 if first < 1 else 2))


def in_python(feature: Feature, which: str, path: Path) -> Cost | None:
    command = [sys.executable, __file__, "--one", feature.name, which, path]
    process = psutil.Popen(command, env=os.environ | _QUIET, stdout=subprocess.PIPE)
    with MemoryWatch(process) as memory:
        printed, _ = process.communicate()
    assert not process.returncode
    return Cost(float(printed), memory.peak_mb) if printed else None


def by_command(feature: Feature, path: Path) -> Cost:
    costs: list[Cost] = []
    while len(costs) < 3 and sum(cost.seconds for cost in costs) < _LONG_S:
        with afresh() as out:
            names = {"out": out, "ocr": path.with_name(path.name.replace("truth", "ocr"))}
            costs.append(run(*(part.format(path, **names) for part in feature.command.split())))
    return min(costs, key=lambda cost: cost.seconds)


def by_http(route: str, path: Path) -> Cost:
    import httpx

    body = path.read_bytes()
    with serving() as (server, port), httpx.Client(trust_env=False, timeout=600) as client:

        def post() -> None:
            client.post(f"http://127.0.0.1:{port}{route}", content=body).raise_for_status()

        with MemoryWatch(server) as memory:
            seconds = median_seconds(post, budget_s=_LONG_S)
    return Cost(seconds, memory.peak_mb)


def rate_by_http(path: Path) -> Cost:
    """From the start of the server, which takes the images in, as the call in Python does."""
    import httpx

    with afresh() as out, httpx.Client(trust_env=False) as client:
        command = [*LEGIBLY, "rank", "serve", path, "--question", "Which?", "--port", "0"]
        start = time.perf_counter()
        server = psutil.Popen(command, cwd=out, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        with MemoryWatch(server) as memory:
            site, join = re.search(
                r"(http.*)(/join/\S+)", server.stdout.readline().decode()
            ).groups()
            token = client.post(f"{site}/api{join}", json={"name": "rater"}).json()["token"]
            turn = client.post(f"{site}/api/rater/{token}/next").json()
            for _ in range(ANSWERS):
                answer = {"pair": turn["pair"]["id"], "choice": "left"}
                turn = client.post(f"{site}/api/rater/{token}/answers", json=answer).json()
            seconds = time.perf_counter() - start
        server.terminate()
        server.wait()
    return Cost(seconds, memory.peak_mb)


def shown(cost: Cost | None, memory: bool = True) -> str:
    if cost is None:
        return ""
    seconds = cost.seconds
    time = f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.{int(seconds < 0.01)}f} ms"
    return f"{time}, {cost.peak_mb:,.0f} MB" if memory else time


def sweep(names: list[str], inputs: Path) -> None:
    from sweep_inputs import make_inputs

    if not (inputs / "pairs-100000.csv").exists():
        make_inputs(inputs)
    print(
        "| Feature | Input | Python | Command | HTTP | Floor or peer |\n|---|---|--:|--:|--:|---|"
    )
    for feature in (each for each in FEATURES if each.name in names or not names):
        for name, label in feature.inputs.items():
            path, route = inputs / name, feature.route
            costs = (
                in_python(feature, "python", path),
                feature.command and by_command(feature, path),
                route and (rate_by_http(path) if route == "rank" else by_http(route, path)),
            )
            others = {other: in_python(feature, other, path) for other in feature.others}
            beside = "; ".join(f"{k} {shown(cost, False)}" for k, cost in others.items() if cost)
            cells = f"`{feature.name}`", label, *map(shown, costs), beside
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("features", nargs="*", metavar="FEATURE")
    parser.add_argument("--inputs", type=Path, help="Keep the inputs here between runs.")
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        name, which, path = options.one
        [feature] = (each for each in FEATURES if each.name == name)
        with suppress(NotImplementedError):
            print(warm_seconds(feature.others.get(which, feature.python), Path(path)))
    else:
        with TemporaryDirectory() as scratch:
            (inputs := options.inputs or Path(scratch)).mkdir(exist_ok=True)
            sweep(options.features, inputs.resolve())
