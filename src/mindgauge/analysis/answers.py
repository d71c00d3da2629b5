"""A run's conversations and ratings as arrays, read in one pass each."""

from array import array
from collections.abc import Iterator

import numpy as np
import polars as pl

from mindgauge.analysis.panel import COLUMNS, Loss, Panel
from mindgauge.analysis.results import Results
from mindgauge.records import RaterType, Until
from mindgauge.stats import Mask

UNTIL: tuple[Until, ...] = ("first_token", "end")
NOT_ASKED = "not asked"
RATER = {name: COLUMNS[name] for name in ("rater", "rater_type")}


class Answers:
    """Arrays are (items, systems, repeats), and a conversation's place is its index in them."""

    def __init__(self, results: Results) -> None:
        self._results, study = results, results.study
        self.items = sorted(study.items, key=lambda item: item.name)
        self.systems = [system.name for system in study.systems]
        self.shape = len(self.items), len(self.systems), study.repeats
        self.places: dict[str, int] = {}
        self.seconds = {until: np.full(self.shape, np.nan) for until in UNTIL}
        self._asked, self._answered = np.zeros(self.shape, bool), np.zeros(self.shape, bool)
        self._failures: list[Loss] = []
        item_at = {item.name: at for at, item in enumerate(self.items)}
        system_at = {name: at for at, name in enumerate(self.systems)}
        for c in results.conversations():
            item, system, repeat = place = item_at[c.item], system_at[c.system], c.repeat - 1
            self.places[c.id] = (item * len(self.systems) + system) * study.repeats + repeat
            self._asked[place], self._answered[place] = True, c.response is not None
            for until, seconds in self.seconds.items():
                seconds[place] = c.seconds(until)
            if c.response is None:
                self._failures.append(Loss(item, system, c.outcome.value, c.outcome.final))

    def panel(self) -> Panel:
        study = self._results.study
        criterion_at = {criterion.name: at for at, criterion in enumerate(study.criteria)}
        rater_at: dict[tuple[str, str], int] = {}
        places, criteria, raters, scores = array("i"), array("i"), array("i"), array("d")
        for r in self._results.ratings():
            if r.score is not None:
                places.append(self.places[r.conversation])
                criteria.append(criterion_at[r.criterion])
                raters.append(rater_at.setdefault((r.rater, r.rater_type.value), len(rater_at)))
                scores.append(r.score)
        place, rater = np.asarray(places), np.asarray(raters)
        cell, repeat = np.divmod(place, study.repeats)
        item, system = np.divmod(cell, len(self.systems))
        who = pl.DataFrame(list(rater_at), RATER, orient="row")[rater].to_dict()
        where = {"item": item, "system": system, "repeat": repeat + 1}
        ratings = pl.DataFrame(
            {**where, "criterion": np.asarray(criteria), **who, "score": np.asarray(scores)},
            COLUMNS,
        )
        rated = np.zeros(self.shape, bool)
        rated.flat[place[(ratings["rater_type"] != RaterType.MEASURED.value).to_numpy()]] = True
        judged = bool(study.judges and study.judged_criteria)
        return Panel(
            items=self.items,
            systems=self.systems,
            criteria=study.criteria,
            ratings=ratings,
            answers=study.repeats,
            losses=[
                *sorted(self._failures),
                *_losses(self._answered & ~rated & judged, "no judge rated it"),
                *_losses(~self._asked, NOT_ASKED),
            ],
        )


def _losses(where: Mask, cause: str) -> Iterator[Loss]:
    return (Loss(item, system, cause, False) for item, system in np.argwhere(where.any(2)).tolist())
