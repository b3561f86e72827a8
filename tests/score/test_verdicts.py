"""The rules between the networks and the verdict, whatever the weights."""

from dataclasses import replace

import numpy as np
import pytest
from made_pages import typeset

import legibly
from legibly.networks.page import CAUSES, look
from legibly.score import analysis
from legibly.score.predictor import Predictor


@pytest.mark.parametrize(("cause", "verdict"), [("cut_off", "recapture"), ("covered", "accept")])
def test_only_a_cut_stops_a_region_that_it_does_not_touch(monkeypatch, cause, verdict):
    def with_the_foot_missing(page):
        maps = look(page)
        missing, causes = np.zeros_like(maps.missing), np.zeros_like(maps.causes)
        missing[-3:] = causes[CAUSES.index(cause)] = 1
        return replace(maps, missing=missing, causes=causes)

    monkeypatch.setattr(analysis, "look", with_the_foot_missing)
    assert legibly.assess(typeset(), region=(0, 0.2, 1, 0.5)).verdict == verdict


def test_a_turned_page_is_not_accepted_even_if_enhancing_costs_a_little(monkeypatch):
    monkeypatch.setattr(Predictor, "_recall", lambda *_: np.array([[0.81] * 3, [0.79] * 3]))
    verdicts = [legibly.assess(np.rot90(typeset(), turns)).verdict for turns in (0, 1)]
    assert verdicts == ["accept", "enhance"]


def test_lost_is_a_float_even_if_all_is_lost():
    assert repr(legibly.assess(np.zeros((800, 600), np.uint8)).lost) == "1.0"
