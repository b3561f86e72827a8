"""The two regressions of a calibration, each under a penalty chosen by cross-validation."""

import numpy as np

from legibly.bench.statistics import Vector
from legibly.networks.reader import FAULTS
from legibly.score.analysis import ENGINES
from legibly.score.calibration import FIGURES
from legibly.score.head import Head, gaussian_kernel, share, standardised

_FOLDS = 5
_FIGURE_PENALTIES = (300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1)
_HEAD_PENALTIES = (30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03)
_COMPONENTS = 24
_MOST_CENTRES = 256
_NEARLY_FREE = 0.05
_LEAST_DEVIATION = 0.05
_EVEN_PAGES = 50  # With so many, the head and the named figures count alike.
# About how far each figure may move from one model to the next.
_DRIFT = [0.5 if each.startswith(ENGINES) else 0.05 * (each in FAULTS) for each in FIGURES]


def folds(documents: Vector, seed: int, count: int = _FOLDS) -> list[Vector]:
    """Masks of the pages to leave out in turn. The pages of a lone document are parted."""
    groups = documents if len(set(documents)) > 1 else np.arange(len(documents))
    distinct = np.random.default_rng(seed).permutation(np.unique(groups))
    parts = np.array_split(distinct, count)
    return [np.isin(groups, part) for part in parts if len(part)]


def logistic(inputs: Vector, truth: Vector, penalties: Vector) -> Vector:
    """The intercept and slopes of a logistic ridge regression on shares."""
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + _LEAST_DEVIATION
    design = np.column_stack([np.ones(len(inputs)), (inputs - mean) / deviation])
    ridge = np.concatenate([[1e-3], penalties])
    weights = np.zeros(len(ridge))
    for _ in range(25):  # Newton's method.
        fitted = share(design @ weights)
        curvature = design.T * (fitted * (1 - fitted)) @ design + np.diag(ridge)
        step = np.linalg.solve(curvature, design.T @ (truth - fitted) - ridge * weights)
        weights += step.clip(-1, 1)
        if np.abs(step).max() < 1e-6:
            break
    slopes = weights[1:] / deviation
    return np.concatenate([[weights[0] - slopes @ mean], slopes])


def predict(weights: Vector, inputs: Vector) -> Vector:
    return share(weights[0] + inputs @ weights[1:])


def fit_figures(figures: Vector, truth: Vector, builtin: int, left_out: list[Vector]) -> Vector:
    """The `builtin` figure's slope is nearly free, while the penalty pulls the others to zero.

    A steep slope on a figure that hardly varies would not survive the next model, so each page
    adds the penalty that noise as large as the figure's drift would.
    """
    drift = 0.2 * (np.array(_DRIFT) / (figures.std(axis=0) + _LEAST_DEVIATION)) ** 2

    def fit(pages: Vector, penalty: float) -> Vector:
        penalties = penalty + drift * pages.sum()
        penalties[builtin] = _NEARLY_FREE
        return logistic(figures[pages], truth[pages], penalties)

    def error(penalty: float) -> float:
        misses = (
            predict(fit(~held, penalty), figures[held]) - truth[held]
            for held in left_out
            if not held.all()
        )
        return sum(float(each @ each) for each in misses)

    return fit(np.ones(len(truth), bool), min(_FIGURE_PENALTIES, key=error))


def of_visible(truth: Vector, hidden: Vector) -> Vector:
    """The score that gives `truth` once the hidden share of the text is taken off."""
    shown = (1 - hidden).clip(min=0.01)
    return np.asarray(truth / shown).clip(0, 1)


def fit_head(
    groups: list[Vector], builtin: Vector, hidden: Vector, truth: Vector, left_out: list[Vector]
) -> Head | None:
    """Kernel ridge regression, under the sum of a linear kernel and a Gaussian one.

    It learns what the rescaled `builtin` log-odds miss. None if that is of no help on the pages
    that were left out.
    """
    start = logistic(builtin[:, None], of_visible(truth, hidden), np.array([_NEARLY_FREE]))
    misses = truth - predict(start, builtin[:, None]) * (1 - hidden)
    features = np.hstack(groups)
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 0.01
    shares = np.concatenate([np.full(each.shape[1], 1 / each.shape[1]) for each in groups])
    scale = np.sqrt(shares / len(groups))
    linear = standardised(features, mean, deviation) * scale
    axes = np.linalg.eigh(linear.T @ linear)[1][:, ::-1][:, : len(linear)]
    rotated = linear @ axes
    narrowing = 1 / np.sqrt(2 * rotated[:, :_COMPONENTS].var(axis=0).sum() + 1e-6)
    points = rotated[:, :_COMPONENTS] * narrowing
    # Nyström's approximation keeps the file small, and the time linear in the pages.
    centres = points[np.linspace(0, len(points) - 1, min(len(points), _MOST_CENTRES), dtype=int)]
    values, vectors = np.linalg.eigh(gaussian_kernel(centres, centres))
    whitening = vectors / np.sqrt(values.clip(min=1e-3))
    design = np.hstack([rotated, gaussian_kernel(points, centres) @ whitening])

    errors = np.zeros(len(_HEAD_PENALTIES))
    for held in left_out:
        fitted = design[held] @ _ridge(design[~held], misses[~held], _HEAD_PENALTIES)
        errors += ((fitted - misses[held, None]) ** 2).sum(axis=0)
    if errors.min() >= misses @ misses:
        return None
    weights = _ridge(design, misses, (_HEAD_PENALTIES[int(errors.argmin())],))[:, 0]
    slopes, heights = np.split(weights, [axes.shape[1]])
    components = scale[:, None] * axes[:, :_COMPONENTS] * narrowing
    weight = np.array(len(truth) / (len(truth) + _EVEN_PAGES))
    slopes, heights = scale * (axes @ slopes), whitening @ heights
    return Head(weight, start, mean, deviation, slopes, components, centres, heights)


def _ridge(design: Vector, truth: Vector, penalties: tuple[float, ...]) -> Vector:
    """A column of weights for each penalty, from the smaller of two equivalent systems."""
    is_wide = len(design) < design.shape[1]
    gram, right = (design @ design.T, truth) if is_wide else (design.T @ design, design.T @ truth)
    solved = np.column_stack(
        [np.linalg.solve(gram + each * np.eye(len(gram)), right) for each in penalties]
    )
    return design.T @ solved if is_wide else solved
