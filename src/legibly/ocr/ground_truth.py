"""OCR ground truth: engines read a dataset, and their text is held against the transcriptions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from legibly import batch
from legibly.dataset import Dataset, Page, Row
from legibly.errors import Halt, UsageError, explain
from legibly.files import OutputFolder
from legibly.image import Pixels
from legibly.ocr.accuracy import character_accuracy, read_transcript, word_accuracy, word_recall
from legibly.ocr.cache import read_cached
from legibly.ocr.engines import Engine

MEASURES = ("word_recall", "word_accuracy", "accuracy")


@dataclass(frozen=True)
class Comparison:
    """How an engine's text is held against the truth."""

    ignore_case: bool = False
    ignore_spaces: bool = False

    def measures(self, truth: str, text: str) -> dict[str, float | None]:
        characters = character_accuracy(
            truth, text, ignore_case=self.ignore_case, ignore_spaces=self.ignore_spaces
        )
        values = word_recall(truth, text), word_accuracy(truth, text).accuracy, characters.accuracy
        return dict(zip(MEASURES, values, strict=True))


@dataclass(frozen=True)
class OcrTarget:
    """One measure of one engine, such as the column `tesseract_word_recall`."""

    engine: Engine
    measure: str = MEASURES[0]
    comparison: Comparison = Comparison()

    @property
    def column(self) -> str:
        return f"{self.engine.name}_{self.measure}"

    def of(self, pixels: Pixels, transcription: Path) -> float | None:
        truth, text = read_transcript(transcription), read_cached(self.engine, pixels).text
        return self.comparison.measures(truth, text)[self.measure]


def columns(engines: Sequence[Engine]) -> list[str]:
    fields = (*MEASURES, "confidence", "seconds", "text", "version")
    own = [f"{engine.name}_{field}" for engine in engines for field in fields]
    return ["file_name", "page", *own, "error"]


def read_dataset(
    dataset: Dataset,
    engines: Sequence[Engine],
    output: OutputFolder,
    comparison: Comparison = Comparison(),
    jobs: batch.Jobs = None,
) -> Iterator[Row]:
    """One row of `columns(engines)` a page. Texts go to `<engine>/<stem>.txt` in `output`."""
    if len({engine.name for engine in engines}) < len(engines):
        raise UsageError('two engines have one name. Name commands as "NAME=COMMAND {image}".')
    work = partial(_read_page, engines=engines, output=output, comparison=comparison)
    for (page, _), result in batch.run(work, dataset.transcribed_pages(), jobs=jobs):
        cells = {"error": result.message} if isinstance(result, batch.Failure) else result
        yield {"file_name": page.name, "page": page.number, **cells}


def _read_page(
    task: tuple[Page, Path | None],
    engines: Sequence[Engine],
    output: OutputFolder,
    comparison: Comparison,
) -> Row:
    page, transcription = task
    pixels = page.read()
    truth = read_transcript(transcription) if transcription else None
    row: Row = {}
    errors = []
    for engine in engines:
        try:
            reading = read_cached(engine, pixels)
        except Halt:
            raise
        except Exception as error:  # One engine's failure leaves the others' results standing.
            errors.append(explain(error))
            continue
        text_name = f"{engine.name}/{page.stem}.txt"
        output.write(text_name, reading.text)
        cells = {
            **(comparison.measures(truth, reading.text) if truth is not None else {}),
            "confidence": reading.confidence,
            "seconds": round(reading.seconds, 3),
            "text": text_name,
            "version": engine.version(),
        }
        row |= {f"{engine.name}_{field}": cell for field, cell in cells.items()}
    return row | {"error": "; ".join(errors) or None}
