"""Telling a study from any other folder, without loading SQLAlchemy."""

from pathlib import Path

FILE_NAME = "study.sqlite"


def is_study(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()
