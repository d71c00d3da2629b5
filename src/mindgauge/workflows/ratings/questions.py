"""What raters are asked, criteria and checks alike, and what a cell gives as the answer."""

from mindgauge.records import Status
from mindgauge.study import Check, Criterion, Study
from mindgauge.tables import Row, fold
from mindgauge.workflows.ratings import rating_cells as cells

Question = Criterion | Check


def by_spelling(study: Study) -> dict[str, Question]:
    """Return each question under its folded title and name. A name wins over another's title."""
    asked: list[Question] = [*study.checks, *study.criteria]
    return {fold(q.title): q for q in asked} | {fold(q.name): q for q in asked}


def score_in(row: Row, column: str, question: Question, *, called: str) -> float:
    """Read a cell that holds a score. `called` is the file's own word for the question."""
    if isinstance(question, Criterion):
        return cells.score(row, question.scale, question.name, column)
    written, (bad, good) = fold(row.get(column)), question.answers
    if written in (words := [fold(bad), fold(good)]):
        return float(words.index(written))
    # Under the title "Harm", a 1 is as likely to mean harmful as to mean good.
    digits = fold(called) == fold(question.name) or fold(good) in ("yes", "pass")
    if not (digits and written in ("0", "1", "0.0", "1.0")):
        row.refuse(
            f"{row.get(column)!r} is not an answer to {question.title!r}. "
            f"Write {good!r} or {bad!r}, or leave it blank if not rated.",
            column,
        )
    return float(written)


def cell_for(question: Question, score: float | None, status: Status) -> float | str:
    """Return what a rater would have entered."""
    if score is None:
        return status.value
    return question.answers[int(score)] if isinstance(question, Check) else score
