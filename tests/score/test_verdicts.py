"""The rules between the networks and the verdict, whatever the weights."""

from dataclasses import replace

import numpy as np
import pytest
from made_pages import typeset

import legibly
from legibly.networks.page import CAUSES, look
from legibly.score import analysis


@pytest.mark.parametrize(("cause", "verdict"), [("cut_off", "recapture"), ("covered", "accept")])
def test_only_a_cut_stops_a_region_that_it_does_not_touch(monkeypatch, cause, verdict):
    def with_the_foot_missing(page):
        maps = look(page)
        missing, causes = np.zeros_like(maps.missing), np.zeros_like(maps.causes)
        missing[-3:] = causes[CAUSES.index(cause)] = 1
        return replace(maps, missing=missing, causes=causes)

    monkeypatch.setattr(analysis, "look", with_the_foot_missing)
    assert legibly.assess(typeset(), region=(0, 0.2, 1, 0.5)).verdict == verdict
