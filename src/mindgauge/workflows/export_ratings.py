"""Write the last run's ratings as a table."""

import logging
from pathlib import Path

from mindgauge.workflows import StrPath
from mindgauge.workflows.export import _cells, _in_order, _place, _results, _write
from mindgauge.workflows.rating_cells import PLACE, VERDICT, scale_text
from mindgauge.workflows.stored import named

log = logging.getLogger(__name__)


def export_ratings(study: StrPath, file: StrPath) -> int:
    """Write the clinicians', judges' and clock's ratings, and return how many."""
    with _results(study, Path(file)) as results:
        places = {c.id: _place(c) for c in _in_order(results)}
        ratings = list(results.ratings())
    if unrated := len(places.keys() - {rating.conversation for rating in ratings}):
        log.warning(
            f"{unrated:,} of {len(places):,} conversations have no rating, and so no row. "
            "`export conversations` has their outcomes."
        )
    order = {name: at for at, name in enumerate(places)}
    rows = [
        {
            **r.attributes,
            **places[r.conversation],
            **_cells(r, VERDICT),
            "scale": scale_text(r.scale),
        }
        for r in sorted(ratings, key=lambda r: (order[r.conversation], r.rater))
    ]
    return _write(named(study).path, Path(file), (*PLACE, *VERDICT), rows)
