"""Make the pages in examples/. All are generated, and the faults are simulated.

The committed pages were made with the fonts of scripts/fonts.txt; other fonts give other pages.
"""

from pathlib import Path

import cv2
import numpy as np

from legibly import degrade
from legibly.degrade.documents import Document, generate
from legibly.degrade.masks import clouds
from legibly.image import Pixels, encode

EXAMPLES = Path(__file__).parents[1] / "examples"


def on_a_desk(pixels: Pixels, rng: np.random.Generator) -> Pixels:
    """The sheet, turned and seen at a slant, on brown wood."""
    height, width = pixels.shape[:2]
    size = round(1.25 * width), round(1.2 * height)
    corners = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    seen = np.float32([(0.19, 0.05), (0.93, 0.11), (0.87, 0.96), (0.05, 0.89)]) * np.float32(size)
    grain = cv2.resize(clouds((200, 20), rng, 120), size)
    desk = ((1 + 0.06 * grain[..., None]) * (120, 88, 62)).astype(np.uint8)
    sheet = (pixels * np.float32([0.93, 0.9, 0.84])).astype(np.uint8)
    view = cv2.getPerspectiveTransform(corners, seen)
    return cv2.warpPerspective(sheet, view, size, desk, borderMode=cv2.BORDER_TRANSPARENT)


def page(category: str, seed: int, dpi: int = 170, **options) -> Document:
    return generate(category, np.random.default_rng(seed), dpi=dpi, **options)


def save(name: str, document: Document, pixels: Pixels) -> None:
    path = EXAMPLES / name
    path.write_bytes(encode(pixels, "png" if path.suffix == ".png" else "jpeg", quality=68))
    path.with_suffix(".txt").write_bytes(document.text.encode())


def main() -> None:
    rng = np.random.default_rng(4)
    letter = page("letter", 2, grey=True)
    save("letter.jpg", letter, letter.pixels)
    receipt = page("receipt", 4, dpi=250, grey=True)
    save("receipt.jpg", receipt, receipt.pixels)
    article = page("modern", 4, grey=True)
    save("out-of-focus.jpg", article, degrade.noise(degrade.focus_blur(article.pixels, 11), 2, rng))
    form = page("form", 2, grey=True)
    save("motion-blur.jpg", form, degrade.motion_blur(form.pixels, 13, angle_deg=20))
    invoice = page("table", 8)
    photo = degrade.shadow(on_a_desk(invoice.pixels, rng), 0.16, rng, cover=0.5)
    save("shadow-photo.jpg", invoice, degrade.noise(photo, 1.5, rng))
    book = page("book", 8, dpi=150)
    save("bleed-through.jpg", book, degrade.degrade(book.pixels, "bleed_through", 0.7, rng).pixels)


if __name__ == "__main__":
    main()
