"""The study's tables as they are today. `migrations/` is how an older database gets them."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)
from sqlalchemy.schema import SchemaItem
from sqlalchemy.types import TypeEngine

REVISION = "0002"
"""The newest migration. Knowing it here spares every start the import of Alembic."""


class Moment(TypeDecorator[datetime]):
    """An aware time, stored as UTC. SQLite would drop the zone silently."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)


def _owner(table: str, *, primary_key: bool = False) -> Column[str]:
    """Deleting the owner deletes the row."""
    owner = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(f"{table}_id", Text, owner, primary_key=primary_key, nullable=False, index=True)


def _table(name: str, *parts: SchemaItem) -> Table:
    return Table(name, metadata, Column("id", Text, primary_key=True), *parts)


def _required(kind: type[TypeEngine[Any]], *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


study = _table(
    "study",
    *_required(Boolean, "simulated"),
    *_required(Text, "signal"),
    Column("pin_hash", Text),
    Column("pin_wait_until", Moment),
    *_required(Integer, "pin_failures", "purges_owed"),
    Column("copied_up_to", Text),  # in a backup: the last entry of the trail that it holds
)

consent_text = _table("consent_text", *_required(Moment, "added_at"), *_required(Text, "text"))

person = _table(
    "person",
    *_required(Moment, "enrolled_at", "updated_at"),
    Column("consent_id", Text, ForeignKey("consent_text.id")),
    Column("consented_at", Moment),
    *_required(Text, "name", "contact", "reference"),
    Column("name_key", Text, index=True),
    Column("contact_key", Text, index=True),
    Column("age", Integer),
    Column("sex", Text),
    # What the person's labels add up to. All three are null while they conflict.
    Column("blood_group", Text, index=True),
    Column("label_source", Text),
    Column("label_written", Text),
    Column("in_conflict", Boolean, nullable=False, index=True),
    Index("ix_person_order", "enrolled_at", "id"),
)

label = _table(
    "label",
    _owner("person"),
    *_required(Moment, "at"),
    *_required(Text, "author"),
    *(Column(name, Text) for name in ("blood_group", "label_source", "label_written")),
    *_required(Boolean, "replaced"),
)

# A plain index of words. A full-text index would keep a deleted name, even after VACUUM.
search_word = Table(
    "search_word",
    metadata,
    Column("word", Text().with_variant(Text(collation="C"), "postgresql"), primary_key=True),
    _owner("person", primary_key=True),
)

scan = _table(
    "scan",
    _owner("person"),
    *_required(Moment, "filed_at", "started_at"),
    *_required(Text, "station", "rig", "trace_sha256"),
    Column("day", Date),
    Column("hand", Text),
    Column("digit", Text),
    Column("pulse_bpm", Double),
    Column("detector_v", Double),
    *_required(Integer, "images"),
    Column("frames_sha256", Text, nullable=False, index=True),
    *_required(LargeBinary, "frames", "trace"),  # last, so that the rest is read without them
)

scan_image = Table(
    "scan_image",
    metadata,
    _owner("scan", primary_key=True),
    Column("position", Integer, primary_key=True),
    *_required(Boolean, "laser_off"),
    *_required(Text, "sha256"),
    *_required(LargeBinary, "png"),
)

rejection = _table(
    "rejection", _owner("person"), *_required(Moment, "at"), *_required(Text, "station", "problem")
)

model = _table(
    "model",
    *_required(Moment, "added_at"),
    *_required(Text, "name", "sha256", "card"),
    *_required(LargeBinary, "content"),
)

active_model = Table(
    "active_model", metadata, Column("task", Text, primary_key=True), _owner("model")
)

# One person's wells of a gel card. The whole photo is never kept: it can show a name.
card = _table(
    "card",
    _owner("person"),
    *_required(Moment, "at"),
    *_required(Text, "author", "station", "layout"),
    Column("blood_group", Text),
    Column("label_id", Text),
)

well = _table(
    "well",
    _owner("card"),
    *_required(Integer, "position"),
    *_required(Text, "role"),
    *(Column(name, Text) for name in ("grade", "suggested")),
    Column("sha256", Text, nullable=False, index=True),
    *_required(LargeBinary, "png"),
)

sample = _table(
    "sample",
    _owner("person"),
    *_required(Moment, "at"),
    *_required(Text, "author", "station"),
    *(Column(name, Text) for name in ("label", "status", "grade")),
    *_required(Boolean, "hemolysed"),
    *_required(Text, "sha256"),
    *_required(LargeBinary, "png"),
)

evidence_test = _table("evidence_test", *_required(Moment, "at"), *_required(Text, "test"))

# What each model said about later scans. These are readings, and never become labels.
live_reading = Table(
    "live_reading",
    metadata,
    _owner("model", primary_key=True),
    _owner("scan", primary_key=True),
    Column("top", Text),
    Column("named", Text),
)

# The ids of people who withdrew, hashes of their names, and the ids of whatever was deleted.
tombstone = _table("tombstone")

trail = Table(
    "trail",
    metadata,
    Column("place", Integer, primary_key=True),  # the order of arrival in this copy of the study
    Column("id", Text, nullable=False, unique=True, index=True),
    Column("at", Moment, nullable=False, index=True),
    *_required(Text, "operator", "station", "action", "subject"),
    Column("person_id", Text, index=True),
)
