"""Open a study's store."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mindgauge.errors import CannotWrite, InputError
from mindgauge.store.database import Store, is_disk_fault
from mindgauge.store.migrations import migrate


@contextmanager
def open_store(folder: Path, *, write: bool = False, share: bool = False) -> Iterator[Store]:
    """Open a study's store. Writers exclude each other, so that no call is paid for twice.

    With `share`, it is for brief writes that may go on beside a run, such as a rater's.
    """
    path = folder / "study.db"
    with ExitStack() as stack:
        try:
            if write:
                folder.mkdir(exist_ok=True)
                stack.enter_context(FileLock(folder / "study.lock", timeout=0))
            # A run hands the connection to its own thread, and waits for it.
            db = sqlite3.connect(path, timeout=30, check_same_thread=False)
            stack.callback(db.close)
            migrate(db, path)
            db.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON;"
            )
            if share:  # A call lost to a power cut can be made again, and a rating cannot.
                db.execute("PRAGMA synchronous = FULL")
        except Timeout:
            raise InputError(
                f"{folder}: another mindgauge is writing to this study. Wait for it to finish."
            ) from None
        except (OSError, sqlite3.DatabaseError) as error:
            if is_disk_fault(error):
                raise CannotWrite(f"{path}: cannot be opened ({error}).") from None
            raise InputError(
                f"{path}: cannot be opened ({error}). Check that its folder is writable; "
                "if the file is damaged, restore a copy or move it away."
            ) from None
        if not (write or share):
            db.execute("BEGIN")  # One snapshot, even while a run is writing.
        yield Store(db)


@contextmanager
def empty_store() -> Iterator[Store]:
    """Stand in for the store of a study that has not run, leaving no file behind."""
    with closing(sqlite3.connect(":memory:")) as db:
        migrate(db, Path())
        yield Store(db)
