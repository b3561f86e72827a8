"""Decide which OCR file answers which truth file."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from legibly.errors import InputError, UsageError
from legibly.ocr.accuracy.text import nfc

_TEXT = "txt|text|xml|html?|xhtml|hocr|alto|page|gt|truth|ocr|pred"
_IS_TEXT = re.compile(rf"\.(?:{_TEXT})$", re.IGNORECASE)
_SUFFIXES = re.compile(rf"(?:\.(?:{_TEXT}|png|jpe?g|tiff?|pdf|webp|bmp)|[_-]gt)+$", re.IGNORECASE)
_TRUTH_TAG = re.compile(rf"(?:[._-]gt|\.truth)(?:\.(?:{_TEXT}))*$", re.IGNORECASE)


@dataclass(frozen=True)
class Pair:
    """The files that share a name. Anything but one on each side is a `problem`."""

    name: str
    truths: tuple[Path, ...]
    texts: tuple[Path, ...]

    @property
    def problem(self) -> str | None:
        for side, files, others in (
            ("truth", self.truths, self.texts),
            ("OCR", self.texts, self.truths),
        ):
            if not files:
                return f"{others[0]}: no {side} file has this name"
            if len(files) > 1:
                return f"{' and '.join(map(str, files))}: keep one {side} file of this name"
        return None


def find_pairs(truth: Path, ocr: Path) -> list[Pair]:
    """Two files, or the text files of two folders, paired by subfolder and stem.

    `a.gt.txt` pairs with `a.txt`, `a.hocr` or `a.png.txt`. One folder may hold both sides.
    """
    for path in truth, ocr:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    if truth.is_dir() != ocr.is_dir():
        raise UsageError("give two files or two folders, not one of each")
    if not truth.is_dir():
        return [Pair(_SUFFIXES.sub("", truth.name), (truth,), (ocr,))]
    truths, texts = _by_stem(truth, ocr), _by_stem(ocr, truth)
    together = truth.samefile(ocr) and any(_tagged(files) for files in truths.values())
    pairs = []
    for name in _in_natural_order(truths.keys() | texts.keys()):
        tagged = _tagged(truths[name])
        untagged = tuple(file for file in texts[name] if not _tagged([file]))
        if together:
            pairs.append(Pair(name, tagged, untagged))
        else:
            pairs.append(Pair(name, tagged or tuple(truths[name]), untagged or tuple(texts[name])))
    return pairs


def visible_files(folder: Path, skip: Path | None = None) -> list[Path]:
    """The files under `folder`, apart from hidden ones and those in the subfolder `skip`."""

    def fail(error: OSError) -> None:
        raise error

    files = []
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".") and not (skip and skip.samefile(Path(parent, name)))
        )
        files += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    return files


def _by_stem(folder: Path, other_side: Path) -> defaultdict[str, list[Path]]:
    stems = defaultdict(list)
    for file in visible_files(folder, skip=other_side):
        if _IS_TEXT.search(file.name):
            stems[nfc(_SUFFIXES.sub("", file.relative_to(folder).as_posix()))].append(file)
    if not stems:
        raise InputError(f"{folder}: no text files here (.txt, .hocr, .html or .xml)")
    return stems


def _tagged(files: Iterable[Path]) -> tuple[Path, ...]:
    return tuple(file for file in files if _TRUTH_TAG.search(file.name))


def _in_natural_order(names: Iterable[str]) -> list[str]:
    from natsort import natsorted

    return natsorted(sorted(names))
