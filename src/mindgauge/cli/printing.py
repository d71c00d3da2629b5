"""Standard output: lines, tables and JSON, with all text kept inert."""

import json
import re
from collections.abc import Iterable, Sequence

from mindgauge.cli.terminal import plain

FIGURE = re.compile(r"(over |under )?[-+]?\d[\d.,%]*( \(.*\))?$|–?$")


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def print_line(words: str, style: str = "") -> None:
    from rich.console import Console

    Console().print(plain(words, style), soft_wrap=True)


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table. Columns of figures are set to the right, and never broken."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    cells = [[plain(cell) for cell in row] for row in rows]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for at, header in enumerate(headers):
        words = not all(FIGURE.match(row[at].plain) for row in cells)
        table.add_column(
            header, justify="left" if words else "right", overflow="fold", no_wrap=not words
        )
    for row in cells:
        table.add_row(*row)
    print_line(title)
    console = Console()
    # A file or a pipe has no width, and a name must not be broken there.
    (console if console.is_terminal else Console(width=1000)).print(table)
