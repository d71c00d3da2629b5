"""Read a plain table of ratings: long, with a row for each, or wide, with a column for each."""

import logging
from collections.abc import Iterator

from mindgauge.analysis.results import Results
from mindgauge.errors import InputError, count, listing, refuse, suggest
from mindgauge.records import RaterType
from mindgauge.study import Study
from mindgauge.tables import Row, Table, fold
from mindgauge.workflows.ratings import rating_cells as cells
from mindgauge.workflows.ratings.binding import Answers, whole_system
from mindgauge.workflows.ratings.intake import Entry, Intake
from mindgauge.workflows.ratings.questions import Question, by_spelling

log = logging.getLogger(__name__)

KNOWN = (*cells.PLACE, *cells.VERDICT, *cells.NOTES, *cells.ORIGIN)
WHO_AND_WHAT = ("item", "system", "rater", "rater_type")


def layouts(study: Study) -> Iterator[tuple[str, ...]]:
    """Yield each set of columns that makes a table one of ratings."""
    yield cells.REQUIRED
    yield from ((*WHO_AND_WHAT, name) for name in by_spelling(study) if name not in KNOWN)


def read_plain(table: Table, results: Results, intake: Intake) -> None:
    questions = by_spelling(results.study)
    long = set(cells.REQUIRED) <= set(table.columns)
    columns = ["score"] if long else _score_columns(table, questions)
    answers = Answers(results.store.conversations(), results.conversations())
    picked, unrecorded = results.store.roster.picked(results.run.id), set()
    for row in table.numeric(columns).rows:
        with intake.noting_faults():
            if not (row.get("comment") or any(cells.status(row, column) for column in columns)):
                intake.blank += len(columns)
                continue
            entry = _entry(row, columns, answers, results.study, intake)
            intake.add_comment(entry, row.get("comment"))
            if fold(cells.optional(row, "draw")) not in ("", picked.get(entry.conversation or "")):
                unrecorded.add(entry.conversation)
            for column in columns:
                with intake.noting_faults():
                    called = row.need("criterion") if long else column
                    question = _question(row, called, questions)
                    intake.add(entry, column, question, called=called)
    _check_one_level(intake)
    refuse(list(dict.fromkeys(intake.problems)))
    if unrecorded:
        log.warning(
            f"{table.path}: the column 'draw' is ignored for {count(len(unrecorded), 'answer')}. "
            "A study knows only the draws that it made itself."
        )


def _score_columns(table: Table, questions: dict[str, Question]) -> list[str]:
    columns = [name for name in table.columns if name in questions and name not in KNOWN]
    if half := {"criterion", "score"} & set(table.columns):
        raise InputError(
            f"{table.path}: has the column {half.pop()!r}, and also one for {columns[0]}. "
            "Give either criterion and score, or a column for each criterion."
        )
    if others := [name for name in table.columns if name not in (*KNOWN, *columns)]:
        log.warning(
            f"{table.path}: read {listing(columns, 20)} as scores. Not criteria of this study, "
            f"and so kept as attributes: {listing(others, 20)}."
        )
    return columns


def _entry(row: Row, scores: list[str], answers: Answers, study: Study, intake: Intake) -> Entry:
    if row.get("item") or cells.optional(row, "conversation"):
        answer = answers.meant_by(row)
        conversation, system, build = answer.id, answer.system, ""
    else:
        conversation, (system, build) = None, whole_system(row, study)
    rater, rater_type = intake.rater_in(row)
    attributes = row.others((*KNOWN, *scores))
    # The store holds clinicians' comments on answers. Any other stays with its rating.
    if row.get("comment") and not (conversation and rater_type is RaterType.EXPERT):
        attributes["comment"] = row.get("comment")
    return Entry(
        row=row,
        conversation=conversation,
        system=system,
        build=build,
        rater=rater,
        rater_type=rater_type,
        reason=row.get("reason"),
        evidence=cells.evidence(row),
        attributes=attributes,
    )


def _question(row: Row, name: str, questions: dict[str, Question]) -> Question:
    if not (question := questions.get(fold(name))):
        fix = suggest(name, dict.fromkeys(question.name for question in questions.values()))
        row.refuse(f"{name!r} is not a criterion of the last run. {fix}", "criterion")
    scale = cells.scale_text(question.worst_to_best)
    if cells.optional(row, "scale") not in ("", scale):
        row.refuse(
            f"{name} now runs {scale}, worst to best. Rate it again on that scale, or delete the "
            "row.",
            "scale",
        )
    return question


def _check_one_level(intake: Intake) -> None:
    """Among ratings of answers, a blank item is more likely a slip than a whole system."""
    of_answers = {(r.criterion, r.rater_type) for r in intake.ratings.values() if r.conversation}
    for key, r in intake.ratings.items():
        mixed = not r.conversation and (r.criterion, r.rater_type) in of_answers
        if mixed and key not in intake.stored:
            with intake.noting_faults():
                intake.rows[key].refuse(
                    f"is blank, and other rows rate {r.criterion} for single answers. Fill it in. "
                    "A blank item rates a whole system.",
                    "item",
                )
