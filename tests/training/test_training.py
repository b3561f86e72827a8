"""A trial of the whole training, from an empty folder, on a made-up stand-in for the real data."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from made_pages import document
from matplotlib.figure import Figure

from legibly.image import encode
from legibly.networks.crops import COLUMNS, ROWS
from legibly.networks.page import CAUSES
from legibly.networks.runtime import run
from training.corpus import Corpus
from training.page import desks, published
from training.page.labels import MAPS, Losses, maps
from training.page.scene import Scene, as_words


@pytest.fixture
def corpus(tmp_path):
    receipts, packages = tmp_path / "data/german-receipts", tmp_path / "packages"
    receipts.mkdir(parents=True)
    packages.mkdir()
    receipt = document("receipt", "de", dpi=200, max_lines=8)
    (receipts / "one.jpg").write_bytes(encode(receipt.pixels, "jpeg"))
    (receipts / "one.txt").write_text(receipt.text)
    figure = Figure((8, 10))
    figure.text(0.25, 0.5, "seven common warm ocean waves", size=20)
    figure.savefig(packages / "manual.pdf")
    return Corpus(tmp_path / "work", receipts.parent, packages)


def test_one_command_builds_a_model_that_the_product_runs(corpus, examples, cli):
    model = corpus.folder.parent / "model"
    folders = {"data": corpus.data, "packages": corpus.packages, "work": corpus.folder}
    options = [f"--{name}={path}" for name, path in (folders | {"output": model}).items()]
    command = [sys.executable, "-m", "training", *options, "--size=0.0002", "--jobs=1"]
    done = subprocess.run(command, cwd=examples.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    version = json.loads((model / "model.json").read_text())["version"]
    environment = os.environ | {"LEGIBLY_MODEL": str(model)}
    [row] = json.loads(
        cli("score", examples / "letter.jpg", "--format=json", env=environment).stdout
    )
    assert (row["model"], row["error"]) == (version, None)


@pytest.mark.parametrize("name", ["page", "reader"])
def test_training_can_go_on_from_the_shipped_weights(name):
    import torch  # It takes seconds, which every worker would spend while collecting.

    from training.__main__ import SHIPPED
    from training.loop import load_weights
    from training.page.network import PageNetwork
    from training.scorer.reader import Reader

    network = {"page": PageNetwork, "reader": Reader}[name]().eval()
    load_weights(network, SHIPPED / f"{name}.onnx")
    rng = np.random.default_rng(0)
    inputs = {
        "page": {"pixels": rng.uniform(0, 255, (1, 1, 96, 64))},
        "reader": {"crops": rng.uniform(0, 255, (2, ROWS, COLUMNS)), "heights": np.array([8, 14])},
    }[name]
    with torch.no_grad():
        own = network(*(torch.tensor(each).float() for each in inputs.values()))
    for output, values in run(name, **inputs).items():
        assert own[output].numpy() == pytest.approx(values, abs=2e-3, rel=2e-3), output


def test_a_pdfs_words_lie_on_its_ink(corpus):
    scene = published.pdf_page(corpus, np.random.default_rng(0))
    ink, words = scene.pixels < 128, scene.word_numbers(1.3) > 0
    assert len(scene.words) >= 5
    assert words[ink].mean() > 0.9
    assert ink[words].mean() > 0.1


def test_words_stay_on_their_ink_when_the_sheet_is_tilted(corpus):
    rng = np.random.default_rng(0)
    flat = published.pdf_page(corpus, rng)
    scene = desks.tilted(flat, rng)
    ink = scene.pixels < 128
    assert (scene.word_numbers(1.4) > 0)[ink].mean() > 0.9
    assert (flat.word_numbers(1.4) > 0)[ink].mean() < 0.5


def test_only_the_words_under_a_cover_or_beyond_the_frame_are_lost():
    ends = [[(24, 30), (60, 30)], [(24, 90), (60, 90)], [(100, 60), (140, 60)]]
    page = Scene.flat(np.full((120, 120), 200, np.uint8), "print", as_words(ends, [8, 8, 8]))
    cover = np.zeros((120, 120), np.uint8)
    cover[70:, :50] = 255
    losses = Losses(page)
    losses.cut()
    losses.hide(cover, "covered")
    assert losses.lost.tolist() == [False, True, True]
    causes = [losses.cause[y // 12, x // 12] for x, y in [(40, 30), (40, 90), (119, 60)]]
    assert causes == [-1, CAUSES.index("covered"), CAUSES.index("cut_off")]


def test_a_cover_that_hides_no_word_is_harmless_only_outside_the_text():
    ends = [[(x, y), (x + 40, y)] for x in (60, 130, 200) for y in (60, 80, 100, 180, 200)]
    page = Scene.flat(np.full((480, 480), 200, np.uint8), "print", as_words(ends, [8] * len(ends)))
    labels = []
    for x, y in (150, 140), (400, 400):
        cover, losses = np.zeros((480, 480), np.uint8), Losses(page)
        cover[y - 20 : y + 20, x - 30 : x + 30] = 255
        losses.hide(cover, "covered")
        cell = dict(zip(MAPS, maps(page, losses)[:, y // 12, x // 12], strict=True))
        labels.append((cell["fault"], cell["missing"]))
    np.testing.assert_equal(labels, [(1, np.nan), (1, 0)])
