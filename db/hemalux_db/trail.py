"""The audit trail: who changed what, and when. It holds ids, and never a name, age or group."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, insert, select

from hemalux_db.database import Database
from hemalux_db.schema import tombstone, trail
from hemalux_domain.ids import new_id, tidy_id


@dataclass(frozen=True)
class Actor:
    operator: str = ""
    station: str = ""


@dataclass(frozen=True)
class TrailEntry:
    at: datetime
    operator: str
    station: str
    action: str
    person_id: str | None
    subject: str


@dataclass(frozen=True)
class Change:
    """One transaction. Whatever it does to a person must be noted: backups follow the trail."""

    connection: Connection
    actor: Actor
    at: datetime

    def note(self, action: str, person_id: str | None = None, subject: str = "") -> None:
        self.note_each(action, [person_id], subject)

    def note_each(self, action: str, person_ids: Iterable[str | None], subject: str = "") -> None:
        common = {"at": self.at, "action": action, "subject": subject, **vars(self.actor)}
        if rows := [{"id": new_id("A"), "person_id": each, **common} for each in person_ids]:
            self.connection.execute(insert(trail), rows)

    def bury(self, ids: Iterable[str]) -> None:
        """Remember that these are gone, so that no merge or restore brings them back."""
        if rows := [{"id": each} for each in set(ids) - buried_ids(self.connection)]:
            self.connection.execute(insert(tombstone), rows)


class Trail:
    def __init__(self, database: Database, actor: Actor) -> None:
        self.database = database
        self.actor = actor
        """Changes when another operator takes over."""

    @contextmanager
    def changing(self) -> Iterator[Change]:
        with self.database.writing() as connection:
            yield Change(connection, self.actor, datetime.now(UTC))

    def note(self, action: str, subject: str = "") -> None:
        with self.changing() as change:
            change.note(action, subject=subject)

    def entries(self, person_id: str | None = None, limit: int | None = None) -> list[TrailEntry]:
        """Newest first."""
        columns = (trail.c[name] for name in TrailEntry.__annotations__)
        query = select(*columns).order_by(trail.c.at.desc(), trail.c.place.desc()).limit(limit)
        if person_id:
            query = query.where(trail.c.person_id == tidy_id(person_id))
        with self.database.reading() as connection:
            return [TrailEntry(*row) for row in connection.execute(query)]


def buried_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(tombstone.c.id)))


def withdrawn_ids(connection: Connection) -> set[str]:
    return {each for each in buried_ids(connection) if each.startswith("P-")}
