"""What the study's owner sees of the raters' progress and their flags."""

from collections import Counter, defaultdict

from mindgauge.analysis.clinicians import flags
from mindgauge.web.form import Form
from mindgauge.web.pages import render
from mindgauge.web.served import Served

MOST_FLAGGED = 200  # Conversations.


def revision(served: Served) -> str:
    with served.opened() as results:
        return results.store.forms.revision()


def board(served: Served) -> str:
    form = Form(served.study)
    with served.opened() as results:
        store = results.store
        assigned = store.roster.assignments(results.run.id)
        progress = {
            rater: Counter(form.states(store, rater, assigned).values())
            for rater in dict.fromkeys(each.rater for each in assigned)
        }
        flagged = defaultdict(list)
        for flag in reversed(flags(results)):  # The newest first.
            flagged[flag.conversation].append(flag)
        shown = [store.conversation(name) for name in list(flagged)[:MOST_FLAGGED]]
        quotes = {
            (c.id, rater, rating.criterion): rating.evidence
            for c in shown
            for rater in {flag.rater for flag in flagged[c.id]}
            for rating in store.forms.ratings(rater, [c.id])
        }
    return render(
        "board.html",
        progress=progress,
        flagged=flagged,
        shown=shown,
        quotes=quotes,
        checks={check.name: check for check in served.study.checks},
    )
