"""The `sheets` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import mindgauge
from mindgauge.cli import output
from mindgauge.cli.options import DrawSeed, Json, Overlap, Raters, Review, Sample, Stored, Strata
from mindgauge.errors import count


def sheets(
    study: Stored,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the workbooks.")],
    raters: Raters = "",
    sample: Sample = 0,
    review: Review = 0,
    overlap: Overlap = 1,
    strata: Strata = None,
    seed: DrawSeed = 0,
    as_json: Json = False,
) -> None:
    """Write a blinded workbook for each rater.

    With no --sample or --review, write their present lists again.
    """
    made = mindgauge.sheets(
        study,
        out,
        raters=raters,
        sample=sample,
        review=review,
        overlap=overlap,
        strata=strata,
        seed=seed,
    )
    lines = [
        f"Wrote {sheet.file} for {sheet.rater}: {count(sheet.conversations, 'conversation')}"
        + (f", {sheet.begun:,} with their ratings so far." if sheet.begun else ".")
        for sheet in made
    ]
    words = "\n".join([*lines, f"When one comes back: mindgauge import ratings {study} FILE"])
    output.done({"sheets": [asdict(sheet) for sheet in made]}, words, as_json)
