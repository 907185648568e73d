"""The models of a study, each kept as its whole file, and which of them is active."""

from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, delete, insert, select, update

from hemalux_db.schema import model, study, tombstone
from hemalux_db.trail import Trail, withdrawn_ids
from hemalux_db.verification import sha256
from hemalux_db.withdrawal import erase
from hemalux_domain.errors import StudyError
from hemalux_domain.ids import tidy_id
from hemalux_domain.model_card import ModelCard, decode_card, encode_card


@dataclass(frozen=True)
class StoredModel:
    name: str
    card: ModelCard
    active: bool
    withdrawn: int
    """How many of the people whom it was trained on have since withdrawn."""


class Models:
    def __init__(self, trail: Trail, *, simulated: bool) -> None:
        self._trail, self._database = trail, trail.database
        self._simulated = simulated

    def add(self, name: str, card: ModelCard, content: bytes) -> StoredModel:
        """Adding one twice changes nothing. A study's first blood-group model becomes active."""
        if card.simulated and not self._simulated:
            raise StudyError(
                "That model was trained on simulated data, so a real study cannot use it. "
                "Train one on real scans."
            )
        with self._trail.changing() as change:
            connection = change.connection
            if not _stored(connection, card.id):
                connection.execute(delete(tombstone).where(tombstone.c.id == card.id))
                change.note("added a model", subject=card.id)
                connection.execute(
                    insert(model).values(
                        id=card.id,
                        added_at=datetime.now(UTC),
                        name=name,
                        card=encode_card(card).decode(),
                        sha256=sha256(content),
                        content=content,
                    )
                )
            if card.blood_groups:
                vacant = study.c.active_model_id.is_(None)
                connection.execute(update(study).where(vacant).values(active_model_id=card.id))
            return _require_model(connection, card.id)

    def all(self) -> list[StoredModel]:
        """Newest first."""
        with self._database.reading() as connection:
            return _stored(connection)

    def active_id(self) -> str | None:
        with self._database.reading() as connection:
            model_id: str | None = connection.scalar(select(study.c.active_model_id))
        return model_id

    def activate(self, model_id: str) -> None:
        with self._trail.changing() as change:
            card = _require_model(change.connection, model_id).card
            if not card.blood_groups:
                raise StudyError(
                    "That model's classes are not blood groups, so the kiosk cannot read fingers "
                    "with it. Save it to a file, and use it with 'hemalux predict'."
                )
            change.connection.execute(update(study).values(active_model_id=card.id))
            change.note("made a model active", subject=card.id)

    def content(self, model_id: str) -> bytes:
        with self._database.reading() as connection:
            chosen = model.c.id == _require_model(connection, model_id).card.id
            return bytes(connection.execute(select(model.c.content).where(chosen)).scalar_one())

    def remove(self, model_id: str) -> None:
        with self._trail.changing() as change:
            model_id = _require_model(change.connection, model_id).card.id
            erase(change, [model_id])
            change.note("removed a model", subject=model_id)


def _stored(connection: Connection, model_id: str | None = None) -> list[StoredModel]:
    active_id = connection.scalar(select(study.c.active_model_id))
    query = select(model.c.id, model.c.name, model.c.card).order_by(model.c.added_at.desc())
    if model_id is not None:
        query = query.where(model.c.id == tidy_id(model_id))
    withdrawn = withdrawn_ids(connection)
    cards = [(row.name, decode_card(row.card.encode())) for row in connection.execute(query)]
    return [
        StoredModel(name, card, card.id == active_id, len(card.learnt_from(withdrawn)))
        for name, card in cards
    ]


def _require_model(connection: Connection, model_id: str) -> StoredModel:
    found = _stored(connection, model_id)
    if not found:
        raise StudyError(f"This study has no model '{model_id}'. See 'hemalux model list'.")
    return found[0]
