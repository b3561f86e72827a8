"""What a campaign has found, computed from a copy of its state so that raters need not wait."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from legibly.errors import UsageError
from legibly.notebook import fields_html
from legibly.rank.entities import GRADES
from legibly.rank.methods.insertion import Insertion, may_place_more
from legibly.rank.state import State
from legibly.rank.statistics import merge as merging
from legibly.rank.statistics.kappa import kappa_with_levels
from legibly.rank.statistics.model import Floats
from legibly.rank.statistics.raters import RaterReport, report_raters
from legibly.rank.statistics.reliability import Quality, assess, missing_answers
from legibly.rank.statistics.scale import Z_95, Scale
from legibly.rank.statistics.votes import answers_by_image, comparisons_of

MERGES = ("mean", "robust", "model")
ANSWER_COLUMNS = (
    *("pair", "rater", "left", "right", "winner", "choice", "left_page", "right_page"),
    *("list", "check", "seconds", "screen", "time", "undone", "excluded"),
)

Levels = Mapping[str, float] | Mapping[tuple[str, int], float]
"""Known levels by file name, or by file name and page. Higher is more of what is asked."""


@dataclass(frozen=True, slots=True)
class Ranked:
    """One image's place in a ranking."""

    rank: int
    file_name: str
    page: int
    score: float
    """Higher is more. Model scores are in units of rater noise; merged places run from 0 to 1."""
    low: float | None
    high: float | None
    """The ends of the 95% interval."""
    answers: int
    provisional: bool
    """Not yet in every list, or with too few answers."""
    placed: bool
    """False while no answer places the image. It then comes last, and its score says nothing."""


RANKING_COLUMNS = tuple(each.name for each in fields(Ranked) if each.name != "placed")


@dataclass(frozen=True)
class Status:
    """How far a campaign has come."""

    question: str
    method: str
    images: int
    raters: int
    answers: int
    answers_left: int | None
    """An estimate. None while the answers show no order."""
    done: bool
    reliability: float | None
    """The share of the scores' variance that is real; None until it can be told."""
    checks: int
    checks_foretold: int
    """Adaptive: how many of the random check pairs went as predicted."""
    raters_needed: int
    """Insertion: how many more people it takes to give every list its own."""
    waiting_for: list[str]
    """Insertion: the raters who may place the images that are left."""
    provisional: int
    """How many images are. The campaign is not done before there are none."""
    skips: int
    """They are not counted among the answers."""

    def _repr_html_(self) -> str:
        return fields_html(vars(self))


@dataclass(frozen=True)
class KappaTable:
    """Table I of the paper: quadratic weighted kappa against known levels, and between lists."""

    lists: list[float]
    merged: float | None
    robust: float | None
    model: float | None
    between: list[list[float]]


@dataclass(frozen=True)
class Placement:
    file_name: str
    page: int
    list: int
    rater: str | None
    place: float
    robust_score: float


class Results:
    def __init__(self, state: State):
        facts, method = state.facts, state.method
        self.version, self.settings = state.version, facts.settings
        self.pictures, self.removed = list(facts.pictures), dict(facts.removed)
        self._names, self._excluded = list(state.rater_numbers), set(facts.excluded)
        self._active, self._answer_count = facts.active.copy(), facts.answer_count
        self.skips = [rater.skips for rater in facts.raters]
        self._all_votes, self._tickets = facts.votes(with_excluded=True), list(facts.tickets)
        lists = method.lists if isinstance(method, Insertion) else []
        self._answers_left = method.answers_left() if isinstance(method, Insertion) else None
        shape = len(lists), len(self.pictures)
        self.list_numbers = [each.index + 1 for each in lists]
        self._placed_by = np.array([each.holder for each in lists], np.int64).reshape(shape)
        index = np.array([each.position for each in lists]).reshape(shape)
        lengths = np.maximum((index >= 0).sum(1, keepdims=True), 1)
        self._places = np.where(index >= 0, 1 - (index + 0.5) / lengths, np.nan)

    def ranking(
        self, merge: str | None = None, start: int = 0, stop: int | None = None
    ) -> list[Ranked]:
        """Most first. An insertion campaign offers three merges; see `Campaign.ranking`."""
        score, ends = self._with_intervals(merge)
        answers = answers_by_image(self._votes, len(score))
        begun = self._places[(~np.isnan(self._places)).sum(1) > 1]
        placed = answers > 0 if self._merge(merge) == "model" else ~np.isnan(begun).all(0)
        # Files often come sorted by level, so their order must not be what breaks a tie.
        images = np.random.default_rng(self.settings.seed).permutation(np.flatnonzero(self._active))
        images = images[np.lexsort((-score[images], ~placed[images]))][start:stop]
        ends = ends[:, images]
        low, high = np.where(np.isnan(ends), None, ends)  # type: ignore[call-overload]
        support = answers[images], self._provisional[images], placed[images]
        columns = images, score[images], low, high, *support
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [
            Ranked(rank, self.pictures[image].file_name, self.pictures[image].page, *cells)
            for rank, (image, *cells) in enumerate(rows, start + 1)
        ]

    def table(self, merge: str | None = None) -> list[dict[str, Any]]:
        """The ranking as ground truth: images that no answer places come last, with no score."""
        unknown = dict.fromkeys(("rank", "score", "low", "high"))
        return [
            {name: getattr(row, name) for name in RANKING_COLUMNS} | ({} if row.placed else unknown)
            for row in self.ranking(merge)
        ]

    def span(self, merge: str | None = None) -> tuple[float, float]:
        """From the lowest to the highest score or end of an interval."""
        values = np.vstack(self._with_intervals(merge))[:, self._active]
        return (float(np.nanmin(values)), float(np.nanmax(values))) if values.size else (0, 0)

    def status(self) -> Status:
        raters, images = len(self._names) - len(self._excluded), int(self._active.sum())
        if len(self._places):
            reliability = merging.merged_reliability(self._places[:, self._active])
            quality = Quality(reliability, self._answers_left)
        else:
            quality = assess(self._votes, self._scale.estimate, self._active, self.settings.target)
        done = images > 1 and quality.answers_left == 0
        unplaced = np.isnan(self._places) & self._active
        return Status(
            question=self.settings.question,
            method=self.settings.method,
            images=images,
            raters=raters,
            answers=self._answer_count,
            done=done,
            raters_needed=0 if done else max(0, len(self._places) - raters),
            waiting_for=[
                name
                for rater, name in enumerate(self._names)
                if rater not in self._excluded and may_place_more(rater, self._placed_by, unplaced)
            ],
            provisional=int(self._provisional.sum()),
            skips=sum(self.skips),
            **vars(quality),
        )

    def raters(self) -> list[RaterReport]:
        estimate, outlying = self._scale.estimate, self._outliers.raters
        return report_raters(self._names, self._all_votes, estimate, self._excluded, outlying)

    def kappa_table(self, levels: Levels | None = None) -> KappaTable:
        """Without `levels` there is only the agreement between lists."""
        if levels is None:
            return KappaTable([], None, None, None, merging.agreement(self._places))
        known: Mapping[Any, float] = levels
        keys = ((each.file_name, each.page) for each in self.pictures)
        truth = np.array([known.get(key, known.get(key[0])) for key in keys], float)
        truth[~self._active] = np.nan
        if np.isnan(truth).all():
            raise UsageError("none of the campaign's images has a known level")
        merged, robust, model = (
            kappa_with_levels(self._scores(merge)[0], truth)
            if len(self._places) or merge == "model"
            else None
            for merge in MERGES
        )
        lists = [kappa_with_levels(places, truth) for places in self._places]
        return KappaTable(lists, merged, robust, model, merging.agreement(self._places, truth))

    def outliers(self, most: int | None = None) -> list[Placement]:
        """The placements that the robust merge leaves out, the farthest first."""
        found = self._outliers.placements
        robust = merging.merge(self._places, found)[0]
        farthest = np.argsort(-np.abs(self._places - robust)[found], kind="stable")[:most]
        return [
            Placement(
                self.pictures[image].file_name,
                self.pictures[image].page,
                self.list_numbers[row],
                self._names[rater] if (rater := self._placed_by[row, image]) >= 0 else None,
                self._places.item(row, image),
                robust.item(image),
            )
            for row, image in np.argwhere(found)[farthest]
        ]

    def answers(self) -> Iterator[dict[str, Any]]:
        """Every answer ever given, in the form that `rank fit` reads. A skip has no winner."""
        names = [  # what a file showed before it changed is another item
            each.file_name + ("" if active or n in self.removed else f"@{each.digest[:8]}")
            for n, (each, active) in enumerate(zip(self.pictures, self._active, strict=True))
        ]
        for ticket in self._tickets:
            if ticket.choice is None:
                continue
            left, right = ticket.sides
            grade, asked = GRADES.get(ticket.choice), ticket.proposal
            winner = names[left if (grade or 0) > 0 else right]
            cells = (
                *(ticket.id, self._names[ticket.rater], names[left], names[right]),
                winner if grade else "tie" if grade == 0 else None,
                *(ticket.choice, self.pictures[left].page, self.pictures[right].page),
                None if asked.list_index is None else asked.list_index + 1,
                *(asked.forecast is not None, ticket.seconds, ticket.screen),
                datetime.fromtimestamp(ticket.answered_at, UTC).isoformat(timespec="milliseconds"),
                *(ticket.undone, ticket.rater in self._excluded),
            )
            yield dict(zip(ANSWER_COLUMNS, cells, strict=True))

    def _merge(self, merge: str | None) -> str:
        offered = MERGES if len(self._places) else ("model",)
        if merge not in (None, *offered):
            raise UsageError(f"this campaign's merges are: {', '.join(offered)}")
        return merge or offered[0]

    def _with_intervals(self, merge: str | None) -> tuple[Floats, Floats]:
        score, error = self._scores(merge)
        ends = np.array([score - Z_95 * error, score + Z_95 * error])
        return score, ends if self._merge(merge) == "model" else ends.clip(0, 1)

    def _scores(self, merge: str | None) -> tuple[Floats, Floats]:
        if self._merge(merge) == "model":
            return self._scale.estimate.mean, self._scale.error
        return merging.merge(self._places, self._outliers.placements if merge == "robust" else None)

    @cached_property
    def _votes(self) -> Any:
        return self._all_votes.compress(~np.isin(self._all_votes["rater"], list(self._excluded)))

    @cached_property
    def _provisional(self) -> NDArray[np.bool_]:
        if len(self._places):
            return np.asarray(np.isnan(self._places).any(0) & self._active)
        return missing_answers(self._votes, self._active) > 0

    @cached_property
    def _scale(self) -> Scale:
        return Scale(comparisons_of(self._votes), len(self.pictures), len(self._names))

    @cached_property
    def _outliers(self) -> merging.Outliers:
        return merging.find_outliers(self._places, self._placed_by)
