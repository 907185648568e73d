"""A study: one private folder that holds one SQLite file."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from sqlalchemy import insert, select

from hemalux_db import schema
from hemalux_db.database import Database
from hemalux_db.evidence import EvidenceBook
from hemalux_db.location import FILE_NAME, is_study, study_folder
from hemalux_db.models import Models
from hemalux_db.people import People
from hemalux_db.rejections import Rejections
from hemalux_db.scans import Scans
from hemalux_domain.errors import StudyError
from hemalux_domain.files import new_folder
from hemalux_domain.ids import new_id
from hemalux_domain.scan import Signal


@dataclass(frozen=True)
class Study:
    """Safe to share between threads and between processes."""

    folder: Path
    id: str
    simulated: bool
    signal: Signal
    """What the simulated box plants in this study's fingers."""
    people: People
    scans: Scans
    rejections: Rejections
    models: Models
    evidence: EvidenceBook
    database: Database

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def create_study(folder: Path, *, simulated: bool = False, signal: Signal = Signal.NONE) -> Study:
    if is_study(folder):
        raise StudyError(f"{folder} is already a study. Use it as it is, or choose a new folder.")
    if signal is not Signal.NONE and not simulated:
        raise StudyError("Only a simulated study can have a planted signal. Add --simulated.")
    with new_folder(folder) as draft:
        (draft / FILE_NAME).touch(mode=0o600)
        database = Database(draft / FILE_NAME)
        try:
            database.create_tables()
            with database.writing() as connection:
                connection.execute(
                    insert(schema.study).values(
                        id=new_id("T"),
                        created_at=datetime.now(UTC),
                        simulated=simulated,
                        signal=signal,
                    )
                )
        finally:
            database.close()
    folder.chmod(0o700)
    return open_study(folder)


def open_study(folder: Path) -> Study:
    folder = study_folder(folder)
    if not is_study(folder):
        raise StudyError(
            f"{folder} is not a study: there is no {FILE_NAME} in it. "
            "Check the folder's name, or start a study with 'hemalux init FOLDER'."
        )
    database = Database(folder / FILE_NAME)
    try:
        database.bring_up_to_date()
        with database.reading() as connection:
            row = connection.execute(select(schema.study)).one()
    except BaseException:
        database.close()
        raise
    return Study(
        folder=folder,
        id=row.id,
        simulated=row.simulated,
        signal=Signal(row.signal),
        people=People(database),
        scans=Scans(database, simulated=row.simulated),
        rejections=Rejections(database),
        models=Models(database, simulated=row.simulated),
        evidence=EvidenceBook(database),
        database=database,
    )
