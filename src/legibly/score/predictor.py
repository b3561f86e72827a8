"""The default method: from a grey page to expected OCR accuracy, a verdict and advice."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from legibly.errors import UsageError
from legibly.geometry.segments import Floats
from legibly.geometry.text import TextSample
from legibly.image import Pixels
from legibly.networks.runtime import model_version
from legibly.score.analysis import (
    ENGINES,
    MOST_CROPS,
    Analysis,
    Prediction,
    analyse,
    predict,
    predict_whole,
    text_in,
)
from legibly.score.calibration import Calibration, Thresholds
from legibly.score.defects import defect, find_defects
from legibly.score.missing import Mask, Missing, find_missing
from legibly.score.readability import readability
from legibly.score.region import Region, cells_of
from legibly.score.result import Result
from legibly.score.verdict import CALIBRATED_REASONS, REASONS, Decision, without_text
from legibly.score.writing import ANY, HANDWRITING, READ_BY, writing_of

MIN_ACCURACY = 0.8

_SURELY_SHORT = 0.85  # Of the minimum. A page just under it is for a person to judge.


@dataclass(frozen=True)
class Predictor:
    engine: str = "tesseract"
    min_accuracy: float | None = MIN_ACCURACY
    """None leaves it to the calibration's thresholds, if it has any."""
    calibration: Calibration | None = None
    crops: int = MOST_CROPS
    """How many samples of the text are judged at most. Fewer are faster, and a little less sure."""
    lines: bool = False
    region: Region | None = None

    def __post_init__(self) -> None:
        if self.engine not in READ_BY:
            raise UsageError(
                f'the model predicts for {", ".join(ENGINES)} and {ANY}, not "{self.engine}". '
                "For another engine, use `legibly calibrate`."
            )
        if not 0 <= self.least <= 1:
            raise UsageError(
                f"the minimum accuracy is a share from 0 to 1, not {self.min_accuracy}"
            )

    @property
    def least(self) -> float:
        return MIN_ACCURACY if self.min_accuracy is None else self.min_accuracy

    @property
    def thresholds(self) -> Thresholds | None:
        if self.calibration and self.min_accuracy is None:
            return self.calibration.reliability.thresholds
        return None

    def __call__(self, grey: Pixels) -> Result:
        seen = analyse(grey, self.crops)
        sheets = tuple(tuple(map(tuple, each.corners.round(1).tolist())) for each in seen.sheets)
        result = Result(
            corners=sheets[0] if sheets else None,
            sheets=sheets,
            lines=() if self.lines else None,
            engine=self.calibration.target if self.calibration else self.engine,
            model=model_version(),
        )
        region = cells_of(self.region, seen) if self.region else None
        missing = find_missing(seen.maps, region)
        nothing = without_text(seen)
        # Blank pages get thrown away, so any sign of hidden words overrules that.
        if nothing and not (missing.boxes if nothing[0] == "blank" else missing.is_sure):
            content, decision = nothing
            black = (defect("dark", 1),) if decision.reason_code == "black" else ()
            scores = _rounded(np.zeros((2, 3)), 1) if black else {}
            return self._decided(
                replace(result, content=content, defects=black, **scores), decision
            )
        text = seen.text if region is None else text_in(seen, region, self.crops)
        if text is None or not text.shows_text:
            if not missing.boxes:
                return self._decided(
                    replace(result, content="print"), Decision("review", "empty_region")
                )
            hidden = replace(result, content="print", defects=find_defects(None, missing))
            return self._decided(
                replace(hidden, **_rounded(np.zeros((2, 3)), 1)), _if_missing(missing)
            )
        return self._judged(result, seen, text, missing, region)

    def _judged(
        self,
        result: Result,
        seen: Analysis,
        text: TextSample,
        missing: Missing,
        region: Mask | None,
    ) -> Result:
        expected, writing = predict_whole(seen, text), writing_of(seen.maps, text)
        legible = float(text.weights @ text.reading.legible)
        lost = 1 - (1 - missing.share) * legible
        known = text.weights @ self._known(text, writing)
        if self.calibration:
            recall = self.calibration.apply(seen, expected, missing.share) * known
        else:
            recall = self._recall(expected) * known * (1 - missing.share)
            # No engine reads what the best reader cannot.
            recall[:, :2] = recall[:, :2].clip(max=1 - lost)
        by_crop = self._by_crop(expected, writing)
        result = replace(
            result,
            **_rounded(recall, lost),
            content="handwriting" if writing == HANDWRITING else "print",
            defects=find_defects(expected, missing),
            text_height_px=round(text.height_px, 1),
            skew_deg=round(text.skew_deg, 1) + 0.0,
            rotation_deg=-90 * text.turns % 360,
            readability=readability(seen.maps, text, by_crop, missing, region),
        )
        if self.lines:
            from legibly.score.lines import score_lines

            def scores_of(part: TextSample) -> Floats:
                return self._by_crop(predict(seen, part), writing)

            result = replace(result, lines=score_lines(seen, text, missing, region, scores_of))
        return self._decided(result, self._decide(result, expected, missing, writing), writing)

    @property
    def _built_in_engine(self) -> str:
        """The one that is asked for, or that the calibration started from."""
        return self.calibration.engine if self.calibration else self.engine

    def _reads(self, writing: str) -> bool:
        learnt = self.calibration.also_reads if self.calibration else ()
        return writing in (*READ_BY[self._built_in_engine], *learnt)

    def _known(self, text: TextSample, writing: str) -> Floats:
        """For each crop, the chance that its writing is of a kind that the engine reads."""
        if writing == HANDWRITING and not self._reads(writing):
            return text.reading.mark("print")
        return np.full(len(text.weights), float(self._reads(writing)))

    def _recall(self, expected: Prediction) -> Floats:
        """Of the text that shows: (as it is, enhanced) x (expected, low, high)."""
        text = expected.text
        if self.engine == ANY:
            return np.tile(_with_interval(text.reading.legible, text.weights), (2, 1))
        return np.asarray(expected.recall[ENGINES.index(self.engine)])

    def _by_crop(self, expected: Prediction, writing: str) -> Floats:
        text, engine = expected.text, self._built_in_engine
        if engine == ANY:
            return text.reading.legible
        recall = np.minimum(expected.crop_recall[:, ENGINES.index(engine), 0], text.reading.legible)
        return np.asarray(recall * self._known(text, writing))

    def _decide(
        self, result: Result, expected: Prediction, missing: Missing, writing: str
    ) -> Decision:
        text = expected.text
        # Under a calibration the minimum is on the user's scale, and no share of the words.
        needed = MIN_ACCURACY if self.calibration else self.least
        if missing.is_sure:
            return _if_missing(missing)
        if text.is_mirrored:
            return Decision("review", "mirrored")
        if text.weights @ text.reading.legible < _SURELY_SHORT * needed:
            return Decision("recapture", "illegible")
        if not self._reads(writing):
            return Decision("review", "handwriting" if writing == HANDWRITING else "script")
        if missing.boxes:
            return _if_missing(missing)
        rapidocr = expected.recall[ENGINES.index("rapidocr"), :, 0].max()
        is_tesseract = self.engine == "tesseract" and not self.calibration
        suits_rapidocr = is_tesseract and rapidocr >= needed and writing in READ_BY["rapidocr"]
        return self._by_score(result, "other_engine" if suits_rapidocr else "low_score")

    def _by_score(self, result: Result, if_low: str) -> Decision:
        assert result.score is not None and result.score_enhanced is not None  # noqa: PT018
        # Some engines read some turned pages, but nobody wants to keep one that way.
        turned = any(each.kind == "rotated" for each in result.defects)
        if self.thresholds:  # They were chosen for pages as they are, not as enhanced.
            if result.score < self.thresholds.accept:
                is_low = result.score < self.thresholds.reject
                return Decision("review", if_low if is_low else "borderline")
            return Decision("enhance", "repairable") if turned else Decision("accept")
        if result.score >= self.least and not turned:
            return Decision("accept")
        if max(result.score, result.score_enhanced) >= self.least:
            return Decision("enhance", "repairable")
        return Decision("review", if_low)

    def _decided(self, result: Result, decision: Decision, script: str = "") -> Result:
        code = decision.reason_code
        reasons = CALIBRATED_REASONS if self.calibration else REASONS
        reason = reasons[code].format(engine=self.engine, script=script) if code else None
        return replace(result, verdict=decision.verdict, reason=reason, reason_code=code)


def _if_missing(missing: Missing) -> Decision:
    if missing.is_sure:
        return Decision("recapture", "text_missing")
    return Decision("review", "text_may_be_missing")


def _with_interval(shares: Floats, weights: Floats) -> Floats:
    """The mean, and the 90% interval of a mean of so few crops that each are read or not."""
    mean = weights @ shares
    margin = 1.645 * np.sqrt(mean * (1 - mean) * weights @ weights)
    return np.asarray(np.clip([mean, mean - margin, mean + margin], 0, 1))


def _rounded(recall: Floats, lost: float) -> dict[str, Any]:
    (score, low, high), (enhanced, low_enhanced, high_enhanced) = recall.round(3).tolist()
    return {
        "score": score,
        "interval": (low, high),
        "score_enhanced": enhanced,
        "interval_enhanced": (low_enhanced, high_enhanced),
        "lost": round(float(lost), 3),
    }
