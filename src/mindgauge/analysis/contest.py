"""How a ranking holds up when its items are drawn again."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from mindgauge.analysis.footing import Footing
from mindgauge.analysis.words import percent
from mindgauge.errors import listing
from mindgauge.ranking import TIE, rank_shares
from mindgauge.stats import Floats
from mindgauge.stats.intervals import Estimate
from mindgauge.stats.resampling import resampled_means
from mindgauge.stats.sample_size import to_narrow, to_show_gap

DRAWS = 2000
SURE = 0.95
# At 95%, two equal systems would get a winner in 5% of studies exactly, with no room for skew.
LEAD_LEVEL = 0.975


@dataclass(frozen=True)
class Contest:
    ground: Footing
    contenders: Sequence[int]  # The footing's systems that may win.
    seed: int

    @cached_property
    def n(self) -> int:
        return int((self.ground.used & self.ground.panel.questions).sum())

    @cached_property
    def draws(self) -> Floats:
        """SOLAG on each resample, as (draws, systems)."""
        ground = self.ground
        rated = ~np.isnan(ground.values).all((1, 2))
        values = ground.values if rated.all() else ground.values[rated]
        means = np.concatenate([*resampled_means(values, DRAWS, self.seed)])
        return ground.matrix.solve(ground.combined(means))["solag"]

    @cached_property
    def leads(self) -> Estimate:
        """Each system's weighted mean less each other's."""
        return self.ground.gaps(self.ground.slopes)

    def first(self, values: Floats | None = None) -> list[int]:
        """Return the contenders that lead on the footing's matrix, or on other values."""
        solag = (
            self.ground.matrix.solag
            if values is None
            else self.ground.matrix.solve(values)["solag"]
        )
        best = solag[self.contenders].max()
        return [s for s in self.contenders if solag[s] >= best - TIE]

    def share_first(self, s: int) -> float:
        return float(rank_shares(self.draws[:, self.contenders])[self.contenders.index(s), 0])

    def doubt(self) -> str | None:
        """Say why the lead does not survive, if it does not.

        There are two tests, since SOLAG gives a full point for any lead, and resampling a few
        items is rash.
        """
        names, (leader, *tied) = self.ground.systems, self.first()
        if tied:
            return f"{listing(sorted(names[s] for s in (leader, *tied)))} tie for first"
        if (share := self.share_first(leader)) < SURE:
            return (
                f"{names[leader]} leads in only {percent(share)} of resamples of the {self.n:,} "
                f"items, where a winner needs {SURE:.0%}"
            )
        leads, margins = self.leads.mean[leader], self.leads.margin(LEAD_LEVEL)[leader]
        rival = min(self.rivals(leader), key=lambda s: leads[s] - margins[s])
        lead, margin = leads[rival], margins[rival]
        if lead > margin:
            return None
        return (
            f"{names[leader]} leads, but its weighted mean differs from {names[rival]}'s by "
            f"{lead:+.2f} ({LEAD_LEVEL:.1%} interval {lead - margin:+.2f} to {lead + margin:+.2f}, "
            f"{self.n:,} items)"
        )

    def to_settle(self) -> int | None:
        """Return the items in all at which the leader would pass both tests in 4 studies of 5.

        On the corrected basis, these are the items that clinicians rate for each system. It
        supposes that the gaps seen are real. None means that no number would do.
        """
        ground, leader, sizes = self.ground, self.first()[0], []
        sampled = ground.n_expert()
        of_sample = ground.gaps(ground.slopes * ground.residual).error if sampled else None
        for rival in self.rivals(leader):
            gap, error = self.leads.mean[leader, rival], self.leads.error[leader, rival]
            ahead = (self.draws[:, leader] > self.draws[:, rival] + TIE).mean()
            # The share of resamples won is read as a lead of so many standard errors.
            as_lead = ndtri(ahead) * error if error else gap
            for lead, level in ((gap, LEAD_LEVEL), (as_lead, 2 * SURE - 1)):
                sizes.append(
                    to_narrow(lead, error, of_sample[leader, rival], sampled, self.n, level)
                    if sampled and of_sample is not None
                    else to_show_gap(lead, error, self.n, level)
                )
        known = [size for size in sizes if size]
        return max(known) if len(known) == len(sizes) else None

    def rivals(self, leader: int) -> list[int]:
        return [s for s in self.contenders if s != leader]
