import cv2
import numpy as np
import pytest
from made_pages import curled, document, noisy, on_desk, shaded

from legibly.geometry import AlignmentError, align
from legibly.geometry.warp import grid_nodes, project, resample
from legibly.image import read_image


def correlation(first, second):
    """Of the print alone: a fit that is two pixels out scores under 0.7."""
    first, second = (
        cv2.GaussianBlur(page, (0, 0), 1) / (1.0 + cv2.dilate(page, np.ones((15, 15))))
        for page in (first, second)
    )
    return np.corrcoef(first[60:-60, 60:-60].ravel(), second[60:-60, 60:-60].ravel())[0, 1]


def test_undoes_a_turn_perspective_curl_and_shadow():
    page = document().pixels
    shot = np.ascontiguousarray(np.rot90(shaded(on_desk(curled(page, 15)))))
    assert correlation(align(shot, page), page) > 0.9
    assert correlation(np.roll(page, 2, axis=(0, 1)), page) < 0.7


def test_aligns_a_blurred_shot():
    page = document().pixels
    blurred = cv2.GaussianBlur(page, (0, 0), 4)
    assert correlation(align(on_desk(blurred), page), blurred) > 0.9


@pytest.mark.parametrize("sigma", [1, 5])
def test_a_shot_in_place_is_not_resampled(sigma):
    page = document().pixels
    shot = noisy(cv2.GaussianBlur(page, (0, 0), sigma), 3)
    assert align(shot, page) is shot


def test_a_shift_of_one_pixel_is_undone_in_colour():
    page = document().pixels
    result = align(np.dstack([np.roll(page, 1, axis=1)] * 3), page)
    assert result.shape == (*page.shape, 3)
    assert correlation(np.ascontiguousarray(result[..., 0]), page) > 0.99


@pytest.mark.parametrize("other", ["page", "blank", "half", "tiny"])
def test_refuses_what_does_not_match(other):
    page = document(dpi=100).pixels
    shots = {
        "page": document(seed=1, dpi=100).pixels,
        "blank": np.full_like(page, 200),
        "half": page[:, : page.shape[1] // 2],
        "tiny": page[:9, :9],
    }
    with pytest.raises(AlignmentError):
        align(shots[other], page)


def test_a_real_folded_invoice(shared):
    folder = shared / "data" / "invoices"
    flat = read_image(folder / "originals" / "05028.png", grey=True)
    shot = read_image(folder / "05028_fewfold_color.jpg", grey=True)
    assert correlation(align(shot, flat), flat) > 0.75


def test_resampling_in_tiles_agrees_with_opencv():
    page, size = document().pixels, (1500, 1300)
    pose = np.array([[0.9, 0.1, -40], [-0.05, 1.1, 30], [2e-5, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpPerspective(page, pose, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    result = resample(page, project(pose, grid_nodes(size, 8)), size, 8)
    assert cv2.absdiff(result, expected).max() <= 2
