"""This computer as a station: its id, its devices, and where it keeps things."""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec
import platformdirs

from hemalux_domain.errors import InputError
from hemalux_domain.files import write_whole
from hemalux_domain.ids import new_id


@dataclass(frozen=True)
class Station:
    id: str
    """Random, because it goes into exports, and a computer's name is often a person's."""
    camera: str | None = None
    laser: str | None = None


def home() -> Path:
    """Local, never roaming: SQLite is not safe in a folder that is synchronised."""
    return Path(os.environ.get("HEMALUX_HOME") or platformdirs.user_data_dir("hemalux", False))


def cache() -> Path:
    return Path(os.environ.get("HEMALUX_CACHE") or platformdirs.user_cache_dir("hemalux", False))


def load_station() -> Station:
    if not _file().exists():
        save_station(Station(new_id("ST", blocks=2)))
    try:
        return msgspec.json.decode(_file().read_bytes(), type=Station)
    except ValueError:
        raise InputError(f"{_file()} is damaged. Delete it and set the station up again.") from None


def save_station(station: Station) -> None:
    write_whole(_file(), msgspec.json.format(msgspec.json.encode(station)))


def _file() -> Path:
    return home() / "station.json"
