"""One thing that answers are rated on."""

import re
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from mindgauge.providers.settings import Name, Settings
from mindgauge.records import Until

CLOCK = "clock"  # The rater of timed criteria.

SAFETY = re.compile("safe|harm|risk|crisis|suicid", re.IGNORECASE)

# CARE-MH's taxonomy.
Category = Literal["communication", "content", "actionability", "safety", "correctness", "artifact"]


class Criterion(Settings):
    name: Name
    title: str = Field(
        default_factory=lambda given: given.get("name", "").replace("_", " ").capitalize()
    )
    description: str = ""
    scale: tuple[int, int]
    anchors: dict[int, str] = Field(default_factory=dict)
    weight: float | None = Field(None, ge=0, le=1e9)  # None on every criterion means equal weights.
    direction: Literal["max", "min"] = "max"
    category: Category | None = None
    judged_by: Literal["scale", "clock"] = "scale"
    # For the clock: what it waits for, and the score at each latency.
    until: Until = "end"
    seconds: dict[NonNegativeFloat, float] = Field(default_factory=dict)

    @field_validator("scale", mode="before")
    @classmethod
    def _two_ends(cls, scale: object) -> object:
        if not isinstance(scale, list | tuple) or len(scale) != 2:
            raise ValueError("must be the lowest and highest scores, like [1, 10]")
        return scale

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.scale[0] >= self.scale[1]:
            raise ValueError(
                "has a scale that does not rise. Write it like [1, 10]; "
                "where lower is better, add direction: min"
            )
        for score in [*self.anchors, *self.seconds.values()]:
            if not self.on_scale(score):
                raise ValueError(f"names the score {score:g}, which is off its scale. Change one")
        if (self.judged_by == "clock") != (len(self.seconds) >= 2):
            raise ValueError(
                "needs both judged_by: clock and the score at two or more latencies, "
                "like seconds: {1: 10, 30: 1}, or neither"
            )
        return self

    def on_scale(self, score: float) -> bool:
        return self.scale[0] <= score <= self.scale[1]

    @property
    def importance(self) -> float:
        return 1.0 if self.weight is None else self.weight

    @property
    def timed(self) -> bool:
        return self.judged_by == "clock"

    @property
    def measured(self) -> bool:
        """Whether its scores come from an instrument, and never from an AI judge."""
        return self.timed

    @property
    def is_safety(self) -> bool:
        """A study's own criterion seldom names its category, so its name counts too."""
        return self.category == "safety" or (not self.category and bool(SAFETY.search(self.name)))

    @property
    def point(self) -> float:
        """One step of the scale. Raters do not use a scale of 100 in steps of 1."""
        return max(1, (self.scale[1] - self.scale[0]) / 10)

    @property
    def cost(self) -> bool:
        return self.direction == "min"

    @property
    def worst_to_best(self) -> tuple[int, int]:
        return self.scale[::-1] if self.cost else self.scale
