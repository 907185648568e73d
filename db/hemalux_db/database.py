"""Connections and transactions, with the database's faults put in the user's words."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Connection, QueuePool, create_engine, inspect, text
from sqlalchemy.exc import DBAPIError

from hemalux_db.schema import REVISION
from hemalux_domain.errors import StudyError

_BUSY_TIMEOUT_S = 30

_FAULTS = {
    "SQLITE_FULL": "The disk is full, so nothing was saved. Free some space and try again.",
    "SQLITE_BUSY": "Another program is holding the study. Close it and try again.",
    "SQLITE_READONLY": "The study is read-only. Check its permissions and try again.",
    "SQLITE_CANTOPEN": "The study's file cannot be opened. Check its permissions and try again.",
    "SQLITE_IOERR": "The disk failed or is full, so nothing was saved. Check it and try again.",
    "SQLITE_NOTADB": "The study's file is damaged or is not a study. Go back to a copy of it.",
    "SQLITE_CORRUPT": "The study's file is damaged. Go back to a copy of it.",
}


class Database:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            hide_parameters=True,  # or an error's text would carry names
        )

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view. Keep it short: a writer has to wait for it."""
        return self._transaction("BEGIN")

    def writing(self) -> AbstractContextManager[Connection]:
        """All or nothing, and on the disk when the block ends."""
        # Taking the lock at once makes a second writer wait. Taking it late would make it fail.
        return self._transaction("BEGIN IMMEDIATE")

    def create_tables(self) -> None:
        from hemalux_db import migrations

        with self.writing() as connection:
            migrations.upgrade(connection)

    def bring_up_to_date(self) -> None:
        with self.reading() as connection:
            if not {"alembic_version", "study"} <= set(inspect(connection).get_table_names()):
                raise StudyError(f"{self._file} is not a Hemalux study. Choose another folder.")
            revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
        if revision == REVISION:
            return
        from hemalux_db import migrations

        if revision not in migrations.revisions():
            raise StudyError("This study was made by a newer Hemalux. Upgrade Hemalux to open it.")
        self.create_tables()

    def close(self) -> None:
        self._engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._file, _BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )
        try:
            # The default rollback journal stays: a write-ahead log would keep deleted rows.
            for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA"):
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except DBAPIError as error:
            name = getattr(error.orig, "sqlite_errorname", "")
            fault = _FAULTS.get("_".join(name.split("_")[:2]))
            if fault is None:
                raise
            raise StudyError(f"{fault} ({self._file})") from None
