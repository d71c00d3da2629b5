"""Fill the report's template."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

import jinja2
import yaml

from mindgauge.analysis import words
from mindgauge.analysis.calls import count_outcomes
from mindgauge.analysis.findings import Findings
from mindgauge.analysis.study import Backing
from mindgauge.analysis.winner import having
from mindgauge.errors import count, listing
from mindgauge.files import replacing
from mindgauge.ranking import METHODS
from mindgauge.report.agreement import agreement_section
from mindgauge.report.names import check_page_name
from mindgauge.report.ranking_charts import method_agreement, rank_probabilities, weighted_means
from mindgauge.report.score_charts import SERIES, intervals, radar
from mindgauge.study import Criterion, Rules

T = TypeVar("T")


def write_report(
    path: Path,
    findings: Findings,
    rules: Rules,
    criteria: Sequence[Criterion],
    seed: int,
    backing: Backing | None = None,
) -> None:
    """Write the page. Without a study's `backing`, it has no calls or answers to show."""
    check_page_name(path)
    ranking = findings.ranking
    cells = {(score.system, score.criterion): score for score in findings.headline_scores()}
    systems = list(
        dict.fromkeys([*(s.name for s in ranking.systems), *(name for name, _ in cells)])
    )
    charted, scored = systems[: len(SERIES)], any(s.mean is not None for s in cells.values())
    sampled = bool(ranking.systems and ranking.systems[0].p_rank)
    settings = rules.model_dump(mode="json", exclude={"items"}) | {"resampling_seed": seed}
    page = templates().get_template("report.html")
    with replacing(path) as scratch:
        page.stream(
            findings=findings,
            ranking=ranking,
            rules=rules,
            failed=having("fail", findings.gates),
            criteria=criteria,
            systems=systems,
            cells=cells,
            by_basis={(s.system, s.criterion, s.basis): s for s in findings.scores},
            gates={(gate.system, gate.name): gate for gate in findings.gates},
            differences={(d.system, d.versus, d.criterion): d for d in findings.differences},
            legend=list(zip(charted, SERIES, strict=False)),
            charts={
                # Fewer than three axes enclose no shape.
                "radar": scored and len(criteria) > 2 and radar(charted, criteria, cells),
                "intervals": scored and intervals(charted, criteria, cells),
                "means": sampled and weighted_means(ranking),
                "ranks": sampled and rank_probabilities(ranking),
                "methods": ranking.systems and method_agreement(ranking),
            },
            settings=yaml.safe_dump(settings, sort_keys=False, allow_unicode=True),
            **(_calls(backing) if backing else {"study": None, "agreement": None}),
        ).dump(str(scratch), encoding="utf-8")


def _calls(backing: Backing) -> dict[str, object]:
    results, names = backing.results, {item.name for item in backing.shown}
    item_of, study, found = results.items.of, results.study, backing.agreement
    shown = sorted(
        (c for c in results.conversations() if item_of(c).name in names), key=lambda c: c.repeat
    )
    return {
        "study": study,
        "run": results.run,
        "item_count": len(results.items.all),
        "stated": results.items.stated,
        "titles": {check.name: check.title for check in study.checks},
        "comments": _grouped(results.store.roster.comments().items(), lambda entry: entry[0][0]),
        "agreement": found and found.measured and agreement_section(found),
        "outcomes": [(ledger, count_outcomes([ledger])) for ledger in backing.calls.ledgers],
        "shown": backing.shown,
        "answers": _grouped(shown, lambda c: (item_of(c).name, c.system)),
        "ratings": _grouped(results.ratings(shown), lambda rating: rating.conversation),
        "judgments": _grouped(results.judgments(shown), lambda judgment: judgment.conversation),
    }


def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mindgauge.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(words=words, count=count, listing=listing, methods=METHODS)
    return environment


def _grouped(values: Iterable[T], key: Callable[[T], Hashable]) -> dict[Hashable, list[T]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return groups
