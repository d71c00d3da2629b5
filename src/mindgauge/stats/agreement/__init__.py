"""Agreement between raters.

A table is (raters, units), with NaN where a unit has fewer ratings than the fullest. Each statistic
is a formula of sums over the units, so that a resample of the items is only another weighted sum.
"""

import numpy as np
from numpy.typing import ArrayLike

from mindgauge.stats import Floats


def ratio(top: ArrayLike, bottom: Floats) -> Floats:
    """Divide, giving NaN where there is nothing to divide by."""
    return np.where(bottom > 1e-12, top / np.where(bottom > 1e-12, bottom, 1), np.nan)


def standardised(table: Floats) -> Floats:
    """Scale from 0 to 1, so that sums of squares keep their digits in any unit."""
    low, high = np.nanmin(table), np.nanmax(table)
    scaled: Floats = (table - low) / (high - low or 1)
    return scaled


def moments(table: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each unit's number of ratings, their sum, and their sum of squares."""
    rated = ~np.isnan(table)
    filled = np.where(rated, table, 0)
    return rated.sum(0, float), filled.sum(0), np.einsum("ru,ru->u", filled, filled)


def midranks(values: Floats) -> Floats:
    """Rank all the values together. Ties share the mean of their places, and NaN stays."""
    rated, ranks = ~np.isnan(values), np.full(values.shape, np.nan)
    distinct, counts = np.unique(values[rated], return_counts=True)
    ranks[rated] = (counts.cumsum() - (counts - 1) / 2)[np.searchsorted(distinct, values[rated])]
    return ranks
