import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import optimize, stats

from legibly.bench import statistics

tied_rows = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 3)), min_size=3)


@given(tied_rows)
def test_weighted_correlations_are_scipys_on_repeated_rows(rows):
    scores, target, counts = np.array(rows, float).T
    repeated = [np.repeat(each, counts.astype(int)) for each in (scores, target)]
    assume(counts.any())
    found = statistics.correlations(scores, target, counts[:, None])[:, 0]
    if min(len(set(each)) for each in repeated) < 2:
        assert np.isnan(found).all()
    else:
        expected = stats.spearmanr(*repeated)[0], stats.pearsonr(*repeated)[0]
        assert found == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("scale", [1e-6, 1, -5000])
def test_the_logistic_fits_as_well_as_curve_fit_from_the_true_start(scale):
    def logistic(x, low, high, centre, width):
        return low + (high - low) / (1 + np.exp(-(x - centre) / width))

    rng, truth = np.random.default_rng(0), (0.1, 0.9, 3, 0.7)
    x = rng.uniform(0, 10, 200)
    target = logistic(x, *truth) + rng.normal(0, 0.05, 200)
    expected = logistic(x, *optimize.curve_fit(logistic, x, target, truth)[0])
    assert statistics.mapped_to_target(x * scale, target) == pytest.approx(expected, abs=1e-3)


def test_the_interval_agrees_with_scipys_bootstrap_of_documents():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(30, 1)) + rng.normal(0, 0.3, (30, 8))
    target = scores + rng.normal(size=(30, 1))

    def srocc(documents):
        return stats.spearmanr(scores[documents].ravel(), target[documents].ravel())[0]

    expected = stats.bootstrap([np.arange(30)], srocc, n_resamples=1500, method="percentile", rng=0)
    bootstrap = statistics.Bootstrap(np.repeat(np.arange(30), 8), 1500)
    draws = bootstrap.correlations(scores.ravel(), target.ravel(), np.ones(240, bool))
    assert statistics.interval(draws[0]) == pytest.approx(expected.confidence_interval, abs=0.03)


def test_rejecting_by_tied_scores_gains_nothing():
    target, shares = np.array([0, 0, 1, 1.0]), np.array([0, 0.5])
    assert statistics.kept_after_rejecting(np.zeros(4), target, shares).tolist() == [0.5, 0.5]
    assert statistics.kept_after_rejecting(target, target, shares).tolist() == [0.5, 1]
