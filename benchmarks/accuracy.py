"""Time and memory of accuracy counts, beside jiwer and dinglehopper, on simulated OCR errors.

    python benchmarks/accuracy.py --dinglehopper /path/to/its/venv/bin/python

Every figure comes from a fresh process: the best of as many runs as fit in half a second, and the
peak memory of the whole process.
"""

import argparse
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from string import ascii_lowercase

SIZES = {"page": (3_000, 0.2), "chapter": (100_000, 0.02), "million": (1_000_000, 0.02)}
TASKS = {
    "legibly": ["characters", "words", "alignment"],
    "jiwer": ["characters", "words"],
    "dinglehopper": ["characters", "words", "alignment"],
}


def simulate(characters: int, error_share: float, seed: int = 0) -> tuple[str, str]:
    """A truth of random words with Zipf's frequencies, and a copy with random edits."""
    rng = random.Random(seed)
    vocabulary = ["".join(rng.choices(ascii_lowercase, k=rng.randint(2, 8))) for _ in range(10_000)]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
    truth = " ".join(rng.choices(vocabulary, weights, k=characters // 4))[: characters - 1] + "."
    text = list(truth)
    for place in rng.sample(range(characters), round(characters * error_share)):
        wrong = rng.choice(ascii_lowercase.replace(text[place], ""))
        text[place] = rng.choice(["", wrong, text[place] + wrong])
    return truth, "".join(text)


def load(tool: str, task: str) -> Callable[[str, str], object]:
    if tool == "legibly":
        from legibly.ocr.accuracy import character_accuracy, word_accuracy
        from legibly.ocr.accuracy.reports import character_report

        functions = [character_accuracy, word_accuracy, character_report]
    elif tool == "jiwer":
        import jiwer

        functions = [jiwer.cer, jiwer.wer]
    else:
        from dinglehopper import character_error_rate, seq_align
        from dinglehopper.word_error_rate import word_error_rate, words_normalized

        functions = [
            character_error_rate,
            lambda *texts: word_error_rate(*(list(words_normalized(text)) for text in texts)),
            lambda *texts: list(seq_align(*texts)),
        ]
    return functions[TASKS[tool].index(task)]


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def measure(tool: str, task: str, size: str) -> str:
    function = load(tool, task)
    function("warm up", "warm op")
    run = partial(function, *simulate(*SIZES[size]))
    seconds = []
    while sum(seconds) < 0.5:
        start = time.perf_counter()
        run()
        seconds.append(time.perf_counter() - start)
    return f"{min(seconds) * 1000:10.2f} ms {peak_megabytes():6.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dinglehopper", metavar="PYTHON", help="an interpreter that has it")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--tools", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--timeout", type=float, default=20, metavar="SECONDS")
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        print(measure(*arguments.one))
        return
    for size in arguments.sizes:
        for tool in arguments.tools:
            python = arguments.dinglehopper if tool == "dinglehopper" else sys.executable
            for task in TASKS[tool] if python else []:
                figures = f"stopped after {arguments.timeout:g} s"
                with suppress(subprocess.TimeoutExpired):
                    command = [python, __file__, "--one", tool, task, size]
                    figures = subprocess.check_output(command, text=True, timeout=arguments.timeout)
                print(f"{size:8} {tool:13} {task:11}{figures.rstrip()}", flush=True)


if __name__ == "__main__":
    main()
