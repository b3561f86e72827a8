"""The classic measures, against independent implementations and their formulas."""

import cv2
import numpy as np
import pytest
from scipy import ndimage
from skimage import metrics, transform

from legibly.degrade.documents import generate
from legibly.score import full_reference, sharpness

SHARPNESS = [sharpness.laplacian, sharpness.tenengrad, sharpness.crete, sharpness.dom]


@pytest.fixture(scope="module")
def page():
    pixels = generate("modern", np.random.default_rng(1), dpi=150, max_lines=14, grey=True).pixels
    return np.ascontiguousarray(pixels[:256, 128:640])


@pytest.fixture(scope="module")
def shot(page):
    noise = np.random.default_rng(0).normal(0, 6, page.shape)
    return (cv2.GaussianBlur(page, (0, 0), 1.2) + noise).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("measure", SHARPNESS)
def test_more_blur_scores_lower(measure, page):
    scores = [measure(cv2.GaussianBlur(page, (0, 0), sigma)) for sigma in (0.5, 1, 2, 4)]
    assert scores == sorted(set(scores), reverse=True)


@pytest.mark.parametrize("measure", SHARPNESS)
@pytest.mark.parametrize("shape", [(1, 1), (2, 50), (40, 40)])
def test_a_flat_image_of_any_size_scores_zero(measure, shape):
    assert measure(np.full(shape, 200, np.uint8)) == 0


def test_gradient_measures_agree_with_scipy(shot):
    values = shot.astype(float)
    assert sharpness.laplacian(shot) == pytest.approx(ndimage.laplace(values, mode="mirror").var())
    squares = sum(ndimage.sobel(values, axis, mode="mirror") ** 2 for axis in (0, 1))
    assert sharpness.tenengrad(shot) == pytest.approx(squares.mean())


def test_crete_follows_the_papers_equations(shot):
    blur = []
    for values in (shot.astype(float), shot.T.astype(float)):
        blurred = ndimage.uniform_filter1d(values, 9, axis=0)
        steps, blurred_steps = (np.abs(np.diff(each, axis=0))[4:-4] for each in (values, blurred))
        blur.append(1 - np.maximum(0, steps - blurred_steps).sum() / steps.sum())
    assert sharpness.crete(shot) == pytest.approx(1 - max(blur))


def wang_ssim(first, second, **options):
    paper = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255}
    return metrics.structural_similarity(first, second, **paper, **options)


def test_psnr_and_ssim_agree_with_scikit_image(page, shot):
    assert full_reference.psnr(shot, page) == pytest.approx(
        metrics.peak_signal_noise_ratio(page, shot)
    )
    assert full_reference.ssim(shot, page) == pytest.approx(wang_ssim(shot, page), abs=1e-4)


def test_ms_ssim_agrees_with_a_product_of_scikit_images_terms(page, shot):
    expected = 1.0
    for level, weight in enumerate([0.0448, 0.2856, 0.3001, 0.2363, 0.1333]):
        pair = (transform.downscale_local_mean(each, 2**level) for each in (shot, page))
        # A huge K1 turns the luminance term off.
        expected *= wang_ssim(*pair, K1=0.01 if level == 4 else 1e4) ** weight
    assert full_reference.ms_ssim(shot, page) == pytest.approx(expected, abs=1e-4)


def test_gmsd_follows_the_papers_equations(page, shot):
    first, second = (
        np.hypot(*(ndimage.prewitt(half, axis, mode="mirror") / 3 for axis in (0, 1)))
        for half in (transform.downscale_local_mean(each, 2) for each in (shot, page))
    )
    expected = ((2 * first * second + 170) / (first**2 + second**2 + 170)).std()
    assert full_reference.gmsd(shot, page) == pytest.approx(-expected, abs=1e-5)
