"""Methods that learn, and their cross-validation by document."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np

from legibly.bench.measuring import Outcome, attempt
from legibly.bench.statistics import Vector
from legibly.dataset import Page
from legibly.errors import LegiblyError
from legibly.image import Pixels
from legibly.score.methods import Method, call_with_rgb, rgb_copy


@runtime_checkable
class Trainable(Protocol):
    """A method that learns the target, with `fit` and `predict` as in scikit-learn.

    Both get a sequence of RGB arrays. If the object also has a method `page_features(image)`, that
    runs once for each page, and both get a list of what it returned. A `fit` that has a parameter
    `groups` is given each page's document as a number.

    >>> class Brightness:
    ...     def page_features(self, image):
    ...         return image.mean()
    ...     def fit(self, means, target):
    ...         self.line = np.polyfit(means, target, 1)
    ...     def predict(self, means):
    ...         return np.polyval(self.line, means)
    >>> isinstance(Brightness(), Trainable)
    True
    """

    def fit(self, inputs: Any, target: Any, /) -> object: ...

    def predict(self, inputs: Any, /) -> Any: ...


@dataclass(frozen=True)
class Images(Sequence[Pixels]):
    """Pages that are decoded when they are asked for, since a dataset may not fit in memory."""

    pages: Vector

    def __len__(self) -> int:
        return len(self.pages)

    def __getitem__(self, index: Any) -> Any:
        chosen = self.pages[index]
        return rgb_copy(chosen.read()) if isinstance(chosen, Page) else Images(chosen)


class _Extractor(Method):
    def __call__(self, *images: Pixels) -> Any:
        return self.function(*images)


def extractor_of(name: str, model: Trainable) -> Method:
    """What runs on each page before training. Without features, it only proves it readable."""
    features = getattr(model, "page_features", None)
    return _Extractor(name, partial(call_with_rgb, features) if features else len, grey=False)


def fit_by_document(
    model: Trainable, inputs: Any, target: Vector, documents: Vector | None
) -> None:
    wants_groups = "groups" in inspect.signature(model.fit).parameters
    model.fit(inputs, target, **({"groups": documents} if wants_groups else {}))


def cross_validate(
    model: Trainable,
    extracted: Mapping[int, Outcome],
    pages: Mapping[int, Page],
    target: Vector,
    documents: Vector,
    folds: Vector,
) -> Iterator[dict[int, Outcome]]:
    """For each fold, by row: the predictions of a copy of `model` that learnt from the others."""

    def inputs(rows: Vector) -> Sequence[Any]:
        if hasattr(model, "page_features"):
            return [deepcopy(extracted[row].value) for row in rows]  # A fold may change its own.
        return Images(np.array([pages[row] for row in rows], object))

    def train(rows: Vector) -> Trainable:
        if not len(rows):
            raise LegiblyError("no other page is left to train on")
        copy = deepcopy(model)
        fit_by_document(copy, inputs(rows), target[rows], documents[rows])
        return copy

    def predict(fitted: Trainable, rows: Vector) -> Vector:
        values = np.asarray(fitted.predict(inputs(rows)), float).ravel()
        if len(values) != len(rows):
            raise LegiblyError(f"predict gave {len(values)} numbers for {len(rows)} pages")
        return values

    usable = np.array(sorted(extracted), int)
    for fold in np.unique(folds[usable]):
        held = usable[folds[usable] == fold]
        others = usable[folds[usable] != fold]
        outcome = attempt(train, others)
        if not outcome.error:
            outcome = attempt(predict, outcome.value, held)
        if outcome.error:
            yield dict.fromkeys(held.tolist(), outcome)
            continue
        yield {
            row: Outcome(value, extracted[row].seconds + outcome.seconds / len(held))
            if np.isfinite(value)
            else Outcome(error=f"predict gave {value}, which is not a finite number")
            for row, value in zip(held.tolist(), outcome.value, strict=True)
        }
