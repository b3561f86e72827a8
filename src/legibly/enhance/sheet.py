"""Makes one sheet's image: one resampling, and then its tones."""

from dataclasses import dataclass

import cv2
import numpy as np

from legibly.enhance.bleed_through import bleeds_through
from legibly.enhance.crop import Crop, text_centres
from legibly.enhance.flat import TEXT_PX, Flat, small_scale
from legibly.enhance.flatten import TEXT_MARGIN, Warp, find_warp, rim_of, warp_without_text
from legibly.enhance.mesh import Mesh
from legibly.enhance.pictures import has_figure
from legibly.enhance.resolution import result_dpi
from legibly.enhance.result import EnhancedSheet
from legibly.enhance.steps import BENDING, Step, Steps, in_order
from legibly.enhance.tone import Findings, Toned, restore_tone
from legibly.geometry import Layout
from legibly.geometry.segments import Floats, Plane, boxes_mask
from legibly.geometry.warp import project, scaling
from legibly.image import Pixels, to_grey
from legibly.networks.page import PageMaps

_TEXT_REACH_CELLS = 1.5


@dataclass(frozen=True)
class Photo:
    pixels: Pixels
    """Grey or in colour, as the result is to be."""
    colours: Pixels
    """As it was decoded."""
    maps: PageMaps
    dpi: float | None


@dataclass(frozen=True)
class Plan:
    layout: Layout
    crop: Crop
    allowed: Steps
    text_px: float
    """For a sheet without text, that of the others."""
    is_split: bool = False
    is_empty_back: bool = False


def enhance_sheet(photo: Photo, plan: Plan) -> EnhancedSheet:
    layout, allowed = plan.layout, plan.allowed
    if len(layout.segments):
        warp = find_warp(layout, plan.crop, photo.maps.size, allowed)
    else:
        warp = warp_without_text(plan.crop, allowed)
    flat = _flat(plan, warp, photo.maps)
    toned = Toned(warp.apply(photo.pixels))
    # The tonal steps are made for dark ink, so a negative that must stay one does without them.
    may_invert = Step.INVERT in allowed
    if layout.light_on_dark and may_invert and has_figure(flat.small(to_grey(toned.pixels)), flat):
        toned.withheld.add(Step.INVERT)
    elif min(flat.sheet.shape) >= TEXT_PX and (may_invert or not layout.light_on_dark):
        colours = warp.apply_small(photo.colours, flat.scale) if photo.colours.ndim == 3 else None
        found = Findings(
            ~colours if colours is not None and layout.light_on_dark else colours,
            is_cropped=Step.CROP in warp.steps,
            has_desk=bool(warp.steps & {Step.CROP, *BENDING}),
            bleeds_through=Step.BLEED_THROUGH in allowed
            and (plan.is_empty_back or bleeds_through(layout)),
            is_empty_back=plan.is_empty_back,
        )
        toned = restore_tone(
            ~toned.pixels if layout.light_on_dark else toned.pixels, flat, found, allowed
        )
        if layout.light_on_dark:
            toned.steps.add(Step.INVERT)
    steps = warp.steps | toned.steps | ({Step.SPLIT} if plan.is_split else set())
    dpi = result_dpi(photo.dpi and photo.dpi * warp.scale, flat.text_px, toned.pixels.shape)
    mesh = Mesh.fitted(warp.to_source, warp.size)
    return EnhancedSheet(toned.pixels, in_order(steps), in_order(toned.withheld), dpi, mesh)


def _flat(plan: Plan, warp: Warp, maps: PageMaps) -> Flat:
    text_px = plan.text_px * warp.scale
    scale = small_scale(text_px)
    width, height = warp.small_size(scale)

    def on_small(points: Floats) -> Floats:
        return np.rint(project(scaling(scale), warp.to_result(points))).astype(np.int32)

    lines = boxes_mask(on_small(plan.layout.segments.corners(TEXT_MARGIN)), (height, width))
    sheet = cv2.fillPoly(lines.copy(), [on_small(rim_of(plan.crop.kept))], 255)
    reach = max(1, round(_TEXT_REACH_CELLS * maps.cell.mean() * warp.scale * scale))

    def cells(centres: Floats) -> Plane:
        x, y = on_small(centres).T
        is_within = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        mask = np.zeros_like(lines)
        mask[y[is_within], x[is_within]] = 255
        return np.asarray(cv2.min(cv2.dilate(mask, np.ones((reach, reach), np.uint8)), sheet))

    centres = text_centres(maps)
    is_light = (maps.light_on_dark[maps.cells_at(centres)] > 0.5) != plan.layout.light_on_dark
    masks = lines, cells(centres), cells(centres[is_light]), np.asarray(sheet)
    return Flat((warp.size[0], warp.size[1]), text_px, *masks)
