"""People, scans and models."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "model",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("added_at", sa.DateTime, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("card", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "study",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("simulated", sa.Boolean, nullable=False),
        sa.Column("signal", sa.Text, nullable=False),
        sa.Column("active_model_id", sa.Text, sa.ForeignKey("model.id", ondelete="SET NULL")),
    )
    op.create_table(
        "person",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("enrolled_at", sa.DateTime, nullable=False, index=True),
        sa.Column("consented_at", sa.DateTime),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("contact", sa.Text, nullable=False),
        sa.Column("age", sa.Integer),
        sa.Column("sex", sa.Text),
        sa.Column("blood_group", sa.Text, index=True),
        sa.Column("label_source", sa.Text),
        sa.Column("label_written", sa.Text),
    )
    op.create_table(
        "search_word",
        sa.Column("word", sa.Text, primary_key=True),
        sa.Column("person_id", sa.Text, _of("person"), primary_key=True, index=True),
    )
    op.create_table(
        "scan",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("person_id", sa.Text, _of("person"), nullable=False, index=True),
        sa.Column("station", sa.Text, nullable=False),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("started_at", sa.DateTime, nullable=False),
        sa.Column("hand", sa.Text, nullable=False),
        sa.Column("digit", sa.Text, nullable=False),
        sa.Column("rig", sa.Text, nullable=False),
        sa.Column("pulse_bpm", sa.Float),
        sa.Column("detector_v", sa.Float),
        sa.Column("frames_sha256", sa.Text, nullable=False, index=True),
        sa.Column("frames", sa.LargeBinary, nullable=False),
        sa.Column("trace", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "scan_image",
        sa.Column("scan_id", sa.Text, _of("scan"), primary_key=True),
        sa.Column("laser_off", sa.Boolean, primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("png", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "rejection",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("person_id", sa.Text, _of("person"), nullable=False, index=True),
        sa.Column("station", sa.Text, nullable=False),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("problem", sa.Text, nullable=False),
    )
    op.create_table(
        "evidence_test",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        sa.Column("test", sa.Text, nullable=False),
    )
    op.create_table(
        "live_reading",
        sa.Column("model_id", sa.Text, _of("model"), primary_key=True),
        sa.Column("scan_id", sa.Text, _of("scan"), primary_key=True, index=True),
        sa.Column("top", sa.Text),
        sa.Column("named", sa.Text),
    )


def _of(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")
