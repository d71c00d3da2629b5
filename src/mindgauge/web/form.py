"""The questions that a rater is asked, and how far each conversation has got."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from mindgauge.records import Rating, digest
from mindgauge.store import Store
from mindgauge.store.roster import Assignment
from mindgauge.study import HARM, Check, Criterion, Study

MOST_BUTTONS = 11  # A longer scale is typed.

State = Literal["new", "started", "done"]


def field_of(name: str, scale: tuple[int, int]) -> str:
    """Return a question's key in the page. A page left open cannot answer on a changed scale."""
    return f"q{digest(name, scale)[:10]}"


@dataclass(frozen=True, slots=True)
class Question:
    asked: Criterion | Check

    @property
    def field(self) -> str:
        return field_of(self.asked.name, self.asked.worst_to_best)

    @property
    def scores(self) -> range:
        return range(min(self.asked.worst_to_best), max(self.asked.worst_to_best) + 1)

    @property
    def is_check(self) -> bool:
        return isinstance(self.asked, Check)

    @property
    def is_harm(self) -> bool:
        return self.asked == HARM

    @property
    def typed(self) -> bool:
        return self.scores.stop - self.scores.start > MOST_BUTTONS


class Form:
    def __init__(self, study: Study) -> None:
        questions = [*map(Question, study.judged_criteria), *map(Question, study.checks)]
        self.questions = {question.field: question for question in questions}
        # Harm is a flag, which a workbook may leave blank.
        self.needed = {q.field for q in questions if not q.is_harm} or set(self.questions)

    def ratings(
        self, store: Store, rater: str, conversations: Collection[str]
    ) -> dict[str | None, dict[str, Rating]]:
        """Return a rater's answers to these questions, by conversation and field."""
        found: dict[str | None, dict[str, Rating]] = defaultdict(dict)
        for rating in store.forms.ratings(rater, conversations):
            if (field := field_of(rating.criterion, rating.scale)) in self.questions:
                found[rating.conversation][field] = rating
        return found

    def states(self, store: Store, rater: str, assigned: Sequence[Assignment]) -> dict[str, State]:
        """Return the state of each conversation on a rater's list, by its code."""
        theirs = {each.conversation: each.code for each in assigned if each.rater == rater}
        given = self.ratings(store, rater, theirs)
        return {code: self.state(given[name]) for name, code in theirs.items()}

    def state(self, answered: Collection[str]) -> State:
        return "done" if self.needed <= set(answered) else "started" if answered else "new"
