"""Scoring one page, or many on every core."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from pathlib import Path

from legibly import batch
from legibly.dataset import Page, find_pages
from legibly.errors import UsageError
from legibly.image import Source, read_image
from legibly.score.calibration import Calibration
from legibly.score.methods import Method, method_named
from legibly.score.predictor import Predictor
from legibly.score.result import Result


def assess(
    source: Source,
    page: int = 1,
    *,
    method: str = "legibly",
    engine: str = "tesseract",
    min_accuracy: float = 0.8,
    calibration: str | Path | None = None,
) -> Result:
    """Score one page of a path, bytes, a PIL image or an array.

    Raises `InputError`, naming the file and the cause, if it cannot be read.
    """
    chosen = method_for_pages(method, engine, min_accuracy, calibration)
    file = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    return replace(chosen(read_image(source, page, grey=chosen.grey)), file=file, page=page)


def assess_all(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    method: str = "legibly",
    engine: str = "tesseract",
    min_accuracy: float = 0.8,
    calibration: str | Path | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
) -> Iterator[Result]:
    """Score every page of files and folders, in order. What cannot be read has an `error`."""
    chosen = method_for_pages(method, engine, min_accuracy, calibration)
    pages = find_pages([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    return (result for _, result in assess_pages(pages, chosen, jobs, executor))


def method_for_pages(
    name: str = "legibly",
    engine: str = "tesseract",
    min_accuracy: float = 0.8,
    calibration: str | Path | None = None,
    lang: str = "eng",
) -> Method:
    if name.lower() == "legibly":
        fitted = Calibration.load(calibration) if calibration else None
        return Method("legibly", Predictor(engine.lower(), min_accuracy, fitted))
    if calibration:
        raise UsageError(f"a calibration adjusts the default method, not {name}")
    if name.startswith("column:") or (method := method_named(name, engine, lang)).needs_reference:
        raise UsageError(f"{name} needs a dataset's table: use it with `legibly bench`")
    return method


def assess_pages(
    pages: Iterable[Page], method: Method, jobs: int | None = None, executor: Executor | None = None
) -> Iterator[tuple[Page, Result]]:
    for page, result in batch.run(partial(_score, method), pages, jobs=jobs, executor=executor):
        if isinstance(result, batch.Failure):
            result = Result(method=method.name, error=result.message)
        yield page, replace(result, file=str(page.path), page=page.number)


def _score(method: Method, page: Page) -> Result:
    return method(page.read(grey=method.grey))
