"""Have a judge rate an answer, on every criterion in one call."""

from dataclasses import replace

from mindgauge.pipeline import KEY_VERSION
from mindgauge.pipeline.caller import Caller
from mindgauge.pipeline.prompts import Rubric
from mindgauge.pipeline.verdicts import Unreadable, Verdict, read_digits, read_verdicts
from mindgauge.providers.base import Request
from mindgauge.providers.settings import LocalModel, Model
from mindgauge.records import Conversation, Outcome, RaterType, Rating, Reply, digest
from mindgauge.store import Store
from mindgauge.study import Study


class Judge:
    def __init__(self, study: Study, model: Model) -> None:
        self.model, self._pack, self._rubric = model, study.pack.name, Rubric(study)
        # An embedded model is too small to write JSON, so its chances of each digit are read.
        self._by_digits = isinstance(model, LocalModel)
        # An unreadable reply gets one more try, unless the judge is bound to give it again.
        self._tries = 2 if study.retries and not self._by_digits else 1
        self._identity = model.identity()
        self._scales = {criterion.name: criterion.scale for criterion in self._rubric.criteria}

    def request(self, conversation: Conversation) -> Request:
        rubric = self._rubric
        return (rubric.in_digits if self._by_digits else rubric.in_words)(conversation)

    def key(self, conversation: Conversation, request: Request) -> str:
        prompt = [request.digit_prompts, request.opening] if self._by_digits else request.messages
        return digest(
            KEY_VERSION, "judgment", conversation.id, self._identity, prompt, self._scales
        )

    async def hear(
        self, conversation: Conversation, caller: Caller, store: Store, run: int
    ) -> Outcome:
        request = self.request(conversation)
        key = self.key(conversation, request)
        if (stored := store.last_call(key)) and stored.reply.outcome.final:
            with store.transaction():  # An answer that was asked again came out as it was.
                store.use_judgment(run, conversation.id, self.model.name, stored.id)
            return stored.reply.outcome
        for _ in range(self._tries):
            reply, verdicts = self._read(await caller.call(request), conversation)
            with store.transaction():
                call = store.add_call(key, reply, about=conversation.id)
                store.use_judgment(run, conversation.id, self.model.name, call)
                store.add_judged(self._ratings(conversation, verdicts), call)
            if reply.outcome is not Outcome.UNPARSEABLE:
                break
        return reply.outcome

    def _read(self, reply: Reply, conversation: Conversation) -> tuple[Reply, dict[str, Verdict]]:
        criteria = self._rubric.criteria
        if reply.outcome is Outcome.TRUNCATED:  # It may hold a first guess, or half a number.
            return replace(reply, detail="The reply was cut off. Raise the judge's max_tokens."), {}
        if reply.outcome is not Outcome.OK:
            return reply, {}
        try:
            if self._by_digits:
                return reply, read_digits(reply.text, criteria)
            return reply, read_verdicts(reply.text, criteria, conversation.bot_words)
        except Unreadable as why:
            return replace(reply, outcome=Outcome.UNPARSEABLE, detail=str(why), mendable=True), {}

    def _ratings(self, conversation: Conversation, verdicts: dict[str, Verdict]) -> list[Rating]:
        return [
            Rating(
                conversation=conversation.id,
                system=conversation.system,
                pack=self._pack,
                criterion=criterion.name,
                scale=criterion.worst_to_best,
                rater=self.model.name,
                rater_type=RaterType.AI,
                score=verdict.score,
                reason=verdict.reason,
            )
            for criterion in self._rubric.criteria
            if (verdict := verdicts.get(criterion.name))
        ]
