"""Fit src/legibly/geometry/glyphs.npz on simulated pages. About five minutes on one core.

    python training/orientation.py

Needs scikit-learn and fontconfig. The result depends on the fonts that are installed.
"""

from pathlib import Path

import numpy as np
from orientation_pages import simulate
from sklearn.neural_network import MLPClassifier

from legibly.geometry import find_layout, glyphs

PAGES = 2600
WINDOWS_A_PAGE = 150
LEARNING_RATES = [2e-3] * 5 + [1e-3] * 3 + [3e-4] * 2 + [1e-4]


def labelled_windows(seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Windows cut just as they are in use, from whatever the line finder reports."""
    page = simulate(seed)
    segments = find_layout(page.grey).segments
    if not len(segments):
        return np.zeros(0), np.zeros(0)
    along = np.linspace(-0.4, 0.4, 7)[:, None, None] * segments.direction * segments.length[:, None]
    x, y = np.rint(segments.centre + along).astype(int).clip(0, len(page.text) - 1).T
    on_text = page.text[y, x].mean(axis=1)
    agreement = np.cos(np.radians(segments.angle_deg - page.angle_deg))
    label = np.where(agreement > 0, glyphs.UPRIGHT, glyphs.UPSIDE_DOWN)
    label[(on_text < 0.2) | (abs(agreement) < 0.8)] = glyphs.NOT_TEXT
    certain = (label == glyphs.NOT_TEXT) | (on_text > 0.8)
    rows, owner = glyphs.windows(page.grey, segments)
    kept = np.random.default_rng(seed).permutation(np.flatnonzero(certain[owner]))[:WINDOWS_A_PAGE]
    return rows[kept].astype(np.float16), label[owner[kept]]


def main() -> None:
    pages = [page for page in map(labelled_windows, range(PAGES)) if len(page[1])]
    rows, labels = (np.concatenate(part) for part in zip(*pages, strict=True))
    opposite = np.array([glyphs.UPSIDE_DOWN, glyphs.UPRIGHT, glyphs.NOT_TEXT])
    network = MLPClassifier((192, 64), batch_size=512, alpha=0.02, shuffle=False, random_state=0)
    rng = np.random.default_rng(0)
    for rate in LEARNING_RATES:
        network.learning_rate_init = rate
        vars(network).pop("_optimizer", None)  # scikit-learn reads the rate only when it has none
        for chunk in np.array_split(rng.permutation(2 * len(rows)), 40):
            index, turned = chunk // 2, chunk % 2 == 1
            batch, truth = rows[index].astype(np.float32), labels[index]
            batch[turned], truth[turned] = batch[turned, ::-1], opposite[truth[turned]]
            network.partial_fit(batch, truth, classes=[0, 1, 2])
        print(f"{len(rows)} windows, loss {network.loss_:.3f}", flush=True)
    layers = zip(network.coefs_, network.intercepts_, strict=True)
    arrays = [array.astype(np.float16) for layer in layers for array in layer]
    np.savez_compressed(Path(glyphs.__file__).with_suffix(".npz"), *arrays, version=1)


if __name__ == "__main__":
    main()
