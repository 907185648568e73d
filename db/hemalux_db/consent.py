"""The site's consent text. Every version is kept, because each person agreed to one of them."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, insert, select

from hemalux_db.schema import consent_text
from hemalux_db.trail import Trail
from hemalux_domain.errors import InputError

MAX_CONSENT_LENGTH = 50_000

_STARTING_TEXT = """\
This study tests whether light shone through a fingertip can tell a blood group. That is unproven. \
It will not tell you your group, and is of no medical use to you.

A low-power red light shines through your finger for some seconds. Do not look into it.

We keep pictures of the lit finger, your pulse, age, sex and blood group, and your name and \
contact if you give them. The pictures can show the skin's ridges. If you give blood, we also \
keep small pictures of its tube and of its test. Data that is shared with other researchers never \
has your name or contact.

Taking part is your choice. You may withdraw at any time, and your data is then deleted from the \
study. Copies that were already shared cannot be recalled."""


@dataclass(frozen=True)
class ConsentText:
    id: str
    version: int
    """0 is the text that Hemalux starts with. The site's own count from 1."""
    text: str


class Consent:
    def __init__(self, trail: Trail) -> None:
        self._trail = trail

    def texts(self) -> list[ConsentText]:
        """Oldest first."""
        with self._trail.database.reading() as connection:
            return _texts(connection)

    def set_text(self, text: str) -> ConsentText:
        text = "\n".join(text.strip().splitlines())
        if not text or len(text) > MAX_CONSENT_LENGTH or "\0" in text:
            raise InputError(
                f"The consent must be plain text, of 1 to {MAX_CONSENT_LENGTH:,} letters."
            )
        with self._trail.changing() as change:
            newest = newest_text(change.connection)
            if newest.text != text:
                text_id = _add(change.connection, text, change.at, after=newest.id)
                change.note("changed the consent text", subject=text_id)
            return newest_text(change.connection)


def add_starting_text(connection: Connection) -> None:
    _add(connection, _STARTING_TEXT, datetime(2000, 1, 1, tzinfo=UTC), after="")


def newest_text(connection: Connection) -> ConsentText:
    return _texts(connection)[-1]


def _texts(connection: Connection) -> list[ConsentText]:
    rows = connection.execute(
        select(consent_text).order_by(consent_text.c.added_at, consent_text.c.id)
    )
    return [ConsentText(row.id, version, row.text) for version, row in enumerate(rows)]


def _add(connection: Connection, text: str, at: datetime, after: str) -> str:
    # From the content, so that stations that were given the same text merge to one version.
    text_id = f"C-{hashlib.sha256(f'{after}{text}'.encode()).hexdigest()[:12].upper()}"
    connection.execute(insert(consent_text).values(id=text_id, added_at=at, text=text))
    return text_id
