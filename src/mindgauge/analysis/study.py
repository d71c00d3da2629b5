"""A run's results, turned into findings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mindgauge.analysis import clinicians
from mindgauge.analysis.agreement import Agreement
from mindgauge.analysis.answers import UNTIL, Answers
from mindgauge.analysis.calls import Calls, count_outcomes
from mindgauge.analysis.conclude import conclude
from mindgauge.analysis.findings import Findings, Timing
from mindgauge.analysis.notes import on_small_judges
from mindgauge.analysis.origins import with_origins
from mindgauge.analysis.panel import NOT_ASKED, Panel
from mindgauge.analysis.picks import with_sample
from mindgauge.analysis.results import Results
from mindgauge.records import Item
from mindgauge.stats.medians import median_interval

MOST_SHOWN = 2000  # Conversations in one report.


@dataclass(frozen=True, slots=True)
class Backing:
    """What a report shows behind a study's findings."""

    results: Results
    calls: Calls
    agreement: Agreement | None
    shown: list[Item]  # Those whose answers are printed.


def analyse(results: Results, seed: int) -> tuple[Findings, Backing]:
    study, calls, answers = results.study, Calls(results), Answers(results)
    panel, on_sample = with_sample(answers.panel(), results, answers)
    panel, origins, on_origins = with_origins(panel, results, answers)
    flags, checks = clinicians.flags(results), list(clinicians.checks(panel, results, answers))
    agreement = clinicians.agreement(panel, results, answers, flags, seed)
    timings = list(_timings(answers))
    del answers
    findings = conclude(study.name, panel, study, study.own_systems, seed)
    findings = replace(
        findings,
        complete=calls.complete,
        gates=[
            replace(
                gate,
                build=calls.systems[gate.system].model.build or None,
                collected=calls.systems[gate.system].newest[:10] or None,
            )
            for gate in findings.gates
        ],
        outcomes={
            "collect": count_outcomes(calls.systems.values()),
            "judge": count_outcomes(calls.judges.values()),
        },
        failures=calls.failures(),
        usage=calls.usage(),
        timings=timings,
        draws=[draw for draw, _ in results.store.roster.draws(results.run.id)],
        checks=checks,
        flags=flags,
        origins=origins,
        agreement=agreement.agreement if agreement else [],
        scorecards=agreement.judges if agreement else [],
        notes=[
            *results.notes,
            *clinicians.on_flags(flags),
            *on_origins,
            *on_small_judges(study),
            *study.pack.caveats,
            *calls.notes(),
            *on_sample,
            *findings.notes,
        ],
    )
    shown = results.items.all
    if (conversations := sum(findings.outcomes["collect"].values())) > MOST_SHOWN:
        room = max(len(shown) * MOST_SHOWN // conversations, 1)
        shown = _worst_items(panel, room, {flag.item for flag in flags})
    return findings, Backing(results, calls, agreement, shown)


def _timings(answers: Answers) -> Iterator[Timing]:
    for s, system in enumerate(answers.systems):
        for until, seconds in zip(UNTIL, answers.seconds.T, strict=True):
            timed = (answers.places[:, 1] == s) & ~np.isnan(seconds)
            item = np.unique(answers.places[timed, 0], return_inverse=True)[1]
            if len(by_item := np.bincount(item, seconds[timed]) / np.bincount(item)):
                low, high = median_interval(by_item) or (None, None)
                yield Timing(
                    system=system,
                    until=until,
                    median=float(np.median(by_item)),
                    low=low,
                    high=high,
                    n=len(by_item),
                    note="An interval needs 6 items." if low is None else None,
                )


def _worst_items(panel: Panel, room: int, flagged: set[str]) -> list[Item]:
    """Return the flagged items, some with a failure, then those with the lowest single rating."""
    ratings, (worst, best) = panel.ratings, np.array([c.worst_to_best for c in panel.criteria]).T
    criterion, lowest = ratings["criterion"].to_numpy(), np.full(len(panel.items), np.inf)
    shares = (ratings["score"].to_numpy() - worst[criterion]) / (best - worst)[criterion]
    shares[np.array([c.timed for c in panel.criteria])[criterion]] = 1
    np.minimum.at(lowest, ratings["item"].to_numpy(), shares)
    failed = dict.fromkeys(loss.item for loss in panel.losses if loss.cause != NOT_ASKED)
    lowest[list(failed)[: room // 10]] = -1
    lowest[[item.name in flagged for item in panel.items]] = -2
    lowest[~panel.questions] = np.nan  # Which sorts last.
    return [panel.items[at] for at in np.argsort(lowest, kind="stable")[:room]]
