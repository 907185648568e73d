"""Telling a study from any other folder, without loading SQLAlchemy."""

from pathlib import Path

FILE_NAME = "study.sqlite"


def study_folder(path: Path) -> Path:
    """People name the study's file as readily as its folder."""
    return path.parent if path.name == FILE_NAME and path.is_file() else path


def is_study(folder: Path) -> bool:
    return (study_folder(folder) / FILE_NAME).is_file()
