"""The people of a study."""

import re
import unicodedata
from collections import Counter
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, or_, select, update

from hemalux_db.database import Database
from hemalux_db.schema import person, scan, search_word
from hemalux_domain.blood_group import BloodGroup, parse_blood_group
from hemalux_domain.errors import StudyError
from hemalux_domain.ids import new_id, tidy_id
from hemalux_domain.person import Details, Label, LabelSource, Person, Sex

_WITH_SCAN_COUNT = select(
    person,
    select(func.count()).where(scan.c.person_id == person.c.id).scalar_subquery().label("scans"),
)


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    def enrol(self, details: Details, label: Label | None, *, consent: bool) -> Person:
        if not consent:
            raise StudyError("Nobody is enrolled without consent. Ask first, then record it.")
        person_id, now = new_id("P"), datetime.now(UTC)
        with self._database.writing() as connection:
            connection.execute(
                insert(person).values(
                    id=person_id, enrolled_at=now, consented_at=now, **_columns(details, label)
                )
            )
            _index(connection, person_id, details)
        return Person(person_id, details, label, now, scans=0)

    def edit(self, person_id: str, details: Details, label: Label | None) -> Person:
        with self._database.writing() as connection:
            person_id = require_person(connection, person_id).id
            connection.execute(
                update(person).where(person.c.id == person_id).values(_columns(details, label))
            )
            connection.execute(delete(search_word).where(search_word.c.person_id == person_id))
            _index(connection, person_id, details)
            return require_person(connection, person_id)

    def get(self, person_id: str) -> Person:
        with self._database.reading() as connection:
            return require_person(connection, person_id)

    def find(self, text: str = "", limit: int | None = None) -> list[Person]:
        """Newest first. Each word of `text` must begin a word of the id, name or contact."""
        query = _WITH_SCAN_COUNT.order_by(person.c.enrolled_at.desc()).limit(limit)
        for word in _words(text)[:8]:
            starts = (
                {word, tidy_id(word).lower()} if re.search(r"\d|^p.?-", text.lower()) else {word}
            )
            begins = or_(*(search_word.c.word.between(s, s + "\U0010ffff") for s in starts))
            query = query.where(person.c.id.in_(select(search_word.c.person_id).where(begins)))
        with self._database.reading() as connection:
            return [_person(row) for row in connection.execute(query)]

    def count_by_group(self) -> Counter[BloodGroup | None]:
        query = select(person.c.blood_group, func.count()).group_by(person.c.blood_group)
        with self._database.reading() as connection:
            rows = connection.execute(query).all()
        return Counter({parse_blood_group(group or ""): count for group, count in rows})


def require_person(connection: Connection, person_id: str) -> Person:
    row = connection.execute(_WITH_SCAN_COUNT.where(person.c.id == tidy_id(person_id))).first()
    if row is None:
        raise StudyError(
            f"Nobody in this study has the id '{person_id}'. Look it up with 'hemalux people'."
        )
    return _person(row)


def _person(row: Row[Any]) -> Person:
    group = parse_blood_group(row.blood_group or "")
    return Person(
        id=row.id,
        details=Details(row.name, row.contact, row.age, row.sex and Sex(row.sex)),
        label=Label(group, LabelSource(row.label_source), row.label_written) if group else None,
        enrolled_at=row.enrolled_at,
        scans=row.scans,
    )


def _columns(details: Details, label: Label | None) -> dict[str, object]:
    return {
        "name": details.name,
        "contact": details.contact,
        "age": details.age,
        "sex": details.sex,
        "blood_group": label and str(label.group),
        "label_source": label and label.source,
        "label_written": label and label.written,
    }


def _index(connection: Connection, person_id: str, details: Details) -> None:
    words = {*_words(f"{person_id} {details.name} {details.contact}")}
    connection.execute(insert(search_word), [{"word": w, "person_id": person_id} for w in words])


def _words(text: str) -> list[str]:
    """Without case or Latin accents, so that "jose" finds "José"."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in plain).split()
