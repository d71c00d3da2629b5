"""A slip of the hand must not replace a table with a report."""

from os import PathLike
from pathlib import Path

from mindgauge.errors import InputError


def check_page_name(path: str | PathLike[str] | None) -> None:
    if path and Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: a report's name must end in .html.")


def check_junit_name(path: str | PathLike[str] | None) -> None:
    if path and Path(path).suffix.lower() != ".xml":
        raise InputError(f"{path}: a JUnit file's name must end in .xml.")
