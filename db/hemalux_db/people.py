"""The people of a study."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, func, insert, or_, select, update

from hemalux_db import search
from hemalux_db.consent import newest_text
from hemalux_db.labels import add_labels, label_history, stored_label
from hemalux_db.schema import person, scan, tombstone
from hemalux_db.trail import Change, Trail
from hemalux_domain.errors import StudyError
from hemalux_domain.ids import new_id, tidy_id
from hemalux_domain.person import Details, Label, LabelEntry, Person, Sex

WITH_SCAN_COUNT = select(
    person,
    select(func.count()).where(scan.c.person_id == person.c.id).scalar_subquery().label("scans"),
)

_MOST_LOOK_ALIKES = 20


class People:
    def __init__(self, trail: Trail) -> None:
        self._trail, self._database = trail, trail.database

    def enrol(self, details: Details, label: Label | None, *, consent: bool) -> Person:
        if not consent:
            raise StudyError("Nobody is enrolled without consent. Ask first, then record it.")
        person_id = new_id("P")
        with self._trail.changing() as change:
            add_people(change, {person_id: details}, "enrolled")
            _record_consent(change, person_id)
            if label:
                add_labels(change, [(person_id, label)])
            return require_person(change.connection, person_id)

    def record_consent(self, person_id: str) -> Person:
        """To the study's newest text."""
        with self._trail.changing() as change:
            person_id = require_person(change.connection, person_id).id
            _record_consent(change, person_id)
            return require_person(change.connection, person_id)

    def edit(
        self, person_id: str, details: Details, label: Label | None, *, correcting: bool = True
    ) -> Person:
        """When `correcting`, another `label` than the present one replaces the earlier ones."""
        with self._trail.changing() as change:
            was = require_person(change.connection, person_id)
            if details != was.details:
                chosen = person.c.id == was.id
                change.connection.execute(
                    update(person).where(chosen).values(_columns(change, details))
                )
                search.index(change.connection, {was.id: searchable(details)}, replacing=True)
                change.note("edited details", was.id)
            if correcting and label != was.label:
                add_labels(change, [(was.id, label)], settling=True)
            return require_person(change.connection, was.id)

    def label(self, person_id: str, label: Label | None, *, settling: bool = False) -> Person:
        """A further label, which may conflict. One that is `settling` replaces the earlier ones."""
        with self._trail.changing() as change:
            person_id = require_person(change.connection, person_id).id
            add_labels(change, [(person_id, label)], settling=settling)
            return require_person(change.connection, person_id)

    def get(self, person_id: str) -> Person:
        with self._database.reading() as connection:
            return require_person(connection, person_id)

    def find(self, text: str = "", limit: int | None = None) -> list[Person]:
        """Newest first. Each word of `text` must begin a word of the id, name or contact."""
        query = WITH_SCAN_COUNT.order_by(person.c.enrolled_at.desc(), person.c.id.desc()).limit(
            limit
        )
        with self._database.reading() as connection:
            if (ids := search.matching(connection, text)) is not None:
                query = query.where(person.c.id.in_(ids.limit(limit)))
            return [to_person(row) for row in connection.execute(query)]

    def history(self, person_id: str) -> list[LabelEntry]:
        """Every label that the person has had, oldest first."""
        with self._database.reading() as connection:
            return label_history(connection, require_person(connection, person_id).id)

    def in_conflict(self) -> list[Person]:
        query = WITH_SCAN_COUNT.where(person.c.in_conflict).order_by(person.c.enrolled_at)
        with self._database.reading() as connection:
            return [to_person(row) for row in connection.execute(query)]

    def look_alikes(self, details: Details) -> list[Person]:
        """People who may be this one, enrolled before: the same name or contact, age and sex."""
        keys = _keys(details)
        same = [person.c[column] == key for column, key in keys.items() if key]
        if not same:
            return []
        with self._database.reading() as connection:
            rows = connection.execute(WITH_SCAN_COUNT.where(or_(*same)).limit(_MOST_LOOK_ALIKES))
            return [found for found in map(to_person, rows) if found.details.could_be(details)]


def add_people(change: Change, people: Mapping[str, Details], action: str) -> None:
    rows = [
        {
            "id": person_id,
            "enrolled_at": change.at,
            "in_conflict": False,
            **_columns(change, details),
        }
        for person_id, details in people.items()
    ]
    if rows:
        change.connection.execute(insert(person), rows)
        search.index(
            change.connection, {i: searchable(d) for i, d in people.items()}, replacing=False
        )
        change.note_each(action, people)


def require_person(connection: Connection, person_id: str) -> Person:
    wanted = tidy_id(person_id)
    if row := connection.execute(WITH_SCAN_COUNT.where(person.c.id == wanted)).first():
        return to_person(row)
    if connection.scalar(select(tombstone.c.id).where(tombstone.c.id == wanted)):
        raise StudyError(
            f"{wanted} has withdrawn. If they wish to take part again, enrol them anew."
        )
    raise StudyError(f"Nobody in this study has the id '{person_id}'. Check it, or search by name.")


def to_person(row: Row[Any]) -> Person:
    return Person(
        id=row.id,
        details=Details(row.name, row.contact, row.age, row.sex and Sex(row.sex), row.reference),
        label=stored_label(row.blood_group, row.label_source, row.label_written),
        enrolled_at=row.enrolled_at,
        scans=row.scans,
        consent_id=row.consent_id,
        in_conflict=row.in_conflict,
    )


def searchable(details: Details | Row[Any]) -> str:
    return f"{details.name} {details.contact} {details.reference}"


def _record_consent(change: Change, person_id: str) -> None:
    text = newest_text(change.connection)
    given = {"consent_id": text.id, "consented_at": change.at}
    change.connection.execute(update(person).where(person.c.id == person_id).values(given))
    change.note("consented", person_id, text.id)


def _keys(details: Details) -> dict[str, str | None]:
    keys = search.keys_of(details)
    return {"name_key": keys.get("name"), "contact_key": keys.get("contact")}


def _columns(change: Change, details: Details) -> dict[str, object]:
    return {**vars(details), **_keys(details), "updated_at": change.at}
