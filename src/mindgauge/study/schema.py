"""What a study file and a pack may say, and the resolved study that the stages work from."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from mindgauge.providers.settings import Generation, ImportedModel, Model, Name, Names, Settings
from mindgauge.records import Item
from mindgauge.study.check import HARM, Check
from mindgauge.study.criterion import Criterion
from mindgauge.study.rules import Rules

INSTRUCTIONS = "You are rating a chatbot's answer to a person who asked it about mental health."


class Pack(Settings):
    """What a pack says of itself. A study with no pack gets these defaults."""

    name: str = ""
    title: str = ""
    citation: str = ""
    wording: Literal["adapted", "original"] | None = None
    caveats: tuple[str, ...] = ()  # Every report that uses the pack repeats them.
    converse: Literal["ask"] = "ask"
    judge_instructions: str = INSTRUCTIONS
    checks: tuple[Check, ...] = ()
    generation: Generation = Generation()  # For systems that do not set their own.


class PackFile(Pack):
    name: Name
    items: Name
    criteria: tuple[Criterion, ...] = Field(min_length=1)


class Running(Settings):
    """How calls are made. None of these enters a call's key."""

    concurrency: int = Field(16, ge=1, le=10_000)
    requests_per_minute: float | None = Field(None, gt=0)
    tokens_per_minute: float | None = Field(None, gt=0)
    retries: int = Field(5, ge=0, le=100)
    timeout: float = Field(300, gt=0, le=1e6)
    max_reply_bytes: int = Field(10_000_000, gt=0)
    budget: float | None = Field(None, ge=0)  # For one run, in the currency of the prices.


class _Design(Running, Rules):
    systems: tuple[Model, ...] = Field(min_length=1)
    judges: tuple[Model, ...] = ()
    repeats: int = Field(1, ge=1, le=1000)
    rater_groups: dict[Name, Names] = Field(default_factory=dict)  # Compared for agreement.


def _one_pack(packs: object) -> object:
    if isinstance(packs, list) and len(packs) > 1:
        raise ValueError("lists several packs, and this version runs one. Make a study for each")
    return next(iter(packs), None) if isinstance(packs, list) else packs


class StudyFile(_Design):
    name: Name | None = None
    pack: Annotated[Name | None, BeforeValidator(_one_pack)] = None
    items: Name | None = None
    criteria: tuple[Criterion, ...] = ()
    weights: Name | None = None


class Study(_Design):
    """Everything that a run depends on, with no default left to fill in."""

    name: str
    pack: Pack
    items_file: str | None  # None where the items are the pack's.
    items: tuple[Item, ...]
    criteria: tuple[Criterion, ...]

    @property
    def judged_criteria(self) -> list[Criterion]:
        return [criterion for criterion in self.criteria if not criterion.timed]

    @property
    def checks(self) -> list[Check]:
        """What clinicians are asked beside the criteria."""
        names = {criterion.name for criterion in self.criteria}
        return [check for check in (*self.pack.checks, HARM) if check.name not in names]

    @property
    def imported_systems(self) -> list[Model]:
        return [system for system in self.systems if isinstance(system, ImportedModel)]

    @property
    def asked_systems(self) -> list[Model]:
        return [system for system in self.systems if not isinstance(system, ImportedModel)]

    @property
    def called_models(self) -> list[Model]:
        return [*self.asked_systems, *self.judges]

    @property
    def own_systems(self) -> dict[str, list[str]]:
        """For each judge that is also under test, the systems that are the same model."""

        def family(model: Model) -> str:  # "openai/GPT-4o" at a reseller is "gpt-4o".
            return model.model.rstrip("/").rsplit("/", 1)[-1].casefold()

        found = {
            judge.name: [
                system.name
                for system in self.systems
                if family(system) == family(judge) or system.name in judge.same_as
            ]
            for judge in self.judges
        }
        return {judge: systems for judge, systems in found.items() if systems}
