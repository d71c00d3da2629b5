"""Intervals on means of ratings, with the item as the unit."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from mindgauge.stats import Floats, Mask

# n like ratings still allow a share of 3.69 / n to be a point away (the exact 95% bound).
# A variance of UNSEEN / n makes the interval that wide.
UNSEEN = (3.69 / 1.96) ** 2


class Estimate(NamedTuple):
    mean: Floats
    error: Floats  # The standard error.
    df: Floats

    def margin(self, level: float = 0.95) -> Floats:
        """Return half the t interval. It is NaN where a part has fewer than two items."""
        half: Floats = stdtrit(self.df, (1 + level) / 2) * self.error
        return half


def combined_mean(
    values: Floats, weights: Floats, point: Floats | float = 1.0, residual: Mask | bool = False
) -> Estimate:
    """Estimate a weighted sum of means, from `values` of (..., items, parts).

    Each part is averaged over the items that it has, and needs at least one. Parts that share an
    item stay paired, so one part gives the t interval of a mean, and weights of 1 and -1 on two
    whole parts give the paired t interval. The smallest part sets the degrees of freedom.
    `point` is the size of one step on each part's scale, and `residual` marks the parts that are
    ratings less their predictions.
    """
    mean, pulls, floor, df = _pieces(values, weights, point, residual)
    return Estimate(mean, np.sqrt(np.maximum(np.square(pulls).sum(-1), floor)), df)


def paired_differences(
    values: Floats, weights: Floats, point: Floats | float = 1.0, residual: Mask | bool = False
) -> Estimate:
    """From (systems, items, parts), estimate each system's combined mean less each other's."""
    mean, pulls, floor, df = _pieces(values, weights, point, residual)
    covariance = pulls @ pulls.T
    variance = np.add.outer(covariance.diagonal(), covariance.diagonal()) - 2 * covariance
    error = np.sqrt(np.maximum(variance, np.add.outer(floor, floor)))
    return Estimate(np.subtract.outer(mean, mean), error, np.minimum.outer(df, df))


def _pieces(
    values: Floats, weights: Floats, point: Floats | float, residual: Mask | bool
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the estimate, each item's pull on it, a floor on its variance, and its df."""
    *batch, _, parts = values.shape
    mean, floor, pulls = np.zeros(batch), np.zeros(batch), np.zeros(values.shape[:-1])
    steps, always = np.broadcast_to(weights * point, parts), np.broadcast_to(residual, parts)
    sizes = (~np.isnan(values)).sum(-2, keepdims=True)
    for at in range(parts):  # One at a time, to bound memory.
        part, n = values[..., at], sizes[..., at]
        centre = np.nansum(part, -1, keepdims=True) / n
        mean += weights[at] * centre[..., 0]
        pulls += weights[at] * np.nan_to_num(part - centre) / np.sqrt(n * np.maximum(n - 1, 1))
        # Ratings heaped on one score, usually the top one, understate their own variance.
        # A prediction hides such a heap, so residuals always get the floor.
        usual = np.isclose(part, np.nanmedian(part, -1, keepdims=True), rtol=0)
        heaped = (2 * usual.sum(-1, keepdims=True) >= n) | always[at]
        floor += (heaped * UNSEEN * (steps[at] / n) ** 2)[..., 0]
    return mean, pulls, floor, sizes.min((-2, -1)) - 1.0
