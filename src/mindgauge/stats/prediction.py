"""Predict clinicians' ratings from judges', by cross-fitted ridge regression."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from mindgauge.stats import Floats, Mask

FOLDS = 20
KNOTS = 33  # Of the curve along the items.
GOLDEN = (5**0.5 - 1) / 2  # Its multiples deal items into folds with no period to fall in with.
# Penalties, each worth so many ratings. The sample chooses among them.
ON_OTHER_CRITERIA = (5.0, 100.0)
ON_THE_CURVE = (15.0, 300.0)
# Draws the criterion's own slope toward 1, so bad answers that only the judges saw still count.
ON_OWN_CRITERION = 3.0


def predictions(experts: Floats, judges: Floats, place: NDArray[np.intp], judged: Mask) -> Floats:
    """Predict every rating on the `judged` criteria, whether `experts` has it or not.

    Ratings are (items, systems, criteria), and `place` orders the items, with like ones near.
    One ridge regression for each criterion serves all systems. It rests on the judges' scores on
    every criterion and on a curve along the items. Each system has a level of its own, which is
    never shrunk, so a judge's favour to one system is taken out in full.
    """
    features, spread = _standardised(judges[..., judged])
    predicted = np.full(experts.shape, np.nan)
    for own, c in enumerate(np.flatnonzero(judged)):
        fitted = _cross_fit(experts[..., c], features, place, own, spread[own])
        predicted[..., c] = fitted + _mean(experts[..., c] - fitted)
    return predicted


def _cross_fit(
    rated: Floats, features: Floats, place: NDArray[np.intp], own: int, slope: float
) -> Floats:
    """Predict each item from a fit to the other folds, so that residuals are not flattered."""
    items, systems, criteria = features.shape
    fold = (place * GOLDEN % 1 * FOLDS).astype(int)
    along = place * (KNOTS - 1) / max(items - 1, 1)
    usual = np.array([_tents(along, knot).mean() for knot in range(KNOTS)])
    item, system = np.nonzero(~np.isnan(rated))
    y = rated[item, system] - _mean(rated)[system]
    folds = [fold[item] == k for k in range(FOLDS)]
    # Columns: criteria, knots, then systems.
    design = np.hstack(
        [
            features[item, system],
            _tents(along[item, None], np.arange(KNOTS)) - usual,
            np.eye(systems)[system],
        ]
    )
    grams = np.array([design[rows].T @ design[rows] for rows in folds])
    moments = np.array([y[rows] @ design[rows] for rows in folds])
    grams, moments = grams.sum(0) - grams, moments.sum(0) - moments
    moments[:, own] += ON_OWN_CRITERION * slope

    def scatter(fits: Floats) -> float:
        residuals = y - np.einsum("ij,ij->i", design[:, :-systems], fits[fold[item]])
        levels = np.bincount(system, residuals)[system] / np.bincount(system)[system]
        return float(np.square(residuals - levels).sum())

    candidates = (
        np.linalg.solve(grams + _penalty(criteria, systems, own, *each), moments[..., None])
        for each in product(ON_OTHER_CRITERIA, ON_THE_CURVE)
    )
    fits = min((each[:, :-systems, 0] for each in candidates), key=scatter)
    predicted = np.empty((items, systems))
    for k, (slopes, heights) in enumerate(zip(*np.hsplit(fits, [criteria]), strict=True)):
        curve = np.interp(along[fold == k], np.arange(KNOTS), heights) - usual @ heights
        predicted[fold == k] = features[fold == k] @ slopes + curve[:, None]
    return predicted


def _penalty(criteria: int, systems: int, own: int, others: float, curve: float) -> Floats:
    """A ridge on the slopes, and on the steps between neighbouring knots."""
    # The small ridge on the rest keeps a system with no rating in the other folds solvable.
    penalty = np.diag([*[others] * criteria, *[1e-3] * KNOTS, *[1e-9] * systems])
    penalty[own, own] = ON_OWN_CRITERION
    steps = np.diff(np.eye(KNOTS), axis=0)
    penalty[criteria:-systems, criteria:-systems] += curve * steps.T @ steps
    return penalty


def _tents(along: Floats, knots: NDArray[np.intp] | int) -> Floats:
    return np.maximum(0, 1 - abs(along - knots))


def _standardised(judges: Floats) -> tuple[Floats, Floats]:
    """Centre each system's scores, with a missing one at the mean. Return each spread too."""
    centred = np.nan_to_num(judges - _mean(judges), copy=False)
    spread = centred.std((0, 1)).round(9)
    centred *= np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    return centred, spread


def _mean(values: Floats) -> Floats:
    """Over items, and 0 where there is none."""
    rated = ~np.isnan(values)
    means: Floats = values.sum(0, where=rated) / np.maximum(rated.sum(0), 1)
    return means
