"""Each page is read once: results are kept by pixels, engine, settings and version."""

import json
import time
from dataclasses import asdict, replace

from legibly.files import cache_folder, fingerprint, write_atomic
from legibly.image import Pixels
from legibly.ocr.engines import Engine, Reading


def read_cached(engine: Engine, pixels: Pixels) -> Reading:
    """What `engine` reads on the page, and how long that took the first time."""
    key = fingerprint(pixels, engine, engine.version())
    entry = cache_folder("ocr-1") / key[:2] / f"{key}.json"
    try:
        return Reading(**json.loads(entry.read_bytes()))
    except (FileNotFoundError, ValueError):  # Not read yet, or cut short by a power failure.
        start = time.perf_counter()
    reading = replace(engine.read(pixels), seconds=time.perf_counter() - start)
    write_atomic(entry, json.dumps(asdict(reading)))
    return reading
