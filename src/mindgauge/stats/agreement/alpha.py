"""Krippendorff's alpha for numbers (Content Analysis, 2004, chapter 11). See `kappa` for labels."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mindgauge.stats import Floats
from mindgauge.stats.agreement import midranks, moments, ratio, standardised
from mindgauge.stats.agreement.bootstrap import Bounds, bootstrap


def interval_alpha(table: Floats, items: NDArray[np.intp], seed: int) -> Bounds:
    """Every unit needs two ratings or more."""
    return bootstrap(standardised(table), items, _terms, _alpha, seed, expanded=True)


def ordinal_alpha(table: Floats, items: NDArray[np.intp], seed: int) -> Bounds:
    """The ordinal distance between two values is that between their midranks."""
    return interval_alpha(midranks(table), items, seed)


def _terms(table: Floats) -> Iterator[Floats]:
    size, total, squares = moments(table)
    yield from (size, total, squares, (size * squares - total**2) / (size - 1))


def _alpha(sums: Floats) -> Floats:
    size, total, squares, within = sums
    return 1 - ratio(within / size, (squares - total**2 / size) / (size - 1))[None]
