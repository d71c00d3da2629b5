import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from mindgauge.stats.sampling import systematic


@pytest.mark.parametrize("size", [1, 4, 7])
def test_every_unit_has_the_same_chance_in_the_sample_and_at_its_head(size):
    strata = np.repeat([0, 1, 2], [1, 3, 7])
    random = np.random.default_rng(0)
    draws = np.array([systematic(strata, size, random) for _ in range(5000)])
    assert np.bincount(draws.ravel()) / 5000 == pytest.approx(size / 11, abs=0.025)
    assert chisquare(np.bincount(draws[:, 0])).pvalue > 0.001  # Raters are dealt to in this order.


@given(st.lists(st.integers(1, 30), min_size=1, max_size=6), st.integers(1, 200), st.integers(0))
def test_each_stratum_gets_its_share_to_within_one(sizes, size, seed):
    strata = np.repeat(np.arange(len(sizes)), sizes)
    picked = systematic(strata, size, np.random.default_rng(seed))
    assert len(set(picked)) == len(picked) == min(size, len(strata))
    shares = np.array(sizes) * len(picked) / len(strata)
    assert (abs(np.bincount(strata[picked], minlength=len(sizes)) - shares) < 1).all()
