"""Work through a backlog. Each model has workers of its own, so a slow one holds up no other."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from mindgauge.errors import CannotWrite
from mindgauge.pipeline.backlog import Backlog
from mindgauge.pipeline.budget import Purse
from mindgauge.pipeline.caller import Caller, Stopped
from mindgauge.pipeline.collect import Question, ask
from mindgauge.pipeline.judge import Judge
from mindgauge.pipeline.limits import Endpoint, limits_at
from mindgauge.progress import Progress, Step
from mindgauge.providers.base import Provider
from mindgauge.providers.settings import LocalModel
from mindgauge.records import Outcome
from mindgauge.store import Store
from mindgauge.study import Study

TICK = 0.25  # Seconds between reports of progress.

J = TypeVar("J")


@dataclass(eq=False)
class Lane(Generic[J]):
    """One model's jobs. More may come until the lane is closed."""

    caller: Caller
    done: int = 0
    failed: int = 0
    total: int = 0
    finished: asyncio.Event = field(default_factory=asyncio.Event)
    _jobs: asyncio.Queue[J | None] = field(default_factory=asyncio.Queue)

    @property
    def left(self) -> int:
        return 0 if self.caller.stopped_by or self.finished.is_set() else self.total - self.done

    def add(self, jobs: Iterable[J]) -> None:
        for job in jobs:
            self._jobs.put_nowait(job)
            self.total += 1

    def close(self) -> None:
        self._jobs.put_nowait(None)

    async def work_through(self, do: Callable[[J, Caller], Awaitable[bool]]) -> None:
        """`do` says whether the job gave something to use."""

        async def work() -> None:
            with suppress(Stopped):
                while (job := await self._jobs.get()) is not None:
                    gave = await do(job, self.caller)
                    self.done, self.failed = self.done + 1, self.failed + (not gave)
                self.close()  # For the next worker.

        async with asyncio.TaskGroup() as workers:
            for _ in range(self.caller.concurrency):
                workers.create_task(work())
        self.finished.set()


class Gathering:
    """One run's calls. `providers` are those of the study's `called_models`."""

    def __init__(
        self, study: Study, backlog: Backlog, providers: Sequence[Provider], store: Store, run: int
    ) -> None:
        self._store, self._run, self._providers = store, run, providers
        self._timed = any(criterion.timed for criterion in study.criteria)
        self._machine = asyncio.Lock()  # Embedded models take turns, so that each is loaded once.
        models, self.purse = study.called_models, Purse(study.budget)
        endpoints = {m.endpoint: Endpoint.within(limits_at(m.endpoint, study)) for m in models}
        self.callers = [
            Caller(model, provider, endpoints[model.endpoint], self.purse, study.retries)
            for model, provider in zip(models, providers, strict=True)
        ]
        self.asking = [
            Lane[Question](caller) for caller in self.callers[: len(study.asked_systems)]
        ]
        self.judging = {
            judge: Lane[str](caller)
            for judge, caller in zip(
                backlog.hearings, self.callers[len(self.asking) :], strict=False
            )
        }
        for lane in self.asking:
            lane.add(backlog.questions[lane.caller.model.name])
            lane.close()
        for judge, names in backlog.hearings.items():
            self.judging[judge].add(names)

    async def complete(self, progress: Progress) -> None:
        shown: dict[str, Step] = {}
        try:
            async with asyncio.TaskGroup() as group:
                self._show(progress, shown)
                asking = [group.create_task(self._serve(lane, self._ask)) for lane in self.asking]
                judging = [group.create_task(self._judge(judge)) for judge in self.judging]
                for tasks in (asking, judging):
                    while tasks and (await asyncio.wait(tasks, timeout=TICK))[1]:
                        self._show(progress, shown)
                    self._show(progress, shown)
                    for lane in self.judging.values():
                        lane.close()
        finally:
            for provider in self._providers:
                await provider.close()

    async def _serve(self, lane: Lane[J], do: Callable[[J, Caller], Awaitable[bool]]) -> None:
        async def guarded(job: J, caller: Caller) -> bool:
            try:
                return await do(job, caller)
            except CannotWrite as error:  # No call may start whose reply could not be kept.
                for each in self.callers:
                    each.stopped_by = str(error)
                raise

        async with self._machine if isinstance(lane.caller.model, LocalModel) else nullcontext():
            await lane.work_through(guarded)

    async def _ask(self, question: Question, caller: Caller) -> bool:
        conversation = await ask(question, caller, self._store, self._run)
        for lane in self.judging.values() if conversation.response else ():
            lane.add([conversation.id])
        return conversation.response is not None

    async def _judge(self, judge: Judge) -> None:
        """Rate answers as they come, but never beside a system that this would slow."""
        for lane in self.asking:
            beside = self._timed and lane.caller.model.endpoint == judge.model.endpoint
            if beside or isinstance(judge.model, LocalModel):
                await lane.finished.wait()
        await self._serve(self.judging[judge], partial(self._hear, judge))

    async def _hear(self, judge: Judge, name: str, caller: Caller) -> bool:
        conversation = self._store.conversation(name)
        return await judge.hear(conversation, caller, self._store, self._run) is Outcome.OK

    def _show(self, progress: Progress, shown: dict[str, Step]) -> None:
        judging = list(self.judging.values())
        coming = sum(lane.left for lane in self.asking) * sum(
            not lane.caller.stopped_by for lane in judging
        )
        for label, lanes, more in (("Asking", self.asking, 0), ("Judging", judging, coming)):
            done, left = sum(lane.done for lane in lanes), sum(lane.left for lane in lanes) + more
            priced = [lane.caller.cost for lane in lanes if lane.caller.model.price]
            failed = sum(lane.failed for lane in lanes)
            step = Step(label, done, done + left, failed, sum(priced) if priced else None)
            if left or (step.total and step != shown.get(label)):
                progress(step)
                shown[label] = step
