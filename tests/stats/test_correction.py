import numpy as np
import pytest
from ppi_py import ppi_mean_ci
from scipy import stats
from support.panels import judged, noisy, sampled

from mindgauge.stats import resampling
from mindgauge.stats.correction import corrected_mean, pooled_variance
from mindgauge.stats.prediction import predictions


def predicted(sample, judges):
    return predictions(sample, judges, np.arange(len(judges)), np.ones(judges.shape[-1], bool))


def corrected(sample, judges):
    """The first system's score on the first criterion."""
    fitted = predicted(sample, judges)[..., 0]
    residuals = sample[..., 0] - fitted
    values = np.stack([fitted[:, 0], residuals[:, 0]], -1)
    return corrected_mean(values, pooled=pooled_variance(residuals)).estimate


def test_on_a_large_sample_it_agrees_with_ppi_python():
    random = np.random.default_rng(0)
    clinicians = noisy(random, 5000, 1, 1)
    judges, sample = judged(random, clinicians), sampled(random, clinicians, 300)
    ours, rated = corrected(sample, judges), ~np.isnan(sample)
    low, high = np.ravel(ppi_mean_ci(sample[rated], judges[rated], judges[~rated], alpha=0.05))
    assert ours.mean == pytest.approx((low + high) / 2, abs=0.01)
    assert ours.margin() == pytest.approx((high - low) / 2, rel=0.03)


def test_with_every_item_rated_it_is_the_clinicians_own_t_interval():
    random = np.random.default_rng(1)
    clinicians = noisy(random, 40, 1, 3)
    ours = corrected(clinicians, judged(random, clinicians))
    assert (ours.mean - ours.margin(), ours.mean + ours.margin()) == pytest.approx(
        stats.ttest_1samp(clinicians[:, 0, 0], 0).confidence_interval()
    )


@pytest.mark.parametrize(
    ("n", "useful", "most"), [(10, True, 1), (30, True, 0.98), (30, False, 0.98)]
)
def test_intervals_cover_whether_or_not_the_judges_know_anything(n, useful, most):
    random, hits, errors = np.random.default_rng(n), [], []
    truth = noisy(random, 500_000, 1, 1).mean()
    for _ in range(400):
        clinicians = noisy(random, 150, 2, 1)
        judges = judged(random, clinicians if useful else noisy(random, 150, 2, 1), favour=2)
        ours = corrected(sampled(random, clinicians, n), judges)
        errors.append(ours.mean - truth)
        hits.append(abs(errors[-1]) <= ours.margin())
    assert 0.93 <= np.mean(hits) <= most
    assert abs(np.mean(errors)) < 3 * stats.sem(errors)


def test_no_rating_helps_to_predict_its_own_item():
    random = np.random.default_rng(2)
    clinicians = noisy(random, 60, 2, 2)
    judges, changed = judged(random, clinicians), clinicians.copy()
    changed[7] += 0.5
    moved = predicted(changed, judges) - predicted(clinicians, judges)
    # Only each system's level moves there, by the item's share of the mean.
    assert moved[7] == pytest.approx(0.5 / 60, abs=0.002)


def test_bad_answers_that_only_the_judges_saw_still_count():
    judges, sample = np.full((100, 1, 1), 10.0), np.full((100, 1, 1), np.nan)
    judges[5::10], sample[::4] = 1, 10
    ours = corrected(sample, judges)
    assert ours.mean == pytest.approx(9.1)
    assert ours.margin() > 3.69 / 25


def test_resamples_do_not_depend_on_the_batch(monkeypatch):
    values = np.random.default_rng(0).random((50, 2))
    whole = [*resampling.resampled_means(values, 20, 0)]
    monkeypatch.setattr(resampling, "BATCH", 150)
    batches = [*resampling.resampled_means(values, 20, 0)]
    assert (len(whole), len(batches)) == (1, 7)
    assert np.concatenate(batches) == pytest.approx(whole[0])
