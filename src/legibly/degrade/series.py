"""Write a dataset in which every page appears clean and at each level of each distortion."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, groupby
from pathlib import Path

import numpy as np

from legibly import __version__, batch
from legibly.dataset import (
    Dataset,
    Page,
    Row,
    Table,
    input_pages,
    open_dataset,
    read_table,
    table_text,
)
from legibly.dataset.dataset import is_a_list, table_of
from legibly.dataset.pages import Stems
from legibly.degrade import documents
from legibly.degrade.distortions import DISTORTIONS, distortion_named, measure_x_height, prepare
from legibly.errors import UsageError
from legibly.files import OutputFolder, fingerprint, read_bytes
from legibly.image import Pixels, encode
from legibly.paths import look_ahead

METADATA = "metadata.csv"
CLEAN = "none"
_FIRST_COLUMNS = (
    *("file_name", "document", "reference", "transcription"),
    *("distortion", "level", "strength", "defect"),
)
# A table cannot name these as they are: the start of a formula or of a hidden file, a leading
# space, Windows' separator, control characters, and bytes that are not UTF-8.
_UNFIT_FOR_A_NAME = re.compile(r"^[\s'=+@.-]|[\\\x00-\x1f\ud800-\udfff]")


def _rng(seed: int, *names: str) -> np.random.Generator:
    """A stream for each name, so that no result depends on the order or company of the pages."""
    return np.random.default_rng([seed, int(fingerprint(*names), 16)])


@dataclass(frozen=True)
class Scanned:
    """A page of the user's."""

    stem: str
    page: Page
    document: str
    transcription: Path | None

    def load(self, grey: bool) -> tuple[Pixels, bytes | None, Row]:
        text = read_bytes(self.transcription) if self.transcription else None
        about = {"document": self.document, "source": self.page.name}
        return self.page.read(grey=grey), text, about


@dataclass(frozen=True)
class Generated:
    """A page that is made up when it is needed."""

    stem: str
    category: str
    language: str | None
    dpi: float
    seed: int

    def load(self, grey: bool) -> tuple[Pixels, bytes | None, Row]:
        rng = _rng(self.seed, self.stem)
        page = documents.generate(
            self.category, rng, dpi=self.dpi, language=self.language, grey=grey
        )
        about = {"document": self.stem, "category": page.category, "language": page.language}
        return page.pixels, page.text.encode(), about


Source = Scanned | Generated


def scanned_pages(inputs: Sequence[Path], skip: Path | None = None) -> list[Source]:
    """The user's pages. A table gives their documents and transcriptions."""
    listed: dict[tuple[Path, int], tuple[Dataset, Row]] = {}
    for dataset in (
        open_dataset(path)
        for path in inputs
        if is_a_list([path]) or (path.is_dir() and table_of(path))
    ):
        for row in dataset.table.rows:
            listed[dataset.image(row), row.get("page") or 1] = dataset, row
    unlisted: tuple[Dataset, Row] = Dataset(Path(), Table([], [], "")), {}
    sources: list[Source] = []
    stems = Stems()
    for page in input_pages(inputs, skip):
        dataset, row = listed.get((page.path, page.number), unlisted)
        transcription = None if page.error else dataset.transcription(row, page)
        stem = stems.claim(_UNFIT_FOR_A_NAME.sub("_", page.stem))
        sources.append(Scanned(stem, page, row.get("document") or stem, transcription))
    return sources


def generated_pages(
    count: int,
    categories: Sequence[str] = documents.CATEGORIES,
    languages: Sequence[str | None] = (None,),
    dpi: float = 300,
    seed: int = 0,
) -> list[Source]:
    """`count` pages that take the categories in turn, and each round of them the next language."""
    kinds = [(category, language) for language in languages for category in categories]
    for category, language in kinds:
        documents.check_request(category, language, dpi)
    return [
        Generated(f"{category}_{number:03}", category, language, dpi, seed)
        for number, (category, language) in zip(range(1, count + 1), cycle(kinds))
    ]


@dataclass(frozen=True)
class Series:
    """What to do to each page. Level k of `levels` has the strength `strongest * k / levels`."""

    distortions: Sequence[str]
    levels: int = 4
    strongest: float = 1.0
    seed: int = 0
    grey: bool = False
    verso: Page | None = None

    def __post_init__(self) -> None:
        for name in self.distortions:
            distortion_named(name)
        if self.levels < 1 or not 0 < self.strongest <= 1:
            raise UsageError("there must be at least one level, and a strength above 0 and up to 1")

    def steps(self, stem: str, distortion: str) -> list[tuple[str, int]]:
        """File names with their levels."""
        if distortion == CLEAN:
            return [(f"{stem}_clean.png", 0)]
        levels = range(1, self.levels + 1)
        return [(f"{stem}_{distortion}_{level}.png", level) for level in levels]


def write_images(
    sources: Sequence[Source], series: Series, folder: OutputFolder, jobs: batch.Jobs = None
) -> Iterator[list[Row]]:
    """Yield each page's rows once its images are written. Finished images are left alone.

    What failed is a row with a `file_name` and an `error`.
    """
    if len({source.stem.casefold() for source in sources}) < len(sources):
        raise UsageError("two pages would get the same name. Degrade them into separate folders.")
    names = [CLEAN, *dict.fromkeys(series.distortions)]
    tasks = [(source, name) for source in sources for name in names]
    if folder.check(METADATA) and "strength" not in read_table(folder.root / METADATA).columns:
        raise UsageError(f"{folder.root} holds another kind of dataset. Choose another folder.")
    file_names = (each for source, name in tasks for each, _ in series.steps(source.stem, name))
    deque(look_ahead(folder.check, file_names, folder.root), maxlen=0)
    results = batch.run(partial(_write_levels, series, folder), tasks, jobs=jobs)
    for source, outcomes in groupby(results, lambda outcome: outcome[0][0]):
        rows, errors = [], set()
        for _, result in outcomes:
            if isinstance(result, batch.Failure):
                errors.add(result.message)
            else:
                rows += result
        yield rows + [{"file_name": source.stem, "error": error} for error in sorted(errors)]


def write_metadata(rows: Sequence[Row], folder: OutputFolder) -> list[str]:
    """Write the table, and return its columns."""
    columns = list(dict.fromkeys([*_FIRST_COLUMNS, *(name for row in rows for name in row)]))
    folder.write(METADATA, table_text(rows, columns))
    return columns


def _write_levels(series: Series, folder: OutputFolder, task: tuple[Source, str]) -> list[Row]:
    source, name = task
    pixels, text, about = source.load(series.grey)
    verso = series.verso.read(grey=True) if series.verso and name == "bleed_through" else None
    x_height_px = round(measure_x_height(pixels), 1)
    reference = series.steps(source.stem, CLEAN)[0][0]
    transcription = None if text is None else reference.removesuffix("png") + "txt"
    if transcription and text is not None and name == CLEAN:
        folder.write(transcription, text)
    about |= {"reference": reference, "transcription": transcription, "x_height_px": x_height_px}
    origin = fingerprint(__version__, pixels, verso, x_height_px, series.seed)
    rows = []
    for file_name, level in series.steps(source.stem, name):
        strength = round(series.strongest * level / series.levels, 6)
        row = {"file_name": file_name, "distortion": name, "level": level, "strength": strength}
        apply: Callable[[], Pixels] = pixels.view
        if level:
            rng = _rng(series.seed, source.stem, name)
            parameters, apply = prepare(pixels, name, strength, rng, x_height_px, verso)
            row |= {"defect": DISTORTIONS[name].defect, **parameters}
        recipe = fingerprint(origin, row)
        if not folder.has(file_name, recipe):
            if (folder.root / file_name).exists():
                # Should this run be cut short, an earlier table must not describe new images.
                (folder.root / METADATA).unlink(missing_ok=True)
            folder.write(file_name, encode(apply(), "png"), recipe)
        rows.append(about | row)
    return rows
