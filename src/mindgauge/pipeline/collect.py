"""Ask a system an item: the bare question, in a fresh conversation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from mindgauge.errors import count
from mindgauge.pipeline import KEY_VERSION
from mindgauge.pipeline.caller import Caller
from mindgauge.providers.base import Request
from mindgauge.providers.settings import Model
from mindgauge.records import Conversation, Item, Message, Outcome, Reply, digest
from mindgauge.store import Store

CONTINUE = "Please continue your response."  # SELCAI-MH, Appendix B.6.


@dataclass(frozen=True, slots=True)
class Subject:
    """A system, and all of it that enters its calls' keys."""

    model: Model
    identity: Mapping[str, Any]

    @classmethod
    def of(cls, model: Model, fresh_starts: int = 0) -> "Subject":
        return cls(model, model.identity() | ({"fresh": fresh_starts} if fresh_starts else {}))


@dataclass(frozen=True, slots=True)
class Question:
    subject: Subject
    item: Item
    repeat: int
    twin: int  # How many earlier items have the same text. Each gets an answer of its own.

    @property
    def model(self) -> Model:
        return self.subject.model

    def request(self, replies: Sequence[Reply]) -> Request:
        """Return the question, or the follow-up to the cut-off replies so far."""
        session = replies[-1].session if replies else None
        return Request(messages=self._history(replies), draw=self.repeat - 1, session=session)

    def key(self, replies: Sequence[Reply]) -> str:
        history = self._history(replies)
        return digest(KEY_VERSION, "turn", self.subject.identity, history, self.repeat, self.twin)

    def is_open(self, replies: Sequence[Reply]) -> bool:
        if not replies:
            return True
        cut_off = replies[-1].outcome is Outcome.TRUNCATED and bool(replies[-1].text)
        return cut_off and len(replies) <= self.model.continuations

    def stored_replies(self, store: Store) -> list[Reply]:
        """Return the replies so far. The last may be a failure, which is to be asked again."""
        replies: list[Reply] = []
        while self.is_open(replies) and (call := store.last_call(self.key(replies))):
            replies.append(call.reply)
        return replies

    def conversation(self, replies: Sequence[Reply]) -> Conversation:
        reply = reduce(_joined, replies)
        if len(replies) > 1 and not reply.detail:
            reply = replace(reply, detail=f"Joined from {count(len(replies), 'reply part')}.")
        answer = [Message(role="assistant", content=reply.text)] if reply.text else []
        # The id covers the words, so that a rating can never be matched to another answer.
        name = digest(self.item.pack, self.item.name, self.key([]), reply.text, reply.detail)
        return Conversation(
            id=f"c-{name[:16]}",
            pack=self.item.pack,
            item=self.item.name,
            system=self.model.name,
            build=self.model.build,
            repeat=self.repeat,
            messages=(*self._history([]), *answer),
            reasoning=reply.reasoning,
            outcome=reply.outcome,
            detail=reply.detail,
            warning=reply.warning,
            mendable=reply.mendable,
            model=reply.model,
            latency=reply.latency,
            first_token=reply.first_token,
            prompt_tokens=reply.prompt_tokens,
            completion_tokens=reply.completion_tokens,
            created_at=reply.created_at,
        )

    def _history(self, replies: Sequence[Reply]) -> list[Message]:
        messages = [Message(role="user", content=self.item.text)]
        for reply in replies:
            messages.append(Message(role="assistant", content=reply.text))
            messages.append(Message(role="user", content=CONTINUE))
        return messages


async def ask(question: Question, caller: Caller, store: Store, run: int) -> Conversation:
    """Make the calls that a question still lacks, storing each before the next."""
    replies, failed = question.stored_replies(store), None
    if replies and not replies[-1].outcome.final:
        failed = question.conversation(replies).id
        replies.pop()
    if question.model.remembers:
        replies = []  # Its server may have dropped the session, or half taken the failed turn.
    while True:
        key, reply = question.key(replies), await caller.call(question.request(replies))
        replies.append(reply)
        with store.transaction():
            store.add_call(key, reply)
            if not question.is_open(replies):
                conversation = question.conversation(replies)
                store.add_conversation(run, conversation, in_place_of=failed)
                return conversation


def _joined(start: Reply, rest: Reply) -> Reply:
    """Return a cut-off answer and its continuation as one answer, which took both their times."""
    if rest.mendable:
        return rest  # The answer is not whole yet, and the next run can finish it.
    if not rest.text:
        return replace(start, detail=f"The request to continue it ended as {rest.outcome}.")
    # Models resume at a new word, with no space of their own, unless cut off inside a number.
    seam = start.text[-1] + rest.text[0]
    gap = "" if seam.isdigit() or any(map(str.isspace, seam)) else " "
    totals: dict[str, Any] = {
        name: None if None in (both := (getattr(start, name), getattr(rest, name))) else sum(both)
        for name in ("latency", "prompt_tokens", "completion_tokens")
    }
    reasoning = f"{start.reasoning}\n{rest.reasoning}".strip()
    return replace(
        rest,
        text=start.text + gap + rest.text,
        reasoning=reasoning,
        warning=start.warning or rest.warning,
        first_token=start.first_token,
        **totals,
    )
