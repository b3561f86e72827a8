"""Every way to score a page, behind one name: built in, or the user's function."""

import inspect
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np

from legibly.errors import LegiblyError, UsageError
from legibly.image import PageParts, Pixels
from legibly.networks.runtime import model_version
from legibly.score import full_reference, sharpness
from legibly.score.analysis import ENGINES
from legibly.score.calibration import Calibration
from legibly.score.pdf_page import judge_page
from legibly.score.predictor import Predictor
from legibly.score.result import Defect, Result
from legibly.score.writing import ANY
from legibly.usercode import load_function

NO_REFERENCE = ("legibly", "laplacian", "tenengrad", "crete", "dom", "cg_diqa", "ocr_confidence")
TRAINABLE = ("brisque", "cornia")
FULL_REFERENCE = ("psnr", "ssim", "ms_ssim", "gmsd")


@dataclass(frozen=True)
class Method:
    name: str
    function: Callable[..., Any]
    grey: bool = True
    """Whether it is given luma, which decodes faster, or the page's own colours."""
    needs_reference: bool = False

    def __call__(self, *images: Pixels) -> Result:
        """Score a page, or a page and its aligned reference."""
        answer = self.function(*images)
        if isinstance(answer, Result):
            return replace(answer, method=self.name)
        score, kind = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, None)
        try:
            number = float(score)
        except TypeError, ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise LegiblyError(f"{self.name} returned {score!r:.40}, which is not a finite number")
        defects = () if kind in (None, "none") else (Defect(str(kind), 1, ""),)
        return Result(method=self.name, score=number, defects=defects)

    @property
    def takes_parts(self) -> bool:
        """Whether it is given a PDF page's parts. Otherwise it gets the page as it is drawn."""
        return isinstance(self.function, Predictor)

    def of_parts(self, page: PageParts, drawn: Callable[..., Pixels]) -> Result:
        predictor = cast(Predictor, self.function)
        engine = predictor.calibration.target if predictor.calibration else predictor.engine
        result = judge_page(page, partial(drawn, grey=True), predictor)
        return replace(result, method=self.name, engine=engine, model=model_version())


def method_named(name: str, engine: str = "tesseract", lang: str = "eng") -> Method:
    """A built-in method, a calibration file or `package.module:function`, checked to be usable."""
    if name.lower().endswith(".json"):
        return Method(name, Predictor(min_accuracy=None, calibration=Calibration.load(name)))
    if ":" in name:
        return method_from(load_function(name), name)
    name = name.lower().replace("-", "_")
    if name == "legibly":
        # Tesseract is the best guess for an engine that the model does not know.
        return Method(
            name, Predictor(engine.lower() if engine.lower() in (*ENGINES, ANY) else ENGINES[0])
        )
    if name == "ocr_confidence":
        from legibly.ocr.engines import engine_named

        return Method(name, OcrConfidence(engine_named(engine, lang)), grey=False)
    if name in NO_REFERENCE:
        return Method(name, getattr(sharpness, name))
    if name in FULL_REFERENCE:
        return Method(name, getattr(full_reference, name), needs_reference=True)
    if name in TRAINABLE:
        raise UsageError(f"{name} must first be trained on a dataset: use it with `legibly bench`")
    raise UsageError(
        f'unknown method "{name}". Use {", ".join(NO_REFERENCE)}, package.module:function or '
        f"file.py:function. In bench there are also {', '.join(TRAINABLE + FULL_REFERENCE)} and "
        "column:NAME."
    )


def method_from(function: Callable[..., Any], name: str | None = None) -> Method:
    """The user's function of an RGB page, or of a page and its reference."""
    name, required = name or function_name(function), []
    with suppress(ValueError):  # Some functions that are written in C have no signature.
        required = [
            each
            for each in inspect.signature(function).parameters.values()
            if each.default is each.empty and each.kind < each.VAR_POSITIONAL
        ]
    if len(required) > 2:
        raise UsageError(
            f"{name} needs {len(required)} arguments. A method is given a page, or a page and its "
            "reference."
        )
    return Method(name, partial(call_with_rgb, function), False, needs_reference=len(required) == 2)


def function_name(function: object) -> str:
    """The name of a function, also of a `partial` one, or else of an object's class."""
    inner = function.func if isinstance(function, partial) else function
    return str(getattr(inner, "__name__", type(inner).__name__))


@dataclass(frozen=True)
class OcrConfidence:
    engine: Any

    def __call__(self, pixels: Pixels) -> float | None:
        from legibly.ocr.cache import read_cached

        return read_cached(self.engine, pixels).confidence


def call_with_rgb(function: Callable[..., Any], *images: Pixels) -> Any:
    return function(*map(rgb_copy, images))


def rgb_copy(pixels: Pixels) -> Pixels:
    """What users' functions are given: always three channels, and theirs to change."""
    return pixels.copy() if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)
