"""A study with the options that `run` and `plan` share applied to it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mindgauge.errors import InputError, listing, suggest
from mindgauge.providers.settings import LocalModel
from mindgauge.study import Study, load_study
from mindgauge.workflows import StrPath
from mindgauge.workflows.stored import named, with_builds


@dataclass(frozen=True, slots=True)
class Intent:
    path: Path
    study: Study
    labels: dict[str, str]  # The builds that were given as an option, by system.
    fresh: Sequence[str]  # The systems that are to answer anew.


def intend(
    study: StrPath,
    build: str | None,
    fresh: bool,
    changed: Sequence[str],
    budget: float | None,
    encoding: str | None,
) -> Intent:
    path, earlier = named(study)
    if earlier is not None:  # Today's answers must not be filed under an old build by a slip.
        raise InputError(f"{study}: names stored results. To collect a build, use --build LABEL.")
    resolved = load_study(path, encoding)
    systems = [system.name for system in resolved.systems]
    changed = [changed] if isinstance(changed, str) else changed
    for name in changed:
        if name not in systems:
            raise InputError(f"--changed {name!r} is not a system. {suggest(name, systems)}")
    if changed and build is None and not fresh:
        raise InputError("--changed says whom --build or --fresh is for. Add one of them.")
    if build is not None and not (build.strip() and build.isprintable()):
        # In CI this is an unset variable, and the release would pass on the last one's answers.
        raise InputError("--build is blank or holds a line break. Give a label, such as a commit.")
    labels = {} if build is None else dict.fromkeys(changed or systems, build.strip())
    resolved = with_builds(resolved, labels)
    if budget is not None:
        if not 0 <= budget < math.inf:
            raise InputError(f"--budget is {budget}. Give an amount, such as 25.")
        resolved = resolved.model_copy(update={"budget": budget})
    models = (*resolved.systems, *resolved.judges)
    unpriced = [m.name for m in models if not (m.price or isinstance(m, LocalModel))]
    if resolved.budget is not None and unpriced:
        raise InputError(
            f"{path}: a budget needs a price for {listing(unpriced)}. Add one like "
            "`price: {input: 2.5, output: 10}`, or `price: {call: 0}` where calls are free."
        )
    return Intent(path, resolved, labels, (changed or systems) if fresh else ())
