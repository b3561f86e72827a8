"""The options that mean the same in every command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    JSONL = "jsonl"


InputsArgument = Annotated[
    list[Path], Argument(help="Images, PDFs, or folders of them.", metavar="INPUT...")
]
DatasetArgument = Annotated[
    Path, Argument(help="A folder of images, a table, or a published set.", metavar="DATASET")
]
FormatOption = Annotated[
    Format | None,
    Option("--format", help="Default: a readable table; in a file, what its suffix says."),
]
OutputOption = Annotated[
    Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to stdout.")
]
OutputFolderOption = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The folder for the results.")
]
ReportOption = Annotated[
    Path | None, Option("--report", metavar="FILE.html", help="Also write an offline report.")
]
JobsOption = Annotated[
    int | None, Option("--jobs", "-j", min=1, help="Worker processes. Default: one a core.")
]
SeedOption = Annotated[int, Option("--seed", min=0, help="The same seed gives the same result.")]
IgnoreCaseOption = Annotated[
    bool, Option("--ignore-case", help="Character accuracy ignores letter case.")
]
IgnoreSpacesOption = Annotated[
    bool, Option("--ignore-spaces", help="Character accuracy ignores spaces and line breaks.")
]
LangOption = Annotated[str, Option("--lang", help="Tesseract's languages, such as eng+fra.")]
TargetOption = Annotated[
    str | None,
    Option(
        "--target",
        metavar="COLUMN",
        help="The ground truth: a column, or word_recall, word_accuracy or accuracy by running "
        "OCR. Default: the dataset's own accuracies, else word_recall.",
    ),
]
TargetEngineOption = Annotated[
    str | None,
    Option(
        "--engine",
        metavar="ENGINE",
        help='When OCR runs: tesseract (default), rapidocr, or "NAME=COMMAND {image}".',
    ),
]
JoinOption = Annotated[
    list[Path] | None,
    Option("--join", metavar="TABLE", help="Add a table's columns by file_name. Repeatable."),
]
PredictedEngineOption = Annotated[
    str, Option("--engine", metavar="ENGINE", help="Predict for tesseract or rapidocr.")
]
MinAccuracyOption = Annotated[
    float, Option("--min-accuracy", min=0, max=1, help="The score needed for accept.")
]
CalibrationOption = Annotated[
    Path | None, Option("--calibration", metavar="FILE", help="From legibly calibrate.")
]
