"""How long work tells its caller that it is moving. Notices go to the `mindgauge` logger."""

from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    """Where one task stands. Several can be under way at once, each with its own label."""

    label: str
    done: int  # Failures included.
    total: int  # It falls where work turns out not to be possible.
    failed: int | None = None  # Of calls.
    cost: float | None = None  # So far, where the study has prices.


Progress = Callable[[Step], None]


def silent(step: Step) -> None:
    """Show no progress."""
