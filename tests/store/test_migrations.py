import sqlite3
from contextlib import closing

import pytest

from mindgauge.errors import InputError
from mindgauge.store import open_store
from mindgauge.store.migrations import MIGRATIONS, migrate


@pytest.fixture
def db(tmp_path):
    with open_store(tmp_path, write=True) as store, store.transaction():
        store.start_run("{}", {})
    with closing(sqlite3.connect(tmp_path / "study.db")) as connection:
        yield connection


def version(db):
    return db.execute("PRAGMA user_version").fetchone()[0]


def test_a_new_step_runs_once_and_keeps_the_rows(db, tmp_path):
    steps = [*MIGRATIONS, "ALTER TABLE runs ADD COLUMN label TEXT"]
    migrate(db, tmp_path, steps)
    migrate(db, tmp_path, steps)
    assert version(db) == len(steps)
    assert db.execute("SELECT study, label FROM runs").fetchall() == [("{}", None)]


def test_a_step_that_fails_changes_nothing(db, tmp_path):
    with pytest.raises(sqlite3.OperationalError):
        migrate(db, tmp_path, [*MIGRATIONS, "DELETE FROM runs; DROP TABLE nothing"])
    assert version(db) == len(MIGRATIONS)
    assert db.execute("SELECT count(*) FROM runs").fetchone() == (1,)


def test_a_store_from_a_newer_release_is_refused_untouched(db, tmp_path):
    db.execute("PRAGMA user_version = 999")
    db.close()
    before = (tmp_path / "study.db").read_bytes()
    with pytest.raises(InputError, match="newer mindgauge"), open_store(tmp_path, write=True):
        pass
    assert (tmp_path / "study.db").read_bytes() == before


def test_another_programs_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "study.db")) as other:
        other.execute("CREATE TABLE recipes (name)")
    with pytest.raises(InputError, match="not a mindgauge store"), open_store(tmp_path):
        pass


def test_a_damaged_file_is_refused_untouched(tmp_path):
    (tmp_path / "study.db").write_text("not a database " * 20)
    with pytest.raises(InputError, match="cannot be opened"), open_store(tmp_path, write=True):
        pass
    assert (tmp_path / "study.db").read_text() == "not a database " * 20
