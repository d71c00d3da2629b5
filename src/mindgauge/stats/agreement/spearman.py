"""Spearman's rank correlation (1904), as Pearson's correlation of midranks."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mindgauge.stats import Floats
from mindgauge.stats.agreement import midranks, ratio, standardised
from mindgauge.stats.agreement.bootstrap import Bounds, bootstrap


def spearman(pair: Floats, items: NDArray[np.intp], seed: int) -> Bounds:
    """The units keep their ranks in every resample."""
    ranks = standardised(np.array([midranks(ratings) for ratings in pair]))
    return bootstrap(ranks, items, _terms, _correlation, seed, expanded=True)


def _terms(pair: Floats) -> Iterator[Floats]:
    x, y = pair
    yield from (np.ones_like(x), x, y, x * x, y * y, x * y)


def _correlation(sums: Floats) -> Floats:
    x, y, xx, yy, xy = sums[1:] / sums[0]
    return ratio(xy - x * y, np.sqrt(np.abs((xx - x * x) * (yy - y * y))))[None].clip(-1, 1)
