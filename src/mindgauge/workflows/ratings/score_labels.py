"""A column of scores in which each criterion has either numbers or text labels."""

from collections.abc import Collection, Iterator, Sequence

import polars as pl

from mindgauge.analysis.agreement import Scale
from mindgauge.errors import InputError, listing, suggest
from mindgauge.records import Status
from mindgauge.tables import Row, Table, fold
from mindgauge.tables.table import NUMBER
from mindgauge.workflows.ratings.rating_cells import ABSTENTIONS, BLANKS
from mindgauge.workflows.ratings.ratings_table import _scores

# What programs write for a missing value, and verdicts that are no label.
NO_VERDICT = (*BLANKS, "nan", "null", "#n/a", fold(Status.UNSURE), fold(Status.CANNOT_RATE))
A_NUMBER = ""  # In place of a label.


def read_scores(
    table: Table, criteria: pl.Series, order: Sequence[str], missing: Collection[str]
) -> tuple[pl.Series, list[Scale]]:
    """Return each row's number or its label's position, and each criterion's scale."""
    written = _labels(table, order, missing)
    rows = pl.DataFrame({"criterion": criteria, "label": written})
    used = rows.group_by("criterion", maintain_order=True).agg(pl.col("label").unique())
    worded = {name: set(its) - {None} for name, its in used.rows() if any(map(_is_word, its))}
    for name in worded:
        _check_alike(table.take(criteria == name), written.filter(criteria == name), name, order)
    ranked = {name for name, its in worded.items() if its <= set(order)}
    if order and not ranked:
        raise InputError(f"--order: no criterion of {table.path} has these labels. Check them.")
    # One list for all criteria, so that a label has one position wherever it is used.
    labels = (*order, *sorted(set().union(*worded.values()) - set(order), key=fold))
    scores = written.replace_strict(
        labels, range(len(labels)), default=None, return_dtype=pl.Float64
    ).set(~criteria.cast(pl.String).is_in(list(worded)), None)
    if (numbers := (written == A_NUMBER).fill_null(False)).any():
        scores = scores.scatter(numbers.arg_true(), _scores(table.take(numbers), None))
    return scores, [
        Scale(name, labels=labels, ordered=name in ranked) if name in worded else Scale(name)
        for name in used["criterion"]
    ]


def on_labels(scales: Sequence[Scale]) -> Iterator[str]:
    for label in dict.fromkeys(label for scale in scales for label in scale.labels):
        if fold(label) in ABSTENTIONS:
            yield f"{label!r} counts as a label. If it means not rated, give --missing {label!r}."
    if unordered := [scale.criterion for scale in scales if not scale.ordered]:
        yield (
            f"The labels of {listing(unordered)} were taken to have no order. If they have one, "
            "list them with --order, worst first."
        )


def _labels(table: Table, order: Sequence[str], missing: Collection[str]) -> pl.Series:
    """Give each label one spelling, and null to a cell with no verdict."""
    spellings = {fold(label): label for label in order}
    unseen = {_key(text): text for text in missing}
    no_verdict = {*NO_VERDICT, *unseen}

    def read(row: Row) -> str | None:
        text = row.get("score")
        unseen.pop(key := _key(text), None)
        if key in no_verdict:
            return None
        return A_NUMBER if _is_number(text) else spellings.setdefault(key, text)

    labels = table.parse_column("score", read, pl.String())
    for text in unseen.values():
        hint = suggest(text, spellings.values()) if spellings else "Leave the option out."
        raise InputError(f"--missing: no score in {table.path} is {text!r}. {hint}")
    return labels


def _check_alike(table: Table, labels: pl.Series, criterion: str, order: Sequence[str]) -> None:
    """A slip such as "4o" must not turn a scale into labels, nor ordered labels into unordered."""
    used = labels.unique().drop_nulls()
    numbers, words = labels == A_NUMBER, labels.is_in(list(filter(_is_word, used)))
    if numbers.sum() >= words.sum():
        odd, problem = words, f"is not a number, and other scores of {criterion} are"
    elif numbers.any():
        odd, problem = numbers, f"is a number, and other scores of {criterion} are labels"
    elif used.is_in(list(order)).any():
        odd, problem = ~labels.is_in(list(order)), "has no place in --order"
    else:
        return
    fix = "Mend it, or name it with --missing if it means not rated."
    table.take(odd.fill_null(False)).parse_column(
        "score",
        lambda row: row.refuse(f"{row.get('score')!r} {problem}. {fix}", "score"),
        pl.String(),
    )


def _is_word(label: str | None) -> bool:
    """Among numbers, "not relevant" is no score, so alone it does not make a criterion worded."""
    return bool(label and fold(label) not in ABSTENTIONS)


def _is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text.replace("−", "-").removesuffix("%").rstrip()))


def _key(text: str) -> str:
    return text if _is_number(text) else fold(text)
