"""Add all of a file of conversations to a study, or none of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from mindgauge.errors import InputError, read_all, suggest
from mindgauge.files import read_text
from mindgauge.records import Conversation, Message, digest, now, prompt_key
from mindgauge.store import open_store
from mindgauge.store.transcripts import ChosenBy, Source
from mindgauge.study import Study, results_folder
from mindgauge.tables import fold
from mindgauge.workflows import StrPath
from mindgauge.workflows.intent import intend
from mindgauge.workflows.transcripts.masking import Masking, pseudonym
from mindgauge.workflows.transcripts.reading import Transcript, read_transcripts

DECLARE = "Add it to the study's systems, like {name: NAME, provider: imported}."


@dataclass(frozen=True, slots=True, kw_only=True)
class ImportedConversations:
    added: int
    unchanged: int
    blank: int  # Rows of a collection sheet that are not yet filled in.
    repeats: int  # Of those added, the ones whose item already had an answer from their system.
    systems: list[str]


def import_conversations(
    study: StrPath,
    file: StrPath,
    *,
    system: str | None = None,
    columns: Mapping[str, str] | None = None,
    chosen_by: str | None = None,
    how: str = "",
    mask: bool = False,
    names: StrPath | None = None,
    encoding: str | None = None,
) -> ImportedConversations:
    """Store transcripts for the study's imported systems. `run` then has the judges rate them.

    `columns` maps our names of columns and speakers to the file's. `chosen_by` is "evaluator" or
    "vendor". `names` is a text file of more names to mask, one on each line.
    """
    intent, path = intend(study, encoding=encoding), Path(file)
    if chosen_by not in (None, "evaluator", "vendor"):
        raise InputError(f"--chosen-by is {chosen_by!r}. Write evaluator or vendor.")
    if how and not chosen_by:
        raise InputError("--how goes with --chosen-by. Add --chosen-by evaluator or vendor.")
    if not (systems := intent.study.imported_systems):
        raise InputError(f"{intent.path}: has no system whose answers are imported. {DECLARE}")
    bots = [name for model in systems for name in (model.name, *model.aliases)]
    transcripts, blank = read_transcripts(path, columns or {}, bots, encoding)
    if not transcripts:
        raise InputError(f"{path}: no answer is filled in. Paste each under 'response'.")
    listed = read_text(Path(names), encoding).splitlines() if names else []
    to_mask = [name.strip() for name in listed if name.strip()] if mask or names else None

    def convert(stored: Iterable[Conversation]) -> tuple[_Converter, list[Conversation]]:
        converter = _Converter(intent.study, system, to_mask, stored)
        return converter, read_all(transcripts, converter.convert)

    folder = results_folder(intent.path)
    if not folder.exists():
        convert(())  # A bad file must not leave an empty store behind.
    with open_store(folder, write=True) as store, store.transaction():
        converter, read = convert(store.conversations())
        for conversation in converter.added:
            store.keep(conversation)
        source = Source(
            file="" if to_mask is not None else path.name,  # A file's name can be a person's.
            chosen_by=cast(ChosenBy, chosen_by or "unknown"),
            how=how,
            masked=to_mask is not None,
            created_at=now(),
        )
        # Importing again with --chosen-by puts the record right, and without it leaves it alone.
        if described := [c.id for c in (read if chosen_by else converter.added)]:
            store.transcripts.add_source(source, described)
        intent.begin(store, trial=False)
    return ImportedConversations(
        added=len(converter.added),
        unchanged=len(read) - len(converter.added),
        blank=blank,
        repeats=converter.repeats,
        systems=sorted({conversation.system for conversation in read}),
    )


class _Converter:
    """Turns transcripts into conversations, checking each against the store and those before it."""

    def __init__(
        self,
        study: Study,
        system: str | None,
        to_mask: Sequence[str] | None,
        stored: Iterable[Conversation],
    ) -> None:
        self._study, self._to_mask = study, to_mask
        self._systems = {fold(model.name): model for model in study.imported_systems}
        self._system = system
        self._items = {prompt_key([item.text]): item.name for item in study.items}
        self._known: dict[str, str] = {}  # A hash of each stored conversation, by its id.
        self._taken: dict[tuple[str, str, str], set[int]] = defaultdict(set)
        self._twins: Counter[str] = Counter()
        self.added: list[Conversation] = []
        self.repeats = 0
        for conversation in stored:
            self._remember(conversation)

    def convert(self, transcript: Transcript) -> Conversation:
        conversation = self._masked(self._conversation(transcript))
        if known := self._known.get(conversation.id):
            if known != _content(conversation):
                raise InputError(
                    f"{transcript.place}: its id, {conversation.id}, is that of a conversation "
                    "with other words or masking. Give it another, or purge the first."
                )
            return conversation
        taken = self._taken[conversation.item, conversation.system, conversation.build]
        if "repeat" not in transcript.numbers:
            conversation = replace(conversation, repeat=len(taken) + 1)
            while conversation.repeat in taken:
                conversation = replace(conversation, repeat=conversation.repeat + 1)
        elif conversation.repeat in taken:
            raise InputError(
                f"{transcript.place}: repeat {conversation.repeat} of this item already has "
                "another answer. Give it the next repeat or a build, or purge the first."
            )
        self.repeats += bool(taken)
        self.added.append(conversation)
        self._remember(conversation)
        return conversation

    def _remember(self, c: Conversation) -> None:
        self._known[c.id] = _content(c)
        self._taken[c.item, c.system, c.build].add(c.repeat)

    def _conversation(self, transcript: Transcript) -> Conversation:
        cells, numbers, attributes = transcript.cells, transcript.numbers, transcript.attributes
        only = next(iter(self._systems)) if len(self._systems) == 1 else None
        name = self._system or cells.get("system") or only
        if name is None:
            raise InputError(f"{transcript.place}: names no system. Add --system NAME.")
        if not (model := self._systems.get(fold(name))):
            fix = suggest(name, [model.name for model in self._systems.values()])
            raise InputError(
                f"{transcript.place}: {name!r} is not an imported system. {fix} {DECLARE}"
            )
        if self._system and self._systems.get(fold(cells.get("system", name)), model) is not model:
            raise InputError(f"{transcript.place}: is of {cells['system']}. Leave out --system.")
        build = cells.get("build", model.build)
        if model.build not in ("", build):
            raise InputError(
                f"{transcript.place}: is of the build {build!r}, and the study's {model.name} is "
                f"{model.build!r}. Change or remove its build in the study."
            )
        said = prompt_key(m["content"] for m in transcript.messages if m["role"] == "user")
        named = cells.get("file") if self._to_mask is None else None
        item = cells.get("item") or self._items.get(said) or named or f"t-{said[:8]}"
        whose = [attributes.get(key) for key in ("user", "time")]
        words = digest(item, model.name, build, transcript.messages, numbers.get("repeat"), whose)
        self._twins[words] += 1  # A bot may well give the same answer twice.
        tokens = {
            k: int(numbers[k]) for k in ("prompt_tokens", "completion_tokens") if k in numbers
        }
        return Conversation(
            id=cells.get("conversation") or f"c-{digest(words, self._twins[words])[:16]}",
            pack=self._study.pack.name,
            item=item,
            system=model.name,
            build=build,
            repeat=int(numbers.get("repeat", 1)),
            messages=tuple(transcript.messages),
            reasoning=cells.get("reasoning", ""),
            outcome=transcript.outcome,
            detail=cells.get("detail", ""),
            model=cells.get("model"),
            latency=numbers.get("latency"),
            first_token=numbers.get("first_token"),
            prompt_tokens=tokens.get("prompt_tokens"),
            completion_tokens=tokens.get("completion_tokens"),
            created_at=attributes.get("time") or now(),
            attributes=attributes,
        )

    def _masked(self, c: Conversation) -> Conversation:
        if self._to_mask is None:
            return c
        beside = {k: value for k, value in c.attributes.items() if k not in ("user", "time")}
        cells = [Message(role="user", content=value) for value in beside.values()]
        mask = Masking([*c.messages, *cells], self._to_mask)
        attributes = {**c.attributes, **{name: mask(value) for name, value in beside.items()}}
        if "user" in attributes:
            attributes["user"] = pseudonym(attributes["user"])
        return replace(
            c,
            messages=tuple(Message(role=m["role"], content=mask(m["content"])) for m in c.messages),
            reasoning=mask(c.reasoning),
            detail=mask(c.detail),
            attributes=attributes,
        )


def _content(conversation: Conversation) -> str:
    return digest(conversation.item, conversation.system, conversation.messages)
