"""Runs the guides' commands as they are printed. Simulated raters stand in for people."""

import csv
import json
import re
import shlex
import signal
import subprocess
from functools import cache
from pathlib import Path

import httpx
from in_process import run_here

from legibly.image import count_pages, read_image

MAY_FAIL = ' || echo "exit code $?"'


def follow(guide):
    """Gives what the commands printed."""
    text = Path("docs/guides", guide).read_text("utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", "")
    return "".join(run(step) for step in re.split(r"(?m)^(legibly .*)\n", script) if step)


def run(step):
    """A line that calls `legibly`, or the lines of shell between two of those."""
    if step.startswith("legibly rank serve"):
        rate(shlex.split(step))
        return ""
    if step.startswith("legibly "):
        done = run_here(*shlex.split(step.removesuffix(MAY_FAIL))[1:])
        if done.returncode and step.endswith(MAY_FAIL):
            return f"{done.stdout}exit code {done.returncode}\n"
    else:
        command = ["bash", "-e", "-c", step]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{step}\n{done.stdout}{done.stderr}"
    return done.stdout


@cache
def ink(file):
    grey = read_image(file, grey=True)[::2, ::2]
    return 1 - grey.mean() / grey.max()


def rate(command):
    """Two new raters choose the image with more ink, as one with more bleed-through has."""
    server = subprocess.Popen(
        [*command, "--port", "0"],
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        site, join = re.search(r"(http.*)(/join/\S+)", server.stdout.readline()).groups()
        with httpx.Client(base_url=site, trust_env=False, timeout=60) as http:
            for rater in "ab":
                name = {"name": f"{rater}{server.pid}"}
                api = f"/api/rater/{http.post(f'/api{join}', json=name).json()['token']}"
                pair = http.post(f"{api}/next").json()["pair"]
                for _ in range(25):
                    choice = max(
                        ("left", "right"), key=lambda side: ink(http.get(pair[side]).content)
                    )
                    answer = {"pair": pair["id"], "choice": choice}
                    pair = http.post(f"{api}/answers", json=answer).json()["pair"]
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=30)
    assert server.returncode == 0


def names(table):
    return [row["file_name"] for row in csv.DictReader(Path(table).open(encoding="utf-8"))]


def test_intake(checkout):
    printed = follow("intake.md")
    assert "exit code 3" in printed
    assert re.search(r"out-of-focus.pdf +recapture .* Page 1: ", printed)
    cleaned = sorted(path.stem for path in Path("clean").glob("*.pdf"))
    assert cleaned == ["out-of-focus", "shadow-photo", "two-pages"]
    assert count_pages("claim.pdf") == 2
    assert names("sorted/error.csv") == ["broken.pdf"]
    enhanced = sorted(path.stem for path in Path("enhanced").glob("*.png"))
    assert enhanced == ["shadow-photo"]
    assert json.loads(Path("mine.json").read_text())["target"] == "mine_word_recall"


def test_research(checkout):
    follow("research.md")
    best, other = json.loads(Path("figures.json").read_text())["methods"]
    assert (best["pages"], other["pages"], other["srocc"] > 0) == (21, 21, True)
    assert other["p_value"] >= 0.25  # Three documents can show no more.
    assert "mine.py:steepest_edges" in Path("report.html").read_text("utf-8")


def test_lab(checkout):
    printed = follow("lab.md")
    assert len(names("human.csv")) == 15
    assert re.search(r"Answers +100\n", printed)
    assert re.search(r"\nssim +-0\.[3-9]", printed)
