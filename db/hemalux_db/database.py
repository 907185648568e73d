"""Connections and transactions on either engine, with their faults put in the user's words."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Connection, Engine, QueuePool, create_engine, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError

from hemalux_db.location import Location, is_url, shown
from hemalux_db.schema import REVISION, metadata
from hemalux_domain.errors import DamagedStudy, StudyError

_BUSY_TIMEOUT_S = 60
_POSTGRES_WRITE_LOCK = 0x48454D41

_FULL = "The disk is full, so nothing was saved. Free some space and try again."
_FAULTS = {
    "SQLITE_FULL": _FULL,
    "SQLITE_BUSY": "Another program is holding the study. Close it and try again.",
    "SQLITE_READONLY": "The study is read-only. Check its permissions and try again.",
    "SQLITE_CANTOPEN": "The study cannot be opened. Check its permissions and the free space.",
    "SQLITE_IOERR": "The disk failed or is full, so nothing was saved. Check it and try again.",
    "SQLITE_NOTADB": "The file is damaged or is not a study. Restore a backup into a new folder.",
    "SQLITE_CORRUPT": "The study's file is damaged. Restore a backup into a new folder.",
    "53100": _FULL,
    "42501": "The database's user may not do this. Ask its administrator for the rights.",
}


class Database:
    def __init__(self, location: Location) -> None:
        """`location` is a PostgreSQL URL or an SQLite file."""
        self.file = None if is_url(location) else Path(location)
        self.shown = shown(location)
        self.written = False
        self._engine = _sqlite(self.file) if self.file else _postgres(str(location))

    def reading(self) -> AbstractContextManager[Connection]:
        """One consistent view. Keep it short: on SQLite a writer has to wait for it."""
        snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        return self._transaction("BEGIN" if self.file else snapshot)

    def writing(self) -> AbstractContextManager[Connection]:
        """All or nothing, one writer at a time, and on the disk when the block ends."""
        self.written = True
        # Taking the lock at once makes a second writer wait. Taking it late would make it fail.
        lock = f"SELECT pg_advisory_xact_lock({_POSTGRES_WRITE_LOCK})"
        return self._transaction("BEGIN IMMEDIATE" if self.file else lock)

    def compact(self) -> None:
        """Rewrite the storage. Moving rows between pages can leave old copies in the gaps."""
        with self._explained(), self._engine.connect() as connection:
            if self.file:
                connection.exec_driver_sql("VACUUM")
            else:
                outside = connection.execution_options(isolation_level="AUTOCOMMIT")
                outside.exec_driver_sql("VACUUM (FULL, ANALYZE) person, search_word, label")
                outside.exec_driver_sql("VACUUM scan, scan_image, card, well, sample")

    def bring_up_to_date(self) -> None:
        with self.reading() as connection:
            if not has_study(connection):
                raise StudyError(
                    f"{self.shown} is not a Hemalux study. Start one with 'hemalux init'."
                )
            revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
        if revision == REVISION:
            return
        from hemalux_db import migrations

        if revision not in migrations.revisions():
            raise StudyError("This study was made by a newer Hemalux. Upgrade Hemalux to open it.")
        with self.writing() as connection:
            migrations.upgrade(connection)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._explained(), self._engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            code = getattr(error.orig, "sqlite_errorname", None) or getattr(
                error.orig, "sqlstate", None
            )
            fault = _FAULTS.get("_".join((code or "").split("_")[:2]))
            if fault is None and self.file is None and (code or "08")[:2] in ("08", "57"):
                cause = str(error.orig).splitlines()[0].rpartition("failed: ")[2].strip()
                fault = (
                    f"The study's server cannot be used: {cause}. Check the URL and the network."
                )
            if fault is None:
                raise
            kind = DamagedStudy if "damaged" in fault else StudyError
            raise kind(f"{fault} ({self.shown})") from None


def create_tables(connection: Connection) -> None:
    """As the migrations would leave them, without waiting for Alembic to load."""
    metadata.create_all(connection, checkfirst=False)
    connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
    connection.execute(text("INSERT INTO alembic_version VALUES (:now)"), {"now": REVISION})


def has_study(connection: Connection) -> bool:
    return {"alembic_version", "study"} <= set(inspect(connection).get_table_names())


def _sqlite(file: Path) -> Engine:
    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(
            file, _BUSY_TIMEOUT_S, isolation_level=None, check_same_thread=False
        )
        try:
            # The default rollback journal stays: a write-ahead log would keep deleted rows.
            for pragma in ("foreign_keys = ON", "secure_delete = ON", "synchronous = EXTRA"):
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    # Hidden parameters keep names out of any error's text.
    return create_engine("sqlite://", creator=connect, poolclass=QueuePool, hide_parameters=True)


def _postgres(url: str) -> Engine:
    try:
        address = make_url(url).set(drivername="postgresql+psycopg")
    except (ArgumentError, ValueError):
        raise StudyError(
            "That URL cannot be read. Write postgresql://USER@HOST/DATABASE."
        ) from None
    options = {"connect_timeout": 10, "client_encoding": "utf8"}
    return create_engine(address, hide_parameters=True, pool_pre_ping=True, connect_args=options)
