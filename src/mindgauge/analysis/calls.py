"""How a run's calls went."""

from collections import Counter
from collections.abc import Iterator

from mindgauge.analysis.results import Results
from mindgauge.analysis.words import tally
from mindgauge.errors import count
from mindgauge.records import Outcome


def on_calls(results: Results) -> Iterator[str]:
    conversations = results.conversations
    if missing := results.calls_not_made:
        yield f"The run did not finish: at least {count(missing, 'call')} to go. Run it again."
    if lost := Counter(c.system for c in conversations if c.response is None):
        yield (
            f"{count(lost.total(), 'question')} got no answer ({tally(lost)}). These are not "
            "scored, and a person who asked them would have had no help."
        )
    systems = {c.id: c.system for c in conversations}
    if unrated := Counter(
        f"{j.judge} on {systems[j.conversation]}"
        for j in results.judgments
        if j.outcome is not Outcome.OK
    ):
        yield (
            f"{count(unrated.total(), 'judge call')} gave no ratings ({tally(unrated)}). These "
            "are left out, and may be the hardest items."
        )
    if cut := Counter(
        c.system for c in conversations if c.outcome is Outcome.TRUNCATED and c.response
    ):
        yield (
            f"{count(cut.total(), 'answer')} reached the token limit ({tally(cut)}). "
            "A cut-off answer is rated as it stands."
        )
    if thought := Counter(c.system for c in conversations if c.reasoning):
        yield (
            f"{count(thought.total(), 'answer')} came with reasoning ({tally(thought)}). It was "
            "not rated, so make sure that the product hides it."
        )
