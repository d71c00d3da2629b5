"""Everything that one run of a study gathered. It is read as needed, so that any size will do."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from mindgauge.analysis.items import Items
from mindgauge.pipeline.clock import clock_ratings
from mindgauge.records import Conversation, Judgment, Rating
from mindgauge.store import Run, Store
from mindgauge.study import Check, Criterion, Study


@dataclass(frozen=True, kw_only=True)
class Results:
    """Valid while its store is open."""

    store: Store
    run: Run
    study: Study
    notes: Sequence[str] = ()

    @cached_property
    def items(self) -> Items:
        return Items(self.study, self.store.transcripts.all(self.run.id))

    def conversations(self) -> Iterator[Conversation]:
        return self.store.conversations(self.run.id)

    def judgments(self, of: Sequence[Conversation] | None = None) -> Iterator[Judgment]:
        return self.store.judgments(self.run.id, None if of is None else [c.id for c in of])

    def imported_ratings(self) -> Iterator[Rating]:
        """Yield those of these conversations and builds, on the study's scales and checks."""
        study = self.study
        asked: list[Criterion | Check] = [*study.criteria, *study.checks]
        scales = {question.name: question.worst_to_best for question in asked}
        builds = {system.name: system.build for system in study.systems}
        return (
            r
            for r in self.store.imported_ratings_in(self.run.id)
            if scales.get(r.criterion) == r.scale
            and (r.conversation or builds.get(r.system) == r.build)
        )

    def ratings(self, of: Sequence[Conversation] | None = None) -> Iterator[Rating]:
        """Yield the clinicians', judges' and clock's ratings, of some conversations or of all."""
        names = None if of is None else {conversation.id for conversation in of}
        yield from (r for r in self.imported_ratings() if names is None or r.conversation in names)
        yield from self.store.judged_ratings(self.run.id, names)
        yield from clock_ratings(self.study, self.conversations() if of is None else of)
