"""From a source to its result: read the page, plan an image for each sheet, and make them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from legibly.arguments import checked
from legibly.dataset import Page
from legibly.enhance.bleed_through import find_empty_back
from legibly.enhance.crop import Crop, find_crops
from legibly.enhance.mesh import Mesh
from legibly.enhance.resolution import result_dpi, stated_dpi
from legibly.enhance.result import Enhanced, EnhancedSheet
from legibly.enhance.sheet import Photo, Plan, enhance_sheet
from legibly.enhance.steps import ALL_STEPS, BENDING, Step, StepNames, Steps, allowed_steps
from legibly.geometry.layout import Layout, is_document, layout_of, maps_within
from legibly.geometry.sheets import find_sheets
from legibly.geometry.text import sample_text
from legibly.image import Pixels, Source, is_born_digital, read_image, to_grey
from legibly.image.decode import loaded
from legibly.networks.crops import Pyramid
from legibly.networks.page import PageMaps, look

_MOST_OF_THE_TEXT = 0.7
_FEW_WORDS = 4  # segments


@checked
def enhance(
    source: Source,
    page: int | None = None,
    *,
    colour: bool = False,
    skip: StepNames = None,
    only: StepNames = None,
) -> Enhanced:
    """Make one page (of a path, bytes, an open file, a PIL image or an array) readable.

    >>> enhance(np.full((40, 30), 200, np.uint8)).steps
    ()

    The result is grey, or with `colour` keeps the colours that the source has. `skip` names steps
    that must not be taken, and `only` the only ones that may. A picture, a drawing or a
    born-digital page comes back unchanged.
    """
    steps, source = allowed_steps(skip, only), loaded(source)
    return _enhance(source, page, partial(read_image, source, page), colour, steps)


def enhance_page(page: Page, *, colour: bool = False, steps: Steps = ALL_STEPS) -> Enhanced:
    """As `enhance`, for a page of a batch."""
    return _enhance(page.path, page.number, page.read, colour, steps)


def _enhance(
    source: Source, number: int | None, read: Callable[..., Pixels], colour: bool, allowed: Steps
) -> Enhanced:
    is_digital = is_born_digital(source, number)
    pixels = read(grey=is_digital and not colour)  # Even for grey, colour tells of pale ink.
    dpi = stated_dpi(source, number, pixels.shape)
    page, sheets = Pyramid(to_grey(pixels)), []
    if not is_digital:
        maps = look(page)
        photo = Photo(pixels if colour else page.grey, pixels, maps, dpi)
        sheets = [enhance_sheet(photo, plan) for plan in _plans(page, maps, allowed)]
    if any(sheet.steps for sheet in sheets):
        return Enhanced(tuple(sheets))
    if pixels.ndim == 3 and not colour:  # A JPEG's own grey differs by rounding from its colours'.
        pixels = read(grey=True)
    if sheets:
        return Enhanced((replace(sheets[0], pixels=pixels),))
    mesh = Mesh.fitted(np.asarray, pixels.shape[1::-1])
    return Enhanced((EnhancedSheet(pixels, (), (), result_dpi(dpi, 0, pixels.shape), mesh),))


def _plans(page: Pyramid, maps: PageMaps, allowed: Steps) -> list[Plan]:
    """One for each image to make, and none if there is no text to go by."""
    whole = Crop.whole(maps.size)
    if not (is_document(maps) or layout_of(page, maps).sample):  # Faint print can look blank.
        return _for_empty_back(page, whole, allowed) if maps.chance("blank") > 0.5 else []
    crops = (find_crops(page, maps, sheets) if (sheets := find_sheets(maps)) else []) or [whole]
    if len(crops) > 1 and {Step.SPLIT, Step.CROP} <= allowed:
        if not (text := sample_text(page, maps)) or not text.is_certain(maps):
            return []
        parts = [(crop, layout_of(page, maps_within(crop.kept, maps))) for crop in crops]
        parts = _with_agreed_turns(parts)
        text_px = max(layout.text_height for _, layout in parts)
        return [
            Plan(layout, crop, allowed, layout.text_height or text_px, is_split=True)
            for crop, layout in _in_reading_order(parts)
            if text_px
        ]
    crop = crops[0]
    if crop.sheet:  # What lies beside the sheet is kept, but must not decide how it is bent.
        own = maps_within(crop.sheet.outline, maps).text
        if own.sum() > _MOST_OF_THE_TEXT * maps.text.sum():
            maps = replace(maps, text=own)
    layout = layout_of(page, maps)
    if not (layout.sample and len(layout.segments)):
        return []
    is_mirrored = layout.sample.weights @ layout.sample.reading.side("mirrored") > 0.5
    if is_mirrored and (plans := _for_empty_back(page, whole, allowed)):
        return plans
    if len(crops) > 1:  # Each sheet lies its own way, so no one pose fits.
        crop, allowed = whole, allowed - BENDING
    elif Step.CROP not in allowed:
        crop = Crop.whole(maps.size, crop.sheet)
    return [Plan(layout, crop, allowed, layout.text_height)]


def _for_empty_back(page: Pyramid, whole: Crop, allowed: Steps) -> list[Plan]:
    if Step.BLEED_THROUGH not in allowed or not (layout := find_empty_back(page)):
        return []
    clearing = allowed & {Step.PALE_INK, Step.LIGHTING, Step.BLEED_THROUGH}
    return [Plan(layout, whole, clearing, layout.text_height, is_empty_back=True)]


def _with_agreed_turns(parts: list[tuple[Crop, Layout]]) -> list[tuple[Crop, Layout]]:
    """A word or two may read upside down too, so they turn only as the fullest sheet does."""
    turns = max((layout for _, layout in parts), key=lambda each: len(each.segments)).turns
    return [
        (
            crop,
            layout
            if len(layout.segments) > _FEW_WORDS or layout.turns == turns
            else replace(layout, turns=0),
        )
        for crop, layout in parts
    ]


def _in_reading_order(parts: list[tuple[Crop, Layout]]) -> list[tuple[Crop, Layout]]:
    """Rows of sheets from the top, each from the left, once the photo is upright."""
    turns = next((layout.turns for _, layout in parts if len(layout.segments)), 0)
    outlines = [crop.kept @ [1, 1j] * (-1j) ** turns for crop, _ in parts]
    tops, bottoms = np.array([(each.imag.min(), each.imag.max()) for each in outlines]).T
    # A sheet's row is the number of sheets that end above its middle.
    rows = (bottoms < (tops + bottoms)[:, None] / 2).sum(axis=1)
    return [parts[at] for at in np.lexsort(([each.real.min() for each in outlines], rows))]
