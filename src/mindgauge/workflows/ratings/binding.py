"""Find the one stored answer, or the whole system, that a row of ratings means."""

from collections import defaultdict
from collections.abc import Iterable

from mindgauge.errors import suggest
from mindgauge.records import Conversation
from mindgauge.study import Study
from mindgauge.tables import Row
from mindgauge.workflows.ratings import rating_cells

BY_ID = "Add the column 'conversation' from `mindgauge export conversations`"


def whole_system(row: Row, study: Study) -> tuple[str, str]:
    """Return the system of a row that names no answer, and its build in this run."""
    builds, name = {system.name: system.build for system in study.systems}, row.need("system")
    if name not in builds:
        row.refuse(f"{name!r} is not a system of the last run. {suggest(name, builds)}", "system")
    if rating_cells.repeat(row):
        row.refuse("is blank, but the row has a repeat. Fill it in, or clear the repeat.", "item")
    if (build := rating_cells.optional(row, "build")) not in ("", builds[name]):
        row.refuse(
            f"{build!r} is not the build of {name} in this run. Import into STUDY@{build}.", "build"
        )
    return name, builds[name]


class Answers:
    def __init__(self, ever: Iterable[Conversation], current: Iterable[Conversation]) -> None:
        self.by_id = {conversation.id: conversation for conversation in ever}
        self._current = {conversation.id for conversation in current}
        self._by_place: dict[tuple[str, str], list[Conversation]] = defaultdict(list)
        for conversation in self.by_id.values():
            self._by_place[conversation.item, conversation.system].append(conversation)

    def meant_by(self, row: Row) -> Conversation:
        wanted = {
            "item": self._item(row),
            "system": row.get("system"),
            "repeat": str(rating_cells.repeat(row) or ""),
            **{column: rating_cells.optional(row, column) for column in ("build", "pack")},
        }
        found = self._candidates(row)
        for column, value in wanted.items():
            narrowed = [c for c in found if value in ("", str(getattr(c, column)))]
            if value and not narrowed:
                choices = sorted(
                    {str(getattr(c, column)) for c in found or self.by_id.values()} - {""}
                )
                if found or value not in choices:
                    fix = suggest(value, choices) if choices else "Leave it blank."
                    row.refuse(f"{value!r} matches no answer that this row can mean. {fix}", column)
            found = narrowed
        answered = [conversation for conversation in found if conversation.response is not None]
        if not answered:
            row.refuse(
                "the system gave no answer to this item, so nothing can be rated. Delete it."
            )
        if len(answered) > 1:
            by_repeat = len({c.repeat for c in answered}) == len(answered)
            row.refuse(
                f"could mean any of {len(answered)} answers, from repeats or earlier settings. "
                f"{BY_ID}{', or the column repeat' if by_repeat else ''}."
            )
        if answered[0].id not in self._current and any(c.id in self._current for c in found):
            row.refuse(
                "the last run got no answer to this item, and only an earlier run did. "
                f"Delete the row. If the earlier answer is meant: {BY_ID}."
            )
        return answered[0]

    def _item(self, row: Row) -> str:
        """An export tells apart the prompts that share an id, as in "q1 (3fa2c1)"."""
        name, known = row.get("item"), self.by_id.get(rating_cells.optional(row, "conversation"))
        return known.item if known and name.rpartition(" (")[0] == known.item else name

    def _candidates(self, row: Row) -> list[Conversation]:
        if not (name := rating_cells.optional(row, "conversation")):
            return self._by_place.get((row.need("item"), row.need("system")), [])
        if name not in self.by_id:
            row.refuse(
                f"{name!r} is not in this study. Use an id from `mindgauge export conversations`.",
                "conversation",
            )
        return [self.by_id[name]]
