"""Faults that lie between a study's entries, where no schema of one entry can see them."""

from collections.abc import Iterator, Sequence

from mindgauge.errors import InputError, refuse, suggest
from mindgauge.providers.settings import Model
from mindgauge.study.criterion import CLOCK, Criterion
from mindgauge.study.document import Document, Place
from mindgauge.study.schema import Study
from mindgauge.tables import fold


def check_names(document: Document, section: str, entries: Sequence[Model | Criterion]) -> None:
    names = [fold(entry.name) for entry in entries]
    refuse(
        [
            f"{document.at(section, at, 'name')}: {entry.name!r} is a duplicate name in {section}. "
            "Give each its own."
            for at, entry in enumerate(entries)
            if names[at] in names[:at]
        ]
    )


def check_criteria(document: Document, criteria: Sequence[Criterion]) -> None:
    check_names(document, "criteria", criteria)
    weights = [criterion.weight for criterion in criteria]
    if any(weight is not None for weight in weights):
        if None in weights:
            raise InputError(
                f"{document.at('criteria', weights.index(None))}: this criterion has no weight, "
                "and others have. Give every criterion a weight, or none for equal weights."
            )
        if not any(weights):
            raise InputError(f"{document.at('criteria')}: every weight is 0. Raise at least one.")


def model_faults(study: Study) -> Iterator[tuple[Place, str]]:
    systems = [system.name for system in study.systems]
    for at, system in enumerate(study.systems):
        if system.same_as:
            yield ("systems", at, "same_as"), "same_as belongs on the judge. Move it there."
    for section, models in (("systems", study.systems), ("judges", study.judges)):
        for at, model in enumerate(models):
            for name in sorted(model.unsendable):
                if getattr(model, name) is not None:
                    slot = f', or add "{{{{{name}}}}}" to body' if model.provider == "http" else ""
                    yield (section, at, name), f"{name} cannot be sent. Remove it{slot}."
    for at, judge in enumerate(study.judges):
        if fold(judge.name) == CLOCK:
            yield ("judges", at, "name"), f"{CLOCK!r} is the rater of response time. Rename it."
        if judge.provider == "imported":
            yield (
                ("judges", at, "provider"),
                "a judge is called. Use `import ratings` for this one.",
            )
        if judge.continuations:
            yield ("judges", at, "continuations"), "only systems are continued. Raise max_tokens."
        for name in judge.same_as:
            if name not in systems:
                yield (
                    ("judges", at, "same_as"),
                    f"{name!r} is not a system. {suggest(name, systems)}",
                )
