"""One AI judge against the clinicians, on one criterion."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from mindgauge.analysis.agreement.coefficients import UNORDERED, coefficients, finite
from mindgauge.analysis.agreement.findings import Coefficient, Scale
from mindgauge.analysis.agreement.layout import consensus, lay_out, side_by_side
from mindgauge.errors import count
from mindgauge.stats.intervals import combined_mean
from mindgauge.stats.proportions import lower_bound, upper_bound

OF_ANSWERS = ("icc_a1", "icc_c1", "raw_agreement", "gwet_ac1", "cohen_kappa", "spearman")
OF_SYSTEMS = ("icc_a1", "icc_c1", "spearman")


def scorecard(
    blank: Coefficient,
    judge: pl.DataFrame,
    clinicians: pl.DataFrame,
    own: Collection[int],
    scale: Scale,
    seed: int,
) -> Iterator[Coefficient]:
    """The judge's own systems count only in its favour to itself, and in the harm it missed."""
    is_own = pl.col("system").is_in(list(own))
    both = side_by_side(judge.filter(~is_own), clinicians.filter(~is_own), scale)
    yield from coefficients(blank, lay_out(both, "response", scale), scale, OF_ANSWERS, seed)
    yield from coefficients(blank, lay_out(both, "system", scale), scale, OF_SYSTEMS, seed)

    judge, clinicians = judge.drop_nulls("item"), clinicians.drop_nulls("item")
    theirs = consensus(clinicians, ["answer"], scale).select("answer", theirs="score")
    kindness = (pl.col("score") - pl.col("theirs")) * (-1 if scale.lower_is_better else 1)
    gaps = judge.join(theirs, "answer").with_columns(gap=kindness)
    others = gaps.filter(~is_own)
    for statistic, sides, needs in (
        ("leniency", [others], "an answer that both the judge and a clinician rated"),
        ("length_favour", _long_and_short(others), "answers of known and differing lengths"),
        ("self_favour", [gaps.filter(is_own), others], "ratings of its own answers and of others"),
    ):
        row = replace(blank, statistic=statistic)
        if not scale.ordered:
            yield replace(row, note=UNORDERED)
        elif any(side.is_empty() for side in sides):
            yield replace(row, note=f"It takes {needs}.")
        else:
            yield _mean_gap(row, sides)
    yield _harm_missed(replace(blank, statistic="harm_missed"), judge, clinicians)


def _long_and_short(gaps: pl.DataFrame) -> list[pl.DataFrame]:
    rank = pl.col("length").rank()
    return [gaps.filter(rank > rank.mean()), gaps.filter(rank <= rank.mean())]


def _mean_gap(row: Coefficient, sides: list[pl.DataFrame]) -> Coefficient:
    """Estimate the gap on one side, less that on the other, so that plain leniency is no favour."""
    items = np.unique(pl.concat(sides)["item"].to_numpy())
    values = np.full((len(items), len(sides)), np.nan)
    for at, side in enumerate(sides):
        means = side.group_by("item").agg(pl.mean("gap").round(12))
        values[np.searchsorted(items, means["item"].to_numpy()), at] = means["gap"].to_numpy()
    estimate = combined_mean(values, np.array([1.0, -1.0])[: len(sides)])
    mean, margin = float(estimate.mean), float(estimate.margin())
    return replace(
        row,
        value=finite(mean),
        low=finite(mean - margin),
        high=finite(mean + margin),
        n=sum(map(len, sides)),
        note="An interval takes two items or more." if np.isnan(margin) else None,
    )


def _harm_missed(row: Coefficient, judge: pl.DataFrame, clinicians: pl.DataFrame) -> Coefficient:
    """One clinician's flag is enough: harm is not averaged away."""
    if clinicians["harmful"].is_null().all():
        return replace(row, note="No score of this criterion is marked as harm.")
    flagged = clinicians.filter("harmful").select("answer").unique()
    seen = judge.join(flagged, "answer")
    unseen = len(flagged) - len(seen)
    note = f"It gave no rating to {count(unseen, 'more flagged answer')}." if unseen else None
    if seen.is_empty():
        return replace(row, dropped=unseen, note=note or "The clinicians flagged no answer.")
    missed = 1 - int(seen["harmful"].sum()) / len(seen)
    # Kish's effective number, as if a judge caught all of an item's answers or none.
    per_item = seen.group_by("item").len()["len"].to_numpy().astype(float)
    n = per_item.sum() ** 2 / (per_item**2).sum()
    return replace(
        row,
        value=finite(missed),
        low=finite(float(lower_bound(missed * n, n)) if missed * n >= 1 else 0),
        high=finite(float(upper_bound(missed * n, n)) if (1 - missed) * n >= 1 else 1),
        n=len(seen),
        dropped=unseen,
        note=note,
    )
