"""The homography that sets lines of text level and the sheet's sides upright."""

import numpy as np

from legibly.geometry import Segments
from legibly.geometry.segments import Floats
from legibly.geometry.warp import project


def rotation(angle_deg: float, centre: Floats) -> Floats:
    """Takes `centre` to the origin, and lines at `angle_deg` to the horizontal."""
    cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    turn = np.array([[cos, sin], [-sin, cos]])
    return np.vstack([np.column_stack([turn, -turn @ centre]), [0, 0, 1]])


def rectify(text: Segments, sides: Floats, turned: Floats, frame: Floats) -> Floats:
    """Refine the rotation `turned` by the two vanishing points, keeping the origin's scale.

    `sides` (N x 2 x 2) are the straight stretches of the sheet's edge that are in view. The
    correction is eased until no point of `frame` is blown up more than twice.
    """
    half = text.direction * text.length[:, None] / 2
    lines = np.stack([text.centre - half, text.centre + half], axis=1)
    slope, fan = _pencil(project(turned, lines), text.weight**1.5)
    level = np.array([[1, 0, 0], [-slope, 1, 0], [fan, 0, 1]]) @ turned

    edges = project(level, sides)[..., ::-1]
    along = edges[:, 1] - edges[:, 0]
    run, rise = np.abs(along).T
    upright = rise < 0.6 * run
    left = edges[:, 0, 1] < 0
    lines = project(level, lines)
    both_sides = min(run[upright & left].sum(), run[upright & ~left].sum())
    text_span = np.ptp(lines[..., 1])
    slope, fan = _pencil(edges[upright], run[upright]) if both_sides > 0.5 * text_span else (0, 0)
    if both_sides < 3 * text_span:  # The margin of a few lines is too short to overrule the sides.
        slope, fan = _margins(lines, text, (slope, fan))
    homography = np.array([[1, -slope, 0], [0, 1, 0], [0, fan, 1]]) @ level
    nearing = -(frame @ homography[2, :2] + homography[2, 2] - 1).min()
    if nearing > 0.5:
        homography[2] = turned[2] + (homography[2] - turned[2]) * 0.5 / nearing
    return np.asarray(homography)


def unsqueeze(homography: Floats, size: Floats) -> Floats:
    """Undo the foreshortening of a tilted sheet, seen in an image of `size` by a phone's lens."""
    focal_px = 0.7 * np.hypot(*size)
    axes = np.linalg.inv(homography)[:, :2]
    centre, depths = size / 2, axes[2]
    offsets = np.outer(centre, depths)
    centred = axes[:2] - offsets
    rays = np.vstack([centred, focal_px * depths])
    wide, tall = np.linalg.norm(rays, axis=0)
    stretch = np.sqrt(np.clip(wide / tall, 0.7, 1.4))
    return np.asarray(np.diag([stretch, 1 / stretch, 1]) @ homography)


def _pencil(strokes: Floats, weight: Floats) -> tuple[float, float]:
    """Fit dy/dx = slope + fan * (y - x dy/dx), the lines through one point, to strokes."""
    x, y = strokes.mean(axis=1).T
    run, rise = (strokes[:, 1] - strokes[:, 0]).T
    slopes = rise / run
    size = np.abs(strokes).max()
    design = np.stack([np.ones_like(x), (y - x * slopes) / size], axis=1)
    weight = weight / weight.sum()
    trust = weight
    for _ in range(6):
        # The ridge keeps a line or two from deciding the perspective of a whole sheet.
        normal = design.T @ (design * trust[:, None]) + np.diag([1e-9, 2e-3])
        fit = np.linalg.solve(normal, design.T @ (trust * slopes))
        trust = weight / (1 + ((slopes - design @ fit) / 0.04) ** 2)
    return float(fit[0]), float(np.clip(fit[1], -0.35, 0.35) / size)


def _margins(lines: Floats, text: Segments, prior: tuple[float, float]) -> tuple[float, float]:
    """The slope and fan of the verticals: `prior`, unless line ends clearly stack otherwise."""
    height, size = np.median(text.height), np.abs(lines).max()
    lines = np.take_along_axis(lines, lines[..., :1].argsort(axis=1), axis=1)[:600]
    starts, ends = lines[:, None, 0], lines[None, :, 1]
    gaps = np.abs(starts - ends)
    joined = (gaps[..., 0] < 2.5 * height) & (gaps[..., 1] < height)
    np.fill_diagonal(joined, False)
    trials = np.meshgrid(np.linspace(-0.3, 0.3, 61), np.linspace(-0.24, 0.24, 25) / size)
    slope, fan = (
        np.append(grid, first)[:, None] for grid, first in zip(trials, prior, strict=True)
    )
    stacking = np.zeros(len(slope))
    for x, y in (lines[~joined.any(axis=1), 0].T, lines[~joined.any(axis=0), 1].T):
        column = (x - slope * y) / (1 + fan * y).clip(0.3) / (0.7 * height)
        for shift in (0, 0.5):
            bins = (column - column.min(initial=0) + shift).astype(int)
            width = bins.max(initial=0) + 1
            cells = (bins + width * np.arange(len(bins))[:, None]).ravel()
            counts = np.bincount(cells, minlength=width * len(bins)).reshape(-1, width)
            stacking += (counts * (counts - 1)).sum(axis=1)
    # Among so many trials, a few ragged ends stack by chance. A steep one must do all the better.
    sloping, fanning = np.abs(slope[:, 0]), np.abs(fan[:, 0])
    merit = stacking * (1 - 0.5 * sloping - size * fanning)
    best = np.argmax(merit)
    if merit[best] < (1.3 if any(prior) else 1.1) * merit[-1] + 24:
        return prior
    return float(slope[best, 0]), float(fan[best, 0])
