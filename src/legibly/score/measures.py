"""What the heads are told besides the look of the glyphs.

Tesseract mostly fails before it reaches them: when one threshold for the whole picture does not
part ink from paper, or lines are not level.
"""

import cv2
import numpy as np

from legibly.geometry.segments import Floats
from legibly.geometry.text import TextSample
from legibly.image import Pixels
from legibly.networks.crops import off_axis_deg, undirected_deg
from legibly.networks.page import PageMaps
from legibly.score.binarised import Binarised

_NEIGHBOURHOODS = {"row": (40, 2), "column": (6, 16), "block": (24, 24)}  # in text heights
_ASKEW_DEG = 25
_LINE = np.s_[:, 10:-10]  # the rows of a crop that its line fills
_MOST_BEND_DEG = 8  # Past this, a line is a slanted label and no sign of a bent page.


def crop_measures(
    maps: PageMaps, text: TextSample, whole: TextSample, page: Binarised
) -> dict[str, Floats]:
    places, crops = text.reading.places, text.reading.crops
    band = crops[:, 8:-8:2, 8:-8].reshape(len(places), -1)
    ordered = np.sort(band, axis=1, kind="stable")
    ink, middle, paper = (
        ordered[:, round(share * band.shape[1])].astype(float) for share in (0.02, 0.5, 0.88)
    )
    contrast = (paper - ink).clip(min=1)
    threshold = np.where(places.light_on_dark, 255 - page.threshold, page.threshold)
    turn_deg = places.angle_deg - whole.angle_deg
    speckle = page.mean_around(page.speckle & ~page.text, places.centre, 20 * whole.height_px)
    return {
        "log_height": np.log(places.height),
        "small": np.exp(-places.height / 6),
        "relative_height": np.log(places.height / whole.height_px),
        "light_on_dark": places.light_on_dark,
        "paper": paper / 255,
        "ink": ink / 255,
        "log_contrast": np.log(contrast / 255),
        "darkness": contrast / np.maximum(paper, 1),
        "middle": (middle - ink) / contrast,
        "threshold_between": ((threshold - ink) / contrast).clip(-1, 2),
        "black_share": (band < threshold[:, None]).mean(axis=1),
        "ink_share": (band < (ink + contrast / 2)[:, None]).mean(axis=1),
        "black_near": page.mean_around(page.black, places.centre, 5 * whole.height_px),
        "black_far": page.mean_around(page.black, places.centre, 20 * whole.height_px),
        "log_bend": np.log1p(np.abs(turn_deg).clip(max=_MOST_BEND_DEG)),
        "log_slope": np.log1p(np.abs(off_axis_deg(places.angle_deg))),
        "askew": np.abs(undirected_deg(turn_deg)) > _ASKEW_DEG,
        "paper_over_threshold": np.tanh((paper - threshold) / 25),
        "speckle_near": speckle**0.5,
        **_stroke_measures(crops, threshold, ink + contrast / 2),
        **_text_around(maps, places.centre, whole),
    }


def _stroke_measures(crops: Pixels, threshold: Floats, best: Floats) -> dict[str, Floats]:
    """What the page's `threshold` does to the strokes, beside the `best` one for each crop."""
    levels = threshold.astype(np.float32)[:, None, None]
    black, ink = crops < levels, crops < best.astype(np.float32)[:, None, None]
    black_edges, ink_edges = (_share(np.diff(each[_LINE])) + 0.005 for each in (black, ink))
    black_columns, ink_columns = (each[_LINE].any(axis=1).mean(axis=1) for each in (black, ink))
    return {
        "log_edges_kept": np.log(black_edges / ink_edges),
        "columns_gained": black_columns - ink_columns,
        "ink_columns": ink_columns,
        "near_threshold": _share(np.abs(crops[:, ::2, ::2] - levels) < 6) ** 0.5,
        "black_rim": np.minimum(_share(black[:, :4]), _share(black[:, -4:])) ** 0.5,
        # Rules and underlines that touch the letters.
        "fullest_row": ink.sum(axis=2, dtype=np.uint8).max(axis=1) / crops.shape[2],
        "fullest_column": ink.sum(axis=1, dtype=np.uint8).max(axis=1) / crops.shape[1],
    }


def _share(masks: Floats) -> Floats:
    return np.array([np.count_nonzero(each) / each.size for each in masks])


def _text_around(maps: PageMaps, points: Floats, whole: TextSample) -> dict[str, Floats]:
    """Tesseract often drops a word that stands alone, such as a price."""
    cells, measures = maps.cells_at(points), {}
    for name, sides in _NEIGHBOURHOODS.items():
        size = [max(1, int(side * whole.height_px / maps.cell.mean())) for side in sides]
        means = cv2.blur(
            maps.text, size[::-1] if whole.sideways else size, borderType=cv2.BORDER_CONSTANT
        )
        measures[f"text_in_{name}"] = means[cells]
    return measures


def page_measures(maps: PageMaps, text: TextSample, page: Binarised) -> dict[str, float]:
    places = text.reading.places
    fan, wander = _trend(places.centre, places.angle_deg, text.aligned)
    measures = {
        "log_width": np.log(maps.size[0]),
        "log_height": np.log(maps.size[1]),
        "light_on_dark": text.weights @ places.light_on_dark,
        "sideways": text.sideways,
        **{f"turned_{each}": text.turns == each for each in (1, 2, 3)},
        "log_letters": np.log1p(text.letters @ text.reading.is_text),
        "log_text_height": np.log1p(text.height_px),
        "log_skew": np.log1p(abs(text.skew_deg)),
        "log_fan": np.log1p(fan),
        "log_wander": np.log1p(wander),
        **_threshold_measures(page),
    }
    return {name: float(value) for name, value in measures.items()}


def _trend(points: Floats, values: Floats, weights: Floats) -> tuple[float, float]:
    """The deviation of `values` that a plane explains (perspective), and the rest (curl)."""
    if np.count_nonzero(weights > 0.01) < 6:
        return 0, 0
    weights = weights / weights.sum()
    points, values = points - weights @ points, values - weights @ values
    root = np.sqrt(weights)
    plane = points @ np.linalg.lstsq(points * root[:, None], values * root, rcond=1e-2)[0]
    return float(np.sqrt(weights @ plane**2)), float(weights @ np.abs(values - plane))


def _threshold_measures(page: Binarised) -> dict[str, float]:
    grey, black, speckle, text, sheet = page.grey, page.black, page.speckle, page.text, page.sheet
    solid = cv2.morphologyEx(black, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, _, blobs, _ = cv2.connectedComponentsWithStats(solid)
    left, top, width, height, area = max(blobs[1:].tolist(), key=lambda b: b[4], default=[0] * 5)
    in_blot_box = np.count_nonzero(text[top : top + height, left : left + width])
    borders = sorted(side.mean() for side in (black[0], black[-1], black[:, 0], black[:, -1]))
    dark, light = cv2.mean(grey, black)[0], cv2.mean(grey, 1 - black)[0]
    share, variance = cv2.mean(black)[0], cv2.meanStdDev(grey)[1][0, 0] ** 2
    smooth = cv2.medianBlur(grey, 5)
    paper, paper_deviation = (each[0, 0] for each in cv2.meanStdDev(smooth, mask=sheet | text))
    return {
        "threshold": page.threshold / 255,
        "black_share": share,
        "mostly_black": float(np.tanh((share - 0.5) * 20)),
        "dark_mean": dark / 255,
        "light_mean": light / 255,
        "separation": share * (1 - share) * (light - dark) ** 2 / (variance + 1),
        **{f"black_border_{rank}": value for rank, value in enumerate(borders)},
        "blot_area": area / grey.size,
        "blot_box": width * height / grey.size,
        "text_in_blot_box": in_blot_box / max(1, cv2.countNonZero(text)),
        "log_blots": np.log(len(blobs)),
        "solid_in_text": cv2.mean(solid, text)[0] ** 0.5,
        "solid_on_sheet": cv2.mean(solid, sheet)[0] ** 0.5,
        "black_off_text": cv2.mean(black, ~text)[0],
        "speckle_in_text": cv2.mean(speckle, text)[0],
        "speckle_off_text": cv2.mean(speckle, ~text)[0] ** 0.5,
        "sheet_share": cv2.mean(sheet)[0] / 255,
        "text_share": cv2.mean(text)[0] / 255,
        "paper": paper / 255,
        "paper_deviation": paper_deviation / 255,
        "log_detail": np.log1p(cv2.mean(cv2.absdiff(grey, smooth), sheet | text)[0]),
        "midtones": cv2.mean(cv2.inRange(grey, 24, 231))[0] / 255,
    }
