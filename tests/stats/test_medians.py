import numpy as np
import pytest
from scipy.stats import quantile_test

from mindgauge.stats.medians import median_interval


@pytest.mark.parametrize("n", [6, 7, 20, 51, 1000])
def test_it_agrees_with_scipy(n):
    values = np.random.default_rng(n).lognormal(size=n)
    assert median_interval(values) == tuple(quantile_test(values).confidence_interval())


def test_five_values_give_no_interval():
    assert median_interval(np.arange(5.0)) is None


def test_it_covers_the_median_of_skewed_times():
    samples = np.random.default_rng(0).lognormal(size=(2000, 50))
    assert 0.95 <= np.mean([low < 1 < high for low, high in map(median_interval, samples)]) < 0.98
