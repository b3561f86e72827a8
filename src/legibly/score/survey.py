"""All that is measured on a page before the network runs. Training uses the very same code.

Crops show the glyphs. But Tesseract mostly fails earlier, when one threshold for the whole picture
does not part ink from paper, or lines are not level; so the measures describe that too.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from legibly.geometry import Layout, Segments, find_layout, quarter_turns
from legibly.geometry.outline import inside
from legibly.geometry.segments import Floats
from legibly.image import Pixels
from legibly.score.samples import Samples, edge_width_px, take_samples

CROPS = 36

_SKETCH_PIXELS = 50_000


@dataclass(frozen=True)
class Survey:
    shape: tuple[int, ...]
    layout: Layout
    turns: int
    samples: Samples
    crop_measures: dict[str, Floats]
    page_measures: dict[str, float]

    def text_weights(self, is_text: Floats) -> Floats:
        """How much each crop counts, given its chance of showing text."""
        return self.samples.weights * (is_text + 0.01)

    def network_inputs(self) -> dict[str, Floats]:
        inputs = {
            "crops": self.samples.crops,
            "weights": self.samples.weights,
            "crop_measures": np.column_stack(list(self.crop_measures.values())),
            "page_measures": np.array(list(self.page_measures.values())),
        }
        return {name: array.astype(np.float32) for name, array in inputs.items()}


@dataclass(frozen=True)
class _Sketch:
    """Every nth pixel, which unlike an average keeps the histogram and the speckle of the page."""

    grey: Pixels
    scale: float
    threshold: float
    black: Pixels

    @classmethod
    def of(cls, grey: Pixels) -> "_Sketch":
        stride = max(1, min(round((grey.size / _SKETCH_PIXELS) ** 0.5), min(grey.shape) // 16))
        sketch = np.ascontiguousarray(grey[::stride, ::stride])
        threshold, black = cv2.threshold(sketch, 0, 1, cv2.THRESH_OTSU | cv2.THRESH_BINARY_INV)
        return cls(sketch, 1 / stride, threshold + 0.5, np.asarray(black))

    def at(self, image: Floats | Pixels, points: Floats) -> Floats:
        x, y = (points * self.scale).clip(0, np.array(self.grey.shape[::-1]) - 1).astype(int).T
        return image[y, x].astype(float)


def survey(grey: Pixels, crops: int = CROPS) -> Survey:
    layout = find_layout(grey)
    turns = quarter_turns(grey, layout)
    samples, sketch = take_samples(grey, layout, turns, crops), _Sketch.of(grey)
    page = {
        "log_width": np.log(grey.shape[1]),
        "log_height": np.log(grey.shape[0]),
        "light_on_dark": layout.light_on_dark,
        "sideways": layout.sideways,
        **{f"turned_{each}": turns == each for each in (1, 2, 3)},
        "log_probes": np.log1p(samples.weights @ samples.probed),
        **_line_measures(layout),
        **_threshold_measures(sketch, layout),
        "log_edge_width": np.log1p(edge_width_px(grey, layout)),
    }
    by_crop = _crop_measures(samples, sketch, layout)
    return Survey(
        grey.shape, layout, turns, samples, by_crop, {k: float(v) for k, v in page.items()}
    )


def _crop_measures(samples: Samples, sketch: _Sketch, layout: Layout) -> dict[str, Floats]:
    places = samples.places
    band = samples.crops[:, 4:-4:2, 16:-16].reshape(len(places), 8 * 96)
    ordered = np.sort(band.astype(np.float32), axis=1)
    ink, middle, paper = (ordered[:, round(share * band.shape[1])] for share in (0.02, 0.5, 0.88))
    contrast = np.maximum(paper - ink, 1)
    threshold = 255 - sketch.threshold if layout.light_on_dark else sketch.threshold
    black = sketch.black.astype(np.float32)
    near, far = (max(3, round(each * layout.text_height * sketch.scale)) for each in (5, 20))
    angle = np.abs((places.angle_deg + 45) % 90 - 45)
    size = np.array(sketch.grey.shape[::-1]) / sketch.scale
    to_border = np.minimum(places.corners(), size - places.corners()).min(axis=(1, 2))
    return {
        "log_height": np.log(places.height),
        "small": np.exp(-places.height / 6),
        "relative_height": np.log(places.height / (layout.text_height or places.height)),
        "log_letters": np.log(places.length / places.height),
        "probed": samples.probed,
        "paper": paper / 255,
        "ink": ink / 255,
        "log_contrast": np.log(contrast / 255),
        "darkness": contrast / np.maximum(paper, 1),
        "middle": (middle - ink) / contrast,
        "threshold_between": ((threshold - ink) / contrast).clip(-1, 2),
        "black_share": (band < threshold).mean(axis=1),
        "ink_share": (band < (ink + contrast / 2)[:, None]).mean(axis=1),
        "black_near": sketch.at(cv2.blur(black, (near, near)), places.centre),
        "black_far": sketch.at(cv2.blur(black, (far, far)), places.centre),
        "log_angle": np.log1p(angle),
        "log_bend": np.log1p(np.abs((places.angle_deg - layout.angle_deg + 90) % 180 - 90)),
        "to_border": (to_border / places.height).clip(0, 4),
    }


def _line_measures(layout: Layout) -> dict[str, float]:
    """How much text there is, and how its lines fan out (perspective) and wander (curl)."""
    lines = layout.segments
    letters = lines.length / lines.height
    fan, wander = _trend(lines, lines.angle_deg)
    growth, unevenness = _trend(lines, np.log(lines.height))
    return {
        "log_letters": np.log1p(letters.sum()),
        "log_segments": np.log1p(len(lines)),
        "log_text_height": np.log1p(layout.text_height),
        "log_skew": np.log1p(abs(layout.skew_deg)),
        "log_fan": np.log1p(fan),
        "log_wander": np.log1p(wander),
        "growth": growth,
        "unevenness": unevenness,
    }


def _trend(lines: Segments, values: Floats) -> tuple[float, float]:
    """The deviation of `values` that a plane over the page explains, and the typical rest."""
    if len(lines) < 6:
        return 0, 0
    weights = lines.weight**2 / np.sum(lines.weight**2)
    position, values = lines.centre - weights @ lines.centre, values - weights @ values
    root = np.sqrt(weights)
    plane = position @ np.linalg.lstsq(position * root[:, None], values * root, rcond=1e-2)[0]
    return float(np.sqrt(weights @ plane**2)), float(weights @ np.abs(values - plane))


def _threshold_measures(sketch: _Sketch, layout: Layout) -> dict[str, float]:
    """What the page looks like once Otsu's threshold has made it black and white."""
    grey, black = sketch.grey, sketch.black
    everywhere = np.full_like(grey, 255)
    corners = layout.segments.corners(margin=1).reshape(-1, 2) * sketch.scale
    hull = cv2.convexHull(corners.astype(np.float32)).reshape(-1, 2) if len(corners) else None
    text = everywhere if hull is None else inside(hull, grey.shape)
    outline = layout.outline
    sheet = everywhere if outline is None else inside(outline * sketch.scale, grey.shape, 2)
    speckle = cv2.morphologyEx(black, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    solid = cv2.morphologyEx(black, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, _, blobs, _ = cv2.connectedComponentsWithStats(solid)
    left, top, width, height, area = max(blobs[1:].tolist(), key=lambda b: b[4], default=[0] * 5)
    borders = sorted(side.mean() for side in (black[0], black[-1], black[:, 0], black[:, -1]))
    dark, light = cv2.mean(grey, black)[0], cv2.mean(grey, 1 - black)[0]
    share = cv2.mean(black)[0]
    smooth = cv2.medianBlur(grey, 5)
    paper, paper_deviation = (each[0, 0] for each in cv2.meanStdDev(smooth, mask=sheet))
    return {
        "threshold": sketch.threshold / 255,
        "black_share": share,
        "mostly_black": float(np.tanh((share - 0.5) * 20)),
        "dark_mean": dark / 255,
        "light_mean": light / 255,
        "separation": share
        * (1 - share)
        * (light - dark) ** 2
        / (cv2.meanStdDev(grey)[1][0, 0] ** 2 + 1),
        **{f"black_border_{rank}": value for rank, value in enumerate(borders)},
        "blot_area": area / grey.size,
        "blot_box": width * height / grey.size,
        "text_in_blot_box": np.sum(text[top : top + height, left : left + width] > 0)
        / max(1, cv2.countNonZero(text)),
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
        "log_detail": np.log1p(cv2.mean(cv2.absdiff(grey, smooth), sheet)[0]),
        "burnt_in_text": cv2.mean(cv2.inRange(smooth, 251, 255), text)[0] / 255,
        "midtones": cv2.mean(cv2.inRange(grey, 24, 231))[0] / 255,
    }
