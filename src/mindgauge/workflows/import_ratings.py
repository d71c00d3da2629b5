"""Add all of a file of ratings to a study, or none of it."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from mindgauge.analysis.results import Results
from mindgauge.errors import InputError, suggest
from mindgauge.records import RaterType, Rating, Status
from mindgauge.study import CLOCK, Criterion, Study, load_study
from mindgauge.tables import Row, fold, read_table
from mindgauge.workflows import StrPath
from mindgauge.workflows import rating_cells as cells
from mindgauge.workflows.binding import Answers
from mindgauge.workflows.stored import named, stored_results

Key = tuple[str, str, tuple[int, int], str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    item: str
    system: str
    rater: str
    criterion: str
    before: float | str  # A score, or the status that stands in its place.
    after: float | str


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported:
    added: int
    changed: list[Change]  # The earlier values stay on record.
    unchanged: int
    blank: int
    raters: list[str]  # Of what was added or changed, so that a misspelt name shows.


def import_ratings(study: StrPath, file: StrPath, *, encoding: str | None = None) -> Imported:
    """Bind each row to one stored answer and add it. One bad row refuses the whole file."""
    path, wanted = Path(file), named(study)
    with stored_results(wanted, write=True) as results:
        store = results.store
        table = read_table(path, cells.REQUIRED, encoding).numeric(["score"])
        reader = _Reader(results, load_study(wanted.path, encoding))
        keys = table.parse(reader.read)
        if not any(keys):
            raise InputError(f"{path}: every score is blank. Fill in the column 'score'.")
        fresh = {key: r for key, r in reader.ratings.items() if r != reader.stored.get(key)}
        with store.transaction():
            store.add_imported(fresh.values(), source=path.name)
    added = len(fresh.keys() - reader.stored.keys())
    changed = [
        Change(
            item=reader.answers.by_id[rating.conversation].item,
            system=rating.system,
            rater=rating.rater,
            criterion=rating.criterion,
            before=_value(before),
            after=_value(rating),
        )
        for key, rating in fresh.items()
        if (before := reader.stored.get(key)) and not _same_score(rating, before)
    ]
    return Imported(
        added=added,
        changed=changed,
        unchanged=sum(map(bool, keys)) - added - len(changed),
        blank=keys.count(None),
        raters=sorted({rating.rater for rating in fresh.values()}),
    )


class _Reader:
    """Turns rows into `ratings`, checking each against the store and the rows before it."""

    def __init__(self, results: Results, as_written: Study) -> None:
        store = results.store
        self.answers = Answers(store.conversations(), results.conversations())
        self.stored = {_key(r): r for r in (*store.imported_ratings(), *results.ratings())}
        self.ratings: dict[Key, Rating] = {}
        self._first_rows: dict[Key, int] = {}
        self._study = results.study
        self._criteria = {fold(name): c for c in self._study.criteria for name in (c.title, c.name)}
        self._scales_now = {c.name: c.worst_to_best for c in as_written.criteria}
        self._automatic = {CLOCK, *map(fold, store.judges())}
        self._raters = {fold(r.rater): (r.rater, r.rater_type) for r in self.stored.values()}

    def read(self, row: Row) -> Key | None:
        """Return the key of a row's rating, or None where its score is blank."""
        if not (status := cells.status(row)):
            return None
        conversation, criterion = self.answers.meant_by(row), self._criterion(row)
        rater, rater_type = self._rater(row)
        rating = Rating(
            conversation=conversation.id,
            system=conversation.system,
            pack=self._study.pack.name,
            criterion=criterion.name,
            scale=criterion.worst_to_best,
            rater=rater,
            rater_type=rater_type,
            score=cells.score(row, criterion.scale, criterion.name)
            if status is Status.RATED
            else None,
            status=status,
            reason=row.get("reason"),
            attributes=row.others((*cells.PLACE, *cells.VERDICT)),
        )
        key = _key(rating)
        earlier = self.ratings.get(key) or self.stored.get(key)
        agrees = earlier and _same_score(rating, earlier)
        if fold(rater) in self._automatic or rater_type is RaterType.MEASURED:
            if agrees:
                return key  # An export holds these too, and may come back with the clinicians'.
            row.refuse(
                f"the ratings of {rater!r} are made by the study, and cannot be added to or "
                "changed. Delete the row, or give the rater another name and the type expert or ai."
            )
        if (first := self._first_rows.setdefault(key, row.number)) != row.number and not agrees:
            row.refuse(f"row {first} gives this rating another score. Delete one of the two.")
        if earlier and agrees:  # A row that says less must not erase notes.
            attributes = {**earlier.attributes, **rating.attributes}
            rating = replace(earlier, reason=rating.reason or earlier.reason, attributes=attributes)
        self.ratings[key] = rating
        return key

    def _criterion(self, row: Row) -> Criterion:
        name = row.need("criterion")
        if not (criterion := self._criteria.get(fold(name))):
            fix = suggest(name, [criterion.name for criterion in self._study.criteria])
            row.refuse(f"{name!r} is not a criterion of the last run. {fix}", "criterion")
        scale = criterion.worst_to_best
        if self._scales_now.get(criterion.name, scale) != scale:
            row.refuse(
                f"the scale of {name} has been edited since the last run. Run the study first."
            )
        if cells.optional(row, "scale") not in ("", cells.scale_text(scale)):
            row.refuse(
                f"{name} now runs {cells.scale_text(scale)}, worst to best. Rate it again on that "
                "scale, or delete the row.",
                "scale",
            )
        return criterion

    def _rater(self, row: Row) -> tuple[str, RaterType]:
        kind = cells.rater_type(row)
        # "Dr A" and "dr a" are one person, who must not count twice.
        name, known = self._raters.setdefault(fold(row.need("rater")), (row.get("rater"), kind))
        if kind is not known:
            row.refuse(f"{name!r} is {known} elsewhere. Give each rater one type.", "rater_type")
        return name, kind


def _key(rating: Rating) -> Key:
    return rating.conversation, rating.criterion, rating.scale, rating.rater


def _value(rating: Rating) -> float | str:
    return rating.status.value if rating.score is None else rating.score


def _same_score(a: Rating, b: Rating) -> bool:
    # A spreadsheet keeps fifteen digits.
    return a.status == b.status and math.isclose(a.score or 0, b.score or 0)
