import numpy as np
import pytest

from legibly.enhance.flat import TEXT_PX, Flat
from legibly.enhance.paper import find_paper

BAR = np.s_[200:230, 100:400]


def paper_under_the_bar(page):
    page = page.astype(np.uint8)
    nothing = np.zeros_like(page)
    flat = Flat(page.shape[::-1], TEXT_PX, nothing, nothing, nothing, ~nothing)
    return find_paper(page, page, None, flat).light[BAR][5:-5, 5:-5]


def test_a_bar_in_a_shadow_is_not_taken_for_paper():
    light = np.tile(230 - 130 * np.exp(-(((np.arange(500) - 250) / 110) ** 4)), (500, 1))
    page = light.copy()
    page[BAR] *= 0.5
    assert paper_under_the_bar(page) == pytest.approx(light[BAR][5:-5, 5:-5], rel=0.15)


def test_a_bar_inside_a_border_is_not_taken_for_paper():
    page = np.pad(np.full((480, 480), 230), 10, constant_values=40)
    page = np.pad(page, 10, constant_values=230)
    page[BAR] = 110
    assert paper_under_the_bar(page).min() > 220
