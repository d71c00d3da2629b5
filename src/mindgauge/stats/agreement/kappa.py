"""Agreement on categories: the share of pairs of ratings that match, and corrections for chance."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mindgauge.stats import Floats
from mindgauge.stats.agreement import ratio
from mindgauge.stats.agreement.bootstrap import Bounds, bootstrap, categories


def nominal(table: Floats, items: NDArray[np.intp], seed: int) -> Bounds:
    """Return raw agreement, Fleiss' kappa (1971), Gwet's AC1 (2008) and Krippendorff's alpha.

    Every unit needs two ratings or more. Where their number varies, the first three count each
    unit once (Gwet, Handbook of Inter-Rater Reliability, 2014), and alpha each rating once.
    """
    values = categories(table)

    def terms(table: Floats) -> Iterator[Floats]:
        size = (~np.isnan(table)).sum(0)
        matches = np.zeros(size.shape)
        for value in values:
            votes = (table == value).sum(0)
            matches += votes * (votes - 1) / (size - 1)
            yield from (votes, votes / size)
        yield from (matches, matches / size)

    def formula(sums: Floats) -> Floats:
        votes, shares, (matches, matching_units) = sums[:-2:2], sums[1:-2:2], sums[-2:]
        size, units = votes.sum(0), shares.sum(0)
        raw, mixed = matching_units / units, 1 - np.square(shares / units).sum(0)
        mixed_ratings = (1 - np.square(votes / size).sum(0)) * size / (size - 1)
        misses = [1 - raw, 1 - raw, 1 - matches / size]
        by_chance = [mixed, 1 - mixed / (len(values) - 1), mixed_ratings]
        return np.array([raw, *(1 - ratio(misses, np.array(by_chance)))])

    return bootstrap(table, items, terms, formula, seed)


def cohen(pair: Floats, items: NDArray[np.intp], seed: int) -> Bounds:
    """Return Cohen's kappa (1960), then with linear and with quadratic weights (1968).

    The weights follow the values, so a score that nobody gave still lies between its neighbours.
    """
    values = categories(pair)

    def costs(gaps: Floats) -> Floats:
        distance = np.abs(gaps) / np.ptp(values)
        return np.array([distance > 0, distance, distance**2])

    def terms(pair: Floats) -> Iterator[Floats]:
        yield from costs(pair[0] - pair[1])
        for ratings in pair:
            yield from (ratings == value for value in values)

    table_of_costs = costs(np.subtract.outer(values, values))

    def formula(sums: Floats) -> Floats:
        first, second = np.split(sums[3:], 2)
        units = first.sum(0)
        by_chance = (table_of_costs @ second * first).sum(1) / units**2
        return 1 - ratio(sums[:3] / units, by_chance)

    return bootstrap(pair, items, terms, formula, seed)
