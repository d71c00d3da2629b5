import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from mindgauge.stats.sampling import systematic


@pytest.mark.parametrize("size", [1, 4, 7])
def test_every_unit_has_the_same_chance_in_the_sample_and_at_its_head(size):
    strata = np.repeat([0, 1, 2], [1, 3, 7])
    clusters = np.array([0, 1, 1, 2, 3, 3, 3, 4, 5, 6, 6])
    random = np.random.default_rng(0)
    draws = np.array([systematic(strata, clusters, size, random) for _ in range(5000)])
    assert np.bincount(draws.ravel()) / 5000 == pytest.approx(size / 11, abs=0.025)
    assert chisquare(np.bincount(draws[:, 0])).pvalue > 0.001  # Raters are dealt to in this order.


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.integers(1, 200), st.integers(0))
def test_each_stratum_gets_its_share_to_within_one(sizes, size, seed):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    picked = systematic(strata, np.arange(len(strata)), size, np.random.default_rng(seed))
    assert len(set(picked)) == len(picked) == min(size, len(strata))
    shares = np.array(sizes) * len(picked) / len(strata)
    assert (abs(np.bincount(strata[picked], minlength=len(sizes)) - shares) < 1).all()


def test_no_item_gives_two_repeats_while_another_gives_none():
    clusters, random = np.repeat(np.arange(10), 3), np.random.default_rng(0)
    for size in range(1, 11):
        assert len(set(clusters[systematic(0 * clusters, clusters, size, random)])) == size
