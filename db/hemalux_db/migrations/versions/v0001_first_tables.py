"""The first format."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "consent_text",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("added_at", sa.DateTime(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "evidence_test",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("test", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "model",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("added_at", sa.DateTime(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("card", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "tombstone", sa.Column("id", sa.Text(), nullable=False), sa.PrimaryKeyConstraint("id")
    )
    op.create_table(
        "trail",
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("operator", sa.Text(), nullable=False),
        sa.Column("station", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text()),
        sa.PrimaryKeyConstraint("place"),
    )
    op.create_index("ix_trail_at", "trail", ["at"])
    op.create_index("ix_trail_id", "trail", ["id"], unique=True)
    op.create_index("ix_trail_person_id", "trail", ["person_id"])
    op.create_table(
        "person",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("enrolled_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.Column("consent_id", sa.Text()),
        sa.Column("consented_at", sa.DateTime()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("contact", sa.Text(), nullable=False),
        sa.Column("reference", sa.Text(), nullable=False),
        sa.Column("name_key", sa.Text()),
        sa.Column("contact_key", sa.Text()),
        sa.Column("age", sa.Integer()),
        sa.Column("sex", sa.Text()),
        sa.Column("blood_group", sa.Text()),
        sa.Column("label_source", sa.Text()),
        sa.Column("label_written", sa.Text()),
        sa.Column("in_conflict", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["consent_id"], ["consent_text.id"]),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_person_blood_group", "person", ["blood_group"])
    op.create_index("ix_person_contact_key", "person", ["contact_key"])
    op.create_index("ix_person_in_conflict", "person", ["in_conflict"])
    op.create_index("ix_person_name_key", "person", ["name_key"])
    op.create_index("ix_person_order", "person", ["enrolled_at", "id"])
    op.create_table(
        "study",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("signal", sa.Text(), nullable=False),
        sa.Column("active_model_id", sa.Text()),
        sa.Column("pin_hash", sa.Text()),
        sa.Column("pin_wait_until", sa.DateTime()),
        sa.Column("pin_failures", sa.Integer(), nullable=False),
        sa.Column("purges_owed", sa.Integer(), nullable=False),
        sa.Column("copied_up_to", sa.Text()),
        sa.ForeignKeyConstraint(["active_model_id"], ["model.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "label",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("blood_group", sa.Text()),
        sa.Column("label_source", sa.Text()),
        sa.Column("label_written", sa.Text()),
        sa.Column("replaced", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["person.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_label_person_id", "label", ["person_id"])
    op.create_table(
        "rejection",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("station", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["person.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_rejection_person_id", "rejection", ["person_id"])
    op.create_table(
        "scan",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.Column("filed_at", sa.DateTime(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("station", sa.Text(), nullable=False),
        sa.Column("rig", sa.Text(), nullable=False),
        sa.Column("trace_sha256", sa.Text(), nullable=False),
        sa.Column("day", sa.Date()),
        sa.Column("hand", sa.Text()),
        sa.Column("digit", sa.Text()),
        sa.Column("pulse_bpm", sa.Double()),
        sa.Column("detector_v", sa.Double()),
        sa.Column("images", sa.Integer(), nullable=False),
        sa.Column("frames_sha256", sa.Text(), nullable=False),
        sa.Column("frames", sa.LargeBinary(), nullable=False),
        sa.Column("trace", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["person.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_scan_frames_sha256", "scan", ["frames_sha256"])
    op.create_index("ix_scan_person_id", "scan", ["person_id"])
    op.create_table(
        "search_word",
        sa.Column(
            "word", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), nullable=False
        ),
        sa.Column("person_id", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["person.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("word", "person_id"),
    )
    op.create_index("ix_search_word_person_id", "search_word", ["person_id"])
    op.create_table(
        "live_reading",
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("scan_id", sa.Text(), nullable=False),
        sa.Column("top", sa.Text()),
        sa.Column("named", sa.Text()),
        sa.ForeignKeyConstraint(["model_id"], ["model.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["scan_id"], ["scan.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("model_id", "scan_id"),
    )
    op.create_index("ix_live_reading_model_id", "live_reading", ["model_id"])
    op.create_index("ix_live_reading_scan_id", "live_reading", ["scan_id"])
    op.create_table(
        "scan_image",
        sa.Column("scan_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("laser_off", sa.Boolean(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("png", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["scan_id"], ["scan.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("scan_id", "position"),
    )
    op.create_index("ix_scan_image_scan_id", "scan_image", ["scan_id"])
