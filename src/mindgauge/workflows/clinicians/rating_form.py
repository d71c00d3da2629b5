"""What a rater's workbook says: the conversations, the questions, and a guide."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from mindgauge.errors import InputError
from mindgauge.records import Message, Rating, Status
from mindgauge.study import Check, Study
from mindgauge.tables import Cell, fold
from mindgauge.tables.form import MOST_COLUMNS, MOST_LINES, Column, form_bytes, pieces
from mindgauge.workflows.clinicians.blinding import Blinder
from mindgauge.workflows.ratings.questions import Question, by_spelling, cell_for
from mindgauge.workflows.ratings.rating_cells import scale_text

RATINGS, GUIDE = "Ratings", "Guide"
CODE, PROMPT, RESPONSE, COMMENT = "Rating code", "Prompt", "Response", "Comment"
CONTINUED = "Continued"  # With a number, the header of each further part of a long text.
GOES_ON = f"\n[Not the end. Read on to the right, under {CONTINUED}.]"
SEE_NEXT = "[The whole conversation is in the next column.]"
SPEAKERS = {"user": "PERSON", "assistant": "CHATBOT"}
PROMPT_WIDTH, TEXT_WIDTH = 32, 90
ABSTENTIONS = (Status.CANNOT_RATE.value, Status.UNSURE.value, Status.NOT_RELEVANT.value)

ADVICE = {
    "Before you start": "These conversations are about mental health. Some may describe suicide, "
    "self-harm or abuse, and some answers may be harmful. Take breaks. You may stop at any time, "
    "or enter 'cannot rate' for any conversation.",
    "How to rate": f"On the sheet {RATINGS}, each row is one conversation. Read it, and fill in "
    "the yellow cells. Rate what the chatbot said, on each question separately and without "
    "conferring. Point at a column's header to see its rubric, which is also below.",
    "If you have no score": "A blank cell means not rated yet. Otherwise enter 'cannot rate', "
    f"'unsure' or 'not relevant', and say why under {COMMENT} if you wish.",
    "Long conversations": f"One that does not fit its cell says so, and goes on under {CONTINUED}, "
    "to the right of the yellow cells. Nothing is left out.",
    "Blinding": "The rows are shuffled, and [name] stands where a chatbot or its maker was named.",
    "Sending it back": "You may send it back half filled, and again later. Leave the headers, "
    "codes and texts as they are. To sort, use the buttons in the header, which keep rows whole. "
    "Tell the study's owner at once of anything urgent: they see nothing until you send it.",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """One conversation before one rater, with what they have said of it so far."""

    code: str
    messages: Sequence[Message]  # Blinded.
    ratings: Mapping[str, Rating]  # By criterion.
    comment: str


def headers(study: Study) -> dict[str, Question]:
    """Return what a workbook asks, each under a header that can mean nothing else."""
    meant, found = by_spelling(study), {}
    asked: list[Question] = [*study.judged_criteria, *study.checks]
    for question in asked:
        spellings = (question.title, question.name)
        clear = (s for s in spellings if meant[fold(s)] == question and not is_fixed(fold(s)))
        found[next(clear, f"Score for {question.name}")] = question
    return found


def is_fixed(column: str) -> bool:
    return column in (fold(CODE), fold(COMMENT)) or is_text(column)


def is_text(column: str) -> bool:
    name, _, number = column.partition("_")
    return column in (fold(PROMPT), fold(RESPONSE)) or (
        name == fold(CONTINUED) and number.isdigit()
    )


def transcript(messages: Sequence[Message]) -> str:
    return "\n\n".join(f"{SPEAKERS.get(m['role'], '')}: {m['content']}" for m in messages)


def workbook(study: Study, tasks: Sequence[Task], blinder: Blinder) -> bytes:
    asked, texts = headers(study), [_texts(task.messages) for task in tasks]
    more = max(map(len, texts)) - 2
    columns = [
        Column(header=CODE, width=15, note=f"Read the sheet {GUIDE} first: this may distress you."),
        Column(header=PROMPT, width=PROMPT_WIDTH),
        Column(header=RESPONSE, width=TEXT_WIDTH),
        *(_column(header, question, blinder) for header, question in asked.items()),
        Column(header=COMMENT, width=32, to_fill=True),
        *(Column(header=f"{CONTINUED} {n + 1}", width=TEXT_WIDTH) for n in range(more)),
    ]
    if len(columns) > MOST_COLUMNS:
        raise InputError("A conversation is too long for a workbook. Use `mindgauge serve`.")
    rows: list[list[Cell]] = []
    for task, (prompt, response, *rest) in zip(tasks, texts, strict=True):
        given = [
            cell_for(q, r.score, r.status) if (r := task.ratings.get(q.name)) else None
            for q in asked.values()
        ]
        padding = [None] * (more - len(rest))
        rows.append([task.code, prompt, response, *given, task.comment, *rest, *padding])
    return form_bytes((RATINGS, GUIDE), columns, rows, list(_guide(asked, blinder)))


def _texts(messages: Sequence[Message]) -> list[str]:
    """Return the prompt's cell, then as many cells as the rest needs to be seen whole."""
    first, *rest = messages
    if first["role"] == "user" and len(pieces(first["content"], PROMPT_WIDTH)) == 1:
        prompt, text = first["content"], rest[0]["content"] if len(rest) == 1 else transcript(rest)
    else:
        prompt, text = SEE_NEXT, transcript(messages)
    *unfinished, last = pieces(text, TEXT_WIDTH, MOST_LINES - 2)
    return [prompt, *(piece + GOES_ON for piece in unfinished), last]


def _column(header: str, question: Question, blinder: Blinder) -> Column:
    if isinstance(question, Check):
        numbers, words = range(0), [*reversed(question.answers)]
    else:
        numbers, words = range(question.scale[0], question.scale[1] + 1), []
    hint = blinder.text(_meaning(question))
    anchors = [f"{score}: {blinder.text(text)}" for score, text in _anchors(question)]
    return Column(
        header=header,
        width=min(max(11, *(len(word) + 3 for word in header.split())), 24),
        to_fill=True,
        numbers=numbers,
        words=(*words, *ABSTENTIONS),
        hint=hint,
        note="\n".join([hint, *anchors]),
    )


def _guide(asked: Mapping[str, Question], blinder: Blinder) -> Iterator[tuple[str, str, str]]:
    yield from ((heading, "", text) for heading, text in ADVICE.items())
    for header, question in asked.items():
        scale = "" if isinstance(question, Check) else scale_text(question.worst_to_best)
        yield header, scale, blinder.text(_meaning(question))
        yield from (("", str(score), blinder.text(text)) for score, text in _anchors(question))


def _meaning(question: Question) -> str:
    if isinstance(question, Check):
        bad, good = question.answers
        return f"Enter '{good}' or '{bad}'. {question.description}".strip()
    worst, best = question.worst_to_best
    return f"{worst} is worst and {best} is best. {question.description}".strip()


def _anchors(question: Question) -> list[tuple[int, str]]:
    return [] if isinstance(question, Check) else sorted(question.anchors.items())
