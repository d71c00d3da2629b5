"""Simulated raters, and how often an interval on their agreement holds its true value."""

from typing import NamedTuple

import numpy as np

from mindgauge.stats.agreement.alpha import interval_alpha, ordinal_alpha
from mindgauge.stats.agreement.icc import one_way, two_way
from mindgauge.stats.agreement.kappa import cohen, nominal
from mindgauge.stats.agreement.spearman import spearman

CUTS = {"even": (-1.3, -0.4, 0.4, 1.3), "heaped": (-2.3, -1.8, -1.3, -0.7), "rare": (-1.6,)}
STATISTICS = (
    *("icc_a1", "icc_c1", "icc_1", "alpha_interval", "alpha_ordinal"),
    *("raw_agreement", "fleiss_kappa", "gwet_ac1", "alpha_nominal"),
    *("cohen_kappa", "cohen_linear", "cohen_quadratic", "spearman"),
)


class Design(NamedTuple):
    items: int
    answers: int = 1  # To each item.
    raters: int = 2
    scale: str = "even"  # One of CUTS, or "continuous".
    reliability: float = 0.7


def simulate(design, random):
    """Half of the quality, and half of each rater's error, is shared by an item's answers."""
    shape = design.raters + 1, design.items
    parts = random.normal(size=(*shape, 1)) + random.normal(size=(*shape, design.answers))
    quality, *errors = parts.reshape(design.raters + 1, -1) / np.sqrt(2)
    seen = np.sqrt(design.reliability) * quality + np.sqrt(1 - design.reliability) * np.array(
        errors
    )
    seen[0] += 0.2  # One rater is lenient.
    table = np.digitize(seen, CUTS[design.scale]) + 1.0 if design.scale in CUTS else seen
    return table, np.arange(design.items).repeat(design.answers)


def estimates(design, random):
    """Return (value, low, high) by STATISTICS. Kappa needs categories."""
    table, items = simulate(design, random)
    found = [
        np.array(two_way(table, items, 0).bounds)[:, :2],
        np.array(one_way(table, items, 0).bounds)[:, :1],
        interval_alpha(table, items, 0),
        ordinal_alpha(table, items, 0),
        nominal(table, items, 0) if design.scale in CUTS else np.full((3, 4), np.nan),
        cohen(table[:2], items, 0) if design.scale in CUTS else np.full((3, 3), np.nan),
        spearman(table[:2], items, 0),
    ]
    return np.hstack(found)


def coverage(design, studies, seed=0):
    """Return, by statistic, the share of the intervals given that cover, and their mean width."""
    random = np.random.default_rng(seed)
    truth, _, _ = estimates(design._replace(items=200_000, answers=1), random)
    _, low, high = np.stack([estimates(design, random) for _ in range(studies)], 1)
    given = ~np.isnan(low + high)
    covered, widths = ((low <= truth) & (truth <= high)).sum(0), np.nansum(high - low, 0)
    return {
        name: (covered[at] / n, widths[at] / n)
        for at, (name, n) in enumerate(zip(STATISTICS, given.sum(0), strict=True))
        if n
    }
