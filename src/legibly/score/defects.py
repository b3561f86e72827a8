"""Naming what is wrong with a page, and what the person holding the phone can do about it."""

import numpy as np

from legibly.geometry.segments import weighted_median, weighted_quantile
from legibly.score.network import FAULTS, Prediction
from legibly.score.result import Defect
from legibly.score.survey import Survey

ADVICE = {
    "focus_blur": "Tap the text to focus, and move back a little.",
    "motion_blur": "Hold still: rest your elbows on the table, or add light.",
    "small_text": "Move closer, or use a higher resolution.",
    "shadow": "Move out of the shadow, or light the page from the side.",
    "dark": "Add light, or move to a window.",
    "glare": "Turn off the flash, and tilt the page away from the lamp.",
    "faint": "Use brighter, even light, or find a darker copy.",
    "noise": "Add light, so that the camera needs less gain.",
    "compression": "Send the original file, not a compressed copy.",
    "bleed_through": "Put a dark sheet behind the page.",
    "skew": "Line the page up with the edges of the frame.",
    "perspective": "Flatten the page, and hold the phone straight above it.",
    "rotated": "Turn the page, or the phone, upright.",
    "cut_off": "Move back until the whole page is in the frame.",
}

LOSSY = ("focus_blur", "motion_blur", "small_text", "glare", "noise", "compression", "cut_off")
"""The defects that destroy information, which no software brings back."""

# For each kind: the measure at which it is worth a mention, and at which its severity is 1.
_SCALES = {
    "focus_blur": (0.27, 0.85),
    "motion_blur": (0.22, 0.8),
    "small_text": (0.38, 0.9),
    "shadow": (0.3, 0.95),
    "dark": (0.6, 0.95),
    "glare": (0.4, 1.0),
    "faint": (0.7, 1.0),
    "noise": (0.3, 1.0),
    "compression": (0.45, 1.1),
    "bleed_through": (0.3, 1.1),
    "skew": (2.5, 16),
    "perspective": (2, 10),
    "rotated": (0.5, 1),
    "cut_off": (0.3, 1.5),
}
_MILDEST = 0.1


def find_defects(
    survey: Survey, prediction: Prediction, lost: dict[str, float]
) -> tuple[Defect, ...]:
    """Worst first. `lost` is `Readability.lost`."""
    defects = []
    for kind, measure in _measures(survey, prediction, lost).items():
        mention, worst = _SCALES[kind]
        if measure >= mention:
            severity = float(np.interp(measure, (mention, worst), (_MILDEST, 1)))
            defects.append(Defect(kind, round(severity, 2), ADVICE[kind]))
    return tuple(sorted(defects, key=lambda defect: -defect.severity))


def _measures(survey: Survey, prediction: Prediction, lost: dict[str, float]) -> dict[str, float]:
    crops, page, layout = survey.crop_measures, survey.page_measures, survey.layout
    weights = survey.text_weights(prediction.crop_is_text)
    # Where a crop holds letters that can be made out, geometry can be believed.
    sure = weights * (1 - crops["probed"]) + 1e-9

    def quantile(values: np.ndarray, share: float) -> float:
        return weighted_quantile(values, weights, share)

    # A fault on a good third of the text counts, as much as one all over it.
    seen = {kind: quantile(prediction.fault(kind), 0.7) for kind in FAULTS}
    for kind, share in lost.items():
        seen[kind] = max(seen[kind], min(5 * share, 0.4 + 1.5 * share))
    weaker = min("focus_blur", "motion_blur", key=seen.__getitem__)
    seen[weaker] *= seen[weaker] > 0.8 * max(seen["focus_blur"], seen["motion_blur"])
    paper = crops["paper"]
    lit, shaded = quantile(paper, 0.85), quantile(paper, 0.12)
    washed_out = weights @ (crops["ink"] > 0.8) / weights.sum()
    patchy = quantile(crops["darkness"], 0.8) - quantile(crops["darkness"], 0.12)
    blurred = max(seen["focus_blur"], seen["motion_blur"], seen["small_text"])
    lines, outermost = layout.segments, crops["to_border"] < 1.5
    text_at_edge = outermost.any() and prediction.crop_is_text[outermost].mean() > 0.7
    # Very large text survives a blur that is plain to see; but engines do not find its edges.
    soft = np.interp(np.expm1(page["log_edge_width"]), (6, 28), (0, 0.85))
    return seen | {
        "focus_blur": max(seen["focus_blur"], soft * (seen["motion_blur"] < 0.15)),
        "small_text": max(seen["small_text"], _tininess(survey, sure)),
        "glare": max(seen["glare"], patchy * (washed_out > 0.08) * (blurred < 0.3)),
        # Blur and glare pale strokes too, and are then the thing to mend.
        "faint": 1 - quantile(crops["darkness"], 0.4) - 0.6 * max(0, blurred - 0.2) - lost["glare"],
        "shadow": 0 if layout.light_on_dark else 1 - shaded / max(lit, 0.1),
        "dark": 0 if layout.light_on_dark else 1 - lit,
        "skew": abs(layout.skew_deg) * (blurred < 0.7),
        "perspective": (np.expm1(page["log_fan"]) + np.expm1(page["log_wander"]) / 2)
        * (blurred < 0.5),
        "rotated": float(
            survey.turns > 0 or (layout.sideways and blurred < 0.5 and len(lines) > 5)
        ),
        "cut_off": _cut_share(survey) * (blurred < 0.5) * text_at_edge,
    }


def _cut_share(survey: Survey) -> float:
    """The share of the lines that an edge of the picture cuts through.

    At a cut, the outermost pixels hold as much ink as those within. A tight crop touches only the
    tips of letters.
    """
    layout, lines = survey.layout, survey.layout.segments.scaled(survey.layout.scale)
    grey = ~layout.reduced if layout.light_on_dark else layout.reduced
    if not len(lines):
        return 0
    ends = lines.corners()
    if layout.sideways:
        grey, ends = grey.T, ends[..., ::-1]
    x, y = ends[..., 0], ends[..., 1]
    rows = np.arange(len(grey))[:, None]
    covered = (rows >= y.min(axis=1)) & (rows <= y.max(axis=1))
    depth = max(3, round(4 * layout.text_height * layout.scale))
    shares = [0.0]
    for side, gap in ((grey, x.min(axis=1)), (grey[:, ::-1], grey.shape[1] - x.max(axis=1))):
        at_edge = covered[:, gap < 1.5 * lines.height].any(axis=1)
        if at_edge.sum() > 2 * lines.height.min():  # More than a line or two.
            strip = side[at_edge, :depth].astype(float)
            ink = np.quantile(strip, 0.9) - strip.mean(axis=0)
            # A scanner's border or a shadow is dark too, but evenly so.
            if ink[0] > 0.6 * ink.mean() and strip[:, 0].std() > 0.7 * strip.std():
                shares.append(at_edge.sum() / covered.any(axis=1).sum())
    return float(max(shares))


def _tininess(survey: Survey, weights: np.ndarray) -> float:
    """Engines start to fail when small letters are under 8 pixels tall, and give up at 4."""
    if not len(survey.layout.segments):
        return 0
    return float(
        np.interp(weighted_median(survey.samples.places.height, weights), (4, 12), (0.9, 0))
    )
