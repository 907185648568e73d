"""Where a study is: a folder, or a PostgreSQL URL. Telling which needs no SQLAlchemy."""

import re
from pathlib import Path

FILE_NAME = "study.sqlite"

Location = str | Path


def is_url(location: Location) -> bool:
    return bool(re.match(r"postgres(ql)?(\+\w+)?://", str(location)))


def study_folder(location: Location) -> Path:
    """People name the study's file as readily as its folder."""
    path = Path(location)
    return path.parent if path.name == FILE_NAME and path.is_file() else path


def is_study(location: Location) -> bool:
    return is_url(location) or (study_folder(location) / FILE_NAME).is_file()


def shown(location: Location) -> str:
    """Without a URL's user and password, for messages."""
    if not is_url(location):
        return str(location)
    return re.sub(r"//.*@", "//", re.sub(r"\?.*", "", str(location)))
