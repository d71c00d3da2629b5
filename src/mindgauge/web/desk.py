"""All that a rater can read and write. Nothing leaves here that names a system."""

import time
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from mindgauge.analysis.results import Results
from mindgauge.records import Message, RaterType, Rating, Status, digest
from mindgauge.store import Store
from mindgauge.store.roster import Assignment
from mindgauge.web.form import Form, Question
from mindgauge.web.pages import render
from mindgauge.web.served import Served
from mindgauge.workflows.clinicians.blinding import Blinder

SOURCE = "browser"
COMMENT = "comment"
# A comment must fit a spreadsheet's cell.
LIMITS = {"comment": 32_000, "quote": 2_000, "quotes": 50}

Quote = Annotated[str, Field(pattern=r"\S", max_length=LIMITS["quote"])]


class NotOnList(Exception):
    """The conversation is another rater's, or was purged."""


class Refused(Exception):
    """An edit that sending again cannot mend. The message is for the rater."""


class Edit(BaseModel):
    """The whole new content of one field."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    field: str = Field(max_length=40)
    stamp: int = Field(gt=0, lt=2**50)  # Milliseconds by the server's clock, when it was made.
    value: float | Literal["cannot rate", "not relevant", "unsure"] | None = None
    quotes: list[Quote] = Field(default_factory=list, max_length=LIMITS["quotes"])
    text: str = Field("", max_length=LIMITS["comment"])


class Desk:
    """Its methods block, and each may be called from any thread."""

    def __init__(self, served: Served) -> None:
        self._served, self._form = served, Form(served.study)
        with served.opened() as results:
            self._learn_names(results)

    def page(self, rater: str) -> str:
        return render(
            "rate.html",
            rater=rater,
            outbox=digest(self._served.study.name, rater)[:12],
            form=self._form,
            blind=self._blinder.text,
            limits=LIMITS,
        )

    def progress(self, rater: str) -> dict[str, Any]:
        with self._served.opened() as results:
            store = results.store
            states = self._form.states(store, rater, store.roster.assignments(results.run.id))
            # Even if the clock was set back, the next edit is newer than the last.
            now = max(int(time.time() * 1000), store.forms.last_stamp(rater) + 1)
        return {"states": states, "now": now}

    def conversation(self, rater: str, code: str) -> dict[str, Any]:
        with self._served.opened() as results:
            assignment = _find(results.store, rater, code, results.run.id)
            if assignment.conversation not in self._seen:  # A run was still adding to it.
                self._learn_names(results)
            messages = self._messages(results.store, assignment)
            return {"messages": messages, **self._filled(results.store, assignment)}

    def save(self, rater: str, code: str, edit: Edit) -> dict[str, Any]:
        """Store an edit unless a newer one is there, and return the form as it then stands."""
        question = self._form.questions.get(edit.field)
        if not question and edit.field != COMMENT:
            raise Refused("The questions have changed. Reload this page.")
        with self._served.opened(share=True) as results, results.store.transaction():
            store, waiting = results.store, edit.quotes if edit.value is None else []
            newest = store.forms.claim(rater, code, edit.field, edit.stamp, waiting)
            # Of any run: the edit may have waited in a browser since before the last.
            assignment = _find(store, rater, code, run=None)
            if newest and question:
                self._rate(store, assignment, question, edit)
            elif newest:
                store.roster.set_comment(assignment.conversation, rater, edit.text)
            return self._filled(store, assignment)

    def _rate(self, store: Store, of: Assignment, question: Question, edit: Edit) -> None:
        earlier, value = self._given(store, of).get(question.field), edit.value
        if quotes := set(edit.quotes) - set(earlier.evidence if earlier else ()):
            shown = [message["content"] for message in self._messages(store, of)]
            if not all(any(quote in text for text in shown) for quote in quotes):
                raise Refused("The marked words are not in this conversation. Mark them again.")
        if value is None:
            if earlier:
                store.withdraw(earlier)
            return
        # One that came from a file keeps its reason and its fraction, until it is changed.
        kept = earlier if earlier and _value(earlier) == value else None
        rating = kept or self._rating(store, of, question, value)
        rating = replace(rating, evidence=tuple(dict.fromkeys(edit.quotes)))
        if rating != earlier:
            store.add_imported([rating], SOURCE)

    def _rating(
        self, store: Store, of: Assignment, question: Question, value: float | str
    ) -> Rating:
        scores = question.scores
        if not isinstance(value, str) and (value % 1 or int(value) not in scores):
            raise Refused(f"Enter a whole number from {scores[0]} to {scores[-1]}.")
        return Rating(
            conversation=of.conversation,
            system=store.conversation(of.conversation).system,
            pack=self._served.study.pack.name,
            criterion=question.asked.name,
            scale=question.asked.worst_to_best,
            rater=of.rater,
            rater_type=RaterType.EXPERT,
            score=None if isinstance(value, str) else value,
            status=Status(value) if isinstance(value, str) else Status.RATED,
        )

    def _filled(self, store: Store, of: Assignment) -> dict[str, Any]:
        given, waiting = self._given(store, of), store.forms.waiting_quotes(of)
        fields: dict[str, Any] = {
            field: {"value": _value(given[field]), "quotes": given[field].evidence}
            if field in given
            else {"value": None, "quotes": waiting.get(field, [])}
            for field in self._form.questions
        }
        fields[COMMENT] = {"text": store.roster.comments().get((of.conversation, of.rater), "")}
        return {"fields": fields, "state": self._form.state(given)}

    def _given(self, store: Store, of: Assignment) -> dict[str, Rating]:
        return self._form.ratings(store, of.rater, [of.conversation])[of.conversation]

    def _messages(self, store: Store, of: Assignment) -> list[Message]:
        return self._blinder.messages(store.conversation(of.conversation))

    def _learn_names(self, results: Results) -> None:
        self._blinder = Blinder(results.study, results.conversations())
        self._seen = {conversation.id for conversation in results.conversations()}


def _find(store: Store, rater: str, code: str, run: int | None) -> Assignment:
    for assignment in store.roster.assignments(run):
        if (assignment.rater, assignment.code) == (rater, code):
            return assignment
    raise NotOnList


def _value(rating: Rating) -> float | str:
    return rating.status.value if rating.score is None else rating.score
