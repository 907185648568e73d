"""The study's tables as they are today. `migrations/` is how a database comes to have them."""

from datetime import UTC, datetime

from sqlalchemy import (
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

REVISION = "0001"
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

study = Table(
    "study",
    metadata,
    Column("id", Text, primary_key=True),
    Column("created_at", Moment, nullable=False),
    Column("simulated", Boolean, nullable=False),
    Column("signal", Text, nullable=False),
    Column("active_model_id", Text, ForeignKey("model.id", ondelete="SET NULL")),
)

person = Table(
    "person",
    metadata,
    Column("id", Text, primary_key=True),
    Column("enrolled_at", Moment, nullable=False, index=True),
    Column("consented_at", Moment),
    Column("name", Text, nullable=False),
    Column("contact", Text, nullable=False),
    Column("age", Integer),
    Column("sex", Text),
    Column("blood_group", Text, index=True),
    Column("label_source", Text),
    Column("label_written", Text),
)

# A plain index of words. A full-text index would keep a deleted name, even after VACUUM.
search_word = Table(
    "search_word",
    metadata,
    Column("word", Text, primary_key=True),
    Column(
        "person_id", Text, ForeignKey("person.id", ondelete="CASCADE"), primary_key=True, index=True
    ),
)

scan = Table(
    "scan",
    metadata,
    Column("id", Text, primary_key=True),
    Column(
        "person_id", Text, ForeignKey("person.id", ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("station", Text, nullable=False),
    Column("day", Date, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("hand", Text, nullable=False),
    Column("digit", Text, nullable=False),
    Column("rig", Text, nullable=False),
    Column("pulse_bpm", Float),
    Column("detector_v", Float),
    Column("frames_sha256", Text, nullable=False, index=True),
    Column("frames", LargeBinary, nullable=False),
    Column("trace", LargeBinary, nullable=False),
)

scan_image = Table(
    "scan_image",
    metadata,
    Column("scan_id", Text, ForeignKey("scan.id", ondelete="CASCADE"), primary_key=True),
    Column("laser_off", Boolean, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("png", LargeBinary, nullable=False),
)

rejection = Table(
    "rejection",
    metadata,
    Column("id", Text, primary_key=True),
    Column(
        "person_id", Text, ForeignKey("person.id", ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("station", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("problem", Text, nullable=False),
)

evidence_test = Table(
    "evidence_test",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("test", Text, nullable=False),
)

# What each model said about later scans. These are readings, and never become labels.
live_reading = Table(
    "live_reading",
    metadata,
    Column("model_id", Text, ForeignKey("model.id", ondelete="CASCADE"), primary_key=True),
    Column(
        "scan_id", Text, ForeignKey("scan.id", ondelete="CASCADE"), primary_key=True, index=True
    ),
    Column("top", Text),
    Column("named", Text),
)

model = Table(
    "model",
    metadata,
    Column("id", Text, primary_key=True),
    Column("added_at", Moment, nullable=False),
    Column("name", Text, nullable=False),
    Column("card", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
