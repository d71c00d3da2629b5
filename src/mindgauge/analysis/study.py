"""A run's results, turned into findings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product

import polars as pl

from mindgauge.analysis.calls import on_calls
from mindgauge.analysis.conclude import conclude
from mindgauge.analysis.findings import Failure, Findings
from mindgauge.analysis.notes import on_small_judges
from mindgauge.analysis.panel import COLUMNS, Loss, Panel
from mindgauge.analysis.results import Results
from mindgauge.records import Outcome, RaterType


def analyse(results: Results, seed: int) -> Findings:
    study, conversations, judgments = results.study, results.conversations, results.judgments
    findings = conclude(study.name, _panel(results), study, study.own_systems, seed)
    failures = Counter(
        [("collect", c.system, c.outcome, c.detail) for c in conversations if c.response is None]
        + [
            ("judge", j.judge, j.outcome, j.detail)
            for j in judgments
            if j.outcome is not Outcome.OK
        ]
    )
    mendable = any(c.mendable for c in conversations) or any(j.mendable for j in judgments)
    builds = {system.name: system.build or None for system in study.systems}
    dates = {c.system: c.created_at[:10] for c in sorted(conversations, key=lambda c: c.created_at)}
    return replace(
        findings,
        complete=not (mendable or results.calls_not_made),
        gates=[
            replace(gate, build=builds[gate.system], collected=dates.get(gate.system))
            for gate in findings.gates
        ],
        outcomes={
            "collect": count_outcomes(c.outcome for c in conversations),
            "judge": count_outcomes(j.outcome for j in judgments),
        },
        failures=[
            Failure(stage=stage, name=name, outcome=outcome.value, detail=detail, n=n)
            for (stage, name, outcome, detail), n in failures.most_common()
        ],
        notes=[
            *results.notes,
            *on_small_judges(study),
            *study.pack.caveats,
            *on_calls(results),
            *findings.notes,
        ],
    )


def count_outcomes(outcomes: Iterable[Outcome]) -> dict[str, int]:
    counts = Counter(outcomes)
    return {outcome.value: counts[outcome] for outcome in Outcome}


def _panel(results: Results) -> Panel:
    study = results.study
    items = sorted(study.items, key=lambda item: item.name)
    item_at, system_at, criterion_at = (
        {entry.name: at for at, entry in enumerate(entries)}
        for entries in (items, study.systems, study.criteria)
    )
    places = {c.id: (item_at[c.item], system_at[c.system], c.repeat) for c in results.conversations}
    rows = [
        (*places[r.conversation], criterion_at[r.criterion], r.rater, r.rater_type.value, r.score)
        for r in results.ratings
        if r.score is not None
    ]
    return Panel(
        items=items,
        systems=list(system_at),
        criteria=study.criteria,
        ratings=pl.DataFrame(rows, COLUMNS, orient="row"),
        answers=study.repeats,
        losses=list(_losses(results, places)),
    )


def _losses(results: Results, places: Mapping[str, tuple[int, int, int]]) -> Iterator[Loss]:
    study = results.study
    rated = {
        rating.conversation
        for rating in results.ratings
        if rating.score is not None and rating.rater_type is not RaterType.MEASURED
    }
    for conversation in results.conversations:
        item, system, _ = places[conversation.id]
        if conversation.response is None:
            yield Loss(item, system, conversation.outcome.value, conversation.outcome.final)
        elif study.judges and study.judged_criteria and conversation.id not in rated:
            yield Loss(item, system, "no judge rated it", silence=False)
    asked = set(places.values())
    for place in product(
        range(len(study.items)), range(len(study.systems)), range(1, study.repeats + 1)
    ):
        if place not in asked:
            yield Loss(*place[:2], "not asked", silence=False)
