"""Gel cards and samples, and an active model for each task."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _create("active_model", "model", key="task")
    op.execute(
        "INSERT INTO active_model (task, model_id) "
        "SELECT 'finger', active_model_id FROM study WHERE active_model_id IS NOT NULL"
    )
    with op.batch_alter_table("study") as study:
        study.drop_column("active_model_id")

    _create(
        "card",
        "person",
        sa.Column("at", sa.DateTime(), nullable=False),
        *_texts("author", "station", "layout"),
        *_texts("blood_group", "label_id", nullable=True),
    )
    _create(
        "well",
        "card",
        sa.Column("position", sa.Integer(), nullable=False),
        *_texts("role"),
        *_texts("grade", "suggested", nullable=True),
        *_texts("sha256"),
        sa.Column("png", sa.LargeBinary(), nullable=False),
    )
    op.create_index("ix_well_sha256", "well", ["sha256"])
    _create(
        "sample",
        "person",
        sa.Column("at", sa.DateTime(), nullable=False),
        *_texts("author", "station"),
        *_texts("label", "status", "grade", nullable=True),
        sa.Column("hemolysed", sa.Boolean(), nullable=False),
        *_texts("sha256"),
        sa.Column("png", sa.LargeBinary(), nullable=False),
    )


def _create(name: str, owner: str, *columns: sa.schema.SchemaItem, key: str = "id") -> None:
    op.create_table(
        name,
        *_texts(key, f"{owner}_id"),
        *columns,
        sa.ForeignKeyConstraint([f"{owner}_id"], [f"{owner}.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint(key),
    )
    op.create_index(f"ix_{name}_{owner}_id", name, [f"{owner}_id"])


def _texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=nullable) for name in names]
